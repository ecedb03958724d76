//! Layouts for a tile that remove the bank conflicts of all its accesses at once.
//!
//! Candidates are ranked on a digest of the accesses. The best are then made into real tiles, and
//! kept only if CuTe would partition them with the same instructions.

mod candidates;
mod chain;
mod confirm;
mod obstacles;
pub(crate) mod offsets;
pub(crate) mod padding;
mod paging;
mod phases;
mod reach;
mod singles;

use serde::Serialize;

use super::faults::{Conditions, Fault};
use super::{Access, AccessError, AccessedTile, Boxes, Conflicts, Result, Tile, engines};
use crate::algebra::Swizzle;
use crate::hardware::banks::Cost;
use candidates::Candidate;
pub(super) use candidates::{all_swizzles, intricacy};
use confirm::Rejection;
pub(crate) use confirm::kept;

/// Twice the shared memory of any GPU.
pub(super) const MAX_SOLVED_BYTES: i64 = 512 << 10;
/// How many single swizzles are offered, if that many tie for the fewest conflicts.
const OFFERED_SWIZZLES: usize = 3;

/// From the simplest to the most intricate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Plain,
    Swizzle,
    Padding,
    Chain,
}

#[derive(Clone, Debug)]
pub(crate) struct Solution {
    pub kind: Kind,
    /// Of element offsets, applied from the last to the first.
    pub swizzles: Vec<Swizzle>,
    pub accessed: AccessedTile,
    /// Of each access, in order.
    pub conflicts: Vec<Conflicts>,
    pub cost: Cost,
    pub faults: Vec<Fault>,
    /// What must be allocated: the cosize, or more where a swizzle reaches past it.
    pub bytes: i64,
    /// Whether a swizzle reaches past the cosize.
    pub spills: bool,
    /// How TMA makes it, if it can.
    pub boxes: Option<Boxes>,
    /// If it has them in place of the tile's order of elements.
    pub pages: Option<paging::Pages>,
    pads_rows: bool,
}

impl Solution {
    pub fn is_ok(&self) -> bool {
        self.cost.conflicts == 0 && self.faults.is_empty()
    }

    /// Its conflicts, and then the instructions that its TMA accesses take.
    fn rank(&self) -> (i64, i64) {
        let boxes = self.accessed.accesses.iter().filter_map(Access::boxes);
        (self.cost.conflicts, boxes.map(Boxes::count).sum())
    }

    /// How the order of elements differs from the tile's, if it does.
    pub fn reordering(&self) -> Option<String> {
        let paging::Pages { bytes, mode } = self.pages?;
        let of = if self.accessed.tile.is_partitioned() { " of the matrix" } else { "" };
        Some(format!(
            "the order of elements changes: mode {mode}{of} is cut into pages of {bytes} bytes, \
             and each page is stored whole before the next"
        ))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Solved {
    /// Best first. If one has no conflicts, none has.
    pub solutions: Vec<Solution>,
    /// A layout that does as well in fewer bytes, by closing gaps that the tile has.
    pub repacked: Option<Solution>,
    /// Why the best one still has conflicts, in sentences.
    pub obstacles: Vec<String>,
}

/// Is told how many parts of a step are done, of how many, and the step's name.
pub(crate) type Progress<'a> = &'a dyn Fn(usize, usize, &str);

struct Search<'a> {
    progress: Progress<'a>,
    given: &'a AccessedTile,
    conditions: &'a Conditions,
    /// The tile's indices in each phase of every access.
    indices: Vec<Vec<i64>>,
    /// The elements of the widest vector, which no candidate may split.
    vector_length: i64,
}

/// Any swizzle that the tile has is replaced. Its buffer and its offset in that stay.
pub(crate) fn solve(
    given: &AccessedTile,
    conditions: &Conditions,
    progress: Progress,
) -> Result<Solved> {
    let search = Search::new(given, conditions, progress)?;
    let [on_strides, repacked] = search.candidates()?;
    let (mut solutions, others) = (search.offered(&on_strides), search.offered(&repacked));
    // A tile's gaps may hold other data, so they are closed only where that removes conflicts.
    let (candidates, repacked) = if least(&others) < least(&solutions) {
        solutions = others;
        (repacked, None)
    } else {
        let is_smaller = |other: &Solution| other.bytes < solutions[0].bytes;
        let smaller = others.first().cloned().filter(is_smaller);
        // A C array with a wrong pitch has gaps too, and can take nothing but another pitch.
        let is_cure = solutions.first().is_some_and(|best| best.kind != Kind::Plain);
        let best = least(&solutions);
        let pitched =
            others.into_iter().find(|it| is_cure && it.pads_rows && it.cost.conflicts == best);
        solutions.extend(pitched);
        (on_strides, smaller)
    };
    if let Some(own) = search.own_if_better(least(&solutions)) {
        solutions.retain(|other| !other.accessed.tile.has_addresses_of(&given.tile));
        solutions.insert(0, own);
    }
    // Other code may rely on the order of elements, so it too changes only for a gain.
    let best = solutions.first().map(Solution::rank);
    let paged = paging::solutions(&search).into_iter();
    solutions.splice(..0, paged.filter(|it| best.is_none_or(|best| it.rank() < best)));
    if least(&solutions) == 0 {
        solutions.retain(|solution| solution.cost.conflicts == 0);
    }
    let best = solutions.first().ok_or_else(|| search.impossibility(&candidates))?;
    let refused = candidates.first().filter(|first| first.conflicts < best.cost.conflicts);
    let repacked = repacked.filter(|it| it.cost.conflicts == best.cost.conflicts);
    Ok(Solved { obstacles: obstacles::of(&search, best, refused), solutions, repacked })
}

/// The conflicts of the first.
fn least(solutions: &[Solution]) -> i64 {
    solutions.first().map_or(i64::MAX, |best| best.cost.conflicts)
}

impl Kind {
    fn of(swizzles: &[Swizzle]) -> Kind {
        match swizzles.len() {
            0 => Kind::Plain,
            1 => Kind::Swizzle,
            _ => Kind::Chain,
        }
    }
}

impl<'a> Search<'a> {
    fn new(
        given: &'a AccessedTile,
        conditions: &'a Conditions,
        progress: Progress<'a>,
    ) -> Result<Self> {
        let AccessedTile { tile, accesses } = given;
        let bytes = tile.map.size() * tile.element.bits() / 8;
        if bytes > MAX_SOLVED_BYTES {
            return Err(AccessError::TooLargeToSolve { bytes });
        }
        let leaves_tile =
            |it: &Access| (0..it.tile.map.size()).any(|index| it.element(index).is_none());
        if let Some(position) = accesses.iter().position(leaves_tile) {
            return Err(AccessError::ViewOutside { number: position + 1 });
        }
        let widest = accesses.iter().map(Access::width_bytes).max().unwrap_or(0);
        Ok(Search {
            progress,
            given,
            conditions,
            indices: accesses.iter().flat_map(phases::indices).collect(),
            vector_length: phases::elements_in(widest, tile.element.bits()),
        })
    }

    /// The parts of a step, each reported as it is taken.
    fn counting<T>(&self, step: &str, parts: Vec<T>) -> impl Iterator<Item = T> {
        let count = parts.len();
        parts.into_iter().enumerate().map(move |(done, part)| {
            (self.progress)(done, count, step);
            part
        })
    }

    /// The best candidates of each kind that hold on a real tile.
    fn offered(&self, candidates: &[Candidate]) -> Vec<Solution> {
        let mut solutions: Vec<Solution> = Vec::new();
        for candidate in self.counting("checking the best", candidates.iter().collect()) {
            let of_kind = solutions.iter().filter(|it| it.kind == candidate.kind).count();
            let ties =
                solutions.first().is_none_or(|best| best.cost.conflicts == candidate.conflicts);
            let is_wanted = match candidate.kind {
                Kind::Swizzle if ties => of_kind < OFFERED_SWIZZLES,
                Kind::Plain | Kind::Chain if !ties => false,
                // It is the only padding that a C array can take.
                Kind::Padding if candidate.pads_rows => solutions.iter().all(|it| !it.pads_rows),
                _ => of_kind == 0,
            };
            if is_wanted && let Ok(solution) = self.confirmed(candidate) {
                solutions.push(Solution { pads_rows: candidate.pads_rows, ..solution });
            }
            if solutions.first().is_some_and(|best| best.kind == Kind::Plain) {
                break;
            }
        }
        // The digest leaves out where in a word the tile starts.
        solutions.sort_by_key(Solution::rank);
        solutions
    }

    /// The tile as it is, if it has fewer conflicts than `best`, since the search does not reach
    /// every swizzle; or if it is ok and a descriptor states its swizzle.
    fn own_if_better(&self, best: i64) -> Option<Solution> {
        let is_stated = self.has_descriptors();
        if best == 0 && !is_stated {
            return None;
        }
        let (tile, swizzles) = (&self.given.tile, self.given.tile.map.swizzles());
        let in_bytes =
            is_stated.then(|| tile.relaid(&swizzles, true, tile.start(), tile.domain().clone()));
        let same = in_bytes.and_then(Result::ok).filter(|it| it.has_addresses_of(tile));
        let tile = same.unwrap_or_else(|| Tile::clone(tile));
        let own = self.judged(Kind::of(&swizzles), &swizzles, tile).ok()?;
        (own.cost.conflicts < best || (is_stated && own.is_ok())).then_some(own)
    }

    /// Why there is no solution at all.
    fn impossibility(&self, candidates: &[Candidate]) -> AccessError {
        let plain = candidates.iter().find(|candidate| candidate.kind == Kind::Plain);
        match plain.and_then(|plain| self.confirmed(plain).err()) {
            Some(Rejection::Misfit { inability, misfit }) => {
                // Where the tile as it is has a misfit too, that one is about what the user wrote.
                let own = self.given.accesses.iter().find(|access| access.misfit().is_some());
                let own =
                    own.and_then(|it| Some((engines::inability(&it.kind), it.misfit()?.clone())));
                let (inability, misfit) =
                    own.filter(|_| misfit.remedy().is_none()).unwrap_or((inability, misfit));
                AccessError::NoEngineLayout { inability, misfit }
            }
            rejection => {
                AccessError::NoLayout { why: rejection.unwrap_or(Rejection::Width).to_string() }
            }
        }
    }
}

//! Layouts for a tile that remove the bank conflicts of all its accesses at once.
//!
//! Candidates are ranked on a digest of the accesses. The best are then made into real tiles, and
//! kept only if CuTe would partition them with the same instructions.

mod chain;
mod obstacles;
pub(crate) mod padding;
mod paging;
mod phases;

use std::ops::Range;

use serde::Serialize;

use super::banks::{Cost, WAVEFRONT_BYTES};
use super::{Access, AccessError, Conflicts, Operation, Result, SwizzleMode, Tile};
use crate::algebra::{AnyLayout, Cast, Layout, Offset, PointerFlag, Swizzle};
use phases::Phases;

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
    pub tile: Tile,
    /// Of each access, in order.
    pub conflicts: Vec<Conflicts>,
    pub cost: Cost,
    /// What must be allocated: the cosize, or more where a swizzle reaches past it.
    pub bytes: i64,
    pub tma: Option<SwizzleMode>,
    /// The width of its pages, if it has them in place of the tile's order of elements.
    pub page_bytes: Option<i64>,
}

impl Solution {
    /// How the order of elements differs from the tile's, if it does.
    pub fn reordering(&self) -> Option<String> {
        let (bytes, mode) = (self.page_bytes?, self.tile.contiguous_run().mode);
        Some(format!(
            "the order of elements changes: mode {mode} is cut into pages of {bytes} bytes, and \
             each page is stored whole before the next"
        ))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Solved {
    /// By conflicts, then bytes, then whether TMA can make the layout, then simplicity.
    pub solutions: Vec<Solution>,
    /// A layout that does as well in fewer bytes, by closing gaps that the tile has.
    pub repacked: Option<Solution>,
    /// Why the best one still has conflicts, in sentences.
    pub obstacles: Vec<String>,
}

/// A layout that has been judged on the digest only.
struct Candidate {
    kind: Kind,
    swizzles: Vec<Swizzle>,
    layout: Layout,
    /// Conflicts, bytes, whether TMA cannot make it, and intricacy.
    rank: (i64, i64, bool, Intricacy),
}

type Intricacy = (usize, i64, i64);

/// Fewer swizzles, then fewer bits, then the usual direction and a short distance.
fn intricacy(swizzles: &[Swizzle]) -> Intricacy {
    let sum = |part: fn(&Swizzle) -> i64| swizzles.iter().map(part).sum();
    (swizzles.len(), sum(|it| it.bits()), sum(|it| it.shift().rem_euclid(64)))
}

struct Search<'a> {
    tile: &'a Tile,
    accesses: &'a [Access],
    indices: Vec<Vec<i64>>,
    /// The elements of the widest vector, which no candidate may split.
    vector_length: i64,
}

/// `accesses` were made on `tile`. Any swizzle that it has is replaced.
pub(crate) fn solve(tile: &Tile, accesses: &[Access]) -> Result<Solved> {
    let bytes = tile.map.size() * tile.element.bits() / 8;
    if bytes > MAX_SOLVED_BYTES {
        return Err(AccessError::TooLargeToSolve { bytes });
    }
    let widest = accesses.iter().map(|access| access.instruction.width_bytes).max().unwrap_or(0);
    let search = Search {
        tile,
        accesses,
        indices: accesses.iter().flat_map(|access| phases::indices(access, tile)).collect(),
        vector_length: (8 * widest / tile.element.bits()).max(1),
    };
    let [on_strides, repacked] = search.candidates()?;
    let (mut solutions, others) = (search.offered(&on_strides), search.offered(&repacked));
    let least = |list: &[Solution]| list.first().map_or(i64::MAX, |best| best.cost.conflicts);
    // A tile's gaps may hold other data, so they are closed only where that removes conflicts.
    let (candidates, repacked) = if least(&others) < least(&solutions) {
        solutions = others;
        (repacked, None)
    } else {
        let is_smaller = |other: &Solution| other.bytes < solutions[0].bytes;
        (on_strides, others.into_iter().next().filter(is_smaller))
    };
    // The tile's own swizzle may be one that the search does not reach.
    let own = || search.judged(Kind::of(&tile.map.swizzles()), tile.map.swizzles(), tile.clone());
    let best = least(&solutions);
    if let Some(own) = (best > 0).then(own).flatten().filter(|own| own.cost.conflicts < best) {
        solutions.insert(0, own);
    }
    // Other code may rely on the order of elements, so it too changes only to remove conflicts.
    if let best @ 1.. = least(&solutions) {
        let paged = paging::solutions(&search).into_iter().filter(|it| it.cost.conflicts < best);
        solutions.splice(..0, paged);
    }
    let asked = accesses.iter().find_map(|access| match access.instruction.operation {
        Operation::Tma(mode) => mode,
        _ => None,
    });
    let best = solutions.first().ok_or(AccessError::NoTmaLayout { asked })?;
    let refused = candidates.first().filter(|first| first.rank.0 < best.cost.conflicts);
    let repacked = repacked.filter(|it| it.cost.conflicts == best.cost.conflicts);
    Ok(Solved { obstacles: obstacles::of(&search, best, refused), solutions, repacked })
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

impl Search<'_> {
    /// Those that start from the tile's strides, and those that first close its gaps. Best first.
    fn candidates(&self) -> Result<[Vec<Candidate>; 2]> {
        let as_tile = |layout: Layout| Tile::new(layout.into(), self.tile.element.clone());
        let given = as_tile(self.tile.domain().clone())?;
        let (mut on_strides, mut repacked) = (self.swizzles_of(&given)?, Vec::new());
        match padding::compacted(given.domain()) {
            Some(compact) if compact == *given.domain() => {
                on_strides.extend(self.paddings_of(&given)?);
            }
            Some(compact) => {
                let compact = as_tile(compact)?;
                repacked = self.swizzles_of(&compact)?;
                repacked.extend(self.paddings_of(&compact)?);
            }
            None => {}
        }
        Ok([on_strides, repacked].map(|mut candidates| {
            candidates.sort_by_key(|it| (it.rank.0, it.rank.1, it.rank.2, it.kind, it.rank.3));
            candidates
        }))
    }

    /// The best candidates of each kind that hold on a real tile.
    fn offered(&self, candidates: &[Candidate]) -> Vec<Solution> {
        let mut solutions: Vec<Solution> = Vec::new();
        for candidate in candidates {
            let of_kind = solutions.iter().filter(|it| it.kind == candidate.kind).count();
            let ties = solutions.first().is_none_or(|best| best.cost.conflicts == candidate.rank.0);
            let wanted = match candidate.kind {
                Kind::Swizzle if ties => of_kind < OFFERED_SWIZZLES,
                Kind::Plain | Kind::Chain if !ties => false,
                _ => of_kind == 0,
            };
            if wanted {
                let Candidate { kind, swizzles, layout, .. } = candidate;
                solutions.extend(self.confirmed(*kind, swizzles, layout));
            }
            if solutions.first().is_some_and(|best| best.kind == Kind::Plain) {
                break;
            }
        }
        solutions
    }

    /// The base itself, under every swizzle, and under chains where those leave conflicts.
    fn swizzles_of(&self, base: &Tile) -> Result<Vec<Candidate>> {
        let (phases, cosize) =
            (Phases::for_swizzles(&self.indices, base), base.domain().cosize()?.value());
        let free = self.vector_length.ilog2()..(cosize as u64).next_power_of_two().ilog2().min(32);
        let unswizzled = phases.swizzled(&[]);
        let candidate = |swizzles: Vec<Swizzle>, conflicts: i64| {
            let stays_inside = |it: &Swizzle| cosize % (2 << it.target_mask().ilog2()) == 0;
            let swizzled = |&offset| swizzles.iter().rfold(offset, |offset, it| it.apply(offset));
            let end = match swizzles.iter().all(stays_inside) {
                true => cosize,
                false => base.offsets().iter().map(swizzled).fold(cosize - 1, i64::max) + 1,
            };
            let mode = SwizzleMode::of_chain(&swizzles, base.element.bits());
            let tma = mode.is_some_and(|mode| base.fits_lines_of(mode).is_ok());
            let rank = (conflicts, self.bytes(end), !tma, intricacy(&swizzles));
            Candidate { kind: Kind::of(&swizzles), swizzles, layout: base.domain().clone(), rank }
        };
        let mut singles: Vec<_> =
            all_swizzles(free.clone()).map(|it| (phases.swizzled(&[it]), it)).collect();
        singles.sort_by_key(|&(conflicts, swizzle)| (conflicts, intricacy(&[swizzle])));
        let best = singles.first().map_or(unswizzled, |single| single.0.min(unswizzled));

        // A swizzle that gains nothing may still be the only way to keep a width or a TMA mode.
        let mut candidates = vec![candidate(Vec::new(), unswizzled)];
        let is_hardware =
            |swizzle| SwizzleMode::of_chain(&[swizzle], base.element.bits()).is_some();
        let useful =
            singles.iter().filter(|&&(conflicts, it)| conflicts < unswizzled || is_hardware(it));
        candidates.extend(useful.map(|&(conflicts, it)| candidate(vec![it], conflicts)));
        if best > 0 {
            let singles: Vec<Swizzle> = singles.iter().map(|single| single.1).collect();
            for chain in chain::best_pair(&phases, &singles)
                .into_iter()
                .chain([chain::construct(&phases, free)])
            {
                let conflicts = phases.swizzled(&chain);
                candidates.extend((conflicts < best).then(|| candidate(chain, conflicts)));
            }
        }
        Ok(candidates)
    }

    /// Every gap of whole vectors that is shorter than the banks and removes conflicts.
    fn paddings_of(&self, compact: &Tile) -> Result<Vec<Candidate>> {
        let (mut candidates, step) = (Vec::new(), self.vector_length);
        let pitches = padding::pitches(compact.domain());
        for (pitch, splits) in pitches.into_iter().filter(|(pitch, _)| pitch % step == 0) {
            let phases = Phases::for_padding(&self.indices, compact, pitch);
            let unpadded = phases.with_pitch(pitch);
            for gap in (step..8 * WAVEFRONT_BYTES / compact.element.bits()).step_by(step as usize) {
                let conflicts = phases.with_pitch(pitch + gap);
                if conflicts < unpadded {
                    let layout = padding::padded(compact.domain(), pitch, gap)?;
                    let rank = (
                        conflicts,
                        self.bytes(layout.cosize()?.value()),
                        true,
                        (splits.into(), gap, 0),
                    );
                    candidates.push(Candidate {
                        kind: Kind::Padding,
                        swizzles: Vec::new(),
                        layout,
                        rank,
                    });
                }
            }
        }
        Ok(candidates)
    }

    fn bytes(&self, elements: i64) -> i64 {
        (elements * self.tile.element.bits() + 7) / 8
    }

    /// The candidate in the form that the tile has, of elements or of bytes, or else in the other.
    fn confirmed(&self, kind: Kind, swizzles: &[Swizzle], layout: &Layout) -> Option<Solution> {
        let mut forms = forms(swizzles, layout, self.tile.element.bits());
        if self.tile.layout().pointer_flag().is_some() {
            forms.reverse();
        }
        forms.into_iter().find_map(|layout| {
            let tile = Tile::new(layout, self.tile.element.clone()).ok()?;
            self.judged(kind, swizzles.to_vec(), tile)
        })
    }

    fn judged(&self, kind: Kind, swizzles: Vec<Swizzle>, tile: Tile) -> Option<Solution> {
        let on_tile = |access: &Access| Some(Conflicts::of(&kept(access, &tile)?, &tile));
        let conflicts: Vec<Conflicts> = self.accesses.iter().map(on_tile).collect::<Option<_>>()?;
        Some(Solution {
            kind,
            swizzles,
            cost: conflicts.iter().map(|conflicts| conflicts.cost).sum(),
            conflicts,
            bytes: tile.bytes().max(self.bytes(tile.domain().cosize().ok()?.value())),
            tma: tile.tma_mode().ok(),
            page_bytes: None,
            tile,
        })
    }
}

/// `access` on another layout, if it has the same instruction there.
pub(crate) fn kept(access: &Access, tile: &Tile) -> Option<Access> {
    let again = access.pattern.on(access.side, tile).ok()?;
    let fits = tile.tma_misfit(access).is_none();
    (again.instruction == access.instruction && fits).then_some(again)
}

/// The layout with swizzles of elements, and with the outer of one or two acting on bytes. That
/// one goes on the pointer, which is the only way for CuTe to copy vectors through two.
pub(crate) fn forms(swizzles: &[Swizzle], layout: &Layout, element_bits: i64) -> Vec<AnyLayout> {
    let mut forms = vec![AnyLayout::swizzled(swizzles, layout.clone())];
    if let [swizzle, inner @ ..] = swizzles
        && inner.len() <= 1
        && let Ok(in_bytes) = swizzle.recast(element_bits, 8)
    {
        let flag = Offset::Flag(PointerFlag { element_bits, sparsity: None });
        forms.push(AnyLayout::composed(in_bytes, flag, AnyLayout::swizzled(inner, layout.clone())));
    }
    forms
}

/// Every `Swizzle<B,M,S>` that reads and changes only these bits.
fn all_swizzles(free: Range<u32>) -> impl Iterator<Item = Swizzle> {
    let (low, end) = (i64::from(free.start), i64::from(free.end));
    let triples = (low..end).flat_map(move |base| {
        (1..end)
            .flat_map(move |bits| (bits..=end - base - bits).map(move |shift| (bits, base, shift)))
    });
    let both_ways = |(bits, base, shift): (i64, i64, i64)| {
        [shift, -shift].map(|shift| Swizzle::new(bits, base, shift))
    };
    triples.flat_map(both_ways).flatten()
}

//! What each instruction has cost so far, and what could not be told about it.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::footprint::Footprint;
use super::opcode::Engine;
use super::origin::{Cause, Origin};
use super::pattern::Pattern;
use super::plan::merge::Piece;
use super::scalar::ones;
use super::value::{Lanes, Value, each};
use crate::hardware::banks::Cost;
use crate::hardware::{Instruction, Operation};

/// How many distinct patterns of a kernel are kept. Counting goes on without them.
pub(crate) const MAX_PATTERNS: usize = 1 << 17;

/// Each chain of calls that has run. The first is the kernel itself.
pub(super) struct Calls {
    /// The call that it was made at, and the function that it runs.
    chains: Vec<(Option<Spot>, usize)>,
    numbers: HashMap<Spot, usize>,
}

/// A statement, in one of the [`Calls`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Spot {
    pub call: usize,
    pub statement: usize,
}

impl Calls {
    pub fn of(kernel: usize) -> Calls {
        Calls { chains: vec![(None, kernel)], numbers: HashMap::default() }
    }

    pub fn enter(&mut self, call: usize, statement: usize, function: usize) -> usize {
        let spot = Spot { call, statement };
        *self.numbers.entry(spot).or_insert_with(|| {
            self.chains.push((Some(spot), function));
            self.chains.len() - 1
        })
    }

    /// The function and the statement of a spot, and of each call that leads to it.
    pub fn chain(&self, spot: Spot) -> impl Iterator<Item = (usize, usize)> {
        let spots = std::iter::successors(Some(spot), |spot| self.chains[spot.call].0);
        spots.map(|spot| (self.chains[spot.call].1, spot.statement))
    }

    pub fn is_inside(&self, call: usize, function: usize) -> bool {
        self.chain(Spot { call, statement: 0 }).any(|(caller, _)| caller == function)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Lanes(Instruction),
    /// One that only `counts`, by adding 1, is done at once for all lanes that name a word.
    Atomic {
        width_bytes: i64,
        is_native: bool,
        counts: bool,
    },
}

impl Kind {
    /// An atomic operation has the phases of a store.
    pub fn instruction(self) -> Instruction {
        match self {
            Kind::Lanes(instruction) => instruction,
            Kind::Atomic { width_bytes, .. } => {
                Instruction { operation: Operation::Store, width_bytes }
            }
        }
    }
}

/// One instruction of one warp.
pub(super) struct Issue<'a> {
    pub spot: Spot,
    pub kind: Kind,
    pub address: &'a Value,
    pub lanes: Lanes,
    pub warp: u32,
    /// Why those lanes may not all run it, if they may not.
    pub doubt: Option<Origin>,
    /// What it is of an access that ptxas may merge or narrow.
    pub piece: Option<Piece>,
    pub element_bytes: u64,
}

/// All that one instruction did in one array.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Tally {
    /// Of the times that could be judged. It is exact only with no doubt and nothing unknown.
    pub cost: Cost,
    /// Why its addresses are not known, at least once.
    pub unknown: Option<Cause>,
    /// Why it is not known how often it runs, or with which lanes.
    pub doubt: Option<Cause>,
    pub surely_conflicts: bool,
    pub is_surely_misaligned: bool,
    /// Whether it would have conflicts at its written width, and has none.
    pub rests_on_merge: bool,
    /// With how often each occurs.
    pub patterns: BTreeMap<Pattern, i64>,
    pub lacks_patterns: bool,
    /// The costliest, and its warp.
    pub worst: Option<(Cost, Pattern, u32)>,
    /// The narrowest type that it is written with.
    pub element_bytes: Option<u64>,
    /// Its width in the PTX, if ptxas may change that.
    pub written_bytes: Option<i64>,
}

fn most_telling(own: Option<Cause>, other: Option<Cause>) -> Option<Cause> {
    match (own, other) {
        (
            Some(Cause::Launch { mut parameters, grid }),
            Some(Cause::Launch { parameters: more, grid: too }),
        ) => {
            parameters.extend(more);
            parameters.sort_unstable();
            parameters.dedup();
            Some(Cause::Launch { parameters, grid: grid || too })
        }
        (own, other) => own.into_iter().chain(other).min(),
    }
}

impl Tally {
    /// Adds what `other` did `times` over.
    pub fn add(&mut self, other: Tally, times: i64) {
        let sum = |own: i64, more: i64| {
            own.checked_add(more.checked_mul(times)?).filter(|it| it >> 53 == 0)
        };
        let Cost { conflicts, wavefronts, worst_ways } = other.cost;
        let totals = sum(self.cost.conflicts, conflicts).zip(sum(self.cost.wavefronts, wavefronts));
        let doubt = if totals.is_some() { other.doubt } else { Some(Cause::Limit) };
        let (conflicts, wavefronts) = totals.unwrap_or((conflicts, wavefronts));
        self.cost =
            Cost { conflicts, wavefronts, worst_ways: worst_ways.max(self.cost.worst_ways) };
        self.unknown = most_telling(self.unknown.take(), other.unknown);
        self.doubt = most_telling(self.doubt.take(), doubt);
        self.surely_conflicts |= other.surely_conflicts;
        self.is_surely_misaligned |= other.is_surely_misaligned;
        self.rests_on_merge |= other.rests_on_merge;
        self.lacks_patterns |= other.lacks_patterns;
        self.written_bytes = self.written_bytes.max(other.written_bytes);
        self.element_bytes = self.element_bytes.into_iter().chain(other.element_bytes).min();
        for (pattern, count) in other.patterns {
            let total = self.patterns.entry(pattern).or_default();
            *total = total.saturating_add(count.saturating_mul(times));
        }
        let rank = |it: &Option<(Cost, Pattern, u32)>| {
            it.as_ref().map(|(it, ..)| (it.worst_ways, it.conflicts))
        };
        if rank(&other.worst) > rank(&self.worst) {
            self.worst = other.worst;
        }
    }

    /// Notes how far the cost of one instruction rests on the width that is predicted for it.
    fn weigh_other_widths(&mut self, piece: Piece, instruction: Instruction, pattern: &Pattern) {
        let cost_at = |width_bytes: i64| {
            let other = Kind::Lanes(Instruction { width_bytes, ..instruction });
            pattern.issued(other, |at| at - at % width_bytes).cost()
        };
        let narrower =
            [4, 8].into_iter().filter(|&it| piece.may_narrow && it < instruction.width_bytes);
        let mut narrower = narrower.map(cost_at);
        if self.cost.conflicts > 0 {
            if narrower.any(|cost| cost != self.cost) {
                self.doubt = most_telling(self.doubt.take(), Some(Cause::Narrowed));
            }
            return;
        }
        self.rests_on_merge = piece.written_bytes != piece.width_bytes
            && cost_at(piece.written_bytes.into()).conflicts > 0;
        if narrower.any(|cost| cost.conflicts > 0) {
            self.unknown = Some(Cause::Narrowed);
        }
    }

    pub fn is_exact(&self) -> bool {
        self.unknown.is_none() && self.doubt.is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub spot: Spot,
    /// Nothing for an instruction that is not understood.
    pub kind: Option<Kind>,
    pub array: Option<usize>,
}

#[derive(Default)]
pub(super) struct Ledger {
    pub tallies: HashMap<Key, Tally>,
    /// With the origins of the addresses that they are given.
    pub engines: HashSet<(Engine, Origin)>,
    /// The origins of addresses that could not be put down to one array.
    pub strays: HashSet<Origin>,
    /// The variables whose initialisers were read.
    pub constants: BTreeSet<usize>,
    /// Whether a loop was widened only to save steps.
    pub is_cut_short: bool,
    patterns: usize,
}

impl Ledger {
    pub fn refuse(&mut self, spot: Spot, address: Origin, cause: Cause) {
        let array = address.only_array();
        self.strays.extend(array.is_none().then(|| address.targets()));
        self.add(
            Key { spot, kind: None, array },
            Tally { unknown: Some(cause), ..Tally::default() },
            1,
        );
    }

    pub fn record(&mut self, issue: &Issue, footprint: &Footprint) {
        let Issue { spot, kind, address, doubt, .. } = *issue;
        let instruction = kind.instruction();
        let lanes = issue.lanes & ones(instruction.addressing_lanes() as u32) as Lanes;
        let by_address = || {
            let mut arrays = each(lanes).map(|lane| footprint.array_at(address.number(lane)));
            let first = arrays.next()?;
            first.filter(|_| address.known(lanes) == lanes && arrays.all(|array| array == first))
        };
        let only = (footprint.arrays.len() == 1).then_some(0);
        let array = address.origin.only_array().or(only).or_else(by_address);
        self.strays.extend(array.is_none().then(|| address.origin.targets()));
        let mut tally = Tally { element_bytes: Some(issue.element_bytes), ..Tally::default() };
        tally.doubt = doubt.map(Origin::doubt);
        tally.written_bytes = issue.piece.map(|piece| piece.written_bytes.into());

        // One lane has the banks to itself, wherever it goes.
        let anywhere = Value::common(32, 0, address.origin);
        let address = if lanes.count_ones() == 1 && address.unknown & lanes != 0 {
            &anywhere
        } else {
            address
        };
        let start = array.map_or(0, |array| footprint.arrays[array].start as u32);
        let pattern = Pattern::new(address, lanes, instruction.width_bytes as u32, start);
        let judged = if address.unknown & lanes == 0 { pattern.judged(kind) } else { Ok(None) };
        match judged {
            Ok(None) => tally.unknown = Some(address.origin.cause()),
            Err(cause) => {
                tally.is_surely_misaligned = cause == Cause::Misaligned && doubt.is_none();
                tally.unknown = Some(cause);
            }
            Ok(Some((cost, is_certain))) => {
                tally.surely_conflicts = cost.conflicts > 0 && is_certain && doubt.is_none();
                if matches!(kind, Kind::Atomic { is_native: false, .. }) {
                    tally.doubt = Some(Cause::Retried);
                } else if !is_certain {
                    tally.doubt = most_telling(tally.doubt, Some(address.origin.cause()));
                }
                (tally.cost, tally.worst) = (cost, Some((cost, pattern.clone(), issue.warp)));
                if let Some(piece) = issue.piece {
                    tally.weigh_other_widths(piece, instruction, &pattern);
                }
                tally.patterns.insert(pattern, 1);
            }
        }
        self.add(Key { spot, kind: Some(kind), array }, tally, 1);
    }

    fn add(&mut self, key: Key, mut tally: Tally, times: i64) {
        let own = self.tallies.entry(key).or_default();
        if self.patterns > MAX_PATTERNS {
            tally.lacks_patterns |= tally.patterns.keys().any(|it| !own.patterns.contains_key(it));
            tally.patterns.retain(|pattern, _| own.patterns.contains_key(pattern));
        }
        self.patterns -= own.patterns.len();
        own.add(tally, times);
        self.patterns += own.patterns.len();
    }

    pub fn absorb(&mut self, other: Ledger, times: i64) {
        other.tallies.into_iter().for_each(|(key, tally)| self.add(key, tally, times));
        self.engines.extend(other.engines);
        self.strays.extend(other.strays);
        self.constants.extend(other.constants);
        self.is_cut_short |= other.is_cut_short;
    }

    pub fn is_exact(&self) -> bool {
        !self.is_cut_short && self.tallies.values().all(Tally::is_exact)
    }

    /// Whether anything is open for a reason that `is_it` picks.
    pub fn is_open_for(&self, is_it: impl Fn(&Cause) -> bool) -> bool {
        self.tallies.values().any(|tally| tally.unknown.iter().chain(&tally.doubt).any(&is_it))
    }
}

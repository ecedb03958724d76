//! An access that is written out as subscripts of an array, and listed for every thread.

use foldhash::HashSet;

use super::lanes::Slots;
use super::pattern::{layout_of, vector_length};
use super::{Access, AccessError, Lanes, Result, Tile};

/// The subscripts of each thread in each round.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Subscripts {
    pub block: [i64; 3],
    /// The name and the values of each loop variable, the outermost first.
    pub loops: Vec<(String, std::ops::Range<i64>)>,
    pub rank: usize,
    /// `rank` for each thread of round 0, then for each of round 1, and so on.
    pub values: Vec<i128>,
    /// With none, an element.
    pub width_bytes: Option<i64>,
    /// Whether a thread whose subscript is out of range sits the round out.
    pub is_predicated: bool,
}

impl Subscripts {
    pub fn threads(&self) -> i64 {
        self.block.iter().product()
    }

    pub fn rounds(&self) -> i64 {
        self.loops.iter().map(|(_, values)| values.end - values.start).product()
    }

    /// The loop variables in a round.
    pub fn variables(&self, mut round: i64) -> Vec<(String, i64)> {
        let mut variables = Vec::new();
        for (name, values) in self.loops.iter().rev() {
            let count = values.end - values.start;
            variables.push((name.clone(), values.start + round % count));
            round /= count;
        }
        variables.reverse();
        variables
    }

    /// As in `thread 33 (threadIdx 1,1) with j = 2`.
    pub fn who(&self, thread: i64, round: i64) -> String {
        let [x, y, z] = self.block;
        let index = match (y, z) {
            (1, 1) => String::new(),
            (_, 1) => format!(" (threadIdx {},{})", thread % x, thread / x),
            _ => format!(" (threadIdx {},{},{})", thread % x, thread / x % y, thread / x / y),
        };
        let variables: Vec<_> =
            self.variables(round).iter().map(|(name, at)| format!("{name} = {at}")).collect();
        let with = if variables.is_empty() {
            String::new()
        } else {
            format!(" with {}", variables.join(", "))
        };
        format!("thread {thread}{index}{with}")
    }
}

impl Lanes {
    pub(super) fn of_subscripts(self, given: &Subscripts, tile: &Tile) -> Result<Lanes> {
        let (rank, threads) = (tile.extents.len(), given.threads());
        if given.rank != rank {
            return Err(AccessError::SubscriptCount { given: given.rank, rank });
        }
        let width_bits = given.width_bytes.map_or(tile.element.bits(), |bytes| 8 * bytes);
        let (length, along) = (vector_length(tile, width_bits)?, tile.contiguous_run().mode);
        let index = |(slot, subscripts): (i64, &[i128])| {
            let mut index = 0;
            for (mode, (&at, &extent)) in subscripts.iter().zip(&tile.extents).enumerate() {
                let last = at + if mode == along { i128::from(length) - 1 } else { 0 };
                if at >= 0 && last < extent.into() {
                    index += at as i64 * tile.size_before(mode);
                } else if given.is_predicated && !(0..extent.into()).contains(&at) {
                    return Ok(None);
                } else {
                    let who = given.who(slot % threads, slot / threads);
                    let reached = if (0..extent.into()).contains(&at) { last } else { at };
                    return Err(AccessError::SubscriptRange { who, mode, reached, extent });
                }
            }
            Ok(Some(index))
        };
        let listed: Vec<_> =
            (0..).zip(given.values.chunks(rank)).map(index).collect::<Result<_>>()?;
        if listed.iter().all(Option::is_none) {
            return Err(AccessError::NoThread);
        }
        let lanes = Lanes {
            threads,
            slots_per_step: threads,
            steps: given.rounds(),
            addressed: Slots::Listed(listed.into()),
            vector: layout_of(&[(length, tile.size_before(along))]),
            ..self.with_width(width_bits)
        };
        lanes.check(tile).map(|()| lanes)
    }
}

/// The widest vector, in bytes, that ptxas could make of an instruction of `access` and others of
/// `all` that every thread issues at the next addresses. Nothing if there are none such.
pub(crate) fn mergeable_bytes(access: &Access, all: &[Access]) -> Option<i64> {
    let width = access.width_bytes();
    let is_alike =
        |other: &&Access| other.given.side == access.given.side && other.width_bytes() == width;
    let rounds: HashSet<_> = all.iter().filter(is_alike).flat_map(addresses_by_round).collect();
    let merges = |first: &Vec<Option<i64>>, bytes: i64| {
        let is_there = |step: i64| {
            let wanted: Vec<_> = first.iter().map(|at| at.map(|at| at + step)).collect();
            rounds.contains(&wanted)
        };
        let mut active = first.iter().flatten().peekable();
        active.peek().is_some()
            && active.all(|at| at % bytes == 0)
            && (1..bytes / width).all(|n| is_there(n * width))
    };
    let own = addresses_by_round(access);
    [16, 8, 4, 2]
        .into_iter()
        .find(|&bytes| bytes > width && own.iter().any(|round| merges(round, bytes)))
}

/// Each thread's address, for an access that is written as subscripts.
fn addresses_by_round(access: &Access) -> Vec<Vec<Option<i64>>> {
    let Some(Lanes { addressed: Slots::Listed(indices), threads, .. }) = access.lanes() else {
        return Vec::new();
    };
    let address = |index: &Option<i64>| index.map(|index| access.tile.address(index));
    indices.chunks(*threads as usize).map(|round| round.iter().map(address).collect()).collect()
}

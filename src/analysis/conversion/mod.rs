//! What it takes to give threads other elements of a tile than those that they hold.
//!
//! Both sides are listed, and each value that is wanted is traced to the nearest place that has it.

mod reorder;
mod staging;

use serde::Serialize;

use crate::algebra::OffsetMap;
pub(crate) use reorder::{Reordering, reordering};
pub(crate) use staging::staged;

/// The most (thread, value) pairs of a side, and the most elements of a tile.
pub(crate) const MAX_PAIRS: i64 = 1 << 20;

/// How far the farthest value moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Same,
    Registers,
    Shuffle,
    Shared,
}

/// A thread, and one of its values.
pub(crate) type Slot = [i64; 2];

/// The element in each slot.
#[derive(Clone, Debug)]
pub(crate) struct Held {
    pub threads: i64,
    /// The thread counts fastest.
    pub elements: Vec<i64>,
}

impl Held {
    pub fn new(map: &OffsetMap, threads: i64) -> Held {
        Held { threads, elements: super::tile::listed(map) }
    }

    pub fn values(&self) -> i64 {
        self.elements.len() as i64 / self.threads
    }

    pub fn slots(&self) -> impl Iterator<Item = (Slot, i64)> {
        (0..).zip(&self.elements).map(|(at, &it)| ([at % self.threads, at / self.threads], it))
    }
}

/// An element that is wanted in a slot, and that no thread holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lacking {
    pub slot: Slot,
    pub element: i64,
}

#[derive(Clone, Debug)]
pub(crate) struct Conversion {
    pub threads: i64,
    /// Where each wanted slot finds its element. The thread counts fastest.
    pub sources: Vec<Slot>,
}

impl Conversion {
    pub fn new(from: &Held, to: &Held) -> Result<Conversion, Lacking> {
        let mut holders: Vec<_> = from.slots().map(|(slot, it)| (it, key(slot))).collect();
        holders.sort_unstable();
        let source = |(slot, element): (Slot, i64)| {
            let later = &holders[holders.partition_point(|it| it.0 < element)..];
            let own = &later[..later.partition_point(|it| it.0 == element)];
            let found = nearest(own, key(slot)).ok_or(Lacking { slot, element })?;
            Ok([found >> 32, found & 0xffff_ffff])
        };
        let sources = to.slots().map(source).collect::<Result<_, _>>()?;
        Ok(Conversion { threads: to.threads, sources })
    }

    /// Each wanted slot, with its source.
    pub fn moves(&self) -> impl Iterator<Item = (Slot, Slot)> {
        (0..).zip(&self.sources).map(|(at, &it)| ([at % self.threads, at / self.threads], it))
    }

    /// `warp_lanes` is a power of two.
    pub fn kind(&self, warp_lanes: i64) -> Kind {
        match self.group() {
            1 if self.moves().all(|(slot, source)| slot == source) => Kind::Same,
            1 => Kind::Registers,
            group if group <= warp_lanes => Kind::Shuffle,
            _ => Kind::Shared,
        }
    }

    /// The least power of two, such that no value leaves its aligned group of so many threads.
    pub fn group(&self) -> i64 {
        let differing = self.moves().fold(0, |bits, (slot, source)| bits | slot[0] ^ source[0]);
        differing.checked_ilog2().map_or(1, |top| 2 << top)
    }

    /// Which value each is taken from, if that is the same in all threads.
    pub fn uniform_values(&self) -> Option<Vec<i64>> {
        let common = |all: &[Slot]| all.iter().all(|it| it[1] == all[0][1]).then_some(all[0][1]);
        self.sources.chunks(self.threads as usize).map(common).collect()
    }

    /// Whether it is only another name for each register.
    pub fn is_free(&self) -> bool {
        self.group() == 1 && self.uniform_values().is_some()
    }
}

fn key([thread, value]: Slot) -> i64 {
    thread << 32 | value
}

/// Of sorted keys, the one whose XOR with `wanted` is least. That prefers the same slot, then the
/// same thread, then the same warp; and between layouts that are linear over bits it is linear too.
fn nearest(mut holders: &[(i64, i64)], wanted: i64) -> Option<i64> {
    while let Some(bit) = (holders.first()?.1 ^ holders.last()?.1).checked_ilog2() {
        let (clear, set) = holders.split_at(holders.partition_point(|it| it.1 >> bit & 1 == 0));
        holders = if wanted >> bit & 1 == 0 { clear } else { set };
    }
    Some(holders[0].1)
}

//! A tile's accesses, indexed so that a cell leads to its threads and instructions at once.

use std::ops::Range;

use crate::analysis::banks::{Cost, bank_of};
use crate::analysis::{Access, Conflicts, Issued, Tile, WARP_LANES};
use crate::eval::AccessedTile;

/// One lane of one instruction of one access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Focus {
    pub access: usize,
    pub warp: i64,
    pub step: i64,
    pub lane: usize,
}

/// A thread has an element in its registers. Narrow fields keep a large tile's list small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Holder {
    pub index: u32,
    pub thread: u32,
    /// Counted through all of the thread's instructions.
    pub value: u32,
}

/// The costliest time that an element is addressed.
#[derive(Clone, Copy, Debug, Default)]
struct Touch {
    /// `lane + 32 * (step + steps * warp)`.
    place: u32,
    /// The words that its phase asks of its bank; 0 if the element is never addressed.
    ways: u8,
}

#[derive(Debug)]
pub(super) struct Indexed {
    pub conflicts: Conflicts,
    /// What each element of a lane's vector adds to the lane's index.
    vector: Vec<i64>,
    touches: Vec<Touch>,
    /// In rising order.
    holders: Vec<Holder>,
}

#[derive(Debug)]
pub(super) struct Traffic {
    pub accessed: AccessedTile,
    pub indexed: Vec<Indexed>,
    /// The first lane of the costliest conflict.
    pub worst: Focus,
}

impl Traffic {
    pub fn new(accessed: AccessedTile) -> Traffic {
        let index = |named: &crate::eval::NamedAccess| Indexed::new(&named.access, &accessed.tile);
        let indexed: Vec<_> = accessed.accesses.iter().map(index).collect();
        let mut traffic = Traffic { accessed, indexed, worst: Focus::default() };
        let touches = traffic.indexed.iter().enumerate().flat_map(|(access, indexed)| {
            indexed.touches.iter().map(move |touch| (access, *touch))
        });
        let worst = touches.min_by_key(|(access, it)| (u8::MAX - it.ways, *access, it.place));
        traffic.worst = worst.map_or(Focus::default(), |(access, it)| traffic.focus(access, it));
        traffic
    }

    /// Of all accesses together.
    pub fn cost(&self) -> Cost {
        self.indexed.iter().map(|indexed| indexed.conflicts.cost).sum()
    }

    pub fn access(&self, access: usize) -> &Access {
        &self.accessed.accesses[access].access
    }

    fn focus(&self, access: usize, touch: Touch) -> Focus {
        let (number, steps) =
            (i64::from(touch.place) / WARP_LANES as i64, self.access(access).steps.max(1));
        Focus {
            access,
            warp: number / steps,
            step: number % steps,
            lane: touch.place as usize % WARP_LANES,
        }
    }

    /// Nothing for TMA, which has no lanes.
    pub fn issued(&self, focus: Focus) -> Option<Issued> {
        let access = self.access(focus.access);
        (access.steps > 0).then(|| access.issued_at(&self.accessed.tile, focus.warp, focus.step))
    }

    /// The lane that addresses an element.
    pub fn addresser(&self, access: usize, index: i64) -> Option<Focus> {
        let touch = self.indexed[access].touches[index as usize];
        (touch.ways > 0).then(|| self.focus(access, touch))
    }

    /// How many words an element's bank is asked for at once; 0 if it is never addressed.
    pub fn ways(&self, access: usize, index: i64) -> u8 {
        self.indexed[access].touches[index as usize].ways
    }

    pub fn holders(&self, access: usize, index: i64) -> &[Holder] {
        let holders = &self.indexed[access].holders;
        let before = |index: i64| holders.partition_point(|it| i64::from(it.index) < index);
        &holders[before(index)..before(index + 1)]
    }

    /// The element that is a thread's value.
    pub fn held(&self, access: usize, thread: i64, value: i64) -> Option<i64> {
        let is_it = |it: &&Holder| [it.thread, it.value].map(i64::from) == [thread, value];
        self.indexed[access].holders.iter().find(is_it).map(|holder| holder.index.into())
    }

    /// The elements that the focused lane's phase addresses.
    pub fn phase_indices(&self, focus: Focus) -> Vec<i64> {
        let Some(issued) = self.issued(focus) else { return Vec::new() };
        let firsts = issued.indices[phase_of(&issued, focus.lane)].iter().flatten();
        let vector = &self.indexed[focus.access].vector;
        firsts.flat_map(|first| vector.iter().map(move |delta| first + delta)).collect()
    }
}

/// The lanes that the banks serve together with `lane`.
pub(super) fn phase_of(issued: &Issued, lane: usize) -> Range<usize> {
    issued.lanes.phase_lanes().find(|lanes| lanes.contains(&lane)).unwrap_or_default()
}

impl Indexed {
    fn new(access: &Access, tile: &Tile) -> Indexed {
        let vector = access.vector_indices();
        let mut touches = vec![Touch::default(); tile.offsets().len()];
        for (number, issued) in access.issued(tile).enumerate() {
            for phase in issued.lanes.phases() {
                for lane in phase.lanes {
                    let Some(first) = issued.indices[lane] else { continue };
                    let ways = phase.banks[bank_of(tile.address(first))].len() as u8;
                    for delta in &vector {
                        let touch = &mut touches[(first + delta) as usize];
                        if ways > touch.ways {
                            *touch = Touch { place: (number * WARP_LANES + lane) as u32, ways };
                        }
                    }
                }
            }
        }
        let (held, per_step, mut holders) = (access.held(), access.values_per_step(), Vec::new());
        for thread in 0..access.threads {
            holders.extend((0..access.steps * per_step).filter_map(|value| {
                let index = held(thread, value % per_step, value / per_step)?;
                Some(Holder { index: index as u32, thread: thread as u32, value: value as u32 })
            }));
        }
        holders.sort_unstable();
        Indexed { conflicts: Conflicts::of(access, tile), vector, touches, holders }
    }
}

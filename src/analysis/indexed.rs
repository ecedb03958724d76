//! A tile's accesses, indexed so that a cell leads to its threads and instructions at once.

use super::{Access, AccessedTile, Issued, Lanes, Tile, Via};
use crate::hardware::WARP_LANES;
use crate::hardware::banks::bank_of;

/// One lane of one instruction of one access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Focus {
    pub access: usize,
    pub warp: i64,
    pub step: i64,
    pub lane: usize,
}

/// A thread has an element in its registers. Narrow fields keep a large tile's list small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Holder {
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

/// By the tile's indices, also where the access has a view.
#[derive(Debug, Default)]
struct Indexed {
    /// The access's view, by what it finds and not by what it means.
    view: Option<Via>,
    /// What each element of a lane's vector adds to the lane's index.
    vector: Vec<i64>,
    touches: Vec<Touch>,
    /// In rising order.
    holders: Vec<Holder>,
}

#[derive(Debug)]
pub(crate) struct IndexedAccesses {
    pub accessed: AccessedTile,
    indexed: Vec<Indexed>,
    /// The first lane of the costliest conflict.
    pub worst: Focus,
}

impl IndexedAccesses {
    pub fn new(accessed: AccessedTile) -> IndexedAccesses {
        let index = |access: &Access| Indexed::new(access, &accessed.tile);
        let indexed: Vec<_> = accessed.accesses.iter().map(index).collect();
        let mut all = IndexedAccesses { accessed, indexed, worst: Focus::default() };
        let touches = all.indexed.iter().enumerate().flat_map(|(access, indexed)| {
            indexed.touches.iter().map(move |touch| (access, *touch))
        });
        let worst = touches.min_by_key(|(access, it)| (u8::MAX - it.ways, *access, it.place));
        all.worst = worst.map_or(Focus::default(), |(access, it)| all.focus(access, it));
        all
    }

    pub fn access(&self, access: usize) -> &Access {
        &self.accessed.accesses[access]
    }

    /// Nothing for TMA.
    pub fn lanes(&self, access: usize) -> Option<&Lanes> {
        self.access(access).lanes()
    }

    fn focus(&self, access: usize, touch: Touch) -> Focus {
        let (number, steps) = (
            i64::from(touch.place) / WARP_LANES as i64,
            self.lanes(access).map_or(1, |lanes| lanes.steps),
        );
        Focus {
            access,
            warp: number / steps,
            step: number % steps,
            lane: touch.place as usize % WARP_LANES,
        }
    }

    /// In the access's own indices. Nothing for TMA, which has no lanes.
    pub fn issued(&self, focus: Focus) -> Option<Issued> {
        let access = self.access(focus.access);
        Some(access.lanes()?.issued_at(&access.tile, focus.warp, focus.step))
    }

    /// The element that an access finds at one of its own indices.
    pub fn found(&self, access: usize, index: i64) -> Option<i64> {
        Some(found(self.indexed[access].view.as_ref(), index)? as i64)
    }

    /// The first element that the focused lane addresses.
    pub fn addressed(&self, focus: Focus) -> Option<i64> {
        self.found(focus.access, self.issued(focus)?.indices[focus.lane]?)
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
        let firsts = issued.indices[issued.lanes.phase_of(focus.lane)].iter().flatten();
        let vector = &self.indexed[focus.access].vector;
        let indices = firsts.flat_map(|first| vector.iter().map(move |delta| first + delta));
        indices.filter_map(|index| self.found(focus.access, index)).collect()
    }
}

fn found(view: Option<&Via>, index: i64) -> Option<usize> {
    view.map_or(Some(index as usize), |view| view.element(index as usize))
}

impl Indexed {
    fn new(access: &Access, tile: &Tile) -> Indexed {
        let mut touches = vec![Touch::default(); tile.offsets().len()];
        let Some(lanes) = access.lanes() else { return Indexed { touches, ..Indexed::default() } };
        let vector = lanes.vector_indices();
        let view = access.given.via.as_ref().map(|via| via.as_found(tile));
        let element = |index: i64| found(view.as_ref(), index);
        for (number, issued) in lanes.issued(&access.tile).enumerate() {
            for phase in issued.lanes.phases() {
                for lane in phase.lanes {
                    let Some(first) = issued.indices[lane] else { continue };
                    let ways = phase.banks[bank_of(access.tile.address(first))].len() as u8;
                    for element in vector.iter().filter_map(|delta| element(first + delta)) {
                        if ways > touches[element].ways {
                            touches[element] =
                                Touch { place: (number * WARP_LANES + lane) as u32, ways };
                        }
                    }
                }
            }
        }
        let (held, per_step, mut holders) = (lanes.held(), lanes.values_per_step(), Vec::new());
        for thread in 0..lanes.threads {
            holders.extend((0..lanes.steps * per_step).filter_map(|value| {
                let index = element(held(thread, value % per_step, value / per_step)?)?;
                Some(Holder { index: index as u32, thread: thread as u32, value: value as u32 })
            }));
        }
        holders.sort_unstable();
        Indexed { view, vector, touches, holders }
    }
}

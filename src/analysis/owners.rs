//! Which thread holds each element of a tile, and as which of its values.

use std::sync::Arc;

use foldhash::HashSet;
use thiserror::Error;

use super::tmem::TmemPlaces;
use crate::algebra::OffsetMap;
use crate::hardware::WARP_LANES;

/// The most that are looked through for one element, which the explorer does in every frame.
const MAX_SEARCHED_PAIRS: i64 = 1 << 16;

#[derive(Clone, Debug, Error)]
pub(crate) enum OwnerError {
    #[error("value {value} of thread {thread} lies at ({},{}), outside the {}x{} tile", place[0], place[1], extents[0], extents[1])]
    Outside { thread: i64, value: i64, place: [i64; 2], extents: [i64; 2] },
    #[error("thread {thread} is not one of the {count} threads, of which the last is {last}")]
    NoThread { thread: i64, count: usize, last: i64 },
}

/// The lowest thread that holds an element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Owner {
    pub thread: u32,
    pub value: u32,
    /// How many threads hold it.
    pub holders: u32,
}

/// Where each (thread, value) lies in the tile.
#[derive(Clone, Debug)]
pub(crate) enum Places {
    /// A column-major index.
    Indices(Arc<OffsetMap>),
    Coordinates([OffsetMap; 2]),
    /// A lane and a slot.
    Tmem(TmemPlaces),
}

/// A thread-value layout, turned round.
#[derive(Clone, Debug)]
pub(crate) struct Owners {
    /// What the thread-value layout prints as.
    pub name: String,
    pub extents: [i64; 2],
    pub warp_lanes: i64,
    /// Each thread in rising order, with the index of the thread mode that says what it holds.
    threads: Vec<(i64, i64)>,
    /// The extent of the layout's thread mode, which may count threads that take no part.
    thread_slots: i64,
    values: i64,
    places: Places,
    /// Column-major.
    owners: Vec<Owner>,
}

impl Owners {
    /// The layout has `thread_slots` by `values` pairs. If only some threads take part, `members`
    /// lists them, each with its index in the thread mode.
    pub fn new(
        name: String,
        places: Places,
        [thread_slots, values]: [i64; 2],
        extents: [i64; 2],
        members: Option<Vec<(i64, i64)>>,
    ) -> Result<Owners, OwnerError> {
        let [rows, columns] = extents;
        let mut threads = members.unwrap_or_else(|| (0..thread_slots).map(|it| (it, it)).collect());
        threads.retain(|&(_, slot)| slot < thread_slots);
        threads.sort_unstable();
        let mut found = Owners {
            name,
            extents,
            warp_lanes: WARP_LANES as i64,
            threads,
            thread_slots,
            values,
            places,
            owners: Vec::new(),
        };
        let mut owners = vec![Owner::default(); (rows * columns) as usize];
        let mut last_holders = vec![u32::MAX; owners.len()];
        for &(thread, slot) in &found.threads {
            for value in 0..values {
                let [row, column] = found.place(slot, value);
                if !(0..rows).contains(&row) || !(0..columns).contains(&column) {
                    return Err(OwnerError::Outside {
                        thread,
                        value,
                        place: [row, column],
                        extents,
                    });
                }
                let (index, thread) = ((row + rows * column) as usize, thread as u32);
                let owner = &mut owners[index];
                if owner.holders == 0 {
                    (owner.thread, owner.value) = (thread, value as u32);
                }
                owner.holders += u32::from(last_holders[index] != thread);
                last_holders[index] = thread;
            }
        }
        found.owners = owners;
        Ok(found)
    }

    pub fn in_warps_of(self, warp_lanes: i64) -> Owners {
        Owners { warp_lanes, ..self }
    }

    fn place(&self, slot: i64, value: i64) -> [i64; 2] {
        let pair = slot + self.thread_slots * value;
        match &self.places {
            Places::Indices(map) => {
                [map.at(pair) % self.extents[0], map.at(pair) / self.extents[0]]
            }
            Places::Coordinates(maps) => maps.each_ref().map(|map| map.at(pair)),
            Places::Tmem(places) => places.at(pair),
        }
    }

    /// One more than the last thread, and the values of each.
    pub fn counts(&self) -> [i64; 2] {
        [self.threads.last().map_or(0, |(thread, _)| thread + 1), self.values]
    }

    /// How many threads hold each element.
    pub fn holder_counts(&self) -> impl Iterator<Item = u32> {
        self.owners.iter().map(|owner| owner.holders)
    }

    /// The row and column of a thread's value.
    pub fn find(&self, thread: i64, value: i64) -> Option<[i64; 2]> {
        let (_, slot) = self.threads.iter().find(|member| member.0 == thread)?;
        (0..self.values).contains(&value).then(|| self.place(*slot, value))
    }

    /// The threads after `thread` that hold an element, with their values, as far as a quick search
    /// finds.
    pub fn later_holders(&self, place: [i64; 2], thread: i64) -> impl Iterator<Item = (i64, i64)> {
        let later = self.threads.iter().filter(move |member| member.0 > thread);
        later.take((MAX_SEARCHED_PAIRS / self.values) as usize).filter_map(
            move |&(thread, slot)| {
                Some((thread, (0..self.values).find(|&value| self.place(slot, value) == place)?))
            },
        )
    }

    pub fn at(&self, row: i64, column: i64) -> Option<Owner> {
        let owner = self.owners[(row + self.extents[0] * column) as usize];
        (owner.holders > 0).then_some(owner)
    }

    /// The (thread, value) that first reaches each place, as CuTe walks the layout: through its
    /// whole thread mode, and wherever that leads.
    pub fn first_visits(&self) -> impl Iterator<Item = ([i64; 2], [i64; 2])> {
        let mut seen = HashSet::default();
        let pairs =
            (0..self.thread_slots).flat_map(|slot| (0..self.values).map(move |it| [slot, it]));
        let visits = pairs.map(|pair| (pair, self.place(pair[0], pair[1])));
        visits.filter(move |(_, place)| seen.insert(*place))
    }

    /// Whether some thread holds what the layout lists under another's number.
    pub fn has_stand_ins(&self) -> bool {
        self.threads.iter().any(|(thread, slot)| thread != slot)
    }

    /// The column-major index of each of one thread's elements, with its value, in rising order.
    pub fn held_by(&self, thread: i64) -> Result<Vec<(i64, i64)>, OwnerError> {
        let Some(&(_, slot)) = self.threads.iter().find(|member| member.0 == thread) else {
            let (count, last) = (self.threads.len(), self.threads.last().map_or(0, |it| it.0));
            return Err(OwnerError::NoThread { thread, count, last });
        };
        let index = |[row, column]: [i64; 2]| row + self.extents[0] * column;
        let mut held: Vec<_> =
            (0..self.values).map(|it| (index(self.place(slot, it)), it)).collect();
        held.sort_unstable();
        held.dedup_by_key(|(index, _)| *index);
        Ok(held)
    }
}

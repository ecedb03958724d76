//! Where a tensor lies in tensor memory.

use std::ops::Range;

use thiserror::Error;

use super::tile::MAX_ELEMENTS;
use super::{AccessError, Result};
use crate::algebra::OffsetMap;
use crate::atoms::{
    TMEM_COLUMN_BITS, TMEM_COLUMNS, TMEM_LANE_BITS, TMEM_LANES, Tensor, lane_stride,
};

/// A lane, cut into *slots* of one element each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slots {
    bits: i64,
}

impl Slots {
    pub fn column(self, slot: i64) -> i64 {
        slot * self.bits / TMEM_COLUMN_BITS
    }

    /// At least 1.
    pub fn per_column(self) -> i64 {
        (TMEM_COLUMN_BITS / self.bits).max(1)
    }

    /// `7`, or for the second element of that column `7.1`.
    pub fn name(self, slot: i64) -> String {
        match self.per_column() {
            1 => self.column(slot).to_string(),
            parts => format!("{}.{}", self.column(slot), slot % parts),
        }
    }
}

#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error(
    "the tensor reaches lane {lane}, column {column}, and tensor memory has {TMEM_LANES} lanes of \
     {TMEM_COLUMNS} columns"
)]
pub(crate) struct OutsideTmem {
    lane: i64,
    column: i64,
}

/// The lane and the slot of each index of a layout.
#[derive(Clone, Debug)]
pub(crate) struct TmemPlaces {
    pub slots: Slots,
    /// The 128 lanes that hold something, as bits.
    lanes: u128,
    /// The slots of the columns that hold something, from the first such column to the last.
    pub used: Range<i64>,
    offsets: OffsetMap,
    /// The offsets that share a slot.
    sparsity: i64,
    start: i64,
}

impl TmemPlaces {
    pub fn new(tensor: &Tensor) -> Result<TmemPlaces> {
        let (pointer, layout) = (tensor.require_tmem("counting lanes")?, &tensor.layout);
        let sparsity = tensor.engine.sparsity().unwrap_or(1);
        let slots = Slots { bits: TMEM_LANE_BITS / lane_stride(&pointer.element) };
        let (offsets, start) = (OffsetMap::new(layout)?, pointer.offset_bits / slots.bits);
        if offsets.size() > MAX_ELEMENTS {
            return Err(AccessError::TooLarge { what: "the tensor has", elements: offsets.size() });
        }
        let mut places = TmemPlaces { slots, lanes: 0, used: 0..0, offsets, sparsity, start };
        let (mut first, mut last) = (i64::MAX, 0);
        for index in 0..places.size() {
            let [lane, slot] = places.at(index);
            if !(0..TMEM_LANES).contains(&lane) || slots.column(slot) >= TMEM_COLUMNS {
                return Err(OutsideTmem { lane, column: slots.column(slot) }.into());
            }
            places.lanes |= 1 << lane;
            (first, last) = (first.min(slot), last.max(slot));
        }
        let parts = slots.per_column();
        places.used = first.min(last) / parts * parts..(last / parts + 1) * parts;
        Ok(places)
    }

    pub fn size(&self) -> i64 {
        self.offsets.size()
    }

    /// The lane and the slot.
    pub fn at(&self, index: i64) -> [i64; 2] {
        let (offset, per_lane) = (
            self.start + self.offsets.at(index).div_euclid(self.sparsity),
            TMEM_LANE_BITS / self.slots.bits,
        );
        [offset.div_euclid(per_lane), offset.rem_euclid(per_lane)]
    }

    /// Those that hold something, in rising order.
    pub fn lanes(&self) -> Vec<usize> {
        (0..TMEM_LANES as usize).filter(|lane| self.lanes >> lane & 1 == 1).collect()
    }

    /// From the first that holds something to the last.
    pub fn columns(&self) -> Range<i64> {
        self.slots.column(self.used.start)..self.slots.column(self.used.end)
    }

    /// The lanes and the slots, from the first of each, that cover the tensor.
    pub fn extents(&self) -> [i64; 2] {
        [i64::from(u128::BITS - self.lanes.leading_zeros()), self.used.end]
    }

    /// The least that `tcgen05.alloc` can give for it: a power of two, from 32.
    pub fn allocation_columns(&self) -> i64 {
        ((self.columns().end as u64).next_power_of_two() as i64).max(32)
    }
}

//! The tensor core's instructions, as the PTX manual describes them.
//!
//! Nothing here comes from CuTe's atoms, which are what these instructions put on trial. One
//! operand is the tile's. The other is a *selector*, a slice of the identity, so that each entry of
//! the product is one element of the tile as the tensor core saw it, and no two errors can cancel.

use std::fmt;

use super::number::{Number, set_cell};
use crate::atoms::Operand;
use crate::hardware::WARP_LANES;

const WARPGROUP_ROWS: usize = 64;
/// Every wgmma takes this much of each row, and so does the usual `mma.sync`.
const ROW_BITS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mma {
    pub shape_mnk: [usize; 3],
    /// Of both operands.
    pub number: Number,
    /// The operand that comes from the tile.
    pub tested: Operand,
}

impl Mma {
    /// The `mma.sync` of 16 rows of 32 bytes, or for `f64` the one that sm_80 has.
    pub fn of_warp(number: Number, tested: Operand) -> Mma {
        let rows = if number.bits == 64 { 8 } else { 16 };
        Mma { shape_mnk: [rows, 8, ROW_BITS / number.bits], number, tested }
    }

    pub fn of_warpgroup(number: Number, tested: Operand, n: usize) -> Mma {
        Mma { shape_mnk: [WARPGROUP_ROWS, n, ROW_BITS / number.bits], number, tested }
    }

    pub fn is_warpgroup(&self) -> bool {
        self.shape_mnk[0] == WARPGROUP_ROWS
    }

    pub fn threads(&self) -> usize {
        WARP_LANES * self.shape_mnk[0].div_ceil(16)
    }

    /// The oldest card that has it.
    pub fn oldest_sm(&self) -> u32 {
        let [m, _, k] = self.shape_mnk;
        match (self.number.name, m, k * self.number.bits) {
            _ if self.is_warpgroup() => 90,
            ("f64", 16, _) => 90,
            ("e4m3" | "e5m2", ..) => 89,
            ("f16", _, 128) | ("s8" | "u8" | "s4" | "u4", 8, _) => 75,
            _ => 80,
        }
    }

    /// No later generation has wgmma.
    pub fn runs_on(&self, sm: u32) -> bool {
        sm == self.oldest_sm() || (sm > self.oldest_sm() && !self.is_warpgroup())
    }

    /// The operand that the selectors are.
    pub fn known(&self) -> Operand {
        if self.tested == Operand::A { Operand::B } else { Operand::A }
    }

    /// The rows and the columns of an operand.
    pub fn extents(&self, operand: Operand) -> [usize; 2] {
        operand.axes().map(|axis| self.shape_mnk[axis])
    }

    pub fn number_of(&self, operand: Operand) -> Number {
        if operand == Operand::C { self.number.sum() } else { self.number }
    }

    /// Of all threads together.
    pub fn bytes(&self, operand: Operand) -> usize {
        self.extents(operand).iter().product::<usize>() * self.number_of(operand).bits / 8
    }

    /// How many elements share a register.
    pub fn packing(&self) -> usize {
        (32 / self.number.bits).max(1)
    }

    /// The row and the column of each element of an operand: thread after thread, each with its
    /// registers in order. The B of a wgmma is in shared memory: the first chunk of every row, then
    /// the second.
    pub fn positions(&self, operand: Operand) -> Vec<[usize; 2]> {
        let [rows, columns] = self.extents(operand);
        let places = 0..rows * columns;
        if operand == Operand::B && self.is_warpgroup() {
            let chunk = columns / 2;
            let position = |at| [at / chunk % rows, at % chunk + chunk * (at / chunk / rows)];
            return places.map(position).collect();
        }
        let values = rows * columns / self.threads();
        let adjacent = if operand == Operand::C { 2 } else { self.packing() };
        // A warp has one or two bands of 8 rows, and its registers alternate between them.
        let bands = rows.min(16) / 8;
        let position = |place: usize| {
            let (thread, value) = (place / values, place % values);
            let (warp, group, member) = (thread / WARP_LANES, thread % WARP_LANES / 4, thread % 4);
            let (band, stripe) = (value / adjacent % bands, value / adjacent / bands);
            [16 * warp + 8 * band + group, adjacent * (4 * stripe + member) + value % adjacent]
        };
        places.map(position).collect()
    }

    /// How many instructions it takes to show every column of the tested operand.
    pub fn selector_count(&self) -> usize {
        let [rows, columns] = self.extents(self.known());
        columns.div_ceil(rows)
    }

    /// One after the other. Row `r` of selector `s` has a 1 in column `s * rows + r`.
    pub fn selectors(&self) -> Vec<u8> {
        let (known, number) = (self.known(), self.number);
        let (positions, [rows, _]) = (self.positions(known), self.extents(known));
        let mut bytes = vec![0; self.selector_count() * self.bytes(known)];
        for (place, [row, column]) in positions.iter().enumerate() {
            if column % rows == *row {
                let place = column / rows * positions.len() + place;
                set_cell(&mut bytes, place, number.bits, number.encode(1.0));
            }
        }
        bytes
    }

    /// The size of one block's products with all selectors.
    pub fn product_bytes(&self) -> usize {
        self.selector_count() * self.bytes(Operand::C)
    }

    /// The entries of those products that equal an element of the tested operand: the place of
    /// each, and that element's row and column.
    pub fn revealed(&self) -> Vec<(usize, [usize; 2])> {
        let (sums, [rows, columns]) = (self.positions(Operand::C), self.extents(self.known()));
        let of_selector = |selector: usize| {
            sums.iter().map(move |&[m, n]| {
                let (row, picked) = if self.tested == Operand::A { (m, n) } else { (n, m) };
                [row, selector * rows + picked]
            })
        };
        let all = (0..self.selector_count()).flat_map(of_selector).enumerate();
        let mut revealed: Vec<_> = all.filter(|(_, [_, column])| *column < columns).collect();
        revealed.sort_by_key(|&(_, position)| position);
        revealed
    }
}

impl fmt::Display for Mma {
    /// As in `mma.m16n8k16.f16`.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (name, [m, n, k]) = (if self.is_warpgroup() { "wgmma" } else { "mma" }, self.shape_mnk);
        write!(f, "{name}.m{m}n{n}k{k}.{}", self.number.name)
    }
}

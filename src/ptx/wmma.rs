//! The instructions that ptxas makes of `wmma.load` and `wmma.store`, for the forms whose counts
//! have been held against the hardware's.

use super::opcode::Space;
use crate::hardware::{Instruction, Operation};

/// A matrix lies in memory as lines, one stride apart: its rows, or in `.col` its columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Fragment {
    pub instruction: Instruction,
    pub element_bytes: u64,
    spread: Spread,
    /// Where each instruction starts, as a line and an element in it.
    pub starts: &'static [(u64, u64)],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Spread {
    /// Each lane names half a line.
    Matrices,
    /// Four neighbouring lanes follow each other along a line.
    Along,
    /// Four neighbouring lanes are this many lines apart.
    Across(u64),
}

const QUARTERS: &[(u64, u64)] = &[(0, 0), (0, 8), (8, 0), (8, 8)];

impl Fragment {
    pub fn new(mnemonic: &str, space: Space) -> Option<Fragment> {
        let has = |word| mnemonic.split('.').any(|it| it == word);
        let (is_operand, is_half) = (has("a") || has("b"), has("f16") || has("bf16"));
        // Whether lines run along K, or for an accumulator along N.
        let is_along = has("row") != has("b");
        let plain = if has("load") { Operation::Load } else { Operation::Store };
        let (operation, width_bytes, spread, starts): (_, _, _, &[_]) = if has("m16n16k16") {
            if is_operand && is_half && space == Space::Shared {
                let matrix = Operation::Matrix { store: false, matrices: 4, transposed: !is_along };
                (matrix, 16, Spread::Matrices, &[(0, 0)])
            } else if is_half {
                (plain, 4, Spread::Along, QUARTERS)
            } else if has("f32") && is_along {
                (plain, 8, Spread::Along, QUARTERS)
            } else if has("f32") {
                let starts = &[(0, 0), (1, 0), (0, 8), (1, 8), (8, 0), (9, 0), (8, 8), (9, 8)];
                (plain, 4, Spread::Across(2), starts)
            } else {
                return None;
            }
        } else if has("m16n16k8") && has("tf32") && space == Space::Generic {
            if is_along {
                (plain, 4, Spread::Along, &[(0, 0), (8, 0), (0, 4), (8, 4)])
            } else {
                (plain, 4, Spread::Across(1), &[(0, 0), (0, 8), (4, 0), (4, 8)])
            }
        } else {
            return None;
        };
        let (instruction, element_bytes) =
            (Instruction { operation, width_bytes }, if is_half { 2 } else { 4 });
        Some(Fragment { instruction, element_bytes, spread, starts })
    }

    pub fn is_load(self) -> bool {
        self.instruction.operation != Operation::Store
    }

    /// The line and the element of a lane, from where its instruction starts.
    pub fn place_of(self, lane: u64) -> (u64, u64) {
        let length = self.instruction.width_bytes as u64 / self.element_bytes;
        match self.spread {
            Spread::Matrices => (lane % 16, lane / 16 * length),
            Spread::Along => (lane / 4, lane % 4 * length),
            Spread::Across(lines) => (lane % 4 * lines, lane / 4),
        }
    }
}

//! One memory instruction, and the addresses that one warp gives it.

use std::fmt;

use super::ByteMatrix;

pub(crate) const WARP_LANES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    Shared,
    Global,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    Load,
    Store,
    /// `.cg` if it bypasses L1, else `.ca`.
    CpAsync {
        bypasses_l1: bool,
    },
    /// `ldmatrix`, or with `store` `stmatrix`. Eight lanes address the rows of each matrix.
    Matrix {
        store: bool,
        matrices: usize,
        transposed: bool,
    },
    /// The first `rows` lanes each address one.
    ByteMatrix {
        form: ByteMatrix,
        rows: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Instruction {
    pub operation: Operation,
    /// What one lane addresses.
    pub width_bytes: i64,
}

impl Instruction {
    /// The mnemonic as `--instruction` spells it.
    pub fn name(self) -> &'static str {
        match self.operation {
            Operation::Load => "ld",
            Operation::Store => "st",
            Operation::CpAsync { .. } => "cp.async",
            Operation::Matrix { store: false, transposed: false, .. } => "ldmatrix",
            Operation::Matrix { store: false, transposed: true, .. } => "ldmatrix.trans",
            Operation::Matrix { store: true, transposed: false, .. } => "stmatrix",
            Operation::Matrix { store: true, transposed: true, .. } => "stmatrix.trans",
            Operation::ByteMatrix { form, .. } => form.name(),
        }
    }

    /// Its `.x1`, `.x2` or `.x4`.
    pub fn repeats(self) -> Option<usize> {
        match self.operation {
            Operation::ByteMatrix { form, rows } => Some(rows / form.rows()),
            _ => self.matrices(),
        }
    }

    pub fn byte_form(self) -> Option<ByteMatrix> {
        if let Operation::ByteMatrix { form, .. } = self.operation { Some(form) } else { None }
    }

    /// The groups of eight rows, each of which takes one register of every lane.
    pub fn matrices(self) -> Option<usize> {
        match self.operation {
            Operation::Matrix { matrices, .. } => Some(matrices),
            Operation::ByteMatrix { rows, .. } => Some(rows / 8),
            _ => None,
        }
    }

    pub fn is_transposing(self) -> bool {
        matches!(self.operation, Operation::Matrix { transposed: true, .. })
    }

    /// How many lanes, from the first, give an address that counts.
    pub fn addressing_lanes(self) -> usize {
        self.matrices().map_or(WARP_LANES, |matrices| 8 * matrices)
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let bytes = self.width_bytes;
        match self.operation {
            Operation::Load | Operation::Store => write!(f, "{} of {bytes} B", self.name()),
            Operation::CpAsync { bypasses_l1 } => {
                write!(f, "cp.async.{} of {bytes} B", if bypasses_l1 { "cg" } else { "ca" })
            }
            Operation::ByteMatrix { form, rows } => {
                write!(f, "{}.x{}", form.name(), rows / form.rows())
            }
            Operation::Matrix { store, matrices, transposed } => {
                let verb = if store { "st" } else { "ld" };
                write!(f, "{verb}matrix.x{matrices}{}", if transposed { ".trans" } else { "" })
            }
        }
    }
}

/// One instruction as one warp issues it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct WarpInstruction {
    pub instruction: Instruction,
    /// Bytes from a base aligned to 1,024, each a multiple of the width. `None` is an inactive
    /// lane.
    pub addresses: [Option<i64>; WARP_LANES],
}

impl WarpInstruction {
    /// Each lane whose address counts, with that address.
    pub fn active(&self) -> impl Iterator<Item = (usize, i64)> + '_ {
        let counted = self.addresses[..self.instruction.addressing_lanes()].iter().enumerate();
        counted.filter_map(|(lane, address)| Some((lane, (*address)?)))
    }
}

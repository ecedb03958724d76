//! One memory instruction, and the addresses that one warp gives it.

use std::fmt;

use super::{AccessError, Result, SwizzleMode};

pub(crate) const WARP_LANES: usize = 32;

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
    /// The copy engine, which has no lanes. With no mode it takes the one that the layout implies.
    Tma(Option<SwizzleMode>),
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
            Operation::Tma(_) => "tma",
        }
    }

    pub fn matrices(self) -> Option<usize> {
        match self.operation {
            Operation::Matrix { matrices, .. } => Some(matrices),
            _ => None,
        }
    }

    pub fn is_tma(self) -> bool {
        matches!(self.operation, Operation::Tma(_))
    }

    /// How many lanes, from the first, give an address that counts.
    pub fn addressing_lanes(self) -> usize {
        self.matrices().map_or(WARP_LANES, |matrices| 8 * matrices)
    }

    /// Refuses a width that this operation does not have in shared memory.
    pub fn require_shared_width(self) -> Result<()> {
        let (least, widths) = match self.operation {
            Operation::Load | Operation::Store => (1, "1, 2, 4, 8 or 16"),
            Operation::CpAsync { bypasses_l1: false } => (4, "4, 8 or 16"),
            _ => (16, "16"),
        };
        match self.width_bytes {
            bytes @ (1 | 2 | 4 | 8 | 16) if bytes >= least => Ok(()),
            bytes => Err(AccessError::Width { name: self.name(), bytes, widths }),
        }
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
            Operation::Matrix { store, matrices, transposed } => {
                let verb = if store { "st" } else { "ld" };
                write!(f, "{verb}matrix.x{matrices}{}", if transposed { ".trans" } else { "" })
            }
            Operation::Tma(_) => f.write_str("TMA"),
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
    /// A shared-memory instruction from raw addresses. Lanes past the last one given are inactive.
    pub fn from_addresses(instruction: Instruction, given: &[Option<i64>]) -> Result<Self> {
        instruction.require_shared_width()?;
        if given.len() > WARP_LANES {
            return Err(AccessError::TooManyLanes { lanes: given.len() });
        }
        let addresses = std::array::from_fn(|lane| given.get(lane).copied().flatten());
        for (thread, address) in addresses[..instruction.addressing_lanes()].iter().enumerate() {
            match *address {
                Some(address) if address % instruction.width_bytes != 0 => {
                    return Err(AccessError::Misaligned {
                        instruction,
                        thread,
                        address,
                        cell: None,
                    });
                }
                None if instruction.matrices().is_some() => {
                    return Err(AccessError::MissingRow { instruction, thread });
                }
                _ => {}
            }
        }
        Ok(WarpInstruction { instruction, addresses })
    }

    /// Each lane whose address counts, with that address.
    pub fn active(&self) -> impl Iterator<Item = (usize, i64)> + '_ {
        let counted = self.addresses[..self.instruction.addressing_lanes()].iter().enumerate();
        counted.filter_map(|(lane, address)| Some((lane, (*address)?)))
    }
}

//! An instruction that is given by its addresses, and the widths that shared memory allows.

use super::{AccessError, Result};
use crate::hardware::{Instruction, Operation, WARP_LANES, WarpInstruction};

impl Instruction {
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
}

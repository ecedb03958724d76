//! What GPUs have, whatever the layout: instructions, their costs, and each generation's limits.

mod arch;
pub(crate) mod banks;
mod element;
mod instruction;
pub(crate) mod sectors;
mod swizzle_mode;

pub(crate) use arch::{Arch, MAX_BLOCK_THREADS};
pub(crate) use element::{ElementType, ValueType};
pub(crate) use instruction::{Instruction, Memory, Operation, WARP_LANES, WarpInstruction};
pub(crate) use swizzle_mode::{BOX_ALIGNMENT_BYTES, SwizzleMode};

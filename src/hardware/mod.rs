//! What GPUs have, whatever the layout: instructions, their costs, and each generation's limits.

mod arch;
pub(crate) mod banks;
mod byte_matrix;
mod element;
mod instruction;
pub(crate) mod sectors;
mod swizzle_mode;
mod tensor_core;
mod tensor_map;

pub(crate) use arch::{Arch, MAX_BLOCK_THREADS};
pub(crate) use byte_matrix::ByteMatrix;
pub(crate) use element::{ElementType, ValueType};
pub(crate) use instruction::{Instruction, Memory, Operation, WARP_LANES, WarpInstruction};
pub(crate) use swizzle_mode::{BOX_ALIGNMENT_BYTES, SwizzleMode};
pub(crate) use tensor_core::{CHUNK_BYTES, TensorCore};
pub(crate) use tensor_map::{
    Breach, Format, MAX_BOX_BYTES, MAX_BOX_EXTENT, MAX_DIMENSIONS, TensorMap,
};

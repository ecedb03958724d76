//! A tile that is spread over the registers of a block's threads, as Triton's tensors are.

use crate::algebra::{Layout, Mode, Tree};
use crate::hardware::{Arch, ElementType};

/// Each bit of a thread's number and of a register's steps by some amount in the tile's
/// column-major index. A step is a power of two that no other bit has, or 0 where the bit only
/// repeats elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Distributed {
    pub shape: Vec<i64>,
    pub element: ElementType,
    /// The five of a lane, then those of a warp.
    pub thread_steps: Vec<i64>,
    pub register_steps: Vec<i64>,
    /// Which factor of a product it is, if any. B is K x N.
    pub operand: Option<super::Operand>,
    /// The GPU that it is compiled for, which decides its instructions.
    pub target: Arch,
    /// If it stands for a copy from global memory, how many elements are known to be adjacent there.
    pub contiguity: Option<i64>,
}

impl Distributed {
    /// From (thread, value) to the tile's column-major index.
    pub fn thread_values(&self) -> Layout {
        Layout::from_modes([&self.thread_steps, &self.register_steps].map(|it| mode_of_bits(it)))
    }

    /// The last dimension gives the columns, and all others the rows.
    pub fn rows_and_columns(&self) -> [i64; 2] {
        let columns = self.shape.last().copied().unwrap_or(1);
        [self.shape.iter().product::<i64>() / columns, columns]
    }
}

/// The layout in which each bit of an index has its own stride, in the fewest modes.
pub(crate) fn mode_of_bits(strides: &[i64]) -> Layout {
    let runs = strides.chunk_by(|low, high| 2 * low == *high);
    match runs.map(|run| Mode::fixed(1 << run.len(), run[0])).collect::<Vec<_>>() {
        modes if modes.is_empty() => Layout::unit(),
        modes => Layout(Tree::flat_or_leaf(modes)),
    }
}

/// As in `128x64`.
pub(crate) fn dimensions(shape: &[i64]) -> String {
    shape.iter().map(i64::to_string).collect::<Vec<_>>().join("x")
}

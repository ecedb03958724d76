//! The instructions with which Triton 3.9 moves a tensor between registers and shared memory.
//!
//! It takes `ldmatrix` or `stmatrix` where the rows of their matrices are whole in memory, and else
//! the widest vector that a thread's registers make.

use super::bits::Subspace;
use super::pattern::{Modes, vector_length};
use super::{Access, AccessError, Lanes, Pattern, Result, Tile};
use crate::atoms::{CopyAtom, CopyOp, Distributed, Side, dimensions};
use crate::hardware::banks::phase_cost;
use crate::hardware::{Arch, Instruction, Operation};

/// A tensor against a tile. All steps are in the tile's 1-D index.
struct Placed<'a> {
    tile: &'a Tile,
    threads: &'a [i64],
    /// Without those that repeat an element.
    registers: Vec<i64>,
    is_padded: bool,
}

/// What one instruction addresses: for each bit of a thread's number, and within a vector.
struct Addressing {
    threads: Vec<i64>,
    vector: Vec<i64>,
}

impl Lanes {
    /// `is_padded` vouches for a padding, which the offsets may not show.
    pub(super) fn of_distributed(
        self,
        tensor: &Distributed,
        is_padded: bool,
        tile: &Tile,
    ) -> Result<Lanes> {
        if !tile.extents.starts_with(&tensor.shape) {
            let [tensor, tile] = [&tensor.shape, &tile.extents].map(|it| dimensions(it));
            return Err(AccessError::OtherShape { tensor, tile });
        }
        vector_length(tile, tile.element.bits())?;
        let size = tile.size_before(tensor.shape.len());
        let placed = Placed {
            tile,
            threads: &tensor.thread_steps,
            registers: tensor.register_steps.iter().copied().filter(|&it| it != 0).collect(),
            is_padded: is_padded || !is_linear(&tile.offsets()[..size as usize]),
        };
        let matrices = match tensor.contiguity {
            None => placed.matrices(self.side, tensor.target)?,
            Some(_) => None,
        };
        let (lanes, Addressing { threads, vector }) = match matrices {
            Some((op, addressing)) => {
                (self.with_atom(&CopyAtom::new(op, tile.element.clone())?)?, addressing)
            }
            None => {
                let vector = placed.widest_vector()?;
                let lanes = self.with_width(tile.element.bits() << vector.len());
                let lanes = match tensor.contiguity {
                    Some(adjacent) => placed.asynchronous(lanes, &vector, adjacent)?,
                    None => lanes,
                };
                (lanes, Addressing { threads: placed.threads.to_vec(), vector })
            }
        };
        let as_modes = |steps: &[i64]| -> Modes { steps.iter().map(|&step| (2, step)).collect() };
        let mut steps = as_modes(&placed.other_registers(&[&threads[..], &vector].concat()));
        // The tile's further modes are stages.
        steps.push((tile.map.size() / size, size));
        let lanes = lanes.with_slots(&as_modes(&threads), &steps, &as_modes(&vector));
        lanes.check(tile).map(|()| lanes)
    }
}

impl Access {
    /// Changes its indices to those of a transposing instruction that pairs a thread's first two
    /// registers. Triton pairs others only to avoid conflicts, so a solver should start from these.
    pub(super) fn paired_in_order(&self) -> impl Fn(i64) -> i64 + use<> {
        let exchanged = match (&self.given.pattern, self.lanes()) {
            (Pattern::Distributed { tensor, .. }, Some(lanes))
                if lanes.instruction.is_transposing() =>
            {
                let first = tensor.register_steps.iter().find(|&&step| step != 0);
                first.zip(lanes.addressed.index()(1)).map_or(0, |(first, chosen)| first ^ chosen)
            }
            _ => 0,
        };
        move |index| if (index & exchanged).count_ones() == 1 { index ^ exchanged } else { index }
    }
}

/// Whether each bit of an index XORs the offset with a number of its own, as all but padding does.
fn is_linear(offsets: &[i64]) -> bool {
    (1..offsets.len()).all(|index| {
        let rest = index & (index - 1);
        offsets[index] ^ offsets[rest] == offsets[index - rest] ^ offsets[0]
    })
}

impl Placed<'_> {
    /// What a step does to the offset.
    fn moved(&self, step: i64) -> i64 {
        let (first, offset) = (self.tile.offsets()[0], self.tile.offsets()[step as usize]);
        if self.is_padded { offset - first } else { offset ^ first }
    }

    fn other_registers(&self, used: &[i64]) -> Vec<i64> {
        self.registers.iter().copied().filter(|step| !used.contains(step)).collect()
    }

    /// The registers that step by 1, 2, 4 and so on in memory, as far as they fill so many bits.
    fn adjacent_registers(&self, width_bits: i64) -> Vec<i64> {
        let count = (width_bits / self.tile.element.bits()).max(1).ilog2();
        let stepping =
            |bit: u32| self.registers.iter().copied().find(|&it| self.moved(it) == 1 << bit);
        (0..count).map_while(stepping).collect()
    }

    /// Whether these steps make a vector that no other step reorders.
    fn is_vector(&self, vector: &[i64]) -> bool {
        let mut others =
            self.registers.iter().chain(self.threads).filter(|it| !vector.contains(it));
        vector.iter().enumerate().all(|(bit, &step)| self.moved(step) == 1 << bit)
            && others.all(|&step| self.moved(step) % (1 << vector.len()) == 0)
    }

    /// Under a padding Triton keeps the registers in their order, and does not ask whether the
    /// vector is aligned.
    fn widest_vector(&self) -> Result<Vec<i64>> {
        let mut vector = self.adjacent_registers(128);
        let holds = |it: &[i64]| {
            if self.is_padded { self.registers.starts_with(it) } else { self.is_vector(it) }
        };
        while !holds(&vector) {
            vector.pop();
        }
        // LLVM joins some of the accesses that lie in one block which is aligned for every thread.
        let block = self
            .threads
            .iter()
            .fold(128 / self.tile.element.bits(), |all, &it| all | self.moved(it));
        let apart: Subspace =
            self.other_registers(&vector).iter().map(|&it| self.moved(it).abs()).collect();
        if apart.basis().first().is_some_and(|&nearest| nearest < block & -block) {
            return Err(AccessError::Unforeseen(
                "which of a thread's neighbouring accesses LLVM joins",
            ));
        }
        Ok(vector)
    }

    fn matrices(&self, side: Side, target: Arch) -> Result<Option<(CopyOp, Addressing)>> {
        let store = side == Side::Destination;
        let operation = Operation::Matrix { store, matrices: 1, transposed: false };
        if self.is_padded
            || target.sm < Arch::oldest_with(Instruction { operation, width_bytes: 16 }).sm
        {
            return Ok(None);
        }
        // Four lanes share a row of a matrix, and eight such groups make it.
        let (in_group, groups, warps) =
            (&self.threads[..2], &self.threads[2..5], &self.threads[5..]);
        let bits = self.tile.element.bits();
        let is_row = |row: &[i64]| bits << row.len() == 128 && self.is_vector(row);
        let along = [&self.adjacent_registers(32), in_group].concat();
        let (transposed, rows, vector) = if bits <= 32 && is_row(&along) {
            (false, groups.to_vec(), along)
        } else if bits == 16 && is_row(groups) {
            // A register's two halves come from two rows, and Triton pairs those that collide least.
            let choices = self.registers.iter().map(|&half| [&[half], in_group].concat());
            let Some(rows) = choices.min_by_key(|rows| self.conflicts(rows)) else {
                return Ok(None);
            };
            (true, rows, groups.to_vec())
        } else {
            let is_byte_row = |&half: &i64| is_row(&[groups, &[half]].concat());
            let has_bytes = self.registers.len() >= if store { 2 } else { 3 };
            if bits == 8 && target.sm >= 100 && has_bytes && self.registers.iter().any(is_byte_row)
            {
                return Err(AccessError::Unforeseen("how Triton transposes bytes from sm_100 on"));
            }
            return Ok(None);
        };
        let mut matrices = self.other_registers(&[&rows[..], &vector].concat());
        matrices.truncate(2);
        let op = CopyOp::matrix(side, 1 << matrices.len(), transposed);
        matrices.resize(2, 0);
        Ok(Some((op, Addressing { threads: [&rows, &matrices, warps].concat(), vector })))
    }

    /// Of the matrix whose rows these steps lead to.
    fn conflicts(&self, rows: &[i64]) -> i64 {
        let index =
            |row: usize| (0..rows.len()).map(|bit| rows[bit] * (row >> bit & 1) as i64).sum();
        phase_cost((0..1 << rows.len()).map(|row| self.tile.address(index(row)))).conflicts
    }

    /// The same vectors as a `cp.async`, if so many elements are adjacent in global memory.
    fn asynchronous(&self, lanes: Lanes, vector: &[i64], adjacent: i64) -> Result<Lanes> {
        let bytes = lanes.instruction.width_bytes;
        if adjacent < 1 << vector.len() || bytes < 4 || !self.registers.starts_with(vector) {
            return Err(AccessError::Unforeseen(
                "the width of this copy, which its global addresses decide",
            ));
        }
        if self.threads.contains(&0) {
            return Err(AccessError::Unforeseen(
                "which of the threads that share an element copies it",
            ));
        }
        Ok(lanes.issuing(Operation::CpAsync { bypasses_l1: bytes == 16 }, bytes))
    }
}

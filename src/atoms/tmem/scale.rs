//! CUTLASS's layouts of scale factors in global and shared memory.
//!
//! Each takes the coordinate of an element that is scaled, so it has stride 0 along a vector.

use super::TmemError;
use crate::algebra::{Int, Layout, Mode, Order, Shape, Tree, tile_to_shape};
use crate::atoms::{Change, Major, Operand, Result, TiledMma, Version, mode_size};

/// The 512 bytes that are the unit of `tcgen05.cp`: four factors for each of 128 rows.
const BLOCK_ROWS: i64 = 128;
const BLOCK_FACTORS: i64 = 4;
const BLOCK_BYTES: i64 = BLOCK_ROWS * BLOCK_FACTORS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScaleConfig {
    /// For the tensor core: one factor for each `vector` elements along the major mode.
    BlockScaled { vector: i64, major: Major },
    /// For software: one factor for each block of these sizes in (M, N, K). `majors` are A's and
    /// B's.
    Blockwise { vectors: [i64; 3], majors: [Major; 2] },
}

fn refuse<T>(requirement: impl ToString) -> Result<T> {
    Err(TmemError::Scales { requirement: requirement.to_string() }.into())
}

/// A block's rows. Those that are 32 apart share 16 bytes, and so a lane.
fn block_rows() -> Layout {
    Layout::flat([Mode::fixed(32, 16), Mode::fixed(4, BLOCK_FACTORS)])
}

fn factors(vector: i64, count: i64) -> Layout {
    Layout::flat([Mode::fixed(vector, 0), Mode::fixed(count, 1)])
}

/// A matrix of factors, `counts` of them down and across, each for a block of `vectors`.
fn blockwise(vectors: [i64; 2], counts: [Int; 2], major: Major) -> [Layout; 2] {
    let strides = if major == Major::Mn { [Int::ONE, counts[0]] } else { [counts[1], Int::ONE] };
    [0, 1].map(|at| Layout::flat([Mode::fixed(vectors[at], 0), Mode::new(counts[at], strides[at])]))
}

impl ScaleConfig {
    /// `Blk_MN` and `Blk_SF`.
    pub const BLOCK: [i64; 2] = [BLOCK_ROWS, BLOCK_FACTORS];

    /// `SfAtom`: one block.
    pub fn atom(self) -> Option<Layout> {
        let ScaleConfig::BlockScaled { vector, major } = self else { return None };
        let (rows, along) = (block_rows(), factors(vector, BLOCK_FACTORS));
        Some(Layout::from_modes(if major == Major::K { [rows, along] } else { [along, rows] }))
    }

    /// `tile_atom_to_shape_SFA`, `_SFB` or, for C, `_SFD`: the factors of a problem (M, N, K, L?).
    pub fn in_global(self, operand: Operand, problem: &Shape, version: Version) -> Result<Layout> {
        if problem.rank() > 4 {
            return refuse(format!("{problem} is no problem's (M, N, K) or (M, N, K, L)"));
        }
        let is_unbatched = problem.rank() == 3
            && operand != Operand::C
            && version.has(Change::UnbatchedScaleFactors);
        let problem = problem.append(4, &Tree::Leaf(Int::runtime(1)))?;
        let [rows, columns] = operand.axes();
        let shape = problem.select(&[rows, columns, 3])?;
        match (self, self.atom()) {
            (ScaleConfig::BlockScaled { major, .. }, Some(atom)) => {
                let order = if major == Major::K { [2, 1, 3] } else { [1, 2, 3] };
                let rank = 3 - usize::from(is_unbatched);
                let order = Order::Ranked(Shape::fixed(&order[..rank]));
                Ok(tile_to_shape(&atom, &shape.take(0, rank)?, &order)?)
            }
            (ScaleConfig::Blockwise { vectors, majors }, _) if operand != Operand::C => {
                let [Tree::Leaf(down), Tree::Leaf(across), Tree::Leaf(batches)] = *shape.modes()
                else {
                    return refuse(format!("the modes of {problem} must be integers"));
                };
                let vectors = [vectors[rows], vectors[columns]];
                let count = |size: Int, at: usize| size.ceil_div(Int::runtime(vectors[at]));
                let counts = [count(down, 0)?, count(across, 1)?];
                let batch = Layout(Tree::Leaf(Mode::new(batches, (counts[0] * counts[1])?)));
                let matrix = blockwise(vectors, counts, majors[operand as usize]);
                Ok(Layout::from_modes(matrix.into_iter().chain([batch])))
            }
            _ => refuse("a blockwise configuration scales A and B alone"),
        }
    }

    /// `smem_atom_layoutSFA` or `B`: the blockwise factors of a thread block's tile (M, N, K).
    pub fn of_tile(self, operand: Operand, tile: &Shape) -> Result<Layout> {
        let ScaleConfig::Blockwise { vectors, majors } = self else {
            return refuse("smem_atom_layoutSFA is for a blockwise configuration");
        };
        let count = |axis: usize| -> Result<Int> {
            let size = tile.mode(axis)?.size()?.require_static("a tile of scale factors")?;
            Ok(Int::fixed(size).ceil_div(Int::fixed(vectors[axis]))?)
        };
        let axes = operand.axes();
        let counts = [count(axes[0])?, count(axes[1])?];
        // CUTLASS orders B's tile by A's major too.
        Ok(Layout::from_modes(blockwise(axes.map(|axis| vectors[axis]), counts, majors[0])))
    }

    /// `deduce_smem_layoutSFA` or `B`: one stage of the factors of the MMA's tile (M, N, K), as
    /// ((rows, K of an instruction), 1, (instruction in a block, block)).
    pub fn in_shared(self, operand: Operand, mma: &TiledMma, tile: &Shape) -> Result<Layout> {
        let ScaleConfig::BlockScaled { vector, .. } = self else {
            return refuse("deduce_smem_layoutSFA is for Sm1xxBlockScaledConfig");
        };
        if mma.atom.tmem_fragment(Operand::C).is_none() {
            return refuse(format!("{} is no tcgen05.mma", mma.atom.name));
        }
        let size = |axis| -> Result<i64> {
            Ok(tile.mode(axis)?.size()?.require_static("a tile of scale factors")?)
        };
        // A pair of thread blocks shares out A's factors, and each needs all of B's.
        let blocks_down = match operand {
            Operand::A => size(0)? / mode_size(&mma.threads, 0)?.value() / BLOCK_ROWS,
            _ => Int::fixed(size(1)?).ceil_div(Int::fixed(BLOCK_ROWS))?.value(),
        };
        let (blocks_along, per_instruction) =
            (size(2)? / vector / BLOCK_FACTORS, mma.atom.shape_mnk[2] / vector);
        if blocks_down < 1 || blocks_along < 1 {
            return refuse(format!(
                "a thread block's part of {tile} must cover {BLOCK_ROWS} rows and {BLOCK_FACTORS} \
                 vectors of {vector}"
            ));
        }
        if !(1..=BLOCK_FACTORS).contains(&per_instruction) {
            return refuse(format!("the MMA's K must be 1 to {BLOCK_FACTORS} vectors of {vector}"));
        }
        let rows = Layout::from_modes([block_rows(), Layout::fixed(blocks_down, BLOCK_BYTES)]);
        let next_block = (Int::fixed(blocks_down) * Int::fixed(BLOCK_BYTES))?;
        let instructions = Layout::flat([
            Mode::fixed(BLOCK_FACTORS / per_instruction, per_instruction),
            Mode::new(Int::fixed(blocks_along), next_block),
        ]);
        let one = Layout::from_modes([rows, factors(vector, per_instruction)]);
        Ok(Layout::from_modes([one, Layout::unit(), instructions]))
    }
}

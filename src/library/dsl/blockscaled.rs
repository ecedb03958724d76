//! `cutlass.utils.blockscaled_layout`: where the scale factors lie.

use super::algebra::tile_to_shape;
use super::{Call, Entry, entry, refusal};
use crate::algebra::{self, Int, Layout, Mode, Shape, Tiler, Tree};
use crate::atoms::{Allocation, Major, Operand, ScaleConfig, TiledMma};
use crate::library::{Result, Value};

pub(super) const FUNCTIONS: &[Entry] = &[
    entry("tile_atom_to_shape_SF(Shape, sf_vec_size)", |call| {
        let (shape, vector) = (call.arg(0)?, call.count(1)?);
        Ok(tiled(call, vector, &shape, &[1, 0, 2])?.into())
    }),
    entry("make_smem_layout_sf(tile_shape, sf_vec_size, num_stages)", |call| {
        let (shape, vector) = (Shape::fixed(&call.sizes::<2>(0)?), call.count(1)?);
        staged(&tiled(call, vector, &shape, &[1, 0])?, call.count(2)?)
    }),
    entry("make_smem_layout_sfa(tiled_mma, mma_tiler_mnk, sf_vec_size, num_stages)", |call| {
        in_shared(call, Operand::A)
    }),
    entry("make_smem_layout_sfb(tiled_mma, mma_tiler_mnk, sf_vec_size, num_stages)", |call| {
        in_shared(call, Operand::B)
    }),
    entry("make_tmem_layout_sfa(tiled_mma, mma_tiler_mnk, sf_vec_size, smem_layout)", |call| {
        in_tensor_memory(call, Operand::A)
    }),
    entry("make_tmem_layout_sfb(tiled_mma, mma_tiler_mnk, sf_vec_size, smem_layout)", |call| {
        in_tensor_memory(call, Operand::B)
    }),
];

const BLOCK_ROWS: i64 = ScaleConfig::BLOCK[0];

/// Blocks of 512 bytes, along K first. Rounding up to whole ones is what is wanted here.
fn tiled(call: &mut Call, vector: i64, shape: &Shape, order: &[i64]) -> Result<Layout> {
    let block = ScaleConfig::BlockScaled { vector, major: Major::K }.atom();
    let block = block.ok_or_else(|| refusal("there is no block of these scale factors"))?;
    let whole = super::algebra::whole_atoms(&block.shape(), shape)?;
    tile_to_shape(call, block.into(), &whole, Shape::fixed(order))?.to()
}

fn staged(stage: &Layout, stages: i64) -> Result<Value> {
    let next = Mode::new(Int::fixed(stages), algebra::filter_zeros(stage).cosize()?);
    Ok(Layout(stage.0.append(stage.rank() + 1, &Tree::Leaf(next))?).into())
}

/// (((rows of a block, blocks), (vector, factors)), instructions down, along K, stages).
fn in_shared(call: &mut Call, operand: Operand) -> Result<Value> {
    let (mma, tile, vector): (TiledMma, _, _) = (call.arg(0)?, call.sizes::<3>(1)?, call.count(2)?);
    // A pair of thread blocks shares out A's factors, and each needs all of B's, in whole blocks.
    let rows = match operand {
        Operand::A => (tile[0] / mma.atom.threads.size()?.value()).max(1),
        _ => (tile[1] + BLOCK_ROWS - 1) / BLOCK_ROWS * BLOCK_ROWS,
    };
    let stage = tiled(call, vector, &Shape::fixed(&[rows, tile[2]]), &[1, 0])?;
    // ((rows, K of an instruction), instructions down, along K)
    let one = Tiler::from_shape(&Shape::fixed(&[rows, mma.atom.shape_mnk[2]]));
    let by_instruction = algebra::tiled_divide(&stage, &one)?;
    let by_block = Tiler::by_mode([Tiler::from_shape(&Shape::fixed(&[BLOCK_ROWS, vector]))]);
    staged(&algebra::logical_divide(&by_instruction, &by_block)?, call.count(3)?)
}

fn in_tensor_memory(call: &Call, operand: Operand) -> Result<Value> {
    let (mma, shared): (TiledMma, Layout) = (call.arg(0)?, call.arg(3)?);
    let lacking = || refusal(format!("{} takes no scale factors", mma.atom.name));
    let fragment = mma.atom.scale_fragment(operand).ok_or_else(lacking)?;
    // The instructions along K come first in memory, and those down the rows after them.
    let swapped = |modes: usize| [0, 2, 1].into_iter().chain(3..modes).collect::<Vec<_>>();
    let shape = shared.shape().select(&swapped(shared.rank()))?;
    let places = fragment.tensor(&shape)?.layout.domain()?.0.select(&swapped(shared.rank()))?;
    let is_halved = fragment.allocation == Allocation::ScaleFactors { halved: true };
    let lone =
        |mode: &Mode| if mode.extent.is(1) && !is_halved { Mode::fixed(1, 0) } else { *mode };
    Ok(Layout(places.map(lone)).into())
}

//! Which part of a global tensor one block's TMA moves.

use crate::algebra::{Coord, Int, Layout, Tiler, composition, make_identity_layout};
use crate::atoms::{Operand, Result, Tensor, TiledMma};

/// From an index in the first tile to its coordinate in `global`.
pub(crate) fn tma_tile(global: &Tensor, tiler: &Tiler) -> Result<Layout> {
    Ok(composition(&make_identity_layout(&global.layout.shape()?)?, tiler)?)
}

/// The same for an MMA that one or two blocks share: a block's (values, repeats...) of `tile`.
pub(crate) fn tma_tile_of_operand(
    tile: &Layout,
    mma: &TiledMma,
    operand: Operand,
) -> Result<Layout> {
    // (block, (values, (repeats...)))
    let shares = mma.thread_fragments(operand, &tile.clone().into())?;
    let own = Coord::pair(Coord::ALL, Coord::all_of(tile.rank()));
    Ok(shares.domain()?.slice(&Coord::pair(Coord::at(Int::ZERO), own))?)
}

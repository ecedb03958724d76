//! Which parts of a tile are the one that a TMA atom is made for.

use super::matrix::{is_partitioned, moving_modes, unpartitioned};
use super::{Fit, Misfit, Tile};
use crate::algebra::{self, Layout, OffsetMap, Shape, Tiler, make_layout, zipped_divide};
use crate::atoms::TmaJob;

pub(super) struct AtomTiles {
    /// From (index in the atom's tile, repeat) to the offset under any swizzle.
    pub offsets: Layout,
    /// From that index to the one that the atom's own layouts take.
    pub indices: Layout,
    /// Whether the repeats lie along the matrix too, and not only along later modes.
    pub are_parts: bool,
    /// Whether only the number of elements tells that this is the atom's tile.
    pub is_guess: bool,
}

impl Tile {
    /// Either side may be a matrix or an MMA's partition of one, and the tile may hold the atom's
    /// several times along each mode. `bits` is what an element of the atom takes here.
    pub(super) fn atom_tiles(&self, job: &TmaJob, bits: i64) -> Fit<AtomTiles> {
        let (own, made_for) = (self.fixed_domain(), job.shared.domain()?);
        let size = job.tile.size()?.value();
        let other = || Misfit::OtherTile { atom: size, bits };
        if bits != self.element.bits() {
            return Err(other());
        }
        let matrix = if self.is_partitioned() { unpartitioned(&own)? } else { own.clone() };
        let indices = make_layout(&made_for.shape())?;
        let indices =
            if is_partitioned(made_for, bits) { unpartitioned(&indices)? } else { indices };
        let wanted = sizes(&moving_modes(&indices))?;
        if let Some(offsets) = divided(&moving_modes(&matrix), &wanted) {
            let are_parts = !sizes(&moving_modes(&matrix))?.starts_with(&wanted);
            return Ok(AtomTiles { offsets, indices, are_parts, is_guess: false });
        }
        // `tma_partition` asks only that the sizes agree.
        let rank = (1..=self.extents.len()).find(|&rank| self.size_before(rank) == size);
        let mut first = own.modes();
        let later = first.split_off(rank.ok_or_else(other)?);
        let offsets = Layout::from_modes([first, later].map(Layout::from_modes));
        let indices = make_layout(&job.tile.shape())?;
        Ok(AtomTiles { offsets, indices, are_parts: false, is_guess: true })
    }
}

fn sizes(modes: &[Layout]) -> algebra::Result<Vec<i64>> {
    modes.iter().map(|mode| Ok(mode.size()?.value())).collect()
}

/// ((a block of `extents`), (blocks...)), if the first of `modes` are cut into such exactly.
fn divided(modes: &[Layout], extents: &[i64]) -> Option<Layout> {
    let own = sizes(modes).ok()?;
    let fits = own.len() >= extents.len() && own.iter().zip(extents).all(|(all, n)| all % n == 0);
    fits.then_some(())?;
    let cut =
        |layout: &Layout| zipped_divide(layout, &Tiler::from_shape(&Shape::fixed(extents))).ok();
    let map = |layout: &Layout| OffsetMap::new(&layout.clone().into()).ok();
    let whole = Layout::from_modes(modes.iter().cloned());
    let (blocks, indices) = (cut(&whole)?, cut(&make_layout(&Shape::fixed(&own)).ok()?)?);
    // CuTe's division can lose a carry without a word.
    let (found, indices, whole) = (map(&blocks)?, map(&indices)?, map(&whole)?);
    let is_true = |at| found.at(at) == whole.at(indices.at(at));
    (found.size() == whole.size() && (0..whole.size()).all(is_true)).then_some(blocks)
}

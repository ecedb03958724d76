//! Which modes of a tile are the matrix that TMA moves and a tensor core reads.

use super::Tile;
use crate::algebra::{self, Basis, Int, Layout, Mode, Stride, Tree, filter, make_layout};

/// The bits of K in one instruction of wgmma or tcgen05. A sparse one has twice as many in B.
pub(super) const INSTRUCTION_K_BITS: i64 = 256;

/// Whether `offsets` is ((rows, k), blocks of rows, blocks of k, stages...), as SM100's tiles and an
/// MMA's partitions are: mode 0 has the K of one instruction, and mode 1 is not the matrix's K.
pub(super) fn is_partitioned(offsets: &Layout, element_bits: i64) -> bool {
    let bits = |path: &[usize]| {
        offsets.get(path).and_then(|it| it.size()).map_or(0, Int::value) * element_bits
    };
    let is_contiguous = |mode: &Mode| mode.stride.scale.value() == 1 && mode.extent.value() > 1;
    let [block, row_blocks, _, ..] = &offsets.modes()[..] else { return false };
    block.rank() == 2
        && [1, 2].map(|factor| factor * INSTRUCTION_K_BITS).contains(&bits(&[0, 1]))
        && bits(&[1]) < INSTRUCTION_K_BITS
        && !row_blocks.flat_modes().iter().any(is_contiguous)
}

/// A layout of that form as (M or N, K, stages...).
pub(super) fn unpartitioned(layout: &Layout) -> algebra::Result<Layout> {
    let whole = |axis| -> algebra::Result<Layout> {
        Ok(Layout::from_modes([layout.get(&[0, axis])?, layout.get(&[axis + 1])?]))
    };
    Ok(Layout::from_modes([whole(0)?, whole(1)?].into_iter().chain(layout.modes().split_off(3))))
}

/// The top-level modes that have more than one element.
pub(super) fn moving_modes(layout: &Layout) -> Vec<Layout> {
    let moves = |mode: &Layout| mode.size().is_ok_and(|size| size.value() > 1);
    layout.modes().into_iter().filter(moves).collect()
}

impl Tile {
    /// The layout under any swizzle. A verdict does not depend on which numbers a compiler knows.
    pub(super) fn fixed_domain(&self) -> Layout {
        Layout(self.domain().0.map(|it| Mode::fixed(it.extent.value(), it.stride.scale.value())))
    }

    pub(super) fn is_partitioned(&self) -> bool {
        is_partitioned(self.domain(), self.element.bits())
    }

    /// The tile with the modes of its mode 0 in place of that, if they could be a whole stage, as
    /// they are in what `tma_partition` takes.
    pub(super) fn ungrouped(&self) -> Option<Tile> {
        let mut inner = moving_modes(&self.domain().get(&[0]).ok()?);
        while let [only @ Layout(Tree::Tuple(_))] = &inner[..] {
            inner = moving_modes(only);
        }
        let later = self.domain().modes().split_off(1);
        let span = self.domain().get(&[0]).ok()?.cosize().ok()?.value();
        let steps = filter(&Layout::from_modes(later.clone())).ok()?.flat_modes();
        let is_past = |step: &Mode| step.extent.value() == 1 || step.stride.scale.value() >= span;
        (inner.len() > 1 && steps.iter().all(is_past)).then_some(())?;
        let modes = Layout::from_modes(inner.into_iter().chain(later));
        Tile::of_tensor(self.tensor.lift(|_| Ok(modes.clone())).ok()?).ok()
    }

    /// How many top-level modes make the matrix. Later ones are stages.
    pub(super) fn matrix_rank(&self) -> usize {
        if self.is_partitioned() {
            return 3;
        }
        let mut moving = (1..).zip(&self.extents).filter(|(_, extent)| **extent > 1);
        moving.nth(1).map_or(self.extents.len(), |(rank, _)| rank)
    }

    /// From an index in the first `rank` modes to its coordinate in a tensor.
    pub(super) fn coordinates(&self, rank: usize) -> algebra::Result<Layout> {
        let along = |axis: usize, extent: i64, step: i64| {
            let stride = Stride::from(Int::fixed(step)).along(Basis::new(&[axis])?);
            Ok(Mode::new(Int::fixed(extent), stride))
        };
        let modes: algebra::Result<Vec<Mode>> = if self.is_partitioned() && rank == 3 {
            let rows = self.domain().get(&[0, 0])?.size()?.value();
            let k = self.extents[0] / rows;
            let modes =
                [(0, rows, 1), (1, k, 1), (0, self.extents[1], rows), (1, self.extents[2], k)];
            modes.into_iter().map(|(axis, extent, step)| along(axis, extent, step)).collect()
        } else {
            (0..rank).map(|axis| along(axis, self.extents[axis], 1)).collect()
        };
        modes.map(Layout::flat)
    }

    /// From (M or N, K, stage) to the offset under any swizzle, and to the tile's 1-D index.
    pub(super) fn as_operand(&self) -> algebra::Result<[Layout; 2]> {
        let regrouped = |layout: Layout| -> algebra::Result<Layout> {
            let layout = if self.is_partitioned() { unpartitioned(&layout)? } else { layout };
            let mut modes = layout.padded_to(layout.rank().max(4))?.modes();
            let stages = Layout::from_modes(modes.split_off(2));
            Ok(Layout(Tree::Tuple(vec![modes[0].0.clone(), modes[1].0.clone(), stages.0])))
        };
        let offsets = self.fixed_domain();
        Ok([regrouped(offsets.clone())?, regrouped(make_layout(&offsets.shape())?)?])
    }
}

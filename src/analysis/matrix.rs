//! Which modes of a tile are the matrix that TMA moves and a tensor core reads.

use super::Tile;
use crate::algebra::{self, Basis, Int, Layout, Mode, Stride, Tree, make_layout};

/// The bits of K in one instruction of wgmma or tcgen05. A sparse one has twice as many in B.
pub(super) const INSTRUCTION_K_BITS: i64 = 256;

impl Tile {
    /// The layout under any swizzle. A verdict does not depend on which numbers a compiler knows.
    pub(super) fn fixed_domain(&self) -> Layout {
        Layout(self.domain().0.map(|it| Mode::fixed(it.extent.value(), it.stride.scale.value())))
    }

    /// Whether it is ((rows, k), blocks of rows, blocks of k, stages...), as SM100's tiles are:
    /// mode 0 has the K of one instruction, and mode 1 is too small to be K.
    pub(super) fn is_partitioned(&self) -> bool {
        let bits = |path: &[usize]| {
            self.domain().get(path).and_then(|it| it.size()).map_or(0, Int::value)
                * self.element.bits()
        };
        self.extents.len() >= 3
            && self.domain().modes()[0].rank() == 2
            && [1, 2].map(|factor| factor * INSTRUCTION_K_BITS).contains(&bits(&[0, 1]))
            && bits(&[1]) < INSTRUCTION_K_BITS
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
            let mut modes = layout.padded_to(layout.rank().max(4))?.modes();
            if self.is_partitioned() {
                let whole = |axis: usize| {
                    Ok(Layout::from_modes([layout.get(&[0, axis])?, modes[axis + 1].clone()]))
                };
                let matrix: algebra::Result<Vec<Layout>> = [0, 1].into_iter().map(whole).collect();
                modes.splice(..3, matrix?);
            }
            let stages = Layout::from_modes(modes.split_off(2));
            Ok(Layout(Tree::Tuple(vec![modes[0].0.clone(), modes[1].0.clone(), stages.0])))
        };
        let offsets = self.fixed_domain();
        Ok([regrouped(offsets.clone())?, regrouped(make_layout(&offsets.shape())?)?])
    }
}

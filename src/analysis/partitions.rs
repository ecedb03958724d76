//! Whether CuTe's own partition gives each thread what the layout says.
//!
//! Its compositions and slices can lose carries, and a kernel then touches other addresses.

use super::tile::listed;
use super::{AccessError, Lanes, Result, Tile};
use crate::algebra::{Int, OffsetMap};
use crate::atoms::{self, Tensor};
use crate::hardware::MAX_BLOCK_THREADS;

impl Lanes {
    /// `partition` gives one thread's part of the tile as CuTe makes it.
    pub(super) fn check_partitions(
        &self,
        tile: &Tile,
        partition: impl Fn(Int) -> atoms::Result<Tensor>,
    ) -> Result<()> {
        // Where all is regular, the last thread carries the most and stands for the others.
        let checked = if self.is_irregular_on(tile) { MAX_BLOCK_THREADS } else { 1 };
        let (addressed, vector) = (self.active_index(), self.vector_indices());
        for thread in (self.threads - checked).max(0)..self.threads {
            let mut theirs = listed(&OffsetMap::new(&partition(Int::runtime(thread))?.offsets()?)?);
            theirs.sort_unstable();
            let slots = (0..self.steps).map(|step| thread + self.threads * step);
            let firsts = slots.filter_map(&addressed);
            let mut indices =
                firsts.flat_map(|first| vector.iter().map(move |delta| first + delta));
            let offset = |index: i64| tile.offsets()[index as usize];
            if let Some(index) =
                indices.find(|&index| theirs.binary_search(&offset(index)).is_err())
            {
                return Err(AccessError::WrongPartition {
                    thread,
                    cell: tile.cell(index),
                    offset: offset(index),
                });
            }
        }
        Ok(())
    }

    /// A carry is lost only between nested modes or under a swizzle in the layout, and only with an
    /// offset or a number that is no power of two.
    fn is_irregular_on(&self, tile: &Tile) -> bool {
        let is_odd = |number: i64| number.count_ones() > 1;
        let has_odd_extent = is_odd(self.threads) || tile.map.modes().iter().any(|it| is_odd(it.0));
        match tile.tensor.layout.as_composed() {
            Some(composed) => {
                let has_odd_stride = tile.map.modes().iter().any(|it| is_odd(it.1));
                has_odd_extent || has_odd_stride || composed.offset.to_int().value() != 0
            }
            None => has_odd_extent && tile.domain().depth() > 1,
        }
    }
}

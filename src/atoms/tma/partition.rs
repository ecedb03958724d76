//! A tile cut into the instructions that move it, and shared out over a cluster.

use super::derive::by_address;
use super::{Tma, TmaError, TmaJob, TmaOp};
use crate::algebra::{
    AlgebraError, Coord, Int, Layout, Mode, Order, Shape, Tiler, Tree, by_profile, coalesce,
    composition, filter_zeros, logical_divide, make_layout, right_inverse, tile_to_shape,
};
use crate::atoms::{CopyAtom, Result, Side, Tensor, TiledCopy, mode_size};

/// The bits of a multicast mask.
pub(crate) const MAX_CLUSTER_BLOCKS: i64 = 16;

/// `first`, which reaches some indices of a tile, repeated until it reaches all `size`.
fn repeated(first: Layout, size: Int) -> Result<Layout> {
    Ok(tile_to_shape(&Layout::from_modes([first]), &Tree::Leaf(size), &Order::ColumnMajor)?)
}

impl TmaJob {
    /// `make_tma_copy`: its threads are blocks. `shares` says which share of a box each one loads.
    pub fn tiled(self, op: TmaOp, shares: &Layout) -> Result<TiledCopy> {
        let (in_order, count) = (self.by_address()?, shares.cosize()?);
        let (size, tiler) =
            (self.tile.size()?, Tiler::from_shape(&self.tile.shape().product_each()?));
        let atom = TmaJob { multicast: count.value(), ..self }.atom(op)?;
        let boxed = atom.value_count(Side::Source)?;
        let first = |mode: Mode| in_order.compose(&Layout(Tree::Leaf(mode)));
        // ((element of a box, box))
        let values = repeated(first(Mode::new(boxed, Int::ONE))?, size)?;
        let starts = Layout(Tree::Leaf(Mode::new(count, boxed.exact_div(count)?)));
        // From a block to the index at which its share of the first box starts.
        let blocks = in_order.compose(&starts.compose(shares)?)?;
        TiledCopy::new(atom, Layout::from_modes([blocks, values]), tiler)
    }
}

impl Tma {
    /// From a coordinate in the tile to the number of the box that moves it. With multicast, the
    /// blocks' shares of one box have consecutive numbers.
    pub fn box_numbers(&self) -> Result<Layout> {
        let given = self.job.as_ref().ok_or(TmaError::OnlyType)?;
        let (job, shared) = (given.without_broadcast()?, given.shared.domain()?);
        let (size, count) = (job.tile.size()?, self.instructions().ok_or(TmaError::OnlyType)?);
        let (whole, count) = (size.value() / count, count * job.multicast);
        let in_order = repeated(job.by_address()?.compose(&Layout::fixed(whole, 1))?, size)?;
        // (element of a box, box)
        let numbers = Layout::flat([Mode::fixed(size.value() / count, 0), Mode::fixed(count, 1)]);
        let stored = make_layout(&filter_zeros(shared).shape())?.stride();
        let tile = make_layout(&given.tile.shape().product_each()?)?;
        let tile = Layout::new(&shared.shape(), &stored)?.compose(&tile)?;
        Ok(numbers.compose(&right_inverse(&in_order)?)?.compose(&tile)?)
    }
}

impl CopyAtom {
    pub fn require_tma(&self) -> Result<&Tma> {
        Ok(self.op.tma.as_deref().ok_or_else(|| TmaError::NotTma(self.op.to_string()))?)
    }

    /// `tma_partition`: the global and the shared tensor, whose mode 0 is the tile, each as
    /// ((element of a box, box), rest...). They start at the share that `shares` gives to `block`.
    pub fn tma_partition(
        &self,
        (block, shares): (&Coord, &Layout),
        shared: &Tensor,
        global: &Tensor,
    ) -> Result<[Tensor; 2]> {
        let (size, tile) =
            (mode_size(shared.layout.domain()?, 0)?, mode_size(global.layout.domain()?, 0)?);
        if size != tile || !size.is_static() {
            return Err(TmaError::Sizes { tile, shared: size }.into());
        }
        let boxed = self.value_count(Side::Source)?;
        // The tile's indices, in the order of their shared addresses.
        let in_order = repeated(by_address(&shared.layout.lift(|all| all.get(&[0]))?)?, size)?;
        // ((element of a box, box)), to the index in the tile
        let by_box =
            logical_divide(&in_order, &Layout(Tree::Leaf(Mode::new(boxed, Int::ONE))).into())?;
        let share = shares.apply(block)?.require_int("a block's share")?;
        let start = (share * (boxed / shares.cosize()?)?)?;
        let (profile, zero) = (Tree::Tuple(vec![Shape::fixed(&[1, 1])]), Coord::at(Int::ZERO));
        let cut = |tensor: &Tensor| {
            let rank = tensor.layout.rank()?;
            let tiler =
                Tiler(Tiler::by_mode([by_box.clone().into()]).0.append(rank, &Tiler::KEEP.0)?);
            let boxes = tensor.lift(|layout| {
                // ((element of a box, box), rest...)
                let boxes = composition(layout, &tiler)?;
                by_profile("coalesce", &boxes, &profile, &|mode, _| coalesce(mode))
            })?;
            // The block's share starts inside the first box.
            let first = Tree::Tuple(vec![Coord::pair(Coord::at(start), zero.clone())]);
            boxes.domain_offset(&first.append(rank, &zero)?)
        };
        Ok([cut(global)?, cut(shared)?])
    }
}

/// A bit for each block of `cluster` that `coord`, with its `_`, stands for.
pub(crate) fn multicast_mask(cluster: &Layout, coord: &Coord) -> Result<i64> {
    let (peers, first) = (cluster.slice(coord)?, cluster.apply(coord)?.require_int("a block")?);
    let too_far = || {
        let cluster = format!("{cluster}, whose blocks are not numbered within 0 to 15");
        AlgebraError::undefined("a multicast mask", cluster)
    };
    let count = peers.size()?.value();
    if count > MAX_CLUSTER_BLOCKS {
        return Err(too_far().into());
    }
    (0..count).try_fold(0, |mask, peer| {
        let apart = if peers.rank() == 0 { Int::ZERO } else { peers.at(Int::runtime(peer))? };
        match (first + apart)?.value() {
            block @ 0..MAX_CLUSTER_BLOCKS => Ok(mask | 1 << block),
            _ => Err(too_far().into()),
        }
    })
}

//! Compact layouts: a shape packed without gaps, in some order of its modes.

use super::{
    Basis, Int, Layout, Mode, Result, Shape, Stride, Tiler, Tree, filter_zeros, tiled_product,
};

/// Which modes are fastest.
#[derive(Clone, Debug)]
pub(crate) enum Order {
    ColumnMajor,
    RowMajor,
    /// Lower numbers are faster. Run-time numbers come after all static ones, left to right.
    Ranked(Shape),
}

/// Strides that pack `extents` one after another from `first`. A static extent of 1 gets stride 0.
fn packed_strides<'a>(extents: impl IntoIterator<Item = &'a Int>, first: Int) -> Result<Vec<Int>> {
    let mut next = first;
    let stride = |&extent: &Int| {
        if extent.is(1) {
            return Ok(Int::ZERO);
        }
        let stride = next;
        next = (next * extent)?;
        Ok(stride)
    };
    extents.into_iter().map(stride).collect()
}

fn with_strides(shape: &Shape, strides: Vec<Int>) -> Result<Layout> {
    Layout::new(shape, &Tree::flat(strides.into_iter().map(Stride::from)).unflatten(shape)?)
}

/// `shape` packed column-major, starting at the stride `first`.
pub(super) fn packed_from(shape: &Shape, first: Int) -> Result<Layout> {
    with_strides(shape, packed_strides(shape.leaves(), first)?)
}

pub(crate) fn make_layout(shape: &Shape) -> Result<Layout> {
    packed_from(shape, Int::ONE)
}

pub(crate) fn make_ordered_layout(shape: &Shape, order: &Order) -> Result<Layout> {
    match order {
        Order::ColumnMajor => make_layout(shape),
        Order::RowMajor => {
            let mut strides = packed_strides(shape.leaves().into_iter().rev(), Int::ONE)?;
            strides.reverse();
            with_strides(shape, strides)
        }
        Order::Ranked(ranks) => ranked(shape, ranks),
    }
}

fn ranked(shape: &Shape, ranks: &Shape) -> Result<Layout> {
    let parts = shape.parts_under(ranks)?;
    let parts = parts.leaves();
    let key = |position: usize| match *parts[position].1 {
        rank if rank.is_static() => (false, rank.value()),
        _ => (true, position as i64),
    };
    let mut fastest_first: Vec<usize> = (0..parts.len()).collect();
    fastest_first.sort_by_key(|&position| key(position));

    // Modes of equal rank start at the same stride, and so overlap.
    let mut modes = vec![Layout::unit(); parts.len()];
    let mut next = Int::ONE;
    for tied in fastest_first.chunk_by(|&left, &right| key(left) == key(right)) {
        let first = next;
        for &position in tied {
            modes[position] = packed_from(parts[position].0, first)?;
            next = (next * parts[position].0.size()?)?;
        }
    }
    Layout::from_modes(modes).0.unflatten(ranks).map(Layout)
}

fn stride_order(layout: &Layout) -> Result<Order> {
    layout.0.try_map(|mode| mode.stride.require_int("ordering modes by stride")).map(Order::Ranked)
}

/// A compact layout with the same shape, order of strides and broadcast modes.
pub(crate) fn make_layout_like(layout: &Layout) -> Result<Layout> {
    let packed = make_ordered_layout(&filter_zeros(layout).shape(), &stride_order(layout)?)?;
    Layout::new(&layout.shape(), &packed.stride())
}

/// A register layout: mode 0 is column-major and fastest, and the others keep their order.
pub(crate) fn make_fragment_like(layout: &Layout) -> Result<Layout> {
    if layout.rank() <= 1 || !layout.shape().is_static() {
        return make_layout(&layout.shape());
    }
    let values = layout.get(&[0])?;
    let values =
        Layout::new(&values.shape(), &make_layout(&filter_zeros(&values).shape())?.stride())?;
    let rest = Layout(layout.0.take(1, layout.rank())?);
    tiled_product(&values, &Tiler::from(make_ordered_layout(&rest.shape(), &stride_order(&rest)?)?))
}

/// The layout that maps each coordinate to itself.
pub(crate) fn make_identity_layout(shape: &Shape) -> Result<Layout> {
    fn along(shape: &Shape, path: &[usize]) -> Result<Tree<Mode>> {
        match shape {
            Tree::Leaf(extent) => Ok(Tree::Leaf(Mode::new(
                *extent,
                Stride { scale: Int::ONE, basis: Basis::new(path)? },
            ))),
            Tree::Tuple(modes) => modes
                .iter()
                .enumerate()
                .map(|(axis, mode)| along(mode, &[path, &[axis]].concat()))
                .collect(),
        }
    }
    along(shape, &[]).map(Layout)
}

//! Divides, which cut a layout into tiles, and products, which repeat one.

use super::coalesce::tidy;
use super::{
    AlgebraError, Claim, Coord, Int, Layout, Mode, Order, Result, Shape, Tiler, Tree, by_profile,
    claim, make_layout, make_ordered_layout, shape, trace, unchecked_complement,
};

/// Runs a divide or a product on each mode that the tiler names.
fn by_mode(
    operation: &'static str,
    layout: &Layout,
    tiler: &Tiler,
    whole: fn(&Layout, &Layout) -> Result<Layout>,
) -> Result<Layout> {
    trace::operation(operation, &[layout, tiler], || {
        if tiler.0.as_leaf().is_none() {
            trace::remark(|| "each entry of the tuple works on its own mode".into());
        }
        by_profile(operation, layout, &tiler.0, &|mode, tile| match tile.to_layout()? {
            Some(tile) if tiler.0.as_leaf().is_some() => whole(mode, &tile),
            Some(tile) => trace::operation(operation, &[mode, &tile], || whole(mode, &tile)),
            None => Ok(mode.clone()),
        })
    })
}

/// Splits `layout` into (position in a tile, which tile); with a tuple tiler, each mode on its own.
///
/// Law: every element of `layout` appears, and mode 0 is `composition(layout, tiler)`.
///
/// ```
/// # use cute_viz::{algebra::logical_divide, layout};
/// let tiles = logical_divide(&layout("_24:_1")?, &layout("_4:_2")?.into())?;
/// assert_eq!(tiles.to_string(), "(_4,(_2,_3)):(_2,(_1,_8))");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn logical_divide(layout: &Layout, tiler: &Tiler) -> Result<Layout> {
    by_mode("logical_divide", layout, tiler, |layout, tile| {
        trace::remark(|| {
            format!("the first tile has the indices {tile}; find where each tile starts")
        });
        let starts = unchecked_complement(tile, &tidy(layout)?.shape())?;
        trace::remark(|| format!("look up the indices (within a tile, which tile) in {layout}"));
        let indices = Layout::from_modes([tile.clone(), starts]);
        claim::make(|| Claim::Division { layout: layout.clone(), indices: indices.clone() });
        layout.compose(&indices)
    })
}

/// Repeats `block` in the pattern of `tiler`: (position in a block, which block).
///
/// Law: mode 0 is `block`, mode 1 has the size of `tiler`, and distinct copies do not overlap.
pub fn logical_product(block: &Layout, tiler: &Tiler) -> Result<Layout> {
    by_mode("logical_product", block, tiler, |block, pattern| {
        trace::remark(|| format!("find the places where a copy of the block {block} fits"));
        let places = places(block, pattern)?;
        trace::remark(|| format!("the pattern {pattern} picks among those places"));
        let starts = places.compose(pattern)?;
        trace::remark(|| {
            format!("mode 0 is the block, and mode 1, {starts}, says where each copy starts")
        });
        Ok(Layout::from_modes([block.clone(), starts]))
    })
}

/// Where copies of `block` can start, with enough of them for `pattern` to pick from.
pub(super) fn places(block: &Layout, pattern: &Layout) -> Result<Layout> {
    unchecked_complement(block, &Shape::Leaf((block.size()? * pattern.cosize()?)?))
}

/// Which of (tiles, rests) have their modes lifted to the top level.
#[derive(Clone, Copy, PartialEq)]
enum Unpack {
    Neither,
    Rests,
    Both,
}

fn regroup(paired: &Layout, tiler: &Tiler, unpack: Unpack) -> Result<Layout> {
    let [tiles, rests] = paired.0.gather_pairs(&tiler.0)?;
    let pick = |part: &Tree<Mode>, unpacked: bool| {
        if unpacked { Coord::all_of(part.rank()) } else { Coord::ALL }
    };
    let coord =
        Coord::pair(pick(&tiles, unpack == Unpack::Both), pick(&rests, unpack != Unpack::Neither));
    trace::remark(|| format!("put the modes within a tile, {tiles}, before the rest, {rests}"));
    Layout(Tree::pair(tiles, rests)).slice(&coord)
}

/// [`logical_divide`] regrouped as `((tile modes), (rest modes))`.
pub fn zipped_divide(layout: &Layout, tiler: &Tiler) -> Result<Layout> {
    regroup(&logical_divide(layout, tiler)?, tiler, Unpack::Neither)
}

/// [`logical_divide`] regrouped as `((tile modes), rest modes...)`.
pub fn tiled_divide(layout: &Layout, tiler: &Tiler) -> Result<Layout> {
    regroup(&logical_divide(layout, tiler)?, tiler, Unpack::Rests)
}

/// [`logical_divide`] regrouped as `(tile modes..., rest modes...)`.
pub fn flat_divide(layout: &Layout, tiler: &Tiler) -> Result<Layout> {
    regroup(&logical_divide(layout, tiler)?, tiler, Unpack::Both)
}

/// [`logical_product`] regrouped as `((block modes), (repeat modes))`.
pub fn zipped_product(block: &Layout, tiler: &Tiler) -> Result<Layout> {
    regroup(&logical_product(block, tiler)?, tiler, Unpack::Neither)
}

/// [`logical_product`] regrouped as `((block modes), repeat modes...)`.
pub fn tiled_product(block: &Layout, tiler: &Tiler) -> Result<Layout> {
    regroup(&logical_product(block, tiler)?, tiler, Unpack::Rests)
}

/// [`logical_product`] regrouped as `(block modes..., repeat modes...)`.
pub fn flat_product(block: &Layout, tiler: &Tiler) -> Result<Layout> {
    regroup(&logical_product(block, tiler)?, tiler, Unpack::Both)
}

/// The product at a common rank, with (block, repeats) taken in `order` and paired mode by mode.
fn interleaved_product(block: &Layout, pattern: &Layout, order: [usize; 2]) -> Result<Layout> {
    let rank = block.rank().max(pattern.rank());
    let product = logical_product(&block.padded_to(rank)?, &pattern.padded_to(rank)?.into())?;
    trace::remark(|| {
        let how = [
            "the block before its repeats, so that each copy stays together",
            "the repeats before the block, so that the copies interleave",
        ];
        format!("in each mode, put {}", how[order[0]])
    });
    product.0.select(&order)?.zip().map(Layout)
}

/// Repeats `block` so that each copy stays together, like bricks in a wall.
pub fn blocked_product(block: &Layout, pattern: &Layout) -> Result<Layout> {
    interleaved_product(block, pattern, [0, 1])
}

/// Repeats `block` so that the copies interleave, element by element.
pub fn raked_product(block: &Layout, pattern: &Layout) -> Result<Layout> {
    interleaved_product(block, pattern, [1, 0])
}

/// Repeats `block` until it has the sizes of `target`, filling the modes in `order`.
pub(crate) fn tile_to_shape(block: &Layout, target: &Shape, order: &Order) -> Result<Layout> {
    if block.rank() > target.rank() {
        return Err(AlgebraError::BlockRank { block: block.rank(), target: target.rank() });
    }
    let block = block.padded_to(target.rank())?;
    let (block_sizes, target_sizes) = (block.shape().product_each()?, target.product_each()?);
    if target_sizes.is_static() {
        for (mode, (&block, &target)) in
            block_sizes.leaves().into_iter().zip(target_sizes.leaves()).enumerate()
        {
            block.require_static("tile_to_shape with a static target")?;
            if !(target % block)?.is(0) {
                return Err(AlgebraError::BlockDivisibility { mode, block, target });
            }
        }
    }
    let repeats = shape::ceil_div(&target_sizes, &block_sizes)?;
    trace::remark(|| format!("it takes {repeats} blocks of {block_sizes} to fill {target_sizes}"));
    blocked_product(&block, &make_ordered_layout(&repeats, order)?)
}

/// Indices of `count` elements, spread over the modes of `shape` as evenly as their factors allow.
pub(crate) fn domain_distribute(shape: &Shape, count: Int) -> Result<Layout> {
    let mut left = Int::fixed(count.require_static("domain_distribute")?);
    let share = |mode: &Mode| {
        mode.extent.require_static("domain_distribute")?;
        let extent = mode.extent.gcd(left);
        left = (left / extent)?;
        Ok(Mode { extent, ..*mode })
    };
    tidy(&Layout(make_layout(shape)?.0.try_map(share)?))
}

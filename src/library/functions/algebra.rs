//! Coalescing, composition, complements, inverses, divides and products.

use super::queries::shape_of;
use super::{lifted, with_layout};
use crate::algebra::{self, AnyLayout, Layout, Order, Shape, Tiler};
use crate::library::call::Call;
use crate::library::registry::Function;
use crate::library::{Result, Value};

const DIVIDE_LAW: &str = "every element appears in a tile, at the offset that it had";
const PRODUCT_LAW: &str = "each copy of the block starts at the place that the pattern picks, and \
                           copies at different places do not overlap";

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "coalesce(layout, target_profile?)",
        "Merges modes that continue one another and drops those of size 1; with a profile, within \
         each of its modes.",
        "coalesce((2,(1,6)):(1,(6,2)))",
        |call| match (call.arg::<Shape>(0), call.arguments.len()) {
            (Ok(shape), 1) => Ok(shape.coalesce()?.into()),
            _ => by_profile(call, "coalesce", algebra::coalesce),
        },
    )
    .law("the result has the same offset at every index"),
    Function::new(
        "filter(layout, target_profile?)",
        "Drops the modes of stride 0, then coalesces.",
        "filter((4,3,2):(1,0,4))",
        |call| by_profile(call, "filter", algebra::filter),
    ),
    Function::new(
        "filter_zeros(layout)",
        "Shrinks each mode of stride 0 to size 1.",
        "filter_zeros((4,3):(1,0))",
        |call| lifted(call, |layout| Ok(algebra::filter_zeros(layout))),
    ),
    Function::new(
        "composition(lhs, rhs, more...)",
        "`A o B`: A read at the indices that B gives. B may be a layout, a shape, a tuple of \
         tilers or a swizzle.",
        "composition((6,2):(8,2), (4,3):(3,1))",
        composition,
    )
    .law("R has the size of B, and R(i) = A(B(i)) wherever B(i) is inside A's domain")
    .aliases(&["compose"]),
    Function::new(
        "with_shape(layout, shape...)",
        "The same offsets under another shape.",
        "((4,8):(8,1)).with_shape(2,16)",
        |call| {
            let reshaped = algebra::make_layout(&call.packed(1)?)?;
            lifted(call, |layout| layout.compose(&reshaped))
        },
    ),
    Function::new(
        "complement(layout, cotarget?)",
        "Where copies of the layout start, to fill its gaps and reach `cotarget`, by default its \
         cosize.",
        "complement(4:2, 24)",
        |call| {
            let layout: AnyLayout = call.arg(0)?;
            let target = match call.arguments.len() {
                1 if layout.as_plain().is_some() => None,
                1 => Some(Shape::Leaf(layout.domain()?.cosize()?)),
                _ => Some(shape_of(call, 1)?),
            };
            Ok(layout.domain()?.complement(target.as_ref())?.into())
        },
    )
    .law("the copies do not overlap"),
    Function::new(
        "right_inverse(layout)",
        "From the offsets 0, 1, 2, ... back to indices, for as long as the layout has them all.",
        "right_inverse((4,8):(8,1))",
        |call| inverse(call, AnyLayout::right_inverse),
    )
    .law("L(R(i)) = i for every i in R's domain"),
    Function::new(
        "left_inverse(layout)",
        "From every offset of the layout back to an index.",
        "left_inverse((4,8):(16,1))",
        |call| inverse(call, AnyLayout::left_inverse),
    )
    .law("L(R(L(i))) = L(i) for every i in L's domain"),
    Function::new(
        "nullspace(layout)",
        "The indices that modes of stride 0 send to offset 0.",
        "nullspace((4,3,2):(1,0,4))",
        |call| Ok(nullspace(&call.arg(0)?)?.into()),
    ),
    Function::new(
        "logical_divide(layout, tiler)",
        "Cuts into tiles: (position in a tile, which tile), for the whole layout or mode by mode.",
        "logical_divide((8,6):(1,8), (4,2))",
        |call| tiled(call, algebra::logical_divide),
    )
    .law(DIVIDE_LAW),
    Function::new(
        "zipped_divide(layout, tiler)",
        "The same as ((tile modes), (rest modes)).",
        "zipped_divide((8,6):(1,8), (4,2))",
        |call| tiled(call, algebra::zipped_divide),
    )
    .law(DIVIDE_LAW),
    Function::new(
        "tiled_divide(layout, tiler, more...)",
        "The same as ((tile modes), rest modes...).",
        "tiled_divide((8,6):(1,8), (4,2))",
        |call| tiled(call, algebra::tiled_divide),
    )
    .law(DIVIDE_LAW)
    .aliases(&["tile"]),
    Function::new(
        "flat_divide(layout, tiler)",
        "The same as (tile modes..., rest modes...).",
        "flat_divide((8,6):(1,8), (4,2))",
        |call| tiled(call, algebra::flat_divide),
    )
    .law(DIVIDE_LAW),
    Function::new(
        "logical_product(block, tiler)",
        "Repeats the block in a pattern: (position in a block, which block). The pattern may be \
         swizzled.",
        "logical_product((2,2):(4,1), 6:1)",
        |call| match call.arg::<AnyLayout>(1) {
            Ok(pattern) if pattern.as_plain().is_none() => {
                with_layout(call, 0, |block| Ok(block.product_with_swizzled(&pattern)?))
            }
            _ => tiled(call, algebra::logical_product),
        },
    )
    .law(PRODUCT_LAW),
    Function::new(
        "zipped_product(block, tiler)",
        "The same as ((block modes), (repeat modes)).",
        "zipped_product((2,5):(5,1), <3:5, 4:6>)",
        |call| tiled(call, algebra::zipped_product),
    )
    .law(PRODUCT_LAW),
    Function::new(
        "tiled_product(block, tiler)",
        "The same as ((block modes), repeat modes...).",
        "tiled_product((2,5):(5,1), (3,4):(1,3))",
        |call| tiled(call, algebra::tiled_product),
    )
    .law(PRODUCT_LAW),
    Function::new(
        "flat_product(block, tiler)",
        "The same as (block modes..., repeat modes...).",
        "flat_product((2,5):(5,1), (3,4):(1,3))",
        |call| tiled(call, algebra::flat_product),
    )
    .law(PRODUCT_LAW),
    Function::new(
        "blocked_product(block, tiler)",
        "Repeats the block mode by mode, each copy in one piece.",
        "blocked_product((2,5):(5,1), (3,4):(1,3))",
        |call| {
            let pattern = call.arg(1)?;
            lifted(call, |block| algebra::blocked_product(block, &pattern))
        },
    )
    .law(PRODUCT_LAW),
    Function::new(
        "raked_product(block, tiler)",
        "Repeats the block mode by mode, the copies interleaved.",
        "raked_product((2,5):(5,1), (3,4):(1,3))",
        |call| {
            let pattern = call.arg(1)?;
            lifted(call, |block| algebra::raked_product(block, &pattern))
        },
    )
    .law(PRODUCT_LAW),
    Function::new(
        "tile_to_shape(atom, trg_shape, order?)",
        "Repeats the atom until it has the target's sizes, filling the modes in `order`.",
        "tile_to_shape(Sw<3,3,3> o (8,64):(64,1), (128,64))",
        |call| {
            let (target, order) =
                (shape_of(call, 1)?, call.optional(2)?.unwrap_or(Order::ColumnMajor));
            lifted(call, |block| algebra::tile_to_shape(block, &target, &order))
        },
    )
    .law(PRODUCT_LAW),
    Function::new(
        "domain_distribute(shape, count)",
        "The indices of `count` elements, spread over the modes as their factors allow.",
        "domain_distribute((6,8), 8)",
        |call| Ok(algebra::domain_distribute(&shape_of(call, 0)?, call.arg(1)?)?.into()),
    ),
];

fn by_profile(
    call: &Call,
    name: &'static str,
    operation: fn(&Layout) -> algebra::Result<Layout>,
) -> Result<Value> {
    let profile = call.optional(1)?.unwrap_or(Value::Underscore).to_tree();
    lifted(call, |layout| algebra::by_profile(name, layout, &profile, &|mode, _| operation(mode)))
}

/// An integer stands for adding it, as the offset of a composed layout does.
fn inverse(call: &Call, invert: fn(&AnyLayout) -> algebra::Result<AnyLayout>) -> Result<Value> {
    match call.arg(0)? {
        Value::Underscore => Ok(Value::Underscore),
        Value::Int(offset) => Ok((-offset)?.into()),
        _ => Ok(invert(&call.arg(0)?)?.into()),
    }
}

fn tiled(call: &Call, operation: fn(&Layout, &Tiler) -> algebra::Result<Layout>) -> Result<Value> {
    let tiler = call.packed(1)?;
    lifted(call, |layout| operation(layout, &tiler))
}

fn composition(call: &Call) -> Result<Value> {
    // The method `a.compose(x, y)` composes by mode, but the function's three arguments are `A o
    // offset o B`.
    if call.name == "composition" && call.arguments.len() == 3 {
        let (outer, offset, inner): (_, _, AnyLayout) = (call.arg(0)?, call.arg(1)?, call.arg(2)?);
        let plain = inner.as_plain().is_some();
        return Ok(if plain {
            AnyLayout::simplified(outer, offset, inner)
        } else {
            AnyLayout::chained(outer, offset, inner)
        }
        .into());
    }
    match call.packed::<AnyLayout>(1) {
        Ok(inner) => with_layout(call, 0, |outer| Ok(outer.compose(&inner)?)),
        Err(_) => tiled(call, algebra::composition),
    }
}

/// Of zipped layouts, the indices that each sends to 0.
fn nullspace(layout: &AnyLayout) -> algebra::Result<Layout> {
    match &layout.0 {
        algebra::Kind::Plain(plain) => algebra::nullspace(plain),
        algebra::Kind::Zip(parts) => {
            let all = algebra::make_layout(&algebra::Tree::Leaf(layout.size()?))?;
            parts.iter().try_fold(all, |kept, part| {
                kept.compose(&nullspace(&part.lift(|part| part.compose(&kept))?)?)
            })
        }
        _ => Ok(Layout::unit()),
    }
}

//! Coalescing, composition, divides and products, in the DSL's forms.

use super::call::as_cpp;
use super::swizzles::{as_composed_as, in_elements, lifted, reshaping};
use super::{Call, Entry, entry};
use crate::algebra::trace::{self, Shown};
use crate::algebra::{self, AnyLayout, Int, Layout, Shape, Tiler, TilerMode, Tree};
use crate::library::{Result, Value};
use crate::source::Diagnostic;

pub(super) const FUNCTIONS: &[Entry] = &[
    entry("coalesce(input, *, target_profile?)", alike),
    entry("filter(input)", alike),
    entry("filter_zeros(input)", alike),
    entry("composition(lhs, rhs)", |call| {
        let (outer, inner): (Value, Value) = (call.arg(0)?, call.arg(1)?);
        // A 1 stands for a layout of stride 0.
        let is_one = |mode: &TilerMode| matches!(mode, TilerMode::Extent(extent) if extent.is(1));
        let unit = TilerMode::Layout(Layout::unit());
        let tiler =
            inner.to::<Tiler>()?.0.map(|mode| if is_one(mode) { &unit } else { mode }.clone());
        outer.to::<AnyLayout>()?.domain()?;
        reshaping(call, "composition", vec![outer, tiler.into()])
    }),
    entry("complement(input, cotarget)", as_cpp),
    entry("right_inverse(input)", of_plain),
    entry("left_inverse(input)", of_plain),
    entry("nullspace(layout)", of_plain),
    entry("max_common_vector(a, b)", as_cpp),
    entry("max_common_layout(a, b)", as_cpp),
    entry("logical_divide(target, tiler)", alike),
    entry("zipped_divide(target, tiler)", alike),
    entry("tiled_divide(target, tiler)", |call| unpacked(call, "zipped_divide", [false, true])),
    entry("flat_divide(target, tiler)", |call| unpacked(call, "zipped_divide", [true, true])),
    entry("logical_product(block, tiler)", alike),
    entry("zipped_product(block, tiler)", alike),
    entry("tiled_product(block, tiler)", |call| unpacked(call, "zipped_product", [false, true])),
    entry("flat_product(block, tiler)", |call| unpacked(call, "zipped_product", [true, true])),
    entry("blocked_product(block, tiler)", alike),
    entry("raked_product(block, tiler)", |call| {
        as_one_step(call, |call| lifted(&alike(call)?, coalesce_each))
    }),
    entry("tile_to_shape(atom, trg_shape, order)", |call| {
        let target = call.cpp("shape", [call.arg(1)?])?.to()?;
        tile_to_shape(call, call.arg(0)?, &target, call.arg(2)?)
    }),
    entry("recast_layout(new_type_bits, old_type_bits, src_layout)", |call| {
        let layout = Value::from(in_elements(call, &call.arg(2)?, "given to recast_layout"));
        let cast =
            algebra::Cast::recast(&layout.to::<AnyLayout>()?, call.count(1)?, call.count(0)?);
        as_composed_as(&layout, cast?.into())
    }),
];

fn alike(call: &mut Call) -> Result<Value> {
    reshaping(call, call.name, call.given())
}

fn of_plain(call: &mut Call) -> Result<Value> {
    call.arg::<Layout>(0)?;
    as_cpp(call)
}

/// Lifts the modes of each half of a zipped result, even a lone one, which C++ leaves in its tuple.
fn unpacked(call: &mut Call, zipped: &str, halves: [bool; 2]) -> Result<Value> {
    let unpack = |pair: &Layout| {
        let modes = |(half, lifts): (Layout, bool)| if lifts { half.modes() } else { vec![half] };
        Ok(Layout::from_modes(pair.modes().into_iter().zip(halves).flat_map(modes)))
    };
    as_one_step(call, |call| lifted(&reshaping(call, zipped, call.given())?, unpack))
}

/// Records a call whose result is not C++'s, so that `explain` and `--operands` end in it.
fn as_one_step(call: &mut Call, run: impl FnOnce(&mut Call) -> Result<Value>) -> Result<Value> {
    let given = call.given();
    let operands: Vec<&dyn Shown> = given.iter().map(|value| value as _).collect();
    trace::operation(call.name, &operands, || run(call))
}

pub(super) fn coalesce_each(layout: &Layout) -> algebra::Result<Layout> {
    let modes = layout.modes();
    Ok(Layout::from_modes(
        modes.iter().map(algebra::coalesce).collect::<algebra::Result<Vec<_>>>()?,
    ))
}

/// The sizes of the target's modes, each rounded up to a multiple of the atom's.
pub(super) fn whole_atoms(atom: &Shape, target: &Shape) -> Result<Shape> {
    let (wanted, block) = (target.product_each()?, atom.product_each()?);
    let steps = block.leaves().into_iter().copied().chain(std::iter::repeat(Int::ONE));
    let whole = |(&size, step): (&Int, Int)| size.ceil_div(step)? * step;
    let sizes = wanted.leaves().into_iter().zip(steps).map(whole);
    Ok(Tree::flat(sizes.collect::<algebra::Result<Vec<_>>>()?))
}

/// The target is rounded up to whole atoms.
pub(super) fn tile_to_shape(
    call: &mut Call,
    atom: AnyLayout,
    target: &Shape,
    order: Shape,
) -> Result<Value> {
    let (wanted, block) = (target.product_each()?, atom.shape()?.product_each()?);
    let rounded = whole_atoms(&block, target)?;
    if rounded != wanted {
        let message = format!("atoms of {block} do not divide {wanted}, so the tile is {rounded}");
        call.warn(Diagnostic::new(message).note("C++ refuses this, and the DSL rounds up"));
    }
    let order = Tree::Tuple(order.modes().to_vec());
    reshaping(call, "tile_to_shape", vec![atom.into(), rounded.into(), order.into()])
}

//! Functions that read a layout without changing it.

use crate::algebra::{self, AnyLayout, Composed, Coord, Int, Layout, Shape, Tiler};
use crate::library::call::Call;
use crate::library::registry::Function;
use crate::library::{Result, Value, WarningKind};
use crate::source::Diagnostic;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "apply(layout, coord...)",
        "`layout(coord)`: the offset of a coordinate or a 1-D index, or a slice if it holds `_`.",
        "((4,8):(8,1))(2,3)",
        apply,
    )
    .law("a slice has the layout's own offsets, less the one it starts at"),
    Function::new(
        "shape<modes...>(layout)",
        "The shape, or that of one mode.",
        "shape<1>((4,(2,3)):(1,(4,8)))",
        |call| Ok(mode_shape(call)?.into()),
    ),
    Function::new(
        "stride<modes...>(layout)",
        "The stride, or that of one mode.",
        "stride((4,8):(8,1))",
        |call| Ok(own_layout(call)?.require_plain("stride")?.get(&call.path()?)?.stride().into()),
    ),
    Function::new(
        "layout<modes...>(layout)",
        "The layout itself or a tensor's, or one mode of it.",
        "layout<1>((4,8):(8,1))",
        |call| {
            let (layout, path) = (own_layout(call)?, call.path()?);
            Ok(if path.is_empty() { layout } else { layout.lift(|layout| layout.get(&path))? }
                .into())
        },
    ),
    Function::new(
        "size<modes...>(layout)",
        "The number of coordinates.",
        "size((4,8):(8,1))",
        |call| Ok(mode_shape(call)?.size()?.into()),
    )
    .aliases(&["product", "thr_size"]),
    Function::new(
        "rank<modes...>(layout)",
        "The number of top-level modes.",
        "rank((4,(2,3)))",
        |call| Ok(count(mode_shape(call)?.rank())),
    )
    .aliases(&["len"]),
    Function::new(
        "depth<modes...>(layout)",
        "How deep the modes nest.",
        "depth((4,(2,3)))",
        |call| Ok(count(mode_shape(call)?.depth())),
    ),
    Function::new(
        "cosize<modes...>(layout)",
        "One more than the largest offset. It counts strides as positive and ignores a swizzle.",
        "cosize((4,8):(9,1))",
        |call| Ok(coshape(&call.arg(0)?, call)?.size()?.into()),
    ),
    Function::new(
        "coshape<modes...>(layout)",
        "The cosize along each axis of a layout with basis strides.",
        "coshape((4,8):(2@0,1@1))",
        |call| Ok(coshape(&call.arg(0)?, call)?.into()),
    ),
    Function::new(
        "layout_a(composed)",
        "The A of `A o offset o B`.",
        "(Sw<1,0,2> o 4 o 8:1).layout_a()",
        |call| Ok(parts(call)?.outer.into()),
    )
    .aliases(&["inner"]),
    Function::new(
        "offset(composed)",
        "The offset of `A o offset o B`.",
        "(Sw<1,0,2> o 4 o 8:1).offset()",
        |call| Ok(parts(call)?.offset.into()),
    ),
    Function::new(
        "layout_b(composed)",
        "The B of `A o offset o B`.",
        "(Sw<1,0,2> o 4 o 8:1).layout_b()",
        |call| Ok(parts(call)?.inner.into()),
    )
    .aliases(&["outer"]),
    Function::new(
        "get_hier_coord(layout, offset)",
        "The nested coordinate of an offset, in a compact layout.",
        "((4,8):(8,1)).get_hier_coord(19)",
        |call| Ok(call.arg::<Layout>(0)?.coord_of(call.arg(1)?)?.into()),
    ),
    Function::new(
        "get_flat_coord(layout, offset)",
        "The same with one integer for each top-level mode.",
        "(((2,2),8):((16,8),1)).get_flat_coord(19)",
        |call| Ok(call.arg::<Layout>(0)?.flat_coord_of(call.arg(1)?)?.into()),
    ),
    Function::new(
        "get_1d_coord(layout, offset)",
        "The same as a 1-D index.",
        "((4,8):(8,1)).get_1d_coord(19)",
        |call| Ok(call.arg::<Layout>(0)?.index_of(call.arg(1)?)?.into()),
    ),
    Function::new(
        "max_common_vector(a, b)",
        "How many elements are provably adjacent in both layouts.",
        "max_common_vector((8,4):(1,8), (8,4):(1,16))",
        |call| match (call.arg(0)?, call.arg(1)?) {
            (Value::Tensor(a), Value::Tensor(b)) => Ok(a.common_vector(&b)?.into()),
            _ => Ok(algebra::max_common_vector(&call.arg(0)?, &call.arg(1)?)?.into()),
        },
    ),
    Function::new(
        "max_common_layout(a, b)",
        "The indices of those elements.",
        "max_common_layout((4,8):(8,1), (4,8):(16,1))",
        |call| Ok(algebra::max_common_layout(&call.arg(0)?, &call.arg(1)?)?.into()),
    ),
    Function::new(
        "max_alignment(layout)",
        "The largest factor by which the layout can provably be upcast; for a tensor, in bits.",
        "max_alignment((8,64):(72,1))",
        |call| match call.arg(0)? {
            Value::Tensor(tensor) => Ok(Int::fixed(tensor.provable_alignment_bits()?).into()),
            _ => Ok(algebra::max_alignment(&call.arg(0)?)?.into()),
        },
    ),
];

fn count(count: usize) -> Value {
    Int::fixed(count as i64).into()
}

/// The first argument's layout, which for a tensor leaves out its pointer's swizzle.
fn own_layout(call: &Call) -> Result<AnyLayout> {
    match call.arg(0)? {
        Value::Tensor(tensor) => Ok(tensor.layout),
        _ => call.arg(0),
    }
}

/// The shape of a layout or a tiler. A shape is its own.
pub(super) fn shape_of(call: &Call, position: usize) -> Result<Shape> {
    match call.arg::<AnyLayout>(position) {
        Ok(layout) => Ok(layout.shape()?),
        Err(not_a_layout) => {
            match (call.arg::<Tiler>(position), call.arg::<algebra::Point>(position)) {
                (Ok(tiler), _) => Ok(tiler.shape()),
                (_, Ok(strides)) => Ok(strides.map(|stride| stride.scale)),
                _ => crate::library::atom_values::thread_shape(&call.arg(position)?)
                    .ok_or(not_a_layout),
            }
        }
    }
}

fn mode_shape(call: &Call) -> Result<Shape> {
    Ok(shape_of(call, 0)?.get(&call.path()?)?.clone())
}

fn parts(call: &Call) -> Result<Composed> {
    let layout: AnyLayout = call.arg(0)?;
    layout.as_composed().cloned().ok_or_else(|| Value::from(layout).mismatch("a composed layout"))
}

/// Zipped layouts have one coshape each.
fn coshape(layout: &AnyLayout, call: &Call) -> Result<Shape> {
    match &layout.0 {
        crate::algebra::Kind::Zip(parts) => parts.iter().map(|part| coshape(part, call)).collect(),
        _ => Ok(layout.domain()?.get(&call.path()?)?.coshape()?),
    }
}

fn apply(call: &Call) -> Result<Value> {
    if let Value::Tensor(tensor) = call.arg(0)? {
        return super::tensors::index(&tensor, &call.packed(1)?);
    }
    let (layout, coord): (AnyLayout, Coord) = (call.arg(0)?, call.packed(1)?);
    if coord.is_slice() {
        return Ok(call.version.slice_and_offset(&layout, &coord)?.0.into());
    }
    let point = layout.apply(&coord)?;
    if let Some(address) = layout
        .in_elements()
        .and_then(|layout| layout.apply(&coord))
        .ok()
        .filter(|address| *address != point)
    {
        call.warn(
            WarningKind::Surprise,
            flag_warning().note(format!(
                "a tensor with this layout has the element at {address}, not {point}"
            )),
        );
    }
    Ok(point.into())
}

pub(crate) fn flag_warning() -> Diagnostic {
    Diagnostic::new(
        "applied to a coordinate, a flagged layout swizzles the element index, though its swizzle \
         is meant for bytes",
    )
    .help("as_position_independent_swizzle_layout(...) gives the true offsets")
}

//! Functions that spell a value or build a layout.

use crate::algebra::{
    self, AnyLayout, Basis, Int, Layout, Offset, Order, PointerFlag, Shape, Stride, Swizzle,
};
use crate::library::call::Call;
use crate::library::registry::Function;
use crate::library::{Result, Value, WarningKind};
use crate::source::Diagnostic;

pub(super) const VALUES: &[Function] = &[
    Function::new("Int<N>", "The static integer N, also written `_8`.", "Int<4 * 2>{}", |call| {
        Ok(Int::fixed(call.arg(0)?).into())
    })
    .aliases(&["C"]),
    Function::new(
        "constant<type, N>",
        "The static integer N, as older CuTe spells it.",
        "constant<int, 8>{}",
        |call| match call.arg(1)? {
            enumerator @ Value::Enumerator(_) => Ok(enumerator),
            _ => Ok(Int::fixed(call.arg(1)?).into()),
        },
    )
    .aliases(&["integral_constant"]),
    Function::new(
        "Underscore",
        "A whole mode in a coordinate or a tiler.",
        "((4,8):(8,1))(1,_)",
        |_| Ok(Value::Underscore),
    )
    .aliases(&["_", "X", "None"]),
    Function::new("Shape<items...>", "A tuple.", "Shape<_4, Shape<_2,_2>>{}", tuple).aliases(&[
        "Stride",
        "Step",
        "Coord",
        "Tile",
        "tuple",
        "ArithmeticTuple",
    ]),
    Function::new("make_shape(items...)", "A tuple.", "make_shape(_4{}, 8)", tuple).aliases(&[
        "make_stride",
        "make_step",
        "make_coord",
        "make_tile",
        "make_tuple",
        "make_arithmetic_tuple",
    ]),
    Function::new(
        "Layout<shape, stride?>",
        "A layout, also written `shape:stride`. With no stride it is column-major.",
        "Layout<Shape<_4,_8>, Stride<_8,_1>>{}",
        from_shape,
    ),
    Function::new(
        "Swizzle<B, M, S?>",
        "XORs B bits of an offset with those S places higher, and leaves the low M bits alone. In C++, S defaults to B.",
        "Swizzle<3,3,3>{}(64)",
        |call| {
            // A printed swizzle always has all three, so there a missing one is a slip.
            let shift = if call.name == "Swizzle" && call.arguments.len() == 2 { 0 } else { 2 };
            Ok(AnyLayout::from(Swizzle::new(call.arg(0)?, call.arg(1)?, call.arg(shift)?)?).into())
        },
    )
    .aliases(&["Sw", "S", "make_swizzle"]),
    Function::new(
        "ComposedLayout<inner, offset, outer?>",
        "`A o offset o B`, which is A(offset + B(c)). The keywords are the Python DSL's.",
        "ComposedLayout<Swizzle<1,0,2>, _0, Layout<_8>>{}",
        composed,
    )
    .aliases(&["make_composed_layout"]),
    Function::new(
        "ZipLayout<layouts...>",
        "Layouts of one rank that are indexed together.",
        "ZipLayout((4,8):(1,4), (4,8):(8,1))(1,2)",
        |call| Ok(AnyLayout::zipped(call.rest(0)?)?.into()),
    ),
    Function::new(
        "E<modes...>",
        "The unit stride along one axis of a coordinate, printed `_1@0`.",
        "_4{} * E<1>{}",
        |call| {
            let path: Shape = Value::Tuple(call.rest(0)?).to()?;
            basis(Int::ONE.into(), path.leaves().into_iter().map(|&mode| Value::from(mode)))
        },
    ),
    Function::new(
        "ScaledBasis<scale, modes...>(value?)",
        "A multiple of `E`.",
        "ScaledBasis<int, 1>{5}",
        |call| {
            let scale = match call.optional(0)? {
                Some(scale) => scale,
                None => call.template(0)?,
            };
            basis(scale, call.templates[1..].iter().map(|mode| mode.value.clone()))
        },
    ),
    Function::new(
        "R<numerator, denominator>",
        "A static fraction, as in the strides of a TMA tensor with a wider internal type.",
        "ScaledBasis<R<1,4>, 0>{} * _6{}",
        |call| Ok(Stride::from(Int::fixed(call.arg(0)?)).over(call.arg(1)?)?.into()),
    ),
    Function::new(
        "MixedBits<static_bits, runtime_mask>(runtime_bits?)",
        "An offset of which only the bits in the mask are run-time, as slicing a swizzle leaves.",
        "MixedBits<1, 24>{8}",
        |call| {
            let runtime_mask: i64 = call.template(1)?;
            let value = call.template::<i64>(0)? | (call.optional(0)?.unwrap_or(0) & runtime_mask);
            Ok(Offset::from(algebra::MixedBits { value, runtime_mask }).into())
        },
    ),
    Function::new("LayoutLeft", "Column-major order.", "make_layout((4,8), LayoutLeft)", |_| {
        Ok(Value::LayoutLeft)
    })
    .aliases(&["GenColMajor"]),
    Function::new("LayoutRight", "Row-major order.", "make_layout((4,8), LayoutRight)", |_| {
        Ok(Value::LayoutRight)
    })
    .aliases(&["GenRowMajor"]),
    Function::new(
        "smem_ptr_flag_bits<bits?>",
        "The offset that makes a swizzle act on byte addresses, for elements of so many bits.",
        "Sw<3,4,3> o smem_ptr_flag_bits<16>{} o (8,64):(64,1)",
        |call| Ok(flag(call.optional(0)?.unwrap_or(1), None)?.into()),
    )
    .aliases(&["smem_ptr_flag"]),
    Function::new(
        "smem_sparse_ptr_flag_bits<sparsity, bits?>",
        "The same for a sparse pointer.",
        "smem_sparse_ptr_flag_bits<2,16>{}",
        |call| Ok(flag(call.optional(1)?.unwrap_or(1), Some(call.arg(0)?))?.into()),
    )
    .aliases(&["smem_sparse_ptr_flag"]),
];

pub(super) const LAYOUTS: &[Function] = &[
    Function::new(
        "make_layout(shape, stride...)",
        "A layout from a shape and a stride or an order, or from layouts that become its modes.",
        "make_layout(4:1, 8:4)",
        make_layout,
    ),
    Function::new(
        "make_ordered_layout(shape, order)",
        "A compact layout whose modes with lower numbers in `order` are faster.",
        "make_ordered_layout((4,8,2), (1,0,2))",
        |call| Ok(algebra::make_ordered_layout(&extents(call)?, &call.arg(1)?)?.into()),
    ),
    Function::new(
        "make_layout_like(layout)",
        "A compact layout with the same shape and the same order of strides.",
        "make_layout_like((4,8):(64,2))",
        |call| Ok(algebra::make_layout_like(&call.arg(0)?)?.into()),
    ),
    Function::new(
        "make_fragment_like<type?>(layout)",
        "A register layout: compact, with mode 0 fastest and no swizzle. Given a tensor or a \
         type, a tensor.",
        "make_fragment_like((4,8,2):(64,2,1))",
        |call| match call.arg(0)? {
            value if matches!(value, Value::Tensor(_)) || !call.templates.is_empty() => {
                super::tensors::registers_like(call, algebra::make_fragment_like)
            }
            Value::Layout(layout) => Ok(algebra::make_fragment_like(layout.domain()?)?.into()),
            _ => Ok(algebra::make_layout(&extents(call)?)?.into()),
        },
    ),
    Function::new(
        "make_identity_layout(shape)",
        "The layout that maps each coordinate to itself.",
        "make_identity_layout((4,8))",
        |call| Ok(algebra::make_identity_layout(&extents(call)?)?.into()),
    ),
    Function::new(
        "compact_col_major(shape, first?)",
        "The strides of the column-major layout.",
        "compact_col_major((4,8))",
        |call| super::nesting::compact_strides(call, &Order::ColumnMajor),
    ),
    Function::new(
        "compact_row_major(shape, first?)",
        "The strides of the row-major layout.",
        "compact_row_major((4,8))",
        |call| super::nesting::compact_strides(call, &Order::RowMajor),
    ),
    Function::new(
        "fit_layout(shape, offsets)",
        "The layout, swizzled if need be, that has these offsets: a tuple in 1-D order, or a C++ \
         function of one coordinate for each mode.",
        "fit_layout((2,4), (0,5,1,4,2,7,3,6))",
        super::fit::fit,
    ),
];

fn tuple(call: &Call) -> Result<Value> {
    call.rest(0).map(Value::Tuple)
}

fn basis(scale: Stride, path: impl Iterator<Item = Value>) -> Result<Value> {
    let path = path.map(|mode| mode.to()).collect::<Result<Vec<usize>>>()?;
    Ok(scale.along(Basis::new(&[path, scale.basis.path()].concat())?).into())
}

pub(in crate::library) fn flag(element_bits: i64, sparsity: Option<i64>) -> Result<Offset> {
    match [element_bits, sparsity.unwrap_or(1)]
        .into_iter()
        .find(|number| !(1..=1 << 16).contains(number))
    {
        Some(number) => Err(Diagnostic::new(format!(
            "a pointer's width and sparsity must be from 1 to 65536, not {number}"
        ))),
        None => Ok(Offset::Flag(PointerFlag { element_bits, sparsity })),
    }
}

/// The first argument, as the shape of a layout.
pub(super) fn extents(call: &Call) -> Result<Shape> {
    let shape: Shape = call.arg(0)?;
    match shape.leaves().into_iter().find(|extent| extent.value() < 0) {
        Some(extent) => {
            Err(Diagnostic::new(format!("the shape {shape} has the negative extent {extent}"))
                .at(&call.arguments[0].span)
                .help("only strides may be negative; a layout is SHAPE:STRIDE"))
        }
        None => Ok(shape),
    }
}

pub(super) fn from_shape(call: &Call) -> Result<Value> {
    let shape = extents(call)?;
    Ok(match call.optional(1)?.unwrap_or(Value::LayoutLeft) {
        Value::LayoutLeft => algebra::make_layout(&shape)?,
        Value::LayoutRight => algebra::make_ordered_layout(&shape, &Order::RowMajor)?,
        _ => Layout::new(&shape, &call.arg(1)?)?,
    }
    .into())
}

fn make_layout(call: &Call) -> Result<Value> {
    match (call.arg::<Value>(0)?, call.arguments.len()) {
        (Value::Layout(layout), 1) if layout.as_swizzle().is_some() => {
            let bits = call.arg::<Swizzle>(0)?.span_bits();
            let message = format!(
                "CuTe's make_layout({layout}) has size {bits}, the number of bits, and not {}",
                1_i64 << bits
            );
            call.warn(
                WarningKind::Surprise,
                Diagnostic::new(message)
                    .help(format!("for the whole range write {layout} o {}:1", 1_i64 << bits)),
            );
            Ok(AnyLayout::simplified(layout, Offset::ZERO, Layout::fixed(bits, 1)).into())
        }
        (Value::Layout(_), _) => Ok(Layout::from_modes(call.rest(0)?).into()),
        (_, ..=2) => from_shape(call),
        (_, count) => Err(Diagnostic::new(format!(
            "make_layout takes a shape and one stride, not {count} arguments"
        ))),
    }
}

fn composed(call: &Call) -> Result<Value> {
    let (offset, inner) = match call.optional(2)? {
        Some(inner) => (call.arg(1)?, inner),
        None => (Offset::ZERO, call.arg(1)?),
    };
    Ok(AnyLayout::chained(call.arg(0)?, offset, inner).into())
}

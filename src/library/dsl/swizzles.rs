//! Bytes or elements. The DSL has no pointer flag: a swizzle acts on bytes if it ends up on a pointer,
//! and on elements if it stays in a layout. What a helper returns is made to be split, so it carries
//! C++'s flag here until it is put to one use or the other.

use super::Call;
use crate::algebra::{AnyLayout, Coord, Int, Layout, Offset, PointerFlag, Swizzle};
use crate::library::{Result, Value};
use crate::source::Diagnostic;

/// The layout as the DSL holds it.
pub(super) fn unflagged(layout: &AnyLayout) -> AnyLayout {
    let Some((swizzle, Offset::Flag(_), inner)) = layout.as_swizzled() else {
        return layout.clone();
    };
    match inner.as_swizzled() {
        Some((shift, offset, plain)) if shift.bits() == 0 => {
            AnyLayout::composed(swizzle, offset, plain.clone())
        }
        _ => AnyLayout::composed(swizzle, Offset::ZERO, inner.clone()),
    }
}

/// Marks a swizzle as one of bytes. The flag takes the place of the offset, which moves inside.
pub(super) fn flagged(layout: &AnyLayout, flag: PointerFlag) -> AnyLayout {
    let Some((swizzle, offset, inner)) = layout.as_swizzled() else { return layout.clone() };
    let inner = match offset.to_int().value() {
        0 => inner.clone(),
        _ => AnyLayout::composed(Swizzle::NONE, offset, inner.clone()),
    };
    AnyLayout::composed(swizzle, Offset::Flag(flag), inner)
}

/// The layout where its swizzle acts on elements, with a warning if it was made for bytes.
pub(super) fn in_elements(call: &mut Call, layout: &AnyLayout, how: &str) -> AnyLayout {
    if let Some((swizzle, Offset::Flag(flag), _)) = layout.as_swizzled()
        && swizzle.bits() > 0
        && flag.element_bits != 8
    {
        let message =
            format!("{how}, this layout swizzles elements, though {swizzle} is meant for bytes");
        let help = "put `.inner` on the pointer, with `swizzle=` or recast_ptr, and use `.outer` as the layout";
        call.warn(Diagnostic::new(message).help(help));
    }
    unflagged(layout)
}

/// C++ drops a swizzle of no bits from a result, and the DSL keeps it.
pub(super) fn as_composed_as(operand: &Value, result: Value) -> Result<Value> {
    match (operand, &result) {
        (Value::Layout(before), Value::Layout(after))
            if before.as_swizzled().is_some() && after.as_plain().is_some() =>
        {
            Ok(AnyLayout::composed(Swizzle::NONE, Offset::ZERO, after.clone()).into())
        }
        _ => Ok(result),
    }
}

/// For a function of C++ that changes the modes of its first argument.
pub(super) fn reshaping(call: &mut Call, name: &str, arguments: Vec<Value>) -> Result<Value> {
    let operand = arguments[0].clone();
    as_composed_as(&operand, call.cpp(name, arguments)?)
}

/// Changes the modes of a layout or a tensor, and keeps all that is around them.
pub(super) fn lifted(
    operand: &Value,
    change: impl Fn(&Layout) -> crate::algebra::Result<Layout>,
) -> Result<Value> {
    match operand {
        Value::Tensor(tensor) => Ok(tensor.lift(change)?.into()),
        _ => as_composed_as(operand, operand.to::<AnyLayout>()?.lift(change)?.into()),
    }
}

/// Past the end of a mode, the DSL and C++ slice a swizzled layout in different ways.
pub(super) fn require_inside(layout: &AnyLayout, coord: &Coord) -> Result<()> {
    if layout.as_swizzled().is_none_or(|(swizzle, ..)| swizzle.bits() == 0)
        || coord.as_leaf().is_some()
    {
        return Ok(());
    }
    let (fixed, position) = (layout.domain()?.dice(coord)?, coord.dice(coord)?);
    for (mode, index) in fixed.modes().iter().zip(position.leaves()) {
        let (index, size) = (index.start().value(), mode.size()?.value());
        if !(0..size).contains(&index) {
            let message = format!(
                "cute-viz does not slice a swizzled layout of the DSL at {index}, outside a mode of size {size}"
            );
            return Err(Diagnostic::new(message));
        }
    }
    Ok(())
}

/// The DSL slices as if the swizzle were of elements, and so may turn it into strides. The flag stays
/// unless that has happened, since nothing is left for a pointer then.
pub(super) fn slice(call: &mut Call, layout: &AnyLayout, coord: &Value) -> Result<(Value, Int)> {
    require_inside(layout, &coord.to()?)?;
    let whole = Value::from(unflagged(layout));
    let Value::Tuple(parts) = call.cpp("slice_and_offset", [coord.clone(), whole.clone()])? else {
        return Err(whole.mismatch("a layout"));
    };
    let part: AnyLayout = as_composed_as(&whole, parts[0].clone())?.to()?;
    let offset = parts[1].to().unwrap_or(Int::ZERO);
    let Some(flag) = layout.pointer_flag() else { return Ok((part.into(), offset)) };
    let swizzle_of = |layout: &AnyLayout| layout.as_swizzled().map(|(swizzle, ..)| swizzle);
    if swizzle_of(&part) == swizzle_of(layout) {
        return Ok((flagged(&part, flag).into(), offset));
    }
    let message = format!("the slice {} has lost the swizzle of {layout}", coord.to::<Coord>()?);
    let note =
        "the DSL slices a layout as if its swizzle were of elements, and this one is of bytes";
    call.warn(
        Diagnostic::new(message)
            .note(note)
            .help("slice `.outer`, or a tensor that has `.inner` on its pointer"),
    );
    Ok((part.into(), offset))
}

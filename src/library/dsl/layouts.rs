//! Building layouts and swizzles, and reading them.

use super::call::as_cpp;
use super::enums::leading_mode;
use super::swizzles::{in_elements, slice, unflagged};
use super::thing::truth;
use super::{Call, Entry, entry, int, refusal, require};
use crate::algebra::{self, AnyLayout, Composed, Coord, Layout, Offset, Shape, Swizzle};
use crate::library::{Result, Value};
use crate::source::Diagnostic;

pub(super) const FUNCTIONS: &[Entry] = &[
    entry("make_layout(shape, *, stride?)", of_shape),
    entry("make_ordered_layout(shape, order)", of_shape),
    entry("make_identity_layout(shape)", of_shape),
    entry("make_layout_like(input)", as_cpp),
    entry("make_swizzle(b, m, s)", make_swizzle),
    entry("make_composed_layout(inner, offset, outer)", |call| {
        let (inner, offset): (AnyLayout, Offset) = (call.arg(0)?, call.arg(1)?);
        Ok(AnyLayout::composed(inner, offset, call.arg::<Layout>(2)?).into())
    }),
    entry("get_swizzle_portion(layout)", |call| {
        let layout: AnyLayout = call.arg(0)?;
        let swizzle = layout.as_swizzled().map_or(Swizzle::NONE, |(swizzle, ..)| swizzle);
        Ok(AnyLayout::from(swizzle).into())
    }),
    entry("get_nonswizzle_portion(layout)", |call| {
        Ok(call.arg::<AnyLayout>(0)?.domain()?.clone().into())
    }),
    entry("E(mode)", |call| {
        let path = call.arg::<Value>(0)?.to_tree();
        call.cpp("E", path.modes().iter().map(Value::from_tree))
    }),
    entry("size(obj, mode?)", of_mode),
    entry("cosize(obj, mode?)", of_mode),
    entry("rank(obj, mode?)", of_mode),
    entry("shape(input, *, mode?)", of_mode),
    entry("depth(a)", as_cpp),
    entry("size_in_bytes(dtype, layout)", |call| {
        let cosize = call.arg::<AnyLayout>(1)?.domain()?.cosize()?;
        let bits = (cosize * algebra::Int::fixed(super::tensors::width(&call.arg(0)?)))?;
        Ok(bits.ceil_div(algebra::Int::fixed(8))?.into())
    }),
    entry("crd2idx(coord, layout)", |call| match call.arg(1)? {
        Value::Layout(layout) => apply(call, &layout, call.arg(0)?),
        _ => as_cpp(call),
    }),
    entry("idx2crd(idx, shape)", as_cpp),
    entry("is_congruent(a, b)", |call| of_profiles(call, "congruent")),
    entry("is_weakly_congruent(a, b)", |call| of_profiles(call, "weakly_congruent")),
    entry("leading_dim(shape, stride)", |call| {
        Ok(leading_dim(&Layout::new(&call.arg(0)?, &call.arg(1)?)?))
    }),
];

pub(super) const MEMBERS: &[Entry] = &[
    entry("shape", as_cpp),
    entry("stride", as_cpp),
    entry("inner", |call| Ok(parts(call)?.outer.into())),
    entry("offset", |call| Ok(parts(call)?.offset.into())),
    entry("outer", |call| Ok(parts(call)?.inner.into())),
    entry("get_hier_coord(idx)", as_cpp),
    entry("get_flat_coord(idx)", as_cpp),
    entry("__call__(coord)", |call| apply(call, &call.receiver()?, call.arg(0)?)),
    entry("__getitem__(idx)", |call| call.cpp_with("get", [call.arg(0)?], [call.receiver()?])),
];

pub(super) fn positive_shape(value: &Value) -> Result<Shape> {
    let shape: Shape = value.to()?;
    require(shape.leaves().iter().all(|extent| extent.value() > 0), || {
        format!("the DSL wants every extent above 0, and the shape is {shape}")
    })?;
    Ok(shape)
}

fn of_shape(call: &mut Call) -> Result<Value> {
    positive_shape(&call.arg(0)?)?;
    as_cpp(call)
}

/// The modes that a `mode=` lists. One integer does for a list.
pub(super) fn path(call: &Call, position: usize) -> Result<Vec<Value>> {
    let modes = call.optional(position)?.unwrap_or(Value::Tuple(Vec::new()));
    Ok(modes.to_tree().modes().iter().map(Value::from_tree).collect())
}

fn of_mode(call: &mut Call) -> Result<Value> {
    call.cpp_with(call.name, path(call, 1)?, [call.arg(0)?])
}

fn of_profiles(call: &mut Call, name: &str) -> Result<Value> {
    let profile = |value: Value| match value.to::<AnyLayout>() {
        Ok(layout) => Ok(layout.shape()?.into()),
        Err(_) => Ok::<_, Diagnostic>(value),
    };
    Ok(truth(call.cpp(name, [profile(call.arg(0)?)?, profile(call.arg(1)?)?])?.to()?))
}

fn make_swizzle(call: &mut Call) -> Result<Value> {
    let swizzle = match Swizzle::new(call.arg(0)?, call.arg(1)?, call.arg(2)?) {
        Ok(swizzle) if swizzle.bits() > 0 => swizzle,
        _ if call.arg::<i64>(0)? == 0 => Swizzle::NONE,
        Err(error) if call.arg::<i64>(2)?.unsigned_abs() < call.arg::<i64>(0)?.unsigned_abs() => {
            let message = "the DSL silently makes this swizzle one that does nothing";
            call.warn(Diagnostic::new(message).note(error.to_string()));
            Swizzle::NONE
        }
        other => other?,
    };
    Ok(AnyLayout::from(swizzle).into())
}

fn parts(call: &Call) -> Result<Composed> {
    let layout = unflagged(&call.receiver()?);
    let lacking = || refusal(format!("{layout} is no composed layout, and has no `{}`", call.name));
    layout.as_composed().cloned().ok_or_else(lacking)
}

fn apply(call: &mut Call, layout: &AnyLayout, coord: Value) -> Result<Value> {
    if !coord.to::<Coord>()?.is_slice() {
        let layout = in_elements(call, layout, "applied to a coordinate");
        return call.cpp("apply", [layout.into(), coord]);
    }
    require(layout.as_plain().is_some(), || {
        "calling a composed layout does not slice it in the DSL; cute.slice_ does".into()
    })?;
    Ok(slice(call, layout, &coord)?.0)
}

pub(super) fn leading_dim(layout: &Layout) -> Value {
    match leading_mode(layout).as_deref() {
        None => Value::Underscore,
        Some([]) => int(0),
        Some(&[mode]) => int(mode as i64),
        Some(path) => Value::Tuple(path.iter().map(|&mode| int(mode as i64)).collect()),
    }
}

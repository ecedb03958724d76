//! Picking, adding and regrouping modes, and arithmetic on tuples.

use super::call::as_cpp;
use super::layouts::path;
use super::swizzles::{as_composed_as, require_inside, reshaping, slice};
use super::thing::truth;
use super::{Call, Entry, entry, int, refusal, require};
use crate::algebra::{Layout, Tree};
use crate::library::{Result, Value};

pub(super) const FUNCTIONS: &[Entry] = &[
    entry("get(obj, mode?)", pick),
    entry("select(obj, mode)", pick),
    entry("group_modes(input, begin, end?)", group_modes),
    entry("flatten(a)", |call| reshaping(call, "flatten", call.given())),
    entry("flatten_to_tuple(a)", |call| {
        Ok(Value::Tuple(call.arg::<Value>(0)?.to_tree().leaves().into_iter().cloned().collect()))
    }),
    entry("unflatten(sequence, profile)", as_cpp),
    entry("append(input, elem, up_to_rank?)", |call| extend(call, "append", call.arg(1)?, 2)),
    entry("prepend(input, elem, up_to_rank?)", |call| extend(call, "prepend", call.arg(1)?, 2)),
    entry("append_ones(t, up_to_rank?)", |call| pad(call, "append")),
    entry("prepend_ones(t, up_to_rank?)", |call| pad(call, "prepend")),
    entry("slice_(src, coord)", |call| match call.arg(0)? {
        Value::Layout(layout) => Ok(slice(call, &layout, &call.arg(1)?)?.0),
        Value::Tensor(tensor) => {
            require_inside(&tensor.layout, &call.arg(1)?).and_then(|()| as_cpp(call))
        }
        _ => as_cpp(call),
    }),
    entry("slice_and_offset(coord, src)", |call| match call.arg(1)? {
        Value::Layout(layout) if layout.as_plain().is_none() => {
            let (part, offset) = slice(call, &layout, &call.arg(0)?)?;
            Ok(Value::Tuple(vec![part, offset.into()]))
        }
        _ => as_cpp(call),
    }),
    entry("dice(src, dicer)", |call| {
        as_composed_as(&call.arg(0)?, call.cpp("dice", [call.arg(1)?, call.arg(0)?])?)
    }),
    entry("repeat(x, n)", |call| Ok(Tree::flat_or_leaf(repeated(call)?).into())),
    entry("repeat_as_tuple(x, n)", |call| repeated(call).map(Value::Tuple)),
    entry("repeat_like(x, target)", |call| {
        let (item, target): (Value, Value) = (call.arg(0)?, call.arg(1)?);
        require_room(&item, target.node_count())?;
        Ok(target.to_tree().map(|_| item.clone()).into())
    }),
    entry("front(input)", |call| match call.arg(0)? {
        Value::Tuple(items) => {
            let first = Value::Tuple(items).to_tree().leaves().first().copied().cloned();
            first.ok_or_else(|| refusal("an empty tuple has no front"))
        }
        other => other.to::<i64>().map(|_| other),
    }),
    entry("product(a)", as_cpp),
    entry("product_each(a)", |call| match call.arg(0)? {
        whole @ Value::Int(_) => Ok(whole),
        _ => as_cpp(call),
    }),
    entry("product_like(a, target_profile)", as_cpp),
    entry("ceil_div(input, tiler)", ceil_div),
    entry("round_up(a, b)", as_cpp),
    entry("assume(src, _divby?, _pow2?)", |call| Ok(Value::Int(call.arg(0)?))),
    entry("is_static(x)", |call| match call.arg(0)? {
        it @ (Value::Int(_) | Value::Tuple(_) | Value::Layout(_)) => Ok(truth(it.is_static())),
        other => Err(other.mismatch("an integer, a tuple or a layout")),
    }),
    entry("shape_div(lhs, rhs)", as_cpp),
];

fn pick(call: &mut Call) -> Result<Value> {
    let operand: Value = call.arg(0)?;
    require(!matches!(operand, Value::Tensor(_)), || {
        format!("the DSL's {} takes a layout or a tuple, and no tensor", call.name)
    })?;
    as_composed_as(&operand, call.cpp_with(call.name, path(call, 1)?, [operand.clone()])?)
}

/// Negative bounds count from the end, as in a slice of Python.
fn group_modes(call: &mut Call) -> Result<Value> {
    let rank: i64 = call.cpp("rank", [call.arg(0)?])?.to()?;
    let placed = |bound: i64| if bound < 0 { (bound + rank).max(0) } else { bound };
    let (begin, end) = (placed(call.arg(1)?), placed(call.optional(2)?.unwrap_or(rank)));
    require(begin < end, || {
        format!("modes {begin}..{end} are no group: `begin` must be below `end`")
    })?;
    let operand: Value = call.arg(0)?;
    let grouped = reshaping(call, "group", vec![operand.clone(), int(begin), int(end)])?;
    // A lone mode without parentheses gains one pair, and not two.
    let is_bare = call.cpp("depth", [operand.clone()])?.to::<i64>()? == 0;
    if is_bare {
        as_composed_as(&operand, call.cpp_with("select", [int(0)], [operand.clone()])?)
    } else {
        Ok(grouped)
    }
}

fn extend(call: &mut Call, name: &str, mode: Value, rank_position: usize) -> Result<Value> {
    let (operand, rank): (Value, Option<Value>) = (call.arg(0)?, call.optional(rank_position)?);
    as_composed_as(&operand, call.cpp_with(name, rank, [operand.clone(), mode])?)
}

/// A tensor that has enough modes already stays as it is.
fn pad(call: &mut Call, name: &str) -> Result<Value> {
    let tensor = super::tensors::tensor_at(call, 0)?;
    match call.optional::<usize>(1)? {
        Some(rank) if rank <= tensor.layout.rank()? => Ok(tensor.into()),
        _ => extend(call, name, Layout::unit().into(), 1),
    }
}

fn require_room(item: &Value, count: usize) -> Result<()> {
    let fits = count > 0 && count * item.node_count() <= crate::algebra::MAX_NODES;
    require(fits, || format!("cannot repeat this {count} times"))
}

fn repeated(call: &Call) -> Result<Vec<Value>> {
    let (item, count): (Value, usize) = (call.arg(0)?, call.arg(1)?);
    require_room(&item, count)?;
    Ok(vec![item; count])
}

/// A tuple over one integer is divided as a whole.
fn ceil_div(call: &mut Call) -> Result<Value> {
    match (call.arg(0)?, call.arg(1)?) {
        (whole @ Value::Tuple(_), divisor @ Value::Int(_)) => {
            let quotient: crate::algebra::Shape = call.cpp("ceil_div", [whole, divisor])?.to()?;
            Ok(quotient.size()?.into())
        }
        _ => as_cpp(call),
    }
}

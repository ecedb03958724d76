//! Functions that pick, add and regroup modes. Each works on a layout and on a tuple alike.

use super::{lifted, with_layout};
use crate::algebra::{self, AnyLayout, Coord, Layout, Leaf, Tree};
use crate::library::call::Call;
use crate::library::registry::Function;
use crate::library::{Result, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "get<modes...>(layout)",
        "One mode, at any depth.",
        "get<1,0>((4,(2,3)):(1,(4,8)))",
        |call| operate(call, &Surgery::Get(call.path()?)),
    ),
    Function::new(
        "select<modes...>(layout)",
        "The listed modes.",
        "select<2,0>((2,3,5):(1,2,6))",
        |call| operate(call, &Surgery::Select(call.path()?)),
    ),
    Function::new(
        "take<begin, end>(layout)",
        "The modes from `begin` up to but not including `end`.",
        "take<1,3>((2,3,5):(1,2,6))",
        |call| {
            let (begin, end) = range(call)?;
            match call.arg::<AnyLayout>(0) {
                Ok(layout) if begin == end => Err(layout.domain()?.0.bad_range(begin, end).into()),
                _ => operate(call, &Surgery::Take(begin, end)),
            }
        },
    ),
    Function::new(
        "group<begin?, end?>(layout, begin?, end?)",
        "Nests those modes into one.",
        "group<0,2>((2,3,5):(1,2,6))",
        |call| {
            let (begin, end) = range(call)?;
            operate(call, &Surgery::Group(begin, end))
        },
    )
    .aliases(&["group_modes"]),
    Function::new(
        "flatten(layout)",
        "Removes all nesting.",
        "flatten((4,(2,3)):(1,(4,8)))",
        |call| operate(call, &Surgery::Flatten),
    ),
    Function::new(
        "unflatten(layout, profile)",
        "Nests a flat layout like `profile`.",
        "unflatten((4,2,3):(1,4,8), (0,(0,0)))",
        |call| operate(call, &Surgery::Unflatten(call.arg::<Value>(1)?.to_tree())),
    ),
    Function::new(
        "append<rank?>(layout, elem?)",
        "Adds a mode at the back, or as many as reach `rank`. The default mode is `_1:_0`.",
        "append(3:1, 4:3)",
        |call| operate(call, &Surgery::Append(call.optional_template(0)?)),
    ),
    Function::new(
        "prepend<rank?>(layout, elem?)",
        "The same at the front.",
        "prepend<3>(3:1)",
        |call| operate(call, &Surgery::Prepend(call.optional_template(0)?)),
    ),
    Function::new(
        "replace<mode>(layout, elem)",
        "Replaces one mode.",
        "replace<1>((3,4):(1,3), 2:8)",
        |call| operate(call, &Surgery::Replace(call.template(0)?)),
    ),
    Function::new(
        "zip(layout, others...)",
        "Transposes the top two levels, or pairs the modes of several layouts.",
        "zip((2,3):(1,2), (4,5):(6,24))",
        |call| match (call.arguments.len(), call.rest::<Layout>(0)) {
            (1, _) => operate(call, &Surgery::Zip),
            (_, Ok(layouts)) => Ok(Layout(Layout::from_modes(layouts).0.zip()?).into()),
            _ => Ok(call.packed::<Value>(0)?.to_tree().zip()?.into()),
        },
    ),
    Function::new(
        "slice(coord, layout)",
        "The modes under a `_`.",
        "slice((_,1,_), (2,3,5):(1,2,6))",
        |call| slice(call, 0, 1),
    )
    .law(SLICE_LAW),
    Function::new(
        "slice_(layout, coord)",
        "`slice` with the Python DSL's order of arguments.",
        "slice_((2,3,5):(1,2,6), (None,1,None))",
        |call| slice(call, 1, 0),
    )
    .law(SLICE_LAW),
    Function::new(
        "dice(coord, layout)",
        "The modes under an integer.",
        "dice((_,1,_), (2,3,5):(1,2,6))",
        |call| {
            let coord: Coord = call.arg(0)?;
            match call.arg(1)? {
                Value::Layout(layout) => Ok(layout.lift(|layout| layout.dice(&coord))?.into()),
                tuple => Ok(coord.dice(&tuple.to_tree())?.into()),
            }
        },
    ),
    Function::new(
        "slice_and_offset(coord, layout)",
        "The slice, and the offset at which it starts. A swizzle often turns into strides.",
        "slice_and_offset((_,1), Sw<2,0,2> o (4,4):(4,1))",
        |call| {
            let (slice, offset) = call.version.slice_and_offset(&call.arg(1)?, &call.arg(0)?)?;
            Ok(Value::Tuple(vec![slice.into(), offset.into()]))
        },
    )
    .law(SLICE_LAW),
    Function::new(
        "domain_offset(coord, layout)",
        "The layout with its origin at `coord`, and the offset left outside it.",
        "domain_offset((1,2), (4,8):(8,1))",
        |call| {
            if let Value::Tensor(tensor) = call.arg(1)? {
                return Ok(tensor.domain_offset(&call.arg(0)?)?.into());
            }
            let (layout, offset) = call.arg::<AnyLayout>(1)?.domain_offset(&call.arg(0)?)?;
            Ok(Value::Tuple(vec![layout.into(), offset.into()]))
        },
    ),
];

const SLICE_LAW: &str =
    "offset + slice(c) is the layout's offset at the coordinate with c in place of the underscores";

/// A change to a tree of modes that does not depend on what its leaves are.
enum Surgery {
    Get(Vec<usize>),
    Select(Vec<usize>),
    Take(usize, usize),
    Group(usize, usize),
    Flatten,
    Unflatten(Tree<Value>),
    Append(Option<usize>),
    Prepend(Option<usize>),
    Replace(usize),
    Zip,
}

impl Surgery {
    fn takes_a_mode(&self) -> bool {
        matches!(self, Surgery::Append(_) | Surgery::Prepend(_) | Surgery::Replace(_))
    }

    fn perform<T: Leaf>(&self, tree: &Tree<T>, mode: &Tree<T>) -> algebra::Result<Tree<T>> {
        match self {
            Surgery::Get(path) => tree.get(path).cloned(),
            Surgery::Select(modes) => tree.select(modes),
            Surgery::Take(begin, end) => tree.take(*begin, *end),
            Surgery::Group(begin, end) => tree.group(*begin, *end),
            Surgery::Flatten => Ok(tree.flatten()),
            Surgery::Unflatten(profile) => tree.unflatten(profile),
            Surgery::Append(rank) => tree.append(rank.unwrap_or(tree.rank() + 1), mode),
            Surgery::Prepend(rank) => tree.prepend(rank.unwrap_or(tree.rank() + 1), mode),
            Surgery::Replace(position) => tree.replace(*position, mode.clone()),
            Surgery::Zip => tree.zip(),
        }
    }
}

fn operate(call: &Call, surgery: &Surgery) -> Result<Value> {
    let operand: Value = call.arg(0)?;
    if operand.to::<AnyLayout>().is_ok() {
        let mode = if surgery.takes_a_mode() { call.optional(1)? } else { None }
            .unwrap_or_else(Layout::unit);
        return lifted(call, |layout| surgery.perform(&layout.0, &mode.0).map(Layout));
    }
    let mode = if surgery.takes_a_mode() { call.arg(1)? } else { Value::Nothing };
    match (surgery, &operand) {
        // A path may lead through a tuple into a layout, as in `get<0,1>(slice_and_offset(..))`.
        (Surgery::Get(path), _) => {
            path.iter().try_fold(operand.clone(), |value, &index| match value {
                Value::Layout(layout) => Ok(layout.lift(|layout| layout.get(&[index]))?.into()),
                _ => Ok(Value::from_tree(value.to_tree().mode(index)?)),
            })
        }
        _ => Ok(surgery.perform(&operand.to_tree(), &mode.to_tree())?.into()),
    }
}

/// C++ gives the range as template arguments and Python as arguments. An end of -1 is the rank.
fn range(call: &Call) -> Result<(usize, usize)> {
    let bound = |position: usize| match call.optional::<Value>(position + 1)? {
        Some(bound) => Ok(bound),
        None => call.template(position),
    };
    let (begin, end) = (bound(0)?.to()?, bound(1)?);
    match end.to::<i64>()? {
        -1 => Ok((begin, super::queries::shape_of(call, 0)?.rank())),
        _ => Ok((begin, end.to()?)),
    }
}

fn slice(call: &Call, coord: usize, layout: usize) -> Result<Value> {
    let coord: Coord = call.arg(coord)?;
    match call.arg(layout)? {
        tuple @ (Value::Tuple(_) | Value::Int(_)) => Ok(coord.slice(&tuple.to_tree())?.into()),
        Value::Tensor(tensor) => Ok(tensor.slice(&coord)?.into()),
        _ => {
            with_layout(call, layout, |layout| Ok(call.version.slice_and_offset(layout, &coord)?.0))
        }
    }
}

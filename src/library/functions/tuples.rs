//! Functions on integers, shapes and coordinates.

use super::queries::shape_of;
use crate::algebra::{self, AnyLayout, Int, Layout, Point, Shape, Tiler, Tree, shape};
use crate::library::call::Call;
use crate::library::registry::Function;
use crate::library::{Result, Value};
use crate::source::Diagnostic;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "crd2idx(coord, shape, stride?)",
        "The offset of a coordinate in a layout; with a shape alone, its 1-D index.",
        "crd2idx((1,5), (3,(2,3)), (3,(12,1)))",
        |call| {
            Ok(match (call.arg::<AnyLayout>(1), call.optional(2)?) {
                (Ok(layout), None) => layout.apply(&call.arg(0)?)?.into(),
                (_, Some(stride)) => {
                    Layout::new(&call.arg(1)?, &stride)?.apply(&call.arg(0)?)?.into()
                }
                (_, None) => shape::crd2idx(&call.arg(0)?, &call.arg(1)?)?.into(),
            })
        },
    ),
    Function::new(
        "idx2crd(idx, shape, stride?)",
        "The nested coordinate of an index; with a stride, of an offset in that compact layout.",
        "idx2crd(16, (3,(2,3)))",
        idx2crd,
    ),
    Function::new(
        "ceil_div(a, b)",
        "Divides and rounds up, mode by mode. A lone divisor is used up from the left.",
        "ceil_div((10,7), (4,2))",
        |call| {
            Ok(match call.arg::<Layout>(1) {
                Ok(tile) => algebra::ceil_div_by_layout(&shape_of(call, 0)?, &tile)?,
                Err(_) => shape::ceil_div(&call.arg(0)?, &call.arg(1)?)?,
            }
            .into())
        },
    ),
    Function::new(
        "shape_div(a, b)",
        "The same, where one of two static extents must divide the other.",
        "shape_div((6,2), 2)",
        |call| Ok(shape::shape_div(&call.arg(0)?, &call.arg(1)?)?.into()),
    ),
    Function::new(
        "round_up(a, b)",
        "The next multiple of b, mode by mode.",
        "round_up(10, 4)",
        |call| Ok(round_up(&call.arg(0)?, &call.arg(1)?)?.into()),
    ),
    Function::new("safe_div(a, b)", "A division that must be exact.", "safe_div(12, 4)", |call| {
        Ok(call.arg::<Int>(0)?.exact_div(call.arg(1)?)?.into())
    }),
    Function::new(
        "product_each(shape)",
        "The size of each top-level mode.",
        "product_each(((2,4),8))",
        |call| Ok(shape_of(call, 0)?.product_each()?.into()),
    ),
    Function::new(
        "product_like(shape, guide)",
        "The size of each part that stands where `guide` has an integer.",
        "product_like(((2,4),(3,(5,7))), (1,(1,1)))",
        |call| {
            let (shape, guide) = (shape_of(call, 0)?, shape_of(call, 1)?);
            Ok(shape.parts_under(&guide)?.try_map(|(part, _)| part.size())?.into())
        },
    ),
    Function::new(
        "repeat_like(guide, x)",
        "`guide` with x in place of each integer.",
        "repeat_like((2,(3,4)), _)",
        |call| {
            let item: Value = call.arg(1)?;
            Ok(call.arg::<Value>(0)?.to_tree().map(|_| item.clone()).into())
        },
    ),
    Function::new("tuple_cat(tuples...)", "Joins tuples.", "tuple_cat((2,3), (4,(5,6)))", |call| {
        Ok(Value::Tuple(call.rest::<Vec<Value>>(0)?.concat()))
    }),
    Function::new(
        "reverse(tuple)",
        "Its top-level modes, last first.",
        "reverse((2,(3,4)))",
        |call| {
            Ok(match call.arg(0)? {
                int @ Value::Int(_) => int,
                _ => Value::Tuple(call.arg::<Vec<Value>>(0)?.into_iter().rev().collect()),
            })
        },
    ),
    Function::new("insert<mode>(tuple, x)", "Makes x that mode.", "insert<1>((2,3), 8)", |call| {
        let (mut items, position): (_, usize) = (call.arg::<Vec<Value>>(0)?, call.template(0)?);
        if position > items.len() {
            call.arg::<Value>(0)?.to_tree().mode(position)?;
        }
        items.insert(position, call.arg(1)?);
        Ok(Value::Tuple(items))
    }),
    Function::new("remove<mode>(tuple)", "Drops one mode.", "remove<1>((2,8,3))", |call| {
        let (mut items, position) = (call.arg::<Vec<Value>>(0)?, call.template(0)?);
        call.arg::<Value>(0)?.to_tree().mode(position)?;
        items.remove(position);
        Ok(Value::Tuple(items))
    }),
    Function::new(
        "repeat<N>(x)",
        "A tuple of N copies; for N = 1, the value itself.",
        "repeat<3>(_)",
        |call| {
            let (count, item): (usize, Value) = (call.template(0)?, call.arg(0)?);
            Ok(if count == 1 {
                item
            } else {
                Tree::Tuple(Vec::new()).append(count, &item.to_tree())?.into()
            })
        },
    ),
    Function::new(
        "congruent(a, b)",
        "Whether both nest in the same way.",
        "congruent((2,(3,4)), (5,(6,7)))",
        |call| Ok(truth(shape_of(call, 0)?.congruent(&shape_of(call, 1)?))),
    ),
    Function::new(
        "weakly_congruent(a, b)",
        "Whether b nests as a does, or more finely.",
        "weakly_congruent((2,12), (5,(6,7)))",
        |call| Ok(truth(shape_of(call, 1)?.split_like(&shape_of(call, 0)?).is_some())),
    ),
    Function::new(
        "compatible(a, b)",
        "Whether every coordinate of a is one of b, and their sizes agree.",
        "compatible((2,12), (2,(3,4)))",
        |call| Ok(shape::compatible(&shape_of(call, 0)?, &shape_of(call, 1)?)?.into()),
    ),
    Function::new(
        "evenly_divides(shape, tiler)",
        "Whether the tiles cover the shape with nothing left over.",
        "evenly_divides((16,12), (8,8))",
        |call| Ok(call.arg::<Tiler>(1)?.evenly_divides(&shape_of(call, 0)?)?.into()),
    ),
    Function::new("min<type?>(a, more...)", "The smallest.", "min(4, (8,2))", |call| {
        fold(call, |a, b| Ok(a.min(b)))
    })
    .aliases(&["const_min"]),
    Function::new("max<type?>(a, more...)", "The largest.", "max(4, (8,2))", |call| {
        fold(call, |a, b| Ok(a.max(b)))
    })
    .aliases(&["const_max"]),
    Function::new("gcd(a, more...)", "The greatest common divisor.", "gcd(12, 8)", |call| {
        fold(call, |a, b| Ok(a.gcd(b)))
    }),
    Function::new("lcm(a, more...)", "The least common multiple.", "lcm(12, 8)", |call| {
        fold(call, |a, b| (a / a.gcd(b))? * b)
    }),
    Function::new("sum(tuple)", "The sum.", "sum((4,(8,2)))", |call| fold(call, |a, b| a + b)),
    Function::new("abs(a)", "The absolute value.", "abs(-4)", |call| {
        Ok(call.arg::<Int>(0)?.abs()?.into())
    }),
    Function::new("log_2(a)", "The binary logarithm, rounded down.", "log_2(64)", |call| {
        let number: i64 = call.arg(0)?;
        let bits = number
            .checked_ilog2()
            .ok_or_else(|| Diagnostic::new(format!("{number} has no logarithm")))?;
        Ok(call.plain_int(bits.into()))
    }),
];

/// Modes that `multiples` lacks stay as they are.
fn round_up(numbers: &Shape, multiples: &Shape) -> algebra::Result<Shape> {
    match (numbers, multiples) {
        (Tree::Leaf(number), Tree::Leaf(step)) => (number.ceil_div(*step)? * *step).map(Tree::Leaf),
        (Tree::Tuple(modes), Tree::Tuple(steps)) if steps.len() <= modes.len() => {
            let steps = steps.iter().chain(std::iter::repeat(&Tree::Leaf(Int::ONE)));
            modes.iter().zip(steps).map(|(mode, step)| round_up(mode, step)).collect()
        }
        _ => Err(algebra::AlgebraError::mismatched(numbers, multiples)),
    }
}

fn truth(holds: bool) -> Value {
    Int::fixed(holds.into()).into()
}

fn fold(call: &Call, combine: fn(Int, Int) -> algebra::Result<Int>) -> Result<Value> {
    let numbers: Shape = call.packed(0)?;
    let mut from_last = numbers.leaves().into_iter().rev().copied();
    let last = from_last
        .next()
        .ok_or_else(|| Diagnostic::new(format!("{} needs at least one integer", call.name)))?;
    Ok(from_last.try_fold(last, |later, earlier| combine(earlier, later))?.into())
}

fn idx2crd(call: &Call) -> Result<Value> {
    let (index, shape): (Shape, Shape) = (call.arg(0)?, call.arg(1)?);
    let layout = match call.optional::<Point>(2)? {
        None => return Ok(shape::idx2crd(&index, &shape)?.into()),
        Some(Tree::Leaf(first)) if shape.as_leaf().is_none() => {
            algebra::make_layout(&shape)?.scaled(first.whole_scale("idx2crd")?)?
        }
        Some(stride) => Layout::new(&shape, &stride)?,
    };
    let parts = layout
        .0
        .split_like(&index)
        .ok_or_else(|| algebra::AlgebraError::mismatched(&index, &shape))?;
    Ok(parts.try_graft(&mut |(part, offset)| Layout((*part).clone()).coord_of(**offset))?.into())
}

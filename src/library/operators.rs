//! CuTe's operators on its own values.

use super::{Result, Value};
use crate::algebra::{AlgebraError, Int, Point, shape};

pub(crate) fn unary(operator: &str, operand: &Value) -> Result<Value> {
    if let ("-", Value::Basis(stride)) = (operator, operand) {
        return Ok(stride.times(Int::fixed(-1))?.into());
    }
    if let ("-", Value::Tuple(items)) = (operator, operand)
        && items.len() > 1
    {
        return negated(operand);
    }
    let int: Int = operand.to()?;
    Ok(Value::Int(match operator {
        "-" => (-int)?,
        "!" => shape::equals(int, Int::ZERO),
        "~" => Int::marked(!int.value(), int.is_static()),
        _ => int,
    }))
}

pub(crate) fn binary(operator: &'static str, left: &Value, right: &Value) -> Result<Value> {
    match (operator, left, right) {
        ("*", Value::Basis(stride), Value::Int(factor))
        | ("*", Value::Int(factor), Value::Basis(stride)) => Ok(stride.times(*factor)?.into()),
        ("*", Value::Basis(stride), Value::Basis(ratio))
        | ("*", Value::Basis(ratio), Value::Basis(stride))
            if ratio.basis.path().is_empty() =>
        {
            Ok(stride.times(ratio.scale)?.over(ratio.denominator())?.into())
        }
        // `_1/_4@0` is how a fraction of a basis vector prints.
        ("/", Value::Int(above), Value::Basis(below)) if !below.is_fraction() => {
            let above = Int::fixed(above.require_static("a fraction")?);
            let divisor = below.scale.require_static("a fraction")?;
            Ok(below.with_scale(above).over(divisor)?.into())
        }
        ("+", Value::Basis(_), _) | ("+", _, Value::Basis(_)) => {
            Ok(left.to::<Point>()?.plus(&right.to()?)?.into())
        }
        // As CuTe's arithmetic tuples do, which are not told from others here.
        ("+", Value::Tuple(_), Value::Tuple(_)) => {
            Ok(left.to::<Point>()?.plus(&right.to()?)?.into())
        }
        ("-", Value::Tuple(_), Value::Tuple(_)) => binary("+", left, &negated(right)?),
        ("-", Value::Engine(_), Value::Int(_)) => binary("+", left, &unary("-", right)?),
        ("==" | "!=", Value::Engine(_) | Value::Null | Value::Tensor(_), _) => {
            Err(left.mismatch("a value that can be compared"))
        }
        ("+", Value::Engine(engine), _) => Ok(engine.advanced(&right.to()?)?.into()),
        ("==", ..) => Ok(equals(left, right).into()),
        ("!=", ..) => unary("!", &equals(left, right).into()),
        _ => on_integers(operator, left.to()?, right.to()?).map(Value::Int),
    }
}

fn negated(tuple: &Value) -> Result<Value> {
    Ok(tuple.to::<Point>()?.try_map(|part| part.times(Int::fixed(-1)))?.into())
}

/// CuTe's `==`: the same form and numbers, whatever their marks.
fn equals(left: &Value, right: &Value) -> Int {
    let all = |pairs: Vec<(Value, Value)>| {
        pairs.iter().fold(Int::ONE, |all, (left, right)| all & equals(left, right))
    };
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => shape::equals(*left, *right),
        (Value::Basis(left), Value::Basis(right)) if left.basis == right.basis => {
            shape::equals(left.scale, right.scale)
        }
        (Value::Tuple(left), Value::Tuple(right)) if left.len() == right.len() => {
            all(left.iter().cloned().zip(right.iter().cloned()).collect())
        }
        (Value::Layout(left), Value::Layout(right)) => match (
            left.as_plain().zip(right.as_plain()),
            left.as_composed().zip(right.as_composed()),
        ) {
            (Some((left, right)), _) => all(vec![
                (left.shape().into(), right.shape().into()),
                (left.stride().into(), right.stride().into()),
            ]),
            (_, Some((left, right))) => all(vec![
                (left.outer.clone().into(), right.outer.clone().into()),
                (left.offset.into(), right.offset.into()),
                (left.inner.clone().into(), right.inner.clone().into()),
            ]),
            _ => Int::fixed((left == right).into()),
        },
        _ => Int::fixed((left == right).into()),
    }
}

fn on_integers(operator: &'static str, left: Int, right: Int) -> Result<Int> {
    let (a, b) = (left.value(), right.value());
    let joined = |value: Option<i64>| {
        value.map(|value| left.joined(right, value)).ok_or(AlgebraError::Overflow {
            left: a,
            operator,
            right: b,
        })
    };
    let power_of_two = u32::try_from(b).ok().and_then(|bits| 2_i64.checked_pow(bits));
    Ok(match operator {
        "+" => (left + right)?,
        "-" => (left - right)?,
        "*" => (left * right)?,
        "/" => (left / right)?,
        "%" => (left % right)?,
        "<<" => joined(power_of_two.and_then(|factor| a.checked_mul(factor)))?,
        ">>" => joined(power_of_two.map(|divisor| a.div_euclid(divisor)))?,
        "&" => left & right,
        "&&" if left.is(0) || right.is(0) => Int::ZERO,
        "||" if [left, right].iter().any(|it| it.is_static() && it.value() != 0) => Int::ONE,
        _ => left.joined(
            right,
            match operator {
                "|" => a | b,
                "^" => a ^ b,
                "<" => (a < b).into(),
                ">" => (a > b).into(),
                "<=" => (a <= b).into(),
                ">=" => (a >= b).into(),
                "&&" => (a != 0 && b != 0).into(),
                _ => (a != 0 || b != 0).into(),
            },
        ),
    })
}

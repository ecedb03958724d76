//! Arithmetic, comparison, truth and iteration.

use std::cmp::Ordering;

use ruff_python_ast::{CmpOp, Expr, Operator, UnaryOp};

use super::Interpreter;
use super::object::{Content, Object, Why};
use super::statement::MAX_ROUNDS;
use crate::algebra::MAX_NODES;
use crate::library::dsl::Thing;
use crate::library::{Value, operators};
use crate::source::{Diagnostic, Result};

/// Lists may hold one another, so comparing them stops here.
const MAX_COMPARED_DEPTH: usize = 8;

impl Interpreter<'_> {
    pub(super) fn truth(&mut self, object: &Object, expr: &Expr) -> std::result::Result<bool, Why> {
        let holds = match object {
            Object::None => Some(false),
            Object::Text(text) => Some(!text.is_empty()),
            Object::Int(int) => Some(*int != 0),
            _ => object
                .as_float()
                .map(|it| it != 0.0)
                .or(self.python.items(object).map(|items| !items.is_empty())),
        };
        holds.ok_or_else(|| {
            let why = self.not_run("this condition", expr);
            self.unknown(why.clone(), [object]).why().unwrap_or(why)
        })
    }

    pub(super) fn unary(&mut self, operator: UnaryOp, operand: &Object, expr: &Expr) -> Object {
        let result = match (operator, operand.as_int(), operand) {
            (UnaryOp::Not, ..) => {
                return self.truth(operand, expr).map_or_else(Object::Unknown, |holds| {
                    self.decided_by([operand], Object::Bool(!holds))
                });
            }
            (UnaryOp::USub, Some(int), _) => int.checked_neg().map(Object::Int),
            (UnaryOp::Invert, Some(int), _) => Some(Object::Int(!int)),
            (UnaryOp::UAdd, Some(int), _) => Some(Object::Int(int)),
            (UnaryOp::USub, _, Object::Float(float)) => Some(Object::Float(-float)),
            (UnaryOp::USub, _, Object::Value(value, library)) => operators::unary("-", value)
                .ok()
                .map(|it| Object::of_value(it, *library, self.ints())),
            _ => None,
        };
        result.unwrap_or_else(|| self.unknown(self.not_run("this operator", expr), [operand]))
    }

    pub(super) fn binary(
        &mut self,
        operator: Operator,
        left: &Object,
        right: &Object,
        expr: &Expr,
    ) -> Result<Object> {
        // The notation divides integers with `/`.
        let is_exact =
            || left.as_int().zip(right.as_int()).and_then(|(a, b)| a.checked_rem(b)) == Some(0);
        let is_whole = operator == Operator::Div && self.is_in_cute_file() && is_exact();
        let operator = if is_whole { Operator::FloorDiv } else { operator };
        let sequences = (self.python.items(left), self.python.items(right));
        let is_tuple = |it: &Object| matches!(it, Object::Tuple(_));
        // One copy past the limit on nodes is enough for the value to be refused.
        let repeated = |items: &[Object], count: i64| {
            std::iter::repeat_n(
                items,
                (count.max(0) as usize).min(MAX_NODES / items.len().max(1) + 1),
            )
            .flatten()
            .cloned()
            .collect::<Vec<_>>()
        };
        let items = match (operator, sequences, left.as_int(), right.as_int()) {
            (Operator::Add, (Some(a), Some(b)), ..) if is_tuple(left) == is_tuple(right) => {
                Some([a, b].concat())
            }
            (Operator::Mult, (Some(items), _), _, Some(count))
            | (Operator::Mult, (_, Some(items)), Some(count), _) => Some(repeated(items, count)),
            _ => None,
        };
        let result = match (items, left, right) {
            (Some(items), ..) if let Err(error) = self.work.admit_size(items.len(), 0) => Err(error),
            (Some(items), ..) if is_tuple(left) || is_tuple(right) => Ok(Object::tuple(items)),
            (Some(items), ..) => Ok(self.python.allocate(Content::List(items))),
            (_, Object::Bool(a), Object::Bool(b)) if matches!(operator, Operator::BitAnd | Operator::BitOr | Operator::BitXor) => {
                Ok(Object::Bool(on_integers(operator, (*a).into(), (*b).into()) == Some(1)))
            }
            (_, Object::Value(_, library), _) | (_, _, Object::Value(_, library)) => {
                self.on_values(operator, left, right).map(|value| Object::of_value(value, *library, self.ints()))
            }
            _ => on_numbers(operator, left, right).ok_or_else(|| {
                let message = format!("cute-viz cannot work out this `{}`: it expected an integer on each side, and a result within 64 bits", operator.as_str());
                Diagnostic::new(message)
            }),
        };
        Ok(result
            .unwrap_or_else(|error| self.unknown(error.at(&self.span(expr)).into(), [left, right])))
    }

    /// Basis strides, pointers and run-time integers.
    fn on_values(&mut self, operator: Operator, left: &Object, right: &Object) -> Result<Value> {
        let ints = self.ints();
        let [left, right] = [left, right].map(|it| self.python.to_value(it, ints, 0, self.work));
        let (left, right) = (left?, right?);
        let is_natural = |it: &Value| matches!(it, Value::Int(int) if int.value() >= 0);
        let symbol = match operator {
            _ if matches!(left, Value::Tuple(_)) || matches!(right, Value::Tuple(_)) => None,
            Operator::Add | Operator::Sub | Operator::Mult => Some(operator.as_str()),
            Operator::BitAnd
            | Operator::BitOr
            | Operator::BitXor
            | Operator::LShift
            | Operator::RShift
                if is_natural(&left) && is_natural(&right) =>
            {
                Some(operator.as_str())
            }
            Operator::FloorDiv if is_natural(&left) && is_natural(&right) => Some("/"),
            Operator::Mod if is_natural(&left) && is_natural(&right) => Some("%"),
            _ => None,
        };
        let symbol = symbol.ok_or_else(|| left.mismatch("an integer that is known"))?;
        match operators::binary(symbol, &left, &right)? {
            Value::Int(int)
                if self.python.imports_dsl
                    && !int.is_static()
                    && i32::try_from(int.value()).is_err() =>
            {
                Err(Diagnostic::new(format!("{} may wrap around in a kernel's Int32", int.value())))
            }
            value => Ok(value),
        }
    }

    pub(super) fn equals(&self, left: &Object, right: &Object, depth: usize) -> Option<bool> {
        let is_plain = |it: &Object| {
            matches!(
                it,
                Object::None
                    | Object::Text(_)
                    | Object::Bool(_)
                    | Object::Int(_)
                    | Object::Float(_)
            ) || self.python.items(it).is_some()
        };
        match (left, right, self.python.items(left).zip(self.python.items(right))) {
            (.., Some((a, b))) => {
                let is_alike = a.len() == b.len()
                    && matches!(left, Object::Tuple(_)) == matches!(right, Object::Tuple(_));
                let is_small = a.len()
                    <= if matches!(left, Object::Tuple(_)) && depth == 0 { MAX_NODES } else { 6 };
                if !is_alike {
                    return Some(false);
                }
                (depth < MAX_COMPARED_DEPTH && is_small).then_some(())?;
                a.iter()
                    .zip(b)
                    .try_fold(true, |all, (a, b)| Some(self.equals(a, b, depth + 1)? && all))
            }
            (Object::Text(a), Object::Text(b), _) => Some(a == b),
            (Object::None, Object::None, _) => Some(true),
            (Object::Value(a, _), Object::Value(b, _), _) if is_named(a) && is_named(b) => {
                Some(a == b)
            }
            (Object::Value(named, _), Object::None, _)
            | (Object::None, Object::Value(named, _), _)
                if is_named(named) =>
            {
                Some(false)
            }
            _ if is_number(left) && is_number(right) => {
                self.order(left, right).map(Ordering::is_eq)
            }
            _ => (is_plain(left) && is_plain(right)).then_some(false),
        }
    }

    pub(super) fn order(&self, left: &Object, right: &Object) -> Option<Ordering> {
        match (left, right) {
            (Object::Tuple(a), Object::Tuple(b)) => {
                let first = a
                    .items
                    .iter()
                    .zip(&b.items)
                    .map(|(a, b)| self.order(a, b))
                    .find(|order| *order != Some(Ordering::Equal));
                first.unwrap_or(Some(a.items.len().cmp(&b.items.len())))
            }
            _ => left
                .as_int()
                .zip(right.as_int())
                .map(|(a, b)| a.cmp(&b))
                .or_else(|| left.as_float()?.partial_cmp(&right.as_float()?)),
        }
    }

    pub(super) fn compare(&self, operator: CmpOp, left: &Object, right: &Object) -> Option<bool> {
        let is_same = || match (left, right) {
            (Object::Unknown(_) | Object::Library(_), _)
            | (_, Object::Unknown(_) | Object::Library(_)) => None,
            (Object::None, _) | (_, Object::None) => {
                Some(matches!((left, right), (Object::None, Object::None)))
            }
            (Object::Cell(a), Object::Cell(b)) => Some(a == b),
            (Object::Bool(_), Object::Bool(_)) | (Object::Value(..), Object::Value(..)) => {
                self.equals(left, right, 0)
            }
            _ => None,
        };
        let is_inside = || {
            self.python
                .items(right)?
                .iter()
                .try_fold(false, |any, item| Some(self.equals(left, item, 0)? || any))
        };
        match operator {
            CmpOp::Eq | CmpOp::NotEq => {
                Some(self.equals(left, right, 0)? == (operator == CmpOp::Eq))
            }
            CmpOp::Is | CmpOp::IsNot => Some(is_same()? == (operator == CmpOp::Is)),
            CmpOp::In | CmpOp::NotIn => Some(is_inside()? == (operator == CmpOp::In)),
            CmpOp::Lt => self.order(left, right).map(Ordering::is_lt),
            CmpOp::LtE => self.order(left, right).map(Ordering::is_le),
            CmpOp::Gt => self.order(left, right).map(Ordering::is_gt),
            CmpOp::GtE => self.order(left, right).map(Ordering::is_ge),
        }
    }

    /// The items, if they are known. An iterator gives them once.
    pub(super) fn iterate(&mut self, whole: &Object) -> Result<Option<Vec<Object>>> {
        let is_fresh = self.is_unchanged(&self.versions(whole));
        let items = match *whole {
            Object::Range([start, stop, step]) => {
                let values = std::iter::successors(Some(start), |at| at.checked_add(step))
                    .take_while(|&at| if step > 0 { at < stop } else { at > stop });
                let count = (i128::from(stop) - i128::from(start)) / i128::from(step);
                (count <= MAX_ROUNDS as i128).then(|| values.map(Object::Int).collect())
            }
            Object::Cell(id)
                if is_fresh
                    && let Content::Iterator { items, .. } = &mut self.python.heap[id].content =>
            {
                items.take()
            }
            _ => self.python.items(whole).map(<[_]>::to_vec),
        };
        self.work.spend(items.as_ref().map_or(0, Vec::len))?;
        Ok(items)
    }

    /// The cells that iterating reads as it goes, each with its count of changes.
    pub(super) fn versions(&self, whole: &Object) -> Vec<(usize, usize)> {
        let Object::Cell(id) = whole else { return Vec::new() };
        let cell = &self.python.heap[*id];
        let sources =
            if let Content::Iterator { sources, .. } = &cell.content { &sources[..] } else { &[] };
        [sources, &[(*id, cell.version)]].concat()
    }

    pub(super) fn is_unchanged(&self, versions: &[(usize, usize)]) -> bool {
        versions.iter().all(|&(id, version)| {
            self.python.heap[id].version == version && self.python.heap[id].escaped.is_none()
        })
    }
}

/// A type or an enumerator, of which there is only one object.
fn is_named(value: &Value) -> bool {
    matches!(value, Value::Type(_))
        || matches!(value, Value::Dsl(it) if matches!(**it, Thing::Member(_)))
}

fn is_number(object: &Object) -> bool {
    matches!(object, Object::Float(_)) || object.as_any_int().is_some()
}

pub(super) fn on_numbers(operator: Operator, left: &Object, right: &Object) -> Option<Object> {
    if let (Some(a), Some(b), false) = (left.as_int(), right.as_int(), operator == Operator::Div) {
        return on_integers(operator, a, b).map(Object::Int);
    }
    let (a, b) = (left.as_float()?, right.as_float()?);
    let float = match operator {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mult => a * b,
        Operator::Div => a / b,
        _ => return None,
    };
    float.is_finite().then_some(Object::Float(float))
}

/// A quotient rounds down, and a remainder has the divisor's sign.
fn on_integers(operator: Operator, a: i64, b: i64) -> Option<i64> {
    let rounds = || Some(a.checked_rem(b)? != 0 && (a < 0) != (b < 0));
    match operator {
        Operator::Add => a.checked_add(b),
        Operator::Sub => a.checked_sub(b),
        Operator::Mult => a.checked_mul(b),
        Operator::FloorDiv => Some(a.checked_div(b)? - i64::from(rounds()?)),
        Operator::Mod => Some(a.checked_rem(b)? + if rounds()? { b } else { 0 }),
        Operator::Pow => a.checked_pow(b.try_into().ok()?),
        Operator::LShift => a.checked_mul(2_i64.checked_pow(b.try_into().ok()?)?),
        Operator::RShift => (b >= 0).then(|| a >> b.min(63)),
        Operator::BitAnd => Some(a & b),
        Operator::BitOr => Some(a | b),
        Operator::BitXor => Some(a ^ b),
        Operator::Div | Operator::MatMult => None,
    }
}

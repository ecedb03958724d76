//! Operations on values that are partly unknown.
//!
//! Law: whatever the unknowns are, the result describes what the lanes compute from them.

use std::hash::Hash;

use super::opcode::{Number, Type};
use super::origin::Origin;
use super::scalar::{Binary, ones};
use super::value::{Choice, Lanes, Term, Value, identity, those};

/// The result of the operation `name`, where all that is known is that equal operands give equal
/// results.
pub(super) fn opaque(name: impl Hash, bits: u32, lanes: Lanes, operands: &[&Value]) -> Value {
    let origin = operands.iter().fold(Origin::NONE, |origin, it| origin | it.origin);
    let is_known = operands.iter().all(|it| it.known(lanes) == lanes);
    let origin = if is_known { origin | Origin::NOT_COMPUTED } else { origin };
    match operands.iter().map(|it| it.uniform(lanes)).collect::<Option<Vec<_>>>() {
        Some(uniform) => Value::common(bits, identity((name, uniform)), origin),
        None => Value::unknown(bits, origin),
    }
}

/// An operation that no term survives.
pub(super) fn exact<const N: usize>(
    name: impl Hash,
    bits: u32,
    lanes: Lanes,
    operands: [&Value; N],
    compute: impl Fn([u64; N]) -> Option<u64>,
) -> Value {
    if operands.iter().all(|it| it.term.is_none()) {
        Value::of_numbers(bits, lanes, operands, compute)
    } else {
        opaque(name, bits, lanes, &operands)
    }
}

/// The operands have the width of `of`, but a shift's amount has 32 bits.
pub(super) fn binary(op: Binary, of: Type, lanes: Lanes, a: &Value, b: &Value) -> Value {
    let numbers = Value::of_numbers(of.bits, lanes, [a, b], |[a, b]| op.of(a, b, of));
    let live = lanes & !a.unknown & !b.unknown;
    let mut value = if live == 0 || a.term.is_none() && b.term.is_none() {
        numbers
    } else {
        let origin = a.origin | b.origin;
        let value = with_terms(op, of, live, [a, b], numbers);
        let value = value.unwrap_or_else(|| of_uniform(op, of, live, [a, b]));
        Value::with_unknown(value, !live).with_origin(origin)
    };
    // Anything times 0 is 0, so a false predicate decides an `and`.
    let absorbing = match op {
        Binary::And | Binary::Mul => Some(0),
        Binary::Or => Some(ones(of.bits)),
        _ => None,
    };
    if let Some(number) = absorbing.filter(|_| value.known(lanes) != lanes) {
        let absorbs = |it: &Value| those(it.known(lanes), |lane| it.number(lane) == number);
        let decided = absorbs(a) | absorbs(b);
        if decided == lanes || decided != 0 && value.term.is_none() {
            let (sides, constant) = ([decided, lanes & !decided], Value::constant(of.bits, number));
            let origin = value.origin;
            value = constant.or(&value, sides, Choice::Apart, Origin::NONE).with_origin(origin);
        }
    }
    if op == Binary::Sub && a.origin.has(Origin::SHARED) && b.origin.has(Origin::SHARED) {
        // The distance between two pointers is none, but adding it to one makes one again.
        value.origin |= Origin::MIXED;
    }
    if value.known(lanes) == lanes {
        value.origin = value.origin.targets();
    }
    value
}

/// Where some operand has a term. `numbers` is the operation on the numbers alone.
fn with_terms(
    op: Binary,
    of: Type,
    lanes: Lanes,
    [a, b]: [&Value; 2],
    numbers: Value,
) -> Option<Value> {
    let (zeros, valid) = (a.known_bits().min(b.known_bits()), a.valid_bits().min(b.valid_bits()));
    let name_of = |it: &Value| it.term.map_or(0, |term| term.name);
    let scaled = |term: Option<Term>, factor: u64, numbers: Value| {
        let (term, more) = (term?, factor.trailing_zeros());
        Some(numbers.plus_term(identity((term, factor)), term.zeros + more, term.valid + more))
    };
    match op {
        Binary::Add | Binary::Sub if b.term.is_none() => {
            Some(numbers.plus_term(name_of(a), zeros, valid))
        }
        Binary::Add if a.term.is_none() => Some(numbers.plus_term(name_of(b), zeros, valid)),
        Binary::Sub if a.term == b.term && valid == of.bits => Some(numbers),
        Binary::Add | Binary::Sub => {
            Some(numbers.plus_term(identity((op, a.term, b.term)), zeros, valid))
        }
        Binary::Mul if b.term.is_none() => scaled(a.term, b.as_constant(lanes)?, numbers),
        Binary::Mul if a.term.is_none() => scaled(b.term, a.as_constant(lanes)?, numbers),
        Binary::Shl => {
            let shift = b.as_constant(lanes)?.min(64) as u32;
            scaled(a.term, 1_u64.checked_shl(shift).unwrap_or(0), numbers)
        }
        Binary::Shr => {
            let (shift, zeros) = (b.as_constant(lanes)?.min(64) as u32, a.known_bits());
            let high = a.same_from(zeros, lanes).filter(|_| a.valid_bits() == of.bits);
            let name = identity((of, a.term, shift, high));
            if high.is_some() {
                let low = |[a]: [u64; 1]| Some((a & ones(zeros)).checked_shr(shift).unwrap_or(0));
                let low = Value::of_numbers(of.bits, lanes, [a], low);
                return Some(low.plus_term(name, zeros.saturating_sub(shift), of.bits));
            }
            Some(numbers.plus_term(name, zeros.checked_sub(shift)?, a.valid_bits() - shift))
        }
        Binary::And | Binary::Or | Binary::Xor => bitwise(op, of, lanes, [a, b], numbers),
        _ => None,
    }
}

/// The bits below both terms are known. Those above must be left alone, or be the same in all lanes.
fn bitwise(
    op: Binary,
    of: Type,
    lanes: Lanes,
    [a, b]: [&Value; 2],
    numbers: Value,
) -> Option<Value> {
    let (zeros, valid) = (a.known_bits().min(b.known_bits()), a.valid_bits().min(b.valid_bits()));
    let [high_a, high_b] = [a, b].map(|it| it.same_from(zeros, lanes));
    let low =
        || Value::of_numbers(of.bits, lanes, [&numbers], |[number]| Some(number & ones(zeros)));
    let all = ones(of.bits) >> zeros;
    for (varying, fixed, high) in [(a, b, high_b), (b, a, high_a)] {
        let (Some(term), None, Some(high)) = (varying.term, fixed.term, high) else { continue };
        match op {
            Binary::And if high == 0 => return Some(low()),
            Binary::And if high == all => return Some(numbers.plus_term(term.name, zeros, valid)),
            Binary::Or | Binary::Xor if high == 0 => {
                return Some(numbers.plus_term(term.name, zeros, valid));
            }
            // A mask of low bits is a remainder, which leaves the sum as it is below its top.
            Binary::And if (high + 1).is_power_of_two() && high_a.zip(high_b).is_none() => {
                return Some(numbers.plus_term(
                    term.name,
                    zeros,
                    valid.min(zeros + high.count_ones()),
                ));
            }
            _ => {}
        }
    }
    let (high_a, high_b) = high_a.zip(high_b)?;
    let own_zeros = |it: &Value, high: u64| it.known_bits().min(zeros + high.trailing_zeros());
    let (own_a, own_b) = (own_zeros(a, high_a), own_zeros(b, high_b));
    let zeros = if op == Binary::And { own_a.max(own_b) } else { zeros };
    Some(low().plus_term(identity((op, a.term, high_a, b.term, high_b)), zeros, valid))
}

/// The last resort, which keeps the trailing zeros of a product or a choice.
fn of_uniform(op: Binary, of: Type, lanes: Lanes, [a, b]: [&Value; 2]) -> Value {
    let value = opaque((op, of), of.bits, lanes, &[a, b]);
    let Some(term) = value.term else { return value };
    let own =
        |it: &Value| it.known_bits().min(it.same_from(0, lanes).map_or(0, u64::trailing_zeros));
    let zeros = match op {
        Binary::Mul => own(a) + own(b),
        Binary::Shl => own(a),
        Binary::Min | Binary::Max | Binary::Rem => own(a).min(own(b)),
        _ => 0,
    };
    value.plus_term(term.name, zeros, of.bits)
}

/// An integer of type `from` in `bits` bits.
pub(super) fn converted(value: &Value, from: Type, bits: u32, lanes: Lanes) -> Value {
    let value = value.cut(from.bits.min(bits), lanes);
    if bits > from.bits {
        value.extended(bits, lanes, from.number == Number::Signed)
    } else {
        value
    }
}

/// `first` where `condition` holds, and elsewhere `second`.
pub(super) fn selected(condition: &Value, lanes: Lanes, first: &Value, second: &Value) -> Value {
    let Split { yes, no, together } = Split::new(condition, lanes);
    match (yes, no) {
        (_, 0) => first.clone(),
        (0, _) => second.clone(),
        _ => {
            let choice = together.map_or(Choice::Apart, Choice::Together);
            second.or(first, [no, yes], choice, condition.origin.causes())
        }
    }
}

/// The lanes for which a predicate may hold, and those for which it may not.
pub(super) struct Split {
    pub yes: Lanes,
    pub no: Lanes,
    /// If it is unknown but the same for all, a name for it.
    pub together: Option<u64>,
}

impl Split {
    pub fn new(condition: &Value, lanes: Lanes) -> Split {
        let known = condition.known(lanes);
        let holds = those(known, |lane| condition.number(lane) & 1 == 1);
        let together = condition.term.and_then(|_| condition.uniform(lanes)).map(identity);
        Split { yes: holds | lanes & !known, no: lanes & !holds, together }
    }
}

impl Value {
    fn with_unknown(mut self, lanes: Lanes) -> Value {
        self.unknown |= lanes;
        self
    }
}

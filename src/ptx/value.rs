//! What is known of one register across a warp.
//!
//! Each lane holds a number, or is unknown. On top of the numbers there may be one unknown *term*
//! that all lanes share, such as `%ctaid.x * 512`. Adding it to an address only rotates the banks,
//! so the cost stands. A value speaks only for the lanes that were active when it was made.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use super::origin::Origin;
use super::scalar::ones;
use crate::hardware::WARP_LANES;

/// One bit for each lane.
pub(super) type Lanes = u32;

pub(super) fn each(mut lanes: Lanes) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then(|| lanes.trailing_zeros() as usize);
        lanes &= lanes.wrapping_sub(1);
        lane
    })
}

pub(super) fn those(lanes: Lanes, holds: impl Fn(usize) -> bool) -> Lanes {
    each(lanes).fold(0, |chosen, lane| chosen | Lanes::from(holds(lane)) << lane)
}

/// A name for an unknown, from what it is computed of. The same computation gives the same name.
pub(super) fn identity(of: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Term {
    /// Terms with one name are equal.
    pub name: u64,
    /// It is a multiple of 2 to this power.
    pub zeros: u32,
    /// The low bits in which number plus term is the value. Above them, lanes may have wrapped
    /// round differently.
    pub valid: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Numbers {
    Same(u64),
    Each(Rc<[u64; WARP_LANES]>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Value {
    numbers: Numbers,
    pub bits: u32,
    pub unknown: Lanes,
    pub term: Option<Term>,
    pub origin: Origin,
}

/// How lanes come to have one of two values.
#[derive(Clone, Copy)]
pub(super) enum Choice {
    /// All have the first or all have the second. The name is that of the choice.
    Together(u64),
    Apart,
}

impl Value {
    /// Of a register that nothing has written.
    pub const UNSET: Value = Value::unknown(0, Origin::UNSET);

    pub const fn unknown(bits: u32, origin: Origin) -> Value {
        Value { numbers: Numbers::Same(0), bits, unknown: Lanes::MAX, term: None, origin }
    }

    pub fn constant(bits: u32, number: u64) -> Value {
        let numbers = Numbers::Same(number & ones(bits));
        Value { numbers, bits, unknown: 0, term: None, origin: Origin::NONE }
    }

    /// Unknown, but the same in all lanes.
    pub fn common(bits: u32, name: u64, origin: Origin) -> Value {
        Value { origin, ..Value::constant(bits, 0) }.plus_term(name, 0, bits)
    }

    /// Unknown in the lanes that are left out, and in those for which there is no number.
    pub fn by_lane(bits: u32, lanes: Lanes, number: impl Fn(usize) -> Option<u64>) -> Value {
        let (mut numbers, mut unknown) = ([0; WARP_LANES], !lanes);
        for lane in each(lanes) {
            match number(lane) {
                Some(number) => numbers[lane] = number & ones(bits),
                None => unknown |= 1 << lane,
            }
        }
        let first = each(!unknown).next().map_or(0, |lane| numbers[lane]);
        let is_same = each(!unknown).all(|lane| numbers[lane] == first);
        let numbers = if is_same { Numbers::Same(first) } else { Numbers::Each(Rc::new(numbers)) };
        Value { numbers, unknown, ..Value::constant(bits, 0) }
    }

    /// `compute` of the operands' numbers, with their terms left aside.
    pub fn of_numbers<const N: usize>(
        bits: u32,
        lanes: Lanes,
        operands: [&Value; N],
        compute: impl Fn([u64; N]) -> Option<u64>,
    ) -> Value {
        let unknown = operands.iter().fold(!lanes, |unknown, it| unknown | it.unknown);
        let origin = operands.iter().fold(Origin::NONE, |origin, it| origin | it.origin);
        let at = |lane| compute(operands.map(|it| it.number(lane)));
        let value = if operands.iter().all(|it| matches!(it.numbers, Numbers::Same(_))) {
            let constant = |number| Value { unknown, ..Value::constant(bits, number) };
            at(0).map_or(Value::unknown(bits, origin), constant)
        } else {
            Value::by_lane(bits, !unknown, at)
        };
        let is_open = value.unknown != unknown;
        value.with_origin(if is_open { origin | Origin::NOT_COMPUTED } else { origin })
    }

    pub fn with_origin(self, origin: Origin) -> Value {
        Value { origin, ..self }
    }

    /// In place of any that it has.
    pub fn plus_term(self, name: u64, zeros: u32, valid: u32) -> Value {
        let valid = valid.min(self.bits);
        let term = Term { name, zeros: zeros.min(valid), valid };
        Value { term: (term.zeros < self.bits).then_some(term), ..self }
    }

    pub fn number(&self, lane: usize) -> u64 {
        match &self.numbers {
            Numbers::Same(number) => *number,
            Numbers::Each(numbers) => numbers[lane],
        }
    }

    /// The low bits that no term touches.
    pub fn known_bits(&self) -> u32 {
        self.term.map_or(self.bits, |term| term.zeros)
    }

    pub fn valid_bits(&self) -> u32 {
        self.term.map_or(self.bits, |term| term.valid)
    }

    /// Those of `lanes` whose number is all of the value.
    pub fn known(&self, lanes: Lanes) -> Lanes {
        if self.term.is_some() { 0 } else { lanes & !self.unknown }
    }

    /// The number from bit `low` up, if `lanes` have the same.
    pub fn same_from(&self, low: u32, lanes: Lanes) -> Option<u64> {
        let high = |lane| self.number(lane).checked_shr(low).unwrap_or(0);
        let first = high(each(lanes).next()?);
        let is_same =
            matches!(self.numbers, Numbers::Same(_)) || each(lanes).all(|it| high(it) == first);
        (is_same && self.unknown & lanes == 0).then_some(first)
    }

    /// What identifies the value, if it is the same in all of `lanes`.
    pub fn uniform(&self, lanes: Lanes) -> Option<(u64, Option<Term>)> {
        self.same_from(0, lanes)
            .filter(|_| self.valid_bits() == self.bits)
            .map(|it| (it, self.term))
    }

    pub fn as_constant(&self, lanes: Lanes) -> Option<u64> {
        self.same_from(0, lanes).filter(|_| self.term.is_none())
    }

    /// The same value in fewer bits, or with zeros above it in more.
    pub fn cut(&self, bits: u32, lanes: Lanes) -> Value {
        if bits == self.bits {
            return self.clone();
        }
        let cut = Value::of_numbers(bits, lanes, [self], |[number]| Some(number));
        match self.term {
            Some(_) if bits > self.bits => self.extended(bits, lanes, false),
            Some(Term { name, zeros, valid }) => cut.plus_term(name, zeros, valid),
            None => cut,
        }
    }

    /// In more bits, with copies of the sign above it or with zeros.
    pub fn extended(&self, bits: u32, lanes: Lanes, is_signed: bool) -> Value {
        let sign = |number: u64| is_signed && number >> (self.bits.max(1) - 1) == 1;
        let widen =
            |[number]: [u64; 1]| Some(number | if sign(number) { !ones(self.bits) } else { 0 });
        let wide = Value::of_numbers(bits, lanes, [self], widen);
        let Some(term @ Term { zeros, valid, .. }) = self.term else { return wide };
        // Lanes that agree above the term's zeros wrap round together.
        let high = self.same_from(zeros, lanes & !self.unknown).filter(|_| valid == self.bits);
        let valid = if high.is_some() { bits } else { valid };
        wide.plus_term(identity((term, high, is_signed)), zeros, valid)
    }

    /// The value where `lanes[0]` may have `self` and `lanes[1]` may have `other`. `why` is what
    /// the choice depends on.
    pub fn or(&self, other: &Value, lanes: [Lanes; 2], choice: Choice, why: Origin) -> Value {
        let [own, others] = lanes;
        if self == other {
            return self.clone();
        }
        // A program that is right does not use what it has not written.
        for (unset, set, lanes) in [(self, other, others), (other, self, own)] {
            if *unset == Value::UNSET {
                return Value { unknown: set.unknown | !lanes, ..set.clone() };
            }
        }
        let (bits, origin) = (self.bits.max(other.bits), self.origin.or(other.origin));
        let unknown = self.unknown & own | other.unknown & others | !(own | others);
        let both = own & others & !unknown;
        let gap = |lane| other.number(lane).wrapping_sub(self.number(lane)) & ones(bits);
        let (differing, has_same_term) =
            (those(both, |lane| gap(lane) != 0), self.term == other.term);
        let blend = |lanes: Lanes, gap: u64| {
            let number = |lane: usize| match own >> lane & 1 {
                1 => self.number(lane),
                _ => other.number(lane).wrapping_sub(gap),
            };
            Value::by_lane(bits, lanes & !unknown, |lane| Some(number(lane)))
        };
        if self.bits != other.bits && (self.term.is_some() || other.term.is_some()) {
            return Value::unknown(bits, origin | why);
        } else if has_same_term && differing == 0 {
            return Value { term: self.term, origin, ..blend(Lanes::MAX, 0) };
        }
        let first_gap = each(both).next().map_or(0, gap);
        match choice {
            Choice::Together(name) if each(both).all(|lane| gap(lane) == first_gap) => {
                let zeros =
                    self.known_bits().min(other.known_bits()).min(first_gap.trailing_zeros());
                let name = identity((name, self.term, other.term, first_gap));
                let valid = self.valid_bits().min(other.valid_bits());
                blend(Lanes::MAX, first_gap).plus_term(name, zeros, valid)
            }
            _ if has_same_term => Value { term: self.term, ..blend(!differing, 0) },
            // One term cannot serve both sides, so only the lanes of one stay known.
            _ if self.term.is_none() => blend(own & !others, 0),
            _ => Value { term: other.term, ..blend(others & !own, 0) },
        }
        .with_origin(origin | why)
    }
}

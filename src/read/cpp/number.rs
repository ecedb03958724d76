//! C++'s integers: their types, conversions and arithmetic, on a 64-bit host or a GPU.

use std::fmt;

use crate::algebra::{AlgebraError, Int};
use crate::hardware::ElementType;
use crate::source::{Diagnostic, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Bool,
    /// Plain `char`, whose sign depends on the host.
    Char,
    Byte,
    Short,
    Int,
    Long,
    LongLong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct IntType {
    rank: Rank,
    pub is_signed: bool,
}

/// The words of which the built-in integer types are made.
pub(super) const INTEGER_WORDS: &[&str] =
    &["unsigned", "signed", "long", "short", "int", "char", "bool"];

/// Whether this is one of those words, or the standard library's name of an integer type.
pub(super) fn names_integer(word: &str) -> bool {
    INTEGER_WORDS.contains(&word) || IntType::named(word).is_some()
}

/// The refusal of a result that would differ if a number of unknown type were unsigned.
pub(super) fn may_be_unsigned() -> Diagnostic {
    Diagnostic::new("cute-viz cannot tell whether this arithmetic is unsigned").help(super::WAYS_ON)
}

impl IntType {
    pub const BOOL: IntType = IntType { rank: Rank::Bool, is_signed: false };
    pub const INT: IntType = IntType { rank: Rank::Int, is_signed: true };
    pub const UNSIGNED: IntType = IntType { rank: Rank::Int, is_signed: false };
    pub const LONG: IntType = IntType { rank: Rank::Long, is_signed: true };
    pub const SIZE: IntType = IntType { rank: Rank::Long, is_signed: false };

    /// `unsigned long long` and its kin.
    pub fn of_words(words: &[&str]) -> IntType {
        let has = |word| words.contains(&word);
        let rank = match words.iter().filter(|word| **word == "long").count() {
            _ if has("bool") => return IntType::BOOL,
            _ if has("char") && words.len() == 1 => Rank::Char,
            _ if has("char") => Rank::Byte,
            _ if has("short") => Rank::Short,
            0 => Rank::Int,
            1 => Rank::Long,
            _ => Rank::LongLong,
        };
        IntType { rank, is_signed: !has("unsigned") }
    }

    /// The standard library's names.
    pub fn named(name: &str) -> Option<IntType> {
        let rank = match name.strip_prefix('u').unwrap_or(name) {
            "int8_t" => Rank::Byte,
            "int16_t" => Rank::Short,
            "int32_t" => Rank::Int,
            "int64_t" | "intptr_t" | "ptrdiff_t" => Rank::Long,
            // Every CUDA source has these from `sys/types.h`.
            "short" if name == "ushort" => Rank::Short,
            "int" if name == "uint" => Rank::Int,
            "long" if name == "ulong" => Rank::Long,
            _ => return (name == "size_t").then_some(IntType::SIZE),
        };
        Some(IntType { rank, is_signed: !name.starts_with('u') })
    }

    /// The first type that holds a literal, of those that its suffix and its base allow.
    pub fn of_literal(value: u64, suffix: &str, is_decimal: bool) -> Option<IntType> {
        let is_unsigned = suffix.contains(['u', 'U']);
        let ranks = [Rank::Int, Rank::Long, Rank::LongLong];
        let ranks = ranks.into_iter().skip(suffix.matches(['l', 'L']).count());
        ranks
            .flat_map(|rank| [true, false].map(|is_signed| IntType { rank, is_signed }))
            .filter(|it| if it.is_signed { !is_unsigned } else { is_unsigned || !is_decimal })
            .find(|it| it.holds(value.into()))
    }

    pub fn bits(self) -> u32 {
        match self.rank {
            Rank::Bool | Rank::Char | Rank::Byte => 8,
            Rank::Short => 16,
            Rank::Int => 32,
            Rank::Long | Rank::LongLong => 64,
        }
    }

    pub fn element(self) -> Option<ElementType> {
        ElementType::named(&self.to_string())
    }

    pub fn holds(self, value: i128) -> bool {
        self.wrapped(value) == value
    }

    fn wrapped(self, value: i128) -> i128 {
        let spare = 128 - self.bits();
        match self.rank {
            Rank::Bool => (value != 0).into(),
            _ if self.is_signed => (value << spare) >> spare,
            _ => (((value as u128) << spare) >> spare) as i128,
        }
    }

    fn promoted(self) -> IntType {
        if self.rank < Rank::Int { IntType::INT } else { self }
    }

    /// The type in which two operands meet.
    pub fn common(self, other: IntType) -> IntType {
        let [a, b] = [self, other].map(IntType::promoted);
        let is_signed = [a, b].iter().all(|it| it.is_signed || it.bits() < a.bits().max(b.bits()));
        IntType { rank: a.rank.max(b.rank), is_signed }
    }
}

impl fmt::Display for IntType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.rank {
            Rank::Bool => f.write_str("bool"),
            _ => write!(f, "{}int{}_t", if self.is_signed { "" } else { "u" }, self.bits()),
        }
    }
}

/// How much is known of a number's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Typing {
    Exact,
    /// Only what it is in arithmetic, as for an enumerator.
    Promoted,
    /// It comes from CuTe, whose model here keeps no types. It is computed in 64 bits.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Number {
    pub value: i128,
    pub ty: IntType,
    pub typing: Typing,
}

pub(super) const COMPARISONS: &[&str] = &["==", "!=", "<", ">", "<=", ">="];

impl Number {
    /// The value must fit the type.
    pub fn new(value: impl Into<i128>, ty: IntType) -> Number {
        Number { value: value.into(), ty, typing: Typing::Exact }
    }

    pub fn truth(holds: bool) -> Number {
        Number::new(holds, IntType::BOOL)
    }

    /// A static integer is an `int` in arithmetic, if it fits one.
    pub fn of_int(int: Int) -> Number {
        if int.is_static() && IntType::INT.holds(int.value().into()) {
            Number { typing: Typing::Promoted, ..Number::new(int.value(), IntType::INT) }
        } else {
            Number { typing: Typing::Unknown, ..Number::new(int.value(), IntType::LONG) }
        }
    }

    pub fn to_i64(self) -> Result<i64> {
        i64::try_from(self.value)
            .map_err(|_| Diagnostic::new(format!("{} overflows 64 signed bits", self.value)))
    }

    /// Whether arithmetic with it can wrap round.
    pub fn is_unsigned(self) -> bool {
        !self.ty.promoted().is_signed
    }

    pub fn converted(self, ty: IntType) -> Result<Number> {
        let value = ty.wrapped(self.value);
        if ty.rank == Rank::Char && value < 0 {
            return Err(Diagnostic::new(format!("{} as a `char` depends on the host", self.value)));
        }
        Ok(Number::new(value, ty))
    }

    pub fn unary(self, operator: &str) -> Result<Number> {
        let zero = Number { value: 0, ..self };
        match operator {
            "!" => Ok(Number::truth(self.value == 0)),
            "-" => zero.binary("-", self),
            "~" => self.binary("^", Number::new(-1, IntType::INT)),
            _ => zero.binary("+", self),
        }
    }

    /// The type of `self operator other`, as a number whose value means nothing.
    pub fn result_type(self, operator: &str, other: Number) -> Number {
        let other = if matches!(operator, "<<" | ">>") { self } else { other };
        if COMPARISONS.contains(&operator) || matches!(operator, "&&" | "||") {
            Number::truth(false)
        } else if [self, other].iter().any(|it| it.typing == Typing::Unknown) {
            Number::of_int(Int::runtime(0))
        } else {
            Number::new(0, self.ty.common(other.ty))
        }
    }

    pub fn binary(self, operator: &'static str, other: Number) -> Result<Number> {
        let result = self.result_type(operator, other);
        let is_shift = matches!(operator, "<<" | ">>");
        let ty = if result.ty == IntType::BOOL { self.ty.common(other.ty) } else { result.ty };
        let (a, b) =
            (ty.wrapped(self.value), if is_shift { other.value } else { ty.wrapped(other.value) });
        let overflow = || {
            let message = format!("{a} {operator} {b} overflows {ty}");
            Diagnostic::new(message).help("C++ leaves that undefined; use a wider type")
        };
        let value = match operator {
            "/" | "%" if b == 0 => {
                return Err(
                    AlgebraError::DivisionByZero { numerator: Int::runtime(a as i64) }.into()
                );
            }
            _ if is_shift && !(0..ty.bits().into()).contains(&b) => return Err(overflow()),
            "+" => a + b,
            "-" => a - b,
            "*" => a.wrapping_mul(b),
            "/" => a / b,
            "%" => a % b,
            // A shift may reach the sign bit, and go no further.
            "<<" if ty.is_signed
                && result.typing == Typing::Exact
                && (a << b) >> ty.bits() == 0 =>
            {
                ty.wrapped(a << b)
            }
            "<<" => a << b,
            ">>" => a >> b,
            "&" => a & b,
            "|" => a | b,
            "^" => a ^ b,
            "==" => (a == b).into(),
            "!=" => (a != b).into(),
            "<" => (a < b).into(),
            ">" => (a > b).into(),
            "<=" => (a <= b).into(),
            ">=" => (a >= b).into(),
            "&&" => (a != 0 && b != 0).into(),
            _ => (a != 0 || b != 0).into(),
        };
        if result.ty.is_signed && !result.ty.holds(value) {
            return Err(overflow());
        }
        Ok(Number { value: result.ty.wrapped(value), ..result })
    }
}

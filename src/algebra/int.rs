//! An integer that knows whether the C++ compiler knows it.

use std::{fmt, ops};

use super::{AlgebraError, Result};

/// An integer with its mark: static (`_8`, part of a C++ type) or run-time (`8`).
///
/// CuTe simplifies only what is static, so the mark decides the form of every result. The
/// arithmetic operators are checked, and so return a `Result`. A result is static when both
/// operands are, or when one static operand settles it alone, as in `_0 * n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Int {
    value: i64,
    is_static: bool,
}

impl Int {
    pub(crate) const ZERO: Int = Int::fixed(0);
    pub(crate) const ONE: Int = Int::fixed(1);

    /// A static integer, which CuTe prints as `_8`.
    pub const fn fixed(value: i64) -> Self {
        Self::marked(value, true)
    }

    /// A run-time integer, which CuTe prints as `8`.
    pub const fn runtime(value: i64) -> Self {
        Self::marked(value, false)
    }

    pub(crate) const fn marked(value: i64, is_static: bool) -> Self {
        Self { value, is_static }
    }

    /// The number, whatever its mark.
    pub const fn value(self) -> i64 {
        self.value
    }

    /// Whether the number is known at compile time.
    pub const fn is_static(self) -> bool {
        self.is_static
    }

    /// Whether this is `value` and the compiler knows it.
    pub(crate) fn is(self, value: i64) -> bool {
        self == Self::fixed(value)
    }

    /// The number, for a place where CuTe needs it as a template argument.
    pub(crate) fn require_static(self, operation: &'static str) -> Result<i64> {
        if self.is_static {
            Ok(self.value)
        } else {
            Err(AlgebraError::NotStatic { operation, value: self })
        }
    }

    /// A result that depends on both `self` and `other`.
    pub(crate) fn joined(self, other: Int, value: i64) -> Int {
        Self::marked(value, self.is_static && other.is_static)
    }

    fn checked(self, operator: &'static str, other: Int, value: Option<i64>) -> Result<Int> {
        match value {
            Some(value) => Ok(self.joined(other, value)),
            None => Err(AlgebraError::Overflow { left: self.value, operator, right: other.value }),
        }
    }

    pub(crate) fn abs(self) -> Result<Int> {
        if self.value < 0 { -self } else { Ok(self) }
    }

    pub(crate) fn signum(self) -> Int {
        Self::marked(self.value.signum(), self.is_static)
    }

    pub(crate) fn min(self, other: Int) -> Int {
        self.joined(other, self.value.min(other.value))
    }

    pub(crate) fn max(self, other: Int) -> Int {
        self.joined(other, self.value.max(other.value))
    }

    /// Euclid's algorithm on C++'s truncating remainder, so a negative operand can leave its sign.
    pub(crate) fn gcd(self, other: Int) -> Int {
        let (mut divisor, mut dividend) = (self.value, other.value);
        while divisor != 0 {
            (divisor, dividend) = (dividend.wrapping_rem(divisor), divisor);
        }
        self.joined(other, dividend)
    }

    pub(crate) fn ceil_div(self, other: Int) -> Result<Int> {
        ((self + other)? - Int::ONE)? / other
    }

    /// A division that must be exact, which CuTe can check only for static operands.
    pub(crate) fn exact_div(self, other: Int) -> Result<Int> {
        let quotient = (self / other)?;
        if self.is_static && other.is_static && self.value % other.value != 0 {
            return Err(AlgebraError::InexactDivision { numerator: self, denominator: other });
        }
        Ok(self.joined(other, quotient.value))
    }

    pub(crate) fn product(factors: impl IntoIterator<Item = Int>) -> Result<Int> {
        factors.into_iter().try_fold(Int::ONE, |product, factor| product * factor)
    }
}

impl ops::Add for Int {
    type Output = Result<Int>;
    fn add(self, other: Int) -> Result<Int> {
        self.checked("+", other, self.value.checked_add(other.value))
    }
}

impl ops::Sub for Int {
    type Output = Result<Int>;
    fn sub(self, other: Int) -> Result<Int> {
        self.checked("-", other, self.value.checked_sub(other.value))
    }
}

impl ops::Neg for Int {
    type Output = Result<Int>;
    fn neg(self) -> Result<Int> {
        Int::ZERO - self
    }
}

impl ops::Mul for Int {
    type Output = Result<Int>;
    fn mul(self, other: Int) -> Result<Int> {
        if self.is(0) || other.is(0) {
            return Ok(Int::ZERO);
        }
        self.checked("*", other, self.value.checked_mul(other.value))
    }
}

impl ops::Div for Int {
    type Output = Result<Int>;
    fn div(self, other: Int) -> Result<Int> {
        match other.value {
            _ if self.is(0) && !other.is_static => Ok(Int::ZERO),
            0 => Err(AlgebraError::DivisionByZero { numerator: self }),
            _ => self.checked("/", other, self.value.checked_div(other.value)),
        }
    }
}

impl ops::Rem for Int {
    type Output = Result<Int>;
    fn rem(self, other: Int) -> Result<Int> {
        match other.value {
            _ if other.is(1) || other.is(-1) || (self.is(0) && !other.is_static) => Ok(Int::ZERO),
            0 => Err(AlgebraError::DivisionByZero { numerator: self }),
            _ => self.checked("%", other, self.value.checked_rem(other.value)),
        }
    }
}

impl ops::BitAnd for Int {
    type Output = Int;
    fn bitand(self, other: Int) -> Int {
        if self.is(0) || other.is(0) {
            Int::ZERO
        } else {
            self.joined(other, self.value & other.value)
        }
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.is_static { "_" } else { "" }, self.value)
    }
}

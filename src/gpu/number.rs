//! The types that tensor cores multiply, and small whole numbers in each of them.

use crate::hardware::ElementType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Number {
    /// As PTX spells it, which is also one of its names as an element.
    pub name: &'static str,
    pub bits: usize,
    form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Signed,
    Unsigned,
    /// With the bits of its exponent, and those of its fraction that a tensor core reads.
    Float(usize, usize),
}

const fn number(name: &'static str, bits: usize, form: Form) -> Number {
    Number { name, bits, form }
}

/// The first of each width stands for any other type of that width.
const OPERANDS: [Number; 11] = [
    number("f16", 16, Form::Float(5, 10)),
    number("bf16", 16, Form::Float(8, 7)),
    number("tf32", 32, Form::Float(8, 10)),
    Number::F64,
    number("u8", 8, Form::Unsigned),
    number("s8", 8, Form::Signed),
    number("e4m3", 8, Form::Float(4, 3)),
    number("e5m2", 8, Form::Float(5, 2)),
    number("u4", 4, Form::Unsigned),
    number("s4", 4, Form::Signed),
    number("b1", 1, Form::Unsigned),
];

impl Number {
    const F64: Number = number("f64", 64, Form::Float(11, 52));

    pub fn of(element: &ElementType) -> Option<Number> {
        OPERANDS.into_iter().find(|it| ElementType::named(it.name).as_ref() == Some(element))
    }

    /// Where a tile's type says no more than its width, any of that width will do.
    pub fn like(element: &ElementType) -> Option<Number> {
        let as_wide = || OPERANDS.into_iter().find(|it| it.bits as i64 == element.bits());
        Number::of(element).or_else(as_wide)
    }

    pub fn is_float(self) -> bool {
        matches!(self.form, Form::Float(..))
    }

    /// The type in which products of this one are summed.
    pub fn sum(self) -> Number {
        match self.form {
            _ if self == Number::F64 => self,
            Form::Float(..) => number("f32", 32, Form::Float(8, 23)),
            _ => number("s32", 32, Form::Signed),
        }
    }

    /// Every whole number of this many bits is exact in the type and in its sum.
    pub fn exact_bits(self) -> usize {
        match self.form {
            Form::Float(_, fraction) => (fraction + 1).min(32),
            Form::Signed => self.bits - 1,
            Form::Unsigned => self.bits,
        }
    }

    /// `value` must be one that the type has, and not subnormal.
    pub fn encode(self, value: f64) -> u64 {
        let Form::Float(exponent_bits, _) = self.form else {
            return value as i64 as u64 & ones(self.bits);
        };
        if value == 0.0 || !value.is_finite() {
            return if value == 0.0 { 0 } else { ones(self.bits) };
        }
        let (wide, stored) = (value.to_bits(), self.bits - 1 - exponent_bits);
        let exponent = ((wide >> 52 & ones(11)) + ones(exponent_bits - 1)).saturating_sub(1023);
        (wide >> 63) << (self.bits - 1) | exponent << stored | (wide & ones(52)) >> (52 - stored)
    }

    /// The largest exponent reads as not a number, which is what poison is in every float.
    pub fn decode(self, raw: u64) -> f64 {
        let is_negative = raw >> (self.bits - 1) == 1;
        match self.form {
            Form::Signed if is_negative => raw as f64 - (1_u64 << self.bits) as f64,
            Form::Signed | Form::Unsigned => raw as f64,
            Form::Float(exponent_bits, fraction_bits) => {
                let stored = self.bits - 1 - exponent_bits;
                let exponent = raw >> stored & ones(exponent_bits);
                if exponent == ones(exponent_bits) {
                    return f64::NAN;
                }
                let fraction = (raw & ones(stored)) >> (stored - fraction_bits);
                let digits = fraction | u64::from(exponent > 0) << fraction_bits;
                let scale = exponent.max(1) as i32 - ones(exponent_bits - 1) as i32;
                let size = digits as f64 * 2_f64.powi(scale - fraction_bits as i32);
                if is_negative { -size } else { size }
            }
        }
    }
}

pub(super) fn ones(bits: usize) -> u64 {
    u64::MAX >> (64 - bits)
}

/// The cell at `place` among cells of `bits` bits, which are packed from the low end of each byte.
pub(super) fn cell(bytes: &[u8], place: usize, bits: usize) -> u64 {
    let first = place * bits;
    let span = &bytes[first / 8..(first + bits).div_ceil(8)];
    span.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)) >> (first % 8) & ones(bits)
}

pub(super) fn set_cell(bytes: &mut [u8], place: usize, bits: usize, value: u64) {
    let first = place * bits;
    let [mask, value] = [ones(bits), value].map(|word| (word << (first % 8)).to_le_bytes());
    for (at, byte) in bytes[first / 8..(first + bits).div_ceil(8)].iter_mut().enumerate() {
        *byte = *byte & !mask[at] | value[at] & mask[at];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_numbers_have_their_known_bits() {
        let named = |name| Number::of(&ElementType::named(name).unwrap()).unwrap();
        for (name, value, raw) in [
            ("f16", 2047.0, 0x67ff),
            ("bf16", 3.0, 0x4040),
            ("tf32", 1025.0, u64::from(1025_f32.to_bits())),
            ("f64", 5.0, 5_f64.to_bits()),
            ("e4m3", 15.0, 0x57),
            ("e5m2", 7.0, 0x47),
            ("s4", -1.0, 0xf),
        ] {
            assert_eq!((named(name).encode(value), named(name).decode(raw)), (raw, value));
        }
    }

    #[test]
    fn every_digit_is_exact_in_its_type_and_in_the_sum() {
        for number in OPERANDS {
            for digit in (0..=ones(number.exact_bits())).rev().take(4096).map(|it| it as f64) {
                for it in [number, number.sum()] {
                    assert_eq!(it.decode(it.encode(digit)), digit, "{}", it.name);
                }
            }
        }
    }
}

//! What one lane computes from numbers that are known. Each is held in the low bits of a `u64`.

use std::cmp::Ordering;

use super::opcode::{Number, Type};

/// The lowest `bits` bits.
pub(super) fn ones(bits: u32) -> u64 {
    u64::MAX.checked_shl(bits).map_or(u64::MAX, |high| !high)
}

/// The number that `bits` of this type stand for.
pub(super) fn widened(bits: u64, of: Type) -> i128 {
    let unused = 128 - of.bits;
    let shifted = i128::from(bits) << unused;
    if of.number == Number::Signed {
        shifted >> unused
    } else {
        (shifted as u128 >> unused) as i128
    }
}

fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Binary {
    Add,
    Sub,
    Mul,
    MulHigh,
    Div,
    Rem,
    Min,
    Max,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

impl Binary {
    pub fn named(name: &str) -> Option<Binary> {
        Some(match name {
            "add" => Binary::Add,
            "sub" => Binary::Sub,
            "div" => Binary::Div,
            "rem" => Binary::Rem,
            "min" => Binary::Min,
            "max" => Binary::Max,
            "and" => Binary::And,
            "or" => Binary::Or,
            "xor" => Binary::Xor,
            "shl" => Binary::Shl,
            "shr" => Binary::Shr,
            _ => return None,
        })
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Binary::Shl | Binary::Shr)
    }

    /// Nothing where PTX leaves the result open.
    pub fn of(self, left: u64, right: u64, of: Type) -> Option<u64> {
        let (a, b, shift) = (widened(left, of), widened(right, of), right.min(64));
        let result = match self {
            Binary::Add => a + b,
            Binary::Sub => a - b,
            Binary::Mul => a.wrapping_mul(b),
            Binary::MulHigh => a.wrapping_mul(b) >> of.bits,
            Binary::Div => a.checked_div(b)?,
            Binary::Rem => a.checked_rem(b)?,
            Binary::Min => a.min(b),
            Binary::Max => a.max(b),
            Binary::And => a & b,
            Binary::Or => a | b,
            Binary::Xor => a ^ b,
            Binary::Shl => a << shift,
            Binary::Shr => a >> shift,
        };
        Some(result as u64 & ones(of.bits))
    }
}

/// A comparison, as the outcomes for which it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Test {
    /// For less, equal, greater and unordered.
    holds: [bool; 4],
    is_unsigned: bool,
    flushes: bool,
}

impl Test {
    pub fn named(name: &str, flushes: bool) -> Option<Test> {
        let (order, is_unordered) = name.strip_suffix('u').map_or((name, false), |it| (it, true));
        let [less, equal, greater] = match order {
            "eq" => [false, true, false],
            "ne" => [true, false, true],
            "lt" | "lo" => [true, false, false],
            "le" | "ls" => [true, true, false],
            "gt" | "hi" => [false, false, true],
            "ge" | "hs" => [false, true, true],
            "num" => [true; 3],
            "nan" => [false; 3],
            _ => return None,
        };
        let holds = [less, equal, greater, is_unordered || name == "nan"];
        Some(Test { holds, is_unsigned: matches!(name, "lo" | "ls" | "hi" | "hs"), flushes })
    }

    /// As `x < 0` and `x >= 0` do.
    pub fn with_zero_reads_only_sign(self, of: Type) -> bool {
        let [less, equal, greater, _] = self.holds;
        of.number == Number::Signed && !self.is_unsigned && less != equal && equal == greater
    }

    pub fn of(self, left: u64, right: u64, of: Type) -> bool {
        let flushed = |it: f32| if self.flushes && it.is_subnormal() { 0.0 } else { it };
        let order = match (of.number, of.bits) {
            (Number::Float, 32) => flushed(single(left)).partial_cmp(&flushed(single(right))),
            (Number::Float, _) => f64::from_bits(left).partial_cmp(&f64::from_bits(right)),
            _ if self.is_unsigned => Some(left.cmp(&right)),
            _ => Some(widened(left, of).cmp(&widened(right, of))),
        };
        self.holds[match order {
            Some(Ordering::Less) => 0,
            Some(Ordering::Equal) => 1,
            Some(Ordering::Greater) => 2,
            None => 3,
        }]
    }
}

/// The operations that need all their operands to be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Scalar {
    Abs,
    CountOnes,
    LeadingZeros,
    Reverse,
    HighestBit {
        as_shift: bool,
    },
    Mask {
        clamps: bool,
    },
    Funnel {
        is_left: bool,
        clamps: bool,
    },
    Permute,
    Logic,
    Product24,
    Sum24,
    /// `dp4a`, or `dp2a` from this byte of its second operand.
    Dot {
        parts: u32,
        first_byte: u32,
    },
    ToFloat,
    ToInteger {
        floors: bool,
    },
    FloatProduct,
    FusedSum,
}

impl Scalar {
    pub fn named(name: &str, modifiers: &[&str]) -> Option<Scalar> {
        Some(match (name, modifiers) {
            ("abs", []) => Scalar::Abs,
            ("popc", []) => Scalar::CountOnes,
            ("clz", []) => Scalar::LeadingZeros,
            ("brev", []) => Scalar::Reverse,
            ("bfind", [] | ["shiftamt"]) => Scalar::HighestBit { as_shift: !modifiers.is_empty() },
            ("bmsk", [mode @ ("clamp" | "wrap")]) => Scalar::Mask { clamps: *mode == "clamp" },
            ("shf", [side @ ("l" | "r"), mode @ ("clamp" | "wrap")]) => {
                Scalar::Funnel { is_left: *side == "l", clamps: *mode == "clamp" }
            }
            ("prmt", []) => Scalar::Permute,
            ("lop3", []) => Scalar::Logic,
            ("mul24", ["lo"]) => Scalar::Product24,
            ("mad24", ["lo"]) => Scalar::Sum24,
            ("dp4a", []) => Scalar::Dot { parts: 4, first_byte: 0 },
            ("dp2a", ["lo"]) => Scalar::Dot { parts: 2, first_byte: 0 },
            ("dp2a", ["hi"]) => Scalar::Dot { parts: 2, first_byte: 2 },
            _ => return None,
        })
    }

    pub fn arity(self) -> usize {
        match self {
            Scalar::Logic => 4,
            Scalar::Dot { .. } => 3,
            Scalar::Funnel { .. } | Scalar::Permute | Scalar::Sum24 | Scalar::FusedSum => 3,
            Scalar::Mask { .. } | Scalar::Product24 | Scalar::FloatProduct => 2,
            _ => 1,
        }
    }

    pub fn result_bits(self, result: Type) -> u32 {
        match self {
            Scalar::CountOnes | Scalar::LeadingZeros | Scalar::HighestBit { .. } => 32,
            _ => result.bits,
        }
    }

    /// The caller cuts the result to its width.
    pub fn of(self, [a, b, c, d]: [u64; 4], result: Type, source: Type) -> Option<u64> {
        let (number, unused) = (widened(a, source), 64 - source.bits);
        let amount = |it: u64, clamps| if clamps { it.min(32) } else { it % 32 };
        let float = |it: f32| (!it.is_nan()).then_some(it.to_bits().into());
        let short = |it| widened(it, Type { bits: 24, ..source });
        Some(match self {
            Scalar::Abs => number.unsigned_abs() as u64,
            Scalar::CountOnes => a.count_ones().into(),
            Scalar::LeadingZeros => (a.leading_zeros() - unused).into(),
            Scalar::Reverse => a.reverse_bits() >> unused,
            Scalar::HighestBit { as_shift } => {
                let highest = number.max(!number).checked_ilog2();
                let place = highest.map(|bit| if as_shift { source.bits - 1 - bit } else { bit });
                place.unwrap_or(u32::MAX).into()
            }
            Scalar::Mask { clamps } => ones(amount(b, clamps) as u32) << amount(a, clamps),
            Scalar::Funnel { is_left: true, clamps } => (b << 32 | a) << amount(c, clamps) >> 32,
            Scalar::Funnel { is_left: false, clamps } => (b << 32 | a) >> amount(c, clamps),
            Scalar::Permute => (0..4).fold(0, |word, place| {
                let choice = c >> (4 * place);
                let byte = ((b << 32 | a) >> (8 * (choice & 7))) as i8;
                let byte = if choice & 8 == 0 { byte } else { byte >> 7 };
                word | u64::from(byte as u8) << (8 * place)
            }),
            Scalar::Logic => (0..8).filter(|row| d >> row & 1 == 1).fold(0, |word, row| {
                let side =
                    |bits: u64, column: u32| if row >> column & 1 == 1 { bits } else { !bits };
                word | side(a, 2) & side(b, 1) & side(c, 0)
            }),
            Scalar::Product24 => (short(a) * short(b)) as u64,
            Scalar::Sum24 => (short(a) * short(b) + i128::from(c)) as u64,
            Scalar::Dot { parts, first_byte } => (0..parts).fold(c, |sum, part| {
                let left = widened(a >> (32 / parts * part), Type { bits: 32 / parts, ..result });
                let right = widened(b >> (8 * (first_byte + part)), Type { bits: 8, ..source });
                sum.wrapping_add((left * right) as u64)
            }),
            Scalar::ToFloat => float(number as f32)?,
            Scalar::ToInteger { floors } => {
                let whole = if floors { single(a).floor() } else { single(a) } as i128;
                (single(a).is_finite() && widened(whole as u64, result) == whole)
                    .then_some(whole as u64)?
            }
            Scalar::FloatProduct => float(single(a) * single(b))?,
            Scalar::FusedSum => float(single(a).mul_add(single(b), single(c)))?,
        })
    }
}

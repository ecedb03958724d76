//! The XOR swizzle.

use std::fmt;

use super::{AlgebraError, Int, Result};

/// CuTe's swizzles act on 32-bit offsets.
const OFFSET_BITS: i64 = 32;

/// `Swizzle<B,M,S>`: XORs one run of `B` bits of an offset into another, `S` bits lower.
///
/// The lowest `M` bits are untouched, so runs of `2^M` elements stay together. With a negative `S`
/// the lower run is XORed into the higher one. Every swizzle is its own inverse.
///
/// ```
/// # use cute_viz::algebra::Swizzle;
/// assert_eq!(Swizzle::new(3, 3, 3)?.apply(0b101_000_001), 0b101_101_001);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Swizzle {
    bits: u8,
    base: u8,
    shift: i8,
}

impl Swizzle {
    /// What CuTe reports as the swizzle of a layout that has none.
    pub(crate) const NONE: Swizzle = Swizzle { bits: 0, base: 4, shift: 3 };

    /// `Swizzle<bits, base, shift>`.
    pub fn new(bits: i64, base: i64, shift: i64) -> Result<Swizzle> {
        let distance = shift.saturating_abs();
        if bits < 0 || base < 0 {
            Err(AlgebraError::NegativeSwizzle { bits, base, shift })
        } else if distance < bits {
            Err(AlgebraError::OverlappingSwizzle { bits, base, shift })
        } else if bits.saturating_add(base).saturating_add(distance) > OFFSET_BITS {
            Err(AlgebraError::WideSwizzle { bits, base, shift })
        } else {
            Ok(Swizzle { bits: bits as u8, base: base as u8, shift: shift as i8 })
        }
    }

    /// The swizzle that XORs `source_bits` into `target_bits`.
    pub(crate) fn from_masks(source_bits: i64, target_bits: i64) -> Result<Swizzle> {
        let not_runs = AlgebraError::SwizzleBitRuns { source_bits, target_bits };
        let (Ok(source), Ok(target)) = (u32::try_from(source_bits), u32::try_from(target_bits))
        else {
            return Err(not_runs);
        };
        if source.count_ones() != target.count_ones() {
            return Err(AlgebraError::SwizzleBitCounts { source_bits, target_bits });
        }
        let [from, to] =
            [source, target].map(|mask| i64::from(mask.trailing_zeros()) % OFFSET_BITS);
        let swizzle = Swizzle::new(source.count_ones().into(), from.min(to), from - to)?;
        if swizzle.source_mask() | swizzle.target_mask() == source_bits | target_bits {
            Ok(swizzle)
        } else {
            Err(not_runs)
        }
    }

    /// `B`: how many bits change.
    pub fn bits(self) -> i64 {
        self.bits.into()
    }

    /// `M`: how many low bits are untouched.
    pub fn base(self) -> i64 {
        self.base.into()
    }

    /// `S`: how far above the changed bits the deciding bits are.
    pub fn shift(self) -> i64 {
        self.shift.into()
    }

    /// The bits that decide, CuTe's Y.
    pub(crate) fn source_mask(self) -> i64 {
        ((1 << self.bits) - 1) << (self.base() + self.shift().max(0))
    }

    /// The bits that change, CuTe's Z.
    pub(crate) fn target_mask(self) -> i64 {
        ((1 << self.bits) - 1) << (self.base() - self.shift().min(0))
    }

    /// How many low bits of an offset the swizzle spans.
    pub(crate) fn span_bits(self) -> i64 {
        self.base() + self.bits() + self.shift().abs()
    }

    /// Moves the deciding bits of `mask` to the places that they change.
    pub(crate) fn moved(self, mask: i64) -> i64 {
        let deciding = mask & self.source_mask();
        if self.shift >= 0 { deciding >> self.shift } else { deciding << -self.shift }
    }

    /// The swizzled offset.
    pub fn apply(self, offset: i64) -> i64 {
        offset ^ self.moved(offset)
    }

    /// The offset after a chain as a layout prints it: the last swizzle applies first.
    pub(crate) fn apply_chain(chain: &[Swizzle], offset: i64) -> i64 {
        chain.iter().rfold(offset, |offset, swizzle| swizzle.apply(offset))
    }

    pub(crate) fn apply_marked(self, offset: Int) -> Int {
        Int::marked(self.apply(offset.value()), offset.is_static())
    }

    /// One swizzle that does the work of two with the same shift.
    pub(crate) fn merge(self, other: Swizzle) -> Result<Swizzle> {
        if self.shift != other.shift {
            return Err(AlgebraError::SwizzleShifts { left: self, right: other });
        }
        Swizzle::from_masks(
            self.source_mask() ^ other.source_mask(),
            self.target_mask() ^ other.target_mask(),
        )
    }
}

impl fmt::Display for Swizzle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Sw<{},{},{}>", self.bits, self.base, self.shift)
    }
}

//! An integer of which only some bits are run-time.

use std::fmt;

use super::{Int, Swizzle};

/// Slicing a swizzled layout needs to know which bits of the offset can change at run time,
/// because the others give static strides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MixedBits {
    pub value: i64,
    /// All ones for an ordinary run-time integer, and 0 for a static one.
    pub runtime_mask: i64,
}

impl MixedBits {
    pub fn xor(self, other: MixedBits) -> MixedBits {
        MixedBits {
            value: self.value ^ other.value,
            runtime_mask: self.runtime_mask | other.runtime_mask,
        }
    }

    pub fn masked(self, mask: i64) -> MixedBits {
        MixedBits { value: self.value & mask, runtime_mask: self.runtime_mask & mask }
    }

    pub fn swizzled(self, swizzle: Swizzle) -> MixedBits {
        self.xor(MixedBits {
            value: swizzle.moved(self.value),
            runtime_mask: swizzle.moved(self.runtime_mask),
        })
    }

    pub fn static_bits(self) -> i64 {
        self.value & !self.runtime_mask
    }

    /// Static only if every bit is.
    pub fn to_int(self) -> Int {
        Int::marked(self.value, self.runtime_mask == 0)
    }
}

impl From<Int> for MixedBits {
    fn from(int: Int) -> MixedBits {
        MixedBits { value: int.value(), runtime_mask: if int.is_static() { 0 } else { -1 } }
    }
}

impl fmt::Display for MixedBits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let MixedBits { value, runtime_mask } = *self;
        write!(f, "M_{}|({}&{runtime_mask})={value}", self.static_bits(), value & runtime_mask)
    }
}

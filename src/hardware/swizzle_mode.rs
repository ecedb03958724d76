//! The swizzles that TMA and wgmma have in hardware.

use std::fmt;

use crate::algebra::{Cast, Swizzle};

/// A box of TMA starts at a multiple of this in shared memory.
pub(crate) const BOX_ALIGNMENT_BYTES: i64 = 128;

/// Lines of shared memory whose 16-byte chunks are XORed with the address's bits from 7 up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SwizzleMode {
    /// 32, 64 or 128; or 16, which is no swizzle.
    pub line_bytes: i64,
}

impl SwizzleMode {
    pub const NONE: SwizzleMode = SwizzleMode { line_bytes: 16 };

    /// The mode that is this swizzle of bytes.
    pub fn of(in_bytes: Swizzle) -> Option<SwizzleMode> {
        match (in_bytes.bits(), in_bytes.base(), in_bytes.shift()) {
            (bits @ 1..=3, 4, 3) | (bits @ 0, ..) => Some(SwizzleMode { line_bytes: 16 << bits }),
            _ => None,
        }
    }

    /// The mode that these swizzles of elements are.
    pub fn of_chain(swizzles: &[Swizzle], element_bits: i64) -> Option<SwizzleMode> {
        match swizzles {
            [] => Some(SwizzleMode::NONE),
            [swizzle] => SwizzleMode::of(swizzle.recast(element_bits, 8).ok()?)
                .filter(|mode| mode.line_bytes == 16 << swizzle.bits()),
            _ => None,
        }
    }

    /// The swizzle acts on addresses, so a tile must start where its pattern does.
    pub fn alignment_bytes(self) -> i64 {
        8 * self.line_bytes
    }
}

impl fmt::Display for SwizzleMode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            SwizzleMode::NONE => f.write_str("unswizzled"),
            _ => write!(f, "{}-byte swizzle", self.line_bytes),
        }
    }
}

//! The swizzles that TMA and wgmma have in hardware.

use std::fmt;

use super::Arch;
use crate::algebra::{Cast, Swizzle};

/// A box of TMA starts at a multiple of this in shared memory.
pub(crate) const BOX_ALIGNMENT_BYTES: i64 = 128;

/// Lines of shared memory whose chunks are XORed with the address's bits from 7 up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SwizzleMode {
    /// 32, 64 or 128; or 16, which is no swizzle.
    pub line_bytes: i64,
    /// 16; Blackwell also has wider ones, in lines of 128 bytes.
    pub chunk_bytes: i64,
}

impl SwizzleMode {
    pub const NONE: SwizzleMode = SwizzleMode::lines_of(16);
    /// For MN-major operands of 32 bits.
    pub const WIDE_CHUNKS: SwizzleMode = SwizzleMode { line_bytes: 128, chunk_bytes: 32 };

    pub const fn lines_of(line_bytes: i64) -> SwizzleMode {
        SwizzleMode { line_bytes, chunk_bytes: 16 }
    }

    /// The swizzle of bytes that it is.
    pub fn swizzle(self) -> Swizzle {
        let [bits, base] = [self.line_bytes / self.chunk_bytes, self.chunk_bytes].map(i64::ilog2);
        Swizzle::new(bits.into(), base.into(), 7 - i64::from(base)).unwrap_or(Swizzle::NONE)
    }

    pub fn oldest_arch(self) -> Arch {
        if self.chunk_bytes == 16 { Arch::TMA } else { Arch::sm(100) }
    }

    /// After how many lines the pattern repeats.
    pub fn lines(self) -> i64 {
        128 / self.chunk_bytes
    }

    /// The mode that is this swizzle of bytes.
    pub fn of(in_bytes: Swizzle) -> Option<SwizzleMode> {
        match (in_bytes.bits(), in_bytes.base(), in_bytes.shift()) {
            (bits @ 1..=3, 4, 3) | (bits @ 0, ..) => Some(SwizzleMode::lines_of(16 << bits)),
            (2, 5, 2) => Some(SwizzleMode::WIDE_CHUNKS),
            _ => None,
        }
    }

    /// The mode that these swizzles of elements are.
    pub fn of_chain(swizzles: &[Swizzle], element_bits: i64) -> Option<SwizzleMode> {
        match swizzles {
            [] => Some(SwizzleMode::NONE),
            [swizzle] => SwizzleMode::of(swizzle.recast(element_bits, 8).ok()?)
                .filter(|mode| mode.line_bytes == mode.chunk_bytes << swizzle.bits()),
            _ => None,
        }
    }

    /// The swizzle acts on addresses, so a tile must start where its pattern does.
    pub fn alignment_bytes(self) -> i64 {
        self.lines() * self.line_bytes
    }
}

impl fmt::Display for SwizzleMode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            SwizzleMode::NONE => f.write_str("unswizzled"),
            SwizzleMode { line_bytes, chunk_bytes: 16 } => write!(f, "{line_bytes}-byte swizzle"),
            SwizzleMode { line_bytes, chunk_bytes } => {
                write!(f, "{line_bytes}-byte swizzle of {chunk_bytes}-byte chunks")
            }
        }
    }
}

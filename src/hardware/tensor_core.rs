//! The instructions that read their operands from shared memory, through a descriptor.

use std::fmt;
use std::ops::Range;

use super::{ElementType, SwizzleMode};

/// The unit of a descriptor's addresses and offsets.
pub(crate) const CHUNK_BYTES: i64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TensorCore {
    Wgmma,
    Tcgen05,
}

impl TensorCore {
    pub const ALL: [TensorCore; 2] = [TensorCore::Wgmma, TensorCore::Tcgen05];

    /// As PTX and `--read` spell it.
    pub fn name(self) -> &'static str {
        if self == TensorCore::Wgmma { "wgmma" } else { "tcgen05" }
    }

    /// CuTe's name for it.
    pub fn namespace(self) -> &'static str {
        if self == TensorCore::Wgmma { "GMMA" } else { "UMMA" }
    }

    /// The architectures that have it. Unlike other instructions, it leaves again.
    pub fn generations(self) -> Range<u32> {
        if self == TensorCore::Wgmma { 90..100 } else { 100..120 }
    }

    /// An unsigned type stands for any operand of its width, since a pasted pointer tells no more.
    pub fn has_operands_of(self, element: &ElementType) -> bool {
        match element.name() {
            "half_t" | "bfloat16_t" | "uint16_t" | "float" | "tfloat32_t" | "uint32_t" => true,
            "float_e4m3_t" | "float_e5m2_t" | "int8_t" | "uint8_t" => true,
            "uint1b_t" => self == TensorCore::Wgmma,
            "float_e2m1_t" | "uint4b_t" => self == TensorCore::Tcgen05,
            _ => false,
        }
    }

    /// Whether an instruction has this N. Above 32, wgmma has only multiples of 16 for integers.
    pub fn takes_rows(self, element: &ElementType, rows: i64) -> bool {
        let is_integer = matches!(element.name(), "int8_t" | "uint8_t" | "uint1b_t");
        rows % if self == TensorCore::Wgmma && is_integer && rows > 32 { 16 } else { 8 } == 0
    }

    /// The fewest that a block has. tcgen05's instructions for packed four-bit elements have 128.
    pub fn rows_of_a(self, element_bits: i64) -> i64 {
        if self == TensorCore::Tcgen05 && element_bits == 4 { 128 } else { 64 }
    }

    /// Whether it can read an operand that is contiguous along M or N.
    pub fn transposes(self, element_bits: i64) -> bool {
        element_bits == 16 || (self == TensorCore::Tcgen05 && element_bits >= 8)
    }

    /// Wide chunks are for transposed operands of 32 bits, which can have no other mode.
    pub fn has_mode(self, mode: SwizzleMode, is_transposed: bool, element_bits: i64) -> bool {
        let needs_wide = self == TensorCore::Tcgen05 && is_transposed && element_bits == 32;
        if needs_wide { mode == SwizzleMode::WIDE_CHUNKS } else { mode.chunk_bytes == CHUNK_BYTES }
    }
}

impl fmt::Display for TensorCore {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

//! The 64 bits by which wgmma finds an operand in shared memory, as the PTX manual defines them.

use super::mma::CHUNK_BYTES;
use crate::atoms::Major;
use crate::hardware::SwizzleMode;

const CHUNK: i64 = CHUNK_BYTES as i64;
const FIELD_MASK: u64 = (1 << 14) - 1;
/// The bytes of a line, for each value of the two highest bits.
const LINE_BYTES: [i64; 4] = [16, 128, 64, 32];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Descriptor {
    /// From the start of the image.
    pub start_bytes: i64,
    pub leading_bytes: i64,
    pub stride_bytes: i64,
    pub mode: SwizzleMode,
}

impl Descriptor {
    /// K-major and unswizzled: the first chunk of each of `rows` rows, then the second.
    pub fn of_packed_chunks(rows: usize) -> Descriptor {
        let (leading_bytes, mode) = (rows as i64 * CHUNK, SwizzleMode::NONE);
        Descriptor { start_bytes: 0, leading_bytes, stride_bytes: 8 * CHUNK, mode }
    }

    pub fn bits(self) -> u64 {
        let field = |bytes: i64| (bytes / CHUNK) as u64 & FIELD_MASK;
        let mode = LINE_BYTES.iter().position(|&bytes| bytes == self.mode.line_bytes);
        field(self.start_bytes)
            | field(self.leading_bytes) << 16
            | field(self.stride_bytes) << 32
            | (mode.expect("one of the four modes") as u64) << 62
    }

    pub fn of_bits(bits: u64) -> Descriptor {
        let [start_bytes, leading_bytes, stride_bytes] =
            [0, 16, 32].map(|shift| (bits >> shift & FIELD_MASK) as i64 * CHUNK);
        let mode = SwizzleMode { line_bytes: LINE_BYTES[(bits >> 62) as usize] };
        Descriptor { start_bytes, leading_bytes, stride_bytes, mode }
    }

    /// Where the tensor core looks for an element. The operand is made of groups of 8 adjacent
    /// lines, and the two offsets lead to the next group along the lines and across them.
    pub fn address(self, major: Major, element_bytes: i64, [row, k]: [i64; 2]) -> i64 {
        let (line, byte) = match major {
            Major::K => (row, k * element_bytes),
            Major::Mn => (k, row * element_bytes),
        };
        let (along, across) = match (major, self.mode) {
            (Major::Mn, SwizzleMode::NONE) => (self.stride_bytes, self.leading_bytes),
            _ => (self.leading_bytes, self.stride_bytes),
        };
        let width = self.mode.line_bytes;
        let group = self.start_bytes + byte / width * along + line / 8 * across;
        let address = group + line % 8 * width + byte % width;
        // Addresses wrap where the fields do.
        swizzled(self.mode, address % ((FIELD_MASK as i64 + 1) * CHUNK))
    }
}

/// What the copy engine and the tensor core make of a shared address.
pub(super) fn swizzled(mode: SwizzleMode, address: i64) -> i64 {
    address ^ (address / 128 % (mode.line_bytes / CHUNK) * CHUNK)
}

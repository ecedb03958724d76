//! How wgmma and tcgen05 find one instruction's operand in shared memory.
//!
//! The operand is cut into groups of lines: 8 lines, one after another, each as long as the swizzle
//! is wide. A descriptor has just two offsets to lead from group to group.
//!
//! | Operand | Groups along M or N | Groups along K |
//! | --- | --- | --- |
//! | K-major, and MN-major with no swizzle | `stride` | `leading`; swizzled lines have one group |
//! | MN-major and swizzled | `leading` | `stride` |

use std::fmt;

use thiserror::Error;

use crate::algebra::{Int, Layout, Swizzle, Tiler, logical_divide};
use crate::atoms::Major;
use crate::hardware::{CHUNK_BYTES, SwizzleMode, TensorCore};

/// The address and each offset have 14 bits.
pub(crate) const FIELD_LIMIT: i64 = 1 << 14;

/// The address and the offsets count chunks of 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MatrixDescriptor {
    pub core: TensorCore,
    /// The instruction states this, and the descriptor does not.
    pub major: Major,
    pub mode: SwizzleMode,
    pub start: i64,
    pub leading: i64,
    pub stride: i64,
}

/// Why no descriptor states a block.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub(crate) enum Irregularity {
    #[error("its swizzle of bytes, {0}, is none that a descriptor has for it")]
    Swizzle(Swizzle),
    #[error("it is not contiguous along {}", .0.name())]
    Scattered(Major),
    #[error("its groups of {0} lines are not evenly spaced")]
    Uneven(i64),
    #[error("it is not made of adjacent lines of {0} bytes")]
    Lines(i64),
}

impl MatrixDescriptor {
    /// For `block`, which goes from (M or N, K) to chunks, with its contiguous mode counted in them.
    pub fn of_block(
        core: TensorCore,
        major: Major,
        swizzle: Swizzle,
        block: &Layout,
    ) -> Result<MatrixDescriptor, Irregularity> {
        let takes_wide_chunks = core == TensorCore::Tcgen05 && major == Major::Mn;
        let mode = SwizzleMode::of(swizzle)
            .filter(|mode| mode.chunk_bytes == CHUNK_BYTES || takes_wide_chunks)
            .ok_or(Irregularity::Swizzle(swizzle))?;
        let (line, lines) = (mode.line_bytes / CHUNK_BYTES, mode.lines());
        let along_k = block.get(&[1]).and_then(|k| k.size()).map(Int::value);
        if major == Major::K && !matches!(along_k, Ok(2 | 4)) {
            return Err(Irregularity::Scattered(major));
        }
        let group = if major == Major::K { [lines, 2] } else { [line, lines] };
        // ((M or N in a group, group), (K in a group, group))
        let groups =
            logical_divide(block, &Tiler::by_mode(group.map(|n| Layout::fixed(n, 1).into())));
        let strides = groups.iter().flat_map(Layout::flat_modes).map(|mode| mode.stride.as_int());
        let strides: Vec<_> =
            strides.map(|it| it.filter(|it| it.is_static()).map(Int::value)).collect();
        let [Some(in_mn), Some(mn_groups), Some(in_k), Some(k_groups)] = strides[..] else {
            return Err(Irregularity::Uneven(lines));
        };
        let (along, across) = if major == Major::K { (in_k, in_mn) } else { (in_mn, in_k) };
        if across != line || (line > 1 && along != 1) {
            return Err(Irregularity::Lines(mode.line_bytes));
        }
        let (leading, stride) = match major {
            Major::K => (in_k, mn_groups),
            Major::Mn if mode == SwizzleMode::NONE => (k_groups, mn_groups),
            Major::Mn => (mn_groups, k_groups),
        };
        Ok(MatrixDescriptor { core, major, mode, start: 0, leading, stride })
    }

    /// Where the hardware looks for an element, before the swizzle, in bits from the start.
    pub fn offset_bits(&self, [mn, k]: [i64; 2], element_bits: i64) -> i64 {
        let (line_bits, lines) = (8 * self.mode.line_bytes, self.mode.lines());
        let (along, across) = if self.major == Major::K { (k, mn) } else { (mn, k) };
        let (next_line, next_group) = match (self.major, self.mode) {
            (Major::Mn, SwizzleMode::NONE) => (self.stride, self.leading),
            _ => (self.leading, self.stride),
        };
        let along_bits = along * element_bits;
        let chunks = along_bits / line_bits * next_line + across / lines * next_group;
        8 * CHUNK_BYTES * chunks + across % lines * line_bits + along_bits % line_bits
    }

    /// The instruction's operand.
    pub fn encoded(&self) -> u64 {
        let field = |chunks: i64, place: u32| (chunks.rem_euclid(FIELD_LIMIT) as u64) << place;
        let kind = match self.core {
            TensorCore::Wgmma => self.mode_field().0 << 62,
            TensorCore::Tcgen05 => self.mode_field().0 << 61 | 1 << 46,
        };
        field(self.start, 0) | field(self.leading, 16) | field(self.stride, 32) | kind
    }

    /// The mode's number, and CuTe's name for that.
    fn mode_field(&self) -> (u64, String) {
        let SwizzleMode { line_bytes, chunk_bytes } = self.mode;
        let number = u64::from(8 - line_bytes.ilog2()) % 4;
        match self.core {
            TensorCore::Wgmma if number == 0 => (0, "INTERLEAVE".into()),
            TensorCore::Wgmma => (number, format!("B{line_bytes}")),
            TensorCore::Tcgen05 if number == 0 => (0, "SWIZZLE_NONE".into()),
            TensorCore::Tcgen05 if chunk_bytes > CHUNK_BYTES => (1, "SWIZZLE_128B_BASE32B".into()),
            TensorCore::Tcgen05 => (2 * number, format!("SWIZZLE_{line_bytes}B")),
        }
    }
}

/// As `cute::print` writes a `GmmaDescriptor`.
impl fmt::Display for MatrixDescriptor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = if self.core == TensorCore::Wgmma { "Gmma" } else { "Smem" };
        let [start, leading, stride] =
            [self.start, self.leading, self.stride].map(|it| it.rem_euclid(FIELD_LIMIT));
        let (number, mode) = self.mode_field();
        writeln!(f, "{name}Descriptor: {:#018x}", self.encoded())?;
        writeln!(f, "  start_addr :  {start:#06x}")?;
        writeln!(f, "  leading_off:  {leading:#06x} ({leading})")?;
        writeln!(f, "  stride_off :  {stride:#06x} ({stride})")?;
        writeln!(f, "  base_offset:  0x0")?;
        writeln!(f, "  layout_type:  {number:#x} ({mode})")
    }
}

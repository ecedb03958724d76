//! The swizzles that TMA and wgmma have in hardware.

use std::fmt;

use thiserror::Error;

use super::{Access, Operation, Tile, properties};
use crate::algebra::{Cast, Stage, Swizzle};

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

/// Why TMA cannot make a layout.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub(crate) enum Misfit {
    #[error("its swizzle of bytes is none of Sw<1,4,3>, Sw<2,4,3> and Sw<3,4,3>")]
    Swizzle,
    #[error("it is in the {own} mode, not the {wanted} one")]
    OtherMode { own: SwizzleMode, wanted: SwizzleMode },
    #[error("it has gaps or overlaps, and TMA packs its boxes")]
    NotCompact,
    #[error("its contiguous runs of {run_bits} bits are not whole lines of {line_bytes} bytes")]
    Lines { run_bits: i64, line_bytes: i64 },
}

impl Tile {
    /// The hardware's mode that the tile's swizzle is, whatever the layout under it.
    pub fn swizzle_mode(&self) -> Option<SwizzleMode> {
        let ([Stage::Add(_), rest @ ..] | rest) = self.map.stages();
        let swizzles = self.map.swizzles();
        SwizzleMode::of_chain(&swizzles, self.element.bits())
            .filter(|_| swizzles.len() == rest.len())
    }

    /// Whether the layout under any swizzle is packed lines of this mode.
    pub(super) fn fits_lines_of(&self, mode: SwizzleMode) -> Result<(), Misfit> {
        let run_bits = self.contiguous_run().length * self.element.bits();
        match run_bits % (8 * mode.line_bytes) {
            _ if !properties::is_compact(&self.map) => Err(Misfit::NotCompact),
            0 => Ok(()),
            _ => Err(Misfit::Lines { run_bits, line_bytes: mode.line_bytes }),
        }
    }

    /// The mode in which TMA makes this very layout.
    pub fn tma_mode(&self) -> Result<SwizzleMode, Misfit> {
        let mode = self.swizzle_mode().ok_or(Misfit::Swizzle)?;
        self.fits_lines_of(mode).map(|()| mode)
    }

    /// As [`Self::tma_mode`], for an access that may insist on a mode.
    pub fn tma_mode_for(&self, access: &Access) -> Result<SwizzleMode, Misfit> {
        match (self.tma_mode()?, access.instruction.operation) {
            (own, Operation::Tma(Some(wanted))) if own != wanted => {
                Err(Misfit::OtherMode { own, wanted })
            }
            (own, _) => Ok(own),
        }
    }

    /// Why the access cannot make this layout, if it is TMA's and cannot.
    pub fn tma_misfit(&self, access: &Access) -> Option<Misfit> {
        access.instruction.is_tma().then(|| self.tma_mode_for(access).err()).flatten()
    }

    /// Whether the lines of a tile in this mode come in the groups of 8 that wgmma's descriptors
    /// step through.
    pub fn suits_wgmma(&self, mode: SwizzleMode) -> bool {
        let line = 8 * mode.line_bytes / self.element.bits();
        let eight_rows = |&(extent, stride): &(i64, i64)| stride == line && extent % 8 == 0;
        self.contiguous_run().length == line && self.map.modes().iter().any(eight_rows)
    }
}

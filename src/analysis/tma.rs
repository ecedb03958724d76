//! Whether the copy engine can make a tile, and whether wgmma can read it.

use thiserror::Error;

use super::{Access, AccessKind, Tile};
use crate::algebra::Stage;
use crate::atoms::Place;
use crate::hardware::{BOX_ALIGNMENT_BYTES, SwizzleMode};

/// Why TMA cannot make a layout.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub(crate) enum Misfit {
    #[error("its swizzle of bytes is none of Sw<1,4,3>, Sw<2,4,3> and Sw<3,4,3>")]
    Swizzle,
    #[error("it is in the {own} mode, not the {wanted} one")]
    OtherMode { own: SwizzleMode, wanted: SwizzleMode },
    #[error(
        "it has gaps or overlaps, and TMA packs its boxes and starts each at a multiple of {BOX_ALIGNMENT_BYTES} bytes"
    )]
    NotCompact,
    #[error("its contiguous runs of {run_bits} bits are not whole lines of {line_bytes} bytes")]
    Lines { run_bits: i64, line_bytes: i64 },
    #[error("it is misaligned: it starts {bytes} bytes past a multiple of {BOX_ALIGNMENT_BYTES}")]
    Start { bytes: i64 },
    #[error(
        "its pointer promises an alignment of {bytes} bytes, and a box needs {BOX_ALIGNMENT_BYTES}"
    )]
    Promise { bytes: i64 },
    #[error(
        "it is misaligned: its swizzle counts from {bytes} bytes past a multiple of {period}, and \
         TMA's counts from such a multiple"
    )]
    Phase { bytes: i64, period: i64 },
}

impl Misfit {
    /// Whether no other layout would help.
    pub fn is_of_place(self) -> bool {
        matches!(self, Misfit::Start { .. } | Misfit::Promise { .. })
    }
}

impl Tile {
    /// The hardware's mode that the tile's swizzle is, whatever the layout under it and its place.
    pub fn swizzle_mode(&self) -> Option<SwizzleMode> {
        let has_second_layout = self.map.stages().iter().any(|it| matches!(it, Stage::Layout(_)));
        SwizzleMode::of_chain(&self.map.swizzles(), self.element.bits())
            .filter(|_| !has_second_layout)
    }

    /// Whether the layout under any swizzle is packed lines of this mode.
    pub(super) fn fits_lines_of(&self, mode: SwizzleMode) -> Result<(), Misfit> {
        let run_bits = self.contiguous_run().length * self.element.bits();
        match run_bits % (8 * mode.line_bytes) {
            _ if !self.is_of_boxes() => Err(Misfit::NotCompact),
            0 => Ok(()),
            _ => Err(Misfit::Lines { run_bits, line_bytes: mode.line_bytes }),
        }
    }

    /// Whether the layout under any swizzle repeats one packed box, at aligned places that are apart.
    fn is_of_boxes(&self) -> bool {
        let mut modes: Vec<_> = self.map.modes().iter().filter(|(extent, _)| *extent > 1).collect();
        modes.sort_by_key(|(_, stride)| *stride);
        let (mut end, mut is_packed) = (1, true);
        modes.into_iter().all(|&(extent, stride)| {
            is_packed &= stride == end;
            let is_aligned = stride * self.element.bits() % (8 * BOX_ALIGNMENT_BYTES) == 0;
            let fits = is_packed || (stride >= end && is_aligned);
            end += (extent - 1) * stride;
            fits
        })
    }

    /// Refuses a pointer that does not promise the alignment of a box.
    pub fn promises_boxes(&self) -> Result<(), Misfit> {
        match self.pointer().place {
            Place::Aligned(bytes @ ..BOX_ALIGNMENT_BYTES) => Err(Misfit::Promise { bytes }),
            _ => Ok(()),
        }
    }

    /// The engine swizzles addresses, where a layout swizzles offsets from wherever the tile lies.
    fn lies_well_for(&self, mode: SwizzleMode) -> Result<(), Misfit> {
        let past = |bits: i64, period: i64| (bits.rem_euclid(8 * period) + 7) / 8;
        let start_bits = self.tensor.origin_bits() + self.start() * self.element.bits();
        let period = mode.alignment_bytes();
        match (past(start_bits, BOX_ALIGNMENT_BYTES), past(self.shift_bits(), period)) {
            (bytes @ 1.., _) => Err(Misfit::Start { bytes }),
            (_, bytes @ 1..) => Err(Misfit::Phase { bytes, period }),
            _ => self.promises_boxes(),
        }
    }

    /// The mode in which TMA makes this very tile.
    pub fn tma_mode(&self) -> Result<SwizzleMode, Misfit> {
        let mode = self.swizzle_mode().ok_or(Misfit::Swizzle)?;
        self.fits_lines_of(mode).and(self.lies_well_for(mode)).map(|()| mode)
    }

    /// Whether the lines of a tile in this mode come in the groups of 8 that wgmma's descriptors
    /// step through. It has no operands of 4 or 64 bits, and transposes only those of 16.
    pub fn suits_wgmma(&self, mode: SwizzleMode) -> bool {
        let (bits, run) = (self.element.bits(), self.contiguous_run());
        let line = 8 * mode.line_bytes / bits;
        let eight_rows = |&(extent, stride): &(i64, i64)| stride == line && extent % 8 == 0;
        let has_type = bits == 16 || (matches!(bits, 1 | 8 | 32) && run.mode > 0);
        has_type && run.length == line && self.map.modes().iter().any(eight_rows)
    }
}

impl Access {
    /// For the copy engine, the mode in which it makes the tile.
    pub fn tma_mode(&self) -> Option<Result<SwizzleMode, Misfit>> {
        let AccessKind::Bulk(wanted) = self.kind else { return None };
        Some(self.tile.tma_mode().and_then(|own| match wanted {
            Some(wanted) if own != wanted => Err(Misfit::OtherMode { own, wanted }),
            _ => Ok(own),
        }))
    }
}

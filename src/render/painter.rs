//! The colour and the label of each cell of a table.

use std::ops::Range;

use super::{Cell, ColorBy, Coloring, Paint, Shown, Table, View};
use crate::algebra::{OffsetMap, Stage};
use crate::hardware::banks::{BANKS, WAVEFRONT_BYTES, bank_of};
use crate::source::{Diagnostic, Result};

/// The view's choices of colour and label, settled for one table.
#[derive(Clone)]
pub(super) struct Painter {
    color_by: ColorBy,
    shown: Shown,
    element_bits: i64,
    swizzled_bits: i64,
    scale: Range<i64>,
    /// The rows and the columns of one slice.
    extents: [i64; 2],
    warp_lanes: i64,
}

impl Painter {
    pub fn new(table: &Table, view: &View) -> Result<Painter> {
        let swizzled_bits = table.swizzled_bits();
        let color_by = match view.color_by {
            ColorBy::Auto if view.element_bits.is_some() || view.shown == Shown::Bank => {
                ColorBy::Bank
            }
            ColorBy::Auto if swizzled_bits != 0 => ColorBy::Swizzle,
            ColorBy::Auto if table.offsets.is_some() => ColorBy::Offset,
            chosen => chosen,
        };
        let name = &table.name;
        let needs_type =
            color_by == ColorBy::Bank || matches!(view.shown, Shown::Byte | Shown::Bank);
        let element_bits = if needs_type { table.typed_offsets(view)?.1 } else { 0 };
        if color_by == ColorBy::Offset {
            table.require_offsets()?;
        } else if color_by == ColorBy::Swizzle && swizzled_bits == 0 {
            return Err(Diagnostic::new(format!("{name} has no swizzle to colour by")));
        }
        let scale = table.offsets.as_deref().map_or(0..1, span);
        let (shown, extents) = (view.shown, table.axes().map(|axis| axis.extent));
        Ok(Painter {
            color_by,
            shown,
            element_bits,
            swizzled_bits,
            scale,
            extents,
            warp_lanes: table.warp_lanes,
        })
    }

    pub fn cell(&self, table: &Table, index: i64) -> Cell {
        let (tuple, offset) = match &table.offsets {
            Some(offsets) => (None, offsets.at(index)),
            None => match table.tuple_label(index) {
                Some((label, first)) => (Some(label), first),
                None => return Cell::new("overflow", Paint::Conflict),
            },
        };
        let [rows, columns] = self.extents;
        let byte = table.address_bits(offset, self.element_bits).div_euclid(8);
        let bank = bank_of(byte) as i64;
        let paint = match self.color_by {
            ColorBy::Auto => Paint::Category(offset),
            ColorBy::Offset => Paint::heat(offset, &self.scale),
            ColorBy::Swizzle => Paint::Category(packed(offset, self.swizzled_bits)),
            ColorBy::Bank => Paint::bank(bank),
            ColorBy::Thread => Paint::Category(index % rows),
            ColorBy::Warp => Paint::Category(index % rows / self.warp_lanes),
            ColorBy::Value => Paint::Category(index / rows % columns),
            ColorBy::None => Paint::Plain,
        };
        let counted = |number| Cell { series: Some((0, number)), ..Cell::new(number, paint) };
        match (self.shown, tuple) {
            (Shown::Index, _) => counted(index),
            (_, Some(tuple)) => Cell::new(tuple, paint),
            (Shown::Offset, _) => counted(offset),
            (Shown::Byte, _) => Cell { series: Some((0, offset)), ..Cell::new(byte, paint) },
            (Shown::Bank, _) => {
                // No range of banks runs from the last one round to the first.
                let row = byte.div_euclid(WAVEFRONT_BYTES);
                Cell { series: Some((row, offset)), ..Cell::new(bank, paint) }
            }
        }
    }

    pub fn coloring(&self) -> Option<Coloring> {
        let [rows, columns] = self.extents;
        Some(match self.color_by {
            ColorBy::Auto => Coloring::categories("first coordinate", i64::MAX),
            ColorBy::Offset => Coloring::scale("offset"),
            ColorBy::Bank => {
                let group = |first| (Paint::bank(first), format!("{first}-{}", first + 3));
                Coloring::new("bank", (0..BANKS as i64).step_by(4).map(group))
            }
            ColorBy::Swizzle => {
                let bits = (0..63).filter(|bit| self.swizzled_bits >> bit & 1 == 1);
                let bits: Vec<_> = bits.map(|bit| bit.to_string()).collect();
                let plural = if bits.len() > 1 { "s" } else { "" };
                let name = format!("offset bit{plural} {}", bits.join(","));
                Coloring::categories(&name, 1 << bits.len().min(4))
            }
            ColorBy::Thread => Coloring::categories("thread", rows),
            ColorBy::Warp => Coloring::categories("warp", (rows - 1) / self.warp_lanes + 1),
            ColorBy::Value => Coloring::categories("value", columns),
            ColorBy::None => return None,
        })
    }
}

/// The bits of `offset` under `mask`, moved together.
fn packed(offset: i64, mut mask: i64) -> i64 {
    let mut packed = 0;
    for place in 0..mask.count_ones() {
        packed |= (offset >> mask.trailing_zeros() & 1) << place;
        mask &= mask - 1;
    }
    packed
}

/// From the lowest offset to the highest, leaving swizzles aside.
fn span(offsets: &OffsetMap) -> Range<i64> {
    let reaches = offsets.modes().iter().map(|(extent, stride)| (extent - 1) * stride);
    let inner =
        reaches.fold(0..1, |span, reach| span.start + reach.min(0)..span.end + reach.max(0));
    offsets.stages().iter().fold(inner, |span, stage| match stage {
        Stage::Add(start) => span.start + start..span.end + start,
        Stage::Swizzle(_) => span,
        Stage::Layout(_) => 0..offsets.reach() + 1,
    })
}

//! A write by the copy engine: CuTe's descriptor, its instructions, and the tensor that they read.
//!
//! The boxes follow the layout under the tile's swizzle, and know nothing of that swizzle. The
//! engine applies its own, which is what the image of shared memory then tests.

use foldhash::HashSet;

use super::global::{MAX_MATRIX_BYTES, require_pitch};
use crate::algebra::{Shape, make_layout};
use crate::analysis::{BulkRequest, Misfit, Tile, Transfer};
use crate::hardware::{MAX_DIMENSIONS, SwizzleMode, TensorMap};
use crate::source::{Diagnostic, ErrorKind, Result};

/// An entry of [`Bulk::table`]: a shared address, and a coordinate for each dimension.
pub(super) const ENTRY_BYTES: usize = 4 * (1 + MAX_DIMENSIONS);

#[derive(Clone, Debug)]
pub(super) struct Bulk {
    pub map: TensorMap,
    /// With multicast, those of all blocks. Here one block issues them all.
    pub transfers: Vec<Transfer>,
    /// Where each of the tile's indices lies in the global tensor, in elements.
    pub places: Vec<usize>,
    /// As much of that tensor as the boxes reach.
    pub global_bytes: usize,
    /// Whether the tensor is a matrix that stands in for the kernel's.
    pub is_assumed: bool,
}

impl Bulk {
    pub fn new(tile: &Tile, request: &BulkRequest, pitch_bytes: Option<i64>) -> Result<Bulk> {
        let named = request.mode.or(request.atom.as_ref().map(|atom| atom.mode));
        let mode = named.or(tile.swizzle_mode()).ok_or_else(|| {
            refusal("none of its modes has the tile's swizzle")
                .note("on byte addresses, its modes are Sw<1,4,3>, Sw<2,4,3> and Sw<3,4,3>")
                .help("to see where a mode would put the elements, name it, as in tma:128")
        })?;
        let own = Bulk::in_mode(tile, mode, request, pitch_bytes);
        // A mode that is forced on a tile of another is a fault already. To show what it would do
        // where the rows do not suit it, the same bytes are filled as a tile of its own lines.
        let is_foreign = request.mode.is_some_and(|mode| Some(mode) != tile.swizzle_mode());
        let lines = (own.is_err() && is_foreign).then(|| in_lines(tile, mode)).flatten();
        match lines.and_then(|it| Bulk::in_mode(&it, mode, request, pitch_bytes).ok()) {
            Some(bulk) => {
                let place = |offset: i64| bulk.places[(offset - tile.start()) as usize];
                Ok(Bulk { places: tile.unswizzled().into_iter().map(place).collect(), ..bulk })
            }
            None => own,
        }
    }

    fn in_mode(
        tile: &Tile,
        mode: SwizzleMode,
        request: &BulkRequest,
        pitch_bytes: Option<i64>,
    ) -> Result<Bulk> {
        let (size, bits, is_assumed) =
            (tile.map.size(), tile.element.bits(), request.atom.is_none());
        let mut boxes = tile.boxes_in(mode, request, None).map_err(misfit)?;
        if let Some(pitch) = pitch_bytes.filter(|_| is_assumed) {
            let row_bits = boxes.map.extents[0] * boxes.map.format.bits;
            require_pitch(pitch, row_bits / 8, (size * bits / row_bits).max(1))?;
            boxes = tile.boxes_in(mode, request, pitch_bytes).map_err(misfit)?;
        }
        if boxes.map.format.is_padded {
            return Err(Diagnostic::new(format!(
                "verify does not run TMA that pads {}",
                tile.element
            ))
            .help("`cute-viz info` gives its descriptor"));
        }
        let (places, transfers) =
            (boxes.global_offsets(tile).map_err(misfit)?, boxes.transfers(tile).map_err(misfit)?);
        if boxes.count() * boxes.map.box_bits() < size * bits {
            let message = "verify does not run TMA of a tile with a mode of stride 0";
            return Err(Diagnostic::new(message).help("`cute-viz banks` judges its boxes"));
        }
        let is_inside = |transfer: &Transfer| {
            let ends = transfer.coordinates.iter().zip(&boxes.map.box_extents);
            ends.zip(&boxes.map.extents).all(|((at, boxed), all)| (0..=all - boxed).contains(at))
        };
        if !transfers.iter().all(is_inside) || HashSet::<_>::from_iter(&places).len() < places.len()
        {
            let message =
                "the atom's global tensor has no element of its own for each of the tile's";
            return Err(Diagnostic::new(message)
                .note("each stage is filled from the next tile of it")
                .help("verify one stage, or make the atom for a larger tensor"));
        }
        let end = places.iter().max().map_or(0, |last| (last + 1).saturating_mul(bits));
        if end / 8 > MAX_MATRIX_BYTES {
            let message = format!(
                "the tile spans {} bytes of the global tensor, and {MAX_MATRIX_BYTES} are allocated",
                end / 8
            );
            return Err(Diagnostic::new(message).help("make the atom for a smaller tensor"));
        }
        let places = places.into_iter().map(|place| place as usize).collect();
        let global_bytes = (end as usize).div_ceil(8);
        Ok(Bulk { map: boxes.map, transfers, places, global_bytes, is_assumed })
    }

    /// The transfers as the kernel reads them.
    pub fn table(&self) -> Vec<u8> {
        let words = self.transfers.iter().flat_map(|Transfer { shared_bytes, coordinates }| {
            let words = [shared_bytes].into_iter().chain(coordinates).chain(std::iter::repeat(&0));
            words.take(ENTRY_BYTES / 4)
        });
        words.flat_map(|&word| (word as i32).to_le_bytes()).collect()
    }
}

/// The tile's memory as (element of a line, line), if it is packed lines from its first element on.
fn in_lines(tile: &Tile, mode: SwizzleMode) -> Option<Tile> {
    let (size, line) = (tile.map.size(), 8 * mode.line_bytes / tile.element.bits());
    let mut offsets = tile.unswizzled();
    offsets.sort_unstable();
    let is_packed = offsets.into_iter().eq(tile.start()..tile.start() + size);
    (is_packed && line > 0 && size % line == 0).then_some(())?;
    tile.relaid(&[], false, tile.start(), make_layout(&Shape::fixed(&[line, size / line])).ok()?)
        .ok()
}

fn refusal(why: &str) -> Diagnostic {
    Diagnostic::new(format!("TMA cannot fill the tile: {why}")).of_kind(ErrorKind::Access)
}

fn misfit(misfit: Misfit) -> Diagnostic {
    let help = misfit.remedy().unwrap_or("`cute-viz solve` looks for a layout that it can fill");
    refusal(&misfit.to_string()).help(help)
}

//! What is said of TMA and of the tensor cores, which have no lanes to count.

use super::verdict::count;
use super::{Access, AccessKind, Boxes, BulkRequest, Descriptors, Fit, Tile};
use crate::atoms::{MatrixDescriptor, Tma};
use crate::hardware::{Arch, CHUNK_BYTES, SwizzleMode, TensorCore};

/// As in `64 x 8`.
pub(crate) fn by(extents: &[i64]) -> String {
    extents.iter().map(i64::to_string).collect::<Vec<_>>().join(" x ")
}

pub(super) fn inability(kind: &AccessKind) -> String {
    match kind {
        AccessKind::Descriptor(core, _) => format!("{core} cannot read"),
        _ => "TMA cannot make".to_owned(),
    }
}

/// The verdict on one such access, and then its details. Nothing for one with lanes.
pub(crate) fn findings(access: &Access) -> Vec<String> {
    let mut lines = match &access.kind {
        AccessKind::Lanes(_) => return Vec::new(),
        AccessKind::Bulk(_, boxes) => vec![of_tma(boxes)],
        AccessKind::Descriptor(core, descriptors) => vec![of_core(*core, descriptors)],
    };
    lines.extend(access.boxes().into_iter().flat_map(|boxes| details(&access.tile, boxes)));
    lines.extend(access.descriptors().map(|descriptors| fields(&descriptors.first)));
    if access.oldest_arch().sm > Arch::TMA.sm {
        lines.push(format!("it needs {}, and is checked against CuTe alone", access.oldest_arch()));
    }
    lines
}

/// For a tile of which no access is given.
pub(crate) fn survey(tile: &Tile) -> String {
    let wgmma = if tile.descriptors(TensorCore::Wgmma).is_ok() { "can" } else { "cannot" };
    format!("{}; wgmma {wgmma} read it", of_tma(&tile.boxes(&BulkRequest::default())))
}

fn of_tma(boxes: &Fit<Boxes>) -> String {
    match boxes {
        Ok(Boxes { map, .. }) => format!(
            "the layout is TMA's {} mode, and its buffer must start at a multiple of {} bytes",
            map.mode,
            map.mode.alignment_bytes()
        ),
        Err(misfit) => format!("the layout is not one that TMA makes: {misfit}"),
    }
}

fn details(tile: &Tile, boxes: &Boxes) -> Vec<String> {
    let (instructions, stages) = (count(boxes.instructions(), "instruction"), boxes.stages);
    let copies = if boxes.are_parts { "parts" } else { "stages" };
    let whole =
        if stages == 1 { "the tile".to_owned() } else { format!("each of {stages} {copies}") };
    let internal = boxes.tma.job.as_ref().and_then(|job| job.internal.as_ref());
    let unit = internal.map_or(String::new(), |internal| format!(" of {internal}"));
    let extents = by(&boxes.map.box_extents);
    let mut lines = vec![format!("a box is {extents}{unit}, and {whole} takes {instructions}")];
    lines.extend(better_order(&boxes.tma, tile.extents.len() - usize::from(tile.is_partitioned())));
    let is_swizzled = boxes.map.mode != SwizzleMode::NONE;
    if is_swizzled && tile.pointer().swizzle.is_none() && tile.element.bits() != 8 {
        let swizzle = boxes.map.mode.swizzle();
        lines.push(format!("make_tma_copy needs the swizzle written on bytes, as {swizzle}"));
    }
    lines
}

/// Where another order of tiling would take fewer instructions. The tiled shape has `rank` modes.
pub(crate) fn better_order(tma: &Tma, rank: usize) -> Option<String> {
    let (axis, factor) = tma.better_order()?;
    let later: String = (3..=rank).map(|place| format!(",_{place}")).collect();
    let order = match axis {
        0 => ", as tile_to_shape does by default".to_owned(),
        1 => format!(", as with the order Step<_2,_1{later}>"),
        _ => String::new(),
    };
    let instructions = count(tma.instructions()? / factor, "instruction");
    Some(format!(
        "tiled along mode {axis} first{order}, a box is {factor} times as large, for {instructions}"
    ))
}

fn of_core(core: TensorCore, descriptors: &Fit<Descriptors>) -> String {
    match descriptors {
        Ok(Descriptors { first, block, serves_as_a, .. }) => format!(
            "{core} can read it as {}: {}-major, in the {} mode, in blocks of up to {}",
            if *serves_as_a { "A or B" } else { "B" },
            first.major.name(),
            first.mode,
            by(block)
        ),
        Err(misfit) => format!("{core} cannot read it: {misfit}"),
    }
}

/// A descriptor's numbers, with their unit.
pub(crate) fn fields(descriptor: &MatrixDescriptor) -> String {
    let [start, leading, stride] = [descriptor.start, descriptor.leading, descriptor.stride]
        .map(|chunks| format!("{chunks} ({} B)", chunks * CHUNK_BYTES));
    format!(
        "start {start}, leading offset {leading}, stride offset {stride}, in units of {CHUNK_BYTES} B"
    )
}

//! How the copy engine fills a tile: one tensor map, and the boxes that are copied through it.
//!
//! The boxes follow the layout under the tile's swizzle, and know nothing of that swizzle. The
//! engine applies its own, which is what the image of shared memory then tests.

use super::global::{Matrix, ROW_ALIGNMENT_BYTES, leaves};
use crate::algebra::Stage;
use crate::analysis::Tile;
use crate::hardware::{BOX_ALIGNMENT_BYTES, SwizzleMode};
use crate::source::{Diagnostic, ErrorKind, Result};

const MAX_DIMENSIONS: usize = 5;
const MAX_BOX_EXTENT: i64 = 256;

/// A map of bytes. Its first dimension spans the whole matrix, so one coordinate places a box.
#[derive(Clone, Debug)]
pub(super) struct TensorMap {
    pub mode: SwizzleMode,
    /// A box's extents with their strides in global memory. In shared memory a box is compact.
    pub dimensions: Vec<(i64, i64)>,
    pub global_bytes: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Boxes {
    pub map: TensorMap,
    /// The shared address of the first box.
    pub start_bytes: i64,
    /// The modes that lead from box to box.
    pub repeats: Vec<Run>,
}

/// A mode with its stride in both memories.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub extent: i64,
    pub shared_bytes: i64,
    pub global_bytes: i64,
}

impl Run {
    /// What is left once the first `count` steps are one.
    fn in_groups_of(self, count: i64) -> Run {
        Run {
            extent: self.extent / count,
            shared_bytes: self.shared_bytes * count,
            global_bytes: self.global_bytes * count,
        }
    }
}

impl Boxes {
    /// With no mode, the one that the tile's swizzle is.
    pub fn new(tile: &Tile, mode: Option<SwizzleMode>, matrix: &Matrix) -> Result<Boxes> {
        let mode = mode.or(tile.swizzle_mode()).ok_or_else(|| {
            refusal("none of its modes has the tile's swizzle")
                .note("on byte addresses, its modes are Sw<1,4,3>, Sw<2,4,3> and Sw<3,4,3>")
                .help("to see where a mode would put the elements, name it, as in tma:128")
        })?;
        tile.starts_at_multiple_of(BOX_ALIGNMENT_BYTES)
            .map_err(|misfit| refusal(&misfit.to_string()))?;
        let (line_bytes, mut repeats) = runs(tile, matrix)?;
        let first_extent = match mode {
            SwizzleMode::NONE => largest_divisor(line_bytes, ROW_ALIGNMENT_BYTES),
            _ => Some(mode.line_bytes).filter(|bytes| line_bytes % bytes == 0),
        };
        let mut box_bytes = first_extent.ok_or_else(|| {
            refusal(&format!(
                "its {mode} mode moves lines of {} bytes, and the tile's contiguous runs have \
                 {line_bytes}",
                mode.line_bytes
            ))
        })?;
        let mut dimensions = vec![(box_bytes, 1)];
        let line = Run { extent: line_bytes, shared_bytes: 1, global_bytes: 1 };
        repeats.push(line.in_groups_of(box_bytes));
        while dimensions.len() < MAX_DIMENSIONS
            && let Some(run) =
                repeats.iter_mut().find(|run| run.extent > 1 && run.shared_bytes == box_bytes)
            && let Some(extent @ 2..) = largest_divisor(run.extent, 1)
        {
            dimensions.push((extent, run.global_bytes));
            *run = run.in_groups_of(extent);
            box_bytes *= extent;
        }
        repeats.retain(|run| run.extent > 1);

        let start_bits = tile.tensor.origin_bits() + start_offset(tile)? * tile.element.bits();
        let mut starts = repeats.iter().map(|run| 8 * run.shared_bytes).chain([start_bits]);
        if let Some(bits) = starts.find(|bits| bits % (8 * BOX_ALIGNMENT_BYTES) != 0) {
            let why = format!(
                "a box would start at byte {}, which is misaligned: each must start at a multiple \
                 of {BOX_ALIGNMENT_BYTES}",
                bits / 8
            );
            let help = if bits == start_bits {
                "align the tile"
            } else {
                "TMA cannot pad rows; swizzle them instead"
            };
            return Err(refusal(&why).help(help));
        }
        let map = TensorMap { mode, dimensions, global_bytes: matrix.bytes };
        Ok(Boxes { map, start_bytes: start_bits / 8, repeats })
    }

    pub fn count(&self) -> i64 {
        self.repeats.iter().map(|run| run.extent).product()
    }

    pub fn box_bytes(&self) -> i64 {
        self.map.dimensions.iter().map(|(extent, _)| extent).product()
    }

    /// Where each box starts in shared and in global memory.
    pub fn starts(&self) -> Vec<(i64, i64)> {
        self.repeats.iter().fold(vec![(self.start_bytes, 0)], |starts, run| {
            let stepped = |step: i64| {
                let (shared, global) = (step * run.shared_bytes, step * run.global_bytes);
                starts.iter().map(move |start| (start.0 + shared, start.1 + global))
            };
            (0..run.extent).flat_map(stepped).collect()
        })
    }
}

fn refusal(why: &str) -> Diagnostic {
    Diagnostic::new(format!("TMA cannot fill the tile: {why}")).of_kind(ErrorKind::Access)
}

/// The largest multiple of `unit` that divides `extent` and may be an extent of a box.
fn largest_divisor(extent: i64, unit: i64) -> Option<i64> {
    (1..=MAX_BOX_EXTENT).rfind(|part| part % unit == 0 && extent % part == 0)
}

/// The bytes that are contiguous in both memories, and the tile's other modes.
fn runs(tile: &Tile, matrix: &Matrix) -> Result<(i64, Vec<Run>)> {
    let strides = |(extent, step)| (extent, [tile.map.before_stages(step), matrix.offset(step)]);
    let mut modes: Vec<_> = leaves(tile).into_iter().map(strides).collect();
    let mut line = 1;
    while let Some(next) = modes.iter().position(|(_, strides)| *strides == [line; 2]) {
        line *= modes.remove(next).0;
    }
    let in_bytes = |elements: i64| match elements * tile.element.bits() {
        bits if bits % (8 * ROW_ALIGNMENT_BYTES) == 0 => Ok(bits / 8),
        _ => Err(refusal(&format!(
            "it moves aligned runs of {ROW_ALIGNMENT_BYTES} bytes, and the tile has a run or a \
             stride of {elements} {}",
            tile.element
        ))),
    };
    let run = |&(extent, [shared, global]): &(i64, [i64; 2])| -> Result<Run> {
        Ok(Run { extent, shared_bytes: in_bytes(shared)?, global_bytes: in_bytes(global)? })
    };
    Ok((in_bytes(line)?, modes.iter().map(run).collect::<Result<_>>()?))
}

/// The offset of the tile's first element, were there no swizzle.
fn start_offset(tile: &Tile) -> Result<i64> {
    let start = |stage: &Stage| match stage {
        Stage::Add(start) => Ok(*start),
        Stage::Swizzle(_) => Ok(0),
        Stage::Layout(_) => Err(refusal("its offsets go through a second layout")),
    };
    tile.map.stages().iter().map(start).sum()
}

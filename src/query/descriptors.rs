//! TMA's and the tensor cores' descriptors in reports.

use serde::Serialize;

use crate::analysis::engines::{self, by};
use crate::analysis::{Descriptors, verdict};
use crate::atoms::{MatrixDescriptor, Tma};
use crate::hardware::{CHUNK_BYTES, SwizzleMode, TensorMap};
use crate::render::facts::Row;

#[derive(Serialize)]
struct Mode {
    /// The bytes of a line, or 0.
    swizzle: i64,
    swizzle_base: i64,
}

impl From<SwizzleMode> for Mode {
    fn from(mode: SwizzleMode) -> Mode {
        let swizzle = if mode == SwizzleMode::NONE { 0 } else { mode.line_bytes };
        Mode { swizzle, swizzle_base: mode.chunk_bytes }
    }
}

/// The arguments of `cuTensorMapEncodeTiled`.
#[derive(Serialize)]
pub(super) struct MapFields {
    dims: Vec<i64>,
    strides: Vec<i64>,
    #[serde(rename = "box")]
    box_extents: Vec<i64>,
    #[serde(flatten)]
    mode: Mode,
    element_bytes: serde_json::Number,
}

impl MapFields {
    pub fn of(tma: &Tma) -> Option<MapFields> {
        let map = tma.map.as_ref().ok().filter(|_| !tma.is_placeholder())?;
        let TensorMap { extents, strides_bytes, box_extents, format, mode } = map.clone();
        let element_bytes = match format.bits % 8 {
            0 => (format.bits / 8).into(),
            _ => serde_json::Number::from_f64(format.bits as f64 / 8.0)?,
        };
        let mode = mode.into();
        Some(MapFields { dims: extents, strides: strides_bytes, box_extents, mode, element_bytes })
    }
}

/// What `info` says of a TMA atom.
pub(super) fn rows(tma: &Tma) -> Vec<Row> {
    let mut rows = Vec::new();
    if let Some(MapFields { dims, strides, box_extents, element_bytes, .. }) = MapFields::of(tma) {
        rows.push((
            "tensor",
            format!("{} elements of {element_bytes} B, the contiguous dimension first", by(&dims)),
        ));
        let strides: Vec<String> = strides.iter().map(|bytes| format!("{bytes} B")).collect();
        rows.extend((!strides.is_empty()).then(|| ("strides", strides.join(", "))));
        let blocks = tma.job.as_ref().map(|job| job.multicast).filter(|&blocks| blocks > 1);
        let share =
            blocks.map_or(String::new(), |count| format!(", the share of each of {count} blocks"));
        rows.push(("box", format!("{}{share}", by(&box_extents))));
    } else {
        let sizes = tma.dimensions.modes().into_iter().flat_map(|mode| mode.size());
        let extents: Vec<i64> = sizes.map(|size| size.value()).collect();
        rows.push((
            "box",
            format!("{} before any multicast; the global tensor is not known", by(&extents)),
        ));
    }
    rows.push((
        "mode",
        format!("{}, for tiles aligned to {} B", tma.mode, tma.mode.alignment_bytes()),
    ));
    let instructions = tma.instructions().map(|count| verdict::count(count, "instruction"));
    let lines: Vec<String> =
        instructions.into_iter().chain(engines::better_order(tma, 2)).collect();
    rows.extend((!lines.is_empty()).then(|| ("a tile", lines.join("\n"))));
    rows
}

/// What `info` says of a tensor of descriptors.
pub(super) fn rows_of_iterator(first: Option<&MatrixDescriptor>) -> Vec<Row> {
    let unit = ("unit", format!("its offsets count {CHUNK_BYTES} B of shared memory"));
    let first = first.map(|it| {
        (
            "first",
            format!("{}-major, in the {} mode\n{}", it.major.name(), it.mode, engines::fields(it)),
        )
    });
    first.into_iter().chain([unit]).collect()
}

/// The first descriptor of wgmma or tcgen05.
#[derive(Serialize)]
pub(super) struct MatrixFields {
    major: &'static str,
    #[serde(flatten)]
    mode: Mode,
    block: [i64; 2],
    blocks: i64,
    start_bytes: i64,
    leading_bytes: i64,
    stride_bytes: i64,
}

impl MatrixFields {
    pub fn of(descriptors: &Descriptors) -> MatrixFields {
        let MatrixDescriptor { major, mode, start, leading, stride, .. } = descriptors.first;
        let [start_bytes, leading_bytes, stride_bytes] =
            [start, leading, stride].map(|it| it * CHUNK_BYTES);
        let (major, mode, block, blocks) =
            (major.name(), mode.into(), descriptors.block, descriptors.count());
        MatrixFields { major, mode, block, blocks, start_bytes, leading_bytes, stride_bytes }
    }
}

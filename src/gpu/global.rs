//! The tile as a matrix in global memory, for `cp.async`.

use crate::analysis::{Lanes, Tile};
use crate::source::{Diagnostic, Result};

/// The largest matrix that is allocated, gaps between its rows included.
pub(super) const MAX_MATRIX_BYTES: i64 = 64 << 20;

/// TMA needs rows that start at multiples of this, and so does the widest `cp.async`.
const ROW_ALIGNMENT_BYTES: i64 = 16;

/// Rows run along the mode that is contiguous in shared memory, as they do in a real kernel.
#[derive(Clone, Debug)]
pub(super) struct Matrix {
    /// From the tile's 1-D index to the offset in elements: extents and strides, fastest first.
    pub modes: [(i64, i64); 3],
    pub row_bytes: i64,
    pub pitch_bytes: i64,
    pub bytes: usize,
}

/// The extent of each innermost mode of the tile that has more than one element, and its step in
/// the 1-D index.
fn leaves(tile: &Tile) -> Vec<(i64, i64)> {
    let modes = tile.domain().flat_modes();
    let stepped = modes.iter().scan(1, |step, mode| {
        let extent = mode.extent.value();
        *step *= extent;
        Some((extent, *step / extent))
    });
    stepped.filter(|&(extent, _)| extent > 1).collect()
}

fn least_pitch(row_bytes: i64) -> i64 {
    (row_bytes as u64).next_multiple_of(ROW_ALIGNMENT_BYTES as u64) as i64
}

pub(super) fn require_pitch(pitch_bytes: i64, row_bytes: i64, rows: i64) -> Result<()> {
    if pitch_bytes < row_bytes || pitch_bytes % ROW_ALIGNMENT_BYTES != 0 {
        let message = format!(
            "a pitch of {pitch_bytes} bytes is not a multiple of {ROW_ALIGNMENT_BYTES} that \
                 holds a row of {row_bytes}"
        );
        return Err(
            Diagnostic::new(message).help(format!("the least is {}", least_pitch(row_bytes)))
        );
    }
    if pitch_bytes > MAX_MATRIX_BYTES / rows {
        let message = format!(
            "{rows} rows at a pitch of {pitch_bytes} bytes take more than the \
                 {MAX_MATRIX_BYTES} that are allocated"
        );
        return Err(Diagnostic::new(message).help("give a smaller --pitch"));
    }
    Ok(())
}

impl Matrix {
    /// With no pitch, rows follow each other as closely as they may.
    pub fn new(tile: &Tile, pitch_bytes: Option<i64>) -> Result<Matrix> {
        let (size, bits) = (tile.map.size(), tile.element.bits());
        let mut steps = leaves(tile).into_iter().map(|(_, step)| step);
        let before = steps.find(|&step| tile.map.before_stages(step) == 1).unwrap_or(1);
        let mut mode_ends =
            (1..=tile.extents.len()).map(|end| tile.extents[..end].iter().product());
        let columns = mode_ends.find(|&end: &i64| end > before).unwrap_or(size) / before;
        let (rows, row_bytes) = (size / columns, (columns * bits + 7) / 8);
        let pitch_bytes = pitch_bytes.unwrap_or(least_pitch(row_bytes));
        require_pitch(pitch_bytes, row_bytes, rows)?;
        let pitch = 8 * pitch_bytes / bits;
        let modes = [(before, pitch), (columns, 1), (rows / before, pitch * before)];
        Ok(Matrix { modes, row_bytes, pitch_bytes, bytes: (rows * pitch_bytes) as usize })
    }

    /// The offset in elements of a 1-D index.
    pub fn offset(&self, index: i64) -> i64 {
        let [(before, pitch), (columns, _), (_, stride)] = self.modes;
        index % before * pitch + index / before % columns + index / before / columns * stride
    }

    /// Whether each vector of `access` is aligned and unbroken here, as it is in shared memory.
    pub fn serves(&self, access: &Lanes) -> bool {
        let (held, length) = (access.held(), access.values_per_step());
        let is_vector = |thread, step| {
            let offset = |value| held(thread, value, step).map(|index| self.offset(index));
            offset(0).is_none_or(|first| {
                first % length == 0 && (1..length).all(|value| offset(value) == Some(first + value))
            })
        };
        (0..access.threads).all(|thread| (0..access.steps).all(|step| is_vector(thread, step)))
    }
}

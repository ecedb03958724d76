//! The picture of one tile's owners before a conversion, above those after it.

use std::ops::Range;

use super::{OwnedTile, Scene, Subject, View};
use crate::analysis::owners::Owners;
use crate::source::Result;

/// So few leave room for the answer on a screen of 24 lines.
const ROWS: i64 = 2;
/// The longest label of which eight fit 80 columns.
const SHORT_LABEL: usize = 7;

/// Where no rows or columns are chosen, it shows those around the element `focus`.
pub(crate) fn scene(
    [from, to]: [Owners; 2],
    focus: [i64; 2],
    window: &[Option<Range<i64>>; 2],
) -> Result<Scene> {
    let tiles = vec![OwnedTile::new("FROM", from, (0, 0)), OwnedTile::new("TO", to, (1, 0))];
    let subject = Subject::Tiles { name: String::new(), tiles, thread: None };
    let around = |axis: usize, count: i64| {
        let start = focus[axis] - focus[axis] % count;
        window[axis].clone().or(Some(start..start + count))
    };
    let drawn = |columns| {
        subject.scene(&View {
            rows: around(0, ROWS),
            columns: around(1, columns),
            ..View::default()
        })
    };
    let wide = drawn(8)?;
    if wide.grids.iter().all(|grid| grid.label_width() <= SHORT_LABEL) {
        Ok(wide)
    } else {
        drawn(4)
    }
}

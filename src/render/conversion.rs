//! The picture of one tile's owners before a conversion, above those after it.

use std::ops::Range;

use super::{OwnedTile, Scene, Subject, View};
use crate::analysis::owners::Owners;
use crate::source::Result;

/// So few leave room for the answer on a screen of 24 lines and 80 columns.
const WINDOW: [i64; 2] = [2, 8];

/// Where no rows or columns are chosen, it shows those around the element `focus`.
pub(crate) fn scene(
    [from, to]: [Owners; 2],
    focus: [i64; 2],
    window: &[Option<Range<i64>>; 2],
) -> Result<Scene> {
    let [rows, columns] = [0, 1].map(|axis| {
        let start = focus[axis] - focus[axis] % WINDOW[axis];
        window[axis].clone().or(Some(start..start + WINDOW[axis]))
    });
    let tiles = vec![OwnedTile::new("FROM", from, (0, 0)), OwnedTile::new("TO", to, (1, 0))];
    let subject = Subject::Tiles { name: String::new(), tiles, thread: None };
    subject.scene(&View { rows, columns, ..View::default() })
}

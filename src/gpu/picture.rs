//! A map of the tile that shows where its wrong elements are.

use std::sync::Arc;

use super::Outcome;
use crate::render::{Axis, Cell, Grid, Paint, Scene};

const MAX_ROWS: i64 = 16;
/// A wider tile is drawn with several columns to a cell.
const MAX_CELLS_ACROSS: i64 = 16;

impl Outcome {
    /// The rows around the first wrong element, in its slice. Nothing if no element is wrong.
    pub fn picture(&self) -> Option<Scene> {
        let first = self.is_wrong.iter().position(|&is_wrong| is_wrong)? as i64;
        let (height, width) = match self.extents[..] {
            [height, width, ..] => (height, width),
            _ => (1, self.is_wrong.len() as i64),
        };
        let (area, slice) = (height * width, first / (height * width));
        let is_wrong: Arc<[bool]> =
            self.is_wrong[(slice * area) as usize..][..area as usize].into();
        let span = (width as u64).div_ceil(MAX_CELLS_ACROSS as u64).next_power_of_two() as i64;

        let mut rows = Axis::new("", height);
        let top = first % height / MAX_ROWS * MAX_ROWS;
        rows.show(&(top..top + MAX_ROWS));
        let columns =
            Axis::new("", (width + span - 1) / span).with_labels(move |at| (at * span).to_string());
        let mut title = "where they are".to_owned();
        if rows.shown() < height {
            title += &format!(", in rows {top} to {} of {height}", rows.window.end - 1);
        }
        if area < self.is_wrong.len() as i64 {
            title += &format!(", in slice {slice} of {}", self.is_wrong.len() as i64 / area);
        }
        if span > 1 {
            title += &format!(", {span} columns to a cell");
        }
        let grid = Grid::new("", rows, columns, move |row, cell| {
            let columns = cell * span..width.min((cell + 1) * span);
            let mut wrongs = columns.map(|column| is_wrong[(row + height * column) as usize]);
            mark(wrongs.clone().any(|it| it), wrongs.all(|it| it))
        });
        let mut legend =
            vec![(mark(false, false), "right".into()), (mark(true, true), "wrong".into())];
        if grid.shown_cells().any(|cell| cell == mark(true, false)) {
            legend.push((mark(true, false), "partly wrong".into()));
        }
        Some(Scene { title, legend, ..Scene::of([grid]) })
    }
}

fn mark(is_any_wrong: bool, is_all_wrong: bool) -> Cell {
    match (is_any_wrong, is_all_wrong) {
        (false, _) => Cell::new(".", Paint::Good),
        (true, false) => Cell::new("x", Paint::Conflict),
        (true, true) => Cell::new("X", Paint::Conflict),
    }
}

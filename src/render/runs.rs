//! Joining the cells of a crowded grid into boxes that are large enough for a label.

use std::ops::Range;

use super::{Axis, Cell, Grid, Paint};

/// No run of labelled cells crosses a multiple of this, so that runs line up.
const LONGEST_VECTOR: i64 = 16;

/// Which neighbours become one box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Joining {
    None,
    /// Those of one owner whose numbers count up.
    Vectors,
    /// All that look the same.
    Colors,
}

/// Cells in one row, or in one column.
pub(super) struct Run {
    pub rows: Range<i64>,
    pub columns: Range<i64>,
    pub first: Cell,
    last_label: String,
}

impl Run {
    /// Such as `64-71` or `T3 V0-7`.
    pub fn label(&self) -> String {
        if self.last_label == self.first.label {
            return self.first.label.clone();
        }
        let last_word = self.last_label.rsplit(' ').next().unwrap_or_default();
        let dash = if last_word.starts_with('-') || self.first.label.starts_with('-') {
            ".."
        } else {
            "-"
        };
        format!("{}{dash}{}", self.first.label, last_word.trim_start_matches(char::is_alphabetic))
    }
}

impl Joining {
    fn joins(self, cell: &Cell, next: &Cell) -> bool {
        let is_scale = matches!((cell.paint, next.paint), (Paint::Heat(_), Paint::Heat(_)));
        let counts_up = cell.series.is_some_and(|(owner, at)| next.series == Some((owner, at + 1)));
        cell.emphasis == next.emphasis
            && match self {
                Joining::None => false,
                Joining::Vectors => counts_up && (is_scale || cell.paint.has_hue_of(next.paint)),
                Joining::Colors => cell.paint == next.paint,
            }
    }

    /// Whether more cells join down the first column than along the first row.
    pub fn runs_downwards(self, grid: &Grid) -> bool {
        let (top, left) = (grid.rows.window.start, grid.columns.window.start);
        let share = |axis: &Axis, cell: &dyn Fn(i64) -> Cell| {
            let joined =
                axis.window.clone().skip(1).filter(|&at| self.joins(&cell(at - 1), &cell(at)));
            joined.count() as f64 / axis.shown() as f64
        };
        share(&grid.rows, &|row| grid.cell(row, left))
            > share(&grid.columns, &|at| grid.cell(top, at))
    }

    pub fn runs(self, grid: &Grid, downwards: bool) -> impl Iterator<Item = Run> {
        let (across, along) =
            if downwards { (&grid.columns, &grid.rows) } else { (&grid.rows, &grid.columns) };
        across.window.clone().flat_map(move |line| {
            let cell = move |at| if downwards { grid.cell(at, line) } else { grid.cell(line, at) };
            let may_cross = move |at: i64| {
                self == Joining::Colors
                    || (at % LONGEST_VECTOR != 0 && along.boundary_before(at).is_none())
            };
            let mut cells = along.window.clone().map(move |at| (at, cell(at))).peekable();
            std::iter::from_fn(move || {
                let (start, first) = cells.next()?;
                let (mut end, mut last) = (start, first.clone());
                while let Some(next) =
                    cells.next_if(|(at, next)| may_cross(*at) && self.joins(&last, next))
                {
                    (end, last) = next;
                }
                let (along, across) = (start..end + 1, line..line + 1);
                let (rows, columns) = if downwards { (along, across) } else { (across, along) };
                Some(Run { rows, columns, first, last_label: last.label })
            })
        })
    }
}

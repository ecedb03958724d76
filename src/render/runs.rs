//! Joining the cells of a crowded grid into boxes that are large enough for a label.

use std::ops::Range;

use super::{Axis, Cell, Grid, Paint};

/// No run of labelled cells crosses a multiple of this, so that runs line up.
const LONGEST_VECTOR: i64 = 16;
/// Eight labels of this length fit 80 columns, so only a longer range loses its end.
const LONGEST_CLOSED: usize = 8;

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
    /// The first, with the label of them all.
    pub cell: Cell,
}

/// Two labels that differ in one number as a range, such as `64-71`, `T3 V0-7` or `(8-15,3)`. If
/// that is longer than `room`, its end drops the leading digits of its start, as in `1024-31`, or
/// is left out, as in `100,56-`.
fn span(first: &str, last: &str, room: usize) -> String {
    if first == last {
        return first.to_owned();
    }
    let shared = |left: &str, right: &str| {
        left.bytes().zip(right.bytes()).take_while(|(left, right)| left == right).count()
    };
    let before = first[..shared(first, last)].trim_end_matches(is_of_number);
    let [from, to] = [first, last].map(|label| {
        let rest = &label[before.len()..];
        &rest[..rest.find(|c| !is_of_number(c)).unwrap_or(rest.len())]
    });
    let after = &last[before.len() + to.len()..];
    let is_signed = from.starts_with('-') || to.starts_with('-');
    let dash = if is_signed { ".." } else { "-" };
    let length = |end: &str| first.len() + dash.len() + end.len();
    let mut end = to;
    if length(end) > room && !is_signed && from.len() == to.len() {
        end = &to[shared(from, to).min(to.len().saturating_sub(2))..];
    }
    if length(end) > room.max(LONGEST_CLOSED) {
        end = "";
    }
    [before, from, dash, end, after].concat()
}

fn is_of_number(c: char) -> bool {
    c.is_ascii_digit() || c == '-'
}

impl Grid {
    /// The most cells of a row that make one vector everywhere in the window.
    pub fn vector_width(&self) -> Option<i64> {
        let (rows, columns) = (&self.rows.window, &self.columns.window);
        let is_whole = |&width: &i64| {
            let starts = || columns.clone().step_by(width as usize);
            let mut rows = rows.clone();
            [columns.start, columns.end, self.columns.extent].iter().all(|it| it % width == 0)
                && rows.all(|row| starts().all(|at| self.vector(row, at..at + width).is_ok()))
        };
        (2..=LONGEST_VECTOR).rev().find(is_whole)
    }

    /// The first and the last of some cells, or only the first if they are not one vector.
    fn vector(&self, row: i64, columns: Range<i64>) -> Result<[Cell; 2], Cell> {
        let first = self.cell(row, columns.start);
        let mut later = columns.skip(1).map(|column| self.cell(row, column));
        let joined = |cell, next| Joining::Vectors.joins(&cell, &next).then_some(next);
        match later.try_fold(first.clone(), joined) {
            Some(last) => Ok([first, last]),
            None => Err(first),
        }
    }

    /// The grid whose cells are `width` of these. A label longer than `room` is shortened.
    pub fn joined(&self, width: i64, room: usize) -> Grid {
        let whole = self.clone();
        let cell = move |row, at: i64| match whole.vector(row, at * width..(at + 1) * width) {
            Ok([first, last]) => {
                let whole = span(&first.label, &last.label, usize::MAX);
                let label = match whole.split_once(' ') {
                    _ if whole.len() <= room => whole,
                    Some((owner, _)) => owner.to_owned(),
                    None => span(&first.label, &last.label, room),
                };
                Cell { label, ..first }
            }
            Err(first) => Cell { label: format!("{}…", first.label), ..first },
        };
        let mut grid = Grid::new(&self.title, self.rows.clone(), self.columns.joined(width), cell);
        grid.place = self.place;
        grid
    }
}

impl Joining {
    fn joins(self, cell: &Cell, next: &Cell) -> bool {
        let is_scale = matches!((cell.paint, next.paint), (Paint::Heat(_), Paint::Heat(_)));
        let counts_up = cell.series.is_some_and(|(owner, at)| next.series == Some((owner, at + 1)));
        fn marks(cell: &Cell) -> impl Iterator<Item = u8> {
            cell.label.bytes().filter(|&byte| !is_of_number(byte.into()))
        }
        cell.emphasis == next.emphasis
            && match self {
                Joining::None => false,
                Joining::Vectors => {
                    counts_up
                        && (is_scale || cell.paint.has_hue_of(next.paint))
                        && marks(cell).eq(marks(next))
                }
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
                let (start, mut first) = cells.next()?;
                let (mut end, mut last) = (start, None);
                while let Some((at, next)) = cells.next_if(|(at, next)| {
                    self.joins(last.as_ref().unwrap_or(&first), next) && may_cross(*at)
                }) {
                    (end, last) = (at, Some(next));
                }
                let (along, across) = (start..end + 1, line..line + 1);
                let (rows, columns) = if downwards { (along, across) } else { (across, along) };
                if let Some(last) = last.filter(|_| self == Joining::Vectors) {
                    first.label = span(&first.label, &last.label, usize::MAX);
                }
                Some(Run { rows, columns, cell: first })
            })
        })
    }
}

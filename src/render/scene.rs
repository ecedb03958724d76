//! What a picture shows, apart from how it is written: titled grids of labelled, painted cells.
//!
//! A grid holds a function, not a table, so a picture costs only the cells in its window.

use std::ops::Range;
use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use crate::algebra::Layout;
use crate::library::Marks;

/// What a cell's colour means. The palette decides how that looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Paint {
    /// Nothing is here.
    #[default]
    Empty,
    /// Something is here, and there is no more to say.
    Plain,
    /// One of several unordered things, such as a thread. Eight hues repeat in four tints.
    Category(i64),
    /// A place on a scale, from 0 to 255.
    Heat(u8),
    /// In order, where other cells may not be.
    Good,
    /// A collision or a mismatch.
    Conflict,
}

impl Paint {
    pub fn heat(value: i64, scale: &Range<i64>) -> Paint {
        let last = (scale.end - 1 - scale.start).max(1) as f64;
        Paint::Heat(((value - scale.start) as f64 / last * 255.0).round() as u8)
    }

    /// The four banks of one 16-byte vector share a hue.
    pub fn bank(bank: i64) -> Paint {
        Paint::Category(bank / 4 + bank % 4 * 8)
    }

    /// Whether the two differ at most in tint.
    pub fn has_hue_of(self, other: Paint) -> bool {
        match (self, other) {
            (Paint::Category(own), Paint::Category(other)) => own & 7 == other & 7,
            _ => self == other,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Emphasis {
    #[default]
    Normal,
    Lit,
    /// Faded, so that lit cells stand out.
    Dim,
}

impl Emphasis {
    pub fn lit_if(is_lit: bool) -> Emphasis {
        if is_lit { Emphasis::Lit } else { Emphasis::Dim }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cell {
    pub label: String,
    pub paint: Paint,
    pub emphasis: Emphasis,
    /// Whose the cell is, and the number that its label ends in. A crowded figure joins neighbours
    /// of one owner whose numbers count up.
    pub series: Option<(i64, i64)>,
}

impl Cell {
    pub fn new(label: impl ToString, paint: Paint) -> Cell {
        Cell { label: label.to_string(), paint, ..Cell::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Boundary {
    Minor,
    Major,
}

/// The rows or the columns of a grid.
#[derive(Clone)]
pub(crate) struct Axis {
    /// What the indices count, such as `bank`. It may be empty.
    pub name: String,
    pub extent: i64,
    /// The indices that are drawn.
    pub window: Range<i64>,
    /// The distances between boundaries: none, one, or a minor and then a major one.
    periods: Vec<i64>,
    labels: Option<Arc<dyn Fn(i64) -> String + Send + Sync>>,
}

impl Axis {
    pub fn new(name: &str, extent: i64) -> Axis {
        Axis { name: name.to_owned(), extent, window: 0..extent, periods: Vec::new(), labels: None }
    }

    /// The indices of a mode whose size fits `i64`, with the boundaries of its outermost parts.
    /// More than two levels of them would hide the cells.
    pub fn of_mode(mode: &Layout) -> Axis {
        fn collect(mode: &Layout, depth: usize, passed: &mut i64, ends: &mut Vec<(usize, i64)>) {
            if mode.depth() == 0 {
                *passed = passed.saturating_mul(mode.size().map_or(1, |size| size.value()));
            } else {
                mode.modes().iter().for_each(|part| collect(part, depth + 1, passed, ends));
            }
            ends.push((depth, *passed));
        }
        let (mut extent, mut ends) = (1, Vec::new());
        collect(mode, 0, &mut extent, &mut ends);
        ends.sort_unstable();
        let periods = ends.into_iter().map(|(_, period)| period);
        periods.fold(Axis::new("", extent), Axis::with_boundaries)
    }

    /// Adds a boundary after every `period` indices, unless there are two kinds already.
    pub fn with_boundaries(mut self, period: i64) -> Axis {
        if (2..self.extent).contains(&period)
            && self.periods.len() < 2
            && !self.periods.contains(&period)
        {
            self.periods.push(period);
            self.periods.sort_unstable();
        }
        self
    }

    /// Writes `label(index)` in the margin in place of the index.
    pub fn with_labels(self, label: impl Fn(i64) -> String + Send + Sync + 'static) -> Axis {
        Axis { labels: Some(Arc::new(label)), ..self }
    }

    pub fn label(&self, index: i64) -> String {
        self.labels.as_ref().map_or_else(|| index.to_string(), |label| label(index))
    }

    /// The width of the widest label in the window.
    pub fn label_width(&self) -> usize {
        let first = if self.labels.is_some() { self.window.start } else { self.window.end - 1 };
        (first..self.window.end).map(|index| self.label(index).width()).max().unwrap_or(0)
    }

    /// The boundary between `index` and the one before it, if both are in the window.
    pub fn boundary_before(&self, index: i64) -> Option<Boundary> {
        let level = self.periods.iter().rposition(|period| index % period == 0)?;
        let boundary = if level == 0 { Boundary::Minor } else { Boundary::Major };
        (self.window.start < index && index < self.window.end).then_some(boundary)
    }

    /// How many indices are drawn.
    pub fn shown(&self) -> i64 {
        self.window.end - self.window.start
    }

    /// Draws only the part of `window` that exists.
    pub fn show(&mut self, window: &Range<i64>) {
        let end = window.end.clamp(0, self.extent);
        self.window = window.start.clamp(0, end)..end;
    }
}

#[derive(Clone)]
pub(crate) struct Grid {
    pub title: String,
    pub rows: Axis,
    pub columns: Axis,
    /// The row and column of this grid among those of its scene. Grids without one follow each
    /// other like words.
    pub place: Option<(usize, usize)>,
    cells: Arc<dyn Fn(i64, i64) -> Cell + Send + Sync>,
}

impl Grid {
    /// `cell(row, column)` is called only for indices below the extents.
    pub fn new(
        title: impl Into<String>,
        rows: Axis,
        columns: Axis,
        cell: impl Fn(i64, i64) -> Cell + Send + Sync + 'static,
    ) -> Grid {
        Grid { title: title.into(), rows, columns, place: None, cells: Arc::new(cell) }
    }

    pub fn cell(&self, row: i64, column: i64) -> Cell {
        (self.cells)(row, column)
    }

    /// The same grid, with `change(row, column, cell)` applied to every cell that is drawn.
    pub fn repainted(self, change: impl Fn(i64, i64, &mut Cell) + Send + Sync + 'static) -> Grid {
        let original = self.cells;
        let cells = move |row, column| {
            let mut cell = original(row, column);
            change(row, column, &mut cell);
            cell
        };
        Grid { cells: Arc::new(cells), ..self }
    }

    /// The cells in the window, row by row.
    pub fn shown_cells(&self) -> impl Iterator<Item = Cell> {
        let row = move |row| self.columns.window.clone().map(move |column| self.cell(row, column));
        self.rows.window.clone().flat_map(row)
    }

    /// The width of the widest label in the window.
    pub fn label_width(&self) -> usize {
        self.shown_cells().map(|cell| cell.label.width()).max().unwrap_or(0)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Scene {
    /// It may be empty.
    pub title: String,
    pub grids: Vec<Grid>,
    /// Sample cells, each with its meaning. Text without colour leaves out those with no label.
    pub legend: Vec<(Cell, String)>,
    /// Sentences below the picture.
    pub notes: Vec<String>,
}

impl Scene {
    pub fn of(grids: impl IntoIterator<Item = Grid>) -> Scene {
        Scene { grids: grids.into_iter().collect(), ..Scene::default() }
    }

    /// The same picture with its titles spelled as the user's input was.
    pub fn spelled(mut self, marks: Marks) -> Scene {
        self.title = marks.spell(&self.title);
        self.grids.iter_mut().for_each(|grid| grid.title = marks.spell(&grid.title));
        self
    }

    /// How many cells lie in the windows.
    pub fn cell_count(&self) -> i64 {
        let counts = self.grids.iter().map(|it| it.rows.shown().saturating_mul(it.columns.shown()));
        counts.fold(0, i64::saturating_add)
    }
}

/// Text on one line, with nothing in it that a terminal would obey or that XML forbids.
pub(super) fn one_line(text: &str) -> String {
    crate::source::printable(text).replace('\n', " ").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

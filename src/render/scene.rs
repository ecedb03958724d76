//! What a picture shows, apart from how it is written: titled grids of labelled, painted cells.
//!
//! A grid holds a function, not a table, so a picture costs only the cells in its window.

use std::ops::Range;
use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use super::{Axis, Coloring};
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
    /// One of the tiles of an operation, which must be told apart. Eight hues repeat in three shades.
    Tile(i64),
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

    /// A cell with nothing in it, which joins its like in the next column.
    pub fn blank(column: i64) -> Cell {
        Cell { series: Some((-1, column)), ..Cell::new(".", Paint::Empty) }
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
    pub colorings: Vec<Coloring>,
    /// Sample cells, each with its meaning. Text without colour leaves out those with no label.
    pub legend: Vec<(Cell, String)>,
    /// Sentences about labels. Each is written only where a label with its mark is.
    pub label_notes: Vec<(&'static str, String)>,
    /// Sentences below the picture.
    pub notes: Vec<String>,
}

impl Scene {
    pub fn of(grids: impl IntoIterator<Item = Grid>) -> Scene {
        Scene { grids: grids.into_iter().collect(), ..Scene::default() }
    }

    /// Several pictures as one, each grid under the title of its own.
    pub fn together(scenes: Vec<Scene>) -> Scene {
        let is_placed = scenes.iter().flat_map(|it| &it.grids).any(|grid| grid.place.is_some());
        let (mut whole, mut top) = (Scene::default(), 0);
        for scene in scenes {
            let mut height = 0;
            for (number, mut grid) in scene.grids.into_iter().enumerate() {
                let (row, column) = grid.place.unwrap_or((0, number));
                grid.place = is_placed.then_some((top + row, column));
                height = height.max(row + 1);
                let parts = [scene.title.as_str(), &grid.title];
                let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
                grid.title = parts.join(": ");
                whole.grids.push(grid);
            }
            top += height;
            add_new(&mut whole.colorings, scene.colorings);
            add_new(&mut whole.legend, scene.legend);
            add_new(&mut whole.label_notes, scene.label_notes);
            add_new(&mut whole.notes, scene.notes);
        }
        whole
    }

    /// The same picture with one grid for neighbours that look the same.
    pub fn merged(self) -> Scene {
        let is_same = |left: &Grid, right: &Grid| {
            let form = |it: &Grid| {
                let of_axis = |axis: &Axis| (axis.window.clone(), axis.groups.clone());
                (it.place.map(|(row, _)| row), of_axis(&it.rows), of_axis(&it.columns))
            };
            form(left) == form(right) && left.shown_cells().eq(right.shown_cells())
        };
        let merge = |same: &[Grid]| {
            let title = match same {
                [first, last] => format!("{} and {}", first.title, last.title),
                [first, .., last] => format!("{} to {}", first.title, last.title),
                _ => same[0].title.clone(),
            };
            Grid { title, ..same[0].clone() }
        };
        Scene { grids: self.grids.chunk_by(is_same).map(merge).collect(), ..self }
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

/// Adds the items that are not in the list yet.
pub(super) fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

/// Text on one line, with nothing in it that a terminal would obey or that XML forbids.
pub(super) fn one_line(text: &str) -> String {
    crate::source::printable(text).replace('\n', " ").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

//! Which cells of a grid fit in a part of the screen, and where each one is.

use ratatui::layout::{Position, Rect, Size};
use unicode_width::UnicodeWidthStr;

use super::sheet::{Place, extents};
use crate::render::Grid;
use crate::render::palette::Colors;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Zoom {
    #[default]
    Labels,
    /// Two columns a cell.
    Blocks,
    /// One column a cell, and with colour half a line.
    Pixels,
}

/// The rows and columns that decide how wide a grid's vectors are. A cell that is no vector says so.
const SAMPLE: Place = [64, 256];

/// As the cells from around `first` have it.
pub(super) fn vector_width(grid: &Grid, [row, column]: Place) -> Option<i64> {
    let (mut sample, left) = (grid.clone(), column / SAMPLE[1] * SAMPLE[1]);
    sample.rows.show(&(row..row + SAMPLE[0]));
    sample.columns.show(&(left..left + SAMPLE[1]));
    sample.vector_width()
}

/// Where the user is in a grid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Camera {
    pub cursor: Place,
    /// The top left cell. It gives way where the cursor would be out of sight.
    pub origin: Place,
    /// The first and last corner of the cells that are kept in sight with the cursor, if they fit.
    pub company: Option<[Place; 2]>,
    pub zoom: Zoom,
    /// Whether a labelled cell is a whole vector. Until the user says, it is where a row is too wide.
    pub joins: Option<bool>,
}

pub(super) struct Viewport {
    /// Its windows are what is visible.
    pub grid: Grid,
    /// How many cells of the picture's row make one of the grid's. Places count the picture's.
    pub span: i64,
    /// With a line for the columns' labels, and a margin for those of the rows.
    pub area: Rect,
    pub zoom: Zoom,
    pub margin: u16,
    pub cell_width: u16,
    pub rows_per_line: i64,
}

impl Viewport {
    /// With vectors joined if the camera asks for that, and their labels shortened if all then fit.
    pub fn fitted(
        grid: &Grid,
        vector_width: Option<i64>,
        area: Rect,
        camera: Camera,
        colors: Colors,
    ) -> Viewport {
        let plain = Viewport::new(grid, area, camera, colors);
        let joins =
            camera.zoom == Zoom::Labels && camera.joins.unwrap_or(!plain.shows_whole_rows());
        let Some(span) = vector_width.filter(|_| joins) else { return plain };
        let joined = |[row, column]: Place| [row, column / span];
        let camera = Camera {
            cursor: joined(camera.cursor),
            origin: joined(camera.origin),
            company: camera.company.map(|corners| corners.map(joined)),
            ..camera
        };
        let within = |room| Viewport {
            span,
            ..Viewport::new(&grid.joined(span, room), area, camera, colors)
        };
        let whole = within(usize::MAX);
        let room = i64::from(area.width - whole.margin) / whole.grid.columns.extent - 1;
        // If one label of two words loses its second, all do.
        let has_words = || whole.grid.shown_cells().any(|cell| cell.label.contains(' '));
        let tight = (room > 1 && !whole.shows_whole_rows())
            .then(|| within(if has_words() { 0 } else { room as usize }));
        tight.filter(Viewport::shows_whole_rows).unwrap_or(whole)
    }

    pub fn new(grid: &Grid, area: Rect, camera: Camera, colors: Colors) -> Viewport {
        let [rows, columns] = extents(grid);
        let narrow = |width: usize| width.min(usize::from(area.width)) as u16;
        let is_halved = camera.zoom == Zoom::Pixels && colors != Colors::None;
        let rows_per_line = 1 + i64::from(is_halved);
        let mut grid = grid.clone();
        let window = |axis: usize, extent: i64, room: i64| {
            let (cursor, room) = (camera.cursor[axis], room.max(1));
            let [first, last] = camera.company.map_or([cursor; 2], |it| it.map(|it| it[axis]));
            let [first, last] = [first.min(cursor), last.max(cursor)];
            let [first, last] = if last - first < room { [first, last] } else { [cursor; 2] };
            let start = camera.origin[axis].clamp(last - room + 1, first).min(extent - room).max(0);
            start..start + room
        };
        grid.rows.show(&window(0, rows, (i64::from(area.height) - 1) * rows_per_line));
        let widths =
            [grid.rows.label(rows - 1).width(), grid.rows.label_width(), grid.rows.name.width()];
        let margin = narrow(widths.into_iter().max().unwrap_or(0) + 1);
        // The last label is nearly always the widest, which keeps the width still while scrolling.
        let mut cell_width = match camera.zoom {
            Zoom::Labels => grid.cell(rows - 1, columns - 1).label.width() + 1,
            Zoom::Blocks => 2,
            Zoom::Pixels => 1,
        };
        // But it does not push a column off the screen before it is in sight.
        if i64::from(area.width - margin) / columns + 1 == cell_width as i64 && cell_width > 2 {
            cell_width -= 1;
        }
        loop {
            let room = usize::from(area.width - margin) / cell_width;
            grid.columns.show(&window(1, columns, room as i64));
            let needed = if camera.zoom == Zoom::Labels { grid.label_width() + 1 } else { 0 };
            if needed <= cell_width {
                let (zoom, cell_width) = (camera.zoom, narrow(cell_width).max(1));
                return Viewport { grid, span: 1, area, zoom, margin, cell_width, rows_per_line };
            }
            cell_width = needed;
        }
    }

    pub fn origin(&self) -> Place {
        [self.grid.rows.window.start, self.grid.columns.window.start * self.span]
    }

    pub fn shown(&self) -> Place {
        [self.grid.rows.shown(), self.grid.columns.shown() * self.span]
    }

    pub fn shows_whole_rows(&self) -> bool {
        self.grid.columns.shown() == self.grid.columns.extent
    }

    pub fn shows_all(&self) -> bool {
        self.shows_whole_rows() && self.grid.rows.shown() == self.grid.rows.extent
    }

    /// The columns and the lines that its cells and their labels take.
    pub fn size(&self) -> Size {
        let [rows, columns] = [self.grid.rows.shown(), self.grid.columns.shown()];
        let lines = 1 + (rows + self.rows_per_line - 1) / self.rows_per_line;
        Size::new(self.margin.saturating_add(columns as u16 * self.cell_width), lines as u16)
    }

    /// The left end of a visible cell of the grid.
    pub fn position(&self, row: i64, column: i64) -> Position {
        let [top, left] = [self.grid.rows.window.start, self.grid.columns.window.start];
        let x =
            (self.area.x + self.margin).saturating_add((column - left) as u16 * self.cell_width);
        Position::new(x, self.area.y + 1 + ((row - top) / self.rows_per_line) as u16)
    }

    pub fn place_at(&self, position: Position) -> Option<Place> {
        let [top, left] = [self.grid.rows.window.start, self.grid.columns.window.start];
        let lines = i64::from(position.y.checked_sub(self.area.y + 1)?);
        let cells = position.x.checked_sub(self.area.x + self.margin)? / self.cell_width;
        let (row, column) =
            (top.checked_add(lines * self.rows_per_line)?, left.checked_add(cells.into())?);
        let is_shown =
            self.grid.rows.window.contains(&row) && self.grid.columns.window.contains(&column);
        is_shown.then(|| [row, column * self.span])
    }
}

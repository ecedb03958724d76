//! One grid as lines of text.

use std::fmt::Write as _;
use std::iter::{once, repeat_n};

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::palette::Colors;
use super::scene::one_line;
use super::text::Screen;
use super::{Boundary, Cell, Emphasis, Grid};

/// Styled text, and the columns that it takes.
#[derive(Default)]
pub(super) struct Line {
    pub text: String,
    pub width: usize,
    style: Style,
}

impl Line {
    pub fn push(&mut self, style: Style, text: &str) {
        if style != self.style {
            let _ = write!(self.text, "{:#}{style}", self.style);
            self.style = style;
        }
        self.text.push_str(text);
        self.width += text.width();
    }

    fn pad_to(&mut self, style: Style, column: usize) {
        self.push(style, &" ".repeat(column.saturating_sub(self.width)));
    }

    fn finished(mut self) -> Line {
        self.push(Style::new(), "");
        let length = self.text.trim_end_matches(' ').len();
        self.width -= self.text.len() - length;
        self.text.truncate(length);
        self
    }
}

/// A grid with its measurements.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub grid: &'a Grid,
    screen: Screen,
    margin: usize,
    label_width: usize,
    /// A space or a mark, the label, and a further space if there is room.
    cell_width: usize,
    /// Of the margin and the cells.
    pub cells_width: usize,
}

impl<'a> Block<'a> {
    pub fn new(grid: &'a Grid, screen: Screen) -> Block<'a> {
        let tier = grid.rows.groups.as_ref().map_or(0, |it| it.label_width(&grid.rows.window) + 1);
        let margin = tier + grid.rows.label_width().max(grid.rows.name.width()) + 1;
        let label_width = grid.label_width().max(1);
        let columns = &grid.columns;
        let boundaries =
            columns.window.clone().filter_map(|at| columns.boundary_before(at)).count();
        let width = |cell_width| margin + boundaries + columns.shown() as usize * cell_width;
        // One-letter cells are marks on a map, which stays compact. Without colour to part them,
        // only labels that may be two words need more than a space.
        let is_roomy = label_width > if screen.colors == Colors::None { 4 } else { 1 };
        let roomy = label_width + 1 + usize::from(is_roomy);
        let of_groups = columns.groups.as_ref().map_or(0, |groups| {
            groups.label_width(&columns.window).div_ceil(groups.length as usize)
        });
        let fitting =
            [roomy.max(of_groups), roomy].into_iter().find(|&it| width(it) <= screen.width);
        let cell_width = fitting.unwrap_or(label_width + 1);
        Block { grid, screen, margin, label_width, cell_width, cells_width: width(cell_width) }
    }

    pub fn width(&self) -> usize {
        self.cells_width.max(self.grid.title.width())
    }

    /// Some of its columns, with the same measurements.
    pub fn with_grid(self, grid: &'a Grid) -> Block<'a> {
        Block { grid, ..self }
    }

    /// Where the band that begins at `start` ends: at a boundary or a round number, if one is near.
    pub fn band_end(&self, start: i64) -> i64 {
        let columns = &self.grid.columns;
        let (mut end, mut used) = (start + 1, self.margin + self.cell_width);
        while end < columns.window.end {
            used += self.cell_width + usize::from(columns.boundary_before(end).is_some());
            if used > self.screen.width {
                let roundness =
                    |&at: &i64| (columns.boundary_before(at), at.trailing_zeros().min(3));
                return (start + (end - start) / 2 + 1..=end).max_by_key(roundness).unwrap_or(end);
            }
            end += 1;
        }
        end
    }

    /// The lines above the cells.
    pub fn head(&self) -> impl Iterator<Item = Line> {
        let heading = |style, indent, text: &str| {
            let mut line = Line::default();
            line.pad_to(Style::new(), indent);
            line.push(style, &one_line(text));
            (!text.is_empty()).then_some(line)
        };
        (heading(self.screen.bold(), 0, &self.grid.title).into_iter())
            .chain(heading(self.screen.grey(), self.margin + 1, &self.grid.columns.name))
            .chain(self.group_header())
            .chain(once(self.header()))
    }

    pub fn lines(&self) -> impl Iterator<Item = Line> {
        let rows = &self.grid.rows;
        let body = rows.window.clone().flat_map(move |row| {
            let rule = rows.boundary_before(row).map(|boundary| self.rule(boundary));
            rule.into_iter().chain(once(self.row(row)))
        });
        self.head().chain(body).map(Line::finished)
    }

    /// The label of each group of columns above its first, unless the one before is in the way.
    fn group_header(&self) -> Option<Line> {
        let (columns, grey) = (&self.grid.columns, self.screen.grey());
        let (groups, mut line, mut left) =
            (columns.groups.as_ref()?, Line::default(), self.margin + 1);
        for column in columns.window.clone() {
            left += usize::from(columns.boundary_before(column).is_some());
            let label = (column == columns.window.start || column % groups.length == 0)
                .then(|| groups.label(column));
            let mut end = self.cells_width.min(self.screen.width);
            // A group that the window cuts short must not take the next one's room.
            if let passed @ 1.. = column % groups.length {
                end = end.min(left + (groups.length - passed) as usize * self.cell_width);
            }
            if let Some(label) = label.filter(|it| line.width < left && left + it.len() <= end) {
                line.pad_to(grey, left);
                line.push(grey, &label);
            }
            left += self.cell_width;
        }
        Some(line)
    }

    /// The labels of the columns, or of every second, fourth... where they would touch.
    fn header(&self) -> Line {
        let (columns, grey) = (&self.grid.columns, self.screen.grey());
        let step = (columns.label_width() + 1).div_ceil(self.cell_width).next_power_of_two();
        let mut line = Line::default();
        line.push(grey, &format!("{:>1$}", self.grid.rows.name, self.margin - 1));
        let mut left = self.margin;
        for column in columns.window.clone() {
            left += usize::from(columns.boundary_before(column).is_some());
            let label = columns.label(column);
            let start = (left + 1 + self.label_width).saturating_sub(label.width());
            if (column - columns.window.start) % step as i64 == 0 {
                line.pad_to(grey, start.max(line.width + 1));
                line.push(grey, &label);
            }
            left += self.cell_width;
        }
        line
    }

    fn row(&self, row: i64) -> Line {
        let Grid { rows, columns, .. } = self.grid;
        let mut line = Line::default();
        let groups =
            rows.groups.as_ref().filter(|it| row == rows.window.start || row % it.length == 0);
        let group = groups.map_or_else(String::new, |groups| groups.label(row));
        let room = self.margin - 1 - group.len();
        line.push(self.screen.grey(), &format!("{group}{:>room$} ", rows.label(row)));
        for column in columns.window.clone() {
            match columns.boundary_before(column) {
                Some(Boundary::Minor) => line.push(self.screen.grey(), "│"),
                Some(Boundary::Major) => line.push(self.screen.grey(), "┃"),
                None => {}
            }
            let cell = self.grid.cell(row, column);
            line.push(self.screen.colors.style(&cell), &self.padded(&cell));
        }
        line
    }

    fn padded(&self, cell: &Cell) -> String {
        let is_marked = cell.emphasis == Emphasis::Lit && self.screen.colors == Colors::None;
        let mut text = " ".repeat(self.label_width - cell.label.width());
        text.push(if is_marked { '*' } else { ' ' });
        text.push_str(&cell.label);
        text.extend(repeat_n(' ', self.cell_width - self.label_width - 1));
        text
    }

    fn rule(&self, boundary: Boundary) -> Line {
        let [dash, over_minor, over_major] = match boundary {
            Boundary::Minor => ['─', '┼', '╂'],
            Boundary::Major => ['━', '┿', '╋'],
        };
        let mut text = " ".repeat(self.margin);
        for column in self.grid.columns.window.clone() {
            let crossed = self.grid.columns.boundary_before(column);
            text.extend(
                crossed.map(|it| if it == Boundary::Minor { over_minor } else { over_major }),
            );
            text.extend(repeat_n(dash, self.cell_width));
        }
        let mut line = Line::default();
        line.push(self.screen.grey(), &text);
        line
    }
}

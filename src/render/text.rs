//! A scene as lines of text, with or without colour.
//!
//! No line of a grid is wider than the terminal: a wide grid is cut into bands of columns, each
//! with its own margins. Lines are made as they are written.

use std::io::{self, Write};
use std::iter::repeat_with;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::block::{Block, Line};
use super::palette::{Colors, GREY};
use super::scene::one_line;
use super::{Cell, Grid, Paint, Scene};

/// The columns between grids that stand side by side.
const GAP: usize = 3;
/// Lines into a pipe may be this long.
const PIPE_WIDTH: usize = 1024;

/// Where text goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Screen {
    pub colors: Colors,
    pub width: usize,
}

impl Screen {
    pub const PIPE: Screen = Screen { colors: Colors::None, width: PIPE_WIDTH };

    pub(super) fn grey(self) -> Style {
        Style::new().fg_color(self.colors.nearest(GREY))
    }

    pub(super) fn bold(self) -> Style {
        if self.colors == Colors::None { Style::new() } else { Style::new().bold() }
    }
}

pub(crate) fn write(out: &mut dyn Write, scene: &Scene, screen: Screen) -> io::Result<()> {
    if !scene.title.is_empty() {
        writeln!(out, "{0}{1}{0:#}", screen.bold(), one_line(&scene.title))?;
    }
    let blocks: Vec<_> = scene.grids.iter().map(|grid| Block::new(grid, screen)).collect();
    for (number, shelf) in shelves(&blocks, screen.width).iter().enumerate() {
        if number > 0 {
            writeln!(out)?;
        }
        match shelf[..] {
            [(0, block)] => write_in_bands(out, block)?,
            _ => write_side_by_side(out, shelf)?,
        }
    }
    write_legend(out, scene, screen)?;
    let wrapping = crate::source::between_words(screen.width).subsequent_indent("  ");
    let cells = || scene.grids.iter().flat_map(Grid::shown_cells);
    let notes = scene.drawn_notes(|mark| cells().any(|cell| cell.label.contains(mark)));
    notes
        .iter()
        .try_for_each(|note| writeln!(out, "{}", textwrap::fill(&one_line(note), &wrapping)))
}

/// The same picture, with a cell for each vector in the grids that are too wide for a terminal.
pub(crate) fn joined(scene: &Scene, screen: Screen) -> Scene {
    let fits = |grid: &Grid| Block::new(grid, screen).cells_width <= screen.width;
    let join = |grid: &Grid| {
        let width =
            if screen.width == PIPE_WIDTH || fits(grid) { None } else { grid.vector_width() };
        let Some(width) = width else { return grid.clone() };
        let whole = grid.joined(width, usize::MAX);
        if fits(&whole) {
            return whole;
        }
        let tight = |room| {
            let mut joined = grid.joined(width, room);
            joined.rows.groups = None;
            joined
        };
        // Labels of two words all lose the second, or none does.
        let has_words = whole.shown_cells().any(|cell| cell.label.contains(' '));
        let rooms = (0..=whole.label_width()).rev();
        let rooms = rooms.filter(|&room| !has_words || room == 0 || room == whole.label_width());
        // Bands have room for whole labels.
        rooms.map(tight).find(fits).unwrap_or(whole)
    };
    Scene { grids: scene.grids.iter().map(join).collect(), ..scene.clone() }
}

/// The blocks that stand side by side, each with the column at which it starts.
fn shelves<'a>(blocks: &'a [Block<'a>], width: usize) -> Vec<Vec<(usize, &'a Block<'a>)>> {
    let mut shelves: Vec<Vec<(usize, &Block)>> = Vec::new();
    let start_of = |place: usize| {
        let widest = |column| {
            let placed = blocks.iter().filter(|it| it.grid.place.is_some_and(|at| at.1 == column));
            placed.map(|block| block.width() + GAP).max().unwrap_or(0)
        };
        (0..place).map(widest).sum::<usize>()
    };
    let placed: Option<Vec<_>> = blocks.iter().map(|it| Some((it.grid.place?, it))).collect();
    if let Some(mut placed) = placed
        && placed.iter().all(|((_, column), block)| start_of(*column) + block.width() <= width)
    {
        placed.sort_by_key(|(place, _)| *place);
        let rows = placed.chunk_by(|left, right| left.0.0 == right.0.0);
        return rows
            .map(|row| row.iter().map(|(at, it)| (start_of(at.1), *it)).collect())
            .collect();
    }
    let mut next = 0;
    for block in blocks {
        match shelves.last_mut() {
            Some(shelf) if next + block.width() <= width => shelf.push((next, block)),
            _ => {
                shelves.push(vec![(0, block)]);
                next = 0;
            }
        }
        next += block.width() + GAP;
    }
    shelves
}

fn write_side_by_side(out: &mut dyn Write, shelf: &[(usize, &Block)]) -> io::Result<()> {
    // The first rows of cells are level.
    let tallest = shelf.iter().map(|(_, block)| block.head().count()).max().unwrap_or(0);
    let lowered = |block: &Block| repeat_with(Line::default).take(tallest - block.head().count());
    let mut columns: Vec<_> =
        shelf.iter().map(|(start, block)| (*start, lowered(block).chain(block.lines()))).collect();
    loop {
        let (mut written, mut is_over) = (0, true);
        for (start, lines) in &mut columns {
            let Some(line) = lines.next() else { continue };
            is_over = false;
            if line.width == 0 {
                continue;
            }
            write!(out, "{:1$}{2}", "", start.saturating_sub(written), line.text)?;
            written = written.max(*start) + line.width;
        }
        if is_over {
            return Ok(());
        }
        writeln!(out)?;
    }
}

/// A band with nothing in it is left out.
fn write_in_bands(out: &mut dyn Write, block: &Block) -> io::Result<()> {
    let columns = &block.grid.columns;
    let (mut start, mut is_first) = (columns.window.start, true);
    while start < columns.window.end {
        let end = block.band_end(start);
        let mut band = block.grid.clone();
        band.columns.window = start..end;
        start = end;
        let is_blank = |cell: Cell| cell.paint == Paint::Empty && cell.label == ".";
        if (start < columns.window.end || !is_first) && band.shown_cells().all(is_blank) {
            continue;
        }
        if !std::mem::take(&mut is_first) {
            band.title.clear();
            writeln!(out)?;
        }
        let band = block.with_grid(&band);
        band.lines().try_for_each(|line| writeln!(out, "{}", line.text))?;
    }
    Ok(())
}

fn write_legend(out: &mut dyn Write, scene: &Scene, screen: Screen) -> io::Result<()> {
    let mut line = Line::default();
    for (cell, meaning) in &scene.drawn_keys() {
        if screen.colors == Colors::None && cell.label.is_empty() {
            continue;
        }
        let padding = if screen.colors == Colors::None { "" } else { " " };
        let sample = format!("{padding}{}{padding}", cell.label);
        if line.width > 0 && line.width + sample.width() + meaning.width() + 3 > screen.width {
            writeln!(out, "{}", std::mem::take(&mut line).text)?;
        } else if line.width > 0 {
            line.push(Style::new(), "  ");
        }
        line.push(screen.colors.style(cell), &sample);
        line.push(Style::new(), &format!(" {meaning}"));
    }
    if line.width > 0 { writeln!(out, "{}", line.text) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::{Arrangement, Axis, ColorBy, Shown, Table, View};

    fn on_80_columns(layout: &str, view: &View) -> String {
        let table = Table::of_layout(&crate::any_layout(layout).unwrap()).unwrap();
        let (screen, mut bytes) = (Screen { colors: Colors::None, width: 80 }, Vec::new());
        write(&mut bytes, &joined(&table.scene(view).unwrap(), screen), screen).unwrap();
        String::from_utf8(bytes).unwrap()
    }

    #[test]
    fn a_row_of_64_fits_80_columns_as_vectors() {
        let tile = "tile_to_shape(Sw<3,3,3> o (8,64):(64,1), (128,64))";
        let whole = on_80_columns(tile, &View::default());
        assert!(whole.lines().all(|line| line.width() <= 80));
        // The title, the header, the rows and the rules between them.
        assert_eq!(whole.lines().count(), 2 + 128 + 15);
        let window = View { rows: Some(14..18), ..View::default() };
        let arrangement = Some(Arrangement::Memory);
        let memory = View { arrangement, element_bits: Some(16), ..window.clone() };
        insta::assert_snapshot!([window, memory].map(|view| on_80_columns(tile, &view)).join("\n"));
    }

    #[test]
    fn cells_that_are_no_vectors_stay_apart() {
        // In the second row the swizzle exchanges neighbours.
        let text = on_80_columns("Sw<1,0,6> o (2,64):(64,1)", &View::default());
        assert!(text.contains(" 65  64 ") && !text.contains('-'), "{text}");
    }

    #[test]
    fn a_range_that_is_still_too_long_loses_its_end() {
        let (arrangement, rows) = (Some(Arrangement::Memory), Some(99..101));
        let view = View { arrangement, rows, element_bits: Some(16), ..View::default() };
        let text = on_80_columns("(128,64):(64,1)", &view);
        assert!(text.contains(" 99,56-63\n") && text.contains(" 100,8-15 "), "{text}");
        assert!(text.contains(" 100,56-\n") && text.matches("byte").count() == 1, "{text}");
    }

    #[test]
    fn a_late_row_that_is_no_vector_hides_no_cell() {
        let view = View { color_by: ColorBy::None, ..View::default() };
        let text = on_80_columns("Sw<1,0,14> o (257,64):(64,1)", &view);
        assert!(text.contains(" 16385 16384 ") && !text.contains('…'));
    }

    #[test]
    fn no_range_of_banks_goes_round() {
        let (shown, color_by) = (Shown::Bank, ColorBy::None);
        let view = View { shown, color_by, element_bits: Some(32), ..View::default() };
        let text = on_80_columns("(2,64):(72,1)", &view);
        let words: Vec<_> = text.lines().last().unwrap().split_whitespace().collect();
        assert_eq!(words[1..5], ["8-15", "16-23", "24-31", "0-7"], "{text}");
    }

    #[test]
    fn on_any_screen_each_cell_is_written_once_and_no_line_wraps() {
        let grid = |first: i64, place| {
            let columns = Axis::new("", 37).with_boundaries(4).with_boundaries(12);
            let cell = move |row, column| {
                Cell::new(format!("c{}", first + row * 37 + column), Paint::Plain)
            };
            let mut grid = Grid::new("", Axis::new("", 3).with_boundaries(2), columns, cell);
            grid.place = Some((0, place));
            grid
        };
        let scene = Scene::of([grid(0, 0), grid(111, 1)]);
        for (width, colors) in (8..500).zip([Colors::None, Colors::Indexed].into_iter().cycle()) {
            let mut bytes = Vec::new();
            write(&mut bytes, &scene, Screen { colors, width }).unwrap();
            let text = anstream::adapter::strip_str(str::from_utf8(&bytes).unwrap()).to_string();
            assert!(text.lines().all(|line| line.width() <= width), "{width}:\n{text}");
            let words = text.split([' ', '\n', '│', '┃']);
            let mut cells: Vec<i64> =
                words.filter_map(|it| it.strip_prefix('c')?.parse().ok()).collect();
            cells.sort_unstable();
            assert!(cells.into_iter().eq(0..222), "{width}:\n{text}");
        }
    }
}

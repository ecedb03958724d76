//! One step's operands and its result, side by side, with one colour for each tile.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::cells::{self, Mark};
use super::style;
use crate::render::palette::Colors;
use crate::render::{Axis, Cell, Emphasis, Grid, Paint, Scene};
use crate::tui::view::{take_bottom, take_top};
use crate::tui::viewport::{Camera, Viewport, Zoom};

const LEAST_WIDTH: u16 = 16;
const USUAL_WIDTH: u16 = 24;

pub(super) fn draw(colors: Colors, scene: &Scene, mut area: Rect, buffer: &mut Buffer) {
    let Some((result, operands)) = scene.grids.split_last() else { return };
    let most = usize::from(area.width / LEAST_WIDTH).saturating_sub(1);
    let grids: Vec<_> = operands.iter().take(most).chain([result]).collect();
    let lines = usize::from(area.height > 5 && !scene.colorings.is_empty());
    let mut legend = take_bottom(&mut area, lines);
    // Each takes its share of the width by what it could use.
    let wanted = |grid: &&Grid| {
        let width = Viewport::new(grid, area, Camera::default(), colors).size().width;
        // A single row can be folded.
        let (least, most) = if grid.rows.extent == 1 {
            (LEAST_WIDTH, USUAL_WIDTH)
        } else {
            (USUAL_WIDTH, area.width / 2)
        };
        Constraint::Fill(width.min(most).max(least))
    };
    let areas = Layout::horizontal(grids.iter().map(wanted)).spacing(1).split(area);
    let drawn =
        grids.iter().zip(areas.iter()).map(|(grid, area)| draw_panel(colors, grid, *area, buffer));
    let drawn: Vec<_> = drawn.collect();
    let mut keys = cells::drawn_keys(scene, drawn.iter());
    let has_sign = |it: &Viewport| {
        it.zoom != Zoom::Pixels && it.grid.shown_cells().any(|cell| cell.emphasis == Emphasis::Lit)
    };
    keys.extend(
        drawn
            .iter()
            .any(has_sign)
            .then(|| (Cell::new(Mark::Lit.sign(), Paint::Empty), "the first".to_owned())),
    );
    legend.y = drawn.iter().map(|it| it.area.y + it.size().height).max().unwrap_or(0).min(legend.y);
    cells::legend(&keys, colors, legend.width).render(legend, buffer);
}

fn draw_panel(colors: Colors, grid: &Grid, mut area: Rect, buffer: &mut Buffer) -> Viewport {
    let heading = take_top(&mut area, 1);
    let viewport = fitted(colors, grid, area);
    let mark = |[row, column]: [i64; 2]| match viewport.grid.cell(row, column).emphasis {
        Emphasis::Lit => Mark::Lit,
        _ => Mark::None,
    };
    cells::draw(&viewport, colors, mark, buffer);
    let lead = style::plain(if viewport.shows_all() { "" } else { "part of " });
    style::heading(colors, Line::from_iter([lead, style::bold(&grid.title)]), "", heading, buffer);
    viewport
}

/// The whole grid if any zoom shows it, since the colours say most. Else a corner: as many
/// tiles as can be, or labels where there are no tiles.
fn fitted(colors: Colors, grid: &Grid, area: Rect) -> Viewport {
    let at = |grid: &Grid, zoom| {
        let viewport = Viewport::new(grid, area, Camera { zoom, ..Camera::default() }, colors);
        if grid.rows.extent > 1 || viewport.shows_all() {
            return viewport;
        }
        let folded = folded(grid, 1 << (viewport.shown()[1] - 1).max(1).ilog2());
        Viewport::new(&folded, area, Camera { zoom, ..Camera::default() }, colors)
    };
    let zooms = [Zoom::Labels, Zoom::Blocks, Zoom::Pixels].into_iter();
    zooms.map(|zoom| at(grid, zoom)).find(Viewport::shows_all).unwrap_or_else(|| {
        let is_tiled = matches!(grid.cell(0, 0).paint, Paint::Tile(_));
        at(grid, if is_tiled { Zoom::Pixels } else { Zoom::Labels })
    })
}

/// One long row in lines of `length` cells, each labelled with its first index.
fn folded(row: &Grid, length: i64) -> Grid {
    let (row, extent) = (row.clone(), row.columns.extent);
    let lines = Axis::new("", (extent - 1) / length + 1)
        .with_labels(move |line| (line * length).to_string());
    let columns = Axis::new("", length).with_labels(|column| format!("+{column}"));
    Grid::new("", lines, columns, move |line, column| match line * length + column {
        index if index < extent => row.cell(0, index),
        _ => Cell::default(),
    })
}

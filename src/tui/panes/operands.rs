//! One step's operands and its result, side by side.

use std::collections::HashSet;

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};

use super::cells::{self, Mark};
use super::style;
use crate::algebra::trace::{Outcome, Step};
use crate::algebra::{AnyLayout, OffsetMap};
use crate::eval::Marks;
use crate::render::palette::Colors;
use crate::render::{Axis, Cell, Emphasis, Grid, Paint, Subject, View};
use crate::tui::view::take_top;
use crate::tui::viewport::{Camera, Viewport};

const LEAST_WIDTH: u16 = 16;
/// The cells that a larger second operand picks are not lit.
const MAX_PICKED: i64 = 4096;

/// The first slice.
fn grid_of(layout: &AnyLayout) -> Option<Grid> {
    let view = View { slices: Some(0..1), ..View::default() };
    Subject::of(&layout.clone().into(), None).ok()?.scene(&view).ok()?.grids.into_iter().next()
}

/// `None` where a layout cannot be drawn.
type Panel = (String, Option<Grid>);

pub(super) fn draw(colors: Colors, call: &Step, marks: Marks, area: Rect, buffer: &mut Buffer) {
    let panel = |lead, layout| (format!("{lead}{}", marks.spell(layout)), grid_of(layout));
    let most = usize::from(area.width / LEAST_WIDTH).saturating_sub(1);
    let mut panels: Vec<Panel> = call.operands.iter().take(most).map(|it| panel("", it)).collect();
    let composed = match &call.operands[..] {
        [outer, inner] if call.text.starts_with("composition(") => Some((outer, inner)),
        _ => None,
    };
    match (&call.outcome, composed) {
        (Outcome::Done { layout: Some(layout), .. }, _) => panels.push(panel("= ", layout)),
        (Outcome::Failed, Some((outer, inner))) => {
            panels
                .extend(wanted(outer, inner).map(|it| ("offsets asked for".to_owned(), Some(it))));
        }
        _ => {}
    }
    if let (Some((outer, inner)), Some((_, Some(grid)))) = (composed, panels.first_mut())
        && outer.domain().is_ok()
    {
        *grid = with_picked_lit(grid.clone(), inner);
    }
    let areas = Layout::horizontal(vec![Constraint::Fill(1); panels.len()]).spacing(1).split(area);
    for (panel, area) in panels.iter().zip(areas.iter()) {
        draw_panel(colors, panel, *area, buffer);
    }
}

/// Lights the cells of a composition's first operand that the second picks.
fn with_picked_lit(grid: Grid, inner: &AnyLayout) -> Grid {
    let map = OffsetMap::new(inner).ok().filter(|map| map.size() <= MAX_PICKED);
    let picked: HashSet<i64> =
        map.iter().flat_map(|map| (0..map.size()).map(|at| map.at(at))).collect();
    let rows = grid.rows.extent;
    grid.repainted(move |row, column, cell| {
        if picked.contains(&(row + rows * column)) {
            cell.emphasis = Emphasis::Lit;
        }
    })
}

/// What a composition would have to give at each coordinate.
fn wanted(outer: &AnyLayout, inner: &AnyLayout) -> Option<Grid> {
    let (grid, picks) = (grid_of(inner)?, OffsetMap::new(inner).ok()?);
    let (rows, offsets) = (grid.rows.extent, OffsetMap::over(outer, picks.reach() + 1).ok()?);
    Some(grid.repainted(move |row, column, cell| {
        *cell = match picks.at(row + rows * column) {
            ..0 => Cell::new(".", Paint::Empty),
            index => Cell::new(offsets.at(index), Paint::Conflict),
        };
    }))
}

fn draw_panel(colors: Colors, (title, grid): &Panel, mut area: Rect, buffer: &mut Buffer) {
    let (heading, mut remark) = (take_top(&mut area, 1), String::new());
    if let Some(grid) = grid {
        let mut viewport = Viewport::new(grid, area, Camera::default(), colors);
        if grid.rows.extent == 1 && !viewport.shows_all() {
            let folded = folded(grid, 1 << (viewport.shown()[1] - 1).max(1).ilog2());
            viewport = Viewport::new(&folded, area, Camera::default(), colors);
        }
        let mark = |[row, column]: [i64; 2]| match viewport.grid.cell(row, column).emphasis {
            Emphasis::Lit => Mark::Chosen,
            _ => Mark::None,
        };
        cells::draw(&viewport, colors, mark, buffer);
        remark = format!("{} {}", grid.title, if viewport.shows_all() { "" } else { "in part" });
    }
    style::heading(colors, style::bold(title).into(), remark.trim(), heading, buffer);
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

//! One step's operands and its result, side by side.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};

use super::cells::{self, Mark};
use super::style;
use crate::query::{Marks, Step};
use crate::render::operands::{TitledGrid, of_step};
use crate::render::palette::Colors;
use crate::render::{Axis, Cell, Emphasis, Grid};
use crate::tui::view::take_top;
use crate::tui::viewport::{Camera, Viewport};

const LEAST_WIDTH: u16 = 16;

pub(super) fn draw(colors: Colors, call: &Step, marks: Marks, area: Rect, buffer: &mut Buffer) {
    let panels = of_step(call, marks, usize::from(area.width / LEAST_WIDTH).saturating_sub(1));
    let areas = Layout::horizontal(vec![Constraint::Fill(1); panels.len()]).spacing(1).split(area);
    for (panel, area) in panels.iter().zip(areas.iter()) {
        draw_panel(colors, panel, *area, buffer);
    }
}

fn draw_panel(colors: Colors, (title, grid): &TitledGrid, mut area: Rect, buffer: &mut Buffer) {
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

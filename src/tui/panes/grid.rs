//! The picture of the value, with the cursor and the cells that have to do with it.

use std::collections::BTreeSet;

use foldhash::HashSet;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::cells::{self, Mark};
use super::{status, style, together};
use crate::render::{Axis, Cell, Grid, Paint};
use crate::tui::sheet::{Drawing, Sheet, Source};
use crate::tui::state::{Pane, State};
use crate::tui::view::{take_bottom, take_top};
use crate::tui::viewport::Viewport;

/// The cells under their heading, and the legend.
fn areas(mut area: Rect) -> [Rect; 2] {
    let legend = usize::from(area.height > 7);
    let legend = take_bottom(&mut area, legend);
    [area, legend]
}

/// Each slice that is on the screen. The line above its viewport is for its heading.
pub(in crate::tui) fn viewports(state: &State, area: Rect) -> Vec<(i64, Viewport)> {
    let Some(sheet) = state.sheet.as_ref().filter(|_| !area.is_empty()) else { return Vec::new() };
    let [mut area, _] = areas(area);
    if let Some(viewports) = together::viewports(state, area) {
        return (0..).zip(viewports).collect();
    }
    take_top(&mut area, 1);
    vec![(sheet.slice, sheet.viewport(area, state.camera, state.colors))]
}

/// The one that has the cursor.
pub(in crate::tui) fn viewport(state: &State, area: Rect) -> Option<Viewport> {
    let own = state.sheet.as_ref()?.slice;
    viewports(state, area).into_iter().find(|(slice, _)| *slice == own).map(|(_, it)| it)
}

pub(in crate::tui) fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let Some(sheet) = &state.sheet else {
        return Paragraph::new(without_picture(state)).render(area, buffer);
    };
    let (cursor, identity) =
        (state.camera.cursor, sheet.identity(sheet.slice, state.camera.cursor));
    let phase = state.traffic().into_iter().flat_map(|it| it.indexed.phase_indices(state.focus));
    let phase: HashSet<_> = phase.map(|index| sheet.place(index)).collect();
    let of_phase = if sheet.look.drawing.shows_lanes() { Mark::Lit } else { Mark::Chosen };
    let (viewports, mut used) = (viewports(state, area), BTreeSet::new());
    for (slice, viewport) in &viewports {
        let mark = |place| match place {
            _ if (*slice, place) == (sheet.slice, cursor) => Mark::Cursor,
            _ if identity.is_some() && sheet.identity(*slice, place) == identity => Mark::Alias,
            _ if phase.contains(&(*slice, place)) => of_phase,
            _ => Mark::None,
        };
        used.extend(cells::draw(viewport, state.colors, mark, buffer));
        let above = Rect { y: viewport.area.y - 1, height: 1, ..viewport.area };
        if *slice == sheet.slice {
            style::heading(
                state.colors,
                heading(state, sheet, viewports.len()),
                &window(viewport),
                above,
                buffer,
            );
        } else {
            let title = style::plain(&name(&sheet.tiles[*slice as usize]));
            style::heading(state.colors, title.into(), "", above, buffer);
        }
    }
    let alias =
        if matches!(sheet.source(), Source::Threads(_)) { "same thread" } else { "same offset" };
    let marks = [
        (Mark::Alias, alias),
        (of_phase, "same phase"),
        (Mark::PartlyChosen, "partly in the phase"),
    ];
    let marks = marks.into_iter().filter(|(mark, _)| used.contains(mark));
    let marks =
        marks.map(|(mark, meaning)| (Cell::new(mark.sign(), Paint::Empty), meaning.to_owned()));
    let drawn = cells::drawn_keys(&sheet.scene, viewports.iter().map(|(_, viewport)| viewport));
    let keys: Vec<_> = marks.chain(drawn).collect();
    let [_, legend] = areas(area);
    cells::legend(&keys, state.colors, legend.width).render(legend, buffer);
}

fn name(grid: &Grid) -> String {
    format!("{} {}x{}", grid.title, grid.rows.extent, grid.columns.extent).trim_start().to_owned()
}

pub(super) fn title(sheet: &Sheet) -> String {
    let what = match sheet.look.drawing {
        Drawing::Tile | Drawing::LanesOnTile => name(sheet.grid()),
        Drawing::Memory | Drawing::LanesInMemory => "memory order (banks across)".to_owned(),
    };
    if sheet.look.drawing.shows_lanes() {
        return format!("{what}, lanes of {}", sheet.scene.title);
    }
    format!("{what}, colour: {}", sheet.colour_name())
}

fn heading(state: &State, sheet: &Sheet, slices_shown: usize) -> Line<'static> {
    let look = if state.pane == Pane::Grid { style::bold } else { style::plain };
    let (mut line, count) = (Line::from(look(&title(sheet))), sheet.slice_count());
    if count > slices_shown as i64 {
        line.push_span(format!(", {} of {count}", sheet.slice + 1));
    }
    if state.shows_earlier_picture() {
        line.push_span(style::bold(", the last good picture"));
    }
    line
}

pub(super) fn window(viewport: &Viewport) -> String {
    let Grid { rows, columns, .. } = &viewport.grid;
    let part = |at: usize, name: &str, axis: &Axis| {
        let (first, count) = (viewport.origin()[at], viewport.shown()[at]);
        (axis.shown() < axis.extent).then(|| format!("{name} {first}-{}", first + count - 1))
    };
    let parts = [part(0, "rows", rows), part(1, "columns", columns)];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn without_picture(state: &State) -> Vec<Line<'static>> {
    let answer = state.answer.as_ref().filter(|_| status::shows_whole_error(state));
    let Some((answer, error)) = answer.and_then(|it| Some((it, it.error.as_ref()?))) else {
        return Vec::new();
    };
    let mut lines = status::report(state, "error", error);
    if !answer.steps.is_empty() {
        lines.extend([Line::default(), "Pane 3 shows the steps that led here.".into()]);
    }
    lines
}

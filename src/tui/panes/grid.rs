//! The picture of the value, with the cursor and the cells that have to do with it.

use std::collections::HashSet;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::cells::{self, Mark};
use super::{status, style};
use crate::render::{Axis, Cell, Paint};
use crate::tui::sheet::{Sheet, Source};
use crate::tui::state::{Pane, State};
use crate::tui::view::{take_bottom, take_top};
use crate::tui::viewport::Viewport;

/// The heading, the cells and the legend.
fn areas(mut area: Rect) -> [Rect; 3] {
    let heading = take_top(&mut area, 1);
    let legend = usize::from(area.height > 6);
    let legend = take_bottom(&mut area, legend);
    [heading, area, legend]
}

pub(in crate::tui) fn viewport(state: &State, area: Rect) -> Option<Viewport> {
    let sheet = state.sheet.as_ref().filter(|_| !area.is_empty())?;
    Some(Viewport::new(sheet.grid(), areas(area)[1], state.camera, state.colors))
}

pub(in crate::tui) fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let Some((sheet, viewport)) = state.sheet.as_ref().zip(viewport(state, area)) else {
        return Paragraph::new(without_picture(state)).render(area, buffer);
    };
    let [heading, _, legend] = areas(area);
    style::heading(state.colors, title(state, sheet), &window(&viewport), heading, buffer);
    let (cursor, identity) = (state.camera.cursor, sheet.identity(state.camera.cursor));
    let phase: HashSet<i64> =
        state.traffic().iter().flat_map(|it| it.indexed.phase_indices(state.focus)).collect();
    let has_alias = std::cell::Cell::new(false);
    let mark = |place| match place {
        _ if place == cursor => Mark::Cursor,
        _ if identity.is_some() && sheet.identity(place) == identity => {
            has_alias.set(true);
            Mark::Alias
        }
        _ if phase.contains(&sheet.index(place)) => Mark::Chosen,
        _ => Mark::None,
    };
    cells::draw(&viewport, state.colors, mark, buffer);
    let alias =
        if matches!(sheet.source(), Source::Threads(_)) { "same thread" } else { "same offset" };
    let marks = [(has_alias.get(), "~", alias), (!phase.is_empty(), "*", "same phase")];
    let marks = marks.into_iter().filter(|(is_used, ..)| *is_used);
    let marks = marks.map(|(_, sign, meaning)| (Cell::new(sign, Paint::Empty), meaning.to_owned()));
    let keys: Vec<_> = marks.chain(sheet.scene.keys()).collect();
    cells::legend(&keys, state.colors, legend.width).render(legend, buffer);
}

fn title(state: &State, sheet: &Sheet) -> Line<'static> {
    let (grid, count) = (sheet.grid(), sheet.picture.slice_count());
    let name = format!("{} {}x{}", grid.title, grid.rows.extent, grid.columns.extent);
    let look = if state.pane == Pane::Grid { style::bold } else { style::plain };
    let mut line = Line::from(look(name.trim_start()));
    if count > 1 {
        line.push_span(format!(", {} of {count}", sheet.slice + 1));
    }
    line.push_span(format!(", colour: {}", sheet.colouring.name()));
    if state.shows_earlier_picture() {
        line.push_span(style::bold(", the last good picture"));
    }
    line
}

fn window(viewport: &Viewport) -> String {
    let part = |name, axis: &Axis| {
        (axis.shown() < axis.extent)
            .then(|| format!("{name} {}-{}", axis.window.start, axis.window.end - 1))
    };
    let parts = [part("rows", &viewport.grid.rows), part("columns", &viewport.grid.columns)];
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

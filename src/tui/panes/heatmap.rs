//! Lanes by banks, for one instruction of one warp.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::cells::{self, Mark};
use super::style;
use crate::query::explore::focus::Focused;
use crate::render::Paint;
use crate::tui::state::{Pane, State};
use crate::tui::view::{take_bottom, take_top};
use crate::tui::viewport::{Camera, Viewport};

const WITHOUT_ACCESSES: &str = "Banks depend on how threads access the tile. Press a to say that.";
const MISFIT: &str = "The accesses do not fit this value. Press a to change them, or u to undo.";

/// The heading, where the instruction comes, the cells, and what the focused lane meets.
fn areas(state: &State, mut area: Rect) -> [Rect; 4] {
    let heading = take_top(&mut area, 1);
    let wanted = usize::from(area.height / 4).min(2 + remarks(state, area.width).len());
    // The words give way where that lets the whole phase in, under the line of banks.
    let spare = usize::from(area.height).checked_sub(1 + phase(state).len());
    let spare = spare.filter(|&spare| spare > 0).unwrap_or(wanted + 1);
    let place = take_top(&mut area, usize::from(spare > 1));
    let notes = take_bottom(&mut area, wanted.min(spare - usize::from(place.height)));
    [heading, place, area, notes]
}

/// The lanes that are served together with the focused one.
fn phase(state: &State) -> Range<usize> {
    let issued = state.traffic().and_then(|traffic| traffic.indexed.issued(state.focus));
    issued.map_or(0..1, |issued| issued.lanes.phase_of(state.focus.lane))
}

fn focused(state: &State) -> Option<Focused> {
    state.traffic()?.focused(state.focus)
}

pub(in crate::tui) fn viewport(state: &State, area: Rect) -> Option<Viewport> {
    let Focused { heatmap, bank, .. } = (!area.is_empty()).then(|| focused(state))??;
    let cursor = [state.focus.lane as i64, bank as i64];
    let Range { start, end } = phase(state);
    let company = Some([start, end.saturating_sub(1)].map(|lane| [lane as i64, cursor[1]]));
    let camera = Camera { cursor, origin: state.heatmap_origin, company, ..Camera::default() };
    Some(Viewport::new(&heatmap.grids[0], areas(state, area)[2], camera, state.colors))
}

pub(in crate::tui) fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let [heading, place, cells, notes] = areas(state, area);
    let text = |text: &str| style::wrapped("".into(), text, Style::new(), area.width);
    let Some(traffic) = state.traffic() else {
        let is_given = !state.question.request.accesses.is_empty();
        return Paragraph::new(text(if is_given { MISFIT } else { WITHOUT_ACCESSES }))
            .render(cells, buffer);
    };
    let counted = &traffic.report.accesses[state.focus.access];
    let look = if state.pane == Pane::Banks { style::bold } else { style::plain };
    let judged = traffic.judged(state.focus.access).map_or(String::new(), |it| format!(", {it}"));
    let title = Line::from_iter([look(&counted.title), judged.into()]);
    let number = format!("access {} of {}", state.focus.access + 1, traffic.report.accesses.len());
    style::heading(state.colors, title, &number, heading, buffer);
    let Some((focused, viewport)) = focused(state).zip(viewport(state, area)) else {
        let sentence = format!("TMA has no lanes; {}.", counted.notes.join("; "));
        return Paragraph::new(text(&sentence)).render(cells, buffer);
    };
    let mut line = Line::from(style::plain(&focused.position));
    let lanes = &viewport.grid.rows;
    let hidden = lanes.extent - lanes.shown();
    let more = (hidden > 0)
        .then(|| format!("  ({hidden} lane{} hidden)", if hidden == 1 { "" } else { "s" }));
    line.extend(more.map(|more| style::span(&more, style::grey(state.colors))));
    style::draw_cut(&line, place, buffer);
    let mark = |[lane, bank]: [i64; 2]| {
        let is_asked =
            lane == state.focus.lane as i64 && viewport.grid.cell(lane, bank).paint != Paint::Empty;
        if is_asked { Mark::Cursor } else { Mark::None }
    };
    cells::draw(&viewport, state.colors, mark, buffer);
    let mut lines = text(&focused.lane);
    let mut legend = cells::legend(&focused.heatmap.legend, state.colors, area.width);
    legend.push_span(style::span(" (columns are banks)", style::grey(state.colors)));
    lines.push(legend);
    lines.extend(remarks(state, area.width));
    let lines = style::clipped(lines, notes.height.into());
    Paragraph::new(lines).render(notes, buffer);
}

fn remarks(state: &State, width: u16) -> Vec<Line<'static>> {
    let notes =
        state.traffic().into_iter().flat_map(|it| &it.report.accesses[state.focus.access].notes);
    notes
        .flat_map(|note| style::wrapped("".into(), note, style::grey(state.colors), width))
        .collect()
}

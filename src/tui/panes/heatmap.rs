//! Lanes by banks, for one instruction of one warp.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::cells::{self, Mark};
use super::style;
use crate::analysis::banks::{bank_of, phase_cost};
use crate::analysis::{Issued, verdict};
use crate::render::{self, Paint, Scene};
use crate::tui::state::{Pane, State};
use crate::tui::traffic::{Traffic, phase_of};
use crate::tui::view::{take_bottom, take_top};
use crate::tui::viewport::{Camera, Viewport, Zoom};

const WITHOUT_ACCESSES: &str = "Banks depend on how threads access the tile. Press a to say that.";
const MISFIT: &str = "The accesses do not fit this value. Press a to change them, or u to undo.";

/// The heading, where the instruction comes, the cells, and what the focused lane meets.
fn areas(state: &State, mut area: Rect) -> [Rect; 4] {
    let (heading, place) = (take_top(&mut area, 1), take_top(&mut area, 1));
    let lines = usize::from(area.height / 4).min(2 + remarks(state, area.width).len());
    let notes = take_bottom(&mut area, lines);
    [heading, place, area, notes]
}

pub(in crate::tui) fn scene(state: &State) -> Option<(Issued, Scene)> {
    let issued = state.traffic()?.issued(state.focus)?;
    let scene = render::heatmap(&issued.lanes);
    Some((issued, scene))
}

pub(in crate::tui) fn viewport(state: &State, area: Rect) -> Option<Viewport> {
    let (issued, scene) = (!area.is_empty()).then(|| scene(state))??;
    let bank = issued.lanes.addresses[state.focus.lane].map_or(0, bank_of);
    let cursor = [state.focus.lane as i64, bank as i64];
    let camera = Camera { cursor, origin: state.heatmap_origin, zoom: Zoom::Labels };
    Some(Viewport::new(&scene.grids[0], areas(state, area)[2], camera, state.colors))
}

pub(in crate::tui) fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let [heading, place, cells, notes] = areas(state, area);
    let text = |text: &str| style::wrapped("".into(), text, Style::new(), area.width);
    let Some(traffic) = state.traffic() else {
        let is_given = !state.question.request.accesses.is_empty();
        return Paragraph::new(text(if is_given { MISFIT } else { WITHOUT_ACCESSES }))
            .render(cells, buffer);
    };
    let named = &traffic.accessed.accesses[state.focus.access];
    let look = if state.pane == Pane::Banks { style::bold } else { style::plain };
    let conflicts = &traffic.indexed[state.focus.access].conflicts;
    let ways = verdict::ways(conflicts.cost);
    let name = named.title();
    let instruction = named.access.instruction;
    let judged =
        if instruction.is_tma() { String::new() } else { format!(", {instruction}: {ways}") };
    let title = Line::from_iter([look(&name), judged.into()]);
    let number = format!("access {} of {}", state.focus.access + 1, traffic.indexed.len());
    style::heading(state.colors, title, &number, heading, buffer);
    let Some(((issued, scene), viewport)) = scene(state).zip(viewport(state, area)) else {
        let sentence = verdict::tma(&traffic.accessed.tile, &named.access);
        return Paragraph::new(text(&format!("TMA has no lanes; {sentence}.")))
            .render(cells, buffer);
    };
    let mut line = Line::from(style::plain(&position(state, traffic, &issued)));
    let lanes = &viewport.grid.rows;
    let hidden = lanes.extent - lanes.shown();
    let more = (hidden > 0).then(|| format!("  ({} hidden)", verdict::count(hidden, "lane")));
    line.extend(more.map(|more| style::span(&more, style::grey(state.colors))));
    style::draw_cut(&line, place, buffer);
    let mark = |[lane, bank]: [i64; 2]| {
        let is_asked =
            lane == state.focus.lane as i64 && viewport.grid.cell(lane, bank).paint != Paint::Empty;
        if is_asked { Mark::Cursor } else { Mark::None }
    };
    cells::draw(&viewport, state.colors, mark, buffer);
    let mut lines = text(&lane(state, traffic, &issued));
    let mut legend = cells::legend(&scene.legend, state.colors, area.width);
    legend.push_span(style::span(" (columns are banks)", style::grey(state.colors)));
    lines.push(legend);
    lines.extend(remarks(state, area.width));
    let lines = style::clipped(lines, notes.height.into());
    Paragraph::new(lines).render(notes, buffer);
}

pub(in crate::tui) fn position(state: &State, traffic: &Traffic, issued: &Issued) -> String {
    let (access, cost) = (traffic.access(state.focus.access), issued.lanes.cost());
    let (warps, steps) = (access.warps(), access.steps);
    let wavefronts = verdict::count(cost.wavefronts, "wavefront");
    format!(
        "warp {} of {warps}, instruction {} of {steps}: {wavefronts}, ideal {}",
        issued.warp,
        issued.step,
        cost.ideal_wavefronts()
    )
}

fn lane(state: &State, traffic: &Traffic, issued: &Issued) -> String {
    let (lane, lanes) = (state.focus.lane, phase_of(issued, state.focus.lane));
    let ways =
        verdict::ways(phase_cost(issued.lanes.addresses[lanes.clone()].iter().flatten().copied()));
    let number = lanes.start / lanes.len().max(1);
    let phase =
        format!("phase {number} (lanes {}-{}): {ways}", lanes.start, lanes.end.saturating_sub(1));
    match issued.indices[lane].zip(issued.lanes.addresses[lane]) {
        Some((index, address)) => {
            let cell = traffic.accessed.tile.cell(index);
            format!("{phase}; lane {lane}: cell {cell}, bank {}", bank_of(address))
        }
        None => format!("{phase}; lane {lane} is inactive"),
    }
}

/// How far the count can be trusted, and what is unusual about the access.
fn remarks(state: &State, width: u16) -> Vec<Line<'static>> {
    let Some(traffic) = state.traffic() else { return Vec::new() };
    let (access, indexed) =
        (traffic.access(state.focus.access), &traffic.indexed[state.focus.access]);
    let caveat = verdict::caveat(access.instruction, indexed.conflicts.fetches);
    let wrapped = |text: String| style::wrapped("".into(), &text, style::grey(state.colors), width);
    caveat.into_iter().chain(verdict::remarks(access)).flat_map(wrapped).collect()
}

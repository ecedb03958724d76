//! Moving about: the grid's cursor, the heatmap's lane, which follow each other, and lists.

use std::sync::Arc;

use super::gallery;
use super::keys::Action;
use super::panes::{grid, heatmap, page, steps, values};
use super::sheet::{Colouring, Drawing, Look, MAX_ORDERED, Place, Sheet, extents, first_slice};
use super::state::{Mode, Pane, State, Tone};
use super::view::Areas;
use super::viewport::{Camera, Zoom};
use crate::query::Focus;
use crate::query::explore::{Answer, Explored};
use crate::source::{Diagnostic, Result};

/// The items after or before `current`, going round and ending with `current` itself.
pub(super) fn round<T: Copy + PartialEq>(
    items: &[T],
    current: T,
    step: i64,
) -> impl Iterator<Item = T> {
    let (at, count) = (items.iter().position(|&it| it == current).unwrap_or(0), items.len() as i64);
    (1..=count).map(move |turn| items[(at as i64 + turn * step).rem_euclid(count) as usize])
}

/// How far so many halves of a screen go. Two of them up undo two down.
pub(super) fn in_lines(halves: i64, screen: i64) -> i64 {
    halves.signum() * (halves.abs() * screen / 2).max(1)
}

pub(super) fn receive(state: &mut State, answer: Answer) {
    state.selected[Pane::Steps as usize] = steps::most_telling(&answer.steps);
    let is_first = state.answer.is_none();
    if is_first && answer.value.is_none() && answer.error.is_none() {
        state.pane = if state.has_files { Pane::Values } else { Pane::Gallery };
    }
    if state.answer.as_ref().is_some_and(|it| !Arc::ptr_eq(&it.declared, &answer.declared)) {
        let but =
            if answer.has_left_files { ", but the layout shown is not the file's" } else { "" };
        state.notice = Some((Tone::Plain, format!("reloaded{but}")));
    }
    let picture = answer.picture.clone();
    state.answer = Some(answer);
    picture.into_iter().for_each(|picture| show_picture(state, &picture));
}

fn show_picture(state: &mut State, picture: &Arc<Explored>) {
    let accesses = |picture: &Explored| {
        let named = picture.traffic.iter().flat_map(|traffic| &traffic.indexed.accessed.accesses);
        named
            .map(|it| {
                (
                    it.title(),
                    it.lanes().map(|it| (it.threads, it.steps, it.instruction.addressing_lanes())),
                )
            })
            .collect::<Vec<_>>()
    };
    let before = state.sheet.take();
    let has_same_accesses =
        before.as_ref().is_some_and(|it| accesses(&it.picture) == accesses(picture));
    if !has_same_accesses {
        state.focus =
            picture.traffic.as_ref().map_or(Focus::default(), |traffic| traffic.indexed.worst);
    }
    // When conflicts appear, the access to look at is the one that has them.
    let is_free =
        |it: &Explored| it.traffic.as_ref().is_some_and(|it| it.report.cost.conflicts == 0);
    if let Some(traffic) = picture.traffic.as_ref().filter(|_| !is_free(picture))
        && before.as_ref().is_some_and(|before| is_free(&before.picture))
        && traffic.report.accesses[state.focus.access].cost.conflicts == 0
    {
        state.focus = traffic.indexed.worst;
    }
    let alike = before.as_ref().filter(|it| it.picture.slice_count() == picture.slice_count());
    redraw(state, picture, alike.map_or(first_slice(picture), |before| before.slice));
    // In memory order the cursor goes where its element has gone.
    let moved = before.zip(state.sheet.as_ref()).and_then(|(before, after)| {
        let is_in_memory = before.look.drawing.is_in_memory() || after.look.drawing.is_in_memory();
        let index =
            before.index(state.camera.cursor).filter(|&index| is_in_memory && after.has(index));
        Some(after.place(index?))
    });
    moved.into_iter().for_each(|(slice, place)| put_cursor(state, slice, place));
    if !has_same_accesses {
        follow_lane(state);
    } else {
        clamp_cursor(state);
        follow_cursor(state);
    }
}

/// Makes the sheet anew, with as much of the chosen look as applies.
fn redraw(state: &mut State, picture: &Arc<Explored>, slice: i64) {
    let Look { drawing, colouring } = state.look;
    let looks = [
        state.look,
        Look { drawing, ..Look::default() },
        Look { colouring, ..Look::default() },
        Look::default(),
    ];
    state.sheet = looks.into_iter().find_map(|look| Sheet::new(picture, slice, look, state.focus));
}

/// Turns to the next drawing that the picture has, with the cursor on the same element.
fn draw_next(state: &mut State, sheet: &Sheet, step: i64) -> Result<()> {
    let with = |drawing| Sheet::new(&sheet.picture, 0, Look { drawing, ..sheet.look }, state.focus);
    let others =
        round(&Drawing::ALL, sheet.look.drawing, step).filter(|&it| it != sheet.look.drawing);
    let next = others.into_iter().find_map(with).ok_or_else(|| {
        Diagnostic::new(format!(
            "memory order needs a layout of at most {MAX_ORDERED} elements, and a type: press a"
        ))
    })?;
    let (slice, place) = next.place(sheet.index(state.camera.cursor).unwrap_or(0));
    (state.look.drawing, state.sheet, state.camera.joins) = (next.look.drawing, Some(next), None);
    go_to(state, slice, place);
    Ok(())
}

/// Cells, vectors if there are any, blocks, pixels.
fn zoom(camera: &mut Camera, has_vectors: bool, is_joined: bool, step: i64) {
    let levels =
        [(Zoom::Labels, false), (Zoom::Labels, true), (Zoom::Blocks, false), (Zoom::Pixels, false)];
    let levels: Vec<_> = levels.into_iter().filter(|&(_, joins)| has_vectors || !joins).collect();
    let at = levels.iter().position(|&it| it == (camera.zoom, is_joined)).unwrap_or(0);
    let (zoom, joins) = levels[at.saturating_add_signed(step as isize).min(levels.len() - 1)];
    (camera.zoom, camera.joins) = (zoom, has_vectors.then_some(joins));
}

fn clamp_cursor(state: &mut State) {
    let Some(sheet) = &state.sheet else { return };
    for (at, extent) in state.camera.cursor.iter_mut().zip(extents(sheet.grid())) {
        *at = (*at).clamp(0, extent - 1);
    }
}

fn put_cursor(state: &mut State, slice: i64, place: Place) {
    if let Some(picture) =
        state.sheet.as_ref().filter(|it| it.slice != slice).map(|it| it.picture.clone())
    {
        redraw(state, &picture, slice);
    }
    state.camera.cursor = place;
    clamp_cursor(state);
}

pub(super) fn go_to(state: &mut State, slice: i64, place: Place) {
    put_cursor(state, slice, place);
    follow_cursor(state);
}

/// Focuses a lane that addresses the cursor's cell, unless the focused one does.
fn follow_cursor(state: &mut State) {
    let Some((sheet, traffic)) = state.sheet.as_ref().zip(state.traffic()) else { return };
    let Some(index) = sheet.index(state.camera.cursor) else { return };
    if traffic.indexed.addressed(state.focus) != Some(index) {
        state.focus = traffic.indexed.addresser(state.focus.access, index).unwrap_or(state.focus);
    }
}

fn follow_lane(state: &mut State) {
    let index = state.traffic().and_then(|traffic| traffic.indexed.addressed(state.focus));
    if let Some((slice, place)) = state.sheet.as_ref().zip(index).map(|(it, index)| it.place(index))
    {
        put_cursor(state, slice, place);
    }
}

pub(super) fn focus_lane(state: &mut State, lane: i64) {
    let Some(lanes) = state.traffic().and_then(|it| it.indexed.lanes(state.focus.access)) else {
        return;
    };
    let lanes = lanes.instruction.addressing_lanes() as i64;
    state.focus.lane = lane.clamp(0, lanes - 1) as usize;
    follow_lane(state);
}

/// Of the cells in this slice that the focused phase addresses.
fn phase_corners(state: &State) -> Option<[Place; 2]> {
    let (sheet, indices) =
        (state.sheet.as_ref()?, state.traffic()?.indexed.phase_indices(state.focus));
    let places = indices.into_iter().map(|index| sheet.place(index));
    let corners = places.filter(|(slice, _)| *slice == sheet.slice).map(|(_, place)| [place; 2]);
    corners.reduce(|[first, last], [place, _]| {
        [
            [0, 1].map(|axis| first[axis].min(place[axis])),
            [0, 1].map(|axis| last[axis].max(place[axis])),
        ]
    })
}

/// Keeps the cursors in their grids, and remembers how far those had to scroll.
pub(super) fn settle(state: &mut State) {
    let focus = state.focus;
    if let Some(sheet) =
        state.sheet.as_ref().filter(|it| it.look.drawing.shows_lanes() && it.focus != focus)
    {
        state.sheet = sheet.clone().with_lanes(focus).or(state.sheet.take());
    }
    clamp_cursor(state);
    state.camera.company = phase_corners(state);
    let areas = Areas::of(state);
    if let Some(viewport) = grid::viewport(state, areas.grid) {
        state.camera.origin = viewport.origin();
    }
    if let Some(viewport) = heatmap::viewport(state, areas.heatmap) {
        state.heatmap_origin = viewport.origin();
    }
    let last_value = values::declared(state).len().saturating_sub(1);
    state.selected[Pane::Values as usize] = state.selected[Pane::Values as usize].min(last_value);
}

pub(super) fn act(state: &mut State, action: Action) -> Result<()> {
    let is_of_lanes = matches!(
        action,
        Action::Access(_) | Action::Instruction(_) | Action::Phase(_) | Action::Worst
    );
    match (&state.mode, state.pane) {
        (Mode::Browsing, Pane::Grid) if !is_of_lanes => in_grid(state, action),
        (Mode::Browsing, Pane::Grid | Pane::Banks) => in_heatmap(state, action),
        _ => {
            in_list(state, action);
            Ok(())
        }
    }
}

fn in_grid(state: &mut State, action: Action) -> Result<()> {
    let Some(sheet) = state.sheet.clone() else { return Ok(()) };
    let viewport = grid::viewport(state, Areas::of(state).grid);
    let (page, span) = viewport.map_or(([1, 1], 1), |it| (it.shown(), it.span));
    let [row, column] = state.camera.cursor;
    let (mut slice, mut place) = (sheet.slice, [row, column]);
    match action {
        Action::Down(rows) => place[0] = row.saturating_add(rows),
        Action::Right(cells) => {
            let last = sheet.grid().columns.extent - span + column % span;
            place[1] = column.saturating_add(cells * span).clamp(column % span, last);
        }
        Action::HalfScreens(halves) => place[0] = row.saturating_add(in_lines(halves, page[0])),
        Action::PageRight(pages) => place[1] = column.saturating_add(pages * page[1]),
        Action::First => place = [0, 0],
        Action::Last => place = [i64::MAX; 2],
        Action::Slice(_) if sheet.slice_count() == 1 => {
            return Err(Diagnostic::new("this picture has only one slice"));
        }
        Action::Slice(step) => slice = (slice + step).rem_euclid(sheet.slice_count()),
        Action::Zoom(step) => zoom(&mut state.camera, sheet.vector_width.is_some(), span > 1, step),
        Action::Draw(step) => return draw_next(state, &sheet, step),
        Action::Colour(_) if sheet.look.drawing.shows_lanes() => {
            return Err(Diagnostic::new("an instruction has its own colours: d draws the tile"));
        }
        Action::Colour(step) => {
            let with = |colouring| {
                Sheet::new(&sheet.picture, slice, Look { colouring, ..sheet.look }, state.focus)
            };
            let mut others = round(&Colouring::ALL, sheet.look.colouring, step).filter_map(with);
            if let Some(next) = others.find(|it| it.colour_name() != sheet.colour_name()) {
                (state.look.colouring, state.sheet) = (next.look.colouring, Some(next));
            }
        }
        _ => {}
    }
    go_to(state, slice, place);
    Ok(())
}

fn in_heatmap(state: &mut State, action: Action) -> Result<()> {
    let traffic = state.traffic().cloned();
    let traffic = traffic.ok_or_else(|| Diagnostic::new("there is no access: give one with a"))?;
    let (before, traffic) = (state.focus, &traffic.indexed);
    let [warps, steps, lanes] = traffic
        .lanes(before.access)
        .map_or([1; 3], |it| [it.warps(), it.steps, it.instruction.addressing_lanes() as i64]);
    let shown_lanes =
        heatmap::viewport(state, Areas::of(state).heatmap).map_or(1, |it| it.shown()[0]);
    let mut lane = before.lane as i64;
    match action {
        Action::Down(lanes) => lane = lane.saturating_add(lanes),
        Action::HalfScreens(halves) => lane += in_lines(halves, shown_lanes),
        Action::Right(step) | Action::Instruction(step) => {
            state.focus.step = (before.step + step).rem_euclid(steps)
        }
        Action::Warp(step) => state.focus.warp = (before.warp + step).rem_euclid(warps),
        Action::Phase(step) => {
            let phase =
                traffic.issued(before).map_or(0..0, |issued| issued.lanes.phase_of(before.lane));
            lane = phase.start as i64 + step * phase.len() as i64;
            lane = lane.rem_euclid(lanes);
        }
        Action::Access(step) => {
            let access =
                (before.access as i64 + step).rem_euclid(traffic.accessed.accesses.len() as i64);
            state.focus = Focus { access: access as usize, ..Focus::default() };
            follow_cursor(state);
            lane = state.focus.lane as i64;
        }
        Action::Worst => (state.focus, lane) = (traffic.worst, traffic.worst.lane as i64),
        _ => {}
    }
    if let Some(sheet) = state.sheet.clone().filter(|_| state.focus.access != before.access) {
        let index = sheet.index(state.camera.cursor).unwrap_or(0);
        redraw(state, &sheet.picture, sheet.slice);
        // An access with no lanes falls back to the tile, where the element has another place.
        let place = state.sheet.as_ref().map(|sheet| sheet.place(index));
        place.into_iter().for_each(|(slice, place)| put_cursor(state, slice, place));
    }
    // Another access shows the same cell, not the start of the vector that holds it.
    if !matches!(action, Action::Access(_)) {
        focus_lane(state, lane);
    }
    Ok(())
}

/// How many lines can be selected in the list that has the keys.
pub(super) fn list_length(state: &State) -> usize {
    match (&state.mode, state.pane) {
        (Mode::Help | Mode::Page(_), _) => page::positions(state, Areas::of(state).body),
        (_, Pane::Steps) => state.answer.as_ref().map_or(0, |answer| answer.steps.len()),
        (_, Pane::Values) => values::declared(state).len(),
        (_, Pane::Gallery) => gallery::EXAMPLES.len(),
        (_, Pane::Grid | Pane::Banks) => 0,
    }
}

fn in_list(state: &mut State, action: Action) {
    if let Action::HalfScreens(halves) = action
        && let Some(line) = page::scrolled(state, Areas::of(state).body, halves)
    {
        return state.page_scroll = line;
    }
    let (last, page) = (list_length(state) as i64 - 1, i64::from(Areas::of(state).body.height) - 2);
    let line = match state.mode {
        Mode::Browsing => &mut state.selected[state.pane as usize],
        _ => &mut state.page_line,
    };
    let wanted = match action {
        Action::Down(lines) => lines.saturating_add(*line as i64),
        Action::HalfScreens(halves) => *line as i64 + in_lines(halves, page),
        Action::First => 0,
        Action::Last => last,
        _ => return,
    };
    *line = wanted.min(last).max(0) as usize;
}

//! How the screen is divided, and which pane draws each part. Drawing never changes the state.

use ratatui::Frame;
use ratatui::layout::{Position, Rect};

use super::panes::{
    completions, editor, footer, gallery, grid, heatmap, inspector, page, status, steps, tabs,
    values,
};
use super::state::{Mode, Pane, State};

/// From this width the grid and the heatmap stand side by side.
pub(super) const WIDE: u16 = 140;
/// The lanes' labels, and two columns for each bank.
const HEATMAP_WIDTH: u16 = 78;
/// The lines that the panes keep, however much else there is to say.
const LEAST_BODY: u16 = 6;

/// A part that is not on the screen is empty.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Areas {
    pub tabs: Rect,
    pub editor: Rect,
    pub status: Rect,
    /// All between the status and the footer. The next three lie in it.
    pub body: Rect,
    pub grid: Rect,
    pub heatmap: Rect,
    pub inspector: Rect,
    pub footer: Rect,
}

/// Cuts up to `lines` off the top of `area`.
pub(super) fn take_top(area: &mut Rect, lines: usize) -> Rect {
    let top = Rect { height: lines.min(area.height.into()) as u16, ..*area };
    (area.y, area.height) = (top.bottom(), area.height - top.height);
    top
}

pub(super) fn take_bottom(area: &mut Rect, lines: usize) -> Rect {
    let height = lines.min(area.height.into()) as u16;
    area.height -= height;
    Rect { y: area.bottom(), height, ..*area }
}

impl Areas {
    pub fn of(state: &State) -> Areas {
        let mut rest = Rect::from((Position::ORIGIN, state.size));
        let mut areas = Areas { tabs: take_top(&mut rest, 1), ..Areas::default() };
        areas.footer = take_bottom(&mut rest, footer::height(state));
        let spare = |rest: Rect| usize::from(rest.height.saturating_sub(LEAST_BODY)).max(1);
        let lines = editor::height(state).min(spare(rest));
        areas.editor = take_top(&mut rest, lines);
        let lines = status::lines(state).len().min(spare(rest));
        areas.status = take_top(&mut rest, lines);
        areas.body = rest;
        if matches!(state.pane, Pane::Grid | Pane::Banks) {
            let is_wide = rest.width >= WIDE && state.traffic().is_some();
            if state.pane == Pane::Grid || is_wide {
                let lines = inspector::lines(state).len().min(spare(rest));
                areas.inspector = take_bottom(&mut rest, lines);
            }
            match (is_wide, state.pane) {
                (true, _) => {
                    areas.grid = Rect { width: rest.width - HEATMAP_WIDTH - 2, ..rest };
                    areas.heatmap =
                        Rect { x: rest.width - HEATMAP_WIDTH, width: HEATMAP_WIDTH, ..rest };
                }
                (false, Pane::Grid) => areas.grid = rest,
                (false, _) => areas.heatmap = rest,
            }
        }
        areas
    }
}

pub(super) fn view(state: &State, frame: &mut Frame) {
    // After a resize a frame may come before the event that tells of it.
    if frame.area().as_size() != state.size {
        return;
    }
    let (areas, buffer) = (Areas::of(state), frame.buffer_mut());
    tabs::draw(state, areas.tabs, buffer);
    let in_editor = editor::draw(state, areas.editor, buffer);
    status::draw(state, areas.status, buffer);
    match (&state.mode, state.pane) {
        (Mode::Help | Mode::Page(_), _) => page::draw(state, areas.body, buffer),
        (_, Pane::Grid | Pane::Banks) => {
            grid::draw(state, areas.grid, buffer);
            heatmap::draw(state, areas.heatmap, buffer);
            inspector::draw(state, areas.inspector, buffer);
        }
        (_, Pane::Steps) => steps::draw(state, areas.body, buffer),
        (_, Pane::Values) => values::draw(state, areas.body, buffer),
        (_, Pane::Gallery) => gallery::draw(state, areas.body, buffer),
    }
    completions::draw(state, areas.body, buffer);
    let in_prompt = footer::draw(state, areas.footer, buffer);
    if let Some(position) = in_prompt.or(in_editor) {
        frame.set_cursor_position(position);
    }
}

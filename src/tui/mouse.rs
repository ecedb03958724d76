//! A click selects what is under it, and the wheel stands for the arrow keys.

use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::keys::Action;
use super::navigate;
use super::panes::{completions, editor, gallery, grid, heatmap, list, page, steps, tabs, values};
use super::state::{Mode, Pane, State};
use super::view::Areas;

/// The cells that one notch of the wheel moves.
const NOTCH: i64 = 3;

/// Selects directly where no key could do the same, and otherwise gives that key's action.
pub(super) fn action(state: &mut State, event: MouseEvent) -> Option<Action> {
    let is_sideways = event.modifiers.contains(KeyModifiers::SHIFT);
    let is_typing = matches!(state.mode, Mode::Editing | Mode::Asking(..));
    let position = Position::new(event.column, event.row);
    match event.kind {
        MouseEventKind::Down(MouseButton::Left) => click(state, position, true),
        _ if is_typing => None,
        MouseEventKind::Drag(MouseButton::Left) => click(state, position, false),
        MouseEventKind::ScrollUp if !is_sideways => Some(Action::Down(-NOTCH)),
        MouseEventKind::ScrollDown if !is_sideways => Some(Action::Down(NOTCH)),
        MouseEventKind::ScrollLeft | MouseEventKind::ScrollUp => Some(Action::Right(-1)),
        MouseEventKind::ScrollRight | MouseEventKind::ScrollDown => Some(Action::Right(1)),
        _ => None,
    }
}

fn click(state: &mut State, position: Position, is_press: bool) -> Option<Action> {
    let areas = Areas::of(state);
    if let Some(number) = completions::number_at(state, areas.body, position) {
        let names = state.names();
        let editor = match &mut state.mode {
            Mode::Asking(_, editor) => editor,
            _ => &mut state.editor,
        };
        editor.choose(&names, number);
        editor.stop_listing();
        return None;
    }
    match &state.mode {
        Mode::Editing if areas.editor.contains(position) => {
            let byte = editor::byte_at(&state.editor, areas.editor, position)?;
            state.editor.move_to(byte);
            return None;
        }
        Mode::Editing | Mode::Asking(..) => return Some(Action::Close),
        _ if areas.editor.contains(position) && is_press => return Some(Action::OpenEditor),
        _ if areas.tabs.contains(position) => {
            return tabs::pane_at(state, position.x).map(Action::Show);
        }
        Mode::Help => return None,
        Mode::Page(shown) => {
            let line = list::line_at(
                list::without_columns(page::areas(state, areas.body)[0]),
                state.page_line,
                shown.choice_count(),
                position,
            )?;
            return (std::mem::replace(&mut state.page_line, line) == line && is_press)
                .then_some(Action::Accept);
        }
        Mode::Browsing => {}
    }
    let mut viewports = grid::viewports(state, areas.grid).into_iter();
    if let Some((slice, place)) =
        viewports.find_map(|(slice, it)| Some((slice, it.place_at(position)?)))
    {
        state.pane = Pane::Grid;
        navigate::go_to(state, slice, place);
    } else if let Some([lane, _]) =
        heatmap::viewport(state, areas.heatmap).and_then(|it| it.place_at(position))
    {
        state.pane = Pane::Banks;
        navigate::focus_lane(state, lane);
    } else {
        let area = match state.pane {
            Pane::Steps => steps::areas(state, areas.body)[0],
            Pane::Gallery => gallery::areas(areas.body)[0],
            _ => list::without_columns(values::areas(state, areas.body)[0]),
        };
        let (length, selected) =
            (navigate::list_length(state), &mut state.selected[state.pane as usize]);
        let line = list::line_at(area, *selected, length, position)?;
        return (std::mem::replace(selected, line) == line && is_press).then_some(Action::Accept);
    }
    None
}

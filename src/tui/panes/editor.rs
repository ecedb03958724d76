//! The expression, with the cause of an error marked in place.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Widget;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::style;
use crate::query::explore::EDITOR;
use crate::tui::editor::Editor;
use crate::tui::state::{Mode, State, Tone};

const GUTTER: u16 = 2;
/// No screen shows text farther than this from the cursor.
const REACH_BYTES: usize = 8 << 10;

/// The bytes on each line of the screen. A line always has room for the cursor at its end.
fn rows(editor: &Editor, width: u16) -> Vec<Range<usize>> {
    let (text, cursor) = (editor.text(), editor.cursor_byte());
    // Whole blocks, so that the wrapping does not shift with every key.
    let near = cursor.saturating_sub(REACH_BYTES) / REACH_BYTES * REACH_BYTES;
    let first = (0..=near).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    let (mut rows, mut start, mut used) = (Vec::new(), first, 0);
    for (at, letter) in text[first..].char_indices().map(|(at, letter)| (first + at, letter)) {
        let needed = letter.width().unwrap_or(0);
        if at > cursor + REACH_BYTES {
            return rows;
        } else if letter == '\n' {
            rows.push(start..at);
            (start, used) = (at + 1, 0);
        } else if used > 0 && used + needed >= width.saturating_sub(GUTTER).into() {
            rows.push(start..at);
            (start, used) = (at, needed);
        } else {
            used += needed;
        }
    }
    rows.push(start..text.len());
    rows
}

/// The first row that is shown, and the cursor's.
fn first_and_current(rows: &[Range<usize>], cursor: usize, room: usize) -> [usize; 2] {
    let current = rows.iter().rposition(|row| row.start <= cursor).unwrap_or(0);
    [current.saturating_sub(room / 2).min(rows.len().saturating_sub(room)), current]
}

/// The place in the text that a click is nearest to.
pub(in crate::tui) fn byte_at(editor: &Editor, area: Rect, position: Position) -> Option<usize> {
    let rows = rows(editor, area.width);
    let [first, _] = first_and_current(&rows, editor.cursor_byte(), area.height.into());
    let row = rows.get(first + usize::from(position.y.checked_sub(area.y)?))?;
    let (text, column) = (&editor.text()[row.clone()], position.x.saturating_sub(area.x + GUTTER));
    let reached = text.char_indices().find(|(at, _)| text[..*at].width() >= column.into());
    Some(reached.map_or(row.end, |(at, _)| row.start + at))
}

pub(in crate::tui) fn height(state: &State) -> usize {
    let share = if matches!(state.mode, Mode::Editing) { 3 } else { 10 };
    rows(&state.editor, state.size.width).len().min(usize::from(state.size.height / share)).max(1)
}

/// Returns where the terminal's cursor belongs.
pub(in crate::tui) fn draw(state: &State, area: Rect, buffer: &mut Buffer) -> Option<Position> {
    let is_editing = matches!(state.mode, Mode::Editing);
    let fault = state.current_answer().and_then(|answer| answer.error.as_ref()?.span());
    let fault =
        fault.filter(|span| span.source.name == EDITOR && span.source.text == state.editor.text());
    let fault = fault.map_or(0..0, |span| span.range());
    let cursor = text(state, &state.editor, fault, is_editing, area, buffer);
    if state.editor.text().is_empty() {
        let hint = match (state.current_answer().is_some_and(|it| it.value.is_some()), is_editing) {
            (true, _) => "(the file's last expression)",
            (false, true) => "a layout such as (4,8):(8,1)",
            (false, false) => "press e and type an expression, or paste one",
        };
        let rest = Rect { x: area.x + GUTTER, ..area }.intersection(area);
        style::span(hint, style::grey(state.colors)).render(rest, buffer);
    }
    cursor.filter(|_| is_editing)
}

/// Draws the lines around the cursor, and returns its position.
pub(super) fn text(
    state: &State,
    editor: &Editor,
    fault: Range<usize>,
    is_active: bool,
    area: Rect,
    buffer: &mut Buffer,
) -> Option<Position> {
    let (rows, cursor) = (rows(editor, area.width), editor.cursor_byte());
    let room = usize::from(area.height);
    let [first, current] = first_and_current(&rows, cursor, room);
    let gutter_look =
        if is_active { style::selected(state.colors) } else { style::grey(state.colors) };
    let fault_look = style::toned(state.colors, Tone::Bad).underlined();
    for ((number, row), area) in rows.iter().enumerate().skip(first).zip(area.rows()) {
        let hides_more = (number == first && first > 0)
            || (number + 1 == first + room && number + 1 < rows.len());
        let gutter = if hides_more {
            "⋮"
        } else if number == 0 {
            ">"
        } else {
            " "
        };
        let [start, end] = [fault.start, fault.end].map(|at| at.clamp(row.start, row.end));
        let parts = [
            (row.start..start, Style::new()),
            (start..end, fault_look),
            (end..row.end, Style::new()),
        ];
        let mut line = Line::from_iter([style::span(gutter, gutter_look), " ".into()]);
        line.extend(parts.map(|(bytes, look)| style::span(&editor.text()[bytes], look)));
        line.render(area, buffer);
    }
    let x = area.x + GUTTER + editor.text()[rows[current].start..cursor].width() as u16;
    Some(Position::new(x, area.y + (current - first) as u16)).filter(|&at| area.contains(at))
}

//! The bottom of the screen: a prompt, a notice, completions, or the keys worth knowing.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use super::{editor, style};
use crate::tui::editor::Editor;
use crate::tui::keys::{self, Action, Binding, Context};
use crate::tui::state::{Ask, Mode, State};
use crate::tui::view::take_bottom;

const MAX_LINES: usize = 3;

fn instructions(ask: Ask) -> &'static str {
    match ask {
        Ask::Accesses => {
            "The type, then `read` or `write` and an access, with `;` between. An access is \
             rows[:BYTES], columns[:BYTES], ldmatrix[.trans], stmatrix, tma, a TiledCopy or a \
             (thread, value) layout."
        }
        Ask::Coordinate => {
            "Go to a cell 3,5 or ((1,0),5), a 1-D index 17, or a thread's value T5 V2."
        }
        Ask::Offset => "Go to the cell that has this offset.",
        Ask::Export => "Write the picture to a new .svg, .tex or .txt file.",
    }
}

/// All but the prompt itself.
fn lines(state: &State) -> Vec<Line<'static>> {
    let text = |text: &str, look| {
        style::clipped(style::wrapped("".into(), text, look, state.size.width), MAX_LINES)
    };
    let is_waiting = state.current_answer().is_none().then_some("evaluating");
    match (&state.notice, &state.mode, state.busy.or(is_waiting)) {
        (Some((tone, notice)), ..) => text(notice, style::toned(state.colors, *tone)),
        (_, Mode::Asking(ask, typed), _) => {
            let mut lines = text(instructions(*ask), style::grey(state.colors));
            lines.extend(
                (*ask == Ask::Accesses).then(|| completions(state, typed).unwrap_or_default()),
            );
            lines
        }
        (.., Some(work)) => text(&format!("{work}…"), Style::new().bold()),
        (_, Mode::Editing, _) => {
            vec![
                completions(state, &state.editor)
                    .or_else(|| usage(state))
                    .unwrap_or_else(|| hints(state)),
            ]
        }
        _ => vec![hints(state)],
    }
}

pub(in crate::tui) fn height(state: &State) -> usize {
    lines(state).len() + usize::from(matches!(state.mode, Mode::Asking(..)))
}

/// Returns where the terminal's cursor belongs.
pub(in crate::tui) fn draw(state: &State, mut area: Rect, buffer: &mut Buffer) -> Option<Position> {
    let cursor = match &state.mode {
        Mode::Asking(_, typed) => {
            editor::text(state, typed, 0..0, true, take_bottom(&mut area, 1), buffer)
        }
        _ => None,
    };
    Paragraph::new(lines(state)).render(area, buffer);
    cursor
}

fn completions(state: &State, editor: &Editor) -> Option<Line<'static>> {
    let (candidates, chosen) = editor.candidates(&state.names());
    let candidate = |(number, name): (usize, &String)| {
        let look =
            if chosen == Some(number) { style::selected(state.colors) } else { Style::new() };
        [style::span(name, look), "  ".into()]
    };
    let lead = format!("{} ({}) ", keys::bound_to(Action::Complete(1)), candidates.len());
    let shown =
        candidates.iter().enumerate().skip(chosen.unwrap_or(0)).take(state.size.width.into());
    let spans = [style::span(&lead, style::grey(state.colors))]
        .into_iter()
        .chain(shown.flat_map(candidate));
    (!candidates.is_empty() && candidates != [editor.word()]).then(|| spans.collect())
}

fn usage(state: &State) -> Option<Line<'static>> {
    let function = state.editor.enclosing_call()?;
    let summary = style::span(&format!("  {}", function.summary), style::grey(state.colors));
    Some(Line::from_iter([style::bold(function.usage), summary]))
}

/// Whether the keys would do anything now.
fn is_useful(state: &State, binding: &Binding) -> bool {
    let picture = state.picture();
    match (binding.context, binding.keys[0].1) {
        (_, Action::Slice(_)) => picture.is_some_and(|picture| picture.slice_count() > 1),
        (Context::Banks, _) => state.traffic().is_some(),
        (_, Action::Solve) => {
            picture.and_then(|it| it.given.as_ref()).is_some_and(|it| it.has_accesses())
        }
        (Context::Lab, _) | (_, Action::Prompt(Ask::Accesses)) => {
            picture.is_some_and(|it| it.layout.is_some())
        }
        (Context::Grid, _) => picture.is_some(),
        _ => true,
    }
}

/// As many as fit, but always the way out.
fn hints(state: &State) -> Line<'static> {
    let hint = |key: &str, word: &str| {
        [style::bold(key), style::span(&format!(" {word}  "), style::grey(state.colors))]
    };
    let of_action = |(action, word): &(Action, &str)| hint(keys::bound_to(*action), word);
    let (contexts, last): (_, &[_]) = match &state.mode {
        Mode::Browsing => (state.contexts(), &[(Action::Help, "help"), (Action::Quit, "quit")]),
        Mode::Editing | Mode::Asking(..) => (state.contexts(), &[]),
        Mode::Page(page) if page.solved.is_some() => {
            (&[][..], &[(Action::Accept, "apply"), (Action::Close, "close")])
        }
        Mode::Help | Mode::Page(_) => (&[][..], &[(Action::Close, "close")]),
    };
    let last = Line::from_iter(last.iter().flat_map(of_action));
    let mut line = Line::default();
    for binding in keys::within(contexts).filter(|binding| is_useful(state, binding)) {
        let Some(spans) = binding.hint.map(|word| hint(binding.keys[0].0, word)) else { continue };
        if line.width() + spans.iter().map(Span::width).sum::<usize>() + last.width()
            <= usize::from(state.size.width) + 2
        {
            line.extend(spans);
        }
    }
    line.extend(last.spans);
    line
}

//! The bottom of the screen: a prompt, a notice, the forms to copy, or the keys worth knowing.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{editor, style};
use crate::query::explore::forms::Forms;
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
        Ask::Export => "Write the picture to a new .svg, .png, .pdf, .tex or .txt file.",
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
        _ if let Some(forms) = &state.copying => copies(state, forms),
        (_, Mode::Asking(ask, _), _) => text(instructions(*ask), style::grey(state.colors)),
        (.., Some(work)) => text(&format!("{work}…"), Style::new().bold()),
        (_, Mode::Editing, _) => vec![usage(state).unwrap_or_else(|| hints(state))],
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
    lines(state).iter().zip(area.rows()).for_each(|(line, row)| style::draw_cut(line, row, buffer));
    cursor
}

/// Each form after the key that copies it.
fn copies(state: &State, forms: &Forms) -> Vec<Line<'static>> {
    let line = |binding: &Binding| {
        let (key, action) = binding.keys[0];
        let (_, text) = forms.iter().find(|(language, _)| action == Action::Copy(*language))?;
        let name = style::span(&format!(" {:9}", binding.hint?), style::grey(state.colors));
        Some(Line::from_iter([style::bold(key), name, style::plain(text)]))
    };
    let heading =
        style::span(" Copy which? Any other key copies nothing ", style::selected(state.colors));
    [heading.into()].into_iter().chain(keys::within(&[Context::Copying]).filter_map(line)).collect()
}

fn usage(state: &State) -> Option<Line<'static>> {
    let function = state.editor.enclosing_call()?;
    let summary = style::span(&format!("  {}", function.summary), style::grey(state.colors));
    Some(Line::from_iter([style::bold(function.usage), summary]))
}

/// Whether the keys would do anything now.
fn is_useful(state: &State, binding: &Binding) -> bool {
    let picture = state.picture();
    let shows_lanes = state.sheet.as_ref().is_some_and(|sheet| sheet.look.drawing.shows_lanes());
    match (binding.context, binding.keys[0].1) {
        (_, Action::Slice(_)) => state.sheet.as_ref().is_some_and(|sheet| sheet.slice_count() > 1),
        (_, Action::Draw(_)) => {
            picture.is_some_and(|it| it.layout.is_some() && it.element.is_some())
        }
        (Context::Grid, Action::Phase(_)) => shows_lanes,
        (_, Action::Colour(_)) if shows_lanes => false,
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
        Mode::Page(page) if page.solved.is_some() => (
            &[][..],
            &[(Action::Accept, "apply"), (Action::OfferCopies, "copy"), (Action::Close, "close")],
        ),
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
    // The last hint's gap may not fit, and is nothing to mark as cut.
    line.spans
        .last_mut()
        .into_iter()
        .for_each(|it| it.content = it.content.trim_end().to_owned().into());
    line
}

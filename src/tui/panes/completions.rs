//! The names that the word being typed may become, listed over the panes' edge nearest to it.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::Line;
use ratatui::widgets::{Clear, Widget};

use super::list::{self, List};
use super::{style, values};
use crate::query::reference;
use crate::tui::keys::{self, Action};
use crate::tui::state::{Mode, State};
use crate::tui::view::{take_bottom, take_top};

const MAX_SHOWN: usize = 8;

/// The names, the one that Tab has chosen, and their part of `body`.
fn listed(state: &State, mut body: Rect) -> Option<(Vec<String>, Option<usize>, Rect)> {
    let (names, chosen) = state.typed()?.listed(&state.names())?;
    let lines = 1 + names.len().min(MAX_SHOWN).min(usize::from(body.height / 2).max(1));
    let take = if matches!(state.mode, Mode::Editing) { take_top } else { take_bottom };
    Some((names, chosen, take(&mut body, lines)))
}

pub(in crate::tui) fn number_at(state: &State, body: Rect, position: Position) -> Option<usize> {
    let (names, chosen, area) = listed(state, body)?;
    list::line_at(area, chosen.unwrap_or(0), names.len(), position)
}

pub(in crate::tui) fn draw(state: &State, body: Rect, buffer: &mut Buffer) {
    let Some((names, selected, area)) = listed(state, body) else { return };
    let width = names.iter().map(String::len).max().unwrap_or(0).min(usize::from(area.width / 2));
    let line = |number: usize| {
        let name = &names[number];
        let declared = values::declared(state).iter().find(|(it, _)| it == name);
        let meaning = declared.map(|(_, value)| value.as_str());
        let meaning = meaning.or_else(|| Some(reference::function(name)?.summary));
        let meaning = style::span(meaning.unwrap_or_default(), style::grey(state.colors));
        Line::from_iter([style::plain(&format!("{name:width$}  ")), meaning])
    };
    Clear.render(area, buffer);
    let rule = Rect { y: area.bottom(), height: 1, ..area }.intersection(body);
    Clear.render(rule, buffer);
    style::span(&"─".repeat(rule.width.into()), style::grey(state.colors)).render(rule, buffer);
    let title = format!("{} completes", keys::bound_to(Action::Complete(1)));
    List { selected, ..List::new(&title, 0, names.len()) }.draw(state.colors, line, area, buffer);
}

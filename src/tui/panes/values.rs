//! The layouts, copies and MMAs that the files declare.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::list::List;
use super::{preview, style};
use crate::tui::state::{Pane, State};
use crate::tui::view::take_top;

pub(in crate::tui) fn declared(state: &State) -> &[(String, String)] {
    state.answer.as_ref().map_or(&[], |answer| &answer.declared.values)
}

/// The list, and the picture.
pub(in crate::tui) fn areas(state: &State, mut area: Rect) -> [Rect; 2] {
    let lines = (declared(state).len() + 2).min(usize::from(area.height) / 2).max(3);
    [take_top(&mut area, lines), area]
}

pub(in crate::tui) fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let values = declared(state);
    if let Some(answer) = state.answer.as_ref().filter(|_| values.is_empty()) {
        let mut lines = vec![Line::from("The files declare no layout, copy or MMA here.")];
        if !answer.declared.scopes.is_empty() {
            lines.push("Start with --in SCOPE, or type SCOPE::NAME. The scopes are:".into());
            let wrapped =
                |scope: &String| style::wrapped("-".into(), scope, Style::new(), area.width);
            lines.extend(answer.declared.scopes.iter().flat_map(wrapped));
        }
        return Paragraph::new(lines).render(area, buffer);
    }
    let width = values
        .iter()
        .map(|(name, _)| name.len())
        .fold("name".len(), usize::max)
        .min(usize::from(area.width / 2));
    let line = |number: usize| {
        let (name, value) = &values[number];
        Line::from_iter([style::bold(&format!("{name:width$}  ")), style::plain(value)])
    };
    let ([list, picture], selected) = (areas(state, area), state.selected[Pane::Values as usize]);
    let columns = format!("{:width$}  value", "name");
    List { columns: Some(&columns), ..List::new("Values", selected, values.len()) }.draw(
        state.colors,
        line,
        list,
        buffer,
    );
    preview::draw(state, picture, buffer);
}

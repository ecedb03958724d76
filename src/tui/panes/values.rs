//! The layouts, copies and MMAs that the files declare.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::list::List;
use super::style;
use crate::tui::state::{Pane, State};

pub(in crate::tui) fn declared(state: &State) -> &[(String, String)] {
    state.answer.as_ref().map_or(&[], |answer| &answer.declared.values)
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
        .max()
        .unwrap_or(0)
        .min(usize::from(area.width / 2));
    let line = |number: usize| {
        let (name, value) = &values[number];
        Line::from_iter([style::bold(&format!("{name:width$}  ")), style::plain(value)])
    };
    let list = List {
        title: "Values",
        selected: state.selected[Pane::Values as usize],
        length: values.len(),
    };
    list.draw(state.colors, line, area, buffer);
}

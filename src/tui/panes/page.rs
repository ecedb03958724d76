//! What covers the panes until Escape: the help, the solver's answers, or a verification.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::list::List;
use super::style;
use crate::tui::keys::{self, Context};
use crate::tui::state::{Mode, Page, Pane, State};
use crate::tui::view::take_top;

const KEYS_WIDTH: usize = 25;

/// The keys of the pane that is open come first.
fn help(state: &State, width: u16) -> Vec<Line<'static>> {
    use Context::*;
    let contexts = match state.pane {
        Pane::Grid => [Grid, Lab, Panes, Banks, List, Editor, Typing, Always],
        Pane::Banks => [Banks, Lab, Panes, Grid, List, Editor, Typing, Always],
        _ => [List, Panes, Grid, Banks, Lab, Editor, Typing, Always],
    };
    let mut lines = Vec::new();
    for context in contexts {
        lines.push(style::bold(context.title()).into());
        for binding in keys::within(&[context]) {
            let names = format!("  {:KEYS_WIDTH$}", binding.names().collect::<Vec<_>>().join(" "));
            lines.extend(style::wrapped(style::bold(&names), binding.help, Style::new(), width));
        }
        lines.push(Line::default());
    }
    lines.push("A click selects, a second click opens, and the wheel scrolls.".into());
    lines
}

fn text(state: &State, width: u16) -> Vec<Line<'static>> {
    let Mode::Page(page) = &state.mode else { return help(state, width) };
    let wrapped = |(tone, text): &(_, String)| {
        style::wrapped("".into(), text, style::toned(state.colors, *tone), width)
    };
    page.lines.iter().flat_map(wrapped).collect()
}

/// How many choices there are, or else how many lines can be the first.
pub(in crate::tui) fn positions(state: &State, area: Rect) -> usize {
    match &state.mode {
        Mode::Page(page) if !page.choices.is_empty() => page.choices.len(),
        _ => (text(state, area.width).len() + 2).saturating_sub(area.height.into()).max(1),
    }
}

pub(in crate::tui) fn choices_area(page: &Page, mut area: Rect) -> Rect {
    take_top(&mut area, page.choices.len() + 1)
}

pub(in crate::tui) fn draw(state: &State, mut area: Rect, buffer: &mut Buffer) {
    let lines = text(state, area.width);
    let title = if let Mode::Page(page) = &state.mode { &page.title } else { "Keys" };
    match &state.mode {
        Mode::Page(page) if !page.choices.is_empty() => {
            let list = List { title, selected: state.page_line, length: page.choices.len() };
            let line = |number: usize| style::plain(&page.choices[number].1).into();
            list.draw(state.colors, line, choices_area(page, area), buffer);
            take_top(&mut area, page.choices.len() + 2);
            Paragraph::new(lines).render(area, buffer);
        }
        _ => {
            let remark =
                if state.page_line + 1 < positions(state, area) { "↓ for more" } else { "" };
            style::heading(
                state.colors,
                style::bold(title).into(),
                remark,
                take_top(&mut area, 1),
                buffer,
            );
            Paragraph::new(lines).scroll((state.page_line as u16, 0)).render(area, buffer);
        }
    }
}

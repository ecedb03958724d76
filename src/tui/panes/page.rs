//! What covers the panes until Escape: the help, or the report of a command.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::list::List;
use super::style;
use crate::query::solve::Offer;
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
        Mode::Page(page) if page.solved.is_some() => page.choice_count(),
        _ => (text(state, area.width).len() + 2).saturating_sub(area.height.into()).max(1),
    }
}

/// Where the text below a page's choices starts, after moving by whole screens.
pub(in crate::tui) fn scrolled(state: &State, area: Rect, pages: i64) -> Option<usize> {
    let Mode::Page(page @ Page { solved: Some(_), .. }) = &state.mode else { return None };
    let room = usize::from(area.height).saturating_sub(page.choice_count() + 2).max(1);
    let last = text(state, area.width).len().saturating_sub(room);
    Some(state.page_scroll.saturating_add_signed(pages as isize * room as isize).min(last))
}

pub(in crate::tui) fn choices_area(page: &Page, mut area: Rect) -> Rect {
    take_top(&mut area, page.choice_count() + 1)
}

pub(in crate::tui) fn draw(state: &State, mut area: Rect, buffer: &mut Buffer) {
    let lines = text(state, area.width);
    let title = if let Mode::Page(page) = &state.mode { &page.title } else { "Keys" };
    match &state.mode {
        Mode::Page(page) if page.solved.is_some() => {
            let list = List { title, selected: state.page_line, length: page.choice_count() };
            let rows: Vec<_> =
                page.solved.iter().flat_map(|it| it.offers()).map(Offer::row).collect();
            let line = |number: usize| style::plain(&rows[number]).into();
            list.draw(state.colors, line, choices_area(page, area), buffer);
            take_top(&mut area, page.choice_count() + 1);
            let is_cut = state.page_scroll + usize::from(area.height) <= lines.len();
            let remark = if is_cut { "PgDn for more" } else { "" };
            let heading = take_top(&mut area, 1);
            style::heading(state.colors, style::bold("The best").into(), remark, heading, buffer);
            Paragraph::new(lines).scroll((state.page_scroll as u16, 0)).render(area, buffer);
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

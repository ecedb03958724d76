//! What covers the panes until Escape: the help, or the report of a command.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::list::List;
use super::{preview, style};
use crate::query::solve::Offer;
use crate::tui::keys::{self, Context};
use crate::tui::navigate;
use crate::tui::state::{Mode, Pane, State};
use crate::tui::view::take_top;

const KEYS_WIDTH: usize = 25;
/// Two headings, and the eight rows after which most swizzles repeat.
const PICTURE_LINES: usize = 10;
const LEAST_REPORT: usize = 3;

/// The keys of the pane that is open come first.
fn help(state: &State, width: u16) -> Vec<Line<'static>> {
    use Context::*;
    let contexts = match state.pane {
        Pane::Grid => [Grid, Lab, Panes, Banks, List, Copying, Editor, Typing, Always],
        Pane::Banks => [Banks, Lab, Panes, Grid, List, Copying, Editor, Typing, Always],
        _ => [List, Panes, Grid, Banks, Lab, Copying, Editor, Typing, Always],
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

/// Where the report below the solutions starts, after moving by halves of its room.
pub(in crate::tui) fn scrolled(state: &State, area: Rect, halves: i64) -> Option<usize> {
    state.offer()?;
    let room = usize::from(areas(state, area)[2].height.saturating_sub(1));
    let last = text(state, area.width).len().saturating_sub(room).max(state.page_scroll);
    let lines = navigate::in_lines(halves, room as i64) as isize;
    Some(state.page_scroll.saturating_add_signed(lines).min(last))
}

/// The solutions, the picture and the report. Once the report is scrolled, it takes the picture's room.
pub(in crate::tui) fn areas(state: &State, mut area: Rect) -> [Rect; 3] {
    let count = if let Mode::Page(page) = &state.mode { page.choice_count() } else { 0 };
    let lines = (count + 2).min(usize::from(area.height / 2).max(3));
    let list = take_top(&mut area, lines);
    let height = usize::from(area.height);
    let lines = PICTURE_LINES.min(height.saturating_sub(LEAST_REPORT)).max(height / 3);
    [list, take_top(&mut area, if state.page_scroll == 0 { lines } else { 0 }), area]
}

pub(in crate::tui) fn draw(state: &State, mut area: Rect, buffer: &mut Buffer) {
    let lines = text(state, area.width);
    let title = if let Mode::Page(page) = &state.mode { &page.title } else { "Keys" };
    match &state.mode {
        Mode::Page(page) if page.solved.is_some() => {
            let [list, picture, mut area] = areas(state, area);
            let rows: Vec<_> =
                page.solved.iter().flat_map(|it| it.offers()).map(Offer::row).collect();
            let line = |number: usize| style::plain(&rows[number]).into();
            List { columns: Some(Offer::HEADING), ..List::new(title, state.page_line, rows.len()) }
                .draw(state.colors, line, list, buffer);
            preview::draw(state, picture, buffer);
            let is_cut = state.page_scroll + usize::from(area.height) <= lines.len();
            let remark = if is_cut { "PgDn for more" } else { "" };
            let (title, heading) = (style::bold("Report on the first"), take_top(&mut area, 1));
            style::heading(state.colors, title.into(), remark, heading, buffer);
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

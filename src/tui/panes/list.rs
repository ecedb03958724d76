//! A list with one selected line, which is kept near the middle.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::Line;

use super::style;
use crate::render::palette::Colors;
use crate::tui::view::take_top;

/// The first line that is shown under the heading.
fn first(area: Rect, selected: usize, length: usize) -> usize {
    let room = usize::from(area.height.saturating_sub(1));
    selected.saturating_sub(room / 2).min(length.saturating_sub(room))
}

pub(in crate::tui) fn line_at(
    area: Rect,
    selected: usize,
    length: usize,
    position: Position,
) -> Option<usize> {
    let line = first(area, selected, length) + usize::from(position.y.checked_sub(area.y + 1)?);
    (area.contains(position) && line < length).then_some(line)
}

/// The area that [`line_at`] takes, for a list with a line of columns.
pub(in crate::tui) fn without_columns(mut area: Rect) -> Rect {
    take_top(&mut area, 1);
    area
}

pub(super) struct List<'a> {
    pub title: &'a str,
    /// What stands over the lines, if they are a table. It takes a line of its own.
    pub columns: Option<&'a str>,
    pub selected: Option<usize>,
    pub length: usize,
}

impl<'a> List<'a> {
    pub fn new(title: &'a str, selected: usize, length: usize) -> List<'a> {
        List { title, columns: None, selected: Some(selected), length }
    }

    /// `line` is called only for what is visible.
    pub fn draw(
        &self,
        colors: Colors,
        line: impl Fn(usize) -> Line<'static>,
        mut area: Rect,
        buffer: &mut Buffer,
    ) {
        let place = match self.selected {
            Some(selected) => format!("{} of {}", (selected + 1).min(self.length), self.length),
            None => self.length.to_string(),
        };
        let heading = take_top(&mut area.clone(), 1);
        style::heading(colors, style::bold(self.title).into(), &place, heading, buffer);
        if let Some(columns) = self.columns {
            area = without_columns(area);
            let columns = style::span(&format!("  {columns}"), style::grey(colors));
            style::draw_cut(&columns.into(), take_top(&mut area.clone(), 1), buffer);
        }
        let first = first(area, self.selected.unwrap_or(0), self.length);
        for (number, row) in (first..self.length).zip(area.rows().skip(1)) {
            let (mut line, is_selected) = (line(number), Some(number) == self.selected);
            line.spans.insert(0, if is_selected { "> " } else { "  " }.into());
            style::draw_cut(&line, row, buffer);
            if is_selected {
                buffer.set_style(row, style::selected(colors));
            }
        }
    }
}

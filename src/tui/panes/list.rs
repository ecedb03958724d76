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

pub(super) struct List<'a> {
    pub title: &'a str,
    pub selected: usize,
    pub length: usize,
}

impl List<'_> {
    /// `line` is called only for what is visible.
    pub fn draw(
        &self,
        colors: Colors,
        line: impl Fn(usize) -> Line<'static>,
        mut area: Rect,
        buffer: &mut Buffer,
    ) {
        let first = first(area, self.selected, self.length);
        let place = format!("{} of {}", (self.selected + 1).min(self.length), self.length);
        style::heading(
            colors,
            style::bold(self.title).into(),
            &place,
            take_top(&mut area, 1),
            buffer,
        );
        for (number, row) in (first..self.length).zip(area.rows()) {
            let mut line = line(number);
            line.spans.insert(0, if number == self.selected { "> " } else { "  " }.into());
            style::draw_cut(&line, row, buffer);
            if number == self.selected {
                buffer.set_style(row, style::selected(colors));
            }
        }
    }
}

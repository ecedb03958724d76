//! The picture of what is selected in a list.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::cells::{self, Mark};
use super::{grid, status, style};
use crate::query::Report;
use crate::tui::preview::Shown;
use crate::tui::state::{State, Tone};
use crate::tui::view::take_top;
use crate::tui::viewport::Camera;

pub(super) fn draw(state: &State, mut area: Rect, buffer: &mut Buffer) {
    let (colors, heading) = (state.colors, take_top(&mut area, 1));
    let mut title = Line::from(style::bold("Preview"));
    let Some(Shown { answer, sheet: Some(sheet) }) = &state.preview.shown else {
        style::heading(colors, title, "", heading, buffer);
        let error = state.preview.shown.as_ref().and_then(|shown| shown.answer.error.as_ref());
        let lines = error.map(|error| status::report(state, "no picture", error));
        return Paragraph::new(lines.unwrap_or_default()).render(area, buffer);
    };
    if let Some(traffic) = answer.picture.as_ref().and_then(|picture| picture.traffic.as_ref()) {
        let [_, verdict] = traffic.report.headlines();
        let look = style::toned(colors, Tone::of_verdict(traffic.report.is_ok()));
        style::draw_cut(&style::span(&verdict, look).into(), take_top(&mut area, 1), buffer);
    }
    let viewport = sheet.viewport(area, Camera::default(), colors);
    title.push_span(style::plain(&format!(": {}", grid::title(sheet))));
    let is_awaited = state.preview.current().is_none();
    let remark = if is_awaited { "evaluating…".to_owned() } else { grid::window(&viewport) };
    style::heading(colors, title, &remark, heading, buffer);
    cells::draw(&viewport, colors, |_| Mark::None, buffer);
}

//! The looks of text. Whatever has a colour sets its background too, or is a grey that reads on
//! both light and dark.

use anstyle::RgbColor;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use crate::render::Paint;
use crate::render::palette::{self, Colors, GREY, WHITE};
use crate::source::printable;
use crate::tui::state::Tone;

/// Darker than every paint, and lighter than a dark background.
pub(super) const CURSOR: RgbColor = RgbColor(0x66, 0x33, 0xcc);

pub(super) fn color(colors: Colors, rgb: Option<RgbColor>) -> Color {
    match rgb.and_then(|rgb| colors.nearest(rgb)) {
        Some(anstyle::Color::Rgb(RgbColor(red, green, blue))) => Color::Rgb(red, green, blue),
        Some(anstyle::Color::Ansi256(index)) => Color::Indexed(index.0),
        _ => Color::Reset,
    }
}

pub(super) fn pair(colors: Colors, ink: RgbColor, fill: Option<RgbColor>) -> Style {
    Style::new().fg(color(colors, Some(ink))).bg(color(colors, fill))
}

pub(super) fn painted(colors: Colors, paint: Paint) -> Style {
    pair(colors, palette::ink(paint), palette::fill(paint))
}

pub(super) fn grey(colors: Colors) -> Style {
    pair(colors, GREY, None)
}

pub(super) fn selected(colors: Colors) -> Style {
    match colors {
        Colors::None => Style::new().reversed(),
        _ => pair(colors, WHITE, Some(CURSOR)).bold(),
    }
}

pub(super) fn toned(colors: Colors, tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Good => painted(colors, Paint::Good),
        Tone::Bad => painted(colors, Paint::Conflict).bold(),
    }
}

/// More than a screen holds. Cutting first keeps a huge value from slowing every frame.
const MAX_SHOWN_CHARS: usize = 4000;

/// Text that may be the user's, on one line.
pub(super) fn span(text: &str, style: Style) -> Span<'static> {
    let text: String = text.chars().take(MAX_SHOWN_CHARS).collect();
    Span::styled(printable(&text).replace('\n', " "), style)
}

/// `lead` and `text`, wrapped to `width` with a hanging indent.
pub(super) fn wrapped(
    lead: Span<'static>,
    text: &str,
    style: Style,
    width: u16,
) -> Vec<Line<'static>> {
    let indent = " ".repeat(if lead.content.is_empty() { 0 } else { lead.width() + 1 });
    let options = textwrap::Options::new(usize::from(width).max(indent.len() + 1))
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let text = span(text, style).content;
    let lines = textwrap::wrap(&text, options.initial_indent(&indent).subsequent_indent("  "));
    let line = |(number, text): (usize, &std::borrow::Cow<str>)| match number {
        0 => Line::from_iter([lead.clone(), span(text.get(lead.width()..).unwrap_or(""), style)]),
        _ => span(text, style).into(),
    };
    lines.iter().enumerate().map(line).collect()
}

/// At most `most` of the lines, with a mark if any are left out.
pub(super) fn clipped(mut lines: Vec<Line<'static>>, most: usize) -> Vec<Line<'static>> {
    if lines.len() > most {
        lines.truncate(most);
        lines.last_mut().into_iter().for_each(|last| last.push_span(" …"));
    }
    lines
}

/// Draws a line, and marks where it is cut, so that part of a number is not taken for the whole.
pub(super) fn draw_cut(line: &Line, area: Rect, buffer: &mut Buffer) {
    line.render(area, buffer);
    if line.width() > area.width.into() {
        Line::from("…").right_aligned().render(area, buffer);
    }
}

/// A rule with a title at its left, and a remark at its right if there is room.
pub(super) fn heading(
    colors: Colors,
    title: Line<'static>,
    remark: &str,
    area: Rect,
    buffer: &mut Buffer,
) {
    let mut line = Line::from_iter([span("─ ", grey(colors))].into_iter().chain(title.spans));
    let room = usize::from(area.width).saturating_sub(line.width() + 1);
    let remark = if remark.is_empty() { String::new() } else { format!(" {remark} ─") };
    let remark = if remark.chars().count() < room { remark.as_str() } else { "" };
    line.extend((room > 0).then(|| span(&format!(" {remark:─>room$}"), grey(colors))));
    draw_cut(&line, area, buffer);
}

pub(super) fn bold(text: &str) -> Span<'static> {
    span(text, Style::new().bold())
}

pub(super) fn plain(text: &str) -> Span<'static> {
    span(text, Style::new())
}

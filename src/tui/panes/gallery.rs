//! The examples, with the text of the selected one.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::list::List;
use super::style;
use crate::tui::gallery::{EXAMPLES, comment};
use crate::tui::state::{Pane, State};
use crate::tui::view::take_top;

/// The list, and the rest.
pub(in crate::tui) fn areas(mut area: Rect) -> [Rect; 2] {
    let lines = (EXAMPLES.len() + 1).min(usize::from(area.height) * 3 / 5).max(2);
    [take_top(&mut area, lines), area]
}

pub(in crate::tui) fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let ([list, mut rest], selected) = (areas(area), state.selected[Pane::Gallery as usize]);
    let line = |number: usize| style::plain(EXAMPLES[number].title()).into();
    List { title: "Examples", selected, length: EXAMPLES.len() }.draw(
        state.colors,
        line,
        list,
        buffer,
    );
    let example = &EXAMPLES[selected];
    style::heading(
        state.colors,
        style::plain(example.name).into(),
        "",
        take_top(&mut rest, 1),
        buffer,
    );
    let look =
        |line| if comment(line).is_some() { style::grey(state.colors) } else { Style::new() };
    let lines = example.text.lines().skip(1).skip_while(|line| comment(line) == Some(""));
    let lines = lines.flat_map(|line| style::wrapped("".into(), line, look(line), rest.width));
    Paragraph::new(lines.collect::<Vec<Line>>()).render(rest, buffer);
}

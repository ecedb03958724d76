//! The examples, with the text and the picture of the selected one.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::widgets::{Paragraph, Widget};

use super::list::List;
use super::{preview, style};
use crate::tui::gallery::{EXAMPLES, comment};
use crate::tui::state::{Pane, State};
use crate::tui::view::{WIDE, take_top};

/// The list, the text and the picture, which on a wide screen stands beside the other two.
pub(in crate::tui) fn areas(mut area: Rect) -> [Rect; 3] {
    let height = usize::from(area.height);
    let lines = (EXAMPLES.len() + 1).min(height / 3).max(2);
    if area.width >= WIDE {
        let [mut left, picture] = Layout::horizontal([
            Constraint::Length((area.width / 2).clamp(80, 102)),
            Constraint::Fill(1),
        ])
        .spacing(2)
        .areas(area);
        return [take_top(&mut left, lines), left, picture];
    }
    [take_top(&mut area, lines), take_top(&mut area, height.saturating_sub(lines + 8) / 2), area]
}

pub(in crate::tui) fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let ([list, mut rest, picture], selected) =
        (areas(area), state.selected[Pane::Gallery as usize]);
    let line = |number: usize| style::plain(EXAMPLES[number].title()).into();
    List::new("Examples", selected, EXAMPLES.len()).draw(state.colors, line, list, buffer);
    preview::draw(state, picture, buffer);
    let example = &EXAMPLES[selected];
    style::heading(
        state.colors,
        style::bold(example.name).into(),
        "",
        take_top(&mut rest, 1),
        buffer,
    );
    let look =
        |line| if comment(line).is_some() { style::grey(state.colors) } else { Style::new() };
    let lines = example.text.lines().skip(1).skip_while(|line| comment(line) == Some(""));
    let lines = lines.flat_map(|line| style::wrapped("".into(), line, look(line), rest.width));
    Paragraph::new(style::clipped(lines.collect(), rest.height.into())).render(rest, buffer);
}

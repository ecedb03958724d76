//! The top line: the panes, and where the lab's knobs stand.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::style;
use crate::query::explore::lab::Knob;
use crate::tui::keys::{self, Action};
use crate::tui::state::{Pane, State};

fn label(pane: Pane) -> String {
    format!(" {} {pane:?} ", pane as usize + 1)
}

pub(in crate::tui) fn pane_at(state: &State, x: u16) -> Option<Pane> {
    let mut end = 0;
    state.panes().into_iter().find(|&pane| {
        end += label(pane).len();
        usize::from(x) < end
    })
}

pub(in crate::tui) fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let tab = |pane| {
        let look = if pane == state.pane { style::selected(state.colors) } else { Style::new() };
        style::span(&label(pane), look)
    };
    let tabs = Line::from_iter(state.panes().into_iter().map(tab));
    let knobs = knobs(state);
    if tabs.width() + knobs.width() <= area.width.into() {
        knobs.right_aligned().render(area, buffer);
    }
    tabs.render(area, buffer);
}

/// Each value after the key that raises it.
fn knobs(state: &State) -> Line<'static> {
    let Some(lab) = state.lab() else { return Line::default() };
    let element = state.picture().and_then(|picture| picture.element.as_ref());
    let dtype = state.question.request.dtype.as_deref().or(element.map(|element| element.name()));
    let padding = lab.padding().map(|padding| format!("pad {padding}"));
    let swizzle =
        if lab.swizzle.bits() == 0 { "no swizzle".to_owned() } else { lab.swizzle.to_string() };
    let groups = [
        (&[Knob::Bits, Knob::Base, Knob::Shift][..], Some(swizzle)),
        (&[Knob::Padding], padding),
        (&[Knob::Type], Some(dtype.unwrap_or("type").to_owned())),
    ];
    let shown = |(knobs, value): (&[Knob], Option<String>)| {
        let keys: String =
            knobs.iter().map(|&knob| keys::bound_to(Action::Turn(knob, 1))).collect();
        Some([style::bold(&format!("  {keys} ")), style::span(&value?, style::grey(state.colors))])
    };
    groups.into_iter().filter_map(shown).flatten().collect()
}

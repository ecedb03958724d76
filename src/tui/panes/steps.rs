//! The steps of the evaluation, with the selected one's operands and result side by side.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, Widget};

use super::list::List;
use super::{operands, style};
use crate::query::{AnyLayout, Marks, Step, StepOutcome as Outcome};
use crate::render::Scene;
use crate::render::operands::of_step;
use crate::render::palette::Colors;
use crate::tui::state::{Pane, State, Tone};
use crate::tui::view::take_top;

/// Deeper steps are indented no further.
const MAX_INDENT: usize = 12;

/// The innermost step that failed, or else the last of the outermost.
pub(in crate::tui) fn most_telling(steps: &[Step]) -> usize {
    let failed = steps.iter().rposition(|step| matches!(step.outcome, Outcome::Failed));
    failed.or_else(|| steps.iter().rposition(|step| step.depth == 0)).unwrap_or(0)
}

/// The selected call. A remark stands for the call that it is about.
fn selected_call(state: &State) -> Option<&Step> {
    let steps = state.answer.as_ref()?.steps.get(..=state.selected[Pane::Steps as usize])?;
    match steps.last()? {
        Step { outcome: Outcome::Remark, depth, .. } => steps.iter().rfind(|it| it.depth < *depth),
        call => Some(call),
    }
}

/// The layout that the selected step gives.
pub(in crate::tui) fn selected_result(state: &State) -> Option<&AnyLayout> {
    let Outcome::Done { layout, .. } = &selected_call(state)?.outcome else { return None };
    layout.as_ref()
}

/// The selected step's picture. With `is_tagged`, its labels say what its colours do.
pub(in crate::tui) fn scene(state: &State, is_tagged: bool) -> Option<Scene> {
    let (call, marks) = (selected_call(state)?, state.answer.as_ref()?.marks);
    let scene = Scene { title: marks.spell(&call.text), ..of_step(call, marks, is_tagged) };
    (!scene.grids.is_empty()).then_some(scene)
}

/// The list, and the rest.
pub(in crate::tui) fn areas(state: &State, mut area: Rect) -> [Rect; 2] {
    let length = state.answer.as_ref().map_or(0, |answer| answer.steps.len());
    let lines = (length + 1).min(usize::from(area.height) * 2 / 5).max(2);
    [take_top(&mut area, lines), area]
}

fn line(state: &State, step: &Step, marks: Marks) -> Line<'static> {
    let grey = style::grey(state.colors);
    let spelled = |text: &str, look| style::span(&marks.spell(style::plain(text)), look);
    let mut line = Line::from(style::span(&"│ ".repeat(step.depth.min(MAX_INDENT)), grey));
    match &step.outcome {
        Outcome::Remark => line.push_span(spelled(&step.text, Style::new().italic())),
        Outcome::Done { text, .. } => {
            line.extend([spelled(&step.text, Style::new()), spelled(&format!(" = {text}"), grey)])
        }
        Outcome::Failed => line.extend([
            style::span("fails", style::toned(state.colors, Tone::Bad)),
            spelled(&format!(" {}", step.text), Style::new()),
        ]),
    }
    line
}

pub(in crate::tui) fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let Some(answer) = state.answer.as_ref().filter(|answer| !answer.steps.is_empty()) else {
        let text = "The expression has no steps. Try logical_divide(24:1, 4:2).";
        return Line::from(text).render(area, buffer);
    };
    let ([list, mut rest], selected) = (areas(state, area), state.selected[Pane::Steps as usize]);
    let line = |number: usize| line(state, &answer.steps[number], answer.marks);
    List::new("Steps", selected, answer.steps.len()).draw(state.colors, line, list, buffer);
    if line(selected).width() + 2 > area.width.into() {
        let whole = line(selected).to_string();
        let lines = style::wrapped(
            "".into(),
            whole.trim_start_matches(['│', ' ']),
            Style::new(),
            area.width,
        );
        let lines = style::clipped(lines, usize::from(rest.height / 3));
        let area = take_top(&mut rest, lines.len());
        Paragraph::new(lines).render(area, buffer);
    }
    if let Some(scene) = scene(state, state.colors == Colors::None) {
        operands::draw(state.colors, &scene, rest, buffer);
    }
}

//! What is in view whatever the pane: the value or the error, warnings, and the verdict on banks.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::style;

use crate::query::Report;
use crate::query::explore::{Answer, EDITOR};
use crate::render::Paint;
use crate::source::Diagnostic;
use crate::tui::state::{Mode, Pane, State, Tone};

pub(in crate::tui) fn lines(state: &State) -> Vec<Line<'static>> {
    let Some(answer) = &state.answer else { return Vec::new() };
    let most = usize::from(state.size.height / 6).max(1);
    let mut lines = match &answer.error {
        // The panes then have the room to say it all.
        Some(_) if shows_whole_error(state) => Vec::new(),
        Some(error) if answer.value.is_none() => {
            style::clipped(report(state, "error", error), most)
        }
        Some(error) => {
            let why = format!("no picture: {}", error.message());
            let why = style::wrapped("".into(), &why, style::grey(state.colors), state.size.width);
            [value(state, answer), style::clipped(why, 2)].concat()
        }
        None => value(state, answer),
    };
    let warnings = answer.warnings.iter().flat_map(|warning| report(state, "warning", warning));
    lines.extend(style::clipped(warnings.collect(), most.div_ceil(2)));
    // The panes below stay still while errors come and go with each key.
    if matches!(state.mode, Mode::Editing) && !shows_whole_error(state) {
        lines = style::clipped(lines, most.min(3));
        lines.resize(most.min(3), Line::default());
    }
    if answer.has_left_files && !matches!(state.mode, Mode::Editing) {
        let lead =
            style::span("not the file's:", style::painted(state.colors, Paint::Category(2)).bold());
        lines.push(Line::from_iter([
            lead,
            " a save will not change this; 5 lists the file's values".into(),
        ]));
    }
    lines.extend(style::clipped(banks(state), most));
    lines
}

/// The verdict comes last, and is what a short screen keeps.
pub(in crate::tui) fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    for (line, row) in lines(state).iter().rev().zip(area.rows().rev()) {
        style::draw_cut(line, row, buffer);
    }
}

pub(super) fn shows_whole_error(state: &State) -> bool {
    let is_covered = matches!(state.mode, Mode::Help | Mode::Page(_));
    let has_failed =
        state.answer.as_ref().is_some_and(|it| it.value.is_none() && it.error.is_some());
    has_failed && state.sheet.is_none() && state.pane == Pane::Grid && !is_covered
}

fn value(state: &State, answer: &Answer) -> Vec<Line<'static>> {
    let text = match (&answer.value, &state.sheet) {
        (None, _) => return Vec::new(),
        (Some(value), Some(sheet)) if value.contains('\n') && answer.picture.is_some() => {
            &sheet.scene.title
        }
        (Some(value), _) if value.replace(" o 0 o ", " o ") == state.editor.text() => {
            return Vec::new();
        }
        (Some(value), _) => value,
    };
    let most = if answer.picture.is_some() { 1 } else { 3 };
    let lead = style::span("=", style::grey(state.colors));
    style::clipped(
        style::wrapped(lead, text, Style::new(), state.size.width.saturating_sub(2)),
        most,
    )
}

/// The message, where it points unless that is the editor, and the notes.
pub(super) fn report(state: &State, level: &str, diagnostic: &Diagnostic) -> Vec<Line<'static>> {
    let paint = if level == "warning" { Paint::Category(2) } else { Paint::Conflict };
    let lead = style::span(&format!("{level}:"), style::painted(state.colors, paint).bold());
    let elsewhere = diagnostic.span().filter(|span| span.source.name != EDITOR);
    let place = elsewhere.map_or(String::new(), |span| match span.source.name.strip_prefix("--") {
        Some(flag) => format!("{flag} {}: ", span.excerpt()),
        None => format!("{}: ", span.place()),
    });
    let width = state.size.width.saturating_sub(2);
    let mut lines =
        style::wrapped(lead, &format!("{place}{}", diagnostic.message()), Style::new(), width);
    let detail = |text| style::wrapped(" ".into(), text, style::grey(state.colors), width);
    lines.extend(diagnostic.details().flat_map(detail));
    lines
}

fn banks(state: &State) -> Vec<Line<'static>> {
    let Some(picture) = state.picture() else { return Vec::new() };
    let Some(traffic) = &picture.traffic else {
        return picture
            .misfit
            .iter()
            .flat_map(|misfit| report(state, "no verdict", misfit))
            .collect();
    };
    let (report, width) = (&traffic.report, state.size.width);
    let [whole, brief] = report.headlines();
    if state.shows_earlier_picture() {
        return vec![style::span(&format!("last good: {brief}"), style::grey(state.colors)).into()];
    }
    let worst = traffic.indexed.access(traffic.indexed.worst.access);
    let is_blamed = report.accesses.len() > 1 && report.cost.conflicts > 0;
    let blame = if is_blamed { format!("; worst: {}", worst.title()) } else { String::new() };
    // On one line if it can be, so that the grid stays still as the lab's keys change the verdict.
    let fits = |verdict: &str, blame: &str| verdict.len() + blame.len() <= width.into();
    let verdict = if fits(&whole, &blame) { whole } else { brief };
    let look = style::toned(state.colors, Tone::of_verdict(report.is_ok()));
    let mut lines = style::wrapped("".into(), &verdict, look, width);
    if is_blamed && let [line] = &mut lines[..] {
        let blames = [blame, format!("; worst: {}", worst.verb())];
        let fitting = blames.iter().find(|blame| fits(&verdict, blame));
        line.extend(fitting.map(|blame| style::span(blame, style::grey(state.colors))));
    }
    lines
}

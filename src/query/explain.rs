//! Each step of each operation, up to the one that fails.

use std::io::{self, Write};

use anstyle::Style;
use serde::Serialize;

use super::report::write_headline;
use super::{Input, Prose, Report};
use crate::algebra::trace::{self, MAX_STEPS, Outcome, Step};
use crate::library::Marks;
use crate::read::Evaluated;
use crate::render::palette::Colors;
use crate::render::text::Screen;
use crate::source::{Diagnostic, Result};

#[derive(Serialize)]
pub(crate) struct ExplainReport {
    steps: Vec<Explained>,
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Diagnostic>,
    #[serde(skip)]
    is_cut_short: bool,
}

#[derive(Serialize)]
struct Explained {
    depth: usize,
    text: String,
    result: Option<String>,
    failed: bool,
}

/// Leaves out the steps of `evaluate` that are nested deeper than `depth`.
pub(crate) fn of_evaluation(
    input: &mut Input,
    depth: Option<usize>,
    evaluate: impl FnOnce(&mut Input) -> Result<Evaluated>,
) -> ExplainReport {
    let (evaluated, steps) = trace::record(|| evaluate(input));
    let marks = input.marks();
    let shown = steps.iter().filter(|step| depth.is_none_or(|depth| step.depth <= depth));
    ExplainReport {
        steps: shown.map(|step| Explained::of(step, marks)).collect(),
        text: evaluated.as_ref().ok().map(|evaluated| marks.spell(&evaluated.value)),
        error: evaluated.err().map(|error| error.map_text(|text| marks.spell(text))),
        is_cut_short: steps.len() >= MAX_STEPS,
    }
}

impl Explained {
    fn of(step: &Step, marks: Marks) -> Explained {
        let result = match &step.outcome {
            Outcome::Done { text, .. } => Some(marks.spell(text)),
            _ => None,
        };
        let failed = matches!(step.outcome, Outcome::Failed);
        Explained { depth: step.depth, text: marks.spell(&step.text), result, failed }
    }

    fn is_call(&self) -> bool {
        self.failed || self.result.is_some()
    }
}

impl Report for ExplainReport {
    const PROSE: Prose = Prose::Description;

    /// The result, and then each call with its value, above what happened inside it.
    fn write_text(&self, out: &mut dyn Write, screen: Screen) -> io::Result<()> {
        let last_call = self.steps.iter().rposition(|step| step.depth == 0 && step.is_call());
        let innermost_failure = self.steps.iter().rfind(|step| step.failed);
        let headline = match (&self.text, last_call.filter(|&at| self.steps[at].failed)) {
            (Some(text), _) => format!("result: {}", text.trim_end()),
            (None, Some(_)) if let Some(step) = innermost_failure => {
                format!("no result, because {} fails", on_one_line(&step.text))
            }
            (None, _) if self.steps.is_empty() => return Ok(()),
            (None, _) => "no result".to_owned(),
        };
        write_headline(out, screen, &headline, self.text.is_some())?;
        if !self.steps.is_empty() {
            writeln!(out)?;
        }
        let bold = if screen.colors == Colors::None { Style::new() } else { Style::new().bold() };
        for (at, step) in self.steps.iter().enumerate() {
            let outcome = match &step.result {
                _ if step.failed => " fails".to_owned(),
                None => String::new(),
                Some(_) if step.result == self.text && Some(at) == last_call => String::new(),
                Some(_) if step.result == self.text => " = the result".to_owned(),
                Some(value) => format!(" = {}", on_one_line(value)),
            };
            let style = if step.is_call() { bold } else { Style::new() };
            let (bars, text) = ("| ".repeat(step.depth), on_one_line(&step.text));
            writeln!(out, "{bars}{style}{text}{style:#}{outcome}")?;
        }
        if self.is_cut_short {
            writeln!(out, "(only the first {MAX_STEPS} steps are shown)")?;
        }
        Ok(())
    }
}

/// An atom prints as a block of lines. A sentence keeps its indentation.
fn on_one_line(text: &str) -> String {
    if text.contains('\n') {
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    } else {
        text.to_owned()
    }
}

//! Each step of each operation, up to the one that fails.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use super::{Input, Report};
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
}

impl Report for ExplainReport {
    /// Each call, then what happened inside it, then its result.
    fn write_text(&self, out: &mut dyn Write, screen: Screen) -> io::Result<()> {
        let mut line = |depth: usize, style: Style, text: &str| {
            let style = if screen.colors == Colors::None { Style::new() } else { style };
            let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
            writeln!(out, "{}{style}{text}{style:#}", "| ".repeat(depth))
        };
        let mut open: Vec<&Explained> = Vec::new();
        for step in self.steps.iter().map(Some).chain([None]) {
            while let Some(call) =
                open.pop_if(|call| step.is_none_or(|step| step.depth <= call.depth))
            {
                match &call.result {
                    Some(text) => {
                        line(call.depth, AnsiColor::Green.on_default(), &format!("= {text}"))?
                    }
                    None => line(call.depth, AnsiColor::Red.on_default().bold(), "fails")?,
                }
            }
            let Some(step) = step else { break };
            let is_call = step.failed || step.result.is_some();
            line(step.depth, if is_call { Style::new().bold() } else { Style::new() }, &step.text)?;
            open.extend(is_call.then_some(step));
        }
        if self.is_cut_short {
            writeln!(out, "(only the first {MAX_STEPS} steps are shown)")?;
        }
        self.text.iter().try_for_each(|text| writeln!(out, "result: {}", text.trim_end()))
    }
}

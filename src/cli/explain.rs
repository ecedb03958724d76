//! `cute-viz explain`.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use super::input::InputArgs;
use super::{Outcome, output};
use crate::algebra::trace::{self, MAX_STEPS, Outcome as StepOutcome, Step};
use crate::eval::Marks;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cute-viz explain 'logical_divide(24:1, 4:2)'
  cute-viz explain '(4,6):(1,5) o 3:6'")]
pub(super) struct Args {
    /// Statements, then one expression; `-` reads standard input
    #[arg(value_name = "EXPR")]
    expression: Option<String>,
    /// Leave out the steps nested deeper than this
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Serialize)]
struct Report {
    steps: Vec<JsonStep>,
    text: Option<String>,
}

#[derive(Serialize)]
struct JsonStep {
    depth: usize,
    text: String,
    result: Option<String>,
    failed: bool,
}

pub(super) fn run(args: &Args) -> Outcome {
    args.input.run(|input| {
        let (evaluated, mut steps) = trace::record(|| input.value(args.expression.as_deref()));
        let cut_short = steps.len() >= MAX_STEPS;
        steps.retain(|step| args.depth.is_none_or(|depth| step.depth <= depth));
        let marks = input.session.marks();
        let text = evaluated.as_ref().ok().map(|evaluated| marks.spell(&evaluated.value));
        if args.json {
            output::json(
                &Report { steps: steps.iter().map(|step| json_step(step, marks)).collect(), text },
                &input.warnings(),
            )?;
        } else {
            let mut page = outline(&steps, marks, output::colour());
            if cut_short {
                let _ = writeln!(page, "(only the first {MAX_STEPS} steps are shown)");
            }
            page.extend(text.map(|text| format!("result: {}\n", text.trim_end())));
            output::text(&page)?;
        }
        evaluated?;
        Ok(super::Status::Success)
    })
}

fn json_step(step: &Step, marks: Marks) -> JsonStep {
    let result = match &step.outcome {
        StepOutcome::Done { text, .. } => Some(marks.spell(text)),
        _ => None,
    };
    JsonStep {
        depth: step.depth,
        text: marks.spell(&step.text),
        result,
        failed: matches!(step.outcome, StepOutcome::Failed),
    }
}

/// Each call, then what happened inside it, then its result.
fn outline(steps: &[Step], marks: Marks, colour: bool) -> String {
    let mut page = String::new();
    let mut line = |depth: usize, style: Style, text: &str| {
        let style = if colour { style } else { Style::new() };
        let text = marks.spell(text).split_whitespace().collect::<Vec<_>>().join(" ");
        let _ = writeln!(page, "{}{style}{text}{style:#}", "| ".repeat(depth));
    };
    let mut open: Vec<&Step> = Vec::new();
    for step in steps.iter().map(Some).chain([None]) {
        while let Some(call) = open.pop_if(|call| step.is_none_or(|step| step.depth <= call.depth))
        {
            match &call.outcome {
                StepOutcome::Done { text, .. } => {
                    line(call.depth, AnsiColor::Green.on_default(), &format!("= {text}"))
                }
                _ => line(call.depth, AnsiColor::Red.on_default().bold(), "fails"),
            }
        }
        let Some(step) = step else { break };
        let is_call = !matches!(step.outcome, StepOutcome::Remark);
        line(step.depth, if is_call { Style::new().bold() } else { Style::new() }, &step.text);
        open.extend(is_call.then_some(step));
    }
    page
}

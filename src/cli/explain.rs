//! `cute-viz explain`.

use super::input::InputArgs;
use super::{Failure, Outcome};
use crate::query::explain;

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

pub(super) fn run(args: &Args) -> Outcome {
    args.input.run(|run| {
        let expression = run.expression(args.expression.as_deref())?;
        let report =
            explain::of_evaluation(&mut run.input, args.depth, |input| expression.value(input));
        run.may_have_unused &= report.error.is_none();
        let status = run.show(&report, args.json)?;
        report.error.map_or(Ok(status), |error| Err(Failure { error, warnings: None }))
    })
}

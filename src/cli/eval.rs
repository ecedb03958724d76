//! `cute-viz eval`.

use super::Outcome;
use super::input::InputArgs;
use crate::query::{Language, eval};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cute-viz eval 'logical_divide((8,6):(1,8), (4,2))'
  cute-viz eval 'Sw<2,0,2> o (4,4):(4,1)' --values
  cute-viz eval 'tile_to_shape(Sw<3,3,3> o (8,64):(64,1), (128,64))' --as cpp")]
pub(super) struct Args {
    /// Statements, then one expression; `-` reads standard input
    #[arg(value_name = "EXPR")]
    expression: Option<String>,
    /// List the offsets by 1-D index instead, or only the first N
    #[arg(long, value_name = "N", require_equals = true, value_parser = clap::value_parser!(i64).range(0..))]
    values: Option<Option<i64>>,
    /// Write the value as source code
    #[arg(long = "as", value_name = "LANGUAGE", conflicts_with = "values")]
    language: Option<Language>,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn run(args: &Args) -> Outcome {
    args.input.run(|run| {
        let value = run.value(args.expression.as_deref())?;
        let report = eval::of_value(&mut run.input, &value, args.values, args.language)?;
        run.show(&report, args.json)
    })
}

//! `cute-viz info`.

use super::Outcome;
use super::input::InputArgs;
use crate::query::info::{self, listing};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cute-viz info 'Sw<3,3,3> o (8,64):(64,1)' --dtype f16
  cute-viz info -f examples/kernels/traits.h --in 'Traits<128,64>'")]
pub(super) struct Args {
    /// Statements, then one expression; `-` reads standard input
    #[arg(value_name = "EXPR")]
    expression: Option<String>,
    /// The elements' type, for sizes and swizzles in bytes: f16, bf16, e4m3, f32, half_t, ...
    #[arg(long, value_name = "TYPE")]
    dtype: Option<String>,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn run(args: &Args) -> Outcome {
    args.input.run(|run| {
        match run.expression(args.expression.as_deref())?.optional_value(&mut run.input)? {
            Some(value) => {
                let report = info::of_value(&mut run.input, &value, args.dtype.as_deref())?;
                run.show(&report, args.json)
            }
            None => {
                let listing = listing::of_files(&mut run.input)?;
                run.show(&listing, args.json)
            }
        }
    })
}

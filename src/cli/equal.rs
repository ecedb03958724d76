//! `cute-viz equal`.

use super::Outcome;
use super::input::InputArgs;
use crate::query::equal;

#[derive(clap::Args)]
#[command(after_help = "\
Layouts are compared at every 1-D index, by their true addresses. Static marks do not matter.
Exit status: 0 if they are equal, 1 if not.

Examples:
  cute-viz equal '(2,(2,4)):(1,(2,4))' '16:1'
  cute-viz equal 'Sw<3,3,3> o (8,64):(64,1)' 'Sw<3,4,3> o smem_ptr[16b](unset) o (8,64):(64,1)'")]
pub(super) struct Args {
    /// A layout, a tensor or a swizzle; `-` reads standard input
    #[arg(value_name = "A")]
    left: String,
    /// Another, which may use A's bindings
    #[arg(value_name = "B")]
    right: String,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn run(args: &Args) -> Outcome {
    args.input.run(|run| {
        let (left, right) = (run.evaluate("<A>", &args.left)?, run.evaluate("<B>", &args.right)?);
        run.judge(&equal::of_values([&left, &right])?, args.json, true)
    })
}

//! `cute-viz solve`.

use std::time::Duration;

use super::accesses::{ACCESS_HELP, AccessArgs};
use super::input::InputArgs;
use super::{Outcome, progress};
use crate::query::solve;

#[derive(clap::Args)]
#[command(after_help = format!("{ACCESS_HELP}

Examples:
  cute-viz solve '(32,32):(32,1)' --dtype f32 --write rows --read columns
  cute-viz solve '(128,64):(64,1)' --dtype f16 --write tma --read ldmatrix"))]
pub(super) struct Args {
    /// The tile's layout or tensor, whose swizzle is replaced; `-` reads standard input
    #[arg(value_name = "TILE")]
    tile: Option<String>,
    /// Exit with status 1 unless the best layout is ok
    #[arg(long)]
    deny: bool,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    accesses: AccessArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn run(args: &Args) -> Outcome {
    args.input.run(|run| {
        let given = run.tile(args.tile.as_deref(), &args.accesses)?;
        let report = progress::shown(Duration::from_secs(1), |it| solve::with_progress(&given, it));
        run.judge(&report?, args.json, args.deny)
    })
}

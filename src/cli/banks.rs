//! `cute-viz banks`.

use super::Outcome;
use super::accesses::{ACCESS_HELP, AccessArgs, DrawnArgs};
use super::input::InputArgs;
use super::raw::RawArgs;
use crate::query::banks;

#[derive(clap::Args)]
#[command(after_help = format!("{ACCESS_HELP}
With no access, rows, columns and ldmatrix are judged, and each cell's bank is drawn.

Examples:
  cute-viz banks '(64,64):(64,1)' --dtype f16 --write rows:16 --read ldmatrix
  cute-viz banks 'Sw<5,0,5> o (32,32):(32,1)' --dtype f32
  cute-viz banks --addresses 0,128,256,_,4 --instruction ld --width 4"))]
#[command(mut_arg("access", |access| access.conflicts_with("addresses")))]
pub(super) struct Args {
    /// The tile's layout or tensor; `-` reads standard input
    #[arg(value_name = "TILE", conflicts_with = "addresses")]
    tile: Option<String>,
    /// Exit with status 1 unless the tile is ok: no conflict, and no fault
    #[arg(long)]
    deny: bool,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    accesses: AccessArgs,
    #[command(flatten)]
    drawn: DrawnArgs,
    #[command(flatten)]
    raw: RawArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn run(args: &Args) -> Outcome {
    args.input.run(|run| {
        let report = match args.raw.instruction() {
            Some(raw) => banks::of_instruction(&raw, args.input.arch(), args.drawn.turn())?,
            None => {
                banks::of_tile(&run.tile(args.tile.as_deref(), &args.accesses)?, args.drawn.turn())?
            }
        };
        run.judge(&report, args.json, args.deny)
    })
}

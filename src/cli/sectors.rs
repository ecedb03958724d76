//! `cute-viz sectors`.

use super::Outcome;
use super::accesses::{AccessArgs, DrawnArgs};
use super::input::InputArgs;
use crate::query::sectors;

#[derive(clap::Args)]
#[command(after_help = "\
An ACCESS is a TiledCopy, a (thread, value) layout, threads:LAYOUT, rows[:BYTES] or columns[:BYTES],
as for `banks`. With none, rows and columns are judged. Unless its pointer says otherwise, the tile
starts at a multiple of 128 bytes.

Examples:
  cute-viz sectors '(32,32):(1024,1)' --dtype f32 --read columns
  cute-viz sectors '(64,64):(4104,1)' --dtype f16 --read rows:16")]
#[command(mut_arg("phase", |phase| phase.hide(true)))]
pub(super) struct Args {
    /// The layout or tensor of a tile in global memory; `-` reads standard input
    #[arg(value_name = "TILE")]
    tile: Option<String>,
    /// Exit with status 1 unless the tile is ok: no sector beyond the ideal, and no fault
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
    input: InputArgs,
}

pub(super) fn run(args: &Args) -> Outcome {
    args.input.run(|run| {
        let given = run.tile(args.tile.as_deref(), &args.accesses)?;
        run.judge(&sectors::of_tile(&given, args.drawn.turn())?, args.json, args.deny)
    })
}

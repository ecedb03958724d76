//! `cute-viz atoms`.

use super::{Outcome, output};
use crate::query::atoms;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cute-viz atoms ldmatrix
  cute-viz atoms sm_80 bf16
  cute-viz atoms 64x128x16
  cute-viz print 'MMA_Atom<SM80_16x8x16_F32F16F16F32_TN>{}'")]
pub(super) struct Args {
    /// Words that must all occur in the name, the instruction, the architecture or the kind (copy,
    /// mma)
    #[arg(value_name = "FILTER")]
    filter: Vec<String>,
    /// Write one JSON object, with every N of each wgmma
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args) -> Outcome {
    output::report(&atoms::matching(&args.filter.join(" "))?, args.json, &[])
}

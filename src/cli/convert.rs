//! `cute-viz convert`.

use std::ops::Range;

use super::Outcome;
use super::input::InputArgs;
use super::picture::{operand, tile, window};
use crate::query::convert::{self, ConvertRequest};
use crate::query::verify::Operand;

#[derive(clap::Args)]
#[command(after_help = "\
FROM and TO are each one of:
  an MMA or a TiledMMA      as FROM its accumulator, and as TO its operand A
  a TiledCopy               the side that is in registers
  mma.get_layoutB_TV()      that operand or side; so do CLayout, tv_layout_C_tiled and their like
  tensor<64x32xf16, #mma>   one of Triton's tensors, whose shape is the tile
  a (thread, value) layout  to the column-major index in the tile
MMAs and copies are repeated over the least tile that both divide.

Examples:
  cute-viz convert SM80_16x8x16_F32F16F16F32_TN SM80_16x8x16_F32F16F16F32_TN
  cute-viz convert SM89_16x8x32_F32E4M3E4M3F32_TN SM89_16x8x32_F32E4M3E4M3F32_TN
  cute-viz convert '(64,64):(1,64)' '(64,64):(64,1)' --tile 64x64 --dtype f16")]
pub(super) struct Args {
    /// What the threads hold; `-` reads standard input
    #[arg(value_name = "FROM")]
    from: String,
    /// What they need, which may use FROM's bindings
    #[arg(value_name = "TO")]
    to: String,
    /// Which operand TO is, if it is an MMA [default: A]
    #[arg(long, value_name = "A|B|C", value_parser = operand)]
    operand: Option<Operand>,
    /// TO is the transpose: FROM's rows are its columns
    #[arg(long)]
    transpose: bool,
    /// TO's tile: what a bare layout indexes, and what an MMA or a copy is repeated over
    #[arg(long, value_name = "MxN", value_parser = tile)]
    tile: Option<[i64; 2]>,
    /// The type that goes through shared memory [default: TO's, else FROM's, else f32]
    #[arg(long, value_name = "TYPE")]
    dtype: Option<String>,
    /// Draw these rows, in place of two where values move; B is excluded
    #[arg(long, value_name = "A..B", value_parser = window)]
    rows: Option<Range<i64>>,
    /// Draw these columns
    #[arg(long = "cols", alias = "columns", value_name = "A..B", value_parser = window)]
    columns: Option<Range<i64>>,
    /// Write one JSON object, with the source of every value
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn run(args: &Args) -> Outcome {
    args.input.run(|run| {
        let (from, to) = (run.evaluate("<FROM>", &args.from)?, run.evaluate("<TO>", &args.to)?);
        let request = ConvertRequest {
            operand: args.operand,
            is_transposed: args.transpose,
            tile: args.tile,
            dtype: args.dtype.clone(),
            window: [args.rows.clone(), args.columns.clone()],
        };
        let report = convert::of_values(&mut run.input, [&from, &to], &request)?;
        run.show(&report, args.json)
    })
}

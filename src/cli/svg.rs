//! `cute-viz svg`.

use super::Outcome;
use super::format::Format;
use super::input::InputArgs;
use super::picture::{PageArgs, PictureArgs};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cute-viz svg 'Sw<3,3,3> o (8,64):(64,1)' --dtype f16 --before-after -o swizzle.svg
  cute-viz svg 'make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{})' --thread 5 -o mma.pdf
  cute-viz svg '(16,64):(64,1)' --dtype f16 --read ldmatrix -o conflicts.png")]
pub(super) struct Args {
    #[command(flatten)]
    picture: PictureArgs,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn run(args: &Args) -> Outcome {
    args.input.run(|run| {
        args.picture.format()?.unwrap_or(Format::Svg).write(run, &args.picture, &args.page)
    })
}

//! `cute-viz latex`.

use super::format::{Format, misnamed};
use super::input::InputArgs;
use super::picture::{PageArgs, PictureArgs, warn_ignored};
use super::{Outcome, output};
use crate::query::WarningKind;
use crate::query::picture::Picture;
use crate::render::{CuteLatex, MAX_ROOMY_CELLS, tikz};
use crate::source::Diagnostic;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cute-viz latex 'tile_to_shape(Sw<3,3,3> o (8,64):(64,1), (128,64))' -o tile.tex
  cute-viz latex 'make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{})' --thread 5 --fragment
  cute-viz latex 'Sw<3,3,3> o (16,64):(64,1)' --dtype f16 --read ldmatrix --before-after")]
pub(super) struct Args {
    /// The drawing
    #[arg(long, default_value = "auto")]
    style: Style,
    /// Leave out the preamble, for \input in a document that loads tikz
    #[arg(long)]
    fragment: bool,
    #[command(flatten)]
    picture: PictureArgs,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Style {
    /// `cute` up to 2,048 cells, where that can show the picture, and else `lean`
    Auto,
    /// The picture that `svg` draws, which compiles quickly
    Lean,
    /// As CuTe's print_latex
    Cute,
}

pub(super) fn run(args: &Args) -> Outcome {
    args.input.run(|run| {
        match args.picture.format()? {
            None | Some(Format::Tex) => {}
            Some(_) if args.fragment => return Err(misnamed("--fragment", "TeX").into()),
            Some(_) if args.style == Style::Cute => {
                return Err(misnamed("--style cute", "TeX").into());
            }
            Some(format) => return format.write(run, &args.picture, &args.page),
        }
        let Picture { subject, scene, .. } = args.picture.picture(run, true)?;
        let (path, marks) = (args.picture.path(run)?, run.input.marks());
        let beyond_cute =
            args.picture.beyond_cute().or(args.picture.recolours()).or(args.page.beyond_cute());
        let is_plain =
            beyond_cute.is_none() && !args.picture.has_window() && !args.picture.has_tile();
        let unlike_cute = |what: &str| {
            Diagnostic::new(format!("CuTe's print_latex {what}")).help("leave out --style")
        };
        let as_cute = || subject.as_ref().map_or(Ok(None), |it| CuteLatex::new(it, marks));
        let cute = match args.style {
            Style::Auto if is_plain && scene.cell_count() <= MAX_ROOMY_CELLS => {
                as_cute()?.filter(CuteLatex::fits_a_page)
            }
            Style::Auto | Style::Lean => None,
            Style::Cute if args.picture.has_window() => {
                return Err(unlike_cute("draws no window").into());
            }
            Style::Cute => {
                warn_ignored(run, beyond_cute);
                let kinds =
                    "takes only layouts of rank 1 or 2 with integer strides, tiled copies and MMAs";
                let cute = as_cute()?.ok_or_else(|| unlike_cute(kinds))?;
                if !cute.fits_a_page() {
                    return Err(
                        unlike_cute("would draw this longer than TeX's largest page").into()
                    );
                }
                Some(cute)
            }
        };
        if let Some(cute) = cute {
            if cute.misplaces_c() {
                let warning = Diagnostic::new(
                    "CuTe's drawing of C is wrong for an MMA with several atoms along K",
                )
                .help("--style lean shows that those atoms hold the same elements");
                run.input.warn(WarningKind::Surprise, warning);
            }
            return output::stream_to(path, |out| cute.write(out, args.fragment));
        }
        let figure = args.page.figure(&scene);
        tikz::check(&figure)?;
        output::stream_to(path, |out| tikz::write(out, &figure, args.fragment))
    })
}

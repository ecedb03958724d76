//! `cute-viz print`.

use std::io::IsTerminal;

use super::format::misnamed;
use super::input::InputArgs;
use super::picture::{PageArgs, PictureArgs, warn_ignored};
use super::{Outcome, output};
use crate::query::picture::Picture;
use crate::query::{Prose, WarningKind};
use crate::render::palette::Colors;
use crate::render::text::{self, Screen};
use crate::render::{ColorBy, Framed, Listed, Subject};
use crate::source::Diagnostic;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cute-viz print 'Sw<2,0,2> o (4,4):(4,1)'
  cute-viz print 'Sw<3,3,3> o (8,64):(64,1)' --dtype f16 --show bank --before-after
  cute-viz print '((4,8),(2,2)):((32,1),(16,8))' --tile 16x8 --thread 5
  cute-viz print '(65536,65536):(65536,1)' --rows 100..104 --cols ..4")]
pub(super) struct Args {
    /// The format
    #[arg(long, default_value = "auto")]
    style: Style,
    #[command(flatten)]
    picture: PictureArgs,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Style {
    /// `cute` into a pipe or a file, where that can show the picture, and else `grid`, with vectors
    /// joined where it is too wide
    Auto,
    /// With colours and the boundaries of nested modes, cut to the terminal's width
    Grid,
    /// As CuTe's print_layout
    #[value(alias = "layout")]
    Cute,
    /// As CuTe's print_tensor
    Tensor,
}

pub(super) fn run(args: &Args) -> Outcome {
    args.input.run(|run| {
        match args.picture.format()? {
            None => {}
            Some(_) if args.style != Style::Auto => return Err(misnamed("--style", "text").into()),
            Some(format) => return format.write(run, &args.picture, &PageArgs::default()),
        }
        let is_seen = args.picture.is_for_standard_output()
            && (std::io::stdout().is_terminal() || output::colour());
        let screen = if is_seen { output::screen() } else { Screen::PIPE };
        let has_colors = screen.colors != Colors::None;
        let Picture { subject, view, scene } = args.picture.picture(run, has_colors)?;
        if view.color_by != ColorBy::Auto && !has_colors {
            let warning =
                Diagnostic::new("--color-by has no effect, because the output has no colours")
                    .help("use --color always, or write banks into the cells with --show bank");
            run.input.warn(WarningKind::Surprise, warning);
        }
        let (path, marks) = (args.picture.path(run)?, run.input.marks());
        let table = match &subject {
            Some(Subject::Table(table)) => Some(table),
            _ => None,
        };
        let framed = || table.map_or(Ok(None), |table| Framed::new(table, &view, marks));
        let unlike_cute =
            |what: &str| Diagnostic::new(format!("CuTe's {what}")).help("leave out --style");
        let framed = match args.style {
            Style::Auto if !is_seen && args.picture.beyond_cute().is_none() => framed()?,
            Style::Auto | Style::Grid => None,
            Style::Cute => {
                warn_ignored(run, args.picture.beyond_cute());
                Some(framed()?.ok_or_else(|| {
                    unlike_cute("print_layout takes only layouts of rank 2 with integer strides")
                })?)
            }
            Style::Tensor => {
                warn_ignored(run, args.picture.beyond_cute());
                let table = table
                    .ok_or_else(|| unlike_cute("print_tensor takes only tensors and layouts"))?;
                let listed = Listed::new(table, &view, marks)?;
                return output::stream_to(path, |out| listed.write(out));
            }
        };
        if let Some(framed) = framed {
            return output::stream_to(path, |out| framed.write(out));
        }
        let scene = if args.style == Style::Auto { text::joined(&scene, screen) } else { scene };
        match path {
            Some(_) => output::stream_to(path, |out| text::write(out, &scene, screen)),
            None => output::prose(Prose::Description, |out| text::write(out, &scene, screen)),
        }
    })
}

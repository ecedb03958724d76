//! The flags that `print`, `latex` and `svg` share, and the picture that they ask for.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::accesses::{AccessArgs, TurnArgs};
use super::audit::{SiteArgs, audited};
use super::format::Format;
use super::input::Run;
use super::raw::RawArgs;
use crate::host::files;
use crate::query::picture::{self, Picture, PictureRequest};
use crate::query::verify::Operand;
use crate::query::{Memory, WarningKind};
use crate::render::{self, Arrangement, ColorBy, Figure, Labels, Scene, Shown, View};
use crate::source::{Diagnostic, Result};

#[derive(clap::Args)]
#[command(mut_arg("audit", |it| it.conflicts_with_all(["addresses", "sectors", "warp", "nth", "phase", "before_after"])))]
pub(super) struct PictureArgs {
    /// A layout, tensor, swizzle, tiler, copy or MMA, after any statements; `-` reads standard
    /// input. Several make one picture
    #[arg(id = "expression", value_name = "EXPR", conflicts_with = "addresses")]
    expressions: Vec<String>,
    /// Write to this file, whole or not at all. A name in .svg, .png, .pdf or .tex gets that format
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    choices: Choices,
    #[command(flatten)]
    accesses: AccessArgs,
    /// Draw the sectors that the accesses move in global memory, in place of their banks
    #[arg(long, help_heading = "Accesses")]
    sectors: bool,
    #[command(flatten)]
    turn: TurnArgs,
    #[command(flatten)]
    raw: RawArgs,
    #[command(flatten)]
    site: SiteArgs,
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Picture")]
struct Choices {
    /// Draw only these rows; B is excluded, and either end may be left out
    #[arg(long, value_name = "A..B", value_parser = window)]
    rows: Option<Range<i64>>,
    /// Draw only these columns
    #[arg(long = "cols", alias = "columns", value_name = "A..B", value_parser = window)]
    columns: Option<Range<i64>>,
    /// Draw only these slices of a layout of rank 3 or more
    #[arg(long, value_name = "A..B", value_parser = window)]
    slices: Option<Range<i64>>,
    /// What the colours show
    #[arg(long, alias = "colour-by", value_name = "WHAT", default_value = "auto")]
    color_by: ColorBy,
    /// What the cells of a layout say
    #[arg(long = "show", value_name = "WHAT", default_value = "offset")]
    shown: Shown,
    /// The heading, in place of the value; '' for none
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,
    /// Draw a (thread, value) layout over a tile of M rows and N columns
    #[arg(long, value_name = "MxN", value_parser = tile, conflicts_with_all = ["read", "write", "addresses", "before_after"])]
    tile: Option<[i64; 2]>,
    /// Highlight what one thread holds
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i64).range(0..), conflicts_with = "highlights")]
    thread: Option<i64>,
    /// Highlight a slice, such as '(3,_)', '((_,1),_)' or '(0..4,8..)' (repeatable)
    #[arg(long = "highlight", value_name = "COORD")]
    highlights: Vec<String>,
    /// Where a layout's cells go; with --read or --write, an instruction is drawn on them
    #[arg(long = "view", value_name = "HOW", conflicts_with_all = ["addresses", "audit", "sectors"])]
    arrangement: Option<Arrangement>,
    /// Draw the operands of the last divide, product, composition, complement or inverse beside its
    /// result, with one colour for each tile
    #[arg(long, conflicts_with_all = ["read", "write", "addresses", "audit", "tile", "thread", "slices", "color_by", "highlights", "before_after"])]
    operands: bool,
    /// Draw only this operand of an MMA
    #[arg(long, value_name = "A|B|C", value_parser = operand, conflicts_with_all = ["read", "write", "addresses", "audit", "tile", "operands"])]
    operand: Option<Operand>,
    /// Leave out the sentences under the picture
    #[arg(long)]
    no_notes: bool,
    /// Draw a swizzled layout both without its swizzle and with it
    #[arg(long, conflicts_with = "addresses")]
    before_after: bool,
}

pub(super) fn window(text: &str) -> std::result::Result<Range<i64>, String> {
    let number = |text: &str, missing| match text.trim() {
        "" => missing,
        digits => digits.parse::<i64>().ok().filter(|&number| number >= 0),
    };
    let window = match text.split_once("..") {
        Some((start, end)) => number(start, Some(0)).zip(number(end, Some(i64::MAX))),
        None => number(text, None).map(|only| (only, only.saturating_add(1))),
    };
    match window {
        Some((start, end)) if start < end => Ok(start..end),
        Some(_) => {
            Err("the window is empty: A..B runs from A up to B, which is excluded".to_owned())
        }
        None => Err("expected A..B, A.., ..B or one index, such as 0..8".to_owned()),
    }
}

pub(super) fn tile(text: &str) -> std::result::Result<[i64; 2], String> {
    let extent = |text: &str| text.trim().parse().ok().filter(|&extent| extent > 0);
    let extents =
        text.split_once(['x', 'X', '×', ',']).and_then(|(m, n)| Some([extent(m)?, extent(n)?]));
    extents.ok_or_else(|| "expected rows and columns, such as 16x8".to_owned())
}

pub(super) fn operand(text: &str) -> std::result::Result<Operand, &'static str> {
    let named = Operand::ALL.into_iter().zip(["A", "B", "C"]);
    let mut named = named.filter(|(_, name)| name.eq_ignore_ascii_case(text));
    named.next().map(|(operand, _)| operand).ok_or("expected A, B or C")
}

impl PictureArgs {
    pub fn picture(&self, run: &mut Run, has_colors: bool) -> Result<Picture> {
        let Choices {
            rows,
            columns,
            slices,
            color_by,
            shown,
            title,
            tile,
            thread,
            highlights,
            arrangement,
            operands,
            operand,
            no_notes,
            before_after,
        } = self.choices.clone();
        let request = PictureRequest {
            view: View {
                rows,
                columns,
                slices,
                color_by,
                shown,
                thread,
                arrangement,
                ..View::default()
            },
            highlights,
            operands,
            operand,
            has_colors,
            has_notes: !no_notes,
            title,
            tile,
            before_after,
            accesses: self.accesses.0.clone(),
            memory: if self.sectors { Memory::Global } else { Memory::Shared },
            turn: self.turn.turn(),
        };
        if let Some((audit, site)) = self.site.request(run.args, &self.accesses)? {
            let report = audited(&audit)?;
            // -D has gone to nvcc.
            run.may_have_unused = false;
            run.other_inputs.extend(report.inputs.iter().cloned());
            return picture::of_site(&mut run.input, &report, site, &request);
        }
        match self.raw.instruction() {
            Some(raw) => picture::of_instruction(&mut run.input, &raw, &request),
            None => {
                let given = self.expressions.iter().map(|text| Some(text.as_str()));
                let mut pictures = Vec::new();
                for text in given.chain(self.expressions.is_empty().then_some(None)) {
                    let expression = run.expression(text)?;
                    let evaluate = |input: &mut _| expression.value(input);
                    pictures.push(picture::of_value(&mut run.input, evaluate, &request)?);
                }
                picture::together(&run.input, pictures, &request)
            }
        }
    }

    pub fn is_for_standard_output(&self) -> bool {
        self.output.as_deref().is_none_or(files::is_standard_output)
    }

    /// The file to write to, or nothing for standard output.
    pub fn path(&self, run: &Run) -> Result<Option<&Path>> {
        self.output.as_deref().map_or(Ok(None), |path| run.destination(path))
    }

    /// The format that the file's name asks for.
    pub fn format(&self) -> Result<Option<Format>> {
        self.output.as_deref().map_or(Ok(None), Format::of_name)
    }

    /// The first flag that asks for something which CuTe's formats cannot show.
    pub fn beyond_cute(&self) -> Option<&'static str> {
        let choices = &self.choices;
        first_given([
            ("--read or --write", !self.accesses.0.accesses.is_empty()),
            ("--before-after", choices.before_after),
            ("--show", choices.shown != Shown::Offset),
            ("--thread", choices.thread.is_some()),
            ("--highlight", !choices.highlights.is_empty()),
            ("--view", choices.arrangement.is_some_and(|it| it != Arrangement::Tile)),
            ("--operands", choices.operands),
            ("--operand", choices.operand.is_some()),
            ("--title", choices.title.is_some()),
        ])
    }

    /// The first flag that changes only colours.
    pub fn recolours(&self) -> Option<&'static str> {
        first_given([
            ("--color-by", self.choices.color_by != ColorBy::Auto),
            ("--dtype", self.accesses.0.dtype.is_some()),
        ])
    }

    pub fn has_window(&self) -> bool {
        self.choices.rows.is_some() || self.choices.columns.is_some()
    }

    pub fn has_tile(&self) -> bool {
        self.choices.tile.is_some()
    }
}

fn first_given<const N: usize>(flags: [(&'static str, bool); N]) -> Option<&'static str> {
    flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
}

// The flags of the vector formats.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Page")]
pub(super) struct PageArgs {
    /// Which cells have labels, and so how large the figure is
    #[arg(long, value_name = "WHICH", default_value = "auto")]
    labels: Labels,
    /// Fit the figure to a page or column this many points wide [default: 450]
    #[arg(long, value_name = "PT", value_parser = clap::value_parser!(u16).range(100..=14_400))]
    page_width: Option<u16>,
}

impl PageArgs {
    pub fn figure(&self, scene: &Scene) -> Figure {
        let labels = if self.labels == Labels::Auto && self.page_width.is_some() {
            Labels::Fit
        } else {
            self.labels
        };
        Figure::new(scene, labels, self.page_width.unwrap_or(render::PAGE_WIDTH).into())
    }

    pub fn beyond_cute(&self) -> Option<&'static str> {
        first_given([
            ("--labels", self.labels != Labels::Auto),
            ("--page-width", self.page_width.is_some()),
        ])
    }
}

/// Says that a style which the user chose leaves one of their flags without effect.
pub(super) fn warn_ignored(run: &mut Run, flag: Option<&str>) {
    if let Some(flag) = flag {
        let warning =
            Diagnostic::new(format!("CuTe's format cannot show {flag}, which is ignored"));
        run.input.warn(WarningKind::Surprise, warning.help("leave out --style"));
    }
}

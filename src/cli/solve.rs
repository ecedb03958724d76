//! `cute-viz solve`.

use std::io::{self, Write};

use serde::Serialize;

use super::accesses::{ACCESS_HELP, AccessArgs};
use super::input::{Input, InputArgs};
use super::{Outcome, output};
use crate::algebra::{AnyLayout, Cast, Offset, Swizzle};
use crate::analysis::banks::Cost;
use crate::analysis::solver::{self, Kind, Solution, Solved};
use crate::analysis::{Access, Conflicts, Tile, verdict};
use crate::eval::{AccessedTile, Language, to_source};
use crate::render::{Scene, Shown, Table, View, before_and_after, text};
use crate::source::{Diagnostic, Result};

/// The picture shows this many rows and columns of the tile's first corner.
const PICTURE_WINDOW: [i64; 2] = [8, 16];

#[derive(clap::Args)]
#[command(after_help = format!("{ACCESS_HELP}

Examples:
  cute-viz solve '(32,32):(32,1)' --dtype f32 --write rows --read columns
  cute-viz solve '(128,64):(64,1)' --dtype f16 --write tma --read ldmatrix"))]
pub(super) struct Args {
    /// The tile's layout or tensor, whose swizzle is replaced; `-` reads standard input
    #[arg(value_name = "TILE")]
    tile: Option<String>,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    accesses: AccessArgs,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Serialize)]
struct Report<'a> {
    /// Null if there is a fault.
    before: Option<Cost>,
    /// Why an access cannot be made on the tile's own strides.
    fault: Option<String>,
    solutions: Vec<SolutionReport>,
    repacked: Option<SolutionReport>,
    /// The best solution in each form that works.
    source: Vec<Form>,
    obstacles: &'a [String],
}

#[derive(Serialize)]
struct SolutionReport {
    layout: String,
    kind: Kind,
    #[serde(flatten)]
    cost: Cost,
    bytes: i64,
    tma: bool,
    page_bytes: Option<i64>,
}

#[derive(Serialize)]
struct Form {
    /// What the swizzle acts on.
    unit: &'static str,
    /// What the tile's address must be a multiple of, for a swizzle of addresses.
    alignment: Option<i64>,
    layout: String,
    cpp: String,
    python: String,
}

pub(super) fn run(args: &Args) -> Outcome {
    args.input.run(|input| {
        let value = input.value(args.tile.as_deref())?;
        if args.accesses.0.accesses.is_empty() {
            let help = "say how threads use the tile, as in --write rows:16 --read ldmatrix";
            return Err(Diagnostic::new("no access is given to solve for").help(help).into());
        }
        let (accessed, fault) = input.session.tile_to_solve(&value, &args.accesses.0)?;
        accessed.require_shared()?;
        let accesses: Vec<Access> =
            accessed.accesses.iter().map(|named| named.access.clone()).collect();
        let before: Vec<Cost> =
            accesses.iter().map(|it| Conflicts::of(it, &accessed.tile).cost).collect();
        let Solved { solutions, repacked, obstacles } = solver::solve(&accessed.tile, &accesses)?;
        let summary = |solution: &Solution| SolutionReport {
            layout: input.spell(solution.tile.layout()),
            kind: solution.kind,
            cost: solution.cost,
            bytes: solution.bytes,
            tma: solution.tma.is_some(),
            page_bytes: solution.page_bytes,
        };
        let report = Report {
            before: fault.is_none().then(|| before.iter().copied().sum()),
            fault: fault.map(|fault| input.spell(fault.message())),
            solutions: solutions.iter().map(summary).collect(),
            repacked: repacked.as_ref().map(summary),
            source: working_forms(&solutions[0], &accesses, input)?,
            obstacles: &obstacles.iter().map(|text| input.spell(text)).collect::<Vec<_>>(),
        };
        let warnings = input.warnings();
        if args.json {
            return output::json(&report, &warnings);
        }
        let changes =
            report.fault.is_none() && solutions[0].tile.offsets() != accessed.tile.offsets();
        let picture = changes.then(|| picture(&accessed.tile, &solutions[0].tile)).transpose()?;
        output::stream(|out| {
            write_verdict(out, &report, &accessed, &before, &solutions[0])?;
            if let Some(scene) = picture {
                writeln!(out)?;
                text::write(out, &scene, output::screen())?;
            }
            write_source(out, &report, &solutions[0], input)?;
            write_ranking(out, &report, &solutions)
        })
    })
}

/// The forms of elements and of bytes, where CuTe partitions them with the same instructions.
fn working_forms(best: &Solution, accesses: &[Access], input: &Input) -> Result<Vec<Form>> {
    let (own, element) = (best.tile.layout(), &best.tile.element);
    let works = |layout: &AnyLayout| {
        let tile = Tile::new(layout.clone(), element.clone());
        tile.is_ok_and(|tile| {
            tile.offsets() == best.tile.offsets()
                && accesses.iter().all(|it| solver::kept(it, &tile).is_some())
        })
    };
    let mut forms = solver::forms(&best.swizzles, best.tile.domain(), element.bits());
    forms.retain(|layout| *layout == own || works(layout));
    let written = |layout: AnyLayout| {
        let python = |layout: AnyLayout| to_source(&layout.into(), Language::Python);
        // The Python DSL has no pointer flag and no chains.
        let (unit, python) = match layout.as_swizzled() {
            Some((swizzle, Offset::Flag(_), plain)) => {
                let (swizzle, plain) = (python(swizzle.into())?, python(plain.clone())?);
                ("bytes", format!("cute.make_tensor(cute.recast_ptr(ptr, {swizzle}), {plain})"))
            }
            _ if best.kind == Kind::Chain => {
                let xors: String = best.swizzles.iter().rev().map(xor_statement).collect();
                let plain = python(best.tile.domain().clone().into())?;
                ("elements", format!("offset = cute.crd2idx(coord, {plain}){xors}"))
            }
            _ => ("elements", python(layout.clone())?),
        };
        let cpp = to_source(&layout.clone().into(), Language::Cpp)?;
        let of_addresses = layout.as_swizzled().filter(|_| layout.pointer_flag().is_some());
        let alignment = of_addresses.map(|(swizzle, ..)| 1 << swizzle.span_bits());
        Ok(Form { unit, alignment, layout: input.spell(&layout), cpp, python })
    };
    forms.into_iter().map(written).collect()
}

fn xor_statement(swizzle: &Swizzle) -> String {
    let direction = if swizzle.shift() > 0 { ">>" } else { "<<" };
    format!(
        "; offset ^= (offset & {:#x}) {direction} {}",
        swizzle.source_mask(),
        swizzle.shift().abs()
    )
}

fn picture(before: &Tile, after: &Tile) -> Result<Scene> {
    let [rows, columns] = PICTURE_WINDOW.map(|count| Some(0..count));
    let view = View { rows, columns, slices: Some(0..1), shown: Shown::Bank, ..View::default() };
    let (mut before, mut after) = (Table::of_tile(before)?, Table::of_tile(after)?);
    (before.name, after.name) = ("the bank of each cell".into(), "the bank of each cell".into());
    before_and_after(&before, &after, &view)
}

fn write_verdict(
    out: &mut dyn Write,
    report: &Report,
    accessed: &AccessedTile,
    before: &[Cost],
    best: &Solution,
) -> io::Result<()> {
    let (layout, is_same) =
        (&report.solutions[0].layout, best.tile.offsets() == accessed.tile.offsets());

    let was_free = report.before.is_some_and(|cost| cost.conflicts == 0)
        && accessed.accesses.iter().all(|named| accessed.tile.tma_misfit(&named.access).is_none());
    let headline = match best.cost.conflicts {
        0 if was_free && is_same => format!("already conflict-free: {layout}"),
        0 if was_free => format!("already conflict-free, and so is {layout}"),
        0 => format!("conflict-free with {layout}"),
        left => format!("{} left at best, with {layout}", verdict::count(left, "conflict")),
    };
    writeln!(out, "{}", output::headline(&headline, best.cost.conflicts == 0))?;
    let wrapping = textwrap::Options::new(output::screen().width).subsequent_indent("  ");
    let obstacles = report.obstacles.iter().map(|obstacle| format!("in the way: {obstacle}"));
    let fault = report.fault.iter();
    let fault =
        fault.map(|it| format!("the tile's gaps are closed, because as given it fails: {it}"));
    for remark in fault.chain(best.reordering()).chain(obstacles) {
        writeln!(out, "{}", textwrap::fill(&remark, &wrapping))?;
    }
    writeln!(out)?;
    let brief = |cost: Cost| {
        format!("{}, {}", verdict::ways(cost), verdict::count(cost.wavefronts, "wavefront"))
    };
    for (at, named) in accessed.accesses.iter().enumerate() {
        let (instruction, after) = (named.access.instruction, &best.conflicts[at]);
        writeln!(out, "{}. {} ({instruction})", at + 1, named.title())?;
        match instruction.is_tma() {
            true => writeln!(out, "   {}", verdict::tma(&best.tile, &named.access))?,
            false if report.fault.is_some() => writeln!(out, "   {}", brief(after.cost))?,
            false if before[at] == after.cost => {
                writeln!(out, "   {}, as before", brief(after.cost))?
            }
            false => writeln!(out, "   {} -> {}", brief(before[at]), brief(after.cost))?,
        }
        verdict::caveat(instruction, after.fetches)
            .iter()
            .try_for_each(|it| writeln!(out, "   {it}"))?;
    }
    Ok(())
}

fn write_source(
    out: &mut dyn Write,
    report: &Report,
    best: &Solution,
    input: &Input,
) -> io::Result<()> {
    for Form { unit, alignment, layout, cpp, python } in &report.source {
        let aligned =
            alignment.map_or(String::new(), |bytes| format!(", in a tile aligned to {bytes} B"));
        match best.swizzles.is_empty() {
            true => writeln!(out, "\n{layout}")?,
            false => writeln!(out, "\nswizzling {unit}{aligned}: {layout}")?,
        }
        writeln!(out, "  C++     {cpp}\n  Python  {python}")?;
    }
    if best.kind == Kind::Chain {
        let in_bytes = best.swizzles.iter().flat_map(|it| it.recast(best.tile.element.bits(), 8));
        let chain: Vec<String> = in_bytes.map(|swizzle| swizzle.to_string()).collect();
        writeln!(
            out,
            "\nOn byte offsets the chain is {}.\nCuTe's copy moves vectors through one swizzle in \
             the layout and one on the pointer, and single elements through more.",
            chain.join(" o ")
        )?;
    }
    let cosize = best.tile.domain().cosize().map_or(0, |cosize| cosize.value());
    if 8 * best.bytes >= cosize * best.tile.element.bits() + 8 {
        let domain = input.spell(best.tile.domain());
        writeln!(
            out,
            "\nAllocate {} bytes: the swizzle reaches past the cosize of {domain}.",
            best.bytes
        )?;
    }
    Ok(())
}

fn write_ranking(out: &mut dyn Write, report: &Report, solutions: &[Solution]) -> io::Result<()> {
    writeln!(out, "\nconflicts   bytes  TMA    layout")?;
    for (solution, SolutionReport { layout, cost, bytes, .. }) in
        solutions.iter().zip(&report.solutions)
    {
        let tma = solution.tma.map_or("no".to_owned(), |mode| match mode.line_bytes {
            16 => "plain".to_owned(),
            bytes => format!("{bytes} B"),
        });
        let order = if solution.page_bytes.is_some() { "  (reordered)" } else { "" };
        writeln!(out, "{:>9} {bytes:>7}  {tma:<5}  {layout}{order}", cost.conflicts)?;
    }
    if let Some(SolutionReport { layout, bytes, .. }) = &report.repacked {
        writeln!(
            out,
            "\nIf the tile's gaps hold nothing else, {layout} does as well in {bytes} bytes."
        )?;
    }
    Ok(())
}

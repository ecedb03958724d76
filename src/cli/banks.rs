//! `cute-viz banks`.

use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::accesses::{ACCESS_HELP, AccessArgs, COLUMNS, DrawnArgs, ROWS, write_access};
use super::input::{Input, InputArgs};
use super::raw::RawArgs;
use super::{Outcome, Status, output};
use crate::analysis::banks::Cost;
use crate::analysis::conflicts::{Fetches, Group};
use crate::analysis::{Access, Conflicts, Tile, WARP_LANES, WarpInstruction, verdict};
use crate::eval::{AccessedTile, NamedAccess};
use crate::render::{Scene, Shown, Table, View, heatmap, text};
use crate::source::Result;

/// How many kinds of instruction are listed for one access.
const LISTED_GROUPS: usize = 4;
/// The rows and columns of the map of banks, which is only a first look.
const MAP_WINDOW: i64 = 64;
const SCOPE: &str =
    "Counted by the bank rule measured on an H100; `cute-viz verify --gpu` checks your card.";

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
    /// Exit with status 1 on any conflict, or if a `tma` access cannot make the layout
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

#[derive(Serialize)]
struct Report<'a> {
    #[serde(flatten)]
    cost: Cost,
    accesses: Vec<AccessReport<'a>>,
}

#[derive(Serialize)]
struct AccessReport<'a> {
    access: String,
    instruction: &'static str,
    width: i64,
    matrices: Option<usize>,
    threads: i64,
    instructions_per_thread: i64,
    #[serde(flatten)]
    cost: Cost,
    #[serde(skip_serializing_if = "Option::is_none")]
    fetches: Option<Fetches>,
    notes: Vec<String>,
    warp0: Steps<'a>,
}

/// Made while they are written, because a large tile has many.
enum Steps<'a> {
    Raw(&'a WarpInstruction),
    OfWarp0(&'a Access, &'a Tile),
}

impl Serialize for Steps<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let report =
            |lanes: &WarpInstruction| StepReport { addresses: lanes.addresses, cost: lanes.cost() };
        match *self {
            Steps::Raw(lanes) => serializer.collect_seq([report(lanes)]),
            Steps::OfWarp0(access, tile) => serializer.collect_seq(
                access.issued(tile).take(access.steps as usize).map(|issued| report(&issued.lanes)),
            ),
        }
    }
}

#[derive(Serialize)]
struct StepReport {
    addresses: [Option<i64>; WARP_LANES],
    #[serde(flatten)]
    cost: Cost,
}

impl<'a> AccessReport<'a> {
    fn of_raw(lanes: &'a WarpInstruction) -> Self {
        // The lanes are taken to read one contiguous source.
        let (instruction, fetches) =
            (lanes.instruction, Fetches::of(lanes, |lane| lane as i64 / 2));
        AccessReport {
            access: instruction.to_string(),
            instruction: instruction.name(),
            width: instruction.width_bytes,
            matrices: instruction.matrices(),
            threads: WARP_LANES as i64,
            instructions_per_thread: 1,
            cost: lanes.cost(),
            fetches,
            notes: verdict::caveat(instruction, fetches).into_iter().collect(),
            warp0: Steps::Raw(lanes),
        }
    }

    fn of(named: &'a NamedAccess, conflicts: &Conflicts, tile: &'a Tile) -> Self {
        let (access, instruction) = (&named.access, named.access.instruction);

        let tma = instruction.is_tma().then(|| verdict::tma(tile, access));
        let caveat = verdict::caveat(instruction, conflicts.fetches);
        AccessReport {
            access: named.title(),
            instruction: instruction.name(),
            width: instruction.width_bytes,
            matrices: instruction.matrices(),
            threads: access.threads,
            instructions_per_thread: access.steps,
            cost: conflicts.cost,
            fetches: conflicts.fetches,
            notes: tma.into_iter().chain(caveat).chain(verdict::remarks(access)).collect(),
            warp0: Steps::OfWarp0(access, tile),
        }
    }
}

pub(super) fn run(args: &Args) -> Outcome {
    if let Some(lanes) = args.raw.lanes()? {
        return of_raw(args, &lanes);
    }
    args.input.run(|input| {
        let tile = input.value(args.tile.as_deref())?;
        let accessed = input.session.accessed_tile(&tile, &args.accesses.0)?;
        let accessed =
            accessed.or_read_by(&[ROWS, COLUMNS, &["ldmatrix", "ldmatrix.x2", "ldmatrix.x1"]]);
        accessed.require_shared()?;
        of_tile(args, input, &accessed)
    })
}

fn status(args: &Args, is_good: bool) -> Status {
    Status::of_check(is_good || !args.deny)
}

fn of_raw(args: &Args, lanes: &WarpInstruction) -> Outcome {
    let report = Report { cost: lanes.cost(), accesses: vec![AccessReport::of_raw(lanes)] };
    if args.json {
        output::json(&report, &[])?;
    } else {
        output::stream(|out| {
            writeln!(
                out,
                "{}",
                output::headline(&verdict::banks(report.cost), report.cost.conflicts == 0)
            )?;
            report.accesses[0].notes.iter().try_for_each(|note| writeln!(out, "{note}"))?;
            write_picture(
                out,
                Some(Scene { title: lanes.instruction.to_string(), ..heatmap(lanes) }),
            )
        })?;
    }
    Ok(status(args, report.cost.conflicts == 0))
}

fn of_tile(args: &Args, input: &mut Input, accessed: &AccessedTile) -> Outcome {
    let AccessedTile { tile, accesses } = accessed;
    let conflicts: Vec<_> =
        accesses.iter().map(|named| Conflicts::of(&named.access, tile)).collect();
    let cost: Cost = conflicts.iter().map(|conflicts| conflicts.cost).sum();
    let worst =
        conflicts.iter().map(|it| it.worst().map(|worst| (worst.lanes.cost().conflicts, worst)));
    let drawn = args.drawn.pick(accessed, &worst.collect::<Vec<_>>())?;
    let warnings = input.warnings();
    let judged = || accesses.iter().zip(&conflicts);
    let mut engines =
        accesses.iter().map(|named| &named.access).filter(|it| it.instruction.is_tma());
    let misfit = engines.clone().find(|access| tile.tma_misfit(access).is_some());
    let is_good = cost.conflicts == 0 && misfit.is_none();
    if args.json {
        let accesses = judged().map(|(named, conflicts)| AccessReport::of(named, conflicts, tile));
        output::json(&Report { cost, accesses: accesses.collect() }, &warnings)?;
        return Ok(status(args, is_good));
    }

    let is_survey = args.accesses.0.accesses.is_empty();
    let picture = match drawn {
        _ if is_survey && !args.drawn.is_given() => Some(map_of_banks(tile, input)?),
        None => None,
        Some((place, issued)) => {
            let title = format!("{place}: {}", verdict::banks(issued.lanes.cost()));
            Some(Scene { title, ..heatmap(&issued.lanes) })
        }
    };
    let headline = match (misfit.or(engines.next()), cost.wavefronts) {
        _ if accesses.is_empty() => {
            format!("no plain instruction moves single elements of {}", tile.element)
        }
        _ if is_survey => {
            let each =
                judged().map(|(named, it)| format!("{}: {}", named.text, verdict::ways(it.cost)));
            each.collect::<Vec<_>>().join("; ")
        }
        (Some(engine), 0) => verdict::tma(tile, engine),
        _ if misfit.is_some() => {
            format!("{}; but TMA cannot make the layout", verdict::banks(cost))
        }
        _ => verdict::banks(cost),
    };
    output::stream(|out| {
        writeln!(out, "{}\n", output::headline(&headline, is_good))?;
        for (number, (named, conflicts)) in (1..).zip(judged()) {
            write_access(out, output::screen(), number, named, &findings(named, conflicts, tile))?;
        }
        if is_survey {
            writeln!(out, "{}", verdict::hardware(tile, tile.tma_mode()))?;
        }
        write_picture(out, picture)?;
        match cost.conflicts > 0 && !is_survey {
            true => writeln!(
                out,
                "`cute-viz solve` with the same arguments looks for a layout without conflicts."
            ),
            false => Ok(()),
        }
    })?;
    Ok(status(args, is_good))
}

fn findings(named: &NamedAccess, conflicts: &Conflicts, tile: &Tile) -> Vec<String> {
    let (access, groups) = (&named.access, &conflicts.groups);
    if access.instruction.is_tma() {
        return vec![verdict::tma(tile, access)];
    }
    let mut lines = vec![verdict::banks(conflicts.cost)];
    if conflicts.cost.conflicts > 0 && groups.len() > 1 {
        let describe = |Group { first, count, cost }: &Group| {
            let (wavefronts, ways) =
                (verdict::count(cost.wavefronts, "wavefront"), verdict::ways(*cost));
            format!(
                "  {count} x {wavefronts}, {ways}, as at --warp {} --step {}",
                first.warp, first.step
            )
        };
        lines.extend(groups.iter().take(LISTED_GROUPS).map(describe));
        let others: i64 = groups.iter().skip(LISTED_GROUPS).map(|group| group.count).sum();
        lines.extend((others > 0).then(|| format!("  {others} more, none of them worse")));
    }
    lines.extend(verdict::caveat(access.instruction, conflicts.fetches));
    lines
}

fn map_of_banks(tile: &Tile, input: &Input) -> Result<Scene> {
    let (window, table) = (Some(0..MAP_WINDOW), Table::of_tile(tile)?);
    let view = View {
        rows: window.clone(),
        columns: window,
        slices: Some(0..1),
        shown: Shown::Bank,
        ..View::default()
    };
    let mut scene = table.scene(&view)?;
    scene.title = format!("the bank of each cell of {}", input.spell(&scene.title));
    if scene.cell_count() < tile.map.size() {
        scene
            .notes
            .push("This is the first corner; `cute-viz print --show bank` draws any part.".into());
    }
    Ok(scene)
}

fn write_picture(out: &mut dyn Write, picture: Option<Scene>) -> io::Result<()> {
    let Some(scene) = picture else { return Ok(()) };
    writeln!(out)?;
    text::write(out, &scene, output::screen())?;
    writeln!(out, "\n{SCOPE}")
}

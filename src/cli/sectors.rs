//! `cute-viz sectors`.

use serde::Serialize;

use super::accesses::{AccessArgs, COLUMNS, DrawnArgs, ROWS, write_access};
use super::input::InputArgs;
use super::{Outcome, output};
use crate::analysis::sectors::{Coalescing, Traffic};
use crate::analysis::verdict;
use crate::eval::NamedAccess;
use crate::render::{Scene, sector_map, text};
use crate::source::{Diagnostic, Result};

#[derive(clap::Args)]
#[command(after_help = "\
An ACCESS is a TiledCopy, a (thread, value) layout, rows[:BYTES] or columns[:BYTES], as for `banks`.
With none, rows and columns are judged. The tile starts at a multiple of 128 bytes.

Examples:
  cute-viz sectors '(32,32):(1024,1)' --dtype f32 --read columns
  cute-viz sectors '(64,64):(4104,1)' --dtype f16 --read rows:16")]
pub(super) struct Args {
    /// The layout or tensor of a tile in global memory; `-` reads standard input
    #[arg(value_name = "TILE")]
    tile: Option<String>,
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

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    total: Traffic,
    efficiency: f64,
    accesses: Vec<AccessReport>,
}

#[derive(Serialize)]
struct AccessReport {
    access: String,
    instruction: &'static str,
    width: i64,
    #[serde(flatten)]
    total: Traffic,
    efficiency: f64,
}

pub(super) fn run(args: &Args) -> Outcome {
    args.input.run(|input| {
        let value = input.value(args.tile.as_deref())?;
        let accessed =
            input.session.accessed_tile(&value, &args.accesses.0)?.or_read_by(&[ROWS, COLUMNS]);
        if accessed.accesses.is_empty() {
            let message =
                format!("no plain instruction moves single elements of {}", accessed.tile.element);
            return Err(Diagnostic::new(message)
                .help("give an access, as in --read rows:16")
                .into());
        }
        let judge = |named: &NamedAccess| {
            Coalescing::of(&named.access, &accessed.tile)
                .map_err(|error| Diagnostic::from(error).at(&named.span))
        };
        let judged: Vec<Coalescing> = accessed.accesses.iter().map(judge).collect::<Result<_>>()?;
        let total = judged.iter().fold(Traffic::default(), |sum, it| sum + it.total);
        let worst = judged.iter().map(|it| {
            it.worst.as_ref().map(|worst| (Traffic::of(&worst.lanes).excess_sectors(), worst))
        });
        let drawn = args.drawn.pick(&accessed, &worst.collect::<Vec<_>>())?;
        let (warnings, each) = (input.warnings(), accessed.accesses.iter().zip(&judged));
        if args.json {
            let report = |(named, it): (&NamedAccess, &Coalescing)| AccessReport {
                access: named.title(),
                instruction: named.access.instruction.name(),
                width: named.access.instruction.width_bytes,
                total: it.total,
                efficiency: it.total.efficiency(),
            };
            let accesses = each.map(report).collect();
            return output::json(
                &Report { total, efficiency: total.efficiency(), accesses },
                &warnings,
            );
        }
        output::stream(|out| {
            writeln!(
                out,
                "{}\n",
                output::headline(&verdict::sectors(total), total.excess_sectors() == 0)
            )?;
            for (number, (named, it)) in (1..).zip(each) {
                write_access(out, output::screen(), number, named, &[verdict::sectors(it.total)])?;
            }
            let Some((place, issued)) = drawn else { return Ok(()) };
            let Traffic { sectors, ideal_sectors, .. } = Traffic::of(&issued.lanes);
            let title =
                format!("{place}: {} (ideal {ideal_sectors})", verdict::count(sectors, "sector"));
            writeln!(out)?;
            text::write(out, &Scene { title, ..sector_map(&issued.lanes) }, output::screen())
        })
    })
}

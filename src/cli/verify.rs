//! `cute-viz verify`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use super::accesses::{ACCESS_HELP, AccessArgs};
use super::input::{Expression, InputArgs, source};
use super::{Outcome, Status, output, progress};
use crate::host::files;
use crate::query::verify::{self, Backend, Operand, Options, suite};
use crate::query::{Report, Warning, WarningKind};
use crate::render::text::Screen;
use crate::source::Diagnostic;

const EXAMPLES: &str = "\
Examples:
  cute-viz verify 'Sw<3,3,3> o (64,64):(64,1)' --dtype f16 --write rows:16 --read ldmatrix --gpu
  cute-viz verify 'Sw<3,3,3> o (8,64):(64,1)' --dtype f16 --read-layout '(8,64):(64,1)'
  cute-viz verify 'Sw<3,3,3> o (64,64):(64,1)' --dtype f16 --write tma --read wgmma --gpu
  cute-viz verify 'Sw<3,3,3> o (64,64):(1,64)' --dtype f16 --read ldmatrix.trans --operand B
  cute-viz verify --suite --gpu";

#[derive(clap::Args)]
#[command(after_help = format!("{ACCESS_HELP}\n\n{EXAMPLES}"))]
pub(super) struct Args {
    /// The layout in shared memory; `-` reads standard input
    #[arg(value_name = "TILE")]
    tile: Option<String>,
    /// Run the built-in copies, as also happens with no tile at all
    #[arg(long, conflicts_with_all = ["tile", "read", "write", "dtype", "predicated", "files", "read_layout", "pitch", "operand", "emit_ptx"])]
    suite: bool,
    /// Run on a GPU, and measure the wavefronts there
    #[arg(long)]
    gpu: bool,
    /// Which GPU, from 0
    #[arg(long, value_name = "N", requires = "gpu")]
    device: Option<usize>,
    /// Read the tile back through this layout, to test whether a producer and a consumer agree
    #[arg(long, value_name = "LAYOUT")]
    read_layout: Option<String>,
    /// The distance between rows of the global matrix that cp.async and TMA read [default: a row]
    #[arg(long, value_name = "BYTES")]
    pitch: Option<i64>,
    /// The tile is this operand, (M,K) or (N,K): pass what is read to mma.sync, and check the product
    #[arg(long, value_name = "A|B", value_parser = operand)]
    operand: Option<Operand>,
    /// Also write the kernels to this file; no GPU is needed
    #[arg(long, value_name = "FILE")]
    emit_ptx: Option<PathBuf>,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    accesses: AccessArgs,
    #[command(flatten)]
    input: InputArgs,
}

fn operand(text: &str) -> Result<Operand, &'static str> {
    super::picture::operand(text).ok().filter(|&it| it != Operand::C).ok_or("expected A or B")
}

pub(super) fn run(args: &Args) -> Outcome {
    let ordinal = args.device.unwrap_or(0);
    let backend = if args.gpu { Backend::Gpu { ordinal } } else { Backend::Simulation };
    let is_bare = !args.describes_a_copy();
    if args.suite || (is_bare && io::stdin().is_terminal()) {
        return run_suite(backend, args.json, &[]);
    }
    let piped = is_bare.then(files::read_standard_input).transpose()?;
    if piped.as_ref().is_some_and(|piped| piped.text.is_empty()) {
        let diagnostic =
            Diagnostic::new("standard input holds no tile, so the built-in suite runs")
                .help("--suite runs it without reading standard input");
        return run_suite(
            backend,
            args.json,
            &[Warning { kind: WarningKind::Surprise, diagnostic }],
        );
    }
    args.input.run(|run| {
        let ptx_path = args.emit_ptx.as_deref().map(|path| run.destination(path)).transpose()?;
        let expression = match piped {
            Some(piped) => Expression::piped(piped),
            None => run.expression(args.tile.as_deref())?,
        };
        let tile = expression.value(&mut run.input)?;
        let mut given = run.input.tile(&tile, &args.accesses.0)?;
        if let Some(layout) = &args.read_layout {
            given = run.input.read_through(given, source("--read-layout", layout)?)?;
        }
        let options = Options { pitch_bytes: args.pitch, operand: args.operand };
        if let Some(path) = ptx_path {
            if path.is_none() && args.json {
                return Err(
                    Diagnostic::new("--emit-ptx - and --json both need standard output").into()
                );
            }
            let ptx = verify::ptx(&given, options)?;
            output::stream_to(path, |out| out.write_all(ptx.as_bytes()))?;
        }
        let report = verify::of_tile(&given, options, backend)?;
        if ptx_path != Some(None) {
            return run.judge(&report, args.json, true);
        }
        // Standard output is a file of PTX. With standard error closed, the status still tells.
        output::warn(report.warnings());
        let _ = report.write_text(&mut io::stderr(), Screen::PIPE);
        Ok(Status::of_check(report.is_ok()))
    })
}

fn run_suite(backend: Backend, json: bool, warnings: &[Warning]) -> Outcome {
    output::warn(warnings);
    let report = progress::shown(Duration::ZERO, |progress| suite::run(backend, progress))?;
    output::report(&report, json, warnings)?;
    Ok(Status::of_check(report.is_ok()))
}

impl Args {
    fn describes_a_copy(&self) -> bool {
        self.tile.is_some()
            || !self.input.files.is_empty()
            || self.accesses.0 != Default::default()
            || self.read_layout.is_some()
            || self.pitch.is_some()
            || self.operand.is_some()
            || self.emit_ptx.is_some()
    }
}

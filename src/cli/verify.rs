//! `cute-viz verify`.

mod suite;
mod text;

use std::io::{BufRead, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use super::accesses::{ACCESS_HELP, AccessArgs};
use super::input::{Input, InputArgs, source};
use super::{Failure, Outcome, Status, output};
use crate::gpu::{self, Backend, Card, Disagreement, Finding, Measured, Report, Request, Verdict};
use crate::source::{Diagnostic, Severity};

/// How long a bare `verify` waits for a piped tile. Under ssh or CI, input is open and silent.
const PIPE_PATIENCE: Duration = Duration::from_secs(1);

const EXAMPLES: &str = "\
Examples:
  cute-viz verify 'Sw<3,3,3> o (64,64):(64,1)' --dtype f16 --write rows:16 --read ldmatrix --gpu
  cute-viz verify 'Sw<3,3,3> o (64,64):(64,1)' --dtype f16 --write tma --read-layout \
                        '(64,64):(64,1)'
  cute-viz verify --gpu";

#[derive(clap::Args)]
#[command(after_help = format!("{ACCESS_HELP}\n\n{EXAMPLES}"))]
pub(super) struct Args {
    /// The layout in shared memory; with none, a built-in suite runs
    #[arg(value_name = "TILE")]
    tile: Option<String>,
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

pub(super) fn run(args: &Args) -> Outcome {
    let ordinal = args.device.unwrap_or(0);
    let backend = if args.gpu { Backend::Gpu { ordinal } } else { Backend::Simulation };
    if !args.describes_a_copy() && !is_tile_piped() {
        return suite::run(backend, args.json);
    }
    args.input.run(|input| {
        let request = args.request(input)?;
        let warnings = input.warnings();
        if let Some(path) = &args.emit_ptx {
            output::text_to(Some(path), &gpu::emit_ptx(&request)?)?;
        }
        let report = gpu::verify(&request, backend)?;
        match args.json {
            true => output::json(&Json::of(&report), &warnings)?,
            false => output::stream(|out| text::write(out, &report))?,
        };
        Ok(Status::of_check(report.verdict() != Verdict::Failed))
    })
}

impl Args {
    fn describes_a_copy(&self) -> bool {
        self.tile.is_some()
            || !self.input.files.is_empty()
            || self.accesses.0 != Default::default()
            || self.read_layout.is_some()
            || self.pitch.is_some()
            || self.emit_ptx.is_some()
    }

    fn request(&self, input: &mut Input) -> Result<Request, Diagnostic> {
        let tile = input.value(self.tile.as_deref())?;
        let read_layout = match &self.read_layout {
            Some(text) => Some(input.session.evaluate(source("--read-layout", text)?)?),
            None => None,
        };
        let (accessed, read_tile) =
            input.session.tile_read_through(&tile, read_layout.as_ref(), &self.accesses.0)?;
        accessed.require_shared()?;
        Ok(Request { read_tile, pitch_bytes: self.pitch, ..accessed.into() })
    }
}

fn is_tile_piped() -> bool {
    if std::io::stdin().is_terminal() {
        return false;
    }
    let (sender, receiver) = std::sync::mpsc::channel();
    // What the thread reads stays in the buffer of standard input.
    std::thread::spawn(move || {
        sender.send(std::io::stdin().lock().fill_buf().is_ok_and(|bytes| !bytes.is_empty()))
    });
    receiver.recv_timeout(PIPE_PATIENCE).unwrap_or_else(|_| {
        let warning = Diagnostic::new("no tile has come on standard input, so the suite runs")
            .help("to wait for a tile, give `-`");
        output::report(Severity::Warning, &warning);
        false
    })
}

impl From<gpu::Error> for Failure {
    fn from(error: gpu::Error) -> Failure {
        match error {
            gpu::Error::Input(diagnostic) => Failure::Input(diagnostic),
            gpu::Error::NoGpu(diagnostic) => Failure::NoGpu(diagnostic),
            gpu::Error::Fault(diagnostic) => Failure::GpuFault(diagnostic),
        }
    }
}

/// The fields that one copy and the suite have in common.
#[derive(Serialize)]
struct Judgement<'a> {
    ok: bool,
    verdict: Verdict,
    backend: &'static str,
    device: Option<&'a str>,
    card: Option<&'a Card>,
    mismatches: usize,
}

impl<'a> Judgement<'a> {
    fn new(verdict: Verdict, card: Option<&'a Card>, mismatches: usize) -> Judgement<'a> {
        let backend = if card.is_some() { "gpu" } else { "cpu" };
        let device = card.map(|card| card.name.as_str());
        Judgement { ok: verdict != Verdict::Failed, verdict, backend, device, card, mismatches }
    }
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    judgement: Judgement<'a>,
    elements: usize,
    passes: usize,
    accesses: Vec<JsonAccess<'a>>,
    findings: &'a [Finding],
}

#[derive(Serialize)]
struct JsonAccess<'a> {
    instruction: &'static str,
    width: i64,
    wavefronts: i64,
    conflicts: i64,
    measured_wavefronts: Option<i64>,
    measured_patterns: usize,
    measured_cycles: Option<f64>,
    disagreements: &'a [Disagreement],
}

impl<'a> Json<'a> {
    fn of(report: &'a Report) -> Json<'a> {
        let accesses = report.accesses.iter().map(|access| JsonAccess {
            instruction: access.instruction.name(),
            width: access.instruction.width_bytes,
            wavefronts: access.wavefronts,
            conflicts: access.conflicts,
            measured_wavefronts: access.measured.wavefronts(),
            measured_patterns: access.measured.patterns(),
            measured_cycles: match access.measured {
                Measured::Cycles { each, .. } => Some(each),
                _ => None,
            },
            disagreements: access.measured.disagreements(),
        });
        Json {
            judgement: Judgement::new(report.verdict(), report.card.as_ref(), report.mismatches()),
            elements: report.is_wrong.len(),
            passes: report.passes,
            accesses: accesses.collect(),
            findings: &report.findings,
        }
    }
}

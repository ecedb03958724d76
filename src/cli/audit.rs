//! `cute-viz audit`, and the flags by which other commands take a site of an audit.

use std::io::{self, Write};
use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressStyle};

use super::accesses::AccessArgs;
use super::input::{InputArgs, definition};
use super::{Outcome, Status, output};
use crate::host::watch::Watch;
use crate::query::audit::{
    self, AuditReport, AuditRequest, Compilation, Extents, MAX_BLOCK_THREADS, Parameter,
    SourceRequest, Sweep,
};
use crate::query::{AccessRequest, Report};
use crate::source::{Diagnostic, ErrorKind, Result, Severity, printable};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cute-viz audit examples/kernels/transpose.cu --block 32,8
  cute-viz audit examples/kernels/scan.ptx --block 256 --json > audit.json
  cute-viz audit examples/kernels/scan.ptx --block 256 --baseline audit.json
  cute-viz audit -f examples/kernels/staging.cu --in 'staging<K,3>' --sweep K=64,128")]
#[command(mut_arg("files", |it| it.conflicts_with_all(PTX_FLAGS).conflicts_with("gpu").help("Audit this C++ or Python source, with no compiler (repeatable)")))]
#[command(mut_arg("scope", |it| it.help("The function to audit: 'gemm<128,64>', 'Gemm.kernel'")))]
#[command(mut_arg("arch", |it| it.help("The GPU of the source or of nvcc [default: 90], or which of a binary's PTX is read [default: all]")))]
#[command(mut_arg("unknowns", |it| it.hide(true)), mut_arg("pick", |it| it.hide(true)))]
pub(super) struct Args {
    /// A .ptx or .cu file; an object, program or library; or a folder of .ptx files. `-` reads PTX
    /// from standard input
    #[arg(value_name = "FILE", required_unless_present = "files", conflicts_with_all = ["files", "scope", "compiler", "lang", "cute", "unknowns", "ints", "pick", "sweeps", "predicated"])]
    paths: Vec<PathBuf>,
    /// Audit each of these values, as -D would give them, and every combination (repeatable)
    #[arg(long = "sweep", value_name = "NAME=A,B,C", value_parser = sweep)]
    sweeps: Vec<Sweep>,
    /// In source, lanes past a tile's edge are switched off, as copy_if does
    #[arg(long)]
    predicated: bool,
    /// Exit with status 1 unless every site is conflict-free
    #[arg(long)]
    deny: bool,
    /// Exit with status 1 only for what is worse than in this saved --json report
    #[arg(long, value_name = "FILE", conflicts_with = "deny")]
    baseline: Option<PathBuf>,
    /// Audit again whenever a file is saved
    #[arg(long)]
    watch: bool,
    /// Also time each distinct pattern of addresses on a GPU; the kernel is not run
    #[arg(long)]
    gpu: bool,
    /// Which GPU, from 0
    #[arg(long, value_name = "N", requires = "gpu")]
    device: Option<usize>,
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    /// The threads of a block, unless the kernel requires a size of its own
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = block, help_heading = "Launch")]
    block: Option<Extents>,
    #[command(flatten)]
    launch: LaunchArgs,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Launch")]
struct LaunchArgs {
    /// Only the kernels with this mangled name, or with this in their readable one
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The blocks to sum the counts over [default: any one block]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = grid)]
    grid: Option<Extents>,
    /// A parameter, by its index from 0: a number, or `hex:` and little-endian bytes (repeatable)
    #[arg(long = "param", value_name = "INDEX=VALUE")]
    parameters: Vec<Parameter>,
}

fn sweep(text: &str) -> std::result::Result<Sweep, &'static str> {
    let parts = text.split_once('=').filter(|_| definition(text).is_ok());
    parts.and_then(|(name, list)| Sweep::new(name, list)).ok_or("expected NAME=A,B,C")
}

/// Those that only an audit of PTX takes.
const PTX_FLAGS: [&str; 4] = ["kernel", "block", "grid", "parameters"];

/// Those that say what else to show.
const VALUE_FLAGS: [&str; 5] = ["expression", "read", "write", "dtype", "tile"];

// An audit in place of an expression.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "A kernel's sites, in place of a value")]
#[command(mut_group("LaunchArgs", |launch| launch.requires("audit").conflicts_with_all(VALUE_FLAGS).conflicts_with("files")))]
pub(super) struct SiteArgs {
    /// Audit this file or folder, as `cute-viz audit` does; with none, the source of -f and --in
    #[arg(long, value_name = "FILE", conflicts_with_all = VALUE_FLAGS)]
    audit: Option<Option<PathBuf>>,
    /// Which site, by its number in the report [default: 1, the costliest]
    #[arg(long, value_name = "N", requires = "audit", conflicts_with_all = VALUE_FLAGS)]
    site: Option<usize>,
    #[command(flatten)]
    launch: LaunchArgs,
}

fn extents(text: &str) -> Option<Extents> {
    let (mut extents, mut given) = ([1; 3], text.split([',', 'x']));
    for (extent, text) in extents.iter_mut().zip(given.by_ref()) {
        *extent = text.trim().parse().ok().filter(|&extent| extent > 0)?;
    }
    given.next().is_none().then_some(extents)
}

pub(super) fn block(text: &str) -> std::result::Result<Extents, String> {
    let fits = |it: &Extents| {
        it.iter().map(|&it| i128::from(it)).product::<i128>() <= MAX_BLOCK_THREADS.into()
    };
    let expected = || {
        format!(
            "expected up to three extents such as 32,8, with at most {MAX_BLOCK_THREADS} threads in all"
        )
    };
    extents(text).filter(fits).ok_or_else(expected)
}

fn grid(text: &str) -> std::result::Result<Extents, &'static str> {
    let fits = |&[x, y, z]: &Extents| x >> 31 == 0 && (y | z) >> 16 == 0;
    extents(text)
        .filter(fits)
        .ok_or("expected up to three extents such as 64,64: X below 2^31, Y and Z below 65536")
}

impl LaunchArgs {
    fn request(&self, paths: Vec<PathBuf>, compilation: Compilation) -> AuditRequest {
        let LaunchArgs { kernel, grid, parameters } = self;
        let (kernel, parameters) = (kernel.clone(), parameters.clone());
        AuditRequest {
            paths,
            compilation,
            kernel,
            grid: *grid,
            parameters,
            ..AuditRequest::default()
        }
    }
}

impl SiteArgs {
    /// With the number of the site, if an audit is asked for.
    pub fn request(
        &self,
        input: &InputArgs,
        accesses: &AccessArgs,
    ) -> Result<Option<(AuditRequest, usize)>> {
        let Some(path) = &self.audit else { return Ok(None) };
        let AccessRequest { block, is_predicated, .. } = accesses.0;
        let has_others = if path.is_some() { is_predicated } else { block.is_some() };
        if path.is_some() != input.files.is_empty() || has_others {
            let message =
                "--audit takes a FILE and --block, or else source with -f and --predicated";
            return Err(Diagnostic::new(message).of_kind(ErrorKind::Usage));
        }
        let request = self.launch.request(Vec::from_iter(path.clone()), input.compilation());
        let source = source(input, &[], is_predicated)?;
        Ok(Some((AuditRequest { source, block, ..request }, self.site.unwrap_or(1))))
    }
}

fn source(
    input: &InputArgs,
    sweeps: &[Sweep],
    is_predicated: bool,
) -> Result<Option<SourceRequest>> {
    if input.files.is_empty() {
        return Ok(None);
    }
    let (files, settings) = (input.files.clone(), input.settings(|_| Box::new(()))?);
    Ok(Some(SourceRequest {
        files,
        settings,
        sweeps: sweeps.to_vec(),
        is_predicated,
        is_last: false,
    }))
}

/// Shows a progress bar from the second kernel on, and then the warnings.
pub(super) fn audited(request: &AuditRequest) -> Result<AuditReport> {
    const LENGTH: u64 = 1000;
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {wide_msg}")
        .expect("a valid template");
    let bar = ProgressBar::new(LENGTH).with_style(style);
    let report = audit::of_files(request, &|done, kernel| {
        if done > 0.0 {
            bar.set_position((done * LENGTH as f64) as u64);
            bar.set_message(printable(kernel));
        }
    });
    bar.finish_and_clear();
    report.inspect(|report| output::warn(report.warnings()))
}

pub(super) fn run(args: &Args) -> Outcome {
    let request = AuditRequest {
        block: args.block,
        baseline: args.baseline.clone(),
        device: args.gpu.then(|| args.device.unwrap_or(0)),
        source: source(&args.input, &args.sweeps, args.predicated)?
            .map(|it| SourceRequest { is_last: !args.watch, ..it }),
        ..args.launch.request(args.paths.clone(), args.input.compilation())
    };
    if args.watch {
        return watch(&request, args.json);
    }
    let report = audited(&request)?;
    output::report(&report, args.json, report.warnings())?;
    let is_strict = args.deny || args.baseline.is_some() || report.is_refuted();
    Ok(Status::of_check(report.is_ok() || !is_strict))
}

/// Until it is interrupted. An error is shown, and waits for the next save too.
fn watch(request: &AuditRequest, as_json: bool) -> Outcome {
    let mut watch = Watch::of(request.watched()?);
    loop {
        match audited(request) {
            Ok(report) => {
                output::report(&report, as_json, report.warnings())?;
                watch.add(report.inputs);
            }
            Err(error) => {
                output::complain(Severity::Error, &error);
                if as_json {
                    output::refusal(&error, &[]);
                }
            }
        }
        // With standard error closed, the reports still tell.
        let _ = writeln!(io::stderr(), "\nwatching for changes; Ctrl-C stops\n");
        watch.until_changed();
    }
}

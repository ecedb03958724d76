//! Every shared-memory access of whole kernels, by the line of the source.

mod baseline;
mod fix;
mod inputs;
mod measure;
mod names;
mod parameters;
mod reasons;
mod site;
mod source;
mod swizzle;
mod text;

use std::path::PathBuf;

use serde::Serialize;

pub(crate) use parameters::Parameter;
pub(crate) use site::{Site, Verdict};
pub(crate) use source::{SourceRequest, Sweep};

pub(crate) use crate::hardware::MAX_BLOCK_THREADS;
pub(crate) use crate::host::toolkit::Compilation;
pub(crate) use crate::ptx::Extents;

use super::{Warning, WarningKind};
use crate::analysis::faults::{Fault, FaultKind};
use crate::ptx::{self, Cause, Launch, PATIENCE_STEPS};
use crate::render::Scene;
use crate::source::{Diagnostic, ErrorKind, Result, Source, Span};
use baseline::Baseline;
use fix::Fix;
use measure::{Measurement, Timer};
use names::Lines;

#[derive(Clone, Debug, Default)]
pub(crate) struct AuditRequest {
    pub paths: Vec<PathBuf>,
    /// In place of the paths and the launch.
    pub source: Option<SourceRequest>,
    pub compilation: Compilation,
    /// A symbol, or part of a readable name.
    pub kernel: Option<String>,
    pub block: Option<Extents>,
    pub grid: Option<Extents>,
    pub parameters: Vec<Parameter>,
    pub baseline: Option<PathBuf>,
    /// The card to time the addresses on.
    pub device: Option<usize>,
}

#[derive(Default, Serialize)]
pub(crate) struct AuditReport {
    ok: bool,
    /// The first line of the text.
    pub verdict: String,
    pub kernels: Vec<Kernel>,
    gpu: Option<Measurement>,
    #[serde(skip)]
    has_baseline: bool,
    #[serde(skip)]
    is_sweep: bool,
    /// How many files of PTX were read.
    #[serde(skip)]
    files: usize,
    #[serde(skip)]
    warnings: Vec<Warning>,
    /// The files that were read: those that were given or found, and the sources that they name.
    #[serde(skip)]
    pub inputs: Vec<PathBuf>,
}

#[derive(Default, Serialize)]
pub(crate) struct Kernel {
    pub name: String,
    symbol: String,
    /// Where its PTX is.
    file: String,
    target: String,
    block: Option<Extents>,
    grid: Option<Extents>,
    /// Those that were given, as `--param` takes their bytes.
    parameters: Vec<String>,
    /// Each `__constant__` that is taken to hold its initialiser.
    assumed_constants: Vec<String>,
    /// Those with conflicts first, costliest first; then the unknown, then the clean.
    pub sites: Vec<Site>,
    faults: Vec<Fault>,
    fixes: Vec<Fix>,
    #[serde(flatten)]
    source: Option<FromSource>,
}

#[derive(Default, Serialize)]
struct FromSource {
    /// `NAME=VALUE` for each name of a sweep.
    configuration: Vec<String>,
    shared_bytes: Option<i64>,
    buffers: Vec<source::Buffer>,
    assumed_alignment: Option<i64>,
    #[serde(skip)]
    is_python: bool,
}

impl Kernel {
    fn compiles(&self) -> bool {
        !self
            .faults
            .iter()
            .any(|it| matches!(it.kind, FaultKind::StaticAssert | FaultKind::Refused))
    }
}

/// An audit that is under way.
struct Auditor<'a> {
    request: &'a AuditRequest,
    patience: u64,
    report: AuditReport,
    lines: Lines,
    timer: Option<Timer>,
    /// The names of some kernels that were not asked for.
    passed_over: Vec<String>,
}

/// `progress` is told the share that is done, and the kernel that comes next.
pub(crate) fn of_files(
    request: &AuditRequest,
    progress: &dyn Fn(f64, &str),
) -> Result<AuditReport> {
    let baseline = request.baseline.as_deref().map(Baseline::read).transpose()?;
    if let Some(source) = &request.source {
        return source::report(source, progress)?.concluded(baseline);
    }
    let mut auditor = Auditor::new(request, PATIENCE_STEPS);
    auditor.timer = request.device.map(Timer::open).transpose()?;
    let inputs = inputs::gathered(request, &mut auditor.report.warnings)?;
    auditor.report.inputs = request.paths.iter().chain(&inputs.found).cloned().collect();
    for (number, input) in inputs.files.iter().enumerate() {
        auditor.lines.beside = input.path.parent().map(PathBuf::from);
        let share = |own: f64, name: &str| {
            progress((number as f64 + own) / inputs.files.len() as f64, name)
        };
        auditor.audit(input.read()?, input.target.as_deref(), &share)?;
    }
    auditor.finish(baseline)
}

/// The text of the report on `ptx`, with few steps and no file read.
#[cfg(fuzzing)]
pub(crate) fn of_text(ptx: &str) -> Result<String> {
    use super::Report;
    let request =
        AuditRequest { block: Some([20, 2, 1]), grid: Some([2, 1, 1]), ..AuditRequest::default() };
    let (mut auditor, mut text) = (Auditor::new(&request, 5000), Vec::new());
    auditor.lines.is_closed = true;
    auditor.audit(Source::new("<text>", ptx), None, &|_, _| {})?;
    let written = auditor.finish(None)?.write_text(&mut text, crate::render::text::Screen::PIPE);
    Ok(written.map(|()| String::from_utf8_lossy(&text).into_owned()).unwrap_or_default())
}

impl Auditor<'_> {
    fn new(request: &AuditRequest, patience: u64) -> Auditor<'_> {
        let (report, lines) = Default::default();
        Auditor { request, patience, report, lines, timer: None, passed_over: Vec::new() }
    }

    /// With a `target`, modules for others are left out.
    fn audit(
        &mut self,
        source: Source,
        target: Option<&str>,
        progress: &dyn Fn(f64, &str),
    ) -> Result<()> {
        let whole = Span::whole(source);
        self.report.files += 1;
        for module in ptx::modules(&whole) {
            let (module, wanted) = (module?, self.request.kernel.as_deref());
            let has_symbol = module.kernels().any(|kernel| Some(kernel.symbol()) == wanted);
            let count = module.kernels().count();
            for (number, kernel) in module.kernels().enumerate() {
                let name = names::readable(kernel.symbol());
                let is_named = |it| kernel.symbol() == it || !has_symbol && name.contains(it);
                if wanted.is_none_or(is_named) && target.is_none_or(|it| it == module.target) {
                    progress(number as f64 / count as f64, &name);
                    self.kernel(kernel, name, &whole.source.name, &module.target)?;
                } else if self.passed_over.len() < 8 {
                    self.passed_over.push(format!("{} ({})", names::short(&name), module.target));
                }
            }
        }
        Ok(())
    }

    fn kernel(
        &mut self,
        kernel: ptx::Kernel,
        name: String,
        file: &str,
        target: &str,
    ) -> Result<()> {
        let AuditRequest { block, grid, ref parameters, .. } = *self.request;
        let parameters = parameters::bytes(parameters, &kernel.parameters(), &name)?;
        let launch = Launch { block, grid, parameters };
        let mut trace = kernel.trace(&launch, self.patience);
        if let Some((given, own)) = block.zip(trace.block).filter(|(given, own)| given != own) {
            let [given, own] = [given, own].map(text::extents);
            let message = format!(
                "`{}` requires a block of {own}, so it is not given --block {given}",
                names::short(&name)
            );
            self.report
                .warnings
                .push(Warning { kind: WarningKind::Unused, diagnostic: Diagnostic::new(message) });
        }
        self.warn_of_flat_block(&trace, &name);
        let fixes = fix::of_arrays(&trace);
        let mut sites = site::of_accesses(
            std::mem::take(&mut trace.accesses),
            &trace.arrays,
            file,
            &mut self.lines,
        );
        if let Some(timer) = &mut self.timer {
            timer.measure(&mut sites)?;
        }
        sites.iter_mut().for_each(|site| site.tally.patterns.clear());
        self.report.kernels.push(Kernel {
            name,
            symbol: kernel.symbol().to_owned(),
            file: file.to_owned(),
            target: target.to_owned(),
            block: trace.block,
            grid,
            parameters: parameters::spelled(&launch.parameters),
            assumed_constants: trace.constants.iter().map(|it| names::of_array(it)).collect(),
            faults: sites.iter().filter_map(Site::fault).collect(),
            sites,
            fixes,
            source: None,
        });
        Ok(())
    }

    /// Only for the first such kernel, since a library has many.
    fn warn_of_flat_block(&mut self, trace: &ptx::Trace, name: &str) {
        let (kind, warnings) = (WarningKind::Surprise, &mut self.report.warnings);
        let is_flat =
            |&axis: &usize| trace.thread_axes[axis] && trace.block.is_some_and(|it| it[axis] == 1);
        if let Some(axis) =
            (1..3).find(is_flat).filter(|_| warnings.iter().all(|it| it.kind != kind))
        {
            let (name, axis) = (names::short(name), ["x", "y", "z"][axis]);
            let diagnostic = Diagnostic::new(format!(
                "`{name}` reads threadIdx.{axis}, which is always 0 in this block"
            ))
            .help("if the launch has more dimensions, pass them all: --block X,Y[,Z]");
            warnings.push(Warning { kind, diagnostic });
        }
    }

    fn finish(self, baseline: Option<Baseline>) -> Result<AuditReport> {
        let Auditor { request, mut report, lines, timer, passed_over, .. } = self;
        if report.kernels.iter().any(|it| Some(&it.symbol) == request.kernel.as_ref()) {
            report.kernels.retain(|it| Some(&it.symbol) == request.kernel.as_ref());
        }
        if report.kernels.is_empty() {
            return Err(no_kernel(request, &passed_over));
        }
        report.require_block()?;
        report.kernels.sort_by_key(|kernel| kernel.sites.first().map_or((u8::MAX, 0), Site::rank));
        report.gpu = timer.map(Timer::finish);
        report.inputs.extend(lines.paths());
        report.concluded(baseline)
    }
}

fn no_kernel(request: &AuditRequest, passed_over: &[String]) -> Diagnostic {
    let error = match (&request.kernel, passed_over) {
        (_, []) => Diagnostic::new("the PTX holds no kernel")
            .help("a template becomes a kernel only where it is launched or instantiated"),
        (Some(name), _) => {
            Diagnostic::new(format!("no kernel matches `{name}`")).of_kind(ErrorKind::UnknownName)
        }
        (None, _) => Diagnostic::new("no kernel has PTX for that --arch").of_kind(ErrorKind::Usage),
    };
    passed_over.iter().fold(error, |error, name| error.note(format!("there is {name}")))
}

impl AuditReport {
    /// With its sites numbered and held against the baseline, and with its verdict.
    fn concluded(mut self, baseline: Option<Baseline>) -> Result<AuditReport> {
        let sites = self.kernels.iter_mut().flat_map(|kernel| &mut kernel.sites);
        sites.zip(1..).for_each(|(site, number)| site.number = number);
        self.has_baseline = baseline.is_some();
        baseline.into_iter().try_for_each(|baseline| baseline.mark_worse(&mut self.kernels))?;
        let passes =
            |site: &Site| site.worse.map_or(site.verdict == Verdict::ConflictFree, |is| !is);
        self.ok = self.sites().all(|(_, site)| passes(site))
            && self.kernels.iter().all(|kernel| kernel.faults.is_empty())
            && !self.is_refuted();
        self.verdict = self.headline();
        Ok(self)
    }

    pub fn sites(&self) -> impl Iterator<Item = (&Kernel, &Site)> {
        self.kernels.iter().flat_map(|kernel| kernel.sites.iter().map(move |site| (kernel, site)))
    }

    /// Whether the card has measured another cost than the predicted one.
    pub fn is_refuted(&self) -> bool {
        self.gpu.as_ref().is_some_and(|gpu| gpu.disagreements > 0)
    }

    /// The costliest instruction of a site, by its number. The first is the worst.
    pub fn picture(&self, number: usize) -> Result<Scene> {
        let count = self.sites().count();
        let Some((_, site)) = self.sites().find(|(_, site)| site.number == number) else {
            let error =
                Diagnostic::new(format!("there is no site {number}: the audit has {count}"));
            return Err(error.of_kind(ErrorKind::Usage));
        };
        site.picture().ok_or_else(|| {
            let error = Diagnostic::new(format!(
                "site {number} cannot be drawn: {}",
                site.why.as_deref().unwrap_or("it has no lanes")
            ));
            site.help.iter().fold(error, Diagnostic::help)
        })
    }

    /// Where nothing at all can be told without it, the block size is asked for.
    fn require_block(&self) -> Result<()> {
        let lacks_block = |site: &Site| matches!(site.tally.unknown, Some(Cause::Block { .. }));
        match self.sites().next().filter(|_| self.sites().all(|(_, site)| lacks_block(site))) {
            Some((kernel, site)) => {
                let (name, why) =
                    (names::short(&kernel.name), site.why.as_deref().unwrap_or_default());
                let error = Diagnostic::new(format!("cannot audit `{name}`: {why}"))
                    .of_kind(ErrorKind::Usage);
                Err(site.help.iter().fold(error, Diagnostic::help))
            }
            None => Ok(()),
        }
    }
}

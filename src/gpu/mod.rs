//! Running a copy, to see whether a layout and its accesses do what they say.
//!
//! A [`Request`] becomes a plan: global memory to shared memory to registers and back. The plan
//! runs in a simulation or, as PTX, on a card. Either way the same checks judge what comes out,
//! against logical coordinates. [`verify`] does all that and prints nothing.

mod check;
mod driver;
mod emit;
mod global;
mod picture;
mod plan;
mod report;
mod simulate;
pub(crate) mod suite;
mod tags;
mod timing;
mod tma;

pub(crate) use driver::{Card, Device};
pub(crate) use report::{AccessReport, Disagreement, Finding, Measured, Report, Verdict, place};

use crate::analysis::{Access, Tile};
use crate::eval::AccessedTile;
use crate::source::Diagnostic;
use driver::Launch;
use emit::Target;
use plan::{Outcome, Plan, Round};

/// What to verify.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub tile: Tile,
    /// The layout that the reads go through, and were made on, if it is not the tile's.
    pub read_tile: Option<Tile>,
    /// Each with the name that the report calls it by.
    pub accesses: Vec<(String, Access)>,
    /// From one row to the next of the global matrix that `cp.async` and TMA read.
    pub pitch_bytes: Option<i64>,
}

impl From<AccessedTile> for Request {
    fn from(AccessedTile { tile, accesses }: AccessedTile) -> Request {
        let accesses = accesses.into_iter().map(|named| (named.text, named.access)).collect();
        Request { tile, read_tile: None, accesses, pitch_bytes: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Backend {
    Simulation,
    Gpu { ordinal: usize },
}

/// Why there is no report.
#[derive(Debug)]
pub(crate) enum Error {
    /// The request cannot be run.
    Input(Diagnostic),
    /// There is no card, or it lacks what the request needs.
    NoGpu(Diagnostic),
    /// The card did not finish a kernel.
    Fault(Diagnostic),
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error::Input(diagnostic)
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

// The explorer verifies on a thread of its own.
const _: () = {
    const fn is_send<T: Send>() {}
    is_send::<(Request, Report)>()
};

/// Runs the copy. One with unwritten elements or racing writes is reported without being run.
pub(crate) fn verify(request: &Request, backend: Backend) -> Result<Report> {
    let plan = Plan::new(request)?;
    run(&plan, backend.open()?.as_mut())
}

/// The kernels that [`verify`] gives to a card, as one module.
pub(crate) fn emit_ptx(request: &Request) -> Result<String> {
    let plan = Plan::new(request)?;
    let mut kernels: Vec<_> = plan.rounds().map(|round| emit::copy(&plan, &round)).collect();
    for mover in plan.movers().filter(|it| it.number.is_some() && it.boxes().is_none()) {
        let kernel = emit::timing(mover);
        if !kernels.contains(&kernel) {
            kernels.push(kernel);
        }
    }
    Ok(emit::module(&kernels))
}

impl Backend {
    /// The card, if this is not the simulation.
    pub fn open(self) -> Result<Option<Device>> {
        match self {
            Backend::Simulation => Ok(None),
            Backend::Gpu { ordinal } => Device::open(ordinal).map(Some),
        }
    }
}

fn run(plan: &Plan, mut device: Option<&mut Device>) -> Result<Report> {
    let mut report = Report::new(plan);
    check::hazards(plan, &mut report);
    if !report.findings.is_empty() {
        return Ok(report);
    }
    if let Some(device) = &device {
        require_able(&device.card, plan)?;
        report.card = Some(device.card.clone());
    }
    for round in plan.rounds() {
        let sources = plan.sources(round.writer);
        let outcome = match &mut device {
            Some(device) => launch(device, plan, &round, &sources)?,
            None => simulate::copy(plan, &round, &sources),
        };
        check::data(plan, &round, &outcome, &mut report);
    }
    if let Some(device) = device {
        timing::measure(device, plan, &mut report)?;
    }
    Ok(report)
}

fn require_able(card: &Card, plan: &Plan) -> Result<()> {
    let Card { name, sm, shared_bytes, .. } = card;
    for mover in plan.movers() {
        let instruction = mover.access.instruction;
        let needed = Target::of(instruction).sm;
        if needed > *sm {
            let message = format!("{instruction} needs sm_{needed}, and the {name} is sm_{sm}");
            let help = "choose another card with --device, or leave out --gpu to simulate the copy";
            return Err(Error::NoGpu(Diagnostic::new(message).help(help)));
        }
    }
    match plan.launch_bytes() {
        needed if needed > *shared_bytes => {
            Err(plan::too_large(needed, &format!("a block on the {name} can have {shared_bytes}")))
        }
        _ => Ok(()),
    }
}

fn launch(device: &mut Device, plan: &Plan, round: &Round, sources: &[Vec<u8>]) -> Result<Outcome> {
    let (kernel, mut outcome) = (emit::copy(plan, round), Outcome::default());
    for input in sources {
        let mut image = device.run(&Launch {
            kernel: &kernel,
            blocks: 1,
            shared_bytes: plan.launch_bytes(),
            input,
            output_bytes: plan.image_bytes + round.reader.register_file_bytes(),
            tensor_map: round.writer.boxes().map(|boxes| &boxes.map),
        })?;
        outcome.registers.push(image.split_off(plan.image_bytes));
        outcome.images.push(image);
    }
    Ok(outcome)
}

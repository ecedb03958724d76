//! Running a copy through a tile, simulated or on a card.

mod cases;
mod mma_cases;
pub(crate) mod suite;
mod text;

use serde::Serialize;

use super::GivenTile;
use crate::analysis::faults::Fault;
use crate::analysis::{Access, verdict};
pub(crate) use crate::atoms::Operand;
use crate::atoms::Side;
use crate::gpu::{
    self, AccessOutcome, Card, Device, Disagreement, Finding, Measured, Outcome, Request, Verdict,
};
use crate::hardware::Memory;
use crate::library::Warning;
use crate::source::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Backend {
    Simulation,
    Gpu { ordinal: usize },
}

impl Backend {
    /// The card, if this is not the simulation.
    fn open(self) -> Result<Option<Device>> {
        match self {
            Backend::Simulation => Ok(None),
            Backend::Gpu { ordinal } => Device::open(ordinal).map(Some),
        }
    }
}

/// The fields that one copy and the suite have in common.
#[derive(Serialize)]
struct Judgement {
    ok: bool,
    verdict: Verdict,
    backend: &'static str,
    device: Option<String>,
    card: Option<Card>,
    mismatches: usize,
}

impl Judgement {
    fn new(verdict: Verdict, card: Option<Card>, mismatches: usize) -> Judgement {
        let backend = if card.is_some() { "gpu" } else { "cpu" };
        let device = card.as_ref().map(|card| card.name.clone());
        Judgement { ok: verdict != Verdict::Failed, verdict, backend, device, card, mismatches }
    }
}

#[derive(Serialize)]
pub(crate) struct VerifyReport {
    #[serde(flatten)]
    judgement: Judgement,
    elements: usize,
    elements_read: usize,
    passes: usize,
    faults: Vec<Fault>,
    assumed_alignment: Option<i64>,
    accesses: Vec<AccessMeasure>,
    findings: Vec<Finding>,
    /// What the run found, and what that rests on.
    #[serde(skip)]
    summary: String,
    #[serde(skip)]
    outcome: Outcome,
    #[serde(skip)]
    warnings: Vec<Warning>,
}

#[derive(Serialize)]
struct AccessMeasure {
    instruction: &'static str,
    width: i64,
    wavefronts: i64,
    conflicts: i64,
    measured_wavefronts: Option<i64>,
    measured_patterns: usize,
    measured_cycles: Option<f64>,
    disagreements: Vec<Disagreement>,
    /// The instruction that multiplied what a read delivered.
    tensor_core: Option<String>,
    /// Why none did.
    not_independent: Option<String>,
}

/// What is said of a copy besides its tile and its accesses.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    /// From one row to the next of the global matrix that `cp.async` and TMA read.
    pub pitch_bytes: Option<i64>,
    /// The operand of `mma.sync` that the tile is.
    pub operand: Option<Operand>,
}

pub(crate) fn of_tile(
    given: &GivenTile,
    options: Options,
    backend: Backend,
) -> Result<VerifyReport> {
    let request = request(given, options)?;
    gpu::require_runnable(&request)?;
    run(given, &request, backend.open()?.as_mut())
}

/// The kernels that a card would be given.
pub(crate) fn ptx(given: &GivenTile, options: Options) -> Result<String> {
    gpu::emit_ptx(&request(given, options)?)
}

fn request(given: &GivenTile, Options { pitch_bytes, operand }: Options) -> Result<Request> {
    let accessed = given.accessed(Memory::Shared)?;
    let is_missing = |side: &Side| accessed.accesses.iter().all(|it| it.given.side != *side);
    let stand_in = |side: Side| -> Result<Access> {
        let [_, columns] = given.plain_sweeps();
        let note = "a side that is not given moves one element, or one byte, at a time";
        let mut plain = given
            .first_of(side, &[columns], Memory::Shared)
            .map_err(|it| given.refusal(it).note(note))?;
        plain.given.name = "(plain)".to_owned();
        Ok(plain)
    };
    let stand_ins = [Side::Destination, Side::Source].into_iter().filter(is_missing).map(stand_in);
    let (stand_ins, sm) = (stand_ins.collect::<Result<_>>()?, given.conditions.arch.sm);
    Ok(Request { accessed, stand_ins, pitch_bytes, operand, sm })
}

fn run(given: &GivenTile, request: &Request, device: Option<&mut Device>) -> Result<VerifyReport> {
    let (accessed, outcome) = (&request.accessed, gpu::run(request, device)?);
    let faults = given.conditions.faults_of(accessed, Memory::Shared);
    let verdict = if faults.is_empty() { outcome.verdict() } else { Verdict::Failed };
    let mut with_stand_ins = accessed.clone();
    with_stand_ins.accesses.extend(request.stand_ins.iter().cloned());
    let assumed_alignment = with_stand_ins.assumed_alignment(Memory::Shared);
    let mut summary = outcome.summary();
    if outcome.findings.is_empty() {
        summary.extend(
            accessed
                .accesses
                .iter()
                .find_map(verdict::partial_transpose)
                .map(|it| format!("; {it}")),
        );
        summary += &verdict::assumption(&accessed.tile, assumed_alignment);
    }
    Ok(VerifyReport {
        judgement: Judgement::new(verdict, outcome.card.clone(), outcome.mismatches()),
        elements: outcome.is_wrong.len(),
        elements_read: outcome.elements_read(),
        passes: outcome.passes,
        faults,
        assumed_alignment,
        accesses: outcome.accesses.iter().map(AccessMeasure::of).collect(),
        findings: outcome.findings.clone(),
        summary,
        outcome,
        warnings: given.warnings(accessed),
    })
}

impl AccessMeasure {
    fn of(AccessOutcome { access, cost, measured, witness }: &AccessOutcome) -> AccessMeasure {
        AccessMeasure {
            instruction: access.mnemonic(),
            width: access.width_bytes(),
            wavefronts: cost.wavefronts,
            conflicts: cost.conflicts,
            measured_wavefronts: measured.wavefronts(),
            measured_patterns: measured.patterns(),
            measured_cycles: if let Measured::Cycles { each, .. } = measured {
                Some(*each)
            } else {
                None
            },
            disagreements: measured.disagreements().to_vec(),
            tensor_core: witness.clone().and_then(|it| it.ok()),
            not_independent: witness.clone().and_then(|it| it.err()),
        }
    }
}

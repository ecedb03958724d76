//! Running a copy, to see whether a layout and its accesses do what they say.
//!
//! A [`Request`] becomes a plan: global memory to shared memory to registers or a tensor core.
//! The plan runs in a simulation or, as PTX, on a card. Either way the same checks judge what comes out,
//! against logical coordinates. Nothing here prints.

mod byte_matrix;
mod check;
mod descriptor;
mod device;
#[cfg(feature = "cuda")]
mod driver;
#[cfg(not(feature = "cuda"))]
#[path = "no_driver.rs"]
mod driver;
mod emit;
mod global;
mod mma;
mod mover;
mod number;
mod outcome;
mod picture;
mod plan;
mod product;
mod simulate;
mod simulate_mma;
mod tags;
mod tensor_maps;
mod timing;
mod tma;

pub(crate) use device::Card;
pub(crate) use driver::Device;
pub(crate) use outcome::{
    AccessOutcome, Disagreement, Finding, FindingKind, Measured, Outcome, Verdict, place,
};
pub(crate) use tensor_maps::{MapTrial, try_tensor_maps};
pub(crate) use timing::count_patterns;

use crate::analysis::{Access, AccessedTile};
use crate::atoms::Operand;
use crate::source::{Diagnostic, ErrorKind, Result};
use device::Launch;
use mma::Mma;
use mover::Mover;
use plan::{Buffers, Plan, Round};

/// What to verify.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub accessed: AccessedTile,
    /// The plain copy of each side on which no access is given.
    pub stand_ins: Vec<Access>,
    /// From one row to the next of the global matrix that `cp.async` and TMA read.
    pub pitch_bytes: Option<i64>,
    /// The operand of `mma.sync` that reads deliver, where they do not say so themselves.
    pub operand: Option<Operand>,
    /// The generation that the kernels are for, unless a card is at hand.
    pub sm: u32,
}

/// The kernels that [`run`] gives to a card, as one module.
pub(crate) fn emit_ptx(request: &Request) -> Result<String> {
    byte_matrix::require_kernels(request)?;
    let plan = Plan::new(request, request.sm)?;
    let mut kernels: Vec<_> = plan.rounds().map(|round| emit::copy(&plan, &round)).collect();
    let fed = plan.readers.iter().filter_map(|it| it.threads().and(it.product()));
    let timed = plan.movers().filter_map(|it| it.number.zip(it.threads()));
    let timed = timed.map(|(number, threads)| emit::timing(number, threads));
    for kernel in fed.map(|product| emit::multiply(product.mma)).chain(timed) {
        if !kernels.contains(&kernel) {
            kernels.push(kernel);
        }
    }
    Ok(emit::module(&kernels))
}

/// Refuses what cannot be run anywhere, so that no card need be opened for it.
pub(crate) fn require_runnable(request: &Request) -> Result<()> {
    Plan::new(request, request.sm).map(drop)
}

/// Whether the card has every instruction of the copy, and of the products that could check it.
pub(crate) fn runs_whole(request: &Request, card: &Card) -> Result<bool> {
    let plan = Plan::new(request, request.sm)?;
    let mut products = plan.readers.iter().filter_map(Mover::product);
    Ok(plan.movers().all(|it| card.has(it.access)) && products.all(|it| it.mma.runs_on(card.sm)))
}

/// Runs the copy on the card, or with none in the simulation. One with unwritten elements or racing
/// writes is reported without being run.
pub(crate) fn run(request: &Request, mut device: Option<&mut Device>) -> Result<Outcome> {
    let plan = &Plan::new(request, device.as_ref().map_or(request.sm, |it| it.card.sm))?;
    let mut outcome = Outcome::new(plan);
    check::hazards(plan, &mut outcome);
    if !outcome.findings.is_empty() {
        return Ok(outcome);
    }
    if let Some(device) = &device {
        require_able(&device.card, plan)?;
        byte_matrix::require_kernels(request)?;
        outcome.card = Some(device.card.clone());
    }
    for round in plan.rounds() {
        let sources = round.sources();
        let mut buffers = match &mut device {
            Some(device) => launch(device, plan, &round, &sources)?,
            None => simulate::copy(plan, &round, &sources),
        };
        if let Some((reader, product)) = round.reader.threads().zip(round.reader.product()) {
            for registers in &buffers.registers {
                let (mma, fragments) = (product.mma, product.fragments(reader, registers));
                buffers.products.push(match &mut device {
                    Some(device) => multiply(device, mma, &fragments)?,
                    None => simulate_mma::multiply(mma, &fragments),
                });
            }
        }
        check::data(plan, &round, &buffers, &mut outcome);
    }
    if let Some(device) = device {
        timing::measure(device, plan, &mut outcome)?;
    }
    Ok(outcome)
}

fn require_able(card: &Card, plan: &Plan) -> Result<()> {
    let Card { name, sm, shared_bytes, .. } = card;
    if let Some(access) = plan.movers().map(|it| it.access).find(|it| !card.has(it)) {
        let (instruction, needed) = (access.instruction(), access.oldest_arch());
        let message = format!("{instruction} needs {needed}, and the {name} is sm_{sm}");
        let help = "choose another card with --device, or leave out --gpu to simulate the copy";
        return Err(Diagnostic::new(message).of_kind(ErrorKind::NoGpu).help(help));
    }
    match plan.launch_bytes() {
        needed if needed > *shared_bytes => {
            Err(plan::too_large(needed, &format!("a block on the {name} can have {shared_bytes}")))
        }
        _ => Ok(()),
    }
}

fn launch(device: &mut Device, plan: &Plan, round: &Round, sources: &[Vec<u8>]) -> Result<Buffers> {
    let (kernel, mut buffers) = (emit::copy(plan, round), Buffers::default());
    let tables = [round.writer.table(), round.reader.table()].concat();
    let fills_registers = round.reader.threads().is_some();
    let outputs = if fills_registers { &mut buffers.registers } else { &mut buffers.products };
    for source in sources {
        let mut image = device.run(&Launch {
            kernel: &kernel,
            blocks: 1,
            shared_bytes: plan.launch_bytes(),
            input: &[&source[..], &tables].concat(),
            output_bytes: plan.image_bytes + round.reader.output_bytes(),
            tensor_map: round.writer.bulk().map(|bulk| &bulk.map),
        })?;
        outputs.push(image.split_off(plan.image_bytes));
        buffers.images.push(image);
    }
    Ok(buffers)
}

fn multiply(device: &mut Device, mma: Mma, fragments: &[u8]) -> Result<Vec<u8>> {
    let (selectors, blocks) = (mma.selectors(), fragments.len() / mma.bytes(mma.tested));
    device.run(&Launch {
        kernel: &emit::multiply(mma),
        blocks,
        shared_bytes: selectors.len(),
        input: &[&selectors, fragments].concat(),
        output_bytes: blocks * mma.product_bytes(),
        tensor_map: None,
    })
}

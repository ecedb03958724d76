//! What is worked out about a function once, before any warp runs it.

mod demand;
pub(super) mod flow;
mod forms;
mod idle;
pub(super) mod merge;
mod spins;
mod uses;

use foldhash::{HashMap, HashSet};

use super::footprint::Footprint;
use super::module::{Function, Module, Operand};
use super::opcode::Op;
use demand::Demand;
use flow::Flow;
use merge::Piece;
use uses::Uses;

pub(super) struct Plan {
    pub flow: Flow,
    /// For each stop, the statements that bear on a shared address or a branch. Only they are run.
    pub steps: Vec<Vec<usize>>,
    /// Where a warp keeps each register that those need.
    pub slots: Vec<Option<u32>>,
    pub slot_count: usize,
    /// The registers that the program uses.
    pub live: Vec<bool>,
    pub pieces: HashMap<usize, Vec<Piece>>,
    pub spins: HashSet<usize>,
    /// Whether what is stored in shared memory may come to matter.
    pub follows_contents: bool,
}

impl Plan {
    /// Nothing if its loops nest too deep.
    pub fn new(module: &Module, function: &Function, footprint: &Footprint) -> Option<Plan> {
        let (flow, uses) = (Flow::new(function)?, Uses::new(function));
        let statements = &function.statements;
        let writes_any = |results: &[Operand], marked: &[bool]| {
            let mut any = false;
            results.iter().for_each(|it| it.each_register(|register| any |= marked[register]));
            any
        };
        let mut relevant = uses.relevant(footprint, false);
        let follows_contents = !function.is_kernel
            || statements.iter().any(|it| match it.opcode.op {
                Op::Load => it.opcode.space.may_be_shared() && writes_any(it.results(), &relevant),
                op => op == Op::Call,
            });
        if follows_contents {
            relevant = uses.relevant(footprint, true);
        }
        let is_step: Vec<bool> = statements
            .iter()
            .map(|it| uses::is_followed(it, footprint) || writes_any(it.results(), &relevant))
            .collect();
        let steps_of = |stop: &flow::Stop| match stop {
            flow::Stop::Block { statements, .. } => {
                statements.clone().filter(|&at| is_step[at]).collect()
            }
            _ => Vec::new(),
        };
        let steps = flow.stops.iter().map(steps_of).collect();
        let mut numbers = 0..;
        let slots = relevant.iter().map(|&is| is.then(|| numbers.next()).flatten()).collect();
        let demand = Demand::new(statements, &uses);
        let live = demand.kept.iter().map(|&words| words != 0).collect();
        let pieces = if module.is_debug {
            HashMap::default()
        } else {
            let addresses = forms::addresses(function, &flow, &uses, footprint, &is_step);
            merge::pieces(function, &flow, &addresses, &demand)
        };
        let slot_count = numbers.start as usize;
        let spins = spins::spins(statements);
        Some(Plan { flow, steps, slots, slot_count, live, pieces, spins, follows_contents })
    }
}

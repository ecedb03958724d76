//! Every warp of every block of one launch.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::footprint::Footprint;
use super::ledger::{Calls, Ledger};
use super::module::Module;
use super::origin::{Cause, Origin};
use super::run::tables::Tables;
use super::run::{GaveUp, Machine, Position, Warp};
use crate::hardware::WARP_LANES;

/// A step is about one instruction of one warp.
pub(crate) const PATIENCE_STEPS: u64 = 20_000_000;
/// How often a block is run, if each run finds more of the tables that its addresses come from.
const MAX_RUNS: usize = 4;
const MAX_CLUSTER_BLOCKS: u32 = 16;

pub(crate) type Extents = [u32; 3];

/// What is known of a launch. Whatever is left out may be anything.
#[derive(Clone, Debug, Default)]
pub(crate) struct Launch {
    pub block: Option<Extents>,
    /// With none, the counts are those of one block.
    pub grid: Option<Extents>,
    /// The first bytes of each, little-endian.
    pub parameters: BTreeMap<usize, Vec<u8>>,
}

pub(super) fn product(extents: Extents) -> u64 {
    extents.into_iter().map(u64::from).product()
}

/// With the calls that its spots refer to.
pub(super) fn run(
    module: &Module,
    kernel: usize,
    footprint: &Footprint,
    launch: &Launch,
    block: Extents,
    patience: u64,
) -> (Result<Ledger, GaveUp>, Calls) {
    let mut machine = Machine {
        module,
        kernel,
        footprint,
        parameters: &launch.parameters,
        calls: Calls::of(kernel),
        plans: HashMap::default(),
        steps: 0,
        patience,
        escaped: Origin::NONE,
    };
    let (grid, cluster) = (launch.grid, module.functions[kernel].cluster);
    let cluster = cluster.filter(|&it| product(it) <= MAX_CLUSTER_BLOCKS.into());
    let ledger = machine.launch(Position { block, warp: 0, grid, block_index: None, cluster });
    (ledger, machine.calls)
}

impl Machine<'_> {
    fn launch(&mut self, position: Position) -> Result<Ledger, GaveUp> {
        // If the counts of any block are certain, they are those of all.
        let mut any = Ledger::default();
        let one = self.block(position)?;
        let blocks = position.grid.map_or(1, product);
        let is_settled = one.is_exact()
            && one.tallies.values().all(|it| it.patterns.keys().all(|it| it.step_bytes.is_none()));
        any.absorb(one, blocks as i64);
        let Some(grid) = position.grid.filter(|_| !is_settled) else { return Ok(any) };
        let Some(each) = self.each_block(position, grid, self.steps) else { return Ok(any) };
        if position.cluster.is_some() || !each.is_open_for(|cause| *cause == Cause::Cluster) {
            return Ok(each);
        }
        // The launch may choose any clusters that tile the grid. The counts stand if all agree.
        let divisors =
            |axis: usize| (1..=MAX_CLUSTER_BLOCKS).filter(move |it| grid[axis] % it == 0);
        let shapes = divisors(0)
            .flat_map(|x| divisors(1).flat_map(move |y| divisors(2).map(move |z| [x, y, z])));
        let costs = |it: &Ledger| -> HashMap<_, _> {
            it.tallies.iter().map(|(key, it)| (*key, it.cost)).collect()
        };
        let mut agreed: Option<Ledger> = None;
        for shape in shapes.filter(|&shape| product(shape) <= MAX_CLUSTER_BLOCKS.into()) {
            let ledger = self.each_block(Position { cluster: Some(shape), ..position }, grid, 0);
            let agrees = |it: &Ledger| {
                agreed.as_ref().is_none_or(|first| it.is_exact() && costs(first) == costs(it))
            };
            let Some(ledger) = ledger.filter(agrees) else { return Ok(each) };
            match &mut agreed {
                Some(first) => first.absorb(ledger, 0),
                None => agreed = Some(ledger),
            }
        }
        Ok(agreed.unwrap_or(each))
    }

    /// Nothing if that takes too long, which the `steps` of one block may show beforehand.
    fn each_block(&mut self, position: Position, [x, y, z]: Extents, steps: u64) -> Option<Ledger> {
        let blocks = product([x, y, z]);
        if blocks > 1 && blocks.saturating_mul(steps) / 16 > self.patience {
            return None;
        }
        let mut total = Ledger::default();
        for number in 0..blocks {
            let [x, y] = [x, y].map(u64::from);
            let block_index =
                Some([number % x, number / x % y, number / x / y].map(|it| it as u32));
            total.absorb(self.block(Position { block_index, ..position }).ok()?, 1);
            if self.steps > self.patience {
                return None;
            }
        }
        Some(total)
    }

    fn block(&mut self, position: Position) -> Result<Ledger, GaveUp> {
        let (mut tables, mut runs) = (Tables::default(), 0);
        loop {
            let (mut ledger, escaped) = (Ledger::default(), self.escaped);
            for warp in 0..product(position.block).div_ceil(WARP_LANES as u64) as u32 {
                let (position, ledger, tables) =
                    (Position { warp, ..position }, &mut ledger, &mut tables);
                Warp { machine: self, position, ledger, tables, exited: 0, newly_exited: 0 }
                    .run()?;
            }
            runs += 1;
            // A pointer that one warp leaves in memory may have been loaded by an earlier one.
            if self.escaped != escaped {
                tables = Tables::default();
                continue;
            }
            let may_learn = runs < MAX_RUNS && !ledger.is_exact() && self.steps < self.patience / 2;
            match may_learn.then(|| tables.learnt(self.footprint)).flatten() {
                Some(learnt) => tables = learnt,
                None => return Ok(ledger),
            }
        }
    }
}

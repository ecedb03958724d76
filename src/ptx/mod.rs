//! From a kernel's PTX to the instructions that its warps issue to shared memory, with no GPU.
//!
//! `read` parses a module. `plan` orders a function's blocks, picks the statements that bear on
//! addresses, and predicts how ptxas merges accesses. `run` interprets those for one warp at a
//! time, over the partly unknown numbers of `value`, and enters each access in a `ledger`.
//!
//! Law: whatever the launch leaves open, an instruction that is called free of conflicts has none,
//! and a count that is given is the hardware's. All that is not understood makes a [`Cause`].

mod arithmetic;
mod footprint;
mod launch;
mod ledger;
mod module;
mod opcode;
mod origin;
mod pattern;
mod plan;
mod read;
mod run;
mod scalar;
mod value;
mod wmma;

use std::collections::BTreeSet;

pub(crate) use footprint::Array;
pub(crate) use launch::{Extents, Launch, PATIENCE_STEPS};
pub(crate) use ledger::{Kind, Tally};
pub(crate) use module::Module;
pub(crate) use opcode::Engine;
pub(crate) use origin::Cause;
pub(crate) use pattern::{ADDRESS_BITS, Pattern};
pub(crate) use read::modules;

use crate::hardware::MAX_BLOCK_THREADS;
use footprint::Footprint;
use launch::product;
use ledger::Key;

#[derive(Clone, Copy)]
pub(crate) struct Kernel<'a> {
    module: &'a Module,
    number: usize,
}

/// One instruction of a kernel, in one array.
pub(crate) struct Access {
    pub frames: module::Frames,
    /// Where the PTX does not tell which call it is in: each chain that may follow the frames.
    pub further_frames: Vec<module::Frames>,
    pub ptx_line: usize,
    pub mnemonic: String,
    /// Whether it finds its addresses from a stride, as `wmma` does.
    pub is_strided: bool,
    /// Nothing if it is not understood.
    pub kind: Option<Kind>,
    pub array: Option<usize>,
    pub tally: Tally,
}

/// An array, and what else than the accesses in it may touch it.
pub(crate) struct ArrayUse {
    pub array: Array,
    pub engines: BTreeSet<Engine>,
    /// Whether an access that is put down to no array may be in this one.
    pub has_strays: bool,
}

#[derive(Default)]
pub(crate) struct Trace {
    pub block: Option<Extents>,
    pub arrays: Vec<ArrayUse>,
    /// In the order of the PTX. Those that the launch never reaches are left out.
    pub accesses: Vec<Access>,
    /// The symbols of the constants that are taken to hold their initialisers.
    pub constants: Vec<String>,
    /// The axes of the thread's index that it reads, if the launch chooses its block.
    pub thread_axes: [bool; 3],
}

impl Module {
    pub fn kernels(&self) -> impl Iterator<Item = Kernel<'_>> {
        let functions = self.functions.iter().enumerate();
        let defined = functions.filter(|(_, function)| function.is_kernel && function.can_run);
        defined.map(|(number, _)| Kernel { module: self, number })
    }
}

impl<'a> Kernel<'a> {
    pub fn symbol(self) -> &'a str {
        &self.module.functions[self.number].name
    }

    /// The bytes of each, and whether it is declared a float.
    pub fn parameters(self) -> Vec<(u64, bool)> {
        let formals = self.module.functions[self.number].formals.iter();
        formals
            .map(|&it| &self.module.variables[it])
            .map(|it| (it.bytes.unwrap_or(0), it.is_float))
            .collect()
    }

    /// A block size that the kernel itself requires comes before the launch's. `patience` is in
    /// steps.
    pub fn trace(self, launch: &Launch, patience: u64) -> Trace {
        let Kernel { module, number } = self;
        let (function, footprint) = (&module.functions[number], Footprint::new(module, number));
        let most_threads = function.largest_block.map(product);
        let is_allowed = |&block: &Extents| {
            product(block) <= most_threads.unwrap_or(u64::MAX).min(MAX_BLOCK_THREADS as u64)
        };
        let block = function.required_block.or(launch.block).filter(is_allowed);
        let Some(first) = footprint.first_access else {
            return Trace { block, ..Trace::default() };
        };
        let refusal = |cause| {
            let tally = Tally { unknown: Some(cause), ..Tally::default() };
            let accesses = vec![self.access(std::iter::once(first), None, None, tally)];
            Trace { block, accesses, ..Trace::default() }
        };
        let Some(threads) = block else { return refusal(Cause::Block { most_threads }) };
        let (Ok(ledger), calls) =
            launch::run(module, number, &footprint, launch, threads, patience)
        else {
            return refusal(Cause::Limit);
        };
        let mut tallies: Vec<_> = ledger.tallies.into_iter().collect();
        let order =
            |key: &Key| (key.spot, key.array, key.kind.map(|it| it.instruction().width_bytes));
        tallies.sort_by_key(|(key, _)| order(key));
        let access = |(Key { spot, kind, array }, mut tally): (Key, Tally)| {
            if ledger.is_cut_short {
                tally.doubt = Some(Cause::Limit);
            }
            self.access(calls.chain(spot), kind, array, tally)
        };
        let mut accesses: Vec<_> = tallies.into_iter().map(access).collect();
        accesses.sort_by_key(|access| access.ptx_line);
        let used = |(number, array): (usize, &Array)| ArrayUse {
            array: array.clone(),
            engines: ledger
                .engines
                .iter()
                .filter(|it| it.1.may_be_in(number))
                .map(|it| it.0)
                .collect(),
            has_strays: ledger.strays.iter().any(|stray| stray.may_be_in(number)),
        };
        Trace {
            block,
            arrays: footprint.arrays.iter().enumerate().map(used).collect(),
            accesses,
            constants: ledger
                .constants
                .iter()
                .map(|&it| module.variables[it].name.clone())
                .collect(),
            thread_axes: footprint
                .thread_axes
                .map(|is_read| is_read && function.required_block.is_none()),
        }
    }

    /// `chain` has the function and the statement of the instruction, and then of its callers.
    fn access(
        self,
        chain: impl Iterator<Item = (usize, usize)>,
        kind: Option<Kind>,
        array: Option<usize>,
        tally: Tally,
    ) -> Access {
        let functions = &self.module.functions;
        let chain: Vec<_> =
            chain.map(|(function, at)| &functions[function].statements[at]).collect();
        let places: Vec<_> = chain.iter().filter_map(|statement| statement.place).collect();
        let (frames, further_frames) = self.module.frames(&places);
        let (ptx_line, mnemonic) = (chain[0].line, chain[0].opcode.mnemonic.clone());
        let is_strided = matches!(chain[0].opcode.op, opcode::Op::Fragment(_));
        Access { frames, further_frames, ptx_line, mnemonic, is_strided, kind, array, tally }
    }
}

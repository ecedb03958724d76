//! The kernels that time one instruction by the clock of a saturated multiprocessor.
//!
//! Their addresses come from a table, since it is the banks that are on trial here and not the
//! layout. Each block writes the cycles of its [`TRIALS`], as 32-bit words.

use super::{Body, Kernel, Target, emit, shared_access};
use crate::gpu::mover::Threads;
use crate::hardware::banks::WAVEFRONT_BYTES;
use crate::hardware::{Instruction, Operation, WARP_LANES};

pub(in crate::gpu) const WARPS: usize = 8;
/// The first few also fill the caches.
pub(in crate::gpu) const TRIALS: usize = 8;
/// In one trial, each warp issues the instruction `ROUNDS * UNROLLED` times.
pub(in crate::gpu) const ROUNDS: usize = 64;
pub(in crate::gpu) const UNROLLED: usize = 8;
/// A load of this many follows each instruction. It keeps the banks the bottleneck, where otherwise
/// an instruction would take a cycle even for a phase with no active lane.
pub(in crate::gpu) const BALLAST_WAVEFRONTS: usize = 8;
/// How many different warp instructions one block of the `cp.async` kernel takes.
pub(in crate::gpu) const ASYNC_SLOTS: usize = WARPS * UNROLLED;
/// The address of a lane that takes no part.
pub(in crate::gpu) const INACTIVE: i32 = -1;

/// The kernel for an access of threads. It depends on the instruction alone, but for `cp.async`.
pub(in crate::gpu) fn timing(number: usize, mover: &Threads) -> Kernel {
    let instruction = mover.lanes.instruction;
    match instruction.operation {
        Operation::CpAsync { .. } => {
            let name = format!("time_cp_async_{number}");
            kernel(name, instruction, |body, block| body.time_async(mover, block))
        }
        _ => bank_timing(instruction),
    }
}

pub(in crate::gpu) fn bank_timing(instruction: Instruction) -> Kernel {
    let name = format!("time_{instruction}").replace(['.', ' '], "_");
    kernel(name, instruction, |body, block| body.time_banks(instruction, block))
}

fn kernel(name: String, instruction: Instruction, time: impl FnOnce(&mut Body, &str)) -> Kernel {
    let mut body = Body::default();
    body.line(".reg .b32 %base, %zero, %sum, %start;");
    body.line("cvt.u32.u64 %base, %memory;");
    body.line("// A zero that ptxas cannot see through.");
    body.line("mov.u32 %zero, %ctaid.y;");
    body.line("mov.u32 %sum, 0;");
    let block = body.compute("cvt.u64.u32", "%ctaid.x");
    time(&mut body, &block);
    body.into_kernel(name, WARPS * WARP_LANES, Target::of(instruction), false)
}

impl Body {
    /// The input has 32 addresses for each block, which all its warps use.
    fn time_banks(&mut self, instruction: Instruction, block: &str) {
        self.line(".reg .pred %active;");
        self.line(".reg .b32 %ballast;");
        let lane = self.compute("rem.u64", &format!("%thread, {WARP_LANES}"));
        let entry = self.compute("mad.lo.s64", &format!("{block}, {WARP_LANES}, {lane}"));
        emit!(self, "mad.lo.s64 {entry}, {entry}, 4, %input;");
        self.load_address(&entry, "%at", "%active");
        self.line("cvt.u32.u64 %word, %thread;");
        (0..4).for_each(|register| emit!(self, "mov.u32 %r{register}, %word;"));
        emit!(self, "rem.u32 %word, %word, {BALLAST_WAVEFRONTS};");
        emit!(self, "mad.lo.u32 %ballast, %word, {WAVEFRONT_BYTES}, %base;");
        let guard = if instruction.matrices().is_some() { "" } else { "@%active " };
        let round = |body: &mut Body, _: &str| {
            for _ in 0..UNROLLED {
                emit!(body, "{guard}{}", shared_access(instruction, "%at", ""));
                // ptxas drops a load that is not used, and merges those with equal addresses.
                body.line("xor.b32 %sum, %sum, %r0;");
                body.line("ld.volatile.shared.u32 %word, [%ballast];");
                body.line("xor.b32 %sum, %sum, %word;");
                body.line("add.u32 %at, %at, %zero;");
                body.line("add.u32 %ballast, %ballast, %zero;");
            }
        };
        self.trials(
            block,
            round,
            "ld.volatile.shared.u32 %word, [%base];\n    xor.b32 %sum, %sum, %word;",
        );
    }

    /// The input has a shared address and a place in the input itself for each lane of each slot.
    /// Each round reads the next of the source's replicas.
    fn time_async(&mut self, mover: &Threads, block: &str) {
        emit!(self, ".reg .pred %active<{UNROLLED}>;");
        emit!(self, ".reg .b32 %at<{UNROLLED}>;");
        let mut sources = Vec::new();
        for slot in 0..UNROLLED {
            let entry = self.compute("add.s64", &format!("%thread, {}", slot * WARPS * WARP_LANES));
            emit!(self, "mad.lo.s64 {entry}, {entry}, 8, %input;");
            self.load_address(&entry, &format!("%at{slot}"), &format!("%active{slot}"));
            let source = self.compute("ld.global.u32", &format!("[{entry}+4]"));
            emit!(self, "add.s64 {source}, {source}, %input;");
            sources.push(source);
        }
        let round = |body: &mut Body, number: &str| {
            let replica = body.strided(&mover.replicas(), number);
            for (slot, source) in sources.iter().enumerate() {
                let source = body.compute("add.s64", &format!("{source}, {replica}"));
                let copy = shared_access(mover.lanes.instruction, &format!("%at{slot}"), &source);
                emit!(body, "@%active{slot} {copy}");
                // With two copies to one place under way, the card fetches less than both.
                body.line("cp.async.commit_group;");
                emit!(body, "cp.async.wait_group {};", UNROLLED - 1);
            }
        };
        self.trials(block, round, "cp.async.wait_all;");
    }

    fn load_address(&mut self, entry: &str, address: &str, is_active: &str) {
        emit!(self, "ld.global.u32 {address}, [{entry}];");
        emit!(self, "setp.ne.s32 {is_active}, {address}, {INACTIVE};");
        emit!(self, "add.u32 {address}, {address}, %base;");
    }

    /// `drain` finishes only after all that the rounds issued.
    fn trials(&mut self, block: &str, round: impl FnOnce(&mut Body, &str), drain: &str) {
        self.repeat("0", TRIALS as i64, 1, |body, trial, next| {
            body.line("bar.sync 0;");
            body.line("mov.u32 %start, %clock;");
            body.repeat("0", ROUNDS as i64, 1, |body, number, _| round(body, number));
            body.line(drain);
            body.line("// This barrier waits for the loads, since it depends on their values.");
            body.line("and.b32 %word, %sum, %zero;");
            body.line("setp.ne.u32 %p, %word, 0;");
            body.line("bar.red.or.pred %p, 0, %p;");
            body.line("mov.u32 %word, %clock;");
            body.line("sub.u32 %word, %word, %start;");
            body.line("setp.ne.or.s64 %p, %thread, 0, %p;");
            emit!(body, "@%p bra {next};");
            let result = body.compute("mad.lo.s64", &format!("{block}, {TRIALS}, {trial}"));
            emit!(body, "mad.lo.s64 {result}, {result}, 4, %output;");
            emit!(body, "st.global.u32 [{result}], %word;");
        });
    }
}

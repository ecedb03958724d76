//! The kernel of one round: poison, write, take the image, read.
//!
//! Its output is the image of shared memory and then the reader's registers, or wgmma's products.
//! Each thread works out its addresses from its own number; the host sends data and descriptors.

use super::{Body, Kernel, Target, emit, operand, shared_access};
use crate::analysis::numbers;
use crate::atoms::{Major, Side};
use crate::gpu::mover::Threads;
use crate::gpu::plan::{Plan, Round};
use crate::gpu::tags::POISON_BYTE;
use crate::gpu::tma::{Bulk, ENTRY_BYTES};
use crate::hardware::{Operation, WARP_LANES};

/// A warpgroup. Fewer threads would also make the poisoning and the image slow.
const MIN_THREADS: usize = 128;

/// A wait for TMA traps after this many tries, in place of hanging the card.
const MAX_WAITS: i64 = 1 << 20;

pub(in crate::gpu) fn copy(plan: &Plan, round: &Round) -> Kernel {
    let Round { number, writer, reader, .. } = *round;
    let lanes = || [writer, reader].into_iter().filter_map(|mover| mover.access.lanes());
    let threads = lanes().map(|it| it.threads as usize).fold(MIN_THREADS, usize::max);
    let threads = threads.next_multiple_of(WARP_LANES);
    let mut target =
        lanes().map(|it| Target::of(it.instruction)).fold(Target::OLDEST, Target::with);
    let mut body = Body::default();

    body.line("// Poison shared memory.");
    body.for_each_word(plan.image_bytes, threads, |body, _| {
        emit!(body, "st.shared.u32 [%at], {:#x};", u32::from_le_bytes([POISON_BYTE; 4]));
    });
    if let Some(bulk) = writer.bulk() {
        target = target.with(body.copy_boxes(plan, bulk, writer.source_bytes()));
    } else if let Some(writer) = writer.threads() {
        body.line("bar.sync 0;");
        body.move_by_threads(plan, writer);
    }
    body.line("bar.sync 0;");
    body.line("// Take the image.");
    body.for_each_word(plan.image_bytes, threads, |body, byte| {
        let global = body.compute("add.s64", &format!("%output, {byte}"));
        body.line("ld.shared.u32 %word, [%at];");
        emit!(body, "st.global.u32 [{global}], %word;");
    });
    if let Some(reader) = reader.threads() {
        body.move_by_threads(plan, reader);
    } else if let Some((mma, major, descriptors)) = reader.descriptors() {
        let places = [writer.source_bytes() + writer.table().len(), plan.image_bytes];
        body.multiply_described(mma, major == Major::Mn, descriptors.len(), places);
        target = target.with(Target::of_mma(mma));
    }
    body.into_kernel(format!("copy_{number}"), threads, target, writer.bulk().is_some())
}

impl Body {
    /// Shares the first words of shared memory among the threads, with the address of each in `%at`.
    pub(super) fn for_each_word(
        &mut self,
        bytes: usize,
        threads: usize,
        inside: impl FnOnce(&mut Body, &str),
    ) {
        let first = self.compute("mul.lo.s64", "%thread, 4");
        self.repeat(&first, bytes as i64, 4 * threads as i64, |body, byte, _| {
            body.point_at(byte, 0);
            inside(body, byte);
        });
    }

    /// Sets `%at` to the shared address that lies `bytes + constant` into the image.
    fn point_at(&mut self, bytes: &str, constant: i64) {
        let address = self.compute("add.s64", &format!("%memory, {bytes}"));
        emit!(self, "add.s64 {address}, {address}, {constant};");
        emit!(self, "cvt.u32.u64 %at, {address};");
    }

    fn move_by_threads(&mut self, plan: &Plan, mover: &Threads) {
        let (access, tile) = (mover.lanes, &mover.access.tile);
        let bits = tile.element.bits();
        let (instruction, finished) = (access.instruction, self.label("finished"));
        let is_async = matches!(instruction.operation, Operation::CpAsync { .. });
        emit!(self, "// {} threads {} with {instruction}.", access.threads, mover.access.verb());
        self.leave_unless_below("%thread", access.threads, &finished);
        let first_slot = self.compute("rem.u64", &format!("%thread, {}", access.slots_per_step));
        self.repeat("0", access.steps, 1, |body, step, skip| {
            let slot = format!("{step}, {}, {first_slot}", access.slots_per_step);
            let slot = body.compute("mad.lo.s64", &slot);
            let index = body.index_of(&access.addressed, &slot, skip);
            for bound in &access.bounds {
                let coordinate = body.offset(&numbers(&bound.coordinate), &slot);
                body.leave_unless_below(&coordinate, bound.limit, skip);
            }
            let offset = body.offset(&tile.map, &index);
            let bytes = body.in_bytes(&offset, bits, tile.tensor.origin_bits());
            body.point_at(&bytes, plan.origin_bytes);

            let distance = match &mover.matrix {
                Some(matrix) => {
                    let offset = body.strided(&matrix.modes, &index);
                    body.in_bytes(&offset, bits, 0)
                }
                None => {
                    let place = format!("{step}, {}, %thread", access.threads);
                    let place = body.compute("mad.lo.s64", &place);
                    body.compute("mul.lo.s64", &format!("{place}, {}", mover.register_bytes()))
                }
            };
            let buffer = if access.side == Side::Source { "%output" } else { "%input" };
            let global = body.compute("add.s64", &format!("{buffer}, {distance}"));
            let (kind, registers) = operand(mover.register_bytes());
            if access.side == Side::Destination && !is_async {
                emit!(body, "ld.global.{kind} {registers}, [{global}];");
            }
            body.line(&shared_access(instruction, "%at", &global));
            if access.side == Side::Source {
                emit!(body, "st.global.{kind} [{global}+{}], {registers};", plan.image_bytes);
            }
        });
        if is_async {
            self.line("cp.async.wait_all;");
        }
        emit!(self, "{finished}:");
    }

    /// The transfers lie at `table_bytes` in the input. Returns what its instructions need.
    fn copy_boxes(&mut self, plan: &Plan, bulk: &Bulk, table_bytes: usize) -> Target {
        // For sm_120, ptxas turns a load to a cluster's memory into a call into the driver.
        let (space, target) =
            if plan.sm >= 120 { ("cta", Target::TMA_TO_BLOCK) } else { ("cluster", Target::TMA) };
        let [ready, issued, arrived] = ["ready", "issued", "arrived"].map(|name| self.label(name));
        let (count, box_bytes) = (bulk.transfers.len() as i64, bulk.map.box_bytes());
        emit!(self, "// TMA copies {count} x {box_bytes} bytes, {}.", bulk.map.mode);
        let rank = bulk.map.extents.len();
        emit!(self, ".reg .b32 %barrier, %coordinate<{rank}>;");
        self.point_at("0", plan.image_bytes as i64);
        self.line("mov.u32 %barrier, %at;");
        self.leave_unless_below("%thread", 1, &ready);
        self.line("mbarrier.init.shared::cta.b64 [%barrier], 1;");
        emit!(self, "{ready}:");
        self.line("// The engine must see the poison and the barrier before it writes.");
        self.line("fence.proxy.async.shared::cta;");
        self.line("bar.sync 0;");
        self.leave_unless_below("%thread", 1, &issued);
        emit!(
            self,
            "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%barrier], {};",
            count * box_bytes
        );
        let map = self.compute("mov.b64", "map");
        emit!(self, "cvta.param.u64 {map}, {map};");
        self.repeat("0", count, 1, |body, number, _| {
            let entry = body.compute("mad.lo.s64", &format!("{number}, {ENTRY_BYTES}, %input"));
            let shared = body.compute("ld.global.s32", &format!("[{entry}+{table_bytes}]"));
            body.point_at(&shared, plan.origin_bytes);
            let coordinates: Vec<_> = (0..rank).map(|at| format!("%coordinate{at}")).collect();
            for (word, coordinate) in (1..).zip(&coordinates) {
                emit!(body, "ld.global.u32 {coordinate}, [{entry}+{}];", table_bytes + 4 * word);
            }
            emit!(
                body,
                "cp.async.bulk.tensor.{rank}d.shared::{space}.global.mbarrier::complete_tx::bytes \
                 [%at], [{map}, {{{}}}], [%barrier];",
                coordinates.join(", ")
            );
        });
        emit!(self, "{issued}:");
        self.line("bar.sync 0;");
        self.repeat("0", MAX_WAITS, 1, |body, _, _| {
            body.line("mbarrier.try_wait.parity.shared::cta.b64 %p, [%barrier], 0;");
            emit!(body, "@%p bra {arrived};");
        });
        self.line("trap;");
        emit!(self, "{arrived}:");
        target
    }
}

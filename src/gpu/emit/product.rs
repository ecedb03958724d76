//! The tensor core's part of a round: each block of the tile times each selector.

use super::{Body, Kernel, Target, emit};
use crate::atoms::Operand;
use crate::gpu::descriptor;
use crate::gpu::mma::Mma;

/// Block `b` of the grid multiplies fragment `b`. The input has the selectors, then the fragments.
pub(in crate::gpu) fn multiply(mma: Mma) -> Kernel {
    let mut body = Body::default();
    let (known, selector_bytes) = (mma.known(), mma.bytes(mma.known()));
    let all_selectors = mma.selector_count() * selector_bytes;
    body.declare_fragments(mma);
    let block = body.compute("cvt.u64.u32", "%ctaid.x");
    let own = body.compute("mad.lo.s64", &format!("{block}, {}, %input", mma.bytes(mma.tested)));
    body.load_fragment(mma, mma.tested, &own, all_selectors);
    if mma.is_warpgroup() {
        body.line("// wgmma takes B from shared memory.");
        body.for_each_word(all_selectors, mma.threads(), |body, byte| {
            let global = body.compute("add.s64", &format!("%input, {byte}"));
            emit!(body, "ld.global.u32 %word, [{global}];");
            body.line("st.shared.u32 [%at], %word;");
        });
        body.line("fence.proxy.async.shared::cta;");
        body.line("bar.sync 0;");
    }
    let sums = body.compute("mad.lo.s64", &format!("{block}, {}, %output", mma.product_bytes()));
    body.repeat("0", mma.selector_count() as i64, 1, |body, number, _| {
        let start = body.compute("mul.lo.s64", &format!("{number}, {selector_bytes}"));
        if mma.is_warpgroup() {
            let packed = descriptor::of_selector(mma);
            let descriptor = body.compute("shr.u64", &format!("{start}, 4"));
            emit!(body, "add.s64 {descriptor}, {descriptor}, {packed:#x};");
            body.wgmma(mma, &descriptor, false);
        } else {
            let selector = body.compute("add.s64", &format!("%input, {start}"));
            body.load_fragment(mma, known, &selector, 0);
            body.mma_sync(mma);
        }
        let sums = format!("{number}, {}, {sums}", mma.bytes(Operand::C));
        let sums = body.compute("mad.lo.s64", &sums);
        body.store_sums(mma, &sums, 0);
    });
    let name = format!("multiply_{}_of_{mma}", mma.tested).replace('.', "_");
    body.into_kernel(name, mma.threads(), Target::of_mma(mma), false)
}

/// How many registers a thread has of an operand, and their bytes.
fn registers(mma: Mma, operand: Operand) -> (usize, usize) {
    let bytes = mma.number.sum().bits / 8;
    (mma.bytes(operand) / mma.threads() / bytes, bytes)
}

fn list(mma: Mma, operand: Operand) -> String {
    let names: Vec<_> =
        (0..registers(mma, operand).0).map(|at| format!("%{operand}{at}")).collect();
    format!("{{{}}}", names.join(", "))
}

/// Single bits are multiplied with AND.
fn operation(mma: Mma) -> &'static str {
    if mma.number.bits == 1 { ".and.popc" } else { "" }
}

impl Body {
    /// One warpgroup multiplies the selectors by what each of `count` descriptors describes. The
    /// selectors and then the descriptors lie at `input_bytes`, and the sums go to `output_bytes`.
    pub(super) fn multiply_described(
        &mut self,
        mma: Mma,
        is_transposed: bool,
        count: usize,
        [input_bytes, output_bytes]: [usize; 2],
    ) {
        let finished = self.label("finished");
        emit!(self, "// {count} x {mma} take the tile as B.");
        self.line("fence.proxy.async.shared::cta;");
        self.line("bar.sync 0;");
        self.leave_unless_below("%thread", mma.threads() as i64, &finished);
        self.declare_fragments(mma);
        let (selectors, selector_bytes) = (mma.selector_count(), mma.bytes(Operand::A));
        let table = input_bytes + selectors * selector_bytes;
        self.repeat("0", count as i64, 1, |body, number, _| {
            let entry = body.compute("mad.lo.s64", &format!("{number}, 8, %input"));
            let descriptor = body.compute("ld.global.u64", &format!("[{entry}+{table}]"));
            let sums = format!("{number}, {}, %output", mma.product_bytes());
            let sums = body.compute("mad.lo.s64", &sums);
            for at in 0..selectors {
                body.load_fragment(mma, Operand::A, "%input", input_bytes + at * selector_bytes);
                body.wgmma(mma, &descriptor, is_transposed);
                body.store_sums(mma, &sums, output_bytes + at * mma.bytes(Operand::C));
            }
        });
        emit!(self, "{finished}:");
    }

    fn declare_fragments(&mut self, mma: Mma) {
        let in_registers = |operand: &Operand| *operand != Operand::B || !mma.is_warpgroup();
        for operand in Operand::ALL.into_iter().filter(in_registers) {
            let (count, bytes) = registers(mma, operand);
            emit!(self, ".reg .b{} %{operand}<{count}>;", 8 * bytes);
        }
    }

    /// Hands `access` each register of an operand, its type, and its address behind `base`.
    fn for_each_register(
        &mut self,
        mma: Mma,
        operand: Operand,
        (base, constant): (&str, usize),
        access: fn(&str, &str, &str) -> String,
    ) {
        let (count, bytes) = registers(mma, operand);
        let own = self.compute("mad.lo.s64", &format!("%thread, {}, {base}", count * bytes));
        for at in 0..count {
            let address = format!("[{own}+{}]", constant + at * bytes);
            self.line(&access(&format!("%{operand}{at}"), &format!("b{}", 8 * bytes), &address));
        }
    }

    fn load_fragment(&mut self, mma: Mma, operand: Operand, base: &str, constant: usize) {
        self.for_each_register(mma, operand, (base, constant), |register, kind, address| {
            format!("ld.global.{kind} {register}, {address};")
        });
    }

    fn store_sums(&mut self, mma: Mma, base: &str, constant: usize) {
        self.for_each_register(mma, Operand::C, (base, constant), |register, kind, address| {
            format!("st.global.{kind} {address}, {register};")
        });
    }

    fn clear_sums(&mut self, mma: Mma) {
        let (count, bytes) = registers(mma, Operand::C);
        (0..count).for_each(|at| emit!(self, "mov.b{} %C{at}, 0;", 8 * bytes));
    }

    fn mma_sync(&mut self, mma: Mma) {
        let ([m, n, k], input, sum) = (mma.shape_mnk, mma.number.name, mma.number.sum().name);
        let [a, b, c] = Operand::ALL.map(|operand| list(mma, operand));
        let of_bits = operation(mma);
        self.clear_sums(mma);
        emit!(
            self,
            "mma.sync.aligned.m{m}n{n}k{k}.row.col.{sum}.{input}.{input}.{sum}{of_bits} \
             {c}, {a}, {b}, {c};"
        );
    }

    /// `descriptor` is a register, whose start counts from the start of shared memory.
    fn wgmma(&mut self, mma: Mma, descriptor: &str, is_transposed: bool) {
        let ([m, n, k], input, sum) = (mma.shape_mnk, mma.number.name, mma.number.sum().name);
        let base = self.compute("shr.u64", "%memory, 4");
        let b = self.compute("add.s64", &format!("{descriptor}, {base}"));
        let [a, c] = [Operand::A, Operand::C].map(|operand| list(mma, operand));
        let of_bits = operation(mma);
        let mut settings = if mma.number.is_float() { ", 1, 1" } else { "" }.to_owned();
        if mma.number.bits == 16 {
            settings += if is_transposed { ", 1" } else { ", 0" };
        }
        self.clear_sums(mma);
        self.line("wgmma.fence.sync.aligned;");
        emit!(
            self,
            "wgmma.mma_async.sync.aligned.m{m}n{n}k{k}.{sum}.{input}.{input}{of_bits} \
             {c}, {a}, {b}, 1{settings};"
        );
        self.line("wgmma.commit_group.sync.aligned;");
        self.line("wgmma.wait_group.sync.aligned 0;");
    }
}

//! Kernels as PTX text. Nothing here touches a driver.

mod address;
mod copy;
mod product;
mod timing;

pub(super) use copy::copy;
pub(super) use product::multiply;
pub(super) use timing::{
    ASYNC_SLOTS, BALLAST_WAVEFRONTS, INACTIVE, ROUNDS, TRIALS, UNROLLED, WARPS, bank_timing, timing,
};

use super::mma::Mma;
use super::plan::BASE_ALIGNMENT_BYTES;
use crate::hardware::{Arch, Instruction, Operation};

/// The oldest card and the oldest PTX that have an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Target {
    sm: u32,
    version: (u32, u32),
    /// Whether it is for this generation alone, as `sm_90a` is.
    is_specific: bool,
}

impl Target {
    const OLDEST: Target = Target::new(50, (6, 0));
    const TMA: Target = Target::new(Arch::TMA.sm, (8, 0));
    const TMA_TO_BLOCK: Target = Target::new(Arch::TMA.sm, (8, 6));

    const fn new(sm: u32, version: (u32, u32)) -> Target {
        Target { sm, version, is_specific: false }
    }

    /// What has the instructions of both.
    fn with(self, other: Target) -> Target {
        Target {
            sm: self.sm.max(other.sm),
            version: self.version.max(other.version),
            is_specific: self.is_specific || other.is_specific,
        }
    }

    fn of_mma(mma: Mma) -> Target {
        let version = match mma.oldest_sm() {
            75 => (6, 5),
            80 => (7, 1),
            89 => (8, 4),
            _ => (8, 0),
        };
        Target { is_specific: mma.is_warpgroup(), ..Target::new(mma.oldest_sm(), version) }
    }

    fn of(instruction: Instruction) -> Target {
        let version = match instruction.operation {
            Operation::Load | Operation::Store => return Target::OLDEST,
            Operation::Matrix { store: false, .. } => (6, 5),
            Operation::CpAsync { .. } => (7, 4),
            Operation::Matrix { store: true, .. } => (7, 8),
            Operation::ByteMatrix { .. } => (8, 6),
        };
        Target::new(Arch::oldest_with(instruction).sm, version)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Kernel {
    pub name: String,
    /// The size of its block.
    pub threads: usize,
    target: Target,
    text: String,
}

/// A file of PTX for the oldest card that runs all of `kernels`.
pub(super) fn module(kernels: &[Kernel]) -> String {
    let Target { sm, version: (major, minor), is_specific } =
        kernels.iter().map(|kernel| kernel.target).fold(Target::OLDEST, Target::with);
    let sm = format!("{sm}{}", if is_specific { "a" } else { "" });
    let header = format!(
        "// Written by cute-viz.\n.version {major}.{minor}\n.target sm_{sm}\n.address_size 64\n\n\
         .extern .shared .align {BASE_ALIGNMENT_BYTES} .b8 memory[];\n"
    );
    kernels.iter().fold(header, |module, kernel| module + "\n" + &kernel.text)
}

/// Appends a formatted line to a [`Body`].
macro_rules! emit {
    ($body:expr, $($format:tt)*) => { $body.line(&format!($($format)*)) };
}
use emit;

/// The instructions of a kernel, as they are being written.
///
/// They may use `%input` and `%output`, the buffers; `%memory`, the start of shared memory;
/// `%thread`; the data registers `%r0` to `%r3`; and as scratch `%at`, `%word` and `%p`.
#[derive(Default)]
struct Body {
    text: String,
    /// Declarations of constants in global memory.
    tables: String,
    temporaries: usize,
    labels: usize,
}

impl Body {
    fn line(&mut self, line: &str) {
        self.text += if line.ends_with(':') { "" } else { "    " };
        self.text += line;
        self.text += "\n";
    }

    /// A fresh 64-bit register with the result of one operation.
    fn compute(&mut self, operation: &str, operands: &str) -> String {
        let register = format!("%x{}", self.temporaries);
        self.temporaries += 1;
        emit!(self, "{operation} {register}, {operands};");
        register
    }

    fn label(&mut self, name: &str) -> String {
        self.labels += 1;
        format!("{name}_{}", self.labels)
    }

    /// Repeats `inside` for a counter from `start` to below `end`. It gets the counter and a label
    /// that skips to the next turn.
    fn repeat(
        &mut self,
        start: &str,
        end: i64,
        step: i64,
        inside: impl FnOnce(&mut Body, &str, &str),
    ) {
        let [again, next, done] = ["again", "next", "done"].map(|name| self.label(name));
        let counter = self.compute("mov.s64", start);
        emit!(self, "{again}:");
        self.line(".pragma \"nounroll\";");
        self.leave_unless_below(&counter, end, &done);
        inside(self, &counter, &next);
        emit!(self, "{next}:");
        emit!(self, "add.s64 {counter}, {counter}, {step};");
        emit!(self, "bra {again};");
        emit!(self, "{done}:");
    }

    fn leave_unless_below(&mut self, value: &str, limit: i64, label: &str) {
        emit!(self, "setp.ge.s64 %p, {value}, {limit};");
        emit!(self, "@%p bra {label};");
    }

    fn into_kernel(self, name: String, threads: usize, target: Target, has_map: bool) -> Kernel {
        let map = if has_map { ", .param .align 64 .b8 map[128]" } else { "" };
        let Body { text, tables, temporaries, .. } = self;
        let text = format!(
            ".visible .entry {name}(.param .u64 input, .param .u64 output{map})
.maxntid {threads}
{{
    .reg .pred %p;
    .reg .b32 %at, %word, %r<4>;
    .reg .b64 %input, %output, %memory, %thread, %x<{temporaries}>;
{tables}    ld.param.u64 %input, [input];
    ld.param.u64 %output, [output];
    cvta.to.global.u64 %input, %input;
    cvta.to.global.u64 %output, %output;
    mov.u64 %memory, memory;
    cvt.u64.u32 %thread, %tid.x;
{text}    ret;
}}
"
        );
        Kernel { name, threads, target, text }
    }
}

/// The type and the list of data registers of a load or a store of this many bytes.
fn operand(bytes: usize) -> (&'static str, &'static str) {
    match bytes {
        1 => ("u8", "%r0"),
        2 => ("u16", "%r0"),
        4 => ("u32", "{%r0}"),
        8 => ("v2.u32", "{%r0, %r1}"),
        _ => ("v4.u32", "{%r0, %r1, %r2, %r3}"),
    }
}

/// `instruction` between the shared address `at` and the data registers, or for `cp.async` the
/// address `global`.
fn shared_access(instruction: Instruction, at: &str, global: &str) -> String {
    let bytes = instruction.width_bytes;
    let (kind, registers) = operand(bytes as usize);
    match instruction.operation {
        // Without `volatile`, ptxas narrows and merges accesses.
        Operation::Load => format!("ld.volatile.shared.{kind} {registers}, [{at}];"),
        Operation::Store => format!("st.volatile.shared.{kind} [{at}], {registers};"),
        Operation::CpAsync { bypasses_l1 } => {
            let cache = if bypasses_l1 { "cg" } else { "ca" };
            format!("cp.async.{cache}.shared.global.L2::128B [{at}], [{global}], {bytes};")
        }
        Operation::ByteMatrix { .. } => unreachable!("it is refused before a kernel is written"),
        Operation::Matrix { store, matrices, transposed } => {
            let (trans, registers) =
                (if transposed { ".trans" } else { "" }, operand(4 * matrices).1);
            let form = format!("matrix.sync.aligned.m8n8.x{matrices}{trans}.shared.b16");
            if store {
                format!("st{form} [{at}], {registers};")
            } else {
                format!("ld{form} {registers}, [{at}];")
            }
        }
    }
}

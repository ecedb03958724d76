//! Copy operations: the instruction of each, and which thread holds which bit (`Copy_Traits`).

use std::fmt;
use std::sync::{Arc, LazyLock};

use crate::algebra::Layout;
use crate::atoms::{
    Listing, OpName, Result, TemplateArg, Tma, TmaOp, TmemCopy, TmemTransfer, thread_values,
};
use crate::hardware::ByteMatrix;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Source,
    Destination,
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if *self == Side::Source { "source" } else { "destination" })
    }
}

/// What the hardware does for one call of a copy operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CopyInstruction {
    /// An ordinary load and store.
    Plain { bits: i64 },
    /// Ordinary loads and stores, as wide as the two layouts allow.
    AutoVectorizing { assumed_alignment_bits: i64 },
    /// Known only by its printed layouts. With `plain_bits` it is a load and a store, or `cp.async`.
    Unstated { plain_bits: Option<i64> },
    /// From global to shared memory: `.cg` if it bypasses L1, else `.ca`.
    CpAsync { bytes: i64, bypasses_l1: bool, zero_fill: bool },
    /// `ldmatrix` or `stmatrix` of 8x8 matrices of 16 bits. Shared memory is on the side `memory`.
    Matrix { memory: Side, matrices: i64, transposed: bool },
    /// SM100's forms of those for bytes, in which the first `rows` lanes each address 16 bytes.
    ByteMatrix { memory: Side, form: ByteMatrix, rows: i64 },
    /// SM100's 256-bit access to global memory.
    Global256 { memory: Side },
    /// To or from tensor memory.
    Tmem(TmemCopy),
    /// An exchange between a warp's registers.
    RegisterOnly,
    /// A box between global and shared memory.
    Tma(TmaOp),
}

/// One side of an operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Port {
    /// From (thread, bit) to the bit's place in the data.
    pub bits: Layout,
    /// The width of one register or memory operand, whose bits must be adjacent.
    pub unit_bits: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CopyOp {
    pub name: OpName,
    pub instruction: CopyInstruction,
    pub ptx: String,
    pub architecture: &'static str,
    pub(in crate::atoms) source: Port,
    pub(in crate::atoms) destination: Port,
    /// The side whose values a tiled copy's thread-value layout describes.
    pub reference: Side,
    /// The descriptor of a TMA operation, once it has one.
    pub tma: Option<Arc<Tma>>,
}

/// For an alignment that the compiler works out from the pointer and from all threads' strides.
pub(super) const NOT_ASSUMED: i64 = 0;

/// The form of a `cp.async`.
#[derive(Clone, Copy)]
struct Async {
    bypasses_l1: bool,
    zero_fill: bool,
}

/// The operations whose template arguments give their width.
const SIZED: [(&str, Option<Async>); 5] = [
    ("UniversalCopy", None),
    ("SM80_CP_ASYNC_CACHEALWAYS", Some(Async { bypasses_l1: false, zero_fill: false })),
    ("SM80_CP_ASYNC_CACHEGLOBAL", Some(Async { bypasses_l1: true, zero_fill: false })),
    ("SM80_CP_ASYNC_CACHEALWAYS_ZFILL", Some(Async { bypasses_l1: false, zero_fill: true })),
    ("SM80_CP_ASYNC_CACHEGLOBAL_ZFILL", Some(Async { bypasses_l1: true, zero_fill: true })),
];
const SIZED_PARAMETERS: &str = "Source[, Destination]";
const ASSUMING: &str = "AutoVectorizingCopyWithAssumedAlignment";

impl CopyOp {
    /// Nothing unless it chooses its width by the tensors.
    pub fn assumed_alignment_bits(&self) -> Option<i64> {
        match self.instruction {
            CopyInstruction::AutoVectorizing { assumed_alignment_bits } => {
                Some(assumed_alignment_bits)
            }
            _ => None,
        }
    }

    /// The operation of this name, or `None` if no copy operation has it.
    pub fn named(name: &str, args: &[TemplateArg]) -> Option<Result<CopyOp>> {
        let name = OpName::new(name, args);
        if let Some(&(_, form)) = SIZED.iter().find(|(own, _)| *own == name.name) {
            return Some(sized(name, form));
        }
        if name.name == ASSUMING {
            return Some(match args {
                [] => Ok(auto_vectorizing(name, 128)),
                &[TemplateArg::Int(bits @ (8 | 16 | 32 | 64 | 128))] => {
                    Ok(auto_vectorizing(name, bits))
                }
                [TemplateArg::Int(_)] => Err(name.refuse("the bits must be 8, 16, 32, 64 or 128")),
                _ => Err(name.wrong_arguments("Bits")),
            });
        }
        if let Some(copy) = TmemCopy::named(&name.name) {
            return Some(name.require_no_arguments().map(|()| copy.op()));
        }
        if let Some(op) = TmemTransfer::reducing(&name.name) {
            return Some(name.require_no_arguments().map(|()| op));
        }
        // The reader asks this of every name that a file does not declare.
        static UNTEMPLATED: LazyLock<Vec<CopyOp>> = LazyLock::new(untemplated);
        let op = UNTEMPLATED.iter().find(|op| op.name.name == name.name)?.clone();
        Some(name.require_no_arguments().map(|()| op))
    }

    pub fn listings() -> Vec<Listing> {
        let listing = |op: CopyOp, parameters: &str| Listing {
            name: op.name.name,
            parameters: parameters.to_owned(),
            instruction: op.ptx,
            architecture: op.architecture,
        };
        let widest = [TemplateArg::Type(crate::atoms::element("uint128_t"))];
        let templates =
            SIZED.iter().filter_map(|&(name, form)| sized(OpName::new(name, &widest), form).ok());
        let mut listings: Vec<_> = templates.map(|op| listing(op, SIZED_PARAMETERS)).collect();
        listings.push(listing(auto_vectorizing(OpName::new(ASSUMING, &[]), 128), "Bits"));
        listings.extend(untemplated().into_iter().map(|op| listing(op, "")));
        listings.extend(TmemCopy::all().map(|copy| listing(copy.op(), "")));
        listings
    }

    /// `ldmatrix` if memory is the source, else `stmatrix`.
    pub fn matrix(memory: Side, matrices: i64, transposed: bool) -> CopyOp {
        let (generation, mnemonic, verb, architecture) = match memory {
            Side::Source => (75, "LDSM", "ld", "sm_75"),
            Side::Destination => (90, "STSM", "st", "sm_90"),
        };
        let (name, trans, held) = if transposed {
            let name = format!("SM{generation}_U16x{}_{mnemonic}_T", 2 * matrices);
            (name, ".trans", registers(&[(4, 256), (8, 16)], &[(16, 1), (2, 128)], matrices))
        } else {
            let name = format!("SM{generation}_U32x{matrices}_{mnemonic}_N");
            (name, "", registers(&[(32, 32)], &[(32, 1)], matrices))
        };
        let ptx = format!("{verb}matrix.sync.aligned.x{matrices}{trans}.m8n8.shared.b16");
        let instruction = CopyInstruction::Matrix { memory, matrices, transposed };
        let ports = [rows(&[(8 * matrices, 128)]), held];
        with_registers((name, ptx, architecture), instruction, memory, ports)
    }

    /// What `copy` uses if it is given no atom.
    pub fn automatic(assumed_alignment_bits: i64) -> CopyOp {
        let name = OpName::new(ASSUMING, &[TemplateArg::Int(assumed_alignment_bits)]);
        auto_vectorizing(name, assumed_alignment_bits)
    }

    /// The Python DSL's `ldmatrix` of 16x16 bytes. C++ has it only with the lanes and the registers
    /// rearranged.
    pub fn square_byte_matrices(count: i64) -> CopyOp {
        let ptx = format!("ldmatrix.sync.aligned.m16n16.x{count}.trans.shared.b8");
        let register = [(8, 1), (4, 128), (2, 64), (count, 2048)];
        let held = registers(&[(4, 512), (8, 8)], &register[..2 + count as usize], 1);
        let instruction = CopyInstruction::ByteMatrix {
            memory: Side::Source,
            form: ByteMatrix::Load,
            rows: 16 * count,
        };
        let names = (format!("LdMatrix16x16x8bOp(True, {count})"), ptx, "sm_100a");
        with_registers(names, instruction, Side::Source, [rows(&[(16 * count, 128)]), held])
    }

    /// The Python DSL's `CopyUniversalOp` with no width.
    pub fn widest_aligned() -> CopyOp {
        let instruction = CopyInstruction::AutoVectorizing { assumed_alignment_bits: NOT_ASSUMED };
        CopyOp { instruction, ..auto_vectorizing(OpName::new("AutoVectorizingCopy", &[]), 128) }
    }

    pub fn port(&self, side: Side) -> &Port {
        match side {
            Side::Source => &self.source,
            Side::Destination => &self.destination,
        }
    }

    /// CuTe's `ThrID`.
    pub fn threads(&self) -> Layout {
        let threads = self.source.bits.0.modes()[0].leaves();
        let count = threads.iter().map(|mode| mode.extent.value()).product();
        Layout::fixed(count, i64::from(count > 1))
    }
}

impl fmt::Display for CopyOp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.name.fmt(f)
    }
}

/// One thread's `bits`, in units of `unit_bits`.
fn one_thread(bits: i64, unit_bits: i64) -> Port {
    Port { bits: thread_values(&[(1, 0)], &[(bits, i64::from(bits > 1))]), unit_bits }
}

fn auto_vectorizing(name: OpName, assumed_alignment_bits: i64) -> CopyOp {
    CopyOp {
        name,
        instruction: CopyInstruction::AutoVectorizing { assumed_alignment_bits },
        ptx: "ld, st".into(),
        architecture: "any",
        source: one_thread(1, assumed_alignment_bits),
        destination: one_thread(1, assumed_alignment_bits),
        reference: Side::Source,
        tma: None,
    }
}

fn sized(name: OpName, form: Option<Async>) -> Result<CopyOp> {
    let (bits, written_bits) = match &name.args[..] {
        [TemplateArg::Type(both)] => (both.bits(), both.bits()),
        [TemplateArg::Type(from), TemplateArg::Type(to)] => (from.bits(), to.bits()),
        _ => return Err(name.wrong_arguments(SIZED_PARAMETERS)),
    };
    let (instruction, ptx, architecture) = if let Some(Async { bypasses_l1, zero_fill }) = form {
        name.require(bits == written_bits, "cp.async reads and writes the same width")?;
        if bypasses_l1 {
            name.require(bits == 128, "cp.async.cg moves 16 bytes")?;
        } else {
            name.require([32, 64, 128].contains(&bits), "it moves 4, 8 or 16 bytes")?;
        }
        let cache = if bypasses_l1 { "cg" } else { "ca" };
        let instruction = CopyInstruction::CpAsync { bytes: bits / 8, bypasses_l1, zero_fill };
        (instruction, format!("cp.async.{cache}.shared.global.L2::128B"), "sm_80")
    } else {
        (CopyInstruction::Plain { bits }, "ld, st".into(), "any")
    };
    let (source, destination) = (one_thread(bits, bits), one_thread(written_bits, written_bits));
    Ok(CopyOp {
        name,
        instruction,
        ptx,
        architecture,
        source,
        destination,
        reference: Side::Source,
        tma: None,
    })
}

/// An operation between memory, on the side `memory`, and registers.
fn with_registers(
    (name, ptx, architecture): (String, String, &'static str),
    instruction: CopyInstruction,
    memory: Side,
    [in_memory, in_registers]: [Port; 2],
) -> CopyOp {
    let (source, destination, reference) = match memory {
        Side::Source => (in_memory, in_registers, Side::Destination),
        Side::Destination => (in_registers, in_memory, Side::Source),
    };
    let name = OpName::new(&name, &[]);
    CopyOp { name, instruction, ptx, architecture, source, destination, reference, tma: None }
}

/// The lanes of `lanes` each address 16 bytes, and the others repeat them.
fn rows(lanes: &[(i64, i64)]) -> Port {
    let count: i64 = lanes.iter().map(|(extent, _)| extent).product();
    let idle = (count < 32).then_some((32 / count, 0));
    let lanes: Vec<_> = lanes.iter().copied().chain(idle).collect();
    Port { bits: thread_values(&lanes, &[(128, 1)]), unit_bits: 128 }
}

/// `count` registers a lane, each laid out as `register`.
fn registers(lanes: &[(i64, i64)], register: &[(i64, i64)], count: i64) -> Port {
    let repeats = (count > 1).then_some((count, 1024));
    let bits: Vec<_> = register.iter().copied().chain(repeats).collect();
    Port { bits: thread_values(lanes, &bits), unit_bits: 32 }
}

pub(super) fn untemplated() -> Vec<CopyOp> {
    let mut ops = vec![
        auto_vectorizing(OpName::new("AutoVectorizingCopy", &[]), 128),
        auto_vectorizing(OpName::new("DefaultCopy", &[]), 8),
    ];
    ops.extend(register_exchanges());
    for memory in [Side::Source, Side::Destination] {
        for transposed in [false, true] {
            ops.extend([1, 2, 4].map(|matrices| CopyOp::matrix(memory, matrices, transposed)));
        }
    }
    ops.extend(byte_matrices());
    ops.extend(TmaOp::ALL.map(TmaOp::bare));
    for (memory, verb, ptx) in [(Side::Source, "LOAD", "ld"), (Side::Destination, "STORE", "st")] {
        let name = format!("SM100_{verb}_256bit_CACHE_NOALLOCATION");
        let names = (name, format!("{ptx}.global.L1::no_allocate.v8.f32"), "sm_100");
        let ports = [one_thread(256, 256), one_thread(256, 32)];
        ops.push(with_registers(names, CopyInstruction::Global256 { memory }, memory, ports));
    }
    ops
}

fn byte_matrices() -> Vec<CopyOp> {
    let mut ops = Vec::new();
    let mut add = |name, ptx, form, count: i64, ports| {
        let memory = if form == ByteMatrix::Store { Side::Destination } else { Side::Source };
        let instruction = CopyInstruction::ByteMatrix { memory, form, rows: 8 * count };
        ops.push(with_registers((name, ptx, "sm_100a"), instruction, memory, ports));
    };
    let transposed = |count| registers(&[(4, 256), (8, 8)], &[(8, 1), (2, 128), (2, 64)], count);
    let interleaved = [(2, 128), (2, 1024), (4, 256), (2, 2048)];
    for (count, lanes) in [(2, &interleaved[..3]), (4, &interleaved[..])] {
        let ptx = format!("ldmatrix.sync.aligned.m16n16.x{}.trans.shared.b8", count / 2);
        let ports = [rows(lanes), transposed(count)];
        add(format!("SM100_U8x{}_LDSM_T", 4 * count), ptx, ByteMatrix::Load, count, ports);
    }
    for count in [1, 2, 4] {
        for (bits, padding) in [(4, 64), (6, 32)] {
            let ptx =
                format!("ldmatrix.sync.aligned.m8n16.x{count}.shared.b8x16.b{bits}x16_p{padding}");
            let ports = [rows(&[(8 * count, 128)]), registers(&[(32, 32)], &[(32, 1)], count)];
            add(
                format!("SM100_SU{bits}_DU8x16_x{count}_LDSM_N"),
                ptx,
                ByteMatrix::Unpack { bits },
                count,
                ports,
            );
        }
    }
    for count in [1, 2, 4] {
        let ptx = format!("stmatrix.sync.aligned.m16n8.x{count}.trans.shared.b8");
        let ports = [rows(&[(8 * count, 128)]), transposed(count)];
        add(format!("SM100_U8x{}_STSM_T", 4 * count), ptx, ByteMatrix::Store, count, ports);
    }
    ops
}

fn register_exchanges() -> [CopyOp; 3] {
    let exchange = |name, ptx: &str, architecture, bits, after| CopyOp {
        name: OpName::new(name, &[]),
        instruction: CopyInstruction::RegisterOnly,
        ptx: ptx.into(),
        architecture,
        source: registers(&[(32, bits)], &[(bits, 1)], 1),
        destination: after,
        reference: Side::Source,
        tma: None,
    };
    let neighbours = registers(&[(2, 32), (16, 128)], &[(32, 1), (2, 64)], 1);
    let four_apart = registers(&[(4, 64), (2, 32), (4, 512)], &[(32, 1), (2, 256)], 1);
    let in_place = registers(&[(32, 32)], &[(32, 1)], 1);
    let movmatrix = "movmatrix.sync.aligned.m8n8.trans.b16";
    [
        exchange("SM50_Shuffle_U32_2x2Trans_XOR1", "shfl.sync.bfly.b32", "sm_50", 64, neighbours),
        exchange("SM50_Shuffle_U32_2x2Trans_XOR4", "shfl.sync.bfly.b32", "sm_50", 64, four_apart),
        exchange("SM75_U32x1_MOVM_T", movmatrix, "sm_75", 32, in_place),
    ]
}

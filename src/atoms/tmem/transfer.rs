//! `tcgen05.ld` and `tcgen05.st`, which move a few lanes of tensor memory to or from a warp.

use super::{TMEM_COLUMN_BITS, TMEM_LANE_BITS, TmemCopy, TmemError};
use crate::algebra::{Layout, Mode};
use crate::atoms::{CopyInstruction, CopyOp, OpName, Port, Result, Side, thread_values};

/// The lanes, and the bits of each, that one repeat moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TmemShape {
    Lanes32Bits32,
    /// Done twice, once by each half of the warp.
    Lanes16Bits32,
    Lanes16Bits64,
    Lanes16Bits128,
    Lanes16Bits256,
}

use TmemShape::*;

impl TmemShape {
    pub const ALL: [TmemShape; 5] =
        [Lanes32Bits32, Lanes16Bits32, Lanes16Bits64, Lanes16Bits128, Lanes16Bits256];

    pub fn lanes(self) -> i64 {
        if self == Lanes32Bits32 { 32 } else { 16 }
    }

    /// The bits in its name.
    pub fn bits(self) -> i64 {
        match self {
            Lanes32Bits32 | Lanes16Bits32 => 32,
            Lanes16Bits64 => 64,
            Lanes16Bits128 => 128,
            Lanes16Bits256 => 256,
        }
    }

    /// The bits of a lane that one repeat moves.
    fn span_bits(self) -> i64 {
        self.bits() << i64::from(self == Lanes16Bits32)
    }

    /// The powers of two for which a thread holds up to 128 registers.
    pub fn repeats(self) -> impl DoubleEndedIterator<Item = i64> {
        let registers = self.lanes() * self.span_bits() / 1024;
        (0..8).map(|power| 1 << power).filter(move |repeats| repeats * registers <= 128)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TmemTransfer {
    /// The side that is tensor memory: the source of a load.
    pub memory: Side,
    pub shape: TmemShape,
    /// One of [`TmemShape::repeats`].
    pub repeats: i64,
    /// Whether a register holds the low halves of two columns: `_16b`.
    pub packed: bool,
}

impl TmemTransfer {
    pub fn all() -> impl Iterator<Item = TmemTransfer> {
        let of = |memory, shape: TmemShape| {
            shape.repeats().flat_map(move |repeats| {
                [false, true].map(|packed| TmemTransfer { memory, shape, repeats, packed })
            })
        };
        [Side::Source, Side::Destination]
            .into_iter()
            .flat_map(move |memory| TmemShape::ALL.into_iter().flat_map(move |it| of(memory, it)))
    }

    /// The load of this name that also gives each thread the maximum of its values.
    pub fn reducing(name: &str) -> Option<CopyOp> {
        let count = name.strip_prefix("SM100_TMEM_LOAD_STAT_32dp32b")?.strip_suffix('x')?;
        let repeats = [32, 128].into_iter().find(|repeats: &i64| repeats.to_string() == count)?;
        let plain =
            TmemTransfer { memory: Side::Source, shape: Lanes32Bits32, repeats, packed: false };
        let ptx = format!("tcgen05.ld.red.sync.aligned.32x32b.x{repeats}.max.f32");
        Some(CopyOp { name: OpName::new(name, &[]), ptx, architecture: "sm_103a", ..plain.op() })
    }

    pub(super) fn name(self) -> String {
        let verb = if self.memory == Side::Source { "LOAD" } else { "STORE" };
        let (lanes, bits) = (self.shape.lanes(), self.shape.bits());
        let suffix = if self.packed { "_16b" } else { "" };
        format!("SM100_TMEM_{verb}_{lanes}dp{bits}b{}x{suffix}", self.repeats)
    }

    fn ptx(self) -> String {
        let (verb, packing) = match self.memory {
            Side::Source => ("ld", ".pack::16b"),
            Side::Destination => ("st", ".unpack::16b"),
        };
        format!(
            "tcgen05.{verb}.sync.aligned.{}x{}b{}.x{}{}.b32",
            self.shape.lanes(),
            self.shape.bits(),
            if self.shape == Lanes16Bits32 { "x2" } else { "" },
            self.repeats,
            if self.packed { packing } else { "" }
        )
    }

    /// The bits that it moves of each lane. The data is numbered lane after lane.
    fn row_bits(self) -> i64 {
        self.shape.span_bits() * self.repeats
    }

    /// `ValID`.
    pub(super) fn cells(self) -> Layout {
        let along = if self.packed {
            Layout::flat([Mode::fixed(16, 1), Mode::fixed(self.row_bits() / 16, TMEM_COLUMN_BITS)])
        } else {
            Layout::fixed(self.row_bits(), 1)
        };
        Layout::from_modes([along, Layout::fixed(self.shape.lanes(), TMEM_LANE_BITS)])
    }

    /// From (thread, bit of its registers) to the bit's place in the data.
    fn registers(self) -> Layout {
        let (row, span) = (self.row_bits(), self.shape.span_bits());
        let repeated = |once: &[(i64, i64)]| -> Vec<_> {
            once.iter().copied().chain((self.repeats > 1).then_some((self.repeats, span))).collect()
        };
        match self.shape {
            // A thread has a lane, or half of one.
            Lanes32Bits32 => thread_values(&[(32, row)], &[(row, 1)]),
            Lanes16Bits32 => thread_values(&[(16, row), (2, row / 2)], &[(row / 2, 1)]),
            // Four threads share two lanes that are 8 apart.
            Lanes16Bits64 => {
                thread_values(&[(2, 8 * row), (2, 32), (8, row)], &repeated(&[(32, 1)]))
            }
            Lanes16Bits128 | Lanes16Bits256 => {
                thread_values(&[(4, span / 4), (8, row)], &repeated(&[(span / 4, 1), (2, 8 * row)]))
            }
        }
    }

    pub fn op(self) -> CopyOp {
        // Every thread names the whole of the data, by one address.
        let whole = self.row_bits() * self.shape.lanes();
        let in_memory = Port { bits: thread_values(&[(32, 0)], &[(whole, 1)]), unit_bits: 32 };
        let in_registers = Port { bits: self.registers(), unit_bits: 32 };
        let (source, destination) = match self.memory {
            Side::Source => (in_memory, in_registers),
            Side::Destination => (in_registers, in_memory),
        };
        CopyOp {
            name: OpName::new(&self.name(), &[]),
            instruction: CopyInstruction::Tmem(TmemCopy::Transfer(self)),
            ptx: self.ptx(),
            architecture: "sm_100a",
            tma: None,
            source,
            destination,
            reference: self.memory,
        }
    }

    /// `TMEM::op_repeater`: the most repeats that divide `row_bits` of a lane.
    pub fn widest_for(self, row_bits: i64) -> Result<TmemTransfer> {
        let mut widest = self.shape.repeats().rev().map(|repeats| TmemTransfer { repeats, ..self });
        widest.find(|transfer| row_bits % transfer.row_bits() == 0).ok_or_else(|| {
            let step = self.shape.span_bits();
            let requirement = format!("{row_bits} bits of a lane are not a multiple of {step}");
            TmemError::NoChoice { requirement }.into()
        })
    }

    /// `sm100_get_tmem_load_op`: the load for a warp's `lanes` by `columns` of an accumulator whose
    /// registers suit the store of the output, which is M-major or N-major.
    pub fn for_epilogue(
        [lanes, columns]: [i64; 2],
        accumulator_bits: i64,
        output_bits: i64,
        m_major: bool,
    ) -> Result<TmemTransfer> {
        let refuse = |requirement| Err(TmemError::NoChoice { requirement }.into());
        let shape = match (lanes, accumulator_bits, output_bits, m_major) {
            // A transposing stmatrix wants the layout of an MMA's fragment.
            (16 | 32, 32, 16, true) => Lanes16Bits256,
            (16 | 32, 16, 16, true) => Lanes16Bits128,
            (32, 32, 4 | 6 | 8 | 16 | 32, _) | (32, 16, 16, _) | (32, 64, 64, _) => Lanes32Bits32,
            (16, 32, 8, false) => Lanes16Bits32,
            (16, 32, 32, false) | (16, 16, 16, _) => Lanes16Bits128,
            (16, 32, 8 | 16 | 32, _) | (16, 64, 64, _) => Lanes16Bits256,
            _ => {
                return refuse(format!(
                    "a warp with {lanes} lanes, sums of {accumulator_bits} bits and an output of \
                     {output_bits}"
                ));
            }
        };
        let packed = accumulator_bits == 16;
        // The two parts of a complex sum are loaded apart.
        let row_bits = columns.saturating_mul(accumulator_bits.min(TMEM_COLUMN_BITS));
        TmemTransfer { memory: Side::Source, shape, repeats: 1, packed }.widest_for(row_bits)
    }
}

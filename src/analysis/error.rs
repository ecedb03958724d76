//! Why an access cannot be made.

use thiserror::Error;

use super::Misfit;
use super::solver::MAX_SOLVED_BYTES;
use super::tile::MAX_ELEMENTS;
use crate::algebra::AlgebraError;
use crate::atoms::{AtomError, Side};
use crate::hardware::{ElementType, Instruction};

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub(crate) enum AccessError {
    #[error(transparent)]
    Atom(#[from] AtomError),
    #[error("{what} {elements} elements, more than the {MAX_ELEMENTS} that are analysed")]
    TooLarge { what: &'static str, elements: i64 },
    #[error("{name} moves {widths} bytes a lane in shared memory, not {bytes}")]
    Width { name: &'static str, bytes: i64, widths: &'static str },
    #[error("{lanes} addresses are given, but a warp has 32 lanes")]
    TooManyLanes { lanes: usize },
    #[error(
        "misaligned address: thread {thread}'s {instruction} starts at byte {address}{}, which is \
         not aligned to {} bytes",
        cell.as_ref().map_or(String::new(), |cell| format!(", element {cell}")),
        instruction.width_bytes
    )]
    Misaligned { instruction: Instruction, thread: usize, address: i64, cell: Option<String> },
    #[error("misaligned address: {instruction} needs an alignment of {} bytes, but the tile starts at {start:#x}", instruction.width_bytes)]
    MisalignedStart { instruction: Instruction, start: i64 },
    #[error(
        "{instruction} may be misaligned: it needs an alignment of {} bytes, and the pointer \
         promises {promised}",
        instruction.width_bytes
    )]
    Underaligned { instruction: Instruction, promised: i64 },
    #[error(
        "thread {thread}'s {instruction} does not vectorize: it starts with element {} at offset \
         {}, so element {} must be at {wanted}, but is at {}",
        cells[0], offsets[0], cells[1], offsets[1]
    )]
    Scattered {
        instruction: Instruction,
        thread: usize,
        cells: [String; 2],
        offsets: [i64; 2],
        wanted: i64,
    },
    #[error("{instruction} needs a row's address from thread {thread}, which has none")]
    MissingRow { instruction: Instruction, thread: usize },
    #[error("thread {thread} reaches index {index}, outside the tile's {size} elements")]
    OutsideTile { thread: usize, index: i64, size: i64 },
    #[error("the tensor is {tensor}, but the tile is {tile}")]
    OtherShape { tensor: String, tile: String },
    #[error("a tensor's type does not say how Triton vectorizes it in global memory")]
    GlobalTensor,
    #[error("cute-viz cannot know {0}")]
    Unforeseen(&'static str),
    #[error("the tile takes a subscript for each mode, {rank} in all, and the access has {given}")]
    SubscriptCount { given: usize, rank: usize },
    #[error("every thread is out of range in every round, so there is nothing to judge")]
    NoThread,
    #[error("out of range: {who} reaches {reached} in subscript {}, which goes from 0 to {}", mode + 1, extent - 1)]
    SubscriptRange { who: String, mode: usize, reached: i128, extent: i64 },
    #[error("a lane moves whole bytes and whole elements, but {width_bits} bits of the {}-bit {element} are not both", element.bits())]
    PartialElements { width_bits: i64, element: ElementType },
    #[error(
        "a vector of {bytes} bytes needs {length} adjacent elements, but the tile's modes divide \
         only into runs of {run}"
    )]
    NoVector { bytes: i64, length: i64, run: i64 },
    #[error(
        "mode {mode} of the tile has {extent} elements, so it ends inside a vector of {length}"
    )]
    VectorOverEdge { mode: usize, extent: i64, length: i64 },
    #[error("{instruction} takes blocks of 8 rows, but the tile has {rows} rows")]
    PartialMatrix { instruction: Instruction, rows: i64 },
    #[error(
        "{instruction} leaves some over of the tile's matrices of 8 rows by 16 bytes, {matrices} \
         in all"
    )]
    LeftOverMatrices { instruction: Instruction, matrices: i64 },
    #[error("{layout} has no modes (thread, value), so it is no access")]
    NotThreadValues { layout: String },
    #[error(
        "{layout} is no layout of threads: each coordinate needs a number of its own, counted from 0"
    )]
    NotThreads { layout: String },
    #[error(
        "the view of access {number} reaches outside the tile, so no layout of the tile serves it"
    )]
    ViewOutside { number: usize },
    #[error("{ptx} has the tile as its {memory}")]
    WrongSide { ptx: String, memory: Side },
    #[error("cp.async reads global memory, and writes shared memory")]
    AsyncRead,
    #[error("the {side} of {instruction} is shared memory, which has no sectors")]
    NotGlobal { instruction: Instruction, side: Side },
    #[error("TMA and the tensor cores have no lanes, so there is no instruction to count or draw")]
    NoLanes,
    #[error("the tile's mode 0 may be a whole stage, so which modes are its matrix is not known")]
    Grouped,
    #[error("a TMA atom of sparse elements is not judged against a tile")]
    SparseAtom,
    #[error(
        "the tile has a mode of stride 0, and an atom's type does not tell if global memory has"
    )]
    BroadcastOfType,
    #[error("the tile holds {bytes} bytes, more than the {MAX_SOLVED_BYTES} that are solved for")]
    TooLargeToSolve { bytes: i64 },
    #[error("{inability} any layout of this tile: {misfit}")]
    NoEngineLayout { inability: String, misfit: Misfit },
    #[error("no layout of this tile suits its accesses: {why}")]
    NoLayout { why: String },
    #[error(
        "CuTe's partition of this layout is wrong: thread {thread} should get element {cell}, at \
         offset {offset}, and does not"
    )]
    WrongPartition { thread: i64, cell: String, offset: i64 },
    #[error("CuTe cannot form the vectors of {op} through a chain of swizzles")]
    VectorsOfChain { op: String },
    #[error("CuTe cannot partition the tile with this copy: {error}")]
    NoPartition { is_swizzled: bool, error: Box<AtomError> },
    #[error("{op} exchanges registers, and touches no memory")]
    NoMemory { op: String },
    #[error("{what} tensor memory, where cute-viz knows no banks or sectors and runs no copy")]
    TensorMemory { what: String },
    #[error(transparent)]
    OutsideTmem(#[from] super::tmem::OutsideTmem),
}

impl From<AlgebraError> for AccessError {
    fn from(error: AlgebraError) -> AccessError {
        AccessError::Atom(error.into())
    }
}

impl AccessError {
    pub fn is_misalignment(&self) -> bool {
        use AccessError::*;
        matches!(self, Misaligned { .. } | MisalignedStart { .. } | Underaligned { .. })
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&'static str> {
        use AccessError::*;
        Some(match self {
            NotGlobal { .. } => {
                "`cute-viz banks` judges shared memory; cp.async's global side is --read"
            }
            NoEngineLayout { misfit, .. } => misfit.remedy().unwrap_or(
                "its contiguous mode must be a multiple of the mode's 16, 32, 64 or 128 bytes, and \
                 its rows a multiple of 8",
            ),
            Grouped => {
                "give the tile as it is before group_modes, partition_D or tma_partition; if mode 0 \
                 is its rows, coalesce that mode or give the TMA atom"
            }
            BroadcastOfType => "give the atom itself, made for a global tensor with extents",
            SparseAtom => "give `tma`, with the tile as it is stored: recast<T>(tensor)",
            TooLarge { .. } | TooLargeToSolve { .. } => {
                "give one block's tile: the others repeat its pattern"
            }
            Misaligned { cell: Some(_), .. } => {
                "a GPU faults on this; pad by whole vectors, swizzle instead, or move fewer bytes"
            }
            MisalignedStart { .. } => "a GPU faults on this; align the tile, or move fewer bytes",
            Underaligned { .. } => {
                "promise more where the pointer is made, as with assumed_align=16, or move fewer bytes"
            }
            NotThreads { .. } => "give it as local_partition takes it, as in threads:(8,32):(32,1)",
            ViewOutside { .. } => "give the whole buffer as the tile, and each part of it with via",
            Scattered { .. } => "move fewer bytes, or raise M if a swizzle splits the vector",
            MissingRow { .. } => "a matrix instruction cannot leave out rows; use fewer matrices",
            OutsideTile { .. } => "an access maps (thread, value) to the tile's column-major index",
            SubscriptCount { .. } => {
                "for a flat index, add `via N:1`, where N is the number of elements"
            }
            OtherShape { .. } => {
                "for a slice of the tile, or a transposed one, write TENSOR via MEMDESC"
            }
            GlobalTensor => {
                "for the widest vectors, give the (thread, value) layout that `cute-viz eval` prints"
            }
            Unforeseen(_) => "`cute-viz audit` counts the instructions in the kernel's .ptx",
            NoThread => "check the subscripts, --block and the loops",
            SubscriptRange { .. } => {
                "check --block and the loops; if the kernel skips those threads, add --predicated"
            }
            PartialElements { .. } => {
                "give a width in bytes that holds whole elements, as in rows:16"
            }
            NoVector { .. } => {
                "move fewer bytes, or give the tile a mode of stride 1 that they divide"
            }
            VectorOverEdge { .. } => "round the tile up to whole vectors, or use a narrower atom",
            LeftOverMatrices { .. } => "take fewer at a time, with .x2 or .x1",
            NotThreadValues { .. } => "for one value a thread, write it as in (32,1):(1,0)",
            WrongSide { memory: Side::Source, .. } => "give it with --read",
            WrongSide { .. } => "give it with --write",
            WrongPartition { .. } => {
                "CuTe loses a carry between modes or under the swizzle; use strides that are \
                 powers of two, or threads that divide each mode"
            }
            VectorsOfChain { .. } => {
                "of two swizzles, put the outer on the pointer: Sw<..> o smem_ptr[16b](unset) o \
                 Sw<..> o L"
            }
            NoPartition { is_swizzled: true, .. } => {
                "a swizzle of elements needs strides that are powers of two; one of bytes, behind \
                 smem_ptr, does not"
            }
            AsyncRead => "give it with --write; `cute-viz sectors` judges what it reads",
            TensorMemory { .. } => {
                "`cute-viz print` draws a tensor there, or make_tmem_copy of it; for the shared tile that \
                 an epilogue writes next, give make_tiled_copy_D(ATOM, COPY)"
            }
            OutsideTmem(_) => {
                "a lane's stride is TMEM::DP<T>; to see the offsets, draw its layout()"
            }
            _ => return None,
        })
    }
}

//! Why an operation is refused: the numbers involved, and the words that CuTe uses for it.

use thiserror::Error;

use super::{Int, Swizzle};

/// A refused operation. Operands that are more than a number are held as CuTe prints them.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)] // Each variant's message is its documentation.
pub enum AlgebraError {
    #[error("integer overflow: {left} {operator} {right} does not fit in 64 bits")]
    Overflow { left: i64, operator: &'static str, right: i64 },
    #[error("division of {numerator} by zero")]
    DivisionByZero { numerator: Int },
    #[error("{numerator} is not a multiple of {denominator}")]
    InexactDivision { numerator: Int, denominator: Int },
    #[error("{left} and {right} do not have matching modes")]
    MismatchedRanks { left: String, right: String },
    #[error("there is no mode {index} in {operand}, which has rank {rank}")]
    NoSuchMode { index: usize, rank: usize, operand: String },
    #[error("cannot take modes {begin}..{end} of {operand}, which has rank {rank}")]
    BadRange { begin: usize, end: usize, rank: usize, operand: String },
    #[error("cannot pad {operand} to rank {target}: it has rank {rank} already")]
    PadBelowRank { target: usize, rank: usize, operand: String },
    #[error("{operation}: {guide} has {modes} modes, but {layout} has only {rank}")]
    TooManyModes {
        operation: &'static str,
        guide: String,
        modes: usize,
        layout: String,
        rank: usize,
    },
    #[error(
        "cannot compose: a stride of {stride} does not fit mode {mode} of {layout}, of size {extent}"
    )]
    StrideDivisibility { mode: usize, extent: Int, stride: Int, layout: String },
    #[error(
        "cannot compose: {wanted} elements are not a multiple of the {available} that mode {mode} \
         of {layout}, of size {extent}, holds at a stride of {stride}"
    )]
    ShapeDivisibility {
        mode: usize,
        extent: Int,
        stride: Int,
        wanted: Int,
        available: Int,
        layout: String,
    },
    #[error("cannot divide a shape: neither of {left} and {right} is a multiple of the other")]
    ShapeDivision { left: Int, right: Int },
    #[error(
        "cannot take the complement of {layout}: its modes cannot be sorted by the run-time \
         stride {stride}"
    )]
    RuntimeComplement { stride: Int, layout: String },
    #[error(
        "cannot take the complement of {layout}: the stride {stride} falls inside the {span} \
         offsets that smaller strides span"
    )]
    OverlappingModes { stride: Int, span: Int, layout: String },
    #[error("{operation} of {layout} would have a mode of size {extent}, which is no layout")]
    EmptyExtent { operation: &'static str, extent: Int, layout: String },
    #[error("cannot invert {layout}: its modes cannot be sorted by the run-time stride {stride}")]
    RuntimeInverse { stride: Int, layout: String },
    #[error(
        "cannot invert {layout}: the stride {stride} is not a multiple of the smaller stride \
         {previous}"
    )]
    InverseDivisibility { stride: Int, previous: Int, layout: String },
    #[error("cannot tile: the block has rank {block}, more than the target's rank {target}")]
    BlockRank { block: usize, target: usize },
    #[error(
        "cannot tile: in mode {mode}, the block's size {block} does not divide the target's size \
         {target}"
    )]
    BlockDivisibility { mode: usize, block: Int, target: Int },
    #[error(
        "cannot group elements by {factor}: neither it nor the stride {stride} is a multiple of \
         the other"
    )]
    UpcastDivisibility { factor: i64, stride: Int },
    #[error("cannot split the elements of {layout}: no mode has the static stride 1")]
    NoUnitStride { layout: String },
    #[error("cannot cast a swizzle by {factor}, which is not a power of two")]
    CastFactor { factor: i64 },
    #[error("cannot cast a layout whose pointer flag is sparse")]
    SparseCast,
    #[error("Sw<{bits},{base},{shift}> is no swizzle: B and M must not be negative")]
    NegativeSwizzle { bits: i64, base: i64, shift: i64 },
    #[error(
        "Sw<{bits},{base},{shift}> is no swizzle: {bits} bits moved by {shift} overlap themselves"
    )]
    OverlappingSwizzle { bits: i64, base: i64, shift: i64 },
    #[error("Sw<{bits},{base},{shift}> reaches past the 32 bits of a swizzled offset")]
    WideSwizzle { bits: i64, base: i64, shift: i64 },
    #[error("no swizzle XORs the bits {source_bits:#b} into {target_bits:#b}: their counts differ")]
    SwizzleBitCounts { source_bits: i64, target_bits: i64 },
    #[error(
        "no swizzle XORs the bits {source_bits:#b} into {target_bits:#b}: they are not two runs \
         of adjacent bits"
    )]
    SwizzleBitRuns { source_bits: i64, target_bits: i64 },
    #[error("cannot merge {left} and {right} into one swizzle: their shifts differ")]
    SwizzleShifts { left: Swizzle, right: Swizzle },
    #[error("{operation} needs the swizzled operand's offset to be a static 0, not {offset}")]
    NonzeroOffset { operation: &'static str, offset: String },
    #[error(
        "cannot slice: a fixed mode meets the swizzle's bits as {extent}:{stride}, and {extent} x \
         {stride} is not a static power of two"
    )]
    SliceBits { extent: Int, stride: Int },
    #[error("zipped layouts need one rank, but these have ranks {first} and {other}")]
    ZipRanks { first: usize, other: usize },
    #[error("{operation} needs a static integer where it has the run-time {value}")]
    NotStatic { operation: &'static str, value: Int },
    #[error("the result could have more than {limit} modes; coalesce the operands first")]
    TooManyNodes { limit: usize },
    #[error("{operation} is not defined for {operand}")]
    Undefined { operation: &'static str, operand: String },
}

impl AlgebraError {
    /// The text of CuTe's `static_assert` for the same refusal, which is what people search for.
    pub fn cute_wording(&self) -> Option<&'static str> {
        use AlgebraError::*;
        Some(match self {
            InexactDivision { .. } => "Static safe_div requires t % u == 0",
            MismatchedRanks { .. } => "Mismatched Ranks",
            NoSuchMode { .. } => "Index out of range",
            BadRange { begin, end, .. } if begin >= end => "take: empty range error",
            BadRange { .. } => "take: range out of bounds",
            PadBelowRank { .. } => "N > tuple_size<T>::value",
            TooManyModes { operation: "logical_divide" | "logical_product", .. } => {
                "Too many modes in tiler"
            }
            TooManyModes { .. } => "tuple_size<...>::value <= Layout<...>::rank",
            StrideDivisibility { .. } => "Stride Divisibility Condition",
            ShapeDivisibility { .. } => "Shape Divisibility Condition",
            ShapeDivision { .. } => "Divisibility Condition",
            RuntimeComplement { .. } => "Dynamic-stride complement only for rank-1 layouts",
            OverlappingModes { .. } => "Non-injective Layout detected in complement",
            RuntimeInverse { .. } => "Left inverse requires static strides",
            InverseDivisibility { .. } => "Left inverse divisibility condition",
            BlockRank { .. } => "Rank of layout must be <= rank of target shape",
            BlockDivisibility { .. } => {
                "tile_to_shape: block shape does not divide the target shape"
            }
            UpcastDivisibility { .. } => "Divisibility condition",
            NoUnitStride { .. } => "Downcast requires adjacent elements",
            CastFactor { .. } => "N must be a power of two",
            SparseCast => "Not implemented for safety",
            OverlappingSwizzle { .. } => "abs(SShift) must be more than BBits",
            SwizzleBitCounts { .. } => "Number of bits in Y and Z don't match",
            SwizzleBitRuns { .. } => "Something went wrong",
            SwizzleShifts { .. } => "Can only merge swizzles of the same shift",
            NonzeroOffset { .. } => "Require offset == 0",
            SliceBits { .. } => "Requires pow2 shape*stride",
            ZipRanks { .. } => "All layouts must have the same rank",
            _ => return None,
        })
    }

    pub(crate) fn mismatched(left: impl ToString, right: impl ToString) -> Self {
        Self::MismatchedRanks { left: left.to_string(), right: right.to_string() }
    }

    pub(crate) fn undefined(operation: &'static str, operand: impl ToString) -> Self {
        Self::Undefined { operation, operand: operand.to_string() }
    }
}

//! Why an atom, a tiling or a copy is refused.

use thiserror::Error;

use super::{Irregularity, Major, Obstacle, Operand, Side, Storage, TmaError, TmemError};
use crate::algebra::{AlgebraError, Int};
use crate::hardware::{TensorCore, ValueType};

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub(crate) enum AtomError {
    #[error(transparent)]
    Algebra(#[from] AlgebraError),
    #[error(transparent)]
    Tmem(#[from] TmemError),
    #[error("{op} takes the template arguments <{parameters}>")]
    TemplateArguments { op: String, parameters: String },
    #[error("there is no {op}: {requirement}")]
    NoSuchVariant { op: String, requirement: String },
    #[error("{selector} finds nothing: {dimension} is {size}, which is not a multiple of {step}")]
    SelectorShape { selector: &'static str, dimension: &'static str, size: i64, step: i64 },
    #[error(
        "{op} cannot copy elements of {bits} bits: one would span several threads of its {side}"
    )]
    ElementTooWide { op: String, bits: i64, side: Side },
    #[error("the tiled copy's {tiled} threads are not a multiple of the {atom} that {op} needs")]
    TooFewThreads { op: String, tiled: i64, atom: i64 },
    #[error(
        "the tiled copy gives each thread {tiled} values, which is not a multiple of the {atom} \
         that {op} moves"
    )]
    TooFewValues { op: String, tiled: i64, atom: i64 },
    #[error("{layout} has a mode of size {extent}, which leaves no threads or no values")]
    NoThreads { layout: String, extent: Int },
    #[error("a TiledMMA needs three modes, M, N and K, in its {what}, but {found} has {rank}")]
    MmaRank { what: &'static str, found: String, rank: usize },
    #[error("{layout} has rank {rank}, but {operation} needs at least {needed} modes")]
    RankTooSmall { operation: &'static str, layout: String, rank: usize, needed: usize },
    #[error(
        "mode 0 of {layout} has {found} values, but a thread holds {wanted} of the atom's {operand}"
    )]
    FragmentSize { operand: Operand, layout: String, found: Int, wanted: Int },
    #[error("{core} cannot read the {}-major block {layout}: {reason}", major.name())]
    NotCanonical { core: TensorCore, major: Major, layout: String, reason: Irregularity },
    #[error(transparent)]
    Tma(#[from] TmaError),
    #[error("{operation} needs a pointer to {space} memory, not {pointer}")]
    WrongSpace { operation: &'static str, space: &'static str, pointer: String },
    #[error("{user} is for elements of {wanted} bits, but the pointer's have {found}")]
    ElementWidth { user: String, wanted: i64, found: i64 },
    #[error("a tensor that owns its registers needs a static layout, not {layout}")]
    RuntimeFragment { layout: String },
    #[error(
        "the printed copy does not say which instruction it issues{}",
        if *is_plain_or_async { ": a plain store and cp.async print alike" } else { ", or how wide that is" }
    )]
    UnstatedCopy { is_plain_or_async: bool },
    #[error("the printed MMA gives neither the types of its operands nor where they are")]
    UnstatedMma,
    #[error("no known copy atom has these layouts, and they do not say which side is tiled")]
    UnknownPrintedAtom,
    #[error("the printed {layout} does not agree with {other}")]
    PrintedMisfit { layout: String, other: &'static str },
    #[error("the layout {data} does not hold every offset of {wanted}")]
    NotCotiled { data: String, wanted: String },
    #[error(
        "cannot retile: the copy {copy} does not cover its tile {tile} once, in whole blocks of \
         the fragment's {block} values"
    )]
    UnevenBlocks { copy: String, tile: String, block: i64 },
    #[error("cannot copy {from} to {to}: their {what} differ")]
    CopyMismatch { what: &'static str, from: String, to: String },
    #[error("cannot copy {from} to {to}: different elements would go to one place")]
    AmbiguousScatter { from: String, to: String },
    #[error("{op} moves {wanted} values a thread, but the first mode of the {side} has {found}")]
    PartitionMismatch { op: String, side: Side, wanted: Int, found: Int },
    #[error("the {side} {values} does not vectorize into the {bits}-bit units of {op}: {obstacle}")]
    NotVectorizable { op: String, side: Side, values: String, bits: i64, obstacle: Obstacle },
    #[error("{user} is for {}, but the pointer is {found}", elements_of_sparsity(*.wanted))]
    Sparsity { user: String, wanted: Option<i64>, found: String },
    #[error("{operation} needs dense elements, not {found}")]
    NeedsDense { operation: &'static str, found: ValueType },
    #[error("a sparse pointer moves by multiples of {sparsity} logical elements, not by {offset}")]
    SparseOffset { offset: i64, sparsity: i64 },
    #[error("{cosize} logical elements do not fill stored ones of {sparsity} each")]
    SparseStorage { cosize: i64, sparsity: i64 },
    #[error("a bare pointer to sparse elements would take logical offsets for stored ones")]
    BareSparsePointer,
    #[error("a TMA load cannot be issued without the barrier that it signals")]
    NoBarrier,
    #[error("TMA takes the global side as the descriptor's coordinates, not as {found}")]
    NoCoordinates { found: String },
    #[error("gemm has no form for the ranks {ranks:?} of D, A, B and C")]
    GemmRanks { ranks: [usize; 4] },
    #[error("gemm needs one static count along {axis}, but {} has {} and {} has {}", .left.0, .left.1, .right.0, .right.1)]
    GemmRepeats { axis: &'static str, left: (&'static str, Int), right: (&'static str, Int) },
    #[error("the MMA takes {operand} {}, not from {found}", .storage.phrase())]
    GemmStorage { operand: Operand, storage: Storage, found: String },
    #[error(
        "the MMA takes {wanted} of {own} for {operand}, in whole registers, not the values {values}"
    )]
    GemmRegisters { operand: String, values: String, wanted: Int, own: ValueType },
    #[error("{what} cannot be converted: {why}")]
    NotConvertible { what: String, why: String },
    #[error("cute-viz does not model {what}")]
    Unmodelled { what: &'static str },
}

fn elements_of_sparsity(sparsity: Option<i64>) -> String {
    sparsity.map_or("dense elements".into(), |count| format!("elements of sparsity {count}"))
}

impl AtomError {
    /// Whether CuTe refuses too, and not only cute-viz, which cannot tell the answer.
    pub fn is_cutes(&self) -> bool {
        use AtomError::*;
        !matches!(
            self,
            Unmodelled { .. }
                | UnevenBlocks { .. }
                | UnstatedCopy { .. }
                | UnstatedMma
                | UnknownPrintedAtom
                | PrintedMisfit { .. }
        )
    }

    /// The text of CuTe's `static_assert` for the same refusal, which is what people search for.
    pub fn cute_wording(&self) -> Option<&'static str> {
        use AtomError::*;
        Some(match self {
            Algebra(error) => return error.cute_wording(),
            Tmem(error) => return error.cute_wording(),
            SelectorShape { dimension: "Tile_M", .. } => "Tile_M must be a multiple of 64",
            ElementTooWide { side: Side::Source, .. } => {
                "CopyOperation is not valid for Src of ValType"
            }
            ElementTooWide { .. } => "CopyOperation is not valid for Dst of ValType",
            TooFewThreads { .. } => "TiledCopy uses too few thrs for selected CopyAtom",
            TooFewValues { .. } => "TiledCopy uses too few vals for selected CopyAtom",
            MmaRank { what: "permutation", .. } => "TiledMMA requires rank-3 PermutationMNK",
            MmaRank { .. } => "TiledMMA requires rank-3 AtomLayoutMNK",
            RankTooSmall { operation: "a tiled copy", .. } => {
                "Rank of tensor to be partitioned too small"
            }
            NotCanonical { core, major, .. } => match (core, major) {
                (TensorCore::Wgmma, Major::K) => "Not a canonical GMMA_K Layout",
                (TensorCore::Wgmma, Major::Mn) => "Not a canonical GMMA_MN Layout",
                (TensorCore::Tcgen05, Major::K) => "Not a canonical UMMA_K Layout",
                (TensorCore::Tcgen05, Major::Mn) => "Not a canonical UMMA_MN Layout",
            },
            Tma(error) => return error.cute_wording(),
            WrongSpace { space: "shared", .. } => "Expected smem",
            ElementWidth { .. } => "Expected a B-bit pointer type",
            Sparsity { wanted: Some(_), .. } => "Expected sparse iter",
            SparseStorage { .. } => "Expected a multiple of the sparsity",
            RuntimeFragment { .. } => "Dynamic owning tensors not supported",
            NotCotiled { .. } => {
                "The memory pointed to by AtomTVLayout does not exist in the DataLayout"
            }
            CopyMismatch { what: "ranks", .. } => "CopyAtom rank-mismatch",
            AmbiguousScatter { .. } => "Ambiguous scatter detected in copy",
            PartitionMismatch { .. } => {
                "CopyAtom: Src/Dst partitioning does not match the instruction requirement"
            }
            NotVectorizable { side: Side::Source, .. } => {
                "Copy_Traits: src failed to vectorize into registers"
            }
            NotVectorizable { .. } => "Copy_Traits: dst failed to vectorize into registers",
            _ => return None,
        })
    }

    /// What to do about it.
    pub fn help(&self) -> Option<String> {
        use AtomError::*;
        Some(match self {
            Tma(error) => error.help()?.into(),
            Tmem(error) => return error.help(),
            UnevenBlocks { .. } => "retile a fragment of the MMA that the copy is made for, and give that \
                 MMA a tile no smaller than its atoms cover".into(),
            TooFewThreads { atom, .. } => format!("use a multiple of {atom} threads"),
            TooFewValues { atom, .. } => format!(
                "give each thread a multiple of {atom} values (for an MMA, with a larger \
                 Tile<M,N,K>), or use a narrower atom"
            ),
            UnstatedCopy { .. } | UnknownPrintedAtom => {
                "from the Python DSL, paste `copy.type`. From C++, pass the text as -D copy=TEXT \
                 and name its atom: make_tiled_copy_D(Copy_Atom<UniversalCopy<uint128_t>, \
                 half_t>{}, copy), or _S to read"
                    .into()
            }
            UnstatedMma => {
                "from the Python DSL, paste `mma.type`; from C++, write the make_tiled_mma call"
                    .into()
            }
            MmaRank { .. } => "make_tiled_mma fills in the modes that are left out".into(),
            NotCanonical { .. } => {
                "build the tile with tile_to_shape from a GMMA::Layout_*_Atom of that major".into()
            }
            Sparsity { wanted: Some(count), .. } => {
                format!("make the pointer with make_smem_ptr<sparse_elem<{count}, T>>(nullptr)")
            }
            NeedsDense { found, .. } => {
                format!("recast<{}>(tensor) is the same memory as it is stored", found.stored)
            }
            NotConvertible { .. } => "give what whole warps hold in registers, such as A of an RS wgmma or the destination of ldmatrix".into(),
            NoBarrier => "write copy(tma.with(barrier), src, dst)".into(),
            NoCoordinates { .. } => "partition tma.get_tma_tensor(shape) instead".into(),
            GemmRanks { .. } => {
                "give fragments: (V,M,K) for A, (V,N,K) for B and (V,M,N) for C".into()
            }
            GemmRepeats { .. } => "partition A, B and C from one tile of M, N and K".into(),
            GemmStorage { .. } | GemmRegisters { .. } => {
                "make each operand with the MMA's make_fragment_A, _B or _C".into()
            }
            BareSparsePointer => "wrap it with make_sparse_ptr, or make it with recast_ptr".into(),
            NotVectorizable { obstacle, .. } => obstacle.remedy(),
            _ => return None,
        })
    }
}

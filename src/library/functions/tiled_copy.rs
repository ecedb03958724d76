//! Building a tiled copy, and asking what each thread moves.

use super::tiled_mma::warn_if_ragged;
use super::with_layout;
use crate::algebra::{Layout, Tiler};
use crate::analysis::other_atoms;
use crate::atoms::{
    AtomError, CheckedCopy, CopyAtom, CopyInstruction, CopyOp, Operand, Share, Side, Tensor,
    ThrCopy, TiledCopy, TmemCopy,
};
use crate::library::call::Call;
use crate::library::registry::Function;
use crate::library::{Result, Value, WarningKind};
use crate::source::Diagnostic;

/// Declares `tc` for an example.
macro_rules! with_copy {
    ($example:literal) => {
        concat!(
            "auto tc = make_tiled_copy(Copy_Atom<UniversalCopy<uint64_t>, float>{}, \
             (_4,_2):(_2,_1), (_1,_2):(_0,_1)); ",
            $example
        )
    };
}

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "make_tiled_copy(atom, thr_layout, val_layout?)",
        "Gives each thread of a grid one block of values.",
        with_copy!("tc.TiledLayout_TV"),
        |call| {
            let values = call.optional(2)?.unwrap_or_else(Layout::unit);
            let threads = call.arg(1)?;
            filled(call, |atom| TiledCopy::from_grid(atom, &threads, &values))
        },
    )
    .aliases(&["make_tiled_copy_tv"]),
    Function::new(
        "make_layout_tv(thr_layout, val_layout)",
        "The Python DSL's name for the tiler and the thread-value layout of such a grid.",
        "make_layout_tv((4,2):(2,1), (1,2):(0,1))",
        |call| {
            let (tile, thread_values) = TiledCopy::grid(&call.arg(0)?, &call.arg(1)?)?;
            Ok(Value::Tuple(vec![tile.into(), thread_values.into()]))
        },
    ),
    Function::new(
        "TiledCopy<atom, layout_tv, tiler>",
        "A tiled copy from its parts, which are its members `TiledLayout_TV` and `Tiler_MN`.",
        "TiledCopy<Copy_Atom<DefaultCopy, float>, Layout<Shape<_8,_2>>, Shape<_4,_4>>::Tiler_MN{}",
        |call| {
            let (thread_values, tiler): (Layout, Tiler) = (call.arg(1)?, call.arg(2)?);
            filled(call, |atom| TiledCopy::new(atom, thread_values.clone(), tiler.clone()))
        },
    )
    .aliases(&["make_tiled_copy_impl"]),
    Function::new(
        "make_tiled_copy_A(atom, mma)",
        "Gives each thread the elements of A, B or C that the MMA wants in its registers.",
        "make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, \
         make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{})).get_layoutS_TV()",
        |call| for_operand(call, Operand::A),
    )
    .siblings(&[
        ("make_tiled_copy_B", |call| for_operand(call, Operand::B)),
        ("make_tiled_copy_C", |call| for_operand(call, Operand::C)),
    ]),
    Function::new(
        "make_tiled_copy_C_atom(atom, mma)",
        "The same for just as much of C as one instruction of each thread moves.",
        "make_tiled_copy_C_atom(Copy_Atom<SM90_U32x1_STSM_N, half_t>{}, \
         make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{})).Tiler_MN",
        |call| {
            let (atom, mma): (CopyAtom, _) = (call.arg(0)?, call.arg(1)?);
            let copy = TiledCopy::for_one_instruction(atom.clone(), &mma);
            let whole = |atom| TiledCopy::for_operand(atom, &mma, Operand::C);
            Ok(copy.map_err(|error| with_other_atoms(call, error, atom, whole))?.into())
        },
    ),
    Function::new(
        "make_tiled_copy_S(atom, tiled_copy)",
        "Gives each thread what it has in the source, or the destination, of another copy.",
        with_copy!("make_tiled_copy_S(Copy_Atom<DefaultCopy, float>{}, tc).TiledLayout_TV"),
        |call| matching(call, Side::Source),
    )
    .siblings(&[("make_tiled_copy_D", |call| matching(call, Side::Destination))]),
    Function::new(
        "make_cotiled_copy(atom, atom_layout_tv, data_layout)",
        "Gives the threads these offsets of a tensor with that layout.",
        "make_cotiled_copy(Copy_Atom<DefaultCopy, float>{}, (_8,_2):(_2,_1), \
         (_8,_8):(_8,_1)).Tiler_MN",
        |call| Ok(TiledCopy::cotiled(call.arg(0)?, &call.arg(1)?, &call.arg(2)?)?.into()),
    ),
    Function::new(
        "get_layoutS_TV(tiled_copy)",
        "From (thread, value) to the column-major index in a tile of the source or the \
         destination.",
        with_copy!("tc.get_layoutS_TV()"),
        |call| layout_tv(call, Side::Source),
    )
    .siblings(&[("get_layoutD_TV", |call| layout_tv(call, Side::Destination))]),
    Function::new(
        "tidfrg_S(tiled_copy, layout)",
        "A layout as (thread, values, which tile).",
        with_copy!("tc.tidfrg_S((_8,_8):(_8,_1))"),
        |call| thread_fragments(call, Side::Source),
    )
    .siblings(&[("tidfrg_D", |call| thread_fragments(call, Side::Destination))]),
    Function::new(
        "partition_S(thr_copy, tensor)",
        "One thread's part of the source or the destination: (values, which tile...).",
        with_copy!("tc.get_slice(3).partition_S(make_identity_tensor((_8,_8)))"),
        |call| partition(call, Side::Source),
    )
    .siblings(&[("partition_D", |call| partition(call, Side::Destination))]),
    Function::new(
        "retile(tiled_copy, fragment)",
        "Regroups a thread's registers into the modes that this copy's partitions have.",
        with_copy!("tc.retile_D(make_tensor<float>((_1,_2,_4))).layout()"),
        |call| {
            let copy: TiledCopy = call.arg(0)?;
            with_layout(call, 1, |layout| Ok(copy.retile(layout)?))
        },
    )
    .aliases(&["retile_S", "retile_D"]),
    Function::new(
        "copy(atom, src, dst?)",
        "Checks a copy as CuTe does, and says what it compiles to. With no atom, the layouts \
         decide the width.",
        "copy(make_tensor<half_t>((_4,_4):(_1,_4)), make_tensor<half_t>((_4,_4):(_1,_8)))",
        |call| copy(call, None),
    )
    .siblings(&[("copy_aligned", |call| copy(call, Some(128)))]),
];

fn for_operand(call: &Call, operand: Operand) -> Result<Value> {
    let mma = call.arg(1)?;
    filled(call, |atom| TiledCopy::for_operand(atom, &mma, operand))
}

fn matching(call: &Call, side: Side) -> Result<Value> {
    let other = call.arg(1)?;
    filled(call, |atom| TiledCopy::matching(atom, &other, side))
}

fn layout_tv(call: &Call, side: Side) -> Result<Value> {
    Ok(Share::Side(Box::new(call.arg(0)?), side).layout_tv()?.into())
}

fn thread_fragments(call: &Call, side: Side) -> Result<Value> {
    let copy: TiledCopy = call.arg(0)?;
    with_layout(call, 1, |layout| Ok(copy.thread_fragments(side, layout)?))
}

fn partition(call: &Call, side: Side) -> Result<Value> {
    let ThrCopy { copy, thread } = call.arg(0)?;
    // tcgen05.cp's tile counts each copy that it makes of a row, and its source does not.
    let is_utccp = matches!(copy.atom.op.as_tmem(), Some(TmemCopy::FromShared(_)));
    if !is_utccp || side == Side::Destination {
        warn_if_ragged(call, &copy.tiler)?;
    }
    let whole = call.arg(1)?;
    Ok(copy.partition(side, &whole, thread)?.part_of(whole).into())
}

/// The copy of the first argument's atom.
fn filled(
    call: &Call,
    make: impl Fn(CopyAtom) -> crate::atoms::Result<TiledCopy>,
) -> Result<Value> {
    let atom: CopyAtom = call.arg(0)?;
    Ok(make(atom.clone()).map_err(|error| with_other_atoms(call, error, atom, make))?.into())
}

/// If the threads and values of `make` do not fill `atom`, the refusal lists the atoms that they do.
fn with_other_atoms(
    call: &Call,
    error: AtomError,
    atom: CopyAtom,
    make: impl Fn(CopyAtom) -> crate::atoms::Result<TiledCopy>,
) -> Diagnostic {
    if !matches!(error, AtomError::TooFewThreads { .. } | AtomError::TooFewValues { .. }) {
        return error.into();
    }
    // Any threads and values fill an atom of one element.
    let single = CopyAtom::new(CopyOp::automatic(8), atom.value_type.clone()).and_then(make);
    let others = single.map(|copy| other_atoms::for_tiling(&TiledCopy { atom, ..copy }, call.arch));
    others.into_iter().flatten().fold(error.into(), Diagnostic::help)
}

/// `assumed_bits` is the alignment that a copy with no atom takes for granted.
fn copy(call: &Call, assumed_bits: Option<i64>) -> Result<Value> {
    let first = call.arguments.len() - 2;
    let (source, destination): (Tensor, Tensor) = (call.arg(first)?, call.arg(first + 1)?);
    let checked = match call.arg(0)? {
        _ if first == 0 => CheckedCopy::automatic(&source, &destination, assumed_bits),
        Value::CopyOp(op) => match op.instruction {
            CopyInstruction::AutoVectorizing { assumed_alignment_bits } => {
                CheckedCopy::automatic(&source, &destination, Some(assumed_alignment_bits))
            }
            _ => {
                return Err(Diagnostic::new(format!(
                    "copy needs an atom, not the bare operation {op}"
                ))
                .help(format!("write Copy_Atom<{op}, TYPE>{{}}")));
            }
        },
        Value::ThrCopy(_) => {
            return Err(Diagnostic::new(
                "CuTe's copy takes the tiled copy, not one thread's slice of it",
            ));
        }
        _ => CheckedCopy::new(&call.arg::<CopyAtom>(0)?, &source, &destination),
    };
    let advised = |error: Diagnostic| {
        let copy = call.arg::<TiledCopy>(0).ok();
        let others = copy
            .and_then(|it| other_atoms::for_partitions(&it, [&source, &destination], call.arch));
        others.into_iter().fold(error, Diagnostic::help)
    };
    let checked = checked.map_err(|error| advised(error.into()))?;
    for hazard in &checked.hazards {
        call.warn(WarningKind::Surprise, advised(Diagnostic::new(hazard)));
    }
    Ok(Value::Report(checked.to_string()))
}

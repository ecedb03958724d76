//! Copy operations, their atoms and their tilings.

use std::fmt;

use super::call::as_cpp;
use super::enums::BypassesL1;
use super::tensors::tensor_at;
use super::{Call, Entry, Thing, entry, refusal, require};
use crate::algebra::{Layout, Tiler, TilerMode};
use crate::analysis::other_atoms;
use crate::atoms::{
    AtomError, CopyAtom, CopyInstruction, CopyOp, Operand, Share, Side, ThrCopy, TiledCopy,
    TiledMma,
};
use crate::hardware::ElementType;
use crate::library::{Result, Value};
use crate::source::Diagnostic;

/// An operation whose width is an argument of `make_copy_atom`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CopyRequest {
    /// With no width, the compiler chooses one.
    Universal,
    /// With no width, one element.
    Plain,
    Async {
        bypasses_l1: bool,
    },
}

impl fmt::Display for CopyRequest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(if matches!(self, CopyRequest::Async { .. }) { "cp.async" } else { "ld, st" })
    }
}

pub(super) const UNIVERSAL: &[Entry] = &[
    entry("CopyUniversalOp()", |_| Ok(Thing::Copy(CopyRequest::Universal).into())),
    entry("CopyG2ROp()", plain),
    entry("CopyR2GOp()", plain),
    entry("CopyS2ROp()", plain),
    entry("CopyR2SOp()", plain),
];

pub(super) const ASYNC: &[Entry] = &[entry("CopyG2SOp(cache_mode?)", |call| {
    let bypasses_l1 = call.optional(0)?.is_some_and(|BypassesL1(holds)| holds);
    Ok(Thing::Copy(CopyRequest::Async { bypasses_l1 }).into())
})];

pub(super) const MATRICES: &[Entry] = &[
    entry("LdMatrix8x8x16bOp(transpose?, num_matrices?)", |call| matrix(call, Side::Source)),
    entry("StMatrix8x8x16bOp(transpose?, num_matrices?)", |call| matrix(call, Side::Destination)),
    entry("LdMatrix8x16x8bOp(transpose?, num_matrices?, unpack_bits?)", |call| {
        let count = matrices(call, Some(false), &[1, 2, 4])?;
        match call.optional::<i64>(2)? {
            None => Ok(CopyOp::matrix(Side::Source, count, false).into()),
            Some(bits) => call.cpp(&format!("SM100_SU{bits}_DU8x16_x{count}_LDSM_N"), []),
        }
    }),
    entry("LdMatrix16x8x8bOp(transpose?, num_matrices?)", |call| {
        let count = matrices(call, Some(true), &[2, 4])?;
        call.cpp(&format!("SM100_U8x{}_LDSM_T", 4 * count), [])
    }),
    entry("LdMatrix16x16x8bOp(transpose?, num_matrices?)", |call| {
        Ok(CopyOp::square_byte_matrices(matrices(call, Some(true), &[1, 2])?).into())
    }),
    entry("StMatrix16x8x8bOp(transpose?, num_matrices?)", |call| {
        let count = matrices(call, Some(true), &[1, 2, 4])?;
        call.cpp(&format!("SM100_U8x{}_STSM_T", 4 * count), [])
    }),
];

pub(super) const FUNCTIONS: &[Entry] = &[
    entry(
        "make_copy_atom(op, copy_internal_type, *, num_bits_per_copy?, _l1c_evict_priority?)",
        |call| make_atom(call, call.arg(0)?, call.arg(1)?, call.optional(2)?),
    ),
    entry("make_layout_tv(thr_layout, val_layout)", as_cpp),
    entry("make_tiled_copy(atom, layout_tv, tiler_mn)", |call| {
        tiled(call, call.arg(1)?, call.arg(2)?)
    }),
    entry("make_tiled_copy_tv(atom, thr_layout, val_layout)", |call| {
        let (tile, thread_values) = TiledCopy::grid(&call.arg(1)?, &call.arg(2)?)?;
        tiled(call, thread_values, Tiler::from_shape(&tile))
    }),
    entry("make_tiled_copy_A(atom, tiled_mma)", |call| for_operand(call, Operand::A)),
    entry("make_tiled_copy_B(atom, tiled_mma)", |call| for_operand(call, Operand::B)),
    entry("make_tiled_copy_C(atom, tiled_mma)", |call| for_operand(call, Operand::C)),
    entry("make_tiled_copy_S(atom, tiled_copy)", |call| matching(call, Side::Source)),
    entry("make_tiled_copy_D(atom, tiled_copy)", |call| matching(call, Side::Destination)),
    entry("make_tiled_copy_C_atom(atom, mma)", as_cpp),
    entry("make_cotiled_copy(atom, atom_layout_tv, data_layout)", as_cpp),
];

pub(super) const MEMBERS: &[Entry] = &[
    entry("thr_id", |call| Ok(call.receiver::<CopyAtom>()?.op.threads().into())),
    entry("value_type", |call| Ok(Value::Type(call.receiver::<CopyAtom>()?.value_type.stored))),
    entry("layout_src_tv", |call| of_atom(call, Side::Source)),
    entry("layout_dst_tv", |call| of_atom(call, Side::Destination)),
    entry("size", |call| Ok(call.receiver::<TiledCopy>()?.thread_count()?.into())),
    entry("layout_tv_tiled", |call| Ok(call.receiver::<TiledCopy>()?.reference_tv().into())),
    entry("layout_src_tv_tiled", |call| of_tile(call, Side::Source)),
    entry("layout_dst_tv_tiled", |call| of_tile(call, Side::Destination)),
    entry("tiler_mn", |call| as_layouts(&call.receiver::<TiledCopy>()?.tiler)),
    entry("get_slice(thr_idx)", |call| {
        call.cpp("get_slice", [call.receiver::<TiledCopy>()?.into(), call.arg(0)?])
    }),
    entry("thr_idx", |call| Ok(call.receiver::<ThrCopy>()?.thread.into())),
    entry("partition_S(src)", of_tensor),
    entry("partition_D(dst)", of_tensor),
    entry("retile(src)", of_tensor),
];

fn plain(_: &mut Call) -> Result<Value> {
    Ok(Thing::Copy(CopyRequest::Plain).into())
}

/// The number of matrices. `transposes` is given where the instruction has no choice.
fn matrices(call: &Call, transposes: Option<bool>, counts: &[i64]) -> Result<i64> {
    let (transposed, count) = (call.optional(0)?.unwrap_or(false), call.optional(1)?.unwrap_or(1));
    require(transposes.is_none_or(|it| it == transposed), || {
        format!("{} {} transposes", call.name, if transposed { "never" } else { "always" })
    })?;
    require(counts.contains(&count), || {
        format!("the num_matrices of {} is one of {counts:?}, not {count}", call.name)
    })?;
    Ok(count)
}

fn matrix(call: &Call, memory: Side) -> Result<Value> {
    let count = matrices(call, None, &[1, 2, 4])?;
    Ok(CopyOp::matrix(memory, count, call.optional(0)?.unwrap_or(false)).into())
}

pub(super) fn make_atom(
    call: &mut Call,
    op: Value,
    element: ElementType,
    bits: Option<i64>,
) -> Result<Value> {
    let op = match Thing::of(&op) {
        Some(&Thing::Copy(request)) => sized(call, request, &element, bits.filter(|&it| it != 0))?,
        _ => op.to()?,
    };
    // Kernels make a transposing atom for wide elements just to take its count of values.
    Ok(CopyAtom::unchecked(op, element.into())?.into())
}

fn sized(
    call: &mut Call,
    request: CopyRequest,
    element: &ElementType,
    bits: Option<i64>,
) -> Result<CopyOp> {
    let bits = match (request, bits) {
        (_, Some(bits)) => bits,
        (CopyRequest::Universal, None) => return Ok(CopyOp::widest_aligned()),
        (CopyRequest::Plain, None) => element.bits(),
        (CopyRequest::Async { .. }, None) => {
            return Err(refusal("an atom for CopyG2SOp needs `num_bits_per_copy`"));
        }
    };
    let unit = ElementType::unsigned(bits).filter(|_| bits >= 8).ok_or_else(|| {
        refusal(format!("num_bits_per_copy is a power of two from 8 to 256, not {bits}"))
    })?;
    let name = match request {
        CopyRequest::Async { bypasses_l1: true } if bits == 128 => "SM80_CP_ASYNC_CACHEGLOBAL",
        CopyRequest::Async { .. } => "SM80_CP_ASYNC_CACHEALWAYS",
        _ => "UniversalCopy",
    };
    let op: CopyOp = call.cpp_with(name, [Value::Type(unit)], [])?.to()?;
    let is_cached = matches!(op.instruction, CopyInstruction::CpAsync { bypasses_l1: false, .. });
    if is_cached && request == (CopyRequest::Async { bypasses_l1: true }) {
        let message =
            format!("cp.async.cg moves 128 bits, so no kernel can issue this atom of {bits}");
        call.warn(
            Diagnostic::new(message)
                .note("its layouts are those of LoadCacheMode.ALWAYS, which is shown"),
        );
    }
    Ok(op)
}

fn tiled(call: &mut Call, thread_values: Layout, tiler: Tiler) -> Result<Value> {
    let copy = TiledCopy::new(call.arg(0)?, thread_values.clone(), tiler.clone());
    even_if_unfilled(call, copy, thread_values, tiler)
}

/// C++ refuses threads or values that leave an instruction partly idle, and the DSL rounds up.
fn even_if_unfilled(
    call: &mut Call,
    copy: crate::atoms::Result<TiledCopy>,
    thread_values: Layout,
    tiler: Tiler,
) -> Result<Value> {
    match copy {
        Err(error @ (AtomError::TooFewValues { .. } | AtomError::TooFewThreads { .. })) => {
            let note = "C++ refuses this; the DSL gives each instruction values beyond its own";
            let copy = TiledCopy {
                atom: call.arg(0)?,
                thread_values,
                tiler,
                made_for: Default::default(),
            };
            let others = other_atoms::for_tiling(&copy, call.arch).into_iter();
            call.warn(others.fold(Diagnostic::new(error.to_string()).note(note), Diagnostic::help));
            Ok(copy.into())
        }
        copy => Ok(copy?.into()),
    }
}

fn for_operand(call: &mut Call, operand: Operand) -> Result<Value> {
    let mma: TiledMma = call.arg(1)?;
    let copy = TiledCopy::for_operand(call.arg(0)?, &mma, operand);
    even_if_unfilled(
        call,
        copy,
        mma.layout_tv(operand)?,
        Tiler::from_shape(&mma.tile_shape(operand)?),
    )
}

fn matching(call: &mut Call, side: Side) -> Result<Value> {
    let other: TiledCopy = call.arg(1)?;
    let copy = TiledCopy::matching(call.arg(0)?, &other, side);
    even_if_unfilled(call, copy, other.layout_tv(side)?, other.tiler)
}

fn of_atom(call: &Call, side: Side) -> Result<Value> {
    Ok(call.receiver::<CopyAtom>()?.values(side).clone().into())
}

fn of_tile(call: &Call, side: Side) -> Result<Value> {
    Ok(Share::Side(Box::new(call.receiver()?), side).layout_tv()?.into())
}

/// The DSL holds each size in a tiler as a layout.
pub(super) fn as_layouts(tiler: &Tiler) -> Result<Value> {
    let layout = |mode: &TilerMode| Ok(mode.to_layout()?.map_or(Value::Underscore, Value::from));
    tiler.0.try_map(layout).map(Value::from)
}

pub(super) fn of_tensor(call: &mut Call) -> Result<Value> {
    tensor_at(call, 0)?;
    as_cpp(call)
}

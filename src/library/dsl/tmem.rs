//! Tensor memory: its copies, its columns, and the epilogue's choice of a load and a store.

use super::blackwell::warps;
use super::copies::{CopyRequest, make_atom};
use super::enums::{CtaGroup, LayoutEnum, Member, Pack, Repetition, Unpack};
use super::storage::Storage;
use super::tensors::tensor_at;
use super::{Call, Entry, Thing, entry, int, refusal, require};

use crate::atoms::{
    CopyAtom, CopyOp, Engine, Major, Pointer, Side, TMEM_COLUMNS, Tensor, TmemCopy, TmemShape,
    TmemTransfer, columns_spanned,
};
use crate::hardware::ElementType;
use crate::library::{Result, Value};

pub(super) const TCGEN05: &[Entry] = &[
    entry("Repetition(value)", |call| {
        let count = call.count(0)?;
        require(count.count_ones() == 1 && count <= 128, || {
            format!("a Repetition is a power of two up to 128, not {count}")
        })?;
        Ok(Member::Repetition(count).into())
    }),
    entry("Ld32x32bOp(repeat?, pack?)", |call| load(call, TmemShape::Lanes32Bits32)),
    entry("Ld16x32bx2Op(repeat?, pack?)", |call| load(call, TmemShape::Lanes16Bits32)),
    entry("Ld16x64bOp(repeat?, pack?)", |call| load(call, TmemShape::Lanes16Bits64)),
    entry("Ld16x128bOp(repeat?, pack?)", |call| load(call, TmemShape::Lanes16Bits128)),
    entry("Ld16x256bOp(repeat?, pack?)", |call| load(call, TmemShape::Lanes16Bits256)),
    entry("St32x32bOp(repeat, unpack?)", |call| store(call, TmemShape::Lanes32Bits32)),
    entry("St16x32bx2Op(repeat, unpack?)", |call| store(call, TmemShape::Lanes16Bits32)),
    entry("St16x64bOp(repeat, unpack?)", |call| store(call, TmemShape::Lanes16Bits64)),
    entry("St16x128bOp(repeat, unpack?)", |call| store(call, TmemShape::Lanes16Bits128)),
    entry("St16x256bOp(repeat, unpack?)", |call| store(call, TmemShape::Lanes16Bits256)),
    entry("Cp128x256bOp(cta_group)", |call| from_shared(call, "128dp256bit")),
    entry("Cp128x128bOp(cta_group)", |call| from_shared(call, "128dp128bit")),
    entry("Cp4x256bOp(cta_group)", |call| from_shared(call, "4dp256bit")),
    entry("Cp4x32x128bOp(cta_group)", |call| from_shared(call, "4x32dp128bit")),
    entry("Cp2x64x128b0213Op(cta_group)", |call| from_shared(call, "2x64dp128bitlw0213")),
    entry("Cp2x64x128b0123Op(cta_group)", |call| from_shared(call, "2x64dp128bitlw0123")),
    entry("make_tmem_copy(atom, tmem_tensor)", super::call::as_cpp),
    entry("make_s2t_copy(atom, tmem_tensor)", |call| call.cpp("make_utccp_copy", call.given())),
    entry("get_s2t_smem_desc_tensor(atom, smem_tensor)", |call| {
        let op = call.arg::<CopyAtom>(0)?.op;
        call.cpp_with("get_utccp_smem_desc_tensor", [op.into()], [call.arg(1)?])
    }),
    entry("find_tmem_tensor_col_offset(tmem_tensor)", |call| {
        columns(&tensor_at(call, 0)?).map(int)
    }),
];

pub(super) const UTILS: &[Entry] = &[
    entry("get_num_tmem_alloc_cols(tmem_tensors, rounding?)", |call| {
        let tensors = call.arg::<Value>(0)?.to_tree();
        let used =
            tensors.leaves().into_iter().map(|it| columns(&it.to()?)).sum::<Result<i64>>()?;
        let whole = (used as u64).next_power_of_two().max(32) as i64;
        let count = if call.optional(1)?.unwrap_or(true) { whole } else { used };
        require(count == whole && count <= TMEM_COLUMNS, || {
            format!(
                "tensor memory comes in powers of two from 32 to {TMEM_COLUMNS} columns, not {count}"
            )
        })?;
        Ok(int(count))
    }),
    entry(
        "TmemAllocator(_alloc_result_dst_smem_ptr?, _barrier_for_retrieve?, _allocator_warp_id?, _is_two_cta?, _num_allocated_columns?, _two_cta_tmem_dealloc_mbar_ptr?)",
        |_| Ok(Storage::TmemAllocator.into()),
    ),
];

/// Where the columns start is known only at run time, and no layout depends on it.
pub(super) const OF_ALLOCATOR: &[Entry] = &[entry("retrieve_ptr(dtype?)", |call| {
    let element = call.optional(0)?.map_or_else(|| super::mma_ops::named("f32"), Ok)?;
    Ok(Engine::Pointer(Pointer::in_tmem(element, 0)).into())
})];

/// Blackwell's helpers.
pub(super) const CHOICES: &[Entry] = &[
    entry(
        "get_tmem_load_op(cta_tile_shape, layout_d, elem_ty_d, elem_ty_acc, epi_tile, use_2cta_instrs)",
        epilogue_load,
    ),
    entry("get_smem_store_op(layout_d, elem_ty_d, elem_ty_acc, tiled_tmem_load)", epilogue_store),
];

fn transfer(call: &Call, memory: Side, shape: TmemShape, packed: bool) -> Result<Value> {
    let repeats = call.optional(0)?.map_or(1, |Repetition(count)| count);
    require(shape.repeats().any(|it| it == repeats), || {
        format!("{} repeated {repeats} times needs more than 128 registers", call.name)
    })?;
    Ok(TmemTransfer { memory, shape, repeats, packed }.op().into())
}

fn load(call: &Call, shape: TmemShape) -> Result<Value> {
    transfer(call, Side::Source, shape, call.optional(1)?.is_some_and(|Pack(holds)| holds))
}

fn store(call: &Call, shape: TmemShape) -> Result<Value> {
    transfer(call, Side::Destination, shape, call.optional(1)?.is_some_and(|Unpack(holds)| holds))
}

fn from_shared(call: &mut Call, form: &str) -> Result<Value> {
    call.cpp(&format!("SM100_UTCCP_{form}_{}cta", call.arg::<CtaGroup>(0)?.0), [])
}

/// How many columns a tensor spans.
fn columns(tensor: &Tensor) -> Result<i64> {
    let bits = tensor.require_tmem("counting columns")?.element.bits();
    Ok(columns_spanned(&tensor.layout, bits)?)
}

fn epilogue_load(call: &mut Call) -> Result<Value> {
    let ([m], LayoutEnum(major), [rows, columns]) = (call.sizes(0)?, call.arg(1)?, call.sizes(4)?);
    let (result, sums): (ElementType, ElementType) = (call.arg(2)?, call.arg(3)?);
    let ([down, across], is_m_major) = (warps(m, call.arg(5)?), major == Major::Mn);
    // Unlike C++, the DSL also transposes bytes with stmatrix, and so takes 16 lanes at a time.
    let transposes_bytes = is_m_major && result.bits() == 8 && rows / down == 32;
    let own = [if transposes_bytes { 16 } else { rows / down }, (columns / across).max(1)];
    let load = TmemTransfer::for_epilogue(own, sums.bits(), result.bits(), is_m_major)?;
    Ok(CopyAtom::new(load.op(), sums)?.into())
}

/// stmatrix, where the load leaves the registers as it wants them.
fn epilogue_store(call: &mut Call) -> Result<Value> {
    let (LayoutEnum(major), result, sums): (_, ElementType, ElementType) =
        (call.arg(0)?, call.arg(1)?, call.arg(2)?);
    let op = call.arg::<CopyAtom>(3)?.op;
    let Some(TmemCopy::Transfer(load @ TmemTransfer { memory: Side::Source, .. })) = op.as_tmem()
    else {
        return Err(refusal(format!("{op} is no load from tensor memory")));
    };
    let is_m_major = major == Major::Mn;
    let matrices = CopyOp::matrix(Side::Destination, 2 * load.repeats.min(2), is_m_major).into();
    let op = match (load.shape, load.packed, sums.bits(), result.bits(), is_m_major) {
        (TmemShape::Lanes16Bits256, false, 32, 16, _)
        | (TmemShape::Lanes16Bits128, false, 32, 32, false)
        | (TmemShape::Lanes16Bits128, true, 16, 16, _) => matrices,
        (TmemShape::Lanes16Bits256, false, 32, 8, true) => {
            call.cpp(&format!("SM100_U8x{}_STSM_T", 4 * load.repeats.min(4)), [])?
        }
        _ => Thing::Copy(CopyRequest::Universal).into(),
    };
    make_atom(call, op, result, None)
}

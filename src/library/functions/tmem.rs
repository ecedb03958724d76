//! Tensor memory: its pointers, copies and fragments.

use super::queries::shape_of;
use crate::algebra::{Int, Point, Shape, Tree};
use crate::atoms::{
    Allocation, AtomError, CopyAtom, CopyOp, Engine, MmaAtom, Operand, Pointer, Side,
    TMEM_COLUMN_BITS, TMEM_COLUMNS, TMEM_LANE_BITS, TMEM_LANES, TemplateArg, Tensor, TiledCopy,
    TmemCopy, TmemError, TmemFragment, TmemTransfer, columns_spanned, lane_stride,
};
use crate::hardware::{ElementType, ValueType};
use crate::library::call::Call;
use crate::library::convert::from_value;
use crate::library::registry::Function;
use crate::library::{Ints, Result, Value};
use crate::source::Diagnostic;

/// Declares `acc` for an example.
macro_rules! with_accumulator {
    ($example:literal) => {
        concat!(
            "auto acc = make_tensor(make_tmem_ptr<float>(), (_128,_64):(_65536,_1)); ",
            $example
        )
    };
}

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "make_tmem_ptr<type>(address?)",
        "A pointer to tensor memory. An address is `lane << 16 | column`.",
        "make_tmem_ptr<float>() + (32 * 65536 + 8)",
        |call| {
            let address = call.optional::<i64>(0)?.unwrap_or(0);
            let address = u32::try_from(address)
                .map_err(|_| Diagnostic::new("an address in tensor memory has 32 bits"))?;
            pointer(call.template(0)?, address)
        },
    ),
    Function::new("tmem_ptr<type>", "Its type.", "tmem_ptr<half_t>{}", |call| {
        pointer(call.arg(0)?, 0)
    }),
    Function::new(
        "TMEM::DP<type?>",
        "The stride from one lane to the next, in elements.",
        "TMEM::DP<half_t>{}",
        |call| {
            let stride =
                call.optional(0)?.map(|it: ValueType| lane_stride(&it.stored) * it.sparsity);
            Ok(Int::fixed(stride.unwrap_or(TMEM_LANE_BITS / TMEM_COLUMN_BITS)).into())
        },
    ),
    Function::new("TMEM::DP_b", "The same in bits.", "TMEM::DP_b{}", |_| {
        Ok(Int::fixed(TMEM_LANE_BITS).into())
    }),
    Function::new(
        "TMEM::MAX_CAPACITY_BITS",
        "All of tensor memory.",
        "TMEM::MAX_CAPACITY_BITS{}",
        |_| Ok(Int::fixed(TMEM_LANES * TMEM_COLUMNS * TMEM_COLUMN_BITS).into()),
    ),
    Function::new(
        "make_tmem_copy(op, tensor)",
        "Tiles a load or a store over four warps, each on its own 32 lanes.",
        with_accumulator!("make_tmem_copy(SM100_TMEM_LOAD_32dp32b8x{}, acc).Tiler_MN"),
        |call| Ok(TiledCopy::for_tmem(atom(call)?, &call.arg(1)?)?.into()),
    ),
    Function::new(
        "make_utccp_copy(op, tensor)",
        "Tiles a copy from shared memory to tensor memory.",
        with_accumulator!("make_utccp_copy(SM100_UTCCP_128dp256bit_1cta{}, acc).Tiler_MN"),
        |call| Ok(TiledCopy::for_utccp(atom(call)?, &call.arg(1)?)?.into()),
    ),
    Function::new(
        "get_utccp_smem_desc_tensor<op>(partition)",
        "The descriptors by which such a copy reads its part of shared memory.",
        "get_utccp_smem_desc_tensor<SM100_UTCCP_128dp128bit_1cta>(make_tensor(\
         make_smem_ptr<float>(nullptr), (((_128,_4),_1),_2):(((_4,_1),_0),_512)))",
        |call| {
            let op: CopyOp = call.template(0)?;
            let Some(TmemCopy::FromShared(utccp)) = op.as_tmem() else {
                return Err(wrong_operation(&op, "copy from shared memory to tensor memory"));
            };
            Ok(utccp.descriptors(&call.arg(0)?)?.into())
        },
    ),
    Function::new(
        "TMEM::op_repeater<op, bits>()",
        "The most repeats of a `1x` load or store that divide so many bits of a lane.",
        "TMEM::op_repeater<SM100_TMEM_LOAD_16dp256b1x, 2048>()",
        |call| {
            let once = transfer(&call.template(0)?, "1x load or store", |it| it.repeats == 1)?;
            Ok(once.widest_for(call.template(1)?)?.op().into())
        },
    ),
    Function::new(
        "TMEM::tmem_load_to_store(op)",
        "The store that undoes a load.",
        "TMEM::tmem_load_to_store(SM100_TMEM_LOAD_16dp256b2x{})",
        |call| {
            let load =
                transfer(&call.arg(0)?, "load from tensor memory", |it| it.memory == Side::Source)?;
            Ok(TmemTransfer { memory: Side::Destination, ..load }.op().into())
        },
    ),
    Function::new(
        "sm100_get_tmem_load_op<stride_d, accumulator, d, warp_tile, block_scaled?>()",
        "The load that CUTLASS's epilogue picks for a warp's lanes and columns.",
        "sm100_get_tmem_load_op<(64,_1), float, half_t, (_32,_64), false>()",
        epilogue_load,
    ),
    Function::new(
        "UMMA::tmem_frg<type, storage, blocks, mode?>",
        "An MMA's `FrgTypeC` or `FrgTypeA`, which `make_tensor` lays out in tensor memory. The \
         `_1sm` and `_2sm` forms leave out `blocks`.",
        "make_tensor<UMMA::tmem_frg_1sm<float>>(((_64,_32),_1,_1))",
        |call| fragment(call, Some(2), false),
    ),
    Function::new(
        "UMMA::tmem_frg_1sm<type, storage?, mode?>",
        "That of one thread block.",
        "make_tensor<UMMA::tmem_frg_1sm<half_t>>(((_128,_32),_1,_1))",
        |call| fragment(call, None, false),
    ),
    Function::new(
        "UMMA::tmem_frg_2sm<type, storage?, mode?>",
        "That of a pair.",
        "make_tensor<UMMA::tmem_frg_2sm<float>>(((_64,_32),_1,_1))",
        |call| fragment(call, None, true),
    ),
    Function::new(
        "UMMA::tmem_frg_ws_1sm<type, storage?>",
        "That of a weight-stationary MMA.",
        "make_tensor<UMMA::tmem_frg_ws_1sm<float>>(((_32,_64),_1,_1))",
        |call| typed_fragment(call, Allocation::WeightStationary),
    ),
    Function::new(
        "find_tmem_tensor_col_offset(tensor)",
        "The columns that a tensor spans, and so where the next can start.",
        with_accumulator!("find_tmem_tensor_col_offset(acc)"),
        |call| {
            let tensor: Tensor = call.arg(0)?;
            let bits = tensor.require_element("counting columns")?.bits();
            Ok(call.plain_int(columns_spanned(&tensor.layout, bits)?))
        },
    ),
];

fn pointer(held: ValueType, address: u32) -> Result<Value> {
    let start = Pointer::in_tmem(held.stored.clone(), address);
    Ok(Engine::over(held, &start)?.into())
}

from_value!(TmemFragment, "a fragment's type", |value| match value {
    Value::TmemFragment(fragment) => Some(fragment.clone()),
    _ => None,
});

/// The first argument, as an atom for the elements of the second.
fn atom(call: &Call) -> Result<CopyAtom> {
    match call.arg(0)? {
        Value::CopyOp(op) => {
            let tensor: Tensor = call.arg(1)?;
            Ok(CopyAtom::new(*op, tensor.require_tmem("this copy")?.element.clone())?)
        }
        _ => call.arg(0),
    }
}

fn transfer(
    op: &CopyOp,
    wanted: &'static str,
    is: fn(&TmemTransfer) -> bool,
) -> Result<TmemTransfer> {
    match op.as_tmem() {
        Some(TmemCopy::Transfer(transfer)) if is(&transfer) => Ok(transfer),
        _ => Err(wrong_operation(op, wanted)),
    }
}

fn wrong_operation(op: &CopyOp, wanted: &'static str) -> Diagnostic {
    AtomError::from(TmemError::WrongOperation { op: op.to_string(), wanted }).into()
}

fn epilogue_load(call: &Call) -> Result<Value> {
    let (stride, tile): (Point, Shape) = (call.template(0)?, call.template(3)?);
    let is_major = |mode| -> Result<bool> {
        Ok(stride.mode(mode)?.leaves().first().is_some_and(|step| step.is(1)))
    };
    if !is_major(0)? && !is_major(1)? {
        return Err(Diagnostic::new(format!("the stride {stride} is neither M-major nor N-major"))
            .help("one of its first two modes must be the static _1"));
    }
    let size = |mode| -> Result<i64> { Ok(tile.mode(mode)?.size()?.require_static("a selector")?) };
    let bits = |position| call.template::<ElementType>(position).map(|element| element.bits());
    let load = TmemTransfer::for_epilogue([size(0)?, size(1)?], bits(1)?, bits(2)?, is_major(0)?)?;
    Ok(load.op().into())
}

/// `blocks_at` is the argument that says whether it is for a pair, if one does.
fn fragment(call: &Call, blocks_at: Option<usize>, is_pair: bool) -> Result<Value> {
    let blocks = blocks_at.map_or(Ok(1 + i64::from(is_pair)), |position| call.arg(position))?;
    let mode = call.optional::<TemplateArg>(2 + usize::from(blocks_at.is_some()))?;
    let mode = mode.map(|mode| mode.to_string());
    let allocation = match (blocks, mode.as_deref()) {
        (1, None | Some("TmemAllocMode::Interleaved")) => Allocation::Single { interleaved: true },
        (1, Some("TmemAllocMode::NonInterleaved")) => Allocation::Single { interleaved: false },
        (2, None | Some("TmemAllocMode::Interleaved")) => Allocation::Pair,
        (2, Some("TmemAllocMode::Duplicated")) => Allocation::Duplicated,
        _ => {
            return Err(Diagnostic::new("there is no such fragment").help(
                "one thread block takes UMMA::TmemAllocMode::Interleaved or NonInterleaved, and \
                 two take Interleaved or Duplicated",
            ));
        }
    };
    typed_fragment(call, allocation)
}

fn typed_fragment(call: &Call, allocation: Allocation) -> Result<Value> {
    let slot_bits = call.optional::<ElementType>(1)?.map_or(TMEM_COLUMN_BITS, |it| it.bits());
    Ok(Value::TmemFragment(TmemFragment { element: call.arg(0)?, slot_bits, allocation }))
}

/// `make_tensor<FrgType>(shape)`, if the template argument is such a type.
pub(super) fn make_fragment(call: &Call) -> Option<Result<Value>> {
    let fragment: TmemFragment = call.template(0).ok()?;
    Some(shape_of(call, 0).and_then(|shape: Tree<Int>| Ok(fragment.tensor(&shape)?.into())))
}

/// The members that a `tcgen05.mma` has besides those of every MMA.
pub(in crate::library) fn mma_member(atom: &MmaAtom, name: &str, ints: Ints) -> Option<Value> {
    let scales = atom.scale_factors.as_ref();
    Some(match name {
        "FrgTypeA" => Value::TmemFragment(atom.tmem_fragment(Operand::A)?),
        "FrgTypeC" | "FrgTypeD" => Value::TmemFragment(atom.tmem_fragment(Operand::C)?),
        "FrgTypeSFA" => Value::TmemFragment(atom.scale_fragment(Operand::A)?),
        "FrgTypeSFB" => Value::TmemFragment(atom.scale_fragment(Operand::B)?),
        "FrgTypeE" => Value::TmemFragment(atom.metadata_fragment()?),
        "ValTypeSFA" | "ValTypeSFB" => Value::Type(scales?.element.clone()),
        "SFVecSize" => ints.literal(scales?.vector).into(),
        "MMA_ScaleFactor" => atom.for_scale_factors()?.into(),
        "K" => atom.tmem_fragment(Operand::C).map(|_| ints.literal(atom.shape_mnk[2]))?.into(),
        _ => return None,
    })
}

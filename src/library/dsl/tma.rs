//! TMA's operations and atoms.

use super::enums::CtaGroup;
use super::swizzles::unflagged;
use super::tensors::tensor_at;
use super::{Call, Entry, entry, int, require};
use crate::algebra::{AnyLayout, Coord, Int, Tiler};
use crate::atoms::{CopyInstruction, CopyOp, Operand, TmaOp};
use crate::library::{Result, Value};

pub(super) const CPASYNC: &[Entry] = &[
    entry("CopyBulkTensorTileG2SOp(cta_group?)", |call| load(false, blocks(call)?)),
    entry("CopyBulkTensorTileG2SMulticastOp(cta_group?)", |call| load(true, blocks(call)?)),
    entry("CopyBulkTensorTileS2GOp()", |_| Ok(TmaOp::STORE.bare().into())),
    entry("CopyReduceBulkTensorTileS2GOp()", |_| Ok(TmaOp::REDUCE_ADD.bare().into())),
    entry(
        "make_tiled_tma_atom(op, gmem_tensor, smem_layout_, cta_tiler, num_multicast?, *, internal_type?)",
        |call| {
            let (tiler, sharers): (Tiler, _) = (call.arg(3)?, call.optional(4)?.unwrap_or(1));
            let instruction = call.arg::<CopyOp>(0)?.instruction;
            let is_multicast = matches!(instruction, CopyInstruction::Tma(op) if op.is_multicast);
            require(is_multicast || sharers == 1, || {
                format!("num_multicast is {sharers}, but the operation is no multicast")
            })?;
            let stage = one_stage(call, tiler.0.rank())?;
            atom_and_tensor(call, "make_tma_atom", 5, vec![stage, tiler.into(), int(sharers)])
        },
    ),
    entry("tma_partition(atom, cta_coord, cta_layout, smem_tensor, gmem_tensor)", |call| {
        let mut parts = call.cpp("tma_partition", call.given())?;
        // The shared tensor comes first.
        if let Value::Tuple(parts) = &mut parts {
            parts.reverse();
        }
        Ok(parts)
    }),
    entry("create_tma_multicast_mask(cta_layout_vmnk, cta_coord_vmnk, mcast_mode)", |call| {
        let arguments = [call.arg(0)?, call.arg(1)?];
        call.cpp_with("create_tma_multicast_mask", [call.arg(2)?], arguments)
    }),
];

pub(super) const NVGPU: &[Entry] = &[
    entry(
        "make_tiled_tma_atom_A(op, gmem_tensor, smem_layout, mma_tiler_mnk, tiled_mma, cluster_shape_vmnk?, *, internal_type?)",
        |call| for_operand(call, Operand::A),
    ),
    entry(
        "make_tiled_tma_atom_B(op, gmem_tensor, smem_layout, mma_tiler_mnk, tiled_mma, cluster_shape_vmnk?, *, internal_type?)",
        |call| for_operand(call, Operand::B),
    ),
];

/// Blackwell's helpers, which choose a load for a cluster and an MMA's `thr_id`.
pub(super) const CHOICES: &[Entry] = &[
    entry("cluster_shape_to_tma_atom_A(cluster_shape_mnk, atom_thr_id)", |call| {
        let ([_, n], blocks) = cluster(call)?;
        load(n > 1, blocks)
    }),
    entry("cluster_shape_to_tma_atom_B(cluster_shape_mnk, atom_thr_id)", |call| {
        let ([m, _], blocks) = cluster(call)?;
        load(m > blocks, blocks)
    }),
    // Both blocks of a pair need all of B's scale factors.
    entry("cluster_shape_to_tma_atom_SFB(cluster_shape_mnk, atom_thr_id)", |call| {
        let ([m, _], blocks) = cluster(call)?;
        load(m > 1, blocks)
    }),
];

fn blocks(call: &Call) -> Result<i64> {
    Ok(call.optional(0)?.map_or(1, |CtaGroup(blocks)| blocks))
}

fn load(is_multicast: bool, blocks: i64) -> Result<Value> {
    let op =
        TmaOp::ALL.into_iter().find(|op| (op.is_multicast, op.blocks) == (is_multicast, blocks));
    let op = op.ok_or_else(|| super::refusal(format!("an MMA has 1 or 2 blocks, not {blocks}")))?;
    Ok(op.bare().into())
}

fn cluster(call: &Call) -> Result<([i64; 2], i64)> {
    let ([m, n], blocks) = (call.sizes(0)?, call.arg::<AnyLayout>(1)?.size()?.value());
    require(blocks > 0 && m % blocks == 0, || {
        format!("a cluster of {m} blocks along M cannot hold MMAs of {blocks} blocks")
    })?;
    Ok(([m, n], blocks))
}

/// The shared layout, without its last mode if that is one of stages.
fn one_stage(call: &Call, rank: usize) -> Result<Value> {
    let layout = unflagged(&call.arg(2)?);
    if layout.rank()? != rank + 1 {
        return Ok(layout.into());
    }
    let first = std::iter::repeat_n(Coord::ALL, rank).chain([Coord::at(Int::ZERO)]).collect();
    Ok(layout.lift(|all| all.slice(&first))?.into())
}

fn for_operand(call: &mut Call, operand: Operand) -> Result<Value> {
    let cluster = call.optional(5)?.unwrap_or(Value::Tuple(vec![int(1); 4]));
    let rest = vec![one_stage(call, 3)?, call.arg(3)?, call.arg(4)?, cluster];
    atom_and_tensor(call, &format!("make_tma_atom_{operand}_sm100"), 6, rest)
}

/// `rest` follows the operation and the global tensor, and the internal type is argument `internal`.
fn atom_and_tensor(
    call: &mut Call,
    name: &str,
    internal: usize,
    rest: Vec<Value>,
) -> Result<Value> {
    let global = tensor_at(call, 1)?;
    let shape = global.layout.shape()?;
    let arguments = [call.arg(0)?, global.into()].into_iter().chain(rest);
    let atom = call.cpp_with(name, call.optional(internal)?, arguments)?;
    let coordinates = call.cpp("get_tma_tensor", [atom.clone(), shape.into()])?;
    Ok(Value::Tuple(vec![atom, coordinates]))
}

//! `cutlass.utils.hopper_helpers`.

use super::copies::{CopyRequest, make_atom};
use super::enums::{InRegisters, LayoutEnum, Member};
use super::mma_ops::{majors, wgmma};
use super::smem_atoms::{self, staged, staged_order, widest};
use super::{Call, Entry, Thing, entry, mmas};
use crate::algebra::Shape;
use crate::atoms::{CopyOp, Major, Side, SmemAtom};
use crate::hardware::ElementType;
use crate::library::{Result, Value};

pub(super) const FUNCTIONS: &[Entry] = &[
    entry(
        "make_trivial_tiled_mma(a_dtype, b_dtype, a_leading_mode, b_leading_mode, acc_dtype, atom_layout_mnk, tiler_mn, a_source?)",
        |call| {
            let types = [call.arg(0)?, call.arg(1)?, call.arg(4)?];
            let a_in_registers = call.optional(7)?.is_some_and(|InRegisters(holds)| holds);
            let atom = wgmma(types, call.sizes(6)?, a_in_registers, majors(call, 2)?)?;
            mmas::tiled(atom, call.optional(5)?, None)
        },
    ),
    entry("get_smem_layout_atom(layout, element_type, major_mode_size)", |call| {
        let atom = atom_for(&call.arg(1)?, call.count(2)?)?;
        Ok(Member::WarpgroupAtom(call.arg::<LayoutEnum>(0)?.0, atom).into())
    }),
    entry("make_smem_layout_a(a_layout, mma_tiler_mnk, a_dtype, num_stages)", |call| {
        operand(call, 0)
    }),
    entry("make_smem_layout_b(b_layout, mma_tiler_mnk, b_dtype, num_stages)", |call| {
        operand(call, 1)
    }),
    entry(
        "make_smem_layout_epi(epi_dtype, epi_layout, epi_tile, epi_stage, smem_trg_shape?, smem_order?)",
        |call| {
            let (element, LayoutEnum(major), [m, n]) = (call.arg(0)?, call.arg(1)?, call.sizes(2)?);
            let atom = atom_for(&element, if major == Major::K { n } else { m })?;
            let target = call.optional(4)?.unwrap_or(Shape::fixed(&[m, n, call.count(3)?]));
            let order = call.optional(5)?.unwrap_or(staged_order(major));
            let atom = smem_atoms::layout(major, atom, &element)?;
            super::algebra::tile_to_shape(call, atom, &target, order)
        },
    ),
    entry(
        "compute_tile_shape_or_override(tile_shape_mnk, element_type, is_cooperative?, epi_tile_override?)",
        |call| {
            let ([m, n], element): (_, ElementType) = (call.sizes(0)?, call.arg(1)?);
            let [most_m, most_n] = match (call.optional(2)?.unwrap_or(false), element.bits()) {
                (true, _) => [128, 32],
                (false, 8) => [64, 64],
                (false, _) => [64, 32],
            };
            Ok(call.optional(3)?.unwrap_or(Shape::fixed(&[m.min(most_m), n.min(most_n)]).into()))
        },
    ),
    entry("get_smem_store_op(layout_d, elem_ty_d, elem_ty_acc)", |call| {
        let (LayoutEnum(major), element): (_, ElementType) = (call.arg(0)?, call.arg(1)?);
        let op = match element.bits() {
            16 => CopyOp::matrix(Side::Destination, 4, major == Major::Mn).into(),
            _ => Thing::Copy(CopyRequest::Universal).into(),
        };
        make_atom(call, op, element, None)
    }),
];

/// Where no line fits, the shortest is taken all the same.
fn atom_for(element: &ElementType, run: i64) -> Result<SmemAtom> {
    Ok(widest(element, run)?.unwrap_or(SmemAtom::USUAL[0]))
}

/// `axis` is that of the operand's rows in (M, N, K).
fn operand(call: &mut Call, axis: usize) -> Result<Value> {
    let (LayoutEnum(major), tile, element) = (call.arg(0)?, call.sizes::<3>(1)?, call.arg(2)?);
    let atom = atom_for(&element, tile[if major == Major::K { 2 } else { axis }])?;
    staged(call, (major, atom), &element, [tile[axis], tile[2], call.count(3)?])
}

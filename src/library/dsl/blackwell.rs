//! `cutlass.utils.blackwell_helpers`: MMAs, the tiles in shared memory, and the epilogue's tile.

use super::algebra::coalesce_each;
use super::enums::{CtaGroup, InTensorMemory, LayoutEnum, MajorMode, Member};
use super::mma_ops::{Kind, Tcgen05, majors, named};
use super::smem_atoms::{self, staged, staged_order, tile_to_mma_shape, widest};
use super::swizzles::lifted;
use super::{Call, Entry, entry, mmas, refusal, require};
use crate::algebra::{self, Layout, Mode, Order, Shape, Tiler};
use crate::atoms::{Major, Operand, SmemAtom, TiledMma};
use crate::hardware::ElementType;
use crate::library::{Result, Value};

pub(super) const FUNCTIONS: &[Entry] = &[
    entry(
        "make_trivial_tiled_mma(a_dtype, b_dtype, a_leading_mode, b_leading_mode, acc_dtype, cta_group, mma_tiler_mn, a_source?)",
        |call| dense_mma(call, 1),
    ),
    entry(
        "make_trivial_tiled_mma(ab_dtype, a_leading_mode, b_leading_mode, acc_dtype, cta_group, mma_tiler_mn, a_source?)",
        |call| dense_mma(call, 0),
    ),
    entry(
        "make_blockscaled_trivial_tiled_mma(a_dtype, b_dtype, a_leading_mode, b_leading_mode, sf_dtype, sf_vec_size, cta_group, mma_tiler_mn, a_source?)",
        |call| scaled_mma(call, 1),
    ),
    entry(
        "make_blockscaled_trivial_tiled_mma(ab_dtype, a_leading_mode, b_leading_mode, sf_dtype, sf_vec_size, cta_group, mma_tiler_mn, a_source?)",
        |call| scaled_mma(call, 0),
    ),
    entry("get_smem_layout_atom_ab(major_mode, element_type, smem_shape_mn_k)", |call| {
        let MajorMode(major) = call.arg(0)?;
        Ok(Member::Tcgen05Atom(major, atom_for(major, &call.arg(1)?, call.sizes(2)?)?).into())
    }),
    entry("get_smem_layout_atom_epi(layout, element_type, epi_tile)", |call| {
        let LayoutEnum(major) = call.arg(0)?;
        Ok(Member::Tcgen05Atom(major, epilogue_atom(major, &call.arg(1)?, &call.arg(2)?)?).into())
    }),
    entry("make_smem_layout(leading_mode, smem_tile_shape, a_dtype, num_stages)", |call| {
        let (MajorMode(major), [rows, k], element) = (call.arg(0)?, call.sizes(1)?, call.arg(2)?);
        let atom = atom_for(major, &element, [rows, k])?;
        lifted(&staged(call, (major, atom), &element, [rows, k, call.count(3)?])?, coalesce_each)
    }),
    entry(
        "make_smem_layout_a(tiled_mma, mma_tiler_mnk, a_dtype, num_stages, *, is_k_major?)",
        |call| operand_tile(call, Operand::A),
    ),
    entry(
        "make_smem_layout_b(tiled_mma, mma_tiler_mnk, b_dtype, num_stages, *, is_k_major?)",
        |call| operand_tile(call, Operand::B),
    ),
    entry("make_smem_layout_epi(epi_dtype, epi_layout, epi_tile, epi_stage)", |call| {
        let (element, LayoutEnum(major), [m, n]) = (call.arg(0)?, call.arg(1)?, call.sizes(2)?);
        let atom = epilogue_atom(major, &element, &call.arg(2)?)?;
        staged(call, (major, atom), &element, [m, n, call.count(3)?])
    }),
    entry(
        "compute_epilogue_tile_shape(cta_tile_shape, use_2cta_instrs, layout_d, elem_ty_d, *, layout_c?, elem_ty_c?)",
        epilogue_tile,
    ),
];

/// The type of B is argument `b`. The major modes follow it, and the CTA group is argument `group`.
fn trivial_mma(
    call: &Call,
    kind: Kind,
    types: [ElementType; 3],
    b: usize,
    group: usize,
) -> Result<Value> {
    let CtaGroup(blocks) = call.arg(group)?;
    let a_in_tensor_memory = call.optional(group + 2)?.is_some_and(|InTensorMemory(holds)| holds);
    let has_majors = !matches!(kind, Kind::ScaledNibbles(..));
    let majors = if has_majors { majors(call, b + 1)? } else { [Major::K; 2] };
    let op = Tcgen05 {
        kind,
        types,
        shape_mn: call.sizes(group + 1)?,
        blocks,
        a_in_tensor_memory,
        majors,
    };
    mmas::tiled(op.atom(call.name)?, None, None)
}

fn dense_mma(call: &Call, b: usize) -> Result<Value> {
    let mut types: [ElementType; 3] = [call.arg(0)?, call.arg(b)?, call.arg(b + 3)?];
    let kind = Kind::of_dense(&types[0]);
    require(kind == Kind::Narrow || types[0] == types[1], || {
        format!("A and B must have one type here, not {} and {}", types[0], types[1])
    })?;
    // These two kinds have one type of sum, whatever is asked for.
    match kind {
        Kind::Tf32 if types[0] != named("i32")? && types[0] != named("u32")? => {
            types = [named("tf32")?, named("tf32")?, named("f32")?];
        }
        Kind::Integers => types[2] = named("i32")?,
        _ => {}
    }
    trivial_mma(call, kind, types, b, b + 4)
}

fn scaled_mma(call: &Call, b: usize) -> Result<Value> {
    let types: [ElementType; 3] = [call.arg(0)?, call.arg(b)?, named("f32")?];
    let kind = match ([types[0].bits(), types[1].bits()], call.count(b + 4)?) {
        ([4, 4], 32) => Kind::ScaledNibbles(named("ue8m0")?, 32),
        ([4, 4], 16) => Kind::ScaledNibbles(call.arg(b + 3)?, 16),
        ([4, 4], other) => return Err(refusal(format!("sf_vec_size is 16 or 32, not {other}"))),
        _ => Kind::ScaledNarrow,
    };
    trivial_mma(call, kind, types, b, b + 5)
}

fn atom_for(major: Major, element: &ElementType, [rows, k]: [i64; 2]) -> Result<SmemAtom> {
    let run = if major == Major::K { k } else { rows };
    let atom = widest(element, run)?.ok_or_else(|| {
        refusal(format!("{run} contiguous elements of {element} are no multiple of 16 bytes"))
    })?;
    let has_wide_chunks = major == Major::Mn && element.bits() == 32 && atom == SmemAtom::USUAL[3];
    Ok(if has_wide_chunks { SmemAtom::WIDE_CHUNKS } else { atom })
}

/// A mode that two warps share counts only as far as one of them has it.
fn epilogue_atom(major: Major, element: &ElementType, tile: &Tiler) -> Result<SmemAtom> {
    let shape = tile.shape();
    let first_part = |axis| {
        Ok::<_, algebra::AlgebraError>(shape.mode(axis)?.mode(0)?.size()?.value().min(1 << 20))
    };
    atom_for(major, element, [first_part(0)?, first_part(1)?])
}

/// ((rows, k), row blocks, k blocks, stages).
fn operand_tile(call: &Call, operand: Operand) -> Result<Value> {
    let (mma, tile, element): (TiledMma, _, _) = (call.arg(0)?, call.sizes::<3>(1)?, call.arg(2)?);
    let major = match call.optional(4)? {
        Some(true) => Major::K,
        Some(false) => Major::Mn,
        None => mmas::major(&mma.atom, operand)?,
    };
    let own = mmas::partition_shape(
        &mma,
        operand,
        &Shape::fixed(&operand.axes().map(|axis| tile[axis])),
    )?;
    let size = |axis: usize| {
        (own.get(&[0, axis])?.size()? * own.mode(axis + 1)?.size()?).map(|it| it.value())
    };
    let atom =
        smem_atoms::layout(major, atom_for(major, &element, [size(0)?, size(1)?])?, &element)?;
    let staged = own.append(4, &Shape::Leaf(algebra::Int::fixed(call.count(3)?)))?;
    tile_to_mma_shape(&atom, &staged, &Order::Ranked(staged_order(major)))
}

/// How the epilogue's four warps share an accumulator: (down, across).
pub(super) fn warps(rows: i64, uses_two_blocks: bool) -> [i64; 2] {
    if rows == 64 && uses_two_blocks { [2, 2] } else { [4, 1] }
}

fn epilogue_tile(call: &mut Call) -> Result<Value> {
    let [m, n] = call.sizes(0)?;
    let [down, across] = warps(m, call.arg(1)?);
    let (result, source): (ElementType, Option<ElementType>) = (call.arg(3)?, call.optional(5)?);
    let rows = m.min(32 * down);
    let preferred = match source.as_ref().map(|source| source.bits().max(result.bits())) {
        None if result.bits() == 4 => 8192 / rows,
        None => 4096 / rows,
        Some(32) if m > 64 && n <= 128 => 16,
        Some(32) => 32,
        Some(16) if n <= 128 => 32,
        Some(_) => 64,
    };
    // Each warp stores at least 8 columns, and 16 bytes of a row.
    let least_of = |LayoutEnum(major), element: &ElementType| match (major, element.bits()) {
        (Major::Mn, _) => 8 * across,
        (Major::K, 6) => 128 * across,
        (Major::K, bits) => 128 / bits * across,
    };
    let of_source = match &source {
        Some(source) => least_of(call.arg(4)?, source),
        None => 8 * across,
    };
    let least = least_of(call.arg(2)?, &result).max(of_source);
    require(n >= least, || {
        format!("the epilogue needs a tile of at least {least} columns, not {n}")
    })?;
    let mut halvings = std::iter::successors(Some(preferred), |it| (*it > 1).then_some(it / 2));
    let columns = halvings.find(|columns| n % columns == 0).unwrap_or(1).max(least);
    let columns = if n % columns == 0 { columns } else { n };
    // (a warp's columns, the warps across)
    let picked = Layout::flat([Mode::fixed(columns / across, 1), Mode::fixed(across, n / across)]);
    Ok(Value::Tuple(vec![Layout::fixed(rows, 1).into(), algebra::coalesce(&picked)?.into()]))
}

//! The shared-memory atoms of wgmma and tcgen05, and the rule that chooses among them.

use super::algebra::{coalesce_each, tile_to_shape};
use super::enums::{Tcgen05Atom, WarpgroupAtom};
use super::swizzles::lifted;
use super::{Call, Entry, entry, require};
use crate::algebra::{self, AnyLayout, Layout, Mode, Offset, Order, PointerFlag, Shape};
use crate::atoms::{self, Major, SmemAtom};
use crate::hardware::ElementType;
use crate::library::{Result, Value};

pub(super) const WARPGROUP: &[Entry] =
    &[entry("make_smem_layout_atom(kind, element_type)", |call| {
        let WarpgroupAtom(major, atom) = call.arg(0)?;
        Ok(layout(major, atom, &call.arg(1)?)?.into())
    })];

pub(super) const TCGEN05: &[Entry] = &[
    entry("make_smem_layout_atom(kind, element_type)", |call| {
        let Tcgen05Atom(major, atom) = call.arg(0)?;
        Ok(layout(major, atom, &call.arg(1)?)?.into())
    }),
    entry("tile_to_mma_shape(atom, mma_tile_shape, order?)", |call| {
        let order = call.optional(2)?.unwrap_or(Order::ColumnMajor);
        tile_to_mma_shape(&call.arg(0)?, &call.arg(1)?, &order)
    }),
];

/// Always 8 lines, where C++ gives 4 to the atom of 32-byte chunks.
pub(super) fn layout(major: Major, atom: SmemAtom, element: &ElementType) -> Result<AnyLayout> {
    let line = atom.line_bits() / element.bits();
    require(line > 0, || format!("{element} is wider than a line of this atom"))?;
    let (along, across) = (Mode::fixed(line, 1), Mode::fixed(8, line));
    let modes = if major == Major::K { [across, along] } else { [along, across] };
    let flag = PointerFlag { element_bits: element.bits(), sparsity: None };
    Ok(AnyLayout::composed(atom.swizzle()?, Offset::Flag(flag), Layout::flat(modes)))
}

/// The atom with the longest line that divides `run` contiguous elements.
pub(super) fn widest(element: &ElementType, run: i64) -> Result<Option<SmemAtom>> {
    require(run % 8 == 0, || {
        format!("the contiguous extent of a tile is a multiple of 8, and {run} is not")
    })?;
    let divides = |atom: &SmemAtom| run * element.bits() % atom.line_bits() == 0;
    Ok(SmemAtom::USUAL.into_iter().rfind(divides))
}

/// Rows first for a K-major atom and columns first for the other, then the stages.
pub(super) fn staged_order(major: Major) -> Shape {
    Shape::fixed(if major == Major::K { &[0, 1, 2] } else { &[1, 0, 2] })
}

/// `sizes` are the rows, the columns and the stages.
pub(super) fn staged(
    call: &mut Call,
    (major, atom): (Major, SmemAtom),
    element: &ElementType,
    sizes: [i64; 3],
) -> Result<Value> {
    tile_to_shape(call, layout(major, atom, element)?, &Shape::fixed(&sizes), staged_order(major))
}

/// C++'s, coalesced within each mode and within each half of the first.
pub(super) fn tile_to_mma_shape(atom: &AnyLayout, shape: &Shape, order: &Order) -> Result<Value> {
    let tiled = atoms::tile_to_mma_shape(&atom.domain()?.clone().into(), shape, order)?;
    let (first, all) =
        (coalesce_each(&tiled.domain()?.get(&[0])?)?, coalesce_each(tiled.domain()?)?);
    let modes = Layout(all.0.replace(0, first.0)?);
    lifted(&atom.clone().into(), |_| algebra::Result::Ok(modes.clone()))
}

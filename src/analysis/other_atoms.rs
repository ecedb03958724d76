//! The copy atoms that would do in place of one that does not fit, found by trying each.

use std::sync::Arc;

use super::{GivenAccess, Pattern, Tile};
use crate::algebra::{Int, Order, Shape, make_ordered_layout};
use crate::atoms::{
    CopyAtom, CopyInstruction, CopyOp, Operand, Pointer, Share, Side, Space, Tensor, TiledCopy,
};
use crate::hardware::{Arch, Memory};

/// `copy` with each other atom that the card has and its threads and values fill, widest first.
/// `shared` is the side that has shared memory, if the other has registers.
fn alternatives(copy: &TiledCopy, shared: Option<Side>, arch: Arch) -> Vec<TiledCopy> {
    let Some(element) = copy.atom.value_type.as_dense() else { return Vec::new() };
    let remade = |op: CopyOp| {
        let atom = CopyAtom::new(op, element.clone()).ok()?;
        TiledCopy::new(atom, copy.thread_values.clone(), copy.tiler.clone()).ok()
    };
    let is_offered = |op: &CopyOp| {
        *op != copy.atom.op && op.architecture.parse().ok().is_none_or(|it: Arch| it.sm <= arch.sm)
    };
    copy.atom
        .op
        .relatives(element.bits(), shared.filter(|_| copy.made_for.operand.is_some()))
        .into_iter()
        .filter(is_offered)
        .filter_map(remade)
        .collect()
}

fn names(copies: impl Iterator<Item = TiledCopy>) -> Option<String> {
    let names: Vec<_> = copies.map(|copy| copy.atom.op.to_string()).collect();
    (!names.is_empty()).then(|| names.join(", "))
}

fn fitting(
    copy: &TiledCopy,
    shared: Option<Side>,
    arch: Arch,
    fits: impl Fn(Pattern) -> bool,
) -> Option<String> {
    let others = alternatives(copy, shared, arch).into_iter();
    names(others.filter(|other| fits(Pattern::Copy(Box::new(other.clone())))))
}

/// A sentence, if there are any with which the access can be made on the tile, in that memory.
pub(crate) fn for_tile(
    given: &GivenAccess,
    tile: &Arc<Tile>,
    memory: Memory,
    arch: Arch,
) -> Option<String> {
    let Pattern::Copy(copy) = &given.pattern else { return None };
    let fits = |pattern| GivenAccess { pattern, ..given.clone() }.on(tile, memory).is_ok();
    let shared = (memory == Memory::Shared).then_some(given.side);
    Some(format!("these atoms fit the copy and the tile: {}", fitting(copy, shared, arch, fits)?))
}

/// For threads and values that do not fill their atom. No tile is known yet, so there is a sentence
/// for each mode that may be contiguous.
pub(crate) fn for_tiling(copy: &TiledCopy, arch: Arch) -> Vec<String> {
    let side = match copy.atom.op.instruction {
        CopyInstruction::Matrix { memory, .. } | CopyInstruction::ByteMatrix { memory, .. } => {
            memory
        }
        // A and B are loaded from shared memory, and C is stored there.
        CopyInstruction::Plain { .. } | CopyInstruction::AutoVectorizing { .. }
            if copy.made_for.operand.as_deref().is_some_and(|it| it.1 != Operand::C) =>
        {
            Side::Source
        }
        _ => Side::Destination,
    };
    let share = Share::Side(Box::new(copy.clone()), side);
    let Ok(extents) = share.extents() else { return Vec::new() };
    let along = |(order, mode): (Order, usize)| {
        let layout = make_ordered_layout(&Shape::fixed(&extents), &order).ok()?;
        let tile = Tile::new(Pointer::new(Space::Shared, share.element()), layout.into()).ok()?;
        let axis = match share.operand() {
            Some((_, operand)) => ["M", "N", "K"][operand.axes()[mode]].to_owned(),
            None => format!("mode {mode}"),
        };
        let names = fitting(copy, Some(side), arch, |pattern| pattern.on(side, &tile).is_ok())?;
        Some(format!("these atoms fit a tile that is contiguous along {axis}: {names}"))
    };
    let orders = [(Order::RowMajor, extents.len().saturating_sub(1)), (Order::ColumnMajor, 0)];
    orders.into_iter().take(extents.len()).filter_map(along).collect()
}

/// For one thread's source and destination. Each tensor that the copy has partitioned is
/// partitioned again. Any other stays, so it must suit the atom, and a wider one is not offered.
pub(crate) fn for_partitions(copy: &TiledCopy, parts: [&Tensor; 2], arch: Arch) -> Option<String> {
    let suits = |other: &TiledCopy, side: Side, given: &Tensor| -> Option<bool> {
        let part = |copy: &TiledCopy| copy.partition(side, given.whole()?, Int::runtime(0)).ok();
        let values = |it: &Tensor| Some((it.element(), it.layout.domain().ok()?.get(&[0]).ok()?));
        if part(copy).is_some_and(|again| values(&again) == values(given)) {
            return Some(other.atom.is_sound_on(side, &part(other)?));
        }
        let [own, new] = [copy, other].map(|it| it.atom.value_count(side).map(Int::value).ok());
        let is_held = copy.atom.op.has_registers_on(side) && other.atom.op.has_registers_on(side);
        let is_no_wider =
            |it: &TiledCopy| it.atom.op.port(side).unit_bits <= copy.atom.op.port(side).unit_bits;
        Some(is_held && new? <= own? && is_no_wider(other) && copy.atom.is_sound_on(side, given))
    };
    let fits = |other: &TiledCopy| {
        let mut sides = [Side::Source, Side::Destination].into_iter().zip(parts);
        sides.all(|(side, given)| suits(other, side, given) == Some(true))
    };
    let is_at_fault = |(side, given)| !copy.atom.is_sound_on(side, given);
    [Side::Source, Side::Destination].into_iter().zip(parts).any(is_at_fault).then_some(())?;
    let shared = match parts.map(|part| part.engine.stored().map(|it| it.space)) {
        [Some(Space::Shared), Some(Space::Register | Space::Generic)] => Some(Side::Source),
        [Some(Space::Register | Space::Generic), Some(Space::Shared)] => Some(Side::Destination),
        _ => None,
    };
    let names = names(alternatives(copy, shared, arch).into_iter().filter(fits))?;
    Some(format!("made with one of these atoms, the tiled copy fits its tensors: {names}"))
}

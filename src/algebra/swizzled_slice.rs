//! Slicing a swizzled layout, which often removes the swizzle.
//!
//! If the free modes never touch both bits of any XORed pair, each XOR has one fixed operand and
//! only flips a bit. That is a stride of the opposite sign, so the slice is a plain layout.

use super::swizzled::{bit_fields, bits_reached, project};
use super::{
    AlgebraError, AnyLayout, Coord, Index, Int, Layout, MixedBits, Mode, Offset, Point, Result,
    Shape, Swizzle, shape, trace,
};

pub(super) fn slice_and_offset(
    coord: &Coord,
    swizzle: Swizzle,
    offset: Offset,
    layout: &Layout,
) -> Result<(AnyLayout, Point)> {
    let free = layout.slice(coord)?;
    if coord.leaves().iter().all(|&&index| index == Index::All) {
        return Ok((AnyLayout::simplified(swizzle, offset, free), Point::ZERO));
    }
    let (fixed, position) = (layout.dice(coord)?, coord.dice(coord)?);
    let [outside, inside] = [false, true].map(|runs| project(swizzle, runs, &fixed));
    let outside = outside?.apply(&position)?;
    // CuTe XORs the old offset in, though applying the layout adds it.
    let inside = offset.bits().xor(bits_set(&inside?, &position.map(|index| index.start()))?);
    trace::remark(|| {
        format!(
            "the fixed coordinates add {} to the bits that the swizzle uses, and {outside} to the others",
            Offset::from(inside)
        )
    });

    let reached = bits_reached(swizzle, &free)?;
    if reached.is_static() && reached.value() & swizzle.moved(reached.value()) != 0 {
        trace::remark(|| {
            "the slice varies two bits that the swizzle XORs together, so the swizzle stays".into()
        });
        return Ok((AnyLayout::simplified(swizzle, inside.into(), free), outside));
    }
    trace::remark(|| {
        "the slice never varies two bits that the swizzle XORs together, so plain strides can replace it"
            .into()
    });
    let start = Point::from_int(inside.swizzled(swizzle).to_int()).plus(&outside)?;
    Ok((as_strides(swizzle, inside).compose(&free)?.into(), start))
}

/// The offset of `position`, knowing which bits each run-time index can set.
fn bits_set(layout: &Layout, position: &Shape) -> Result<MixedBits> {
    let digits = shape::idx2crd(position, &layout.shape())?;
    let mut bits = MixedBits::from(Int::ZERO);
    for (mode, &digit) in layout.flat_modes().into_iter().zip(digits.leaves()) {
        let (extent, stride) = (mode.extent, mode.stride.require_int("slicing")?);
        let span = (extent * stride)?;
        if !span.is_static() || span.value().count_ones() > 1 {
            return Err(AlgebraError::SliceBits { extent, stride });
        }
        bits = bits.xor(MixedBits::from((digit * stride)?).masked((span - stride)?.value()));
    }
    Ok(bits)
}

/// How the swizzled offset moves when one bit is set on top of `start`, for every bit.
fn as_strides(swizzle: Swizzle, start: MixedBits) -> Layout {
    let bit_mode = |bit: i64| {
        // The other bit of the pair decides whether the flip goes up or down.
        let (partner, own_part, flipped) = match swizzle.moved(bit) {
            0 if swizzle.shift() > 0 => (bit << swizzle.shift(), 0, bit),
            0 => (bit >> -swizzle.shift(), 0, bit),
            target => (target, bit, target),
        };
        let partner = start.masked(partner).to_int();
        let stride = if partner.value() == 0 { own_part + flipped } else { own_part - flipped };
        Mode::new(Int::fixed(2), Int::marked(stride, partner.is_static()))
    };
    let run = |field: Mode| {
        (0..swizzle.bits()).map(move |bit| bit_mode(field.stride.scale.value() << bit))
    };
    let [below, lower, between, higher, above] = bit_fields(swizzle);
    Layout::flat(
        [below].into_iter().chain(run(lower)).chain([between]).chain(run(higher)).chain([above]),
    )
}

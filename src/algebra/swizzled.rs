//! Operations that must move a swizzle past a layout, where lifting is not enough.
//!
//! CuTe moves a swizzle by sending its two bit masks through the layout. That is right when the
//! layout only permutes bits, and CuTe does not check that it does.

use super::tiling::places;
use super::{
    AlgebraError, AnyLayout, Claim, Int, Kind, Layout, Mode, Offset, Result, Swizzle, claim,
    left_inverse, logical_product, right_inverse, shape, trace,
};

/// An offset's bits as five fields: below, the lower run, between, the higher run, and above.
pub(super) fn bit_fields(swizzle: Swizzle) -> [Mode; 5] {
    let widths =
        [swizzle.base(), swizzle.bits(), swizzle.shift().abs() - swizzle.bits(), swizzle.bits(), 0];
    let mut position = 0;
    widths.map(|width| {
        position += width;
        Mode::fixed(1 << width, 1 << (position - width))
    })
}

/// `layout` with only the two runs of bits that the swizzle reads and changes, or only the others.
pub(super) fn project(swizzle: Swizzle, onto_runs: bool, layout: &Layout) -> Result<Layout> {
    let fields = bit_fields(swizzle).into_iter().enumerate();
    let projection = Layout::flat(fields.map(|(field, mode)| {
        if (field % 2 == 1) == onto_runs { mode } else { Mode::new(mode.extent, Int::ZERO) }
    }));
    claim::muted(|| trace::unrecorded(|| projection.compose(layout)))
}

/// The swizzle's bits that `layout` can set.
pub(super) fn bits_reached(swizzle: Swizzle, layout: &Layout) -> Result<Int> {
    let projected = project(swizzle, true, layout)?;
    projected.at((projected.size()? - Int::ONE)?)
}

/// The swizzle whose masks are the images of `masks` under `through`, in front of `layout`.
fn reswizzle(
    masks: [i64; 2],
    through: impl Fn(Int) -> Result<Int>,
    layout: Layout,
) -> Result<AnyLayout> {
    let [source, target] =
        masks.map(|mask| through(Int::fixed(mask))?.require_static("moving a swizzle"));
    let (source, target) = (source?, target?);
    trace::remark(|| {
        format!(
            "the swizzle XORs the bits {:#b} into {:#b}, which become {source:#b} and {target:#b}",
            masks[0], masks[1]
        )
    });
    Ok(AnyLayout::simplified(Swizzle::from_masks(source, target)?, Offset::ZERO, layout))
}

/// Gives `new` the swizzle that permutes its coordinates as `swizzle` permutes those of `old`.
pub(crate) fn transfer_swizzle(swizzle: Swizzle, old: &Layout, new: &Layout) -> Result<AnyLayout> {
    let reached = bits_reached(swizzle, old)?.require_static("transfer_swizzle")?;
    // A pair of bits matters only if the layout reaches both.
    let target = swizzle.moved(reached) & reached;
    let source =
        if swizzle.shift() >= 0 { target << swizzle.shift() } else { target >> -swizzle.shift() };
    let through = |offset| new.at(shape::crd2idx(&old.coord_of(offset)?, &old.shape())?);
    reswizzle([source, target], through, new.clone())
}

impl AnyLayout {
    /// Composition where either side may be a swizzle or a composed layout.
    pub(crate) fn compose(&self, inner: &AnyLayout) -> Result<AnyLayout> {
        match (&self.0, &inner.0) {
            (Kind::Swizzle(outer), Kind::Swizzle(inner)) => {
                outer.merge(*inner).map(AnyLayout::from)
            }
            (_, Kind::Plain(_)) if self.domain().is_err() => {
                Ok(AnyLayout::simplified(self.clone(), Offset::ZERO, inner.clone()))
            }
            _ if self.domain().is_err() => {
                Ok(AnyLayout::chained(self.clone(), Offset::ZERO, inner.clone()))
            }
            (_, Kind::Plain(inner)) => self.lift(|layout| layout.compose(inner)),
            _ => self.graft(&|layout| {
                let result = claim::muted(|| compose_swizzled(layout, inner))?;
                claim::make(|| Claim::Composition {
                    outer: layout.clone().into(),
                    inner: inner.clone(),
                    result: result.clone(),
                });
                Ok(result)
            }),
        }
    }

    pub(crate) fn right_inverse(&self) -> Result<AnyLayout> {
        let result = claim::muted(|| self.invert(right_inverse))?;
        claim::make(|| Claim::RightInverse { layout: self.clone(), result: result.clone() });
        Ok(result)
    }

    pub(crate) fn left_inverse(&self) -> Result<AnyLayout> {
        let result = claim::muted(|| self.invert(left_inverse))?;
        claim::make(|| Claim::LeftInverse { layout: self.clone(), result: result.clone() });
        Ok(result)
    }

    fn invert(&self, inverse: fn(&Layout) -> Result<Layout>) -> Result<AnyLayout> {
        match &self.0 {
            Kind::Plain(layout) => inverse(layout).map(AnyLayout::from),
            Kind::Swizzle(_) => Ok(self.clone()),
            Kind::Composed(composed) => {
                if matches!(composed.offset, Offset::Mixed(_) | Offset::Flag(_)) {
                    return Err(AlgebraError::undefined(
                        "an inverse",
                        format!("the offset {}", composed.offset),
                    ));
                }
                let offset = composed.offset.to_int();
                offset.require_static("the offset of a layout that is inverted")?;
                let (undo_inner, undo_outer) =
                    (composed.inner.invert(inverse)?, composed.outer.invert(inverse)?);
                if offset.is(0) && undo_outer.as_swizzle().is_some() {
                    undo_inner.compose(&undo_outer)
                } else {
                    Ok(AnyLayout::simplified(undo_inner, Offset::Int((-offset)?), undo_outer))
                }
            }
            Kind::Zip(_) => Err(AlgebraError::undefined("an inverse", self)),
        }
    }

    /// `logical_product` with a swizzled pattern: the swizzle then permutes whole blocks.
    pub(crate) fn product_with_swizzled(&self, pattern: &AnyLayout) -> Result<AnyLayout> {
        let (swizzle, offset, inner) = pattern
            .as_swizzled()
            .ok_or_else(|| AlgebraError::undefined("logical_product", pattern))?;
        require_zero("logical_product", offset)?;
        let plain = inner.require_plain("logical_product")?;
        self.graft(&|block| {
            let product = logical_product(block, &plain.clone().into())?;
            let repeats = product.get(&[1])?;
            let reached = bits_reached(swizzle, plain)?.require_static("logical_product")?;
            let masks = [reached & swizzle.source_mask(), reached & swizzle.target_mask()];
            let result = reswizzle(masks, |mask| repeats.at(plain.at(mask)?), product)?;
            let (outer, repeats) = (
                trace::unrecorded(|| places(block, plain))?.into(),
                result.lift(|product| product.get(&[1]))?,
            );
            claim::make(|| Claim::Composition { outer, inner: pattern.clone(), result: repeats });
            Ok(result)
        })
    }
}

fn compose_swizzled(layout: &Layout, inner: &AnyLayout) -> Result<AnyLayout> {
    match &inner.0 {
        Kind::Swizzle(swizzle) => reswizzle(
            [swizzle.source_mask(), swizzle.target_mask()],
            |mask| layout.at(mask),
            layout.clone(),
        ),
        Kind::Composed(composed) => {
            require_zero("composition", composed.offset)?;
            AnyLayout::from(layout.clone()).compose(&composed.outer)?.compose(&composed.inner)
        }
        _ => Err(AlgebraError::undefined("composition", inner)),
    }
}

fn require_zero(operation: &'static str, offset: Offset) -> Result<()> {
    if offset.to_int().is(0) {
        Ok(())
    } else {
        Err(AlgebraError::NonzeroOffset { operation, offset: offset.to_string() })
    }
}

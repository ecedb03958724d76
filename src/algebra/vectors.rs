//! How wide a vector CuTe can prove at compile time.

use super::coalesce::tidy;
use super::{
    AlgebraError, AnyLayout, Int, Kind, Layout, Mode, Offset, Result, Swizzle, Tree, claim,
    composition, logical_divide, right_inverse,
};

/// The swizzle, if any, and the plain layout under it.
fn split<'a>(
    layout: &'a AnyLayout,
    operation: &'static str,
) -> Result<(Option<Swizzle>, &'a Layout)> {
    match layout.as_swizzled() {
        Some((swizzle, _, inner)) => Ok((Some(swizzle), inner.require_plain(operation)?)),
        None => Ok((None, layout.require_plain(operation)?)),
    }
}

/// The longest run that a swizzle keeps together.
fn kept_run(swizzle: Swizzle) -> Int {
    Int::fixed(1 << swizzle.base())
}

/// The inverse of `b`, and the static run of adjacent offsets that `a` starts with when read
/// through it.
fn common_run(a: &Layout, b: &Layout) -> Result<(Layout, Option<Mode>)> {
    let inverse = right_inverse(b)?;
    let first = tidy(&claim::muted(|| a.compose(&inverse))?)?.flat_modes()[0];
    Ok((inverse, Some(first).filter(|run| run.extent.is_static() && run.stride.is(1))))
}

/// How many elements are adjacent in both layouts, from offset 0.
pub(crate) fn max_common_vector(a: &AnyLayout, b: &AnyLayout) -> Result<Int> {
    let ((a_swizzle, a), (b_swizzle, b)) =
        (split(a, "max_common_vector")?, split(b, "max_common_vector")?);
    // With one swizzle CuTe inverts the other layout, whichever side it is on.
    let (a, b) = if a_swizzle.is_none() && b_swizzle.is_some() { (b, a) } else { (a, b) };
    let run = common_run(a, b)?.1.map_or(Int::ONE, |run| run.extent);
    let differing = [a_swizzle, b_swizzle].into_iter().flatten().filter(|_| a_swizzle != b_swizzle);
    Ok(differing.map(kept_run).fold(run, Int::min))
}

/// The indices of the elements that [`max_common_vector`] counts.
pub(crate) fn max_common_layout(a: &AnyLayout, b: &AnyLayout) -> Result<Layout> {
    let (swizzled, plain) = if b.as_plain().is_some() { (a, b) } else { (b, a) };
    let (swizzle, a) = split(swizzled, "max_common_layout")?;
    let common =
        match common_run(a, plain.require_plain("max_common_layout of two swizzled layouts")?)? {
            (inverse, Some(run)) => inverse.compose(&Layout(Tree::Leaf(run)))?,
            (_, None) => Layout::unit(),
        };
    match swizzle.map(kept_run) {
        Some(run) if run.value() < common.size()?.value() => composition(&common, &run.into()),
        _ => Ok(common),
    }
}

/// The largest factor by which the layout can be upcast, counting only what is static.
pub(crate) fn max_alignment(layout: &AnyLayout) -> Result<Int> {
    match (&layout.0, layout.as_swizzled()) {
        (Kind::Plain(layout), _) => plain_alignment(layout),
        (Kind::Swizzle(swizzle), _) => Ok(kept_run(*swizzle)),
        (_, Some((swizzle, offset, inner))) => {
            let offset = match offset {
                Offset::Mixed(bits) => 1 << (bits.value | bits.runtime_mask).trailing_zeros(),
                _ => offset.to_int().require_static("max_alignment")?,
            };
            Ok(kept_run(swizzle).gcd(Int::fixed(offset).gcd(max_alignment(inner)?)))
        }
        (Kind::Composed(_), _) => Ok(Int::ONE),
        (Kind::Zip(_), _) => Err(AlgebraError::undefined("max_alignment", layout)),
    }
}

fn plain_alignment(layout: &Layout) -> Result<Int> {
    let or = |int: Int, unknown: Int| if int.is_static() { int } else { unknown };
    let known = |mode: &Mode| {
        Ok(Mode::new(
            or(mode.extent, Int::ONE),
            or(mode.stride.require_int("max_alignment")?, Int::ZERO),
        ))
    };
    let known = Layout(tidy(layout)?.0.try_map(known)?);
    let runs = claim::muted(|| logical_divide(&known, &right_inverse(&known)?.into()))?;
    let gaps = runs.get(&[1])?.flat_modes().into_iter().rev().map(|mode| mode.stride.scale);
    Ok(runs
        .get(&[0])?
        .size()?
        .gcd(gaps.reduce(|later, earlier| earlier.gcd(later)).unwrap_or(Int::ZERO)))
}

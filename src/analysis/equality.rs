//! Whether two layouts are one function of the 1-D index, and where they first differ.

use super::bits;
use super::properties::{MAX_LISTED, cycle, period};
use crate::algebra::{AnyLayout, Int, Layout, Mode, OffsetMap, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Same,
    /// The first index with different offsets.
    DifferAt(i64),
    /// The first `MAX_LISTED` offsets agree, and the structure proves nothing of the rest.
    Undecided,
}

impl From<Option<i64>> for Comparison {
    fn from(first_difference: Option<i64>) -> Comparison {
        first_difference.map_or(Comparison::Same, Comparison::DifferAt)
    }
}

/// Compares true offsets, or the coordinates of basis strides, at the indices that both have.
pub(crate) fn compare_layouts(left: &AnyLayout, right: &AnyLayout) -> Result<Comparison> {
    let (Some(left), Some(right)) = (left.as_plain(), right.as_plain()) else {
        return Ok(compare(&OffsetMap::new(left)?, &OffsetMap::new(right)?));
    };
    let mut bases: Vec<_> =
        [left, right].iter().flat_map(|it| it.flat_modes()).map(|it| it.stride.basis).collect();
    bases.sort_by_key(|basis| basis.path());
    bases.dedup();
    let mut differences = Vec::new();
    for basis in bases {
        let along = |layout: &Layout| {
            let own = |mode: &Mode| {
                let scale = mode.stride.whole_scale("a comparison of layouts")?;
                Ok(Mode::new(
                    mode.extent,
                    if mode.stride.basis == basis { scale } else { Int::ZERO },
                ))
            };
            OffsetMap::new(&Layout(layout.0.try_map(own)?).into())
        };
        if let Comparison::DifferAt(index) = compare(&along(left)?, &along(right)?) {
            differences.push(index);
        }
    }
    Ok(differences.into_iter().min().into())
}

fn compare(left: &OffsetMap, right: &OffsetMap) -> Comparison {
    let size = left.size().min(right.size());
    let differs = |&index: &i64| left.at(index) != right.at(index);
    let modes = [left, right].map(merged_modes);
    let permutes = period(left).is_some();
    if left.stages() == right.stages() && (permutes || modes[0] == modes[1]) {
        return first_of_plain(&modes[0], &modes[1]).filter(|&index| index < size).into();
    }
    if let (Some(left), Some(right)) = (bits::columns(left), bits::columns(right)) {
        return left
            .iter()
            .zip(right)
            .position(|(left, right)| *left != right)
            .map(|bit| 1 << bit)
            .into();
    }
    let period = period(left).zip(period(right)).map(|(left, right)| left.max(right));
    if let Some(extents) = period.and_then(|period| deciding_extents(modes, period))
        && let count = extents.iter().map(|(extent, _)| extent).product::<i64>()
        && count <= MAX_LISTED
    {
        let index = |number: i64| {
            let digits = |(rest, index), &(extent, step): &(i64, i64)| {
                (rest / extent, index + rest % extent * step)
            };
            extents.iter().fold((number, 0), digits).1
        };
        return (0..count).map(index).find(differs).into();
    }
    match (0..size.min(MAX_LISTED)).find(differs) {
        None if size > MAX_LISTED => Comparison::Undecided,
        first => first.into(),
    }
}

/// The one spelling that every plain layout of the same function has.
fn merged_modes(map: &OffsetMap) -> Vec<(i64, i64)> {
    let mut merged: Vec<(i64, i64)> = Vec::new();
    for &(extent, stride) in map.modes().iter().filter(|(extent, _)| *extent > 1) {
        match merged.last_mut() {
            Some(last) if last.0 * last.1 == stride => last.0 *= extent,
            _ => merged.push((extent, stride)),
        }
    }
    merged
}

fn first_of_plain(left: &[(i64, i64)], right: &[(i64, i64)]) -> Option<i64> {
    let mut step = 1;
    for (left, right) in left.iter().zip(right) {
        if left != right {
            return Some(if left.1 == right.1 { step * left.0.min(right.0) } else { step });
        }
        step *= left.0;
    }
    None
}

/// Splits both layouts into the same modes, and gives each mode's step in the index with as much of
/// its extent as can hold the first difference: one period of the swizzles, and one step more.
fn deciding_extents(modes: [Vec<(i64, i64)>; 2], period: i64) -> Option<Vec<(i64, i64)>> {
    let [mut left, mut right] = modes.map(|modes| modes.into_iter().rev().collect::<Vec<_>>());
    let (mut extents, mut step) = (Vec::new(), 1);
    while let (Some(one), Some(other)) = (left.pop(), right.pop()) {
        let extent = one.0.min(other.0);
        for (rest, (whole, stride)) in [(&mut left, one), (&mut right, other)] {
            if whole % extent != 0 {
                return None;
            }
            rest.extend((whole > extent).then_some((whole / extent, stride * extent)));
        }
        let repeats = cycle(one.1, period).max(cycle(other.1, period));
        extents.push((extent.min(repeats + i64::from(one.1 != other.1)), step));
        step *= extent;
    }
    Some(extents)
}

//! Facts about a layout's offsets, from its structure where that decides, else by listing them.

use crate::algebra::{Int, Layout, OffsetMap, Stage};

/// The most offsets that are listed, or steps that are searched, to settle a question.
pub(crate) const MAX_LISTED: i64 = 1 << 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Injectivity {
    Injective,
    /// Two 1-D indices with one offset.
    Collides(i64, i64),
    Undecided,
}

/// A mode with its step in the 1-D index.
#[derive(Clone, Copy)]
struct Axis {
    extent: i64,
    stride: i64,
    step: i64,
}

fn axes(modes: impl IntoIterator<Item = (i64, i64)>) -> Vec<Axis> {
    let mut size = 1;
    let axis = |(extent, stride)| {
        size *= extent;
        Axis { extent, stride, step: size / extent }
    };
    modes.into_iter().map(axis).collect()
}

fn gcd(left: i64, right: i64) -> i64 {
    Int::fixed(left).gcd(Int::fixed(right)).value().abs()
}

/// How far an offset must move for the swizzles to treat it alike; `None` if a layout follows them.
pub(super) fn period(map: &OffsetMap) -> Option<i64> {
    map.stages().iter().try_fold(1, |period: i64, stage| match stage {
        Stage::Add(_) => Some(period),
        Stage::Swizzle(swizzle) => Some(period.max(1 << swizzle.span_bits())),
        Stage::Layout(_) => None,
    })
}

/// After how many steps of `stride` a multiple of `period` is reached.
pub(super) fn cycle(stride: i64, period: i64) -> i64 {
    period / gcd(stride, period)
}

fn sorted_offsets(map: &OffsetMap) -> Option<Vec<i64>> {
    let mut offsets = (map.size() <= MAX_LISTED).then(|| super::tile::listed(map))?;
    offsets.sort_unstable();
    Some(offsets)
}

pub(crate) fn injectivity(map: &OffsetMap) -> Injectivity {
    match of_axes(axes(map.modes().iter().copied())) {
        collides @ Injectivity::Collides(..) => return collides,
        // Swizzles and constant offsets are permutations.
        Injectivity::Injective if period(map).is_some() => return Injectivity::Injective,
        _ => {}
    }
    let Some(offsets) = sorted_offsets(map) else { return Injectivity::Undecided };
    let Some(pair) = offsets.windows(2).find(|pair| pair[0] == pair[1]) else {
        return Injectivity::Injective;
    };
    let mut indices = (0..map.size()).filter(|&index| map.at(index) == pair[0]);
    Injectivity::Collides(indices.next().unwrap_or(0), indices.next().unwrap_or(0))
}

/// For basis strides, where each coordinate of the result has modes of its own.
pub(crate) fn injectivity_by_basis(layout: &Layout) -> Injectivity {
    let modes = layout.flat_modes();
    if modes.iter().any(|mode| mode.stride.is_fraction()) {
        return Injectivity::Undecided;
    }
    let all = axes(modes.iter().map(|mode| (mode.extent.value(), mode.stride.scale.value())));
    let mut paths: Vec<Vec<usize>> = modes.iter().map(|mode| mode.stride.basis.path()).collect();
    paths.sort_unstable();
    paths.dedup();
    let along = |path: &Vec<usize>| {
        let own = all.iter().zip(&modes).filter(|(_, mode)| mode.stride.basis.path() == *path);
        of_axes(own.map(|(axis, _)| *axis).collect())
    };
    paths
        .iter()
        .map(along)
        .find(|it| *it != Injectivity::Injective)
        .unwrap_or(Injectivity::Injective)
}

fn of_axes(mut axes: Vec<Axis>) -> Injectivity {
    axes.retain(|axis| axis.extent > 1);
    axes.sort_by_key(|axis| axis.stride.unsigned_abs());
    if let Some(repeats) = axes.first().filter(|axis| axis.stride == 0) {
        return Injectivity::Collides(0, repeats.step);
    }
    let (mut budget, mut digits) = (MAX_LISTED, vec![0; axes.len()]);
    if !cancel(&axes, 0, false, &mut digits, &mut budget) {
        return if budget <= 0 { Injectivity::Undecided } else { Injectivity::Injective };
    }
    let index = |sign: i64| {
        let part =
            |(axis, digit): (&Axis, &i64)| (sign * digit * axis.stride.signum()).max(0) * axis.step;
        axes.iter().zip(&digits).map(part).sum::<i64>()
    };
    Injectivity::Collides(index(1).min(index(-1)), index(1).max(index(-1)))
}

/// Looks for differences of coordinates along `axes`, largest stride first, that move the offset by
/// `wanted`, and are not all 0 unless an earlier one `moved`.
fn cancel(axes: &[Axis], wanted: i128, moved: bool, digits: &mut [i64], budget: &mut i64) -> bool {
    let Some((axis, smaller)) = axes.split_last() else { return moved && wanted == 0 };
    let size = |axis: &Axis| i128::from(axis.stride).abs();
    let reach: i128 = smaller.iter().map(|axis| i128::from(axis.extent - 1) * size(axis)).sum();
    let most = i128::from(axis.extent - 1);
    // By symmetry the first difference that is not 0 is positive.
    let low = (-(reach - wanted).div_euclid(size(axis))).max(if moved { -most } else { 0 });
    for digit in low..=(wanted + reach).div_euclid(size(axis)).min(most) {
        *budget -= 1;
        digits[smaller.len()] = digit as i64;
        if *budget <= 0 {
            return false;
        } else if cancel(smaller, wanted - digit * size(axis), moved || digit != 0, digits, budget)
        {
            return true;
        }
    }
    false
}

/// How many different offsets there are.
pub(crate) fn distinct(map: &OffsetMap) -> Option<i64> {
    let mut moving = axes(map.modes().iter().copied());
    moving.retain(|axis| axis.stride != 0);
    let size = moving.iter().map(|axis| axis.extent).product();
    if period(map).is_some() && of_axes(moving) == Injectivity::Injective {
        return Some(size);
    }
    Some(sorted_offsets(map)?.chunk_by(i64::eq).count() as i64)
}

/// The least and the greatest offset. Unlike the cosize, they take swizzles and signs into account.
pub(crate) fn extremes(map: &OffsetMap) -> Option<(i64, i64)> {
    let Some(period) = period(map) else {
        return sorted_offsets(map).map(|offsets| (offsets[0], offsets[offsets.len() - 1]));
    };
    // A whole period further along a mode is exactly that much further out, so only the last
    // period of each mode can hold the extreme.
    let farthest = |sign: i64| {
        let mut sums = vec![0];
        for &(extent, stride) in map.modes() {
            let count = extent.min(cycle(stride, period));
            let first = if stride * sign > 0 { extent - count } else { 0 };
            if count.saturating_mul(sums.len() as i64) > MAX_LISTED {
                return None;
            }
            sums = (first..first + count)
                .flat_map(|at| sums.iter().map(move |sum| sum + at * stride))
                .collect();
        }
        sums.into_iter().map(|sum| map.finish(sum)).max_by_key(|offset| offset * sign)
    };
    let whole_periods = map.stages().len() == map.swizzles().len() && map.size() % period == 0;
    match (farthest(-1), farthest(1)) {
        (Some(least), Some(greatest)) => Some((least, greatest)),
        _ if whole_periods && is_compact(map) => Some((0, map.size() - 1)),
        _ => None,
    }
}

/// Whether the layout under any swizzle is a permutation of `0..size`.
pub(crate) fn is_compact(map: &OffsetMap) -> bool {
    let mut modes: Vec<_> = map.modes().iter().filter(|(extent, _)| *extent > 1).collect();
    modes.sort_by_key(|(_, stride)| *stride);
    modes
        .into_iter()
        .try_fold(1, |size, &(extent, stride)| (stride == size).then_some(size * extent))
        .is_some()
}

/// Elements of one top-level mode that are adjacent under any swizzle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Run {
    pub mode: usize,
    pub length: i64,
}

/// The longest run. It has length 1 if no mode has the stride 1.
pub(crate) fn contiguous_run(layout: &Layout) -> Run {
    let of_mode = |(mode, layout): (usize, Layout)| {
        let (leaves, mut length) = (layout.flat_modes(), 1);
        while let Some(next) = leaves.iter().find(|leaf| {
            leaf.extent.value() > 1 && leaf.stride.as_int().is_some_and(|it| it.value() == length)
        }) {
            length *= next.extent.value();
        }
        Run { mode, length }
    };
    let runs = layout.modes().into_iter().enumerate().map(of_mode);
    runs.rev().max_by_key(|run| run.length).unwrap_or(Run { mode: 0, length: 1 })
}

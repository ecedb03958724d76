//! The widest vectors into which a layout divides.

use super::properties::{MAX_LISTED, contiguous_run, cycle, period};
use crate::algebra::{Layout, OffsetMap, Stage};

/// The largest power of two of elements into which the longest run divides as vectors that are
/// aligned and unbroken, when offset 0 lies `origin` elements past an aligned address. `None` if a
/// second layout follows the first, or too many vectors would have to be tried.
pub(crate) fn widest(layout: &Layout, map: &OffsetMap, origin: i64) -> Option<i64> {
    let (period, (run, across)) = (period(map)?, split_run(layout));
    let mut length = 1;
    while run % (2 * length) == 0 {
        let starts = [&across[..], &[(run / length / 2, 2 * length)]].concat();
        if !holds_vectors(map, &starts, 2 * length, period, origin)? {
            break;
        }
        length *= 2;
    }
    Some(length)
}

/// The length of the longest run, and the extents and strides that lead from one run to the next.
fn split_run(layout: &Layout) -> (i64, Vec<(i64, i64)>) {
    let (run, mut across) = (contiguous_run(layout), Vec::new());
    for (mode, part) in layout.modes().iter().enumerate() {
        let leaves =
            part.flat_modes().into_iter().map(|it| (it.extent.value(), it.stride.scale.value()));
        let (mut leaves, mut length): (Vec<_>, _) = (leaves.filter(|it| it.0 > 1).collect(), 1);
        while mode == run.mode
            && let Some(next) = leaves.iter().position(|it| it.1 == length)
        {
            length *= leaves.remove(next).0;
        }
        across.extend(leaves);
    }
    (run.length, across)
}

/// Whether each vector of `length` that `starts` leads to stays aligned and in order.
fn holds_vectors(
    map: &OffsetMap,
    starts: &[(i64, i64)],
    length: i64,
    period: i64,
    origin: i64,
) -> Option<bool> {
    let keeps = |stage: &Stage| match stage {
        Stage::Add(offset) => offset % length == 0,
        Stage::Swizzle(swizzle) => 1 << swizzle.base() >= length,
        Stage::Layout(_) => false,
    };
    let are_aligned = starts.iter().all(|&(extent, stride)| extent == 1 || stride % length == 0);
    if !are_aligned && period == 1 {
        return Some(false);
    } else if are_aligned && origin % length == 0 && map.stages().iter().all(keeps) {
        return Some(true);
    }
    // A swizzle may be idle on the offsets that occur, and these matter only within its period.
    let (modulus, mut residues) = (period.max(length), vec![0]);
    for &(extent, stride) in starts {
        let count = extent.min(cycle(stride, modulus));
        if count.saturating_mul(residues.len() as i64) > MAX_LISTED {
            return None;
        }
        let steps = (0..count).map(|step| (step * stride).rem_euclid(modulus));
        residues =
            steps.flat_map(|step| residues.iter().map(move |at| (at + step) % modulus)).collect();
        residues.sort_unstable();
        residues.dedup();
    }
    let tried = length.min(2 * period);
    let is_whole = |&start: &i64| {
        let first = map.finish(start);
        (origin + first) % length == 0 && (1..tried).all(|at| map.finish(start + at) == first + at)
    };
    (tried.saturating_mul(residues.len() as i64) <= MAX_LISTED)
        .then(|| residues.iter().all(is_whole))
}

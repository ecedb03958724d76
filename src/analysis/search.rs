//! From an offset back to an index that has it.

use crate::algebra::{OffsetMap, Stage};

/// How many indices or digits a search may try. The explorer runs it between two frames.
pub(crate) const MAX_TRIES: i64 = 1 << 20;

/// Undoes the swizzles and solves for the digits, so that a huge layout takes no longer. Nothing is
/// proved absent unless some `tries` are left.
pub(crate) fn index_at(map: &OffsetMap, wanted: i64, tries: &mut i64) -> Option<i64> {
    if wanted.unsigned_abs() > map.reach().unsigned_abs() {
        return None;
    }
    let undone = map.stages().iter().rev().try_fold(wanted, |offset, stage| match stage {
        Stage::Add(start) => Some(offset - start),
        Stage::Swizzle(swizzle) => Some(swizzle.apply(offset)),
        Stage::Layout(_) => None,
    });
    let Some(inner) = undone else {
        *tries -= map.size();
        return (0..map.size().min(MAX_TRIES)).find(|&index| map.at(index) == wanted);
    };
    let (mut digits, mut weight) = (Vec::new(), 1);
    for &(extent, stride) in map.modes() {
        digits.extend((stride != 0 && extent > 1).then_some(Digit { extent, stride, weight }));
        weight *= extent;
    }
    digits.sort_by_key(|digit| -digit.stride.abs());
    solve(&digits, inner, tries)
}

struct Digit {
    extent: i64,
    stride: i64,
    /// Its stride in the 1-D index.
    weight: i64,
}

/// Tries only those values of the first digit from which the others can reach `offset`.
fn solve(digits: &[Digit], offset: i64, tries: &mut i64) -> Option<i64> {
    let Some((first, rest)) = digits.split_first() else { return (offset == 0).then_some(0) };
    let reaches = || rest.iter().map(|digit| (digit.extent - 1) * digit.stride);
    let ends: [i64; 2] = [reaches().map(|it| it.min(0)).sum(), reaches().map(|it| it.max(0)).sum()];
    let [one, other] = ends.map(|reach| (offset - reach) / first.stride);
    for value in one.min(other).max(0)..=one.max(other).min(first.extent - 1) {
        *tries -= 1;
        if *tries <= 0 {
            break;
        } else if let Some(index) = solve(rest, offset - value * first.stride, tries) {
            return Some(index + value * first.weight);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offset_is_found_exactly_when_some_index_has_it() {
        for text in [
            "(3,4,2):(5,-2,7)",
            "(4,3):(0,6)",
            "Sw<2,0,2> o 3 o (4,6):(8,1)",
            "(3,5):(2,3)",
            "(4,4):(4,1) o 1 o 7:2",
        ] {
            let map = OffsetMap::new(&crate::any_layout(text).unwrap()).unwrap();
            for wanted in -20..50 {
                let exists = (0..map.size()).any(|index| map.at(index) == wanted);
                let found = index_at(&map, wanted, &mut MAX_TRIES.clone());
                assert_eq!(found.map(|index| map.at(index)), exists.then_some(wanted), "{text}");
            }
        }
    }
}

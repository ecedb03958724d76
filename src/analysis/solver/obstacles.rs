//! What stands in the way, when the best layout still has conflicts.

use std::collections::{BTreeMap, BTreeSet};

use super::{Candidate, Kind, Rejection, Search, Solution, phases};
use crate::algebra::AnyLayout;
use crate::analysis::Access;
use crate::hardware::banks::{WAVEFRONT_BYTES, WORD_BYTES};

/// `refused` is a candidate with fewer conflicts than `best`, on which some access changes.
pub(super) fn of(search: &Search, best: &Solution, refused: Option<&Candidate>) -> Vec<String> {
    if best.cost.conflicts == 0 {
        return Vec::new();
    }
    let numbered = || (1..).zip(&search.given.accesses);
    let mut obstacles: Vec<String> =
        numbered().filter_map(|(number, access)| pinned(search, number, access)).collect();
    if let Some(candidate) = refused
        && let Err(rejection) = search.confirmed(candidate)
    {
        let layout = AnyLayout::swizzled(&candidate.swizzles, candidate.layout.clone());
        let reason = match (&rejection, candidate.kind) {
            (Rejection::Width, Kind::Chain) => "CuTe copies vectors through two swizzles at most",
            _ => &rejection.to_string(),
        };
        obstacles.push(format!("{layout} has {} conflicts, but {reason}", candidate.conflicts));
    }
    if obstacles.is_empty() {
        let conflicted = numbered().zip(&best.conflicts).filter(|(_, it)| it.cost.conflicts > 0);
        let numbers: Vec<String> = conflicted.map(|((number, _), _)| number.to_string()).collect();
        obstacles.push(format!(
            "no swizzle, chain or padding that was tried spreads every phase over the banks; \
             change the order of the lanes in access {}",
            numbers.join(" or ")
        ));
    }
    obstacles
}

/// A wider access's vectors move whole, so a narrow one's words keep their place within them.
fn pinned(search: &Search, number: usize, access: &Access) -> Option<String> {
    let (widest, wide) =
        (1..).zip(&search.given.accesses).max_by_key(|(at, it)| (it.width_bytes(), -at))?;
    let vector_bytes = wide.width_bytes().max(WORD_BYTES);
    let crowd = |phase: Vec<i64>| {
        let mut places: BTreeMap<i64, BTreeSet<i64>> = BTreeMap::new();
        for address in phase.into_iter().map(|index| search.given.tile.address(index)) {
            let place = address.rem_euclid(vector_bytes) / WORD_BYTES;
            places.entry(place).or_default().insert(address.div_euclid(WORD_BYTES));
        }
        places.values().map(BTreeSet::len).max()
    };
    let words = phases::indices(access).into_iter().filter_map(crowd).max()?;
    let room = (WAVEFRONT_BYTES / vector_bytes) as usize;
    (words > room).then(|| {
        format!(
            "access {widest} needs its {vector_bytes}-byte vectors whole, and access {number} asks \
             for the same place in {words} of them at once. The banks hold {room} side by side, so \
             every layout is at least {}-way; narrow access {widest}, or widen access {number}",
            words.div_ceil(room)
        )
    })
}

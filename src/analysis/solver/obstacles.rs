//! What stands in the way, when the best layout still has conflicts.

use std::collections::{BTreeMap, BTreeSet};

use super::{Candidate, Kind, Search, Solution, phases};
use crate::algebra::AnyLayout;
use crate::analysis::banks::{WAVEFRONT_BYTES, WORD_BYTES};
use crate::analysis::{Access, Tile};

/// `refused` is a candidate with fewer conflicts than `best`, on which some access changes.
pub(super) fn of(search: &Search, best: &Solution, refused: Option<&Candidate>) -> Vec<String> {
    if best.cost.conflicts == 0 {
        return Vec::new();
    }
    let numbered = || (1..).zip(search.accesses);
    let mut obstacles: Vec<String> =
        numbered().filter_map(|(number, access)| pinned(search, number, access)).collect();
    if let Some(Candidate { kind, swizzles, layout, rank }) = refused {
        let layout = AnyLayout::swizzled(swizzles, layout.clone());
        let misfit = Tile::new(layout.clone(), search.tile.element.clone())
            .ok()
            .and_then(|tile| search.accesses.iter().find_map(|access| tile.tma_misfit(access)));
        let reason = match (misfit, kind) {
            (Some(misfit), _) => &format!("TMA cannot make it: {misfit}"),
            (None, Kind::Chain) => "CuTe copies vectors through two swizzles at most",
            (None, _) => "an access would not keep its width on it",
        };
        obstacles.push(format!("{layout} has {} conflicts, but {reason}", rank.0));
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
        (1..).zip(search.accesses).max_by_key(|(at, it)| (it.instruction.width_bytes, -at))?;
    let vector_bytes = wide.instruction.width_bytes.max(WORD_BYTES);
    let crowd = |phase: Vec<i64>| {
        let mut places: BTreeMap<i64, BTreeSet<i64>> = BTreeMap::new();
        for address in phase.into_iter().map(|index| search.tile.address(index)) {
            let place = address.rem_euclid(vector_bytes) / WORD_BYTES;
            places.entry(place).or_default().insert(address.div_euclid(WORD_BYTES));
        }
        places.values().map(BTreeSet::len).max()
    };
    let words = phases::indices(access, search.tile).into_iter().filter_map(crowd).max()?;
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

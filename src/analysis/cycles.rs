//! The cycles of a layout that permutes its own indices.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::algebra::OffsetMap;

/// The most indices whose cycles are followed.
pub(crate) const MAX_FOLLOWED: i64 = 1 << 20;
/// The most indices that are listed in their cycles.
const MAX_LISTED: usize = 1 << 12;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Permutation {
    /// After how many applications every index is back. Nothing if that overflows.
    pub order: Option<i64>,
    /// Each length with its number of cycles, shortest first.
    pub cycle_lengths: Vec<(i64, i64)>,
    /// Those that move something, by their least index, as far as they fit the limit.
    pub cycles: Vec<Vec<i64>>,
    /// Whether that is all of them.
    pub complete: bool,
}

impl Permutation {
    /// `map` gives each of `0..size` once.
    pub fn of(map: &OffsetMap) -> Permutation {
        let mut next = super::tile::listed(map);
        let (mut lengths, mut cycles, mut moved) = (BTreeMap::new(), Vec::new(), 0);
        let mut cycle = Vec::new();
        for start in 0..map.size() {
            let mut at = start;
            // An index that has been visited leads nowhere.
            while let after @ 0.. = std::mem::replace(&mut next[at as usize], -1) {
                cycle.push(at);
                at = after;
            }
            if cycle.len() > 1 {
                moved += cycle.len();
                cycles.extend((moved <= MAX_LISTED).then(|| cycle.clone()));
            }
            if !cycle.is_empty() {
                *lengths.entry(cycle.len() as i64).or_insert(0) += 1;
            }
            cycle.clear();
        }
        let multiple =
            |order: i64, &length: &i64| order.checked_mul(super::properties::cycle(order, length));
        Permutation {
            order: lengths.keys().try_fold(1, multiple),
            cycle_lengths: lengths.into_iter().collect(),
            cycles,
            complete: moved <= MAX_LISTED,
        }
    }
}

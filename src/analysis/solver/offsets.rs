//! The swizzle for an array of which only the offsets that lanes use are known, and no layout.

use std::ops::Range;

use super::candidates::{all_swizzles, intricacy};
use super::chain;
use super::phases::Phases;
use crate::algebra::Swizzle;

/// How many kinds of phase steer the search. Only irregular accesses have more.
const MAX_PHASES: usize = 512;

/// The chain, last swizzle first, that leaves the fewest conflicts and touches only the `free` bits.
/// Each phase is the offsets of its lanes in elements, and how often it occurs. Among equals, one
/// that keeps `length` elements among themselves is preferred.
pub(crate) fn best_swizzles(
    phases: impl Iterator<Item = (Vec<i64>, i64)>,
    element_bits: i64,
    free: Range<u32>,
    length: i64,
) -> Vec<Swizzle> {
    let mut phases = Phases::of_offsets(phases, element_bits);
    phases.counted.sort_unstable_by(|a, b| (-a.1, &a.0).cmp(&(-b.1, &b.0)));
    phases.counted.truncate(MAX_PHASES);
    let rank =
        |chain: &[Swizzle]| (phases.swizzled(chain), length_under(chain, length), intricacy(chain));
    let mut singles: Vec<Swizzle> = all_swizzles(free.clone()).collect();
    singles.sort_by_cached_key(|&single| rank(&[single]));
    let mut chains = vec![Vec::new(), singles.iter().take(1).copied().collect()];
    if phases.swizzled(&chains[1]) > 0 {
        chains.extend(chain::best_pair(&phases, &singles));
        chains.push(chain::construct(&phases, free));
    }
    chains.into_iter().min_by_key(|chain| rank(chain)).unwrap_or_default()
}

/// How many elements an array of `length` needs for no swizzled offset to leave it.
pub(crate) fn length_under(chain: &[Swizzle], length: i64) -> i64 {
    let changed = chain.iter().fold(0, |bits, swizzle| bits | swizzle.target_mask());
    (length as u64).next_multiple_of((changed as u64 + 1).next_power_of_two()) as i64
}

//! The conflicts under every single swizzle.
//!
//! A tile of odd rows has thousands of swizzles, and thousands of kinds of phase. But most swizzles
//! differ from another only in XORs that change no cost, and many read no bit in which a phase's
//! lanes differ. So the work for a phase hardly grows with the tile.

use foldhash::{HashMap, HashSet};

use super::Progress;
use super::phases::{Phases, elements_in};
use crate::algebra::Swizzle;
use crate::hardware::banks::{WAVEFRONT_BYTES, WORD_BYTES, phase_cost, ways_of_distinct};

/// The XORs of a swizzle that can change a cost, on addresses in bits: those that pick the bank, and
/// those that part the elements of a word. Any other moves elements within their word, or words
/// within their bank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Effect {
    deciding: i64,
    /// To the right, so a swizzle's negative shift goes round.
    rotation: u32,
}

impl Effect {
    fn of(swizzle: Swizzle, element_bits: i64) -> Effect {
        let [in_word, in_line] =
            [WORD_BYTES, WAVEFRONT_BYTES].map(|bytes| elements_in(bytes, element_bits) - 1);
        let changed = swizzle.target_mask() & (in_line | swizzle.moved(in_word)) & !in_word;
        let rotation = if changed == 0 { 0 } else { swizzle.shift().rem_euclid(64) as u32 };
        Effect { deciding: changed.rotate_left(rotation) * element_bits, rotation }
    }

    fn keeps_words(self) -> bool {
        self.deciding % (8 * WORD_BYTES) == 0
    }

    /// In bytes.
    fn address(self, address_bits: i64) -> i64 {
        (address_bits ^ (address_bits & self.deciding).rotate_right(self.rotation)) >> 3
    }
}

/// [`Phases::swizzled`] of each swizzle alone.
pub(super) fn conflicts(phases: &Phases, swizzles: &[Swizzle], progress: Progress) -> Vec<i64> {
    let effect = |&swizzle: &Swizzle| Effect::of(swizzle, phases.element_bits);
    let effects = HashSet::from_iter(swizzles.iter().map(effect));
    let mut totals: Vec<(Effect, i64)> = effects.into_iter().map(|effect| (effect, 0)).collect();
    // Each phase meets all the effects while it is in the cache.
    for (done, (phase, count)) in phases.counted.iter().enumerate() {
        progress(done, phases.counted.len(), "trying swizzles");
        let lanes: Vec<i64> = phase.iter().map(|offset| offset * phases.element_bits).collect();
        let addresses = |effect: Effect| lanes.iter().map(move |&lane| effect.address(lane));
        let plain = phase_cost(addresses(Effect::default())).conflicts;
        let used_bits = lanes.iter().fold(0, |bits, lane| bits | lane);
        let word = |lane: &i64| lane.div_euclid(8 * WORD_BYTES);
        let are_distinct = lanes.is_sorted_by(|lane, next| word(lane) < word(next));
        for (effect, total) in &mut totals {
            let conflicts = if effect.deciding & used_bits == 0 {
                plain
            } else if are_distinct && effect.keeps_words() {
                ways_of_distinct(addresses(*effect)) - 1
            } else {
                phase_cost(addresses(*effect)).conflicts
            };
            *total += conflicts * count;
        }
    }
    let totals = HashMap::from_iter(totals);
    swizzles.iter().map(|swizzle| totals[&effect(swizzle)]).collect()
}

#[cfg(test)]
mod tests {
    use super::super::all_swizzles;
    use super::*;

    #[test]
    fn each_swizzle_costs_what_it_does_alone() {
        let swizzles: Vec<Swizzle> = all_swizzles(0..13).collect();
        for element_bits in [4, 8, 16, 32, 64, 128] {
            let phase = |stride: i64| ((0..32).map(|lane| lane * stride + stride / 3).collect(), 3);
            let phases = [1, 2, 33, 128, 129, 725, -68].map(phase);
            let phases = Phases::of_offsets(phases.into_iter(), element_bits);
            let alone: Vec<i64> = swizzles.iter().map(|&it| phases.swizzled(&[it])).collect();
            assert!(alone.iter().min() < alone.iter().max());
            assert_eq!(conflicts(&phases, &swizzles, &|_, _, _| {}), alone, "{element_bits} bits");
        }
    }

    #[test]
    fn each_further_bit_of_a_tile_adds_equally_many_effects() {
        let effects =
            |bits| HashSet::from_iter(all_swizzles(0..bits).map(|it| Effect::of(it, 8))).len();
        assert_eq!(effects(19) - effects(18), effects(17) - effects(16));
        assert!((1..all_swizzles(0..19).count() / 4).contains(&effects(19)), "{}", effects(19));
    }
}

//! The phases of all accesses, each kind once, so that a candidate layout is judged in
//! microseconds.

use std::hash::Hash;
use std::ops::Range;

use foldhash::HashMap;

use crate::algebra::Swizzle;
use crate::analysis::{Access, Tile};
use crate::hardware::banks::{WORD_BYTES, phase_cost};

/// The offsets in elements that the lanes of each phase address, and how often that phase occurs.
pub(super) struct Phases<T = i64> {
    pub counted: Vec<(Vec<T>, i64)>,
    pub element_bits: i64,
}

/// How many elements fill `bytes`, or one if it is wider.
pub(super) fn elements_in(bytes: i64, element_bits: i64) -> i64 {
    (8 * bytes / element_bits).max(1)
}

/// The tile's indices in each phase that has two or more. A new layout changes neither who shares
/// an address nor, therefore, where the phases are cut.
pub(super) fn indices(access: &Access) -> Vec<Vec<i64>> {
    let mut phases: Vec<Vec<i64>> = Vec::new();
    let paired = access.paired_in_order();
    let in_tile = |index: &Option<i64>| Some(access.element(paired((*index)?))? as i64);
    for issued in access.lanes().into_iter().flat_map(|lanes| lanes.issued(&access.tile)) {
        let active =
            |lanes: Range<usize>| issued.indices[lanes].iter().filter_map(in_tile).collect();
        phases.extend(issued.lanes.phase_lanes().map(active));
    }
    phases.retain(|phase| phase.len() > 1);
    phases
}

impl<T: Ord + Hash + Copy> Phases<T> {
    fn new(phases: impl Iterator<Item = (Vec<T>, i64)>, element_bits: i64) -> Phases<T> {
        let mut counts = HashMap::default();
        for (mut phase, count) in phases {
            phase.sort_unstable();
            phase.dedup();
            *counts.entry(phase).or_insert(0) += count;
        }
        Phases { counted: counts.into_iter().collect(), element_bits }
    }

    fn conflicts(&self, offset: impl Fn(T) -> i64) -> i64 {
        let of_phase = |(phase, count): &(Vec<T>, i64)| {
            let addresses = phase.iter().map(|&lane| (offset(lane) * self.element_bits) >> 3);
            phase_cost(addresses).conflicts * count
        };
        self.counted.iter().map(of_phase).sum()
    }
}

impl Phases {
    /// Swizzles are linear over bits, so XORing a whole phase with a constant changes no cost.
    pub fn of_offsets(phases: impl Iterator<Item = (Vec<i64>, i64)>, element_bits: i64) -> Phases {
        let relative = |(mut phase, count): (Vec<i64>, i64)| {
            let first = phase.first().copied().unwrap_or(0);
            phase.iter_mut().for_each(|offset| *offset ^= first);
            (phase, count)
        };
        Phases::new(phases.map(relative), element_bits)
    }

    pub fn for_swizzles(indices: &[Vec<i64>], base: &Tile) -> Phases {
        let offset = |&index: &i64| base.offsets()[index as usize];
        let phases = indices.iter().map(|phase| (phase.iter().map(offset).collect(), 1));
        Phases::of_offsets(phases, base.element.bits())
    }

    /// The conflicts after `swizzles`, which apply from the last to the first.
    pub fn swizzled(&self, swizzles: &[Swizzle]) -> i64 {
        self.conflicts(|offset| Swizzle::apply_chain(swizzles, offset))
    }
}

impl Phases<(i64, i64)> {
    /// Offsets as (line, place in it) for lines of `pitch` elements. Moving a whole phase by whole
    /// words changes no cost.
    pub fn for_padding(indices: &[Vec<i64>], base: &Tile, pitch: i64) -> Phases<(i64, i64)> {
        let per_word = elements_in(WORD_BYTES, base.element.bits());
        let split = |&index: &i64| {
            let offset = base.offsets()[index as usize];
            (offset / pitch, offset % pitch)
        };
        let relative = |phase: &Vec<i64>| {
            let (line, place) = split(&phase[0]);
            let start = (line - line % per_word, place - place % per_word);
            phase.iter().map(split).map(|(line, place)| (line - start.0, place - start.1)).collect()
        };
        Phases::new(indices.iter().map(|phase| (relative(phase), 1)), base.element.bits())
    }

    pub fn with_pitch(&self, pitch: i64) -> i64 {
        self.conflicts(|(line, place)| line * pitch + place)
    }
}

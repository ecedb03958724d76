//! Chains of swizzles, for accesses that no single swizzle serves.
//!
//! Two offsets meet in one bank when their XOR lies in the subspace that the layout sends to bank
//! 0. So the construction picks that subspace, one vector at a time, outside the span of every
//! phase, and then finds XORs that send it there. Two proper subspaces never cover a space, so for
//! two accesses of powers of two the result is the best that keeps the vectors whole. The idea is
//! the optimal swizzling of "Linear Layouts" (Zhou et al., 2025).

use std::collections::BTreeMap;
use std::ops::Range;

use super::candidates::intricacy;
use super::phases::{Phases, elements_in};
use crate::algebra::Swizzle;
use crate::analysis::bits::Subspace;
use crate::hardware::banks::{WAVEFRONT_BYTES, WORD_BYTES};

/// How many kinds of phase steer the construction. Only irregular tiles have more.
const MAX_SPANS: usize = 64;
/// How many phases the search for a pair of swizzles may judge.
const PAIR_BUDGET: usize = 1 << 16;

/// Extends the best of `singles`, which are sorted by their conflicts, with a second one.
pub(super) fn best_pair(phases: &Phases, singles: &[Swizzle]) -> Option<Vec<Swizzle>> {
    let firsts = PAIR_BUDGET / (singles.len() * phases.counted.len()).max(1);
    let pairs = singles
        .iter()
        .take(firsts)
        .flat_map(|&first| singles.iter().map(move |&then| [then, first]));
    let rank = |pair: &[Swizzle; 2]| (phases.swizzled(pair), intricacy(pair));
    pairs.min_by_key(rank).map(Vec::from)
}

/// A chain, last swizzle first, that changes only the `free` bits of an offset.
pub(super) fn construct(phases: &Phases, free: Range<u32>) -> Vec<Swizzle> {
    let word_bit = elements_in(WORD_BYTES, phases.element_bits).ilog2();
    let line_bit = elements_in(WAVEFRONT_BYTES, phases.element_bits).ilog2();
    let (bank_bits, line_bits) = (free.start.max(word_bit)..line_bit, line_bit..free.end);

    let mut weights = BTreeMap::new();
    for (phase, count) in &phases.counted {
        let words = phase.iter().map(|offset| offset & ((1 << free.end) - (1 << word_bit)));
        *weights.entry(Subspace::from_iter(words)).or_insert(0) += count;
    }
    let mut spans: Vec<(Subspace, i64)> = weights.into_iter().collect();
    spans.sort_by_key(|(_, weight)| -weight);
    spans.truncate(MAX_SPANS);

    let mut same_bank = Subspace::default();
    let mut moved = 0;
    for bit in line_bits.clone() {
        // The simplest first: no XOR, then one that continues the last swizzle, then any.
        let masks = (0..1 << bank_bits.len()).map(|mask: i64| mask << bank_bits.start);
        let mut masks: Vec<i64> = masks.collect();
        masks.sort_by_key(|&mask| (mask.count_ones(), mask != moved << 1));
        let all = bank_bits.start..free.end;
        let pairs =
            all.clone().flat_map(|high| (all.start..=high).map(move |low| 1 << high | 1 << low));
        let harm = |&vector: &i64| -> i64 {
            spans.iter().filter(|(span, _)| span.contains(vector)).map(|(_, weight)| weight).sum()
        };
        let choices = masks.into_iter().map(|mask| 1 << bit | mask).chain(pairs);
        let Some(vector) = choices.filter(|&it| !same_bank.contains(it)).min_by_key(harm) else {
            break;
        };
        for (span, weight) in &mut spans {
            *weight <<= u32::from(span.contains(vector));
            span.insert(vector);
        }
        same_bank.insert(vector);
        moved = vector % (1 << line_bit);
    }
    sending_to_bank_zero(same_bank, line_bits)
}

/// Swizzles after which the vectors of `space` have only `line_bits` set.
fn sending_to_bank_zero(mut space: Subspace, line_bits: Range<u32>) -> Vec<Swizzle> {
    let swizzle = |bits: usize, from: u32, to: u32| {
        Swizzle::new(bits as i64, from.min(to).into(), i64::from(from) - i64::from(to)).ok()
    };
    let mut chain = Vec::new();
    // A vector with no line bit borrows one that leads no other.
    while let Some(&low) = space.basis().first().filter(|low| low.ilog2() < line_bits.start) {
        let mut spare =
            line_bits.clone().filter(|&bit| space.basis().iter().all(|it| it.ilog2() != bit));
        let Some(lift) = spare.next().and_then(|to| swizzle(1, low.ilog2(), to)) else { break };
        space = space.basis().iter().map(|&vector| lift.apply(vector)).collect();
        chain.push(lift);
    }
    // Now each vector is one line bit and some bank bits. XORs over one distance share a swizzle.
    let mut xors: Vec<(u32, u32)> = Vec::new();
    for vector in space.basis() {
        let targets = (0..vector.ilog2()).filter(|bit| vector >> bit & 1 == 1);
        xors.extend(targets.map(|to| (vector.ilog2() - to, to)));
    }
    xors.sort_unstable();
    let runs = xors.chunk_by(|&(distance, to), &next| next == (distance, to + 1));
    chain.extend(runs.filter_map(|run| swizzle(run.len(), run[0].0 + run[0].1, run[0].1)));
    chain.reverse();
    chain
}

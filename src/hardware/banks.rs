//! The bank rule of shared memory, as measured on an H100.
//!
//! The hardware cuts a warp into phases of consecutive lanes. A phase takes as many wavefronts as
//! the most distinct words that it asks of one bank.

use std::iter::Sum;
use std::ops::{Add, Range};

use serde::Serialize;

use super::{Operation, WARP_LANES, WarpInstruction};

pub(crate) const BANKS: usize = 32;
pub(crate) const WORD_BYTES: i64 = 4;
/// One pass through all the banks.
pub(crate) const WAVEFRONT_BYTES: i64 = BANKS as i64 * WORD_BYTES;

pub(crate) fn bank_of(address: i64) -> usize {
    (address.rem_euclid(WAVEFRONT_BYTES) / WORD_BYTES) as usize
}

/// What Nsight Compute counts, for one instruction or summed over many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Cost {
    /// The wavefronts beyond one for each phase that has an active lane.
    pub conflicts: i64,
    pub wavefronts: i64,
    /// The wavefronts of the costliest phase.
    pub worst_ways: i64,
}

impl Cost {
    pub fn ideal_wavefronts(self) -> i64 {
        self.wavefronts - self.conflicts
    }

    /// The cost of doing the same `count` times.
    pub fn times(self, count: i64) -> Cost {
        Cost { conflicts: self.conflicts * count, wavefronts: self.wavefronts * count, ..self }
    }
}

impl Add for Cost {
    type Output = Cost;

    fn add(self, other: Cost) -> Cost {
        Cost {
            conflicts: self.conflicts + other.conflicts,
            wavefronts: self.wavefronts + other.wavefronts,
            worst_ways: self.worst_ways.max(other.worst_ways),
        }
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Cost>>(costs: I) -> Cost {
        costs.fold(Cost::default(), Add::add)
    }
}

/// The cost of one phase, from the addresses of its active lanes.
pub(crate) fn phase_cost(addresses: impl Iterator<Item = i64>) -> Cost {
    // Aligned vectors share all their banks or none, so the first word stands for each.
    let (mut words, mut count, mut depths) = ([0; WARP_LANES], 0, [0_u8; BANKS]);
    // Each word marks one bit of its bank, by a hash, so most new words need no search.
    let mut marks = [0_u64; BANKS];
    for address in addresses {
        let (word, bank) = (address.div_euclid(WORD_BYTES), bank_of(address));
        let mark = 1 << ((word as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58);
        if marks[bank] & mark == 0 || !words[..count].contains(&word) {
            words[count] = word;
            count += 1;
            depths[bank] += 1;
            marks[bank] |= mark;
        }
    }
    let ways = i64::from(depths.into_iter().fold(0, u8::max));
    Cost { conflicts: (ways - 1).max(0), wavefronts: ways, worst_ways: ways }
}

/// The wavefronts of a phase whose lanes all ask for different words. Quicker than [`phase_cost`].
pub(crate) fn ways_of_distinct(addresses: impl Iterator<Item = i64>) -> i64 {
    // Adding whole rows keeps the counts in registers.
    static ONE_BANK: [[u8; BANKS]; BANKS] = {
        let (mut rows, mut bank) = ([[0; BANKS]; BANKS], 0);
        while bank < BANKS {
            rows[bank][bank] = 1;
            bank += 1;
        }
        rows
    };
    let depths = addresses.fold([0_u8; BANKS], |depths, address| {
        let row = &ONE_BANK[bank_of(address)];
        std::array::from_fn(|bank| depths[bank] + row[bank])
    });
    depths.into_iter().fold(0, u8::max).into()
}

/// One 4-byte word of shared memory, and the lanes of a phase that ask for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Word {
    pub address: i64,
    pub lanes: Vec<usize>,
}

/// Consecutive lanes that the banks serve together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Phase {
    pub lanes: Range<usize>,
    /// The distinct words asked of each bank, in the order of their first lanes.
    pub banks: [Vec<Word>; BANKS],
}

impl Phase {
    /// The wavefronts that the phase takes: 0 if no lane is active.
    pub fn ways(&self) -> usize {
        self.banks.iter().map(Vec::len).max().unwrap_or(0)
    }
}

impl WarpInstruction {
    /// Whether this is a wide load whose lanes go in pairs, which makes its phases twice as long.
    pub fn is_paired(&self) -> bool {
        let all_match = |distance: usize| {
            self.active().all(|(lane, address)| {
                self.addresses[lane ^ distance].is_none_or(|other| other == address)
            })
        };
        self.instruction.operation == Operation::Load
            && self.instruction.width_bytes > WORD_BYTES
            && (all_match(1) || all_match(2))
    }

    /// The lanes of each phase.
    pub fn phase_lanes(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let unpaired = WAVEFRONT_BYTES / self.instruction.width_bytes.max(WORD_BYTES);
        let length = (unpaired as usize) << usize::from(self.is_paired());
        (0..self.instruction.addressing_lanes()).step_by(length).map(move |at| at..at + length)
    }

    /// The lanes that the banks serve together with `lane`.
    pub fn phase_of(&self, lane: usize) -> Range<usize> {
        self.phase_lanes().find(|lanes| lanes.contains(&lane)).unwrap_or_default()
    }

    /// The cost of each phase, empty ones included.
    pub fn phase_costs(&self) -> impl Iterator<Item = Cost> {
        self.phase_lanes().map(|lanes| phase_cost(self.addresses[lanes].iter().flatten().copied()))
    }

    pub fn cost(&self) -> Cost {
        self.phase_costs().sum()
    }

    /// Who asks for what in each phase, empty ones included.
    pub fn phases(&self) -> Vec<Phase> {
        let phase = |lanes: Range<usize>| {
            let mut banks: [Vec<Word>; BANKS] = Default::default();
            for (lane, start) in self.active().filter(|(lane, _)| lanes.contains(lane)) {
                let first = start - start.rem_euclid(WORD_BYTES);
                let end = start + self.instruction.width_bytes;
                for address in (first..end).step_by(WORD_BYTES as usize) {
                    let words = &mut banks[bank_of(address)];
                    match words.iter_mut().find(|word| word.address == address) {
                        Some(word) => word.lanes.push(lane),
                        None => words.push(Word { address, lanes: vec![lane] }),
                    }
                }
            }
            Phase { lanes, banks }
        };
        self.phase_lanes().map(phase).collect()
    }
}

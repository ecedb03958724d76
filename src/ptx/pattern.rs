//! The addresses that one warp gives one instruction, and what they cost.

use super::ledger::Kind;
use super::origin::Cause;
use super::value::{Lanes, Value, each};
use crate::hardware::banks::{BANKS, Cost, WAVEFRONT_BYTES, WORD_BYTES, bank_of};
use crate::hardware::{WARP_LANES, WarpInstruction};

/// Every GPU's shared memory has fewer bytes than this many bits can count.
pub(crate) const ADDRESS_BITS: u32 = 18;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Pattern {
    addresses: [u32; WARP_LANES],
    lanes: Lanes,
    /// If all are moved by one unknown distance: a power of two that divides it.
    pub step_bytes: Option<u32>,
    /// The low bits in which the distances between lanes are known.
    valid_bits: u32,
}

impl Pattern {
    /// `start` is that of the array. Addresses with an unknown term are put as near it as they go.
    pub(super) fn new(address: &Value, lanes: Lanes, width_bytes: u32, start: u32) -> Pattern {
        let own = |lane| address.number(lane) as u32;
        let term = address.term.filter(|term| term.zeros < ADDRESS_BITS);
        let mut moved = 0;
        if let Some((term, first)) = term.zip(each(lanes).next().map(own)) {
            let least = each(lanes).map(|lane| own(lane).wrapping_sub(first) as i32).min();
            let least = first.wrapping_add_signed(least.unwrap_or(0));
            let placed = start.wrapping_add(least.wrapping_sub(start) % (1 << term.zeros));
            // A term with too few zeros is whatever makes the access aligned.
            let is_free = 1 << term.zeros < width_bytes && placed.trailing_zeros() >= term.zeros;
            let placed = if is_free {
                placed.wrapping_add(width_bytes - 1) & !(width_bytes - 1)
            } else {
                placed
            };
            moved = placed.wrapping_sub(least);
        }
        let mask = if address.term.is_some() && term.is_none() {
            (1 << ADDRESS_BITS) - 1
        } else {
            u32::MAX
        };
        let mut addresses = [0; WARP_LANES];
        each(lanes).for_each(|lane| addresses[lane] = own(lane).wrapping_add(moved) & mask);
        let step_bytes = term.map(|term| width_bytes.max(1 << term.zeros));
        Pattern { addresses, lanes, step_bytes, valid_bits: address.valid_bits().min(ADDRESS_BITS) }
    }

    /// Whether more than the banks is known: which bytes, up to a common distance.
    pub fn is_whole(&self) -> bool {
        self.valid_bits == ADDRESS_BITS
    }

    pub fn addresses(&self) -> impl Iterator<Item = i64> + Clone {
        each(self.lanes).map(|lane| self.addresses[lane].into())
    }

    /// With each address where `moved` puts it. An atomic operation stands as a store.
    pub fn issued(&self, kind: Kind, moved: impl Fn(i64) -> i64) -> WarpInstruction {
        let address =
            |lane: usize| (self.lanes >> lane & 1 == 1).then(|| moved(self.addresses[lane].into()));
        WarpInstruction { instruction: kind.instruction(), addresses: std::array::from_fn(address) }
    }

    /// The highest cost that it may have, and whether it has that for certain. Nothing if too few
    /// bits of its addresses are known.
    pub(super) fn judged(&self, kind: Kind) -> Result<Option<(Cost, bool)>, Cause> {
        let width_bytes = kind.instruction().width_bytes;
        if self.is_whole() && self.addresses().any(|address| address % width_bytes != 0) {
            return Err(Cause::Misaligned);
        }
        let (mut worst, mut is_certain) = (None::<Cost>, true);
        for shift in (0..WORD_BYTES).step_by(self.step_bytes.unwrap_or(u32::MAX) as usize) {
            let issued = self.issued(kind, |address| address + shift);
            if !self.is_whole() && !has_distinct_words(&issued, self.valid_bits) {
                return Ok(None);
            }
            let cost = kind.cost(&issued)?;
            is_certain &= worst.is_none_or(|worst| worst == cost);
            worst = worst.into_iter().chain([cost]).max_by_key(|it| it.conflicts);
        }
        Ok(Some((worst.unwrap_or_default(), is_certain)))
    }
}

/// Whether the low `bits` of the addresses settle the banks, and that no two lanes share a word.
fn has_distinct_words(issued: &WarpInstruction, bits: u32) -> bool {
    let mut words: Vec<_> = issued.active().map(|(_, at)| at % (1 << bits) / WORD_BYTES).collect();
    words.sort_unstable();
    1 << bits >= WAVEFRONT_BYTES && words.windows(2).all(|pair| pair[0] != pair[1])
}

impl Kind {
    pub fn cost(self, issued: &WarpInstruction) -> Result<Cost, Cause> {
        let Kind::Atomic { counts: false, .. } = self else { return Ok(issued.cost()) };
        let mut addresses = issued.active().map(|(_, address)| address);
        let first = addresses.next();
        if issued.active().count() > 1 && addresses.all(|address| Some(address) == first) {
            return Err(Cause::Contended);
        }
        // Lanes that update one word take turns too.
        let phase = |lanes: std::ops::Range<usize>| {
            let mut depths = [0; BANKS];
            issued.addresses[lanes].iter().flatten().for_each(|&at| depths[bank_of(at)] += 1);
            let ways = depths.into_iter().max().unwrap_or(0);
            Cost { conflicts: i64::max(ways - 1, 0), wavefronts: ways, worst_ways: ways }
        };
        Ok(issued.phase_lanes().map(phase).sum())
    }
}

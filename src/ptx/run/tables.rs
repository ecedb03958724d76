//! Tables in shared memory that addresses are read from.
//!
//! A byte that every store of a block gives the same value has that value whenever it is read, in
//! whatever order the warps run. So one run notes the stores, and the next may use them.

use foldhash::{HashMap, HashSet};

use crate::ptx::footprint::Footprint;
use crate::ptx::origin::Origin;
use crate::ptx::value::{Lanes, Value, each};

#[derive(Default)]
pub(in crate::ptx) struct Tables {
    /// Nothing for a byte with several values, or one that is not known.
    stored: HashMap<u32, Option<u8>>,
    /// The origins of addresses at which anything may have been stored.
    spoilt: HashSet<Origin>,
    /// The bytes that were asked for in vain.
    missed: HashSet<u32>,
    known: HashMap<u32, u8>,
}

fn bytes_at(address: u64, bits: u32) -> impl Iterator<Item = u32> {
    (0..bits / 8).map(move |place| (address as u32).wrapping_add(place))
}

impl Tables {
    pub(super) fn spoil(&mut self, address: Origin) {
        self.spoilt.insert(address.targets());
    }

    pub(super) fn store(&mut self, address: &Value, value: &Value, lanes: Lanes) {
        // A number that may be a pointer would lose what it points to.
        let is_plain = value.origin.targets() == Origin::NONE && value.known(lanes) == lanes;
        if address.known(lanes) != lanes || !is_plain && address.origin.only_array().is_none() {
            return self.spoil(address.origin);
        }
        for lane in each(lanes) {
            let bytes = value.number(lane).to_le_bytes().map(|byte| is_plain.then_some(byte));
            for (at, byte) in bytes_at(address.number(lane), value.bits).zip(bytes) {
                let stored = self.stored.entry(at).or_insert(byte);
                *stored = stored.filter(|&earlier| Some(earlier) == byte);
            }
        }
    }

    pub(super) fn load(&mut self, address: &Value, bits: u32, lanes: Lanes) -> Option<Value> {
        let value = Value::by_lane(bits, address.known(lanes), |lane| {
            let mut bytes = bytes_at(address.number(lane), bits).zip(0..);
            bytes.try_fold(0, |sum, (at, place)| {
                Some(sum | u64::from(*self.known.get(&at)?) << (8 * place))
            })
        });
        self.missed
            .extend(each(address.known(lanes) & value.unknown).map(|it| address.number(it) as u32));
        (value.unknown & lanes == 0).then_some(value)
    }

    /// Those to run the block with again, if they hold something that this run missed.
    pub fn learnt(&self, footprint: &Footprint) -> Option<Tables> {
        let is_safe = |at: u32| {
            let array = footprint.array_at(at.into());
            array.is_some_and(|array| !self.spoilt.iter().any(|it| it.may_be_in(array)))
        };
        let fixed = self.stored.iter().filter_map(|(&at, &byte)| Some((at, byte?)));
        let known: HashMap<_, _> = fixed.filter(|&(at, _)| is_safe(at)).collect();
        let is_new = |at| known.contains_key(at) && !self.known.contains_key(at);
        self.missed.iter().any(is_new).then(|| Tables { known, ..Tables::default() })
    }
}

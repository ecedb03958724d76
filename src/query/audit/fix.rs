//! One swizzle for all the accesses of an array, or of one tile in the dynamic array.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use serde::Serialize;

use super::reasons::{self, Open};
use super::swizzle::{self, Swizzled};
use super::{Site, names};
use crate::ptx::{ADDRESS_BITS, Access, ArrayUse, Engine, Trace};
use crate::query::solve::forms::Form;

#[derive(Default, Serialize)]
pub(super) struct Fix {
    pub array: String,
    /// The byte of the array at which the index is 0.
    pub start: i64,
    /// Where the swizzled part ends, if the array has other parts.
    pub end: Option<i64>,
    /// From PTX.
    pub swizzle: Option<Swizzled>,
    /// From source.
    pub layout: Option<Relayout>,
    /// Why there is none.
    pub why: Option<String>,
    /// The other variables that hold the buffer.
    #[serde(skip)]
    pub views: Vec<String>,
}

/// One layout for a buffer, and what its views become.
#[derive(Serialize)]
pub(super) struct Relayout {
    #[serde(flatten)]
    pub form: Form,
    pub views: Vec<RelaidView>,
    pub bytes: i64,
    pub worst_ways: i64,
    #[serde(skip)]
    pub old_bytes: i64,
    /// Whether every use of shared memory is known.
    #[serde(skip)]
    pub is_whole: bool,
}

#[derive(Serialize)]
pub(super) struct RelaidView {
    pub name: String,
    #[serde(flatten)]
    pub form: Form,
}

impl Fix {
    pub fn serves(&self, site: &Site) -> bool {
        site.array.as_ref().is_some_and(|it| *it == self.array || self.views.contains(it))
    }
}

/// Bytes of shared memory, and all the accesses that reach them.
pub(super) struct Part<'a> {
    pub addresses: Range<i64>,
    pub accesses: Vec<&'a Access>,
}

impl Part<'_> {
    fn has_conflicts(&self) -> bool {
        self.accesses.iter().any(|access| access.tally.cost.conflicts > 0)
    }
}

/// For each array that has conflicts.
pub(super) fn of_arrays(trace: &Trace) -> Vec<Fix> {
    let mut by_array = BTreeMap::<usize, Vec<&Access>>::new();
    for access in &trace.accesses {
        access.array.into_iter().for_each(|array| by_array.entry(array).or_default().push(access));
    }
    let mut fixes = Vec::new();
    for (number, accesses) in by_array {
        let used = &trace.arrays[number];
        let (array, origin) = (names::of_array(&used.array.symbol), used.array.start as i64);
        let end = origin + used.array.bytes.unwrap_or(1 << ADDRESS_BITS) as i64;
        let whole = Part { addresses: origin..end, accesses };
        if !whole.has_conflicts() {
            continue;
        } else if let Some(why) = obstacle(used, &whole.accesses) {
            fixes.push(Fix { array, why: Some(why), ..Fix::default() });
            continue;
        }
        let parts = if used.array.bytes.is_some() { vec![whole] } else { tiles(whole) };
        for part in parts.iter().filter(|part| part.has_conflicts()) {
            let found = swizzle::of_part(part, parts.len() == 1);
            fixes.push(Fix {
                array: array.clone(),
                start: part.addresses.start - origin,
                end: (parts.len() > 1).then_some(part.addresses.end - origin),
                why: found.as_ref().err().cloned(),
                swizzle: found.ok(),
                ..Fix::default()
            });
        }
    }
    fixes
}

fn obstacle(used: &ArrayUse, accesses: &[&Access]) -> Option<String> {
    let engine = used.engines.first().map(|engine| match engine {
        Engine::Tma => "TMA also uses it, in a layout that a tensor map or a size decides",
        Engine::TensorCore => {
            "the tensor cores also read it, in a layout that a descriptor decides"
        }
        Engine::Barrier => "a barrier lies in it, which must not move",
    });
    let any = |is_it: fn(&Access) -> bool| accesses.iter().any(|access| is_it(access));
    let others = [
        (
            any(|it| it.is_strided),
            "wmma takes only a stride; pad each row by 16 bytes, and audit again",
        ),
        (used.has_strays, "an access that is not understood may also touch it"),
        (any(|it| it.tally.lacks_patterns), "its accesses have too many different patterns"),
    ];
    let unknown = accesses.iter().find_map(|access| access.tally.unknown.as_ref());
    let unknown = unknown
        .map(|cause| format!("for one of its accesses, {}", reasons::why(cause, Open::Addresses)));
    let other = others.into_iter().find_map(|(holds, why)| holds.then_some(why));
    engine.map(String::from).or(unknown).or(other.map(String::from))
}

/// The dynamic array is a pool. Its tiles are the stretches that no place in the source crosses.
fn tiles(pool: Part) -> Vec<Part> {
    let mut by_place = HashMap::<_, Part>::default();
    for access in pool.accesses {
        let width_bytes = access.kind.map_or(0, |kind| kind.instruction().width_bytes);
        let empty = Part { addresses: pool.addresses.end..0, accesses: Vec::new() };
        let Part { addresses, accesses } = by_place.entry(&access.frames).or_insert(empty);
        accesses.push(access);
        for pattern in access.tally.patterns.keys() {
            let ends = pattern.addresses().map(|address| address + width_bytes);
            let end = pattern.step_bytes.map_or(ends.max().unwrap_or(0), |_| pool.addresses.end);
            *addresses =
                pattern.addresses().fold(addresses.start, i64::min)..end.max(addresses.end);
        }
    }
    let mut places: Vec<_> = by_place.into_values().collect();
    places.sort_by_key(|place| (place.addresses.start, place.accesses[0].ptx_line));
    let mut tiles = Vec::<Part>::new();
    for place in places {
        match tiles.last_mut().filter(|last| place.addresses.start < last.addresses.end) {
            Some(last) => {
                last.addresses.end = last.addresses.end.max(place.addresses.end);
                last.accesses.extend(place.accesses);
            }
            None => tiles.push(place),
        }
    }
    if let Some(first) = tiles.first_mut() {
        first.addresses.start = pool.addresses.start;
    }
    tiles
}

//! One swizzle for all the accesses of an array.

use std::collections::BTreeMap;

use serde::Serialize;

use super::names;
use super::reasons::{self, Open};
use crate::algebra::Swizzle;
use crate::analysis::solver::offsets::{best_swizzles, length_under};
use crate::hardware::banks::Cost;
use crate::ptx::{ADDRESS_BITS, Access, ArrayUse, Engine, Kind, Pattern, Trace};

/// How many instructions a swizzle is held against, when each place that one may be at counts.
const MAX_PLACED: usize = 1 << 18;
/// Keeps the weighted sums of the search within their integers.
const MAX_WEIGHT: i64 = 1 << 20;

#[derive(Serialize)]
pub(super) struct Fix {
    pub array: String,
    pub swizzle: Option<Swizzled>,
    /// Why there is none.
    pub why: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Swizzled {
    /// In C, of the index `i`.
    pub index: String,
    pub cute: String,
    pub element_bytes: i64,
    /// The widest access, which the swizzle leaves in one piece.
    pub vector_bytes: i64,
    /// What the array must have, if that is more than it has or is seen to use.
    pub bytes: Option<i64>,
    pub worst_ways: i64,
    pub conflicts: Option<i64>,
    pub wavefronts: Option<i64>,
}

/// An instruction at one of the places that it may be at.
struct Placed<'a> {
    kind: Kind,
    pattern: &'a Pattern,
    /// From the pattern's addresses to offsets in the array.
    shift: i64,
    count: i64,
}

/// For each array that has conflicts.
pub(super) fn of_arrays(trace: &Trace) -> Vec<Fix> {
    let mut by_array = BTreeMap::<usize, Vec<&Access>>::new();
    for access in &trace.accesses {
        access.array.into_iter().for_each(|array| by_array.entry(array).or_default().push(access));
    }
    by_array.retain(|_, accesses| accesses.iter().any(|access| access.tally.cost.conflicts > 0));
    let fix = |(number, accesses): (usize, Vec<&Access>)| {
        let used = &trace.arrays[number];
        let found = obstacle(used, &accesses).map_or_else(|| swizzled(used, &accesses), Err);
        Fix {
            array: names::of_array(&used.array.symbol),
            why: found.as_ref().err().cloned(),
            swizzle: found.ok(),
        }
    };
    by_array.into_iter().map(fix).collect()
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

/// A swizzle, unlike the banks, tells the places apart that an unknown term may move an access to.
fn placed<'a>(used: &ArrayUse, accesses: &[&'a Access]) -> Result<Vec<Placed<'a>>, String> {
    let (start, room) =
        (used.array.start as i64, used.array.bytes.unwrap_or(1 << ADDRESS_BITS) as i64);
    let open = || {
        "where its accesses lie is not known; pass --param and --grid, if they decide it".to_owned()
    };
    let mut all = Vec::new();
    for (access, kind) in accesses.iter().filter_map(|access| Some((access, access.kind?))) {
        for (pattern, &count) in &access.tally.patterns {
            let (least, most) = (pattern.addresses().min(), pattern.addresses().max());
            let spare = start + room - most.unwrap_or(start) - kind.instruction().width_bytes;
            if !pattern.is_whole() {
                return Err(open());
            } else if spare < 0 || least.is_some_and(|least| least < start) {
                return Err("an access may leave the array".to_owned());
            }
            let shifts =
                (0..=spare).step_by(pattern.step_bytes.map_or(usize::MAX, |step| step as usize));
            all.extend(shifts.take(MAX_PLACED + 1).map(|by| Placed {
                kind,
                pattern,
                shift: by - start,
                count,
            }));
            if all.len() > MAX_PLACED {
                return Err(open());
            }
        }
    }
    Ok(all)
}

fn swizzled(used: &ArrayUse, accesses: &[&Access]) -> Result<Swizzled, String> {
    let placed = placed(used, accesses)?;
    let widths = || placed.iter().map(|it| it.kind.instruction().width_bytes);
    let vector_bytes = widths().max().unwrap_or(1);
    let written = accesses.iter().filter_map(|access| access.tally.element_bytes);
    let element_bytes = written.map(|bytes| bytes as i64).chain(widths()).min().unwrap_or(1);
    let start = used.array.start as i64;
    if start % vector_bytes != 0 {
        return Err(format!(
            "it is accessed {vector_bytes} bytes at a time, but not aligned to that"
        ));
    }
    let ends =
        placed.iter().flat_map(|it| it.pattern.addresses().map(|at| at + it.shift + vector_bytes));
    let bytes = used.array.bytes.map_or_else(|| ends.max().unwrap_or(0), |bytes| bytes as i64);
    let length = (bytes + element_bytes - 1) / element_bytes;
    let free = (vector_bytes / element_bytes).ilog2()
        ..(length as u64).next_power_of_two().ilog2().min(ADDRESS_BITS);
    let phases = placed.iter().flat_map(|it| {
        let issued = it.pattern.issued(it.kind, |at| (at + it.shift) / element_bytes);
        let offsets = move |lanes: std::ops::Range<usize>| {
            issued.addresses[lanes].iter().flatten().copied().collect()
        };
        let lanes = it.pattern.issued(it.kind, |at| at).phase_lanes();
        lanes.map(offsets).map(|phase| (phase, it.count.clamp(1, MAX_WEIGHT)))
    });
    let chain = best_swizzles(phases, 8 * element_bytes, free, length);

    let cost_under = |chain: &[Swizzle], weight: fn(i64) -> i64| -> Cost {
        let cost = |it: &Placed| {
            let moved =
                |at: i64| start + applied(chain, (at + it.shift) / element_bytes) * element_bytes;
            it.kind
                .cost(&it.pattern.issued(it.kind, moved))
                .unwrap_or_default()
                .times(weight(it.count))
        };
        placed.iter().map(cost).sum()
    };
    let is_counted = accesses.iter().all(|it| it.tally.is_exact())
        && placed.iter().all(|it| it.pattern.step_bytes.is_none());
    let weight: fn(i64) -> i64 =
        if is_counted { |count| count } else { |count| count.clamp(1, MAX_WEIGHT) };
    let left = cost_under(&chain, weight);
    if left.conflicts >= cost_under(&[], weight).conflicts {
        return Err(format!(
            "no swizzle that keeps accesses of {vector_bytes} bytes whole has fewer conflicts"
        ));
    }
    let in_cute = |inner, it: &Swizzle| {
        format!("composition(Swizzle<{},{},{}>{{}}, {inner})", it.bits(), it.base(), it.shift())
    };
    Ok(Swizzled {
        index: as_index(&chain),
        cute: chain.iter().rfold("layout".to_owned(), in_cute),
        element_bytes,
        vector_bytes,
        bytes: Some(length_under(&chain, length) * element_bytes).filter(|&needed| needed > bytes),
        worst_ways: left.worst_ways,
        conflicts: (is_counted || left.conflicts == 0).then_some(left.conflicts),
        wavefronts: is_counted.then_some(left.wavefronts),
    })
}

fn applied(chain: &[Swizzle], index: i64) -> i64 {
    chain.iter().rfold(index, |index, swizzle| swizzle.apply(index))
}

/// A chain is linear over bits, so it is one XOR for each distance that it moves bits by.
fn as_index(chain: &[Swizzle]) -> String {
    let mut masks = BTreeMap::<i32, i64>::new();
    for from in 0..ADDRESS_BITS as i32 {
        let changed = applied(chain, 1 << from) ^ 1 << from;
        for to in (0..ADDRESS_BITS as i32).filter(|to| changed >> to & 1 == 1) {
            *masks.entry(from - to).or_default() |= 1 << to;
        }
    }
    masks.iter().fold("i".to_owned(), |text, (distance, mask)| match distance {
        0 => format!("{text} ^ (i & {mask})"),
        1.. => format!("{text} ^ ((i >> {distance}) & {mask})"),
        _ => format!("{text} ^ ((i << {}) & {mask})", -distance),
    })
}

//! The solver's swizzle for some accesses, with what it would leave, in C and in CuTe.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;

use super::fix::Part;
use crate::algebra::{Cast, Swizzle};
use crate::analysis::solver::offsets::{best_swizzles, length_under};
use crate::hardware::Instruction;
use crate::hardware::banks::Cost;
use crate::ptx::{ADDRESS_BITS, Kind, Pattern};

/// How many instructions a swizzle is held against, when each place that one may be at counts.
const MAX_PLACED: usize = 1 << 17;
/// Keeps the weighted sums of the search within their integers.
const MAX_WEIGHT: i64 = 1 << 20;

#[derive(Serialize)]
pub(super) struct Swizzled {
    /// In C, of the index `i`.
    pub index: String,
    /// Nothing if CuTe's `copy` could not keep the vectors.
    pub cute: Option<String>,
    /// What the buffer's address must be a multiple of, if that has a swizzle of addresses.
    pub alignment: Option<i64>,
    pub element_bytes: i64,
    /// The widest access, which the swizzle leaves in one piece.
    pub vector_bytes: i64,
    /// What the array must have from the fix's start, if that is more than it has or uses.
    pub bytes: Option<i64>,
    pub worst_ways: i64,
    pub conflicts: Option<i64>,
    pub wavefronts: Option<i64>,
}

/// An instruction at one of the places that it may be at.
#[derive(Clone, Copy)]
struct Placed<'a> {
    kind: Kind,
    /// Its width in the PTX.
    written_bytes: i64,
    pattern: &'a Pattern,
    /// From the pattern's addresses to offsets in the part.
    shift: i64,
    count: i64,
}

struct Search<'a> {
    part: &'a Part<'a>,
    /// Whether the counts of the accesses are known.
    is_counted: bool,
    may_grow: bool,
}

/// Or why there is none.
pub(super) fn of_part(part: &Part, may_grow: bool) -> Result<Swizzled, String> {
    let merged = placed(part)?;
    let is_counted = part.accesses.iter().all(|access| access.tally.is_exact())
        && merged.iter().all(|it| it.pattern.step_bytes.is_none());
    let search = Search { part, is_counted, may_grow };
    let present = search.cost(&merged, &[], 1);
    // A swizzle hides from ptxas that accesses are neighbours, so one that needs no merge is safer.
    let written: Vec<_> = merged.iter().flat_map(Placed::as_written).collect();
    let ways = [Some(&written), Some(&merged).filter(|merged| merged.len() < written.len())];
    let found = ways.into_iter().flatten().filter_map(|placed| search.best(placed));
    let helps = |(left, _): &(Cost, Swizzled)| {
        left.conflicts < present.conflicts && left.wavefronts < present.wavefronts
    };
    let best = found.filter(helps).min_by_key(|(left, _)| left.wavefronts);
    best.map(|(_, swizzled)| swizzled).ok_or_else(|| {
        "the search found no swizzle that keeps its vectors whole and takes fewer wavefronts"
            .to_owned()
    })
}

/// A swizzle, unlike the banks, tells the places apart that an unknown term may move an access to.
fn placed<'a>(part: &Part<'a>) -> Result<Vec<Placed<'a>>, String> {
    let Range { start, end } = part.addresses;
    let open = || {
        "where its accesses lie is not known; pass --param and --grid, if they decide it".to_owned()
    };
    let mut all = Vec::new();
    for (access, kind) in part.accesses.iter().filter_map(|access| Some((access, access.kind?))) {
        let width_bytes = kind.instruction().width_bytes;
        let written_bytes = access.tally.written_bytes.unwrap_or(width_bytes);
        for (pattern, &count) in &access.tally.patterns {
            let spare = end - pattern.addresses().max().unwrap_or(start) - width_bytes;
            if !pattern.is_whole() {
                return Err(open());
            } else if spare < 0 || pattern.addresses().any(|address| address < start) {
                return Err("an access may leave the array".to_owned());
            }
            let shifts =
                (0..=spare).step_by(pattern.step_bytes.map_or(usize::MAX, |it| it as usize));
            let at = |by| Placed { kind, written_bytes, pattern, shift: by - start, count };
            all.extend(shifts.take(MAX_PLACED + 1).map(at));
            if all.len() > MAX_PLACED {
                return Err(open());
            }
        }
    }
    Ok(all)
}

impl<'a> Placed<'a> {
    fn width_bytes(&self) -> i64 {
        self.kind.instruction().width_bytes
    }

    /// The instructions that ptxas has merged into this one.
    fn as_written(&self) -> impl Iterator<Item = Placed<'a>> {
        let width_bytes = self.written_bytes.min(self.width_bytes());
        let kind = match self.kind {
            Kind::Lanes(instruction) => Kind::Lanes(Instruction { width_bytes, ..instruction }),
            atomic => atomic,
        };
        let offsets = (0..self.width_bytes()).step_by(width_bytes as usize);
        offsets.map(move |offset| Placed { kind, shift: self.shift + offset, ..*self })
    }

    /// The indices of the elements that each phase starts at.
    fn phases(&self, element_bytes: i64) -> impl Iterator<Item = Vec<i64>> {
        let issued = self.pattern.issued(self.kind, |at| at + self.shift);
        issued.phase_lanes().map(move |lanes| {
            issued.addresses[lanes].iter().flatten().map(|at| at / element_bytes).collect()
        })
    }
}

impl Search<'_> {
    fn cost(&self, placed: &[Placed], chain: &[Swizzle], element_bytes: i64) -> Cost {
        let cost = |it: &Placed| {
            let moved = |at: i64| {
                self.part.addresses.start
                    + Swizzle::apply_chain(chain, (at + it.shift) / element_bytes) * element_bytes
            };
            let weight = if self.is_counted { it.count } else { it.count.clamp(1, MAX_WEIGHT) };
            it.kind.cost(&it.pattern.issued(it.kind, moved)).unwrap_or_default().times(weight)
        };
        placed.iter().map(cost).sum()
    }

    fn best(&self, placed: &[Placed]) -> Option<(Cost, Swizzled)> {
        let vector_bytes = placed.iter().map(|it| it.width_bytes().max(it.written_bytes)).max()?;
        let typed = self.part.accesses.iter().filter_map(|access| access.tally.element_bytes);
        let element_bytes =
            typed.map(|it| it as i64).chain(placed.iter().map(Placed::width_bytes)).min()?;
        let Range { start, end } = self.part.addresses;
        let length = (end - start + element_bytes - 1) / element_bytes;
        let index_bits = (length as u64).next_power_of_two().ilog2().min(ADDRESS_BITS);
        let free = (vector_bytes / element_bytes).ilog2()..index_bits;
        let phases = placed.iter().flat_map(|it| {
            it.phases(element_bytes).map(|phase| (phase, it.count.clamp(1, MAX_WEIGHT)))
        });
        let chain = best_swizzles(phases, 8 * element_bytes, free, length);
        let bytes = Some(length_under(&chain, length))
            .filter(|&it| it > length)
            .map(|it| it * element_bytes);
        if chain.is_empty() || start % vector_bytes != 0 || bytes.is_some() && !self.may_grow {
            return None;
        }
        let left = self.cost(placed, &chain, element_bytes);
        let (cute, alignment) = in_cute(&chain, element_bytes, vector_bytes).unzip();
        let swizzled = Swizzled {
            index: as_index(&chain),
            cute,
            alignment: alignment.flatten(),
            element_bytes,
            vector_bytes,
            bytes,
            worst_ways: left.worst_ways,
            conflicts: (self.is_counted || left.conflicts == 0).then_some(left.conflicts),
            wavefronts: self.is_counted.then_some(left.wavefronts),
        };
        Some((left, swizzled))
    }
}

/// With the alignment that it needs. CuTe's `copy` moves vectors through one swizzle in the layout,
/// and through one more on the pointer, which acts on addresses.
fn in_cute(
    chain: &[Swizzle],
    element_bytes: i64,
    vector_bytes: i64,
) -> Option<(String, Option<i64>)> {
    let spelled = |it: &Swizzle| format!("Swizzle<{},{},{}>{{}}", it.bits(), it.base(), it.shift());
    let composed = |chain: &[Swizzle]| {
        let around = |inner, it: &Swizzle| format!("composition({}, {inner})", spelled(it));
        chain.iter().rfold("layout".to_owned(), around)
    };
    match chain {
        _ if chain.len() == 1 || vector_bytes == element_bytes => Some((composed(chain), None)),
        [outer, inner] => {
            let outer = outer.recast(8 * element_bytes, 8).ok()?;
            let pointer = format!("make_smem_ptr(buffer, {})", spelled(&outer));
            let tensor = format!("make_tensor({pointer}, {})", composed(&[*inner]));
            Some((tensor, Some(1 << outer.span_bits())))
        }
        _ => None,
    }
}

/// A chain is linear over bits, so it is one XOR for each distance that it moves bits by.
fn as_index(chain: &[Swizzle]) -> String {
    let mut masks = BTreeMap::<i32, i64>::new();
    for from in 0..ADDRESS_BITS as i32 {
        let changed = Swizzle::apply_chain(chain, 1 << from) ^ 1 << from;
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

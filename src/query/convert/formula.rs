//! A table in closed form.

use std::collections::BTreeMap;

use crate::algebra::{Layout, OffsetMap, Shape};
use crate::analysis::fit::{fit_layout, fit_plain};
use crate::library::c;

const VARIABLES: [&str; 2] = ["t", "v"];

/// The plain layout of this shape that has these offsets.
pub(super) fn as_layout(shape: &[i64], table: &[i64]) -> Option<Layout> {
    fit_plain(&Shape::fixed(shape), |index| table[index]).ok().filter(|_| table[0] == 0)
}

/// C over the thread `t` and the value `v`. In `table` the thread counts fastest.
pub(super) fn in_c(threads: i64, table: &[i64]) -> Option<String> {
    let extents = [threads, table.len() as i64 / threads];
    over_bits(extents, table).or_else(|| {
        let layout = fit_layout(&Shape::fixed(&extents), table).ok()?;
        let map = OffsetMap::new(&layout).ok()?;
        c::offset(layout.domain().ok()?, &map, &VARIABLES.map(String::from)).ok()
    })
}

/// For a table in which each bit of `t` and of `v` flips its own bits of the entry.
fn over_bits(extents: [i64; 2], table: &[i64]) -> Option<String> {
    let widths = extents.map(|extent| (extent - 1).checked_ilog2().map_or(0, |top| top as i32 + 1));
    // The bits of a variable that move by one distance are one term.
    let mut masks = BTreeMap::new();
    for (variable, step) in [1, extents[0]].into_iter().enumerate() {
        for bit in 0..widths[variable] {
            let flipped = table[(step << bit) as usize] ^ table[0];
            for target in (0..32).filter(|target| flipped >> target & 1 == 1) {
                *masks.entry((variable, target - bit)).or_insert(0_i64) |= 1 << bit;
            }
        }
    }
    let shifted = |bits: i64, shift: i32| if shift < 0 { bits >> -shift } else { bits << shift };
    let agrees = |(at, &entry): (i64, &i64)| {
        let variables = [at % extents[0], at / extents[0]];
        let terms = masks
            .iter()
            .map(|(&(variable, shift), mask)| shifted(variables[variable] & mask, shift));
        terms.fold(table[0], |sum, term| sum ^ term) == entry
    };
    (0..).zip(table).all(agrees).then_some(())?;
    let term = |(&(variable, shift), &mask): (&(usize, i32), &i64)| {
        let name = VARIABLES[variable];
        let is_whole = mask == (1 << widths[variable]) - 1;
        let bits = if is_whole { name.to_owned() } else { format!("({name} & {mask})") };
        match shift {
            0 => bits,
            1.. => format!("{bits} << {shift}"),
            _ => format!("{bits} >> {}", -shift),
        }
    };
    let constant = (table[0] != 0 || masks.is_empty()).then(|| table[0].to_string());
    let mut parts: Vec<_> = masks.iter().collect();
    parts.sort_by_key(|&(&(_, shift), &mask)| shifted(mask, shift).trailing_zeros());
    let terms: Vec<_> = parts.into_iter().map(term).chain(constant).collect();
    let mut targets = masks.iter().map(|(&(_, shift), &mask)| shifted(mask, shift));
    let are_apart = targets.try_fold(table[0], |used, own| (used & own == 0).then_some(used | own));
    Some(terms.join(if are_apart.is_some() { " | " } else { " ^ " }))
}

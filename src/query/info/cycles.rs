//! The row that `info` has for a layout which permutes its own indices.

use crate::analysis::cycles::{MAX_FOLLOWED, Permutation};
use crate::analysis::facts::Facts;
use crate::analysis::properties::Injectivity;
use crate::analysis::verdict::count;
use crate::render::facts::Row;

/// Of one line of a row, which then fits 80 columns.
const WIDTH: usize = 64;

pub(super) fn of(facts: &Facts, rows: &mut Vec<Row>) -> Option<Permutation> {
    let offsets = facts.offsets.as_ref().filter(|it| it.extremes == Some((0, facts.size - 1)))?;
    (facts.injectivity == Injectivity::Injective).then_some(())?;
    let permutation = (facts.size <= MAX_FOLLOWED).then(|| Permutation::of(&offsets.map));
    let unfollowed = || format!("not followed through more than {MAX_FOLLOWED} indices");
    rows.push(("cycles", permutation.as_ref().map_or_else(unfollowed, described)));
    permutation
}

fn described(Permutation { order, cycle_lengths, cycles, complete }: &Permutation) -> String {
    let order = match order {
        Some(1) => return "order 1: each offset is its own index".into(),
        Some(order) => format!("order {order}:"),
        None => "order 2^63 or more:".into(),
    };
    let lengths = cycle_lengths.iter().map(|&(length, number)| match length {
        1 => count(number, "fixed point") + ",",
        _ => format!("{} of {length},", count(number, "cycle")),
    });
    let mut text =
        line(std::iter::once(order).chain(lengths), true).trim_end_matches(',').to_owned();
    let words = cycles.iter().flat_map(|cycle| {
        cycle.iter().enumerate().map(|(at, index)| {
            let (open, close) = (usize::from(at == 0), usize::from(at + 1 == cycle.len()));
            format!("{}{index}{}", "(".repeat(open), ")".repeat(close))
        })
    });
    if !cycles.is_empty() {
        text += &format!("\n{}", line(words, *complete));
    }
    text
}

/// As many words as fit.
fn line(words: impl Iterator<Item = String>, is_whole: bool) -> String {
    let mut line = String::new();
    for word in words {
        if line.len() + word.len() > WIDTH {
            return line + "...";
        }
        line += &(word + " ");
    }
    if is_whole { line.trim_end().to_owned() } else { line + "..." }
}

//! An order of K in which an operand needs nothing from other threads.
//!
//! A product sums over K, so it is the same if both operands take K in another order.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{Conversion, Held};

/// The matching takes up to the cube of this.
const MAX_DEPTH: usize = 1 << 10;

#[derive(Clone, Debug)]
pub(crate) struct Reordering {
    /// The tile's place along K that the MMA takes as each of its own.
    pub order: Vec<i64>,
    /// What is then left to do within each thread.
    pub conversion: Conversion,
}

/// K has `depth` places, which are `stride` apart in the tile's index.
pub(crate) fn reordering(from: &Held, to: &Held, depth: i64, stride: i64) -> Option<Reordering> {
    (depth as usize <= MAX_DEPTH).then_some(())?;
    let along = |element: i64| element / stride % depth;
    // For each place along K: which threads have it, and in which rows.
    let users = |held: &Held| {
        let mut users = vec![BTreeSet::new(); depth as usize];
        for ([thread, _], element) in held.slots() {
            users[along(element) as usize].insert((thread, element - along(element) * stride));
        }
        users
    };
    let (having, wanting) = (users(from), users(to));
    let mut known = HashMap::default();
    let suitable = |wanted| {
        let suits = |place: &usize| BTreeSet::is_subset(wanted, &having[*place]);
        known
            .entry(wanted)
            .or_insert_with(|| (0..having.len()).filter(suits).collect::<Vec<_>>())
            .clone()
    };
    let order = matching(&wanting.iter().map(suitable).collect::<Vec<_>>())?;
    let moved = |&it: &i64| it + (order[along(it) as usize] - along(it)) * stride;
    let reordered = Held { threads: to.threads, elements: to.elements.iter().map(moved).collect() };
    let conversion = Conversion::new(from, &reordered).ok().filter(|it| it.group() == 1)?;
    Some(Reordering { order, conversion })
}

/// One of its choices for each, all different. Earlier ones get lower choices where they can.
fn matching(choices: &[Vec<usize>]) -> Option<Vec<i64>> {
    fn place(
        who: usize,
        choices: &[Vec<usize>],
        takers: &mut [Option<usize>],
        tried: &mut [bool],
    ) -> bool {
        let own = || choices[who].iter().copied();
        let found = own().find(|&choice| takers[choice].is_none()).or_else(|| {
            own().find(|&choice| {
                !std::mem::replace(&mut tried[choice], true)
                    && takers[choice].is_some_and(|other| place(other, choices, takers, tried))
            })
        });
        found.inspect(|&choice| takers[choice] = Some(who)).is_some()
    }
    let count = choices.len();
    let mut takers = vec![None; count];
    (0..count).all(|who| place(who, choices, &mut takers, &mut vec![false; count])).then_some(())?;
    let mut order = vec![0; count];
    for (choice, taker) in (0..).zip(takers) {
        order[taker?] = choice;
    }
    Some(order)
}

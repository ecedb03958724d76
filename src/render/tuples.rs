//! The tuples that a table gives, from one map of offsets for each of their numbers. That is far
//! quicker than asking the tensor.

use super::Table;
use crate::algebra::{Layout, Mode, OffsetMap};
use crate::library::Marks;

#[derive(Debug)]
pub(super) struct Tuples {
    /// The text round the numbers: one piece more than there are of them.
    pieces: Vec<String>,
    /// Each number at index 0, and what other indices add to it.
    pub numbers: Vec<(i64, OffsetMap)>,
}

impl Tuples {
    /// Nothing, unless the numbers are sums of whole strides.
    pub fn of(table: &Table) -> Option<Tuples> {
        let origin = table.tuple_at(0).ok()?;
        let numbers = match table.tensor.unzipped() {
            Ok(parts) => {
                let mut numbers = Vec::new();
                for part in &parts {
                    let part = Table::of_tensor(part).ok()?;
                    match &part.offsets {
                        Some(offsets) => numbers.push((0, OffsetMap::clone(offsets))),
                        None => numbers.extend(Tuples::of(&part)?.numbers),
                    }
                }
                numbers
            }
            Err(_) => sums(table)?,
        };
        let text = Marks::Hidden.spell(origin.map(|_| "#".to_owned()));
        let pieces: Vec<_> = text.split('#').map(str::to_owned).collect();
        (pieces.len() == numbers.len() + 1).then_some(Tuples { pieces, numbers })
    }

    /// The tuple at an index, and its first number.
    pub fn label(&self, index: i64) -> (String, i64) {
        let (mut label, mut first) = (self.pieces[0].clone(), None);
        for ((start, added), piece) in self.numbers.iter().zip(&self.pieces[1..]) {
            let number = start.saturating_add(added.at(index));
            label.extend([itoa::Buffer::new().format(number), piece]);
            first.get_or_insert(number);
        }
        (label, first.unwrap_or(0))
    }
}

/// What one step along each mode adds to each number decides all the tuples of a plain layout.
fn sums(table: &Table) -> Option<Vec<(i64, OffsetMap)>> {
    let modes = table.tensor.layout.as_plain()?.flat_modes();
    if modes.iter().any(|mode| mode.stride.is_fraction()) {
        return None;
    }
    let origin = table.tuple_at(0).ok()?;
    let (mut weight, mut steps) = (1, Vec::new());
    for extent in modes.iter().map(|mode| mode.extent.value()).filter(|&extent| extent > 1) {
        steps.push((extent, table.tuple_at(weight).ok().filter(|it| it.congruent(&origin))?));
        weight *= extent;
    }
    let number = |(place, start): (usize, i64)| {
        let along = steps.iter().map(|(extent, next)| {
            Some(Mode::fixed(*extent, next.leaves()[place].value().checked_sub(start)?))
        });
        let added = Layout::flat(along.collect::<Option<Vec<_>>>()?);
        Some((start, OffsetMap::new(&added.into()).ok()?))
    };
    origin.leaves().into_iter().map(|start| start.value()).enumerate().map(number).collect()
}

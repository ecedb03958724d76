//! What is known about one cell of a layout or a tensor.

use crate::algebra::{Int, OffsetMap, Stage, shape};
use crate::hardware::WARP_LANES;
use crate::hardware::banks::bank_of;
use crate::library::Marks;
use crate::render::Table;
use crate::render::tmem::{Occupants, TmemTable};

pub(crate) struct CellFacts {
    /// Nested as the shape is.
    pub coordinate: String,
    /// Each under its name: the offset with its byte and bank, or the tuple that the cell gives.
    pub values: Vec<(&'static str, String)>,
    pub swizzlings: Vec<Swizzling>,
}

/// An offset before and after the swizzles, with the bits that decide and those that may change.
#[derive(Default)]
pub(crate) struct Swizzling {
    /// The part of `before` that is a pointer's offset, or the layout's own.
    pub added: i64,
    pub before: i64,
    pub after: i64,
    /// An offset that no swizzle sees.
    pub then_added: i64,
    pub deciding: i64,
    pub changing: i64,
}

pub(crate) fn of_index(table: &Table, element_bits: Option<i64>, index: i64) -> CellFacts {
    let coordinate = shape::index_to_coord(Int::runtime(index), &table.domain.shape());
    let coordinate = coordinate.map_or(String::new(), |it| Marks::Hidden.spell(it));
    let Some(map) = &table.offsets else {
        let tuple = table.tuple_at(index);
        let tuple =
            tuple.map_or_else(|error| error.message().to_owned(), |it| Marks::Hidden.spell(it));
        return CellFacts { coordinate, values: vec![("gives", tuple)], swizzlings: Vec::new() };
    };
    let mut numbers = vec![("offset", map.at(index))];
    if let Some(element_bits) = element_bits {
        let bits = table.address_bits(map.at(index), element_bits);
        numbers.push(("byte", bits.div_euclid(8)));
        numbers.extend((element_bits % 8 != 0).then_some(("bit", bits.rem_euclid(8))));
        numbers.push(("bank", bank_of(bits.div_euclid(8)) as i64));
    }
    let values = numbers.into_iter().map(|(name, number)| (name, number.to_string())).collect();
    CellFacts { coordinate, values, swizzlings: swizzlings(map, index) }
}

/// Each fact under its name.
pub(crate) fn of_tmem(table: &TmemTable, [lane, slot]: [i64; 2]) -> Vec<(&'static str, String)> {
    let mut facts = vec![("lane", lane.to_string()), ("column", table.places.slots.name(slot))];
    facts.push(("warp", (lane / WARP_LANES as i64).to_string()));
    if let Some(Occupants { first, count }) = table.at([lane, slot]) {
        let coordinate = shape::index_to_coord(Int::runtime(first), &table.domain.shape());
        facts.extend(coordinate.map(|it| ("coordinate", Marks::Hidden.spell(it))));
        facts.push(("index", first.to_string()));
        facts.extend((count > 1).then(|| ("elements", count.to_string())));
    }
    facts
}

/// One for each run of swizzles, since what is added between two runs is the work of neither.
fn swizzlings(map: &OffsetMap, index: i64) -> Vec<Swizzling> {
    let (mut found, mut at, mut added) = (Vec::<Swizzling>::new(), map.before_stages(index), 0);
    let mut is_in_run = false;
    for stage in map.stages() {
        let next = stage.apply(at);
        match stage {
            Stage::Swizzle(swizzle) => {
                if !is_in_run {
                    found.push(Swizzling { before: at, added, ..Swizzling::default() });
                }
                let run = found.last_mut().expect("a run has begun");
                run.after = next;
                run.deciding |= swizzle.source_mask();
                run.changing |= swizzle.target_mask();
                added = 0;
            }
            Stage::Add(start) => added += start,
            Stage::Layout(_) => added = 0,
        }
        (at, is_in_run) = (next, matches!(stage, Stage::Swizzle(_)));
    }
    found.last_mut().into_iter().for_each(|last| last.then_added = added);
    found
}

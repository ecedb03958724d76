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
    pub swizzling: Option<Swizzling>,
}

/// An offset before and after the swizzles, with the bits that decide and those that may change.
pub(crate) struct Swizzling {
    pub before: i64,
    pub after: i64,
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
        return CellFacts { coordinate, values: vec![("gives", tuple)], swizzling: None };
    };
    let mut numbers = vec![("offset", map.at(index))];
    if let Some(element_bits) = element_bits {
        let bits = table.address_bits(map.at(index), element_bits);
        numbers.push(("byte", bits.div_euclid(8)));
        numbers.extend((element_bits % 8 != 0).then_some(("bit", bits.rem_euclid(8))));
        numbers.push(("bank", bank_of(bits.div_euclid(8)) as i64));
    }
    let values = numbers.into_iter().map(|(name, number)| (name, number.to_string())).collect();
    CellFacts { coordinate, values, swizzling: swizzling(map, index) }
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

fn swizzling(map: &OffsetMap, index: i64) -> Option<Swizzling> {
    let (stages, is_swizzle) = (map.stages(), |stage: &Stage| matches!(stage, Stage::Swizzle(_)));
    let through =
        |end: usize| stages[..end].iter().fold(map.before_stages(index), |at, it| it.apply(at));
    let swizzles = map.swizzles();
    Some(Swizzling {
        before: through(stages.iter().position(is_swizzle)?),
        after: through(stages.iter().rposition(is_swizzle)? + 1),
        deciding: swizzles.iter().fold(0, |bits, it| bits | it.source_mask()),
        changing: swizzles.iter().fold(0, |bits, it| bits | it.target_mask()),
    })
}

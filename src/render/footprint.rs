//! One instruction on its tile: what each lane addresses, and which of those elements collide.

use std::ops::Range;

use foldhash::HashMap;

use super::instruction::collisions;
use super::{Arrangement, Cell, Emphasis, MemoryOrder, Paint, Scene, Table, View, chosen_phase};
use crate::analysis::{Access, AccessError, Issued, verdict};
use crate::hardware::banks::bank_of;
use crate::source::Result;

/// A window that is left open starts and ends at multiples of these rows and columns.
const WINDOW_UNITS: [i64; 2] = [8, 64];

/// The phase that is `asked` for, or else the worst, is lit. The view's arrangement applies, and
/// what it leaves open of its window falls on the instruction.
pub(super) fn footprint(
    access: &Access,
    issued: &Issued,
    asked: Option<u32>,
    view: &View,
) -> Result<Scene> {
    let (cells, mut words) = lane_cells(access, issued, asked)?;
    let table = Table::of_tile(&access.tile)?;
    if access.given.via.is_some() {
        words.notes.push("the cells are those of the view after `via`, not the tile's".to_owned());
    }
    let [rows, columns] = table.axes().map(|axis| axis.extent);
    let mut slices = None;
    let places: Vec<_> = match view.arrangement {
        Some(Arrangement::Memory) => {
            let order = MemoryOrder::new(&table, view)?;
            cells.keys().map(|&index| order.place(index)).collect()
        }
        Some(Arrangement::Row) => cells.keys().map(|&index| [0, index]).collect(),
        _ => {
            slices = hull(cells.keys().map(|index| index / (rows * columns)), 1);
            cells.keys().map(|index| [index % rows, index / rows % columns]).collect()
        }
    };
    let window = |side: usize| hull(places.iter().map(|place| place[side]), WINDOW_UNITS[side]);
    let view = View {
        rows: view.rows.clone().or(window(0)),
        columns: view.columns.clone().or(window(1)),
        slices: view.slices.clone().or(slices),
        ..view.clone()
    };
    let grids = table.grids(&view, move |index| cells.get(&index).cloned().unwrap_or_default())?;
    let grids = grids.into_iter().map(|grid| {
        grid.repainted(|_, column, cell| {
            if cell.paint == Paint::Empty {
                *cell = Cell::blank(column);
            }
        })
    });
    Ok(Scene { grids: view.cut(grids.collect())?, ..words })
}

/// The cells of a [`footprint`] by the access's own indices, and its scene without the grids.
pub(crate) fn lane_cells(
    access: &Access,
    issued: &Issued,
    asked: Option<u32>,
) -> Result<(HashMap<i64, Cell>, Scene)> {
    let (lanes, tile) = (access.lanes().ok_or(AccessError::NoLanes)?, &access.tile);
    let (number, phase) = chosen_phase(&issued.lanes, asked)?;
    let (vector, element_bytes) = (lanes.vector_indices(), (tile.element.bits() + 7) / 8);
    let addressing = (0..lanes.instruction.addressing_lanes())
        .filter_map(|lane| Some((lane, issued.indices[lane]?)));
    let (inside, outside): (Vec<_>, Vec<_>) =
        addressing.partition(|it| phase.lanes.contains(&it.0));
    let mut cells = HashMap::default();
    for (lane, first) in inside.into_iter().chain(outside) {
        let start = tile.address(first);
        let [low, high] = [start, start + lanes.instruction.width_bytes - 1].map(bank_of);
        let banks = if low == high { low.to_string() } else { format!("{low}-{high}") };
        for (place, index) in vector.iter().map(|delta| first + delta).enumerate() {
            let (start, is_lit) = (tile.address(index), phase.lanes.contains(&lane));
            let mut bytes = start..start + element_bytes;
            let collides = is_lit && bytes.any(|byte| phase.banks[bank_of(byte)].len() > 1);
            let (paint, mark) = match (is_lit, collides) {
                (_, true) => (Paint::Conflict, "!"),
                (true, _) => (Paint::Good, ""),
                _ => (Paint::Plain, ""),
            };
            cells.entry(index).or_insert_with(|| Cell {
                label: format!("L{lane}{mark} b{banks}"),
                paint,
                emphasis: if is_lit { Emphasis::Lit } else { Emphasis::Normal },
                series: Some((lane as i64, place as i64)),
            });
        }
    }
    let (Issued { warp, step, .. }, Range { start, end }) = (issued, &phase.lanes);
    let key = |label, paint, meaning: &str| (Cell::new(label, paint), meaning.to_owned());
    let state = if phase.ways() == 0 { "has no active lane" } else { "is highlighted" };
    let which = format!(
        "warp {warp}, instruction {step}: {}; phase {number}, lanes {start}-{}, {state}",
        lanes.instruction,
        end - 1
    );
    let words = Scene {
        title: format!("{}: {}", access.title(), verdict::ways(issued.lanes.cost())),
        legend: vec![
            key("!", Paint::Conflict, "collides with another word in its bank"),
            key("", Paint::Good, "has its bank to itself"),
            key("", Paint::Plain, "another phase"),
        ],
        label_notes: vec![
            ("L", "L3 marks what lane 3 addresses.".to_owned()),
            ("b", "b8 says that it lies in bank 8.".to_owned()),
        ],
        notes: [which].into_iter().chain(collisions(&phase)).collect(),
        ..Scene::default()
    };
    Ok((cells, words))
}

/// The shortest range from one multiple of `unit` to another that holds all the numbers.
fn hull(numbers: impl Iterator<Item = i64> + Clone, unit: i64) -> Option<Range<i64>> {
    let (least, most) = numbers.clone().min().zip(numbers.max())?;
    Some(least / unit * unit..(most / unit + 1) * unit)
}

//! The picture of which thread holds each element of a tile.

use std::sync::Arc;

use super::tuples::Tuples;
use super::{Axis, Cell, ColorBy, Coloring, Emphasis, Grid, Paint, Scene, Shown, Table, View};
use crate::algebra::{Layout, OffsetMap, Shape};
use crate::analysis::owners::{Owners, Places};
use crate::analysis::tmem::Slots;
use crate::source::{Diagnostic, Result};

/// The most elements of a tile whose owners are looked up.
const MAX_TILE_ELEMENTS: i64 = 1 << 22;
pub(super) const MAX_THREADS: i64 = 1 << 16;
/// The most (thread, value) pairs that are looked through.
const MAX_PAIRS: i64 = 1 << 24;

/// `table` takes (thread, values...) to an index or a coordinate in a tile of these extents. If only
/// some threads take part, `members` lists them, each with its index in the thread mode.
pub(super) fn of_table(
    table: &Table,
    extents: [i64; 2],
    members: Option<Vec<(i64, i64)>>,
) -> Result<Owners> {
    let [rows, columns] = extents;
    let pairs = table.domain.size()?.value();
    let thread_slots = table.extents().first().copied().unwrap_or(1);
    require_few(rows.saturating_mul(columns), "elements", MAX_TILE_ELEMENTS)?;
    require_few(thread_slots, "threads", MAX_THREADS)?;
    require_few(pairs, "values", MAX_PAIRS)?;
    let places = match &table.offsets {
        Some(offsets) => Places::Indices(offsets.clone()),
        None => Places::Coordinates(components(table)?),
    };
    let shape = [thread_slots, pairs / thread_slots];
    Owners::new(table.name.clone(), places, shape, extents, members)
        .map(|owners| owners.in_warps_of(table.warp_lanes))
        .map_err(|outside| {
            Diagnostic::new(outside.to_string()).help(
            "a thread-value layout gives the column-major index in the tile; is the tile larger?",
        )
        })
}

pub(super) fn require_few(count: i64, what: &str, limit: i64) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    Err(Diagnostic::new(format!(
        "the picture has {count} {what}, more than the {limit} that are looked up"
    ))
    .help("draw a smaller tile, or the thread-value layout itself with --rows and --cols"))
}

/// The rows and the columns of the coordinates that a table gives.
fn components(table: &Table) -> Result<[OffsetMap; 2]> {
    let misfit =
        || Diagnostic::new(format!("{} gives neither indices nor (row, column) pairs", table.name));
    let mut numbers = Tuples::of(table).ok_or_else(misfit)?.numbers;
    if numbers.len() == 1 {
        numbers.push((0, OffsetMap::new(&Layout::fixed(numbers[0].1.size(), 0).into())?));
    }
    match <[_; 2]>::try_from(numbers) {
        Ok([(0, rows), (0, columns)]) if table.tuple_at(0)?.depth() <= 1 => Ok([rows, columns]),
        _ => Err(misfit()),
    }
}

impl Cell {
    /// An element that is a thread's value, and perhaps other threads' too.
    pub fn held(
        thread: i64,
        value: i64,
        warp_lanes: i64,
        is_shared: bool,
        color_by: ColorBy,
    ) -> Cell {
        let paint = match color_by {
            ColorBy::Value => Paint::Category(value),
            ColorBy::Warp => Paint::Category(thread / warp_lanes),
            ColorBy::None => Paint::Plain,
            _ => Paint::Category(thread),
        };
        let label = format!("T{thread}{} V{value}", if is_shared { "+" } else { "" });
        Cell { series: Some((thread, value)), ..Cell::new(label, paint) }
    }
}

/// One tile among those of a picture.
#[derive(Clone, Debug)]
pub(crate) struct OwnedTile {
    pub title: String,
    pub owners: Arc<Owners>,
    pub(super) place: (usize, usize),
    /// Whether the tile's rows run across the picture.
    pub(super) is_transposed: bool,
    /// If its rows are the lanes of tensor memory, what its columns are.
    pub slots: Option<Slots>,
}

impl OwnedTile {
    pub(super) fn new(
        title: impl Into<String>,
        owners: Owners,
        place: (usize, usize),
    ) -> OwnedTile {
        OwnedTile {
            title: title.into(),
            owners: Arc::new(owners),
            place,
            is_transposed: false,
            slots: None,
        }
    }

    /// From a row and a column of the picture to those of the tile, or back.
    pub fn turned(&self, [row, column]: [i64; 2]) -> [i64; 2] {
        if self.is_transposed { [column, row] } else { [row, column] }
    }

    fn grid(&self, view: &View) -> Result<Grid> {
        let (owners, color_by, is_transposed) =
            (self.owners.clone(), view.color_by, self.is_transposed);
        let [height, _] = owners.extents;
        let turned = move |row, column| if is_transposed { (column, row) } else { (row, column) };
        let index = move |row, column| {
            let (row, column) = turned(row, column);
            row + height * column
        };
        let chosen = view
            .thread
            .map(|thread| owners.held_by(thread).map(|held| (thread, held)))
            .transpose()
            .map_err(|error| Diagnostic::new(error.to_string()))?;
        let (rows, columns) = turned(owners.extents[0], owners.extents[1]);
        let cell = move |row, column| {
            let index = index(row, column);
            let Some(owner) = owners.at(index % height, index / height) else {
                return Cell::new(".", Paint::Empty);
            };
            let own = chosen.as_ref().and_then(|(thread, held)| {
                let found = held.binary_search_by_key(&index, |(index, _)| *index);
                found.ok().map(|found| (*thread, held[found].1))
            });
            let (thread, value) = own.unwrap_or((owner.thread.into(), owner.value.into()));
            Cell {
                emphasis: chosen
                    .as_ref()
                    .map_or(Emphasis::Normal, |_| Emphasis::lit_if(own.is_some())),
                ..Cell::held(thread, value, owners.warp_lanes, owner.holders > 1, color_by)
            }
        };
        let (rows, columns) = match self.slots {
            Some(slots) => super::tmem::axes(slots, [rows, columns]),
            None => (Axis::new("", rows), Axis::new("", columns)),
        };
        let mut grid = Grid::new(&self.title, rows, columns, cell);
        grid.place = Some(self.place);
        view.lit(grid, &Shape::fixed(&self.owners.extents), move |row, at| Some(index(row, at)))
    }
}

pub(super) fn scene(title: &str, tiles: &[OwnedTile], view: &View) -> Result<Scene> {
    let needs_offsets = matches!(view.color_by, ColorBy::Offset | ColorBy::Swizzle | ColorBy::Bank);
    if needs_offsets || view.shown != Shown::Offset {
        return Err(Diagnostic::new(
            "this picture shows threads and values, which have no offsets or banks",
        )
        .help(
            "use --color-by thread, warp or value; to see a copy's banks, give the tile and \
             --read or --write",
        ));
    }
    let grids = view.cut(tiles.iter().map(|tile| tile.grid(view)).collect::<Result<_>>()?)?;
    let holders = || tiles.iter().flat_map(|tile| tile.owners.holder_counts());
    let mut label_notes = Vec::new();
    let shared = || holders().filter(|&count| count > 1);
    if let Some((fewest, most)) = shared().min().zip(shared().max()) {
        let count = if fewest == most { most.to_string() } else { format!("{fewest} to {most}") };
        let named = view.thread.map_or(String::new(), |thread| format!("T{thread} or else "));
        let note =
            format!("+ marks an element that {count} threads hold; {named}the lowest is named.");
        label_notes.push(("+", note));
    }
    let legend = vec![(Cell::new(".", Paint::Empty), "held by no thread".to_owned())];
    let [threads, values] = [0, 1].map(|at| tiles.iter().map(|it| it.owners.counts()[at]).max());
    let coloring = match view.color_by {
        ColorBy::None => None,
        ColorBy::Value => values.map(|count| Coloring::categories("value", count)),
        ColorBy::Warp => threads.map(|count| {
            Coloring::categories("warp", (count - 1) / tiles[0].owners.warp_lanes + 1)
        }),
        _ => threads.map(|count| Coloring::categories("thread", count)),
    };
    let (title, colorings) = (title.to_owned(), Vec::from_iter(coloring));
    Ok(Scene { title, colorings, legend, label_notes, ..Scene::of(grids) })
}

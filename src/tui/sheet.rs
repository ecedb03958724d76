//! The one grid of a picture that is on the screen, in the colours that the user chose.

use std::sync::Arc;

use crate::query::IndexedAccesses;
use crate::query::explore::Explored;
use crate::render::tmem::TmemTable;
use crate::render::{Cell, ColorBy, Grid, OwnedTile, Paint, Scene, Shown, Subject, Table, View};

/// A row and a column.
pub(super) type Place = [i64; 2];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Colouring {
    #[default]
    Auto,
    Conflict,
    Bank,
    Thread,
    Value,
    Warp,
    Offset,
}

impl Colouring {
    pub const ALL: [Colouring; 7] = {
        use Colouring::*;
        [Auto, Conflict, Bank, Thread, Value, Warp, Offset]
    };

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// What a sheet is a picture of.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Table(&'a Table),
    Threads(&'a OwnedTile),
    Tmem(&'a TmemTable),
}

#[derive(Clone)]
pub(super) struct Sheet {
    pub picture: Arc<Explored>,
    /// Which slice, part or operand this is.
    pub slice: i64,
    pub colouring: Colouring,
    /// It has one grid.
    pub scene: Scene,
}

impl Sheet {
    /// Nothing, if the picture has no such colouring.
    pub fn new(
        picture: &Arc<Explored>,
        slice: i64,
        colouring: Colouring,
        access: usize,
    ) -> Option<Sheet> {
        let by_access = picture.traffic.as_ref().filter(|_| {
            !matches!(colouring, Colouring::Auto | Colouring::Bank | Colouring::Offset)
        });
        let is_table = matches!(picture.subject, Subject::Table(_));
        let has_offsets = matches!(&picture.subject, Subject::Table(it) if it.offsets.is_some());
        let view = View {
            slices: Some(if is_table { slice..slice + 1 } else { 0..1 }),
            color_by: match colouring {
                Colouring::Auto => ColorBy::Auto,
                Colouring::Conflict => by_access.map(|_| ColorBy::None)?,
                Colouring::Bank => ColorBy::Bank,
                Colouring::Thread => ColorBy::Thread,
                Colouring::Value => ColorBy::Value,
                Colouring::Warp => ColorBy::Warp,
                Colouring::Offset => ColorBy::Offset,
            },
            shown: if colouring == Colouring::Bank { Shown::Bank } else { Shown::Offset },
            element_bits: picture.element.as_ref().filter(|_| has_offsets).map(|it| it.bits()),
            ..View::default()
        };
        let mut scene = picture.subject.scene(&view).ok()?.spelled(picture.marks);
        let mut grid = scene.grids.swap_remove(if is_table { 0 } else { slice as usize });
        grid.place = None;
        if let Some(traffic) = by_access.cloned() {
            let extents = extents(&grid);
            grid = grid.repainted(move |row, column, cell| {
                paint(
                    cell,
                    &traffic.indexed,
                    access,
                    index_in(extents, slice, [row, column]),
                    colouring,
                );
            });
        }
        if colouring == Colouring::Conflict {
            let keys =
                [("n!", Paint::Conflict, "n-way conflict"), ("ok", Paint::Good, "no conflict")];
            scene.legend =
                keys.map(|(mark, paint, it)| (Cell::new(mark, paint), it.to_owned())).into();
        }
        scene.grids = vec![grid];
        Some(Sheet { picture: picture.clone(), slice, colouring, scene })
    }

    pub fn grid(&self) -> &Grid {
        &self.scene.grids[0]
    }

    pub fn source(&self) -> Source<'_> {
        match &self.picture.subject {
            Subject::Table(table) => Source::Table(table),
            Subject::Tmem(table) => Source::Tmem(table),
            Subject::Parts(_, parts) => Source::Table(&parts[self.slice as usize].1),
            Subject::Tiles { tiles, .. } => Source::Threads(&tiles[self.slice as usize]),
        }
    }

    fn has_slices(&self) -> bool {
        matches!(self.picture.subject, Subject::Table(_))
    }

    /// The 1-D index of a cell in the table.
    pub fn index(&self, place: Place) -> i64 {
        index_in(extents(self.grid()), if self.has_slices() { self.slice } else { 0 }, place)
    }

    /// The slice and the cell of a 1-D index.
    pub fn place(&self, index: i64) -> (i64, Place) {
        let [rows, columns] = extents(self.grid());
        let slice = if self.has_slices() { index / (rows * columns) } else { self.slice };
        (slice, [index % rows, index / rows % columns])
    }

    /// What cells that alias each other have in common: the offset, or in a tile the thread.
    pub fn identity(&self, place: Place) -> Option<i64> {
        match self.source() {
            Source::Table(table) => table.offsets.as_ref().map(|map| map.at(self.index(place))),
            Source::Tmem(_) => None,
            Source::Threads(_) => {
                self.grid().cell(place[0], place[1]).series.map(|(thread, _)| thread)
            }
        }
    }
}

pub(super) fn extents(grid: &Grid) -> Place {
    [grid.rows.extent, grid.columns.extent]
}

fn index_in([rows, columns]: Place, slice: i64, [row, column]: Place) -> i64 {
    row + rows * (column + columns * slice)
}

/// The label says what the colour says, for those who do not see it.
fn paint(
    cell: &mut Cell,
    traffic: &IndexedAccesses,
    access: usize,
    index: i64,
    colouring: Colouring,
) {
    let holders = traffic.holders(access, index);
    *cell = match (colouring, traffic.ways(access, index), holders.first()) {
        (Colouring::Conflict, 1, _) => Cell::new("ok", Paint::Good),
        (Colouring::Conflict, ways @ 2.., _) => Cell::new(format!("{ways}!"), Paint::Conflict),
        (Colouring::Conflict, ..) | (.., None) => Cell::new(".", Paint::Empty),
        (.., Some(holder)) => {
            let [thread, value] = [holder.thread, holder.value].map(i64::from);
            let color_by = match colouring {
                Colouring::Value => ColorBy::Value,
                Colouring::Warp => ColorBy::Warp,
                _ => ColorBy::Thread,
            };
            let is_shared = holders.iter().any(|other| other.thread != holder.thread);
            Cell::held(thread, value, crate::query::WARP_LANES as i64, is_shared, color_by)
        }
    };
}

//! The one grid of a picture that is on the screen, in the colours that the user chose.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::viewport::{Camera, Viewport, vector_width};
use crate::query::explore::Explored;
use crate::query::{Focus, IndexedAccesses, WARP_LANES};
use crate::render::palette::Colors;
use crate::render::tmem::TmemTable;
use crate::render::{
    Arrangement, Cell, ColorBy, Coloring, Grid, MemoryOrder, OwnedTile, Paint, Scene, Shown,
    Subject, Table, View,
};

/// Memory order is sorted between two frames. This is more than any shared memory holds.
pub(super) const MAX_ORDERED: i64 = 1 << 19;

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
}

/// Where the cells go, and whether they show the focused instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Drawing {
    #[default]
    Tile,
    Memory,
    LanesOnTile,
    LanesInMemory,
}

impl Drawing {
    pub const ALL: [Drawing; 4] =
        [Drawing::Tile, Drawing::Memory, Drawing::LanesOnTile, Drawing::LanesInMemory];

    pub fn is_in_memory(self) -> bool {
        matches!(self, Drawing::Memory | Drawing::LanesInMemory)
    }

    pub fn shows_lanes(self) -> bool {
        matches!(self, Drawing::LanesOnTile | Drawing::LanesInMemory)
    }
}

/// What the user has chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Look {
    pub drawing: Drawing,
    pub colouring: Colouring,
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
    /// Which slice, part or operand this is. Memory order has only one.
    pub slice: i64,
    pub look: Look,
    /// What its cells show of the accesses is for this.
    pub focus: Focus,
    /// It has one grid.
    pub scene: Scene,
    /// Of a copy or an MMA, the tile of each slice, which may stand together.
    pub tiles: Vec<Grid>,
    /// How many cells of a row can be drawn as one.
    pub vector_width: Option<i64>,
    order: Option<MemoryOrder>,
}

impl Sheet {
    /// Nothing, if the picture has no such look.
    pub fn new(picture: &Arc<Explored>, slice: i64, look: Look, focus: Focus) -> Option<Sheet> {
        let Look { drawing, colouring } = look;
        let by_access = picture.traffic.as_ref().filter(|_| {
            !matches!(colouring, Colouring::Auto | Colouring::Bank | Colouring::Offset)
        });
        let table = if let Subject::Table(table) = &picture.subject { Some(table) } else { None };
        let size = table.and_then(|table| table.offsets.as_ref()).map(|offsets| offsets.size());
        let slice = if drawing.is_in_memory() { 0 } else { slice };
        let drawn = if table.is_some() { slice } else { 0 };
        let view = View {
            slices: (!drawing.is_in_memory()).then(|| drawn..drawn + 1),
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
            element_bits: size.and(picture.element.as_ref()).map(|it| it.bits()),
            arrangement: drawing.is_in_memory().then_some(Arrangement::Memory),
            ..View::default()
        };
        let mut order = None;
        if drawing.is_in_memory() {
            size.filter(|&size| size <= MAX_ORDERED)?;
            order = Some(MemoryOrder::new(table?, &view).ok()?);
        }
        let mut scene = picture.subject.scene(&view).ok()?.spelled(picture.marks);
        let is_several = matches!(picture.subject, Subject::Tiles { .. }) && scene.grids.len() > 1;
        let tiles = if is_several { scene.grids.clone() } else { Vec::new() };
        let mut grid = scene.grids.swap_remove(if table.is_some() { 0 } else { slice as usize });
        grid.place = None;
        scene.grids = vec![grid];
        let picture = picture.clone();
        let mut sheet =
            Sheet { picture, slice, look, focus, scene, tiles, vector_width: None, order };
        if drawing.shows_lanes() {
            return sheet.with_lanes(focus);
        } else if let Some(traffic) = by_access.cloned() {
            sheet.scene = holders_legend(&traffic.indexed, focus.access, colouring, sheet.scene);
            sheet.fill(move |index| holder(&traffic.indexed, focus.access, index, colouring));
        }
        sheet.vector_width = vector_width(sheet.grid(), [0, 0]);
        Some(sheet)
    }

    /// The same grid with only the focused instruction in it. Nothing, if there is none.
    pub fn with_lanes(mut self, focus: Focus) -> Option<Sheet> {
        let (cells, words) = self.picture.traffic.as_ref()?.footprint(focus)?;
        let places = cells.keys().map(|&index| self.place(index));
        let first = places.filter(|(slice, _)| *slice == self.slice).map(|(_, place)| place).min();
        self.scene = Scene { grids: self.scene.grids, ..words };
        self.fill(move |index| cells.get(&index).cloned());
        Some(Sheet {
            focus,
            vector_width: vector_width(self.grid(), first.unwrap_or_default()),
            ..self
        })
    }

    /// Replaces each cell with that of its 1-D index, or with a blank.
    fn fill(&mut self, cell: impl Fn(i64) -> Option<Cell> + Send + Sync + 'static) {
        let (Grid { title, rows, columns, .. }, indices) = (self.grid().clone(), self.indexer());
        self.scene.grids[0] = Grid::new(title, rows, columns, move |row, column| {
            let found = indices([row, column]).into_iter().find_map(&cell);
            found.unwrap_or_else(|| Cell::blank(column))
        });
    }

    /// From a cell to the 1-D indices that lie there: one, but in memory order any number.
    fn indexer(&self) -> impl Fn(Place) -> Vec<i64> + use<> {
        let (order, rows, start) =
            (self.order.clone(), self.grid().rows.extent, self.first_index());
        move |place @ [row, column]| match &order {
            Some(order) => order.indices_at(place).collect(),
            None => vec![start + row + rows * column],
        }
    }

    pub fn grid(&self) -> &Grid {
        &self.scene.grids[0]
    }

    pub fn viewport(&self, area: Rect, camera: Camera, colors: Colors) -> Viewport {
        Viewport::fitted(self.grid(), self.vector_width, area, camera, colors)
    }

    /// What the colours stand for.
    pub fn colour_name(&self) -> String {
        match (self.look.colouring, self.scene.colorings.first()) {
            (Colouring::Conflict, _) => "conflict".to_owned(),
            (Colouring::Bank, _) => "bank, as labelled".to_owned(),
            (_, coloring) => coloring.map_or("none".to_owned(), |it| it.name.clone()),
        }
    }

    pub fn slice_count(&self) -> i64 {
        if self.order.is_some() { 1 } else { self.picture.slice_count() }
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

    /// The 1-D index at which this slice starts.
    pub fn first_index(&self) -> i64 {
        let [rows, columns] = extents(self.grid());
        if self.has_slices() { self.slice * rows * columns } else { 0 }
    }

    /// The 1-D index of a cell in the table. In memory order a cell may have none.
    pub fn index(&self, place @ [row, column]: Place) -> Option<i64> {
        match &self.order {
            Some(order) => order.indices_at(place).next(),
            None => Some(self.first_index() + row + self.grid().rows.extent * column),
        }
    }

    /// Whether this is a layout with offsets, and has the 1-D index.
    pub fn has(&self, index: i64) -> bool {
        matches!(&self.picture.subject, Subject::Table(it) if it.offsets.as_ref().is_some_and(|it| index < it.size()))
    }

    /// The slice and the cell of a 1-D index.
    pub fn place(&self, index: i64) -> (i64, Place) {
        if let Some(order) = &self.order {
            return (0, order.place(index));
        }
        let [rows, columns] = extents(self.grid());
        let slice = if self.has_slices() { index / (rows * columns) } else { self.slice };
        (slice, [index % rows, index / rows % columns])
    }

    /// What cells that alias each other have in common: the offset, or in a tile the thread.
    pub fn identity(&self, slice: i64, place: Place) -> Option<i64> {
        match self.source() {
            Source::Table(table) => Some(table.offsets.as_ref()?.at(self.index(place)?)),
            Source::Tmem(_) => None,
            Source::Threads(_) => {
                let grid = self.tiles.get(slice as usize).unwrap_or(self.grid());
                let cell =
                    Some(grid.cell(place[0], place[1])).filter(|it| it.paint != Paint::Empty);
                cell?.series.map(|(thread, _)| thread)
            }
        }
    }
}

/// Of an MMA's A, B and C, the accumulator is what people look for.
pub(super) fn first_slice(picture: &Explored) -> i64 {
    if matches!(&picture.subject, Subject::Tiles { tiles, .. } if tiles.len() == 3) { 2 } else { 0 }
}

pub(super) fn extents(grid: &Grid) -> Place {
    [grid.rows.extent, grid.columns.extent]
}

/// The label says what the colour says, for those who do not see it.
fn holder(
    traffic: &IndexedAccesses,
    access: usize,
    index: i64,
    colouring: Colouring,
) -> Option<Cell> {
    let holders = traffic.holders(access, index);
    let color_by = match (colouring, traffic.ways(access, index)) {
        (Colouring::Conflict, 0) => return None,
        (Colouring::Conflict, ways) => {
            let (label, paint) = if ways == 1 {
                ("ok".to_owned(), Paint::Good)
            } else {
                (format!("{ways}!"), Paint::Conflict)
            };
            // The elements of a vector that fare alike can be drawn as one.
            let series = Some((ways.into(), traffic.accessed.tile.map.at(index)));
            return Some(Cell { series, ..Cell::new(label, paint) });
        }
        (Colouring::Value, _) => ColorBy::Value,
        (Colouring::Warp, _) => ColorBy::Warp,
        _ => ColorBy::Thread,
    };
    let first = holders.first()?;
    let is_shared = holders.iter().any(|other| other.thread != first.thread);
    Some(Cell::held(
        first.thread.into(),
        first.value.into(),
        WARP_LANES as i64,
        is_shared,
        color_by,
    ))
}

/// The scene with the words that [`holder`]'s cells need.
fn holders_legend(
    traffic: &IndexedAccesses,
    access: usize,
    colouring: Colouring,
    scene: Scene,
) -> Scene {
    let [threads, warps, values] = traffic
        .lanes(access)
        .map_or([0; 3], |it| [it.threads, it.warps(), it.steps * it.values_per_step()]);
    let key = |mark, paint, meaning: &str| (Cell::new(mark, paint), meaning.to_owned());
    let (coloring, legend) = match colouring {
        Colouring::Conflict => (
            None,
            vec![
                key("!", Paint::Conflict, "n! is an n-way conflict"),
                key("ok", Paint::Good, "no conflict"),
            ],
        ),
        Colouring::Value => (Some(Coloring::categories("value", values)), Vec::new()),
        Colouring::Warp => (Some(Coloring::categories("warp", warps)), Vec::new()),
        _ => (Some(Coloring::categories("thread", threads)), Vec::new()),
    };
    Scene {
        title: scene.title,
        colorings: Vec::from_iter(coloring),
        legend,
        ..Scene::of(scene.grids)
    }
}

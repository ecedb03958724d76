//! Tensor memory as lanes by columns: which element lies in each cell, or which thread moves it.

use std::sync::Arc;

use super::facts::Row;
use super::instruction::as_ranges;
use super::owners::{MAX_THREADS, require_few};
use super::{Axis, Cell, ColorBy, Coloring, Grid, OwnedTile, Paint, Scene, Shown, View};
use crate::algebra::{Int, Layout, Shape};
use crate::analysis::owners::{Owners, Places};
use crate::analysis::tmem::{Slots, TmemPlaces};
use crate::atoms::{Side, TMEM_COLUMNS, TMEM_LANES, Tensor, TiledCopy, TmemCopy};
use crate::hardware::WARP_LANES;
use crate::source::{Diagnostic, Result};

/// With a rule between the lanes of one warp and the next.
pub(super) fn axes(slots: Slots, [lanes, length]: [i64; 2]) -> (Axis, Axis) {
    let columns = Axis::new("column", length).with_labels(move |slot| slots.name(slot));
    let lanes = Axis::new("lane", lanes).with_boundaries(WARP_LANES as i64);
    (lanes, columns.with_boundaries(slots.per_column()))
}

/// What `info` says of the memory that a tensor takes.
pub(crate) fn rows(places: &TmemPlaces) -> [Row; 2] {
    let (lanes, columns) = (places.lanes(), places.columns());
    let used = format!(
        "{} of {TMEM_COLUMNS}: {} to {}, in an allocation of {}",
        columns.end - columns.start,
        columns.start,
        columns.end - 1,
        places.allocation_columns()
    );
    [
        ("lanes", format!("{} of {TMEM_LANES}: {}", lanes.len(), as_ranges(&lanes))),
        ("columns", used),
    ]
}

/// The first index of a tensor that lies in a cell, and how many do.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Occupants {
    pub first: i64,
    pub count: i64,
}

/// A tensor, turned round.
#[derive(Clone, Debug)]
pub(crate) struct TmemTable {
    name: String,
    pub domain: Layout,
    pub places: TmemPlaces,
    /// Lane by lane within each slot.
    cells: Vec<Occupants>,
    /// The modes by which a label names an element: the path and the size of each.
    named: Vec<(String, i64)>,
}

impl TmemTable {
    pub(super) fn new(tensor: &Tensor) -> Result<TmemTable> {
        let (places, domain) = (TmemPlaces::new(tensor)?, tensor.layout.domain()?.clone());
        let [lanes, length] = places.extents();
        let mut cells = vec![Occupants::default(); (lanes * length) as usize];
        for index in (0..places.size()).rev() {
            let [lane, slot] = places.at(index);
            let cell = &mut cells[(lane + lanes * slot) as usize];
            *cell = Occupants { first: index, count: cell.count + 1 };
        }
        let named = named_modes(&domain.shape())?;
        Ok(TmemTable { name: tensor.to_string(), domain, places, cells, named })
    }

    pub fn at(&self, [lane, slot]: [i64; 2]) -> Option<Occupants> {
        let cell = self.cells[(lane + self.places.extents()[0] * slot) as usize];
        (cell.count > 0).then_some(cell)
    }

    /// The sizes of the modes that a label names.
    pub fn named_shape(&self) -> Shape {
        Shape::fixed(&self.named.iter().map(|(_, size)| *size).collect::<Vec<_>>())
    }

    fn label(&self, mut index: i64) -> String {
        let digit = |(_, size): &(String, i64)| {
            let digit = index % size;
            index /= size;
            digit.to_string()
        };
        self.named.iter().map(digit).collect::<Vec<_>>().join(",")
    }

    fn matrix_size(&self) -> i64 {
        self.named.iter().take(2).map(|(_, size)| size).product()
    }

    fn coloring(&self, color_by: ColorBy) -> Option<Coloring> {
        Some(match (color_by, self.places.size() / self.matrix_size()) {
            (ColorBy::None, _) => return None,
            (ColorBy::Warp, _) => Coloring::categories("warp", TMEM_LANES / WARP_LANES as i64),
            (_, 1) => Coloring::scale("index"),
            (_, matrices) => Coloring::categories("matrix", matrices),
        })
    }

    fn cell(&self, place: [i64; 2], color_by: ColorBy, shown: Shown) -> Cell {
        let Some(Occupants { first, count }) = self.at(place) else {
            return Cell::new(".", Paint::Empty);
        };
        let matrix = self.matrix_size();
        let paint = match color_by {
            ColorBy::None => Paint::Plain,
            ColorBy::Warp => Paint::Category(place[0] / WARP_LANES as i64),
            _ if matrix < self.places.size() => Paint::Category(first / matrix),
            _ => Paint::heat(first, &(0..matrix)),
        };
        let label = if shown == Shown::Index { first.to_string() } else { self.label(first) };
        Cell::new(label + if count > 1 { "+" } else { "" }, paint)
    }

    pub(super) fn scene(self: &Arc<Self>, view: &View) -> Result<Scene> {
        let View { color_by, shown, .. } = *view;
        if !matches!(color_by, ColorBy::Auto | ColorBy::Warp | ColorBy::None)
            || matches!(shown, Shown::Byte | Shown::Bank)
        {
            return Err(Diagnostic::new(
                "tensor memory has lanes and columns, and no banks or bytes",
            )
            .help("use --color-by warp or --show index; for threads, draw make_tmem_copy(..)"));
        }
        let (lanes, columns) = axes(self.places.slots, self.places.extents());
        let table = self.clone();
        let grid = Grid::new("", lanes, columns, move |lane, slot| {
            table.cell([lane, slot], color_by, shown)
        });
        let table = self.clone();
        let index = move |lane, slot| table.at([lane, slot]).map(|cell| cell.first);
        let grid = view.lit(grid, &self.domain.shape(), index)?;
        let columns = view.columns.clone().or(Some(self.places.used.clone()));
        let grids = View { columns, ..view.clone() }.cut(vec![grid])?;
        Ok(Scene {
            title: self.name.clone(),
            colorings: Vec::from_iter(self.coloring(color_by)),
            label_notes: self.label_notes(shown),
            ..Scene::of(grids)
        })
    }

    fn label_notes(&self, shown: Shown) -> Vec<(&'static str, String)> {
        let modes: Vec<_> = self.named.iter().map(|(path, _)| format!("<{path}>")).collect();
        let mut notes = Vec::new();
        if shown != Shown::Index {
            let modes = modes.join(", ");
            notes.push(("", format!("A cell gives its element's place in the modes {modes}.")));
        }
        if let Some(most @ 2..) = self.cells.iter().map(|cell| cell.count).max() {
            let note =
                format!("+ marks a cell that up to {most} elements share; the first is named.");
            notes.push(("+", note));
        }
        notes
    }
}

/// An MMA's ((M,N), repeats...) is named by M and N. Later modes of size 1 say nothing.
fn named_modes(shape: &Shape) -> Result<Vec<(String, i64)>> {
    let is_partitioned = shape.rank() > 2 && shape.mode(0)?.rank() == 2;
    let opened = [vec![0, 0], vec![0, 1]].into_iter().filter(|_| is_partitioned);
    let others = (usize::from(is_partitioned)..shape.rank()).map(|mode| vec![mode]);
    let mut named = Vec::new();
    for path in opened.chain(others) {
        let size = shape.get(&path)?.size()?.value();
        if named.len() < 2 || size > 1 {
            named.push((path.iter().map(usize::to_string).collect::<Vec<_>>().join(","), size));
        }
    }
    Ok(named)
}

/// Which thread's registers go with each cell of the tensor that a copy was made for.
pub(super) fn owned_tile(copy: &TiledCopy, tensor: &Tensor) -> Result<OwnedTile> {
    let side = match copy.atom.op.as_tmem() {
        Some(TmemCopy::Transfer(it)) if it.memory == Side::Destination => Side::Source,
        _ => Side::Destination,
    };
    // (thread, (value, instruction), which tile)
    let moved = TmemPlaces::new(&tensor.with_layout(copy.thread_fragments(side, &tensor.layout)?))?;
    let threads = copy.thread_count().map(Int::value)?;
    require_few(threads, "threads", MAX_THREADS)?;
    let (slots, extents, counts) =
        (moved.slots, moved.extents(), [threads, moved.size() / threads]);
    let owners = Owners::new(tensor.to_string(), Places::Tmem(moved), counts, extents, None)
        .map_err(|error| Diagnostic::new(error.to_string()))?;
    Ok(OwnedTile { slots: Some(slots), ..OwnedTile::new(tensor.to_string(), owners, (0, 0)) })
}

//! The picture of a layout or a tensor: what it gives at each coordinate.

use std::ops::Range;
use std::sync::Arc;

use super::painter::Painter;
use super::tuples::Tuples;
use super::view::within;
use super::{Arrangement, Axis, Cell, Grid, MemoryOrder, Scene, View};
use crate::algebra::{AnyLayout, Coord, Int, Kind, Layout, OffsetMap, Shape, Stage, Tree, shape};
use crate::analysis::Tile;
use crate::atoms::{Engine, Pointer, Share, Space, Tensor};
use crate::hardware::ValueType;
use crate::library::Marks;
use crate::source::{Diagnostic, Result};

/// The most slices of a layout of rank 3 or more that are drawn at once.
const MAX_SLICES: i64 = 1024;

/// A tensor, or a layout as the tensor that counts from 0.
#[derive(Clone, Debug)]
pub(crate) struct Table {
    /// What the user's value prints as.
    pub name: String,
    pub(super) tensor: Tensor,
    pub domain: Layout,
    /// The true offsets. Nothing, if the elements are coordinates or tuples.
    pub offsets: Option<Arc<OffsetMap>>,
    /// The tuples, where they can be had from offsets.
    tuples: Option<Arc<Tuples>>,
    pub element_bits: Option<i64>,
    /// For when mode 0 counts threads.
    pub warp_lanes: i64,
    /// Where offset 0 lies after a multiple of 1,024 bytes.
    origin_bits: i64,
}

impl Table {
    pub fn of_layout(layout: &AnyLayout) -> Result<Table> {
        let tensor = match layout.pointer_flag().filter(|flag| flag.sparsity.is_some()) {
            Some(flag) => {
                let unknown = || Diagnostic::new(format!("no type has the width in {layout}"));
                let sparse = ValueType::of_flag(flag).ok_or_else(unknown)?;
                let start = Pointer::new(Space::Shared, sparse.stored.clone());
                Tensor::new(Engine::over(sparse, &start)?, layout.clone())?
            }
            None => counting(&layout.in_elements()?)?,
        };
        let table = Table::of_tensor(&tensor)?;
        let element_bits = layout.pointer_flag().map(|flag| flag.element_bits);
        let warp_lanes = Share::of(layout).map_or(table.warp_lanes, Share::warp_lanes);
        Ok(Table { name: layout.to_string(), element_bits, warp_lanes, ..table })
    }

    pub fn of_tensor(tensor: &Tensor) -> Result<Table> {
        let domain = tensor.layout.domain()?.clone();
        if let Some(mode) = domain.flat_modes().iter().find(|mode| mode.extent.value() <= 0) {
            let (layout, extent) = (&tensor.layout, mode.extent);
            return Err(Diagnostic::new(format!("{layout} has no cells: one extent is {extent}")));
        }
        let last = Coord::at(Int::runtime(domain.size()?.value() - 1));
        let offsets = match tensor.at(&last)?.as_int() {
            Some(_) => Some(Arc::new(OffsetMap::new(&tensor.offsets()?)?)),
            None => None,
        };
        let element_bits = tensor.engine.stored().map(|pointer| pointer.element.bits());
        let table = Table {
            name: tensor.to_string(),
            tensor: tensor.clone(),
            domain,
            offsets,
            tuples: None,
            element_bits,
            warp_lanes: crate::hardware::WARP_LANES as i64,
            origin_bits: tensor.origin_bits(),
        };
        let tuples = if table.offsets.is_none() { Tuples::of(&table) } else { None };
        Ok(Table { tuples: tuples.map(Arc::new), ..table })
    }

    pub fn of_tile(tile: &Tile) -> Result<Table> {
        Ok(Table { name: tile.spelled(), ..Table::of_tensor(&tile.tensor)? })
    }

    /// After a multiple of 1,024 bytes.
    pub fn address_bits(&self, offset: i64, element_bits: i64) -> i64 {
        offset.saturating_mul(element_bits).saturating_add(self.origin_bits)
    }

    pub(super) fn require_offsets(&self) -> Result<&Arc<OffsetMap>> {
        let tuples = || format!("{} gives tuples, which are not addresses", self.name);
        self.offsets.as_ref().ok_or_else(|| Diagnostic::new(tuples()))
    }

    /// The offsets, and the bits of an element.
    pub(super) fn typed_offsets(&self, view: &View) -> Result<(&Arc<OffsetMap>, i64)> {
        let untyped = || {
            Diagnostic::new("banks and bytes depend on the element type, which is not given")
                .help("give it with --dtype, as in --dtype f16")
        };
        Ok((self.require_offsets()?, view.element_bits.or(self.element_bits).ok_or_else(untyped)?))
    }

    /// The sizes of the top-level modes.
    pub fn extents(&self) -> Vec<i64> {
        self.domain.modes().iter().map(|mode| Axis::of_mode(mode).extent).collect()
    }

    /// How many grids of rows and columns there are.
    pub fn slice_count(&self) -> i64 {
        self.extents().iter().skip(2).product()
    }

    pub(super) fn shown_slices(&self, view: &View) -> Result<Range<i64>> {
        let slices = within(&view.slices, self.slice_count(), "--slices")?;
        match slices.end - slices.start {
            ..=MAX_SLICES => Ok(slices),
            count => Err(Diagnostic::new(format!(
                "the picture has {count} slices, more than the {MAX_SLICES} that are drawn at once"
            ))
            .help("pick some with --slices A..B, and a window in them with --rows and --cols")),
        }
    }

    /// The same coordinates with no swizzle.
    pub fn unswizzled(&self) -> Result<Table> {
        if self.swizzled_bits() == 0 {
            return Err(Diagnostic::new(format!("{} has no swizzle to compare with", self.name))
                .help("`cute-viz solve` finds one"));
        }
        if let Engine::Sparse(sparse) = &self.tensor.engine {
            let start = Pointer { swizzle: None, ..sparse.stored.clone() };
            let plain =
                Tensor::new(self.tensor.engine.with_stored(start), self.domain.clone().into())?;
            return Ok(Table { name: self.domain.to_string(), ..Table::of_tensor(&plain)? });
        }
        let start = self.offsets.as_ref().map_or(0, |offsets| offsets.unswizzled().at(0));
        let plain =
            Table::of_tensor(&Tensor::new(Engine::Counting(start), self.domain.clone().into())?)?;
        let Table { element_bits, origin_bits, .. } = *self;
        Ok(Table { name: self.domain.to_string(), element_bits, origin_bits, ..plain })
    }

    /// The bits of an offset that the swizzles may change.
    pub(super) fn swizzled_bits(&self) -> i64 {
        let stages = self.offsets.iter().flat_map(|offsets| offsets.stages());
        stages.fold(0, |bits, stage| match stage {
            Stage::Swizzle(swizzle) => bits | swizzle.target_mask(),
            _ => bits,
        })
    }

    /// With `Shown::Bank` in the view, this is the map of each cell's bank.
    pub fn scene(&self, view: &View) -> Result<Scene> {
        Ok(Scene { title: self.name.clone(), ..self.painted(view, self)? })
    }

    /// With no title, in the colours that suit `model`.
    fn painted(&self, view: &View, model: &Table) -> Result<Scene> {
        if view.arrangement == Some(Arrangement::Memory) {
            return MemoryOrder::new(self, view)?.scene(view, model);
        }
        let (painter, table) = (Painter::new(model, view)?, self.clone());
        let colorings = Vec::from_iter(painter.coloring());
        let grids = self.grids(view, move |index| painter.cell(&table, index))?;
        Ok(Scene { colorings, ..Scene::of(view.cut(grids)?) })
    }

    /// The rows and the columns of a slice. A single mode is drawn as a row.
    pub(super) fn axes(&self) -> [Axis; 2] {
        match &self.domain.modes()[..] {
            [rows, columns, ..] => [rows, columns].map(Axis::of_mode),
            _ => self.row_axes(),
        }
    }

    fn row_axes(&self) -> [Axis; 2] {
        [Axis::new("i", 1).with_labels(|_| "L(i)".to_owned()), Axis::of_mode(&self.domain)]
    }

    /// The cell of each 1-D index, arranged and highlighted as the view says: in a tile, with one
    /// grid for each slice.
    pub(super) fn grids(
        &self,
        view: &View,
        cell: impl Fn(i64) -> Cell + Send + Sync + 'static,
    ) -> Result<Vec<Grid>> {
        let ([rows, columns], slices) = match view.arrangement {
            Some(Arrangement::Memory) => {
                return Ok(vec![MemoryOrder::new(self, view)?.grid(view, cell)?]);
            }
            Some(Arrangement::Row) => {
                view.require_no_slices()?;
                (self.row_axes(), None)
            }
            _ => (self.axes(), Some(self.shown_slices(view)?).filter(|_| self.domain.rank() > 2)),
        };
        let (height, area, cell) = (rows.extent, rows.extent * columns.extent, Arc::new(cell));
        let sizes = self.domain.shape().product_each()?;
        let grid = |slice: i64| {
            let index = move |row, column| slice * area + column * height + row;
            let mut title = String::new();
            if slices.is_some() {
                let place = shape::index_to_coord(Int::runtime(slice * area), &sizes)?;
                let fixed = place.leaves().into_iter().skip(2).map(|at| format!(",{}", at.value()));
                title = format!("(_,_{})", fixed.collect::<String>());
            }
            let cell = cell.clone();
            let grid = Grid::new(title, rows.clone(), columns.clone(), move |row, column| {
                cell(index(row, column))
            });
            view.lit(grid, &self.domain.shape(), move |row, column| Some(index(row, column)))
        };
        slices.clone().unwrap_or(0..1).map(grid).collect()
    }

    /// The text of [`Self::tuple_at`] with no marks, and its first number.
    pub(super) fn tuple_label(&self, index: i64) -> Option<(String, i64)> {
        if let Some(tuples) = &self.tuples {
            return Some(tuples.label(index));
        }
        let tuple = self.tuple_at(index).ok()?;
        Some((Marks::Hidden.spell(&tuple), tuple.leaves().first().map_or(0, |it| it.value())))
    }

    /// The coordinate or tuple at a 1-D index, marked as for a run-time index into each mode.
    pub fn tuple_at(&self, index: i64) -> Result<Shape> {
        let sizes = self.domain.shape().product_each()?;
        let coord = shape::index_to_coord(Int::runtime(index), &sizes)?;
        let coord = coord.map(|index| Int::runtime(index.value()));
        let coord = if self.domain.depth() == 0 { Tree::Leaf(Int::runtime(index)) } else { coord };
        Ok(self.tensor.at(&Coord::from_shape(&coord))?.coordinates()?)
    }
}

/// The tensor whose elements are what `layout` gives.
fn counting(layout: &AnyLayout) -> Result<Tensor> {
    if let Kind::Zip(layouts) = &layout.0 {
        let parts = layouts.iter().map(|layout| counting(&layout.in_elements()?));
        return Ok(Tensor::zipped(&parts.collect::<Result<Vec<_>>>()?)?);
    }
    layout.domain()?;
    Ok(match layout.apply(&Coord::at(Int::runtime(0)))?.as_int() {
        Some(_) => Tensor::new(Engine::Counting(0), layout.clone())?,
        None => Tensor::of_coordinates(layout.clone())?,
    })
}

/// Two layouts of one tile in the same colours, which `after` decides.
pub(crate) fn before_and_after(before: &Table, after: &Table, view: &View) -> Result<Scene> {
    let mut scenes = Vec::new();
    for (word, table) in [("before", before), ("after", after)] {
        let mut scene = Scene { title: word.to_owned(), ..table.painted(view, after)? };
        for grid in scene.grids.iter_mut().filter(|grid| grid.title.is_empty()) {
            grid.title.clone_from(&table.name);
        }
        scenes.push(scene);
    }
    Ok(Scene::together(scenes))
}

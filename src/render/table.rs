//! The picture of a layout or a tensor: what it gives at each coordinate.

use std::ops::Range;
use std::sync::Arc;

use super::view::within;
use super::{Axis, Cell, ColorBy, Grid, Paint, Scene, Shown, View};
use crate::algebra::{AnyLayout, Coord, Int, Kind, Layout, OffsetMap, Shape, Stage, Tree, shape};
use crate::analysis::Tile;
use crate::atoms::{Engine, Pointer, Space, Tensor};
use crate::hardware::ValueType;
use crate::hardware::banks::{BANKS, bank_of};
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
    pub element_bits: Option<i64>,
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
        Ok(Table { name: layout.to_string(), element_bits, ..table })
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
        Ok(Table {
            name: tensor.to_string(),
            tensor: tensor.clone(),
            domain,
            offsets,
            element_bits,
            origin_bits: tensor.origin_bits(),
        })
    }

    pub fn of_tile(tile: &Tile) -> Result<Table> {
        Ok(Table { name: tile.spelled(), ..Table::of_tensor(&tile.tensor)? })
    }

    /// After a multiple of 1,024 bytes.
    pub fn address_bits(&self, offset: i64, element_bits: i64) -> i64 {
        offset.saturating_mul(element_bits).saturating_add(self.origin_bits)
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
    fn swizzled_bits(&self) -> i64 {
        let stages = self.offsets.iter().flat_map(|offsets| offsets.stages());
        stages.fold(0, |bits, stage| match stage {
            Stage::Swizzle(swizzle) => bits | swizzle.target_mask(),
            _ => bits,
        })
    }

    /// With [`Shown::Bank`] in the view, this is the map of each cell's bank.
    pub fn scene(&self, view: &View) -> Result<Scene> {
        let painter = Painter::new(self, view)?;
        let grids = view.cut(self.grids(view, &painter)?)?;
        Ok(Scene { title: self.name.clone(), grids, legend: painter.legend(), notes: Vec::new() })
    }

    /// One grid for each slice. A single mode is drawn as a row.
    fn grids(&self, view: &View, painter: &Painter) -> Result<Vec<Grid>> {
        let modes = self.domain.modes();
        let [rows, columns] = match &modes[..] {
            [rows, columns, ..] => [rows, columns].map(Axis::of_mode),
            _ => {
                [Axis::new("i", 1).with_labels(|_| "L(i)".to_owned()), Axis::of_mode(&self.domain)]
            }
        };
        let (height, area) = (rows.extent, rows.extent * columns.extent);
        let shared = Arc::new((self.clone(), painter.clone()));
        let sizes = self.domain.shape().product_each()?;
        let grid = |slice: i64| {
            let index = move |row, column| slice * area + column * height + row;
            let mut title = String::new();
            if modes.len() > 2 {
                let place = shape::index_to_coord(Int::runtime(slice * area), &sizes)?;
                let fixed = place.leaves().into_iter().skip(2).map(|at| format!(",{}", at.value()));
                title = format!("(_,_{})", fixed.collect::<String>());
            }
            let shared = shared.clone();
            let grid = Grid::new(title, rows.clone(), columns.clone(), move |row, column| {
                shared.1.cell(&shared.0, index(row, column), [row, column])
            });
            view.lit(grid, &self.domain.shape(), index)
        };
        self.shown_slices(view)?.map(grid).collect()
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
    let painter = Painter::new(after, view)?;
    let mut grids = Vec::new();
    for (word, table) in [("before", before), ("after", after)] {
        grids.extend(table.grids(view, &painter)?.into_iter().map(|mut grid| {
            grid.title = match grid.title.as_str() {
                "" => format!("{word}: {}", table.name),
                slice => format!("{word}: {slice}"),
            };
            grid
        }));
    }
    Ok(Scene { legend: painter.legend(), ..Scene::of(view.cut(grids)?) })
}

/// The view's choices of colour and label, settled for one table.
#[derive(Clone)]
struct Painter {
    color_by: ColorBy,
    shown: Shown,
    element_bits: i64,
    swizzled_bits: i64,
    scale: Range<i64>,
}

impl Painter {
    fn new(table: &Table, view: &View) -> Result<Painter> {
        let swizzled_bits = table.swizzled_bits();
        let color_by = match view.color_by {
            ColorBy::Auto if view.element_bits.is_some() || view.shown == Shown::Bank => {
                ColorBy::Bank
            }
            ColorBy::Auto if swizzled_bits != 0 => ColorBy::Swizzle,
            ColorBy::Auto if table.offsets.is_some() => ColorBy::Offset,
            chosen => chosen,
        };
        let name = &table.name;
        let needs_type =
            color_by == ColorBy::Bank || matches!(view.shown, Shown::Byte | Shown::Bank);
        let element_bits = view.element_bits.or(table.element_bits);
        if table.offsets.is_none() && (needs_type || color_by == ColorBy::Offset) {
            return Err(Diagnostic::new(format!("{name} gives tuples, which are not addresses")));
        } else if needs_type && element_bits.is_none() {
            return Err(Diagnostic::new(
                "banks and bytes depend on the element type, which is not given",
            )
            .help("give it with --dtype, as in --dtype f16"));
        } else if color_by == ColorBy::Swizzle && swizzled_bits == 0 {
            return Err(Diagnostic::new(format!("{name} has no swizzle to colour by")));
        }
        let scale = table.offsets.as_deref().map_or(0..1, span);
        let element_bits = element_bits.unwrap_or(0);
        Ok(Painter { color_by, shown: view.shown, element_bits, swizzled_bits, scale })
    }

    fn cell(&self, table: &Table, index: i64, [row, column]: [i64; 2]) -> Cell {
        let (tuple, offset) = match &table.offsets {
            Some(offsets) => (None, offsets.at(index)),
            None => match table.tuple_at(index) {
                Ok(tuple) => (
                    Some(Marks::Hidden.spell(&tuple)),
                    tuple.leaves().first().map_or(0, |it| it.value()),
                ),
                Err(_) => return Cell::new("overflow", Paint::Conflict),
            },
        };
        let byte = table.address_bits(offset, self.element_bits).div_euclid(8);
        let bank = bank_of(byte) as i64;
        let paint = match self.color_by {
            ColorBy::Auto => Paint::Category(offset),
            ColorBy::Offset => Paint::heat(offset, &self.scale),
            ColorBy::Swizzle => Paint::Category(packed(offset, self.swizzled_bits)),
            ColorBy::Bank => Paint::bank(bank),
            ColorBy::Thread => Paint::Category(row),
            ColorBy::Warp => Paint::Category(row / 32),
            ColorBy::Value => Paint::Category(column),
            ColorBy::None => Paint::Plain,
        };
        let counted = |number| Cell { series: Some((0, number)), ..Cell::new(number, paint) };
        match (self.shown, tuple) {
            (Shown::Index, _) => counted(index),
            (_, Some(tuple)) => Cell::new(tuple, paint),
            (Shown::Offset, _) => counted(offset),
            (Shown::Byte, _) => Cell { series: Some((0, offset)), ..Cell::new(byte, paint) },
            (Shown::Bank, _) => Cell { series: Some((0, offset)), ..Cell::new(bank, paint) },
        }
    }

    fn legend(&self) -> Vec<(Cell, String)> {
        let key = |paint, meaning: String| (Cell::new("", paint), meaning);
        match self.color_by {
            ColorBy::Offset => {
                vec![key(Paint::Heat(0), "low offset".into()), key(Paint::Heat(255), "high".into())]
            }
            ColorBy::Bank => {
                let name = |first| if first == 0 { "banks " } else { "" };
                let group = |first| {
                    key(Paint::bank(first), format!("{}{first}-{}", name(first), first + 3))
                };
                (0..BANKS as i64).step_by(4).map(group).collect()
            }
            ColorBy::Swizzle => {
                let bits = (0..63).filter(|bit| self.swizzled_bits >> bit & 1 == 1);
                let bits: Vec<_> = bits.map(|bit| bit.to_string()).collect();
                let plural = if bits.len() > 1 { "s" } else { "" };
                let name = format!("offset bit{plural} {} = ", bits.join(","));
                let value = |at| {
                    key(Paint::Category(at), format!("{}{at}", if at == 0 { &name } else { "" }))
                };
                (0..1 << bits.len().min(3)).map(value).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// The bits of `offset` under `mask`, moved together.
fn packed(offset: i64, mut mask: i64) -> i64 {
    let mut packed = 0;
    for place in 0..mask.count_ones() {
        packed |= (offset >> mask.trailing_zeros() & 1) << place;
        mask &= mask - 1;
    }
    packed
}

/// From the lowest offset to the highest, leaving swizzles aside.
fn span(offsets: &OffsetMap) -> Range<i64> {
    let reaches = offsets.modes().iter().map(|(extent, stride)| (extent - 1) * stride);
    let inner =
        reaches.fold(0..1, |span, reach| span.start + reach.min(0)..span.end + reach.max(0));
    offsets.stages().iter().fold(inner, |span, stage| match stage {
        Stage::Add(start) => span.start + start..span.end + start,
        Stage::Swizzle(_) => span,
        Stage::Layout(_) => 0..offsets.reach() + 1,
    })
}

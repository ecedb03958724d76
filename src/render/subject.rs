//! What can be drawn, and which picture each kind of value gets.

use std::sync::Arc;

use super::tmem::{self, TmemTable};
use super::{Arrangement, OwnedTile, Scene, Table, View, owners};
use crate::algebra::{
    AnyLayout, Coord, Int, Layout, Mode, OffsetMap, Shape, Swizzle, Tiler, Tree, composition,
    logical_divide, make_identity_layout, make_layout,
};
use crate::atoms::{CopyAtom, Operand, Share, Side, Storage, Tensor, TiledCopy, TiledMma};
use crate::library::Value;
use crate::source::{Diagnostic, Result};

const SIDES: [(Side, &str); 2] = [(Side::Source, "source"), (Side::Destination, "destination")];

#[derive(Clone, Debug)]
pub(crate) enum Subject {
    Table(Box<Table>),
    Tmem(Arc<TmemTable>),
    /// The layouts of a tiler or of a copy atom, each under a name.
    Parts(String, Vec<(String, Table)>),
    /// The one tile of a thread-value layout, a copy's source and destination, or an MMA's A, B and
    /// C.
    Tiles {
        name: String,
        tiles: Vec<OwnedTile>,
        thread: Option<i64>,
    },
}

impl Subject {
    /// With `tile`, the value is a thread-value layout over a tile of these rows and columns.
    pub fn of(value: &Value, tile: Option<[i64; 2]>) -> Result<Subject> {
        let table = match value {
            Value::Layout(layout) => match layout.as_swizzle() {
                Some(swizzle) => Table::of_layout(&one_period(swizzle))?,
                None => Table::of_layout(layout)?,
            },
            Value::Tensor(tensor) if tensor.is_in_tmem() && tile.is_none() => {
                return Ok(Subject::Tmem(Arc::new(TmemTable::new(tensor)?)));
            }
            Value::Tensor(tensor) => Table::of_tensor(tensor)?,
            Value::Distributed(it) => {
                return Subject::of(
                    &it.thread_values().into(),
                    tile.or(Some(it.rows_and_columns())),
                );
            }
            _ if tile.is_some() => return Err(value.mismatch("a thread-value layout for --tile")),
            Value::Tuple(modes) if value.to::<Shape>().is_err() => return of_tiler(value, modes),
            Value::CopyOp(op) => {
                let help = format!("give it a type of element, as in Copy_Atom<{op}, half_t>");
                return Err(value.mismatch("a copy atom").help(help));
            }
            _ if let Some(tma) = value.tma() => {
                let parts = vec![(String::new(), Table::of_layout(&tma.box_numbers()?.into())?)];
                return Ok(Subject::Parts("the box that moves each element".into(), parts));
            }
            Value::CopyAtom(atom) => return of_copy_atom(atom),
            Value::TiledCopy(copy) => return of_copy(copy, None),
            Value::ThrCopy(part) => return of_copy(&part.copy, Some(part.thread.value())),
            Value::MmaAtom(atom) => return of_mma(&TiledMma::single((**atom).clone())?, None),
            Value::TiledMma(mma) => return of_mma(mma, None),
            Value::ThrMma(part) => return of_mma(&part.mma, Some(part.thread.value())),
            _ => return Err(value.mismatch("a layout, a tensor, a copy or an MMA")),
        };
        let Some([rows, columns]) = tile else { return Ok(Subject::Table(Box::new(table))) };
        let tiles =
            vec![OwnedTile::new("", owners::of_table(&table, [rows, columns], None)?, (0, 0))];
        Ok(Subject::Tiles {
            name: format!("{} over {rows}x{columns}", table.name),
            tiles,
            thread: None,
        })
    }

    /// One operand of an MMA alone.
    pub fn of_operand(value: &Value, operand: Operand) -> Result<Subject> {
        let is_mma = matches!(value, Value::MmaAtom(_) | Value::TiledMma(_) | Value::ThrMma(_));
        match Subject::of(value, None)? {
            Subject::Tiles { name, mut tiles, thread } if is_mma => {
                let tile = OwnedTile { place: (0, 0), ..tiles.swap_remove(operand as usize) };
                Ok(Subject::Tiles { name, tiles: vec![tile], thread })
            }
            _ => Err(value.mismatch("an MMA for --operand")),
        }
    }

    pub fn scene(&self, view: &View) -> Result<Scene> {
        if view.thread.is_some() && !matches!(self, Subject::Tiles { .. }) {
            return Err(Diagnostic::new("--thread needs a picture of threads").help(
                "for a thread-value layout add --tile MxN; for a row of any layout use \
                 --highlight '(3,_)'",
            ));
        }
        let has_offsets = matches!(self, Subject::Table(_) | Subject::Parts(..));
        if !has_offsets && view.arrangement.is_some_and(|it| it != Arrangement::Tile) {
            return Err(Diagnostic::new("--view rearranges a layout, and this picture is of none")
                .help("for the memory that a copy touches, give the tile and --read or --write"));
        }
        match self {
            Subject::Table(table) => table.scene(view),
            Subject::Tmem(table) => table.scene(view),
            Subject::Parts(name, parts) => {
                let mut scenes = Vec::new();
                for (title, table) in parts {
                    scenes.push(Scene { title: title.clone(), ..table.scene(view)? });
                }
                Ok(Scene { title: name.clone(), ..Scene::together(scenes) })
            }
            Subject::Tiles { name, tiles, thread } => {
                let thread = view.thread.or(*thread);
                owners::scene(name, tiles, &View { thread, ..view.clone() })
            }
        }
    }
}

/// The offsets after which a swizzle repeats, with one row for each value of its upper bits.
fn one_period(swizzle: Swizzle) -> AnyLayout {
    let columns = 1 << (swizzle.base() + swizzle.shift().abs()).min(62);
    let rows = Mode::fixed(1 << swizzle.bits(), columns);
    AnyLayout::swizzled(&[swizzle], Layout::flat([rows, Mode::fixed(columns, 1)]))
}

fn of_tiler(tiler: &Value, modes: &[Value]) -> Result<Subject> {
    tiler.to::<Tiler>()?;
    let mut parts = Vec::new();
    for (number, mode) in modes.iter().enumerate() {
        for leaf in mode.to::<Tiler>()?.0.leaves() {
            let Some(layout) = leaf.to_layout()? else { continue };
            let row = Layout::from_modes([layout.clone()]);
            parts.push((format!("mode {number}: {layout}"), Table::of_layout(&row.into())?));
        }
    }
    if parts.is_empty() {
        return Err(tiler.mismatch("a tiler that holds a layout"));
    }
    Ok(Subject::Parts(tiler.to_string(), parts))
}

fn of_copy_atom(atom: &CopyAtom) -> Result<Subject> {
    let part = |(side, name): (Side, &str)| {
        Ok((name.to_owned(), Table::of_layout(&atom.values(side).clone().into())?))
    };
    let name = format!("{}: the element of each thread (row) and value (column)", atom.op);
    Ok(Subject::Parts(name, SIDES.into_iter().map(part).collect::<Result<_>>()?))
}

fn extents(shape: &Shape) -> Result<[i64; 2]> {
    let rows = shape.modes().first().map_or(Ok(Int::ONE), Shape::size)?.value();
    Ok([rows, shape.size()?.value() / rows.max(1)])
}

fn identity(shape: &Shape) -> Result<Tensor> {
    Ok(Tensor::of_coordinates(make_identity_layout(shape)?.into())?)
}

fn of_copy(copy: &TiledCopy, thread: Option<i64>) -> Result<Subject> {
    let name = format!("{}, {} threads", copy.atom.op, copy.thread_count()?.value());
    if let Some(tensor) = &copy.made_for.tensor {
        return Ok(Subject::Tiles { name, tiles: vec![tmem::owned_tile(copy, tensor)?], thread });
    }
    let mut tiles = Vec::new();
    for (side, title) in SIDES {
        let (table, shape) = if copy.tiler.0.rank() > 2 {
            (Table::of_layout(&copy.layout_tv(side)?.into())?, copy.tiler.shape())
        } else {
            // A tiler with strides leaves gaps, which dividing a single element brings in.
            let element = make_layout(&Shape::fixed(&[1, 1]))?;
            let shape = logical_divide(&element, &copy.tiler)?.shape().product_each()?;
            let tile = identity(&shape)?;
            let fragments = tile.with_layout(copy.thread_fragments(side, &tile.layout)?);
            let first_tile = Tree::Tuple(vec![Coord::ALL, Coord::ALL, Coord::at(Int::ZERO)]);
            (Table::of_tensor(&fragments.slice(&first_tile)?)?, shape)
        };
        tiles.push(OwnedTile::new(
            title,
            owners::of_table(&table, extents(&shape)?, None)?
                .in_warps_of(Share::Side(Box::new(copy.clone()), side).warp_lanes()),
            (0, tiles.len()),
        ));
    }
    Ok(Subject::Tiles { name, tiles, thread })
}

/// B stands above C and A to its left, so that a row of A meets a column of B at their product.
fn of_mma(mma: &TiledMma, thread: Option<i64>) -> Result<Subject> {
    let threads = OffsetMap::new(&mma.threads.clone().into())?;
    owners::require_few(threads.size(), "threads", owners::MAX_THREADS)?;
    let depth = mma.threads.get(&[3])?.size()?.value();
    let mut tiles = Vec::new();
    for (operand, name, place) in
        [(Operand::A, "A", (1, 0)), (Operand::B, "B", (0, 1)), (Operand::C, "C", (1, 1))]
    {
        let (shape, thread_values) = (mma.tile_shape(operand)?, mma.layout_tv(operand)?.into());
        let coordinates = identity(&shape)?.lift(|tile| composition(tile, &thread_values))?;
        // Atoms along K hold the same elements of C, which CuTe's layout gives only for the first.
        let period = threads.size() / if operand == Operand::C { depth } else { 1 };
        let members =
            (0..threads.size()).map(|it| (threads.at(it), threads.at(it % period))).collect();
        let owners =
            owners::of_table(&Table::of_tensor(&coordinates)?, extents(&shape)?, Some(members))?
                .in_warps_of(mma.atom.warp_lanes());
        let axes = ["M x K", "K x N", "M x N"][operand as usize];
        let is_held = mma.atom.operand(operand).storage == Storage::Registers;
        let title = format!("{name} ({axes}){}", if is_held { "" } else { ", not in registers" });
        let is_transposed = operand == Operand::B;
        tiles.push(OwnedTile { is_transposed, ..OwnedTile::new(title, owners, place) });
    }
    Ok(Subject::Tiles {
        name: format!("{}, {} threads", mma.atom.name, threads.size()),
        tiles,
        thread,
    })
}

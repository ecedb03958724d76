//! How a tensor core consumes what a read delivers, and which coordinates each instruction means.
//!
//! Which of a thread's registers go into which instruction is the kernel's choice, and the same for
//! every thread. Which element the tensor core takes each of them for is not the kernel's choice.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::mma::Mma;
use super::mover::Threads;
use super::number::{Number, cell, ones, set_cell};
use crate::algebra::{self, Layout, Shape, logical_divide, make_layout};
use crate::analysis::{Pattern, numbers};
use crate::atoms::{Operand, Storage, TiledMma};
use crate::hardware::{ElementType, WARP_LANES};
use crate::source::{Diagnostic, Result};

/// A product, or why the check of a read is not independent.
pub(super) type Witness = std::result::Result<Product, String>;

#[derive(Clone, Debug)]
pub(super) struct Product {
    pub mma: Mma,
    pub blocks: Vec<Block>,
}

/// What one instruction should take from the tile.
#[derive(Clone, Debug)]
pub(super) struct Block {
    /// The access's own index of an element is its row's entry plus its column's.
    pub rows: Vec<i64>,
    pub columns: Vec<i64>,
    /// Where each value of its first thread's fragment lies in the reader's registers, if anywhere.
    /// Empty if the block is read through a descriptor.
    pub fragment: Vec<Option<usize>>,
}

impl Product {
    /// The size of all its sums.
    pub fn bytes(&self) -> usize {
        self.blocks.len() * self.mma.product_bytes()
    }

    /// The tested operand of every instruction, from the registers of `reader`.
    pub fn fragments(&self, reader: &Threads, registers: &[u8]) -> Vec<u8> {
        let (mma, per_thread) = (self.mma, reader.lanes.values_per_step() as usize);
        let bits = mma.number.bits;
        let places = self.blocks.iter().flat_map(|block| {
            (0..mma.threads()).flat_map(move |thread| {
                block.fragment.iter().map(move |first| Some((*first)? + thread * per_thread))
            })
        });
        let mut bytes = vec![0; self.blocks.len() * mma.bytes(mma.tested)];
        for (to, from) in places.enumerate() {
            set_cell(&mut bytes, to, bits, from.map_or(ones(bits), |at| cell(registers, at, bits)));
        }
        bytes
    }
}

/// The product of a read on a card of `sm`. `operand` is what the user says that the tile is.
pub(super) fn of_registers(reader: &Threads, operand: Option<Operand>, sm: u32) -> Result<Witness> {
    let made_for = match &reader.access.given.pattern {
        Pattern::Copy(copy) => copy.made_for.operand.as_deref(),
        _ => None,
    };
    let product = match (made_for, operand) {
        (Some(&(_, own)), Some(given)) if own != given => {
            let title = reader.access.title();
            let message = format!("--operand says {given}, but {title} is made for {own}");
            return Err(Diagnostic::new(message).help("such a copy needs no --operand"));
        }
        (Some((tiled, own @ (Operand::A | Operand::B))), _) => of_tiled_mma(reader, tiled, *own),
        (_, Some(operand)) => Ok(of_whole_blocks(reader, operand)?),
        _ => Err("no tensor core takes its registers".to_owned()),
    };
    Ok(product.and_then(|product| match product.mma {
        mma if mma.runs_on(sm) => Ok(product),
        mma => Err(format!("sm_{sm} has no {mma}")),
    }))
}

/// The instruction of an atom, if it is one that is run.
fn instruction(tiled: &TiledMma, tested: Operand) -> std::result::Result<Mma, String> {
    let (atom, own) = (&tiled.atom, tiled.atom.operand(tested));
    // SM120's narrow floats lie in slots that CuTe calls integers.
    let has_integer_sums = ElementType::named("s32").as_ref() == Some(&atom.result);
    let is_summed = |number: &Number| number.is_float() != has_integer_sums;
    let has_threads = |count| atom.threads == Layout::fixed(count, 1);
    match Number::of(&own.element).filter(is_summed).filter(|_| !atom.is_sparse()) {
        _ if own.storage != Storage::Registers => {
            Err(format!("{} does not take {tested} from registers", atom.name))
        }
        Some(number) if has_threads(32) => {
            Ok(Mma { shape_mnk: atom.shape_mnk.map(|it| it as usize), number, tested })
        }
        Some(number) if has_threads(128) => Ok(Mma::of_warpgroup(number, tested, 8)),
        _ => Err(format!("cute-viz does not run {}", atom.name)),
    }
}

/// Each atom takes the rows and columns that the permutation and the layout of atoms give it.
/// CuTe's table of the atom decides only the order of thread 0's registers, as `retile_D` does.
fn of_tiled_mma(reader: &Threads, tiled: &TiledMma, tested: Operand) -> Witness {
    let (mma, tile) = (instruction(tiled, tested)?, &reader.access.tile);
    if tile.element.bits() != mma.number.bits as i64 {
        return Err(format!("{mma} cannot take {} without a conversion", tile.element));
    }
    let uneven = || format!("the tile is not made of whole blocks of {}", tiled.atom.name);
    let whole_tiles = tile.extents.len() >= 2 && reader.lanes.bounds.is_empty();
    let blocks = whole_tiles.then(|| blocks_of_atoms(reader, tiled, mma).ok().flatten());
    Ok(Product { mma, blocks: blocks.flatten().ok_or_else(uneven)? })
}

fn blocks_of_atoms(
    reader: &Threads,
    tiled: &TiledMma,
    mma: Mma,
) -> crate::atoms::Result<Option<Vec<Block>>> {
    let (tile, axes) = (&reader.access.tile, mma.tested.axes());
    let indices = make_layout(&Shape::fixed(&tile.extents))?;
    // ((thread, atom), (value, (repeat down, repeat across, further modes)))
    let fragments = tiled.thread_fragments(mma.tested, &indices.into())?;
    let wanted = numbers(&fragments.domain()?.get(&[1])?);
    let places = places_of(reader, 0);
    let places: Option<Vec<_>> = (0..wanted.size()).map(|at| places.get(&wanted.at(at))).collect();

    let count = |axis: usize| algebra::Result::Ok(tiled.threads.get(&[axis + 1])?.size()?.value());
    let atoms = [count(0)?, count(1)?, count(2)?];
    let permuted = |mode: usize| -> crate::atoms::Result<_> {
        let along = Layout::fixed(tile.extents[mode], tile.size_before(mode));
        Ok(numbers(&logical_divide(&along, &tiled.permutation_of(axes[mode])?)?))
    };
    let orders = [permuted(0)?, permuted(1)?];
    let sizes = mma.extents(mma.tested).map(|size| size as i64);
    let spans = [0, 1].map(|mode| sizes[mode] * atoms[axes[mode]]);
    let is_whole = |mode: usize| {
        orders[mode].size() == tile.extents[mode] && tile.extents[mode] % spans[mode] == 0
    };
    let threads = numbers(&tiled.threads);
    let is_packed = threads.at(threads.size() - 1) < reader.lanes.threads;
    let Some(places) = places.filter(|_| is_whole(0) && is_whole(1) && is_packed) else {
        return Ok(None);
    };

    let [down, across] = [0, 1].map(|mode| tile.extents[mode] / spans[mode]);
    let values = (sizes[0] * sizes[1]) as usize / mma.threads();
    let mut blocks = Vec::new();
    for atom in 0..atoms.iter().product() {
        let at = [atom % atoms[0], atom / atoms[0] % atoms[1], atom / atoms[0] / atoms[1]];
        let skipped = threads.at(atom * mma.threads() as i64) * reader.lanes.values_per_step();
        for (repeat, places) in (0..).zip(places.chunks(values)) {
            let lines = |mode: usize, repeat: i64, start: i64| -> Vec<i64> {
                let first = repeat * spans[mode] + at[axes[mode]] * sizes[mode];
                (first..first + sizes[mode]).map(|line| start + orders[mode].at(line)).collect()
            };
            blocks.push(Block {
                rows: lines(0, repeat % down, repeat / down / across * tile.size_before(2)),
                columns: lines(1, repeat / down % across, 0),
                fragment: places.iter().map(|&place| Some(place + skipped as usize)).collect(),
            });
        }
    }
    Ok(Some(blocks))
}

/// Each warp multiplies every block of adjacent rows and columns of which it holds a part.
fn of_whole_blocks(reader: &Threads, tested: Operand) -> Result<Product> {
    let (tile, title) = (&reader.access.tile, reader.access.title());
    let number = Number::like(&tile.element).ok_or_else(|| {
        Diagnostic::new(format!("no tensor core multiplies {}", tile.element))
            .help("leave out --operand")
    })?;
    let mma = Mma::of_warp(number, tested);
    let [rows, columns] = mma.extents(tested).map(|size| size as i64);
    let (height, width) = (tile.extents[0], tile.extents.get(1).copied().unwrap_or(1));
    if height % rows != 0 || width % columns != 0 {
        let message = format!(
            "the {tested} of {mma} is {rows}x{columns}, which does not divide {height}x{width}"
        );
        return Err(Diagnostic::new(message).help("the tile's modes must be (M,K) or (N,K)"));
    }
    if reader.lanes.threads % WARP_LANES as i64 != 0 {
        let message =
            format!("{mma} needs whole warps, and {title} has {} threads", reader.lanes.threads);
        return Err(Diagnostic::new(message).help("leave out --operand"));
    }
    let corner = |index: i64| index - index % rows - index / height % columns * height;
    let corners: BTreeSet<_> =
        reader.held().map(|it| (it.thread / WARP_LANES as i64, corner(it.index))).collect();
    let firsts = (0..reader.lanes.threads).step_by(WARP_LANES);
    let places: Vec<_> = firsts.map(|thread| places_of(reader, thread)).collect();
    let positions = mma.positions(tested);
    let block = |(warp, corner): (i64, i64)| {
        let place = |&[row, column]: &[usize; 2]| {
            places[warp as usize].get(&(corner + row as i64 + column as i64 * height)).copied()
        };
        let mut fragment = Vec::new();
        for register in positions[..positions.len() / WARP_LANES].chunks(mma.packing()) {
            // Where the thread lacks a value, it passes the register that has the first one.
            let first = place(&register[0]).filter(|first| first % register.len() == 0);
            let is_whole = reader.lanes.values_per_step() as usize >= register.len();
            let packed = |at: usize| Some(first.filter(|_| is_whole)? + at);
            fragment.extend(register.iter().enumerate().map(|(at, it)| place(it).or(packed(at))));
        }
        let columns = (0..columns).map(|column| column * height).collect();
        Block { rows: (corner..corner + rows).collect(), columns, fragment }
    };
    Ok(Product { mma, blocks: corners.into_iter().map(block).collect() })
}

/// From the indices that a thread is meant to hold to their places in the reader's registers.
fn places_of(reader: &Threads, thread: i64) -> HashMap<i64, usize> {
    reader.held().filter(|it| it.thread == thread).map(|it| (it.index, it.place)).collect()
}

//! A solution as Triton's attribute.

use crate::analysis::{Access, AccessedTile, Pattern, Tile, bits};
use crate::atoms::dimensions;
use crate::hardware::Memory;
use crate::query::tile::with_stages_last;
use crate::read::triton::{self, Memdesc};
use crate::source::Result;

/// The first attribute that, when it is read back, gives the tile's addresses and instructions.
/// Nothing unless the tile or an access was given as Triton's.
pub(super) fn attribute(accessed: &AccessedTile, given: Option<Memdesc>) -> Option<String> {
    let AccessedTile { tile, accesses } = accessed;
    let of_tensor = |it: &Access| match (&it.given.pattern, &it.given.via) {
        (Pattern::Distributed { tensor, .. }, None) => Some(tensor.shape.len()),
        _ => None,
    };
    let rank = match given {
        Some(it) => (!it.is_slice).then(|| tile.extents.len() - usize::from(it.has_stages))?,
        None => accesses.iter().find_map(of_tensor)?,
    };
    let (shape, stages) = tile.extents.split_at_checked(rank)?;
    let size = Some(tile.size_before(rank)).filter(|it| it.count_ones() == 1)?;
    let steps: Vec<i64> = (0..size.ilog2()).map(|bit| 1 << bit).collect();
    // TMA and the tensor cores take only NVMMA's layouts.
    let is_free = accesses.iter().all(|it| it.lanes().is_some());
    let simple = [swizzled(tile, shape), padded(tile, shape, &steps)].into_iter().flatten();
    let general = linear(tile, shape, &steps).filter(|_| is_free);
    let start = format!("{}xi{}", dimensions(&[stages, shape].concat()), tile.element.bits());
    simple.filter(|_| is_free).chain(nvmma(tile, rank)).chain(general).find(|attribute| {
        reads_back(&format!("!ttg.memdesc<{start}, {attribute}>"), accessed).unwrap_or(false)
    })
}

fn reads_back(text: &str, AccessedTile { tile, accesses }: &AccessedTile) -> Result<bool> {
    let (read, memdesc) = triton::memdesc(text)?;
    let read = if memdesc.has_stages { with_stages_last(&read)? } else { read };
    let keeps_instruction = |access: &Access| {
        let mut given = access.given.clone();
        if let Pattern::Distributed { is_padded, .. } = &mut given.pattern {
            *is_padded = memdesc.is_padded;
        }
        let instruction = |it: &Access| it.lanes().map(|lanes| lanes.instruction);
        given.on(tile, Memory::Shared).is_ok_and(|it| instruction(&it) == instruction(access))
    };
    Ok(Tile::of_tensor(read.value.to()?)?.has_addresses_of(tile)
        && accesses.iter().all(keeps_instruction))
}

/// The dimensions, fastest first.
fn order(tile: &Tile, shape: &[i64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..shape.len()).rev().collect();
    order.sort_by_key(|&it| (shape[it] == 1, tile.map.before_stages(tile.size_before(it))));
    order
}

fn swizzled(tile: &Tile, shape: &[i64]) -> Option<String> {
    let order = order(tile, shape);
    let (vector, per_phase, phases) = match tile.map.swizzles()[..] {
        [] => (1, 1, 1),
        [it] if it.shift() > 0 => {
            (1 << it.base(), (1 << (it.base() + it.shift())) / shape[order[0]], 1 << it.bits())
        }
        _ => return None,
    };
    Some(format!(
        "#ttg.swizzled_shared<{{vec = {vector}, perPhase = {per_phase}, maxPhase = {phases}, order = {order:?}}}>"
    ))
}

fn nvmma(tile: &Tile, rank: usize) -> Vec<String> {
    let (bits, rank) =
        (tile.element.bits(), if rank == 2 { String::new() } else { format!(", rank = {rank}") });
    let choices =
        [false, true].into_iter().flat_map(|it| [128, 64, 32, 0].map(|bytes| (bytes, it)));
    choices
        .map(|(bytes, transposed)| {
            format!("#ttg.nvmma_shared<{{swizzlingByteWidth = {bytes}, transposed = {transposed}, elementBitWidth = {bits}{rank}}}>")
        })
        .collect()
}

/// Whatever a stride has over twice the one before it is a padding.
fn padded(tile: &Tile, shape: &[i64], steps: &[i64]) -> Option<String> {
    let mut steps = steps.to_vec();
    steps.sort_by_key(|&step| tile.offsets()[step as usize]);
    let size = 1 << steps.len();
    let strides: Vec<i64> = steps
        .iter()
        .chain([&size])
        .filter_map(|&it| tile.offsets().get(it as usize).copied())
        .collect();
    let gaps = strides.windows(2).zip(1..).map(|(pair, bit)| (1_i64 << bit, pair[1] - 2 * pair[0]));
    let paddings: Vec<_> =
        gaps.filter(|it| it.1 != 0).map(|(interval, pad)| format!("{interval}:+{pad}")).collect();
    let order = order(tile, shape);
    let in_order = order
        .iter()
        .flat_map(|&it| (0..shape[it].ilog2()).map(move |bit| tile.size_before(it) << bit));
    let places = if in_order.eq(steps.iter().copied()) {
        format!("order = {order:?}, shape = {shape:?}")
    } else {
        bases(tile, shape, &steps)
    };
    (!paddings.is_empty())
        .then(|| format!("#ttg.padded_shared<[{}] {{{places}}}>", paddings.join(", ")))
}

fn linear(tile: &Tile, shape: &[i64], steps: &[i64]) -> Option<String> {
    let columns: Vec<i64> = steps.iter().map(|&step| tile.offsets()[step as usize]).collect();
    let bases = bases(tile, shape, &bits::inverse(&columns)?);
    Some(format!("#ttg.shared_linear<{{{bases}}}, alignment = 16>"))
}

/// `indices` has the element at each power-of-two offset.
fn bases(tile: &Tile, shape: &[i64], indices: &[i64]) -> String {
    let coordinate = |index: &i64| {
        Vec::from_iter((0..shape.len()).map(|it| index / tile.size_before(it) % shape[it]))
    };
    format!("offset = {:?}, block = []", Vec::from_iter(indices.iter().map(coordinate)))
}

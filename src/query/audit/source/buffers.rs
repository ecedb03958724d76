//! Which tensors are views of one buffer, and where the buffers lie.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use super::patterns;
use crate::analysis::faults::{Fault, FaultKind};
use crate::analysis::properties::is_compact;
use crate::analysis::{Tile, Via};
use crate::atoms::{CopyInstruction, Place, Pointer, Side, Tensor};
use crate::hardware::Arch;
use crate::read::survey::{Mover, SharedUse, Survey};

/// Nothing that is said of a tile changes if it moves by this.
const PERIOD_BYTES: i64 = 1024;

/// One line of the map of shared memory.
#[derive(Serialize)]
pub(in crate::query::audit) struct Buffer {
    pub name: String,
    /// The other variables that hold it, or a part of it.
    pub views: Vec<String>,
    /// The `__shared__` variable that it lies in, if that is known.
    pub array: Option<String>,
    /// From the start of that array, or of whatever its pointer was made from.
    pub start: i64,
    pub end: i64,
    pub element: String,
    pub layout: String,
}

/// What offsets count from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Base {
    Array(usize),
    /// A pointer that could lead anywhere, by the variable that has it.
    Unknown(Option<String>),
}

/// A tensor that some partitions share.
pub(super) struct View {
    pub tile: Arc<Tile>,
    pub base: Base,
    /// The byte from which the tile's own offsets count.
    shift: i64,
    pub bytes: Range<i64>,
    /// Their numbers.
    pub uses: Vec<usize>,
    pub is_written: bool,
    is_read: bool,
}

/// Its first view is the whole.
pub(super) type Group = Vec<View>;

/// The tensor in an array that starts so many bytes later, at this place.
fn moved(tensor: &Tensor, bytes: i64, place: Place) -> Tensor {
    let Some(own) = tensor.engine.as_pointer() else { return tensor.clone() };
    let pointer = Pointer { place, offset_bits: own.offset_bits - 8 * bytes, ..own.clone() };
    tensor.with_pointer(own.swizzle.into_iter().fold(pointer, Pointer::swizzled))
}

/// An array's own address is made up, and vouches for nothing.
fn true_place(tensor: &Tensor) -> Place {
    let place = tensor.engine.as_pointer().map_or(Place::Unknown, |it| it.place);
    if Survey::array_at(place).is_some() { Place::Unknown } else { place }
}

/// The same banks and alignments, as near the start as they go. Equal tiles are then equal.
pub(super) fn near_start(tensor: &Tensor) -> Tensor {
    let Some(pointer) = tensor.engine.as_pointer() else { return tensor.clone() };
    let period = pointer.swizzle.map_or(0, |it| 1 << it.span_bits()).max(PERIOD_BYTES);
    moved(tensor, pointer.offset_bits.div_euclid(8 * period) * period, true_place(tensor))
}

/// With offsets that count from the start of its buffer.
pub(super) fn in_buffer(tensor: &Tensor, whole: &View) -> Tensor {
    let start = whole.tile.pointer().offset_bits.div_euclid(8);
    let place = match (true_place(tensor), start.rem_euclid(PERIOD_BYTES)) {
        (Place::At(address), _) => Place::At(address + start),
        (place, 0) => place,
        (_, past) => Place::At(PERIOD_BYTES + past),
    };
    moved(tensor, start, place)
}

fn views(uses: &[&SharedUse]) -> Vec<View> {
    let mut views = Vec::<View>::new();
    for (number, used) in uses.iter().enumerate() {
        let Ok((mover, tensor)) = &used.made else { continue };
        let Ok(tensor) = patterns::tile_of(mover, tensor) else { continue };
        let array = tensor.engine.as_pointer().and_then(|it| Survey::array_at(it.place));
        let (array, shift) = used.written.home.map_or((array, 0), |it| (Some(it.array), it.offset));
        let base = array.map_or_else(|| Base::Unknown(used.written.variable.clone()), Base::Array);
        let is_written = match mover {
            Mover::Tma { atom, .. } => {
                matches!(atom.op.instruction, CopyInstruction::Tma(it) if it.shared == Side::Destination)
            }
            _ => used.side == Side::Destination,
        };
        if let Some(view) = views
            .iter_mut()
            .find(|it| (&it.base, it.shift, &it.tile.tensor) == (&base, shift, &tensor))
        {
            view.uses.push(number);
            view.is_written |= is_written;
            view.is_read |= !is_written;
        } else if let Ok(tile) = Tile::of_tensor(tensor) {
            let (offsets, bits) = (tile.offsets().iter(), tile.element.bits());
            let (low, high) = (offsets.clone().min().unwrap_or(&0), offsets.max().unwrap_or(&0));
            let bytes =
                shift + (low * bits).div_euclid(8)..shift + ((high + 1) * bits + 7).div_euclid(8);
            views.push(View {
                tile: Arc::new(tile),
                base,
                shift,
                bytes,
                uses: vec![number],
                is_written,
                is_read: !is_written,
            });
        }
    }
    views
}

impl View {
    fn holds(&self, other: &View) -> bool {
        (&self.base, self.shift) == (&other.base, other.shift)
            && self.tile.element.bits() == other.tile.element.bits()
            && self.bytes.start <= other.bytes.start
            && other.bytes.end <= self.bytes.end
    }

    fn overlaps(&self, other: &View) -> bool {
        self.base == other.base
            && self.bytes.start < other.bytes.end
            && other.bytes.start < self.bytes.end
    }

    /// For each element, the bit at which it would start with no swizzle, and where it does.
    fn starts(&self) -> Option<Vec<(i64, i64)>> {
        let (tile, bits) = (&self.tile, self.tile.element.bits());
        let start = |offset: &i64| 8 * self.shift + offset * bits;
        let pairs =
            tile.unswizzled().iter().map(start).zip(tile.offsets().iter().map(start)).collect();
        (!tile.tensor.has_lost_swizzle()).then_some(pairs)
    }

    /// Whether this looks for some of the writer's bits in other places, whatever the two types.
    fn misreads(&self, writer: &View) -> bool {
        let (Some(read), Some(mut written)) = (self.starts(), writer.starts()) else {
            return false;
        };
        written.sort_unstable();
        read.into_iter().any(|(plain, placed)| {
            let before = written[..written.partition_point(|it| it.0 <= plain)].last();
            let holder = before.filter(|it| plain < it.0 + writer.tile.element.bits());
            holder.is_some_and(|it| placed - plain != it.1 - it.0)
        })
    }

    /// Whether the other finds this one's elements where they are.
    pub fn agrees_with(&self, other: &View) -> bool {
        let (own, theirs) = (&self.tile, &other.tile);
        if self.bytes == other.bytes
            && is_compact(&own.map)
            && is_compact(&theirs.map)
            && own.map.stages() == theirs.map.stages()
        {
            return true;
        }
        let via = Via::of_offsets(own, (**theirs).clone());
        (0..theirs.map.size()).all(|index| {
            let element = via.element(index as usize);
            element.is_some_and(|it| own.address_bits(it as i64) == theirs.address_bits(index))
        })
    }
}

/// A tensor that disagrees with the buffer around it reuses the memory, if it is written. If it is
/// only read and `is_complete` says that no other write exists, it is a view that is wrong.
pub(super) fn grouped(uses: &[&SharedUse], is_complete: bool) -> Vec<Group> {
    let mut views = views(uses);
    views.sort_by_key(|it| (it.bytes.start - it.bytes.end, !it.is_written));
    let mut groups = Vec::<Group>::new();
    for view in views {
        let agreeing = groups.iter().position(|it| it[0].holds(&view) && it[0].agrees_with(&view));
        let misread = || groups.iter().rposition(|it| it[0].holds(&view) && it[0].is_written);
        match agreeing.or_else(|| misread().filter(|_| !view.is_written && is_complete)) {
            Some(group) => groups[group].push(view),
            None => groups.push(vec![view]),
        }
    }
    groups.sort_by_key(|it| (it[0].base.clone(), it[0].bytes.start, it[0].uses[0]));
    groups
}

fn others<'a>(group: &'a Group, groups: &'a [Group]) -> impl Iterator<Item = &'a Group> {
    groups.iter().filter(|it| !std::ptr::eq(*it, group) && it[0].overlaps(&group[0]))
}

/// For a group that nothing writes: an earlier writer of the same bytes that it disagrees with, if it does
/// with all.
pub(super) fn misread_writer<'a>(group: &'a Group, groups: &'a [Group]) -> Option<&'a View> {
    let last_read = group.iter().flat_map(|it| &it.uses).max();
    let is_earlier = |it: &&View| it.is_written && it.uses.first() < last_read;
    let writers: Vec<_> = others(group, groups).flatten().filter(is_earlier).collect();
    let is_lost =
        group.iter().all(|it| !it.is_written) && writers.iter().all(|it| group[0].misreads(it));
    writers.first().copied().filter(|_| is_lost)
}

/// Another group that may hold the same data. One that only reuses the memory both writes and reads
/// it, and is no mere recast.
pub(super) fn sharer<'a>(group: &'a Group, groups: &'a [Group]) -> Option<&'a View> {
    let is_closed =
        |it: &Group| it.iter().any(|it| it.is_written) && it.iter().any(|it| it.is_read);
    let is_recast = |it: &View| {
        it.bytes == group[0].bytes && it.tile.element.bits() != group[0].tile.element.bits()
    };
    let shares = |other: &&Group| !is_closed(group) || !is_closed(other) || is_recast(&other[0]);
    others(group, groups).find(shares).map(|it| &it[0])
}

/// What the arrays take. A buffer of unknown place may lie in any of them.
pub(super) fn total_bytes(groups: &[Group], survey: &Survey) -> i64 {
    let reach = |is_in: &dyn Fn(&Base) -> bool| {
        groups
            .iter()
            .map(|it| &it[0])
            .filter(|it| is_in(&it.base))
            .map(|it| it.bytes.end)
            .max()
            .unwrap_or(0)
    };
    let of_array = |(number, array): (usize, &crate::read::survey::SharedArray)| {
        array.bytes.unwrap_or_else(|| reach(&|it| *it == Base::Array(number)))
    };
    let placed: i64 = survey.arrays.iter().enumerate().map(of_array).sum();
    placed.max(reach(&|it| matches!(it, Base::Unknown(_))))
}

/// A block gets more than the least only as dynamic memory.
pub(super) fn static_excess(survey: &Survey) -> Option<Fault> {
    let arrays = survey.arrays.iter().filter(|it| it.is_static);
    let (bytes, limit) = (arrays.flat_map(|it| it.bytes).sum::<i64>(), Arch::LEAST_SHARED_BYTES);
    let message =
        format!("the `__shared__` arrays have {bytes} bytes, and static ones can have {limit}");
    (bytes > limit)
        .then(|| Fault::new(FaultKind::SharedLimit, message, "use `extern __shared__` for more"))
}

//! How threads read or write a tile, in the tile's own indices.

use std::sync::Arc;

use super::tile::MAX_ELEMENTS;
use super::{AccessError, Result, Tile};
use crate::algebra::{Int, Layout, OffsetMap};
use crate::atoms::{Obstacle, Place, Side};
use crate::hardware::{Instruction, Memory, Operation, WARP_LANES, WarpInstruction};

/// Lanes are active only in the slots that `coordinate` sends below `limit`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Bound {
    /// The top-level mode of the tile that ends there.
    pub mode: usize,
    pub coordinate: Layout,
    pub limit: i64,
}

/// From a slot to the tile's 1-D index of the first element that it addresses.
#[derive(Clone, Debug)]
pub(crate) enum Slots {
    Layout(Layout),
    /// With nothing for a slot that is switched off.
    Listed(Arc<[Option<i64>]>),
}

impl Slots {
    /// Nothing past the last slot.
    pub fn index(&self) -> Box<dyn Fn(i64) -> Option<i64> + '_> {
        match self {
            Slots::Layout(layout) => {
                let map = numbers(layout);
                Box::new(move |slot| (slot < map.size()).then(|| map.at(slot)))
            }
            Slots::Listed(indices) => Box::new(|slot| *indices.get(slot as usize)?),
        }
    }
}

/// Every instruction of every thread. Nothing here depends on where the tile's
/// layout puts things, so one access serves every layout of the tile's shape.
///
/// A *slot* is one thread's turn in one instruction: `thread % slots_per_step + slots_per_step *
/// step`. It is active if it is below the size of `addressed` and within all `bounds`.
#[derive(Clone, Debug)]
pub(crate) struct Lanes {
    /// `Source` if the tile is read.
    pub side: Side,
    pub instruction: Instruction,
    pub threads: i64,
    /// How many instructions each thread issues.
    pub steps: i64,
    /// `threads`, or fewer where the later lanes of a matrix instruction repeat the first.
    pub slots_per_step: i64,
    pub addressed: Slots,
    /// From an element of a lane's vector, in memory's order, to what it adds to that index.
    pub vector: Layout,
    /// The edges of the tile that the threads hang over.
    pub bounds: Vec<Bound>,
    /// For a matrix instruction, the atom's layout from (lane, value in its registers) to
    /// `element + size(vector) * lane`, of the lane in the warp that addressed that value. With
    /// any other instruction a thread holds the vector that it addresses.
    pub registers: Option<Layout>,
    /// What keeps an auto-vectorizing copy below 16 bytes.
    pub width_limit: Option<Obstacle>,
}

/// An instruction of one warp, and where it comes in an access.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Issued {
    pub warp: i64,
    pub step: i64,
    /// The tile's 1-D index of the first element that each lane addresses.
    pub indices: [Option<i64>; WARP_LANES],
    pub lanes: WarpInstruction,
}

/// One of an access's layouts, ready to apply.
pub(crate) fn numbers(layout: &Layout) -> OffsetMap {
    OffsetMap::new(&layout.clone().into()).expect("an access's layouts are checked when it is made")
}

fn listed(layout: &Layout) -> Vec<i64> {
    super::tile::listed(&numbers(layout))
}

impl Lanes {
    pub fn warps(&self) -> i64 {
        (self.threads + WARP_LANES as i64 - 1) / WARP_LANES as i64
    }

    /// Refuses an instruction that this memory does not have.
    pub fn require_memory(&self, memory: Memory) -> Result<()> {
        let (instruction, side) = (self.instruction, self.side);
        match (memory, instruction.operation, side) {
            (Memory::Shared, Operation::CpAsync { .. }, Side::Source) => {
                Err(AccessError::AsyncRead)
            }
            (Memory::Shared, ..) => instruction.require_shared_width(),
            (_, Operation::Matrix { .. } | Operation::ByteMatrix { .. }, _)
            | (_, Operation::CpAsync { .. }, Side::Destination) => {
                Err(AccessError::NotGlobal { instruction, side })
            }
            _ => Ok(()),
        }
    }

    /// The first thread that passes an edge of the tile, and that edge.
    pub fn first_overrun(&self) -> Option<(i64, &Bound)> {
        self.bounds.iter().find_map(|bound| {
            let slot = listed(&bound.coordinate).iter().position(|&at| at >= bound.limit)?;
            Some((slot as i64 % self.slots_per_step, bound))
        })
    }

    /// Whether each of a tile's `size` indices is moved by some thread.
    pub fn coverage(&self, size: usize) -> Vec<bool> {
        let (mut is_moved, vector) = (vec![false; size], listed(&self.vector));
        for first in self.slots().into_iter().flatten() {
            vector.iter().for_each(|delta| is_moved[(first + delta) as usize] = true);
        }
        is_moved
    }

    /// The first index that each slot addresses, if it is active.
    fn slots(&self) -> Vec<Option<i64>> {
        let mut slots: Vec<_> = match &self.addressed {
            Slots::Layout(layout) => listed(layout).into_iter().map(Some).collect(),
            Slots::Listed(indices) => indices.to_vec(),
        };
        for bound in &self.bounds {
            for (slot, coordinate) in slots.iter_mut().zip(listed(&bound.coordinate)) {
                *slot = slot.filter(|_| coordinate < bound.limit);
            }
        }
        slots
    }

    fn slot(&self, thread: i64, step: i64) -> usize {
        (thread % self.slots_per_step + self.slots_per_step * step) as usize
    }

    /// The instructions of warp 0 in order, then those of warp 1, and so on.
    pub fn issued<'a>(&'a self, tile: &'a Tile) -> impl Iterator<Item = Issued> + 'a {
        let slots = self.slots();
        (0..self.warps() * self.steps).map(move |number| {
            self.issue(tile, number / self.steps, number % self.steps, |slot| *slots.get(slot)?)
        })
    }

    /// The function from a slot to its entry of [`Self::slots`], without the cost of the others.
    pub(super) fn active_index(&self) -> impl Fn(i64) -> Option<i64> + '_ {
        let addressed = self.addressed.index();
        let bounds: Vec<_> =
            self.bounds.iter().map(|it| (numbers(&it.coordinate), it.limit)).collect();
        move |slot| {
            let index = addressed(slot)?;
            bounds.iter().all(|(coordinate, limit)| coordinate.at(slot) < *limit).then_some(index)
        }
    }

    /// One of [`Self::issued`], without the cost of the others.
    pub fn issued_at(&self, tile: &Tile, warp: i64, step: i64) -> Issued {
        let index_of = self.active_index();
        self.issue(tile, warp, step, |slot| index_of(slot as i64))
    }

    fn issue(
        &self,
        tile: &Tile,
        warp: i64,
        step: i64,
        index_of: impl Fn(usize) -> Option<i64>,
    ) -> Issued {
        let indices = std::array::from_fn(|lane| {
            let thread = warp * WARP_LANES as i64 + lane as i64;
            index_of(self.slot(thread, step)).filter(|_| thread < self.threads)
        });
        let addresses = indices.map(|index| index.map(|index| tile.address(index)));
        let lanes = WarpInstruction { instruction: self.instruction, addresses };
        Issued { warp, step, indices, lanes }
    }

    /// What each element of a lane's vector adds to the index that the lane addresses.
    pub fn vector_indices(&self) -> Vec<i64> {
        listed(&self.vector)
    }

    /// How many elements one instruction moves to or from a thread's registers.
    pub fn values_per_step(&self) -> i64 {
        match &self.registers {
            Some(registers) => numbers(registers).size() / WARP_LANES as i64,
            None => numbers(&self.vector).size(),
        }
    }

    /// The function from (thread, value within an instruction, step) to the tile's 1-D index of
    /// what the thread's registers hold there, if it is active.
    pub fn held(&self) -> impl Fn(i64, i64, i64) -> Option<i64> + '_ {
        let (slots, vector) = (self.slots(), listed(&self.vector));
        let (registers, length) = (self.registers.as_ref().map(listed), vector.len() as i64);
        move |thread, value, step| {
            let lane = thread % WARP_LANES as i64;
            let (addresser, element) = match &registers {
                Some(registers) => {
                    let place = registers[lane as usize + WARP_LANES * value as usize];
                    (thread - lane + place / length, place % length)
                }
                None => (thread, value),
            };
            Some((*slots.get(self.slot(addresser, step))?)? + vector[element as usize])
        }
    }

    /// Checks that in `tile` every vector exists, is aligned, and lies in order in adjacent bytes.
    pub fn check(&self, tile: &Tile) -> Result<()> {
        let (instruction, place) = (self.instruction, tile.pointer().place);
        if let Place::Aligned(promised) = place
            && promised < instruction.width_bytes
        {
            return Err(AccessError::Underaligned { instruction, promised });
        }
        let (slots, addressed) = match &self.addressed {
            Slots::Layout(layout) => (layout.size()?, Some(layout)),
            Slots::Listed(indices) => (Int::fixed(indices.len() as i64), None),
        };
        let elements = (slots * self.vector.size()?)?.value();
        if elements > MAX_ELEMENTS {
            return Err(AccessError::TooLarge { what: "the access moves", elements });
        }
        for layout in addressed.into_iter().chain([&self.vector]) {
            OffsetMap::new(&layout.clone().into())?;
        }
        let (vector, offsets) = (listed(&self.vector), tile.offsets());
        let slots = self.slots();
        for (slot, &first) in slots.iter().enumerate() {
            let thread = slot % self.slots_per_step as usize;
            let Some(first) = first else {
                // A warp can skip a matrix instruction only as a whole.
                let mut warp = slots[slot - thread % WARP_LANES..].iter().take(WARP_LANES);
                if instruction.matrices().is_some() && warp.any(Option::is_some) {
                    return Err(AccessError::MissingRow { instruction, thread });
                }
                continue;
            };
            let offset_of = |index: i64| offsets.get(index as usize).copied();
            let outside = |index| AccessError::OutsideTile { thread, index, size: tile.map.size() };
            let start = offset_of(first).ok_or_else(|| outside(first))?;
            let mut elements = vector.iter().map(|delta| first + delta).zip(start..);
            if let Some((index, wanted)) = elements.find(|&(it, due)| offset_of(it) != Some(due)) {
                let offsets = [start, offset_of(index).ok_or_else(|| outside(index))?];
                let cells = [tile.cell(first), tile.cell(index)];
                return Err(AccessError::Scattered { instruction, thread, cells, offsets, wanted });
            }
            if tile.address_bits(first) % (8 * instruction.width_bytes) != 0 {
                if let (Place::At(address), 0) = (place, first) {
                    let start = address.wrapping_add(offsets[0] * tile.element.bits() / 8);
                    return Err(AccessError::MisalignedStart { instruction, start });
                }
                let (address, cell) = (tile.address(first), Some(tile.cell(first)));
                return Err(AccessError::Misaligned { instruction, thread, address, cell });
            }
        }
        Ok(())
    }
}

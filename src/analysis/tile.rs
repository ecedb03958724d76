//! A layout with a type of element and a place: where in memory each index lies.

use foldhash::HashSet;

use super::properties::{self, Run};
use super::{AccessError, Result};
use crate::algebra::{AnyLayout, Cast, Int, Layout, Offset, OffsetMap, Stage, Swizzle};
use crate::atoms::{Engine, Place, Pointer, Tensor};
use crate::hardware::ElementType;

/// The most elements that a tile may have, or that one access may move.
pub(crate) const MAX_ELEMENTS: i64 = 1 << 22;

#[derive(Clone, Debug)]
pub(crate) struct Tile {
    pub tensor: Tensor,
    pub element: ElementType,
    /// From 1-D indices to true offsets in elements, as shapes, strides and swizzles.
    pub map: OffsetMap,
    /// The size of each top-level mode.
    pub extents: Vec<i64>,
    offsets: Vec<i64>,
    origin_bits: i64,
}

pub(super) fn listed(map: &OffsetMap) -> Vec<i64> {
    let mut offsets = Vec::with_capacity(map.size() as usize);
    map.for_each_block(|block| offsets.extend_from_slice(block));
    offsets
}

impl Tile {
    /// A flagged layout's swizzle moves into the pointer.
    pub fn new(pointer: Pointer, layout: AnyLayout) -> Result<Tile> {
        Tile::of_tensor(Tensor::new(Engine::Pointer(pointer), layout)?)
    }

    /// `tensor` has a pointer.
    pub fn of_tensor(tensor: Tensor) -> Result<Tile> {
        if tensor.is_in_tmem() {
            return Err(AccessError::TensorMemory { what: "this tensor is in".into() });
        }
        let element = tensor.require_element("an access")?;
        let origin_bits = tensor.origin_bits();
        let map = OffsetMap::new(&tensor.offsets()?)?;
        if map.size() > MAX_ELEMENTS {
            return Err(AccessError::TooLarge { what: "the tile has", elements: map.size() });
        }
        let modes = tensor.layout.domain()?.modes();
        let extents = modes.iter().map(|mode| Ok(mode.size()?.value())).collect::<Result<_>>()?;
        let offsets = listed(&map);
        Ok(Tile { tensor, element, map, extents, offsets, origin_bits })
    }

    /// A tile in the same buffer that adds `start` to `domain`'s offsets, and then applies these
    /// swizzles of elements from the last to the first. The first may act on the pointer's bytes.
    pub fn relaid(
        &self,
        swizzles: &[Swizzle],
        is_on_pointer: bool,
        start: i64,
        domain: Layout,
    ) -> Result<Tile> {
        let bits = self.element.bits();
        let mut pointer = Pointer { swizzle: None, ..self.pointer().clone() };
        pointer.offset_bits = pointer.offset_bits.rem_euclid(bits);
        let on_pointer = swizzles.first().filter(|_| is_on_pointer);
        if on_pointer.is_some() || swizzles.is_empty() {
            pointer.offset_bits += start * bits;
            let in_bytes = on_pointer.map(|outer| outer.recast(bits, 8)).transpose()?;
            let inner = AnyLayout::swizzled(swizzles.get(1..).unwrap_or_default(), domain);
            return Tile::new(in_bytes.into_iter().fold(pointer, Pointer::swizzled), inner);
        }
        let layout = match AnyLayout::swizzled(swizzles, domain.clone()).as_composed() {
            Some(it) => {
                AnyLayout::composed(it.outer.clone(), Offset::Int(Int::fixed(start)), domain)
            }
            None => domain.into(),
        };
        Tile::new(pointer, layout)
    }

    pub fn pointer(&self) -> &Pointer {
        self.tensor.engine.as_pointer().expect("a tile has a pointer")
    }

    /// The offset that the first element would have with no swizzle.
    pub fn start(&self) -> i64 {
        self.map.unswizzled().at(0)
    }

    /// The offset that every index would have with no swizzle.
    pub fn unswizzled(&self) -> Vec<i64> {
        listed(&self.map.unswizzled())
    }

    /// What is added to the offsets once the last swizzle has acted, in bits.
    pub(super) fn shift_bits(&self) -> i64 {
        let added = self.map.stages().iter().rev().map_while(|stage| match stage {
            Stage::Add(offset) => Some(offset),
            _ => None,
        });
        self.origin_bits + added.sum::<i64>() * self.element.bits()
    }

    /// The layout as users write it, with a swizzled pointer as a flag.
    pub fn layout(&self) -> AnyLayout {
        self.tensor.flagged_layout()
    }

    /// The plain layout under any swizzle.
    pub fn domain(&self) -> &Layout {
        self.tensor.layout.domain().expect("a tensor has a shape")
    }

    /// The true offset in elements of every index.
    pub fn offsets(&self) -> &[i64] {
        &self.offsets
    }

    /// The byte that holds the start of the element at a 1-D index, after a multiple of 1,024.
    pub fn address(&self, index: i64) -> i64 {
        self.address_bits(index).div_euclid(8)
    }

    pub fn address_bits(&self, index: i64) -> i64 {
        self.origin_bits + self.offsets[index as usize] * self.element.bits()
    }

    /// The bytes from the base, or from a lower address that the tile uses, to the tile's end.
    pub fn bytes(&self) -> i64 {
        let span = |(low, high): (i64, i64), &offset: &i64| (low.min(offset), high.max(offset));
        let (low, high) = self.offsets.iter().fold((0, 0), span);
        ((high + 1) * self.element.bits() + 7).div_euclid(8)
            - (low * self.element.bits()).div_euclid(8)
    }

    /// Whether the offsets, before any swizzle, leave nothing out between the least and the greatest.
    pub fn is_gap_free(&self) -> bool {
        if properties::is_compact(&self.map) && self.map.unswizzled().stages().is_empty() {
            return true;
        }
        let mut offsets = self.unswizzled();
        offsets.sort_unstable();
        offsets.windows(2).all(|pair| pair[1] - pair[0] <= 1)
    }

    pub fn has_addresses_of(&self, other: &Tile) -> bool {
        self.addresses_bits().eq(other.addresses_bits())
    }

    /// How many elements lie where `other` has none.
    pub fn count_outside(&self, other: &Tile) -> usize {
        let theirs: HashSet<i64> = other.addresses_bits().collect();
        self.addresses_bits().filter(|address| !theirs.contains(address)).count()
    }

    fn addresses_bits(&self) -> impl Iterator<Item = i64> {
        (0..self.map.size()).map(|index| self.address_bits(index))
    }

    /// Text that evaluates to this tile, with its offset but not the address of its buffer.
    pub fn spelled(&self) -> String {
        Pointer { place: Place::Unknown, ..self.pointer().clone() }.spelled_before(&self.layout())
    }

    /// A 1-D index as one index for each top-level mode, such as `(3,16)`.
    pub fn cell(&self, index: i64) -> String {
        super::facts::coordinate(self.domain(), index)
    }

    /// The step in the 1-D index of one step along a top-level mode.
    pub fn size_before(&self, mode: usize) -> i64 {
        self.extents[..mode].iter().product()
    }

    pub fn contiguous_run(&self) -> Run {
        properties::contiguous_run(self.domain())
    }
}

//! A layout with a type of element: where in memory each index lies.

use super::properties::{self, Run};
use super::{AccessError, Result};
use crate::algebra::{AnyLayout, Layout, OffsetMap};
use crate::atoms::{Space, Tensor};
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
}

impl Tile {
    /// A tile at the start of an allocation.
    pub fn new(layout: AnyLayout, element: ElementType) -> Result<Tile> {
        Tile::of_tensor(Tensor::in_memory(Space::Shared, element, layout)?)
    }

    pub fn of_tensor(tensor: Tensor) -> Result<Tile> {
        let element = tensor.require_element("an access")?;
        let map = OffsetMap::new(&tensor.offsets()?)?;
        if map.size() > MAX_ELEMENTS {
            return Err(AccessError::TooLarge { what: "the tile has", elements: map.size() });
        }
        let modes = tensor.layout.domain()?.modes();
        let extents = modes.iter().map(|mode| Ok(mode.size()?.value())).collect::<Result<_>>()?;
        let mut offsets = Vec::with_capacity(map.size() as usize);
        map.for_each_block(|block| offsets.extend_from_slice(block));
        Ok(Tile { tensor, element, map, extents, offsets })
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

    /// The byte that holds the start of the element at a 1-D index.
    pub fn address(&self, index: i64) -> i64 {
        self.address_bits(index).div_euclid(8)
    }

    pub fn address_bits(&self, index: i64) -> i64 {
        self.offsets[index as usize] * self.element.bits()
    }

    /// The bytes from the base, or from a lower address that the tile uses, to the tile's end.
    pub fn bytes(&self) -> i64 {
        let span = |(low, high): (i64, i64), &offset: &i64| (low.min(offset), high.max(offset));
        let (low, high) = self.offsets.iter().fold((0, 0), span);
        ((high + 1) * self.element.bits() + 7).div_euclid(8)
            - (low * self.element.bits()).div_euclid(8)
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

//! Another layout over a tile's memory, and which of the tile's elements each of its indices means.

use std::sync::Arc;

use foldhash::HashMap;

use super::Tile;
use super::fit::fit_plain;
use crate::algebra::Layout;

#[derive(Clone, Debug)]
pub(crate) struct Via {
    pub tile: Arc<Tile>,
    /// For each index, the tile's. Nothing if they share their coordinates.
    elements: Option<Arc<[Option<u32>]>>,
}

impl Via {
    /// A view of any shape. Each index means the element that has its offset before any swizzle, so
    /// a view that lacks the tile's swizzle looks for its elements in the wrong place.
    pub fn of_offsets(tile: &Tile, view: Tile) -> Via {
        let is_comparable = !tile.tensor.has_lost_swizzle() && !view.tensor.has_lost_swizzle();
        let keys = |it: &Tile| -> Vec<i64> {
            let offsets = if is_comparable { it.unswizzled() } else { it.offsets().to_vec() };
            offsets.iter().map(|at| it.tensor.origin_bits() + at * it.element.bits()).collect()
        };
        let owners: HashMap<i64, u32> =
            keys(tile).into_iter().zip(0..tile.map.size() as u32).rev().collect();
        let elements = keys(&view).iter().map(|key| owners.get(key).copied()).collect();
        Via { tile: Arc::new(view), elements: Some(elements) }
    }

    /// Another layout of the tile's own coordinates.
    pub fn of_coordinates(other: Tile) -> Via {
        Via { tile: Arc::new(other), elements: None }
    }

    pub fn shares_coordinates(&self) -> bool {
        self.elements.is_none()
    }

    /// Nothing if the view reaches outside the tile there.
    pub fn element(&self, index: usize) -> Option<usize> {
        self.elements.as_ref().map_or(Some(index), |elements| Some(elements[index]? as usize))
    }

    /// The same view, each index of which means the element that lies where it looks.
    pub fn as_found(&self, tile: &Tile) -> Via {
        let owner = |index: i64| (tile.address_bits(index), index as u32);
        let owners: HashMap<i64, u32> = (0..tile.map.size()).rev().map(owner).collect();
        let found = |index: i64| {
            let address = self.tile.address_bits(index);
            let meant = self.element(index as usize).map(|element| element as u32);
            // Several elements may share an address.
            let is_there = |&element: &u32| tile.address_bits(element.into()) == address;
            meant.filter(is_there).or_else(|| owners.get(&address).copied())
        };
        let elements = (0..self.tile.map.size()).map(found).collect();
        Via { tile: self.tile.clone(), elements: Some(elements) }
    }

    /// The view that finds the same elements in `relaid`, if a layout can.
    pub fn following(&self, relaid: &Tile) -> Option<Via> {
        let unswizzled = relaid.unswizzled();
        let indices = 0..self.tile.offsets().len();
        let elements: Vec<usize> =
            indices.map(|index| self.element(index)).collect::<Option<_>>()?;
        let wanted: Vec<i64> = elements.iter().map(|&element| unswizzled[element]).collect();
        let is_on_pointer = relaid.pointer().swizzle.is_some();
        let as_view = |domain: Layout| {
            let view =
                relaid.relaid(&relaid.map.swizzles(), is_on_pointer, wanted[0], domain).ok()?;
            let agrees = |(index, &element): (usize, &usize)| {
                view.address_bits(index as i64) == relaid.address_bits(element as i64)
            };
            let is_right = elements.iter().enumerate().all(agrees);
            is_right.then(|| Via { tile: Arc::new(view), elements: self.elements.clone() })
        };
        let own = self.tile.domain();
        as_view(own.clone())
            .or_else(|| as_view(fit_plain(&own.shape(), |index| wanted[index]).ok()?))
    }
}

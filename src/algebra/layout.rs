//! The plain layout: a shape and a stride, and the function that they make.

use std::fmt;

use super::shape::index_to_coord;
use super::tree::Leaf;
use super::{AlgebraError, Coord, Int, Point, Result, Shape, Stride, Tree};

/// One axis of a layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Mode {
    pub extent: Int,
    pub stride: Stride,
}

impl Mode {
    pub fn new(extent: Int, stride: impl Into<Stride>) -> Mode {
        Mode { extent, stride: stride.into() }
    }

    pub fn fixed(extent: i64, stride: i64) -> Mode {
        Mode::new(Int::fixed(extent), Int::fixed(stride))
    }
}

impl Leaf for Mode {
    fn write(modes: &Tree<Mode>, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", modes.map(|mode| mode.extent), modes.map(|mode| mode.stride))
    }
}

/// A function from coordinates to offsets, printed as `shape:stride`.
///
/// Extents and strides live in one tree, so the two cannot differ in form.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout(pub(crate) Tree<Mode>);

impl Layout {
    pub(crate) fn new(shape: &Shape, stride: &Tree<Stride>) -> Result<Layout> {
        if !shape.congruent(stride) {
            return Err(AlgebraError::mismatched(
                format!("the shape {shape}"),
                format!("the stride {stride}"),
            ));
        }
        let modes = shape.leaves().into_iter().zip(stride.leaves());
        Layout::flat(modes.map(|(&extent, &stride)| Mode { extent, stride }))
            .0
            .unflatten(shape)
            .map(Layout)
    }

    /// `_1:_0`, the layout of one element.
    pub(crate) fn unit() -> Layout {
        Layout::fixed(1, 0)
    }

    /// One static mode.
    pub(crate) fn fixed(extent: i64, stride: i64) -> Layout {
        Layout(Tree::Leaf(Mode::fixed(extent, stride)))
    }

    pub(crate) fn flat(modes: impl IntoIterator<Item = Mode>) -> Layout {
        Layout(Tree::flat(modes))
    }

    /// The layout whose top-level modes are `modes`.
    pub(crate) fn from_modes(modes: impl IntoIterator<Item = Layout>) -> Layout {
        Layout(modes.into_iter().map(|mode| mode.0).collect())
    }

    pub(crate) fn shape(&self) -> Shape {
        self.0.map(|mode| mode.extent)
    }

    pub(crate) fn stride(&self) -> Tree<Stride> {
        self.0.map(|mode| mode.stride)
    }

    pub(crate) fn flat_modes(&self) -> Vec<Mode> {
        self.0.leaves().into_iter().copied().collect()
    }

    /// The number of top-level modes.
    pub fn rank(&self) -> usize {
        self.0.rank()
    }

    /// How deep the modes nest; 0 for a bare `extent:stride`.
    pub fn depth(&self) -> usize {
        self.0.depth()
    }

    /// The top-level modes.
    pub fn modes(&self) -> Vec<Layout> {
        self.0.modes().iter().cloned().map(Layout).collect()
    }

    pub(crate) fn get(&self, path: &[usize]) -> Result<Layout> {
        self.0.get(path).cloned().map(Layout)
    }

    /// The number of coordinates.
    pub fn size(&self) -> Result<Int> {
        Int::product(self.0.leaves().into_iter().map(|mode| mode.extent))
    }

    /// One more than the largest offset, counting every stride as positive.
    pub fn cosize(&self) -> Result<Int> {
        self.coshape()?.size()
    }

    pub(crate) fn coshape(&self) -> Result<Shape> {
        let farthest = self.flat_modes().iter().try_fold(Point::ZERO, |sum, mode| {
            let step = mode.stride.with_scale(mode.stride.scale.abs()?);
            sum.plus(&Tree::Leaf(step.times((mode.extent - Int::ONE)?)?))
        })?;
        farthest.coordinates()?.try_map(|&last| last + Int::ONE)
    }

    /// Where a coordinate lands. A `_` counts as 0, and an index past the end runs on in the last
    /// mode.
    pub(crate) fn apply(&self, coord: &Coord) -> Result<Point> {
        let parts = self
            .0
            .split_like(coord)
            .ok_or_else(|| AlgebraError::mismatched(coord, self.shape()))?;
        let mut point = Point::ZERO;
        for (part, index) in parts.leaves() {
            let digits = index_to_coord(index.start(), &part.map(|mode| mode.extent))?;
            for (mode, &digit) in part.leaves().into_iter().zip(digits.leaves()) {
                point = point.plus(&Tree::Leaf(mode.stride.times(digit)?))?;
            }
        }
        Ok(point)
    }

    /// The offset of a 1-D index.
    pub(crate) fn at(&self, index: Int) -> Result<Int> {
        self.apply(&Coord::at(index))?.require_int("an offset")
    }

    pub(crate) fn slice(&self, coord: &Coord) -> Result<Layout> {
        coord.slice(&self.0).map(Layout)
    }

    pub(crate) fn dice(&self, coord: &Coord) -> Result<Layout> {
        coord.dice(&self.0).map(Layout)
    }

    /// Every offset times `factor`.
    pub(crate) fn scaled(&self, factor: Int) -> Result<Layout> {
        self.0.try_map(|mode| Ok(Mode::new(mode.extent, mode.stride.times(factor)?))).map(Layout)
    }

    /// Pads with `_1:_0` modes at the back.
    pub(crate) fn padded_to(&self, rank: usize) -> Result<Layout> {
        self.0.append(rank, &Layout::unit().0).map(Layout)
    }

    /// The coordinate that maps to `offset`, for a compact layout.
    pub(crate) fn coord_of(&self, offset: Int) -> Result<Shape> {
        self.0.try_map(|mode| {
            if mode.extent.is(1) {
                return Ok(Int::ZERO);
            }
            (offset / mode.stride.require_int("idx2crd")?)? % mode.extent
        })
    }

    /// The same as a 1-D index.
    pub(crate) fn index_of(&self, offset: Int) -> Result<Int> {
        super::shape::crd2idx(&self.coord_of(offset)?, &self.shape())
    }

    /// The same with one index for each top-level mode.
    pub(crate) fn flat_coord_of(&self, offset: Int) -> Result<Shape> {
        let indices: Result<Vec<_>> =
            self.modes().iter().map(|mode| mode.index_of(offset)).collect();
        indices.map(Tree::flat_or_leaf)
    }

    /// CuTe goes on with extents of 0 or less. Nothing can be done with those, so they are refused.
    pub(super) fn require_extents(
        self,
        operation: &'static str,
        operand: &Layout,
    ) -> Result<Layout> {
        match self.flat_modes().iter().find(|mode| mode.extent.value() <= 0) {
            Some(mode) => Err(AlgebraError::EmptyExtent {
                operation,
                extent: mode.extent,
                layout: operand.to_string(),
            }),
            None => Ok(self),
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

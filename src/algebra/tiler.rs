//! What stands on the right of a composition, a divide or a product.

use std::fmt;

use super::{Int, Layout, Result, Shape, Tree, make_layout, shape};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TilerMode {
    /// `_`: leaves the mode alone.
    Keep,
    Extent(Int),
    Layout(Layout),
}

impl TilerMode {
    /// The layout that a divide or a product uses; none for `_`.
    pub fn to_layout(&self) -> Result<Option<Layout>> {
        Ok(match self {
            TilerMode::Keep => None,
            TilerMode::Extent(extent) => Some(make_layout(&Tree::Leaf(*extent))?),
            TilerMode::Layout(layout) => Some(layout.clone()),
        })
    }

    /// As in CuTe, `_` is a 0.
    fn shape(&self) -> Shape {
        match self {
            TilerMode::Keep => Tree::Leaf(Int::ZERO),
            TilerMode::Extent(extent) => Tree::Leaf(*extent),
            TilerMode::Layout(layout) => layout.shape(),
        }
    }
}

impl fmt::Display for TilerMode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            TilerMode::Keep => f.write_str("_"),
            TilerMode::Extent(extent) => extent.fmt(f),
            TilerMode::Layout(layout) => layout.fmt(f),
        }
    }
}

/// One layout, which acts on a whole layout, or a tuple of tilers, which acts mode by mode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tiler(pub(crate) Tree<TilerMode>);

impl Tiler {
    /// `_`, which leaves its mode alone.
    pub const KEEP: Tiler = Tiler(Tree::Leaf(TilerMode::Keep));

    /// A tuple of tilers, as CuTe's `make_tile` builds.
    pub fn by_mode(modes: impl IntoIterator<Item = Tiler>) -> Tiler {
        Tiler(modes.into_iter().map(|mode| mode.0).collect())
    }

    pub(crate) fn from_shape(shape: &Shape) -> Tiler {
        Tiler(shape.map(|&extent| TilerMode::Extent(extent)))
    }

    pub(crate) fn as_layout(&self) -> Option<&Layout> {
        match self.0.as_leaf()? {
            TilerMode::Layout(layout) => Some(layout),
            _ => None,
        }
    }

    pub(crate) fn shape(&self) -> Shape {
        let Ok(shape) =
            self.0.try_graft(&mut |mode| Ok::<_, std::convert::Infallible>(mode.shape()));
        shape
    }

    /// Whether tiles cover `shape` with nothing left over.
    pub(crate) fn evenly_divides(&self, shape: &Shape) -> Result<Int> {
        let tiles = match &self.0 {
            Tree::Tuple(modes) if modes.len() > shape.rank() => return Ok(Int::ZERO),
            Tree::Tuple(modes) => {
                let pairs = modes.iter().zip(shape.modes());
                return shape::all(
                    pairs.map(|(tiler, mode)| Tiler(tiler.clone()).evenly_divides(mode)),
                );
            }
            Tree::Leaf(TilerMode::Layout(layout)) => super::ceil_div_by_layout(shape, layout)?,
            Tree::Leaf(mode) => shape::ceil_div(shape, &mode.shape())?,
        };
        Ok(shape::equals(shape.size()?, (self.shape().size()? * tiles.size()?)?))
    }
}

impl From<Layout> for Tiler {
    fn from(layout: Layout) -> Tiler {
        Tiler(Tree::Leaf(TilerMode::Layout(layout)))
    }
}

impl From<Int> for Tiler {
    fn from(extent: Int) -> Tiler {
        Tiler(Tree::Leaf(TilerMode::Extent(extent)))
    }
}

impl fmt::Display for Tiler {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

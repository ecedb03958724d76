//! Coordinates that may leave modes free, and the parts of a tree that they keep or fix.

use std::fmt;

use super::tree::Leaf;
use super::{Int, Result, Shape, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Index {
    At(Int),
    /// `_`: the whole mode.
    All,
}

impl Index {
    /// Where the selection starts.
    pub fn start(self) -> Int {
        match self {
            Index::At(index) => index,
            Index::All => Int::ZERO,
        }
    }
}

impl fmt::Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Index::At(index) => index.fmt(f),
            Index::All => f.write_str("_"),
        }
    }
}

pub(crate) type Coord = Tree<Index>;

impl Tree<Index> {
    pub const ALL: Coord = Tree::Leaf(Index::All);

    pub fn at(index: Int) -> Coord {
        Tree::Leaf(Index::At(index))
    }

    /// `_` for each of `rank` modes, which a slice lifts to the top level. One mode stays whole.
    pub fn all_of(rank: usize) -> Coord {
        Tree::flat_or_leaf(std::iter::repeat_n(Index::All, rank))
    }

    pub fn from_shape(coordinate: &Shape) -> Coord {
        coordinate.map(|&index| Index::At(index))
    }

    pub fn is_slice(&self) -> bool {
        self.leaves().contains(&&Index::All)
    }

    /// The parts of `tree` under a `_`.
    pub fn slice<T: Leaf>(&self, tree: &Tree<T>) -> Result<Tree<T>> {
        self.keep(tree, |index| index == Index::All)
    }

    /// The parts of `tree` under an integer.
    pub fn dice<T: Leaf>(&self, tree: &Tree<T>) -> Result<Tree<T>> {
        self.keep(tree, |index| index != Index::All)
    }

    fn keep<T: Leaf>(&self, tree: &Tree<T>, wanted: fn(Index) -> bool) -> Result<Tree<T>> {
        if self.as_leaf().is_some_and(|&index| wanted(index)) {
            return Ok(tree.clone());
        }
        let parts = tree.parts_under(self)?;
        let kept = parts.leaves().into_iter().filter(|(_, index)| wanted(**index));
        Ok(kept.map(|(part, _)| (*part).clone()).collect())
    }
}

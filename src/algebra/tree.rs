//! The nested tuple behind shapes, strides, coordinates, tilers and layouts, and surgery on it.

use std::fmt::{self, Display};

use super::{AlgebraError, Result};

/// The most nodes that one value may have.
pub(crate) const MAX_NODES: usize = 1 << 16;

/// Refuses, before it is built, a result that could have too many nodes.
pub(super) fn require_room(nodes: usize) -> Result<()> {
    if nodes <= MAX_NODES { Ok(()) } else { Err(AlgebraError::TooManyNodes { limit: MAX_NODES }) }
}

/// A leaf, or a tuple of trees. As in CuTe, a leaf has rank 1 and is its own mode 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Tree<T> {
    Leaf(T),
    Tuple(Vec<Tree<T>>),
}

impl<T> Tree<T> {
    /// A tuple of leaves.
    pub fn flat(leaves: impl IntoIterator<Item = T>) -> Self {
        leaves.into_iter().map(Tree::Leaf).collect()
    }

    /// A tuple of leaves, except that a single leaf stands bare.
    pub fn flat_or_leaf(leaves: impl IntoIterator<Item = T>) -> Self {
        let mut modes: Vec<_> = leaves.into_iter().map(Tree::Leaf).collect();
        if modes.len() == 1 { modes.remove(0) } else { Tree::Tuple(modes) }
    }

    pub fn pair(first: Self, second: Self) -> Self {
        Tree::Tuple(vec![first, second])
    }

    pub fn modes(&self) -> &[Self] {
        match self {
            Tree::Leaf(_) => std::slice::from_ref(self),
            Tree::Tuple(modes) => modes,
        }
    }

    pub fn as_leaf(&self) -> Option<&T> {
        match self {
            Tree::Leaf(leaf) => Some(leaf),
            Tree::Tuple(_) => None,
        }
    }

    pub fn rank(&self) -> usize {
        self.modes().len()
    }

    pub fn depth(&self) -> usize {
        match self {
            Tree::Leaf(_) => 0,
            Tree::Tuple(modes) => 1 + modes.iter().map(Tree::depth).max().unwrap_or(0),
        }
    }

    pub fn node_count(&self) -> usize {
        match self {
            Tree::Leaf(_) => 1,
            Tree::Tuple(modes) => 1 + modes.iter().map(Tree::node_count).sum::<usize>(),
        }
    }

    /// The leaves from left to right.
    pub fn leaves(&self) -> Vec<&T> {
        fn gather<'a, T>(tree: &'a Tree<T>, leaves: &mut Vec<&'a T>) {
            match tree {
                Tree::Leaf(leaf) => leaves.push(leaf),
                Tree::Tuple(modes) => modes.iter().for_each(|mode| gather(mode, leaves)),
            }
        }
        let mut leaves = Vec::new();
        gather(self, &mut leaves);
        leaves
    }

    /// Replaces each leaf, from left to right, by a whole tree.
    pub fn try_graft<U, E>(
        &self,
        graft: &mut impl FnMut(&T) -> std::result::Result<Tree<U>, E>,
    ) -> std::result::Result<Tree<U>, E> {
        match self {
            Tree::Leaf(leaf) => graft(leaf),
            Tree::Tuple(modes) => modes.iter().map(|mode| mode.try_graft(graft)).collect(),
        }
    }

    pub fn try_map<U, E>(
        &self,
        mut change: impl FnMut(&T) -> std::result::Result<U, E>,
    ) -> std::result::Result<Tree<U>, E> {
        self.try_graft(&mut |leaf| change(leaf).map(Tree::Leaf))
    }

    pub fn map<U>(&self, mut change: impl FnMut(&T) -> U) -> Tree<U> {
        let Ok(tree) = self.try_map(|leaf| Ok::<_, std::convert::Infallible>(change(leaf)));
        tree
    }

    /// Whether both trees nest in the same way.
    pub fn congruent<U>(&self, other: &Tree<U>) -> bool {
        self.map(|_| ()) == other.map(|_| ())
    }

    /// Pairs each leaf of `guide` with the part of `self` in the same place.
    pub fn split_like<'a, G>(&'a self, guide: &'a Tree<G>) -> Option<Tree<(&'a Self, &'a G)>> {
        match (self, guide) {
            (_, Tree::Leaf(leaf)) => Some(Tree::Leaf((self, leaf))),
            (Tree::Tuple(parts), Tree::Tuple(guides)) if parts.len() == guides.len() => {
                parts.iter().zip(guides).map(|(part, guide)| part.split_like(guide)).collect()
            }
            _ => None,
        }
    }
}

/// How a tree of these leaves is written, for printing and for error messages.
pub(crate) trait Leaf: Clone {
    fn write(tree: &Tree<Self>, f: &mut fmt::Formatter) -> fmt::Result;
}

impl<T: Clone + Display> Leaf for T {
    fn write(tree: &Tree<T>, f: &mut fmt::Formatter) -> fmt::Result {
        match tree {
            Tree::Leaf(leaf) => leaf.fmt(f),
            Tree::Tuple(modes) => {
                f.write_str("(")?;
                for (i, mode) in modes.iter().enumerate() {
                    write!(f, "{}{mode}", if i == 0 { "" } else { "," })?;
                }
                f.write_str(")")
            }
        }
    }
}

impl<T: Leaf> Display for Tree<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        T::write(self, f)
    }
}

impl<T> FromIterator<Tree<T>> for Tree<T> {
    fn from_iter<I: IntoIterator<Item = Tree<T>>>(modes: I) -> Self {
        Tree::Tuple(modes.into_iter().collect())
    }
}

/// Surgery on modes, under CuTe's names.
impl<T: Leaf> Tree<T> {
    pub fn mode(&self, index: usize) -> Result<&Self> {
        self.modes().get(index).ok_or_else(|| AlgebraError::NoSuchMode {
            index,
            rank: self.rank(),
            operand: self.to_string(),
        })
    }

    pub fn get(&self, path: &[usize]) -> Result<&Self> {
        path.iter().try_fold(self, |tree, &index| tree.mode(index))
    }

    /// [`Self::split_like`], for a `guide` that must fit.
    pub fn parts_under<'a, G: Leaf>(
        &'a self,
        guide: &'a Tree<G>,
    ) -> Result<Tree<(&'a Self, &'a G)>> {
        self.split_like(guide).ok_or_else(|| AlgebraError::mismatched(guide, self))
    }

    /// Gathers the (tile, rest) pair under each leaf of `tiler` into (all tiles, all rests). Modes
    /// that the tiler lacks go with the rests.
    pub fn gather_pairs<G: Leaf>(&self, tiler: &Tree<G>) -> Result<[Self; 2]> {
        match (self, tiler) {
            (Tree::Tuple(pair), Tree::Leaf(_)) if pair.len() == 2 => {
                Ok([pair[0].clone(), pair[1].clone()])
            }
            (Tree::Tuple(modes), Tree::Tuple(tilers)) if tilers.len() <= modes.len() => {
                let (mut tiles, mut rests) = (Vec::new(), Vec::new());
                for (mode, tiler) in modes.iter().zip(tilers) {
                    let [tile, rest] = mode.gather_pairs(tiler)?;
                    tiles.push(tile);
                    rests.push(rest);
                }
                rests.extend_from_slice(&modes[tilers.len()..]);
                Ok([Tree::Tuple(tiles), Tree::Tuple(rests)])
            }
            _ => Err(AlgebraError::mismatched(
                self,
                format!("a (tile, rest) pair for the tiler {tiler}"),
            )),
        }
    }

    pub fn flatten(&self) -> Self {
        match self {
            Tree::Leaf(_) => self.clone(),
            Tree::Tuple(_) => Tree::flat(self.leaves().into_iter().cloned()),
        }
    }

    /// Regroups the top-level modes into the nesting of `profile`.
    pub fn unflatten<P: Leaf>(&self, profile: &Tree<P>) -> Result<Self> {
        let mut modes = self.modes().iter();
        match (profile.try_graft(&mut |_| modes.next().cloned().ok_or(())), modes.next()) {
            (Ok(tree), None) => Ok(tree),
            _ => Err(AlgebraError::mismatched(self, profile)),
        }
    }

    pub fn bad_range(&self, begin: usize, end: usize) -> AlgebraError {
        AlgebraError::BadRange { begin, end, rank: self.rank(), operand: self.to_string() }
    }

    pub fn take(&self, begin: usize, end: usize) -> Result<Self> {
        let modes = self.modes().get(begin..end).ok_or_else(|| self.bad_range(begin, end))?;
        Ok(Tree::Tuple(modes.to_vec()))
    }

    pub fn select(&self, indices: &[usize]) -> Result<Self> {
        require_room(indices.len() * self.modes().iter().map(Tree::node_count).max().unwrap_or(0))?;
        indices.iter().map(|&index| self.mode(index).cloned()).collect()
    }

    pub fn group(&self, begin: usize, end: usize) -> Result<Self> {
        let grouped = self.take(begin, end)?;
        let mut modes = self.modes().to_vec();
        modes.splice(begin..end, (begin < end).then_some(grouped));
        Ok(Tree::Tuple(modes))
    }

    pub fn replace(&self, index: usize, with: Self) -> Result<Self> {
        self.mode(index)?;
        let Tree::Tuple(modes) = self else { return Ok(with) };
        let mut modes = modes.clone();
        modes[index] = with;
        Ok(Tree::Tuple(modes))
    }

    /// Adds copies of `filler` at the back until the rank is `rank`.
    pub fn append(&self, rank: usize, filler: &Self) -> Result<Self> {
        self.pad(rank, filler, self.rank())
    }

    /// Adds copies of `filler` at the front until the rank is `rank`.
    pub fn prepend(&self, rank: usize, filler: &Self) -> Result<Self> {
        self.pad(rank, filler, 0)
    }

    fn pad(&self, target: usize, filler: &Self, position: usize) -> Result<Self> {
        let rank = self.rank();
        match target.checked_sub(rank) {
            None => Err(AlgebraError::PadBelowRank { target, rank, operand: self.to_string() }),
            Some(0) => Ok(self.clone()),
            Some(missing) => {
                require_room(missing.saturating_mul(filler.node_count()))?;
                let mut modes = self.modes().to_vec();
                modes.splice(position..position, std::iter::repeat_n(filler.clone(), missing));
                Ok(Tree::Tuple(modes))
            }
        }
    }

    /// Transposes the top two levels: `((a,b),(x,y))` becomes `((a,x),(b,y))`.
    pub fn zip(&self) -> Result<Self> {
        let Tree::Tuple(rows) = self else { return Ok(self.clone()) };
        let Some(first @ Tree::Tuple(columns)) = rows.first() else {
            return Ok(Tree::Tuple(vec![self.clone()]));
        };
        if let Some(odd) =
            rows.iter().find(|row| row.as_leaf().is_some() || row.rank() != columns.len())
        {
            return Err(AlgebraError::mismatched(first, odd));
        }
        let column = |index: usize| rows.iter().map(|row| row.modes()[index].clone()).collect();
        Ok((0..columns.len()).map(column).collect())
    }
}

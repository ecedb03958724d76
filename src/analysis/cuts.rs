//! How a tiler cuts the modes of a layout, and where the pieces lie in the index of a result.

use crate::algebra::{AnyLayout, Layout, OffsetMap, TilerMode, Tree};

pub(super) fn size(layout: &Layout) -> Option<i64> {
    layout.size().ok().map(|size| size.value()).filter(|&size| size > 0)
}

/// How a result orders each mode's place in the tile, and its choice of tile.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    /// (place 0, choice 0, place 1, choice 1, ...)
    Paired,
    /// (choice 0, place 0, choice 1, place 1, ...)
    Raked,
    /// (place 0, place 1, ..., choice 0, choice 1, ...)
    Gathered,
}

/// A mode of the first operand, with what the tiler says of it.
pub(super) enum Paired {
    With(Layout),
    /// By `_`.
    Kept,
    /// The tiler has fewer modes.
    Left,
}

pub(super) fn paired(layout: &Layout, tiler: &Tree<TilerMode>) -> Option<Vec<(Layout, Paired)>> {
    let tilers = match tiler {
        Tree::Leaf(mode) => {
            let pair = mode.to_layout().ok()?.map_or(Paired::Kept, Paired::With);
            return Some(vec![(layout.clone(), pair)]);
        }
        Tree::Tuple(tilers) => tilers,
    };
    let mut pairs = Vec::new();
    for (number, mode) in layout.modes().into_iter().enumerate() {
        match tilers.get(number) {
            Some(tiler) => pairs.extend(paired(&mode, tiler)?),
            None => pairs.push((mode, Paired::Left)),
        }
    }
    Some(pairs)
}

/// How one mode of the first operand appears in the result.
#[derive(Clone)]
pub(super) struct Cut {
    pub places: i64,
    pub choices: i64,
    /// Whether its choices are different tiles. A product does not repeat the modes that it leaves.
    pub is_counted: bool,
}

/// The digits of a result's 1-D index.
#[derive(Clone)]
pub(super) struct Cuts(pub Vec<Cut>, Order);

impl Cut {
    pub fn new(places: i64, choices: i64) -> Cut {
        Cut { places, choices, is_counted: true }
    }

    /// A mode under `_`. Gathering takes its two halves for a place and a choice.
    pub fn kept(mode: &Layout, order: Order) -> Option<Cut> {
        let places = size(&mode.modes()[0]).filter(|_| order == Order::Gathered).or(size(mode))?;
        Some(Cut::new(places, size(mode)? / places))
    }
}

impl Cuts {
    /// Nothing, unless they account for the whole result.
    pub fn of(cuts: Vec<Cut>, order: Order, result: &AnyLayout) -> Option<Cuts> {
        let mut extents = cuts.iter().flat_map(|cut| [cut.places, cut.choices]);
        (extents.try_fold(1, i64::checked_mul) == size(result.domain().ok()?))
            .then_some(Cuts(cuts, order))
    }

    /// The place and the choice in each mode.
    fn split(&self, mut index: i64) -> Vec<[i64; 2]> {
        let modes = 0..self.0.len();
        let digits: Vec<_> = match self.1 {
            Order::Paired => modes.flat_map(|mode| [(mode, 0), (mode, 1)]).collect(),
            Order::Raked => modes.flat_map(|mode| [(mode, 1), (mode, 0)]).collect(),
            Order::Gathered => {
                (0..2).flat_map(|half| modes.clone().map(move |it| (it, half))).collect()
            }
        };
        let mut split = vec![[0; 2]; self.0.len()];
        for (mode, half) in digits {
            let extent = [self.0[mode].places, self.0[mode].choices][half];
            (split[mode][half], index) = (index % extent, index / extent);
        }
        split
    }

    pub fn tile(&self, index: i64) -> i64 {
        let counted = self.0.iter().zip(self.split(index)).filter(|(cut, _)| cut.is_counted);
        counted.rev().fold(0, |tile, (cut, [_, choice])| tile * cut.choices + choice)
    }

    /// How many tiles the first `modes` make.
    pub fn count(&self, modes: usize) -> i64 {
        self.0[..modes].iter().filter(|cut| cut.is_counted).map(|cut| cut.choices).product()
    }

    /// The index of the operand that an index of the result reads, if it lies inside. Each mode has
    /// its size, and a map from (place, choice) to its own index.
    pub fn source(&self, modes: &[(i64, OffsetMap)], index: i64) -> Option<i64> {
        let digits = self.0.iter().zip(self.split(index)).zip(modes);
        digits.rev().try_fold(0, |source, ((cut, [place, choice]), (size, indices))| {
            let own = indices.at(place + cut.places * choice);
            (0..*size).contains(&own).then(|| source * size + own)
        })
    }
}

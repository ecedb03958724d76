//! Strides, which may point along an axis of a coordinate space, and the sums that they make.

use std::fmt;

use super::{AlgebraError, Int, Result, Shape, Tree};

const MAX_BASIS_DEPTH: usize = 15;

/// The path to one axis of a nested coordinate, outermost first. Empty for an ordinary stride.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Basis {
    depth: u8,
    path: [u8; MAX_BASIS_DEPTH],
}

impl Basis {
    pub fn new(path: &[usize]) -> Result<Basis> {
        let too_large =
            || AlgebraError::undefined("a basis", "paths over 15 deep or modes past 255");
        let mut basis = Basis::default();
        for &mode in path {
            let slot = basis.path.get_mut(usize::from(basis.depth)).ok_or_else(too_large)?;
            *slot = u8::try_from(mode).map_err(|_| too_large())?;
            basis.depth += 1;
        }
        Ok(basis)
    }

    pub fn path(&self) -> Vec<usize> {
        self.path[..usize::from(self.depth)].iter().map(|&mode| usize::from(mode)).collect()
    }
}

/// An integer, or a multiple of a basis vector such as `_4@1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stride {
    pub scale: Int,
    pub basis: Basis,
}

impl Stride {
    /// The stride as a number, unless it has a basis.
    pub fn as_int(self) -> Option<Int> {
        (self.basis.depth == 0).then_some(self.scale)
    }

    pub fn require_int(self, operation: &'static str) -> Result<Int> {
        self.as_int()
            .ok_or_else(|| AlgebraError::undefined(operation, format!("the basis stride {self}")))
    }

    /// Whether this is the static number `value`.
    pub fn is(self, value: i64) -> bool {
        self == Int::fixed(value).into()
    }

    pub fn with_scale(self, scale: Int) -> Stride {
        Stride { scale, ..self }
    }

    pub fn times(self, factor: Int) -> Result<Stride> {
        Ok(self.with_scale((self.scale * factor)?))
    }

    /// The same vector written out as a tuple: `_4@1` is `(_0,_4)`.
    fn expand(self) -> Shape {
        self.basis.path().into_iter().rev().fold(Tree::Leaf(self.scale), |inner, mode| {
            std::iter::repeat_n(Tree::Leaf(Int::ZERO), mode).chain([inner]).collect()
        })
    }
}

impl From<Int> for Stride {
    fn from(scale: Int) -> Stride {
        Stride { scale, basis: Basis::default() }
    }
}

impl fmt::Display for Stride {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.scale)?;
        self.basis.path().iter().rev().try_for_each(|mode| write!(f, "@{mode}"))
    }
}

/// What a layout maps to: an offset, or with basis strides a vector or a whole coordinate.
pub(crate) type Point = Tree<Stride>;

impl Tree<Stride> {
    pub const ZERO: Point = Tree::Leaf(Stride {
        scale: Int::ZERO,
        basis: Basis { depth: 0, path: [0; MAX_BASIS_DEPTH] },
    });

    pub fn from_int(offset: Int) -> Point {
        Tree::Leaf(offset.into())
    }

    pub fn as_int(&self) -> Option<Int> {
        self.as_leaf()?.as_int()
    }

    pub fn require_int(&self, operation: &'static str) -> Result<Int> {
        self.as_int()
            .ok_or_else(|| AlgebraError::undefined(operation, format!("the coordinate {self}")))
    }

    /// The point with every basis vector written out.
    pub fn coordinates(&self) -> Shape {
        let Ok(expanded) =
            self.try_graft(&mut |stride| Ok::<_, std::convert::Infallible>(stride.expand()));
        expanded
    }

    /// A static zero leaves a basis vector as it is. Any other sum of vectors is a tuple.
    pub fn plus(&self, other: &Point) -> Result<Point> {
        match (self, other) {
            (Tree::Leaf(zero), point) | (point, Tree::Leaf(zero)) if zero.is(0) => {
                Ok(point.clone())
            }
            _ => Ok(add(&self.coordinates(), &other.coordinates())?.map(|&value| value.into())),
        }
    }
}

fn add(left: &Shape, right: &Shape) -> Result<Shape> {
    match (left, right) {
        (Tree::Leaf(left), Tree::Leaf(right)) => (*left + *right).map(Tree::Leaf),
        (Tree::Tuple(left), Tree::Tuple(right)) => {
            let zero = Tree::Leaf(Int::ZERO);
            let sum = |axis: usize| {
                add(left.get(axis).unwrap_or(&zero), right.get(axis).unwrap_or(&zero))
            };
            (0..left.len().max(right.len())).map(sum).collect()
        }
        (Tree::Leaf(zero), tuple) | (tuple, Tree::Leaf(zero)) if zero.is(0) => Ok(tuple.clone()),
        _ => Err(AlgebraError::undefined(
            "addition",
            format!("{left} and {right}, a number and a coordinate"),
        )),
    }
}

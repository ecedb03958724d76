//! Strides, which may point along an axis of a coordinate space, and the sums that they make.

use std::fmt;

use super::{AlgebraError, Int, Result, Shape, Tree};

const MAX_BASIS_DEPTH: usize = 13;

/// The path to one axis of a nested coordinate, outermost first. Empty for an ordinary stride.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Basis {
    depth: u8,
    path: [u8; MAX_BASIS_DEPTH],
    /// How many steps make one along the axis: 4 in `_1/_4@0`.
    denominator: u16,
}

impl Basis {
    const NONE: Basis = Basis { depth: 0, path: [0; MAX_BASIS_DEPTH], denominator: 1 };

    pub fn new(path: &[usize]) -> Result<Basis> {
        let too_large =
            || AlgebraError::undefined("a basis", "paths over 13 deep or modes past 255");
        let mut basis = Basis::NONE;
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

/// An integer, or a multiple of a basis vector such as `_4@1`. A static one may be a fraction in
/// lowest terms, of which `scale` is the numerator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stride {
    pub scale: Int,
    pub basis: Basis,
}

impl Stride {
    /// The stride as a number, unless it has a basis or is a fraction.
    pub fn as_int(self) -> Option<Int> {
        (self.basis == Basis::NONE).then_some(self.scale)
    }

    pub fn denominator(self) -> i64 {
        self.basis.denominator.into()
    }

    pub fn is_fraction(self) -> bool {
        self.basis.denominator > 1
    }

    /// The multiple of its basis vector, unless that is a fraction.
    pub fn whole_scale(self, operation: &'static str) -> Result<Int> {
        if self.is_fraction() {
            return Err(AlgebraError::undefined(operation, format!("the fraction {self}")));
        }
        Ok(self.scale)
    }

    /// The same multiple of another basis vector.
    pub fn along(self, basis: Basis) -> Stride {
        Stride { basis: Basis { denominator: self.basis.denominator, ..basis }, ..self }
    }

    /// One step along its axis.
    pub fn unit(self) -> Stride {
        Stride::from(Int::ONE).along(self.basis)
    }

    /// Exact if the stride is static. A run-time one is rounded towards 0, as in CuTe.
    pub fn over(self, divisor: i64) -> Result<Stride> {
        let below = (Int::fixed(divisor) * Int::fixed(self.denominator()))?;
        let quotient = (self.scale / below)?;
        if !self.scale.is_static() {
            return Ok(self.unit().with_scale(quotient));
        }
        let common = (self.scale.abs()?.gcd(below.abs()?) * below.signum())?;
        let denominator = u16::try_from((below / common)?.value())
            .map_err(|_| AlgebraError::undefined("a fraction", "denominators over 65535"))?;
        Ok(Stride { scale: (self.scale / common)?, basis: Basis { denominator, ..self.basis } })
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
        let product = self.with_scale((self.scale * factor)?);
        if self.is_fraction() { product.over(1) } else { Ok(product) }
    }

    /// The same vector written out as a tuple: `_4@1` is `(_0,_4)`.
    fn expand(self) -> Point {
        let number = Tree::Leaf(self.along(Basis::NONE));
        self.basis.path().into_iter().rev().fold(number, |inner, mode| {
            std::iter::repeat_n(Point::ZERO, mode).chain([inner]).collect()
        })
    }
}

impl From<Int> for Stride {
    fn from(scale: Int) -> Stride {
        Stride { scale, basis: Basis::NONE }
    }
}

impl fmt::Display for Stride {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.scale)?;
        if self.is_fraction() {
            write!(f, "/{}", Int::fixed(self.denominator()))?;
        }
        self.basis.path().iter().rev().try_for_each(|mode| write!(f, "@{mode}"))
    }
}

/// What a layout maps to: an offset, or with basis strides a vector or a whole coordinate.
pub(crate) type Point = Tree<Stride>;

impl Tree<Stride> {
    pub const ZERO: Point = Tree::Leaf(Stride { scale: Int::ZERO, basis: Basis::NONE });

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
    pub fn expanded(&self) -> Point {
        let Ok(expanded) =
            self.try_graft(&mut |stride| Ok::<_, std::convert::Infallible>(stride.expand()));
        expanded
    }

    /// The same as whole numbers.
    pub fn coordinates(&self) -> Result<Shape> {
        self.expanded().try_map(|part| part.whole_scale("a coordinate"))
    }

    /// A static zero leaves a basis vector as it is. Any other sum of vectors is a tuple.
    pub fn plus(&self, other: &Point) -> Result<Point> {
        match (self, other) {
            (Tree::Leaf(zero), point) | (point, Tree::Leaf(zero)) if zero.is(0) => {
                Ok(point.clone())
            }
            _ => add(&self.expanded(), &other.expanded()),
        }
    }
}

fn add_numbers(left: Stride, right: Stride) -> Result<Stride> {
    if let Some((left, right)) = left.as_int().zip(right.as_int()) {
        return (left + right).map(Stride::from);
    }
    let above = |own: Stride, other: Stride| {
        Int::fixed(own.scale.require_static("a sum with a fraction")?)
            * Int::fixed(other.denominator())
    };
    let sum = Stride::from((above(left, right)? + above(right, left)?)?);
    sum.over(left.denominator() * right.denominator())
}

fn add(left: &Point, right: &Point) -> Result<Point> {
    match (left, right) {
        (Tree::Leaf(left), Tree::Leaf(right)) => add_numbers(*left, *right).map(Tree::Leaf),
        (Tree::Tuple(left), Tree::Tuple(right)) => {
            let zero = Point::ZERO;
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

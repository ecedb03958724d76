//! Arithmetic on shapes, and between an index and its coordinate in a shape.

use super::{AlgebraError, Int, Result, Tree};

/// A nested tuple of integers.
pub(crate) type Shape = Tree<Int>;

impl Tree<Int> {
    /// A flat shape of static extents.
    pub fn fixed(extents: &[i64]) -> Shape {
        Tree::flat(extents.iter().copied().map(Int::fixed))
    }

    pub fn size(&self) -> Result<Int> {
        Int::product(self.leaves().into_iter().copied())
    }

    pub fn is_static(&self) -> bool {
        self.leaves().iter().all(|extent| extent.is_static())
    }

    /// The size of each top-level mode.
    pub fn product_each(&self) -> Result<Shape> {
        self.modes().iter().map(|mode| mode.size().map(Tree::Leaf)).collect()
    }

    /// Flattens, and multiplies together neighbours that have the same mark.
    pub fn coalesce(&self) -> Result<Shape> {
        let leaves = self.leaves();
        let runs = leaves.chunk_by(|left, right| left.is_static() == right.is_static());
        let products = runs.map(|run| Int::product(run.iter().map(|extent| **extent)));
        Ok(Tree::flat_or_leaf(products.collect::<Result<Vec<_>>>()?))
    }
}

/// Divides mode by mode. A lone divisor is used up from the left, and a lone dividend is divided
/// by the whole divisor.
fn divide(
    dividend: &Shape,
    divisor: &Shape,
    quotient: fn(Int, Int) -> Result<Int>,
) -> Result<Shape> {
    match (dividend, divisor) {
        (Tree::Leaf(extent), _) => quotient(*extent, divisor.size()?).map(Tree::Leaf),
        (Tree::Tuple(modes), Tree::Leaf(divisor)) => {
            let mut left_over = *divisor;
            let divide_mode = |mode: &Shape| {
                let divided = divide(mode, &Tree::Leaf(left_over), quotient)?;
                left_over = quotient(left_over, mode.size()?)?;
                Ok(divided)
            };
            modes.iter().map(divide_mode).collect()
        }
        (Tree::Tuple(modes), Tree::Tuple(divisors)) if divisors.len() <= modes.len() => {
            let one = Tree::Leaf(Int::ONE);
            let divisors = divisors.iter().chain(std::iter::repeat(&one));
            modes
                .iter()
                .zip(divisors)
                .map(|(mode, divisor)| divide(mode, divisor, quotient))
                .collect()
        }
        _ => Err(AlgebraError::mismatched(dividend, divisor)),
    }
}

pub(crate) fn ceil_div(dividend: &Shape, divisor: &Shape) -> Result<Shape> {
    divide(dividend, divisor, Int::ceil_div)
}

/// Like [`ceil_div`], but ranks must match, and of two static extents one must divide the other.
pub(crate) fn shape_div(dividend: &Shape, divisor: &Shape) -> Result<Shape> {
    fn same_ranks(left: &Shape, right: &Shape) -> bool {
        let (Tree::Tuple(left), Tree::Tuple(right)) = (left, right) else { return true };
        left.len() == right.len()
            && left.iter().zip(right).all(|(left, right)| same_ranks(left, right))
    }
    if !same_ranks(dividend, divisor) {
        return Err(AlgebraError::mismatched(dividend, divisor));
    }
    divide(dividend, divisor, |left, right| {
        if left.is_static() && right.is_static() && !(left % right)?.is(0) && !(right % left)?.is(0)
        {
            return Err(AlgebraError::ShapeDivision { left, right });
        }
        left.ceil_div(right)
    })
}

/// The conjunction of truth values: one static falsehood makes it static.
pub(crate) fn all(truths: impl IntoIterator<Item = Result<Int>>) -> Result<Int> {
    truths.into_iter().try_fold(Int::ONE, |all, truth| Ok(all & truth?))
}

pub(crate) fn equals(left: Int, right: Int) -> Int {
    left.joined(right, i64::from(left.value() == right.value()))
}

/// Whether every coordinate of `coarse` is also one of `fine`.
pub(crate) fn compatible(coarse: &Shape, fine: &Shape) -> Result<Int> {
    match (coarse, fine) {
        (Tree::Leaf(extent), _) => Ok(equals(*extent, fine.size()?)),
        (Tree::Tuple(coarse), Tree::Tuple(fine)) if coarse.len() == fine.len() => {
            all(coarse.iter().zip(fine).map(|(coarse, fine)| compatible(coarse, fine)))
        }
        _ => Ok(Int::ZERO),
    }
}

/// The coordinate of `index` with the leftmost mode fastest. The last mode takes any excess.
pub(crate) fn index_to_coord(index: Int, shape: &Shape) -> Result<Shape> {
    let Tree::Tuple(modes) = shape else { return Ok(Tree::Leaf(index)) };
    let mut rest = index;
    let coordinate = |(position, mode): (usize, &Shape)| {
        if position + 1 == modes.len() {
            return index_to_coord(rest, mode);
        }
        let size = mode.size()?;
        let within = (rest % size)?;
        rest = (rest / size)?;
        index_to_coord(within, mode)
    };
    modes.iter().enumerate().map(coordinate).collect()
}

/// Refines a coordinate until it nests as `shape` does.
pub(crate) fn idx2crd(coord: &Shape, shape: &Shape) -> Result<Shape> {
    let parts = shape.parts_under(coord)?;
    parts.try_graft(&mut |(part, index)| index_to_coord(**index, part))
}

/// The 1-D index of a coordinate.
pub(crate) fn crd2idx(coord: &Shape, shape: &Shape) -> Result<Int> {
    let parts = shape.parts_under(coord)?;
    let mut from_slowest = parts.leaves().into_iter().rev();
    from_slowest.try_fold(Int::ZERO, |slower, (part, index)| **index + (part.size()? * slower)?)
}

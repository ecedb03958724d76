//! Functions that take tuples apart, renest them, or walk two of them together.

use super::queries::shape_of;
use crate::algebra::{self, AlgebraError, Int, Layout, Order, Point, Shape, Tree, shape};
use crate::library::call::Call;
use crate::library::registry::Function;
use crate::library::{Result, Value, operators};
use crate::source::Diagnostic;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("front(tuple)", "The first leaf, at any depth.", "front(((2,3),4))", |call| {
        end_leaf(&tree(call, 0)?, <[_]>::first)
    }),
    Function::new("back(tuple)", "The last leaf, at any depth.", "back((2,(3,4)))", |call| {
        end_leaf(&tree(call, 0)?, <[_]>::last)
    }),
    Function::new(
        "replace_front(tuple, x)",
        "Puts x in place of the first mode.",
        "replace_front(((2,3),4), 8)",
        |call| Ok(tree(call, 0)?.replace(0, tree(call, 1)?)?.into()),
    ),
    Function::new(
        "replace_back(tuple, x)",
        "Puts x in place of the last mode.",
        "replace_back((2,(3,4)), 8)",
        |call| {
            let whole = tree(call, 0)?;
            Ok(whole.replace(whole.rank().saturating_sub(1), tree(call, 1)?)?.into())
        },
    ),
    Function::new("wrap(x)", "A tuple of x, unless x is a tuple.", "wrap(4)", |call| {
        Ok(Tree::Tuple(tree(call, 0)?.modes().to_vec()).into())
    }),
    Function::new(
        "unwrap(tuple)",
        "Strips tuples of one mode from the outside.",
        "unwrap(make_shape(make_shape(2, 3)))",
        |call| {
            let mut inner = &tree(call, 0)?;
            while let Tree::Tuple(modes) = inner
                && let [only] = &modes[..]
            {
                inner = only;
            }
            Ok(Value::from_tree(inner))
        },
    ),
    Function::new(
        "flatten_to_tuple(tuple)",
        "The leaves, as a tuple even if there is one.",
        "flatten_to_tuple((2,(3,4)))",
        |call| Ok(Value::Tuple(tree(call, 0)?.leaves().into_iter().cloned().collect())),
    ),
    Function::new("tuple_repeat<N>(x)", "A tuple of N copies.", "tuple_repeat<1>(8)", |call| {
        Ok(Tree::Tuple(Vec::new()).append(call.template(0)?, &tree(call, 0)?)?.into())
    }),
    Function::new(
        "find(tuple, x)",
        "The first mode that equals x, or else the rank. Each comparison must be static.",
        "find((4,1,8), 1)",
        |call| {
            let (whole, wanted) = (tree(call, 0)?, call.arg(1)?);
            let equals = |mode| -> Result<i64> {
                let truth = operators::binary("==", &Value::from_tree(mode), &wanted)?;
                Ok(truth.to::<Int>()?.require_static("a comparison in find")?)
            };
            let truths = whole.modes().iter().map(equals).collect::<Result<Vec<_>>>()?;
            Ok(Int::fixed(truths.iter().take_while(|truth| **truth == 0).count() as i64).into())
        },
    ),
    Function::new(
        "zip2_by(tuple, guide)",
        "Splits the pair that stands at each leaf of `guide`: (the firsts, the seconds and any \
         further modes).",
        "zip2_by(((2,3),(4,5),6), (1,1))",
        |call| Ok(Tree::from_iter(tree(call, 0)?.gather_pairs(&tree(call, 1)?)?).into()),
    ),
    Function::new(
        "tile_unzip(layout, tiler)",
        "The same for a layout. It turns a `logical_divide` into a `zipped_divide`.",
        "tile_unzip(logical_divide((8,6):(1,8), (4,2)), (4,2))",
        |call| {
            let guide = tree(call, 1)?;
            super::lifted(call, |layout| {
                Ok(Layout::from_modes(layout.0.gather_pairs(&guide)?.map(Layout)))
            })
        },
    ),
    Function::new(
        "inner_product(a, b)",
        "The sum of the products of matching leaves.",
        "inner_product((2,(3,4)), (1,(10,100)))",
        |call| inner_product(&tree(call, 0)?, &tree(call, 1)?),
    ),
    Function::new(
        "elem_scale(a, b)",
        "Multiplies each leaf of a by the size of what stands there in b.",
        "elem_scale((2,3), (4,(5,6)))",
        |call| {
            let (leaves, factors): (Point, Shape) = (call.arg(0)?, call.arg(1)?);
            Ok(factors
                .parts_under(&leaves)?
                .try_map(|(part, leaf)| leaf.times(part.size()?))?
                .into())
        },
    ),
    Function::new(
        "crd2crd(coord, from, to)",
        "The coordinate with the same index in another shape, mode by mode where all three have modes.",
        "crd2crd((4,2), (6,4), ((2,3),(2,2)))",
        |call| Ok(recoordinate(&call.arg(0)?, &call.arg(1)?, &call.arg(2)?)?.into()),
    ),
    Function::new(
        "compact_major<order>(shape, first?)",
        "The strides of the column-major or the row-major layout, of which the least is `first`.",
        "compact_major<LayoutRight>((4,8), 2)",
        |call| match call.template(0)? {
            Order::Ranked(_) => {
                Err(call.template::<Value>(0)?.mismatch("LayoutLeft or LayoutRight"))
            }
            order => compact_strides(call, &order),
        },
    ),
    Function::new(
        "compact_order(shape, order)",
        "The strides of `make_ordered_layout`.",
        "compact_order((2,4,7), (2,0,1))",
        |call| {
            Ok(algebra::make_ordered_layout(&shape_of(call, 0)?, &call.arg(1)?)?.stride().into())
        },
    ),
    Function::new(
        "make_basis_like(shape)",
        "The unit stride along each leaf's own axis.",
        "make_basis_like((2,(3,4)))",
        |call| {
            // Of a layout, a mode of size 1 would have the stride 0.
            let shape = tree(call, 0)?.map(|_| Int::runtime(2));
            Ok(algebra::make_identity_layout(&shape)?.stride().into())
        },
    ),
    Function::new(
        "basis_get(basis, tuple)",
        "The mode that a basis stride points along. An integer gives the whole.",
        "basis_get(E<1,0>{}, make_shape(4, make_shape(5, 2)))",
        |call| match call.arg(0)? {
            Value::Basis(stride) => Ok(Value::from_tree(tree(call, 1)?.get(&stride.basis.path())?)),
            _ => call.arg(1),
        },
    ),
    Function::new(
        "basis_value(basis)",
        "A basis stride's multiple.",
        "basis_value(_3{} * E<1>{})",
        |call| match call.arg(0)? {
            Value::Basis(stride) => Ok(stride.along(algebra::Basis::new(&[])?).into()),
            other => Ok(other),
        },
    ),
    Function::new(
        "as_arithmetic_tuple(x)",
        "Writes each basis stride out as a tuple. Such tuples add and subtract mode by mode.",
        "as_arithmetic_tuple(_4{} * E<1>{})",
        |call| Ok(call.arg::<Point>(0)?.expanded().into()),
    ),
    Function::new(
        "coprofile<modes...>(layout)",
        "Zeros that nest as the layout's results do.",
        "coprofile(make_identity_layout((4,(2,3))))",
        |call| {
            let modes = call.arg::<Layout>(0)?.get(&call.path()?)?.flat_modes();
            let mut strides = modes.iter().map(|mode| Tree::Leaf(mode.stride));
            let sum = strides.try_fold(Point::ZERO, |sum, stride| sum.plus(&stride))?;
            Ok(sum.expanded().map(|_| Int::ZERO).into())
        },
    ),
];

fn tree(call: &Call, position: usize) -> Result<Tree<Value>> {
    Ok(call.arg::<Value>(position)?.to_tree())
}

fn end_leaf(
    mut inner: &Tree<Value>,
    end: fn(&[Tree<Value>]) -> Option<&Tree<Value>>,
) -> Result<Value> {
    while let Tree::Tuple(modes) = inner {
        inner = end(modes).ok_or_else(|| Diagnostic::new("an empty tuple has no leaf"))?;
    }
    Ok(Value::from_tree(inner))
}

fn inner_product(left: &Tree<Value>, right: &Tree<Value>) -> Result<Value> {
    if !left.congruent(right) {
        return Err(AlgebraError::mismatched(left, right).into());
    }
    let mut pairs = left.leaves().into_iter().zip(right.leaves());
    let add = |sum: Point, (a, b)| Ok(sum.plus(&operators::binary("*", a, b)?.to()?)?);
    pairs.try_fold(Point::ZERO, add).map(Value::from)
}

fn recoordinate(coord: &Shape, from: &Shape, to: &Shape) -> algebra::Result<Shape> {
    let (Tree::Tuple(coords), Tree::Tuple(olds), Tree::Tuple(news)) = (coord, from, to) else {
        return shape::index_to_coord(shape::crd2idx(coord, from)?, to);
    };
    if let Some(other) = [from, to].into_iter().find(|shape| shape.rank() != coords.len()) {
        return Err(AlgebraError::mismatched(coord, other));
    }
    coords.iter().zip(olds).zip(news).map(|((at, old), new)| recoordinate(at, old, new)).collect()
}

/// The second argument, if any, gives the least stride of the whole or of each mode.
pub(super) fn compact_strides(call: &Call, order: &Order) -> Result<Value> {
    let shape = super::construct::extents(call)?;
    let firsts = call.optional(1)?.unwrap_or(Point::from_int(Int::ONE));
    let strides = shape.parts_under(&firsts)?.try_graft(&mut |(part, first)| {
        algebra::make_ordered_layout(part, order)?
            .stride()
            .try_map(|&stride| if stride.is(0) { Ok(stride) } else { first.times(stride.scale) })
    });
    Ok(strides?.into())
}

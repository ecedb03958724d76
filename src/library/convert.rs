//! Reading a value as the type that an operation needs.

use super::{Result, Value};
use crate::algebra::{
    AnyLayout, Coord, Index, Int, Layout, MAX_NODES, Offset, Order, Point, Shape, Stride, Swizzle,
    Tiler, TilerMode, Tree,
};
use crate::hardware::{ElementType, ValueType};
use crate::source::Diagnostic;

pub(crate) trait FromValue: Sized {
    /// Completes "expected ...".
    const EXPECTED: &'static str;

    fn from_value(value: &Value) -> Option<Self>;
}

impl Value {
    pub fn to<T: FromValue>(&self) -> Result<T> {
        T::from_value(self).ok_or_else(|| self.mismatch(T::EXPECTED))
    }

    pub fn mismatch(&self, expected: &str) -> Diagnostic {
        let text = self.to_string();
        let shown = if text.is_empty() || text.contains('\n') {
            String::new()
        } else {
            format!(", {text}")
        };
        let error = Diagnostic::new(format!("expected {expected}, found {}{shown}", self.kind()));
        match self {
            Value::Tuple(_) | Value::Int(_)
                if expected.contains("layout") && Shape::from_value(self).is_some() =>
            {
                error.help(format!(
                    "a layout is SHAPE:STRIDE; make_layout({text}) is this shape, column-major"
                ))
            }
            Value::Layout(layout)
                if layout.as_swizzle().is_some() && expected.contains("layout") =>
            {
                error.help(format!(
                    "a swizzle needs a layout to act on, as in {text} o (8,64):(64,1)"
                ))
            }
            _ => error,
        }
    }
}

macro_rules! from_value {
    ($type:ty, $expected:literal, |$value:ident| $conversion:expr) => {
        impl $crate::library::convert::FromValue for $type {
            const EXPECTED: &'static str = $expected;

            fn from_value($value: &Value) -> Option<Self> {
                $conversion
            }
        }
    };
}
pub(super) use from_value;

fn tree<T>(value: &Value, leaf: fn(&Value) -> Option<T>) -> Option<Tree<T>> {
    match value {
        Value::Tuple(items) => items.iter().map(|item| tree(item, leaf)).collect(),
        _ => leaf(value).map(Tree::Leaf),
    }
}

// `(8)` is read as a 1-tuple, but where only an integer will do it must have meant 8.
from_value!(Int, "an integer", |value| match value {
    Value::Int(int) => Some(*int),
    Value::Offset(Offset::Mixed(bits)) => Some(bits.to_int()),
    Value::Tuple(items) if items.len() == 1 => Int::from_value(&items[0]),
    _ => None,
});

from_value!(i64, "an integer", |value| Int::from_value(value).map(Int::value));

from_value!(bool, "a condition", |value| i64::from_value(value).map(|number| number != 0));

from_value!(usize, "a mode's number or a count, from 0 to 65536", |value| {
    usize::try_from(i64::from_value(value)?).ok().filter(|&count| count <= MAX_NODES)
});

from_value!(Shape, "a shape: integers, nested in tuples", |value| tree(value, Int::from_value));

from_value!(Stride, "an integer or a basis stride", |value| {
    Point::from_value(value)?.as_leaf().copied()
});

from_value!(Point, "a stride: integers or basis strides, nested in tuples", |value| {
    tree(value, |leaf| match leaf {
        Value::Basis(stride) => Some(*stride),
        _ => Int::from_value(leaf).map(Stride::from),
    })
});

from_value!(Coord, "a coordinate: integers and `_`, nested in tuples", |value| {
    tree(value, |leaf| match leaf {
        Value::Underscore => Some(Index::All),
        _ => Int::from_value(leaf).map(Index::At),
    })
});

from_value!(Tiler, "a tiler: plain layouts, integers and `_`, nested in tuples", |value| {
    let mode = |leaf: &Value| match leaf {
        Value::Underscore => Some(TilerMode::Keep),
        Value::Int(extent) => Some(TilerMode::Extent(*extent)),
        _ => Layout::from_value(leaf).map(TilerMode::Layout),
    };
    tree(value, mode).map(Tiler)
});

from_value!(Order, "an order: LayoutLeft, LayoutRight or a tuple of ranks", |value| match value {
    Value::LayoutLeft => Some(Order::ColumnMajor),
    Value::LayoutRight => Some(Order::RowMajor),
    _ => Shape::from_value(value).map(Order::Ranked),
});

from_value!(AnyLayout, "a layout", |value| match value {
    Value::Layout(layout) => Some(layout.clone()),
    Value::Tensor(tensor) => Some(tensor.flagged_layout()),
    Value::Distributed(tile) => Some(tile.thread_values().into()),
    _ => None,
});

from_value!(Layout, "a plain layout", |value| AnyLayout::from_value(value)?.as_plain().cloned());

from_value!(Swizzle, "a swizzle", |value| AnyLayout::from_value(value)?.as_swizzle());

from_value!(Offset, "an offset: an integer or a pointer flag", |value| match value {
    Value::Int(offset) => Some(Offset::Int(*offset)),
    Value::Offset(offset) => Some(*offset),
    _ => None,
});

from_value!(ElementType, "an element type such as half_t", |value| match value {
    Value::Type(element) => Some(element.clone()),
    _ => None,
});

from_value!(ValueType, "an element type such as half_t", |value| match value {
    Value::SparseType(sparse) => Some(sparse.clone()),
    _ => ElementType::from_value(value).map(ValueType::from),
});

from_value!(Vec<Value>, "a tuple", |value| match value {
    Value::Tuple(items) => Some(items.clone()),
    _ => None,
});
from_value!(Value, "a value", |value| Some(value.clone()));

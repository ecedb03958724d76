//! Everything that an expression can be. A C++ type and its one value are the same thing here.

use std::fmt;

use crate::algebra::trace::{Drawable, Shown};
use crate::algebra::{AnyLayout, Int, Layout, Leaf, Offset, Stride, Tiler, TilerMode, Tree};
use crate::atoms::{
    CopyAtom, CopyOp, Distributed, Engine, MmaAtom, ScaleConfig, TemplateArg, Tensor, ThrCopy,
    ThrMma, TiledCopy, TiledMma, Tma, TmemFragment,
};
use crate::hardware::{ElementType, ValueType};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Int(Int),
    /// A multiple of a basis vector, such as `_4@1`.
    Basis(Stride),
    Underscore,
    Tuple(Vec<Value>),
    Layout(AnyLayout),
    /// MixedBits or a pointer flag.
    Offset(Offset),
    LayoutLeft,
    LayoutRight,
    Type(ElementType),
    /// A `sparse_elem`.
    SparseType(ValueType),
    /// Such as `GMMA::Major::K`.
    Enumerator(TemplateArg),
    /// `nullptr`.
    Null,
    /// A pointer or an iterator.
    Engine(Engine),
    Tensor(Box<Tensor>),
    CopyOp(Box<CopyOp>),
    CopyAtom(Box<CopyAtom>),
    TiledCopy(Box<TiledCopy>),
    ThrCopy(Box<ThrCopy>),
    MmaAtom(Box<MmaAtom>),
    TiledMma(Box<TiledMma>),
    ThrMma(Box<ThrMma>),
    /// One of Triton's tensors. Where a layout is needed, it is its (thread, value) layout.
    Distributed(Box<Distributed>),
    /// What only the Python DSL has.
    Dsl(Box<super::dsl::Thing>),
    /// An MMA's `FrgTypeC` or its like.
    TmemFragment(TmemFragment),
    ScaleConfig(ScaleConfig),
    /// What a check, such as `copy`, found.
    Report(String),
    /// What a call that returns nothing gives.
    Nothing,
}

impl Value {
    /// What kind of thing this is, with its article, for messages.
    pub fn kind(&self) -> &'static str {
        match self {
            Value::Int(_) => "an integer",
            Value::Basis(_) => "a basis stride",
            Value::Underscore => "an underscore",
            Value::Tuple(_) => "a tuple",
            Value::Layout(layout) if layout.as_swizzle().is_some() => "a swizzle",
            Value::Layout(layout) if layout.as_plain().is_none() => "a composed layout",
            Value::Layout(_) => "a layout",
            Value::Offset(_) => "an offset",
            Value::LayoutLeft | Value::LayoutRight => "an order",
            Value::Type(_) => "a type",
            Value::SparseType(_) => "a sparse type",
            Value::Enumerator(_) => "an enumerator",
            Value::Null | Value::Engine(_) => "a pointer",
            Value::Tensor(_) => "a tensor",
            Value::CopyOp(_) => "a copy operation",
            Value::CopyAtom(_) => "a copy atom",
            Value::TiledCopy(_) => "a tiled copy",
            Value::ThrCopy(_) => "one thread's slice of a tiled copy",
            Value::MmaAtom(_) => "an MMA atom",
            Value::TiledMma(_) => "a tiled MMA",
            Value::ThrMma(_) => "one thread's slice of a tiled MMA",
            Value::Distributed(_) => "a distributed tensor",
            Value::Dsl(thing) => thing.kind(),
            Value::TmemFragment(_) => "a type of fragment in tensor memory",
            Value::ScaleConfig(_) => "a configuration of scale factors",
            Value::Report(_) => "a report",
            Value::Nothing => "nothing",
        }
    }

    /// Whether `info` lists it among a file's values, and other commands can draw it.
    pub fn is_drawable(&self) -> bool {
        match self {
            Value::Layout(layout) => layout.domain().is_ok(),
            Value::Tensor(_)
            | Value::Distributed(_)
            | Value::CopyAtom(_)
            | Value::TiledCopy(_)
            | Value::MmaAtom(_)
            | Value::TiledMma(_) => true,
            _ => false,
        }
    }

    /// The descriptor of a TMA atom, or of what is made from one.
    pub fn tma(&self) -> Option<&Tma> {
        match self {
            Value::CopyOp(op) => op.tma.as_deref(),
            Value::CopyAtom(atom) => atom.op.tma.as_deref(),
            Value::TiledCopy(copy) => copy.atom.op.tma.as_deref(),
            Value::ThrCopy(part) => part.copy.atom.op.tma.as_deref(),
            _ => None,
        }
    }

    /// The same without a TMA atom's global tensor, which is no part of its type.
    pub fn without_descriptor(&self) -> Value {
        let mut value = self.clone();
        let op = match &mut value {
            Value::CopyOp(op) => &mut **op,
            Value::CopyAtom(atom) => &mut atom.op,
            Value::TiledCopy(copy) => &mut copy.atom.op,
            _ => return value,
        };
        op.tma = op.tma.as_deref().map(|it| {
            Tma::of_type(it.dimensions.clone(), it.strides.clone(), it.mode, it.element_bits).into()
        });
        value
    }

    /// Whether its C++ type says all that there is to know of it.
    pub fn is_static(&self) -> bool {
        if self
            .tma()
            .is_some_and(|it| it.job.is_some() || !Value::from_tree(&it.strides).is_static())
        {
            return false;
        }
        match self {
            Value::Int(int) => int.is_static(),
            Value::Basis(stride) => stride.scale.is_static(),
            Value::Tuple(items) => items.iter().all(Value::is_static),
            Value::Offset(offset) => matches!(offset, Offset::Flag(_)),
            Value::Layout(layout) => match (layout.as_plain(), layout.as_composed()) {
                (Some(plain), _) => crate::atoms::is_static(plain),
                (_, Some(it)) => {
                    let parts =
                        [it.outer.clone().into(), it.offset.into(), it.inner.clone().into()];
                    parts.iter().all(Value::is_static)
                }
                _ => layout.as_swizzle().is_some(),
            },
            Value::Engine(_) | Value::Tensor(_) | Value::ThrCopy(_) | Value::ThrMma(_) => false,
            _ => true,
        }
    }

    pub fn from_tree<T: Clone + Into<Value>>(tree: &Tree<T>) -> Value {
        match tree {
            Tree::Leaf(leaf) => leaf.clone().into(),
            Tree::Tuple(modes) => Value::Tuple(modes.iter().map(Value::from_tree).collect()),
        }
    }

    /// The nesting of tuples, with everything else as a leaf.
    pub fn to_tree(&self) -> Tree<Value> {
        match self {
            Value::Tuple(items) => items.iter().map(Value::to_tree).collect(),
            _ => Tree::Leaf(self.clone()),
        }
    }

    pub fn node_count(&self) -> usize {
        match self {
            Value::Tuple(items) => 1 + items.iter().map(Value::node_count).sum::<usize>(),
            Value::Layout(layout) => layout.node_count(),
            Value::Tensor(tensor) => tensor.layout.node_count(),
            Value::TiledCopy(copy) => copy.thread_values.0.node_count(),
            Value::TiledMma(mma) => mma.threads.0.node_count(),
            _ => 1,
        }
    }

    pub(super) fn nesting(&self) -> usize {
        match self {
            Value::Tuple(items) => 1 + items.iter().map(Value::nesting).max().unwrap_or(0),
            Value::Layout(layout) => layout.nesting(),
            Value::Tensor(tensor) => tensor.layout.nesting(),
            _ => 0,
        }
    }
}

impl From<Int> for Value {
    fn from(int: Int) -> Value {
        Value::Int(int)
    }
}

impl From<Stride> for Value {
    fn from(stride: Stride) -> Value {
        stride.as_int().map_or(Value::Basis(stride), Value::Int)
    }
}

impl From<Offset> for Value {
    fn from(offset: Offset) -> Value {
        match offset {
            Offset::Int(_) | Offset::CastZero => Value::Int(offset.to_int()),
            _ => Value::Offset(offset),
        }
    }
}

impl From<ValueType> for Value {
    fn from(value_type: ValueType) -> Value {
        value_type.as_dense().cloned().map_or(Value::SparseType(value_type), Value::Type)
    }
}

impl From<Layout> for Value {
    fn from(layout: Layout) -> Value {
        Value::Layout(layout.into())
    }
}

impl From<AnyLayout> for Value {
    fn from(layout: AnyLayout) -> Value {
        Value::Layout(layout)
    }
}

impl From<TilerMode> for Value {
    fn from(mode: TilerMode) -> Value {
        match mode {
            TilerMode::Keep => Value::Underscore,
            TilerMode::Extent(extent) => extent.into(),
            TilerMode::Layout(layout) => layout.into(),
        }
    }
}

impl From<Tiler> for Value {
    fn from(tiler: Tiler) -> Value {
        tiler.0.into()
    }
}

impl<T: Leaf + Into<Value>> From<Tree<T>> for Value {
    fn from(tree: Tree<T>) -> Value {
        Value::from_tree(&tree)
    }
}

/// As `cute::print` writes it.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Int(int) => int.fmt(f),
            Value::Basis(stride) => stride.fmt(f),
            Value::Underscore => f.write_str("_"),
            Value::Tuple(items) => Tree::flat(items).fmt(f),
            Value::Layout(layout) => layout.fmt(f),
            Value::Offset(offset) => offset.fmt(f),
            Value::LayoutLeft => f.write_str("LayoutLeft"),
            Value::LayoutRight => f.write_str("LayoutRight"),
            Value::Type(element) => element.fmt(f),
            Value::SparseType(sparse) => sparse.fmt(f),
            Value::Enumerator(enumerator) => enumerator.fmt(f),
            Value::Null => f.write_str("nullptr"),
            Value::Engine(engine) => engine.fmt(f),
            Value::Tensor(tensor) => tensor.fmt(f),
            Value::CopyOp(op) => op.fmt(f),
            Value::CopyAtom(atom) => atom.fmt(f),
            Value::TiledCopy(copy) => copy.fmt(f),
            Value::ThrCopy(slice) => slice.fmt(f),
            Value::MmaAtom(atom) => atom.fmt(f),
            Value::TiledMma(mma) => mma.fmt(f),
            Value::ThrMma(slice) => slice.fmt(f),
            Value::Distributed(tile) => tile.thread_values().fmt(f),
            Value::Dsl(thing) => thing.fmt(f),
            Value::TmemFragment(_) | Value::ScaleConfig(_) => f.write_str(self.kind()),
            Value::Report(report) => report.fmt(f),
            Value::Nothing => Ok(()),
        }
    }
}

impl Shown for Value {
    fn drawable(&self) -> Option<Drawable> {
        self.to().map(Drawable::Layout).or_else(|_| self.to().map(Drawable::Tiler)).ok()
    }
}

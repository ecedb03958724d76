//! Atoms, their tilings and tensors as values: conversions and member types.
//!
//! The conversions follow C++'s inheritance, so a tiled MMA does where its atom is wanted.

use super::convert::from_value;
use super::{Ints, Value};
use crate::algebra::{Int, Shape};
use crate::atoms::{
    AtomError, CopyAtom, CopyOp, Engine, Major, MmaAtom, Operand, Side, Storage, TemplateArg,
    Tensor, ThrCopy, ThrMma, TiledCopy, TiledMma,
};
use crate::source::{Diagnostic, ErrorKind};

impl From<AtomError> for Diagnostic {
    fn from(error: AtomError) -> Diagnostic {
        if let AtomError::Algebra(error) = error {
            return error.into();
        }
        let kind = if error.is_cutes() { ErrorKind::Refused } else { ErrorKind::Input };
        let mut diagnostic = Diagnostic::new(error.to_string()).of_kind(kind);
        if let Some(wording) = error.cute_wording() {
            diagnostic = diagnostic.note(format!("CuTe reports this as \"{wording}\""));
        }
        error.help().into_iter().fold(diagnostic, Diagnostic::help)
    }
}

/// Converts to and from the variant named like the type, and from whatever `$other` accepts.
macro_rules! boxed {
    ($type:ident, $expected:literal, |$value:ident| $other:expr) => {
        impl From<$type> for Value {
            fn from(value: $type) -> Value {
                Value::$type(Box::new(value))
            }
        }

        from_value!($type, $expected, |$value| match $value {
            Value::$type(own) => Some($type::clone(own)),
            _ => $other,
        });
    };
}

fn read<T: super::convert::FromValue>(value: &Value) -> Option<T> {
    T::from_value(value)
}

boxed!(CopyOp, "a copy operation such as UniversalCopy<float>", |value| None);
boxed!(CopyAtom, "a Copy_Atom", |value| read(value).map(|copy: TiledCopy| copy.atom));
boxed!(TiledCopy, "a tiled copy", |value| read(value).map(|slice: ThrCopy| slice.copy));
boxed!(ThrCopy, "one thread's slice of a tiled copy, from get_slice", |value| None);
boxed!(MmaAtom, "an MMA operation or atom", |value| read(value).map(|mma: TiledMma| mma.atom));
boxed!(TiledMma, "a tiled MMA", |value| read(value).map(|slice: ThrMma| slice.mma));
boxed!(ThrMma, "one thread's slice of a tiled MMA, from get_slice", |value| None);
// Over a bare layout, the elements are the offsets themselves.
boxed!(Tensor, "a tensor", |value| Tensor::new(Engine::Counting(0), read(value)?).ok());

impl From<Engine> for Value {
    fn from(engine: Engine) -> Value {
        Value::Engine(engine)
    }
}

from_value!(Engine, "a pointer or an iterator", |value| match value {
    Value::Engine(engine) => Some(engine.clone()),
    _ => None,
});

from_value!(TemplateArg, "a type, an integer or an enumerator", |value| match value {
    Value::Type(element) => Some(TemplateArg::Type(element.clone())),
    Value::Enumerator(enumerator) => Some(enumerator.clone()),
    _ => read(value).map(TemplateArg::Int),
});

from_value!(Major, "GMMA::Major::K or GMMA::Major::MN", |value| match value {
    Value::Enumerator(TemplateArg::Major(major)) => Some(*major),
    _ => None,
});

/// The shape whose size `size` gives for a tiled copy or MMA: that of its threads.
pub(super) fn thread_shape(value: &Value) -> Option<Shape> {
    match read::<TiledCopy>(value) {
        Some(copy) => copy.thread_count().ok().map(Shape::Leaf),
        None => read(value).map(|mma: TiledMma| mma.threads.shape()),
    }
}

pub(super) fn member(value: &Value, name: &str, ints: Ints) -> Option<Value> {
    match value {
        Value::CopyOp(op) => of_copy_op(op, name),
        Value::ScaleConfig(config) => super::functions::scale_member(*config, name, ints),
        Value::Tensor(tensor) if matches!(name, "value_type" | "element_type") => {
            tensor.value_type().map(Value::from)
        }
        Value::SparseType(sparse) if name == "raw_type" => Some(Value::Type(sparse.stored.clone())),
        Value::SparseType(sparse) if name == "sparsity" => {
            Some(ints.literal(sparse.sparsity).into())
        }
        Value::Tensor(tensor) if name == "iterator" => Some(tensor.engine.clone().into()),
        _ => None
            .or_else(|| of_tiled_copy(&read(value)?, name))
            .or_else(|| of_copy_atom(&read(value)?, name, ints))
            .or_else(|| of_tiled_mma(&read(value)?, name))
            .or_else(|| super::functions::tmem_member(&read(value)?, name, ints))
            .or_else(|| of_mma_atom(&read(value)?, name)),
    }
}

fn side_named(op: &CopyOp, name: &str) -> Option<Side> {
    match name {
        "Src" => Some(Side::Source),
        "Dst" => Some(Side::Destination),
        "Ref" => Some(op.reference),
        _ => None,
    }
}

fn of_copy_op(op: &CopyOp, name: &str) -> Option<Value> {
    if name == "ThrID" {
        return Some(op.threads().into());
    }
    if name == "ValID" {
        return Some(op.as_tmem()?.cells().into());
    }
    let side = name.strip_suffix("Layout").or(name.strip_prefix("BitLayout"))?;
    Some(op.port(side_named(op, side)?).bits.clone().into())
}

fn of_copy_atom(atom: &CopyAtom, name: &str, ints: Ints) -> Option<Value> {
    let side_after = |prefix| side_named(&atom.op, name.strip_prefix(prefix)?);
    if let Some(side) = side_after("ValLayout").or(side_after("AtomLayout")) {
        return Some(atom.values(side).clone().into());
    }
    if let Some(side) = side_after("NumVal") {
        return Some(ints.literal(atom.value_count(side).ok()?.value()).into());
    }
    match name {
        "ValType" => Some(atom.value_type.clone().into()),
        "Traits" => Some(atom.op.clone().into()),
        _ => of_copy_op(&atom.op, name),
    }
}

fn of_tiled_copy(copy: &TiledCopy, name: &str) -> Option<Value> {
    let size = |layout: &crate::algebra::Layout, mode| -> Option<Int> {
        layout.get(&[mode]).ok()?.size().ok()
    };
    Some(match name {
        "Tiler_MN" => copy.tiler.clone().into(),
        "TiledLayout_TV" => copy.reference_tv().into(),
        "TiledNumThr" => size(&copy.thread_values, 0)?.into(),
        "TiledNumVal" => size(&copy.thread_values, 1)?.into(),
        "AtomNumThr" => size(copy.atom.reference(), 0)?.into(),
        "AtomNumVal" => size(copy.atom.reference(), 1)?.into(),
        "AtomThrID" => copy.atom.op.threads().into(),
        _ => return None,
    })
}

fn of_mma_atom(atom: &MmaAtom, name: &str) -> Option<Value> {
    if name.starts_with("ValType") {
        atom.require_stated().ok()?;
    }
    for operand in Operand::ALL {
        if name == format!("{operand}Layout") || name == format!("Layout{operand}_TV") {
            return atom.layout_tv(operand).ok().map(Value::from);
        }
        if name == format!("ValType{operand}") {
            return Some(atom.value_type(operand).into());
        }
    }
    Some(match name {
        "Shape_MNK" => Shape::fixed(&atom.shape_mnk).into(),
        "ThrID" => atom.threads.clone().into(),
        "ValTypeE" => atom.metadata_type()?.into(),
        "FrgTypeA" if atom.operand(Operand::A).storage == Storage::Registers => {
            atom.fragment_type(Operand::A).into()
        }
        "FrgTypeE" => atom.metadata_layout().and(atom.metadata_type())?.into(),
        "ELayout" => atom.metadata_layout()?.into(),
        "ValTypeD" => Value::Type(atom.result.clone()),
        "Traits" | "MMA_Op" => atom.clone().into(),
        _ => return None,
    })
}

fn of_tiled_mma(mma: &TiledMma, name: &str) -> Option<Value> {
    match name {
        "Atom" => Some(mma.atom.clone().into()),
        "ThrLayoutVMNK" => Some(mma.threads.clone().into()),
        _ => of_mma_atom(&mma.atom, name.strip_prefix("Atom")?),
    }
}

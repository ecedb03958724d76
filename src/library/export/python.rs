//! Source for the CuTe Python DSL, in which every Python integer is static.

use super::python_atoms::{copy_atom, mma_op, numeric};
use super::{inexpressible, list};
use crate::algebra::{AnyLayout, Kind, Offset, PointerFlag, Swizzle, Tiler};
use crate::atoms::{Engine, Tensor};
use crate::library::{Result, Value};
use crate::source::Diagnostic;

pub(super) fn lacking(what: impl std::fmt::Display) -> Diagnostic {
    inexpressible(what, "the Python DSL")
}

pub(super) fn expression(value: &Value) -> Result<String> {
    let of = |part: Value| expression(&part);
    Ok(match value {
        Value::Int(int) => int.value().to_string(),
        Value::Basis(stride) => {
            let scale = stride.whole_scale("export to Python")?.value();
            format!("{scale} * cute.E({:?})", stride.basis.path())
        }
        Value::Underscore => "None".into(),
        Value::Tuple(items) => {
            format!("({}{})", list(items, expression)?, if items.len() == 1 { "," } else { "" })
        }
        Value::Layout(layout) => match layout.as_swizzled() {
            // The DSL has no pointer flag: a swizzle acts on bytes only once it is on a pointer.
            Some((swizzle, Offset::Flag(PointerFlag { sparsity: None, .. }), inner))
                if swizzle.bits() > 0 && inner.as_plain().is_some() =>
            {
                over_pointer(Some(swizzle), 0, inner)?
            }
            _ => any_layout(&layout.in_elements()?)?,
        },
        Value::Type(element) => numeric(element)?,
        Value::Tensor(tensor) => make_tensor(tensor)?,
        Value::CopyAtom(atom) => copy_atom(atom)?,
        Value::TiledCopy(copy) => format!(
            "cute.make_tiled_copy({}, {}, {})",
            copy_atom(&copy.atom)?,
            of(copy.thread_values.clone().into())?,
            // The DSL takes only a tuple here, which for a tile of one mode divides alike.
            of(Tiler::by_mode(copy.tiler.0.modes().iter().cloned().map(Tiler)).into())?
        ),
        Value::MmaAtom(atom) => format!("cute.make_mma_atom({})", mma_op(atom)?),
        Value::TiledMma(mma) => format!(
            "cute.make_tiled_mma({}, {}, permutation_mnk={})",
            mma_op(&mma.atom)?,
            of(mma.atom_layout.clone().into())?,
            of(mma.permutation.clone().into())?
        ),
        Value::ThrCopy(slice) => {
            format!("{}.get_slice({})", of(slice.copy.clone().into())?, slice.thread.value())
        }
        Value::ThrMma(slice) => {
            format!("{}.get_slice({})", of(slice.mma.clone().into())?, slice.thread.value())
        }
        _ => return Err(lacking(value.kind())),
    })
}

fn any_layout(layout: &AnyLayout) -> Result<String> {
    Ok(match &layout.0 {
        Kind::Plain(plain) => format!(
            "cute.make_layout({}, stride={})",
            expression(&plain.shape().into())?,
            expression(&plain.stride().into())?
        ),
        Kind::Swizzle(swizzle) => format!(
            "cute.make_swizzle({}, {}, {})",
            swizzle.bits(),
            swizzle.base(),
            swizzle.shift()
        ),
        Kind::Composed(composed) => {
            let (outer, offset) = (&composed.outer, composed.offset.to_int().value());
            let (function, offset) = match composed.inner.as_plain() {
                Some(_) if outer.as_composed().is_none() => (any_layout(outer)?, offset),
                // The DSL has no chains, but takes a Python function in a swizzle's place.
                _ => (format!("lambda i: {}", applied_after_domain(layout)?), 0),
            };
            let domain = any_layout(&layout.domain()?.clone().into())?;
            format!("cute.make_composed_layout({function}, {offset}, {domain})")
        }
        Kind::Zip(_) => return Err(lacking("a ZipLayout")),
    })
}

/// What a layout makes of the offset `i` that its plain part gives.
fn applied_after_domain(layout: &AnyLayout) -> Result<String> {
    let Some(composed) = layout.as_composed() else { return Ok("i".to_owned()) };
    applied(&composed.outer, plus(applied_after_domain(&composed.inner)?, composed.offset))
}

fn applied(layout: &AnyLayout, argument: String) -> Result<String> {
    Ok(match &layout.0 {
        Kind::Swizzle(swizzle) if swizzle.bits() == 0 => argument,
        Kind::Swizzle(swizzle) => {
            let named = if argument == "i" { argument } else { format!("(i := {argument})") };
            let direction = if swizzle.shift() > 0 { ">>" } else { "<<" };
            let (mask, shift) = (swizzle.source_mask(), swizzle.shift().abs());
            format!("{named} ^ ((i & {mask:#x}) {direction} {shift})")
        }
        Kind::Composed(it) => applied(&it.outer, plus(applied(&it.inner, argument)?, it.offset))?,
        _ => format!("{}({argument})", any_layout(layout)?),
    })
}

fn plus(sum: String, offset: Offset) -> String {
    match offset.to_int().value() {
        0 => sum,
        offset if sum == "i" => format!("i + {offset}"),
        offset => format!("({sum}) + {offset}"),
    }
}

fn make_tensor(tensor: &Tensor) -> Result<String> {
    let start = match &tensor.engine {
        Engine::Counting(start) => start.to_string(),
        Engine::Coordinates(start) => expression(&start.coordinates()?.into())?,
        Engine::Pointer(pointer) if pointer.offset_bits % pointer.element.bits() == 0 => {
            let is_single = match tensor.layout.as_swizzled() {
                Some((.., inner)) => pointer.swizzle.is_none() && inner.as_plain().is_some(),
                None => tensor.layout.as_plain().is_some(),
            };
            let start = pointer.offset_bits / pointer.element.bits();
            // A tensor of the DSL's has one swizzle at most, so a chain gives offsets from `ptr`.
            return if is_single {
                over_pointer(pointer.swizzle, start, &tensor.layout)
            } else {
                any_layout(&tensor.offsets()?)
            };
        }
        other => {
            return Err(
                lacking(format!("a tensor over {other}")).help("write its .layout() instead")
            );
        }
    };
    Ok(format!("cute.make_tensor({start}, {})", any_layout(&tensor.layout)?))
}

/// A tensor that starts `start` elements into the buffer at `ptr`.
fn over_pointer(of_bytes: Option<Swizzle>, start: i64, layout: &AnyLayout) -> Result<String> {
    let pointer = match of_bytes {
        Some(swizzle) => format!("cute.recast_ptr(ptr, {})", any_layout(&swizzle.into())?),
        None => "ptr".to_owned(),
    };
    let advance = if start == 0 { String::new() } else { format!(" + {start}") };
    Ok(format!("cute.make_tensor({pointer}{advance}, {})", any_layout(layout)?))
}

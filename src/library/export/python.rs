//! Source for the CuTe Python DSL, in which every Python integer is static.

use super::{inexpressible, list};
use crate::algebra::{AnyLayout, Kind, Shape};
use crate::atoms::{
    CopyAtom, CopyInstruction, Engine, Major, MmaAtom, Operand, Side, Storage, Tensor,
};
use crate::hardware::ElementType;
use crate::library::{Result, Value};
use crate::source::Diagnostic;

fn lacking(what: impl std::fmt::Display) -> Diagnostic {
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
        // The DSL has no pointer flags, so a swizzle of bytes becomes one of elements.
        Value::Layout(layout) => any_layout(&layout.in_elements()?)?,
        Value::Type(element) => numeric(element)?,
        Value::Tensor(tensor) => identity_tensor(tensor)?,
        Value::CopyAtom(atom) => copy_atom(atom)?,
        Value::TiledCopy(copy) => format!(
            "cute.make_tiled_copy({}, {}, {})",
            copy_atom(&copy.atom)?,
            of(copy.thread_values.clone().into())?,
            of(copy.tiler.clone().into())?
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
        Kind::Composed(composed)
            if composed.outer.as_composed().is_none() && composed.inner.as_plain().is_some() =>
        {
            format!(
                "cute.make_composed_layout({}, {}, {})",
                any_layout(&composed.outer)?,
                composed.offset.to_int().value(),
                any_layout(&composed.inner)?
            )
        }
        Kind::Composed(_) => return Err(lacking("a chain of swizzles")),
        Kind::Zip(_) => return Err(lacking("a ZipLayout")),
    })
}

fn identity_tensor(tensor: &Tensor) -> Result<String> {
    let start = match &tensor.engine {
        Engine::Counting(start) => start.to_string(),
        Engine::Coordinates(start) => expression(&start.coordinates()?.into())?,
        _ => {
            return Err(
                lacking("a tensor over a pointer to no data").help("write its .layout() instead")
            );
        }
    };
    Ok(format!("cute.make_tensor({start}, {})", any_layout(&tensor.layout)?))
}

fn numeric(element: &ElementType) -> Result<String> {
    element.python_name().map(|name| format!("cutlass.{name}")).ok_or_else(|| lacking(element))
}

fn copy_atom(atom: &CopyAtom) -> Result<String> {
    let (op, bits) = match atom.op.instruction {
        CopyInstruction::Plain { bits } => ("CopyUniversalOp()".into(), Some(bits)),
        CopyInstruction::AutoVectorizing { .. } => ("CopyUniversalOp()".into(), None),
        CopyInstruction::CpAsync { bytes, bypasses_l1, .. } => {
            let mode = if bypasses_l1 { "GLOBAL" } else { "ALWAYS" };
            (format!("cpasync.CopyG2SOp(cute.nvgpu.cpasync.LoadCacheMode.{mode})"), Some(8 * bytes))
        }
        CopyInstruction::Matrix { memory, matrices, transposed } => {
            let verb = if memory == Side::Source { "Ld" } else { "St" };
            let transposed = if transposed { "True" } else { "False" };
            (
                format!(
                    "warp.{verb}Matrix8x8x16bOp(transpose={transposed}, num_matrices={matrices})"
                ),
                None,
            )
        }
        _ => return Err(lacking(&atom.op)),
    };
    let width = bits.map(|bits| format!(", num_bits_per_copy={bits}")).unwrap_or_default();
    Ok(format!(
        "cute.make_copy_atom(cute.nvgpu.{op}, {}{width})",
        numeric(atom.require_element("the Python DSL")?)?
    ))
}

fn mma_op(atom: &MmaAtom) -> Result<String> {
    let [a, b, c] = Operand::ALL.map(|operand| atom.operand(operand));
    let (input, sum) = (numeric(&a.element)?, numeric(&c.element)?);
    let shape = expression(&Shape::fixed(&atom.shape_mnk).into())?;
    let halves = ["half_t", "bfloat16_t"].contains(&a.element.name()) && !atom.is_sparse();
    match (a.storage, b.storage) {
        _ if atom.shape_mnk == [1; 3] && input == sum => {
            Ok(format!("cute.nvgpu.MmaUniversalOp({sum})"))
        }
        (_, Storage::Registers) if halves && atom.shape_mnk[0] == 16 => {
            Ok(format!("cute.nvgpu.warp.MmaF16BF16Op({input}, {sum}, {shape})"))
        }
        (a_storage, Storage::GmmaDescriptor(b_major)) if halves => {
            let (source, a_major) = match a_storage {
                Storage::GmmaDescriptor(major) => ("SMEM", major),
                _ => ("RMEM", Major::K),
            };
            let module = "cute.nvgpu.warpgroup";
            let [a_major, b_major] = [a_major, b_major]
                .map(|major| format!("{module}.OperandMajorMode.{}", major.name()));
            Ok(format!(
                "{module}.MmaF16BF16Op({input}, {sum}, {shape}, {module}.OperandSource.{source}, \
                 {a_major}, {b_major})"
            ))
        }
        _ => Err(Diagnostic::new(format!("cute-viz knows no Python spelling of {}", atom.name))
            .help("it writes FMAs, and the 16-bit MMAs of a warp or a warpgroup")),
    }
}

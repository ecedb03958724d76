//! Types and atoms as the CuTe Python DSL spells them.

use super::python::lacking;
use crate::atoms::{
    CopyAtom, CopyInstruction, Major, MmaAtom, Operand, Side, Storage, TemplateArg, TmemCopy,
    TmemTransfer,
};
use crate::hardware::ElementType;
use crate::library::Result;
use crate::library::dsl::{BYTE_INTEGERS, HALVES, NARROW_FLOATS, is_among};
use crate::source::Diagnostic;

pub(super) fn numeric(element: &ElementType) -> Result<String> {
    element.python_name().map(|name| format!("cutlass.{name}")).ok_or_else(|| lacking(element))
}

pub(super) fn copy_atom(atom: &CopyAtom) -> Result<String> {
    let (op, bits) = match atom.op.instruction {
        CopyInstruction::Plain { bits } => ("CopyUniversalOp()".into(), Some(bits)),
        CopyInstruction::AutoVectorizing { .. } => ("CopyUniversalOp()".into(), None),
        CopyInstruction::CpAsync { bytes, bypasses_l1, .. } => {
            let mode = if bypasses_l1 { "GLOBAL" } else { "ALWAYS" };
            (format!("cpasync.CopyG2SOp(cute.nvgpu.LoadCacheMode.{mode})"), Some(8 * bytes))
        }
        CopyInstruction::Matrix { memory, matrices, transposed } => {
            let verb = if memory == Side::Source { "Ld" } else { "St" };
            let transposed = if transposed { "True" } else { "False" };
            let arguments = format!("transpose={transposed}, num_matrices={matrices}");
            (format!("warp.{verb}Matrix8x8x16bOp({arguments})"), None)
        }
        // A load that also reduces has the same instruction data, and another operation.
        CopyInstruction::Tmem(copy @ TmemCopy::Transfer(transfer)) if copy.op() == atom.op => {
            (tensor_memory(transfer), None)
        }
        _ => {
            return Err(unspelled(
                &atom.op,
                "plain copies, cp.async, ldmatrix and stmatrix of 16 bits, and tcgen05.ld and .st",
            ));
        }
    };
    let element = numeric(atom.require_element("the Python DSL")?)?;
    let width = bits.map(|bits| format!(", num_bits_per_copy={bits}")).unwrap_or_default();
    Ok(format!("cute.make_copy_atom(cute.nvgpu.{op}, {element}{width})"))
}

fn tensor_memory(TmemTransfer { memory, shape, repeats, packed }: TmemTransfer) -> String {
    let (verb, packing) = match memory {
        Side::Source => ("Ld", "Pack.PACK_16b_IN_32b"),
        Side::Destination => ("St", "Unpack.UNPACK_32b_IN_16b"),
    };
    let (lanes, bits, module) = (shape.lanes(), shape.bits(), "cute.nvgpu.tcgen05");
    let halves = if (lanes, bits) == (16, 32) { "x2" } else { "" };
    let packing = if packed { format!(", {module}.{packing}") } else { String::new() };
    format!("tcgen05.{verb}{lanes}x{bits}b{halves}Op({module}.Repetition.x{repeats}{packing})")
}

fn unspelled(name: impl std::fmt::Display, known: &str) -> Diagnostic {
    Diagnostic::new(format!("cute-viz knows no Python spelling of {name}"))
        .help(format!("it writes {known}"))
}

/// The families of inputs for which the DSL has an operation of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Inputs {
    Halves,
    Tf32,
    NarrowFloats,
    Bytes,
    Other,
}

impl Inputs {
    fn of(element: &ElementType) -> Inputs {
        let families = [
            (Inputs::Halves, HALVES),
            (Inputs::Tf32, &["tf32"]),
            (Inputs::NarrowFloats, NARROW_FLOATS),
            (Inputs::Bytes, BYTE_INTEGERS),
        ];
        let family = families.into_iter().find(|(_, names)| is_among(element, names));
        family.map_or(Inputs::Other, |(inputs, _)| inputs)
    }
}

pub(super) fn mma_op(atom: &MmaAtom) -> Result<String> {
    let unspelled = || {
        unspelled(
            &atom.name,
            "FMAs, and the dense MMAs without scales or saturation that the DSL has",
        )
    };
    let operands = Operand::ALL.map(|operand| atom.operand(operand));
    let [a, b, sum] = operands.map(|operand| numeric(&operand.element).map_err(|_| unspelled()));
    let (a, b, sum, [m, n, k]) = (a?, b?, sum?, atom.shape_mnk);
    let (inputs, shape) = (Inputs::of(&operands[0].element), format!("({m}, {n}, {k})"));
    let (types, _, settings) = atom.name.split_arguments();
    let majors: Vec<_> = settings
        .iter()
        .filter_map(|it| if let TemplateArg::Major(major) = it { Some(*major) } else { None })
        .collect();
    let is_plain = majors.len() == settings.len() && !atom.is_sparse() && !atom.saturates;
    let majors = [0, 1]
        .map(|at| {
            format!("cute.nvgpu.OperandMajorMode.{}", majors.get(at).unwrap_or(&Major::K).name())
        })
        .join(", ");
    let source = match operands[0].storage {
        Storage::Registers => "RMEM",
        Storage::TensorMemory => "TMEM",
        _ => "SMEM",
    };
    let op = match (operands[1].storage, inputs) {
        _ if atom.shape_mnk == [1; 3]
            && a == sum
            && b == sum
            && atom.result == operands[2].element =>
        {
            format!("MmaUniversalOp({sum})")
        }
        _ if !is_plain || types.len() > 3 => return Err(unspelled()),
        (Storage::Registers, _) if m != 16 || a != b => return Err(unspelled()),
        (Storage::Registers, Inputs::Halves) => format!("warp.MmaF16BF16Op({a}, {sum}, {shape})"),
        (Storage::Registers, Inputs::Tf32) => format!("warp.MmaTF32Op({shape})"),
        (Storage::Registers, Inputs::NarrowFloats) => format!("warp.MmaFP8Op({a}, {sum}, {shape})"),
        (Storage::GmmaDescriptor(_), _) => {
            let rest =
                format!("{sum}, {shape}, cute.nvgpu.warpgroup.OperandSource.{source}, {majors}");
            match inputs {
                Inputs::Halves => format!("warpgroup.MmaF16BF16Op({a}, {rest})"),
                Inputs::NarrowFloats => format!("warpgroup.MmaF8Op({a}, {b}, {rest})"),
                Inputs::Bytes => format!("warpgroup.MmaI8Op({a}, {b}, {rest})"),
                _ => return Err(unspelled()),
            }
        }
        (Storage::UmmaDescriptor(_), _) => {
            let (module, blocks) = ("cute.nvgpu.tcgen05", atom.threads.size()?);
            let group = if blocks.is(1) { "ONE" } else { "TWO" };
            let rest = format!(
                "{shape}, {module}.CtaGroup.{group}, {module}.OperandSource.{source}, {majors}"
            );
            match inputs {
                Inputs::Halves if a == b => format!("tcgen05.MmaF16BF16Op({a}, {sum}, {rest})"),
                Inputs::Tf32 => format!("tcgen05.MmaTF32Op({rest})"),
                Inputs::NarrowFloats => format!("tcgen05.MmaF8F6F4Op({a}, {b}, {sum}, {rest})"),
                Inputs::Bytes if a == b => format!("tcgen05.MmaI8Op({a}, {rest})"),
                _ => return Err(unspelled()),
            }
        }
        _ => return Err(unspelled()),
    };
    Ok(format!("cute.nvgpu.{op}"))
}

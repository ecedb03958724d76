//! CuTe's algorithms on tensors. There is no data, so each is checked as CuTe checks it.

use crate::algebra::make_layout;
use crate::atoms::{
    AtomError, CheckedCopy, CheckedGemm, CopyAtom, CopyInstruction, Engine, MmaAtom, Pointer, Side,
    Space, TemplateArg, Tensor,
};
use crate::library::call::Call;
use crate::library::registry::Function;
use crate::library::{Result, Value, WarningKind};
use crate::source::Diagnostic;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "gemm(mma, a, b, c?, more?)",
        "Checks `gemm(mma, A, B, C)` or `gemm(mma, D, A, B, C)`, and counts the atoms along M, N \
         and K. With no MMA it uses `UniversalFMA`.",
        "gemm(make_tensor<float>((_4,_2):(_1,_4)), make_tensor<float>((_8,_2):(_1,_8)), \
         make_tensor<float>((_4,_8):(_1,_4)))",
        gemm,
    ),
    Function::new(
        "copy_if(atom, predicate, src, dst?)",
        "Checks a predicated copy. With no atom, or an auto-vectorizing one, it moves one element \
         at a time.",
        "copy_if(make_tensor<bool>(_4:_1), make_tensor<float>(_4:_1), make_tensor<float>(_4:_1))",
        copy_if,
    ),
    Function::new(
        "with(atom, arguments...)",
        "The atom, ready to be issued: a TMA load with its barrier and, for a multicast, its mask.",
        "Copy_Atom<SM80_CP_ASYNC_CACHEALWAYS_ZFILL<float>, float>{}.with(true).ValLayoutSrc",
        with,
    ),
    Function::new(
        "fill(tensor, value?)",
        "Checks that the tensor can be written. `clear` takes no value.",
        "fill(make_tensor<float>(_4:_1), 1)",
        |call| memory(call, 0).map(|_| Value::Nothing),
    )
    .aliases(&["clear"]),
    Function::new(
        "axpby(alpha, x, beta, y, predicate?)",
        "Checks `y = alpha * x + beta * y`, which runs over the size of x.",
        "axpby(2, make_tensor<float>(_4:_1), 1, make_tensor<float>(_4:_1))",
        |call| {
            let (read, written) = (tensor(call, 1)?, memory(call, 3)?);
            warn_of_sizes(call, ("x", &read), ("y", &written)).map(|()| Value::Nothing)
        },
    ),
    Function::new(
        "prefetch(atom, src?)",
        "Checks a prefetch into L2, of a tensor in global memory or of a TMA load's coordinates.",
        "prefetch(make_tensor(make_gmem_ptr<float>(nullptr), _4:_1))",
        |call| {
            let source = tensor(call, call.arguments.len() - 1)?;
            let atom = (call.arguments.len() == 2).then(|| call.arg::<CopyAtom>(0)).transpose()?;
            let Some(atom) = atom.filter(is_tma_load) else {
                return require_global(&source);
            };
            // It is the load, with nowhere to put the data.
            let start = Pointer::new(Space::Shared, atom.value_type.stored.clone());
            let compact = make_layout(&source.layout.shape()?)?;
            let nowhere =
                Tensor::new(Engine::over(atom.value_type.clone(), &start)?, compact.into())?;
            CheckedCopy::new(&atom.with_barrier(), &source, &nowhere)?;
            Ok(Value::Nothing)
        },
    ),
    Function::new(
        "cooperative_prefetch<threads, bytes?>(thread, src)",
        "The same, shared among threads.",
        "cooperative_prefetch<32>(0, make_tensor(make_gmem_ptr<float>(nullptr), _4:_1))",
        |call| require_global(&tensor(call, 1)?),
    ),
];

/// A tensor, and not a layout that stands for one.
fn tensor(call: &Call, position: usize) -> Result<Tensor> {
    match call.arg(position)? {
        Value::Tensor(tensor) => Ok(*tensor),
        other => Err(other.mismatch("a tensor").at(&call.arguments[position].span)),
    }
}

/// A tensor whose elements can be assigned.
fn memory(call: &Call, position: usize) -> Result<Tensor> {
    let tensor = tensor(call, position)?;
    if tensor.engine.stored().is_some() {
        return Ok(tensor);
    }
    Err(Diagnostic::new(format!("{} cannot write through {}", call.name, tensor.engine))
        .at(&call.arguments[position].span)
        .help("make_tensor_like<T>(tensor) gives registers of that shape"))
}

fn is_tma_load(atom: &CopyAtom) -> bool {
    matches!(atom.op.instruction, CopyInstruction::Tma(op) if op.shared == Side::Destination)
}

fn with(call: &Call) -> Result<Value> {
    let (atom, given): (CopyAtom, _) = (call.arg(0)?, call.arguments.len() - 1);
    let (least, wanted) = match atom.op.instruction {
        CopyInstruction::Tma(op) if op.is_multicast => (2, "a barrier and the mask of the blocks"),
        CopyInstruction::Tma(_) if is_tma_load(&atom) => (1, "a barrier"),
        CopyInstruction::Tma(_) => (1, "a descriptor"),
        CopyInstruction::CpAsync { zero_fill: true, .. } => {
            (1, "whether to read, or else fill with zeros")
        }
        _ => return Err(Diagnostic::new(format!("{} has no `with`", atom.op))),
    };
    if given < least {
        return Err(Diagnostic::new(format!("the `with` of {} takes {wanted}", atom.op)));
    }
    Ok(if is_tma_load(&atom) { atom.with_barrier() } else { atom }.into())
}

fn require_global(tensor: &Tensor) -> Result<Value> {
    if tensor.engine.stored().is_some_and(|pointer| pointer.space == Space::Global) {
        return Ok(Value::Nothing);
    }
    let pointer = tensor.engine.to_string();
    Err(AtomError::WrongSpace { operation: "a prefetch", space: "global", pointer }.into())
}

/// CuTe counts the elements of the first, and indexes the second with that.
fn warn_of_sizes(call: &Call, counted: (&str, &Tensor), other: (&str, &Tensor)) -> Result<()> {
    let (count, size) = (counted.1.layout.size()?.value(), other.1.layout.size()?.value());
    if count != size {
        let message = format!("{} has {count} elements, but {} has {size}", counted.0, other.0);
        call.warn(WarningKind::Surprise, Diagnostic::new(message));
    }
    Ok(())
}

fn report(call: &Call, hazards: &[String], text: String) -> Value {
    hazards.iter().for_each(|hazard| call.warn(WarningKind::Surprise, Diagnostic::new(hazard)));
    Value::Report(text)
}

fn gemm(call: &Call) -> Result<Value> {
    let first = usize::from(!matches!(call.arg(0)?, Value::Tensor(_)));
    let tensors = (first..call.arguments.len()).map(|position| tensor(call, position));
    let tensors = tensors.collect::<Result<Vec<_>>>()?;
    let operands = match &tensors[..] {
        [a, b, c] => [c, a, b, c],
        [d, a, b, c] => [d, a, b, c],
        _ => {
            return Err(Diagnostic::new(format!(
                "gemm takes 3 or 4 tensors, not {}",
                tensors.len()
            ))
            .help("write gemm(mma, A, B, C) or gemm(mma, D, A, B, C)"));
        }
    };
    let atom = match first {
        0 => {
            let types = operands.iter().map(|it| it.require_element("gemm").map(TemplateArg::Type));
            let types = types.collect::<std::result::Result<Vec<_>, _>>()?;
            MmaAtom::named("UniversalFMA", &types).expect("an MMA of this name")?
        }
        _ => call.arg(0)?,
    };
    let checked = CheckedGemm::new(&atom, operands)?;
    Ok(report(call, &checked.hazards, checked.to_string()))
}

fn copy_if(call: &Call) -> Result<Value> {
    let first = call.arguments.len() - 3;
    let (predicate, source) = (tensor(call, first)?, tensor(call, first + 1)?);
    let atom = (first == 1).then(|| call.arg::<CopyAtom>(0)).transpose()?;
    if matches!(predicate.engine, Engine::Coordinates(_)) {
        return Err(Diagnostic::new("a predicate holds conditions, and this holds coordinates")
            .at(&call.arguments[first].span)
            .help("fill a make_tensor<bool>(..) from elem_less(coordinate, shape)"));
    }
    // With an atom, the predicate may leave out the mode of one instruction's values.
    let (own, rank) = (predicate.layout.rank()?, source.layout.rank()?);
    let destination = tensor(call, first + 2)?;
    if atom.is_some() && (!(own..=own + 1).contains(&rank) || rank != destination.layout.rank()?) {
        let from = format!("{} under the predicate {}", source.layout, predicate.layout);
        let to = destination.layout.to_string();
        return Err(AtomError::CopyMismatch { what: "ranks", from, to }.into());
    }
    let is_fixed =
        |atom: &&CopyAtom| !matches!(atom.op.instruction, CopyInstruction::AutoVectorizing { .. });
    let checked = match atom.as_ref().filter(is_fixed) {
        Some(atom) => CheckedCopy::new(atom, &source, &destination)?,
        None => CheckedCopy::one_by_one(&source, &memory(call, first + 2)?)?,
    };
    if atom.is_none() {
        warn_of_sizes(call, ("the destination", &destination), ("the predicate", &predicate))?;
    }
    Ok(report(call, &checked.hazards, checked.to_string()))
}

//! Pointers as CuTe prints them, and as C++ spells their types.

use super::call::Call;
use super::functions::flag;
use super::registry::Function;
use super::{Result, Value};
use crate::algebra::{AnyLayout, Point, Swizzle};
use crate::atoms::{Engine, Place, Pointer, Space, Tensor};
use crate::hardware::{ElementType, TensorCore, ValueType};
use crate::source::Diagnostic;

/// The widest virtual addresses have 57 bits.
const ADDRESS_LIMIT: i64 = 1 << 57;

/// A pointer as CuTe or the Python DSL prints it: `smem_ptr[16b](0x7f00)`.
#[derive(Clone, Debug, Default)]
pub(crate) struct PrintedPointer {
    /// `gmem`, `smem`, `rmem`, `tmem`, or empty.
    pub space: &'static str,
    /// As stored.
    pub element_bits: i64,
    /// The DSL names the type, where C++ gives only its width.
    pub element: Option<ElementType>,
    pub sparsity: Option<i64>,
    pub address: Option<i64>,
    /// The bit of its byte at which a narrow element starts.
    pub bit: i64,
    /// What the DSL prints in place of an address.
    pub alignment: Option<i64>,
    /// `(unset)`: a layout's flag, and not a tensor's pointer.
    pub is_flag: bool,
}

/// The types that compilers print for a tensor.
pub(super) const TYPES: &[Function] = &[
    Function::new(
        "Tensor<engine, layout>",
        "A tensor's type, as in a compiler's message.",
        "Tensor<ViewEngine<smem_ptr<float*>>, Layout<_8>>",
        |call| Ok(Tensor::new(call.arg(0)?, call.arg(1)?)?.into()),
    ),
    Function::new(
        "ViewEngine<iterator>",
        "The iterator itself.",
        "ViewEngine<gmem_ptr<float*>>",
        |call| call.arg::<Engine>(0).map(Value::from),
    )
    .aliases(&["ConstViewEngine"]),
    Function::new(
        "ArrayEngine<type, count?>",
        "Registers of this type.",
        "ArrayEngine<float, 8>",
        |call| {
            let held: ValueType = call.arg(0)?;
            Ok(Engine::over(held.clone(), &Pointer::new(Space::Generic, held.stored))?.into())
        },
    )
    .aliases(&["subbyte_iterator"]),
    Function::new(
        "smem_ptr<pointer>",
        "A pointer to shared memory, or with the other names to global memory or registers.",
        "smem_ptr<half_t*>",
        |call| in_space(call, Space::Shared),
    )
    .siblings(&[
        ("gmem_ptr", |call| in_space(call, Space::Global)),
        ("rmem_ptr", |call| in_space(call, Space::Register)),
    ]),
    Function::new(
        "swizzle_ptr<swizzle, pointer>",
        "A pointer whose byte addresses are swizzled.",
        "swizzle_ptr<Swizzle<3,4,3>, smem_ptr<half_t*>>",
        |call| call.arg(0).and_then(|swizzle| wrapped(call, 1, |it| it.swizzled(swizzle))),
    ),
    Function::new(
        "ArithmeticTupleIterator<start>",
        "The iterator of a tensor of coordinates.",
        "ArithmeticTupleIterator<ArithmeticTuple<_0,_8>>",
        |call| Ok(Engine::Coordinates(call.arg::<Point>(0)?).into()),
    ),
    Function::new(
        "GMMA::DescriptorIterator<address?>",
        "The iterator of a wgmma or UMMA operand, which steps 16 bytes at a time.",
        "GMMA::DescriptorIterator o (1,4):(0,2)",
        |_| Ok(Engine::Descriptor(TensorCore::Wgmma, None).into()),
    )
    .siblings(&[("UMMA::DescriptorIterator", |_| {
        Ok(Engine::Descriptor(TensorCore::Tcgen05, None).into())
    })]),
    Function::of_cpp(
        "void",
        "The type behind a pointer to anything.",
        "make_gmem_ptr<float>((void*) nullptr)",
    ),
];

fn space(name: &str) -> Space {
    match name.get(..4) {
        Some("gmem") => Space::Global,
        Some("smem") => Space::Shared,
        Some("rmem") => Space::Register,
        _ => Space::Generic,
    }
}

fn in_space(call: &Call, space: Space) -> Result<Value> {
    wrapped(call, 0, |pointer| Pointer { space, ..pointer })
}

fn wrapped(call: &Call, position: usize, wrap: impl Fn(Pointer) -> Pointer) -> Result<Value> {
    let value: Value = call.arg(position)?;
    let engine: Engine = value.to()?;
    let pointer =
        engine.stored().ok_or_else(|| value.mismatch("a pointer type such as half_t*"))?;
    Ok(engine.with_stored(wrap(pointer.clone())).into())
}

/// A null pointer stands for memory that is not there yet.
pub(crate) fn place_at(address: i64) -> Result<Place> {
    match address {
        0 => Ok(Place::Unknown),
        1..ADDRESS_LIMIT => Ok(Place::At(address)),
        _ => Err(Diagnostic::new("no memory of a program lies at this address")
            .help("an address is below 2^57; its last three digits are enough")),
    }
}

pub(crate) fn printed(printed: &PrintedPointer, swizzle: Option<Swizzle>) -> Result<Value> {
    let bits = printed.element_bits;
    if printed.is_flag {
        return flag(bits, printed.sparsity).map(Value::from);
    }
    let sparsity = printed.sparsity.unwrap_or(1);
    let element = printed.element.clone().or(ElementType::unsigned(bits));
    let unmodelled = || {
        Diagnostic::new("cute-viz has no elements of this width")
            .help("paste the layout after the `o` alone")
    };
    if printed.space == "tmem" {
        let address = u32::try_from(printed.address.unwrap_or(0))
            .map_err(|_| Diagnostic::new("an address in tensor memory has 32 bits"))?;
        return Ok(
            Engine::Pointer(Pointer::in_tmem(element.ok_or_else(unmodelled)?, address)).into()
        );
    }
    let place = match (printed.address, printed.alignment) {
        (Some(address), _) => place_at(address)?,
        (_, Some(bytes)) if bytes > 0 && bytes.count_ones() == 1 => Place::Aligned(bytes),
        (_, Some(bytes)) => {
            return Err(Diagnostic::new(format!(
                "an alignment is a power of two, and {bytes} is not"
            )));
        }
        _ => Place::Unknown,
    };
    let pointer = Pointer::new(space(printed.space), element.ok_or_else(unmodelled)?);
    let pointer = Pointer { place, offset_bits: printed.bit, ..pointer };
    let pointer = swizzle.into_iter().fold(pointer, Pointer::swizzled);
    Ok(Engine::over(ValueType { stored: pointer.element.clone(), sparsity }, &pointer)?.into())
}

/// `pointer o layout`, if `pointer` is one.
pub(crate) fn tensor(pointer: &Value, layout: &Value) -> Option<Result<Value>> {
    let Value::Engine(engine) = pointer else { return None };
    Some(
        layout.to::<AnyLayout>().and_then(|layout| Ok(Tensor::new(engine.clone(), layout)?.into())),
    )
}

//! The parts of C++ and of its standard library that kernel configurations use.

use super::queries::shape_of;
use crate::algebra::{AnyLayout, Int, Stride};
use crate::hardware::{ElementType, ValueType};
use crate::library::call::Call;
use crate::library::registry::{Family, Function, Trait};
use crate::library::{Result, Value};
use crate::source::Diagnostic;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::of_cpp(
        "decltype<value>",
        "The type of a value. A type stands for its value, so `{}` is optional.",
        "decltype(make_layout(_8{})){}",
    ),
    Function::of_cpp(
        "remove_cvref_t<type>",
        "The type without `const`, a reference, or both.",
        "remove_cvref_t<Layout<_8> const&>{}",
    )
    .aliases(&["remove_cv_t", "remove_const_t", "remove_reference_t", "decay_t"]),
    Function::new("print(value)", "The value itself.", "print(Layout<_8>{})", |call| call.arg(0))
        .aliases(&["print_layout", "print_latex", "print_tensor", "const_expr"]),
    Function::of_cpp(
        "declval<type>()",
        "A value of the type.",
        "decltype(size(declval<Layout<_8>>())){}",
    ),
    Function::of_cpp("true", "1.", "true ? 4 : 8").aliases(&["True"]),
    Function::of_cpp("false", "0.", "false ? 4 : 8").aliases(&["False"]),
    Function::new("true_type", "A static 1.", "true_type{}", |_| Ok(Int::ONE.into())),
    Function::new("false_type", "A static 0.", "false_type{}", |_| Ok(Int::ZERO.into())),
    Function::of_cpp(
        "static_cast<type>(value)",
        "`(type) value`: an integer without its static mark, or a pointer to another type.",
        "static_cast<int>(_8{})",
    )
    .aliases(&["reinterpret_cast"]),
    Function::of_cpp(
        "conditional_t<condition, A, B>",
        "A if the condition holds, else B. Only that one is evaluated.",
        "std::conditional_t<(2 > 1), _4, _8>{}",
    )
    .aliases(&["conditional"]),
    Function::new(
        "conditional_return<condition?>(a, b, more?)",
        "One of two values.",
        "conditional_return<true>(_4{}, 8)",
        |call| match call.optional_template(0)? {
            Some(holds) => call.arg(if holds { 0 } else { 1 }),
            None => choose(call),
        },
    ),
    Function::of_cpp(
        "is_same_v<A, B>",
        "Whether two types are the same.",
        "std::is_same_v<half_t, float>",
    )
    .aliases(&["is_same"]),
    Function::new(
        "is_static_v<value>",
        "Whether every integer in it is static.",
        "is_static_v<Shape<_4,_8>>",
        |call| match call.arg(0)? {
            value @ (Value::Int(_) | Value::Basis(_) | Value::Tuple(_) | Value::Layout(_)) => {
                Ok(call.plain_int(value.is_static().into()))
            }
            other => Err(other.mismatch("an integer, a tuple or a layout")),
        },
    )
    .answering(Trait::Truth)
    .aliases(&["is_static"]),
    // The C++ reader works out those of its own types.
    Function::new(
        "sizeof<type>",
        "The size of a type or of a struct in bytes.",
        "sizeof(half_t)",
        |call| Ok(call.plain_int((call.arg::<ElementType>(0)?.bits() + 7) / 8)),
    ),
    Function::new(
        "sizeof_bits_v<type>",
        "The size of an element type in bits. A sparse one's is static, and may be a fraction.",
        "sizeof_bits_v<float_e2m1_t>",
        bits,
    )
    .answering(Trait::Count)
    .aliases(&["sizeof_bits"]),
    Function::new("size_v<layout>", "`size` as a plain integer.", "size_v<Shape<_4,_8>>", |call| {
        Ok(call.plain_int(shape_of(call, 0)?.size()?.value()))
    }),
    Function::new("rank_v<layout>", "`rank` as a plain integer.", "rank_v<Shape<_4,_8>>", |call| {
        Ok(call.plain_int(shape_of(call, 0)?.rank() as i64))
    }),
    Function::new(
        "cosize_v<layout>",
        "`cosize` as a plain integer.",
        "cosize_v<Layout<_4,_2>>",
        |call| Ok(call.plain_int(call.arg::<AnyLayout>(0)?.domain()?.cosize()?.value())),
    ),
    Function::new(
        "uint_bit_t<bits>",
        "The unsigned type of so many bits.",
        "uint_bit_t<128>",
        |call| unsigned(call.arg(0)?),
    ),
    Function::new(
        "uint_byte_t<bytes>",
        "The unsigned type of so many bytes.",
        "uint_byte_t<16>",
        |call| unsigned(call.arg::<i64>(0)?.saturating_mul(8)),
    ),
    Function::new("complex<type>", "A complex number.", "sizeof(complex<double>)", |call| {
        let part: ElementType = call.arg(0)?;
        part.complex()
            .map(Value::Type)
            .ok_or_else(|| Diagnostic::new(format!("there is no complex<{part}>")))
    }),
];

pub(super) const ELEMENT_TYPES: Family = Family {
    resolve: |call| {
        let element = ElementType::named(call.name).filter(|_| call.templates.is_empty())?;
        Some(call.require_no_arguments().map(|()| Value::Type(element)))
    },
    names: || ElementType::spellings().map(str::to_owned).collect(),
};

fn choose(call: &Call) -> Result<Value> {
    call.arg(if call.arg(0)? { 1 } else { 2 })
}

fn bits(call: &Call) -> Result<Value> {
    let of: ValueType = call.arg(0)?;
    match (of.as_dense(), of.width()) {
        (Some(element), _) => Ok(call.plain_int(element.bits())),
        (None, (bits, per)) => Ok(Stride::from(Int::fixed(bits)).over(per)?.into()),
    }
}

fn unsigned(bits: i64) -> Result<Value> {
    let error = || {
        Diagnostic::new(format!("there is no unsigned type of {bits} bits"))
            .help("the widths are 1, 2, 4, 6, 8, 16, 32, 64, 128 and 256")
    };
    ElementType::unsigned(bits).map(Value::Type).ok_or_else(error)
}

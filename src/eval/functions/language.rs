//! The parts of C++ and of its standard library that kernel configurations use.

use super::queries::shape_of;
use crate::algebra::AnyLayout;
use crate::eval::call::Call;
use crate::eval::registry::{Family, Function};
use crate::eval::{Result, Value, pointers};
use crate::hardware::ElementType;
use crate::source::Diagnostic;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "decltype<value>",
        "The value itself, since a type and its value are one thing here.",
        "decltype(make_layout(_8{})){}",
        |call| call.arg(0),
    )
    .aliases(&[
        "remove_cvref_t",
        "remove_cv_t",
        "remove_const_t",
        "remove_reference_t",
        "decay_t",
        "declval",
        "const_expr",
        "print",
        "print_layout",
        "print_latex",
    ]),
    Function::new("true", "1.", "true ? 4 : 8", |call| Ok(call.plain_int(1))).aliases(&["True"]),
    Function::new("false", "0.", "false ? 4 : 8", |call| Ok(call.plain_int(0))).aliases(&["False"]),
    Function::new("true_type", "A static 1.", "true_type{}", |_| {
        Ok(crate::algebra::Int::ONE.into())
    }),
    Function::new("false_type", "A static 0.", "false_type{}", |_| {
        Ok(crate::algebra::Int::ZERO.into())
    }),
    Function::new(
        "static_cast<type>(value)",
        "`(type) value`: an integer without its static mark, or a pointer to another type.",
        "static_cast<int>(_8{})",
        |call| match call.template(0)? {
            Value::Type(element) if element.name() == "bool" => {
                Ok(call.plain_int(call.arg::<bool>(0)?.into()))
            }
            Value::Type(_) => Ok(call.plain_int(call.arg(0)?)),
            pointer @ (Value::Engine(_) | Value::Null) => {
                Ok(pointers::cast(&pointer, &call.arg(0)?))
            }
            other => Err(other.mismatch("an integer type or a pointer type")),
        },
    )
    .aliases(&["reinterpret_cast", "const_cast"]),
    Function::new(
        "conditional_t<condition, A, B>",
        "A if the condition holds, else B. Only that one is evaluated.",
        "std::conditional_t<(2 > 1), _4, _8>{}",
        choose,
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
    Function::new(
        "is_same_v<A, B>",
        "Whether two types are the same.",
        "std::is_same_v<half_t, float>",
        |call| Ok(call.plain_int((call.arg::<Value>(0)? == call.arg(1)?).into())),
    )
    .aliases(&["is_same"]),
    Function::new(
        "is_static_v<value>",
        "Whether every integer in it is static.",
        "is_static_v<Shape<_4,_8>>",
        |call| {
            let strides = call
                .arg::<AnyLayout>(0)
                .ok()
                .and_then(|layout| Some(layout.domain().ok()?.stride().map(|stride| stride.scale)));
            Ok(call.plain_int(
                (shape_of(call, 0)?.is_static()
                    && strides.is_none_or(|strides| strides.is_static()))
                .into(),
            ))
        },
    )
    .aliases(&["is_static"]),
    Function::new(
        "sizeof<type>",
        "The size of an element type in bytes.",
        "sizeof(half_t)",
        |call| Ok(call.plain_int((bits(call)? + 7) / 8)),
    ),
    Function::new(
        "sizeof_bits_v<type>",
        "The size of an element type in bits.",
        "sizeof_bits_v<float_e2m1_t>",
        |call| Ok(call.plain_int(bits(call)?)),
    )
    .aliases(&["sizeof_bits"]),
    Function::new("size_v<layout>", "`size` as a plain integer.", "size_v<Shape<_4,_8>>", |call| {
        Ok(call.plain_int(shape_of(call, 0)?.size()?.value()))
    }),
    Function::new("rank_v<layout>", "`rank` as a plain integer.", "rank_v<Shape<_4,_8>>", |call| {
        Ok(call.plain_int(shape_of(call, 0)?.rank() as i64))
    })
    .aliases(&["tuple_size_v"]),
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
        // With an argument it is a cast, such as `int(x)`.
        Some(if call.arguments.is_empty() {
            Ok(Value::Type(element))
        } else {
            call.packed(0).map(|number| call.plain_int(number))
        })
    },
    names: || ElementType::spellings().map(str::to_owned).collect(),
};

fn choose(call: &Call) -> Result<Value> {
    call.arg(if call.arg(0)? { 1 } else { 2 })
}

fn bits(call: &Call) -> Result<i64> {
    call.arg::<ElementType>(0).map(|element| element.bits())
}

fn unsigned(bits: i64) -> Result<Value> {
    let error = || {
        Diagnostic::new(format!("there is no unsigned type of {bits} bits"))
            .help("the widths are 1, 2, 4, 6, 8, 16, 32, 64, 128 and 256")
    };
    ElementType::unsigned(bits).map(Value::Type).ok_or_else(error)
}

//! Functions on swizzles, and casts between element widths.

use crate::algebra::{self, AnyLayout, Cast, Offset, Swizzle};
use crate::hardware::ValueType;
use crate::library::call::Call;
use crate::library::registry::Function;
use crate::library::{Result, Value};
use crate::source::Diagnostic;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "upcast<N>(layout)",
        "Treats each N adjacent elements as one.",
        "upcast<8>(Sw<3,3,3> o (8,64):(64,1))",
        |call| {
            let factor = positive(call.template(0)?)?;
            match call.arg::<Offset>(0) {
                Ok(offset) => Ok(offset.upcast(factor)?.into()),
                Err(_) => Ok(call.arg::<AnyLayout>(0)?.upcast(factor)?.into()),
            }
        },
    ),
    Function::new(
        "downcast<N>(layout)",
        "Splits each element into N.",
        "downcast<2>((8,4):(4,1))",
        |call| {
            let factor = positive(call.template(0)?)?;
            match call.arg::<Offset>(0) {
                Ok(offset) => Ok(offset.downcast(factor)?.into()),
                Err(_) => Ok(call.arg::<AnyLayout>(0)?.downcast(factor)?.into()),
            }
        },
    ),
    Function::new(
        "recast_layout<old?, new?>(layout, more...)",
        "Goes from one element type to another. The Python DSL's form is `(new_bits, old_bits, \
         layout)`.",
        "recast_layout<half_t, float>((8,64):(64,1))",
        recast,
    ),
    Function::new(
        "get_swizzle_portion(layout)",
        "The swizzle; `Sw<0,4,3>` if there is none.",
        "get_swizzle_portion(Sw<3,3,3> o (8,64):(64,1))",
        |call| {
            let swizzle =
                call.arg::<AnyLayout>(0)?.as_composed().map(|composed| composed.outer.clone());
            Ok(swizzle.unwrap_or(Swizzle::NONE.into()).into())
        },
    ),
    Function::new(
        "get_nonswizzle_portion(layout)",
        "The layout under the swizzle.",
        "get_nonswizzle_portion(Sw<3,3,3> o (8,64):(64,1))",
        |call| {
            let layout: AnyLayout = call.arg(0)?;
            Ok(layout.as_composed().map_or(&layout, |composed| &composed.inner).clone().into())
        },
    ),
    Function::new(
        "as_position_independent_swizzle_layout(layout)",
        "Turns a flagged swizzle of bytes into the swizzle of elements with the same addresses.",
        "as_position_independent_swizzle_layout(Sw<3,4,3> o smem_ptr[16b](unset) o (8,64):(64,1))",
        |call| Ok(call.arg::<AnyLayout>(0)?.in_elements()?.into()),
    ),
    Function::new(
        "transfer_swizzle<B, M, S>(old, new)",
        "Gives `new` the swizzle that permutes its coordinates as `Sw<B,M,S>` permutes those of \
         `old`.",
        "transfer_swizzle<3,3,3>((8,64):(64,1), (8,64):(1,8))",
        |call| {
            let swizzle = Swizzle::new(call.template(0)?, call.template(1)?, call.template(2)?)?;
            Ok(algebra::transfer_swizzle(swizzle, &call.arg(0)?, &call.arg(1)?)?.into())
        },
    ),
];

fn positive(factor: i64) -> Result<i64> {
    if factor > 0 {
        Ok(factor)
    } else {
        Err(Diagnostic::new(format!("cannot cast by {factor}: the factor must be positive")))
    }
}

fn recast(call: &Call) -> Result<Value> {
    let (old, new, layout): (_, _, AnyLayout) = match call.arguments.len() {
        3 if call.templates.is_empty() => {
            (positive(call.arg(1)?)?, positive(call.arg(0)?)?, call.arg(2)?)
        }
        _ => {
            let (old, new) = call.template::<ValueType>(0)?.widths_with(&call.template(1)?);
            (old, new, call.packed(0)?)
        }
    };
    Ok(layout.recast(old, new)?.into())
}

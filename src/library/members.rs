//! The data members and member types of built-in values, such as `Int<8>::value`.

use super::{Ints, Value};

pub(crate) fn member(value: &Value, name: &str, ints: Ints) -> Option<Value> {
    if let Some(member) = super::atom_values::member(value, name, ints) {
        return Some(member);
    }
    let swizzle = || value.to::<crate::algebra::Swizzle>().ok();
    let number = |number: i64| Value::from(ints.literal(number));
    Some(match (value, name) {
        (Value::Int(_), "type") => value.clone(),
        (Value::Int(int), "value") => number(int.value()),
        (Value::Type(element), "width") => number(element.bits()),
        (_, "num_bits") => number(swizzle()?.bits()),
        (_, "num_base") => number(swizzle()?.base()),
        (_, "num_shft") => number(swizzle()?.shift()),
        _ => return None,
    })
}

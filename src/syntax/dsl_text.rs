//! Layouts in what the Python DSL prints: its tensors and its MLIR types.

use super::pasted::{bracket_length, split_outside_brackets};
use crate::atoms::ElementType;

/// Puts what is in a wrapper's brackets into print notation.
type Unwrap = fn(&str) -> Option<String>;

const WRAPPERS: &[(&str, Unwrap)] = &[
    ("!cute.memref<", memref),
    ("!cute.coord_tensor<", quoted),
    ("!cute.composed_layout<", quoted),
    ("!cute.layout<", quoted),
    ("!cute.tile<", |inside| Some(quoted(inside)?.replace(';', ","))),
    ("tensor<ptr<", tensor),
    ("tensor<(", tensor),
    ("tensor(raw_ptr(", tensor),
];

/// The layouts in print notation, or nothing if the text holds no wrapper that is whole.
pub(super) fn layouts(text: &str) -> Option<Vec<String>> {
    let mut found = Vec::new();
    for (start, unwrap) in WRAPPERS {
        let mut position = 0;
        while let Some(open) = text[position..]
            .find(start)
            .and_then(|at| Some(position + at + start.find(['<', '('])?))
        {
            position = open + bracket_length(&text[open..])?;
            found.push((open, unwrap(&text[open + 1..position - 1])?.replace('\n', " ")));
        }
    }
    found.sort();
    (!found.is_empty()).then(|| found.into_iter().map(|(_, layout)| layout).collect())
}

fn quoted(inside: &str) -> Option<String> {
    inside.rsplit('"').nth(1).map(str::to_owned)
}

/// `f16, smem, align<512>, S<2,4,3>, "(16,32):(32,1)"`.
fn memref(inside: &str) -> Option<String> {
    Some(format!("{} o {}", pointer(inside.split('"').next()?, "0")?, quoted(inside)?))
}

/// `ptr<f32, gmem> o L`, `raw_ptr(0x7f: f32, gmem) o L, data=...` or `(0,0) o L`.
fn tensor(inside: &str) -> Option<String> {
    let whole = *split_outside_brackets(inside).first()?;
    let open = whole.find(['<', '('])?;
    let (iterator, layout) = whole.split_at(open + bracket_length(&whole[open..])?);
    match open {
        0 => Some(format!("ArithTuple{whole}")),
        _ => {
            let fields = iterator.get(open + 1..iterator.len() - 1)?;
            let (address, fields) = fields.split_once(':').unwrap_or(("0", fields));
            Some(pointer(fields, address)? + layout)
        }
    }
}

/// `f16, smem, align<512>, S<2,4,3>` as C++ CuTe prints such a pointer.
fn pointer(fields: &str, address: &str) -> Option<String> {
    let fields = split_outside_brackets(fields);
    let bits = ElementType::named(fields.first()?)?.bits();
    let space = fields
        .iter()
        .find(|field| matches!(**field, "gmem" | "smem" | "rmem" | "tmem"))
        .unwrap_or(&"gmem");
    let swizzle = fields
        .iter()
        .find(|field| field.starts_with("S<"))
        .map(|swizzle| format!("{swizzle}_"))
        .unwrap_or_default();
    Some(format!("{swizzle}{space}_ptr[{bits}b]({address})"))
}

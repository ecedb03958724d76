//! Layouts in what the Python DSL prints: its tensors and its MLIR types.

use super::pasted::{bracket_length, split_outside_brackets};
use crate::hardware::ElementType;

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
        while let Some(at) = text[position..].find(start).map(|at| position + at) {
            let open = at + start.find(['<', '('])?;
            position = open + bracket_length(&text[open..])?;
            found.push((at..position, unwrap(&text[open + 1..position - 1])?.replace('\n', " ")));
        }
    }
    found.sort_by_key(|(place, _)| place.start);
    if found.iter().any(|(place, _)| is_operand(&text[..place.start], &text[place.end..])) {
        let (mut program, mut copied) = (String::new(), 0);
        for (place, layout) in found {
            program += &format!("{}({layout})", text.get(copied..place.start)?);
            copied = place.end;
        }
        return Some(vec![program + &text[copied..]]);
    }
    (!found.is_empty()).then(|| found.into_iter().map(|(_, layout)| layout).collect())
}

/// Whether the wrapper between these two texts is composed or passed to a call, so that what is
/// around it is code and no label.
fn is_operand(before: &str, after: &str) -> bool {
    let is_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.');
    let start = before.trim_start();
    let in_call = start.starts_with(is_name) && start.trim_start_matches(is_name).starts_with('(');
    let composes = |o: &str| {
        before.trim_end().ends_with(&format!(" {o}"))
            || after.trim_start().starts_with(&format!("{o} "))
    };
    composes("o") || composes("∘") || (in_call && after.trim_start().starts_with([',', ')']))
}

fn quoted(inside: &str) -> Option<String> {
    inside.rsplit('"').nth(1).map(str::to_owned)
}

/// `f16, smem, align<512>, S<2,4,3>, "(16,32):(32,1)"`.
fn memref(inside: &str) -> Option<String> {
    Some(format!("{} o {}", pointer(inside.split('"').next()?, None)?, quoted(inside)?))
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
            let (address, fields) = fields.split_once(':').unwrap_or(("", fields));
            // A tensor that is made only to compile against has a null pointer.
            let address = Some(address.trim()).filter(|it| !it.trim_matches(['0', 'x']).is_empty());
            Some(pointer(fields, address)? + layout)
        }
    }
}

/// `f16, smem, align<512>, S<2,4,3>` as C++ CuTe prints such a pointer.
fn pointer(fields: &str, address: Option<&str>) -> Option<String> {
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
    let alignment = fields.iter().copied().find(|field| field.starts_with("align<"));
    let place = address.or(alignment).unwrap_or("0");
    Some(format!("{swizzle}{space}_ptr[{bits}b]({place})"))
}

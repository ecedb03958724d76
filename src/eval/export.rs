//! A value written as source code.

use super::{Result, Value};
use crate::algebra::{AnyLayout, Int, Kind, Offset, Stride};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Language {
    /// C++ CuTe
    Cpp,
    /// The CuTe Python DSL
    Python,
}

pub(crate) fn to_source(value: &Value, language: Language) -> Result<String> {
    let list = |items: &[Value]| {
        Ok::<_, crate::syntax::Diagnostic>(
            items
                .iter()
                .map(|item| to_source(item, language))
                .collect::<Result<Vec<_>>>()?
                .join(", "),
        )
    };
    Ok(match (value, language) {
        (Value::Int(int), _) => integer(*int, language),
        (Value::Basis(stride), _) => basis(*stride, language),
        (Value::Tuple(items), Language::Cpp) => format!("cute::make_tuple({})", list(items)?),
        (Value::Tuple(items), Language::Python) => {
            format!("({}{})", list(items)?, if items.len() == 1 { "," } else { "" })
        }
        (Value::Layout(layout), _) => any_layout(layout, language)?,
        (Value::Offset(Offset::Flag(flag)), Language::Cpp) if flag.sparsity.is_none() => {
            format!("smem_ptr_flag_bits<{}>{{}}", flag.element_bits)
        }
        _ => return Err(value.mismatch("a value that can be written as source")),
    })
}

fn integer(int: Int, language: Language) -> String {
    if language == Language::Cpp && int.is_static() {
        format!("Int<{}>{{}}", int.value())
    } else {
        int.value().to_string()
    }
}

fn basis(stride: Stride, language: Language) -> String {
    let path: Vec<_> = stride.basis.path().iter().map(ToString::to_string).collect();
    match language {
        Language::Cpp => format!("{} * E<{}>{{}}", integer(stride.scale, language), path.join(",")),
        Language::Python => format!("{} * cute.E([{}])", stride.scale.value(), path.join(", ")),
    }
}

fn any_layout(layout: &AnyLayout, language: Language) -> Result<String> {
    let source = |value: Value| to_source(&value, language);
    let prefix = if language == Language::Python { "cute." } else { "" };
    Ok(match (&layout.0, language) {
        (Kind::Plain(plain), Language::Cpp) => format!(
            "make_layout({}, {})",
            source(plain.shape().into())?,
            source(plain.stride().into())?
        ),
        (Kind::Plain(plain), Language::Python) => format!(
            "cute.make_layout({}, stride={})",
            source(plain.shape().into())?,
            source(plain.stride().into())?
        ),
        (Kind::Swizzle(swizzle), Language::Cpp) => {
            format!("Swizzle<{},{},{}>{{}}", swizzle.bits(), swizzle.base(), swizzle.shift())
        }
        (Kind::Swizzle(swizzle), Language::Python) => format!(
            "cute.make_swizzle({}, {}, {})",
            swizzle.bits(),
            swizzle.base(),
            swizzle.shift()
        ),
        (Kind::Composed(composed), _) => {
            let (outer, inner) =
                (any_layout(&composed.outer, language)?, any_layout(&composed.inner, language)?);
            format!(
                "{prefix}make_composed_layout({outer}, {}, {inner})",
                source(composed.offset.into())?
            )
        }
        (Kind::Zip(_), _) => {
            return Err(
                Value::from(layout.clone()).mismatch("a value that can be written as source")
            );
        }
    })
}

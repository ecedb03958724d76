//! The accesses that have names, such as `rows:16`.

use crate::analysis::{BulkRequest, Pattern};
use crate::hardware::{SwizzleMode, TensorCore};
use crate::source::{Diagnostic, Result};

pub(crate) const SHORTHANDS: [&str; 8] =
    ["rows", "columns", "ldmatrix", "stmatrix", "tma", "wgmma", "tcgen05", "threads"];

/// `None` if the text does not start with the name of a shorthand.
pub(super) fn shorthand(text: &str) -> Option<Result<Pattern>> {
    let (name, rest) = text.split_at(text.find([':', '.']).unwrap_or(text.len()));
    let bytes = |allowed: &[i64]| match rest {
        "" => Some(None),
        _ => rest.strip_prefix(':')?.parse().ok().filter(|bytes| allowed.contains(bytes)).map(Some),
    };
    let (pattern, forms) = match name {
        "rows" | "columns" => (
            bytes(&[1, 2, 4, 8, 16, 32])
                .map(|width_bytes| Pattern::Sweep { along_rows: name == "rows", width_bytes }),
            ":BYTES, where BYTES is 1, 2, 4, 8 or 16, or 32 in global memory",
        ),
        "ldmatrix" | "stmatrix" => {
            (matrix(name == "stmatrix", rest), ".x1, .x2 or .x4, and .trans")
        }
        "tma" => (
            bytes(&[32, 64, 128]).map(|bytes| {
                Pattern::Tma(BulkRequest {
                    mode: bytes.map(SwizzleMode::lines_of),
                    ..BulkRequest::default()
                })
            }),
            ":32, :64 or :128",
        ),
        _ => {
            let core = TensorCore::ALL.into_iter().find(|core| core.name() == name)?;
            (rest.is_empty().then_some(Pattern::Descriptor(core)), "nothing more")
        }
    };
    Some(pattern.ok_or_else(|| Diagnostic::new(format!("{name} takes {forms}, not `{rest}`"))))
}

fn matrix(store: bool, suffixes: &str) -> Option<Pattern> {
    let counted = suffixes.strip_suffix(".trans").or(suffixes.strip_prefix(".trans"));
    let matrices = match counted.unwrap_or(suffixes) {
        ".x1" => 1,
        ".x2" => 2,
        ".x4" | "" => 4,
        _ => return None,
    };
    Some(Pattern::Matrix { store, matrices, transposed: counted.is_some() })
}

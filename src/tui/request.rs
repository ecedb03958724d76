//! `--dtype`, `--read`, `--write` and `--predicated` as the one line that `a` edits: `f16; write
//! rows:16; read ldmatrix`.

use crate::query::{AccessRequest, Side};
use crate::source::{Diagnostic, Result};

pub(super) fn spell(request: &AccessRequest) -> String {
    let access = |(side, text): &(Side, String)| {
        format!("{} {text}", if *side == Side::Source { "read" } else { "write" })
    };
    let parts = request.dtype.iter().cloned().chain(request.accesses.iter().map(access));
    let parts = parts.chain(request.is_predicated.then(|| "predicated".to_owned()));
    parts.collect::<Vec<_>>().join("; ")
}

pub(super) fn parse(line: &str) -> Result<AccessRequest> {
    let mut request = AccessRequest::default();
    for part in line.split(';').map(str::trim).filter(|part| !part.is_empty()) {
        let (verb, rest) = part.split_once(char::is_whitespace).unwrap_or((part, ""));
        let is_type = AccessRequest::is_built_in_type(part);
        match (verb, rest.trim(), request.accesses.last_mut()) {
            ("read" | "write", "", _) => {
                return Err(Diagnostic::new(format!(
                    "say how threads {verb}, as in `{verb} rows:16`"
                )));
            }
            ("predicated", "", _) => request.is_predicated = true,
            ("read", text, _) => request.accesses.push((Side::Source, text.to_owned())),
            ("write", text, _) => request.accesses.push((Side::Destination, text.to_owned())),
            // An access is a program, which may have statements of its own.
            (_, _, Some((_, text))) if !is_type => *text = format!("{text}; {part}"),
            (_, "", _) if request.dtype.is_none() => request.dtype = Some(part.to_owned()),
            _ => {
                return Err(Diagnostic::new(format!("`{part}` needs `read` or `write` before it")));
            }
        }
    }
    Ok(request)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_reads_back_as_it_was_spelled() {
        let line = "f16; write rows:16; read a = (32,2):(1,32); a; predicated";
        assert_eq!(parse(line).unwrap().accesses.len(), 2);
        assert_eq!(spell(&parse(line).unwrap()), line);
        assert_eq!(spell(&parse(" read  columns ;f32;").unwrap()), "f32; read columns");
        for line in ["read", "f16; rows", "f16; reed rows"] {
            assert!(parse(line).is_err(), "{line}");
        }
    }
}

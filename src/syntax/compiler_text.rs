//! Layouts in the messages of gcc, clang and nvcc, and in demangled names.

use super::lexer::is_word_char;
use super::pasted::{bracket_length, split_outside_brackets};

const SIGNS: &[&str] = &[
    "error:",
    "error #",
    "warning:",
    "note:",
    "instantiation of",
    "required from",
    "[with ",
    "(aka ",
];

/// The CuTe functions whose template arguments say what the call was.
const OPERATIONS: &[&str] = &[
    "composition",
    "complement",
    "coalesce",
    "logical_divide",
    "zipped_divide",
    "tiled_divide",
    "flat_divide",
    "logical_product",
    "zipped_product",
    "tiled_product",
    "flat_product",
    "blocked_product",
    "raked_product",
    "tile_to_shape",
    "left_inverse",
    "right_inverse",
    "max_common_vector",
    "max_common_layout",
    "upcast",
    "downcast",
    "shape_div",
    "make_tiled_copy",
    "make_tiled_mma",
];

/// The expressions in a compiler's text, or nothing if it is not such a text.
pub(super) fn layouts(text: &str) -> Option<Vec<String>> {
    let demangled = text.contains("void ") && text.contains("tuple<") && !text.contains([';', '{']);
    if !demangled && !SIGNS.iter().any(|sign| text.contains(sign)) {
        return None;
    }
    let clauses = with_clauses(text);
    // Compilers list the failing call and its callers. The innermost one explains the failure, and
    // it is the first for nvcc and for gcc alike.
    if let Some(call) =
        clauses.iter().find_map(|(function, bindings)| rebuilt_call(function, bindings))
    {
        return Some(vec![call]);
    }
    let mut found: Vec<String> = Vec::new();
    match clauses.is_empty() {
        true => found.extend(types_in(text)),
        false => clauses.iter().for_each(|(_, bindings)| {
            found.extend(operands(bindings).iter().flat_map(|operand| types_in(operand)))
        }),
    }
    (!found.is_empty()).then_some(found)
}

type Bindings<'a> = Vec<(&'a str, &'a str)>;

/// Each `[with A=..., B=...]`, and the name of the function before it.
fn with_clauses(mut text: &str) -> Vec<(&str, Bindings<'_>)> {
    let mut clauses = Vec::new();
    while let Some(start) = text.find("[with ") {
        let Some(length) = bracket_length(&text[start..]) else { break };
        let signature = text[..start].rsplit(['\n', '"', '‘', '\'']).next().unwrap_or_default();
        let function = signature
            .split('(')
            .next()
            .and_then(|head| head.rsplit([':', ' ']).next())
            .unwrap_or_default();
        let parts = split_outside_brackets(&text[start + "[with ".len()..start + length - 1]);
        let bindings = parts.into_iter().filter_map(|part| part.split_once('='));
        // gcc writes a value parameter as `int N = 8`.
        clauses.push((
            function,
            bindings
                .map(|(name, value)| {
                    (name.split_whitespace().last().unwrap_or_default(), value.trim())
                })
                .collect(),
        ));
        text = &text[start + length..];
    }
    clauses
}

/// The values of the bindings, with a shape and its stride, or a composed layout's three parts,
/// joined.
fn operands(mut bindings: &[(&str, &str)]) -> Vec<String> {
    let mut operands = Vec::new();
    while let Some(((name, value), rest)) = bindings.split_first() {
        let (operand, rest) = match rest {
            [(partner, stride), rest @ ..]
                if name.contains("Shape") && *partner == name.replace("Shape", "Stride") =>
            {
                (format!("Layout<{value}, {stride}>"), rest)
            }
            [("O" | "Offset", offset), ("B" | "LayoutB", inner), rest @ ..]
                if matches!(*name, "A" | "LayoutA") =>
            {
                (format!("ComposedLayout<{value}, {offset}, {inner}>"), rest)
            }
            _ if matches!(*value, "int" | "long int" | "unsigned int" | "long") => {
                ("?".to_owned(), rest)
            }
            _ => ((*value).to_owned(), rest),
        };
        operands.push(operand);
        bindings = rest;
    }
    operands
}

fn rebuilt_call(function: &str, bindings: &Bindings) -> Option<String> {
    OPERATIONS.contains(&function).then_some(())?;
    let operands = operands(bindings);
    let call = match (function, &operands[..]) {
        ("upcast" | "downcast", [factor, layout]) => format!("{function}<{factor}>({layout})"),
        // The atom comes as the pack of its template arguments.
        ("make_tiled_copy", [atom, rest @ ..]) => {
            format!(
                "{function}(Copy_Atom<{}>, {})",
                atom.get(1..atom.len().saturating_sub(1))?,
                rest.join(", ")
            )
        }
        // The swizzle overloads spell a swizzle as three numbers, and say too little to rebuild.
        _ if bindings.iter().any(|(name, _)| *name == "M") => return None,
        _ => format!("{function}({})", operands.join(", ")),
    };
    Some(one_line(&call))
}

/// The outermost layout and tensor types. Where clang adds `(aka '...')`, that spelling alone
/// counts.
fn types_in(text: &str) -> Vec<String> {
    let (mut types, mut position) = (Vec::new(), 0);
    let (mut line_start, mut searched) = (0, 0);
    while let Some(open) = text[position..].find('<').map(|found| position + found) {
        let name = text[..open].rsplit(|c| !is_word_char(c)).next().unwrap_or_default();
        position = open + 1;
        if !matches!(name, "Layout" | "ComposedLayout" | "Tensor") {
            continue;
        }
        line_start = text[searched..open].rfind('\n').map_or(line_start, |at| searched + at + 1);
        searched = open;
        let line = text[line_start..open].trim_start();
        let is_quoted_source =
            line.trim_start_matches(|c: char| c.is_ascii_digit()).trim_start().starts_with('|');
        // A type that is cut off is kept, so that its error says so.
        position = bracket_length(&text[open..]).map_or(text.len(), |length| open + length);
        let spelled = &text[open - name.len()..position];
        let is_generic =
            !spelled.contains(|c: char| c.is_ascii_digit()) && !spelled.contains("int");
        if !is_generic && !is_quoted_source && !text[position..].starts_with("' (aka '") {
            types.push(one_line(spelled));
        }
    }
    types
}

fn one_line(text: &str) -> String {
    text.replace('\n', " ")
}

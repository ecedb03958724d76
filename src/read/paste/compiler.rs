//! Layouts in the messages of gcc, clang, nvcc and the Python DSL, and in demangled names.

use super::{Piece, bracket_length, is_word_char, span_of, split_outside_brackets};
use crate::source::{Diagnostic, Result, Span};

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

/// A function or a struct that was being instantiated, with its arguments. clang gives no names.
struct Frame<'a> {
    function: &'a str,
    bindings: Vec<(&'a str, &'a str)>,
}

/// Builds pieces out of one text's slices.
#[derive(Clone, Copy)]
struct Builder<'a>(&'a Span);

/// The expressions in a compiler's text, one a line, or nothing if it is not such a text.
pub(super) fn of_compiler(whole: &Span) -> Result<Option<Vec<Piece>>> {
    let text = whole.text();
    let is_demangled =
        text.contains("void ") && text.contains("tuple<") && !text.contains([';', '{']);
    let is_mlir =
        text.lines().any(|line| line.trim_start().starts_with('%') && line.contains("!cute."));
    if !is_demangled && !is_mlir && !has_sign(text) {
        return Ok(None);
    }
    let (builder, frames) = (Builder(whole), frames(text));
    // Compilers list the failing call and its callers. The innermost one explains the failure, and
    // it comes first.
    if let Some(call) = builder
        .failed_copy(text, &frames)
        .or_else(|| frames.iter().find_map(|frame| builder.call(frame)))
    {
        return Ok(Some(call));
    }
    let named: Vec<_> = frames
        .iter()
        .filter(|frame| frame.bindings.iter().all(|(name, _)| !name.is_empty()))
        .collect();
    let mut found: Vec<Vec<Piece>> = Vec::new();
    for operand in named.iter().flat_map(|frame| builder.operands(&frame.bindings)) {
        match &operand[..] {
            [Piece::Text(span)] => {
                found.extend(types_in(span.text()).into_iter().map(|it| builder.text(it)))
            }
            [_, _, ..] => found.push(operand),
            _ => {}
        }
    }
    if named.is_empty() {
        found.extend(message_lines(text).flat_map(types_in).map(|it| builder.text(it)));
    }
    // A log may have such a word among its lines.
    if found.is_empty() && text.contains("error") && text.lines().any(is_caret) {
        let error = Diagnostic::new(format!(
            "{} is a compiler's message that spells out no layout",
            whole.source.name
        ));
        return Err(error.help("load the source itself with -f"));
    }
    Ok((!found.is_empty()).then(|| found.join(&Piece::LineEnd)))
}

/// Whether a compiler's own words stand outside strings and comments.
pub(super) fn has_sign(text: &str) -> bool {
    let mut in_comment = false;
    SIGNS.iter().any(|sign| text.contains(sign))
        && text.lines().any(|line| {
            // Compilers write `error #304` and `lambda #1`, so a `#` before a digit starts no comment.
            let hash = line
                .match_indices('#')
                .find(|(at, _)| !line[at + 1..].starts_with(|c: char| c.is_ascii_digit()));
            let end = [line.find('"'), line.find("//"), line.find("/*"), hash.map(|(at, _)| at)]
                .into_iter()
                .flatten()
                .min();
            let has = !in_comment
                && SIGNS.iter().any(|sign| line[..end.unwrap_or(line.len())].contains(sign));
            in_comment = line
                .rfind("/*")
                .map_or(in_comment && !line.contains("*/"), |start| !line[start..].contains("*/"));
            has
        })
}

fn is_caret(line: &str) -> bool {
    line.contains('^') && line.chars().all(|c| " \t|^~".contains(c))
}

/// The stretches between the lines of source that are quoted. Such a line is cut off, or names what
/// the message does not give.
fn message_lines(text: &str) -> impl Iterator<Item = &str> {
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let is_quoted = |at: usize| {
        let is_numbered = lines[at]
            .trim_start()
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .trim_start()
            .starts_with('|');
        is_numbered || lines.get(at + 1).is_some_and(|next| is_caret(next.trim_end()))
    };
    let (mut stretches, mut start, mut end) = (Vec::new(), 0, 0);
    for (at, line) in lines.iter().enumerate() {
        if is_quoted(at) {
            stretches.push(&text[start..end]);
            start = end + line.len();
        }
        end += line.len();
    }
    stretches.into_iter().chain([&text[start..]])
}

/// The last name before any bracket of `cute::a<b>::name(...)`.
fn function_in(signature: &str) -> &str {
    let head = signature.split('(').next().unwrap_or_default().trim_end();
    let head = if head.ends_with('>') { head.split('<').next().unwrap_or_default() } else { head };
    head.rsplit(|c| !is_word_char(c)).next().unwrap_or_default()
}

/// Each `[with A=..., B=...]`, and each of clang's specializations.
fn frames(whole: &str) -> Vec<Frame<'_>> {
    let (mut frames, mut text) = (Vec::new(), whole);
    while let Some(start) = text.find("[with ") {
        let Some(length) = bracket_length(&text[start..]) else { break };
        let function =
            function_in(text[..start].rsplit(['\n', '"', '‘', '\'']).next().unwrap_or_default());
        let parts =
            split_outside_brackets(&text[start + "[with ".len()..start + length - 1]).into_iter();
        // gcc writes a value parameter as `int N = 8`.
        let bindings = parts
            .filter_map(|part| part.split_once('='))
            .map(|(name, value)| (name.split_whitespace().last().unwrap_or("?"), value.trim()));
        frames.push(Frame { function, bindings: bindings.collect() });
        text = &text[start + length..];
    }
    let specializations = whole.split("template specialization '").skip(1);
    frames.extend(specializations.filter_map(|rest| {
        let (name, arguments) = rest.split_once('\'')?.0.split_once('<')?;
        let arguments = split_outside_brackets(arguments.strip_suffix('>')?);
        let bindings = arguments.into_iter().map(|it| ("", it)).collect();
        Some(Frame { function: function_in(name), bindings })
    }));
    frames
}

impl Builder<'_> {
    fn text(self, part: &str) -> Vec<Piece> {
        vec![Piece::Text(span_of(part, self.0))]
    }

    /// `name<a, b>` or `name(a, b)`.
    fn applied(
        self,
        name: &'static str,
        [open, close]: [&'static str; 2],
        parts: &[Vec<Piece>],
    ) -> Vec<Piece> {
        let spans = || {
            parts.iter().flatten().filter_map(|it| {
                if let Piece::Text(span) | Piece::Implied(_, span) = it { Some(span) } else { None }
            })
        };
        let [first, last] =
            [spans().next(), spans().next_back()].map(|span| span.unwrap_or(self.0));
        let implied = |word, span: &Span| Piece::Implied(word, span.clone());
        let name = (!name.is_empty()).then(|| implied(name, first));
        name.into_iter()
            .chain([implied(open, first)])
            .chain(parts.join(&implied(",", first)))
            .chain([implied(close, last)])
            .collect()
    }

    fn template(self, name: &'static str, parts: &[&str]) -> Vec<Piece> {
        self.applied(
            name,
            ["<", ">"],
            &parts.iter().map(|part| self.text(part)).collect::<Vec<_>>(),
        )
    }

    /// The values of the bindings, with a shape and its stride, or a composed layout's three parts,
    /// joined.
    fn operands(self, mut bindings: &[(&str, &str)]) -> Vec<Vec<Piece>> {
        let mut operands = Vec::new();
        while let Some(((name, value), rest)) = bindings.split_first() {
            let (operand, rest) = match rest {
                [(partner, stride), rest @ ..]
                    if name.contains("Shape") && *partner == name.replace("Shape", "Stride") =>
                {
                    (self.template("Layout", &[value, stride]), rest)
                }
                [("O" | "Offset", offset), ("B" | "LayoutB", inner), rest @ ..]
                    if matches!(*name, "A" | "LayoutA") =>
                {
                    (self.template("ComposedLayout", &[value, offset, inner]), rest)
                }
                _ if matches!(*value, "int" | "long int" | "unsigned int" | "long") => {
                    (vec![Piece::Implied("?", span_of(value, self.0))], rest)
                }
                _ => (self.text(value), rest),
            };
            operands.push(operand);
            bindings = rest;
        }
        operands
    }

    fn call(self, Frame { function, bindings }: &Frame) -> Option<Vec<Piece>> {
        let function = *OPERATIONS.iter().find(|it| *it == function)?;
        let mut operands = self.operands(bindings);
        match (function, &operands[..], bindings.first()?) {
            (.., ("", _)) => return None,
            ("upcast" | "downcast", [factor, layout], _) => {
                return Some(
                    [
                        self.applied(function, ["<", ">"], std::slice::from_ref(factor)),
                        self.applied("", ["(", ")"], std::slice::from_ref(layout)),
                    ]
                    .concat(),
                );
            }
            ("make_tiled_copy", _, (_, pack)) => {
                operands[0] = self.template("Copy_Atom", &[unpacked(pack)?])
            }
            // The swizzle overloads spell a swizzle as three numbers, and say too little to rebuild.
            _ if bindings.iter().any(|(name, _)| *name == "M") => return None,
            _ => {}
        }
        Some(self.applied(function, ["(", ")"], &operands))
    }

    /// The tiled copy that has too few values or threads, or the copy that does not vectorize.
    fn failed_copy(self, text: &str, frames: &[Frame]) -> Option<Vec<Piece>> {
        if text.contains("TiledCopy uses too few") {
            let of_frame = frames
                .iter()
                .find(|frame| frame.function == "TiledCopy" && frame.bindings.len() == 3);
            let of_frame = of_frame.map(|frame| {
                self.template(
                    "TiledCopy",
                    &frame.bindings.iter().map(|it| it.1).collect::<Vec<_>>(),
                )
            });
            return of_frame.or_else(|| {
                let from = &text[text.find("TiledCopy<")?..];
                let open = "TiledCopy".len();
                Some(self.text(&from[..open + bracket_length(&from[open..])?]))
            });
        }
        frames
            .iter()
            .filter(|_| text.contains("failed to vectorize"))
            .find_map(|frame| self.copy(frame))
    }

    /// `copy(atom, source, destination)`, from a frame that has an atom's arguments and two tensors.
    fn copy(self, Frame { function, bindings }: &Frame) -> Option<Vec<Piece>> {
        let engine = bindings.iter().position(|(_, value)| {
            value.split('<').next().is_some_and(|head| head.ends_with("Engine"))
        })?;
        let [(_, source_engine), (_, source), (_, destination_engine), (_, destination)] =
            *bindings.get(engine..)?.first_chunk()?;
        let others = bindings[..engine].iter().chain(&bindings[engine + 4..]);
        let mut atom: Vec<_> = others
            .flat_map(|(_, value)| split_outside_brackets(unpacked(value).unwrap_or(value)))
            .collect();
        match (*function, &atom[..]) {
            ("copy", [whole, ..]) if whole.contains("Copy_Atom<") => {
                let open = whole.find('<')?;
                atom = split_outside_brackets(whole.get(open + 1..whole.len() - 1)?);
            }
            ("call" | "copy", [_, _]) => {}
            _ => return None,
        }
        let tensors = [[source_engine, source], [destination_engine, destination]]
            .map(|parts| self.template("Tensor", &parts));
        Some(self.applied(
            "copy",
            ["(", ")"],
            &[vec![self.template("Copy_Atom", &atom)], tensors.to_vec()].concat(),
        ))
    }
}

/// The inside of a pack, which gcc writes in braces and nvcc in angle brackets.
fn unpacked(pack: &str) -> Option<&str> {
    pack.strip_prefix(['{', '<'])?.strip_suffix(['}', '>'])
}

/// The outermost layout and tensor types. Where clang adds `(aka '...')`, that spelling alone
/// counts.
fn types_in(text: &str) -> Vec<&str> {
    let (mut types, mut position) = (Vec::new(), 0);
    while let Some(open) = text[position..].find('<').map(|found| position + found) {
        let name = text[position..open]
            .rsplit(|c| !is_word_char(c) && c != '!' && c != '.')
            .next()
            .unwrap_or_default();
        position = open + 1;
        let is_mlir = matches!(
            name.strip_prefix("!cute."),
            Some(
                "memref"
                    | "coord_tensor"
                    | "composed_layout"
                    | "layout"
                    | "tile"
                    | "tiled_copy"
                    | "tiled_mma"
            )
        );
        if !is_mlir && !matches!(name, "Layout" | "ComposedLayout" | "Tensor") {
            continue;
        }
        // A type that is cut off is kept, so that its error says so.
        position = bracket_length(&text[open..]).map_or(text.len(), |length| open + length);
        let spelled = &text[open - name.len()..position];
        let is_generic =
            !spelled.contains(|c: char| c.is_ascii_digit() || c == '?') && !spelled.contains("int");
        if !is_generic && !text[position..].starts_with("' (aka '") {
            types.push(spelled);
        }
    }
    types
}

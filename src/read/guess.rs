//! Which language a source is in. A file's name decides it, and only other text is guessed at.

use foldhash::HashSet;

use super::cpp::{Dialect, has_marks, words};
use super::paste::{self, Piece};
use super::python::syntax::{self, Module};
use super::settings::Lang;
use crate::hardware::ElementType;
use crate::library::Ints;
use crate::source::{Diagnostic, ErrorKind, Result, Span};

/// Words that only C++ has.
const CPP_WORDS: &[&str] = &[
    "make_shape",
    "make_stride",
    "make_coord",
    "make_step",
    "auto",
    "using",
    "constexpr",
    "decltype",
    "typedef",
    "template",
    "struct",
    "namespace",
    "static_assert",
];

pub(super) enum Text {
    Cpp {
        pieces: Vec<Piece>,
        dialect: Dialect,
    },
    Python(Module),
    /// Python, then lines of notation.
    Both(Module, Vec<Piece>),
}

impl Text {
    /// The Python, and what the C++ front end reads after it.
    pub fn parts(self) -> (Option<Module>, Option<(Vec<Piece>, Dialect)>) {
        match self {
            Text::Cpp { pieces, dialect } => (None, Some((pieces, dialect))),
            Text::Python(module) => (Some(module), None),
            Text::Both(module, pieces) => (Some(module), Some((pieces, Dialect::Notation))),
        }
    }
}

/// The text, and what its own spelling says of its bare integers. `is_declared` knows the names of
/// earlier sources, and `is_picking` says that `--pick` is meant for this one.
pub(super) fn read(
    whole: &Span,
    lang: Option<Lang>,
    is_picking: bool,
    is_declared: &dyn Fn(&str) -> bool,
) -> Result<(Text, Ints)> {
    let of_name = if whole.source.is_cpp_file() {
        Some(Lang::Cpp)
    } else {
        whole.source.has_extension(&["py", "pyi"]).then_some(Lang::Python)
    };
    let lang = of_name.or(lang.filter(|_| !whole.source.has_extension(&["cute"])));
    match lang {
        Some(Lang::Cpp) => {
            return Ok((
                Text::Cpp { pieces: vec![Piece::Text(whole.clone())], dialect: Dialect::Cpp },
                Ints::Cpp,
            ));
        }
        Some(Lang::Python) => return Ok((Text::Python(syntax::module(whole)?), Ints::Static)),
        _ => {}
    }
    let text = paste::unwrapped(whole);
    let ints = |pieces: &[Piece]| if has_marks(pieces) { Ints::Cpp } else { Ints::Static };
    if let Some(pieces) = paste::of_message(&text, is_picking)? {
        let ints = ints(&pieces);
        return Ok((Text::Cpp { pieces, dialect: Dialect::Notation }, ints));
    }
    let code = paste::without_fences(&text);
    let tokens = if lang.is_none() { words(&code) } else { Vec::new() };
    let is_cpp = is_cpp(&tokens);
    if is_python(&tokens)
        && let [Piece::Text(span)] = &code[..]
    {
        let parsed = syntax::module(span);
        // `n:1` is an annotation to Python.
        let start =
            parsed.as_ref().map_or_else(|error| error.span().cloned(), Module::last_annotation);
        if let Some((module, rest)) =
            start.filter(|_| !is_cpp).and_then(|start| split_off_notation(span, &start))
        {
            refuse_division(&words(&rest), &|name| span.text().contains(name))?;
            return Ok((Text::Both(module, rest), ints(&code)));
        }
        // Python's calls may also stand in notation, as in `cute.size(4:1)`.
        let has_statement = tokens
            .iter()
            .any(|(word, starts_line)| *starts_line && matches!(word.text(), "import" | "def"));
        // `2@0` is a product of matrices to Python.
        let is_number = |(word, _): &(Span, bool)| word.text().parse::<u64>().is_ok();
        let has_basis = tokens
            .windows(3)
            .any(|it| it[1].0.text() == "@" && is_number(&it[0]) && is_number(&it[2]));
        if (parsed.is_ok() && (has_statement || !has_basis)) || (has_statement && !is_cpp) {
            return Ok((Text::Python(parsed?), ints(&code)));
        }
    }
    if is_cpp {
        return Ok((Text::Cpp { pieces: code, dialect: Dialect::Mixed }, Ints::Cpp));
    }
    let pieces = paste::of_output(&text, tokens.is_empty() && lang.is_none(), is_picking)?;
    if lang.is_none() && text.text().contains("//") {
        refuse_division(&words(&pieces), is_declared)?;
    }
    let ints = ints(&pieces);
    Ok((Text::Cpp { pieces, dialect: Dialect::Notation }, ints))
}

/// The Python before the line of `start`, and the lines from there on, if those can only be notation.
fn split_off_notation(text: &Span, start: &Span) -> Option<(Module, Vec<Piece>)> {
    let line = text
        .source
        .text
        .get(..start.range().start)?
        .rfind('\n')
        .filter(|&at| at > text.range().start && at < text.range().end)?;
    let rest = text.at(line..text.range().end);
    let is_flat = rest
        .text()
        .lines()
        .all(|line| !line.starts_with([' ', '\t']) && !line.trim_end().ends_with(':'));
    let has_layout = rest.text().lines().nth(1)?.contains(':') || rest.text().contains(" o ");
    (is_flat && has_layout).then_some(())?;
    Some((syntax::module(&text.at(text.range().start..line)).ok()?, vec![Piece::Text(rest)]))
}

/// Such a word counts only on a line with some of code's punctuation, which a log's prose lacks.
fn is_cpp(tokens: &[(Span, bool)]) -> bool {
    tokens.chunk_by(|_, (_, starts_line)| !starts_line).any(|line| {
        let has = |words: &[&str]| line.iter().any(|(word, _)| words.contains(&word.text()));
        line[0].0.text() == "#"
            || is_array(line)
            || (has(CPP_WORDS) && has(&[";", "=", "{", "(", "<"]))
    })
}

/// As in `half s[128][64]`.
fn is_array(line: &[(Span, bool)]) -> bool {
    let words: Vec<&str> = line.iter().map(|(word, _)| word.text()).collect();
    let is_name = |word: &&str| word.starts_with(|c: char| c.is_alphabetic() || c == '_');
    let Some(open @ 2..) = words.iter().position(|word| *word == "[") else { return false };
    let is_type = words[0] == "__shared__" || ElementType::named(words[open - 2]).is_some();
    is_type
        && words[open - 2..open].iter().all(is_name)
        && matches!(words.last(), Some(&("]" | ";")))
}

fn is_python(tokens: &[(Span, bool)]) -> bool {
    let text = |at: usize| tokens.get(at).map_or("", |(word, _)| word.text());
    tokens.iter().enumerate().any(|(at, (word, starts_line))| {
        let is_joined =
            tokens.get(at + 1).is_some_and(|(next, _)| next.range().start == word.range().end);
        match word.text() {
            "cute" | "pycute" | "cutlass" | "math" => {
                text(at + 1) == "." && (at == 0 || text(at - 1) != "!")
            }
            "import" | "from" | "def" => {
                *starts_line && text(at + 1).starts_with(char::is_alphabetic)
            }
            "stride" | "order" => text(at + 1) == "=" && !starts_line && is_joined,
            // As in `(8,) * 3`. pycute prints such tuples, but never with arithmetic.
            "," => text(at + 1) == ")" && matches!(text(at + 2), "*" | "+"),
            _ => false,
        }
    })
}

/// In notation `//` starts a comment, but text cut from Python may divide with it. Where both
/// readings are whole, neither is taken.
fn refuse_division(tokens: &[(Span, bool)], is_declared: &dyn Fn(&str) -> bool) -> Result<()> {
    let mut seen = HashSet::default();
    for (word, _) in tokens {
        seen.insert(word.text());
        let after = &word.source.text[word.range().end..];
        let comment = after.trim_start_matches(|c: char| c != '\n' && c.is_whitespace());
        let Some(line) = comment.strip_prefix("//").and_then(|rest| rest.lines().next()) else {
            continue;
        };
        let (start, divisor) = (
            word.range().end + after.len() - comment.len(),
            line.strip_prefix("= ").unwrap_or(line),
        );
        let (end, mut depth) = (start + "//".len() + line.len(), 0);
        let is_inside_list =
            divisor.matches([')', ']']).count() > divisor.matches(['(', '[']).count();
        let length = divisor.find(|c| {
            depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
            depth < 0 || matches!(c, ';' | '#') || (c == ',' && depth == 0 && is_inside_list)
        });
        let first = end - divisor.len();
        // A pasted line of a method has lost its `self`. A `.cute` file is whole.
        let is_missing = |name: &str| name == "self" && !word.source.has_extension(&["cute"]);
        if syntax::is_arithmetic(
            &word.at(first..first + length.unwrap_or(divisor.len())),
            &|name| seen.contains(name) || is_declared(name) || is_missing(name),
        ) {
            let comment = word.at(start..end);
            let error = Diagnostic::new(format!(
                "`{}` could be a comment or Python's division",
                comment.excerpt()
            ));
            return Err(error
                .of_kind(ErrorKind::Syntax)
                .at(&comment)
                .help("write `/` to divide, or `#` to start a comment, or say which with --lang"));
        }
    }
    Ok(())
}

//! Which language a source is in, and what its bare integers mean.

use super::lexer::{Token, TokenKind, lex};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// What CuTe prints and papers write, with calls and `name = value` lines.
    Notation,
    Cpp,
    Python,
}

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

impl Dialect {
    pub(super) fn of(span: &Span) -> Dialect {
        if span.source.is_cpp_file() {
            return Dialect::Cpp;
        }
        if span.source.has_extension(&["py"]) {
            return Dialect::Python;
        }
        // Reading as C++ drops both kinds of comment, so words in them decide nothing.
        let tokens = lex(span, Dialect::Cpp).unwrap_or_default();
        let python = |pair: &[Token]| match pair[0].text() {
            "cute" | "pycute" | "cutlass" => pair[1].is("."),
            "import" | "from" | "def" => pair[0].starts_line && pair[1].kind == TokenKind::Name,
            "stride" | "order" => pair[1].is("=") && !pair[0].starts_line && !pair[1].spaced,
            _ => false,
        };
        // As in `(8,) * 3`. pycute prints such tuples, but never with arithmetic.
        let repeats = |three: &[Token]| {
            three[0].is(",") && three[1].is(")") && matches!(three[2].text(), "*" | "+")
        };
        let cpp = |token: &Token| {
            token.kind == TokenKind::Directive || CPP_WORDS.iter().any(|word| token.is(word))
        };
        if tokens.iter().any(cpp) {
            Dialect::Cpp
        } else if tokens.windows(2).any(python) || tokens.windows(3).any(repeats) {
            Dialect::Python
        } else {
            Dialect::Notation
        }
    }
}

/// What a bare integer such as `8` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Ints {
    /// A run-time value, as in C++; only `_8` and `Int<8>` are static
    Cpp,
    /// A static value, as in papers and Python
    Static,
}

impl Ints {
    pub(super) fn of(span: &Span, dialect: Dialect, tokens: &[Token]) -> Ints {
        let own = |token: &Token| std::sync::Arc::ptr_eq(&token.span.source, &span.source);
        let literal = |token: &Token| matches!(token.kind, TokenKind::Static(_)) && own(token);
        let template =
            |pair: &[Token]| matches!(pair[0].text(), "Int" | "C" | "constant") && pair[1].is("<");
        let marked = tokens.iter().any(literal) || tokens.windows(2).any(template);
        if dialect == Dialect::Cpp || marked { Ints::Cpp } else { Ints::Static }
    }
}

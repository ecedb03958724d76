//! Text to tokens. Nothing unknown is an error here, since it may stand in code that is never
//! needed.

use super::Dialect;
use crate::source::{Diagnostic, Result, Span};

/// More tokens than the largest CUTLASS header has. It bounds memory, and macro expansion.
pub(super) const MAX_TOKENS: usize = 1 << 21;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    Int(i64),
    /// `_8`, `_m1`, `_-1` or `8_c`.
    Static(i64),
    Name,
    Text,
    Symbol(&'static str),
    /// The `#` of a preprocessor line, which runs to the next token that starts a line.
    Directive,
    /// A number that is no 64-bit integer, or a stray character.
    Other,
}

#[derive(Clone, Debug)]
pub(super) struct Token {
    pub kind: TokenKind,
    pub span: Span,
    pub starts_line: bool,
    /// Whether space separates it from the token before.
    pub spaced: bool,
    pub from_macro: bool,
}

impl Token {
    /// The text, with a symbol in its usual spelling.
    pub fn text(&self) -> &str {
        match self.kind {
            TokenKind::Symbol(symbol) => symbol,
            _ => self.span.text(),
        }
    }

    pub fn is(&self, text: &str) -> bool {
        self.text() == text
    }

    pub fn name(&self) -> Option<&str> {
        (self.kind == TokenKind::Name).then(|| self.text())
    }
}

/// Longest first. `<<`, `>>` and `>=` are left in pieces for the parser, because of templates.
const SYMBOLS: &[&str] = &[
    "...", "::", "->", "==", "!=", "<=", "&&", "||", "++", "+=", "-=", "*=", "/=", "%=", "&=",
    "|=", "^=", "--", "(", ")", "[", "]", "{", "}", "<", ">", ",", ";", ":", ".", "=", "+", "-",
    "*", "/", "%", "&", "|", "^", "~", "!", "?", "@",
];

const DIRECTIVES: &[&str] = &[
    "if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else", "endif", "define", "undef",
    "include", "pragma", "error",
];

pub(super) fn lex(span: &Span, dialect: Dialect) -> Result<Vec<Token>> {
    let text = span.source.text.as_str();
    let mut tokens: Vec<Token> = Vec::new();
    let (mut position, mut starts_line, mut spaced) = (0, true, false);
    let mut in_directive = false;
    while let Some(first) = text[position..].chars().next() {
        let rest = &text[position..];
        let directive = first == '#'
            && starts_line
            && dialect == Dialect::Cpp
            && is_directive(&rest[1..], span);
        // In a macro, `#` quotes an argument and starts no comment.
        in_directive = directive || (in_directive && !starts_line);
        let skipped =
            if in_directive && first == '#' { None } else { gap_length(rest, first, dialect) };
        if let Some(length) = skipped {
            if length > rest.len() {
                return Err(Diagnostic::new("this comment is never closed")
                    .at(&span.at(position..position + 2))
                    .help("end it with `*/`"));
            }
            starts_line |= first == '\n';
            (position, spaced) = (position + length, true);
            continue;
        }
        let (kind, length) =
            if directive { (TokenKind::Directive, 1) } else { token_at(rest, first, dialect) };
        if tokens.len() == MAX_TOKENS {
            return Err(too_many_tokens(span));
        }
        tokens.push(Token {
            kind,
            span: span.at(position..position + length),
            starts_line,
            spaced,
            from_macro: false,
        });
        (position, starts_line, spaced) = (position + length, false, false);
    }
    Ok(tokens)
}

pub(super) fn too_many_tokens(span: &Span) -> Diagnostic {
    Diagnostic::new(format!("{} comes to more than {MAX_TOKENS} tokens", span.source.name))
        .help("pass only the part that declares the layouts")
}

/// Outside C++ files `# if` is more likely a comment, so the word must follow at once.
fn is_directive(after_hash: &str, span: &Span) -> bool {
    span.source.is_cpp_file() || DIRECTIVES.contains(&&after_hash[..word_length(after_hash)])
}

/// The length of the space or comment that `rest` starts with; past the end for an unclosed
/// comment.
fn gap_length(rest: &str, first: char, dialect: Dialect) -> Option<usize> {
    let c_comments = dialect != Dialect::Python;
    if first.is_whitespace() || matches!(first, '\u{feff}' | '\u{200b}') {
        Some(first.len_utf8())
    } else if rest.starts_with("\\\n") {
        Some(2)
    } else if first == '#' || (c_comments && rest.starts_with("//")) {
        Some(rest.find('\n').unwrap_or(rest.len()))
    } else if c_comments && rest.starts_with("/*") {
        Some(rest[2..].find("*/").map_or(rest.len() + 1, |end| end + 4))
    } else {
        None
    }
}

pub(super) fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn word_length(text: &str) -> usize {
    text.find(|c| !is_word_char(c)).unwrap_or(text.len())
}

fn token_at(rest: &str, first: char, dialect: Dialect) -> (TokenKind, usize) {
    let other = (TokenKind::Other, first.len_utf8());
    match first {
        '0'..='9' => number(rest, dialect),
        '"' | '\'' => (TokenKind::Text, quoted_length(rest, dialect)),
        'R' if dialect == Dialect::Cpp && rest.starts_with("R\"(") => {
            (TokenKind::Text, rest.find(")\"").map_or(rest.len(), |end| end + 2))
        }
        '−' => (TokenKind::Symbol("-"), other.1),
        '∘' | '◦' | '○' => (TokenKind::Symbol("o"), other.1),
        '\\' if rest.starts_with("\\circ ") => (TokenKind::Symbol("o"), "\\circ".len()),
        '⟨' => (TokenKind::Symbol("<"), other.1),
        '⟩' => (TokenKind::Symbol(">"), other.1),
        _ if is_word_char(first) => word(rest),
        _ => {
            let python: &[&str] = if dialect == Dialect::Python { &["//", "**"] } else { &[] };
            let symbol = python
                .iter()
                .chain(SYMBOLS)
                .find(|symbol| symbol.starts_with(first) && rest.starts_with(**symbol));
            symbol.map_or(other, |symbol| (TokenKind::Symbol(symbol), symbol.len()))
        }
    }
}

fn word(rest: &str) -> (TokenKind, usize) {
    let marked = ["_-", "_m", "_"].iter().find_map(|mark| {
        let after = rest.strip_prefix(mark)?;
        let digits = &after[..word_length(after)];
        let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        let sign = if mark.len() == 2 { -1 } else { 1 };
        let kind =
            digits.parse::<i64>().map_or(TokenKind::Other, |value| TokenKind::Static(sign * value));
        is_number.then_some((kind, mark.len() + digits.len()))
    });
    marked.unwrap_or((TokenKind::Name, word_length(rest)))
}

fn number(rest: &str, dialect: Dialect) -> (TokenKind, usize) {
    // A fraction or a digit separator belongs to the number, so that `1.5` is not read as 1.
    let mut length = word_length(rest);
    while rest[length..].starts_with(['.', '\''])
        && rest[length + 1..].starts_with(|c: char| c.is_ascii_digit())
    {
        length += 1 + word_length(&rest[length + 1..]);
    }
    let (literal, is_static) =
        rest[..length].strip_suffix("_c").map_or((&rest[..length], false), |digits| (digits, true));
    let separator = if dialect == Dialect::Python { '_' } else { '\'' };
    let digits = literal.trim_end_matches(['u', 'U', 'l', 'L']).replace(separator, "");
    let value = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => i64::from_str_radix(&digits[2..], 16).ok(),
        [b'0', b'b' | b'B', ..] => i64::from_str_radix(&digits[2..], 2).ok(),
        [b'0', _, ..] if dialect == Dialect::Cpp => i64::from_str_radix(&digits, 8).ok(),
        _ => digits.parse().ok(),
    };
    (
        value.map_or(TokenKind::Other, if is_static { TokenKind::Static } else { TokenKind::Int }),
        length,
    )
}

/// An unclosed quote runs to the end of its line.
fn quoted_length(rest: &str, dialect: Dialect) -> usize {
    let triple = rest
        .get(..3)
        .filter(|start| dialect == Dialect::Python && matches!(*start, "\"\"\"" | "'''"));
    let quote = triple.unwrap_or(&rest[..1]);
    let mut chars = rest.char_indices().skip(quote.len());
    while let Some((position, c)) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            '\n' if triple.is_none() => return position,
            _ if rest[position..].starts_with(quote) => return position + quote.len(),
            _ => {}
        }
    }
    rest.len()
}

//! Text to tokens. Nothing unknown is an error here, since it may stand in code that is never
//! needed.

use std::rc::Rc;

use super::Dialect;
use super::number::IntType;
use crate::read::paste::{Piece, is_word_char};
use crate::source::{Diagnostic, Result, Span};

/// More tokens than the largest CUTLASS header has. It bounds memory, and macro expansion.
pub(super) const MAX_TOKENS: usize = 1 << 21;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    Int(u64, IntType),
    /// `_8`, `_m1`, `_-1` or `8_c`.
    Static(i64),
    Name,
    /// A name that the text spells otherwise, or only implies.
    Word(&'static str),
    Text,
    Symbol(&'static str),
    /// The `#` of a preprocessor line, which runs to the next token that starts a line.
    Directive,
    /// Stands for a whole `#if` that cannot be decided, or for a macro that one defines.
    Undecided {
        /// Which of the [`Possible`] texts is its own.
        text: u32,
        /// Whether that ends where a statement does.
        is_whole: bool,
    },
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
    /// A macro's name that was met inside its own expansion, and so stays as it is.
    pub is_spent: bool,
}

impl Token {
    pub fn new(kind: TokenKind, span: Span) -> Token {
        Token { kind, span, starts_line: false, spaced: true, from_macro: false, is_spent: false }
    }

    /// The text, with a symbol in its usual spelling.
    pub fn text(&self) -> &str {
        match self.kind {
            TokenKind::Symbol(symbol) | TokenKind::Word(symbol) => symbol,
            _ => self.span.text(),
        }
    }

    pub fn is(&self, text: &str) -> bool {
        self.text() == text
    }

    pub fn is_undecided(&self) -> bool {
        matches!(self.kind, TokenKind::Undecided { .. })
    }

    pub fn name(&self) -> Option<&str> {
        matches!(self.kind, TokenKind::Name | TokenKind::Word(_)).then(|| self.text())
    }
}

/// What each undecided token may stand for: all its alternatives, one after another, with their
/// macros expanded and their headers included. None holds an undecided token itself.
#[derive(Clone, Debug, Default)]
pub(super) struct Possible(Vec<Rc<[Token]>>);

impl Possible {
    /// The token that stands for `text`. Its length is added to `work`.
    pub fn add(
        &mut self,
        text: &[Token],
        is_whole: bool,
        span: Span,
        work: &mut usize,
    ) -> Result<Token> {
        *work += text.iter().map(|token| self.of(token).len()).sum::<usize>();
        if *work > MAX_TOKENS {
            return Err(too_many_tokens(&span));
        }
        self.0.push(text.iter().flat_map(|token| self.of(token)).cloned().collect());
        let kind = TokenKind::Undecided { text: self.0.len() as u32 - 1, is_whole };
        Ok(Token { starts_line: true, ..Token::new(kind, span) })
    }

    /// Any other token stands for itself.
    pub fn of<'a>(&'a self, token: &'a Token) -> &'a [Token] {
        match token.kind {
            TokenKind::Undecided { text, .. } => self.0.get(text as usize).map_or(&[], |it| it),
            _ => std::slice::from_ref(token),
        }
    }
}

/// Longest first. `<<`, `>>` and `>=` are left in pieces for the parser, because of templates.
const SYMBOLS: &[&str] = &[
    "...", "##", "#", "::", "->", "==", "!=", "<=", "&&", "||", "++", "+=", "-=", "*=", "/=", "%=",
    "&=", "|=", "^=", "--", "[", "]", "{", "}", "<", ">", ":", ".", "=", "+", "-", "*", "/", "%",
    "&", "|", "^", "~", "!", "?", "@",
];

const DIRECTIVES: &[&str] = &[
    "if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else", "endif", "define", "undef",
    "include", "pragma", "error",
];

/// The tokens of the parts of a text that are to be read.
pub(super) fn lex_pieces(pieces: &[Piece], dialect: Dialect) -> Result<Vec<Token>> {
    let (mut tokens, mut starts_line) = (Vec::new(), true);
    for piece in pieces {
        let first = tokens.len();
        match piece {
            Piece::Text(span) if first == 0 => tokens = lex(span, dialect)?,
            Piece::Text(span) => tokens.extend(lex(span, dialect)?),
            Piece::Implied(word, span) => {
                let kind = if word.starts_with(is_word_char) {
                    TokenKind::Word
                } else {
                    TokenKind::Symbol
                };
                tokens.push(Token::new(kind(word), span.clone()));
            }
            Piece::LineEnd => starts_line = true,
        }
        if let Some(first) = tokens.get_mut(first) {
            first.starts_line = std::mem::take(&mut starts_line);
        }
        if let Some(surplus) = tokens.get(MAX_TOKENS) {
            return Err(too_many_tokens(&surplus.span));
        }
    }
    Ok(tokens)
}

pub(super) fn lex(span: &Span, dialect: Dialect) -> Result<Vec<Token>> {
    let text = &span.source.text[..span.range().end];
    // Code has about a token for every five bytes, and room that is not used costs nothing.
    let mut tokens: Vec<Token> = Vec::with_capacity((span.range().len() / 4).min(MAX_TOKENS));
    let (mut position, mut starts_line, mut spaced) = (span.range().start, true, false);
    let mut in_directive = false;
    // Outside C++ files `# if` may start a comment, unless an `# endif` shows that it does not.
    let allows_gap = dialect == Dialect::Cpp || has_spaced_endif(span.text());
    while let Some(first) = text[position..].chars().next() {
        let rest = &text[position..];
        let directive = first == '#' && starts_line && dialect != Dialect::Notation && {
            let word =
                if allows_gap { rest[1..].trim_start_matches([' ', '\t']) } else { &rest[1..] };
            dialect == Dialect::Cpp || DIRECTIVES.contains(&&word[..word_length(word)])
        };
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
            // A backslash joins two lines with no space between them.
            let joins = first == '\\' && dialect != Dialect::Notation && !spaced;
            if joins && tokens.last().is_some_and(|last| continues(last, &rest[length..], dialect))
            {
                return Err(Diagnostic::new(
                    "cute-viz does not read a token that a backslash splits",
                )
                .at(&span.at(position..position + 1))
                .help("write it on one line, or put a space before the backslash"));
            }
            starts_line |= first == '\n';
            (position, spaced) = (position + length, !joins);
            continue;
        }
        let (kind, length) =
            if directive { (TokenKind::Directive, 1) } else { token_at(rest, first, dialect) };
        if tokens.len() == MAX_TOKENS {
            return Err(too_many_tokens(span));
        }
        tokens.push(Token {
            starts_line,
            spaced,
            ..Token::new(kind, span.at(position..position + length))
        });
        (position, starts_line, spaced) = (position + length, false, false);
    }
    Ok(tokens)
}

/// Whether the first character of `rest` makes the token longer, or a comment's start.
fn continues(token: &Token, rest: &str, dialect: Dialect) -> bool {
    let text = token.span.text();
    let joined: String = text.chars().chain(rest.chars().take(1)).collect();
    matches!(joined.as_str(), "//" | "/*")
        || text.chars().next().is_some_and(|first| token_at(&joined, first, dialect).1 > text.len())
}

fn has_spaced_endif(text: &str) -> bool {
    text.match_indices("endif").any(|(at, _)| {
        text[..at].ends_with([' ', '\t']) && text[..at].trim_end_matches([' ', '\t']).ends_with('#')
    })
}

pub(super) fn too_many_tokens(span: &Span) -> Diagnostic {
    Diagnostic::new(format!("{} comes to more than {MAX_TOKENS} tokens", span.source.name))
        .help("pass only the part that declares the layouts")
}

/// The length of the space or comment that `rest` starts with; past the end for an unclosed
/// comment.
fn gap_length(rest: &str, first: char, dialect: Dialect) -> Option<usize> {
    if first == ' ' {
        Some(rest.bytes().take_while(|&byte| byte == b' ').count())
    } else if first.is_whitespace() || matches!(first, '\u{feff}' | '\u{200b}') {
        Some(first.len_utf8())
    } else if first == '\\' {
        let after = rest[1..].trim_start_matches([' ', '\t']).strip_prefix('\n')?;
        Some(rest.len() - after.len())
    } else if first == '#' || rest.starts_with("//") {
        let is_continued = |end: usize| {
            dialect != Dialect::Notation
                && first == '/'
                && rest[..end].trim_end_matches([' ', '\t']).ends_with('\\')
        };
        Some(
            rest.match_indices('\n')
                .map(|(end, _)| end)
                .find(|&end| !is_continued(end))
                .unwrap_or(rest.len()),
        )
    } else {
        let inside = rest.strip_prefix("/*")?;
        Some(inside.find("*/").map_or(rest.len() + 1, |end| end + 4))
    }
}

fn word_length(text: &str) -> usize {
    let ascii =
        text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    text[ascii..].find(|c| !is_word_char(c)).map_or(text.len(), |rest| ascii + rest)
}

fn token_at(rest: &str, first: char, dialect: Dialect) -> (TokenKind, usize) {
    let other = (TokenKind::Other, first.len_utf8());
    match first {
        '0'..='9' => number(rest, dialect),
        '.' if rest[1..].starts_with(|c: char| c.is_ascii_digit()) => number(rest, dialect),
        // A third of all tokens.
        '(' => (TokenKind::Symbol("("), 1),
        ')' => (TokenKind::Symbol(")"), 1),
        ',' => (TokenKind::Symbol(","), 1),
        ';' => (TokenKind::Symbol(";"), 1),
        '"' | '\'' => (TokenKind::Text, quoted_length(rest, first)),
        '−' => (TokenKind::Symbol("-"), other.1),
        '∘' | '◦' | '○' => (TokenKind::Symbol("o"), other.1),
        '\\' if rest.starts_with("\\circ ") => (TokenKind::Symbol("o"), "\\circ".len()),
        '⟨' => (TokenKind::Symbol("<"), other.1),
        '⟩' => (TokenKind::Symbol(">"), other.1),
        'R' | 'L' | 'u' | 'U' if let Some(length) = raw_string_length(rest) => {
            (TokenKind::Text, length)
        }
        '_' => word(rest),
        _ if is_word_char(first) => (TokenKind::Name, word_length(rest)),
        _ => {
            let symbol = SYMBOLS.iter().find(|symbol| {
                char::from(symbol.as_bytes()[0]) == first && rest.starts_with(**symbol)
            });
            symbol.map_or(other, |symbol| (TokenKind::Symbol(symbol), symbol.len()))
        }
    }
}

/// One that starts with `_`, and so may be a static integer.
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
    // A fraction, an exponent or a digit separator belongs to the number, so that `1.5` is not 1.
    let mut length = word_length(rest);
    loop {
        let (before, after) = rest.split_at(length);
        let joins = after.starts_with(['.', '\''])
            || (after.starts_with(['+', '-'])
                && before.ends_with(['e', 'E'])
                && !before.starts_with("0x"));
        let has_digit = joins && after[1..].starts_with(|c: char| c.is_ascii_digit());
        let is_bare_point =
            dialect != Dialect::Notation && after.starts_with('.') && !after.starts_with("..");
        if !has_digit && !is_bare_point {
            break;
        }
        length += 1 + word_length(&after[1..]);
    }
    let literal = &rest[..length];
    // CuTe's suffix takes only decimal digits, even after a 0.
    if let Some(digits) = literal.strip_suffix("_c") {
        return (digits.parse().map_or(TokenKind::Other, TokenKind::Static), length);
    }
    let (digits, suffix) = literal.split_at(literal.trim_end_matches(['u', 'U', 'l', 'L']).len());
    let digits = digits.replace('\'', "");
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', b'b' | b'B', ..] => (&digits[2..], 2),
        [b'0', _, ..] if dialect != Dialect::Notation => (&digits[..], 8),
        _ => (&digits[..], 10),
    };
    let kind = u64::from_str_radix(digits, radix).ok().and_then(|value| {
        // Print notation has no types, and computes in 64 bits.
        let suffix = if dialect == Dialect::Notation { "l" } else { suffix };
        Some(TokenKind::Int(value, IntType::of_literal(value, suffix, radix == 10)?))
    });
    (kind.unwrap_or(TokenKind::Other), length)
}

/// An unclosed quote runs to the end of its line.
fn quoted_length(rest: &str, quote: char) -> usize {
    let mut chars = rest.char_indices().skip(1);
    while let Some((position, c)) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            '\n' => return position,
            _ if c == quote => return position + 1,
            _ => {}
        }
    }
    rest.len()
}

/// `R"mark(...)mark"`.
fn raw_string_length(rest: &str) -> Option<usize> {
    let inside = ["R\"", "LR\"", "uR\"", "UR\"", "u8R\""]
        .iter()
        .find_map(|start| rest.strip_prefix(start))?;
    let mark = inside.bytes().take(17).position(|byte| byte == b'(')?;
    let closer = format!("){}\"", &inside[..mark]);
    Some(
        inside
            .find(&closer)
            .map_or(rest.len(), |end| rest.len() - inside.len() + end + closer.len()),
    )
}

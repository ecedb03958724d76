//! In print notation `//` starts a comment, but text cut from Python may divide with it.

use std::collections::HashSet;

use super::Dialect;
use super::lexer::{Token, TokenKind, lex};
use crate::source::{Diagnostic, Result, Source, Span};

/// Refuses a comment that follows code on its line and would do as a divisor.
pub(super) fn check(tokens: &[Token], is_declared: &dyn Fn(&str) -> bool) -> Result<()> {
    let mut seen = HashSet::new();
    for token in tokens {
        seen.extend(token.name());
        let after = &token.span.source.text[token.span.range().end..];
        let comment = after.trim_start_matches(|c: char| c != '\n' && c.is_whitespace());
        let Some(text) = comment.strip_prefix("//").and_then(|rest| rest.lines().next()) else {
            continue;
        };
        let words = lex(
            &Span::whole(Source::new("", text.strip_prefix("= ").unwrap_or(text))),
            Dialect::Python,
        )
        .unwrap_or_default();
        if is_arithmetic(&words, &|name| seen.contains(name) || is_declared(name)) {
            let start = token.span.range().end + after.len() - comment.len();
            let comment = token.span.at(start..start + "//".len() + text.len());
            let message =
                format!("`{}` could be a comment or Python's division", comment.excerpt());
            return Err(Diagnostic::new(message)
                .at(&comment)
                .help("write `/` to divide, or `#` to start a comment"));
        }
    }
    Ok(())
}

/// Whether numbers, known names and calls alternate with operators, up to the end of a statement.
fn is_arithmetic(words: &[Token], is_known: &dyn Fn(&str) -> bool) -> bool {
    let closers = |wanted: [&str; 2]| words.iter().filter(|it| wanted.contains(&it.text())).count();
    let is_inside_list = closers([")", "]"]) > closers(["(", "["]);
    // For each open bracket, whether it holds arguments. `(M,K)` alone is the usual comment.
    let mut open: Vec<bool> = Vec::new();
    let mut after_operand = false;
    for (at, word) in words.iter().enumerate() {
        let next = words.get(at + 1).filter(|next| !next.spaced).map_or("", Token::text);
        after_operand = match (word.kind, word.text(), after_operand) {
            (_, ";", _) => break,
            (TokenKind::Int(_) | TokenKind::Static(_), _, false) => true,
            (TokenKind::Name, name, false) => {
                let is_member = at > 0 && words[at - 1].is(".");
                if !(is_known(name) || is_member || next == "(") {
                    return false;
                }
                true
            }
            (_, "(" | "[", is_call) if !(is_call && word.spaced) => {
                open.push(is_call);
                false
            }
            (_, ")" | "]", true) if open.pop().is_some() => true,
            (_, ")" | "]", true) => break,
            (_, ",", true) if open.is_empty() && is_inside_list => break,
            (_, ",", true) if open.first() == Some(&true) => false,
            (_, "+" | "-" | "*" | "//" | "%" | "**" | ".", true) => false,
            _ => return false,
        };
    }
    after_operand
}

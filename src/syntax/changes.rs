//! Finds the variables that a statement may change, so that their old values are not used.

use super::{Dialect, Tokens};
use crate::source::Span;

const COMPOUND: &[&str] = &["++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="];

/// Methods of Python's lists and dictionaries that are called as a statement.
const MUTATORS: &[&str] =
    &["append", "extend", "insert", "remove", "reverse", "sort", "clear", "update"];

/// Each variable by name, with the place of the change.
pub(super) fn changed(tokens: &Tokens) -> Vec<(String, Span)> {
    let mut changed = Vec::new();
    let mut note = |tokens: &Tokens, at| {
        let span = tokens.slice(at..at + 1).span();
        changed.extend(variable(tokens, at).map(|(name, _)| (name, span)));
    };
    for at in 0..tokens.len() {
        let before = if at == 0 { "" } else { tokens.text(at - 1) };
        match (tokens.text(at), tokens.text(at + 1)) {
            ("swap" | "tie", "(") => {
                tokens.inside(at + 1).split_list().iter().for_each(|operand| note(operand, 0));
            }
            ("get", "<") => {
                let call = tokens.after_angles(at + 1).filter(|&call| tokens.text(call) == "(");
                if let Some(call) = call.filter(|&call| assigns(tokens, tokens.after(call))) {
                    note(tokens, if before == "." { at.saturating_sub(2) } else { call + 1 });
                }
            }
            _ if matches!(before, "." | "->" | "::") => {}
            _ if is_changed(tokens, at, before) => note(tokens, at),
            _ => {}
        }
    }
    changed
}

/// The variable at `at`, and the position after it. Python's `self.x` is one name.
pub(super) fn variable(tokens: &Tokens, at: usize) -> Option<(String, usize)> {
    Some(match (tokens.name(at)?, tokens.text(at + 1)) {
        ("self", ".") => (format!("self.{}", tokens.name(at + 2)?), at + 3),
        (name, _) => (name.to_owned(), at + 1),
    })
}

fn is_changed(tokens: &Tokens, at: usize, before: &str) -> bool {
    let Some((_, name_end)) = variable(tokens, at) else { return false };
    let python = tokens.dialect() == Dialect::Python;
    let mut end = name_end;
    loop {
        end = match tokens.text(end) {
            "." if python && tokens.text(end + 1) == "pop" => return true,
            "." if python && at == 0 && MUTATORS.contains(&tokens.text(end + 1)) => return true,
            "." | "->" => end + 2,
            "[" | "(" => tokens.after(end),
            _ => break,
        }
    }
    let gives_address = before == "&" && at > 1 && matches!(tokens.text(at - 2), "(" | ",");
    if (python && before == "del")
        || (!python && (gives_address || COMPOUND[..2].contains(&before)))
    {
        return true;
    }
    let declares = matches!(before, ">" | "*" | "&" | "&&")
        || (python && before == ":")
        || (at > 0 && tokens.name(at - 1).is_some() && !matches!(before, "else" | "do"));
    let is_keyword = tokens.dialect() != Dialect::Cpp && matches!(before, "(" | ",");
    match tokens.text(end) {
        "=" => !declares && (end > name_end || !is_keyword),
        _ => is_compound(tokens, end),
    }
}

fn assigns(tokens: &Tokens, at: usize) -> bool {
    tokens.text(at) == "=" || is_compound(tokens, at)
}

/// Whether an operator such as `+=` starts here. Some of them are lexed in pieces.
pub(super) fn is_compound(tokens: &Tokens, at: usize) -> bool {
    let joined = |at: usize| {
        tokens.all().get(at).filter(|token| !token.spaced).map_or("", |token| token.text())
    };
    COMPOUND.contains(&tokens.text(at))
        || matches!(
            (tokens.text(at), joined(at + 1), joined(at + 2)),
            ("<", "<=", _) | (">", ">", "=") | ("//" | "**" | "@" | ":", "=", _)
        )
}

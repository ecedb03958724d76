//! Finds the layouts in pasted text, and leaves the text as it is.
//!
//! Each line is a layout, noise that some program is known to print, or an error. No rule searches
//! broken input for a part that parses, so a typo stays an error.

mod compiler;
mod log;

pub(super) use compiler::of_compiler;
pub(super) use log::of_log;

use crate::source::Span;

/// Part of what is to be read.
#[derive(Clone, Debug)]
pub(super) enum Piece {
    Text(Span),
    /// A token that this text implies, such as the `Layout` around a compiler's shape and stride.
    Implied(&'static str, Span),
    LineEnd,
}

pub(super) fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The span of `part`, which is a slice of the same source.
fn span_of(part: &str, around: &Span) -> Span {
    let start = part.as_ptr() as usize - around.source.text.as_ptr() as usize;
    around.at(start..start + part.len())
}

/// Without the quotes around the whole text, or the punctuation of a sentence that it was cut from.
pub(super) fn unwrapped(whole: &Span) -> Span {
    let is_blank = |c: char| c.is_whitespace() || c == '\u{feff}';
    fn without_punctuation(text: &str) -> &str {
        text.strip_suffix([',', '.'])
            .filter(|rest| rest.ends_with([')', '}', '>', '`']))
            .unwrap_or(text)
    }
    let text = whole.text().trim_ascii_start().trim_matches(is_blank);
    let trimmed = without_punctuation(text);
    let pairs = [('`', '`'), ('\'', '\''), ('"', '"'), ('‘', '’'), ('“', '”'), ('$', '$')];
    let inside = |&(open, close): &(char, char)| {
        trimmed.strip_prefix(open)?.strip_suffix(close).filter(|inside| !inside.contains(close))
    };
    let span = span_of(pairs.iter().find_map(inside).map_or(trimmed, without_punctuation), whole);
    // Python needs the first line's indent.
    let before = &whole.source.text[..span.range().start];
    let indent =
        before.bytes().rev().take(256).take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    span.at(before.len() - indent..span.range().end)
}

fn is_fence(line: &str) -> bool {
    line.trim_start().starts_with("```")
}

/// The stretches between Markdown's fences.
pub(super) fn without_fences(text: &Span) -> Vec<Piece> {
    let (mut pieces, mut start) = (Vec::new(), text.range().start);
    let fences = text
        .text()
        .split('\n')
        .filter(|line| is_fence(line))
        .map(|line| span_of(line, text).range());
    for fence in fences.chain(std::iter::once(text.range().end..text.range().end)) {
        let stretch = text.at(std::mem::replace(&mut start, fence.end)..fence.start);
        if !stretch.text().trim().is_empty() {
            pieces.extend((!pieces.is_empty()).then_some(Piece::LineEnd));
            pieces.push(Piece::Text(stretch));
        }
    }
    pieces
}

/// The length of the bracket that `text` starts with, through its closer. `<` and `>` count as
/// brackets.
fn bracket_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    let end = text.find(|c| {
        depth += bracket_step(c);
        depth <= 0
    })?;
    (end > 0).then_some(end + 1)
}

fn bracket_step(c: char) -> i32 {
    i32::from(matches!(c, '<' | '(' | '[' | '{')) - i32::from(matches!(c, '>' | ')' | ']' | '}'))
}

/// Splits at the commas and semicolons outside all brackets.
fn split_outside_brackets(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let separates = |c| {
        depth += bracket_step(c);
        depth == 0 && matches!(c, ',' | ';')
    };
    text.split(separates).map(str::trim).collect()
}

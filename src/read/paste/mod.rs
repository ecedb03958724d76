//! Finds the layouts in pasted text, and leaves the text as it is.
//!
//! Each line is a layout, noise that some program is known to print, or an error. No rule searches
//! broken input for a part that parses, so a typo stays an error.

mod block;
mod compiler;
mod dsl_error;
mod log;

pub(super) use block::{BlockKind, Field, block_forms};

use crate::source::{Result, Span};

/// Part of what is to be read.
#[derive(Clone, Debug)]
pub(super) enum Piece {
    Text(Span),
    /// A token that this text implies, such as the `Layout` around a compiler's shape and stride.
    Implied(&'static str, Span),
    LineEnd,
}

/// What a compiler's message is about, or nothing if the text is no such message. If `is_picking`,
/// the user wants one of the layouts in it.
pub(super) fn of_message(whole: &Span, is_picking: bool) -> Result<Option<Vec<Piece>>> {
    if !is_picking && compiler::has_sign(whole.text()) {
        if let Some(call) = dsl_error::failed_call(whole) {
            return Ok(Some(call));
        }
        dsl_error::failed_copy(whole).map_or(Ok(()), Err)?;
    }
    compiler::of_compiler(whole)
}

/// The expressions in a program's output. Among several, whole blocks are numbered after all the
/// layouts, their own included.
pub(super) fn of_output(whole: &Span, is_comment: bool, is_picking: bool) -> Result<Vec<Piece>> {
    let blocks = block::blocks_in(whole);
    if blocks.count == 1 && blocks.are_alone && !is_picking {
        return Ok(blocks.pieces);
    }
    Ok([log::of_log(whole, is_comment)?, vec![Piece::LineEnd], blocks.pieces].concat())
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
    let (mut depth, mut before) = (0, ' ');
    let end = text.find(|c| {
        // An arrow closes nothing.
        depth +=
            if std::mem::replace(&mut before, c) == '-' && c == '>' { 0 } else { bracket_step(c) };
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

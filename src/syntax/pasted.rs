//! Finds the layouts in pasted text.
//!
//! Each rule recognises a wrapper that some program is known to print, and removes only that. No
//! rule searches broken input for a part that parses, so a typo stays an error. Where the text
//! holds several layouts, each gets a line, and the evaluator asks which one is meant.

use super::{Dialect, compiler_text, dsl_text, log_text};
use crate::source::{Result, Source, Span};

pub(super) fn clean(source: Source) -> Result<Source> {
    crate::source::check_size(&source.name, source.text.len())?;
    if source.is_cpp_file() || source.has_extension(&["py"]) {
        return Ok(source);
    }
    let text = without_punctuation(&unquoted(without_punctuation(&source.text))).to_owned();
    let code = without_comments(&text);
    if let Some(found) = compiler_text::layouts(&code).or_else(|| dsl_text::layouts(&code)) {
        return Ok(Source {
            name: format!("{} (layouts only)", source.name),
            text: found.join("\n"),
        });
    }
    let source = Source { text, ..source };
    let is_program = Dialect::of(&Span::whole(source.clone())) != Dialect::Notation;
    let text = match code.trim().is_empty() {
        // A layout that was copied out of a comment, leader and all.
        true => log_text::clean(&without_leaders(&source.text)).filter(|text| text.contains(':')),
        false if is_program => None,
        false => log_text::clean(&source.text),
    };
    Ok(text.map_or(source.clone(), |text| Source { text, ..source }))
}

/// Drops the comma or the full stop of a sentence that the text was cut from.
fn without_punctuation(text: &str) -> &str {
    let sentence = text.trim_end().strip_suffix([',', '.']);
    sentence.filter(|rest| rest.ends_with([')', '}', '>', '`'])).unwrap_or(text)
}

/// Drops Markdown fences, and one pair of quotes around the whole text.
fn unquoted(text: &str) -> String {
    let lines: Vec<_> = text
        .split('\n')
        .map(|line| if line.trim_start().starts_with("```") { "" } else { line })
        .collect();
    let text = lines.join("\n");
    let trimmed = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let pairs = [('`', '`'), ('\'', '\''), ('"', '"'), ('‘', '’'), ('“', '”'), ('$', '$')];
    let inside = |&(open, close): &(char, char)| {
        trimmed.strip_prefix(open)?.strip_suffix(close).filter(|inside| !inside.contains(close))
    };
    pairs.iter().find_map(inside).map_or(text.clone(), str::to_owned)
}

fn without_comments(text: &str) -> String {
    let code = |line: &'_ str| {
        // Compilers write `error #304` and `lambda #1`, so a `#` before a digit starts no comment.
        let hash = line
            .match_indices('#')
            .find(|(at, _)| !line[at + 1..].starts_with(|c: char| c.is_ascii_digit()));
        let end =
            line.find("//").into_iter().chain(hash.map(|(at, _)| at)).min().unwrap_or(line.len());
        line[..end].to_owned()
    };
    let text = text.lines().map(code).collect::<Vec<_>>().join("\n");
    let (mut code, mut rest) = (String::new(), text.as_str());
    while let Some((before, (comment, after))) =
        rest.split_once("/*").and_then(|(before, rest)| Some((before, rest.split_once("*/")?)))
    {
        code.extend([before, " "].into_iter().chain(comment.matches('\n')));
        rest = after;
    }
    code + rest
}

fn without_leaders(text: &str) -> String {
    text.lines()
        .map(|line| line.trim_start().trim_start_matches(['/', '#']))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The length of the bracket that `text` starts with, through its closer. `<` and `>` count as
/// brackets.
pub(super) fn bracket_length(text: &str) -> Option<usize> {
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
pub(super) fn split_outside_brackets(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let separates = |c| {
        depth += bracket_step(c);
        depth == 0 && matches!(c, ',' | ';')
    };
    text.split(separates).map(str::trim).collect()
}

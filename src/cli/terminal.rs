//! Text on its way to a terminal: wrapped between words, with a verdict kept in sight.

use std::io::{self, Write};

use anstream::adapter::strip_str;
use unicode_width::UnicodeWidthStr;

use crate::source::between_words;

/// Each line of `text` that is wider than `width`, continued under its own start.
pub(super) fn wrapped(text: &str, width: usize) -> String {
    let wrap = |line: &str| {
        let plain = strip_str(line).to_string();
        if plain.width() <= width {
            return line.to_owned();
        }
        textwrap::fill(line, between_words(width).subsequent_indent(&hanging(&plain, width)))
    };
    text.split('\n').map(wrap).collect::<Vec<_>>().join("\n")
}

/// What a line's continuations begin with. A table's row goes on in its last column, and other
/// text a little inside its margin.
fn hanging(line: &str, width: usize) -> String {
    let margin = &line[..line.len() - line.trim_start_matches([' ', '|']).len()];
    let column = line.trim_end().rfind("  ").map(|gap| line[..gap + 2].width());
    let fits = |column: usize| line.split(' ').all(|word| column + word.width() <= width);
    match column {
        Some(column) if column > margin.len() && column <= width / 2 && fits(column) => {
            " ".repeat(column)
        }
        _ if margin.len() > width / 2 => " ".repeat(width / 2),
        _ => format!("{margin}  "),
    }
}

/// `text` for a screen of this size. If its first line would scroll away, it ends with that again.
pub(super) fn with_verdict_in_sight(text: &str, [width, height]: [usize; 2]) -> String {
    let mut shown = wrapped(text, width);
    let rows = |line: &str| strip_str(line).to_string().width().div_ceil(width).max(1);
    // The next prompt takes a row too.
    if shown.lines().map(rows).sum::<usize>() >= height {
        shown += &format!("\n{}\n", wrapped(text.lines().next().unwrap_or_default(), width));
    }
    shown
}

/// What `write` writes.
pub(super) fn collected(
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<String> {
    let mut bytes = Vec::new();
    write(&mut bytes)?;
    String::from_utf8(bytes).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_break_only_at_spaces_and_hang_under_their_start() {
        for (line, shown) in [
            ("assumes a 16-byte --phase", "assumes a\n  16-byte\n  --phase"),
            ("a (128,64,3):(64,1,8192) b", "a\n  (128,64,3):(64,1,8192)\n  b"),
            ("| | one two three", "| | one two\n| |   three"),
            ("size  one two three", "size  one two\n      three"),
            ("\x1b[31mfits the width\x1b[0m\n", "\x1b[31mfits the width\x1b[0m\n"),
        ] {
            assert_eq!(wrapped(line, 14), shown);
        }
    }

    #[test]
    fn a_verdict_is_repeated_only_if_it_would_scroll_away() {
        let text = "not ok\nthree short words\n";
        assert_eq!(with_verdict_in_sight(text, [20, 3]), text);
        assert_eq!(
            with_verdict_in_sight(text, [12, 3]),
            "not ok\nthree short\n  words\n\nnot ok\n"
        );
    }
}

//! Whether results are printed with their static marks.

use std::fmt::Display;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Marks {
    Shown,
    Hidden,
}

impl Marks {
    pub fn spell(self, value: impl Display) -> String {
        let text = value.to_string();
        if self == Marks::Shown {
            return text;
        }
        let is_mark = |at: usize| {
            let starts_word = !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
            starts_word
                && text[at + 1..].trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
        };
        text.char_indices().filter(|&(at, c)| c != '_' || !is_mark(at)).map(|(_, c)| c).collect()
    }
}

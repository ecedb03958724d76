//! Which integers are static, and whether results are printed with their marks.

use std::fmt::Display;

use crate::algebra::Int;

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
    pub fn literal(self, value: i64) -> Int {
        Int::marked(value, self == Ints::Static)
    }
}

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
            let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
            let number = text[at + 1..].trim_start_matches('-');
            let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
            !text[..at].ends_with(is_in_word)
                && rest.len() < number.len()
                && !rest.starts_with(is_in_word)
        };
        text.char_indices().filter(|&(at, c)| c != '_' || !is_mark(at)).map(|(_, c)| c).collect()
    }
}

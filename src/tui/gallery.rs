//! The examples, built into the binary.

use crate::query::explore::Question;
use crate::query::{AccessRequest, Side};

pub(super) struct Example {
    /// In `examples/layouts`.
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! examples {
    ($($name:literal),* $(,)?) => {
        &[$(Example { name: $name, text: include_str!(concat!("../../examples/layouts/", $name)) }),*]
    };
}

/// The simplest first.
pub(super) const EXAMPLES: &[Example] = examples![
    "tiling.cute",
    "conflicts.cute",
    "transpose.cute",
    "accumulator.cute",
    "gemm_tile.cute",
    "attention_tile.cute",
    "hopper_tile.cute",
    "tma_load.cute",
    "blackwell_tile.cute",
];

/// The text of a line that is a comment.
pub(super) fn comment(line: &str) -> Option<&str> {
    line.strip_prefix("//").or(line.strip_prefix('#')).map(str::trim)
}

impl Example {
    pub fn title(&self) -> &'static str {
        self.text.lines().find_map(comment).unwrap_or(self.name)
    }

    /// The example's program, with the accesses of the first `banks` command in its comments.
    pub fn question(&self) -> Question {
        let command = self.text.lines().find_map(|it| comment(it)?.strip_prefix("cute-viz banks "));
        let words: Vec<_> = command.unwrap_or_default().split_whitespace().collect();
        let mut request = AccessRequest::default();
        for pair in words.windows(2) {
            match pair[0] {
                "--read" => request.accesses.push((Side::Source, pair[1].to_owned())),
                "--write" => request.accesses.push((Side::Destination, pair[1].to_owned())),
                "--dtype" => request.dtype = Some(pair[1].to_owned()),
                _ => {}
            }
        }
        Question { program: self.text.trim_end().to_owned(), request, tile: None }
    }
}

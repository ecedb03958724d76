//! The flags that must hold even where parsing stops: at `--help`, or at a mistake.

use std::ffi::OsString;
use std::process::ExitCode;

use anstream::ColorChoice;

use super::output;
use crate::source::{Diagnostic, ErrorKind};

pub(super) struct EarlyFlags {
    pub colour: ColorChoice,
    pub wants_json: bool,
}

impl EarlyFlags {
    pub fn of(arguments: &[OsString]) -> EarlyFlags {
        let words: Vec<_> =
            arguments.iter().take_while(|it| *it != "--").map(|it| it.to_str()).collect();
        let colour_at = |at: usize| match words[at]?.strip_prefix("--color")? {
            "" => *words.get(at + 1)?,
            rest => rest.strip_prefix('='),
        };
        let colour = match (0..words.len()).rev().find_map(colour_at) {
            Some("always") => ColorChoice::Always,
            Some("never") => ColorChoice::Never,
            _ => ColorChoice::Auto,
        };
        EarlyFlags {
            colour,
            wants_json: words.iter().flatten().any(|word| word.starts_with("--json")),
        }
    }

    /// Shows the help, the version or the mistake at which clap stopped.
    pub fn end_with(&self, stop: &clap::Error) -> ExitCode {
        // With the stream closed there is nowhere left to complain.
        let _ = stop.print();
        if self.wants_json && stop.use_stderr() {
            let text = stop.render().to_string();
            let first = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error:");
            let message = first.split_whitespace().collect::<Vec<_>>().join(" ");
            output::refusal(&Diagnostic::new(message).of_kind(ErrorKind::Usage), &[]);
        }
        ExitCode::from(stop.exit_code() as u8)
    }
}

//! The flags that must hold even where parsing stops: at `--help`, or at a mistake.

use std::ffi::OsString;
use std::process::ExitCode;

use anstream::ColorChoice;
use clap::error::{ContextKind, ContextValue};

use super::input::names_a_file;
use super::output;
use crate::source::{Diagnostic, ErrorKind, printable};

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
    pub fn end_with(&self, mut stop: clap::Error) -> ExitCode {
        suggest_print(&mut stop);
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

/// What stands in a command's place and is no mere word is meant to be drawn.
fn suggest_print(stop: &mut clap::Error) {
    let Some(ContextValue::String(given)) = stop.get(ContextKind::InvalidSubcommand) else {
        return;
    };
    if given.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '-') {
        return;
    }
    let flag = if names_a_file(given) { "-f " } else { "" };
    let quoted = printable(given).replace('\'', r"'\''");
    let tip = format!("to draw it, run: cute-viz print {flag}'{quoted}'");
    stop.remove(ContextKind::SuggestedSubcommand);
    stop.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
}

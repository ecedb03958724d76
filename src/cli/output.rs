//! Writing results and reports.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use serde::Serialize;

use super::{Failure, Outcome, Status};
use crate::eval::{Warning, WarningKind};
use crate::host::files::{self, Readers};
use crate::render::palette::Colors;
use crate::render::text::Screen;
use crate::source::{Diagnostic, Severity};

/// Whether standard output takes colour. Only then may a command write escape codes.
pub(super) fn colour() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

/// The colours and the width of standard output, for `render::text::write`.
pub(super) fn screen() -> Screen {
    let size = io::stdout().is_terminal().then(crossterm::terminal::size).and_then(Result::ok);
    let width = size.map(|(columns, _)| usize::from(columns)).filter(|&columns| columns > 0);
    Screen { colors: Colors::of_terminal(colour()), width: width.unwrap_or(Screen::PIPE.width) }
}

/// A command's first line: green if all is well, else red.
pub(super) fn headline(text: &str, is_good: bool) -> String {
    let hue = if is_good { anstyle::AnsiColor::Green } else { anstyle::AnsiColor::Red };
    let style = if colour() { hue.on_default().bold() } else { anstyle::Style::new() };
    format!("{style}{text}{style:#}")
}

/// Hands `write` a buffered standard output.
pub(super) fn stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
    // For most outputs, touching the pages of a larger buffer costs more than the writes it saves.
    let mut out = BufWriter::with_capacity(1 << 14, io::stdout().lock());
    write(&mut out).and_then(|()| out.flush()).or_else(unless_closed).map_err(Failure::Output)?;
    Ok(Status::Success)
}

/// A reader that has gone is no error, so the command goes on to its own exit status.
fn unless_closed(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
}

/// Writes text that ends in its own newline.
pub(super) fn text(text: &str) -> Outcome {
    stream(|out| out.write_all(text.as_bytes()))
}

/// As [`stream_to`], for text that is ready.
pub(super) fn text_to(path: Option<&Path>, contents: &str) -> Outcome {
    stream_to(path, |out| out.write_all(contents.as_bytes()))
}

/// Writes to `path`, whole or not at all, or with no path to standard output.
pub(super) fn stream_to(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Outcome {
    let Some(path) = path else { return stream(write) };
    let failed = |error| Diagnostic::new(format!("cannot write {}: {error}", path.display()));
    files::write_whole(path, Readers::Usual, write).or_else(unless_closed).map_err(failed)?;
    Ok(Status::Success)
}

/// Writes one object: the schema's number, the fields of `result`, and the warnings.
pub(super) fn json(result: &impl Serialize, warnings: &[Warning]) -> Outcome {
    #[derive(Serialize)]
    struct Document<'a, T> {
        schema: u32,
        #[serde(flatten)]
        result: &'a T,
        warnings: Vec<JsonWarning<'a>>,
    }
    #[derive(Serialize)]
    struct JsonWarning<'a> {
        kind: WarningKind,
        message: &'a str,
    }
    let warnings = warnings
        .iter()
        .map(|warning| JsonWarning { kind: warning.kind, message: warning.diagnostic.message() })
        .collect();
    stream(|out| {
        serde_json::to_writer(&mut *out, &Document { schema: 1, result, warnings })?;
        writeln!(out)
    })
}

pub(super) fn report(severity: Severity, diagnostic: &Diagnostic) {
    // With standard error closed there is nowhere left to complain.
    let _ = writeln!(anstream::stderr(), "{}", diagnostic.render(severity, true));
}

//! Writing results and reports.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;

use super::{Outcome, Status, terminal};
use crate::host::files::{self, Readers};
use crate::query::{Prose, Report, Warning, WarningKind};
use crate::render::palette::Colors;
use crate::render::text::Screen;
use crate::source::{Diagnostic, ErrorKind, Severity};

/// Whether standard output takes colour. Only then may a command write escape codes.
pub(super) fn colour() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

/// The colours and the width of standard output, for `render::text::write`.
pub(super) fn screen() -> Screen {
    let width = terminal_size().map_or(Screen::PIPE.width, |[width, _]| width);
    Screen { colors: Colors::of_terminal(colour()), width }
}

/// The columns and rows of standard output, if that is a terminal.
fn terminal_size() -> Option<[usize; 2]> {
    terminal_size::terminal_size_of(io::stdout()).map(|(it, rows)| [it.0.into(), rows.0.into()])
}

/// As [`stream`], and fitted to a terminal as this kind of text allows.
pub(super) fn prose(kind: Prose, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
    let Some(size) = terminal_size().filter(|_| kind != Prose::Verbatim) else {
        return stream(write);
    };
    stream(|out| {
        let text = terminal::collected(write)?;
        if kind == Prose::Verdict {
            out.write_all(terminal::with_verdict_in_sight(&text, size).as_bytes())
        } else {
            out.write_all(terminal::wrapped(&text, size[0]).as_bytes())
        }
    })
}

/// Hands `write` a buffered standard output.
pub(super) fn stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
    // For most outputs, touching the pages of a larger buffer costs more than the writes it saves.
    let mut out = BufWriter::with_capacity(1 << 14, io::stdout().lock());
    write(&mut out)
        .and_then(|()| out.flush())
        .or_else(unless_closed)
        .map_err(|error| unwritable("the output", &error))?;
    Ok(Status::Success)
}

fn unwritable(name: impl Display, error: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot write {name}: {error}")).of_kind(ErrorKind::File)
}

/// A reader that has gone is no error, so the command goes on to its own exit status.
fn unless_closed(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
}

/// Writes text that ends in its own newline.
pub(super) fn text(text: &str) -> Outcome {
    stream(|out| out.write_all(text.as_bytes()))
}

/// Writes to `path`, whole or not at all, or with no path to standard output.
pub(super) fn stream_to(
    path: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Outcome {
    let Some(path) = path else { return stream(write) };
    let failed = |error| unwritable(path.display(), &error);
    files::write_whole(path, Readers::Usual, write).or_else(unless_closed).map_err(failed)?;
    Ok(Status::Success)
}

/// `warnings` are for JSON: people have had them on standard error.
pub(super) fn report<R: Report>(report: &R, as_json: bool, warnings: &[Warning]) -> Outcome {
    if as_json {
        return json(report, warnings);
    }
    prose(R::PROSE, |out| report.write_text(out, screen()))
}

/// The object of a command that has no result.
pub(super) fn refusal(error: &Diagnostic, warnings: &[Warning]) {
    #[derive(Serialize)]
    struct Refusal<'a> {
        error: &'a Diagnostic,
    }
    // If this cannot be written, the message on standard error and the status still tell.
    let _ = json(&Refusal { error }, warnings);
}

/// Writes one object: the schema's number, the fields of `result`, and the warnings.
fn json(result: &impl Serialize, warnings: &[Warning]) -> Outcome {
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

pub(super) fn warn(warnings: &[Warning]) {
    warnings.iter().for_each(|warning| complain(Severity::Warning, &warning.diagnostic));
}

pub(super) fn complain(severity: Severity, diagnostic: &Diagnostic) {
    let width = terminal_size::terminal_size_of(io::stderr()).map(|(columns, _)| columns.0.into());
    let text = diagnostic.render(severity, true, width);
    // With standard error closed there is nowhere left to complain.
    let _ =
        writeln!(anstream::stderr(), "{}", terminal::wrapped(&text, width.unwrap_or(usize::MAX)));
}

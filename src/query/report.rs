//! What all reports have in common, and the parts that their texts share.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::analysis::faults::Fault;
use crate::analysis::{Access, verdict};
use crate::library::Warning;
use crate::render::Scene;
use crate::render::palette::Colors;
use crate::render::text::{self, Screen};
use crate::source::{between_words, printable};

/// What a report's text is, which decides what a terminal may do to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Prose {
    /// Its first line must stay in sight.
    Verdict,
    Description,
    /// A value or source code, which is not wrapped.
    Verbatim,
}

/// An answer. Its JSON is its fields.
pub(crate) trait Report: Serialize {
    const PROSE: Prose = Prose::Verdict;

    /// For people. A verdict is the first line.
    fn write_text(&self, out: &mut dyn Write, screen: Screen) -> io::Result<()>;

    /// The verdict, where the question has one.
    fn is_ok(&self) -> bool {
        true
    }

    /// Besides those of reading the input.
    fn warnings(&self) -> &[Warning] {
        &[]
    }
}

pub(super) fn write_headline(
    out: &mut dyn Write,
    screen: Screen,
    line: &str,
    is_ok: bool,
) -> io::Result<()> {
    let hue = if is_ok { AnsiColor::Green } else { AnsiColor::Red };
    let style = if screen.colors == Colors::None { Style::new() } else { hue.on_default().bold() };
    writeln!(out, "{style}{}{style:#}", printable(line))
}

pub(super) fn write_wrapped(
    out: &mut dyn Write,
    screen: Screen,
    indent: usize,
    text: &str,
) -> io::Result<()> {
    let (first, later) = (" ".repeat(indent), " ".repeat(indent + 2));
    let wrapping = between_words(screen.width).initial_indent(&first).subsequent_indent(&later);
    writeln!(out, "{}", textwrap::fill(&printable(text), wrapping))
}

/// The first line of a verdict: the first fault, or with none what was `counted`.
pub(super) fn headline(faults: &[Fault], counted: &str) -> String {
    faults.first().map_or(counted.to_owned(), |fault| format!("not ok: {}", fault.message))
}

/// Every fault with its remedy, and then what was `counted`.
pub(super) fn write_verdict(
    out: &mut dyn Write,
    screen: Screen,
    faults: &[Fault],
    counted: &str,
    is_ok: bool,
) -> io::Result<()> {
    for at in 0..faults.len() {
        write_headline(out, screen, &headline(&faults[at..], counted), false)?;
        write_wrapped(out, screen, 2, &faults[at].help)?;
    }
    match faults {
        [] => write_headline(out, screen, counted, is_ok),
        _ => writeln!(out, "apart from that, {}", printable(counted)),
    }
}

/// One access of a report: its number and name, who issues what, and `findings` below that.
pub(super) fn write_access(
    out: &mut dyn Write,
    screen: Screen,
    number: usize,
    access: &Access,
    findings: &[String],
) -> io::Result<()> {
    writeln!(out, "{number}. {} ({})", access.title(), verdict::issuing(access))?;
    let remarks = verdict::remarks(access);
    findings.iter().chain(&remarks).try_for_each(|line| write_wrapped(out, screen, 3, line))
}

/// After an empty line.
pub(super) fn write_picture(
    out: &mut dyn Write,
    screen: Screen,
    picture: Option<&Scene>,
) -> io::Result<()> {
    picture.map_or(Ok(()), |scene| writeln!(out).and_then(|()| text::write(out, scene, screen)))
}

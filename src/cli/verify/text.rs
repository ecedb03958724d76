//! A verification's report, for people.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use crate::cli::output;
use crate::gpu::{AccessReport, Report, Verdict};
use crate::render;
use crate::source::printable;

/// How many patterns that disagree with the bank rule are listed for one access.
const MAX_LISTED_PATTERNS: usize = 3;
/// An access that is spelt out in full is cut to this many characters.
const MAX_LABEL_CHARS: usize = 40;

pub(super) fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    write_verdict(out, report.verdict(), &report.summary())?;
    if !report.accesses.is_empty() {
        let header = ["access", "instruction", "threads", "conflicts", "wavefronts", "measured"];
        let columns = header.len() - usize::from(report.card.is_none());
        let rows = report.accesses.iter().map(|access| row(access)[..columns].to_vec());
        write_table(out, &header[..columns], rows)?;
    }
    for access in report.accesses.iter().filter(|it| !it.measured.disagreements().is_empty()) {
        writeln!(out, "\n{}: the card disagrees with the bank rule", short(&access.label))?;
        for disagreement in access.measured.disagreements().iter().take(MAX_LISTED_PATTERNS) {
            writeln!(out, "  {disagreement}")?;
        }
    }
    for finding in &report.findings {
        writeln!(out, "\n{}: {}", short(&finding.access), finding.summary())?;
        finding.examples.iter().try_for_each(|example| writeln!(out, "  {}", example.text))?;
    }
    report.picture().map_or(Ok(()), |scene| {
        writeln!(out)?;
        render::text::write(out, &scene, output::screen())
    })
}

pub(super) fn write_verdict(
    out: &mut dyn Write,
    verdict: Verdict,
    summary: &str,
) -> io::Result<()> {
    let line = format!("{verdict}: {summary}");
    writeln!(out, "{}", output::headline(&line, verdict != Verdict::Failed))
}

/// After an empty line, with every column as wide as its widest entry.
pub(super) fn write_table(
    out: &mut dyn Write,
    header: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    let header: Vec<_> = header.iter().map(|&title| title.to_owned()).collect();
    let rows: Vec<_> = std::iter::once(header).chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    writeln!(out)?;
    rows.iter().try_for_each(|row| {
        let padded =
            |(at, text): (_, &String)| text.clone() + &" ".repeat(width(at) + 2 - text.width());
        writeln!(out, "{}", row.iter().enumerate().map(padded).collect::<String>().trim_end())
    })
}

fn row(access: &AccessReport) -> [String; 6] {
    let counted =
        |count: i64| if access.instruction.is_tma() { "-".into() } else { count.to_string() };
    [
        short(&access.label),
        access.instruction.to_string(),
        counted(access.threads),
        counted(access.conflicts),
        counted(access.wavefronts),
        access.measured.to_string(),
    ]
}

fn short(label: &str) -> String {
    let label = printable(label).replace('\n', " ");
    match label.char_indices().nth(MAX_LABEL_CHARS) {
        Some((end, _)) => format!("{}...", &label[..end]),
        None => label,
    }
}

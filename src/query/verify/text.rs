//! A verification's report, for people.

use std::io::{self, Write};

use super::VerifyReport;
use crate::analysis::faults::FaultKind;
use crate::analysis::verdict;
use crate::gpu::{AccessOutcome, Verdict};
use crate::library::Warning;
use crate::query::report::{Report, write_headline, write_picture, write_wrapped};
use crate::query::table;
use crate::render::text::Screen;
use crate::source::shortened;

/// How many patterns that disagree with the bank rule are listed for one access.
const MAX_LISTED_PATTERNS: usize = 3;
/// An access that is spelt out in full is cut to this many characters.
const MAX_LABEL_CHARS: usize = 40;

impl Report for VerifyReport {
    fn is_ok(&self) -> bool {
        self.judgement.ok
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn write_text(&self, out: &mut dyn Write, screen: Screen) -> io::Result<()> {
        self.write_verdict(out, screen)?;
        let outcome = &self.outcome;
        if !outcome.accesses.is_empty() {
            let header =
                ["access", "instruction", "threads", "conflicts", "wavefronts", "measured"];
            let columns = header.len() - usize::from(outcome.card.is_none());
            let rows = outcome.accesses.iter().map(|access| row(access)[..columns].to_vec());
            write_table(out, &header[..columns], rows)?;
        }
        for AccessOutcome { access, .. } in &outcome.accesses {
            if let Some(note) = access.lanes().and_then(|it| verdict::unmeasured(it.instruction)) {
                write_wrapped(out, screen, 0, &format!("{}: {note}", short(&access.title())))?;
            }
        }
        if outcome.findings.is_empty() {
            self.write_witnesses(out, screen)?;
        }
        for it in outcome.accesses.iter().filter(|it| !it.measured.disagreements().is_empty()) {
            writeln!(
                out,
                "\n{}: the card disagrees with the bank rule",
                short(&it.access.title())
            )?;
            for disagreement in it.measured.disagreements().iter().take(MAX_LISTED_PATTERNS) {
                writeln!(out, "  {disagreement}")?;
            }
        }
        for finding in &outcome.findings {
            writeln!(out, "\n{}: {}", short(&finding.access), finding.summary())?;
            finding.examples.iter().try_for_each(|example| writeln!(out, "  {}", example.text))?;
        }
        write_picture(out, screen, outcome.picture().as_ref())
    }
}

impl VerifyReport {
    /// What each read's pass is worth.
    fn write_witnesses(&self, out: &mut dyn Write, screen: Screen) -> io::Result<()> {
        let simulated = if self.outcome.card.is_some() { "" } else { "a simulated " };
        let reads = self.outcome.accesses.iter().filter_map(|it| Some((it, it.witness.as_ref()?)));
        for (number, (read, witness)) in reads.enumerate() {
            let worth = match witness {
                Ok(mma) => format!("{simulated}{mma} gives the right product"),
                Err(why) => format!("the check is not independent, since {why}"),
            };
            if number == 0 {
                writeln!(out)?;
            }
            write_wrapped(out, screen, 0, &format!("{}: {worth}", short(&read.access.title())))?;
        }
        Ok(())
    }

    /// What the run found comes first if it failed, and else after the faults.
    pub(super) fn write_verdict(&self, out: &mut dyn Write, screen: Screen) -> io::Result<()> {
        let (found, summary) = (self.outcome.verdict(), &self.summary);
        let leads = found == Verdict::Failed || self.faults.is_empty();
        if leads {
            write_headline(out, screen, &format!("{found}: {summary}"), self.is_ok())?;
        }
        // The run's own findings say more of a collision.
        for fault in self.faults.iter().filter(|it| !leads || it.kind != FaultKind::Collision) {
            write_headline(out, screen, &format!("{}: {}", Verdict::Failed, fault.message), false)?;
            write_wrapped(out, screen, 2, &fault.help)?;
        }
        if leads { Ok(()) } else { writeln!(out, "apart from that, {summary}") }
    }
}

/// After an empty line.
pub(super) fn write_table(
    out: &mut dyn Write,
    header: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    let header: Vec<_> = header.iter().map(|&title| title.to_owned()).collect();
    let rows: Vec<_> = std::iter::once(header).chain(rows).collect();
    writeln!(out)?;
    table::aligned(&rows).iter().try_for_each(|line| writeln!(out, "{line}"))
}

fn row(AccessOutcome { access, cost, measured, .. }: &AccessOutcome) -> [String; 6] {
    let counts = access.lanes().map(|lanes| [lanes.threads, cost.conflicts, cost.wavefronts]);
    let [threads, conflicts, wavefronts] =
        counts.map_or(["-"; 3].map(String::from), |it| it.map(|count| count.to_string()));
    [
        short(&access.title()),
        access.instruction(),
        threads,
        conflicts,
        wavefronts,
        measured.to_string(),
    ]
}

fn short(label: &str) -> String {
    shortened(label, MAX_LABEL_CHARS)
}

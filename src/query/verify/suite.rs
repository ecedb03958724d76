//! The built-in copies, run one after another.

use std::cmp::Reverse;
use std::io::{self, Write};

use serde::Serialize;

use super::cases::cases;
use super::text::write_table;
use super::{Backend, Judgement, VerifyReport, request};
use crate::gpu::{self, Verdict};
use crate::query::report::{Report, write_headline};
use crate::render::text::Screen;
use crate::source::Result;

/// How many of the cases that do not pass are listed, worst first.
const MAX_LISTED_CASES: usize = 8;

#[derive(Serialize)]
pub(crate) struct SuiteReport {
    #[serde(flatten)]
    judgement: Judgement,
    /// Always empty, since no access is given.
    accesses: [(); 0],
    cases: Vec<Ran>,
}

#[derive(Serialize)]
struct Ran {
    group: &'static str,
    arguments: [String; 7],
    /// Nothing, if the card lacks one of its instructions.
    report: Option<VerifyReport>,
}

/// Before each case, `progress` is told how many are done, how many there are, and its group.
pub(crate) fn run(
    backend: Backend,
    mut progress: impl FnMut(usize, usize, &'static str),
) -> Result<SuiteReport> {
    let (mut device, cases, mut ran) = (backend.open()?, cases(), Vec::new());
    let card = device.as_ref().map(|device| device.card.clone());
    for case in &cases {
        progress(ran.len(), cases.len(), case.group);
        let given = case.given()?;
        let request = request(&given, None)?;
        let can_run =
            card.iter().all(|card| request.accessed.accesses.iter().all(|it| card.has(it)));
        let report = can_run.then(|| super::run(&given, &request, device.as_mut())).transpose()?;
        ran.push(Ran { group: case.group, arguments: case.arguments().map(String::from), report });
    }
    let verdict = reports(&ran).map(verdict).max().unwrap_or(Verdict::Inconclusive);
    let mismatches = reports(&ran).map(|report| report.judgement.mismatches).sum();
    Ok(SuiteReport {
        judgement: Judgement::new(verdict, card, mismatches),
        accesses: [],
        cases: ran,
    })
}

fn reports(ran: &[Ran]) -> impl Iterator<Item = &VerifyReport> {
    ran.iter().filter_map(|case| case.report.as_ref())
}

fn verdict(report: &VerifyReport) -> Verdict {
    report.judgement.verdict
}

fn passed(ran: &[Ran]) -> String {
    let passed = reports(ran).filter(|report| verdict(report) == Verdict::Ok).count();
    format!("{passed} of {}", reports(ran).count())
}

impl Report for SuiteReport {
    fn is_ok(&self) -> bool {
        self.judgement.ok
    }

    fn write_text(&self, out: &mut dyn Write, screen: Screen) -> io::Result<()> {
        let (ran, card) = (&self.cases, self.judgement.card.as_ref());
        let mut line = format!(
            "{}: {} built-in copies pass {}",
            self.judgement.verdict,
            passed(ran),
            gpu::place(card)
        );
        let untimed =
            reports(ran).filter(|report| verdict(report) == Verdict::Inconclusive).count();
        if untimed > 0 {
            line +=
                &format!("; in {untimed} others the data is right, but the timing gave no answer");
        }
        write_headline(out, screen, &line, self.is_ok())?;
        let header = ["copies of", "pass", "address patterns timed"];
        let columns = header.len() - usize::from(card.is_none());
        let rows = ran.chunk_by(|left, right| left.group == right.group).map(|group| {
            let mut patterns =
                reports(group).map(|it| it.outcome.patterns()).sum::<usize>().to_string();
            if let lacking @ 1.. = group.len() - reports(group).count() {
                patterns += &format!(" (the card lacks an instruction of {lacking} more)");
            }
            [group[0].group.to_owned(), passed(group), patterns][..columns].to_vec()
        });
        write_table(out, &header[..columns], rows)?;
        let mut listed: Vec<_> =
            ran.iter().filter_map(|case| Some((case, case.report.as_ref()?))).collect();
        listed.retain(|(_, report)| verdict(report) != Verdict::Ok);
        listed.sort_by_key(|(_, report)| Reverse(verdict(report)));
        for (case, report) in listed.into_iter().take(MAX_LISTED_CASES) {
            let quoted = |word: &String| {
                if word.starts_with("--") { word.clone() } else { format!("'{word}'") }
            };
            writeln!(out)?;
            report.write_verdict(out, screen)?;
            let flag = if card.is_some() { " --gpu" } else { "" };
            writeln!(
                out,
                "  cute-viz verify{flag} {}",
                case.arguments.each_ref().map(quoted).join(" ")
            )?;
        }
        Ok(())
    }
}

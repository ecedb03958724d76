//! The built-in copies, run one after another.

use std::cmp::Reverse;
use std::io::{self, Write};

use serde::Serialize;

use super::cases::cases;
use super::text::write_table;
use super::{Backend, Judgement, VerifyReport, request};
use crate::gpu::{self, FindingKind, MapTrial, Verdict};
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
    /// Nothing without a driver and a card that has TMA.
    tensor_maps: Option<MapTrial>,
}

#[derive(Serialize)]
struct Ran {
    group: &'static str,
    arguments: Vec<String>,
    /// A planted mistake, which passes only if the product shows it.
    must_fail: bool,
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
        let request = request(&given, case.options())?;
        let can_run = card.as_ref().map_or(Ok(true), |card| gpu::runs_whole(&request, card))?;
        let report = can_run.then(|| super::run(&given, &request, device.as_mut())).transpose()?;
        let (group, arguments, must_fail) = (case.group, case.arguments(), case.must_fail);
        ran.push(Ran { group, arguments, must_fail, report });
    }
    let tensor_maps = device.as_mut().map(gpu::try_tensor_maps).transpose()?.flatten();
    let of_maps =
        tensor_maps.iter().filter(|it| !it.disagreements.is_empty()).map(|_| Verdict::Failed);
    let verdict = verdicts(&ran).chain(of_maps).max().unwrap_or(Verdict::Inconclusive);
    let unplanted = ran.iter().filter(|case| !case.must_fail).filter_map(|it| it.report.as_ref());
    let mismatches = unplanted.map(|report| report.judgement.mismatches).sum();
    Ok(SuiteReport {
        judgement: Judgement::new(verdict, card, mismatches),
        accesses: [],
        cases: ran,
        tensor_maps,
    })
}

fn reports(ran: &[Ran]) -> impl Iterator<Item = &VerifyReport> {
    ran.iter().filter_map(|case| case.report.as_ref())
}

impl Ran {
    fn verdict(&self) -> Option<Verdict> {
        let report = self.report.as_ref()?;
        let is_shown = report.findings.iter().any(|it| it.kind == FindingKind::Product);
        Some(match (self.must_fail, is_shown) {
            (false, _) => report.judgement.verdict,
            (true, true) => Verdict::Ok,
            (true, false) => Verdict::Failed,
        })
    }
}

fn verdicts(ran: &[Ran]) -> impl Iterator<Item = Verdict> {
    ran.iter().filter_map(Ran::verdict)
}

fn passed(ran: &[Ran]) -> String {
    let passed = verdicts(ran).filter(|&it| it == Verdict::Ok).count();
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
        let untimed = verdicts(ran).filter(|&it| it == Verdict::Inconclusive).count();
        if untimed > 0 {
            line +=
                &format!("; in {untimed} others the data is right, but the timing gave no answer");
        }
        if self.tensor_maps.as_ref().is_some_and(|it| !it.disagreements.is_empty()) {
            line += "; the driver has other rules for TMA's descriptors";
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
        if let Some(MapTrial { tried, accepted, disagreements }) = &self.tensor_maps {
            let agreed = tried - disagreements.len();
            writeln!(
                out,
                "\nthe driver and cute-viz agree on {agreed} of {tried} random TMA descriptors, of \
                 which the driver accepts {accepted}"
            )?;
            disagreements
                .iter()
                .take(MAX_LISTED_CASES)
                .try_for_each(|it| writeln!(out, "  {it}"))?;
        }
        let mut listed: Vec<_> =
            ran.iter().filter_map(|case| Some((case, case.report.as_ref()?))).collect();
        listed.retain(|(case, _)| case.verdict() != Some(Verdict::Ok));
        listed.sort_by_key(|(case, _)| Reverse(case.verdict()));
        for (case, report) in listed.into_iter().take(MAX_LISTED_CASES) {
            let quoted = |word: &String| {
                if word.starts_with("--") { word.clone() } else { format!("'{word}'") }
            };
            writeln!(out)?;
            if case.must_fail {
                write_headline(out, screen, "FAILED: the product hides a planted mistake", false)?;
            } else {
                report.write_verdict(out, screen)?;
            }
            let flag = if card.is_some() { " --gpu" } else { "" };
            writeln!(
                out,
                "  cute-viz verify{flag} {}",
                case.arguments.iter().map(quoted).collect::<Vec<_>>().join(" ")
            )?;
        }
        Ok(())
    }
}

//! `cute-viz verify` with no tile: the built-in copies.

use std::cmp::Reverse;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::text::{write_table, write_verdict};
use super::{Json, Judgement};
use crate::cli::{Outcome, Status, output};
use crate::gpu::suite::{Case, cases};
use crate::gpu::{self, Backend, Card, Report, Verdict};

/// How many of the cases that do not pass are listed, worst first.
const MAX_LISTED_CASES: usize = 8;

/// A case, with no report if the card lacks one of its instructions.
type Ran = (Case, Option<Report>);

pub(super) fn run(backend: Backend, json: bool) -> Outcome {
    let (mut device, cases) = (backend.open()?, cases());
    let style =
        ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}").expect("a valid template");
    let progress = ProgressBar::new(cases.len() as u64)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    let run_case = |case: Case| {
        progress.set_message(case.group);
        case.run(device.as_mut()).map(|report| (case, report))
    };
    let ran = progress.wrap_iter(cases.into_iter()).map(run_case).collect::<gpu::Result<Vec<_>>>();
    progress.finish_and_clear();
    let (ran, card) = (ran?, device.as_ref().map(|device| &device.card));
    match json {
        true => output::json(&JsonSuite::of(&ran, card), &[])?,
        false => output::stream(|out| write(out, &ran, card))?,
    };
    Ok(Status::of_check(verdict(&ran) != Verdict::Failed))
}

fn reports(ran: &[Ran]) -> impl Iterator<Item = &Report> {
    ran.iter().filter_map(|(_, report)| report.as_ref())
}

fn verdict(ran: &[Ran]) -> Verdict {
    reports(ran).map(Report::verdict).max().unwrap_or(Verdict::Ok)
}

fn passed(ran: &[Ran]) -> String {
    let passed = reports(ran).filter(|report| report.verdict() == Verdict::Ok).count();
    format!("{passed} of {}", reports(ran).count())
}

fn write(out: &mut dyn Write, ran: &[Ran], card: Option<&Card>) -> io::Result<()> {
    let mut summary = format!("{} built-in copies pass {}", passed(ran), gpu::place(card));
    let untimed = reports(ran).filter(|report| report.verdict() == Verdict::Inconclusive).count();
    if untimed > 0 {
        summary +=
            &format!("; in {untimed} others the data is right, but the timing gave no answer");
    }
    write_verdict(out, verdict(ran), &summary)?;
    let header = ["copies of", "pass", "address patterns timed"];
    let columns = header.len() - usize::from(card.is_none());
    let rows = ran.chunk_by(|left, right| left.0.group == right.0.group).map(|group| {
        let mut patterns = reports(group).map(Report::patterns).sum::<usize>().to_string();
        if let lacking @ 1.. = group.len() - reports(group).count() {
            patterns += &format!(" (the card lacks an instruction of {lacking} more)");
        }
        [group[0].0.group.to_owned(), passed(group), patterns][..columns].to_vec()
    });
    write_table(out, &header[..columns], rows)?;
    let mut listed: Vec<_> =
        ran.iter().filter_map(|(case, report)| Some((case, report.as_ref()?))).collect();
    listed.retain(|(_, report)| report.verdict() != Verdict::Ok);
    listed.sort_by_key(|(_, report)| Reverse(report.verdict()));
    for (case, report) in listed.into_iter().take(MAX_LISTED_CASES) {
        let quoted =
            |word: &str| if word.starts_with("--") { word.into() } else { format!("'{word}'") };
        writeln!(out)?;
        write_verdict(out, report.verdict(), &report.summary())?;
        let flag = if card.is_some() { " --gpu" } else { "" };
        writeln!(out, "  cute-viz verify{flag} {}", case.arguments().map(quoted).join(" "))?;
    }
    Ok(())
}

#[derive(Serialize)]
struct JsonSuite<'a> {
    #[serde(flatten)]
    judgement: Judgement<'a>,
    /// Always empty, since no access is given.
    accesses: [(); 0],
    cases: Vec<JsonCase<'a>>,
}

#[derive(Serialize)]
struct JsonCase<'a> {
    group: &'static str,
    arguments: [&'a str; 7],
    report: Option<Json<'a>>,
}

impl<'a> JsonSuite<'a> {
    fn of(ran: &'a [Ran], card: Option<&'a Card>) -> JsonSuite<'a> {
        let cases = ran.iter().map(|(case, report)| JsonCase {
            group: case.group,
            arguments: case.arguments(),
            report: report.as_ref().map(Json::of),
        });
        let mismatches = reports(ran).map(Report::mismatches).sum();
        let judgement = Judgement::new(verdict(ran), card, mismatches);
        JsonSuite { judgement, accesses: [], cases: cases.collect() }
    }
}

//! Work that may take long: solving, verifying and exporting. Each ends in one message.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::evaluation::Picture;
use super::panes::{grid, heatmap};
use super::state::{Page, Pane, State, Tone};
use super::traffic::Traffic;
use super::update::{Effect, Message};
use super::view::Areas;
use crate::analysis::solver::{self, Solution};
use crate::analysis::verdict;
use crate::gpu::{self, Backend, Report, Verdict};
use crate::host::files::{self, Readers};
use crate::render::text::Screen;
use crate::render::{Figure, Labels, PAGE_WIDTH, Scene, svg, text, tikz};
use crate::source::{Diagnostic, Result};

/// Of a grid with more cells, only the part on the screen is exported.
const MAX_EXPORTED_CELLS: i64 = 1 << 14;

fn start(
    state: &mut State,
    doing: &'static str,
    work: impl FnOnce() -> Message + Send + 'static,
) -> Result<Effect> {
    if let Some(doing) = state.busy {
        return Err(Diagnostic::new(format!("still {doing}")));
    }
    state.busy = Some(doing);
    Ok(Effect::Task(Box::new(work)))
}

/// The picture of the expression as it is now, never the last good one.
fn accessed(state: &State) -> Result<(Arc<Picture>, Arc<Traffic>)> {
    let refusal = match state.current_answer().map(|answer| answer.picture.as_ref()) {
        Some(Some(picture)) => match (&picture.traffic, &picture.misfit) {
            (Some(traffic), _) => return Ok((picture.clone(), traffic.clone())),
            (None, Some(_)) => "the accesses do not fit this layout",
            (None, None) => "this needs a tile and its accesses: press a to give them",
        },
        Some(None) => "the expression is not a tile",
        None => "the expression is still being evaluated",
    };
    Err(Diagnostic::new(refusal))
}

pub(super) fn solve(state: &mut State) -> Result<Effect> {
    let ((picture, traffic), question) = (accessed(state)?, state.question.clone());
    start(state, "solving", move || {
        let accesses: Vec<_> =
            traffic.accessed.accesses.iter().map(|it| it.access.clone()).collect();
        let found = solver::solve(&traffic.accessed.tile, &accesses).map(|solved| {
            let choice = |it: &Solution| (it.tile.layout(), picture.marks.spell(described(it)));
            let obstacle = |text| (Tone::Plain, picture.marks.spell(format!("In the way: {text}")));
            let reordering = solved.solutions[0].reordering();
            let reordering = reordering.map(|text| (Tone::Plain, format!("In the first, {text}")));
            Page {
                title: "Layouts for these accesses, best first".to_owned(),
                choices: solved.solutions.iter().chain(&solved.repacked).map(choice).collect(),
                lines: reordering
                    .into_iter()
                    .chain(solved.obstacles.iter().map(obstacle))
                    .collect(),
            }
        });
        Message::Found(question, found.map_err(Diagnostic::from))
    })
}

fn described(solution: &Solution) -> String {
    let (ways, tma) =
        (verdict::ways(solution.cost), if solution.tma.is_some() { "TMA" } else { "" });
    let order = if solution.page_bytes.is_some() { "  (reordered)" } else { "" };
    format!("{ways:<15} {:>6} B {tma:<3}  {}{order}", solution.bytes, solution.tile.layout())
}

pub(super) fn verify(state: &mut State, on_gpu: bool) -> Result<Effect> {
    let ((_, traffic), question) = (accessed(state)?, state.question.clone());
    let (backend, doing, title) = match on_gpu {
        true => (Backend::Gpu { ordinal: 0 }, "verifying on the GPU", "Verification on the GPU"),
        false => (Backend::Simulation, "simulating the copy", "Simulated verification"),
    };
    start(state, doing, move || {
        let lines = match gpu::verify(&traffic.accessed.clone().into(), backend) {
            Ok(report) => reported(&report),
            Err(gpu::Error::NoGpu(error)) => {
                let help = "Nothing was run. Press v to simulate the copy.";
                vec![(Tone::Bad, error.message().to_owned()), (Tone::Plain, help.to_owned())]
            }
            Err(gpu::Error::Input(error) | gpu::Error::Fault(error)) => {
                let details = error.details().map(|detail| (Tone::Plain, detail.to_owned()));
                [(Tone::Bad, error.message().to_owned())].into_iter().chain(details).collect()
            }
        };
        Message::Found(question, Ok(Page { title: title.to_owned(), choices: Vec::new(), lines }))
    })
}

fn reported(report: &Report) -> Vec<(Tone, String)> {
    let tone = match report.verdict() {
        Verdict::Ok => Tone::Good,
        Verdict::Inconclusive => Tone::Plain,
        Verdict::Failed => Tone::Bad,
    };
    let mut details = vec![String::new()];
    for access in &report.accesses {
        let mut line = format!("{}: {}", access.label, access.instruction);
        if !access.instruction.is_tma() {
            line += &format!(", {} predicted", verdict::count(access.wavefronts, "wavefront"));
            line.extend(report.card.as_ref().map(|_| format!(", measured: {}", access.measured)));
        }
        details.push(line);
        details.extend(access.measured.disagreements().iter().map(|it| format!("  {it}")));
    }
    for finding in &report.findings {
        details.extend([String::new(), format!("{}: {}", finding.access, finding.summary())]);
        details.extend(finding.examples.iter().map(|example| format!("  {}", example.text)));
    }
    let headline = (tone, format!("{}: {}", report.verdict(), report.summary()));
    [headline].into_iter().chain(details.into_iter().map(|it| (Tone::Plain, it))).collect()
}

pub(super) fn unused_file_name() -> String {
    let mut names = (1..).map(|number| format!("cute-viz-{number}.svg"));
    names.find(|name| !Path::new(name).exists()).unwrap_or_default()
}

type Writer = fn(&mut Vec<u8>, &Scene) -> Result<std::io::Result<()>>;

fn figure(scene: &Scene) -> Figure {
    Figure::new(scene, Labels::Auto, PAGE_WIDTH.into())
}

pub(super) fn export(state: &mut State, name: &str) -> Result<Effect> {
    let at_home = name.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let path = at_home.unwrap_or_else(|| PathBuf::from(name));
    let write: Writer = match path.extension().and_then(|extension| extension.to_str()) {
        Some("svg") => |out, scene| Ok(svg::write(out, &figure(scene))),
        Some("txt") => |out, scene| Ok(text::write(out, scene, Screen::PIPE)),
        Some("tex") => |out, scene| {
            let figure = figure(scene);
            tikz::check(&figure).map(|()| tikz::write(out, &figure, false))
        },
        _ => return Err(Diagnostic::new("the name must end in .svg, .tex or .txt")),
    };
    if path.exists() {
        return Err(Diagnostic::new(format!("{name} exists already: choose another name")));
    }
    let scene =
        shown_scene(state).ok_or_else(|| Diagnostic::new("there is no picture to write"))?;
    start(state, "writing", move || {
        let (mut bytes, name) = (Vec::new(), path.display());
        match write(&mut bytes, &scene).map(|it| {
            it.and_then(|()| files::write_whole(&path, Readers::Usual, |out| out.write_all(&bytes)))
        }) {
            Ok(Ok(())) => Message::Notice(Tone::Good, format!("wrote {name}")),
            Ok(Err(error)) => Message::Notice(Tone::Bad, format!("cannot write {name}: {error}")),
            Err(error) => Message::Notice(Tone::Bad, error.message().to_owned()),
        }
    })
}

fn shown_scene(state: &State) -> Option<Scene> {
    let mut scene = state.sheet.as_ref()?.scene.clone();
    if state.pane == Pane::Banks {
        let ((issued, heatmap), traffic) = (heatmap::scene(state)?, state.traffic()?);
        let access = traffic.accessed.accesses[state.focus.access].title();
        let title =
            format!("{}, {access}, {}", scene.title, heatmap::position(state, traffic, &issued));
        return Some(Scene { title, ..heatmap });
    }
    if scene.cell_count() > MAX_EXPORTED_CELLS {
        scene.grids = vec![grid::viewport(state, Areas::of(state).grid)?.grid];
    }
    Some(scene)
}

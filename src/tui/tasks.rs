//! Work that may take long: the commands' questions, and exporting. Each ends in one message.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::panes::{grid, steps};
use super::state::{Page, Pane, State, Tone};
use super::update::{Effect, Message};
use super::view::Areas;
use crate::host::files::{self, Readers};
use crate::query::verify::{self, Backend};
use crate::query::{GivenTile, Report, Turn, banks, solve};
use crate::render::text::Screen;
use crate::render::{Figure, Grid, Labels, PAGE_WIDTH, Scene, pdf, png, svg, text, tikz};
use crate::source::{Diagnostic, ErrorKind, Result};

/// Of a grid with more cells, only the part on the screen, or else a corner, is exported.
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

/// The tile as the expression has it now, never the last good one.
fn given(state: &State) -> Result<GivenTile> {
    let refusal = match state.current_answer().map(|answer| answer.picture.as_ref()) {
        Some(Some(picture)) => match (&picture.given, &picture.misfit) {
            (Some(given), _) => return Ok(given.clone()),
            (None, Some(_)) => "the accesses do not fit this layout",
            (None, None) => "this needs a tile and its accesses: press a to give them",
        },
        Some(None) => "the expression is not a tile",
        None => "the expression is still being evaluated",
    };
    Err(Diagnostic::new(refusal))
}

/// Asks a command's question in the background. Its page has the text that the command writes.
fn ask(
    state: &mut State,
    doing: &'static str,
    work: impl FnOnce(&GivenTile, Screen) -> Result<Page> + Send + 'static,
) -> Result<Effect> {
    let (given, question) = (given(state)?, state.question.clone());
    let screen = Screen { width: state.size.width.max(1).into(), ..Screen::PIPE };
    start(state, doing, move || Message::Found(question, work(&given, screen)))
}

fn page(title: &str, report: &impl Report, screen: Screen) -> Page {
    let mut text = Vec::new();
    report.write_text(&mut text, screen).expect("memory takes any text");
    let text = String::from_utf8_lossy(&text);
    let warnings =
        report.warnings().iter().map(|it| format!("warning: {}", it.diagnostic.message()));
    let mut lines: Vec<_> = text.lines().map(|line| (Tone::Plain, line.to_owned())).collect();
    lines[0].0 = Tone::of_verdict(report.is_ok());
    lines.splice(1..1, warnings.map(|line| (Tone::Plain, line)));
    Page { title: title.to_owned(), solved: None, lines }
}

pub(super) fn report(state: &mut State) -> Result<Effect> {
    ask(state, "counting", |given, screen| {
        Ok(page("Banks and faults", &banks::of_tile(given, Turn::default())?, screen))
    })
}

pub(super) fn solve(state: &mut State) -> Result<Effect> {
    if !given(state)?.has_accesses() {
        return Err(Diagnostic::new("this needs a tile and its accesses: press a to give them"));
    }
    ask(state, "solving", |given, screen| {
        let report = solve::of_tile(given)?;
        let page = page("Solutions", &report, screen);
        Ok(Page { solved: Some(Box::new(report)), ..page })
    })
}

pub(super) fn verify(state: &mut State, on_gpu: bool) -> Result<Effect> {
    let (backend, doing, title) = if on_gpu {
        (Backend::Gpu { ordinal: 0 }, "verifying on the GPU", "Verification on the GPU")
    } else {
        (Backend::Simulation, "simulating the copy", "Simulated verification")
    };
    ask(state, doing, move |given, screen| {
        let error = match verify::of_tile(given, Default::default(), backend) {
            Ok(report) => return Ok(page(title, &report, screen)),
            Err(error) => error,
        };
        let details: Vec<_> = match error.kind() {
            ErrorKind::NoGpu => vec!["Nothing was run. Press v to simulate the copy."],
            _ => error.details().collect(),
        };
        let details = details.into_iter().map(|detail| (Tone::Plain, detail.to_owned()));
        let lines = [(Tone::Bad, error.message().to_owned())].into_iter().chain(details).collect();
        Ok(Page { title: title.to_owned(), solved: None, lines })
    })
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
        Some("png") => |out, scene| Ok(out.write_all(&png::encode(&figure(scene))?)),
        Some("pdf") => |out, scene| Ok(out.write_all(&pdf::encode(&figure(scene))?)),
        Some("txt") => |out, scene| Ok(text::write(out, scene, Screen::PIPE)),
        Some("tex") => |out, scene| {
            let figure = figure(scene);
            tikz::check(&figure).map(|()| tikz::write(out, &figure, false))
        },
        _ => return Err(Diagnostic::new("the name must end in .svg, .png, .pdf, .tex or .txt")),
    };
    if path.exists() {
        return Err(Diagnostic::new(format!("{name} exists already: choose another name")));
    }
    let scene = shown_scene(state, path.extension().is_some_and(|it| it == "txt"))
        .ok_or_else(|| Diagnostic::new("there is no picture to write"))?;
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

/// `is_plain` says that the file will have no colour.
fn shown_scene(state: &State, is_plain: bool) -> Option<Scene> {
    let mut scene = match state.pane {
        _ if let Some(shown) = state.preview.current() => shown.sheet.as_ref()?.scene.clone(),
        Pane::Grid => return grid_scene(state),
        Pane::Banks => {
            let traffic = state.traffic()?;
            let title = state.picture()?.marks.spell(traffic.indexed.accessed.tile.spelled());
            let (focused, access) =
                (traffic.focused(state.focus)?, &traffic.report.accesses[state.focus.access]);
            Scene {
                title: format!("{title}, {}, {}", access.title, focused.position),
                ..focused.heatmap
            }
        }
        Pane::Steps => steps::scene(state, is_plain)?,
        Pane::Gallery | Pane::Values => return None,
    };
    let is_large =
        |it: &Grid| it.rows.extent.saturating_mul(it.columns.extent) > MAX_EXPORTED_CELLS;
    for grid in scene.grids.iter_mut().filter(|grid| is_large(grid)) {
        grid.rows.show(&(0..MAX_EXPORTED_CELLS.isqrt()));
        grid.columns.show(&(0..MAX_EXPORTED_CELLS / grid.rows.shown()));
    }
    Some(scene)
}

fn grid_scene(state: &State) -> Option<Scene> {
    let (sheet, viewports) = (state.sheet.as_ref()?, grid::viewports(state, Areas::of(state).grid));
    let mut scene = sheet.scene.clone();
    if viewports.len() > 1 {
        scene.grids.clone_from(&sheet.tiles);
    } else if scene.cell_count() > MAX_EXPORTED_CELLS {
        scene.grids = vec![viewports.into_iter().next()?.1.grid];
    }
    Some(scene)
}

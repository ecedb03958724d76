//! The picture of a value, of its accesses, or of one raw instruction.

use super::audit::AuditReport;
use super::raw::RawInstruction;
use super::{AccessRequest, Input, Turn};
use crate::hardware::Memory;
use crate::read::Evaluated;
use crate::render::{self, Scene, Subject, View};
use crate::source::{Diagnostic, Result, Source};

/// The most cells that are drawn at once.
const MAX_CELLS: i64 = 1 << 22;

#[derive(Clone, Debug)]
pub(crate) struct PictureRequest {
    /// Without the type and the highlight, which are still text.
    pub view: View,
    pub highlight: Option<String>,
    pub title: Option<String>,
    /// The rows and columns of the tile over which a thread-value layout is drawn.
    pub tile: Option<[i64; 2]>,
    pub before_after: bool,
    pub accesses: AccessRequest,
    pub memory: Memory,
    pub turn: Turn,
}

pub(crate) struct Picture {
    /// Nothing, for a raw instruction.
    pub subject: Option<Subject>,
    pub view: View,
    pub scene: Scene,
}

pub(crate) fn of_instruction(
    input: &mut Input,
    raw: &RawInstruction,
    request: &PictureRequest,
) -> Result<Picture> {
    let (lanes, view) = (raw.lanes()?, request.view(input)?);
    let scene =
        of_lanes(&view, || render::raw_instruction(&lanes, request.memory, request.turn.phase))?;
    request.finished(input, Picture { subject: None, view, scene })
}

/// A site of an audit, by its number.
pub(crate) fn of_site(
    input: &mut Input,
    report: &AuditReport,
    site: usize,
    request: &PictureRequest,
) -> Result<Picture> {
    let view = request.view(input)?;
    let scene = of_lanes(&view, || report.picture(site))?;
    // Its title is a file's name, in which `_` is no mark.
    let title = request.title.clone().or_else(|| Some(scene.title.clone()));
    PictureRequest { title, ..request.clone() }
        .finished(input, Picture { subject: None, view, scene })
}

pub(crate) fn of_value(
    input: &mut Input,
    evaluated: &Evaluated,
    request: &PictureRequest,
) -> Result<Picture> {
    let at = |error: Diagnostic| error.at(&evaluated.span);
    let subject = Subject::of(&input.as_judged(evaluated, &request.accesses).value, request.tile)
        .map_err(at)?;
    let (view, PictureRequest { before_after, memory, turn, .. }) = (request.view(input)?, request);
    let scene = match &subject {
        _ if !request.accesses.accesses.is_empty() => of_lanes(&view, || {
            let given = input.tile(evaluated, &request.accesses)?;
            let accessed = given.accessed(*memory)?;
            for warning in given.warnings(&accessed) {
                input.warn(warning.kind, warning.diagnostic);
            }
            let pick = |access: &_| turn.issued(access, "the access");
            let mut scene =
                render::instructions(&accessed, *memory, *before_after, &pick, turn.phase)?;
            let faults = given.conditions.faults_of(&accessed, *memory);
            scene.notes.extend(faults.iter().map(|fault| format!("not ok: {}", fault.message)));
            Ok(scene)
        })?,
        _ if *memory == Memory::Global || *turn != Turn::default() => {
            return Err(Diagnostic::new("--sectors, --warp, --nth and --phase need an access")
                .help("give one with --read or --write"));
        }
        _ if request.accesses.block.is_some() => {
            return Err(Diagnostic::new("--block cannot be used with a value alone")
                .help("it is for --audit, and for an index expression in --read or --write"));
        }
        Subject::Table(table) if *before_after && view.thread.is_none() => {
            render::before_and_after(&table.unswizzled().map_err(at)?, table, &view)?
        }
        _ if *before_after => {
            return Err(at(evaluated.value.mismatch("a swizzled layout, with no --thread")));
        }
        _ => subject.scene(&view)?,
    };
    request.finished(input, Picture { subject: Some(subject), view, scene })
}

fn of_lanes(view: &View, draw: impl FnOnce() -> Result<Scene>) -> Result<Scene> {
    let of_cells = View { rows: None, columns: None, element_bits: None, ..view.clone() };
    if of_cells != View::default() {
        return Err(Diagnostic::new(
            "with --read, --write, --addresses or --audit the picture shows lanes, not a tile's cells",
        )
        .help("leave out --color-by, --show, --slices, --thread and --highlight"));
    }
    let scene = draw()?;
    Ok(Scene { grids: view.cut(scene.grids)?, ..scene })
}

impl PictureRequest {
    fn view(&self, input: &mut Input) -> Result<View> {
        let element =
            self.accesses.dtype.as_ref().map(|text| input.element_type(text)).transpose()?;
        let highlight = self.highlight.as_ref().map(|text| {
            let Evaluated { value, span } =
                input.session.evaluate(Source::new("--highlight", text))?;
            value.to().map_err(|error| error.at(&span))
        });
        let element_bits = element.map(|element| element.bits());
        Ok(View { element_bits, highlight: highlight.transpose()?, ..self.view.clone() })
    }

    fn finished(&self, input: &Input, picture: Picture) -> Result<Picture> {
        let mut scene = picture.scene.spelled(input.marks());
        if let Some(title) = &self.title {
            scene.title.clone_from(title);
        }
        match scene.cell_count() {
            ..=MAX_CELLS => Ok(Picture { scene, ..picture }),
            cells => Err(Diagnostic::new(format!(
                "the picture has {cells} cells, more than the {MAX_CELLS} that are drawn at once"
            ))
            .help("pick a window with --rows A..B and --cols A..B")),
        }
    }
}

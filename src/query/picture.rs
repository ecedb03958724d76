//! The picture of a value, of its accesses, or of one raw instruction.

use super::audit::AuditReport;
use super::raw::RawInstruction;
use super::{AccessRequest, Input, Turn};
use crate::algebra::trace::{self, Outcome, Step};
use crate::algebra::{AnyLayout, Coord};
use crate::analysis::operations::{self, MAX_FOLLOWED, Operation};
use crate::atoms::Operand;
use crate::hardware::Memory;
use crate::read::Evaluated;
use crate::render::{self, Region, Scene, Subject, View};
use crate::source::{Diagnostic, Result, Source};

/// The most cells that are drawn at once.
const MAX_CELLS: i64 = 1 << 22;

#[derive(Clone, Debug)]
pub(crate) struct PictureRequest {
    /// Without the type and the highlights, which are still text.
    pub view: View,
    pub highlights: Vec<String>,
    /// Whether the last operation is drawn, in place of its result alone.
    pub operands: bool,
    /// Of an MMA.
    pub operand: Option<Operand>,
    /// Without colours, labels say what they would.
    pub has_colors: bool,
    pub has_notes: bool,
    pub title: Option<String>,
    /// The rows and columns of the tile over which a thread-value layout is drawn.
    pub tile: Option<[i64; 2]>,
    pub before_after: bool,
    pub accesses: AccessRequest,
    pub memory: Memory,
    pub turn: Turn,
}

pub(crate) struct Picture {
    /// Nothing, unless the picture is of one value.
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

/// The pictures of [`of_value`] as one.
pub(crate) fn together(
    input: &Input,
    mut pictures: Vec<Picture>,
    request: &PictureRequest,
) -> Result<Picture> {
    if pictures.len() == 1 {
        return request.finished(input, pictures.remove(0));
    }
    let scene = Scene::together(pictures.into_iter().map(|picture| picture.scene).collect());
    request.finished(input, Picture { subject: None, view: request.view.clone(), scene })
}

/// The step that gives the value, with its operands.
fn of_operation(steps: &[Step], evaluated: &Evaluated) -> Result<(String, Operation)> {
    let value = evaluated.value.to::<AnyLayout>().ok();
    let gives_it = |step: &&Step| matches!(&step.outcome, Outcome::Done { layout, .. } if layout.is_some() && *layout == value);
    let mut candidates: Vec<_> = steps.iter().rev().filter(gives_it).collect();
    candidates.retain(|step| operations::is_known(step));
    let error = match candidates.into_iter().min_by_key(|step| step.depth) {
        Some(step) => match Operation::of(step) {
            Some(operation) => return Ok((step.text.clone(), operation)),
            None => {
                Diagnostic::new("the elements of this operation cannot be followed").help(format!(
                    "--operands takes layouts of up to {MAX_FOLLOWED} elements that have a shape"
                ))
            }
        },
        None => Diagnostic::new(
            "--operands needs a divide, a product, a composition, a complement or an inverse",
        )
        .help("end the expression in one, as in 'logical_divide((8,6):(1,8), (4,2))'"),
    };
    Err(error.at(&evaluated.span))
}

/// For [`together`] to finish.
pub(crate) fn of_value(
    input: &mut Input,
    evaluate: impl FnOnce(&mut Input) -> Result<Evaluated>,
    request: &PictureRequest,
) -> Result<Picture> {
    let (evaluated, steps) = if request.operands {
        trace::record(|| evaluate(input))
    } else {
        (evaluate(input), Vec::new())
    };
    let evaluated = &evaluated?;
    let at = |error: Diagnostic| error.at(&evaluated.span);
    let value = input.as_judged(evaluated, &request.accesses).value;
    let subject = match request.operand {
        Some(operand) => Subject::of_operand(&value, operand),
        None => Subject::of(&value, request.tile),
    };
    let subject = subject.map_err(at)?;
    let (view, PictureRequest { before_after, memory, turn, .. }) = (request.view(input)?, request);
    let scene = match &subject {
        _ if !request.accesses.accesses.is_empty() => of_lanes(&view, || {
            let given = input.tile(evaluated, &request.accesses)?;
            let accessed = given.accessed(*memory)?;
            for warning in given.warnings(&accessed) {
                input.warn(warning.kind, warning.diagnostic);
            }
            let pick = |access: &_| turn.issued(access, "the access");
            let mut scene = match view.arrangement {
                Some(_) => render::footprints(&accessed, *before_after, &pick, turn.phase, &view)?,
                None => render::instructions(&accessed, *memory, *before_after, &pick, turn.phase)?,
            };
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
        _ if request.operands => {
            let (title, operation) = of_operation(&steps, evaluated)?;
            Scene { title, ..render::operands::scene(&operation, &view, !request.has_colors)? }
        }
        Subject::Table(table) if *before_after && view.thread.is_none() => {
            render::before_and_after(&table.unswizzled().map_err(at)?, table, &view)?
        }
        _ if *before_after => {
            return Err(at(evaluated.value.mismatch("a swizzled layout, with no --thread")));
        }
        _ => within_limit(subject.scene(&view)?)?.merged(),
    };
    Ok(Picture { subject: Some(subject), view, scene })
}

fn of_lanes(view: &View, draw: impl FnOnce() -> Result<Scene>) -> Result<Scene> {
    let View { color_by, shown, thread, highlights, slices, arrangement, .. } = view;
    let is_on_tile = arrangement.is_some();
    if (*color_by, *shown, *thread) != Default::default()
        || !highlights.is_empty()
        || slices.is_some() && !is_on_tile
    {
        return Err(Diagnostic::new(
            "with --read, --write, --addresses or --audit the picture shows lanes, not a tile's cells",
        )
        .help("leave out --color-by, --show, --slices, --thread and --highlight"));
    }
    let scene = draw()?;
    if is_on_tile { Ok(scene) } else { Ok(Scene { grids: view.cut(scene.grids)?, ..scene }) }
}

impl PictureRequest {
    fn view(&self, input: &mut Input) -> Result<View> {
        let element =
            self.accesses.dtype.as_ref().map(|text| input.element_type(text)).transpose()?;
        let highlights = self.highlights.iter().map(|text| region(input, text));
        let (highlights, element_bits) =
            (highlights.collect::<Result<_>>()?, element.map(|it| it.bits()));
        Ok(View { element_bits, highlights, ..self.view.clone() })
    }

    fn finished(&self, input: &Input, picture: Picture) -> Result<Picture> {
        let mut scene = picture.scene.spelled(input.marks());
        if let Some(title) = &self.title {
            scene.title.clone_from(title);
        }
        if !self.has_notes {
            (scene.notes, scene.label_notes) = Default::default();
        }
        Ok(Picture { scene: within_limit(scene)?, ..picture })
    }
}

fn within_limit(scene: Scene) -> Result<Scene> {
    match scene.cell_count() {
        ..=MAX_CELLS => Ok(scene),
        cells => Err(Diagnostic::new(format!(
            "the picture has {cells} cells, more than the {MAX_CELLS} that are drawn at once"
        ))
        .help("pick a window with --rows A..B and --cols A..B")),
    }
}

/// A coordinate in which any index may be `A..B`, with either end left out.
fn region(input: &mut Input, text: &str) -> Result<Region> {
    const DELIMITERS: [char; 3] = ['(', ',', ')'];
    let mut corner = |index: fn(&str, &str) -> String| -> Result<Coord> {
        let piece = |piece: &str| {
            let item = piece.trim_end_matches(DELIMITERS);
            let Some((start, end)) = item.split_once("..") else { return piece.to_owned() };
            index(start.trim(), end.trim()) + &piece[item.len()..]
        };
        let text: String = text.split_inclusive(DELIMITERS).map(piece).collect();
        let Evaluated { value, span } =
            input.session.evaluate(Source::new("--highlight", &text))?;
        value.to().map_err(|error| error.at(&span))
    };
    Ok([
        corner(|start, _| if start.is_empty() { "0".to_owned() } else { start.to_owned() })?,
        corner(|_, end| if end.is_empty() { "_".to_owned() } else { format!("({end})-1") })?,
    ])
}

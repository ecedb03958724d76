//! From what is typed in the explorer to all that its panes show.

pub(crate) mod cell;
pub(crate) mod focus;
pub(crate) mod forms;
pub(crate) mod lab;
pub(crate) mod locate;

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashSet;

use super::banks::{self, BankReport};
use super::{AccessRequest, GivenTile, Input, Report, Turn};
use crate::algebra::AnyLayout;
use crate::algebra::trace::{self, Step};
use crate::analysis::indexed::IndexedAccesses;
use crate::atoms::{Engine, Pointer};
use crate::hardware::{ElementType, Memory};
use crate::host::files;
use crate::library::{Marks, Value, registry};
use crate::read::{Evaluated, Settings};
use crate::render::{Subject, View};
use crate::source::{Diagnostic, Result, Source};

/// What the editor's text is called in errors.
pub(crate) const EDITOR: &str = "<editor>";

/// Everything that the user can change about what is shown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Question {
    /// If it is blank, the files' last expression is meant.
    pub program: String,
    pub request: AccessRequest,
    /// The rows and columns of the tile over which a thread-value layout is drawn.
    pub tile: Option<[i64; 2]>,
}

/// A value that can be drawn.
pub(crate) struct Explored {
    pub subject: Subject,
    pub marks: Marks,
    /// The value as a layout, with a swizzled pointer as a flag.
    pub layout: Option<AnyLayout>,
    pointer: Option<Pointer>,
    /// The program's statements before its result, if they bind a name or fail an assertion.
    statements: String,
    pub element: Option<ElementType>,
    /// What the commands would be asked about, if the value is a tile with a type.
    pub given: Option<GivenTile>,
    /// Nothing if no access is given, or one does not fit.
    pub traffic: Option<Arc<TileTraffic>>,
    /// Why the type or the accesses do not apply.
    pub misfit: Option<Diagnostic>,
}

/// The report of `banks`, and its accesses by cell.
pub(crate) struct TileTraffic {
    pub report: BankReport,
    pub indexed: IndexedAccesses,
}

pub(crate) struct Answer {
    pub question: Question,
    /// The value as it prints. Nothing, if there is no expression.
    pub value: Option<String>,
    pub result: Option<Value>,
    /// Whether there are files, and no save of them could change the value.
    pub has_left_files: bool,
    /// Why there is no value, or no picture of it.
    pub error: Option<Diagnostic>,
    pub picture: Option<Arc<Explored>>,
    pub warnings: Vec<Diagnostic>,
    pub steps: Vec<Step>,
    pub marks: Marks,
    /// For completion: the user's names, then the built-in ones.
    pub names: Vec<String>,
    pub declared: Arc<Declared>,
}

/// What the files hold.
#[derive(Debug, Default)]
pub(crate) struct Declared {
    /// Each name, and what it is.
    pub values: Vec<(String, String)>,
    pub scopes: Vec<String>,
}

pub(crate) struct Evaluator {
    settings: Settings,
    /// For each of the files, unless it was a pipe.
    paths: Vec<Option<PathBuf>>,
    /// With the files loaded. Each question gets a copy.
    loaded: Result<Input>,
    declared: Arc<Declared>,
    built_in: Vec<String>,
}

impl Evaluator {
    /// `paths` are those of the settings' files.
    pub fn new(settings: Settings, paths: Vec<PathBuf>) -> Evaluator {
        Evaluator::of(settings, paths.into_iter().map(|it| it.is_file().then_some(it)).collect())
    }

    fn of(settings: Settings, paths: Vec<Option<PathBuf>>) -> Evaluator {
        let loaded = Input::new(settings.clone());
        let declared = loaded.clone().map_or(Arc::default(), declared_in);
        let mut built_in = registry::names();
        built_in.sort_unstable();
        Evaluator { settings, paths, loaded, declared, built_in }
    }

    /// Reads the files again. One that was a pipe keeps its text.
    pub fn reload(&mut self) {
        let mut settings = self.settings.clone();
        for (source, path) in settings.files.iter_mut().zip(&self.paths) {
            let Some(path) = path else { continue };
            match files::read(path) {
                Ok(fresh) => *source = fresh,
                Err(error) => return self.loaded = Err(error),
            }
        }
        *self = Evaluator::of(settings, std::mem::take(&mut self.paths));
    }

    pub fn answer(&self, question: Question) -> Answer {
        let mut answer = Answer {
            question,
            value: None,
            result: None,
            has_left_files: false,
            error: None,
            picture: None,
            warnings: Vec::new(),
            steps: Vec::new(),
            marks: Marks::Hidden,
            names: Vec::new(),
            declared: self.declared.clone(),
        };
        let outcome = self.loaded.clone().and_then(|mut input| {
            let outcome = fill(&mut answer, &mut input);
            answer.warnings = input.take_warnings().into_iter().map(|it| it.diagnostic).collect();
            outcome
        });
        answer.error = outcome.err().map(|error| error.map_text(|text| answer.marks.spell(text)));
        if answer.value.is_none() {
            answer.names.extend(assigned_names(&answer.question.program));
        }
        let mut seen = HashSet::default();
        answer.names.extend(self.built_in.iter().cloned());
        answer.names.retain(|name| seen.insert(name.clone()));
        answer
    }
}

fn declared_in(mut input: Input) -> Arc<Declared> {
    let described = |(name, value): (String, Value), marks: Marks| match value {
        Value::Layout(_) | Value::Tensor(_) => (name, marks.spell(&value)),
        _ => (name, value.kind().to_owned()),
    };
    let values = input
        .session
        .declared_values()
        .into_iter()
        .map(|it| described(it, input.marks()))
        .collect();
    Arc::new(Declared { values, scopes: input.session.declared_scopes() })
}

fn fill(answer: &mut Answer, input: &mut Input) -> Result<()> {
    let (program, fresh) = (&answer.question.program, input.clone());
    let source = (!program.trim().is_empty()).then(|| Source::new(EDITOR, program));
    let (evaluated, steps) = trace::record(|| input.optional_value(source));
    (answer.steps, answer.marks, answer.names) = (steps, input.marks(), input.session.names());
    let Some(evaluated) = evaluated? else { return Ok(()) };
    answer.value = Some(answer.marks.spell(&evaluated.value));
    answer.result = Some(evaluated.value.clone());
    answer.has_left_files = !input.session.settings().files.is_empty()
        && evaluated.span.source.name == EDITOR
        && [program, evaluated.span.text()].iter().any(|it| gives_alone(it, &evaluated, input));
    let mut picture = Explored {
        subject: Subject::of(
            &input.as_judged(&evaluated, &answer.question.request).value,
            answer.question.tile,
        )?,
        marks: answer.marks,
        layout: None,
        pointer: None,
        given: None,
        statements: String::new(),
        element: None,
        traffic: None,
        misfit: None,
    };
    // Whatever else keeps it from being drawn is found here, where it can be reported.
    picture.subject.scene(&View { slices: Some(0..1), ..View::default() })?;
    if answer.names != fresh.session.names() || input.session.failed_assertions().next().is_some() {
        picture.statements = statements(program, &evaluated, &answer.names, &fresh);
    }
    if matches!(picture.subject, Subject::Table(_)) {
        let outcome = add_accesses(&mut picture, input, &evaluated, &answer.question.request);
        picture.misfit = outcome.err().map(|error| error.map_text(|text| answer.marks.spell(text)));
    } else if !answer.question.request.accesses.is_empty() {
        picture.misfit = match picture.subject {
            Subject::Tmem(_) => input.tile(&evaluated, &answer.question.request).err(),
            _ => Some(evaluated.value.mismatch("a tile for the accesses")),
        };
    }
    answer.picture = Some(Arc::new(picture));
    Ok(())
}

/// Whether `text` gives this result with no file loaded.
fn gives_alone(text: &str, result: &Evaluated, input: &Input) -> bool {
    let settings = input.session.settings().clone();
    let alone = Input::new(Settings { files: Vec::new(), scope: None, host: None, ..settings });
    let alone = alone.and_then(|mut alone| alone.value(Some(Source::new(EDITOR, text))));
    alone.is_ok_and(|it| Marks::Hidden.spell(&it.value) == Marks::Hidden.spell(&result.value))
}

/// The start of the program after which a printed layout can stand as the result, with the same
/// names bound. Where statements end depends on the dialect, so each guess is tried on `fresh`.
fn statements(program: &str, result: &Evaluated, names: &[String], fresh: &Input) -> String {
    let before = program.get(..result.span.range().start).unwrap_or_default();
    let works = |start: &String| {
        let mut input = fresh.clone();
        let probe = input.value(Some(Source::new(EDITOR, &format!("{start}(2,3):(3,1)"))));
        probe.is_ok_and(|it| matches!(it.value, Value::Layout(_))) && input.session.names() == names
    };
    let guesses = [before.to_owned(), format!("{program}\n"), format!("{program};\n")];
    guesses.into_iter().find(works).unwrap_or_default()
}

pub(crate) fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The names before an `=`. Text that is half typed does not parse, and so binds none.
fn assigned_names(program: &str) -> impl Iterator<Item = String> {
    let last_name = |text: &str| {
        let name = text.trim_end().rsplit(|it| !is_in_name(it)).next()?;
        name.starts_with(char::is_alphabetic).then(|| name.to_owned())
    };
    program.rsplit('=').skip(1).filter_map(last_name)
}

fn add_accesses(
    picture: &mut Explored,
    input: &mut Input,
    tile: &Evaluated,
    request: &AccessRequest,
) -> Result<()> {
    picture.layout = match &input.as_judged(tile, request).value {
        // The swizzle lab counts on an address for each element.
        sparse if super::tile::sparse_type(sparse).is_some() => None,
        Value::Tensor(tensor) if matches!(tensor.engine, Engine::Counting(_)) => {
            tensor.placed_layout().ok()
        }
        Value::Tensor(tensor) => {
            picture.pointer = tensor.engine.as_pointer().cloned();
            Some(tensor.flagged_layout())
        }
        Value::Layout(layout) if layout.domain().is_ok() => Some(layout.clone()),
        _ => None,
    };
    let flag = picture.layout.as_ref().and_then(AnyLayout::pointer_flag);
    let of_pointer = picture.pointer.as_ref().map(|pointer| pointer.element.clone());
    picture.element = of_pointer.or_else(|| ElementType::unsigned(flag?.element_bits));
    if let Some(text) = &request.dtype {
        picture.element = Some(input.element_type(text)?);
    }
    if request.accesses.is_empty() {
        picture.given = input.tile(tile, request).ok();
        return Ok(());
    }
    let given = picture.given.insert(input.tile(tile, request)?);
    picture.element = Some(given.tile.element.clone());
    let report = banks::of_tile(given, Turn::default())?;
    report.warnings().iter().for_each(|it| input.warn(it.kind, it.diagnostic.clone()));
    let indexed = IndexedAccesses::new(given.accessed(Memory::Shared)?);
    picture.traffic = Some(Arc::new(TileTraffic { report, indexed }));
    Ok(())
}

impl Explored {
    pub fn slice_count(&self) -> i64 {
        match &self.subject {
            Subject::Table(table) => table.slice_count(),
            Subject::Tmem(_) => 1,
            Subject::Parts(_, parts) => parts.len() as i64,
            Subject::Tiles { tiles, .. } => tiles.len() as i64,
        }
    }
}

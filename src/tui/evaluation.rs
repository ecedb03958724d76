//! From what is typed to all that the panes show. This may be slow, so it has a thread of its own.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::editor::is_in_name;
use super::traffic::Traffic;
use crate::algebra::AnyLayout;
use crate::algebra::trace::{self, Step};
use crate::eval::{AccessRequest, Evaluated, Marks, Session, Settings, Value, registry};
use crate::hardware::ElementType;
use crate::host::files;
use crate::render::{Subject, View};
use crate::source::{Diagnostic, Result, Source};

/// What the editor's text is called in errors.
pub(super) const EDITOR: &str = "<editor>";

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
#[derive(Debug)]
pub(super) struct Picture {
    pub subject: Subject,
    pub marks: Marks,
    /// The value as a layout, with a swizzled pointer as a flag.
    pub layout: Option<AnyLayout>,
    /// The program's statements before its result, if it binds any names.
    pub statements: String,
    pub element: Option<ElementType>,
    /// Nothing if no access is given, or the value is not a tile.
    pub traffic: Option<Arc<Traffic>>,
    /// Why the type or the accesses do not apply.
    pub misfit: Option<Diagnostic>,
}

#[derive(Debug)]
pub(super) struct Answer {
    pub question: Question,
    /// The value as it prints. Nothing, if there is no expression.
    pub value: Option<String>,
    /// Why there is no value, or no picture of it.
    pub error: Option<Diagnostic>,
    pub picture: Option<Arc<Picture>>,
    pub warnings: Vec<Diagnostic>,
    pub steps: Vec<Step>,
    pub marks: Marks,
    /// For completion: the user's names, then the built-in ones.
    pub names: Vec<String>,
    pub declared: Arc<Declared>,
}

/// What the files hold.
#[derive(Debug, Default)]
pub(super) struct Declared {
    /// Each name, and what it is.
    pub values: Vec<(String, String)>,
    pub scopes: Vec<String>,
}

pub(super) struct Evaluator {
    settings: Settings,
    paths: Vec<PathBuf>,
    /// With the files loaded. Each question gets a copy.
    loaded: Result<Session>,
    declared: Arc<Declared>,
    built_in: Vec<String>,
}

impl Evaluator {
    /// `paths` are those of the settings' files.
    pub fn new(settings: Settings, paths: Vec<PathBuf>) -> Evaluator {
        let loaded = Session::new(settings.clone());
        let declared = loaded.clone().map_or(Arc::default(), declared_in);
        let mut built_in = registry::names();
        built_in.sort_unstable();
        Evaluator { settings, paths, loaded, declared, built_in }
    }

    /// Reads the files again. One that was a pipe keeps its text.
    pub fn reload(&mut self) {
        let mut settings = self.settings.clone();
        for (source, path) in
            settings.files.iter_mut().zip(&self.paths).filter(|(_, path)| path.is_file())
        {
            match files::read(path) {
                Ok(fresh) => *source = fresh,
                Err(error) => return self.loaded = Err(error),
            }
        }
        *self = Evaluator::new(settings, std::mem::take(&mut self.paths));
    }

    pub fn answer(&self, question: Question) -> Answer {
        let mut answer = Answer {
            question,
            value: None,
            error: None,
            picture: None,
            warnings: Vec::new(),
            steps: Vec::new(),
            marks: Marks::Hidden,
            names: Vec::new(),
            declared: self.declared.clone(),
        };
        let outcome = self.loaded.clone().and_then(|mut session| {
            let outcome = fill(&mut answer, &mut session);
            answer.warnings = session.take_warnings().into_iter().map(|it| it.diagnostic).collect();
            outcome
        });
        answer.error = outcome.err().map(|error| error.map_text(|text| answer.marks.spell(text)));
        if answer.value.is_none() {
            answer.names.extend(assigned_names(&answer.question.program));
        }
        let mut seen = HashSet::new();
        answer.names.extend(self.built_in.iter().cloned());
        answer.names.retain(|name| seen.insert(name.clone()));
        answer
    }
}

fn declared_in(mut session: Session) -> Arc<Declared> {
    let described = |(name, value): (String, Value), marks: Marks| match value {
        Value::Layout(_) | Value::Tensor(_) => (name, marks.spell(&value)),
        _ => (name, value.kind().to_owned()),
    };
    let values =
        session.declared_values().into_iter().map(|it| described(it, session.marks())).collect();
    Arc::new(Declared { values, scopes: session.declared_scopes() })
}

fn fill(answer: &mut Answer, session: &mut Session) -> Result<()> {
    let (program, fresh) = (&answer.question.program, session.clone());
    let (evaluated, steps) = trace::record(|| match program.trim() {
        "" => session.file_value(),
        _ => session.evaluate_main(Source::new(EDITOR, program)).map(Some),
    });
    (answer.steps, answer.marks, answer.names) = (steps, session.marks(), session.names());
    let Some(evaluated) = evaluated? else { return Ok(()) };
    answer.value = Some(answer.marks.spell(&evaluated.value));
    let mut picture = Picture {
        subject: Subject::of(&evaluated.value, answer.question.tile)?,
        marks: answer.marks,
        layout: None,
        statements: String::new(),
        element: None,
        traffic: None,
        misfit: None,
    };
    // Whatever else keeps it from being drawn is found here, where it can be reported.
    picture.subject.scene(&View { slices: Some(0..1), ..View::default() })?;
    if answer.names != fresh.names() {
        picture.statements = statements(program, &evaluated, &answer.names, &fresh);
    }
    if matches!(picture.subject, Subject::Table(_)) {
        let outcome = add_accesses(&mut picture, session, &evaluated, &answer.question.request);
        picture.misfit = outcome.err().map(|error| error.map_text(|text| answer.marks.spell(text)));
    } else if !answer.question.request.accesses.is_empty() {
        picture.misfit = Some(evaluated.value.mismatch("a tile for the accesses"));
    }
    answer.picture = Some(Arc::new(picture));
    Ok(())
}

/// The start of the program after which a printed layout can stand as the result, with the same
/// names bound. Where statements end depends on the dialect, so each guess is tried on `fresh`.
fn statements(program: &str, result: &Evaluated, names: &[String], fresh: &Session) -> String {
    let before = program.get(..result.span.range().start).unwrap_or_default();
    let works = |start: &String| {
        let mut session = fresh.clone();
        let probe = session.evaluate_main(Source::new(EDITOR, &format!("{start}(2,3):(3,1)")));
        probe.is_ok_and(|it| matches!(it.value, Value::Layout(_))) && session.names() == names
    };
    let guesses = [before.to_owned(), format!("{program}\n"), format!("{program};\n")];
    guesses.into_iter().find(works).unwrap_or_default()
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
    picture: &mut Picture,
    session: &mut Session,
    tile: &Evaluated,
    request: &AccessRequest,
) -> Result<()> {
    (picture.layout, picture.element) = match &tile.value {
        Value::Tensor(tensor) => {
            let element = tensor.engine.as_pointer().map(|pointer| pointer.element.clone());
            (Some(tensor.flagged_layout()), element)
        }
        Value::Layout(layout) if layout.domain().is_ok() => {
            let element =
                layout.pointer_flag().and_then(|it| ElementType::unsigned(it.element_bits));
            (Some(layout.clone()), element)
        }
        _ => (None, None),
    };
    if let Some(text) = &request.dtype {
        picture.element = Some(session.element_type(text)?);
    }
    if !request.accesses.is_empty() {
        let accessed = session.accessed_tile(tile, request)?;
        accessed.require_shared()?;
        picture.element = Some(accessed.tile.element.clone());
        picture.traffic = Some(Arc::new(Traffic::new(accessed)));
    }
    Ok(())
}

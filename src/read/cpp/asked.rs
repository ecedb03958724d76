//! Putting questions to the compiler, each once, and keeping its answers.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;

use super::probe::{self, Answer};
use super::{Cpp, Reader};
use crate::library::WarningKind;
use crate::read::settings::Probe;
use crate::source::{Diagnostic, Result, Span};

/// How many of a compiler's errors are shown.
const SHOWN_ERRORS: usize = 6;

/// From a question's number and its answer to the name that the answer is kept under.
type Naming<'a> = &'a dyn Fn(i64, Answer) -> Option<(String, Answer)>;

#[derive(Debug)]
pub(super) struct Answers {
    pub by_name: BTreeMap<String, Answer>,
    pub errors: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Asked {
    files: Vec<String>,
    /// The struct of `--in`, as C++.
    pub scope: Option<String>,
    answers: HashMap<String, Result<Rc<Answers>>>,
    is_paused: bool,
}

impl Asked {
    pub fn add_file(&mut self, whole: &Span) {
        self.files.push(whole.source.name.clone());
    }

    pub fn has_scope(&self) -> bool {
        self.scope.is_some()
    }

    /// Whether the compiler has found an error in one of the files.
    pub fn has_error_in_files(&self, answers: &Answers) -> bool {
        answers.errors.iter().any(|error| self.files.iter().any(|file| error.contains(file)))
    }
}

impl Cpp {
    pub fn has_asked_compiler(&self) -> bool {
        !self.asked.answers.is_empty()
    }

    pub fn compiler_failure(&self) -> Option<Diagnostic> {
        self.asked.answers.values().find_map(|answers| answers.as_ref().err().cloned())
    }
}

pub(super) fn with_errors(error: Diagnostic, errors: &[String]) -> Diagnostic {
    // The errors about what was asked come last, after those about device code.
    let own = errors.iter().position(|error| error.starts_with("probe."));
    let first = own.unwrap_or(errors.len().saturating_sub(SHOWN_ERRORS));
    errors[first..].iter().take(SHOWN_ERRORS).fold(error, Diagnostic::note)
}

impl Reader<'_> {
    pub(super) fn can_ask(&self) -> bool {
        self.settings.has_compiler()
            && !self.cpp.asked.is_paused
            && !self.cpp.asked.files.is_empty()
    }

    pub(super) fn without_compiler<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_paused = std::mem::replace(&mut self.cpp.asked.is_paused, true);
        let result = work(self);
        self.cpp.asked.is_paused = was_paused;
        result
    }

    pub(super) fn ask_directly(&mut self, paths: Vec<String>) -> Result<Rc<Answers>> {
        let name =
            |number: i64, answer| Some((paths.get(usize::try_from(number).ok()?)?.clone(), answer));
        self.ask(paths.join("\n"), &|_| probe::direct(&paths), &name)
    }

    pub(super) fn members_of(&mut self, scope: &str) -> Result<Rc<Answers>> {
        let topic = format!("members of {scope}");
        if let Some(known) = self.cpp.asked.answers.get(&topic) {
            return known.clone();
        }
        // A member hides a name of the files, so those are asked for too.
        let globals = self.globals();
        let questions = |preprocessed: &str| {
            let mut names = probe::candidates(preprocessed);
            names.extend(globals.iter().filter_map(|path| path.rsplit(':').next()));
            probe::members(scope, &names)
        };
        let name = |number, answer: Answer| {
            let (name, ty) = if number < 0 { ("", "") } else { probe::unwrapped(&answer.ty)? };
            Some((name.to_owned(), Answer { ty: ty.to_owned(), ..answer.clone() }))
        };
        self.ask(topic, &questions, &name)
    }

    fn ask(
        &mut self,
        topic: String,
        questions: &dyn Fn(&str) -> String,
        name: Naming,
    ) -> Result<Rc<Answers>> {
        if let Some(known) = self.cpp.asked.answers.get(&topic) {
            return known.clone();
        }
        let messages = self.messages(&topic, questions);
        let answers = messages.and_then(|messages| self.answers_in(&messages, &topic, name));
        self.cpp.asked.answers.insert(topic, answers.clone());
        answers
    }

    fn answers_in(&mut self, messages: &str, topic: &str, name: Naming) -> Result<Rc<Answers>> {
        let numbered = probe::answers(messages).into_iter();
        let by_name: BTreeMap<_, _> =
            numbered.filter_map(|(number, answer)| name(number, answer)).collect();
        let errors: Vec<_> = probe::errors(messages).map(str::to_owned).collect();
        for failed in errors.iter().filter(|error| probe::is_assertion(error)) {
            let warning = Diagnostic::new(format!("this would not compile: {failed}"));
            self.work.warn(WarningKind::StaticAssert, warning);
        }
        // The answer with no name is about the struct itself.
        if by_name.keys().all(String::is_empty) && (by_name.is_empty() || !errors.is_empty()) {
            let topic = topic.lines().next().unwrap_or_default().replace(" ::", " ");
            let error = Diagnostic::new(format!("the compiler gives no answer for {topic}"));
            return Err(with_errors(error, &errors));
        }
        Ok(Rc::new(Answers { by_name, errors }))
    }

    fn messages(&self, topic: &str, questions: &dyn Fn(&str) -> String) -> Result<String> {
        let host =
            self.settings.host.as_ref().ok_or_else(|| Diagnostic::new("there is no compiler"))?;
        let path = |file: &String| {
            let path = host
                .identity(Path::new(file))
                .to_str()
                .map(str::to_owned)
                .filter(|path| !path.contains(['"', '\n']));
            path.ok_or_else(|| {
                Diagnostic::new(format!("a compiler cannot include {file}"))
                    .help("give it a name without quotes or line breaks")
            })
        };
        let files = self.cpp.asked.files.iter().map(path).collect::<Result<Vec<_>>>()?;
        // A `-D` that gives a parameter its value is no macro.
        let is_macro = |define: &&str| {
            define.split('=').next().is_some_and(|name| {
                !name.contains('.') && self.cpp.index.declarations(name).is_empty()
            })
        };
        let defines: Vec<_> =
            self.settings.defines.iter().map(String::as_str).filter(is_macro).collect();
        let arch = self.settings.arch;
        host.compile(&Probe {
            head: probe::head(&files, &defines, arch),
            topic: topic.to_owned(),
            questions,
            arch,
        })
    }
}

//! The files and the expressions that questions are asked about.

use crate::library::{Marks, Warning, WarningKind};
use crate::read::{Evaluated, Session, Settings};
use crate::source::{Diagnostic, Result, Source};

#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub(super) session: Session,
}

impl Input {
    pub fn new(settings: Settings) -> Result<Input> {
        Session::new(settings).map(|session| Input { session })
    }

    /// The value of a program, whose bindings stay visible to later ones; or with none, of the
    /// expression that the files end in, if they do.
    pub fn optional_value(&mut self, program: Option<Source>) -> Result<Option<Evaluated>> {
        match program {
            Some(program) => self.session.evaluate_main(program).map(Some),
            None => self.session.file_value(),
        }
    }

    /// As [`Self::optional_value`], but a file's last statement counts only if it is worth describing.
    pub fn subject(&mut self, program: Option<Source>) -> Result<Option<Evaluated>> {
        if program.is_some() { self.optional_value(program) } else { self.session.file_subject() }
    }

    /// The files that `#include` has brought in.
    pub fn headers(&self) -> Vec<std::path::PathBuf> {
        self.session.settings().headers()
    }

    /// As [`Self::optional_value`], but with no expression the error lists what the files declare.
    pub fn value(&mut self, program: Option<Source>) -> Result<Evaluated> {
        self.optional_value(program)?.ok_or_else(|| {
            let mut error = Diagnostic::new("the file ends in no expression, and none is given");
            let names: Vec<_> =
                self.session.declared_values().into_iter().map(|(name, _)| name).collect();
            self.session.take_warnings();
            if !names.is_empty() {
                error = error.help(format!("name one of its values: {}", names.join(", ")));
            }
            match &self.session.declared_scopes()[..] {
                [] => error,
                scopes => error.help(format!(
                    "look inside one of its scopes with --in: {}",
                    scopes.join(", ")
                )),
            }
        })
    }

    /// Results have static marks only if the user's input had any.
    pub fn marks(&self) -> Marks {
        self.session.marks()
    }

    pub fn warn(&mut self, kind: WarningKind, diagnostic: Diagnostic) {
        self.session.warn(kind, diagnostic);
    }

    /// For when everything has been evaluated.
    pub fn warn_of_unused_settings(&mut self) {
        self.session.warn_of_unused_settings();
    }

    /// The warnings so far, each once.
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        self.session.take_warnings()
    }
}

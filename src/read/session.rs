//! The sources of one run: its files, its scope and its programs, and the values that they lead to.

use std::rc::Rc;

use foldhash::HashSet;

use super::cpp::{CArray, Cpp, Formula, Reader, Thread};
use super::guess::{self, Text};
use super::paste::is_word_char;
use super::python::Python;
use super::python::syntax::Module;
use super::settings::{Host, Settings};
use super::survey::Survey;
use super::triton::{Memdesc, Triton};
use crate::algebra::{Int, Mode, Swizzle};
use crate::library::{Ints, Marks, Value, Warning, WarningKind, Work};
use crate::source::{Diagnostic, Result, Source, Span, check_size};

/// A value, and the text that it came from.
#[derive(Clone, Debug)]
pub(crate) struct Evaluated {
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Session {
    settings: Rc<Settings>,
    cpp: Cpp,
    python: Python,
    triton: Triton,
    work: Work,
    marks: Marks,
    is_last_file_python: bool,
}

impl Session {
    pub fn new(settings: Settings) -> Result<Session> {
        let mut session = Session::of_files(settings)?;
        if let Some(scope) = &session.settings.clone().scope {
            session.enter(scope)?;
        }
        Ok(session)
    }

    /// With the scope not yet entered.
    pub fn of_files(settings: Settings) -> Result<Session> {
        let (cpp, settings) = (Cpp::new(&settings), Rc::new(settings));
        let (python, mut work): (_, Work) = Default::default();
        (work.version, work.arch) = (settings.version, settings.arch);
        let mut session = Session {
            settings: settings.clone(),
            cpp,
            python,
            triton: Triton::default(),
            work,
            marks: Marks::Hidden,
            is_last_file_python: false,
        };
        for file in &settings.files {
            if session.is_triton(file) {
                session.triton.load_file(&Span::whole(file.clone()));
                continue;
            }
            let (text, ints, whole) = session.read(file.clone(), true)?;
            session.is_last_file_python = matches!(text, Text::Python(_));
            let (module, notation) = text.parts();
            if let Some(module) = module {
                session.run_python(&module, &whole, ints);
                session.python.keep_as_file();
            }
            if let Some((pieces, dialect)) = notation {
                let program = session.reader().load(&pieces, &whole, dialect, ints)?;
                session.reader().keep_as_file(&program);
            }
        }
        session.reader().check_files();
        Ok(session)
    }

    /// Whether a `-D` of this name could have changed how the files were loaded.
    pub fn depends_on(&self, name: &str) -> bool {
        self.python.is_used() || self.settings.has_compiler() || self.mentions(name)
    }

    /// Whether a file, a header or another `-D` has this word, or the reader itself may ask for it.
    pub fn mentions(&self, name: &str) -> bool {
        let name = name.rsplit('.').next().unwrap_or(name);
        let Settings { files, defines, host, .. } = &*self.settings;
        let mentions = |text: &str| {
            text.contains(name) && text.split(|c| !is_word_char(c)).any(|it| it == name)
        };
        let in_header = |host: &dyn Host| {
            host.headers().iter().any(|path| host.read(path).map_or(true, |it| mentions(&it.text)))
        };
        name.starts_with("CUTE_")
            || files.iter().any(|file| mentions(&file.text))
            || defines.iter().filter_map(|it| it.split_once('=')).any(|it| mentions(it.1))
            || host.as_deref().is_some_and(in_header)
    }

    /// Adds a `-D` that the files do not depend on.
    pub fn define(&mut self, name: &str, value: &str) {
        self.cpp.give(name, value);
        Rc::make_mut(&mut self.settings).defines.push(format!("{name}={value}"));
    }

    /// Enters a function, and finds all that it does to shared memory.
    pub fn survey(&mut self, scope: &str) -> Result<Survey> {
        self.reader().place_shared_variables();
        self.python.ask_for_survey();
        self.enter(scope)?;
        if let Some(mut survey) = self.python.take_survey() {
            survey.is_python = true;
            return Ok(survey);
        }
        self.reader().survey(&Span::whole(Source::new("<--in>", scope)))
    }

    fn reader(&mut self) -> Reader<'_> {
        Reader {
            cpp: &mut self.cpp,
            work: &mut self.work,
            settings: &self.settings,
            python: &mut self.python,
        }
    }

    /// `--pick` is for a lesser source, such as an access, only if no other has used it.
    fn read(&mut self, source: Source, is_main: bool) -> Result<(Text, Ints, Span)> {
        check_size(&source.name, source.text.len())?;
        let whole = Span::whole(source);
        let is_picking = self.settings.pick.is_some() && (is_main || !self.cpp.has_picked);
        let (text, ints) = guess::read(&whole, self.settings.lang, is_picking, &|name| {
            self.cpp.declares(name) || self.python.binds(name)
        })?;
        if ints == Ints::Cpp || self.settings.ints == Some(Ints::Cpp) {
            self.marks = Marks::Shown;
        }
        Ok((text, ints, whole))
    }

    /// Python is first handed what it names of the other sources, and each `-D` as notation reads it.
    fn run_python(&mut self, module: &Module, whole: &Span, ints: Ints) {
        let words: HashSet<_> = whole
            .text()
            .split(|c| !is_word_char(c))
            .filter(|word| self.cpp.declares(word))
            .collect();
        let settings = self.settings.clone();
        let defines = settings.defines.iter().filter_map(|define| define.split_once('='));
        let warnings = self.work.warnings.len();
        for (name, text) in words.into_iter().map(|word| (word, word)).chain(defines) {
            let value =
                self.reader().value_of(&Span::whole(Source::new(format!("<{name}>"), text)), ints);
            self.python.outside.insert(name.to_owned(), value);
        }
        self.work.warnings.truncate(warnings);
        self.python.run(module, ints, &mut self.work, &self.settings);
    }

    fn enter(&mut self, scope: &str) -> Result<()> {
        let numbered = scope
            .rsplit_once('#')
            .and_then(|(name, number)| Some((name, Some(number.trim().parse().ok()?))));
        let (name, overload) = numbered.unwrap_or((scope, None));
        let name = Span::whole(Source::new("<--in>", name));
        if self.is_last_file_python && self.python.enter(&name, &mut self.work, &self.settings)? {
            return Ok(());
        }
        self.reader().enter(&name, overload)
    }

    /// The value of a program: statements, then one expression.
    pub fn evaluate(&mut self, source: Source) -> Result<Evaluated> {
        self.program(source, false)
    }

    /// As [`Self::evaluate`], and the program's bindings stay visible to later ones.
    pub fn evaluate_main(&mut self, source: Source) -> Result<Evaluated> {
        self.program(source, true)
    }

    fn program(&mut self, source: Source, is_kept: bool) -> Result<Evaluated> {
        if self.is_triton(&source) {
            check_size(&source.name, source.text.len())?;
            return self.triton.evaluate(&Span::whole(source), &self.settings, is_kept);
        }
        let (text, ints, whole) = self.read(source, is_kept)?;
        let (module, notation) = text.parts();
        // The notation sees the Python before it, whether later programs do or not.
        let before = (module.is_some() && !is_kept).then(|| self.python.clone());
        if let Some(module) = module {
            self.run_python(&module, &whole, ints);
        }
        let evaluated = match notation {
            Some((pieces, dialect)) => {
                self.reader().load(&pieces, &whole, dialect, ints).and_then(|program| {
                    if is_kept {
                        self.reader().keep(&program);
                    }
                    self.reader().result_of(&program)
                })
            }
            None => self.python.result(true, &mut self.work, &self.settings).unwrap_or_else(|| {
                Err(Diagnostic::new(format!("there is no expression in {}", whole.source.name)))
            }),
        };
        if let Some(before) = before {
            self.python = before;
        }
        let evaluated = evaluated.map_err(|error| self.triton.with_sigil(error));
        evaluated.inspect(|evaluated| self.warn_past_int(evaluated))
    }

    /// A C++ expression for an integer, in which threads and loop variables may differ.
    pub fn formula(&mut self, text: &Span, loops: &[&str]) -> Result<Formula> {
        self.reader().formula(text, loops)
    }

    pub fn check_block(&mut self, block: [i64; 3]) -> Result<()> {
        self.reader().check_block(block)
    }

    /// Gives `threadIdx` its values, here and in the files, or takes them away.
    pub fn become_thread(&mut self, thread: Option<Thread>) {
        self.reader().become_thread(thread);
    }

    pub fn integer(&mut self, formula: &Formula, variables: &[(String, i64)]) -> Result<i128> {
        self.reader().integer(formula, variables)
    }

    /// The C array that `evaluated` is.
    pub fn array(&self, evaluated: &Evaluated) -> Option<&CArray> {
        self.cpp.array_at(&evaluated.span)
    }

    pub fn is_triton(&self, source: &Source) -> bool {
        self.triton.reads(source, &self.settings)
    }

    /// What else is known of `evaluated`, if it is one of Triton's memdescs.
    pub fn memdesc(&self, evaluated: &Evaluated) -> Option<Memdesc> {
        self.triton.memdesc_at(&evaluated.span)
    }

    /// The value of the last file's last expression, if it ends in one and no scope was entered.
    pub fn file_value(&mut self) -> Result<Option<Evaluated>> {
        let evaluated = match self.settings.scope {
            Some(_) => None,
            None if self.is_last_file_python => {
                self.python.result(false, &mut self.work, &self.settings).transpose()?
            }
            None => self.reader().file_value()?,
        };
        Ok(evaluated.inspect(|evaluated| self.warn_past_int(evaluated)))
    }

    /// As [`Self::file_value`], but a last statement that is only part of a program is passed over.
    pub fn file_subject(&mut self) -> Result<Option<Evaluated>> {
        if !self.is_last_file_python && self.reader().ends_in_result() {
            return self.file_value();
        }
        let is_subject = |it: &Evaluated| {
            it.value.is_drawable() || matches!(it.value, Value::ThrCopy(_) | Value::ThrMma(_))
        };
        Ok(self.file_value().ok().flatten().filter(is_subject))
    }

    /// The layouts, copies and MMAs that the files or the scope declare, by name, with an error for
    /// each declaration that may be one but cannot be evaluated.
    pub fn declarations(&mut self) -> Vec<(String, Result<Value>)> {
        let mut values = self.reader().declarations();
        self.work.refuel();
        values.extend(self.python.declarations(&mut self.work, &self.settings));
        values.extend(self.triton.declarations(&self.settings));
        // A later declaration of a name hides an earlier one.
        let mut seen = HashSet::default();
        values.reverse();
        values.retain(|(name, _)| seen.insert(name.clone()));
        values.reverse();
        values
    }

    /// The same without the errors.
    pub fn declared_values(&mut self) -> Vec<(String, Value)> {
        self.declarations()
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.ok()?)))
            .collect()
    }

    /// The structs, classes and functions that `--in` can name, as it would name them.
    pub fn declared_scopes(&mut self) -> Vec<String> {
        let mut scopes = self.reader().declared_scopes();
        scopes.extend(
            self.python.declared_scopes().into_iter().filter(|_| self.settings.scope.is_none()),
        );
        scopes.dedup();
        scopes
    }

    /// The user's names that a program can use.
    pub fn names(&self) -> Vec<String> {
        [self.cpp.names(), self.python.names(), self.triton.names()].concat()
    }

    /// Adds what is known of a name that the last program does not see.
    pub fn with_whereabouts(&self, error: Diagnostic, name: &str) -> Diagnostic {
        self.cpp.with_whereabouts(error, name, &self.python)
    }

    /// The error of a compiler that could not be run, or that answered nothing.
    pub fn compiler_failure(&self) -> Option<Diagnostic> {
        self.cpp.compiler_failure()
    }

    /// Whether this swizzle, in the value of `text`, comes from what the Python DSL printed.
    pub fn is_unitless(&self, swizzle: Swizzle, text: &Span) -> bool {
        let spells_another = |word| matches!(word, "Sw" | "Swizzle" | "make_swizzle");
        self.cpp.unitless.contains(&swizzle)
            && !text.text().split(|c| !is_word_char(c)).any(spells_another)
    }

    /// Whether `text` names a variable of a program that uses the Python DSL.
    pub fn is_of_dsl_source(&self, text: &Span) -> bool {
        self.python.uses_dsl()
            && text.text().split(|c| !is_word_char(c)).any(|it| self.python.binds(it))
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The last of AMD's atoms that has been evaluated.
    pub fn amd_atom(&self) -> Option<&crate::atoms::MmaAtom> {
        self.work.amd_atom.as_deref()
    }

    pub fn marks(&self) -> Marks {
        self.marks
    }

    /// Whether some law was checked on a sample only.
    pub fn laws_sampled(&self) -> bool {
        self.work.laws_sampled
    }

    /// Those that have failed, until the warnings are taken.
    pub fn failed_assertions(&self) -> impl Iterator<Item = &Diagnostic> {
        let has_failed = |warning: &&Warning| warning.kind == WarningKind::StaticAssert;
        self.work.warnings.iter().filter(has_failed).map(|warning| &warning.diagnostic)
    }

    /// The warnings so far, each once.
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        let (marks, mut seen) = (self.marks, HashSet::default());
        let fresh = self
            .work
            .warnings
            .drain(..)
            .filter(|warning| seen.insert(warning.diagnostic.message().to_owned()));
        fresh
            .map(|warning| Warning {
                diagnostic: warning.diagnostic.map_text(|text| marks.spell(text)),
                ..warning
            })
            .collect()
    }

    pub fn warn(&mut self, kind: WarningKind, diagnostic: Diagnostic) {
        self.work.warn(kind, diagnostic);
    }

    /// For when everything has been evaluated.
    pub fn warn_of_unused_settings(&mut self) {
        if let Some(surplus) = self.settings.unknowns.get(self.cpp.unknowns_seen.len()) {
            let message = format!("--unknown {surplus} is not used: no unknown is left for it");
            self.warn(WarningKind::Unused, Diagnostic::new(message));
        }
        if self.settings.has_compiler() && !self.cpp.has_asked_compiler() {
            let message = "--compiler is not used: nothing that a C++ file declares outside its functions is needed";
            self.warn(WarningKind::Unused, Diagnostic::new(message));
        }
        if self.settings.pick.is_some() && !self.cpp.has_picked && !self.triton.has_picked {
            let message = "--pick is not used: the text holds only one expression";
            self.warn(WarningKind::Unused, Diagnostic::new(message));
        }
    }

    fn warn_past_int(&mut self, Evaluated { value, span }: &Evaluated) {
        let largest = match value {
            Value::Int(int) => Some(int.value()),
            Value::Layout(layout) => layout.domain().ok().and_then(|domain| {
                let strides =
                    domain.flat_modes().into_iter().map(|Mode { stride, .. }| stride.scale);
                strides.chain(domain.size()).chain(domain.cosize()).map(Int::value).max()
            }),
            _ => None,
        };
        if let Some(largest) = largest.filter(|&largest| i32::try_from(largest).is_err()) {
            let error = Diagnostic::new(format!(
                "{largest} does not fit C++'s 32-bit int, so a kernel would overflow here"
            ));
            self.warn(
                WarningKind::Overflow,
                error.at(span).help("make an extent or a stride an int64_t"),
            );
        }
    }
}

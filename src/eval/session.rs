//! The declarations of one run: its files, its scope and its programs, and the value that they lead
//! to.

use std::collections::HashSet;

use std::rc::Rc;

use super::scope::{Env, Scope, ScopeId};
use super::{Marks, Result, Settings, Value, Warning, WarningKind, registry};
use crate::algebra::Int;
use crate::source::{Diagnostic, Source, Span};
use crate::syntax::{self, Block, Declared, Dialect, Ints, Item, ItemKind, Macros, Program};

/// The nodes that one question may evaluate. Kernels need a few thousand.
pub(super) const FUEL: usize = 1 << 22;

/// A value, and the text that it came from.
#[derive(Clone, Debug)]
pub(crate) struct Evaluated {
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Session {
    pub(super) settings: Rc<Settings>,
    pub(super) macros: Rc<Macros>,
    pub(super) scopes: Vec<Scope>,
    /// Where programs are evaluated: after the files, inside `--in`, and after the main program.
    pub(super) current: Env,
    /// The scopes whose values are listed: the one of `--in`, or those of the files.
    pub(super) listed: Vec<Env>,
    /// The structs and functions whose assertions are still to be checked.
    pub(super) used_scopes: Vec<ScopeId>,
    marks: Marks,
    variables: HashSet<String>,
    templates: HashSet<String>,
    unknowns_seen: Vec<Span>,
    pub(super) has_picked: bool,
    /// The `2` of `--in 'name#2'`, until a function takes it.
    pub(super) overload: Option<usize>,
    pub(super) dialect: Dialect,
    pub(super) depth: usize,
    pub(super) fuel: usize,
    /// False where no more than the first line of an error is read.
    pub(super) wants_advice: bool,
    pub(super) warnings: Vec<Warning>,
    /// Whether some law was checked on a sample only.
    pub laws_sampled: bool,
}

impl Session {
    pub fn new(settings: Settings) -> Result<Session> {
        let settings = Rc::new(settings);
        let mut session = Session {
            settings: settings.clone(),
            macros: Rc::new(settings.macros()?),
            scopes: vec![Scope::new(Rc::default(), None, Ints::Cpp)],
            current: Env::ROOT,
            listed: Vec::new(),
            used_scopes: Vec::new(),
            marks: Marks::Hidden,
            variables: HashSet::new(),
            templates: HashSet::new(),
            unknowns_seen: Vec::new(),
            has_picked: false,
            overload: None,
            dialect: Dialect::Notation,
            depth: 0,
            fuel: FUEL,
            wants_advice: true,
            warnings: Vec::new(),
            laws_sampled: false,
        };
        for file in &settings.files {
            session.current = session.load(file.clone())?.1;
            session.listed.push(session.current);
        }
        if let Some(scope) = &settings.scope {
            session.enter(scope)?;
        }
        Ok(session)
    }

    fn load(&mut self, source: Source) -> Result<(Program, Env)> {
        self.fuel = FUEL;
        let mut macros = Macros::clone(&self.macros);
        // A `#if` holds only numbers by the time it is evaluated, so it needs no variables.
        let variables = std::mem::take(&mut self.variables);
        let program = syntax::read(source, &mut macros, &variables, &mut |condition| {
            self.evaluate_tokens(condition, Env::ROOT)?.to()
        });
        self.variables = variables;
        let program = program?;
        self.macros = Rc::new(macros);
        self.note_names(&program.block);
        let ints = self.settings.ints.unwrap_or(program.ints);
        if ints == Ints::Cpp || program.ints == Ints::Cpp {
            self.marks = Marks::Shown;
        }
        let env = self.open(program.block.clone(), Some(self.current), ints);
        self.check_assertions(env);
        Ok((program, env))
    }

    fn enter(&mut self, scope: &str) -> Result<()> {
        let numbered = scope
            .rsplit_once('#')
            .and_then(|(name, number)| Some((name, Some(number.trim().parse().ok()?))));
        let name;
        (name, self.overload) = numbered.unwrap_or((scope, None));
        let Evaluated { value, span } = self.evaluate(Source::new("<--in>", name))?;
        let Value::Scope(id) = value else {
            return Err(value.mismatch("a struct, a namespace or a function").at(&span));
        };
        self.current = self.end_of(id);
        self.listed = vec![self.current];
        self.check_assertions(self.current);
        Ok(())
    }

    /// Which names are variables, since `<` after one compares.
    fn note_names(&mut self, block: &Block) {
        for item in block.items() {
            let (template, inner): (_, Vec<&Rc<Block>>) = match &item.kind {
                ItemKind::Binding { template, .. } => (template, Vec::new()),
                ItemKind::Struct { template, body, .. } => (template, vec![body]),
                ItemKind::Function { template, parameters, body } => {
                    (template, vec![parameters, body])
                }
                ItemKind::Namespace(body) => (&None, vec![body]),
                ItemKind::Branch { arms, .. } => (&None, arms.iter().collect()),
                _ => continue,
            };
            match &item.kind {
                ItemKind::Binding { template: None, declared, .. }
                    if *declared != Declared::Type =>
                {
                    self.variables.insert(item.name.clone())
                }
                ItemKind::Binding { template: Some(_), .. }
                | ItemKind::Struct { template: Some(_), .. } => {
                    self.templates.insert(item.name.clone())
                }
                _ => false,
            };
            template.iter().chain(inner).for_each(|block| self.note_names(block));
        }
    }

    pub(super) fn is_variable(&self, name: &str) -> bool {
        let is_declared =
            self.variables.contains(name) || self.macros.is_defined(name) || name == "value";
        is_declared && !self.templates.contains(name) && registry::find(name).is_none()
    }

    /// The value of a program: statements, then one expression.
    pub fn evaluate(&mut self, source: Source) -> Result<Evaluated> {
        let (program, env) = self.load(source)?;
        self.result_of(&program, env)
    }

    /// As [`Self::evaluate`], and the program's bindings stay visible to later ones.
    pub fn evaluate_main(&mut self, source: Source) -> Result<Evaluated> {
        let (program, env) = self.load(source)?;
        self.current = env;
        self.result_of(&program, env)
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn marks(&self) -> Marks {
        self.marks
    }

    /// The warnings so far, each once.
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        let (marks, mut seen) = (self.marks, HashSet::new());
        let fresh = self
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
        self.warnings.push(Warning { kind, diagnostic });
    }

    /// For when everything has been evaluated.
    pub fn warn_of_unused_settings(&mut self) {
        let (given, used) = (self.settings.unknowns.len(), self.unknowns_seen.len());
        if given > used {
            let surplus = self.settings.unknowns[used];
            let message = format!("--unknown {surplus} is not used: no unknown is left for it");
            self.warn(WarningKind::Unused, Diagnostic::new(message));
        }
        if self.settings.pick.is_some() && !self.has_picked {
            let message = "--pick is not used: the text holds only one expression";
            self.warn(WarningKind::Unused, Diagnostic::new(message));
        }
    }

    pub(super) fn warn_overridden(&mut self, item: &Item) {
        let message = format!(
            "-D {0} is not used: `{0}` has a value of its own at {1}",
            item.name,
            item.span.place()
        );
        self.warn(WarningKind::Unused, Diagnostic::new(message).at(&item.span));
    }

    /// The value that `--unknown` gives to a `?` or an `int`.
    pub(super) fn unknown(&mut self, span: &Span, divisor: i64) -> Result<Value> {
        let position = self
            .unknowns_seen
            .iter()
            .position(|seen| seen == span)
            .unwrap_or(self.unknowns_seen.len());
        let Some(&value) = self.settings.unknowns.get(position) else {
            let message = format!(
                "`{}` is a run-time integer whose value the text does not give",
                span.excerpt()
            );
            let help = format!(
                "give each unknown a value, in order, with --unknown N; this is number {}",
                position + 1
            );
            return Err(Diagnostic::new(message).at(span).help(help));
        };
        if value % divisor != 0 {
            let message = format!("--unknown {value} is not a multiple of {divisor}");
            return Err(Diagnostic::new(message).at(span).help("the values are taken in order"));
        }
        if position == self.unknowns_seen.len() {
            self.unknowns_seen.push(span.clone());
        }
        Ok(Int::runtime(value).into())
    }

    /// For work whose error is dropped.
    pub(super) fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        self.without_advice(work).ok()
    }

    /// Runs `work` without the costly search for suggestions on its errors.
    pub(super) fn without_advice<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let wanted = std::mem::replace(&mut self.wants_advice, false);
        let result = work(self);
        self.wants_advice = wanted;
        result
    }

    pub(super) fn spend(&mut self, nodes: usize) -> Result<()> {
        self.fuel = self.fuel.saturating_sub(nodes);
        if self.fuel > 0 {
            return Ok(());
        }
        let error = Diagnostic::new(format!("this takes more than {FUEL} steps to evaluate"));
        Err(error.help("look for a template that never stops recursing, or split the input"))
    }
}

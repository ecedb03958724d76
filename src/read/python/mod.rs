//! Python, run in order. Nothing outside the interpreter is touched.
//!
//! What is not understood gives `Unknown`, a value like any other. Code that cannot be run is
//! forgotten: all that it could bind or reach becomes unknown too.

mod attribute;
mod builtins;
mod call;
mod dsl;
mod enter;
mod expression;
mod facts;
mod forget;
mod frame;
mod lend;
mod libraries;
mod modules;
mod object;
mod operators;
mod packages;
mod statement;
mod survey;
pub(super) mod syntax;
mod traced;
mod unrun_imports;

use std::path::PathBuf;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::Ranged;

use super::{Evaluated, Settings};
use crate::algebra::trace::{self, Step};
use crate::library::{Ints, Value, Warning, Work};
use crate::source::{Diagnostic, ErrorKind, Result, Span, nearest};
use facts::Facts;
use frame::{Frame, FrameId, Role};
use object::{Cell, Code, Content, Object, Why};

/// The sources so far, and all that they have made.
#[derive(Clone, Debug, Default)]
pub(super) struct Python {
    heap: Vec<Cell>,
    frames: Vec<Frame>,
    /// Where programs are evaluated: after the files, inside `--in`, and after the main program.
    current: Option<FrameId>,
    /// The frame of `--in`, or those of the files.
    listed: Vec<FrameId>,
    /// Each class and function by the name that `--in` gives it.
    scopes: Vec<(String, Object)>,
    codes: HashMap<(usize, u32), Rc<Code>>,
    /// The attributes that code which was not run may set, on any class.
    doubtful_attributes: HashMap<String, Why>,
    /// Those of them that it may set on an imported module.
    doubtful_globals: HashMap<String, Why>,
    /// The attributes that any code in the sources sets.
    assigned_attributes: HashSet<String>,
    /// Those that it sets otherwise than on `self` in an `__init__`.
    reassigned_attributes: HashSet<String>,
    /// The classes whose bases, hooks and decorators leave their instances as Python makes them.
    plain_classes: HashSet<usize>,
    /// The methods that code which was not run may call at any time, and what they do to attributes.
    lent: HashSet<lend::Use>,
    loans: HashMap<(usize, String), lend::Loan>,
    approach: Option<enter::Approach>,
    /// The `-D`s that parameters have taken.
    spent_defines: HashSet<String>,
    /// The user's other files, by their identity, and by their package and name.
    modules: HashMap<PathBuf, Object>,
    submodules: HashMap<(usize, String), Object>,
    /// The file that is run, whose folder Python searches first unless `moves_imports`.
    script: Option<PathBuf>,
    moves_imports: bool,
    /// The files of the modules that code which was not run may import, and so change.
    unrun_imports: HashMap<PathBuf, Why>,
    /// What it passes on of each: the module itself, or the way to a member.
    passed_imports: HashMap<PathBuf, HashMap<Vec<String>, Why>>,
    /// The files that such code may have been the first to import.
    perhaps_run: HashMap<PathBuf, Why>,
    /// The classes and modules that code which was not run has as values, and what holds them.
    handed: HashMap<usize, Why>,
    /// The members of libraries that the sources set, and `ANY_ATTRIBUTE` if any layout may differ.
    patched: HashMap<String, Why>,
    /// Whether a package is being run that may yet be put off.
    is_trying_package: bool,
    /// Whether one of its modules has been seen to change what is another's.
    changes_modules: bool,
    /// Whether it has used reflection, which may have done the same.
    has_reflected: bool,
    /// The frame of the imported module whose top level is under way.
    running: Option<FrameId>,
    /// Set once code may have run or replaced a module without an `import`.
    bypasses_import: Option<Why>,
    /// One for each package that is put off. Any result may rest on them.
    put_off: Vec<Warning>,
    imports_dsl: bool,
    /// The places of the calls whose results are dynamic in a kernel, such as a thread's index.
    dynamic_calls: HashSet<String>,
    wants_survey: bool,
    watch: Option<Box<survey::Watch>>,
    trails: Vec<Trail>,
    /// What the last source's last statement gave, if it was an expression.
    last: Option<Outcome>,
    /// The values of `-D`s that are no Python, and of names that other sources declare.
    pub outside: HashMap<String, Result<Value>>,
}

/// What one statement did. It is shown only if a result comes to depend on it.
#[derive(Clone, Debug, Default)]
struct Trail {
    warnings: Vec<Warning>,
    steps: Vec<Step>,
    sources: Vec<usize>,
}

#[derive(Clone, Debug)]
struct Outcome {
    object: Object,
    trail: usize,
    span: Span,
    is_expression: bool,
}

struct Interpreter<'a> {
    python: &'a mut Python,
    work: &'a mut Work,
    settings: &'a Settings,
    frame: FrameId,
    trail: usize,
    /// How many calls are under way.
    calls: usize,
    /// Set while an exception ends the statements that are under way.
    raised: Option<Why>,
}

impl Python {
    pub fn is_used(&self) -> bool {
        self.current.is_some()
    }

    fn visible(&self) -> impl Iterator<Item = &Frame> {
        std::iter::successors(self.current, |&id| self.frames[id].parent).map(|id| &self.frames[id])
    }

    /// Whether the sources give the name a meaning, other than one of the libraries'.
    pub fn binds(&self, name: &str) -> bool {
        let found =
            self.visible().find_map(|frame| frame.variables.get(name).or(frame.nested.get(name)));
        found.is_some_and(|slot| !matches!(slot.object, Object::Library(_)))
    }

    pub fn uses_dsl(&self) -> bool {
        self.imports_dsl
    }

    pub fn names(&self) -> Vec<String> {
        self.visible()
            .flat_map(|frame| frame.order.iter().filter(|name| self.binds(name)))
            .cloned()
            .collect()
    }

    pub fn declared_scopes(&self) -> Vec<String> {
        self.scopes.iter().map(|(name, _)| name.clone()).collect()
    }

    /// A function that has a variable of this name.
    pub fn holder_of(&self, name: &str) -> Option<String> {
        let has = |object: &Object| {
            self.function(object).is_some_and(|it| it.code.facts.stored.contains(name))
        };
        self.scopes.iter().find(|(_, object)| has(object)).map(|(scope, _)| scope.clone())
    }

    fn interpreter<'a>(
        &'a mut self,
        whole: &Span,
        ints: Ints,
        work: &'a mut Work,
        settings: &'a Settings,
    ) -> Interpreter<'a> {
        work.refuel();
        self.frames.push(Frame::new(
            Role::Module,
            self.current,
            whole.clone(),
            settings.ints.unwrap_or(ints),
        ));
        self.trails.push(Trail::default());
        Interpreter {
            frame: self.frames.len() - 1,
            trail: self.trails.len() - 1,
            calls: 0,
            raised: None,
            python: self,
            work,
            settings,
        }
    }

    /// Runs a source, whose names are then visible to later ones.
    pub fn run(
        &mut self,
        module: &syntax::Module,
        ints: Ints,
        work: &mut Work,
        settings: &Settings,
    ) {
        let facts = Facts::of(&module.body);
        self.note_assignments(&facts);
        if self.script.is_none() || module.whole.source.has_extension(&["py"]) {
            self.script = Some(PathBuf::from(&module.whole.source.name));
        }
        let mut interpreter = self.interpreter(&module.whole, ints, work, settings);
        interpreter.python.last = None;
        match interpreter.on_trail(|it| it.enter_own_package(&facts)) {
            Ok(()) => interpreter.run_top(&module.body),
            Err(error) => interpreter.cut_short(&module.body, error.into()),
        }
        let frame = interpreter.frame;
        if !matches!(module.body.last(), Some(Stmt::Expr(_) | Stmt::Assign(_) | Stmt::AnnAssign(_)))
        {
            self.last = None;
        }
        self.current = Some(frame);
    }

    fn note_assignments(&mut self, facts: &Facts) {
        self.moves_imports |= facts.moves_imports;
        self.note_bypass(facts);
        self.assigned_attributes.extend(facts.attributes.iter().cloned());
        self.reassigned_attributes.extend(facts.reassigned.iter().cloned());
    }

    fn note_bypass(&mut self, facts: &Facts) {
        if let Some(means) = facts.bypasses_import {
            let message = format!("the code uses `{means}`, which may change any imported module");
            self.bypasses_import = Some(Diagnostic::new(message).into());
        }
    }

    /// Lists the source that has just been run.
    pub fn keep_as_file(&mut self) {
        self.listed.extend(self.current);
    }

    /// Runs a function with what `-D` gives its parameters, or opens a class. False if the name is
    /// no scope of Python's.
    pub fn enter(&mut self, name: &Span, work: &mut Work, settings: &Settings) -> Result<bool> {
        let wanted = name.text().trim().replace("::", ".");
        let scope_named =
            |name: &str| self.scopes.iter().rfind(|(own, _)| own == name).map(|it| it.1.clone());
        let (owner, member) = wanted.rsplit_once('.').unwrap_or_default();
        let class = match scope_named(owner) {
            Some(Object::Cell(id)) if matches!(self.heap[id].content, Content::Class { .. }) => {
                Some(id)
            }
            _ => None,
        };
        let own = scope_named(&wanted);
        let mut interpreter = self.interpreter(name, Ints::Static, work, settings);
        let Some(scope) = own.or_else(|| interpreter.method(class?, member)) else {
            let known = nearest(&wanted, self.declared_scopes());
            let error = Diagnostic::new(format!("unknown name `{wanted}`"))
                .of_kind(ErrorKind::UnknownName)
                .at(name);
            return known
                .map_or(Ok(false), |known| Err(error.help(format!("did you mean `{known}`?"))));
        };
        let frame = interpreter.enter(&scope, class)?;
        (self.current, self.listed) = (Some(frame), vec![frame]);
        Ok(true)
    }

    /// The value of the last source's last statement. `takes_bindings` lets that be an assignment.
    pub fn result(
        &mut self,
        takes_bindings: bool,
        work: &mut Work,
        settings: &Settings,
    ) -> Option<Result<Evaluated>> {
        let Outcome { object, trail, span, .. } =
            self.last.clone().filter(|last| takes_bindings || last.is_expression)?;
        let value = self.shown(&object, trail, work, settings).map_err(|error| error.at(&span));
        Some(value.map(|value| Evaluated { value, span }))
    }

    /// The value of part of another language's text, if that part is Python.
    pub fn expression(
        &mut self,
        span: &Span,
        work: &mut Work,
        settings: &Settings,
    ) -> Option<Result<Value>> {
        let expr: Expr = syntax::expression(span).ok()?;
        self.frames.push(Frame::new(
            Role::Module,
            self.current,
            span.clone(),
            settings.ints.unwrap_or(Ints::Static),
        ));
        self.trails.push(Trail::default());
        let (frame, trail) = (self.frames.len() - 1, self.trails.len() - 1);
        let mut interpreter =
            Interpreter { python: self, work, settings, frame, trail, calls: 0, raised: None };
        let object = interpreter.on_trail(|it| Ok((it.eval(&expr)?, it.trail)));
        let range = expr.range();
        Some(
            object
                .and_then(|(object, trail)| self.shown(&object, trail, work, settings))
                .map_err(|error| error.at(&span.at(range.start().into()..range.end().into()))),
        )
    }

    /// The layouts, copies and MMAs by name, with an error for each variable that is unknown.
    pub fn declarations(
        &mut self,
        work: &mut Work,
        settings: &Settings,
    ) -> Vec<(String, Result<Value>)> {
        let mut slots = Vec::new();
        for frame in self.listed.iter().map(|&id| &self.frames[id]) {
            for name in &frame.order {
                let Some(slot) = frame.nested.get(name).or(frame.variables.get(name)) else {
                    continue;
                };
                match (name.as_str(), &slot.object) {
                    ("self", Object::Cell(id)) => slots.extend(
                        self.heap[*id]
                            .attributes()
                            .into_iter()
                            .map(|(name, slot)| (format!("self.{name}"), slot)),
                    ),
                    _ if frame.imports.contains(name) => {}
                    _ => slots.push((name.clone(), slot.clone())),
                }
            }
        }
        slots.retain(|(_, slot)| {
            matches!(&slot.object, Object::Unknown(_))
                || matches!(&slot.object, Object::Value(value, _) if value.is_drawable())
        });
        let mut seen = HashSet::default();
        for (_, slot) in slots.iter().filter(|(_, slot)| !matches!(slot.object, Object::Unknown(_)))
        {
            self.replay(slot.trail, &mut seen, work);
        }
        slots
            .into_iter()
            .map(|(name, slot)| {
                let value =
                    self.to_value(&slot.object, settings.ints.unwrap_or(Ints::Static), 0, work);
                // A list shows only the first line of each error.
                let with_help = |error: Diagnostic| match error.helps().next() {
                    Some(help) => Diagnostic::new(format!("{} ({help})", error.message())),
                    None => error.clone(),
                };
                (name, value.map_err(with_help))
            })
            .collect()
    }

    fn shown(
        &self,
        object: &Object,
        trail: usize,
        work: &mut Work,
        settings: &Settings,
    ) -> Result<Value> {
        self.replay(trail, &mut HashSet::default(), work);
        if work.is_exhausted() && !matches!(object, Object::Unknown(_)) {
            work.refuel();
        }
        self.to_value(object, settings.ints.unwrap_or(Ints::Static), 0, work)
    }

    /// Gives the warnings and the steps of a statement, and of those that it has used.
    fn replay(&self, trail: usize, seen: &mut HashSet<usize>, work: &mut Work) {
        if seen.is_empty() {
            work.warnings.extend(self.put_off.iter().cloned());
        }
        let (mut pending, mut used) = (vec![trail], Vec::new());
        while let Some(trail) = pending.pop() {
            if seen.insert(trail) {
                pending.extend(&self.trails[trail].sources);
                used.push(trail);
            }
        }
        used.sort_unstable();
        for trail in used.into_iter().map(|trail| &self.trails[trail]) {
            work.warnings.extend(trail.warnings.iter().cloned());
            trace::replay(&trail.steps);
        }
    }
}

impl Interpreter<'_> {
    /// Runs one statement of the top level, and keeps what it does on a trail of its own.
    fn on_trail<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.calls > 0 {
            return run(self);
        }
        let (around, first) = (
            std::mem::replace(&mut self.trail, self.python.trails.len()),
            self.work.warnings.len(),
        );
        self.python.trails.push(Trail::default());
        let (result, steps) = trace::record(|| run(self));
        let trail = &mut self.python.trails[std::mem::replace(&mut self.trail, around)];
        (trail.steps, trail.warnings) = (steps, self.work.warnings.split_off(first));
        result
    }

    fn span(&self, node: impl Ranged) -> Span {
        self.python.frames[self.frame].whole.at(node.start().into()..node.end().into())
    }

    fn ints(&self) -> Ints {
        self.python.frames[self.frame].ints
    }

    /// The reason for what depends on a construct that is not run.
    fn not_run(&self, construct: &str, node: impl Ranged) -> Why {
        let span = self.span(node);
        let start = span.at(span.range().start
            ..span.range().start + span.text().find('\n').unwrap_or(span.text().len()));
        Diagnostic::new(format!("cute-viz does not run {construct}, at {}", span.place()))
            .at(&start)
            .into()
    }
}

//! Running statements.

use foldhash::HashSet;
use ruff_python_ast::{Expr, Stmt, StmtFor, StmtIf, StmtWhile};

use super::facts::Facts;
use super::frame::Role;
use super::modules::Origin;
use super::object::{Content, Object, Why};
use super::{Interpreter, Outcome};
use crate::source::{Diagnostic, Result};

/// A loop of more rounds does work, and declares no layouts.
pub(super) const MAX_ROUNDS: usize = 1 << 16;

/// How a statement ends.
pub(super) enum Flow {
    Next,
    Break,
    Continue,
    Return(Object),
    /// It may have left its loop or its function.
    Lost(Why),
}

impl Interpreter<'_> {
    /// Runs a module, or the function that the user looks into. Its variables are those that hold
    /// if it gets to its end.
    pub(super) fn run_top(&mut self, body: &[Stmt]) {
        for (position, stmt) in body.iter().enumerate() {
            let why: Why = match self.statement(stmt) {
                Ok(Flow::Next | Flow::Lost(_)) => continue,
                Ok(_) if let Some(why) = self.raised.take() => why,
                Ok(_) => return,
                Err(error) => error.at(&self.span(stmt)).into(),
            };
            return self.cut_short(&body[position..], why);
        }
    }

    /// Gives up on the `rest` of the top level, which has a statement.
    pub(super) fn cut_short(&mut self, rest: &[Stmt], why: Why) {
        // What was cut short may have held any object.
        (0..self.python.heap.len()).for_each(|id| self.escape(&Object::Cell(id), &why));
        self.forget(&Facts::of(rest), &why);
        let span = self.span(&rest[rest.len() - 1]);
        self.python.last = Some(Outcome {
            object: Object::Unknown(why),
            trail: self.trail,
            span,
            is_expression: true,
        });
    }

    pub(super) fn block(&mut self, body: &[Stmt]) -> Result<Flow> {
        for (position, stmt) in body.iter().enumerate() {
            match self.statement(stmt)? {
                Flow::Next => {}
                Flow::Lost(why) => {
                    self.forget(&Facts::of(&body[position + 1..]), &why);
                    return Ok(Flow::Lost(why));
                }
                other => return Ok(other),
            }
        }
        Ok(Flow::Next)
    }

    /// Passes over code that may or may not run.
    fn skip(&mut self, facts: &Facts, why: Why) -> Flow {
        self.forget(facts, &why);
        if facts.returns || facts.breaks { Flow::Lost(why) } else { Flow::Next }
    }

    /// The same for a whole statement. Where the user can look, each of its arms is then tried, for
    /// the variables that it alone binds.
    fn skip_arms(&mut self, stmt: &Stmt, arms: &[&[Stmt]], why: Why) -> Result<Flow> {
        let (facts, frame) = (Facts::of(std::slice::from_ref(stmt)), self.frame);
        let is_fresh = |name: &&String| !self.python.frames[frame].variables.contains_key(*name);
        let mut fresh: HashSet<_> = facts.stored.iter().filter(is_fresh).cloned().collect();
        // A name that also a condition or a loop's `else` binds is no arm's alone.
        let others = match stmt {
            Stmt::If(it) => {
                Facts::of_exprs(it.elif_else_clauses.iter().filter_map(|it| it.test.as_ref()))
            }
            Stmt::For(StmtFor { orelse, .. }) | Stmt::While(StmtWhile { orelse, .. }) => {
                Facts::of(orelse)
            }
            _ => Facts::default(),
        };
        fresh.retain(|name| !others.stored.contains(name));
        let flow =
            self.before_trials(stmt, !arms.is_empty(), &why, |it| it.skip(&facts, why.clone()));
        let is_tried = self.python.watch.is_some()
            || self.python.frames[frame].is_inspected && !fresh.is_empty();
        let mut pending: Vec<_> = arms.iter().rev().filter(|_| is_tried).collect();
        let mut may_repeat = matches!(stmt, Stmt::For(_) | Stmt::While(_));
        while let Some(arm) = pending.pop() {
            self.doubt_watch(1);
            let trial = self.open(Role::Trial, frame, None);
            let raised = self.raised.take();
            for (position, stmt) in arm.iter().enumerate() {
                let flow = self.within(trial, |it| it.statement(stmt))?;
                self.raised = None;
                // The rest is tried for its uses of shared memory, though the arm may end here.
                if !matches!(flow, Flow::Next) {
                    self.work.spend(arm.len() - position)?;
                    let bound = &self.python.frames[trial].variables;
                    for name in &Facts::of(&arm[position + 1..]).stored {
                        if !matches!(flow, Flow::Lost(_)) || bound.contains_key(name) {
                            fresh.remove(name);
                        }
                    }
                }
            }
            self.raised = raised;
            self.doubt_watch(-1);
            self.trying(true, |it| it.forget_attributes_again(&facts, &why));
            let tried = std::mem::take(&mut self.python.frames[trial].variables);
            // The next round starts with the shared memory that this one has left in a variable.
            let changed = self.keep_origins(&tried, false);
            if std::mem::take(&mut may_repeat) && changed.iter().any(|it| !fresh.contains(it)) {
                pending.push(arm);
            }
            let nested = std::mem::take(&mut self.python.frames[trial].nested);
            for (name, slot) in tried {
                if fresh.remove(&name) {
                    let slot = nested.get(&name).cloned().unwrap_or(slot);
                    // Later code may change it under its name, which is unknown there.
                    self.escape(&slot.object, &why);
                    self.python.frames[frame].nested.insert(name, slot);
                } else {
                    self.python.frames[frame].nested.remove(&name);
                }
            }
        }
        Ok(flow)
    }

    /// A trial has set attributes, itself or through methods, that the real run may not.
    pub(super) fn forget_attributes_again(&mut self, facts: &Facts, why: &Why) {
        let mut attributes = Facts::default();
        attributes.set_paths.clone_from(&facts.set_paths);
        attributes.paths.clone_from(&facts.paths);
        attributes.values.clone_from(&facts.values);
        self.forget(&attributes, why);
    }

    fn statement(&mut self, stmt: &Stmt) -> Result<Flow> {
        self.work.descend()?;
        self.watch_statement(stmt);
        let flow = match stmt {
            Stmt::If(it) => self.branch(stmt, it),
            Stmt::For(it) if !it.is_async => self.for_loop(stmt, it),
            Stmt::While(it) => self.while_loop(stmt, it),
            Stmt::With(it) => self.skip_arms(stmt, &[&it.body], self.not_run("a `with`", stmt)),
            Stmt::Try(_) => self.skip_arms(stmt, &[], self.not_run("a `try`", stmt)),
            _ => self.on_trail(|it| it.simple(stmt)),
        };
        if flow.is_ok() {
            self.as_traced(stmt);
        }
        self.work.ascend();
        flow.map(|flow| self.raised.clone().map_or(flow, |why| Flow::Return(Object::Unknown(why))))
    }

    fn raise(&mut self, stmt: &Stmt) {
        let span = self.span(stmt);
        let why = Diagnostic::new(format!("this raises, at {}", span.place())).at(&span);
        self.raised.get_or_insert(why.into());
    }

    fn simple(&mut self, stmt: &Stmt) -> Result<Flow> {
        let object = match stmt {
            Stmt::Expr(it) => self.eval(&it.value)?,
            Stmt::Assign(it) => {
                let object = self.eval(&it.value)?;
                it.targets.iter().try_for_each(|target| self.assign(target, object.clone()))?;
                object
            }
            Stmt::AnnAssign(it) => {
                let Some(value) = &it.value else {
                    self.pass_over_annotation(&it.annotation);
                    return Ok(Flow::Next);
                };
                let object = self.eval(value)?;
                self.assign(&it.target, object.clone())?;
                self.pass_over_annotation(&it.annotation);
                object
            }
            Stmt::AugAssign(it) => return self.augmented(it).map(|()| Flow::Next),
            Stmt::Return(it) => {
                return Ok(Flow::Return(
                    it.value.as_ref().map_or(Ok(Object::None), |value| self.eval(value))?,
                ));
            }
            Stmt::Raise(_) => {
                self.raise(stmt);
                return Ok(Flow::Next);
            }
            Stmt::Break(_) => return Ok(Flow::Break),
            Stmt::Continue(_) => return Ok(Flow::Continue),
            Stmt::Pass(_) | Stmt::Global(_) | Stmt::Nonlocal(_) => return Ok(Flow::Next),
            Stmt::Assert(it) => {
                let object = self.eval(&it.test)?;
                if matches!(self.truth(&object, &it.test), Ok(false)) {
                    self.raise(stmt);
                }
                return Ok(Flow::Next);
            }
            Stmt::FunctionDef(it) => return self.define_function(it).map(|()| Flow::Next),
            Stmt::ClassDef(it) => return self.define_class(it).map(|()| Flow::Next),
            Stmt::Import(it) => {
                return it
                    .names
                    .iter()
                    .try_for_each(|it| self.import(stmt, it))
                    .map(|()| Flow::Next);
            }
            Stmt::ImportFrom(it) => {
                let origin = Origin { level: it.level, path: it.module.as_deref().unwrap_or("") };
                return self.import_from(stmt, origin, &it.names).map(|()| Flow::Next);
            }
            _ => {
                return Ok(self.skip(
                    &Facts::of(std::slice::from_ref(stmt)),
                    self.not_run("this statement", stmt),
                ));
            }
        };
        if self.calls == 0 {
            self.python.last = Some(Outcome {
                object,
                trail: self.trail,
                span: self.span(stmt),
                is_expression: stmt.is_expr_stmt(),
            });
        }
        Ok(Flow::Next)
    }

    pub(super) fn assign(&mut self, target: &Expr, object: Object) -> Result<()> {
        let targets = match target {
            Expr::Name(name) => {
                self.bind(&name.id, object);
                return Ok(());
            }
            Expr::Attribute(it) => {
                let owner = self.eval(&it.value)?;
                self.watch_store([&owner, &Object::None], &object, target);
                self.set_attribute(&owner, &it.attr, object, &self.span(target));
                return Ok(());
            }
            Expr::Subscript(it) if !it.slice.is_slice_expr() => {
                let (whole, index) = (self.eval(&it.value)?, self.eval(&it.slice)?);
                self.set_item(&whole, &index, object, target);
                return Ok(());
            }
            Expr::Tuple(it) => &it.elts,
            Expr::List(it) => &it.elts,
            _ => &Vec::new(),
        };
        let star = targets.iter().position(Expr::is_starred_expr);
        let fits = |items: &Vec<Object>| {
            if star.is_some() {
                items.len() + 1 >= targets.len()
            } else {
                items.len() == targets.len()
            }
        };
        let items = if target.is_tuple_expr() || target.is_list_expr() {
            self.iterate(&object)?
        } else {
            None
        };
        let Some(mut items) = items.clone().filter(fits) else {
            let unknown = self.unknown(
                self.not_run("this assignment", target),
                items.iter().flatten().chain([&object]),
            );
            self.forget(
                &Facts::of_exprs([target]),
                &unknown.why().unwrap_or_else(|| self.not_run("this assignment", target)),
            );
            self.watch_unpacking(targets, &object);
            return Ok(());
        };
        if let Some(star) = star {
            let rest = items.drain(star..star + items.len() + 1 - targets.len()).collect();
            items.insert(star, self.python.allocate(Content::List(rest)));
        }
        targets.iter().zip(items).try_for_each(|(target, item)| {
            self.assign(target.as_starred_expr().map_or(target, |it| &it.value), item)
        })
    }

    /// Whether a condition holds, or why that is not known.
    fn test(&mut self, condition: &Expr) -> Result<std::result::Result<bool, Why>> {
        self.on_trail(|it| {
            let object = it.eval(condition)?;
            Ok(it.truth(&object, condition).map_err(|why| {
                let place = it.span(condition).place();
                let message = format!("a value is set inside a branch or a loop, at {place}, whose condition is not known: {}", why.message());
                let error = Diagnostic::new(message).at(&it.span(condition));
                why.helps().fold(error, |error, help| error.note(format!("for the condition, {help}"))).into()
            }))
        })
    }

    fn branch(&mut self, stmt: &Stmt, it: &StmtIf) -> Result<Flow> {
        let clauses =
            it.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body[..]));
        let arms: Vec<_> = [(Some(&*it.test), &it.body[..])].into_iter().chain(clauses).collect();
        for (position, (test, body)) in arms.iter().enumerate() {
            match test.map_or(Ok(Ok(true)), |test| self.test(test))? {
                Ok(true) => {
                    self.watch_choice(it, Some(body));
                    return self.block(body);
                }
                Ok(false) => {}
                Err(why) => {
                    return self.skip_arms(
                        stmt,
                        &arms[position..].iter().map(|arm| arm.1).collect::<Vec<_>>(),
                        why,
                    );
                }
            }
        }
        self.watch_choice(it, None);
        Ok(Flow::Next)
    }

    fn for_loop(&mut self, stmt: &Stmt, it: &StmtFor) -> Result<Flow> {
        let whole = self.on_trail(|own| own.eval(&it.iter))?;
        let versions = self.versions(&whole);
        let Some(items) = self.iterate(&whole)? else {
            let why =
                self.not_run("the assignments inside a branch or a loop over unknown values", stmt);
            self.escape(&whole, &why);
            return self.skip_arms(stmt, &[&it.body], why);
        };
        for item in &items {
            self.assign(&it.target, item.clone())?;
            let why = match self.block(&it.body)? {
                Flow::Next | Flow::Continue if self.is_unchanged(&versions) => continue,
                Flow::Next | Flow::Continue => {
                    self.not_run("a loop over a list that changes", stmt)
                }
                Flow::Break => return Ok(Flow::Next),
                Flow::Lost(why) => why,
                other => return Ok(other),
            };
            // The rounds that are left could reach any item.
            self.unknown(why.clone(), items.iter().chain([&whole]));
            return self.skip_arms(stmt, &[], why);
        }
        self.block(&it.orelse)
    }

    fn while_loop(&mut self, stmt: &Stmt, it: &StmtWhile) -> Result<Flow> {
        for _ in 0..MAX_ROUNDS {
            match self.test(&it.test)? {
                Ok(true) => {}
                Ok(false) => return self.block(&it.orelse),
                Err(why) => return self.skip_arms(stmt, &[&it.body], why),
            }
            match self.block(&it.body)? {
                Flow::Next | Flow::Continue => {}
                Flow::Break => return Ok(Flow::Next),
                Flow::Lost(why) => return self.skip_arms(stmt, &[], why),
                other => return Ok(other),
            }
        }
        self.skip_arms(stmt, &[], self.not_run("so long a loop", stmt))
    }
}

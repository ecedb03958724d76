//! Where the interpreter tells the watch what it does. Each hook does nothing if none is kept.

use std::rc::Rc;

use foldhash::HashMap;
use ruff_python_ast::{Expr, Stmt, StmtIf};

use super::{
    HANDED, INDEXED, NOT_RUN, Origin, PROPERTIES, Watch, has_none, identity, mentions_source,
    read_names, threads, variable_of,
};
use crate::atoms::Side;
use crate::library::Value;
use crate::library::dsl::Thing;
use crate::read::by_thread::ByThread;
use crate::read::python::Interpreter;
use crate::read::python::facts::{Facts, path_of};
use crate::read::python::frame::{FrameId, Slot};
use crate::read::python::object::{Content, Object, Why};
use crate::read::survey::{Home, Motion, Partitioner};
use crate::source::{Diagnostic, Result, Span};

impl Interpreter<'_> {
    pub(super) fn watching<T>(
        &mut self,
        work: impl FnOnce(&mut Self, &mut Watch) -> T,
    ) -> Option<T> {
        let mut watch = self.python.watch.take()?;
        let result = work(self, &mut watch);
        self.python.watch = Some(watch);
        Some(result)
    }

    /// For the function that `--in` names, before it runs. A kernel is given no shared memory.
    pub(in crate::read::python) fn start_watch(&mut self, frame: FrameId, code: &Span) {
        if !self.python.wants_survey {
            return;
        }
        let mut watch = Watch::default();
        watch.survey.start = Some(code.clone());
        let mut decorators =
            code.text().lines().map(str::trim).take_while(|it| it.starts_with('@'));
        if decorators.any(|it| it.ends_with("cute.kernel")) {
            for slot in self.python.frames[frame].variables.values_mut() {
                slot.object = watch.marked(slot.object.clone(), Origin::Elsewhere);
            }
        }
        self.python.watch = Some(Box::new(watch));
    }

    /// The value of an expression, with its origin.
    pub(in crate::read::python) fn watched(&mut self, expr: &Expr, object: Object) -> Object {
        let Some(mut watch) = self.python.watch.take() else { return object };
        let origin = match expr {
            Expr::Call(call) => self.origin_of_call(&mut watch, call, &object),
            // Reading an unknown variable adds advice, and so makes another object.
            Expr::Name(name) if object.why().is_some() => {
                self.python.visible_from(self.frame, &name.id).map(|it| watch.origin(&it))
            }
            Expr::Attribute(it) => {
                let owner = watch.operand(&it.value);
                match watch.origin(&owner) {
                    _ if let (Some(Content::Instance { attributes, .. }), Some(_)) =
                        (self.python.content(&owner), object.why()) =>
                    {
                        attributes.get(it.attr.as_str()).map(|slot| watch.origin(&slot.object))
                    }
                    _ if !matches!(owner, Object::Value(..) | Object::Unknown(_)) => None,
                    _ if PROPERTIES.contains(&it.attr.as_str()) => Some(Origin::Elsewhere),
                    Origin::Memory(home) => Some(Origin::Memory(
                        home.and_then(|home| home_of_member(home, &owner, &it.attr)),
                    )),
                    Origin::Part(_) => Some(Origin::Memory(None)),
                    other => Some(other),
                }
            }
            Expr::Subscript(it) => {
                let whole = watch.operand(&it.value);
                let index = watch.operand(&it.slice);
                match watch.piece(watch.origin(&whole), &index) {
                    _ if !matches!(whole, Object::Value(..) | Object::Unknown(_)) => {
                        // An unknown index may pick any item.
                        let held = object.why().map(|_| self.python.reached(&watch, &whole, false));
                        held.and_then(|all| all.into_iter().next())
                    }
                    Origin::ThreadAxes => Some(threads::axis(index.as_int())),
                    origin if origin.is_shared() && !has_none(&index) => {
                        let at = (&self.span(expr), variable_of(expr));
                        watch.used(&origin, at, (Side::Source, Motion::Element), INDEXED);
                        Some(Origin::Elsewhere)
                    }
                    origin => Some(origin),
                }
            }
            Expr::BinOp(it) => {
                let [left, right] = [&it.left, &it.right].map(|it| watch.operand(it));
                let is_plain = |it: &Object| matches!(it, Object::Value(..) | Object::Unknown(_));
                let origins = [&left, &right]
                    .into_iter()
                    .filter(|it| is_plain(it))
                    .map(|it| watch.origin(it));
                let origin =
                    origins.reduce(|left, right| if right.is_shared() { right } else { left });
                watch.arithmetic(it.op, &left, &right).or(origin)
            }
            Expr::If(_) | Expr::BoolOp(_) | Expr::Compare(_) | Expr::UnaryOp(_)
                if object.why().is_some()
                    && !watch.origin(&object).is_shared()
                    && self.reads_lanes(&watch, expr) =>
            {
                Some(Origin::Integer(ByThread::Lost))
            }
            _ => None,
        };
        let object = match (&origin, watch.sampled_thread) {
            (Some(Origin::Integer(own)), Some(thread))
                if !own.varies() && object.why().is_some() =>
            {
                own.at(thread).map_or(object, Object::Int)
            }
            _ => object,
        };
        // An unknown value that is only passed on keeps its identity, and must not keep its origin.
        let is_kept = !matches!(expr, Expr::Call(_) | Expr::Compare(_) | Expr::UnaryOp(_))
            || watch.followed.is_some();
        let object = match origin.or((!is_kept && object.why().is_some()).then_some(Origin::Open)) {
            Some(origin) => watch.marked(object, origin),
            None => object,
        };
        watch.followed = None;
        watch.latest.insert(std::ptr::from_ref(expr), object.clone());
        self.python.watch = Some(watch);
        object
    }

    /// Around the run of a function or a constructor of the user's.
    pub(in crate::read::python) fn following<T>(
        &mut self,
        span: &Span,
        run: impl FnOnce(&mut Self) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let statement = self.watching(|_, watch| {
            watch.callers.push(span.clone());
            watch.statement.take()
        });
        let result = run(self);
        self.watching(|_, watch| {
            watch.followed = watch.callers.pop().filter(|_| matches!(result, Ok(Some(_))));
            watch.statement = statement.flatten();
        });
        result
    }

    pub(in crate::read::python) fn watch_statement(&mut self, stmt: &Stmt) {
        self.watching(|it, watch| watch.statement = Some(it.span(stmt)));
    }

    /// `whole[index] = object`, or `whole.name = object` with `None` as the index.
    pub(in crate::read::python) fn watch_store(
        &mut self,
        [whole, index]: [&Object; 2],
        object: &Object,
        target: &Expr,
    ) {
        self.watching(|it, watch| {
            let (span, origin) = (it.span(target), watch.piece(watch.origin(whole), index));
            watch.used(
                &origin,
                (&span, variable_of(target)),
                (Side::Destination, Motion::Element),
                INDEXED,
            );
            if it.python.content(whole).is_none() {
                let held = it.python.reached(watch, object, true);
                held.iter().for_each(|origin| watch.used(origin, (&span, None), HANDED, NOT_RUN));
            }
        });
    }

    /// For code that is not run, before its names are forgotten.
    pub(in crate::read::python) fn watch_unrun(&mut self, facts: &Facts, why: &Why) {
        self.watching(|it, watch| {
            if watch.is_trying {
                return;
            }
            let span = &watch
                .statement
                .clone()
                .unwrap_or_else(|| it.python.frames[it.frame].whole.clone());
            let mut words = facts.paths.iter().flatten();
            let has_own = mentions_source(facts)
                || words
                    .any(|word| Partitioner::named(word).is_some() || it.python.allocates(word));
            let objects =
                read_names(facts).filter_map(|name| it.python.visible_from(it.frame, name));
            let reached: Vec<_> =
                objects.flat_map(|object| it.python.reached(watch, &object, true)).collect();
            let why = format!("{NOT_RUN}: {}", why.message());
            for origin in reached.iter().chain(has_own.then_some(&Origin::Memory(None))) {
                watch.used(origin, (span, None), HANDED, &why);
            }
        });
    }

    /// Before an `if` takes one arm. If a `-D` for one thread or one round may have chosen it, the
    /// others run too.
    pub(in crate::read::python) fn watch_choice(&mut self, stmt: &StmtIf, taken: Option<&[Stmt]>) {
        let is_constant = |it: &Expr| {
            it.as_call_expr()
                .and_then(|it| path_of(&it.func))
                .is_some_and(|it| it.ends_with(&["const_expr".to_owned()]))
        };
        if self.python.watch.as_ref().is_none_or(|it| !it.is_sampled) || is_constant(&stmt.test) {
            return;
        }
        let why =
            Rc::new(Diagnostic::new("a -D for one thread or one round may decide this branch"));
        let arms = [&stmt.body].into_iter().chain(stmt.elif_else_clauses.iter().map(|it| &it.body));
        for arm in arms.filter(|arm| taken.is_none_or(|it| !std::ptr::eq(it, &arm[..]))) {
            self.watch_unrun(&Facts::of(arm), &why);
        }
    }

    /// Forgets a statement whose arms are then tried. Its variables keep their origins.
    pub(in crate::read::python) fn before_trials<T>(
        &mut self,
        stmt: &Stmt,
        is_tried: bool,
        why: &Why,
        forget: impl FnOnce(&mut Self) -> T,
    ) -> T {
        if self.python.watch.is_none() {
            return forget(self);
        }
        let untried = match stmt {
            Stmt::If(it) => Facts::of_exprs(it.elif_else_clauses.iter().flat_map(|it| &it.test)),
            Stmt::With(it) => Facts::of_exprs(it.items.iter().map(|it| &it.context_expr)),
            Stmt::For(it) => Facts::of(&it.orelse),
            Stmt::While(it) => Facts::of(&it.orelse),
            _ => Facts::default(),
        };
        self.watch_unrun(&untried, why);
        if let Stmt::For(own) = stmt {
            self.watching(|it, watch| {
                let (origin, span) = (watch.origin(&watch.operand(&own.iter)), it.span(&*own.iter));
                watch.used(&origin, (&span, variable_of(&own.iter)), HANDED, INDEXED);
            });
        }
        let before = self.python.frames[self.frame].variables.iter();
        let before = before.map(|(name, slot)| (name.clone(), slot.clone())).collect();
        let result = self.trying(is_tried, forget);
        self.keep_origins(&before, true);
        self.watch_divergence(stmt);
        result
    }

    pub(in crate::read::python) fn trying<T>(
        &mut self,
        is_tried: bool,
        forget: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.watching(|_, watch| watch.is_trying = is_tried);
        let result = forget(self);
        self.watching(|_, watch| watch.is_trying = false);
        result
    }

    /// One more condition is undecided, or one fewer.
    pub(in crate::read::python) fn doubt_watch(&mut self, change: isize) {
        self.watching(|_, watch| watch.doubts = watch.doubts.saturating_add_signed(change));
    }

    /// A variable that has been forgotten may still hold what it did, or what a trial gave it.
    /// Gives those that now hold other shared memory than before.
    pub(in crate::read::python) fn keep_origins(
        &mut self,
        held: &HashMap<String, Slot>,
        is_first: bool,
    ) -> Vec<String> {
        let mut changed = Vec::new();
        self.watching(|it, watch| {
            for (name, slot) in held {
                let Some(now) =
                    it.python.frames[it.frame].variables.get(name).map(|it| it.object.clone())
                else {
                    continue;
                };
                let shared = it.python.reached(watch, &slot.object, false).into_iter().next();
                let origin = match (watch.origin(&now), shared) {
                    _ if now.why().is_none() || identity(&now) == identity(&slot.object) => {
                        continue;
                    }
                    (Origin::Memory(_), _) | (Origin::Part(_), None) => continue,
                    (Origin::Part(old), Some(Origin::Part(new))) if old == new => continue,
                    (_, Some(shared)) => {
                        changed.push(name.clone());
                        shared
                    }
                    _ if [&now, &slot.object].iter().any(|it| watch.by_thread(it).varies()) => {
                        Origin::Integer(ByThread::Lost)
                    }
                    (Origin::Open, None)
                        if is_first
                            || !watch.origins.contains_key(&identity(&now).unwrap_or(0)) =>
                    {
                        watch.origin(&slot.object)
                    }
                    _ if matches!(watch.origin(&slot.object), Origin::Elsewhere) => continue,
                    _ => Origin::Open,
                };
                let object = watch.marked(now, origin);
                it.python.frames[it.frame]
                    .variables
                    .entry(name.clone())
                    .and_modify(|it| it.object = object);
            }
        });
        changed
    }
}

/// A struct's field lies at its offset. A tensor's pointer keeps its own.
fn home_of_member(home: Home, owner: &Object, name: &str) -> Option<Home> {
    let Object::Value(value, _) = owner else { return None };
    let offset = match &**value {
        Value::Dsl(thing) if let Thing::Storage(storage) = &**thing => storage.offset_of(name),
        _ => None,
    };
    Some(Home { offset: home.offset + offset.unwrap_or(0), ..home })
}

//! Watches a function run, for its uses of shared memory.
//!
//! Much of a kernel is unknown without its launch, so each object also has an origin, which is kept
//! beside it by its identity. Code that is not run is searched for what it could reach.

mod calls;
mod threads;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use ruff_python_ast::{Expr, Stmt};

use super::facts::{Facts, path_of};
use super::frame::{FrameId, Slot};
use super::object::{Content, Object, Why};
use super::{Interpreter, Python};
use crate::atoms::Side;
use crate::library::Value;
use crate::library::dsl::Thing;
use crate::read::by_thread::ByThread;
use crate::read::survey::{Home, Motion, Partitioner, Survey, Written, has_shared_instruction};
use crate::source::{Diagnostic, Span};

/// The words by which shared memory enters a function.
const SOURCES: &[&str] = &["SmemAllocator", "alloc_smem", "get_dyn_smem"];

/// What a tensor or a pointer tells with no access.
const PROPERTIES: &[&str] = &["shape", "stride", "layout", "element_type", "dtype", "memspace"];

#[derive(Clone, Debug)]
enum Origin {
    /// Nothing that is known.
    Open,
    /// Anything but shared memory.
    Elsewhere,
    /// Some thread's slice of this copy or MMA, and whether its index keeps the lanes in order.
    Slice(Object, bool),
    /// What `thread_idx()` gives.
    ThreadAxes,
    /// An integer that is made from the thread's index.
    Integer(ByThread),
    /// A thread's part, by the number of its partition.
    Part(usize),
    /// A tensor, a pointer, a struct or an allocator of shared memory.
    Memory(Option<Home>),
}

impl Origin {
    fn is_shared(&self) -> bool {
        matches!(self, Origin::Part(_) | Origin::Memory(_))
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Watch {
    survey: Survey,
    /// Each with its object, whose identity no other can then take.
    origins: HashMap<usize, (Object, Origin)>,
    /// What each expression last gave.
    latest: HashMap<*const Expr, Object>,
    statement: Option<Span>,
    /// The calls that are under way, outermost first.
    callers: Vec<Span>,
    /// The call whose function was last run to its end.
    followed: Option<Span>,
    /// How many conditions that are not decided lie around the code that runs.
    doubts: usize,
    /// Set while code is forgotten that will be tried.
    is_trying: bool,
}

fn identity(object: &Object) -> Option<usize> {
    match object {
        Object::Value(value, _) => Some(Rc::as_ptr(value) as usize),
        Object::Unknown(why) => Some(Rc::as_ptr(why) as usize),
        _ => None,
    }
}

/// The variable in `a.b[i]`.
fn variable_of(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Subscript(it) => variable_of(&it.value),
        Expr::Call(it) => it.arguments.args.first().and_then(variable_of),
        _ => Some(path_of(expr)?.join(".")),
    }
}

impl Watch {
    fn origin(&self, object: &Object) -> Origin {
        if let Some((_, origin)) = identity(object).and_then(|it| self.origins.get(&it)) {
            return origin.clone();
        }
        let Object::Value(value, _) = object else { return Origin::Open };
        match (&**value, Survey::is_shared(value)) {
            (Value::Dsl(thing), _) if matches!(&**thing, Thing::Storage(it) if it.is_shared()) => {
                Origin::Memory(None)
            }
            (_, Some(true)) => Origin::Memory(None),
            _ => Origin::Elsewhere,
        }
    }

    /// A copy of the object with an identity of its own.
    fn marked(&mut self, object: Object, origin: Origin) -> Object {
        let object = match object {
            Object::Value(..) if matches!(origin, Origin::Open | Origin::Elsewhere) => {
                return object;
            }
            Object::Value(value, library) => Object::Value(Rc::new((*value).clone()), library),
            Object::Unknown(why) => Object::Unknown(Rc::new((*why).clone())),
            Object::Tuple(tuple) if origin.is_shared() => {
                let mut mark = |it: &Object| match self.origin(it) {
                    Origin::Elsewhere => it.clone(),
                    _ => self.marked(it.clone(), origin.clone()),
                };
                return Object::tuple(tuple.items.iter().map(&mut mark).collect());
            }
            other => return other,
        };
        self.origins.extend(identity(&object).map(|it| (it, (object.clone(), origin))));
        object
    }

    fn operand(&self, expr: &Expr) -> Object {
        let expr = expr.as_starred_expr().map_or(expr, |it| &it.value);
        self.latest.get(&std::ptr::from_ref(expr)).cloned().unwrap_or(Object::None)
    }

    fn written(&self, span: &Span, variable: Option<String>, origin: &Origin) -> Written {
        Written {
            frames: [span].into_iter().chain(self.callers.iter().rev()).cloned().collect(),
            variable,
            home: if let Origin::Memory(home) = origin { *home } else { None },
            is_certain: self.doubts == 0,
            decider: None,
        }
    }

    /// `why` is for memory that no partition has divided.
    fn used(
        &mut self,
        origin: &Origin,
        at: (&Span, Option<String>),
        motion: (Side, Motion),
        why: &str,
    ) {
        let written = self.written(at.0, at.1, origin);
        match origin {
            Origin::Part(part) => self.survey.moved(*part, motion.0, motion.1, written),
            Origin::Memory(_) => self.survey.unknown(written, "access", Diagnostic::new(why)),
            _ => {}
        }
    }
}

const INDEXED: &str = "shared memory is indexed directly, with no partition";
const NOT_RUN: &str = "shared memory may be used here, in code that cute-viz does not run";
const HANDED: (Side, Motion) = (Side::Source, Motion::Handed);

impl Python {
    /// The next function that is entered is watched.
    pub fn ask_for_survey(&mut self) {
        self.wants_survey = true;
    }

    /// Nothing if no function has been watched.
    pub fn take_survey(&mut self) -> Option<Survey> {
        let mut watch = *self.watch.take()?;
        // What an object holds is lost from sight once other code can change the object.
        for (id, cell) in self.heap.iter().enumerate() {
            let is_data = matches!(
                cell.content,
                Content::List(_) | Content::Dict(_) | Content::Instance { .. }
            );
            if let Some(span) = cell.escaped.as_ref().filter(|_| is_data).and_then(|why| why.span())
            {
                for origin in self.reached(&watch, &Object::Cell(id), false) {
                    watch.used(&origin, (span, None), HANDED, NOT_RUN);
                }
            }
        }
        Some(watch.survey)
    }

    /// The shared memory that an object holds; and with `runs`, that its functions could use.
    fn reached(&self, watch: &Watch, object: &Object, runs: bool) -> Vec<Origin> {
        let (mut pending, mut seen, mut found) = (vec![object.clone()], HashSet::new(), Vec::new());
        while let Some(object) = pending.pop() {
            match &object {
                Object::Tuple(tuple) if seen.insert(Rc::as_ptr(tuple) as usize) => {
                    pending.extend(tuple.items.iter().cloned())
                }
                Object::Method(parts) => pending.extend(parts.iter().cloned()),
                Object::Wrapped(_, inner) => pending.push((**inner).clone()),
                Object::Cell(id) if seen.insert(*id) => match &self.heap[*id].content {
                    Content::List(items) | Content::Iterator { items: Some(items), .. } => {
                        pending.extend(items.iter().cloned())
                    }
                    Content::Dict(pairs) => pending.extend(pairs.iter().flatten().cloned()),
                    Content::Instance { attributes, .. } => {
                        pending.extend(attributes.values().map(|slot| slot.object.clone()))
                    }
                    Content::Function(function) if runs => {
                        let facts = &function.code.facts;
                        found.extend(mentions_source(facts).then_some(Origin::Memory(None)));
                        let own = |name: &str| {
                            function.code.parameters.includes(name) || facts.stored.contains(name)
                        };
                        let names = read_names(facts).filter(|name| !own(name));
                        pending.extend(
                            names.filter_map(|name| self.visible_from(function.closure, name)),
                        );
                        pending.extend(function.defaults.values().cloned());
                    }
                    _ => {}
                },
                _ => found.extend(Some(watch.origin(&object)).filter(Origin::is_shared)),
            }
        }
        found
    }

    fn visible_from(&self, frame: FrameId, name: &str) -> Option<Object> {
        let mut frames = std::iter::successors(Some(frame), |&id| self.frames[id].parent);
        frames.find_map(|id| Some(self.frames[id].variables.get(name)?.object.clone()))
    }

    /// Whether a function or a method of this name allocates shared memory itself, or has assembly
    /// that accesses it.
    fn allocates(&self, name: &str) -> bool {
        let named = self.scopes.iter().filter(|(own, _)| own.rsplit('.').next() == Some(name));
        named.into_iter().any(|(_, object)| {
            matches!(object, Object::Cell(id) if matches!(&self.heap[*id].content, Content::Function(it) if mentions_source(&it.code.facts) || has_shared_instruction(it.code.span.text())))
        })
    }
}

fn mentions_source(facts: &Facts) -> bool {
    facts.paths.iter().flatten().chain(&facts.captured).any(|word| SOURCES.contains(&word.as_str()))
}

fn read_names(facts: &Facts) -> impl Iterator<Item = &str> {
    let is_used =
        |path: &&Vec<String>| path.get(1).is_none_or(|it| !PROPERTIES.contains(&it.as_str()));
    facts
        .paths
        .iter()
        .filter(is_used)
        .map(|path| &path[0])
        .chain(&facts.captured)
        .map(String::as_str)
}

impl Interpreter<'_> {
    fn watching<T>(&mut self, work: impl FnOnce(&mut Self, &mut Watch) -> T) -> Option<T> {
        let mut watch = self.python.watch.take()?;
        let result = work(self, &mut watch);
        self.python.watch = Some(watch);
        Some(result)
    }

    /// For the function that `--in` names, before it runs. A kernel is given no shared memory.
    pub(super) fn start_watch(&mut self, frame: FrameId, code: &Span) {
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
    pub(super) fn watched(&mut self, expr: &Expr, object: Object) -> Object {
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
            _ => None,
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
    pub(super) fn following<T>(
        &mut self,
        span: &Span,
        run: impl FnOnce(&mut Self) -> crate::source::Result<Option<T>>,
    ) -> crate::source::Result<Option<T>> {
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

    pub(super) fn watch_statement(&mut self, stmt: &Stmt) {
        self.watching(|it, watch| watch.statement = Some(it.span(stmt)));
    }

    /// `whole[index] = object`, or `whole.name = object` with `None` as the index.
    pub(super) fn watch_store(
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
    pub(super) fn watch_unrun(&mut self, facts: &Facts, why: &Why) {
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

    /// Forgets a statement whose arms are then tried. Its variables keep their origins.
    pub(super) fn before_trials<T>(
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
        result
    }

    pub(super) fn trying<T>(&mut self, is_tried: bool, forget: impl FnOnce(&mut Self) -> T) -> T {
        self.watching(|_, watch| watch.is_trying = is_tried);
        let result = forget(self);
        self.watching(|_, watch| watch.is_trying = false);
        result
    }

    /// One more condition is undecided, or one fewer.
    pub(super) fn doubt_watch(&mut self, change: isize) {
        self.watching(|_, watch| watch.doubts = watch.doubts.saturating_add_signed(change));
    }

    /// A variable that has been forgotten may still hold what it did, or what a trial gave it.
    /// Gives those that now hold other shared memory than before.
    pub(super) fn keep_origins(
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

/// Whether a coordinate leaves a mode whole.
fn has_none(index: &Object) -> bool {
    match index {
        Object::None => true,
        Object::Tuple(tuple) => tuple.items.iter().any(has_none),
        _ => false,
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

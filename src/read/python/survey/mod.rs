//! Watches a function run, for its uses of shared memory.
//!
//! Much of a kernel is unknown without its launch, so each object also has an origin, which is kept
//! beside it by its identity. Code that is not run is searched for what it could reach.
//!
//! This file has the origins. `hooks.rs` has what the interpreter calls as it runs.

mod calls;
mod hooks;
mod threads;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use ruff_python_ast::Expr;

use super::Python;
use super::facts::{Facts, path_of};
use super::frame::FrameId;
use super::object::{Content, Object};
use crate::atoms::Side;
use crate::library::Value;
use crate::library::dsl::Thing;
use crate::read::by_thread::ByThread;
use crate::read::survey::{Home, Motion, Survey, Written, has_shared_instruction};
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
    /// A thread's part of any other memory.
    OtherPart,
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
    /// The thread for which `-D` gives an index.
    sampled_thread: Option<usize>,
    /// Whether `-D` has given a value that holds for only some threads, or some rounds of a loop.
    is_sampled: bool,
    /// The variables of the loops that are not run.
    counters: HashSet<String>,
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
        let (mut pending, mut seen, mut found) =
            (vec![object.clone()], HashSet::default(), Vec::new());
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

/// Whether a coordinate leaves a mode whole.
fn has_none(index: &Object) -> bool {
    match index {
        Object::None => true,
        Object::Tuple(tuple) => tuple.items.iter().any(has_none),
        _ => false,
    }
}

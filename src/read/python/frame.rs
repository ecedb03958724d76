//! Frames, and which of them a name lives in.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::forget::REFLECTION;
use super::libraries::Library;
use super::object::{Code, Content, Object, Why};
use super::{Interpreter, syntax};
use crate::algebra::Int;
use crate::library::Ints;
use crate::source::{Diagnostic, ErrorKind, Source, Span};

pub(super) type FrameId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Module,
    Class,
    Function,
    Comprehension,
    /// An arm that may not run. What it binds is seen only by a name that the user types.
    Trial,
}

#[derive(Clone, Debug)]
pub(super) struct Slot {
    pub object: Object,
    /// That of the statement which set it.
    pub trail: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Frame {
    pub role: Role,
    pub parent: Option<FrameId>,
    pub code: Option<Rc<Code>>,
    pub whole: Span,
    pub ints: Ints,
    pub variables: HashMap<String, Slot>,
    /// The names in the order of their first binding.
    pub order: Vec<String>,
    pub imports: HashSet<String>,
    /// The variables that only one trial binds.
    pub nested: HashMap<String, Slot>,
    /// The names that code which is not run may bind at any time.
    pub volatile: HashMap<String, Why>,
    /// The names whose objects such code may reach.
    pub exposed: HashMap<String, Why>,
    /// The names whose objects it may pass on.
    pub passed: HashMap<String, Why>,
    /// Set once such code may bind any name, as `exec` does.
    pub wiped: Option<Why>,
    /// Set once a name that is absent may have been imported.
    pub starred: Option<Why>,
    /// In a method: its class's frame and its first argument, for `super()`.
    pub method: Option<(FrameId, Object)>,
    /// The cell of the imported module whose frame this is.
    pub module: Option<usize>,
    /// Whether the user can ask for its variables.
    pub is_inspected: bool,
}

impl Frame {
    pub fn new(role: Role, parent: Option<FrameId>, whole: Span, ints: Ints) -> Frame {
        let (code, variables, order, imports, nested, volatile, exposed, wiped, starred, method) =
            Default::default();
        let is_inspected = matches!(role, Role::Module | Role::Trial);
        Frame {
            role,
            parent,
            code,
            whole,
            ints,
            variables,
            order,
            imports,
            nested,
            volatile,
            exposed,
            passed: HashMap::default(),
            wiped,
            starred,
            method,
            module: None,
            is_inspected,
        }
    }

    /// Whether the name is this function's own, bound or not.
    fn owns(&self, name: &str) -> bool {
        let is_local = |code: &Rc<Code>| {
            (code.facts.stored.contains(name) || code.parameters.includes(name))
                && !code.facts.is_outer(name)
        };
        self.role == Role::Function && self.code.as_ref().is_some_and(is_local)
    }
}

impl Interpreter<'_> {
    pub(super) fn open(&mut self, role: Role, parent: FrameId, code: Option<Rc<Code>>) -> FrameId {
        let around = &self.python.frames[parent];
        let whole = code.as_ref().map_or(&around.whole, |code| &code.span).clone();
        self.python
            .frames
            .push(Frame { code, ..Frame::new(role, Some(parent), whole, around.ints) });
        self.python.frames.len() - 1
    }

    pub(super) fn within<T>(&mut self, frame: FrameId, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = run(self);
        self.frame = outer;
        result
    }

    pub(super) fn enclosing(&self, frame: FrameId) -> impl Iterator<Item = FrameId> {
        std::iter::successors(Some(frame), |&id| self.python.frames[id].parent)
    }

    /// What a function or a comprehension that is made here sees. A class's body is not part of it.
    pub(super) fn closure(&self) -> FrameId {
        self.enclosing(self.frame)
            .find(|&id| self.python.frames[id].role != Role::Class)
            .unwrap_or(self.frame)
    }

    pub(super) fn module_of(&self, frame: FrameId) -> FrameId {
        self.enclosing(frame)
            .find(|&id| self.python.frames[id].role == Role::Module)
            .unwrap_or(frame)
    }

    /// The frame that code in `from` reads the name from, if any has it.
    pub(super) fn home(&self, from: FrameId, name: &str) -> Option<FrameId> {
        let mut next = Some(from);
        while let Some(id) = next {
            let frame = &self.python.frames[id];
            let facts = frame.code.as_ref().map(|code| &code.facts);
            let is_doubted = frame.volatile.contains_key(name)
                || frame.wiped.is_some()
                || frame.starred.is_some();
            if frame.variables.contains_key(name) || frame.owns(name) || is_doubted {
                return Some(id);
            }
            // A name that a class binds later is read from the module until then.
            let is_global = facts.is_some_and(|it| {
                it.globals.contains(name)
                    || (frame.role == Role::Class && it.stored.contains(name) && !it.is_outer(name))
            });
            next = if is_global { Some(self.module_of(id)) } else { frame.parent };
        }
        None
    }

    /// The frame that code in `from` binds the name in.
    pub(super) fn target(&self, from: FrameId, name: &str) -> FrameId {
        let Some(code) = &self.python.frames[from].code else { return from };
        if code.facts.globals.contains(name) {
            return self.module_of(from);
        }
        let outer = self.enclosing(from).skip(1).find(|&id| self.python.frames[id].owns(name));
        outer.filter(|_| code.facts.nonlocals.contains(name)).unwrap_or(from)
    }

    /// What the frame has against its variable. A trial's stands for that of the frame around it.
    fn doubt_in(
        &self,
        id: FrameId,
        name: &str,
        doubt: impl Fn(&Frame) -> Option<&Why>,
    ) -> Option<Why> {
        let frame = &self.python.frames[id];
        doubt(frame).cloned().or_else(|| {
            let around = frame.parent.filter(|_| frame.role == Role::Trial)?;
            self.doubt_in(self.target(around, name), name, doubt)
        })
    }

    pub(super) fn bind(&mut self, name: &str, object: Object) {
        let (target, trail) = (self.target(self.frame, name), self.trail);
        let frame = &self.python.frames[target];
        self.python.changes_modules |=
            target != self.frame && frame.module.is_some() && self.python.running != Some(target);
        if let Some(why) =
            self.doubt_in(target, name, |it| it.exposed.get(name).or(it.wiped.as_ref()))
        {
            self.escape(&object, &why);
        }
        if let Some(why) = self.doubt_in(target, name, |it| it.passed.get(name)) {
            self.hand_over(&object, &why);
        }
        let frame = &mut self.python.frames[target];
        frame.nested.remove(name);
        if let (Some((_, receiver)), Some(code)) = (&mut frame.method, &frame.code)
            && code.parameters.iter().next().is_some_and(|first| first.name().as_str() == name)
        {
            *receiver = object.clone();
        }
        if frame.variables.insert(name.to_owned(), Slot { object, trail }).is_none() {
            frame.order.push(name.to_owned());
        }
    }

    pub(super) fn follow(&mut self, slot: Slot) -> Object {
        let sources = &mut self.python.trails[self.trail].sources;
        if slot.trail != self.trail && sources.last() != Some(&slot.trail) {
            sources.push(slot.trail);
        }
        slot.object
    }

    pub(super) fn load(&mut self, name: &str, span: &Span) -> Object {
        let Some(home) = self.home(self.frame, name) else { return self.absent(name, span) };
        let frame = &self.python.frames[home];
        let is_typed = self.python.frames[self.frame].role == Role::Module && self.frame != home;
        let slot =
            frame.nested.get(name).filter(|_| is_typed).or(frame.variables.get(name)).cloned();
        let doubt = self.doubt_in(home, name, |it| it.volatile.get(name).or(it.wiped.as_ref()));
        let doubt = doubt.or_else(|| self.outside_doubt(home, name));
        let object = match (&doubt, slot, &frame.starred) {
            (Some(why), ..) | (_, None, Some(why)) => Object::Unknown(why.clone()),
            (_, Some(slot), _) => self.follow(slot),
            _ => Object::Unknown(
                Diagnostic::new(format!("`{name}` has no value here")).at(span).into(),
            ),
        };
        self.or_given(object, name)
    }

    /// What `-D` gives in place of a value that is unknown.
    pub(super) fn or_given(&mut self, object: Object, name: &str) -> Object {
        let Some(why) = self.python.doubt(&object) else { return object };
        // A parameter's value is not that of whatever has its name later.
        if self.python.spent_defines.contains(name) {
            return object;
        }
        match self.given(name) {
            Some(given) if !self.takes_given(name, &object, &given) => object,
            // CuTe orders and coalesces what is dynamic in other ways than what is static.
            Some(Object::Int(int))
                if why.span().is_some_and(|it| self.python.dynamic_calls.contains(&it.place())) =>
            {
                Object::of_value(Int::runtime(int).into(), Library::Dsl, self.ints())
            }
            Some(given) => given,
            None if why.has_help() || object.why().is_none() => object,
            None => Object::Unknown(
                (*why).clone().help(format!("give it a value with -D {name}=VALUE")).into(),
            ),
        }
    }

    pub(super) fn given(&mut self, name: &str) -> Option<Object> {
        let text = self.settings.defines.iter().rev().find_map(|define| {
            let (own, value) = define.split_once('=').unwrap_or((define, "1"));
            (own == name).then_some(value)
        })?;
        let span = Span::whole(Source::new(format!("<-D {name}>"), text));
        let parsed = syntax::expression(&span).and_then(|expr| {
            let frame = self.open(Role::Module, self.module_of(self.frame), None);
            self.python.frames[frame].whole = span;
            self.within(frame, |it| it.eval(&expr))
        });
        let object = parsed.unwrap_or_else(|error| Object::Unknown(error.into()));
        Some(
            self.outside(name)
                .filter(|it| object.why().is_some() && it.why().is_none())
                .unwrap_or(object),
        )
    }

    fn outside(&self, name: &str) -> Option<Object> {
        Some(match self.python.outside.get(name)?.clone() {
            Ok(value) => Object::of_value(value, Library::Notation, self.ints()),
            Err(error) => Object::Unknown(error.into()),
        })
    }

    fn absent(&mut self, name: &str, span: &Span) -> Object {
        if REFLECTION.contains(&name) {
            let why =
                Diagnostic::new(format!("`{name}`, at {}, may change any variable", span.place()))
                    .at(span);
            self.python.has_reflected = true;
            self.wipe(self.frame, &why.into());
        }
        // Lines that were cut out of a method have a `self` of which nothing is known.
        if name == "self" {
            let (module, attributes) = (self.module_of(self.frame), Default::default());
            let class = self.python.heap.len();
            self.python.allocate(Content::Class { base: None, attributes, frame: module });
            let own = self.python.allocate(Content::Instance {
                class,
                attributes: Default::default(),
                is_partial: true,
            });
            self.within(module, |it| it.bind(name, own.clone()));
            return own;
        }
        let found = self.given(name).or_else(|| self.outside(name)).or_else(|| self.unbound(name));
        found.unwrap_or_else(|| {
            let error = Diagnostic::new(format!("unknown name `{name}`"))
                .of_kind(ErrorKind::UnknownName)
                .at(span);
            Object::Unknown(
                error
                    .help(format!(
                        "bind it, load its file with -f, or give it a value with -D {name}=VALUE"
                    ))
                    .into(),
            )
        })
    }
}

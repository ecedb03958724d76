//! `--in`: running a function with what `-D` gives it, and a method as its class comes to call it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use ruff_python_ast::{AnyParameterRef, Expr};
use ruff_text_size::Ranged;

use super::Interpreter;
use super::facts::path_of;
use super::forget::ANY_ATTRIBUTE;
use super::frame::{FrameId, Slot};
use super::object::{Code, Content, Function, Object, Wrapper};
use crate::source::{Diagnostic, Result};

pub(super) type Bindings = BTreeMap<String, Object>;

/// The way to a method, through its class's `__init__` and `__call__`.
#[derive(Clone, Debug)]
pub(super) struct Approach {
    pub instance: usize,
    pub method: Rc<Code>,
    /// The arguments of the method's first call.
    pub arrival: Option<Bindings>,
}

const TENSOR_EXAMPLE: &str = "cute.runtime.make_fake_compact_tensor(cutlass.Float16, (512,512,1), stride_order=(1,0,2), assumed_align=16)";

impl Interpreter<'_> {
    /// The frame of a class, or of a function that has been run.
    pub(super) fn enter(&mut self, scope: &Object, class: Option<usize>) -> Result<FrameId> {
        if let Some(&Content::Class { frame, .. }) = self.python.content(scope) {
            return Ok(frame);
        }
        let function = self
            .python
            .function(scope)
            .ok_or_else(|| Diagnostic::new("this is no class and no function"))?;
        let known = class.map_or(Ok(Bindings::new()), |class| self.approach(class, &function))?;
        let frame = self.frame_with(&function, known)?;
        self.python.frames[frame].is_inspected = true;
        self.start_watch(frame, &function.code.span);
        self.within(frame, |it| it.run_top(&function.code.body));
        Ok(frame)
    }

    /// A function that a class or a base of it defines, without its `staticmethod` or the like.
    pub(super) fn method(&self, class: usize, name: &str) -> Option<Object> {
        let object = self.ancestors(class).find_map(|id| match &self.python.heap[id].content {
            Content::Class { attributes, .. } => attributes.get(name),
            _ => None,
        })?;
        let object = match &object.object {
            Object::Wrapped(Wrapper::Static | Wrapper::Class | Wrapper::Property, it) => it,
            other => other,
        };
        self.python.function(object).map(|_| object.clone())
    }

    /// Each parameter has what `-D` gives it, or else what is `known`, or else its default.
    fn frame_with(&mut self, function: &Function, mut known: Bindings) -> Result<FrameId> {
        let code = &function.code;
        let receiver = code.parameters.iter().next().and_then(|it| known.get(it.name().as_str()));
        let frame = self.frame_for(function, receiver)?;
        self.within(frame, |it| {
            for parameter in code.parameters.iter() {
                let name = parameter.name().as_str();
                // A caller's parameter of the same name has used the `-D` up.
                let passed = known.remove(name);
                let is_used = name == "self" || it.python.spent_defines.contains(name);
                let given = if is_used && passed.is_some() { None } else { it.given(name) };
                it.python.spent_defines.extend(given.is_some().then(|| name.to_owned()));
                let object = given.or(passed).or(function.defaults.get(name).cloned());
                let object = object.unwrap_or_else(|| missing(code, parameter));
                it.bind(name, it.as_parameter(code, parameter, object));
            }
        });
        Ok(frame)
    }

    /// The arguments of a method that are known without a `-D`. An instance is made, and called until
    /// it comes to the method. If it never does, only what `__init__` alone sets is known of it.
    fn approach(&mut self, class: usize, method: &Rc<Function>) -> Result<Bindings> {
        let own = |name| self.method(class, name).and_then(|it| self.python.function(&it));
        let (constructor, entry) = (own("__init__"), own("__call__"));
        let is =
            |other: &Option<Rc<Function>>| other.as_ref().is_some_and(|it| Rc::ptr_eq(it, method));
        let instance = self.python.heap.len();
        let attributes = BTreeMap::new();
        let receiver =
            self.python.allocate(Content::Instance { class, attributes, is_partial: true });
        let first = method.code.parameters.iter().next().filter(|it| it.name().as_str() == "self");
        let alone: Bindings =
            first.map(|_| ("self".to_owned(), receiver.clone())).into_iter().collect();
        if is(&constructor) {
            return Ok(alone);
        }
        let is_hidden = constructor.is_none() && self.names_in(class).contains("__init__");
        if is_hidden || !self.ancestors(class).all(|id| self.python.plain_classes.contains(&id)) {
            self.forget_fields(class, instance);
            return Ok(self.unreached(class, method, alone, false));
        }

        let untouched = self.python.clone();
        self.set_partial(instance, false);
        self.give_attributes(instance);
        self.python.approach =
            Some(Approach { instance, method: method.code.clone(), arrival: None });
        let constructed = constructor.map_or(Ok(()), |it| {
            let known = self.passed_on(class, &it);
            self.run_with_defines(&it, &receiver, known)
        });
        if let Some(why) = self.raised.take() {
            return Err((*why)
                .clone()
                .note("`__init__` is run first, with what -D gives its parameters"));
        }
        let is_whole = constructed.is_ok() && self.python.doubt(&receiver).is_none();
        let made = self.python.clone();
        if let Some(entry) = entry.as_ref().filter(|_| is_whole && !is(&entry)) {
            // Arriving ends the run as an error does.
            let _ = self.run_with_defines(entry, &receiver, Bindings::new());
            self.raised = None;
        }
        self.work.refuel();
        let is_readable =
            self.python.doubt(&receiver).is_none() || method.code.facts.set_paths.is_empty();
        match self.python.approach.take().and_then(|it| it.arrival) {
            Some(arguments) if is_readable => return Ok(arguments),
            _ if !is_whole => *self.python = untouched,
            _ if is(&entry) => return Ok(alone),
            _ => {
                *self.python = made;
                self.python.approach = None;
                self.forget_history(instance, method);
            }
        }
        Ok(self.unreached(class, method, alone, is_whole))
    }

    /// All that a class and its bases declare.
    fn names_in(&self, class: usize) -> BTreeSet<String> {
        let own = |id: usize| match &self.python.heap[id].content {
            Content::Class { attributes, .. } => Some(attributes.keys().cloned()),
            _ => None,
        };
        self.ancestors(class).filter_map(own).flatten().collect()
    }

    /// For a method whose call is not reached. The class's other methods may have run before it, and
    /// its `__call__` may pass other values than the defaults.
    fn unreached(
        &mut self,
        class: usize,
        method: &Rc<Function>,
        mut known: Bindings,
        is_made: bool,
    ) -> Bindings {
        let why = Rc::new(history_unknown(method));
        let names = self.names_in(class);
        let mut is_called = names.contains("__call__");
        for name in names.iter().filter(|it| !is_made || *it != "__init__") {
            let Some(other) = self.method(class, name) else { continue };
            if self.python.function(&other).is_some_and(|it| Rc::ptr_eq(&it, method)) {
                is_called &= name != "__call__";
            } else {
                self.escape(&other, &why);
            }
        }
        for parameter in method.code.parameters.iter_non_variadic_params() {
            let name = parameter.name();
            if is_called && parameter.default.is_some() && self.given(name).is_none() {
                let message =
                    format!("`{name}` may not have its default: no call of this method is reached");
                let span = method.code.span.at(parameter.start().into()..parameter.end().into());
                known.insert(
                    name.to_string(),
                    Object::Unknown(Diagnostic::new(message).at(&span).into()),
                );
            }
        }
        known
    }

    /// An annotated attribute of a class such as a dataclass is only a default for its instances.
    fn forget_fields(&mut self, class: usize, instance: usize) {
        let body = |id: usize| match self.python.heap[id].content {
            Content::Class { frame, .. } => self.python.frames[frame].code.clone(),
            _ => None,
        };
        for code in self.ancestors(class).filter_map(body).collect::<Vec<_>>() {
            for field in
                code.body.iter().filter_map(|it| it.as_ann_assign_stmt()?.target.as_name_expr())
            {
                let error = Diagnostic::new(format!("`self.{}` has no value here", field.id))
                    .at(&code.span.at(field.start().into()..field.end().into()));
                self.replace_attribute(instance, &field.id, &error.into());
            }
        }
    }

    /// For an `__init__` with `*args` and `**kwargs`: what `-D` gives to that of its bases, by name.
    fn passed_on(&mut self, class: usize, constructor: &Function) -> Bindings {
        let own = &constructor.code.parameters;
        let Some(keywords) = &own.kwarg else { return Bindings::new() };
        let bases = self
            .ancestors(class)
            .filter_map(|id| self.python.function(&self.method(id, "__init__")?));
        let mut pairs = Bindings::new();
        for base in bases.collect::<Vec<_>>() {
            let parameters = base.code.parameters.iter().skip(1).filter(|it| !it.is_variadic());
            for parameter in parameters.filter(|it| !own.includes(it.name())) {
                let (name, given) = (parameter.name().to_string(), self.given(parameter.name()));
                self.python.spent_defines.extend(given.is_some().then(|| name.clone()));
                let needed =
                    || parameter.default().is_none().then(|| missing(&base.code, parameter));
                if let Some(object) = given.or_else(needed) {
                    pairs.entry(name).or_insert(object);
                }
            }
            if base.code.parameters.kwarg.is_none() {
                break;
            }
        }
        let pairs = pairs.into_iter().map(|(name, object)| [Object::Text(name.into()), object]);
        let keywords =
            (keywords.name.to_string(), self.python.allocate(Content::Dict(pairs.collect())));
        let rest = own.vararg.iter().map(|it| (it.name.to_string(), Object::tuple(Vec::new())));
        rest.chain([keywords]).collect()
    }

    fn run_with_defines(
        &mut self,
        function: &Function,
        receiver: &Object,
        mut known: Bindings,
    ) -> Result<()> {
        let first = function.code.parameters.iter().next();
        known.extend(first.map(|it| (it.name().to_string(), receiver.clone())));
        let frame = self.frame_with(function, known)?;
        self.calls += 1;
        let flow = self.within(frame, |it| it.block(&function.code.body));
        self.calls -= 1;
        flow.map(drop)
    }

    fn set_partial(&mut self, instance: usize, holds: bool) {
        if let Content::Instance { is_partial, .. } = &mut self.python.heap[instance].content {
            *is_partial = holds;
        }
    }

    /// Sets what each `-D self.NAME` gives, which then holds all the way to the method.
    fn give_attributes(&mut self, instance: usize) {
        for name in self.given_attributes() {
            let slot = self
                .given(&format!("self.{name}"))
                .map(|object| Slot { object, trail: self.trail });
            if let Content::Instance { attributes, .. } = &mut self.python.heap[instance].content {
                attributes.extend(slot.map(|slot| (name, slot)));
            }
        }
    }

    pub(super) fn given_attributes(&self) -> Vec<String> {
        let names = self
            .settings
            .defines
            .iter()
            .filter_map(|it| it.split('=').next()?.strip_prefix("self."));
        names.filter(|name| !name.contains('.')).map(str::to_owned).collect()
    }

    /// Any other code may have run between `__init__` and the method.
    fn forget_history(&mut self, instance: usize, method: &Function) {
        self.set_partial(instance, true);
        let why = Rc::new(history_unknown(method));
        let later = &self.python.reassigned_attributes;
        let Content::Instance { attributes, .. } = &mut self.python.heap[instance].content else {
            return;
        };
        attributes.retain(|name, _| !later.contains(name) && !later.contains(ANY_ATTRIBUTE));
        let held: Vec<_> = attributes.values().map(|slot| slot.object.clone()).collect();
        held.iter().for_each(|object| self.escape(object, &why));
        self.give_attributes(instance);
    }
}

fn history_unknown(method: &Function) -> Diagnostic {
    let start = method.code.span.range().start;
    let place = method.code.span.at(start..start).place();
    Diagnostic::new(format!("other methods may have changed this before the one at {place}"))
}

fn missing(code: &Code, parameter: AnyParameterRef) -> Object {
    let name = parameter.name();
    let error = Diagnostic::new(format!("`{name}` has no value here"))
        .at(&code.span.at(parameter.start().into()..parameter.end().into()));
    let names_tensor =
        |it: &Expr| path_of(it).is_some_and(|path| path.last().is_some_and(|it| it == "Tensor"));
    Object::Unknown(Rc::new(if parameter.annotation().is_some_and(names_tensor) {
        error.help(format!("give it a tensor, as in -D '{name}={TENSOR_EXAMPLE}'"))
    } else {
        error
    }))
}

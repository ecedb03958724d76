//! Classes, their instances, and attributes.

use std::collections::BTreeMap;
use std::rc::Rc;

use ruff_python_ast::{Parameters, StmtClassDef};

use super::Interpreter;
use super::call::Arguments;
use super::enter::Approach;
use super::expression::is_mangled;
use super::facts::{Facts, INTERNALS, OWN_CLASS, SETTERS};
use super::forget::ANY_ATTRIBUTE;
use super::frame::{Role, Slot};
use super::object::{Content, Object, Wrapper};
use crate::source::{Diagnostic, Result, Span};

/// A class with one of these does not keep its attributes in the usual way.
const HOOKS: &[&str] = &[
    "__getattr__",
    "__getattribute__",
    "__setattr__",
    "__new__",
    "__init_subclass__",
    "__set_name__",
    "__get__",
    "__set__",
    "__del__",
];

fn not_followed(name: &str, span: &Span) -> Rc<Diagnostic> {
    Diagnostic::new(format!("cute-viz does not know the attribute `{name}`, at {}", span.place()))
        .at(span)
        .into()
}

impl Interpreter<'_> {
    pub(super) fn define_class(&mut self, it: &StmtClassDef) -> Result<()> {
        let decorators = it
            .decorator_list
            .iter()
            .map(|it| self.eval(&it.expression))
            .collect::<Result<Vec<_>>>()?;
        if matches!(&decorators[..], [Object::Library(path)] if &**path == "cutlass.cute.struct")
            && it.arguments.is_none()
            && let Some(structure) = self.structure(it)?
        {
            self.bind(&it.name, structure);
            return Ok(());
        }
        let why = self.not_run("this class, for its bases or its hooks", &it.name);
        let bases = self.display(it.bases())?.unwrap_or_else(|why| vec![Object::Unknown(why)]);
        self.pass_over(it.keywords().iter().map(|keyword| &keyword.value), why.clone());
        let code = self.code(it, || (Parameters::default(), it.body.to_vec()));
        let frame = self.open(Role::Class, self.closure(), Some(code.clone()));
        let (first_scope, calls) = (self.python.scopes.len(), self.calls);
        self.python.frames[frame].is_inspected = self.python.frames[self.frame].is_inspected;
        self.within(frame, |own| own.block(&code.body))?;
        self.python.scopes[first_scope..]
            .iter_mut()
            .for_each(|(name, _)| *name = format!("{}.{name}", it.name));
        let own = &self.python.frames[frame];
        let attributes: BTreeMap<_, _> = own.variables.clone().into_iter().collect();
        let base = match &bases[..] {
            [] => Some(None),
            [Object::Library(name)] if &**name == "builtins.object" => Some(None),
            [base @ Object::Cell(id)]
                if matches!(self.python.content(base), Some(Content::Class { .. }))
                    && self.ancestors(*id).count() < 64 =>
            {
                Some(Some(*id))
            }
            _ => None,
        };
        let is_plain = base.is_some()
            && it.keywords().is_empty()
            && own.wiped.is_none()
            && !HOOKS.iter().any(|hook| attributes.contains_key(*hook));
        let class =
            self.python.allocate(Content::Class { base: base.flatten(), attributes, frame });
        if calls == 0 {
            self.python.scopes.insert(first_scope, (it.name.to_string(), class.clone()));
        }
        if let (&Object::Cell(id), true) = (&class, is_plain && decorators.is_empty()) {
            self.python.plain_classes.insert(id);
        }
        let class = if is_plain { class } else { self.unknown(why, bases.iter().chain([&class])) };
        let class = self.decorated(class, decorators, &self.span(&it.name))?;
        self.bind(&it.name, class);
        Ok(())
    }

    pub(super) fn ancestors(&self, class: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(class), |&id| match self.python.heap[id].content {
            Content::Class { base, .. } => base,
            _ => None,
        })
    }

    pub(super) fn class_of(&self, instance: &Object) -> Option<Object> {
        let Object::Cell(id) = instance else { return None };
        let Content::Instance { class, .. } = self.python.heap[*id].content else { return None };
        Some(Object::Cell(class))
    }

    /// What a class or a base of it holds under this name.
    pub(super) fn inherited(&self, class: usize, name: &str) -> Option<Slot> {
        let doubtful = &self.python.doubtful_attributes;
        self.ancestors(class).find_map(|id| {
            let cell = &self.python.heap[id];
            let Content::Class { attributes, .. } = &cell.content else { return None };
            // A class changes only by an assignment that stands in the sources, or as a value.
            let why = doubtful
                .get(name)
                .or(doubtful.get(ANY_ATTRIBUTE))
                .filter(|_| cell.escaped.is_some())
                .or(self.python.handed.get(&id));
            why.map(|why| Slot { object: Object::Unknown(why.clone()), trail: self.trail })
                .or_else(|| attributes.get(name).cloned())
        })
    }

    /// An attribute that is had without running any code, and that brings no receiver with it.
    pub(super) fn plain_attribute(&self, owner: &Object, name: &str) -> Option<Object> {
        if name == OWN_CLASS {
            return self.class_of(owner);
        }
        let object = match self.python.content(owner)? {
            Content::Module(module) if let Object::Cell(id) = owner => {
                let own = self.python.frames[module.frame].variables.get(name).map(|it| &it.object);
                return own.or(self.python.submodules.get(&(*id, name.to_owned()))).cloned();
            }
            Content::Instance { class, attributes, .. } => {
                let inherited = self.inherited(*class, name);
                if inherited.as_ref().is_some_and(|slot| matches!(slot.object, Object::Wrapped(..)))
                {
                    return None;
                } else if let Some(own) = attributes.get(name) {
                    return Some(own.object.clone());
                }
                inherited.map_or(Object::None, |slot| slot.object)
            }
            Content::Class { .. } if let Object::Cell(id) = owner => {
                self.inherited(*id, name)?.object
            }
            _ => return None,
        };
        let binds = matches!(object, Object::Wrapped(..) | Object::Unknown(_))
            || self.python.function(&object).is_some()
            || name.starts_with("__");
        (!binds).then_some(object)
    }

    pub(super) fn attribute(&mut self, owner: &Object, name: &str, span: &Span) -> Result<Object> {
        self.wipe_if_internal(name, span);
        if SETTERS.contains(&name) {
            self.hand_over(owner, &not_followed(name, span));
        }
        let found = match (owner, self.python.content(owner)) {
            (Object::Library(path), _) => return Ok(self.library_object(&format!("{path}.{name}"))),
            (Object::Value(value, library), _) => {
                return Ok(self.value_attribute(value, *library, name, span));
            }
            _ if is_mangled(name) => None,
            _ if let (OWN_CLASS, Some(class)) = (name, self.class_of(owner)) => return Ok(class),
            (&Object::Cell(id), Some(Content::Module(_))) => {
                let found = self.module_attribute(id, name, span)?;
                return Ok(found.unwrap_or_else(|| self.unknown(not_followed(name, span), [owner])));
            }
            (&Object::Cell(id), Some(Content::Class { .. })) => {
                self.inherited(id, name).map(|slot| (slot, id, None))
            }
            (_, Some(Content::Instance { class, attributes, is_partial })) => {
                let inherited = self.inherited(*class, name);
                let is_property =
                    |slot: &Slot| matches!(slot.object, Object::Wrapped(Wrapper::Property, _));
                let assigned = &self.python.assigned_attributes;
                let is_data = |slot: &Slot| {
                    !matches!(slot.object, Object::Wrapped(..))
                        && self.python.function(&slot.object).is_none()
                };
                let may_be_set = |slot: &Slot| {
                    assigned.contains(name) || (assigned.contains(ANY_ATTRIBUTE) && is_data(slot))
                };
                match attributes.get(name).filter(|_| !inherited.as_ref().is_some_and(is_property))
                {
                    Some(own) => return Ok(self.follow(own.clone())),
                    None if !name.starts_with("__")
                        && inherited.as_ref().is_none_or(|it| *is_partial && may_be_set(it)) =>
                    {
                        return Ok(Object::Unknown(
                            Diagnostic::new(format!("`{}` has no value here", span.excerpt()))
                                .at(span)
                                .into(),
                        ));
                    }
                    None => inherited.map(|slot| (slot, *class, Some(owner))),
                }
            }
            _ => None,
        };
        match found {
            Some((slot, class, receiver)) => self.bound(slot, class, receiver, span),
            None => Ok(self.unknown(not_followed(name, span), [owner])),
        }
    }

    /// A class's attribute, as it is seen through the class or through an instance.
    pub(super) fn bound(
        &mut self,
        slot: Slot,
        class: usize,
        receiver: Option<&Object>,
        span: &Span,
    ) -> Result<Object> {
        let object = self.follow(slot);
        Ok(match (&object, receiver) {
            (Object::Wrapped(Wrapper::Static, function), _) => (**function).clone(),
            (Object::Wrapped(Wrapper::Class, function), _) => {
                Object::Method(Rc::new([(**function).clone(), Object::Cell(class)]))
            }
            (Object::Wrapped(Wrapper::Property, getter), Some(receiver)) => {
                self.call(getter, Arguments::of(vec![receiver.clone()]), span)?
            }
            // What is unknown may be a method, which would be given its receiver.
            (Object::Unknown(why), _) => {
                self.unknown(why.clone(), receiver.into_iter().chain([&Object::Cell(class)]))
            }
            (_, Some(receiver)) if self.python.function(&object).is_some() => {
                Object::Method(Rc::new([object, receiver.clone()]))
            }
            _ => object,
        })
    }

    pub(super) fn set_attribute(
        &mut self,
        owner: &Object,
        name: &str,
        object: Object,
        span: &Span,
    ) {
        let (why, trail) = (not_followed(name, span), self.trail);
        self.wipe_if_internal(name, span);
        self.patch(owner, name, span);
        if let (&Object::Cell(id), Some(Content::Module(module))) =
            (owner, self.python.content(owner))
        {
            let frame = module.frame;
            self.python.changes_modules = true;
            if let Some(why) = self.python.heap[id].escaped.clone() {
                self.escape(&object, &why);
            }
            return self.within(frame, |it| it.bind(name, object));
        }
        let is_approached = |it: &Approach| matches!(*owner, Object::Cell(id) if id == it.instance);
        if self.python.approach.as_ref().is_some_and(is_approached)
            && self.given_attributes().iter().any(|given| given == name)
        {
            return;
        }
        let is_plain = !name.starts_with("__")
            && match self.python.content(owner) {
                Some(Content::Instance { class, .. }) => {
                    !self.ancestors(*class).any(|id| self.may_intercept(id, name))
                }
                content => matches!(content, Some(Content::Class { .. })),
            };
        if let (&Object::Cell(id), true) = (owner, is_plain) {
            let object = self.under_loans(id, name, object);
            if let Some(why) = self.python.heap[id].escaped.clone() {
                self.escape(&object, &why);
            }
            if let Content::Class { attributes, .. } | Content::Instance { attributes, .. } =
                self.python.change(id)
            {
                attributes.insert(name.to_owned(), Slot { object, trail });
            }
            return;
        }
        self.unknown(why.clone(), [owner, &object]);
        if owner.why().is_some() {
            self.python.doubtful_globals.insert(name.to_owned(), why.clone());
        }
        self.python
            .doubtful_attributes
            .insert(if name.starts_with("__") { ANY_ATTRIBUTE } else { name }.to_owned(), why);
    }

    fn wipe_if_internal(&mut self, name: &str, span: &Span) {
        if INTERNALS.contains(&name) {
            let message = format!("`{name}`, at {}, may change any variable", span.place());
            self.wipe(self.frame, &Diagnostic::new(message).at(span).into());
        }
    }

    /// Notes that an attribute is set, if the owner is a library or one of its values. Layouts share
    /// their parts and the layout libraries call themselves, so there no layout stays known.
    fn patch(&mut self, owner: &Object, name: &str, span: &Span) {
        let names: &[&str] = match owner {
            Object::Library(path)
                if path.starts_with("math")
                    || (path.starts_with("cutlass") && !path.contains(char::is_uppercase)) =>
            {
                &[name]
            }
            Object::Library(_) => &[name, ANY_ATTRIBUTE],
            Object::Value(..) => &[ANY_ATTRIBUTE],
            _ => return,
        };
        let message = format!(
            "cute-viz does not follow setting `{name}` on a layout or a library, at {}",
            span.place()
        );
        let why = Rc::new(Diagnostic::new(message).at(span));
        self.python.patched.extend(names.iter().map(|&name| (name.to_owned(), why.clone())));
    }

    /// Whether a class holds a property of this name, or what may be one.
    pub(super) fn may_intercept(&self, class: usize, name: &str) -> bool {
        let Content::Class { attributes, frame, .. } = &self.python.heap[class].content else {
            return true;
        };
        let is_defined = |facts: &Facts| facts.stored.contains(name);
        let is_own =
            self.python.frames[*frame].code.as_ref().is_some_and(|code| is_defined(&code.facts));
        is_own
            && attributes.get(name).is_some_and(|slot| {
                matches!(slot.object, Object::Wrapped(Wrapper::Property, _) | Object::Unknown(_))
            })
    }

    /// `super().name`.
    pub(super) fn of_super(&mut self, name: &str, span: &Span) -> Result<Object> {
        let method =
            self.enclosing(self.frame).find_map(|id| self.python.frames[id].method.clone());
        let Some((frame, receiver)) = method else {
            return Ok(Object::Unknown(not_followed(name, span)));
        };
        let Some(&Content::Instance { class, .. }) = self.python.content(&receiver) else {
            return Ok(self.unknown(not_followed(name, span), [&receiver]));
        };
        let is_owner = |id: &usize| matches!(self.python.heap[*id].content, Content::Class { frame: own, .. } if own == frame);
        let next = self.ancestors(class).skip_while(|id| !is_owner(id)).nth(1);
        match next.and_then(|next| self.inherited(next, name)) {
            Some(slot) => self.bound(slot, class, Some(&receiver), span),
            None => Ok(self.unknown(not_followed(name, span), [&receiver])),
        }
    }
}

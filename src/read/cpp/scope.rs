//! Scopes. Each instantiation of a template and each call has its own.

use std::rc::Rc;

use foldhash::HashMap;

use super::items::{Block, Item, Kind};
use super::object::{Form, Object};
use super::opaque::opens;
use super::tokens::{Style, Tokens};
use super::{Cpp, Dialect, Reader};
use crate::library::Warning;
use crate::source::{Diagnostic, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct ScopeId(usize);

impl ScopeId {
    /// The empty scope around all others.
    pub const ROOT: ScopeId = ScopeId(0);
}

/// A point in a scope. Only what is declared before it can be seen.
#[derive(Clone, Copy, Debug)]
pub(super) struct Env {
    pub scope: ScopeId,
    /// The order of a token.
    pub at: usize,
    pub style: Style,
    /// Whether the value of a run-time integer cannot bear on the answer.
    pub ignores_numbers: bool,
}

impl Env {
    pub fn of(tokens: &Tokens, scope: ScopeId) -> Env {
        Env { scope, at: tokens.order(0), style: tokens.style(), ignores_numbers: false }
    }

    /// Whether the text is no C++ file, so that it may take a user's shortcuts.
    pub fn is_typed(self) -> bool {
        self.style.dialect != Dialect::Cpp
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// The global namespace of C++ files.
    Global,
    /// The top of any other source.
    Script,
    Namespace,
    Struct,
    Enumeration,
    TemplateParameters,
    Parameters,
    /// A function's body, or a block in it.
    Body,
}

#[derive(Clone, Debug)]
pub(super) struct Scope {
    pub role: Role,
    pub block: Rc<Block>,
    pub parent: Option<ScopeId>,
    /// The declaration of a namespace, an enumeration or a struct.
    pub item: Option<Rc<Item>>,
    /// For a struct: its primary template, and the scope that binds that template's parameters.
    pub primary: Option<(Rc<Item>, ScopeId)>,
    pub bases: Vec<Inherited>,
    pub namespaces: HashMap<String, ScopeId>,
    slots: HashMap<*const Item, Slot>,
    arms: HashMap<*const Block, ScopeId>,
}

#[derive(Clone, Debug)]
pub(super) struct Inherited {
    pub base: Result<Object>,
    /// Whether it depends on a template's parameter, which hides its members from a bare name.
    /// Nothing if that cannot be told.
    pub is_dependent: Option<bool>,
    pub tokens: Tokens,
}

/// What an item is worth: a value, or the reason why it is unknown.
#[derive(Clone, Debug)]
struct Slot {
    value: Result<Object>,
    warnings: Vec<Warning>,
    has_advice: bool,
    depends_on_thread: bool,
}

/// How many scopes and instances there were.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize, usize);

/// How many warnings a value carries to each of its uses.
const MAX_CARRIED: usize = 16;

impl Scope {
    pub fn root() -> Scope {
        Scope::new(Role::Script, Rc::default(), None)
    }

    fn new(role: Role, block: Rc<Block>, parent: Option<ScopeId>) -> Scope {
        let (item, primary, bases, namespaces, slots, arms) = Default::default();
        Scope { role, block, parent, item, primary, bases, namespaces, slots, arms }
    }

    pub fn is_namespace(&self) -> bool {
        matches!(self.role, Role::Global | Role::Script | Role::Namespace)
    }

    pub fn has_value(&self, item: &Rc<Item>) -> bool {
        self.slots.contains_key(&Rc::as_ptr(item))
    }

    pub fn set(&mut self, item: &Rc<Item>, value: Result<Object>) {
        let slot = Slot { value, warnings: Vec::new(), has_advice: true, depends_on_thread: false };
        self.slots.insert(Rc::as_ptr(item), slot);
    }
}

impl Cpp {
    pub(super) fn scope(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0]
    }

    pub(super) fn scope_mut(&mut self, id: ScopeId) -> &mut Scope {
        self.oldest_changed = self.oldest_changed.min(id.0);
        &mut self.scopes[id.0]
    }

    pub(super) fn mark(&mut self) -> Mark {
        self.oldest_changed = usize::MAX;
        Mark(self.scopes.len(), self.instances.len())
    }

    /// Drops the scopes that were opened since, unless something older may lead to one.
    pub(super) fn release(&mut self, Mark(scopes, instances): Mark) {
        if self.oldest_changed >= scopes && self.instances.len() == instances {
            self.scopes.truncate(scopes);
            self.varying.dependent.retain(|(scope, _)| scope.0 < scopes);
        }
        // An enclosing mark cannot tell what was changed before this one.
        self.oldest_changed = 0;
    }

    pub(super) fn forget(&mut self, scope: ScopeId, item: *const Item) {
        self.scope_mut(scope).slots.remove(&item);
    }

    pub(super) fn block(&self, id: ScopeId) -> Rc<Block> {
        self.scope(id).block.clone()
    }

    pub(super) fn open(&mut self, role: Role, block: Rc<Block>, parent: ScopeId) -> ScopeId {
        self.scopes.push(Scope::new(role, block, Some(parent)));
        ScopeId(self.scopes.len() - 1)
    }

    /// A scope and those around it, innermost first.
    pub(super) fn enclosing(&self, id: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(id), |&id| self.scope(id).parent)
    }

    /// The one scope of a block that lies in another.
    pub(super) fn inner(&mut self, around: ScopeId, role: Role, block: &Rc<Block>) -> ScopeId {
        if let Some(&known) = self.scope(around).arms.get(&Rc::as_ptr(block)) {
            return known;
        }
        let id = self.open(role, block.clone(), around);
        self.scope_mut(around).arms.insert(Rc::as_ptr(block), id);
        id
    }

    /// Adds declarations to a namespace, which may have been opened before.
    pub(super) fn extend(&mut self, id: ScopeId, block: &Block) {
        for item in &block.items {
            Rc::make_mut(&mut self.scope_mut(id).block).push(item.clone());
            if let Kind::Namespace { body, .. } = &item.kind {
                let known = self.scope(id).namespaces.get(&item.name).copied();
                let inner = known.unwrap_or_else(|| self.open(Role::Namespace, Rc::default(), id));
                self.scope_mut(inner).item = Some(item.clone());
                self.scope_mut(id).namespaces.insert(item.name.clone(), inner);
                for unread in self.unread_openings(id, &item.name) {
                    Rc::make_mut(&mut self.scope_mut(inner).block).push(unread);
                }
                self.extend(inner, body);
            }
        }
    }

    /// What may have added to a namespace between its last two openings, such as an `#if` that cannot
    /// be decided.
    fn unread_openings(&self, around: ScopeId, name: &str) -> Vec<Rc<Item>> {
        let earlier = self.scope(around).block.named(name).iter().rev().skip(1);
        let unread = earlier.take_while(|it| matches!(it.kind, Kind::Opaque { .. }));
        let mut unread: Vec<_> = unread.filter(|it| opens(it, name)).cloned().collect();
        unread.reverse();
        unread
    }

    /// A struct and its bases, each once.
    pub(super) fn with_bases(&self, id: ScopeId) -> Vec<ScopeId> {
        let (mut all, mut seen, mut next) = (vec![id], foldhash::HashSet::from_iter([id]), 0);
        while let Some(&id) = all.get(next) {
            for inherited in &self.scope(id).bases {
                if let Ok(Object::Type(ty)) = &inherited.base
                    && let Form::Struct(base) = *ty.form
                    && seen.insert(base)
                {
                    all.push(base);
                }
            }
            next += 1;
        }
        all
    }

    /// A struct's primary declaration, and the scope which that is in.
    pub(super) fn origin_of(&self, id: ScopeId) -> (Option<*const Item>, ScopeId) {
        match &self.scope(id).primary {
            Some((item, arguments)) => {
                (Some(Rc::as_ptr(item)), self.scope(*arguments).parent.unwrap_or(id))
            }
            None => (None, id),
        }
    }
}

impl Reader<'_> {
    /// The value of an item, which is worked out once, and so is its refusal.
    pub(super) fn once(
        &mut self,
        scope: ScopeId,
        item: &Rc<Item>,
        evaluate: impl FnOnce(&mut Self) -> Result<Object>,
    ) -> Result<Object> {
        let (key, has_advice) = (Rc::as_ptr(item), self.work.wants_advice);
        let known = self.cpp.scope(scope).slots.get(&key);
        if let Some(slot) =
            known.filter(|slot| slot.value.is_ok() || slot.has_advice || !has_advice)
        {
            self.work.warnings.extend(slot.warnings.iter().cloned());
            let (value, depends_on_thread) = (slot.value.clone(), slot.depends_on_thread);
            self.cpp.varying.uses += usize::from(depends_on_thread);
            return value;
        }
        let cycle = Diagnostic::new(format!("`{}` is defined in terms of itself", item.name));
        self.cpp.scope_mut(scope).set(item, Err(cycle.at(&item.span)));
        let (first, uses) = (self.work.warnings.len(), self.cpp.varying.uses);
        let value = evaluate(self);
        let depends_on_thread = self.cpp.varying.uses != uses;
        self.cpp.varying.dependent.extend(depends_on_thread.then_some((scope, key)));
        let mut warnings = Vec::<Warning>::new();
        for warning in self.work.warnings.iter().skip(first) {
            if warnings.len() < MAX_CARRIED
                && warnings.iter().all(|it| it.diagnostic.message() != warning.diagnostic.message())
            {
                warnings.push(warning.clone());
            }
        }
        let slots = &mut self.cpp.scope_mut(scope).slots;
        if self.work.is_exhausted() {
            slots.remove(&key);
        } else {
            slots.insert(
                key,
                Slot { value: value.clone(), warnings, has_advice, depends_on_thread },
            );
        }
        value
    }
}

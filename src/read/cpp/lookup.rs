//! Finding the declaration that a name means. It is found, it is absent, or that cannot be told,
//! which is an error.

use std::rc::Rc;

use foldhash::HashSet;

use super::items::{Control, Item, Kind};
use super::object::{Form, Object};
use super::opaque::used_namespaces;
use super::preprocessor::undecided;
use super::scope::{Env, Role, ScopeId};
use super::{Reader, WAYS_ON};
use crate::library::Value;
use crate::source::{Diagnostic, Result};

/// The last declaration of a name in one scope.
#[derive(Clone, Debug)]
pub(super) struct Found {
    pub scope: ScopeId,
    pub item: Rc<Item>,
}

/// The error for a name that an opaque statement may declare.
pub(super) fn doubt(name: &str, item: &Item) -> Diagnostic {
    if let Some(group) = item.tokens.all().iter().find(|token| token.is_undecided()) {
        return undecided(&group.span).note(format!("`{name}` depends on it"));
    }
    let message = format!(
        "`{name}` may be declared at {}, by code that cute-viz does not understand",
        item.span.place()
    );
    Diagnostic::new(message).at(&item.span).help(WAYS_ON)
}

impl Reader<'_> {
    pub(super) fn own(&self, scope: ScopeId, name: &str, at: usize) -> Result<Option<Found>> {
        let block = &self.cpp.scope(scope).block;
        let is_opaque = |item: &&Rc<Item>| matches!(item.kind, Kind::Opaque { .. });
        let visible = block.visible(name, at);
        let Some(item) = visible.iter().rfind(|item| !is_opaque(item)) else {
            let unread = visible.last().or_else(|| self.unread_declaration(scope, name, at));
            return unread.map_or(Ok(None), |item| Err(doubt(name, item)));
        };
        // A `using` declaration adds to the overloads that are there.
        let is_rival = |other: &&Rc<Item>| match (&item.kind, &other.kind) {
            (Kind::Import(_), Kind::Function(_)) => true,
            (Kind::Import(own), Kind::Import(other)) => !own.is_spelled_as(other),
            _ => false,
        };
        if let Some(rival) = visible.iter().find(is_rival) {
            let message = format!(
                "`{name}` has overloads at {} and at {}",
                rival.span.place(),
                item.span.place()
            );
            return Err(Diagnostic::new(message).help(WAYS_ON));
        }
        // Only templates and functions can be declared again in another sense.
        let is_open = matches!(item.kind, Kind::Function(_))
            || (item.template.is_some() && !matches!(item.kind, Kind::Alias(_)));
        let is_member = self.cpp.scope(scope).role == Role::Struct
            && matches!(item.kind, Kind::Function(_) | Kind::Struct(_));
        let elsewhere = self
            .cpp
            .index
            .specialised
            .get(name)
            .filter(|other| (is_member || item.template.is_some()) && !Rc::ptr_eq(other, item));
        match is_open.then(|| block.distinct(name).find(is_opaque)).flatten().or(elsewhere) {
            Some(opaque) => Err(doubt(name, opaque)),
            None => Ok(Some(Found { scope, item: item.clone() })),
        }
    }

    /// A `using enum` or a `T(name)` that may declare the name.
    fn unread_declaration(&self, scope: ScopeId, name: &str, at: usize) -> Option<&Rc<Item>> {
        let (scope, index) = (self.cpp.scope(scope), &self.cpp.index);
        let is_enumerator =
            || index.declarations(name).iter().any(|it| matches!(it.kind, Kind::Enumerator(_)));
        let is_type = |it: &Rc<Item>| {
            matches!(it.kind, Kind::Alias(_) | Kind::Struct(_) | Kind::Enumeration { .. })
        };
        let declares = |it: &&Rc<Item>| {
            scope.role == Role::Body
                && it.at < at
                && index.declarations(it.tokens.text(0)).iter().any(is_type)
        };
        let using = scope
            .block
            .visible("enum", at)
            .iter()
            .find(|it| it.tokens.text(0) == "using" || it.tokens.has_undecided());
        using
            .filter(|_| is_enumerator())
            .or_else(|| scope.block.ambiguous.get(name)?.iter().find(declares))
    }

    /// The declaration that an unqualified name means.
    pub(super) fn find(&mut self, name: &str, env: Env) -> Result<Option<Found>> {
        let (mut nominated, mut in_body) = (Vec::new(), false);
        let mut next = Some(env.scope);
        while let Some(id) = next {
            self.work.spend(1)?;
            let role = self.cpp.scope(id).role;
            if let Some(item) = self
                .cpp
                .scope(id)
                .item
                .clone()
                .filter(|item| role == Role::Struct && item.name == name)
            {
                return Ok(Some(Found { scope: id, item }));
            }
            // The body and the defaults of a member function see the whole of its struct.
            let at = if role == Role::Struct && in_body { usize::MAX } else { env.at };
            let mut found: Vec<_> = self.own(id, name, at)?.into_iter().collect();
            let may_be_brought_in = found.is_empty() || self.cpp.scope(id).is_namespace();
            if may_be_brought_in && self.cpp.index.may_declare(name) {
                self.nominate(id, name, env.at, &mut nominated)?;
            }
            // What `using namespace` brings in appears in the nearest namespace around both.
            for &other in &nominated {
                if other != id
                    && self.cpp.scope(id).is_namespace()
                    && self.cpp.enclosing(other).any(|it| it == id)
                {
                    found.extend(self.own(other, name, env.at)?);
                }
            }
            if found.is_empty() && role == Role::Struct {
                found = self.inherited(id, name, !env.is_typed())?;
            }
            if !found.is_empty() {
                return only(name, found);
            }
            in_body |= matches!(role, Role::Body | Role::Parameters);
            next = self.cpp.scope(id).parent;
        }
        Ok(None)
    }

    /// Adds the user's namespaces that a scope uses, and those that they use, in search of `name`.
    fn nominate(
        &mut self,
        id: ScopeId,
        name: &str,
        at: usize,
        nominated: &mut Vec<ScopeId>,
    ) -> Result<()> {
        let block = self.cpp.block(id);
        // CuTe's namespace is always in use, with what the user adds to it.
        let mut used: Vec<_> =
            self.cpp.scope(id).namespaces.get("cute").copied().into_iter().collect();
        for item in block.directives.iter().filter(|item| item.at < at) {
            self.work.spend(1)?;
            let meant = match &item.kind {
                Kind::Namespace { .. } => {
                    self.cpp.scope(id).namespaces.get(&item.name).copied().map(Object::Scope)
                }
                Kind::Directive(path) => {
                    self.attempt(|it| it.once(id, item, |it| it.evaluate(path, id)))
                }
                _ => None,
            };
            match meant {
                Some(Object::Scope(other)) => used.push(other),
                _ if self.may_bring_in(id, item, name, at)? => return Err(doubt(name, item)),
                _ => {}
            }
        }
        for other in used {
            self.work.spend(nominated.len())?;
            if !nominated.contains(&other) {
                nominated.push(other);
                self.deeper(|it| it.nominate(other, name, at, nominated))?;
            }
        }
        Ok(())
    }

    /// Whether a `using namespace` that cannot be followed may mean one of the user's namespaces
    /// that has the name. Those around it are searched anyway.
    fn may_bring_in(&mut self, id: ScopeId, item: &Item, name: &str, at: usize) -> Result<bool> {
        let is_users = |it: &String| self.cpp.index.may_be_namespace(it);
        if !used_namespaces(item).iter().any(is_users) {
            return Ok(false);
        }
        let around: Vec<_> = self.cpp.enclosing(id).collect();
        let mut pending = around.clone();
        while let Some(other) = pending.pop() {
            self.work.spend(1)?;
            if !around.contains(&other) && !matches!(self.own(other, name, at), Ok(None)) {
                return Ok(true);
            }
            pending.extend(
                self.cpp.scope(other).namespaces.values().filter(|it| !around.contains(it)),
            );
        }
        Ok(false)
    }

    /// The declaration that `scope::name` means.
    pub(super) fn find_member(
        &mut self,
        id: ScopeId,
        name: &str,
        env: Env,
    ) -> Result<Option<Found>> {
        let scope = self.cpp.scope(id);
        let (role, at) = (scope.role, if scope.is_namespace() { env.at } else { usize::MAX });
        let own = self.own(id, name, at)?;
        let is_overloadable = |it: &Found| matches!(it.item.kind, Kind::Function(_));
        if own.as_ref().is_some_and(|it| role == Role::Struct || !is_overloadable(it)) {
            return Ok(own);
        } else if role == Role::Struct {
            return only(name, self.inherited(id, name, false)?);
        }
        let mut others = Vec::new();
        if own.is_some() {
            self.add_inline_namespaces(id, &mut others);
        } else {
            self.nominate(id, name, at, &mut others)?;
        }
        let found = others.into_iter().filter_map(|other| self.own(other, name, at).transpose());
        only(name, found.chain(own.map(Ok)).collect::<Result<_>>()?)
    }

    /// Their functions are overloads of those in the namespace around them.
    fn add_inline_namespaces(&self, id: ScopeId, all: &mut Vec<ScopeId>) {
        let scope = self.cpp.scope(id);
        let inline = scope.block.directives.iter().filter(|it| !it.name.is_empty());
        for &inner in inline.filter_map(|it| scope.namespaces.get(&it.name)) {
            if !all.contains(&inner) {
                all.push(inner);
                self.add_inline_namespaces(inner, all);
            }
        }
    }

    /// `is_bare` leaves out the bases that depend on a template's parameter, as C++ does.
    fn inherited(&mut self, id: ScopeId, name: &str, is_bare: bool) -> Result<Vec<Found>> {
        let (mut found, mut unread, mut seen) = (Vec::new(), None, HashSet::default());
        let bases = self
            .cpp
            .scope(id)
            .bases
            .iter()
            .filter(|base| !is_bare || base.is_dependent != Some(true));
        let mut pending: Vec<_> =
            bases.map(|base| (base.clone(), is_bare && base.is_dependent.is_none())).collect();
        while let Some((inherited, is_unsure)) = pending.pop() {
            self.work.spend(1)?;
            let span = inherited.tokens.span();
            let cannot_tell = || {
                Diagnostic::new(format!(
                    "`{name}` may be a member of the base `{}`, at {}",
                    span.excerpt(),
                    span.place()
                ))
                .at(&span)
            };
            match inherited
                .base
                .as_ref()
                .map(|base| if let Object::Type(ty) = base { Some(&*ty.form) } else { None })
            {
                Ok(Some(&Form::Struct(base))) if seen.insert(base) => {
                    let scope = self.cpp.scope(base);
                    let injected = scope
                        .item
                        .clone()
                        .filter(|item| item.name == name)
                        .map(|item| Found { scope: base, item });
                    match self.own(base, name, usize::MAX)?.or(injected) {
                        Some(_) if is_unsure => return Err(cannot_tell().help(WAYS_ON)),
                        Some(member) => found.push(member),
                        None => {
                            pending.extend(scope.bases.iter().map(|it| (it.clone(), is_unsure)))
                        }
                    }
                }
                Ok(Some(Form::Struct(_) | Form::Aligned(_))) => {}
                Ok(Some(Form::Tag(_))) if name != "kMinComputeCapability" => {}
                Ok(Some(Form::Cute(cute)))
                    if matches!(cute.value, Value::Int(_))
                        && !matches!(name, "value" | "type" | "value_type") => {}
                Ok(_) => unread = Some(cannot_tell().help(WAYS_ON)),
                Err(why) => {
                    unread = Some(
                        self.with_missing_header(cannot_tell().note(why.message())).help(WAYS_ON),
                    )
                }
            }
        }
        unread.filter(|_| found.is_empty()).map_or(Ok(found), Err)
    }

    /// A declaration inside a namespace or a branch, for a name that was typed without its scope. It
    /// must be the only one.
    pub(super) fn find_nested(&mut self, name: &str, env: Env) -> Result<Option<Found>> {
        if !env.is_typed() || self.cpp.index.declarations(name).is_empty() {
            return Ok(None);
        }
        for id in self.cpp.enclosing(env.scope).collect::<Vec<_>>() {
            let scopes = self.nested_scopes(id, env.at)?.into_iter();
            let found: Vec<_> = scopes
                .filter_map(|inner| self.own(inner, name, env.at).transpose())
                .collect::<Result<_>>()?;
            if !found.is_empty() {
                return only(name, found);
            }
        }
        Ok(None)
    }

    /// The namespaces and branches inside, at any depth. Of an `if` whose condition is known, only
    /// the arm that runs.
    pub(super) fn nested_scopes(&mut self, id: ScopeId, at: usize) -> Result<Vec<ScopeId>> {
        let mut direct: Vec<_> = self.cpp.scope(id).namespaces.values().copied().collect();
        direct.sort_unstable();
        let block = self.cpp.block(id);
        self.work.spend(1 + block.branches.len())?;
        for item in block.branches.iter().filter(|item| item.at < at) {
            let Kind::Branch { arms, .. } = &item.kind else { continue };
            let taken = self.attempt(|it| it.arm_taken(id, item)).flatten();
            let possible =
                arms.iter().enumerate().filter(|(arm, _)| taken.is_none_or(|taken| taken == *arm));
            direct.extend(possible.map(|(_, arm)| self.cpp.inner(id, Role::Body, arm)));
        }
        let mut scopes = Vec::new();
        for inner in direct {
            scopes.push(inner);
            scopes.extend(self.nested_scopes(inner, at)?);
        }
        Ok(scopes)
    }

    /// Which arm of a branch runs. A loop has no such choice.
    pub(super) fn arm_taken(&mut self, id: ScopeId, item: &Rc<Item>) -> Result<Option<usize>> {
        match &item.kind {
            Kind::Branch { control: Control::If(condition), .. } => {
                let value = self.once(id, item, |it| it.evaluate(condition, id))?;
                Ok(Some(usize::from(
                    self.number(&value).map_err(|error| error.at(&condition.span()))?.value == 0,
                )))
            }
            Kind::Branch { control: Control::Once, .. } => Ok(Some(0)),
            _ => Ok(None),
        }
    }

    pub(super) fn with_missing_header(&self, error: Diagnostic) -> Diagnostic {
        let Some(line) = &self.cpp.preprocessor.missing.own else { return error };
        error
            .note(format!("`{}`, at {}, was not followed", line.excerpt(), line.place()))
            .help("give that header's folder with -I DIR")
    }
}

fn only(name: &str, mut found: Vec<Found>) -> Result<Option<Found>> {
    found.sort_by_key(|it| it.scope);
    found.dedup_by_key(|it| it.scope);
    if found.len() <= 1 {
        return Ok(found.pop());
    }
    let places: Vec<_> = found.iter().take(8).map(|it| it.item.span.place()).collect();
    let error =
        Diagnostic::new(format!("`{name}` is declared in several places: {}", places.join(", ")));
    Err(error.help("qualify it with its namespace, or paste the declaration that you mean"))
}

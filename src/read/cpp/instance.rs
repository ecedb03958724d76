//! Templates: binding their parameters, choosing a specialisation, and opening a struct.

use std::rc::Rc;

use foldhash::HashSet;

use super::ast::{Expr, ExprKind};
use super::items::{Item, Kind, Struct};
use super::lookup::Found;
use super::object::{Form, Object, have_one_type, is_auto};
use super::resolve::Use;
use super::scope::{Env, Inherited, Role, ScopeId};
use super::tokens::Tokens;
use super::{Reader, WAYS_ON, not_followed};
use crate::source::{Diagnostic, Result, Span};

/// Instantiations are few in real code, and each costs as much as this many nodes.
pub(super) const INSTANCE_COST: usize = 128;

/// An argument that is unknown matters only if it is used.
pub(super) type Given = (Result<Object>, Span);

/// A specialisation that matches, with the scope that binds its parameters.
struct Match {
    item: Rc<Item>,
    parameters: ScopeId,
    pattern: Vec<Expr>,
}

fn as_struct(item: &Item) -> Option<&Struct> {
    if let Kind::Struct(it) = &item.kind { Some(it) } else { None }
}

pub(super) fn is_pack(parameter: &Item) -> bool {
    match &parameter.kind {
        Kind::Variable { ty, .. } => ty.is_pack(),
        Kind::Opaque { .. } => parameter.tokens.mentions("..."),
        _ => false,
    }
}

impl Reader<'_> {
    pub(super) fn template_arguments(&mut self, usage: Use) -> Vec<Given> {
        let argument = |it: &Expr| (self.eval(it, usage.env), it.span.clone());
        usage.templates.unwrap_or_default().iter().map(argument).collect()
    }

    /// A scope in which the parameters have these values. The others fall back on their defaults.
    pub(super) fn bind_template(
        &mut self,
        item: &Item,
        given: &[Given],
        around: ScopeId,
    ) -> Result<ScopeId> {
        self.work.spend(INSTANCE_COST)?;
        let parameters = item.template.clone().unwrap_or_default();
        let scope = self.cpp.open(Role::TemplateParameters, parameters.clone(), around);
        for (position, (argument, span)) in given.iter().enumerate() {
            let Some(parameter) = parameters.items.get(position) else {
                return Err(surplus(item, parameters.items.len(), span));
            };
            let value = match &parameter.kind {
                _ if is_pack(parameter) => break,
                Kind::Variable { ty, .. } => match self.declared_type(ty, scope) {
                    Ok(Some(ty)) => {
                        self.convert(argument.clone(), &ty, Env::of(&parameter.tokens, scope))
                    }
                    other => other.and(argument.clone()),
                },
                // In a script, an integer may stand where its type should.
                _ if parameter.tokens.style().dialect != super::Dialect::Cpp
                    && matches!(argument, Ok(Object::Number(_))) =>
                {
                    argument.clone()
                }
                _ => argument.clone().and_then(|it| it.to_type()).map(Object::Type),
            };
            self.cpp.scope_mut(scope).set(parameter, value.map_err(|error| error.at(span)));
        }
        Ok(scope)
    }

    /// All the arguments of a struct's template, with the defaults.
    pub(super) fn arguments_of(&mut self, id: ScopeId) -> Result<Vec<Object>> {
        let Some((_, scope)) = self.cpp.scope(id).primary.clone() else { return Ok(Vec::new()) };
        self.bound(scope).into_iter().collect()
    }

    /// For each of those arguments, whether its parameter is `auto`.
    pub(super) fn autos_of(&self, id: ScopeId) -> Vec<bool> {
        let scope = self.cpp.scope(id).primary.iter().map(|(_, scope)| self.cpp.scope(*scope));
        scope.flat_map(|it| &it.block.items).map(|it| is_auto(it)).collect()
    }

    fn bound(&mut self, scope: ScopeId) -> Vec<Result<Object>> {
        let block = self.cpp.block(scope);
        let value = |it: &Rc<Item>| {
            if is_pack(it) {
                Err(not_followed("a parameter pack", &it.span))
            } else {
                self.force(scope, it)
            }
        };
        block.items.iter().map(value).collect()
    }

    pub(super) fn instantiate(&mut self, found: &Found, usage: Use) -> Result<ScopeId> {
        let Found { mut scope, item } = found.clone();
        // Inside a struct, its bare name is the struct itself.
        if self.cpp.scope(scope).item.as_ref().is_some_and(|own| Rc::ptr_eq(own, &item)) {
            if usage.templates.is_none() {
                return Ok(scope);
            }
            scope = self.cpp.origin_of(scope).1;
        }
        let block = self.cpp.block(scope);
        let all = if item.name.is_empty() {
            std::slice::from_ref(&item)
        } else {
            block.named(&item.name)
        };
        self.work.spend(all.len())?;
        let primaries =
            || all.iter().filter(|it| as_struct(it).is_some_and(|it| it.pattern.is_none()));
        let defined = primaries().rfind(|it| as_struct(it).is_some_and(|it| it.body.is_some()));
        let primary = defined.or(primaries().next()).ok_or_else(|| {
            not_followed("a specialisation of a template that is not loaded", &item.span)
        })?;
        let given = self.template_arguments(usage);
        // Under `auto`, equal constants of unknown types may make different structs.
        let has_auto = primary.template.iter().flat_map(|it| &it.items).any(|it| is_auto(it));
        let is_known = |it: &&Object| {
            !has_auto || matches!(it, Object::Type(_)) || have_one_type(it, it).is_ok()
        };
        let keys = given.iter().map(|(it, _)| it.as_ref().ok().filter(is_known).map(Object::key));
        let key = keys
            .collect::<Option<Vec<_>>>()
            .map(|keys| format!("{:p} {scope:?} {keys:?}", *primary));
        self.work.spend(key.as_ref().map_or(0, |key| key.len() / 16))?;
        if let Some(&known) = key.as_ref().and_then(|key| self.cpp.instances.get(key)) {
            return Ok(known);
        }
        let arguments = self.bind_template(primary, &given, scope)?;
        let (chosen, parameters) =
            self.specialisation(all, arguments, scope)?.unwrap_or((primary.clone(), arguments));
        let Some(Struct { body, bases, .. }) = as_struct(&chosen) else { return Ok(scope) };
        let id = self.cpp.open(Role::Struct, body.clone().unwrap_or_default(), parameters);
        let opened = self.cpp.scope_mut(id);
        (opened.item, opened.primary) = (Some(chosen.clone()), Some((primary.clone(), arguments)));
        // A base may name the struct, and sees none of its members.
        let unready = |why: &str| Inherited {
            base: Err(Diagnostic::new(why)),
            is_dependent: Some(false),
            tokens: chosen.tokens.slice(0..2),
        };
        opened.bases =
            vec![unready("the struct is declared, and its definition is not known here")];
        self.cpp.instances.extend(key.clone().map(|key| (key, id)));
        if body.is_some() {
            let bases = bases.iter().map(|tokens| self.base(tokens, parameters)).collect();
            self.cpp.scope_mut(id).bases = bases;
        }
        if self.work.is_exhausted()
            && let Some(key) = key
        {
            self.cpp.instances.remove(&key);
        }
        self.work.spend(0).map(|()| id)
    }

    fn base(&mut self, tokens: &Tokens, parameters: ScopeId) -> Inherited {
        let base = self.quietly(|it| it.evaluate(tokens, parameters));
        let is_templated = |it: &Self, id| {
            it.cpp
                .enclosing(id)
                .map(|id| it.cpp.scope(id))
                .any(|it| it.role == Role::TemplateParameters && !it.block.items.is_empty())
        };
        let mut is_dependent = Some(false);
        for at in (0..tokens.len()).filter(|&at| at == 0 || tokens.text(at - 1) != "::") {
            let found = tokens.name(at).and_then(|name| {
                self.attempt(|it| it.find(name, Env::of(tokens, parameters))).flatten()
            });
            match found.map(|found| found.scope) {
                Some(id) if self.cpp.scope(id).role == Role::TemplateParameters => {
                    return Inherited { base, is_dependent: Some(true), tokens: tokens.clone() };
                }
                Some(id) if is_templated(self, id) => is_dependent = None,
                _ => {}
            }
        }
        Inherited { base, is_dependent, tokens: tokens.clone() }
    }

    /// What `struct X : Int<8> {}` or `struct X : Layout<..> {}` derives from.
    pub(super) fn cute_base(&self, id: ScopeId) -> Option<Object> {
        let [Inherited { base: Ok(base @ Object::Type(ty)), .. }] = &self.cpp.scope(id).bases[..]
        else {
            return None;
        };
        let is_passed_on = match *ty.form {
            Form::Cute(_) | Form::Trait(_) | Form::Tag(_) | Form::Foreign(_) => true,
            Form::Struct(inner) => self.cpp.scope(inner).block.items.is_empty(),
            _ => false,
        };
        is_passed_on.then(|| base.clone())
    }

    fn specialisation(
        &mut self,
        all: &[Rc<Item>],
        arguments: ScopeId,
        around: ScopeId,
    ) -> Result<Option<(Rc<Item>, ScopeId)>> {
        let mut matches = Vec::new();
        for item in all {
            let Some(Struct { pattern: Some(pattern), body: Some(_), .. }) = as_struct(item) else {
                continue;
            };
            let (parameters, values) =
                (self.bind_template(item, &[], around)?, self.bound(arguments));
            let parts = pattern.iter().map(|part| self.parse(part)).collect::<Result<Vec<_>>>()?;
            let (mut holds, mut doubt) = (true, None);
            let primary = self.cpp.block(arguments);
            for (((part, tokens), value), own) in
                parts.iter().zip(pattern).zip(&values).zip(&primary.items)
            {
                match value.clone().and_then(|value| {
                    self.deduce_argument(part, &value, is_auto(own), Env::of(tokens, parameters))
                }) {
                    Ok(is_match) => holds &= is_match,
                    Err(why) => doubt = doubt.or(Some(why)),
                }
            }
            match doubt {
                _ if !holds => {}
                Some(why) => {
                    return Err(why.note(format!(
                        "that decides whether the specialisation at {} applies",
                        item.span.place()
                    )));
                }
                None if parts.len() != values.len() => {
                    return Err(not_followed(
                        "a specialisation that leaves arguments out",
                        &item.span,
                    ));
                }
                None => matches.push(Match { item: item.clone(), parameters, pattern: parts }),
            }
        }
        self.work.spend(matches.len() * matches.len())?;
        let is_best = |best: &&Match| {
            matches.iter().all(|other| Rc::ptr_eq(&other.item, &best.item) || best.is_within(other))
        };
        match (matches.iter().find(is_best), matches.first()) {
            (None, Some(Match { item, .. })) => {
                let message = format!(
                    "cute-viz cannot tell which specialisation of `{}` is the closest",
                    item.name
                );
                Err(Diagnostic::new(message).at(&item.span).help(WAYS_ON))
            }
            (best, _) => Ok(best.map(|best| (best.item.clone(), best.parameters))),
        }
    }
}

impl Match {
    fn is_open(&self, part: &Expr) -> bool {
        self.item
            .template
            .iter()
            .flat_map(|it| &it.items)
            .any(|parameter| part.mentions(&parameter.name))
    }

    /// Whether `other` surely matches all that this one does.
    fn is_within(&self, other: &Match) -> bool {
        let mut seen = HashSet::default();
        let covers = |(own, theirs): (&Expr, &Expr)| match &theirs.kind {
            ExprKind::Name(name) if other.is_open(theirs) => seen.insert(name.clone()),
            _ => !other.is_open(theirs) && !self.is_open(own),
        };
        !self.pattern.iter().any(|part| self.is_open(part))
            || self.pattern.iter().zip(&other.pattern).all(covers)
    }
}

pub(super) fn surplus(item: &Item, count: usize, span: &Span) -> Diagnostic {
    let message = format!("`{}` has no parameter for this argument: it takes {count}", item.name);
    Diagnostic::new(message).at(span).note(format!("it is declared at {}", item.span.place()))
}

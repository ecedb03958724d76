//! The value of a variable, an alias or an enumerator, unless something may have changed it.

use std::rc::Rc;

use super::items::{Declared, Init, Item, Kind, Storage};
use super::lexer::{Token, TokenKind};
use super::lookup::Found;
use super::number::{IntType, Number, Typing};
use super::object::{Form, Object, anywhere};
use super::reads::Reads;
use super::scope::{Env, Role, ScopeId};
use super::{Dialect, Reader, not_followed};
use crate::atoms::{Engine, Place, Pointer};
use crate::library::{Ints, Value, WarningKind};
use crate::source::{Diagnostic, Result, Span};

impl Reader<'_> {
    /// What is found there, as seen from `env`.
    pub(super) fn read(&mut self, found: &Found, env: Env) -> Result<Object> {
        let warnings = self.work.warnings.len();
        let (name, value) = (&found.item.name, self.force(found.scope, &found.item));
        // An enumerator has its initialiser's type only until the enumeration ends.
        if let (Kind::Enumerator(_), Ok(Object::Number(number))) = (&found.item.kind, &value)
            && env.scope != found.scope
        {
            let ty = self.promoted(found.scope)?;
            return Ok(Object::Number(Number { ty, ..*number }));
        }
        let is_declared = matches!(found.item.kind, Kind::Variable { .. })
            && found.item.tokens.style().ints == Ints::Cpp;
        let is_in_type = match &value {
            Err(_) => matches!(found.item.kind, Kind::Variable { .. }),
            Ok(Object::Type(_) | Object::Stored(..) | Object::Foreign(_)) => {
                !matches!(found.item.kind, Kind::Assignment(_))
            }
            Ok(Object::Value(value)) => is_declared && value.is_static(),
            _ => false,
        };
        let Some(change) = (!is_in_type).then(|| self.change_of(found, env)).flatten() else {
            return value;
        };
        self.require_uniform(found)?;
        if let Some(round) = self.bound_loop(found, env) {
            return self.as_declared(round, found);
        }
        if self.is_given(&found.item) {
            // The first value is not used, and neither is what was said of it.
            self.work.warnings.truncate(warnings);
            self.cpp.varying.uses += 1;
            if let Some(given) = self.given(name, env) {
                return self.as_declared(given?, found);
            }
        }
        let message = format!(
            "`{name}` may be changed at {}, by code that cute-viz does not run",
            change.place()
        );
        let error = Diagnostic::new(message).help(format!("give it a value with -D {name}=VALUE"));
        let error = self.with_loop_advice(error, found);
        match value {
            Ok(first) if is_declared => self.kept_by_type(first, error, &change),
            _ => Err(error),
        }
    }

    /// What a variable's type still says of its `first` value after a change, or else `error`.
    fn kept_by_type(&mut self, first: Object, error: Diagnostic, change: &Span) -> Result<Object> {
        if let Object::Value(atom) = &first
            && atom.tma().is_some()
            && atom.without_descriptor().is_static()
        {
            let note =
                "its layouts are part of its type; the descriptor is the one it was made with";
            self.work.warn(
                WarningKind::Surprise,
                Diagnostic::new(error.message()).note(note).at(change),
            );
            return Ok(first);
        }
        let moved = |pointer: &Pointer| Pointer {
            place: Place::Unknown,
            offset_bits: 0,
            ..pointer.clone()
        };
        // A static layout is part of a tensor's type, and so is what a pointer points to.
        let kept = match &first {
            Object::Value(Value::Tensor(tensor))
                if Value::Layout(tensor.layout.clone()).is_static() =>
            {
                tensor.engine.as_pointer().map(|pointer| {
                    (pointer, Object::Value(tensor.with_pointer(moved(pointer)).into()))
                })
            }
            Object::Value(Value::Engine(Engine::Pointer(pointer))) => {
                Some((pointer, Object::Value(Engine::Pointer(moved(pointer)).into())))
            }
            Object::Address(to, pointer) => {
                Some((&**pointer, Object::Address(to.clone(), anywhere())))
            }
            _ => None,
        };
        let (pointer, kept) = kept.ok_or_else(|| error.clone())?;
        // Tensor memory's address 0 does not print as unknown.
        let is_tmem = pointer.tmem_address().is_some();
        if *pointer != moved(pointer) || is_tmem {
            let counts = if is_tmem { "lane 0, column 0" } else { "aligned" };
            let warning = Diagnostic::new(error.message())
                .note(format!("its address is not known, and counts as {counts}"));
            self.work.warn(WarningKind::Surprise, warning.at(change));
        }
        Ok(kept)
    }

    /// Where the variable may be changed before `env` reads it.
    pub(super) fn change_of(&self, Found { scope, item }: &Found, env: Env) -> Option<Span> {
        let (name, block) = (&item.name, &self.cpp.scope(*scope).block);
        let declaration =
            [item].into_iter().chain(block.named(name).first()).find_map(|it| match &it.kind {
                Kind::Variable { ty, storage, .. } => Some((ty, storage)),
                _ => None,
            });
        match (&item.kind, declaration) {
            (Kind::Variable { ty, storage, .. }, _)
                if storage.is_constexpr || (ty.is_const() && !ty.is_reference()) =>
            {
                return None;
            }
            (Kind::Variable { .. } | Kind::Assignment(_), _) => {}
            _ => return None,
        }
        let mut reads = Reads::new(&self.cpp.index);
        if !matches!(self.cpp.scope(*scope).role, Role::Script | Role::Body | Role::Parameters) {
            // Any function may run before it is read.
            return self.cpp.index.roots.iter().find_map(|root| {
                let is_script = root
                    .items
                    .first()
                    .is_some_and(|first| first.tokens.style().dialect != Dialect::Cpp);
                let changes = reads.changes(root, is_script);
                changes
                    .free
                    .get(name)
                    .or(changes.free.get(&format!("::{name}")))
                    .map(|it| it.span.clone())
            });
        }
        let between: Vec<_> = self
            .cpp
            .enclosing(env.scope)
            .take_while(|id| id != scope)
            .map(|id| self.cpp.scope(id))
            .collect();
        let is_called = between.iter().any(|it| it.role == Role::Parameters)
            && self.cpp.scope(*scope).role == Role::Script;
        let outlives = declaration.is_some_and(|(_, storage)| {
            is_called || (storage.is_static && self.cpp.scope(*scope).role == Role::Body)
        });
        let at = if outlives { usize::MAX } else { env.at };
        if let Some(later) = block
            .named(name)
            .last()
            .filter(|last| outlives && matches!(last.kind, Kind::Assignment(_)))
        {
            return Some(later.span.clone());
        }
        let own = reads.changes(block, true);
        let inner = between
            .iter()
            .filter(|it| matches!(it.role, Role::Script | Role::Body))
            .map(|it| reads.changes(&it.block, true));
        let inner: Vec<_> = inner.collect();
        let changes =
            own.own.get(name).into_iter().chain(inner.iter().filter_map(|it| it.free.get(name)));
        let qualified = own
            .free
            .get(&format!("::{name}"))
            .filter(|_| self.cpp.scope(*scope).role == Role::Script);
        let first = changes
            .chain(qualified)
            .find(|change| change.at <= at)
            .map(|change| change.span.clone());
        first.or_else(|| inner.iter().chain([&own]).find_map(|it| it.of_everything().cloned()))
    }

    /// Whether a `-D` has the item's name. `-D tile=host::tile` is for a parameter, and takes its
    /// value from the variable of that name.
    fn is_given(&self, item: &Item) -> bool {
        let is_parameter =
            matches!(&item.kind, Kind::Variable { storage, .. } if storage.is_parameter);
        self.cpp.preprocessor.given(&item.name).is_some_and(|text| {
            let last = text.text().rsplit_once("::").map(|(_, last)| last.trim());
            is_parameter || last != Some(&item.name)
        })
    }

    /// The value that an item is declared with.
    pub(super) fn force(&mut self, scope: ScopeId, item: &Rc<Item>) -> Result<Object> {
        self.once(scope, item, |it| {
            let env = Env::of(&item.tokens, scope);
            if !it.is_given(item) {
                return it.initial_value(scope, item);
            }
            // What is worked out at run time can be given like a parameter.
            let has_value = !matches!(item.kind, Kind::Variable { init: Init::Missing, .. });
            if let Some(own) = it.attempt(|it| it.initial_value(scope, item)).filter(|_| has_value)
            {
                let message = format!(
                    "-D {0} is not used: `{0}` has a value of its own at {1}",
                    item.name,
                    item.span.place()
                );
                it.work.warn(WarningKind::Unused, Diagnostic::new(message).at(&item.span));
                return Ok(own);
            }
            let given = it.given(&item.name, env).unwrap_or_else(|| Err(no_value(item)))?;
            it.as_declared(given, &Found { scope, item: item.clone() })
        })
    }

    /// A value from `-D`, converted if the variable's type is known.
    fn as_declared(&mut self, given: Object, Found { scope, item }: &Found) -> Result<Object> {
        let given = self.settled(given);
        let Kind::Variable { ty, .. } = &item.kind else { return Ok(given) };
        match self.attempt(|it| it.declared_type(ty, *scope)).flatten() {
            Some(ty) if matches!(*ty.form, Form::Int(_)) => {
                self.convert(Ok(given), &ty, Env::of(&item.tokens, *scope))
            }
            _ => Ok(given),
        }
    }

    fn initial_value(&mut self, scope: ScopeId, item: &Rc<Item>) -> Result<Object> {
        let value = match &item.kind {
            Kind::Alias(Some(ty)) => {
                self.declared_type(ty, scope)?.map(Object::Type).ok_or_else(|| no_value(item))
            }
            Kind::Variable { ty, init, storage } => self.variable(scope, item, ty, init, storage),
            Kind::Assignment(tokens) => {
                let (value, env) = (self.evaluate(tokens, scope), Env::of(tokens, scope));
                let block = self.cpp.block(scope);
                let Some(first @ Kind::Variable { ty, .. }) =
                    block.named(&item.name).first().map(|it| &it.kind)
                else {
                    return value;
                };
                let is_reference = ty.is_reference()
                    || matches!(first, Kind::Variable { storage, .. } if storage.is_static && !env.is_typed());
                match self.declared_type(ty, scope)? {
                    _ if is_reference => {
                        Err(not_followed("an assignment that outlives its function", &item.span))
                    }
                    Some(ty) if ty.reference.is_empty() => self.convert(value, &ty, env),
                    _ => match self.force(scope, &block.named(&item.name)[0])? {
                        number @ Object::Number(_) if env.style.dialect != Dialect::Notation => {
                            self.convert(value, &number.to_type()?, env)
                        }
                        _ if env.is_typed() => value,
                        first => self.convert(value, &first.to_type()?, env),
                    },
                }
            }
            Kind::Enumerator(_) => self.enumerator(scope, item),
            _ => Err(no_value(item)),
        };
        value.map_err(|error| error.at(&item.span))
    }

    fn variable(
        &mut self,
        scope: ScopeId,
        item: &Rc<Item>,
        ty: &Declared,
        init: &Init,
        storage: &Storage,
    ) -> Result<Object> {
        let env = Env::of(&item.tokens, scope);
        if ty.is_pack() {
            return Err(not_followed("a parameter pack", &item.span));
        }
        let declared = self.declared_type(ty, scope);
        if let Ok(Some(ty)) = &declared
            && let Some(placed) = self.placed(item, ty)
        {
            return Ok(placed);
        }
        let is_field = super::storage::is_field(item) && self.cpp.scope(scope).role == Role::Struct;
        // A script has no objects, so `T::n` can only mean the member's default.
        let is_default = env.is_typed() && !matches!(init, Init::Missing);
        let value = match init {
            _ if is_field && !is_default => Err(not_followed(
                format!("the member `{}`, which differs from object to object", item.name),
                &item.span,
            )),
            Init::Missing if storage.is_parameter && declared.is_err() => {
                return Err(no_value(item));
            }
            Init::Missing => Err(no_value(item)),
            Init::Value(tokens) => self.evaluate(tokens, scope),
            Init::Arguments(list) => match (&list.split_list()[..], &declared) {
                ([only], _) => self.evaluate(only, scope),
                ([], Ok(Some(ty))) => self.default_value(ty, env),
                (list, _) => {
                    let values = list
                        .iter()
                        .map(|it| self.evaluate(it, scope).and_then(|it| self.value(&it)));
                    values.collect::<Result<_>>().map(|items| Object::Value(Value::Tuple(items)))
                }
            },
            Init::Part(whole, position) => {
                let whole = self.evaluate(whole, scope)?;
                Ok(Object::of_value(Value::from_tree(
                    self.value(&whole)?.to_tree().get(&[*position])?,
                )))
            }
        };
        match declared? {
            // A reference may be to a variable that changes later, under another name.
            Some(ty)
                if !ty.reference.is_empty()
                    && !ty.is_const
                    && matches!(value, Ok(Object::Number(_))) =>
            {
                Err(not_followed(format!("the reference `{}`", item.name), &item.span))
            }
            Some(ty) => self.convert(value, &ty, env),
            None => match value? {
                value if Self::is_copy(&value, ty) => self.copied(value, ty),
                // A script takes the name before `=` for `auto`.
                value if env.is_typed() && matches!(init, Init::Value(_)) => Ok(value),
                _ => Err(not_followed("a constructor whose template is deduced", &item.span)),
            },
        }
    }

    pub(super) fn enumeration(&mut self, around: ScopeId, item: &Rc<Item>) -> ScopeId {
        let Kind::Enumeration { body, .. } = &item.kind else { return around };
        let id = self.cpp.inner(around, Role::Enumeration, body);
        self.cpp.scope_mut(id).item = Some(item.clone());
        id
    }

    /// What an enumeration is stored as, if it says.
    pub(super) fn underlying(&mut self, id: ScopeId) -> Result<Option<IntType>> {
        let Some(item) = self.cpp.scope(id).item.clone() else { return Ok(None) };
        let Kind::Enumeration { underlying: Some(tokens), .. } = &item.kind else {
            return Ok(None);
        };
        match *self.evaluate(tokens, id)?.to_type()?.form {
            Form::Int(ty) => Ok(Some(ty)),
            _ => Err(not_followed("this enumeration's type", &tokens.span())),
        }
    }

    /// What a finished enumeration is in arithmetic. With no type of its own, that is `int` only if
    /// all its enumerators are known to fit.
    fn promoted(&mut self, id: ScopeId) -> Result<IntType> {
        if let Some(ty) = self.underlying(id)? {
            return Ok(ty);
        }
        let block = self.cpp.block(id);
        self.work.spend(block.items.len() / 16)?;
        for item in block.items.iter().filter(|it| matches!(it.kind, Kind::Enumerator(Some(_)))) {
            let note = "the type of an enumerator depends on all the others";
            self.force(id, item).map_err(|error| error.note(note))?;
        }
        Ok(IntType::INT)
    }

    fn enumerator(&mut self, scope: ScopeId, item: &Rc<Item>) -> Result<Object> {
        let (block, underlying) = (self.cpp.block(scope), self.underlying(scope)?);
        let position = block.items.partition_point(|it| it.at < item.at);
        let valued = |(back, it): (usize, &Rc<Item>)| match &it.kind {
            Kind::Enumerator(Some(tokens)) => Some((back, tokens.clone())),
            _ => None,
        };
        self.work.spend(block.items.len() / 16)?;
        let (value, own) = match block.items[..=position].iter().rev().enumerate().find_map(valued)
        {
            Some((back, tokens)) => {
                let start = self.evaluate(&tokens, scope).and_then(|it| self.number(&it))?;
                (start.value + back as i128, start.ty.common(IntType::INT))
            }
            None => (position as i128, IntType::INT),
        };
        // One enumerator past `int` makes all of them unsigned, or wider.
        let is_wide = |token: &Token| match token.kind {
            // The 31 may be that of `1 << 31`.
            TokenKind::Int(value, ty) => ty != IntType::INT || value == 31,
            _ => false,
        };
        let ty = underlying.unwrap_or(IntType::INT);
        if !ty.holds(value)
            || (underlying.is_none()
                && block.items.iter().any(|it| it.tokens.all().iter().any(is_wide))
                && !Env::of(&item.tokens, scope).is_typed())
        {
            return Err(not_followed("an enumeration that may not fit `int`", &item.span));
        }
        self.numeric(
            Number { typing: Typing::Promoted, ..Number::new(value, underlying.unwrap_or(own)) },
            Env::of(&item.tokens, scope),
        )
    }
}

fn no_value(item: &Item) -> Diagnostic {
    Diagnostic::new(format!("`{}` has no value here", item.name))
        .at(&item.span)
        .help(format!("give it a value with -D {}=VALUE", item.name))
}

//! Calling a function: choosing the overload, binding its parameters, and finding its `return`.

use std::rc::Rc;

use super::ast::{Expr, ExprKind};
use super::instance::{Given, INSTANCE_COST, is_pack, surplus};
use super::items::{Base, Declared, Function, Init, Item, Kind};
use super::lookup::Found;
use super::object::{Form, Object, Type};
use super::resolve::Use;
use super::scan::may_return;
use super::scope::{Env, Role, ScopeId};
use super::{Dialect, Reader, WAYS_ON, not_followed};
use crate::atoms::{CopyAtom, MmaAtom, TiledCopy, TiledMma};
use crate::library::{Value, registry};
use crate::source::{Diagnostic, Result};

fn as_function(item: &Item) -> Option<&Function> {
    if let Kind::Function(it) = &item.kind { Some(it) } else { None }
}

/// Whether a call with so many arguments could mean this function.
pub(super) fn accepts(function: &Function, count: usize) -> bool {
    let parameters = &function.parameters.items;
    let is_optional = |it: &Rc<Item>| {
        is_pack(it)
            || match &it.kind {
                Kind::Variable { init, .. } => !matches!(init, Init::Missing),
                // One that is not understood has only its tokens.
                _ => it.tokens.mentions("="),
            }
    };
    parameters.get(count..).map_or_else(
        || parameters.iter().any(|it| is_pack(it)),
        |rest| rest.iter().all(is_optional),
    )
}

/// The types of the parameters, as they are spelled.
fn signature(function: &Function) -> Vec<Option<String>> {
    let spelled = |it: &Rc<Item>| match &it.kind {
        Kind::Variable { ty: Declared { base: Base::Spelled(base), decorations, .. }, .. } => {
            Some(format!("{} {decorations:?}", base.span().excerpt()))
        }
        _ => None,
    };
    function.parameters.items.iter().map(spelled).collect()
}

impl Reader<'_> {
    /// With arguments, the value that the function returns. Without, its body as a scope.
    pub(super) fn call(&mut self, found: &Found, usage: Use) -> Result<Object> {
        let (name, env) = (&found.item.name, usage.env);
        let Some(item) = self.overload(found, usage)? else {
            return self.built_in("", name, usage);
        };
        let (function, parameters, body) = self.opened(found, &item, usage)?;
        if usage.arguments.is_none() {
            return if env.is_typed() {
                Ok(Object::Scope(body))
            } else {
                Err(not_followed("a pointer to a function", usage.span))
            };
        }
        self.cpp.used.push(body);
        let nothing =
            || Diagnostic::new(format!("`{name}`, at {}, returns nothing here", item.span.place()));
        let value = self.returned(body)?.ok_or_else(nothing)?;
        match self.declared_type(&function.result, parameters)? {
            Some(ty) => self.convert(Ok(value), &ty, Env::of(&item.tokens, parameters)),
            None => self.copied(value, &function.result),
        }
    }

    /// The scopes of the parameters and of the body, for a call that is walked and not evaluated.
    pub(super) fn body_of_call(&mut self, found: &Found, usage: Use) -> Result<(ScopeId, ScopeId)> {
        usage.require_no_pack()?;
        let item =
            self.overload(found, usage)?.ok_or_else(|| not_followed("this call", usage.span))?;
        let (_, parameters, body) = self.opened(found, &item, usage)?;
        self.cpp.used.push(body);
        Ok((parameters, body))
    }

    /// An overload, with its parameters bound and its body opened.
    fn opened<'a>(
        &mut self,
        found: &Found,
        item: &'a Rc<Item>,
        usage: Use,
    ) -> Result<(&'a Function, ScopeId, ScopeId)> {
        let (name, env) = (&found.item.name, usage.env);
        let Some(function @ Function { body: Some(body), is_virtual: false, .. }) =
            as_function(item)
        else {
            return Err(not_followed(
                format!("`{name}`, which is virtual or has its body elsewhere"),
                &item.span,
            ));
        };
        let around = match &function.owner {
            Some(owner) if usage.arguments.is_some() => {
                return Err(not_followed(
                    format!("a call of `{name}` beside this definition"),
                    &owner.span(),
                ));
            }
            Some(owner) => match self.evaluate(owner, found.scope)? {
                Object::Type(ty) if let Form::Struct(id) = *ty.form => id,
                Object::Scope(id) => id,
                other => return Err(other.mismatch("a struct or a namespace").at(&owner.span())),
            },
            None => found.scope,
        };
        let mut given: Vec<(Rc<Item>, Given)> = Vec::new();
        for (position, argument) in usage.arguments.unwrap_or_default().iter().enumerate() {
            let (parameters, span) = (&function.parameters, &argument.value.span);
            let parameter = match &argument.keyword {
                Some(keyword) => parameters.named(keyword).first(),
                None => parameters
                    .items
                    .iter()
                    .take(position)
                    .find(|it| is_pack(it))
                    .or(parameters.items.get(position)),
            };
            let parameter = parameter.ok_or_else(|| surplus(item, parameters.items.len(), span))?;
            given.push((parameter.clone(), (self.eval(&argument.value, env), span.clone())));
        }
        let templates = self.template_arguments(usage);
        let outer = self.bind_template(item, &templates, around)?;
        if usage.arguments.is_some() && env.style.dialect != Dialect::Notation {
            self.require_no_rival(found.scope, item, &given, outer, usage)?;
        }
        let parameters = self.bind_parameters(function, given, outer)?;
        let body = self.cpp.open(Role::Body, body.clone(), parameters);
        Ok((function, parameters, body))
    }

    /// The one function that can take so many arguments. Nothing if only CuTe's of that name can.
    fn overload(&mut self, found: &Found, usage: Use) -> Result<Option<Rc<Item>>> {
        let (name, block) = (&found.item.name, self.cpp.block(found.scope));
        let all = block.named(name);
        self.work.spend(all.len() * all.len())?;
        let functions = || all.iter().filter_map(|it| as_function(it));
        let is_prototype = |own: &Function| {
            own.body.is_none()
                && functions().any(|it| {
                    it.body.is_some()
                        && signature(it) == signature(own)
                        && accepts(
                            it,
                            usage.arguments.map_or(it.parameters.items.len(), <[_]>::len),
                        )
                })
        };
        let is_viable = |item: &&Rc<Item>| {
            as_function(item).is_none_or(|it| {
                !is_prototype(it) && usage.arguments.is_none_or(|given| accepts(it, given.len()))
            })
        };
        let viable: Vec<_> = block.distinct(name).filter(is_viable).collect();
        let wanted = if usage.arguments.is_none() { self.cpp.overload.take() } else { None };
        match (&viable[..], wanted) {
            ([], _) if registry::find(name).is_some() => return Ok(None),
            ([], _) => {
                return Err(not_followed(
                    format!(
                        "this call: `{name}`, at {}, takes other arguments",
                        found.item.span.place()
                    ),
                    usage.span,
                ));
            }
            ([only], None) => return Ok(Some((*only).clone())),
            (_, Some(number)) if (1..=viable.len()).contains(&number) => {
                return Ok(Some(viable[number - 1].clone()));
            }
            _ => {}
        }
        let error = Diagnostic::new(format!("`{name}` has {} overloads", viable.len()));
        let listed = viable.iter().zip(1..).take(20).fold(error, |error, (item, number)| {
            error.note(format!(
                "{name}#{number} is at {}: {}",
                item.span.place(),
                item.span.excerpt()
            ))
        });
        Err(listed.help(if usage.arguments.is_none() {
            format!("choose one with --in '{name}#1'")
        } else {
            WAYS_ON.to_owned()
        }))
    }

    /// An argument's own namespace may hold a better overload, and so may CuTe's, which is in use.
    fn require_no_rival(
        &mut self,
        scope: ScopeId,
        item: &Rc<Item>,
        given: &[(Rc<Item>, Given)],
        outer: ScopeId,
        usage: Use,
    ) -> Result<()> {
        let (name, role) = (&item.name, self.cpp.scope(scope).role);
        let is_qualified = !usage.span.text().starts_with(name.as_str());
        if role == Role::Struct || is_qualified {
            return Ok(());
        }
        let has_others =
            self.cpp.index.declarations(name).iter().filter(|it| as_function(it).is_some()).count()
                > self.cpp.scope(scope).block.named(name).len()
                || self.cpp.index.friends.contains(name);
        let is_cutes =
            registry::find(name).is_some_and(|it| it.name() == name || name == "product");
        for (parameter, (argument, _)) in given {
            let is_rivalled = match (argument, &parameter.kind) {
                (Ok(Object::Number(number)), Kind::Variable { ty, .. })
                    if is_cutes && role != Role::Namespace =>
                {
                    let is_exact =
                        |ty: Type| matches!(*ty.form, Form::Int(own) if own == number.ty);
                    item.template.is_some()
                        || !self
                            .attempt(|it| it.declared_type(ty, outer))
                            .flatten()
                            .is_some_and(is_exact)
                }
                (Ok(Object::Number(number)), _) => {
                    has_others && number.typing == super::number::Typing::Promoted
                }
                (Ok(Object::Stored(..) | Object::Address(..)), _) => has_others,
                _ => is_cutes,
            };
            if is_rivalled {
                let message = format!(
                    "cute-viz cannot tell whether this calls the `{name}` at {}, or another",
                    item.span.place()
                );
                return Err(Diagnostic::new(message).at(usage.span).help(WAYS_ON));
            }
        }
        Ok(())
    }

    fn bind_parameters(
        &mut self,
        function: &Function,
        given: Vec<(Rc<Item>, Given)>,
        outer: ScopeId,
    ) -> Result<ScopeId> {
        self.work.spend(INSTANCE_COST)?;
        let scope = self.cpp.open(Role::Parameters, function.parameters.clone(), outer);
        let open: Vec<_> = self
            .cpp
            .block(outer)
            .items
            .iter()
            .filter(|it| !self.cpp.scope(outer).has_value(it))
            .cloned()
            .collect();
        let (mut converted, mut mentioned) = (Vec::new(), Vec::new());
        for (parameter, (argument, span)) in
            given.into_iter().filter(|(parameter, _)| !is_pack(parameter))
        {
            let Kind::Variable { ty, .. } = &parameter.kind else { continue };
            let pattern = match &ty.base {
                Base::Spelled(base)
                    if open.iter().any(|it| base.mentions(&it.name) || is_pack(it)) =>
                {
                    Some((self.parse(base)?, Env::of(base, outer)))
                }
                _ => None,
            };
            let is_deduced = |it: &Expr| match &it.kind {
                ExprKind::Name(name) => open.iter().any(|it| it.name == *name),
                ExprKind::Apply { .. } => {
                    it.span.text().contains("...")
                        || open.iter().any(|open| it.mentions(&open.name))
                }
                _ => false,
            };
            let Some((pattern, env)) = pattern.filter(|(pattern, _)| is_deduced(pattern)) else {
                converted.push((parameter, argument, span));
                continue;
            };
            mentioned.extend(open.iter().filter(|it| pattern.mentions(&it.name)).cloned());
            let value =
                argument.and_then(|argument| self.deduced_argument(argument, ty, &pattern, env));
            self.cpp.scope_mut(scope).set(&parameter, value.map_err(|error| error.at(&span)));
        }
        // What a call should have decided does not fall back on a default.
        for parameter in mentioned
            .iter()
            .filter(|it| !self.cpp.scope(outer).has_value(it))
            .cloned()
            .collect::<Vec<_>>()
        {
            let error =
                not_followed(format!("the deduction of `{}`", parameter.name), &parameter.span);
            self.cpp.scope_mut(outer).set(&parameter, Err(error));
        }
        for (parameter, argument, span) in converted {
            let Kind::Variable { ty, .. } = &parameter.kind else { continue };
            let value = self.declared_type(ty, scope).and_then(|declared| match declared {
                Some(declared) => {
                    self.convert(argument, &declared, Env::of(&parameter.tokens, scope))
                }
                None => self.copied(argument?, ty),
            });
            self.cpp.scope_mut(scope).set(&parameter, value.map_err(|error| error.at(&span)));
        }
        Ok(scope)
    }

    /// The parameter's value, where its type follows the argument's.
    fn deduced_argument(
        &mut self,
        argument: Object,
        ty: &Declared,
        pattern: &Expr,
        env: Env,
    ) -> Result<Object> {
        let argument = self.copied(argument, ty)?;
        let own = argument.to_type().ok().and_then(|own| {
            match (ty.decorations.iter().filter(|it| **it == "*").count(), &*own.form) {
                (0, _) => {
                    Some(Type { is_exact: !ty.is_reference() || ty.is_const(), ..own.bare() })
                }
                (1, Form::Pointer(to)) => {
                    Some(if ty.decorations[0] == "const" { to.bare() } else { to.clone() })
                }
                _ => None,
            }
        });
        let ExprKind::Apply { callee, .. } = &pattern.kind else {
            own.and_then(|own| self.attempt(|it| it.deduce(pattern, &Object::Type(own), env)));
            return Ok(argument);
        };
        let is_match = own
            .and_then(|own| self.attempt(|it| it.deduce(pattern, &Object::Type(own.bare()), env)));
        let is_users = !self.cpp.index.declarations(callee.last_name()).is_empty();
        match (callee.last_name(), is_match) {
            (_, Some(true)) => Ok(argument),
            (_, Some(false)) => Err(not_followed("this argument's conversion", &pattern.span)),
            _ if is_users => Err(not_followed("this argument's conversion", &pattern.span)),
            // A tiled copy or MMA derives from its atom.
            ("Copy_Atom", _) => Ok(Object::Value(self.value(&argument)?.to::<CopyAtom>()?.into())),
            ("MMA_Atom", _) => Ok(Object::Value(self.value(&argument)?.to::<MmaAtom>()?.into())),
            ("TiledCopy", _) => Ok(Object::Value(self.value(&argument)?.to::<TiledCopy>()?.into())),
            ("TiledMMA", _) => Ok(Object::Value(self.value(&argument)?.to::<TiledMma>()?.into())),
            (
                "Tensor" | "Layout" | "ComposedLayout" | "Swizzle" | "Shape" | "Stride" | "tuple"
                | "ThrCopy" | "ThrMMA",
                _,
            ) => self.value(&argument).map(Object::Value),
            _ => Err(not_followed("this argument's conversion", &pattern.span)),
        }
    }

    /// Follows the branches of a body to the first `return`.
    fn returned(&mut self, body: ScopeId) -> Result<Option<Object>> {
        let block = self.cpp.block(body);
        self.work.spend(block.items.len())?;
        for item in block.items.iter().filter(|item| may_return(item)) {
            match &item.kind {
                Kind::Return(tokens) if tokens.is_empty() => {
                    return Ok(Some(Object::Value(Value::Nothing)));
                }
                Kind::Return(tokens) => return self.evaluate(tokens, body).map(Some),
                Kind::Branch { arms, .. } => {
                    let arm = self.arm_taken(body, item)?.ok_or_else(|| {
                        not_followed("a loop or a `switch` that returns", &item.span)
                    })?;
                    let taken = arms.get(arm).map(|arm| self.cpp.inner(body, Role::Body, arm));
                    if let Some(value) = taken
                        .map(|taken| self.deeper(|it| it.returned(taken)))
                        .transpose()?
                        .flatten()
                    {
                        return Ok(Some(value));
                    }
                }
                _ => {
                    return Err(not_followed(
                        format!("`{}`, which may return", item.span.excerpt()),
                        &item.span,
                    ));
                }
            }
        }
        Ok(None)
    }
}

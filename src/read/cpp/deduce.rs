//! Matching a type against a pattern that holds a template's parameters.

use super::ast::{Expr, ExprKind};
use super::expression::is_lookalike;
use super::items::Kind;
use super::object::{Form, Maker, Object, Type, have_one_type, is_auto};
use super::scope::Env;
use super::{Reader, not_followed};
use crate::library::{Value, registry};
use crate::source::Result;

impl Reader<'_> {
    /// As [`Self::deduce`], but the argument of an `auto` parameter must match in its type too.
    pub(super) fn deduce_argument(
        &mut self,
        pattern: &Expr,
        given: &Object,
        is_of_auto: bool,
        env: Env,
    ) -> Result<bool> {
        let scope = self.cpp.scope(env.scope);
        let takes_any = matches!(&pattern.kind, ExprKind::Name(name)
            if scope.block.named(name).iter().any(|it| is_auto(it) && !scope.has_value(it)));
        let is_match = self.deduce(pattern, given, env)?;
        if !is_match || !is_of_auto || takes_any {
            return Ok(is_match);
        }
        have_one_type(&self.eval(pattern, env)?, given).map_err(|error| error.at(&pattern.span))
    }

    /// Whether `given` matches. The parameters of `env`'s scope that have no value yet get one.
    pub(super) fn deduce(&mut self, pattern: &Expr, given: &Object, env: Env) -> Result<bool> {
        let parameters = self.cpp.block(env.scope);
        let cannot =
            || not_followed(format!("the pattern `{}`", pattern.span.excerpt()), &pattern.span);
        self.work.spend(parameters.items.len())?;
        if !parameters.items.iter().any(|it| pattern.mentions(&it.name)) {
            let wanted = self.eval(pattern, env)?;
            return self.is_same(&wanted, given).map_err(|error| error.at(&pattern.span));
        }
        let (ty, parts) = match (&pattern.kind, given) {
            (ExprKind::Name(name), _) => {
                let parameter = parameters.named(name).first().ok_or_else(cannot)?;
                if self.cpp.scope(env.scope).has_value(parameter) {
                    let earlier = self.force(env.scope, parameter)?;
                    return self.is_same(&earlier, given);
                }
                let value = match &parameter.kind {
                    Kind::Variable { ty, .. }
                        if let Some(ty) = self.declared_type(ty, env.scope)? =>
                    {
                        self.convert(Ok(given.clone()), &ty, env)
                    }
                    _ => Ok(given.clone()),
                };
                self.cpp.scope_mut(env.scope).set(parameter, value);
                return Ok(true);
            }
            (_, Object::Type(ty))
                if !ty.is_exact
                    || matches!(
                        *ty.form,
                        Form::Foreign(_) | Form::Trait(_) | Form::Array { .. }
                    ) =>
            {
                return Err(cannot());
            }
            (ExprKind::Decorated(decoration, inner), Object::Type(ty)) => {
                let rest = match (*decoration, &*ty.form) {
                    ("&" | "&&", _) if ty.reference == *decoration => {
                        Type { reference: "", ..ty.clone() }
                    }
                    ("const", _) if ty.is_const && ty.reference.is_empty() => ty.bare(),
                    ("*", Form::Pointer(to)) if !ty.is_const && ty.reference.is_empty() => {
                        to.clone()
                    }
                    ("...", _) => return Err(cannot()),
                    _ => return Ok(false),
                };
                return self.deduce(inner, &Object::Type(rest), env);
            }
            (
                ExprKind::Apply { callee, templates: Some(parts), arguments: None },
                Object::Type(ty),
            ) => {
                let is_users = !self.cpp.index.declarations(callee.last_name()).is_empty();
                let own = match (&callee.kind, &*ty.form) {
                    (ExprKind::Name(name), form) if let Some(found) = self.find(name, env)? => {
                        let Kind::Struct(_) = found.item.kind else { return Err(cannot()) };
                        let &Form::Struct(id) = form else { return Ok(false) };
                        let is_named =
                            self.cpp.scope(id).item.as_ref().is_some_and(|item| item.name == *name);
                        if is_named && self.cpp.origin_of(id).1 != found.scope {
                            return Err(cannot());
                        }
                        is_named.then(|| self.arguments_of(id)).transpose()?
                    }
                    (ExprKind::Member { .. } | ExprKind::Global(_), _) if is_users => {
                        return Err(cannot());
                    }
                    (_, Form::Cute(cute))
                        if cute.maker == Maker::Lookalike || is_lookalike(callee) =>
                    {
                        return Err(cannot());
                    }
                    (_, Form::Cute(cute)) => {
                        parts_of(&cute.value, callee.last_name()).ok_or_else(cannot)?
                    }
                    _ => parts_of(&Value::Nothing, callee.last_name()).ok_or_else(cannot)?,
                };
                let Some(own) = own else { return Ok(false) };
                if own.len() != parts.len() {
                    return Err(cannot());
                }
                (ty, parts.iter().zip(own))
            }
            _ => return Err(cannot()),
        };
        let autos = if let Form::Struct(id) = *ty.form { self.autos_of(id) } else { Vec::new() };
        for (position, (part, own)) in parts.enumerate() {
            let is_of_auto = autos.get(position) == Some(&true);
            if !self.deeper(|it| it.deduce_argument(part, &own, is_of_auto, env))? {
                return Ok(false);
            }
        }
        Ok(!ty.is_const && ty.reference.is_empty())
    }
}

/// The template arguments of a value, if it is made by `template`. The outer `None` says that this
/// cannot be told.
fn parts_of(value: &Value, template: &str) -> Option<Option<Vec<Object>>> {
    let types = |values: Vec<Value>| {
        values
            .into_iter()
            .map(|it| Object::Value(it).to_type().map(Object::Type).ok())
            .collect::<Option<_>>()
    };
    Some(match (registry::find(template)?.name(), value) {
        ("Int", Value::Int(int)) if int.is_static() => Some(vec![Object::Value(value.clone())]),
        ("Shape", Value::Tuple(items)) => Some(types(items.clone())?),
        ("Layout", Value::Layout(layout)) if let Some(plain) = layout.as_plain() => {
            Some(types(vec![plain.shape().into(), plain.stride().into()])?)
        }
        ("Tensor", Value::Tensor(tensor)) => {
            Some(types(vec![Value::Null, tensor.layout.clone().into()])?)
        }
        ("Int" | "Shape" | "Layout" | "Tensor", _) => None,
        _ => return None,
    })
}

//! What a name means: the user's declaration, a `-D`, something built in, or a member of a value.

use super::invoke::Operands;
use super::scope::Env;
use super::{Result, Session, Value, members, registry};
use crate::source::{Diagnostic, Span};
use crate::syntax::{Declared, Dialect, Expr, ExprKind, ItemKind};

/// A member of one of these is a name of its own: Python assigns to it, or `-D` gives it.
const DOTTED_NAMES: &[&str] = &["self", "threadIdx", "blockIdx", "blockDim", "gridDim"];

impl Session {
    /// The value of `callee` with the operands that follow it.
    pub(super) fn resolve(
        &mut self,
        callee: &Expr,
        operands: Operands,
        span: &Span,
        env: Env,
    ) -> Result<Value> {
        match &callee.kind {
            ExprKind::Name(name) => {
                self.named(name, operands, span, env).map_err(|error| error.at(&callee.span))
            }
            ExprKind::Member { of, name } if DOTTED_NAMES.contains(&last_name(of)) => {
                self.named(&format!("{}.{name}", last_name(of)), operands, span, env)
            }
            // pycute keeps its functions in modules that are named like them.
            ExprKind::Member { of, name }
                if of.span.text() == "pycute.layout" || of.span.text() == "pycute.swizzle" =>
            {
                self.qualified("", name, operands, span, env)
            }
            ExprKind::Member { of, name } => match self.eval(of, env)? {
                Value::Namespace(prefix) => self.qualified(&prefix, name, operands, span, env),
                Value::Scope(id) => match self.find_member(self.end_of(id), name) {
                    Some(found) => {
                        self.used_scopes.push(id);
                        self.use_item(found, operands, span, env)
                    }
                    None if registry::namespace("", last_name(of)).is_some() => {
                        self.qualified("", name, operands, span, env)
                    }
                    None => match self.find_nested(self.end_of(id), name)? {
                        Some(found) => self.use_item(found, operands, span, env),
                        None => Err(self
                            .unknown_name(self.end_of(id), name)
                            .note(format!("it is no member of {}", of.span.excerpt()))),
                    },
                },
                value => self.member(value, &of.span, name, operands, span, env),
            },
            _ => {
                let value = self.eval(callee, env)?;
                self.apply(value, operands.arguments.unwrap_or_default(), span, env)
            }
        }
    }

    fn named(&mut self, name: &str, operands: Operands, span: &Span, env: Env) -> Result<Value> {
        if let Some(found) =
            self.find(env, name).filter(|&found| !self.yields_to_builtin(found, name, &operands))
        {
            match self.change_between(found, env, name).filter(|_| !self.survives_changes(found)) {
                None => return self.use_item(found, operands, span, env),
                Some(_) if self.macros.given_value(name).is_some() => {}
                Some(change) => {
                    let place = change.place();
                    return Err(Diagnostic::new(format!(
                        "`{name}` is changed at {place}, by code that cute-viz does not run"
                    ))
                    .help(format!("give it a value with -D {name}=VALUE")));
                }
            }
        }
        if let Some(given) = self.macros.given_value(name) {
            let value = self.given(&given?, env)?;
            return self.apply(value, operands.arguments.unwrap_or_default(), span, env);
        }
        self.qualified("", name, operands, span, env)
    }

    /// Whether the value stands whatever is assigned through its name, as a tensor's layout does.
    fn survives_changes(&mut self, found: Env) -> bool {
        let is_variable = matches!(
            self.block(found).items()[found.position].kind,
            ItemKind::Binding { template: None, declared, .. } if declared != Declared::Type
        );
        let value = is_variable.then(|| self.attempt(|it| it.own_value(found))).flatten().flatten();
        matches!(value, None | Some(Value::Tensor(_) | Value::Engine(_) | Value::Null))
    }

    /// `size<0>(x)` cannot mean a variable called `size`, and in C++ a function with the name of
    /// one of CuTe's is an overload for the file's own types.
    fn yields_to_builtin(&self, found: Env, name: &str, operands: &Operands) -> bool {
        let is_cutes = || registry::find(name).is_some_and(|function| function.name() == name);
        match self.scope(found.scope).block.items()[found.position].kind {
            ItemKind::Binding { template: None, .. } => operands.templates.is_some() && is_cutes(),
            ItemKind::Function { .. } => {
                self.dialect == Dialect::Cpp && operands.arguments.is_some() && is_cutes()
            }
            _ => false,
        }
    }

    /// A built-in name under `prefix`, or else one that the user's namespaces hold.
    fn qualified(
        &mut self,
        prefix: &str,
        name: &str,
        operands: Operands,
        span: &Span,
        env: Env,
    ) -> Result<Value> {
        if let Some(prefix) = registry::namespace(prefix, name) {
            return Ok(Value::Namespace(prefix));
        }
        let full_name = format!("{prefix}{name}");
        // A function's name with nothing after it, such as `tile`, must mean a variable.
        let is_bare = operands.templates.is_none() && operands.arguments.is_none();
        let is_variable =
            is_bare && registry::find(&full_name).is_some_and(|function| !function.is_type());
        if !is_variable && let Some(result) = self.builtin(&full_name, &operands, span, env) {
            return result.map_err(|error| error.at(span));
        }
        match self.find_nested(env, name)? {
            Some(found) => self.use_item(found, operands, span, env),
            None => Err(self.unknown_name(env, &full_name)),
        }
    }

    /// `value::name` or `value.name(...)`. A method is the function of that name, with the value
    /// first.
    fn member(
        &mut self,
        value: Value,
        receiver: &Span,
        name: &str,
        operands: Operands,
        span: &Span,
        env: Env,
    ) -> Result<Value> {
        if let Some(member) = members::member(&value, name, env.ints) {
            return self.apply(member?, operands.arguments.unwrap_or_default(), span, env);
        }
        let kind = value.kind();
        let found = registry::find(name).filter(|function| !function.is_type());
        found
            .and_then(|_| self.builtin(name, &operands.with_receiver(value, receiver), span, env))
            .unwrap_or_else(|| {
                let error = Diagnostic::new(format!("{kind} has no member `{name}`"));
                let meant =
                    self.wants_advice.then(|| crate::source::nearest(name, registry::names()));
                Err(match meant.flatten() {
                    Some(meant) => error.help(format!("did you mean `{meant}`?")),
                    None => error,
                })
            })
    }
}

pub(super) fn last_name(expr: &Expr) -> &str {
    match &expr.kind {
        ExprKind::Name(name) | ExprKind::Member { name, .. } => name,
        _ => "",
    }
}

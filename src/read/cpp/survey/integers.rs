//! How an integer that has no one value depends on the thread.

use std::rc::Rc;

use super::Walker;
use crate::read::by_thread::ByThread;
use crate::read::cpp::ast::{Expr, ExprKind};
use crate::read::cpp::inputs::{Input, initialiser};
use crate::read::cpp::items::{Init, Kind};
use crate::read::cpp::object::{Form, Object};
use crate::read::cpp::scope::{Env, Role};
use crate::read::survey::lists;

/// These give every thread the same.
const UNIFORM: &str = "size cosize shape stride layout rank sizeof decltype";

impl Walker<'_, '_> {
    /// What `work` gives, and whether that is only one thread's, one block's or one round's, by `-D`.
    pub(super) fn sampling<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let before = self.reader.cpp.varying.uses;
        (work(self), self.reader.cpp.varying.uses != before)
    }

    pub(super) fn fixed(&mut self, expr: &Expr, env: Env) -> Option<i64> {
        let (number, is_sample) = self.sampling(|own| {
            own.reader.attempt(|it| {
                let object = it.eval(expr, env)?;
                it.number(&object)
            })
        });
        number.filter(|_| !is_sample)?.value.try_into().ok()
    }

    /// What a variable was last given, or what was passed for a parameter; and whether its value
    /// may be another, since it is changed or is only a part of that.
    pub(super) fn definition(&mut self, name: &str, env: Env) -> Option<(Expr, Env, bool)> {
        let found = self.reader.attempt(|it| it.find(name, env))??;
        let is_changed = self.reader.change_of(&found, env).is_some()
            || matches!(found.item.kind, Kind::Variable { init: Init::Part(..), .. });
        if let Some((expr, env)) = self.passed.get(&(found.scope, Rc::as_ptr(&found.item))) {
            return Some((expr.clone(), *env, is_changed));
        }
        let tokens = initialiser(&found.item)?;
        Some((
            self.reader.attempt(|it| it.parse(tokens))?,
            Env::of(tokens, found.scope),
            is_changed,
        ))
    }

    /// Each variable is traced once. One that is met again on its own way adds nothing.
    fn of_name(&mut self, name: &str, env: Env) -> ByThread {
        let found = match self.reader.quietly(|it| it.find(name, env)) {
            Ok(Some(found)) => found,
            Ok(None) => return ByThread::Unseen,
            Err(_) => return ByThread::Lost,
        };
        let is_changed = self.reader.change_of(&found, env).is_some();
        let key = (found.scope, Rc::as_ptr(&found.item), is_changed);
        if let Some(known) = self.traced.get(&key) {
            return known.clone();
        }
        self.traced.insert(key, ByThread::Unseen);
        let mut own = match (self.definition(name, env), initialiser(&found.item)) {
            (Some((value, env, false)), _) => self.trace(&value, env),
            (Some((value, env, true)), _) => ByThread::mixed([&self.trace(&value, env)]),
            (None, Some(tokens)) => {
                self.of_input(&Input { tokens: tokens.clone(), scope: found.scope })
            }
            (None, None) => ByThread::Unseen,
        };
        // An array has no value that could change, but its elements do.
        let is_array =
            matches!(&found.item.kind, Kind::Variable { ty, .. } if !ty.extents.is_empty());
        // What is done to shared memory is followed, or listed as unknown.
        let is_own = !self.shared_names.contains(name);
        if is_changed || (is_array && is_own) {
            // A parameter's changes are in the body, which is the scope before its own.
            let inner = self.reader.cpp.enclosing(env.scope).take_while(|it| *it != found.scope);
            let is_parameter = self.reader.cpp.scope(found.scope).role == Role::Parameters;
            let scope = inner.last().filter(|_| is_parameter).unwrap_or(found.scope);
            let inputs = self.reader.changes_of(&found.item, scope, is_own).concat();
            if self.reader.work.is_exhausted() || inputs.iter().any(|it| self.of_input(it).varies())
            {
                own = ByThread::Lost;
            }
        }
        self.traced.insert(key, own.clone());
        own
    }

    /// What does not parse is judged by its names.
    fn of_input(&mut self, input: &Input) -> ByThread {
        if let Some(expr) = self.reader.attempt(|it| it.parse(&input.tokens)) {
            return self.trace(&expr, input.env());
        }
        let varies = input.names().into_iter().any(|(name, env)| {
            name == "threadIdx"
                || self.reader.reads_thread(&name)
                || self.of_name(&name, env).varies()
        });
        if varies { ByThread::Lost } else { ByThread::Unseen }
    }

    /// The operand of a conversion.
    pub(super) fn converted<'e>(&mut self, expr: &'e Expr, env: Env) -> Option<&'e Expr> {
        let ExprKind::Apply { callee, arguments: Some(arguments), .. } = &expr.kind else {
            return None;
        };
        let [only] = &arguments[..] else { return None };
        let is_integer =
            |it: Object| matches!(it, Object::Type(ty) if matches!(*ty.form, Form::Int(_)));
        (callee.last_name() == "static_cast"
            || self.reader.attempt(|it| it.eval(callee, env)).is_some_and(is_integer))
        .then_some(&only.value)
    }

    /// For the index of a slice. A name with one value may have it from `-D`, for all threads.
    pub(super) fn keeps_lanes(&mut self, index: &Expr, env: Env) -> bool {
        self.traced.clear();
        match self.by_thread(index, env) {
            ByThread::Fixed(_) => matches!(index.kind, ExprKind::Name(_)),
            other => other.keeps_lanes(),
        }
    }

    /// Whether the lanes of a warp may have different values of it, or of anything that it is made from.
    pub(super) fn varies(&mut self, expr: &Expr, env: Env) -> bool {
        self.traced.clear();
        self.trace(expr, env).varies()
    }

    fn by_thread(&mut self, expr: &Expr, env: Env) -> ByThread {
        match self.trace(expr, env) {
            ByThread::Unseen => self.fixed(expr, env).map_or(ByThread::Unseen, ByThread::Fixed),
            seen => seen,
        }
    }

    fn trace(&mut self, expr: &Expr, env: Env) -> ByThread {
        if self.reader.work.descend().is_err() {
            return ByThread::Lost;
        }
        let found = match &expr.kind {
            ExprKind::Member { of, name } if of.last_name() == "threadIdx" => {
                ByThread::of_axis(usize::from(name != "x"))
            }
            ExprKind::Name(name) => self.of_name(name, env),
            ExprKind::Chain(first, rest) => {
                let first = self.by_thread(first, env);
                rest.iter().fold(first, |left, (operator, right)| {
                    left.combined(operator, &self.by_thread(right, env))
                })
            }
            _ if let Some(operand) = self.converted(expr, env) => self.trace(operand, env),
            ExprKind::Apply { callee, .. } if lists(UNIFORM, callee.last_name()) => {
                ByThread::Unseen
            }
            ExprKind::Apply { callee, arguments: Some(arguments), .. }
                if let ("__shfl_sync", [_, _, lane]) = (callee.last_name(), &arguments[..]) =>
            {
                ByThread::mixed([&self.trace(&lane.value, env)])
            }
            ExprKind::Apply { callee, .. } if callee.last_name() == "canonical_lane_idx" => {
                ByThread::lane()
            }
            ExprKind::Apply { callee, arguments: Some(_), .. }
                if self.reader.reads_thread(callee.last_name()) =>
            {
                ByThread::Lost
            }
            _ => {
                let parts: Vec<_> = expr.children().iter().map(|it| self.trace(it, env)).collect();
                ByThread::mixed(&parts)
            }
        };
        self.reader.work.ascend();
        found
    }
}

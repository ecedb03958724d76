//! How an integer that has no one value depends on the thread.

use std::rc::Rc;

use super::Walker;
use crate::read::by_thread::ByThread;
use crate::read::cpp::ast::{Expr, ExprKind};
use crate::read::cpp::inputs::{initialiser, names};
use crate::read::cpp::items::{Init, Kind};
use crate::read::cpp::object::{Form, Object};
use crate::read::cpp::scope::Env;
use crate::read::survey::lists;

/// These give every thread the same.
const UNIFORM: &str = "size cosize shape stride layout rank sizeof decltype __shfl_sync";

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

    /// Lost if anything that differs within a warp goes into a change of the variable, or with
    /// `is_unread` into its initialiser.
    fn by_inputs(&mut self, name: &str, env: Env, is_unread: bool) -> ByThread {
        let found = self.reader.attempt(|it| it.find(name, env)).flatten();
        let Some(found) = found.filter(|_| self.searched.iter().all(|it| it != name)) else {
            return ByThread::Unseen;
        };
        let first = initialiser(&found.item).filter(|_| is_unread);
        let mut inputs: Vec<_> = first.into_iter().flat_map(names).collect();
        if let Some(change) = self.reader.change_of(&found, env) {
            // A parameter's changes are in the body, which is the scope before its own.
            let inner = self.reader.cpp.enclosing(env.scope).take_while(|it| *it != found.scope);
            // What a call does to shared memory is followed, or listed as unknown.
            let lent = (!self.shared_names.contains(name)).then_some(&change);
            for scope in inner.last().into_iter().chain([found.scope]) {
                inputs.extend(self.reader.changes_of(name, scope, lent).concat());
            }
        }
        self.searched.push(name.to_owned());
        let varies = inputs.into_iter().any(|name| {
            let is_thread = name == "threadIdx" || self.reader.reads_thread(&name);
            let expr = Expr { kind: ExprKind::Name(name), span: found.item.span.clone() };
            is_thread || self.varies(&expr, env)
        });
        self.searched.pop();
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
        match self.by_thread(index, env) {
            ByThread::Fixed(_) => matches!(index.kind, ExprKind::Name(_)),
            other => other.keeps_lanes(),
        }
    }

    /// Whether the lanes of a warp may have different values of it, or of anything that it is made from.
    pub(super) fn varies(&mut self, expr: &Expr, env: Env) -> bool {
        self.traced(expr, env).varies()
    }

    fn by_thread(&mut self, expr: &Expr, env: Env) -> ByThread {
        match self.traced(expr, env) {
            ByThread::Unseen => self.fixed(expr, env).map_or(ByThread::Unseen, ByThread::Fixed),
            seen => seen,
        }
    }

    fn traced(&mut self, expr: &Expr, env: Env) -> ByThread {
        if self.reader.work.descend().is_err() {
            return ByThread::Lost;
        }
        let found = match &expr.kind {
            ExprKind::Member { of, name } if of.last_name() == "threadIdx" => {
                ByThread::of_axis(usize::from(name != "x"))
            }
            ExprKind::Name(name) => match self.definition(name, env) {
                Some((value, env, false)) => self.traced(&value, env),
                Some((value, own, true)) => {
                    ByThread::mixed([&self.traced(&value, own), &self.by_inputs(name, env, false)])
                }
                None => self.by_inputs(name, env, true),
            },
            ExprKind::Chain(first, rest) => {
                let first = self.by_thread(first, env);
                rest.iter().fold(first, |left, (operator, right)| {
                    left.combined(operator, &self.by_thread(right, env))
                })
            }
            _ if let Some(operand) = self.converted(expr, env) => self.traced(operand, env),
            ExprKind::Apply { callee, .. } if lists(UNIFORM, callee.last_name()) => {
                ByThread::Unseen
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
                let parts: Vec<_> = expr.children().iter().map(|it| self.traced(it, env)).collect();
                ByThread::mixed(&parts)
            }
        };
        self.reader.work.ascend();
        found
    }
}

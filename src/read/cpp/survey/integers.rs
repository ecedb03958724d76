//! What is known of an integer that has no one value: how it depends on the thread, and what
//! divides it.

use std::rc::Rc;

use super::{Origin, Walker};
use crate::algebra::Int;
use crate::atoms::Pointer;
use crate::library::Value;
use crate::read::by_thread::ByThread;
use crate::read::cpp::ast::{Expr, ExprKind};
use crate::read::cpp::items::{Init, Kind};
use crate::read::cpp::lookup::Found;
use crate::read::cpp::object::{Form, Object};
use crate::read::cpp::scope::{Env, ScopeId};
use crate::read::survey::lists;
use crate::source::Span;

/// A pointer that is moved by multiples of this keeps every alignment that a lane or TMA needs.
const STAGE_BITS: i64 = 8 * 128;

const ASSIGNMENTS: &str = "= += -= *= /= %= ^= |= &=";

fn gcd(left: i64, right: i64) -> i64 {
    Int::fixed(left % STAGE_BITS).gcd(Int::fixed(right % STAGE_BITS)).value()
}

impl Walker<'_, '_> {
    fn fixed(&mut self, expr: &Expr, env: Env) -> Option<i64> {
        let number = self.reader.attempt(|it| {
            let object = it.eval(expr, env)?;
            it.number(&object)
        });
        number?.value.try_into().ok()
    }

    /// What a variable was last given, or what was passed for a parameter; and whether its value
    /// may be another, since it is changed or is only a part of that.
    fn definition(&mut self, name: &str, env: Env) -> Option<(Expr, Env, bool)> {
        let found = self.reader.attempt(|it| it.find(name, env))??;
        let is_changed = self.reader.change_of(&found, env).is_some()
            || matches!(found.item.kind, Kind::Variable { init: Init::Part(..), .. });
        if let Some((expr, env)) = self.passed.get(&(found.scope, Rc::as_ptr(&found.item))) {
            return Some((expr.clone(), *env, is_changed));
        }
        let (Kind::Variable {
            init: Init::Value(tokens) | Init::Arguments(tokens) | Init::Part(tokens, _),
            ..
        }
        | Kind::Assignment(tokens)) = &found.item.kind
        else {
            return None;
        };
        Some((
            self.reader.attempt(|it| it.parse(tokens))?,
            Env::of(tokens, found.scope),
            is_changed,
        ))
    }

    /// The names on the right of each assignment to this one, in a scope and those inside it.
    pub(super) fn assigned(&self, name: &str, scope: ScopeId) -> Vec<Vec<String>> {
        let mut all = Vec::new();
        for item in &self.reader.cpp.scope(scope).block.items {
            let tokens = item.tokens.all();
            // After a type, it is declared; after `*` or `.`, something else is changed.
            let is_other = |at: usize| {
                at.checked_sub(1).is_some_and(|before| match tokens[before].name() {
                    Some(word) => !lists("else do return", word),
                    None => lists("> & && * . ->", tokens[before].text()),
                })
            };
            for (at, pair) in tokens.windows(2).enumerate() {
                if pair[0].name() == Some(name)
                    && !is_other(at)
                    && lists(ASSIGNMENTS, pair[1].text())
                {
                    let right = tokens[at + 2..].iter().take_while(|it| it.text() != ";");
                    all.push(right.filter_map(|it| it.name().map(str::to_owned)).collect());
                }
            }
        }
        all
    }

    /// Lost if anything that differs within a warp is assigned to the variable.
    fn by_assignments(&mut self, name: &str, env: Env) -> ByThread {
        let found = self.reader.attempt(|it| it.find(name, env)).flatten();
        let Some(found) = found.filter(|it| self.reader.change_of(it, env).is_some()) else {
            return ByThread::Unseen;
        };
        if self.searched.iter().any(|it| it == name) {
            return ByThread::Unseen;
        }
        // A parameter's assignments are in the body, which is the scope before its own.
        let inner = self.reader.cpp.enclosing(env.scope).take_while(|it| *it != found.scope).last();
        let names: Vec<_> = inner
            .into_iter()
            .chain([found.scope])
            .flat_map(|it| self.assigned(name, it))
            .flatten()
            .collect();
        self.searched.push(name.to_owned());
        let varies = names.into_iter().any(|name| {
            let is_thread = name == "threadIdx";
            let expr = Expr { kind: ExprKind::Name(name), span: found.item.span.clone() };
            is_thread || self.by_thread(&expr, env).varies()
        });
        self.searched.pop();
        if varies { ByThread::Lost } else { ByThread::Unseen }
    }

    fn reads_thread(&self, function: &str) -> bool {
        let all = self.reader.cpp.index.declarations(function);
        all.iter().any(|it| matches!(it.kind, Kind::Function(_)) && it.tokens.mentions("threadIdx"))
    }

    /// The operand of a conversion.
    fn converted<'e>(&mut self, expr: &'e Expr, env: Env) -> Option<&'e Expr> {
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

    pub(super) fn by_thread(&mut self, expr: &Expr, env: Env) -> ByThread {
        if self.reader.work.descend().is_err() {
            return ByThread::Lost;
        }
        let mut found = match &expr.kind {
            ExprKind::Member { of, name } if of.last_name() == "threadIdx" => {
                ByThread::of_axis(usize::from(name != "x"))
            }
            ExprKind::Name(name) => match self.definition(name, env) {
                Some((value, env, false)) => self.by_thread(&value, env),
                Some((value, own, true)) => {
                    ByThread::mixed([&self.by_thread(&value, own), &self.by_assignments(name, env)])
                }
                None => self.by_assignments(name, env),
            },
            ExprKind::Chain(first, rest) => {
                let first = self.by_thread(first, env);
                rest.iter().fold(first, |left, (operator, right)| {
                    left.combined(operator, &self.by_thread(right, env))
                })
            }
            _ if let Some(operand) = self.converted(expr, env) => self.by_thread(operand, env),
            // These give every thread the same.
            ExprKind::Apply { callee, .. }
                if lists(
                    "size cosize shape stride rank sizeof decltype __shfl_sync",
                    callee.last_name(),
                ) =>
            {
                ByThread::Unseen
            }
            ExprKind::Apply { callee, .. } if callee.last_name() == "canonical_lane_idx" => {
                ByThread::lane()
            }
            ExprKind::Apply { callee, .. } if self.reads_thread(callee.last_name()) => {
                ByThread::Lost
            }
            _ => {
                let parts: Vec<_> =
                    expr.children().iter().map(|it| self.by_thread(it, env)).collect();
                ByThread::mixed(&parts)
            }
        };
        if matches!(found, ByThread::Unseen) {
            found = self.fixed(expr, env).map_or(found, ByThread::Fixed);
        }
        self.reader.work.ascend();
        found
    }

    fn pointer(&mut self, object: &Object) -> Option<Pointer> {
        match self.reader.attempt(|it| it.value(object))? {
            Value::Tensor(tensor) => tensor.engine.as_pointer().cloned(),
            Value::Engine(engine) => engine.as_pointer().cloned(),
            _ => None,
        }
    }

    pub(super) fn pointer_of(&mut self, expr: &Expr, env: Env) -> Option<Pointer> {
        let object = self.reader.attempt(|it| it.eval(expr, env))?;
        self.pointer(&object)
    }

    /// A number that divides the integer, up to multiples of [`STAGE_BITS`].
    fn divisor(&mut self, expr: &Expr, env: Env) -> i64 {
        if let Some(value) = self.fixed(expr, env) {
            return value % STAGE_BITS;
        } else if self.reader.work.descend().is_err() {
            return 1;
        }
        let divisor = match &expr.kind {
            ExprKind::Name(name) if let Some((value, env, false)) = self.definition(name, env) => {
                self.divisor(&value, env)
            }
            ExprKind::Unary("-" | "+", operand) => self.divisor(operand, env),
            ExprKind::Choice(parts) => {
                gcd(self.divisor(&parts[1], env), self.divisor(&parts[2], env))
            }
            ExprKind::Chain(first, rest) => {
                let first = self.divisor(first, env);
                rest.iter().fold(first, |left, (operator, right)| match *operator {
                    "+" | "-" => gcd(left, self.divisor(right, env)),
                    "*" => left * self.divisor(right, env) % STAGE_BITS,
                    _ => 1,
                })
            }
            _ => self.converted(expr, env).map_or(1, |operand| self.divisor(operand, env)),
        };
        self.reader.work.ascend();
        divisor
    }

    /// A pointer that has been changed counts as aligned, which must then be seen to hold.
    /// `value` is added to it, unless it is shared memory itself. With none, the step is 1.
    pub(super) fn check_move(
        &mut self,
        span: &Span,
        (target, own): (&Expr, &Origin),
        value: Option<(&Expr, &Origin)>,
        env: Env,
    ) {
        let (start, unit) = match *own {
            Origin::Part(part) => match self.survey.pointer_of(part) {
                Some(pointer) => (0, pointer.element.bits()),
                // Its partition is listed as unknown.
                None => return,
            },
            _ => self
                .first_pointer(target, env)
                .map_or((0, 8), |it| (it.offset_bits, it.element.bits())),
        };
        let mut bits = vec![start];
        match value {
            None => bits.push(unit),
            Some((value, origin)) => {
                let (base, steps) = match &value.kind {
                    _ if !origin.is_shared() => (None, vec![value]),
                    ExprKind::Chain(first, rest) => {
                        (Some(&**first), rest.iter().map(|it| &it.1).collect())
                    }
                    _ => (Some(value), Vec::new()),
                };
                if let (Some(base), Origin::Memory(_)) = (base, own) {
                    bits.push(self.pointer_of(base, env).map_or(1, |it| it.offset_bits));
                }
                for step in steps {
                    let is_uniform = !self.by_thread(step, env).varies();
                    bits.push(if is_uniform { unit * self.divisor(step, env) } else { 1 });
                }
            }
        }
        if bits.iter().any(|it| it % STAGE_BITS != 0) {
            let why = "a shared pointer is moved, and is not seen to stay a multiple of 128 bytes that all lanes share";
            self.unknown(span, own, why);
        }
    }

    /// What the variable in `p` or `tensor.data()` is declared with.
    fn first_pointer(&mut self, target: &Expr, env: Env) -> Option<Pointer> {
        match &target.kind {
            ExprKind::Name(name) => {
                let Found { scope, item } = self.reader.attempt(|it| it.find(name, env))??;
                let object = self.reader.attempt(|it| it.force(scope, &item))?;
                self.pointer(&object)
            }
            ExprKind::Apply { callee: of, .. } | ExprKind::Member { of, .. } => {
                self.first_pointer(of, env)
            }
            _ => None,
        }
    }
}

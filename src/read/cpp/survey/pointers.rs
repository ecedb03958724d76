//! What is known of a shared pointer that has no one value: where it comes from, and whether it
//! stays aligned.

use super::{Origin, Walker};
use crate::algebra::Int;
use crate::atoms::{Place, Pointer};
use crate::library::Value;
use crate::read::cpp::ast::{Expr, ExprKind};
use crate::read::cpp::items::Kind;
use crate::read::cpp::lookup::Found;
use crate::read::cpp::object::Object;
use crate::read::cpp::scope::Env;
use crate::read::survey::{Survey, TO_PTX};
use crate::source::{Diagnostic, Result, Span};

/// A pointer that is moved by multiples of this keeps every alignment that a lane or TMA needs.
const STAGE_BITS: i64 = 8 * 128;

const MOVED: &str = "a shared pointer is moved, and is not seen to stay a multiple of 128 bytes that all lanes share";

fn gcd(left: i64, right: i64) -> i64 {
    Int::fixed(left % STAGE_BITS).gcd(Int::fixed(right % STAGE_BITS)).value()
}

impl Walker<'_, '_> {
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
                    let is_uniform = !self.varies(step, env);
                    bits.push(if is_uniform { unit * self.divisor(step, env) } else { 1 });
                }
            }
        }
        if bits.iter().any(|it| it % STAGE_BITS != 0) {
            self.unknown(span, own, MOVED);
        }
    }

    /// The tensor of a partition, if all lanes have the same one, and it lies where its value says.
    pub(super) fn shared_tensor(&mut self, expr: &Expr, env: Env) -> Result<Value> {
        let (tensor, is_sample) = self.sampling(|it| it.value(expr, env));
        let is_placed = |it: &Value| match it {
            Value::Tensor(it) => it.engine.stored().is_some_and(|it| it.place != Place::Unknown),
            _ => true,
        };
        match &tensor {
            Ok(it) if Survey::is_shared(it) == Some(false) => tensor,
            _ if self.varies(expr, env) => Err(Diagnostic::new(
                "the lanes of a warp may start this tensor at different places",
            )
            .help(TO_PTX)),
            Ok(it) if is_sample || !is_placed(it) => {
                self.lost_offset(expr, env).map_or(tensor, Err)
            }
            _ => tensor,
        }
    }

    /// An offset on the way to a value that has been left out of it, since it is not known, and that
    /// is not seen to keep the pointer aligned.
    fn lost_offset(&mut self, expr: &Expr, env: Env) -> Option<Diagnostic> {
        if let Err(why) = self.reader.work.descend() {
            return Some(why);
        }
        let parts = expr.children();
        let mut lost = match &expr.kind {
            ExprKind::Name(name) if let Some((value, env, _)) = self.definition(name, env) => {
                self.lost_offset(&value, env)
            }
            _ => parts.iter().find_map(|it| self.lost_offset(it, env)),
        };
        if lost.is_none() && matches!(expr.kind, ExprKind::Chain(..) | ExprKind::Index { .. }) {
            let pointers: Vec<_> = parts.iter().map(|it| self.pointer_of(it, env)).collect();
            let (sum, is_sample) = self.sampling(|own| own.reader.attempt(|it| it.eval(expr, env)));
            if let Some(pointer) = pointers.iter().flatten().next()
                && (sum.is_none() || is_sample)
                && (parts.iter().zip(&pointers).filter(|it| it.1.is_none())).any(|(step, _)| {
                    pointer.element.bits() * self.divisor(step, env) % STAGE_BITS != 0
                })
            {
                lost = Some(
                    self.reader
                        .eval(expr, env)
                        .err()
                        .unwrap_or_else(|| Diagnostic::new(MOVED).help(TO_PTX)),
                );
            }
        }
        self.reader.work.ascend();
        lost
    }

    /// The variable that a pointer is first taken from.
    pub(super) fn root(&mut self, expr: &Expr, env: Env) -> Option<Found> {
        self.reader.work.descend().ok()?;
        let root = match &expr.kind {
            ExprKind::Name(name) => {
                let earlier =
                    self.definition(name, env).and_then(|(it, env, _)| self.root(&it, env));
                earlier.or_else(|| self.reader.attempt(|it| it.find(name, env))?)
            }
            ExprKind::Apply { callee, arguments: Some(arguments), .. } => {
                let is_cast = matches!(callee.kind, ExprKind::Decorated(..))
                    || callee.last_name().contains("cast");
                match &arguments[..] {
                    [only] if is_cast => self.root(&only.value, env),
                    [] => self.root(callee, env),
                    _ => None,
                }
            }
            _ => expr.children().first().and_then(|it| self.root(it, env)),
        };
        self.reader.work.ascend();
        root.filter(|it| matches!(it.item.kind, Kind::Variable { .. }))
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

//! How `copy` and its kin move a thread's part.

use super::{Origin, Walker};
use crate::atoms::{CopyAtom, Side, Tensor};
use crate::read::cpp::ast::{Expr, ExprKind};
use crate::read::cpp::scope::Env;
use crate::read::cpp::threads::Thread;
use crate::read::survey::{Motion, Partitioner};
use crate::source::{Result, Span};

/// `atom.with(...)` only adds a predicate or a barrier to the atom.
fn before_with(atom: &Expr) -> &Expr {
    match &atom.kind {
        ExprKind::Apply { callee, .. }
            if let ExprKind::Member { of, name } = &callee.kind
                && name == "with" =>
        {
            of
        }
        _ => atom,
    }
}

impl Walker<'_, '_> {
    /// CuTe's `copy`, `copy_if` or `gemm`.
    pub(super) fn copy(
        &mut self,
        name: &str,
        span: &Span,
        operands: &[&Expr],
        origins: &[Origin],
        env: Env,
    ) {
        let has_atom = name != "gemm" && operands.len() > 2 + usize::from(name == "copy_if");
        for (position, origin) in origins.iter().enumerate() {
            let Origin::Part(part) = *origin else {
                self.handed(
                    span,
                    origin,
                    &format!("`{name}` is given shared memory that no partition has divided"),
                );
                continue;
            };
            let is_last = position + 1 == operands.len();
            let motion = match name {
                "copy_if" if position + 3 == operands.len() => Motion::Element,
                _ if has_atom => {
                    let atom = self
                        .reader
                        .attempt(|it| it.eval_value(before_with(operands[0]), env)?.to());
                    match atom {
                        // It does not vectorize, and the atom's call takes the widest word.
                        Some(CopyAtom { op, .. })
                            if name == "copy_if" && op.assumed_alignment_bits().is_some() =>
                        {
                            Motion::Element
                        }
                        atom => Motion::Atom(atom.map(Box::new)),
                    }
                }
                "copy_if" => Motion::Element,
                "gemm" if is_last => Motion::Handed,
                _ => Motion::Plain,
            };
            if name != "gemm"
                && operands.len() > 1
                && let Some(other) =
                    self.whole_part(operands[operands.len() - 1 - usize::from(is_last)], env)
                && let Some(width) = self.survey.assumed_width(part, &motion)
            {
                let other = self.of_first_thread(&other.0, other.1);
                self.survey.require(part, width.is_allowed_by(other));
            }
            let side = if is_last { Side::Destination } else { Side::Source };
            self.survey.moved(part, side, motion, self.written(span, origin));
        }
    }

    /// The partition that an operand is, or is a slice of.
    fn whole_part(&mut self, operand: &Expr, env: Env) -> Option<(Expr, Env)> {
        self.reader.work.descend().ok()?;
        let whole = match &operand.kind {
            ExprKind::Name(name) => {
                self.definition(name, env).and_then(|(it, env, _)| self.whole_part(&it, env))
            }
            ExprKind::Apply { callee, .. } => match Partitioner::named(callee.last_name()) {
                Some(it) => (!it.gives_fragment()).then(|| (operand.clone(), env)),
                None => self.whole_part(callee, env),
            },
            _ => None,
        };
        self.reader.work.ascend();
        whole
    }

    /// All threads' parts have one layout.
    fn of_first_thread(&mut self, part: &Expr, env: Env) -> Result<Tensor> {
        self.reader.become_thread(Some(Thread { number: 0, block: [1; 3] }));
        let value = self.value(part, env);
        self.reader.become_thread(None);
        value?.to()
    }
}

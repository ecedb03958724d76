//! What an expression is made from, and the elements of shared memory that it reads or writes.

use super::{Origin, Walker};
use crate::atoms::Side;
use crate::read::cpp::ast::{Expr, ExprKind};
use crate::read::cpp::items::Kind;
use crate::read::cpp::lookup::Found;
use crate::read::cpp::object::{Form, Object};
use crate::read::cpp::scope::Env;
use crate::read::survey::Motion;
use crate::source::Span;

impl Walker<'_, '_> {
    /// For an expression whose value is taken.
    pub(super) fn read(&mut self, expr: &Expr, env: Env) -> Origin {
        let origin = self.place(expr, env);
        self.accessed(&expr.span, origin, Side::Source)
    }

    pub(super) fn accessed(&mut self, span: &Span, origin: Origin, side: Side) -> Origin {
        let Origin::Element(of) = origin else { return origin };
        match *of {
            Origin::Part(part) => {
                self.survey.moved(part, side, Motion::Element, self.written(span, &of))
            }
            _ => self.unknown(span, &of, "shared memory is indexed directly, with no partition"),
        }
        Origin::Elsewhere
    }

    /// As [`Self::read`], but an element is not yet accessed.
    pub(super) fn place(&mut self, expr: &Expr, env: Env) -> Origin {
        if let Err(why) = self.reader.work.descend() {
            self.survey.unknown(self.written(&expr.span, &Origin::Open), "access", why);
            return Origin::Open;
        }
        let origin = self.place_by_kind(expr, env);
        self.reader.work.ascend();
        origin
    }

    fn place_by_kind(&mut self, expr: &Expr, env: Env) -> Origin {
        match &expr.kind {
            ExprKind::Name(name) | ExprKind::Global(name) => self.name(name, env),
            ExprKind::Member { of, name } => match self.place(of, env) {
                memory @ Origin::Memory(_) => match self.is_whole(expr, env) {
                    Some(true) => memory,
                    _ => element(memory),
                },
                Origin::Open | Origin::Slice(..) => self.qualified(name),
                other => other,
            },
            ExprKind::Index { of, index } => {
                let origin = self.read(index, env);
                self.handed(
                    &expr.span,
                    &origin,
                    "shared memory is indexed directly, with no partition",
                );
                let whole = self.place(of, env);
                element(self.piece(whole, &[index], false, env))
            }
            ExprKind::Unary("&", of) => match self.place(of, env) {
                Origin::Element(of) => match *of {
                    memory @ Origin::Memory(_) => memory,
                    _ => Origin::Memory(None),
                },
                other => other,
            },
            ExprKind::Unary("*", of) => match self.read(of, env) {
                memory @ Origin::Memory(_) if self.is_whole(expr, env) == Some(true) => memory,
                other => element(other),
            },
            ExprKind::Apply { callee, templates, arguments: Some(arguments) } => {
                self.call(expr, callee, (templates.as_deref(), arguments), env)
            }
            ExprKind::Apply { .. } | ExprKind::Decorated(..) => Origin::Open,
            ExprKind::Choice(parts) => {
                self.read(&parts[0], env);
                let [first, second] = [1, 2].map(|arm| self.read(&parts[arm], env));
                self.either(&expr.span, Some(first), second)
            }
            ExprKind::Change { target, value: given } => {
                let value = given.as_ref().map_or(Origin::Open, |value| self.read(value, env));
                let own = self.place(target, env);
                if matches!(own, Origin::Part(_) | Origin::Memory(_))
                    && !self.copied_whole(target, &own, env)
                {
                    let given = given.as_deref().map(|it| (it, &value));
                    self.check_move(&expr.span, (target, &own), given, env);
                }
                match (&own, &value) {
                    (Origin::Part(own), Origin::Part(new)) if own == new => {}
                    (Origin::Memory(_), Origin::Memory(_)) => {}
                    (_, Origin::Part(_)) => self.unknown(
                        &expr.span,
                        &value,
                        "a thread's part is assigned to another name",
                    ),
                    _ => {
                        self.handed(&expr.span, &value, "shared memory is assigned to another name")
                    }
                }
                self.accessed(&target.span, own, Side::Destination)
            }
            ExprKind::Chain(first, rest) => {
                let first = self.read(first, env);
                // A pointer is moved by what is added to it.
                rest.iter().fold(first, |left, (_, right)| match self.read(right, env) {
                    right if right.is_shared() && !matches!(left, Origin::Part(_)) => right,
                    _ => left,
                })
            }
            _ => {
                for child in expr.children() {
                    let origin = self.read(child, env);
                    self.handed(
                        &child.span,
                        &origin,
                        "shared memory is used in a way that is not followed",
                    );
                }
                Origin::Open
            }
        }
    }

    /// What some coordinates leave of a part. If it is no part any more, no use of it is judged.
    pub(super) fn piece(
        &mut self,
        whole: Origin,
        coordinates: &[&Expr],
        cuts_vectors: bool,
        env: Env,
    ) -> Origin {
        let Origin::Part(part) = whole else { return whole };
        let varies = coordinates.iter().any(|it| self.varies(it, env));
        if self.survey.survives_slice(part, varies, cuts_vectors) {
            whole
        } else {
            Origin::Memory(None)
        }
    }

    /// For the two sides of `=`, where a struct in shared memory is accessed. Whether it is one.
    pub(super) fn copied_whole(&mut self, expr: &Expr, origin: &Origin, env: Env) -> bool {
        let object = self.reader.attempt(|it| it.eval(expr, env));
        let is_struct =
            matches!(object, Some(Object::Stored(ty, _)) if matches!(*ty.form, Form::Struct(_)));
        if is_struct {
            self.unknown(&expr.span, origin, "a struct in shared memory is copied whole");
        }
        is_struct
    }

    /// Whether it is an array or a struct, and no single element.
    fn is_whole(&mut self, expr: &Expr, env: Env) -> Option<bool> {
        Some(match self.reader.attempt(|it| it.eval(expr, env))? {
            Object::Stored(ty, _) => matches!(*ty.form, Form::Array { .. } | Form::Struct(_)),
            _ => true,
        })
    }

    pub(super) fn name(&mut self, name: &str, env: Env) -> Origin {
        match self.reader.quietly(|it| it.find(name, env)) {
            Ok(Some(Found { scope, item })) => {
                let block = self.reader.cpp.block(scope);
                let is_assigned = matches!(item.kind, Kind::Assignment(_));
                let first = block.named(name).first().filter(|_| is_assigned).cloned();
                self.variable(&Found { scope, item: first.unwrap_or(item) })
            }
            _ if self.shared_names.contains(name) => Origin::Memory(Some(name.to_owned())),
            _ => self.qualified(name),
        }
    }

    /// For a name that is not looked up: it may be a `__shared__` variable of a namespace.
    fn qualified(&self, name: &str) -> Origin {
        let all = self.reader.cpp.index.declarations(name);
        if !all.is_empty() && all.iter().all(|it| super::is_shared_variable(it)) {
            return Origin::Memory(Some(name.to_owned()));
        }
        Origin::Open
    }

    /// What may be one or the other.
    pub(super) fn either(&mut self, span: &Span, first: Option<Origin>, second: Origin) -> Origin {
        match (first, second) {
            (None, only) => only,
            (Some(Origin::Elsewhere), Origin::Elsewhere) => Origin::Elsewhere,
            (Some(Origin::Part(first)), Origin::Part(second)) if first == second => {
                Origin::Part(first)
            }
            (Some(memory @ Origin::Memory(_)), _) | (_, memory @ Origin::Memory(_)) => memory,
            (Some(first), second) => {
                [first, second]
                    .iter()
                    .for_each(|it| self.handed(span, it, "shared memory is one of two values"));
                Origin::Open
            }
        }
    }
}

pub(super) fn element(of: Origin) -> Origin {
    match of {
        Origin::Part(_) | Origin::Memory(_) => Origin::Element(of.into()),
        other => other,
    }
}

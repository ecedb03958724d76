//! Functions that the DSL traces. There an `if` or a loop happens at run time unless it says
//! otherwise, so the integers that it sets are dynamic, as are those that a kernel is passed.

use ruff_python_ast::{Expr, Stmt};

use super::Interpreter;
use super::facts::{Facts, path_of};
use super::libraries::Library;
use super::object::{Code, Object};
use crate::algebra::{Int, MAX_NODES};
use crate::library::MAX_NESTING;
use crate::source::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Traced {
    Jit,
    Kernel,
}

fn last_name(expr: &Expr) -> Option<String> {
    path_of(expr)?.pop()
}

fn calls(expr: &Expr, name: &str) -> bool {
    expr.as_call_expr().and_then(|it| last_name(&it.func)).is_some_and(|it| it == name)
}

/// The DSL decides this by the spelling too.
fn is_at_run_time(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::If(it) => {
            let later = it.elif_else_clauses.iter().filter_map(|it| it.test.as_ref());
            !later.chain([&*it.test]).all(|test| calls(test, "const_expr"))
        }
        Stmt::While(it) => !calls(&it.test, "const_expr"),
        Stmt::For(it) => calls(&it.iter, "range"),
        _ => false,
    }
}

impl Interpreter<'_> {
    /// For a statement that has been run as Python runs it. The DSL runs each of its arms once
    /// instead, so what they do to objects is not known.
    pub(super) fn as_traced(&mut self, stmt: &Stmt) {
        let is_traced = |id: usize| {
            self.python.frames[id].code.as_ref().is_some_and(|code| code.traced.get().is_some())
        };
        if !is_at_run_time(stmt) || !self.enclosing(self.frame).any(is_traced) {
            return;
        }
        let (facts, frame) = (Facts::of(std::slice::from_ref(stmt)), self.frame);
        for name in &facts.stored {
            let Some(slot) = self.python.frames[frame].variables.get(name) else { continue };
            let object = self.dynamic(&slot.object);
            self.python.frames[frame]
                .variables
                .entry(name.clone())
                .and_modify(|it| it.object = object);
        }
        let place = self.span(stmt).place();
        let why = Diagnostic::new(format!(
            "this may be changed inside a branch or a loop, at {place}, that the DSL traces once whatever its condition"
        ));
        self.trying(true, |it| it.forget_attributes_again(&facts, &why.into()));
    }

    /// What a parameter holds when it is given `object`.
    pub(super) fn as_parameter(
        &self,
        code: &Code,
        annotation: Option<&Expr>,
        object: Object,
    ) -> Object {
        let is_integer =
            |it: &Expr| last_name(it).is_some_and(|it| matches!(&*it, "int" | "Int32" | "Int64"));
        if code.traced.get() == Some(Traced::Kernel) && annotation.is_none_or(is_integer) {
            return self.dynamic(&object);
        }
        object
    }

    fn dynamic(&self, object: &Object) -> Object {
        match object {
            Object::Int(int) => {
                Object::of_value(Int::runtime(*int).into(), Library::Dsl, self.ints())
            }
            Object::Tuple(tuple) if tuple.nodes <= MAX_NODES && tuple.nesting <= MAX_NESTING => {
                Object::tuple(tuple.items.iter().map(|it| self.dynamic(it)).collect())
            }
            other => other.clone(),
        }
    }
}

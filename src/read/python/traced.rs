//! Functions that the DSL traces. There an `if` or a loop happens at run time unless it says
//! otherwise, so the integers that it sets are dynamic, as are those that a kernel is passed.

use ruff_python_ast::{AnyParameterRef, Expr, Stmt};

use super::Interpreter;
use super::facts::{Facts, path_of};
use super::libraries::Library;
use super::object::{Code, Object};
use crate::algebra::{Int, MAX_NODES};
use crate::library::{MAX_NESTING, Value};
use crate::source::Diagnostic;

/// The annotations under which a kernel's integers stay static, and those that make them dynamic.
const STATIC_TYPES: &[&str] = &["Constexpr", "Coord", "IntTuple", "Shape", "Stride", "Tile"];
const DYNAMIC_TYPES: &[&str] =
    &["Any", "Boolean", "Int32", "Int64", "Tuple", "bool", "int", "tuple"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Traced {
    Jit,
    Kernel,
}

fn last_name(expr: &Expr) -> Option<String> {
    path_of(expr)?.pop()
}

/// The `T` of `a.T`, `T[...]`, `Optional[T]` and `T | None`.
fn outer_type(annotation: &Expr) -> Option<String> {
    match annotation {
        Expr::Subscript(it) if last_name(&it.value)? == "Optional" => outer_type(&it.slice),
        Expr::Subscript(it) => last_name(&it.value),
        Expr::BinOp(it) if it.right.is_none_literal_expr() => outer_type(&it.left),
        other => last_name(other),
    }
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
        parameter: AnyParameterRef,
        object: Object,
    ) -> Object {
        if code.traced.get() != Some(Traced::Kernel) {
            return object;
        }
        let why = || {
            let name = parameter.name();
            let message =
                format!("cute-viz does not know what the DSL makes of the integers of `{name}`");
            let error = Diagnostic::new(message).at(&self.span(parameter));
            Object::Unknown(
                error.help("annotate it Int32 or Constexpr, and give a tuple for a list").into(),
            )
        };
        let is_dynamic = match parameter.annotation().map(outer_type) {
            None => true,
            Some(Some(name)) if STATIC_TYPES.contains(&&*name) => return object,
            Some(name) => name.is_some_and(|it| DYNAMIC_TYPES.contains(&&*it)),
        };
        let may_hold_integers =
            |it: &Object| it.as_int().is_some() || self.python.items(it).is_some();
        with_leaves(&object, &|leaf| match (leaf.as_int(), self.python.items(leaf)) {
            (Some(_), _) if is_dynamic => self.dynamic(leaf),
            (Some(_), _) => why(),
            (_, Some(items)) if items.iter().any(may_hold_integers) => why(),
            _ => leaf.clone(),
        })
    }

    /// What has been chosen or decided by `operands` is dynamic if one of them is.
    pub(super) fn decided_by<'o>(
        &self,
        operands: impl IntoIterator<Item = &'o Object>,
        object: Object,
    ) -> Object {
        let is_dynamic = |it: &Object| matches!(it, Object::Value(value, Library::Dsl) if matches!(**value, Value::Int(int) if !int.is_static()));
        if operands.into_iter().any(is_dynamic) { self.dynamic(&object) } else { object }
    }

    /// A dynamic truth is a dynamic 0 or 1.
    fn dynamic(&self, object: &Object) -> Object {
        let of_int = |int| Object::of_value(Int::runtime(int).into(), Library::Dsl, self.ints());
        with_leaves(object, &|leaf| leaf.as_int().map_or_else(|| leaf.clone(), of_int))
    }
}

fn with_leaves(object: &Object, change: &dyn Fn(&Object) -> Object) -> Object {
    match object {
        Object::Tuple(tuple) if tuple.nodes <= MAX_NODES && tuple.nesting <= MAX_NESTING => {
            Object::tuple(tuple.items.iter().map(|it| with_leaves(it, change)).collect())
        }
        leaf => change(leaf),
    }
}

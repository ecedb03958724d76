//! The values of what only print notation has, and its use of a Python file's names.

use super::Reader;
use super::ast::{Expr, ExprKind};
use super::object::Object;
use super::printed_block::unfilled;
use super::scope::Env;
use super::tokens::Style;
use crate::algebra::{AnyLayout, Basis, Int, MixedBits, Offset, Stride, Swizzle};
use crate::hardware::SwizzleMode;
use crate::library::{Ints, Passed, Site, Value, WarningKind, pointers};
use crate::source::{Diagnostic, Result, Span};

impl Reader<'_> {
    pub(super) fn notation(&mut self, expr: &Expr, env: Env) -> Result<Value> {
        let span = &expr.span;
        match &expr.kind {
            &ExprKind::MixedBits { value, runtime_mask } => {
                Ok(Offset::from(MixedBits { value, runtime_mask }).into())
            }
            &ExprKind::Unknown { divisor } => self.unknown(span, divisor),
            ExprKind::Tuple(items) => items
                .iter()
                .map(|item| self.eval_value(item, env))
                .collect::<Result<_>>()
                .map(Value::Tuple),
            ExprKind::Layout(parts) => {
                let operands = self.operands(&parts[..], env)?;
                self.work.operator("Layout", operands, Site { span, ints: env.style.ints })
            }
            ExprKind::Basis { scale, mode } => basis(&self.eval_value(scale, env)?, *mode),
            ExprKind::Composition(operands) => self.composition(operands, env),
            ExprKind::Offset(offset) => self.eval_value(offset, env),
            ExprKind::Pointer(pointer, swizzle) => {
                let swizzle = swizzle
                    .as_ref()
                    .map(|swizzle| self.eval_value(swizzle, env)?.to())
                    .transpose()?;
                pointers::printed(pointer, swizzle)
            }
            ExprKind::Known(value) => Ok((**value).clone()),
            ExprKind::Rebuilt(rebuild, parts) => {
                // The DSL prints its static integers bare, whatever text they are pasted into.
                let env = Env { style: Style { ints: Ints::Static, ..env.style }, ..env };
                let parts = parts.iter().map(|part| self.eval_value(part, env));
                let value = rebuild(&parts.collect::<Result<Vec<_>>>()?);
                if let Some(warning) = value.as_ref().ok().and_then(unfilled) {
                    self.work.warn(WarningKind::Surprise, warning.at(span));
                }
                value.and_then(|value| self.work.admit(value)).map_err(|error| error.at(span))
            }
            _ => self.eval_value(expr, env),
        }
    }

    fn operands(&mut self, exprs: &[Expr], env: Env) -> Result<Vec<Passed>> {
        exprs.iter().map(|expr| Ok(Passed::new(self.eval_value(expr, env)?, &expr.span))).collect()
    }

    /// `a o b o c` from the right. An offset between two operands makes them one composed layout,
    /// as printed.
    fn composition(&mut self, exprs: &[Expr], env: Env) -> Result<Value> {
        let mut operands = self.operands(exprs, env)?;
        // Older C++ prints `S<..>` too, but with marks on its integers.
        if let ([first, offset, _], Ok(swizzle)) = (exprs, operands[0].value.to())
            && matches!(&first.kind, ExprKind::Apply { callee, .. } if callee.last_name() == "S")
            && matches!(offset.kind, ExprKind::Int(..))
        {
            self.note_unitless(swizzle, &first.span);
        }
        // A tensor that has the swizzle in its layout shows that it acts on elements.
        if let [pointer, layout] = &operands[..]
            && let (Value::Engine(_), Value::Layout(layout)) = (&pointer.value, &layout.value)
            && let Some((swizzle, ..)) = layout.as_swizzled()
        {
            self.cpp.unitless.retain(|it| *it != swizzle);
            self.cpp.kept_in_layouts.push(swizzle);
        }
        let mut inner = operands.pop().ok_or_else(|| Diagnostic::new("nothing to compose"))?;
        while let Some(outer) = operands.pop() {
            let (mut span, ints) = (outer.span.to(&inner.span), env.style.ints);
            let value = match (outer.value.to::<Offset>(), operands.last()) {
                (Ok(_), Some(_)) => {
                    let parts: Vec<_> = operands.pop().into_iter().chain([outer, inner]).collect();
                    span = parts[0].span.to(&span);
                    self.work.operator("ComposedLayout", parts, Site { span: &span, ints })
                }
                // tensor-layouts prints a layout with a base offset as `{4} ∘ L`.
                (Ok(offset), None) if matches!(exprs[0].kind, ExprKind::Offset(_)) => inner
                    .value
                    .to::<AnyLayout>()
                    .map(|layout| AnyLayout::simplified(Swizzle::NONE, offset, layout).into()),
                _ => pointers::tensor(&outer.value, &inner.value).unwrap_or_else(|| {
                    self.work.operator(
                        "composition",
                        vec![outer, inner],
                        Site { span: &span, ints },
                    )
                }),
            };
            let value =
                value.and_then(|value| self.work.admit(value)).map_err(|error| error.at(&span))?;
            inner = Passed::new(value, &span);
        }
        Ok(inner.value)
    }

    /// For a swizzle as the Python DSL prints it. A `.cute` file has only swizzles of elements.
    fn note_unitless(&mut self, swizzle: Swizzle, span: &Span) {
        if !span.source.has_extension(&["cute"]) {
            let is_new = !self.cpp.unitless.contains(&swizzle)
                && !self.cpp.kept_in_layouts.contains(&swizzle);
            self.cpp.unitless.extend(is_new.then_some(swizzle));
        } else if SwizzleMode::of(swizzle).is_some_and(|mode| mode != SwizzleMode::NONE) {
            let warning = Diagnostic::new("in a .cute file this swizzles elements, though the Python DSL's helpers mean bytes")
                .help(format!("write {swizzle} o smem_ptr[16b](unset) o L for the bytes of 16-bit elements, or {swizzle} o L"));
            self.work.warn(WarningKind::Surprise, warning.at(span));
        }
    }

    /// The value that `--unknown` gives to a `?` or an `int`.
    pub(super) fn unknown(&mut self, span: &Span, divisor: i64) -> Result<Value> {
        let seen = &mut self.cpp.unknowns_seen;
        let position = seen.iter().position(|seen| seen == span).unwrap_or(seen.len());
        let Some(&value) = self.settings.unknowns.get(position) else {
            let message = format!(
                "`{}` is a run-time integer whose value the text does not give",
                span.excerpt()
            );
            let help = format!(
                "give each unknown a value, in order, with --unknown N; this is number {}",
                position + 1
            );
            return Err(Diagnostic::new(message).at(span).help(help));
        };
        if value % divisor != 0 {
            let message = format!("--unknown {value} is not a multiple of {divisor}");
            return Err(Diagnostic::new(message).at(span).help("the values are taken in order"));
        }
        if position == seen.len() {
            seen.push(span.clone());
        }
        Ok(Int::runtime(value).into())
    }

    /// `name`, `name.member` or `name(...)`, if the name is a Python file's. Python evaluates it,
    /// unless it holds notation or this text's own names.
    pub(super) fn of_python(&mut self, expr: &Expr, env: Env) -> Option<Result<Object>> {
        if !env.is_typed() || !self.python.is_used() {
            return None;
        }
        let mut root = expr;
        while let ExprKind::Member { of: inner, .. }
        | ExprKind::Index { of: inner, .. }
        | ExprKind::Apply { callee: inner, templates: None, .. } = &root.kind
        {
            root = inner;
        }
        let is_pythons = matches!(&root.kind, ExprKind::Name(name) if self.python.binds(name));
        if !is_pythons || !self.is_free(expr, env) {
            return None;
        }
        let value = self.python.expression(&expr.span, self.work, self.settings)?;
        Some(value.map(Object::of_value))
    }

    fn is_free(&mut self, expr: &Expr, env: Env) -> bool {
        match &expr.kind {
            ExprKind::Name(name) => matches!(self.find(name, env), Ok(None)),
            ExprKind::Apply { templates: Some(_), .. }
            | ExprKind::Layout(_)
            | ExprKind::Known(_) => false,
            _ => expr.children().into_iter().all(|child| self.is_free(child, env)),
        }
    }
}

/// `scale@mode`. The path prints innermost first, so each `@` adds an outer mode.
fn basis(scale: &Value, mode: i64) -> Result<Value> {
    let inner = match scale {
        Value::Basis(stride) => *stride,
        _ => Stride::from(scale.to::<Int>()?),
    };
    let path = [vec![Value::from(Int::fixed(mode)).to()?], inner.basis.path()].concat();
    Ok(inner.along(Basis::new(&path)?).into())
}

//! The value of a syntax tree.

use super::call::Operand;
use super::invoke::Operands;
use super::resolve::last_name;
use super::scope::Env;
use super::{Result, Session, Value, operators, pointers};
use crate::algebra::{AnyLayout, Basis, Int, MAX_NODES, MixedBits, Offset, Stride, Swizzle, trace};
use crate::source::{Diagnostic, ErrorKind, Span};
use crate::syntax::{self, Argument, Dialect, Expr, ExprKind, MAX_NESTING, Tokens};

/// How many expressions may be under way at once, through bindings and templates.
const MAX_DEPTH: usize = 400;

/// In these, an integer type stands for a run-time value that the text does not give.
const TUPLE_TYPES: &[&str] =
    &["tuple", "Shape", "Stride", "Step", "Coord", "Tile", "Layout", "ComposedLayout"];

impl Session {
    pub(super) fn evaluate_tokens(&mut self, tokens: &Tokens, env: Env) -> Result<Value> {
        let expr = self.parse(tokens)?;
        self.in_dialect(tokens.dialect(), |session| session.eval(&expr, env))
    }

    fn parse(&mut self, tokens: &Tokens) -> Result<Expr> {
        self.spend(tokens.len())?;
        syntax::parse(tokens, &|name| self.is_variable(name))
            .map_err(|error| error.of_kind(ErrorKind::Syntax))
    }

    fn in_dialect<T>(&mut self, dialect: Dialect, work: impl FnOnce(&mut Session) -> T) -> T {
        let outer = std::mem::replace(&mut self.dialect, dialect);
        let value = work(self);
        self.dialect = outer;
        value
    }

    /// `arguments` are those of a `static_assert`, with their parentheses.
    pub(super) fn assertion_holds(&mut self, arguments: &Tokens, env: Env) -> Result<bool> {
        let parsed = self.parse(arguments)?;
        let condition = match &parsed.kind {
            ExprKind::Tuple(items) => items.first().unwrap_or(&parsed),
            _ => &parsed,
        };
        self.in_dialect(arguments.dialect(), |session| session.eval(condition, env))?.to()
    }

    pub(super) fn eval(&mut self, expr: &Expr, env: Env) -> Result<Value> {
        if self.depth == MAX_DEPTH {
            self.fuel = 0;
            let error = Diagnostic::new(format!(
                "definitions refer to one another more than {MAX_DEPTH} deep"
            ))
            .at(&expr.span);
            return Err(error.help(
                "look for a template that never stops recursing, or write out a value part of the \
                 way",
            ));
        }
        self.depth += 1;
        let value = self.eval_kind(expr, env);
        self.depth -= 1;
        value.and_then(|value| self.admit(value)).map_err(|error| error.at(&expr.span))
    }

    fn admit(&mut self, value: Value) -> Result<Value> {
        let nodes = value.node_count();
        if nodes > MAX_NODES || value.nesting() > MAX_NESTING {
            let message = format!(
                "this value has more than {MAX_NODES} nodes, or nests more than {MAX_NESTING} deep"
            );
            return Err(Diagnostic::new(message).help("flatten or coalesce its parts"));
        }
        self.spend(nodes)?;
        Ok(value)
    }

    fn eval_kind(&mut self, expr: &Expr, env: Env) -> Result<Value> {
        let span = &expr.span;
        match &expr.kind {
            ExprKind::Int(value) => Ok(env.ints.literal(*value).into()),
            ExprKind::Static(value) => Ok(Int::fixed(*value).into()),
            &ExprKind::MixedBits { value, runtime_mask } => {
                Ok(Offset::from(MixedBits { value, runtime_mask }).into())
            }
            &ExprKind::Unknown { divisor } => self.unknown(span, divisor),
            ExprKind::Text => Err(Diagnostic::new(format!(
                "the string {} is not a value that cute-viz can use",
                span.excerpt()
            ))),
            ExprKind::Name(_) | ExprKind::Member { .. } => {
                self.resolve(expr, Operands::default(), span, env)
            }
            ExprKind::Apply { callee, templates, arguments } => {
                self.application(callee, templates.as_deref(), arguments.as_deref(), span, env)
            }
            ExprKind::Index { of, index } => self.index(of, index, env),
            ExprKind::Tuple(items) => items
                .iter()
                .map(|item| self.eval(item, env))
                .collect::<Result<_>>()
                .map(Value::Tuple),
            ExprKind::Layout(parts) => {
                let operands = Operands::of(self.operands(&parts[..], env)?);
                self.operator("Layout", operands, span, env)
            }
            ExprKind::Basis { scale, mode } => basis(&self.eval(scale, env)?, *mode),
            ExprKind::Composition(operands) => self.composition(operands, env),
            ExprKind::Offset(offset) => self.eval(offset, env),
            ExprKind::Pointer(pointer) => {
                let swizzle = pointer
                    .swizzle
                    .as_ref()
                    .map(|swizzle| self.eval(swizzle, env)?.to())
                    .transpose()?;
                pointers::printed(pointer, swizzle)
            }
            ExprKind::PointerTo(element) => pointers::pointer_to(&self.eval(element, env)?),

            ExprKind::Unary(operator, operand) => {
                operators::unary(operator, &self.eval(operand, env)?)
            }
            ExprKind::Chain(first, rest) => self.chain(first, rest, env),
            ExprKind::Choice(parts) => self.ternary(&parts[..], env),
        }
    }

    fn operands(&mut self, exprs: &[Expr], env: Env) -> Result<Vec<Operand>> {
        exprs
            .iter()
            .map(|expr| {
                Ok(Operand { value: self.eval(expr, env)?, span: expr.span.clone(), keyword: None })
            })
            .collect()
    }

    fn chain(&mut self, first: &Expr, rest: &[(&'static str, Expr)], env: Env) -> Result<Value> {
        let python = self.dialect == Dialect::Python;
        let mut value = self.eval(first, env)?;
        // In Python's `a < b < c`, the `b` that is compared again.
        let mut compared = None;
        for (operator, operand) in rest {
            let is_logic = matches!(*operator, "&&" | "||" | "and" | "or");
            let is_comparison = syntax::COMPARISONS.contains(operator);
            let middle = compared.filter(|_| python && is_comparison);
            let decided = (is_logic || middle.is_some())
                && value.to::<bool>()? == matches!(*operator, "||" | "or");
            let right = if decided { value.clone() } else { self.eval(operand, env)? };
            // Python's `and` and `or` give one of their operands.
            value = match matches!(*operator, "and" | "or") || (python && decided) {
                true => right.clone(),
                false => {
                    operators::binary(operator, &middle.unwrap_or(value), &right, self.dialect)
                        .map_err(|error| error.at(&first.span.to(&operand.span)))?
                }
            };
            if let Value::Tuple(_) = value {
                value = self.admit(value)?;
            }
            compared = is_comparison.then_some(right);
        }
        Ok(value)
    }

    /// The arms of C++'s `?:` share one type, so a static integer stays so only beside its equal.
    fn ternary(&mut self, parts: &[Expr], env: Env) -> Result<Value> {
        let (chosen, other) = self.choice(parts, env)?;
        let Value::Int(int) = chosen else { return Ok(chosen) };
        let plain = env.ints.literal(int.value());
        if plain == int || self.dialect == Dialect::Python {
            return Ok(chosen);
        }
        let warnings = self.warnings.len();
        let other = trace::unrecorded(|| self.attempt(|it| it.eval(other, env)));
        self.warnings.truncate(warnings);
        Ok(if other.is_some_and(|other| other != chosen) { plain.into() } else { chosen })
    }

    /// The chosen value, and the other expression, which is not evaluated.
    fn choice<'a>(&mut self, parts: &'a [Expr], env: Env) -> Result<(Value, &'a Expr)> {
        let [condition, if_true, if_false] = parts else {
            return Err(Diagnostic::new("conditional_t takes a condition and two types"));
        };
        let holds =
            self.eval(condition, env)?.to::<bool>().map_err(|error| error.at(&condition.span))?;
        let (chosen, other) = if holds { (if_true, if_false) } else { (if_false, if_true) };
        Ok((self.eval(chosen, env)?, other))
    }

    fn index(&mut self, of: &Expr, index: &Expr, env: Env) -> Result<Value> {
        let (whole, index) = (self.eval(of, env)?, self.eval(index, env)?);
        let operand = |value| Operand { value, span: of.span.clone(), keyword: None };
        match (&whole, index.to::<i64>()) {
            (Value::Tuple(items), Ok(back @ ..0)) => {
                let item = items
                    .len()
                    .checked_sub(back.unsigned_abs() as usize)
                    .map(|position| items[position].clone());
                item.ok_or_else(|| Diagnostic::new(format!("there is no item {back} in {whole}")))
            }
            (Value::Tuple(_) | Value::Layout(_), _) => {
                let operands = Operands {
                    templates: Some(vec![operand(index)]),
                    arguments: Some(vec![operand(whole)]),
                };
                self.operator("get", operands, &of.span, env)
            }
            _ => self.apply(whole, vec![operand(index)], &of.span, env),
        }
    }

    /// `a o b o c` from the right. An offset between two operands makes them one composed layout,
    /// as printed.
    fn composition(&mut self, exprs: &[Expr], env: Env) -> Result<Value> {
        let mut operands = self.operands(exprs, env)?;
        let mut inner = operands.pop().ok_or_else(|| Diagnostic::new("nothing to compose"))?;
        while let Some(outer) = operands.pop() {
            let mut span = outer.span.to(&inner.span);
            let value = match (outer.value.to::<Offset>(), operands.last()) {
                (Ok(_), Some(_)) => {
                    let parts: Vec<_> = operands.pop().into_iter().chain([outer, inner]).collect();
                    span = parts[0].span.to(&span);
                    self.operator("ComposedLayout", Operands::of(parts), &span, env)
                }
                // tensor-layouts prints a layout with a base offset as `{4} ∘ L`.
                (Ok(offset), None) if matches!(exprs[0].kind, ExprKind::Offset(_)) => inner
                    .value
                    .to::<AnyLayout>()
                    .map(|layout| AnyLayout::simplified(Swizzle::NONE, offset, layout).into()),
                _ => match pointers::tensor(&outer.value, &inner.value) {
                    Some(tensor) => tensor,
                    None => {
                        self.operator("composition", Operands::of(vec![outer, inner]), &span, env)
                    }
                },
            };
            let value =
                value.and_then(|value| self.admit(value)).map_err(|error| error.at(&span))?;
            inner = Operand { value, span, keyword: None };
        }
        Ok(inner.value)
    }

    fn application(
        &mut self,
        callee: &Expr,
        templates: Option<&[Expr]>,
        arguments: Option<&[Argument]>,
        span: &Span,
        env: Env,
    ) -> Result<Value> {
        let name = last_name(callee);
        let argument = |session: &mut Session, Argument { keyword, value }: &Argument| {
            Ok(Operand {
                value: session.eval(value, env)?,
                span: value.span.clone(),
                keyword: keyword.clone(),
            })
        };
        let arguments = arguments
            .map(|list| list.iter().map(|given| argument(self, given)).collect::<Result<Vec<_>>>())
            .transpose()?;
        if let ("conditional_t" | "conditional", Some(parts)) = (name, templates) {
            let (chosen, _) = self.choice(parts, env)?;
            return self.apply(chosen, arguments.unwrap_or_default(), span, env);
        }
        if let (
            Dialect::Python,
            "tuple" | "list",
            Some([Operand { value: items @ Value::Tuple(_), .. }]),
        ) = (self.dialect, name, arguments.as_deref())
        {
            return Ok(items.clone());
        }
        let mut templates = templates.map(|list| self.operands(list, env)).transpose()?;
        if TUPLE_TYPES.contains(&name) {
            for operand in
                templates.iter_mut().flatten().filter(|operand| is_integer_type(&operand.value))
            {
                operand.value = self.unknown(&operand.span, 1)?;
            }
        }
        self.resolve(callee, Operands { templates, arguments }, span, env)
    }
}

fn is_integer_type(value: &Value) -> bool {
    matches!(value, Value::Type(element) if matches!(element.name(), "int32_t" | "uint32_t" | "int64_t" | "uint64_t"))
}

/// `scale@mode`. The path prints innermost first, so each `@` adds an outer mode.
fn basis(scale: &Value, mode: i64) -> Result<Value> {
    let inner = match scale {
        Value::Basis(stride) => *stride,
        _ => Stride::from(scale.to::<Int>()?),
    };
    let path = [vec![Value::from(Int::fixed(mode)).to()?], inner.basis.path()].concat();
    Ok(Stride { basis: Basis::new(&path)?, ..inner }.into())
}

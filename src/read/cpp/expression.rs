//! The value of a syntax tree.

use super::ast::{Expr, ExprKind};
use super::items::Kind;
use super::number::{IntType, Number, Typing, may_be_unsigned};
use super::object::{Cute, Form, Maker, Object, Runtime, Type};
use super::resolve::Use;
use super::scope::{Env, ScopeId};
use super::tokens::Tokens;
use super::{Dialect, Reader, WAYS_ON, not_followed, parser};
use crate::algebra::{Int, trace};
use crate::atoms::Engine;
use crate::library::{Ints, Site, Value, operators};
use crate::source::{Diagnostic, Result, Span};

impl Reader<'_> {
    pub(super) fn parse(&mut self, tokens: &Tokens) -> Result<Expr> {
        self.work.spend(tokens.len())?;
        let is_given =
            |name: &str| self.cpp.preprocessor.is_defined(name) || self.python.binds(name);
        parser::parse(tokens, &|name| self.cpp.index.is_variable(name, is_given(name)))
    }

    pub(super) fn evaluate(&mut self, tokens: &Tokens, scope: ScopeId) -> Result<Object> {
        self.evaluate_lazily(tokens, scope).map(|object| self.settled(object))
    }

    pub(super) fn evaluate_lazily(&mut self, tokens: &Tokens, scope: ScopeId) -> Result<Object> {
        let expr = self.parse(tokens)?;
        self.eval_lazily(&expr, Env::of(tokens, scope))
    }

    pub(super) fn eval(&mut self, expr: &Expr, env: Env) -> Result<Object> {
        self.eval_lazily(expr, env).map(|object| self.settled(object))
    }

    /// As [`Self::eval`], but the compiler is not yet asked for what only it knows.
    pub(super) fn eval_lazily(&mut self, expr: &Expr, env: Env) -> Result<Object> {
        let object = self.deeper(|it| {
            match it.of_python(expr, env).unwrap_or_else(|| it.eval_kind(expr, env))? {
                Object::Value(value) => it.work.admit(value).map(Object::Value),
                other => Ok(other),
            }
        });
        object.map_err(|error| error.at(&expr.span))
    }

    pub(super) fn eval_value(&mut self, expr: &Expr, env: Env) -> Result<Value> {
        let object = self.eval(expr, env)?;
        self.value(&object).map_err(|error| error.at(&expr.span))
    }

    pub(super) fn holds(&mut self, condition: &Expr, env: Env) -> Result<bool> {
        let object = self.eval(condition, env)?;
        Ok(self.number(&object).map_err(|error| error.at(&condition.span))?.value != 0)
    }

    fn eval_kind(&mut self, expr: &Expr, env: Env) -> Result<Object> {
        let span = &expr.span;
        match &expr.kind {
            ExprKind::Int(value, ty) => self.numeric(Number::new(*value, *ty), env),
            ExprKind::Static(value) => {
                let value = Int::fixed(*value).into();
                Ok(Form::Cute(Cute {
                    value,
                    maker: Maker::Template("Int"),
                    runtime: Runtime::Given,
                })
                .into())
            }
            ExprKind::Unusable => {
                let message = format!(
                    "{} is not a value that cute-viz can use: numbers must be integers that fit in 64 bits",
                    span.excerpt()
                );
                Err(Diagnostic::new(message).help(WAYS_ON))
            }
            ExprKind::IntegerType(ty) => Ok(Form::Int(*ty).into()),
            ExprKind::Name(_) | ExprKind::Global(_) | ExprKind::Member { .. } => {
                self.resolve(expr, Use::bare(span, env))
            }
            ExprKind::Apply { callee, templates, arguments } => {
                let usage = Use {
                    templates: templates.as_deref(),
                    arguments: arguments.as_deref(),
                    span,
                    env,
                };
                usage.require_no_pack()?;
                let object = self.resolve(callee, usage)?;
                self.told_apart(object, callee, usage)
            }
            ExprKind::Index { of, index } => self.index(of, index, span, env),
            ExprKind::Decorated("...", _) => Err(not_followed("a parameter pack", span)),
            ExprKind::Decorated(decoration, inner) => {
                Ok(Object::Type(self.eval(inner, env)?.to_type()?.decorated(decoration)))
            }
            ExprKind::Unary(operator, operand) => {
                self.require_whole_definition(operand, env)?;
                let operand = self.eval(operand, env)?;
                self.unary(operator, operand)
            }
            ExprKind::Chain(first, rest) => self.chain(first, rest, env),
            ExprKind::Choice(parts) => self.ternary(parts, env),
            ExprKind::Change { .. } => {
                Err(not_followed("an assignment inside an expression", span))
            }
            _ => self.notation(expr, env).map(Object::of_value),
        }
    }

    /// The model has one tuple and one static `int`. A type that is another in C++ is marked, and
    /// one that would also compute otherwise is refused.
    fn told_apart(&mut self, object: Object, callee: &Expr, usage: Use) -> Result<Object> {
        let (name, env) = (callee.last_name(), usage.env);
        let Some([first, ..]) = usage.templates else { return Ok(object) };
        let mut differs = is_lookalike(callee);
        if matches!(name, "C" | "constant" | "integral_constant")
            && env.style.dialect != Dialect::Notation
            && self.cpp.index.declarations(name).iter().all(|it| it.template.is_none())
        {
            let own = match self.eval(first, env)? {
                Object::Number(number) => Some(number),
                Object::Type(ty) if let Form::Int(ty) = *ty.form => Some(Number::new(0, ty)),
                _ => None,
            };
            let is_wide = |it: Number| {
                it.typing != Typing::Unknown && it.ty.common(IntType::INT) != IntType::INT
            };
            // A compiler's message spells such types, and computes nothing with them.
            if own.is_some_and(is_wide) && !env.is_typed() {
                return Err(not_followed("a static integer whose type is not `int`", usage.span));
            }
            differs |= own.is_some_and(|it| (it.ty, it.typing) != (IntType::INT, Typing::Exact));
        }
        Ok(match &object {
            Object::Type(ty) if differs && let Form::Cute(cute) = &*ty.form => {
                let form = Form::Cute(Cute { maker: Maker::Lookalike, ..cute.clone() }).into();
                Object::Type(Type { form, ..ty.clone() })
            }
            _ => object,
        })
    }

    /// An enumeration may have operators of the user's.
    fn require_built_in(&self, operator: &str, operands: &[&Object]) -> Result<()> {
        let may_be_enumerator =
            |it: &&Object| matches!(it, Object::Number(it) if it.typing == Typing::Promoted);
        let overload = operands
            .iter()
            .any(may_be_enumerator)
            .then(|| self.cpp.index.overload(operator, operands.len()));
        overload.flatten().map_or(Ok(()), |span| {
            Err(not_followed(format!("an overload of `{operator}` that may apply here"), span))
        })
    }

    fn index(&mut self, of: &Expr, index: &Expr, span: &Span, env: Env) -> Result<Object> {
        let (whole, index) = (self.eval(of, env)?, self.eval(index, env)?);
        let pointer = match &whole {
            Object::Stored(ty, at) if let Form::Array { of, .. } = &*ty.form => of.pointer_at(at),
            Object::Address(..) | Object::Value(Value::Engine(Engine::Pointer(_))) => whole,
            _ => {
                let (whole, index) = (self.value(&whole)?, self.value(&index)?);
                // C++ has no `[]` for the modes of a layout.
                if !env.is_typed() && !matches!(whole, Value::Tensor(_)) {
                    return Err(whole.mismatch("an array or a tensor"));
                }
                return self.element(whole, env, |it, whole| {
                    it.work.index(whole, index, Site { span, ints: env.style.ints })
                });
            }
        };
        let moved = self.binary("+", pointer, index)?;
        self.unary("*", moved)
    }

    /// What `get` takes from `whole`. An element that lies in memory has no value in a kernel.
    pub(super) fn element(
        &mut self,
        whole: Value,
        env: Env,
        get: impl FnOnce(&mut Self, Value) -> Result<Value>,
    ) -> Result<Object> {
        let is_memory = matches!(&whole, Value::Tensor(tensor) if tensor.engine.stored().is_some());
        match get(self, whole)? {
            Value::Int(_) if is_memory && !env.is_typed() => {
                Err(Diagnostic::new("cute-viz does not know what a tensor holds"))
            }
            value => Ok(Object::of_value(value)),
        }
    }

    fn unary(&mut self, operator: &str, operand: Object) -> Result<Object> {
        self.require_built_in(operator, &[&operand])?;
        match (operator, &operand) {
            ("&", Object::Stored(ty, at)) => Ok(ty.pointer_at(at)),
            ("*", Object::Address(ty, at)) => Ok(Object::Stored(ty.clone(), at.clone())),
            ("*", Object::Value(Value::Engine(Engine::Pointer(at)))) => Ok(Object::Stored(
                Type::of_element(at.element.clone(), at.element.name()),
                at.clone().into(),
            )),
            ("&" | "*", _) => Err(operand.mismatch("something in memory")),
            (_, Object::Number(number)) => self.checked(number.unary(operator)?, &[*number]),
            _ => match self.value(&operand)? {
                Value::Int(int) if !int.is_static() => {
                    self.unary(operator, Object::Number(Number::of_int(int)))
                }
                value => operators::unary(operator, &value).map(Object::Value),
            },
        }
    }

    /// A number of unknown type is exact only while no unsigned type would wrap it round.
    fn checked(&mut self, result: Number, operands: &[Number]) -> Result<Object> {
        let is_vague = operands.iter().any(|it| it.typing == Typing::Unknown);
        self.cpp.has_given_unsigned |= is_vague && operands.iter().any(|it| it.is_unsigned());
        let wraps = |it: &Number| it.value < 0 || it.value > u32::MAX.into();
        if is_vague && self.cpp.has_given_unsigned && operands.iter().chain([&result]).any(wraps) {
            return Err(may_be_unsigned());
        }
        Ok(Object::Number(result))
    }

    fn binary(&mut self, operator: &'static str, left: Object, right: Object) -> Result<Object> {
        self.require_built_in(operator, &[&left, &right])?;
        let (a, b) = match (&left, &right) {
            (Object::Number(a), Object::Number(b)) => (*a, *b),
            (
                Object::Number(_) | Object::Value(Value::Int(_)),
                Object::Address(..) | Object::Stored(..) | Object::Value(Value::Engine(_)),
            ) if operator == "+" => return self.binary(operator, right, left),
            (Object::Address(ty, at), _) if operator == "+" => {
                let (count, size) = (self.number(&right)?.to_i64()?, self.size_of(ty)?.bytes);
                return Ok(Object::Address(
                    ty.clone(),
                    super::storage::advanced(at, count.saturating_mul(size))?,
                ));
            }
            _ => {
                let was_unsigned = self.cpp.has_given_unsigned;
                let (a, b) = (self.value(&left)?, self.value(&right)?);
                let result = operators::binary(operator, &a, &b);
                // CuTe keeps a result static if it can. Any other is plain C++.
                let is_plain = |it: &Value| matches!(it, Value::Int(_));
                if !(is_plain(&a) && is_plain(&b))
                    || result.as_ref().is_ok_and(Value::is_static)
                    || (a.is_static() && b.is_static())
                {
                    return result.map(Object::Value);
                }
                self.cpp.has_given_unsigned = was_unsigned;
                (self.number(&left)?, self.number(&right)?)
            }
        };
        self.checked(a.binary(operator, b)?, &[a, b])
    }

    fn chain(&mut self, first: &Expr, rest: &[(&'static str, Expr)], env: Env) -> Result<Object> {
        for operand in rest.iter().map(|(_, operand)| operand).chain([first]) {
            self.require_whole_definition(operand, env)?;
        }
        let mut left = self.eval(first, env)?;
        for (operator, operand) in rest {
            let is_logic = matches!(*operator, "&&" | "||" | "and" | "or");
            let is_decided =
                is_logic && (self.number(&left)?.value != 0) == matches!(*operator, "||" | "or");
            left = match *operator {
                // In notation these give one of their operands, as in Python.
                "and" | "or" if is_decided => left,
                "and" | "or" => self.eval(operand, env)?,
                _ => {
                    let right = if is_decided { left.clone() } else { self.eval(operand, env)? };
                    self.binary(operator, left, right)
                        .map_err(|error| error.at(&first.span.to(&operand.span)))?
                }
            };
        }
        Ok(left)
    }

    /// A compiler would paste `-D N=2+2` into `N*3` as it stands.
    pub(super) fn require_whole_definition(&mut self, operand: &Expr, env: Env) -> Result<()> {
        let ExprKind::Name(name) = &operand.kind else { return Ok(()) };
        let Some(text) = self.cpp.preprocessor.given(name).filter(|_| !env.is_typed()) else {
            return Ok(());
        };
        let tokens = Tokens::new(super::lexer::lex(text, Dialect::Cpp)?, env.style, 0, text)?;
        let is_loose = matches!(
            self.parse(&tokens),
            Ok(Expr { kind: ExprKind::Chain(..) | ExprKind::Choice(_), .. })
        );
        if is_loose
            && tokens.after(0) < tokens.len()
            && self.cpp.index.declarations(name).is_empty()
        {
            let error =
                Diagnostic::new(format!("as a macro, `{name}` would not be one operand here"))
                    .at(&operand.span);
            return Err(error.help(format!("write -D '{name}=({})'", tokens.span().excerpt())));
        }
        Ok(())
    }

    /// The arms of `?:` share one type, so a static integer stays so only beside its equal.
    fn ternary(&mut self, [condition, if_true, if_false]: &[Expr; 3], env: Env) -> Result<Object> {
        let (chosen, other) =
            if self.holds(condition, env)? { (if_true, if_false) } else { (if_false, if_true) };
        let chosen = self.eval(chosen, env)?;
        let is_static = match &chosen {
            Object::Number(_) => false,
            _ => match self.attempt(|it| it.value(&chosen)) {
                Some(Value::Int(int)) => int.is_static(),
                _ => return Ok(chosen),
            },
        };
        if env.style.ints == Ints::Static {
            return Ok(chosen);
        }
        let warnings = self.work.warnings.len();
        let other = trace::unrecorded(|| self.sample(other, env));
        self.work.warnings.truncate(warnings);
        let (own, other) = match other {
            Err(_) if env.style.dialect == Dialect::Notation => return Ok(chosen),
            other => (
                self.number(&chosen)?,
                other
                    .map_err(|error| error.note("the type of `?:` depends on both of its arms"))?,
            ),
        };
        if is_static
            && !matches!(other, Object::Number(_))
            && self.value(&other)? == self.value(&chosen)?
        {
            return Ok(chosen);
        }
        let other = Number { value: 0, ..self.number(&other)? };
        let common = common_type(own, other);
        self.checked(Number { value: own.converted(common.ty)?.value, ..common }, &[own, other])
    }

    /// Something of the type that `expr` has. Code that does not run may divide by zero, or recurse
    /// for ever, so calls and arithmetic are not carried out.
    fn sample(&mut self, expr: &Expr, env: Env) -> Result<Object> {
        self.deeper(|it| match &expr.kind {
            ExprKind::Chain(first, rest) => {
                rest.iter().try_fold(it.sample(first, env)?, |left, (operator, right)| {
                    match (left, it.sample(right, env)?) {
                        (left, right)
                            if [&left, &right].iter().any(|it| matches!(it, Object::Number(_))) =>
                        {
                            Ok(Object::Number(
                                it.number(&left)?.result_type(operator, it.number(&right)?),
                            ))
                        }
                        (left, right) => it.binary(operator, left, right),
                    }
                })
            }
            ExprKind::Unary(operator @ ("-" | "+" | "~" | "!"), operand) => {
                match it.sample(operand, env)? {
                    Object::Number(number) => {
                        Number { value: 0, ..number }.unary(operator).map(Object::Number)
                    }
                    other => it.unary(operator, other),
                }
            }
            ExprKind::Choice(parts) => {
                let [a, b] = [it.sample(&parts[1], env)?, it.sample(&parts[2], env)?];
                Ok(Object::Number(common_type(it.number(&a)?, it.number(&b)?)))
            }
            _ => it
                .declared_integer(expr, env)
                .map_or_else(|| it.eval(expr, env), |ty| Ok(Object::Number(Number::new(0, ty)))),
        })
    }

    /// The integer type that a variable or a called function is declared with.
    fn declared_integer(&mut self, expr: &Expr, env: Env) -> Option<IntType> {
        let (named, is_call) = match &expr.kind {
            ExprKind::Apply { callee, arguments: Some(_), .. } => (&**callee, true),
            _ => (expr, false),
        };
        let ExprKind::Name(name) = &named.kind else { return None };
        let found = self
            .attempt(|it| it.find(name, env))
            .flatten()
            .filter(|found| found.item.template.is_none())?;
        let declared = match &found.item.kind {
            Kind::Function(function)
                if is_call && self.cpp.scope(found.scope).block.named(name).len() == 1 =>
            {
                &function.result
            }
            Kind::Variable { ty, .. } if !is_call => ty,
            _ => return None,
        };
        match *self.attempt(|it| it.declared_type(declared, found.scope))??.form {
            Form::Int(ty) => Some(ty),
            _ => None,
        }
    }
}

/// Whether this names a template that is read as CuTe's `tuple` or `C`, and is neither.
pub(super) fn is_lookalike(template: &Expr) -> bool {
    template.last_name() == "ArithmeticTuple"
        || matches!(&template.kind, ExprKind::Member { of, name }
            if of.last_name() == "std" && matches!(name.as_str(), "tuple" | "integral_constant"))
}

/// The type of `?:`, as a number whose value means nothing.
fn common_type(a: Number, b: Number) -> Number {
    match (a.typing, b.typing) {
        (Typing::Exact, Typing::Exact) if a.ty == b.ty => a,
        (Typing::Promoted, Typing::Promoted) => {
            Number { typing: Typing::Promoted, ..a.result_type("+", b) }
        }
        _ => a.result_type("+", b),
    }
}

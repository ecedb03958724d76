//! Giving arguments to a type, to a value, or to one of the library's functions and templates.

use super::ast::{Argument, Expr};
use super::convert::filled;
use super::number::{IntType, Number, may_be_unsigned};
use super::object::{Cute, Form, Maker, Object, Runtime, Type};
use super::resolve::Use;
use super::scope::Env;
use super::{Reader, not_followed};
use crate::algebra::Int;
use crate::hardware::ElementType;
use crate::library::registry::{self, Trait};
use crate::library::{Passed, Site, Value};
use crate::source::Result;

/// In these, an integer type stands for a run-time value that the text does not give.
const TUPLE_TYPES: &[&str] = &["Shape", "Layout", "ComposedLayout"];

/// What the arguments of a template make of its type, besides its value.
struct Making {
    /// Whether it is one of [`TUPLE_TYPES`].
    takes_integers: bool,
    runtime: Runtime,
    maker: Maker,
}

fn points_to_bool(object: &Object) -> bool {
    let mut pointee = match object {
        Object::Address(to, _) => to,
        Object::Stored(ty, _) if let Form::Array { of, .. } = &*ty.form => of,
        _ => return false,
    };
    while let Form::Array { of, .. } = &*pointee.form {
        pointee = of;
    }
    pointee.packed_element() != pointee.element()
}

impl Reader<'_> {
    /// `object(arguments)` or `object{arguments}`, if there are any brackets.
    pub(super) fn apply(&mut self, object: Object, usage: Use) -> Result<Object> {
        let (Some(arguments), env) = (usage.arguments, usage.env) else { return Ok(object) };
        let object = self.settled(object);
        match (&object, arguments) {
            (Object::Type(ty), []) => return self.default_value(ty, env),
            (Object::Type(ty), _) => match &*ty.form {
                Form::Cute(Cute { value: tuple @ Value::Tuple(_), .. }) => {
                    let given = Value::Tuple(
                        self.arguments(arguments, env)?.into_iter().map(|it| it.value).collect(),
                    );
                    let copied = || {
                        filled(
                            tuple,
                            given.to_tree().modes().first().map(Value::from_tree).as_ref()?,
                        )
                        .filter(|_| arguments.len() == 1)
                    };
                    return filled(tuple, &given)
                        .or_else(copied)
                        .map(Object::Value)
                        .ok_or_else(|| not_followed("this constructor", usage.span));
                }
                // In notation a type is its value, so `Sw<3,3,3>(5)` applies the swizzle.
                Form::Cute(_) if env.is_typed() => {}
                Form::Cute(cute) if !cute.value.is_static() => {
                    return Err(not_followed("this constructor", usage.span));
                }
                _ => {
                    let from = if let [only] = arguments {
                        self.eval(&only.value, env)
                    } else {
                        Err(not_followed("this constructor", usage.span))
                    };
                    return self.convert(from, ty, env);
                }
            },
            (Object::Stored(..), _) => {
                return Err(not_followed("the call of an object", usage.span));
            }
            (Object::Value(Value::Int(int)), []) if !env.is_typed() => {
                return self.numeric(Number::of_int(*int), env);
            }
            (_, []) => return Ok(object),
            _ => {}
        }
        let (value, arguments) = (self.value(&object)?, self.arguments(arguments, env)?);
        self.element(value, env, |it, value| {
            it.work.apply(value, arguments, Site { span: usage.span, ints: env.style.ints })
        })
    }

    fn arguments(&mut self, arguments: &[Argument], env: Env) -> Result<Vec<Passed>> {
        let operand = |Argument { keyword, value }: &Argument| {
            let object = self.eval(value, env)?;
            if points_to_bool(&object) {
                let error = not_followed("a `bool*` in CuTe", &value.span);
                return Err(error.note("CuTe steps it by bytes, and takes its elements for bits"));
            }
            let own = self.value(&object).map_err(|error| error.at(&value.span))?;
            Ok(Passed { keyword: keyword.clone(), ..Passed::new(own, &value.span) })
        };
        arguments.iter().map(operand).collect()
    }

    /// A template argument, which may leave a run-time integer open.
    fn template_operand(&mut self, expr: &Expr, making: &mut Making, env: Env) -> Result<Passed> {
        let object = self.eval(expr, env)?;
        // The first reason for a missing integer is the one to give.
        let is_missing = matches!(making.runtime, Runtime::Missing(_));
        let value = match &object {
            Object::Type(ty) if let Form::Cute(cute) = &*ty.form => {
                if !is_missing && !matches!(cute.runtime, Runtime::Given) {
                    making.runtime = cute.runtime.clone();
                }
                let is_unusual = matches!(
                    cute.maker,
                    Maker::Lookalike | Maker::Template("true_type" | "false_type")
                );
                if making.takes_integers && is_unusual {
                    making.maker = Maker::Lookalike;
                }
                cute.value.clone()
            }
            Object::Type(ty)
                if making.takes_integers
                    && let Form::Int(int) = *ty.form
                    && int.bits() >= 32 =>
            {
                self.cpp.has_given_unsigned |= !int.is_signed;
                self.unknown(&expr.span, 1).unwrap_or_else(|why| {
                    if !is_missing {
                        making.runtime = Runtime::Missing(why);
                    }
                    Int::runtime(1).into()
                })
            }
            Object::Type(ty) if let Some(element) = ty.packed_element() => Value::Type(element),
            Object::Number(number) => Int::runtime(number.to_i64()?).into(),
            // The type in `integral_constant<UMMA::Major, ..>`.
            Object::Library(path) if path.contains("MMA::") => Value::Nothing,
            _ => self.value(&object).map_err(|error| error.at(&expr.span))?,
        };
        Ok(Passed::new(value, &expr.span))
    }

    pub(super) fn library_call(
        &mut self,
        name: &str,
        receiver: Option<Passed>,
        usage: Use,
    ) -> Result<Object> {
        let (env, function) = (usage.env, registry::find(name));
        let (own_name, answer) = (function.map(|it| it.name()), function.and_then(|it| it.answer));
        let is_type = function.is_none_or(|it| it.is_type())
            && !matches!(name, "_" | "nullptr" | "None")
            && !name.ends_with("_v");
        let mut making = Making {
            takes_integers: own_name.is_some_and(|it| TUPLE_TYPES.contains(&it)),
            runtime: Runtime::Given,
            maker: own_name.map_or(Maker::Operation, Maker::Template),
        };
        let templates = usage.templates.unwrap_or_default().iter();
        let templates = templates
            .map(|it| self.template_operand(it, &mut making, env))
            .collect::<Result<Vec<_>>>()?;
        // Without template arguments, a type takes its parts as a function does: `Layout(shape)`.
        let is_applied = is_type
            && (!templates.is_empty()
                || function.is_none()
                || usage.arguments.is_none_or(<[_]>::is_empty));
        let mut arguments: Vec<_> = receiver.into_iter().collect();
        if name == "copy" {
            // Whether it vectorizes depends on the types alone, as a compiler's message gives them.
            for argument in usage.arguments.unwrap_or_default() {
                arguments.push(self.template_operand(&argument.value, &mut making, env)?);
            }
        } else if !is_applied {
            arguments.extend(self.arguments(usage.arguments.unwrap_or_default(), env)?);
        }
        let is_of_sparse = templates.iter().any(|it| matches!(it.value, Value::SparseType(_)));
        let has_negative = arguments.iter().any(|it| is_negative(&it.value));
        // `min<uint8_t>(a, b)` converts its arguments first.
        if let (Some("min" | "max"), Some([ty])) = (own_name, usage.templates) {
            self.convert_all(&mut arguments, ty, env)?;
        }
        let site = Site { span: usage.span, ints: env.style.ints };
        let result = self.work.call(name, templates, arguments, site);
        let result = result.unwrap_or_else(|| Err(self.unknown_name(name, env)));
        let value = match (result, &making.runtime) {
            (Err(error), Runtime::Missing(_)) if name == "copy" => {
                return Err(error.note("each run-time integer is shown as 1"));
            }
            (Err(_), Runtime::Missing(why)) => return Err(why.clone()),
            (Ok(_), Runtime::Missing(why)) if !is_applied && answer.is_none() => {
                return Err(why.clone());
            }
            (result, _) => result?,
        };
        let computes =
            !is_type && !matches!(name, "make_shape" | "make_stride" | "make_coord" | "make_tuple");
        if self.cpp.has_given_unsigned
            && computes
            && !value.is_static()
            && (has_negative || is_negative(&value))
        {
            return Err(may_be_unsigned());
        }
        let object = match value {
            Value::Type(element) if function.is_none() => {
                Object::Type(Type::of_element(element, spelling(name)))
            }
            value if let Some(answer) = answer => {
                let number = self.trait_value(answer, value, is_of_sparse, env)?;
                if name.ends_with("_v") { number } else { Form::Trait(number).into() }
            }
            // These keep their argument's type, which is unsigned.
            Value::Int(int)
                if let (Some("bit_ceil" | "bit_floor"), Some([given])) =
                    (own_name, usage.arguments)
                    && let Object::Number(given) = self.eval(&given.value, env)? =>
            {
                self.numeric(Number::new(int.value(), given.ty), env)?
            }
            value @ (Value::Type(_) | Value::Enumerator(_)) => Object::of_value(value),
            value if is_applied => making.type_of(value),
            value => Object::Value(value),
        };
        if is_applied { self.apply(object, usage) } else { Ok(object) }
    }

    fn convert_all(&mut self, arguments: &mut [Passed], ty: &Expr, env: Env) -> Result<()> {
        let ty = self.eval(ty, env)?.to_type()?;
        for argument in arguments {
            let converted = self.convert(Ok(Object::Value(argument.value.clone())), &ty, env)?;
            argument.value = self.value(&converted)?;
        }
        Ok(())
    }

    /// The `value` of a trait, with the type that it has in C++.
    fn trait_value(&self, of: Trait, value: Value, is_of_sparse: bool, env: Env) -> Result<Object> {
        let ty = match of {
            // The width of a sparse element is no plain number.
            Trait::Count if is_of_sparse => return Ok(Object::Value(value)),
            Trait::Count => IntType::INT,
            Trait::Truth => IntType::BOOL,
            Trait::Size => IntType::SIZE,
        };
        self.numeric(Number::new(value.to::<i64>()?, ty), env)
    }
}

impl Making {
    fn type_of(self, value: Value) -> Object {
        // A static part of a type depends on none of its run-time integers.
        let is_static = matches!(value, Value::Int(_) | Value::Tuple(_) | Value::Layout(_))
            && value.is_static();
        let runtime = if is_static { Runtime::Given } else { self.runtime };
        Form::Cute(Cute { value, maker: self.maker, runtime }).into()
    }
}

fn is_negative(value: &Value) -> bool {
    matches!(value, Value::Int(int) if int.value() < 0)
}

/// One spelling for each type, where CuTe and CUTLASS have two.
fn spelling(name: &str) -> &str {
    match name {
        "__half" => "half",
        "__nv_bfloat16" => "nv_bfloat16",
        _ if ElementType::named(name).is_some() => name,
        _ => "",
    }
}

//! Conversions. Every initialisation, argument and `return` makes one, and one that is not known is
//! refused.

use super::items::{Base, Declared};
use super::lookup::Found;
use super::number::{IntType, Number, Typing};
use super::object::{Cute, Form, Object, Runtime, Type, anywhere};
use super::resolve::Use;
use super::scope::{Env, ScopeId};
use super::{Reader, WAYS_ON};
use crate::algebra::{Int, Layout};
use crate::atoms::{Engine, Pointer};
use crate::library::pointers::place_at;
use crate::library::{Ints, Value};
use crate::source::{Diagnostic, ErrorKind, Result};

/// CuTe's templates whose arguments a declaration leaves to its initialiser.
const DEDUCED: &[&str] = &[
    "Tensor",
    "Layout",
    "ComposedLayout",
    "TiledCopy",
    "TiledMMA",
    "ThrCopy",
    "ThrMMA",
    "Copy_Atom",
    "MMA_Atom",
    "Swizzle",
];

/// The same, for those that are tuples.
const DEDUCED_TUPLES: &[&str] = &["tuple", "Shape", "Stride", "Coord", "Step", "Tile"];

impl Reader<'_> {
    /// The object as CuTe's functions take it. A type stands for its value.
    pub(super) fn value(&mut self, object: &Object) -> Result<Value> {
        let (Object::Type(ty) | Object::Stored(ty, _)) = object else {
            return match object {
                Object::Number(number) => {
                    self.cpp.has_given_unsigned |= number.is_unsigned();
                    Ok(Int::runtime(number.to_i64()?).into())
                }
                Object::Value(value) => Ok(value.clone()),
                Object::Address(to, at) if matches!(*to.form, Form::Void) && *at == anywhere() => {
                    Ok(Value::Null)
                }
                Object::Address(to, at) if matches!(*to.form, Form::Void) => {
                    Ok(Engine::Pointer((**at).clone()).into())
                }
                Object::Foreign(foreign) => self.answer(foreign).and_then(|it| self.value(&it)),
                _ => Err(object.mismatch("a value")),
            };
        };
        let inner = match (&*ty.form, object) {
            (Form::Cute(Cute { runtime: Runtime::Missing(why), .. }), _) => return Err(why.clone()),
            (Form::Cute(cute), Object::Type(_)) => return Ok(cute.value.clone()),
            (Form::Array { of, alignment: None, .. }, Object::Stored(_, at)) => {
                Some(of.pointer_at(at))
            }
            (Form::Array { of, alignment: Some(_), .. } | Form::Pointer(of), Object::Type(_)) => {
                Some(of.pointer_at(&anywhere()))
            }
            (Form::Trait(Object::Number(number)), _) => {
                return Ok(Int::fixed(number.to_i64()?).into());
            }
            (Form::Trait(inner @ Object::Value(_)), _) => Some(inner.clone()),
            (Form::Foreign(foreign), _) => Some(Object::Foreign(foreign.clone())),
            (Form::Struct(id), _) if self.cpp.scope(*id).block.items.is_empty() => {
                self.cute_base(*id)
            }
            (Form::Void, _) => return Ok(Value::Nothing),
            (_, Object::Type(_)) => ty.element().map(|element| Object::Value(Value::Type(element))),
            _ => None,
        };
        self.deeper(|it| it.value(&inner.ok_or_else(|| object.mismatch("a value"))?))
    }

    pub(super) fn number(&mut self, object: &Object) -> Result<Number> {
        match self.settled(object.clone()) {
            Object::Number(number) => Ok(number),
            other => Ok(Number::of_int(self.value(&other)?.to()?)),
        }
    }

    /// A number under the source's rule for bare integers.
    pub(super) fn numeric(&self, number: Number, env: Env) -> Result<Object> {
        Ok(if env.style.ints == Ints::Static {
            Object::Value(Int::fixed(number.to_i64()?).into())
        } else {
            Object::Number(number)
        })
    }

    pub(super) fn int(&self, value: i32, env: Env) -> Object {
        self.numeric(Number::new(value, IntType::INT), env).unwrap_or(Object::Value(Value::Nothing))
    }

    /// Nothing for `auto` and its kin.
    pub(super) fn declared_type(
        &mut self,
        declared: &Declared,
        scope: ScopeId,
    ) -> Result<Option<Type>> {
        let base = match &declared.base {
            Base::Auto => return Ok(None),
            Base::Spelled(tokens) => {
                let name = tokens.text(tokens.len().saturating_sub(1));
                let is_deduced = (DEDUCED.contains(&name) || DEDUCED_TUPLES.contains(&name))
                    && match tokens.len() {
                        1 => self.find(name, Env::of(tokens, scope))?.is_none(),
                        length => length == 3 && tokens.text(0) == "cute",
                    };
                if is_deduced {
                    return Ok(None);
                }
                self.evaluate(tokens, scope)?.to_type().map_err(|error| error.at(&tokens.span()))?
            }
            Base::Defined(item) => {
                let usage = Use::bare(&item.span, Env::of(&item.tokens, scope));
                self.use_item(&Found { scope, item: item.clone() }, usage)?.to_type()?
            }
        };
        let mut ty =
            declared.decorations.iter().fold(base, |ty, decoration| ty.decorated(decoration));
        for extent in declared.extents.iter().rev().take(crate::library::MAX_NESTING) {
            let count = self.attempt(|it| {
                it.evaluate(extent, scope).and_then(|count| it.number(&count)?.to_i64())
            });
            ty = Form::Array { of: ty, count, alignment: None }.into();
        }
        Ok(Some(ty))
    }

    /// What a variable that is declared with `auto` holds.
    pub(super) fn copied(&mut self, object: Object, declared: &Declared) -> Result<Object> {
        let Object::Stored(ty, at) = &object else { return Ok(object) };
        match &*ty.form {
            _ if declared.is_reference() => Ok(object),
            Form::Array { of, alignment: None, .. } => Ok(of.pointer_at(at)),
            _ => Ok(Object::Stored(ty.clone(), anywhere())),
        }
    }

    /// Whether a declaration with no type of its own only copies this. One that names a template,
    /// as `Layout layout{shape}` does, may call a constructor.
    pub(super) fn is_copy(object: &Object, declared: &Declared) -> bool {
        let Base::Spelled(tokens) = &declared.base else { return true };
        let wants_tuple = DEDUCED_TUPLES.contains(&tokens.text(tokens.len() - 1));
        match object {
            Object::Number(_) | Object::Value(Value::Int(_)) => false,
            Object::Value(value) => matches!(value, Value::Tuple(_)) == wants_tuple,
            _ => true,
        }
    }

    /// `T{}`.
    pub(super) fn default_value(&mut self, ty: &Type, env: Env) -> Result<Object> {
        match &*ty.form {
            Form::Int(_) | Form::Enumeration(_) => self.convert(Ok(self.int(0, env)), ty, env),
            Form::Cute(Cute { value: tuple @ Value::Tuple(_), .. }) if env.ignores_numbers => {
                let zeroed = tuple.to_tree().map(|leaf| match leaf {
                    Value::Int(int) if !int.is_static() => Int::runtime(0).into(),
                    _ => leaf.clone(),
                });
                Ok(Object::Value(zeroed.into()))
            }
            Form::Cute(Cute { runtime: Runtime::Borrowed, value, .. })
                if !is_static_view(value) =>
            {
                let error = Diagnostic::new(format!(
                    "the type of {value} does not keep its run-time integers, so `{{}}` makes them 0"
                ));
                Err(error.help("use the value itself, and not its `decltype`"))
            }
            Form::Cute(_) | Form::Foreign(_) | Form::Trait(_) => {
                self.value(&Object::Type(ty.clone())).map(Object::Value)
            }
            // An element stands for its type, as in `sizeof(half_t{})`.
            Form::Element(..) if env.is_typed() => Ok(Object::Type(ty.clone())),
            _ => self.convert(Ok(Object::Value(Value::Null)), ty, env),
        }
    }

    /// A value that is unknown can still give one of a type that has only one.
    pub(super) fn convert(&mut self, from: Result<Object>, to: &Type, env: Env) -> Result<Object> {
        let unknown = |from: &Object, to: &str| {
            Diagnostic::new(format!(
                "cute-viz does not follow the conversion of {} to {to}",
                from.kind()
            ))
            .help(WAYS_ON)
        };
        self.work.spend(1)?;
        match &*to.form {
            Form::Int(ty) => {
                let number = self.number(&from?)?;
                self.numeric(number.converted(*ty)?, env)
            }
            Form::Enumeration(id) => {
                let (ty, number) =
                    (self.underlying(*id)?.unwrap_or(IntType::INT), self.number(&from?)?);
                self.numeric(Number { typing: Typing::Promoted, ..number.converted(ty)? }, env)
            }
            Form::Cute(cute) if cute.value.is_static() => Ok(Object::Value(cute.value.clone())),
            Form::Cute(cute) => {
                let from = from?;
                filled(&cute.value, &self.value(&from)?)
                    .map(Object::Value)
                    .ok_or_else(|| unknown(&from, cute.value.kind()))
            }
            Form::Foreign(foreign) => match self.answer(foreign).and_then(|it| it.to_type()) {
                Ok(known) => self.convert(from, &known, env),
                Err(why) => Err(why),
            },
            Form::Tag(tag) if tag.ends_with("::") => from,
            Form::Pointer(element) => Ok(element.pointer_at(&self.address(from)?)),
            Form::Struct(_) | Form::Array { .. } if !to.reference.is_empty() => match from {
                Ok(Object::Stored(own, at))
                    if self.is_same(&Object::Type(own.bare()), &Object::Type(to.bare()))? =>
                {
                    Ok(Object::Stored(own, at))
                }
                Ok(other) => Err(unknown(&other, "a reference")),
                unknown => Ok(Object::Stored(to.bare(), self.address(unknown)?.into())),
            },
            Form::Struct(_) | Form::Array { .. } | Form::Tag(_) | Form::Aligned(_) => {
                Ok(Object::Stored(to.bare(), anywhere()))
            }
            Form::Element(element, _) => {
                Err(unknown(&from?, &format!("{element}, which is no integer")))
            }
            Form::Void | Form::Trait(_) => Err(unknown(&from?, "this type")),
        }
    }

    /// An address that cannot be worked out counts as aligned, as a parameter's does. A member's
    /// offset that cannot is refused.
    pub(super) fn address(&mut self, from: Result<Object>) -> Result<Pointer> {
        Ok(match from {
            Ok(Object::Address(_, at) | Object::Stored(_, at)) => (*at).clone(),
            Ok(Object::Value(Value::Engine(Engine::Pointer(pointer)))) => pointer,
            Ok(Object::Value(Value::Engine(Engine::Sparse(sparse)))) => sparse.stored,
            Ok(integer @ (Object::Number(_) | Object::Value(Value::Int(_)))) => {
                let place = place_at(self.number(&integer)?.to_i64()?)?;
                Pointer { place, ..(*anywhere()).clone() }
            }
            Err(error) if error.kind() == ErrorKind::Access || self.work.is_exhausted() => {
                return Err(error);
            }
            _ => (*anywhere()).clone(),
        })
    }
}

/// Whether it is a tensor whose type says all of it but the memory that it starts at.
fn is_static_view(value: &Value) -> bool {
    let Value::Tensor(tensor) = value else { return false };
    Value::Layout(tensor.layout.clone()).is_static()
        && tensor.engine.as_pointer().is_some_and(|it| it.offset_bits == 0)
}

/// The value of a type with run-time integers that `given` converts to.
pub(super) fn filled(ty: &Value, given: &Value) -> Option<Value> {
    match (ty, given) {
        (Value::Int(fixed), Value::Int(_)) if fixed.is_static() => {
            (ty == given).then(|| ty.clone())
        }
        // The width of the type's integer is not kept, so only what fits any is taken.
        (Value::Int(_), Value::Int(int)) => {
            (0..=i32::MAX.into()).contains(&int.value()).then(|| Int::runtime(int.value()).into())
        }
        (Value::Tuple(parts), Value::Tuple(items)) if parts.len() == items.len() => parts
            .iter()
            .zip(items)
            .map(|(part, item)| filled(part, item))
            .collect::<Option<_>>()
            .map(Value::Tuple),
        (Value::Tuple(parts), Value::Int(_)) if parts.len() == 1 => {
            Some(Value::Tuple(vec![filled(&parts[0], given)?]))
        }
        (Value::Layout(ty), Value::Layout(given)) => {
            let (ty, given) = (ty.as_plain()?, given.as_plain()?);
            let shape = filled(&ty.shape().into(), &given.shape().into())?;
            let stride = filled(&ty.stride().into(), &given.stride().into())?;
            Some(Layout::new(&shape.to().ok()?, &stride.to().ok()?).ok()?.into())
        }
        _ => (ty == given).then(|| ty.clone()),
    }
}

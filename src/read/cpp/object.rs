//! What an expression or a type evaluates to, and when two types are the same.

use std::rc::Rc;

use super::Reader;
use super::compiled::Foreign;
use super::items::{Base, Declared, Item, Kind};
use super::number::{IntType, Number, Typing};
use super::scope::ScopeId;
use crate::atoms::{CopyInstruction, Engine, Pointer, Space, SparsePointer};
use crate::hardware::ElementType;
use crate::library::Value;
use crate::source::{Diagnostic, Result};

#[derive(Clone, Debug)]
pub(super) enum Object {
    Number(Number),
    Value(Value),
    Type(Type),
    /// Something in memory, of which only the type and the address are known.
    Stored(Type, Rc<Pointer>),
    /// A pointer to what is no element of a tensor.
    Address(Type, Rc<Pointer>),
    /// A namespace, or the body of a function.
    Scope(ScopeId),
    /// A built-in namespace, with its path.
    Library(String),
    Foreign(Rc<Foreign>),
}

#[derive(Clone, Debug)]
pub(super) struct Type {
    pub form: Rc<Form>,
    pub is_const: bool,
    /// `&`, `&&` or nothing.
    pub reference: &'static str,
    /// False where `const`, `volatile` or a reference may have been lost.
    pub is_exact: bool,
}

#[derive(Debug)]
pub(super) enum Form {
    Int(IntType),
    Enumeration(ScopeId),
    /// With its spelling, since `half` and `half_t` are one element and two types.
    Element(ElementType, String),
    Cute(Cute),
    Struct(ScopeId),
    /// An empty struct of CUTLASS's, such as `arch::Sm90`, or one of its enumerations.
    Tag(String),
    Void,
    Pointer(Type),
    /// A C array, or with an alignment a struct such as `cute::array_aligned`.
    Array {
        of: Type,
        count: Option<i64>,
        alignment: Option<i64>,
    },
    /// `cute::aligned_struct`.
    Aligned(i64),
    /// A trait with a member `type` or `value`.
    Trait(Object),
    Foreign(Rc<Foreign>),
}

#[derive(Clone, Debug)]
pub(super) struct Cute {
    pub value: Value,
    pub maker: Maker,
    pub runtime: Runtime,
}

/// What was named to make a type, since several types may share one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Maker {
    /// It is the type of an expression.
    Unnamed,
    /// By its name in the registry.
    Template(&'static str),
    /// The operation of an atom, or another name that the registry knows by a rule.
    Operation,
    /// It only shares its value with one of CuTe's, as `std::tuple` does.
    Lookalike,
    /// It is an `ArrayEngine`'s sparse element, whose pointers count logical elements.
    Engine,
}

/// Whether a template's parameter takes its type from its argument.
pub(super) fn is_auto(parameter: &Item) -> bool {
    matches!(parameter.kind, Kind::Variable { ty: Declared { base: Base::Auto, .. }, .. })
}

/// Whether two equal arguments of an `auto` parameter are of one type.
pub(super) fn have_one_type(a: &Object, b: &Object) -> Result<bool> {
    match (a, b) {
        (Object::Number(a), Object::Number(b)) if [a.typing, b.typing] == [Typing::Exact; 2] => {
            Ok(a.ty == b.ty)
        }
        _ => Err(Diagnostic::new("cute-viz cannot tell whether these two constants have one type")
            .help("declare the template's parameter with a type in place of `auto`")),
    }
}

/// Where the run-time integers of a type come from. They are no part of it in C++.
#[derive(Clone, Debug)]
pub(super) enum Runtime {
    /// It has none, or the user gave them.
    Given,
    /// From the expression in a `decltype`.
    Borrowed,
    /// They are placeholders, for this reason.
    Missing(Diagnostic),
}

impl From<Form> for Type {
    fn from(form: Form) -> Type {
        Type { form: Rc::new(form), is_const: false, reference: "", is_exact: true }
    }
}

impl From<Form> for Object {
    fn from(form: Form) -> Object {
        Object::Type(form.into())
    }
}

/// A pointer to memory of which nothing is known.
pub(super) fn anywhere() -> Rc<Pointer> {
    Rc::new(Pointer::new(Space::Generic, ElementType::opaque("char", 8)))
}

impl Type {
    pub fn of_element(element: ElementType, spelled: &str) -> Type {
        match IntType::named(element.name()) {
            Some(int) => Form::Int(int),
            None if element.name() == "bool" => Form::Int(IntType::BOOL),
            None => Form::Element(element, spelled.to_owned()),
        }
        .into()
    }

    pub fn element(&self) -> Option<ElementType> {
        match &*self.form {
            Form::Int(int) => int.element(),
            Form::Element(element, _) => Some(element.clone()),
            _ => None,
        }
    }

    /// The element as CuTe's templates take it. Their `bin1_t` is `bool`, which so has one bit.
    pub fn packed_element(&self) -> Option<ElementType> {
        match *self.form {
            Form::Int(IntType::BOOL) => Some(ElementType::opaque("bool", 1)),
            _ => self.element(),
        }
    }

    /// Without `const` and a reference.
    pub fn bare(&self) -> Type {
        Type { form: self.form.clone(), is_const: false, reference: "", is_exact: true }
    }

    pub fn decorated(self, decoration: &'static str) -> Type {
        match decoration {
            "*" => Form::Pointer(self).into(),
            "&" | "&&" if self.reference != "&" => Type { reference: decoration, ..self },
            _ if !self.reference.is_empty() => self,
            "const" => Type { is_const: true, ..self },
            _ => Type { is_exact: false, ..self },
        }
    }

    /// A pointer to this type, at the address of another.
    pub fn pointer_at(&self, address: &Pointer) -> Object {
        if let Form::Cute(Cute { value: Value::SparseType(sparse), maker, .. }) = &*self.form {
            let stored = Pointer { element: sparse.stored.clone(), ..address.clone() };
            let (sparsity, divides) = (sparse.sparsity, *maker == Maker::Engine);
            return Object::Value(
                Engine::Sparse(SparsePointer { stored, sparsity, divides }).into(),
            );
        }
        match self.element() {
            Some(element) => {
                Object::Value(Engine::Pointer(Pointer { element, ..address.clone() }).into())
            }
            None => Object::Address(self.clone(), Rc::new(address.clone())),
        }
    }
}

impl Object {
    pub fn of_value(value: Value) -> Object {
        match value {
            Value::Type(element) => Object::Type(Type::of_element(element.clone(), element.name())),
            value @ Value::SparseType(_) => Form::Cute(Cute {
                value,
                maker: Maker::Template("sparse_elem"),
                runtime: Runtime::Given,
            })
            .into(),
            value => Object::Value(value),
        }
    }

    /// With its article, for messages.
    pub fn kind(&self) -> &'static str {
        match self {
            Object::Number(_) => "an integer",
            Object::Value(value) => value.kind(),
            Object::Type(ty) if matches!(*ty.form, Form::Struct(_)) => "a struct",
            Object::Type(_) | Object::Foreign(_) => "a type",
            Object::Stored(..) => "an object in memory, whose contents cute-viz does not follow",
            Object::Address(..) => "a pointer",
            Object::Scope(_) | Object::Library(_) => "a scope",
        }
    }

    pub fn mismatch(&self, expected: &str) -> Diagnostic {
        match self {
            Object::Value(value) => value.mismatch(expected),
            _ => Diagnostic::new(format!("expected {expected}, found {}", self.kind())),
        }
    }

    /// The type that it names, or for a value the one that it has.
    pub fn to_type(&self) -> Result<Type> {
        Ok(match self {
            Object::Type(ty) | Object::Stored(ty, _) => ty.clone(),
            Object::Number(number) if number.typing == Typing::Exact => Form::Int(number.ty).into(),
            Object::Number(_) => {
                return Err(Diagnostic::new("cute-viz does not know this integer's type")
                    .help(super::WAYS_ON));
            }
            Object::Value(Value::Engine(Engine::Pointer(pointer)))
                if pointer.space == Space::Generic && pointer.swizzle.is_none() =>
            {
                let element = Type::of_element(pointer.element.clone(), pointer.element.name());
                Form::Pointer(Type { is_exact: false, ..element }).into()
            }
            Object::Value(value) => {
                let value = value.without_descriptor();
                let runtime = if value.is_static() { Runtime::Given } else { Runtime::Borrowed };
                Form::Cute(Cute { value, maker: Maker::Unnamed, runtime }).into()
            }
            Object::Address(to, _) => Form::Pointer(to.clone()).into(),
            Object::Library(path) if path.contains("MMA::") => Form::Tag(path.clone()).into(),
            Object::Foreign(foreign) => Form::Foreign(foreign.clone()).into(),
            Object::Scope(_) | Object::Library(_) => return Err(self.mismatch("a type")),
        })
    }

    /// Equal for the same template argument, so that each struct is instantiated once.
    pub fn key(&self) -> String {
        match self {
            Object::Type(ty) => {
                let form = match &*ty.form {
                    Form::Cute(Cute {
                        value: value @ (Value::Int(_) | Value::Tuple(_) | Value::Layout(_)),
                        maker,
                        runtime: Runtime::Given,
                    }) => {
                        format!("{maker:?}{value}")
                    }
                    Form::Pointer(to) => Object::Type(to.clone()).key() + "*",
                    form => format!("{form:?}"),
                };
                format!("{form} {} {} {}", ty.is_const, ty.reference, ty.is_exact)
            }
            _ => format!("{self:?}"),
        }
    }
}

impl Reader<'_> {
    /// Whether two template arguments are the same. It is an error if that cannot be told.
    pub(super) fn is_same(&mut self, a: &Object, b: &Object) -> Result<bool> {
        match (a, b) {
            (Object::Type(a), Object::Type(b)) => self.deeper(|it| it.is_same_type(a, b)),
            (Object::Number(_), _) | (_, Object::Number(_)) => {
                Ok(self.number(a)?.value == self.number(b)?.value)
            }
            _ => self.is_same(&Object::Type(a.to_type()?), &Object::Type(b.to_type()?)),
        }
    }

    fn is_same_type(&mut self, a: &Type, b: &Type) -> Result<bool> {
        let unsure = || {
            Diagnostic::new("cute-viz cannot tell whether these two types are the same")
                .help(super::WAYS_ON)
        };
        let is_same_form = match (&*a.form, &*b.form) {
            (Form::Int(a), Form::Int(b)) => a == b,
            (Form::Element(a, _), Form::Element(b, _)) if a != b => false,
            (Form::Element(_, a), Form::Element(_, b)) if a == b => true,
            (Form::Enumeration(a), Form::Enumeration(b)) => a == b,
            (Form::Struct(a), Form::Struct(b)) => self.is_same_struct(*a, *b)?,
            (Form::Tag(a), Form::Tag(b)) => a == b,
            (Form::Void, Form::Void) => true,
            (Form::Pointer(a), Form::Pointer(b)) => {
                self.is_same(&Object::Type(a.clone()), &Object::Type(b.clone()))?
            }
            (Form::Cute(a), Form::Cute(b)) => is_same_cute(a, b).ok_or_else(unsure)?,
            (Form::Foreign(_) | Form::Trait(_), _) | (_, Form::Foreign(_) | Form::Trait(_)) => {
                return Err(unsure());
            }
            (a, b) if std::mem::discriminant(a) == std::mem::discriminant(b) => {
                return Err(unsure());
            }
            _ => false,
        };
        if is_same_form && !(a.is_exact && b.is_exact) {
            return Err(unsure());
        }
        Ok(is_same_form && (a.is_const, a.reference) == (b.is_const, b.reference))
    }

    fn is_same_struct(&mut self, a: ScopeId, b: ScopeId) -> Result<bool> {
        if a == b {
            return Ok(true);
        }
        let [(a_item, a_around), (b_item, b_around)] = [a, b].map(|id| self.cpp.origin_of(id));
        if a_item != b_item {
            return Ok(false);
        }
        if a_around != b_around && !self.deeper(|it| it.is_same_struct(a_around, b_around))? {
            return Ok(false);
        }
        let autos = self.autos_of(a);
        for ((a, b), is_auto) in self.arguments_of(a)?.iter().zip(&self.arguments_of(b)?).zip(autos)
        {
            if !self.is_same(a, b)? || (is_auto && !have_one_type(a, b)?) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Several types share one value here, as `true_type` and `_1` do, or an MMA and its atom.
fn is_same_cute(a: &Cute, b: &Cute) -> Option<bool> {
    if !(a.value.is_static() && b.value.is_static()) {
        return (a.value.kind() != b.value.kind()).then_some(false);
    }
    // `DefaultCopy` and `AutoVectorizingCopy` are aliases of one template.
    if let (Value::CopyOp(a), Value::CopyOp(b)) = (&a.value, &b.value)
        && matches!(a.instruction, CopyInstruction::AutoVectorizing { .. })
    {
        return Some(a.instruction == b.instruction);
    }
    let is_usual = |it: &Cute| match it.value {
        Value::Int(int) => {
            it.maker == Maker::Template("Int") || (it.maker == Maker::Unnamed && int.value() > 1)
        }
        Value::Tuple(_) | Value::Layout(_) => true,
        _ => false,
    };
    let is_alike = (is_usual(a) && is_usual(b))
        || (a.maker == b.maker && !matches!(a.maker, Maker::Unnamed | Maker::Template("constant")));
    if a.value == b.value {
        return (is_alike && ![a.maker, b.maker].contains(&Maker::Lookalike)).then_some(true);
    }
    // One atom can be spelled with and without its default arguments.
    (a.value.to_string() != b.value.to_string()).then_some(false)
}

//! Each Python library's own names for CuTe's operations. The same name can take other arguments.

use super::call::Arguments;
use super::forget::ANY_ATTRIBUTE;
use super::object::Object;
use super::{Interpreter, builtins};
use crate::algebra::{AnyLayout, Int};
use crate::hardware::ElementType;
use crate::library::{Operand, Site, Value, member, registry};
use crate::source::{Diagnostic, ErrorKind, Result, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Library {
    Dsl,
    Pycute,
    TensorLayouts,
    /// For a name that nothing binds, which means what it does in print notation.
    Notation,
}

/// The names that all three have, with the arguments of C++.
const COMMON: &[&str] = &[
    "size",
    "cosize",
    "coalesce",
    "complement",
    "right_inverse",
    "left_inverse",
    "logical_divide",
    "zipped_divide",
    "tiled_divide",
    "logical_product",
    "zipped_product",
    "tiled_product",
    "crd2idx",
    "idx2crd",
    "shape_div",
    "slice_and_offset",
    "flatten",
];

const DSL: &[&str] = &[
    "make_layout",
    "make_ordered_layout",
    "make_identity_layout",
    "make_composed_layout",
    "make_layout_like",
    "make_fragment_like",
    "make_layout_tv",
    "make_swizzle",
    "make_tensor",
    "make_identity_tensor",
    "E",
    "rank",
    "depth",
    "shape",
    "get",
    "select",
    "group_modes",
    "unflatten",
    "append",
    "prepend",
    "slice_",
    "domain_offset",
    "filter",
    "filter_zeros",
    "composition",
    "flat_divide",
    "flat_product",
    "blocked_product",
    "raked_product",
    "tile_to_shape",
    "local_tile",
    "local_partition",
    "recast_layout",
    "ceil_div",
    "round_up",
    "product",
    "product_each",
    "product_like",
    "max_common_vector",
    "max_common_layout",
    "make_tiled_copy_tv",
    "make_tiled_copy_A",
    "make_tiled_copy_B",
    "make_tiled_copy_C",
    "make_tiled_copy_S",
    "make_tiled_copy_D",
    "make_tiled_copy_C_atom",
    "make_cotiled_copy",
    "make_tiled_mma",
];

const PYCUTE: &[&str] =
    &["Layout", "Swizzle", "ComposedLayout", "make_layout", "composition", "filter", "product"];

const TENSOR_LAYOUTS: &[&str] = &[
    "Layout",
    "Swizzle",
    "ComposedLayout",
    "Tile",
    "compose",
    "rank",
    "depth",
    "flat_divide",
    "flat_product",
    "blocked_product",
    "raked_product",
    "tile_to_shape",
    "max_common_vector",
    "max_common_layout",
    "nullspace",
    "congruent",
    "compatible",
    "product_each",
];

/// A library's name, the registry's, and whether the first two arguments change places.
type Renamed = (&'static str, &'static str, bool);

impl Library {
    fn of(path: &str) -> Option<Library> {
        let is_under = |root: &str| {
            path.strip_prefix(root).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let roots = [
            ("cutlass.cute", Library::Dsl),
            ("pycute", Library::Pycute),
            ("tensor_layouts", Library::TensorLayouts),
            ("notation", Library::Notation),
        ];
        roots.into_iter().find(|(root, _)| is_under(root)).map(|(_, library)| library)
    }

    fn table(self) -> impl Iterator<Item = Renamed> {
        let (own, renamed): (&[&str], &[Renamed]) = match self {
            Library::Dsl => (
                DSL,
                &[
                    ("dice", "dice", true),
                    ("repeat_like", "repeat_like", true),
                    ("make_tiled_copy", "TiledCopy", false),
                    ("is_congruent", "congruent", false),
                    ("is_weakly_congruent", "weakly_congruent", false),
                ],
            ),
            Library::Pycute => (PYCUTE, &[("slice_", "slice", false)]),
            Library::TensorLayouts | Library::Notation => (TENSOR_LAYOUTS, &[]),
        };
        COMMON.iter().chain(own).map(|name| (*name, *name, false)).chain(renamed.iter().copied())
    }
}

/// Whether a module is one whose members are built in.
pub(super) fn is_known(path: &str) -> bool {
    matches!(path.split('.').next(), Some("cutlass" | "pycute" | "tensor_layouts" | "math"))
}

/// What `from module import *` is known to bind.
pub(super) fn exported(module: &str) -> Vec<&'static str> {
    Library::of(module)
        .filter(|_| is_known(module))
        .into_iter()
        .flat_map(Library::table)
        .map(|(name, ..)| name)
        .collect()
}

/// `len(layout)`.
pub(super) fn length(value: &Value, library: Library) -> Option<i64> {
    let shape = value.to::<AnyLayout>().ok()?.shape().ok()?;
    match library {
        Library::Pycute => Some(shape.rank() as i64),
        Library::TensorLayouts => shape.size().ok().map(Int::value),
        Library::Dsl | Library::Notation => None,
    }
}

impl Interpreter<'_> {
    /// A name that nothing binds: Python's own, a module whose import is left out, or notation's.
    pub(super) fn unbound(&mut self, name: &str) -> Option<Object> {
        let fixed = name.strip_prefix('_').and_then(|digits| digits.parse().ok());
        let path = match name {
            _ if let Some(value) = fixed => {
                return Some(Object::of_value(
                    Int::fixed(value).into(),
                    Library::Notation,
                    self.ints(),
                ));
            }
            _ if builtins::NAMES.contains(&name) => format!("builtins.{name}"),
            "cute" => "cutlass.cute".to_owned(),
            "_" => return Some(Object::None),
            _ if is_known(name) => name.to_owned(),
            _ if registry::is_known(name) => format!("notation.{name}"),
            _ => return None,
        };
        Some(self.library_object(&path))
    }

    /// A type or an operation is a value. Anything else waits to be called.
    pub(super) fn library_object(&mut self, path: &str) -> Object {
        let (module, name) = path.rsplit_once('.').unwrap_or(("", path));
        if let Some(why) = self.python.doubt(&Object::Library(path.into())) {
            return Object::Unknown(why);
        }
        let is_constant = module == "notation"
            && registry::find(name).is_none_or(|it| !it.usage.contains(['<', '(']));
        let span = self.python.frames[self.frame].whole.clone();
        let value = match module {
            "cutlass" | "cutlass.cute" if name.starts_with(char::is_uppercase) => {
                ElementType::named(name).map(Value::Type)
            }
            _ if is_constant => self
                .work
                .call(
                    name,
                    Vec::new(),
                    Vec::new(),
                    Site { span: &span, ints: self.python.frames[self.frame].ints },
                )
                .and_then(Result::ok),
            _ => None,
        };
        value.map_or_else(
            || Object::Library(path.into()),
            |value| Object::of_value(value, Library::Notation, self.ints()),
        )
    }

    pub(super) fn library_call(
        &mut self,
        path: &str,
        arguments: &Arguments,
        span: &Span,
    ) -> Result<Option<Object>> {
        let (module, name) = path.rsplit_once('.').unwrap_or(("", path));
        let is_plain = arguments.named.is_empty();
        match (path, &arguments.positional[..]) {
            ("cutlass.const_expr" | "cutlass.cute.jit" | "cutlass.cute.kernel", [only])
                if is_plain =>
            {
                return Ok(Some(only.clone()));
            }
            ("cutlass.range_constexpr" | "cutlass.range", bounds) => {
                return self.builtin("range", bounds);
            }
            ("cutlass.cute.printf", _) => return Ok(Some(Object::None)),
            (_, given) if is_plain && module == "builtins" => return self.builtin(name, given),
            (_, given) if is_plain && module == "math" => return self.builtin(path, given),
            _ => {}
        }
        // The DSL's submodules have functions of their own under the same names.
        let library = Library::of(module).filter(|it| {
            *it != Library::Dsl || matches!(module, "cutlass.cute" | "cutlass.cute.core")
        });
        let entry = match library {
            Some(Library::Notation) => Some((name, false)),
            _ => library
                .and_then(|it| it.table().find(|(own, ..)| *own == name))
                .map(|(_, name, swaps)| (name, swaps)),
        };
        let (Some(library), Some((name, swaps))) = (library, entry) else {
            let error = Diagnostic::new(format!(
                "unknown name `{}`: cute-viz does not have this function",
                path.trim_start_matches("builtins.")
            ));
            let why = error.of_kind(ErrorKind::UnknownName).at(span).into();
            arguments.all().for_each(|argument| self.escape(argument, &why));
            return Ok(Some(Object::Unknown(why)));
        };
        let mut arguments = arguments.clone();
        let is_negative = |it: &Object| it.as_int().is_some_and(|int| int < 0);
        let is_tensor = |it: &Object| matches!(it, Object::Value(value, _) if matches!(**value, Value::Tensor(_)));
        // The DSL gives these another meaning than C++ does.
        let differs = (name == "group_modes" && arguments.all().any(is_negative))
            || (name == "make_fragment_like" && arguments.all().any(is_tensor));
        if (differs && library == Library::Dsl)
            || (swaps && (!is_plain || arguments.positional.len() != 2))
        {
            return Ok(None);
        } else if swaps {
            arguments.positional.swap(0, 1);
        }
        Ok(Some(self.registry_call(name, None, &arguments, library, span)))
    }

    fn registry_call(
        &mut self,
        name: &str,
        receiver: Option<&Value>,
        arguments: &Arguments,
        library: Library,
        span: &Span,
    ) -> Object {
        if let Some(why) = self.python.patched.get(ANY_ATTRIBUTE) {
            return Object::Unknown(why.clone());
        }
        let ints = self.ints();
        let positional = arguments.positional.iter().map(|object| (None, object));
        // `stride=None` is the default.
        let named = arguments
            .named
            .iter()
            .filter(|(_, it)| !matches!(it, Object::None))
            .map(|(keyword, object)| (Some(keyword.clone()), object));
        let operand = |(keyword, object)| {
            Ok(Operand {
                keyword,
                ..Operand::new(self.python.to_value(object, ints, 0, self.work)?, span)
            })
        };
        let receiver = receiver.map(|value| Ok(Operand::new(value.clone(), span)));
        let operands = receiver
            .into_iter()
            .chain(positional.chain(named).map(operand))
            .collect::<Result<Vec<_>>>();
        // A search for advice is worth its cost only for the statement that the user waits for.
        let wanted = self.work.wants_advice;
        self.work.wants_advice &= self.python.trails.len() < 64;
        let value =
            operands.and_then(|operands| self.work.operator(name, operands, Site { span, ints }));
        self.work.wants_advice = wanted;
        value.map_or_else(
            |error| Object::Unknown(error.at(span).into()),
            |value| Object::of_value(value, library, ints),
        )
    }

    pub(super) fn value_attribute(
        &mut self,
        value: &Value,
        library: Library,
        name: &str,
        span: &Span,
    ) -> Object {
        match member(value, name, self.ints()) {
            Some(member) => Object::of_value(member, library, self.ints()),
            None if matches!(
                name,
                "shape" | "stride" | "layout" | "inner" | "outer" | "offset"
            ) && (library != Library::TensorLayouts || name.starts_with('s')) =>
            {
                self.registry_call(name, Some(value), &Arguments::default(), library, span)
            }
            None => Object::Unknown(
                Diagnostic::new(format!("{} has no member `{name}`", value.kind())).at(span).into(),
            ),
        }
    }

    /// A method is the function of that name, with the value first.
    pub(super) fn value_method(
        &mut self,
        value: &Value,
        library: Library,
        name: &str,
        arguments: Arguments,
        span: &Span,
    ) -> Object {
        if name == "apply" && arguments.all().next().is_none() {
            return Object::of_value(value.clone(), library, self.ints());
        } else if registry::find(name).is_none_or(|function| function.is_type()) {
            let error =
                Diagnostic::new(format!("{} has no member `{name}`", value.kind())).at(span);
            return self.unknown(error.into(), arguments.all());
        }
        self.registry_call(name, Some(value), &arguments, library, span)
    }
}

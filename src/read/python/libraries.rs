//! Each Python library's own names for CuTe's operations. The DSL's are in `library/dsl`.

use super::call::Arguments;
use super::forget::ANY_ATTRIBUTE;
use super::object::Object;
use super::traced::Traced;
use super::{Interpreter, builtins};
use crate::algebra::{AnyLayout, Int};
use crate::library::{Passed, Site, Value, Work, dsl, member, registry};
use crate::source::{Diagnostic, ErrorKind, Result, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Library {
    Dsl,
    Pycute,
    TensorLayouts,
    /// For a name that nothing binds, which means what it does in print notation.
    Notation,
}

/// The names that pycute and tensor-layouts both have, with the arguments of C++.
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

/// These give back their argument, as far as layouts go.
const TRANSPARENT: &[&str] = &[
    "cutlass.const_expr",
    "cutlass.cute.jit",
    "cutlass.cute.kernel",
    "cutlass.dsl_user_op",
    "cutlass.cutlass_dsl.dsl_user_op",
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

/// A library's name, and the registry's.
type Renamed = (&'static str, &'static str);

impl Library {
    fn of(path: &str) -> Option<Library> {
        let is_under = |root: &str| {
            path.strip_prefix(root).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let roots = [
            ("pycute", Library::Pycute),
            ("tensor_layouts", Library::TensorLayouts),
            ("notation", Library::Notation),
        ];
        roots.into_iter().find(|(root, _)| is_under(root)).map(|(_, library)| library)
    }

    fn table(self) -> impl Iterator<Item = Renamed> {
        let (own, renamed): (&[&str], &[Renamed]) = match self {
            Library::Pycute => (PYCUTE, &[("slice_", "slice")]),
            _ => (TENSOR_LAYOUTS, &[]),
        };
        COMMON.iter().chain(own).map(|name| (*name, *name)).chain(renamed.iter().copied())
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
        .map(|(name, _)| name)
        .chain(dsl::functions(module).map(dsl::Entry::name))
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

    /// A `.cute` file keeps its meaning, so it has the notation's functions under any library's name.
    pub(super) fn is_in_cute_file(&self) -> bool {
        self.python.frames[self.frame].whole.source.has_extension(&["cute"])
    }

    /// A type or an operation is a value. Anything else waits to be called.
    pub(super) fn library_object(&mut self, path: &str) -> Object {
        let (module, name) = path.rsplit_once('.').unwrap_or(("", path));
        if self.is_in_cute_file()
            && matches!(module, "cutlass.cute" | "pycute" | "tensor_layouts")
            && registry::is_known(name)
        {
            return self.library_object(&format!("notation.{name}"));
        }
        if let Some(why) = self.python.doubt(&Object::Library(path.into())) {
            return Object::Unknown(why);
        }
        let is_constant = module == "notation"
            && registry::find(name).is_none_or(|it| !it.usage.contains(['<', '(']));
        let span = self.python.frames[self.frame].whole.clone();
        self.python.imports_dsl |=
            path.split('.').next() == Some("cutlass") && !self.is_in_cute_file();
        let value = match dsl::constant(path) {
            None if is_constant => self
                .work
                .call(
                    name,
                    Vec::new(),
                    Vec::new(),
                    Site { span: &span, ints: self.python.frames[self.frame].ints },
                )
                .and_then(Result::ok),
            constant => constant,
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
            (_, [only]) if is_plain && TRANSPARENT.contains(&path) => {
                if let (Some(function), "jit" | "kernel") = (self.python.function(only), name) {
                    function.code.traced.set(Some(if name == "jit" {
                        Traced::Jit
                    } else {
                        Traced::Kernel
                    }));
                }
                return Ok(Some(only.clone()));
            }
            ("cutlass.range_constexpr" | "cutlass.range", bounds) => {
                return self.builtin("range", bounds);
            }
            ("cutlass.min" | "cutlass.max", given) if is_plain => return self.builtin(name, given),
            ("cutlass.cute.printf", _) => return Ok(Some(Object::None)),
            (_, given) if is_plain && module == "builtins" => return self.builtin(name, given),
            (_, given) if is_plain && module == "math" => return self.builtin(path, given),
            _ => {}
        }
        let forms = dsl::function(path);
        if !forms.is_empty() && self.is_in_cute_file() {
            let error = Diagnostic::new(format!(
                "only the Python DSL has `{name}`, and a .cute file has CuTe's C++ functions"
            ));
            return Ok(Some(Object::Unknown(error.at(span).help("name the file .py").into())));
        } else if !forms.is_empty() {
            return Ok(Some(self.dsl_call(&forms, None, arguments, span)));
        }
        let library = Library::of(module);
        let entry = match library {
            Some(Library::Notation) => Some(name),
            _ => library.and_then(|it| it.table().find(|(own, _)| *own == name)).map(|it| it.1),
        };
        let (Some(library), Some(name)) = (library, entry) else {
            let error = Diagnostic::new(if module == "cutlass.cute.arch" {
                format!("what cute.arch.{name} gives is known only at run time")
            } else {
                let path = path.trim_start_matches("builtins.");
                format!("unknown name `{path}`: cute-viz does not have this function")
            });
            if module == "cutlass.cute.arch" {
                self.python.dynamic_calls.insert(span.place());
            }
            let why = error.of_kind(ErrorKind::UnknownName).at(span).into();
            arguments.all().for_each(|argument| self.escape(argument, &why));
            return Ok(Some(Object::Unknown(why)));
        };
        Ok(Some(self.registry_call(name, None, arguments, library, span)))
    }

    /// A search for advice is worth its cost only for the statement that the user waits for.
    pub(super) fn advising<T>(&mut self, run: impl FnOnce(&mut Work) -> T) -> T {
        let wanted = self.work.wants_advice;
        self.work.wants_advice &= self.python.trails.len() < 64;
        let result = run(self.work);
        self.work.wants_advice = wanted;
        result
    }

    fn registry_call(
        &mut self,
        name: &str,
        receiver: Option<&Value>,
        arguments: &Arguments,
        library: Library,
        span: &Span,
    ) -> Object {
        self.call_with_values(arguments, library, span, |it, listed, site| {
            // `stride=None` is the default.
            let given = listed.into_iter().filter(|it| !matches!(it, (Some(_), Object::None)));
            let operand = |(keyword, object)| {
                let value = it.python.to_value(object, site.ints, 0, it.work)?;
                Ok(Passed { keyword, ..Passed::new(value, span) })
            };
            let receiver = receiver.map(|value| Ok(Passed::new(value.clone(), span)));
            let operands = receiver.into_iter().chain(given.map(operand)).collect::<Result<_>>()?;
            it.advising(|work| work.operator(name, operands, site))
        })
    }

    /// The result of a library's function, unless the sources have changed what layouts do. `run`
    /// gets each argument after its keyword.
    pub(super) fn call_with_values(
        &mut self,
        arguments: &Arguments,
        library: Library,
        span: &Span,
        run: impl FnOnce(&mut Self, Vec<(Option<String>, &Object)>, Site) -> Result<Value>,
    ) -> Object {
        if let Some(why) = self.python.patched.get(ANY_ATTRIBUTE) {
            return Object::Unknown(why.clone());
        }
        let positional = arguments.positional.iter().map(|object| (None, object));
        let named = arguments.named.iter().map(|(keyword, object)| (Some(keyword.clone()), object));
        let ints = self.ints();
        run(self, positional.chain(named).collect(), Site { span, ints }).map_or_else(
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
        if let Some(field) = dsl::field_of(value, name) {
            return Object::of_value(field, Library::Dsl, self.ints());
        } else if let Some(entry) =
            self.dsl_member(value, library, name).filter(|it| it.is_attribute())
        {
            return self.dsl_call(&[entry], Some(value), &Arguments::default(), span);
        }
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
        // Notation also calls a layout with no coordinate, or with several.
        let own = if name == "apply" && arguments.all().count() == 1 { "__call__" } else { name };
        if let Some(entry) = self.dsl_member(value, library, own).filter(|it| !it.is_attribute()) {
            return self.dsl_call(&[entry], Some(value), &arguments, span);
        } else if name == "apply" && arguments.all().next().is_none() {
            return Object::of_value(value.clone(), library, self.ints());
        } else if registry::find(name).is_none_or(|function| function.is_type()) {
            let error =
                Diagnostic::new(format!("{} has no member `{name}`", value.kind())).at(span);
            return self.unknown(error.into(), arguments.all());
        }
        self.registry_call(name, Some(value), &arguments, library, span)
    }
}

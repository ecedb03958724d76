//! The names of C++ itself, of its standard library, of CuTe and of CUTLASS.

use super::ast::ExprKind;
use super::number::{IntType, Number};
use super::object::{Form, Object, Type};
use super::resolve::Use;
use super::scope::Env;
use super::storage::{POINTER_BYTES, owned_bytes};
use super::{Dialect, Reader, not_followed};
use crate::library::{Value, registry};
use crate::source::{Diagnostic, Result};

/// The registry's names that are the notation's or Python's, and mean nothing in a C++ file.
const NOT_CPP: &[&str] = &[
    "S",
    "Sw",
    "None",
    "True",
    "False",
    "len",
    "inner",
    "outer",
    "slice_",
    "const_expr",
    "make_layout_tv",
    "make_tiled_copy_tv",
    "apply",
    "sum",
];

/// Those that mean the same under `std::` and under `cutlass::`, besides types and traits.
const SHARED: &[&str] = &[
    "min",
    "max",
    "abs",
    "gcd",
    "lcm",
    "get",
    "tuple",
    "make_tuple",
    "tuple_size_v",
    "true_type",
    "false_type",
    "integral_constant",
    "complex",
    "ceil_div",
    "round_up",
    "const_min",
    "const_max",
    "sm100_get_tmem_load_op",
    "sm90_cluster_shape_to_tma_atom",
    "find_tmem_tensor_col_offset",
    "Sm1xxBlockScaledConfig",
    "Sm1xxBlockScaledOutputConfig",
    "Sm1xxBlockScaledBasicChunk",
    "Sm1xxBlockwiseScaleConfig",
    "Sm90BlockwiseScaleConfig",
    "Sm100BlockwiseScaleConfig",
    "Sm120BlockwiseScaleConfig",
    "tuple_size",
    "tuple_element_t",
    "is_subbyte",
    "bit_width",
    "bit_ceil",
    "bit_floor",
    "popcount",
    "has_single_bit",
];

/// Those of them that give a run-time integer there, whatever they are given.
const PLAIN: &[&str] = &["abs", "ceil_div", "round_up", "const_min", "const_max"];

/// The path of a built-in namespace inside another.
fn namespace(path: &str, name: &str) -> Option<String> {
    let is_inner = match name {
        "cute" | "cutlass" | "std" | "pycute" | "tensor_layouts" => {
            return Some(format!("{name}::"));
        }
        "GMMA" | "UMMA" | "TMEM" => return Some(format!("cute::{name}::")),
        "LOAD" | "STORE" | "UTCCP" if path == "cute::TMEM::" => return Some("cute::".into()),
        "SM100" | "epilogue" => return Some(path.to_owned()),
        "TmemAllocMode" => path.contains("UMMA::"),
        "detail" | "platform" | "gemm" | "collective" | "SM90" | "SM103" | "SM120"
        | "BLOCKSCALED" | "SPARSE" => return Some(path.to_owned()),
        "arch" | "layout" => path == "cutlass::",
        "Major" | "ScaleIn" | "ScaleOut" | "Saturate" | "SparseSel" => path.contains("MMA::"),
        _ => false,
    };
    is_inner.then(|| format!("{path}{name}::"))
}

fn is_tag(path: &str, name: &str) -> bool {
    let generations =
        ["50", "60", "61", "70", "72", "75", "80", "86", "89", "90", "100", "101", "103", "120"];
    match path {
        "cutlass::arch::" => {
            name.strip_prefix("Sm").is_some_and(|sm| generations.contains(&sm))
                || matches!(name, "OpClassTensorOp" | "OpClassSimt")
        }
        _ => path == "cutlass::layout::" && matches!(name, "RowMajor" | "ColumnMajor"),
    }
}

impl Reader<'_> {
    /// A name under `path` that the user does not declare there.
    pub(super) fn built_in(&mut self, path: &str, name: &str, usage: Use) -> Result<Object> {
        let env = usage.env;
        if let Some(path) = namespace(path, name).filter(|_| usage.is_bare()) {
            return Ok(Object::Library(path));
        } else if is_tag(path, name) {
            return self.apply(Form::Tag(name.to_owned()).into(), usage);
        }
        // `Saturate::True` is an enumerator.
        if !path.ends_with("Saturate::")
            && let Some(object) = self.of_language(name, usage)?
        {
            return Ok(object);
        }
        let (root, inner) = path.split_once("::").unwrap_or(("cute", ""));
        let full_name = format!("{inner}{name}");
        // A function's name with nothing after it, such as `tile`, must mean a variable.
        let is_variable = usage.is_bare()
            && registry::find(&full_name).is_some_and(|function| !function.is_type());
        let is_theirs = !matches!(root, "std" | "cutlass")
            || SHARED.contains(&name)
            || name.starts_with("sizeof_bits")
            || name.contains("_selector")
            || registry::find(name).is_none();
        if !is_variable
            && (env.is_typed() || (is_theirs && !NOT_CPP.contains(&&*full_name)))
            && registry::is_known(&full_name)
        {
            let object = self.library_call(&full_name, None, usage)?;
            // CUTLASS's own trait knows nothing of sparsity.
            if let (Some([of]), "cutlass", true) =
                (usage.templates, root, name.starts_with("sizeof_bits"))
                && let Value::SparseType(_) = self.eval_value(of, env)?
            {
                return Err(Diagnostic::new(
                    "CUTLASS's sizeof_bits differs from CuTe's for a sparse type",
                )
                .help("write cute::sizeof_bits for a logical element, or ask of T::raw_type"));
            }
            let is_positive = root != "cute" && matches!(name, "gcd" | "lcm");
            if is_positive || (matches!(root, "std" | "cutlass") && PLAIN.contains(&name)) {
                let number = self.number(&object)?.to_i64()?;
                let number = if is_positive { number.abs() } else { number };
                return Ok(Object::Value(env.style.ints.literal(number).into()));
            }
            return Ok(object);
        }
        match self.find_nested(name, env) {
            Ok(Some(found)) => self
                .compilers_name(name, &Ok(Some(found.clone())), usage)?
                .map_or_else(|| self.use_item(&found, usage), Ok),
            Ok(None) => match self.given(name, env) {
                Some(given) => self.apply(given?, usage),
                None => Err(self.unknown_name(&full_name, env)),
            },
            Err(error) => Err(error),
        }
    }

    /// What needs C++'s types, or leaves an operand unevaluated.
    fn of_language(&mut self, name: &str, usage: Use) -> Result<Option<Object>> {
        let (env, span) = (usage.env, usage.span);
        let arguments: Vec<_> =
            usage.arguments.unwrap_or_default().iter().map(|it| &it.value).collect();
        let wrapped = |object, is_short| if is_short { object } else { Form::Trait(object).into() };
        let object = match (name, usage.templates.unwrap_or_default(), &arguments[..]) {
            ("true" | "false", ..) => self.numeric(Number::truth(name == "true"), env)?,
            ("True" | "False", ..) if env.is_typed() => {
                self.numeric(Number::truth(name == "True"), env)?
            }
            ("void", ..) => Form::Void.into(),
            ("fit_layout", [], [shape, function]) if self.names_function(function) => {
                return self.fit_function(shape, function, usage).map(Some);
            }
            ("decltype", [], [operand]) => {
                let calls = |start| match &operand.kind {
                    ExprKind::Apply { callee, .. } => callee.last_name().starts_with(start),
                    _ => false,
                };
                // A name may be `const`, and a call may give a reference.
                let is_exact = calls("make_")
                    || matches!(operand.kind, ExprKind::Chain(..) | ExprKind::Int(..));
                // A TMA atom's type is named from `Shape<int, int>{}`, and keeps none of its numbers.
                let env = Env { ignores_numbers: calls("make_tma_"), ..env };
                return Ok(Some(Object::Type(Type {
                    is_exact,
                    ..self.eval(operand, env)?.to_type()?
                })));
            }
            ("sizeof", [], [operand]) => {
                let object = self.eval(operand, env)?;
                let bytes = match owned_bytes(operand, &object) {
                    Some(bytes) => bytes,
                    None if self.has_decayed(operand, &object, env) => POINTER_BYTES,
                    None => self.size_of(&object.to_type()?)?.bytes,
                };
                let ty = if env.style.dialect == Dialect::Notation {
                    IntType::LONG
                } else {
                    IntType::SIZE
                };
                return self.numeric(Number::new(bytes, ty), env).map(Some);
            }
            ("static_cast" | "reinterpret_cast", [ty], [operand]) => {
                // `(T) x` has no brackets round its operand.
                if span.text().starts_with('(') {
                    self.require_whole_definition(operand, env)?;
                }
                let (ty, from) = (self.eval(ty, env)?.to_type()?, self.eval(operand, env));
                if let (false, Ok(Object::Stored(_, at)), "reinterpret_cast") =
                    (ty.reference.is_empty(), &from, name)
                {
                    return Ok(Some(Object::Stored(ty.bare(), at.clone())));
                }
                return self.convert(from, &ty, env).map(Some);
            }
            ("declval", [ty], []) => return self.eval(ty, env).map(Some),
            ("conditional_t" | "conditional", [condition, first, second], _) => {
                let chosen = if self.holds(condition, env)? { first } else { second };
                wrapped(Object::Type(self.eval(chosen, env)?.to_type()?), name.ends_with("_t"))
            }
            ("is_same_v" | "is_same", [a, b], _) => {
                let (a, b) = (self.eval(a, env)?, self.eval(b, env)?);
                let is_same = self.is_same(&a, &b)?;
                wrapped(self.numeric(Number::truth(is_same), env)?, name.ends_with("_v"))
            }
            (
                "remove_cvref_t" | "decay_t" | "remove_cv_t" | "remove_const_t"
                | "remove_reference_t",
                [ty],
                _,
            ) => {
                let ty = self.eval(ty, env)?.to_type()?;
                Object::Type(match (name, &*ty.form) {
                    ("decay_t", Form::Array { .. }) => {
                        return Err(not_followed("the decay of an array's type", span));
                    }
                    ("remove_reference_t", _) => Type { reference: "", ..ty },
                    ("remove_cv_t" | "remove_const_t", _) => {
                        Type { is_const: ty.is_const && !ty.reference.is_empty(), ..ty }
                    }
                    _ => ty.bare(),
                })
            }
            (_, templates, _) => {
                match (IntType::named(name), self.storage_type(name, templates, env)?) {
                    (Some(ty), _) => Form::Int(ty).into(),
                    (_, Some(form)) => form.into(),
                    _ => return Ok(None),
                }
            }
        };
        self.apply(object, usage).map(Some)
    }
}

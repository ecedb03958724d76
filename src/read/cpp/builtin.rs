//! The names of C++ itself, of its standard library, of CuTe and of CUTLASS.

use super::ast::{Argument, Expr, ExprKind};
use super::convert::filled;
use super::number::{IntType, Number};
use super::object::{Cute, Form, LOOKALIKE, Object, Runtime, Type};
use super::resolve::Use;
use super::scope::Env;
use super::storage::{POINTER_BYTES, owned_bytes};
use super::{Reader, WAYS_ON, not_followed};
use crate::algebra::Int;
use crate::hardware::ElementType;
use crate::library::registry::Trait;
use crate::library::{Operand, Site, Value, registry};
use crate::source::{Diagnostic, Result};

/// In these, an integer type stands for a run-time value that the text does not give.
const TUPLE_TYPES: &[&str] = &["Shape", "Layout", "ComposedLayout"];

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
        } else if let Some(object) = self.of_language(name, usage)? {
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
            && (env.is_typed() || (is_theirs && !NOT_CPP.contains(&name)))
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
                // A name may be `const`, and a call may give a reference.
                let is_exact = matches!(&operand.kind, ExprKind::Apply { callee, .. } if callee.last_name().starts_with("make_"))
                    || matches!(operand.kind, ExprKind::Chain(..) | ExprKind::Int(..));
                // A TMA atom's type is named from `Shape<int, int>{}`, and keeps none of its numbers.
                let ignores_numbers = matches!(&operand.kind, ExprKind::Apply { callee, .. } if callee.last_name().starts_with("make_tma_"));
                let env = Env { ignores_numbers, ..env };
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
                let ty = if env.style.dialect == super::Dialect::Notation {
                    IntType::LONG
                } else {
                    IntType::SIZE
                };
                return self.numeric(Number::new(bytes, ty), env).map(Some);
            }
            ("static_cast" | "reinterpret_cast", [ty], [operand]) => {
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

    fn arguments(&mut self, arguments: &[Argument], env: Env) -> Result<Vec<Operand>> {
        let operand = |Argument { keyword, value }: &Argument| {
            Ok(Operand {
                keyword: keyword.clone(),
                ..Operand::new(self.eval_value(value, env)?, &value.span)
            })
        };
        arguments.iter().map(operand).collect()
    }

    /// A template argument, which may leave a run-time integer open.
    fn template_operand(
        &mut self,
        expr: &Expr,
        takes_integers: bool,
        runtime: &mut Runtime,
        maker: &mut Option<&'static str>,
        env: Env,
    ) -> Result<Operand> {
        let object = self.eval(expr, env)?;
        let value = match &object {
            Object::Type(ty) if let Form::Cute(cute) = &*ty.form => {
                if !matches!(
                    (&cute.runtime, &runtime),
                    (Runtime::Given, _) | (_, Runtime::Missing(_))
                ) {
                    *runtime = cute.runtime.clone();
                }
                if takes_integers && cute.maker == LOOKALIKE {
                    *maker = LOOKALIKE;
                }
                cute.value.clone()
            }
            Object::Type(ty)
                if takes_integers
                    && let Form::Int(int @ IntType { .. }) = *ty.form
                    && int.bits() >= 32 =>
            {
                self.cpp.has_given_unsigned |= !int.is_signed;
                self.unknown(&expr.span, 1).unwrap_or_else(|why| {
                    if !matches!(runtime, Runtime::Missing(_)) {
                        *runtime = Runtime::Missing(why);
                    }
                    Int::runtime(1).into()
                })
            }
            Object::Number(number) => Int::runtime(number.to_i64()?).into(),
            // The type in `integral_constant<UMMA::Major, ..>`.
            Object::Library(path) if path.contains("MMA::") => Value::Nothing,
            _ => self.value(&object).map_err(|error| error.at(&expr.span))?,
        };
        Ok(Operand::new(value, &expr.span))
    }

    pub(super) fn library_call(
        &mut self,
        name: &str,
        receiver: Option<Operand>,
        usage: Use,
    ) -> Result<Object> {
        let (env, function) = (usage.env, registry::find(name));
        let (site, mut maker) =
            (Site { span: usage.span, ints: env.style.ints }, function.map(|it| it.name()));
        let is_type = function.is_none_or(|it| it.is_type())
            && !matches!(name, "_" | "nullptr" | "None")
            && !name.ends_with("_v");
        let takes_integers = maker.is_some_and(|it| TUPLE_TYPES.contains(&it));
        let answer = function.and_then(|it| it.answer);
        let mut runtime = Runtime::Given;
        let templates = usage.templates.unwrap_or_default().iter();
        let templates = templates
            .map(|it| self.template_operand(it, takes_integers, &mut runtime, &mut maker, env))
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
                arguments.push(self.template_operand(
                    &argument.value,
                    false,
                    &mut runtime,
                    &mut maker,
                    env,
                )?);
            }
        } else if !is_applied {
            arguments.extend(self.arguments(usage.arguments.unwrap_or_default(), env)?);
        }
        // The width of a sparse element is no plain number.
        let is_of_sparse = templates.iter().any(|it| matches!(it.value, Value::SparseType(_)));
        let is_negative = |value: &Value| matches!(value, Value::Int(int) if int.value() < 0);
        let has_negative = arguments.iter().any(|it| is_negative(&it.value));
        // `min<uint8_t>(a, b)` converts its arguments first.
        if let (Some("min" | "max"), Some([ty])) = (maker, usage.templates) {
            let ty = self.eval(ty, env)?.to_type()?;
            for argument in &mut arguments {
                let converted =
                    self.convert(Ok(Object::Value(argument.value.clone())), &ty, env)?;
                argument.value = self.value(&converted)?;
            }
        }
        let result = self
            .work
            .call(name, templates, arguments, site)
            .unwrap_or_else(|| Err(self.unknown_name(name, env)));
        let value = match (result, &runtime) {
            (Err(error), Runtime::Missing(_)) if name == "copy" => {
                return Err(error.note("each run-time integer is shown as 1"));
            }
            (Err(_), Runtime::Missing(why)) => return Err(why.clone()),
            (Ok(_), Runtime::Missing(why)) if !is_applied && answer.is_none() => {
                return Err(why.clone());
            }
            (result, _) => result?,
        };
        if self.cpp.has_given_unsigned
            && !is_type
            && !matches!(name, "make_shape" | "make_stride" | "make_coord" | "make_tuple")
            && !value.is_static()
            && (has_negative || is_negative(&value))
        {
            return Err(Diagnostic::new(
                "cute-viz cannot tell whether this arithmetic is unsigned",
            )
            .help(WAYS_ON));
        }
        let object = match value {
            Value::Type(element) if function.is_none() => {
                Object::Type(Type::of_element(element, spelling(name)))
            }
            value if let Some(answer) = answer => {
                let number = |ty| self.numeric(Number::new(value.to::<i64>()?, ty), env);
                let number = match answer {
                    Trait::Truth => number(IntType::BOOL)?,
                    Trait::Count if is_of_sparse => Object::Value(value),
                    Trait::Count => number(IntType::INT)?,
                    Trait::Size => number(IntType::SIZE)?,
                };
                if name.ends_with("_v") { number } else { Form::Trait(number).into() }
            }
            // These keep their argument's type, which is unsigned.
            Value::Int(int)
                if let (Some("bit_ceil" | "bit_floor"), Some([given])) =
                    (maker, usage.arguments)
                    && let Object::Number(given) = self.eval(&given.value, env)? =>
            {
                self.numeric(Number::new(int.value(), given.ty), env)?
            }
            value @ (Value::Type(_) | Value::Enumerator(_)) => Object::of_value(value),
            value if is_applied => {
                // A static part of a type depends on none of its run-time integers.
                if matches!(value, Value::Int(_) | Value::Tuple(_) | Value::Layout(_))
                    && value.is_static()
                {
                    runtime = Runtime::Given;
                }
                Form::Cute(Cute { value, maker: maker.or(Some("operation")), runtime }).into()
            }
            value => Object::Value(value),
        };
        if is_applied { self.apply(object, usage) } else { Ok(object) }
    }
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

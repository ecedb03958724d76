//! C++'s questions about a type. `name<T>::value` and `name_v<T>` are plain numbers.

use super::queries::shape_of;
use crate::algebra::{AnyLayout, Int, Swizzle, shape};
use crate::atoms::{Engine, Space};
use crate::hardware::ValueType;
use crate::library::call::Call;
use crate::library::registry::{Function, Trait};
use crate::library::{Result, Value};
use crate::source::Diagnostic;

/// A trait that is true or false.
macro_rules! predicate {
    ($usage:literal, $summary:literal, $example:literal, |$call:ident| $holds:expr) => {
        Function::new($usage, $summary, $example, |$call| Ok($call.plain_int(i64::from($holds))))
            .answering(Trait::Truth)
    };
}

pub(super) const FUNCTIONS: &[Function] = &[
    predicate!("is_tuple<T>", "Whether it is a tuple.", "is_tuple<Shape<_4,_8>>::value", |call| {
        matches!(call.arg(0)?, Value::Tuple(_))
    })
    .aliases(&["is_tuple_v"]),
    predicate!(
        "is_flat<T>",
        "Whether it holds no tuple.",
        "is_flat<Shape<_4,_8>>::value",
        |call| call.arg::<Value>(0)?.to_tree().depth() <= 1
    ),
    predicate!(
        "is_integral<T>",
        "Whether it is an integer of either kind, a basis stride or `_`.",
        "cute::is_integral<_4>::value",
        |call| match call.arg(0)? {
            Value::Type(element) => element.is_built_in_integer(),
            other => matches!(other, Value::Int(_) | Value::Basis(_) | Value::Underscore),
        }
    )
    .aliases(&["is_integral_v"]),
    predicate!(
        "is_constant<n, T>",
        "Whether it is the static integer n.",
        "is_constant<1, _1>::value",
        |call| call.arg::<Value>(1)? == Int::fixed(call.arg(0)?).into()
    )
    .aliases(&["is_constant_v"]),
    predicate!(
        "is_scaled_basis<T>",
        "Whether it is a basis stride.",
        "is_scaled_basis<E<1>>::value",
        |call| matches!(call.arg(0)?, Value::Basis(stride) if !stride.basis.path().is_empty())
    ),
    predicate!("is_underscore<T>", "Whether it is `_`.", "is_underscore<X>::value", |call| {
        call.arg::<Value>(0)? == Value::Underscore
    }),
    predicate!(
        "has_underscore<T>",
        "Whether any leaf is `_`.",
        "has_underscore<Coord<_1, X>>::value",
        |call| leaves(call)?.contains(&Value::Underscore)
    ),
    predicate!(
        "all_underscore<T>",
        "Whether every leaf is `_`.",
        "all_underscore<Coord<_1, X>>::value",
        |call| leaves(call)?.iter().all(|leaf| *leaf == Value::Underscore)
    ),
    predicate!(
        "has_int0<T>",
        "Whether any leaf is `_0`.",
        "has_int0<Stride<_1,_0>>::value",
        |call| leaves(call)?.contains(&Int::ZERO.into())
    ),
    predicate!(
        "has_int1<T>",
        "Whether any leaf is `_1`.",
        "has_int1<Stride<_1,_0>>::value",
        |call| leaves(call)?.contains(&Int::ONE.into())
    ),
    predicate!(
        "is_congruent<A, B>",
        "`congruent`, of types.",
        "is_congruent<Shape<_4,_8>, Stride<int,_1>>::value",
        |call| nesting(call, 0)?.congruent(&nesting(call, 1)?)
    ),
    predicate!(
        "is_weakly_congruent<A, B>",
        "`weakly_congruent`, of types.",
        "is_weakly_congruent<_4, Shape<_2,_2>>::value",
        |call| nesting(call, 1)?.split_like(&nesting(call, 0)?).is_some()
    ),
    predicate!(
        "is_compatible<A, B>",
        "`compatible`, of types.",
        "is_compatible<_4, Shape<_2,_2>>::value",
        |call| shape::compatible(&shape_of(call, 0)?, &shape_of(call, 1)?)?
            .require_static("is_compatible")?
            != 0
    ),
    predicate!(
        "is_layout<T>",
        "Whether it is a layout of any kind.",
        "is_layout<Layout<_4>>::value",
        |call| matches!(call.arg(0)?, Value::Layout(layout) if layout.domain().is_ok())
    ),
    predicate!(
        "is_composed_layout<T>",
        "Whether it is `A o offset o B`.",
        "is_composed_layout<GMMA::Layout_K_SW64_Atom<half_t>>::value",
        |call| matches!(call.arg(0)?, Value::Layout(layout) if layout.as_composed().is_some())
    ),
    predicate!("is_tensor<T>", "Whether it is a tensor.", "is_tensor<Layout<_4>>::value", |call| {
        matches!(call.arg(0)?, Value::Tensor(_))
    })
    .aliases(&["is_tensor_v"]),
    predicate!(
        "is_smem<T>",
        "Whether a tensor or a pointer is in shared memory.",
        "is_smem<decltype(make_smem_ptr<float>(nullptr))>::value",
        |call| space(call)? == Some(Space::Shared)
    )
    .aliases(&["is_smem_v"]),
    predicate!(
        "is_gmem<T>",
        "Whether it is in global memory.",
        "is_gmem<decltype(make_smem_ptr<float>(nullptr))>::value",
        |call| space(call)? == Some(Space::Global)
    )
    .aliases(&["is_gmem_v"]),
    predicate!(
        "is_tmem<T>",
        "Whether it is in tensor memory.",
        "is_tmem<decltype(make_tmem_ptr<float>())>::value",
        |call| space(call)? == Some(Space::Tmem)
    )
    .aliases(&["is_tmem_v"]),
    predicate!(
        "is_rmem<T>",
        "Whether it is in neither shared nor global memory. Tensor memory counts.",
        "is_rmem<decltype(make_tensor<float>(Shape<_4>{}))>::value",
        |call| !matches!(space(call)?, Some(Space::Global | Space::Shared))
    )
    .aliases(&["is_rmem_v"]),
    predicate!(
        "is_sparse<T>",
        "Whether it is a `sparse_elem`.",
        "is_sparse<sparse_elem<2, half_t>>::value",
        |call| matches!(call.arg(0)?, Value::SparseType(_))
    )
    .aliases(&["is_sparse_v"]),
    predicate!(
        "is_sparse_ptr<T>",
        "Whether a tensor or a pointer divides its offsets by a sparsity.",
        "is_sparse_ptr<decltype(recast_ptr<sparse_elem<2, half_t>>(nullptr))>::value",
        |call| matches!(engine(call)?, Some(Engine::Sparse(it)) if it.divides && it.stored.space != Space::Tmem)
    ),
    predicate!(
        "is_subbyte<type>",
        "Whether it is stored in less than a byte.",
        "is_subbyte_v<float_e2m1_t>",
        |call| call.arg::<ValueType>(0)?.as_dense().is_some_and(|element| element.bits() < 8)
    )
    .aliases(&["is_subbyte_v"]),
    Function::new(
        "tuple_size<T>",
        "The rank of a tuple. `tuple_size_v` also takes a layout.",
        "tuple_size<Shape<_4,_8>>::value",
        |call| Ok(call.plain_int(call.arg::<Vec<Value>>(0)?.len() as i64)),
    )
    .answering(Trait::Size)
    .siblings(&[("tuple_size_v", |call| {
        Ok(call.plain_int(super::queries::shape_of(call, 0)?.rank() as i64))
    })]),
    Function::new(
        "depth_v<T>",
        "`depth` as a plain integer.",
        "depth_v<Shape<_4, Shape<_2,_2>>>",
        |call| Ok(call.plain_int(nesting(call, 0)?.depth() as i64)),
    )
    .answering(Trait::Count),
    Function::new(
        "tuple_element_t<mode, T>",
        "The type of one mode of a tuple.",
        "tuple_element_t<1, Shape<_4,_8>>{}",
        |call| {
            let whole = Value::Tuple(call.arg(1)?).to_tree();
            Ok(Value::from_tree(whole.mode(call.arg(0)?)?))
        },
    ),
    Function::new(
        "get_swizzle_t<T>",
        "The swizzle of a layout, or of a tensor's pointer; `Sw<0,4,3>` if there is none.",
        "get_swizzle_t<GMMA::Layout_K_SW64_Atom<half_t>>{}",
        |call| {
            let swizzle = match (call.arg(0)?, engine(call)?) {
                (_, Some(engine)) => engine.stored().and_then(|pointer| pointer.swizzle),
                (Value::Layout(layout), _) => layout.as_swizzled().map(|(swizzle, ..)| swizzle),
                _ => None,
            };
            Ok(AnyLayout::from(swizzle.unwrap_or(Swizzle::NONE)).into())
        },
    ),
];

fn leaves(call: &Call) -> Result<Vec<Value>> {
    Ok(call.arg::<Value>(0)?.to_tree().leaves().into_iter().cloned().collect())
}

/// How a tuple nests, or a layout's shape.
fn nesting(call: &Call, position: usize) -> Result<crate::algebra::Shape> {
    match call.arg(position)? {
        Value::Layout(_) | Value::Tensor(_) => shape_of(call, position),
        other => Ok(other.to_tree().map(|_| Int::ZERO)),
    }
}

fn engine(call: &Call) -> Result<Option<Engine>> {
    Ok(match call.arg(0)? {
        Value::Tensor(tensor) => Some(tensor.engine),
        Value::Engine(engine) => Some(engine),
        _ => None,
    })
}

fn space(call: &Call) -> Result<Option<Space>> {
    match engine(call)? {
        Some(Engine::Zip(_)) => Err(Diagnostic::new("zipped tensors lie in no one memory")
            .help("ask about the parts that unzip_tensor gives")),
        engine => Ok(engine.and_then(|engine| Some(engine.stored()?.space))),
    }
}

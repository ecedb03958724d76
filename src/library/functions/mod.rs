//! The built-in functions, one topic a file.

mod algebra;
mod algorithms;
mod atoms;
mod comparisons;
mod construct;
mod fit;
mod language;
mod modes;
mod nesting;
mod queries;
mod scale_factors;
mod selectors;
mod sparse;
mod swizzles;
mod tensors;
mod tiled_copy;
mod tiled_mma;
mod tma;
mod tmem;
mod traits;
mod tuples;

pub(super) use construct::flag;
pub(crate) use queries::flag_warning;
pub(super) use scale_factors::member as scale_member;
pub(super) use tmem::mma_member as tmem_member;

use super::call::Call;
use super::registry::{Family, Topic};
use super::{Result, Value};
use crate::algebra::{self as ops, AnyLayout, Layout};

pub(super) const TOPICS: &[Topic] = &[
    Topic { title: "Writing values", functions: construct::VALUES, explained: false },
    Topic { title: "Building layouts", functions: construct::LAYOUTS, explained: true },
    Topic { title: "Queries", functions: queries::FUNCTIONS, explained: true },
    Topic { title: "Modes and slices", functions: modes::FUNCTIONS, explained: true },
    Topic { title: "The algebra", functions: algebra::FUNCTIONS, explained: true },
    Topic { title: "Swizzles and casts", functions: swizzles::FUNCTIONS, explained: true },
    Topic { title: "Pointers", functions: tensors::POINTERS, explained: false },
    Topic { title: "Tensors", functions: tensors::FUNCTIONS, explained: true },
    Topic { title: "Sparse elements", functions: sparse::FUNCTIONS, explained: false },
    Topic { title: "Atoms", functions: atoms::FUNCTIONS, explained: false },
    Topic { title: "Selectors", functions: selectors::FUNCTIONS, explained: false },
    Topic { title: "Tiled copies", functions: tiled_copy::FUNCTIONS, explained: false },
    Topic { title: "Tiled MMAs", functions: tiled_mma::FUNCTIONS, explained: false },
    Topic { title: "TMA", functions: tma::FUNCTIONS, explained: false },
    Topic { title: "Tensor memory", functions: tmem::FUNCTIONS, explained: false },
    Topic { title: "Scale factors", functions: scale_factors::FUNCTIONS, explained: false },
    Topic { title: "Algorithms", functions: algorithms::FUNCTIONS, explained: false },
    Topic { title: "Integers and tuples", functions: tuples::FUNCTIONS, explained: true },
    Topic { title: "Nesting and bases", functions: nesting::FUNCTIONS, explained: true },
    Topic { title: "Comparisons and bits", functions: comparisons::FUNCTIONS, explained: true },
    Topic { title: "Traits", functions: traits::FUNCTIONS, explained: false },
    Topic {
        title: "Types in compilers' messages",
        functions: super::pointers::TYPES,
        explained: false,
    },
    Topic { title: "C++", functions: language::FUNCTIONS, explained: false },
];

pub(super) const FAMILIES: &[Family] =
    &[language::ELEMENT_TYPES, atoms::UNIT_MEMBERS, atoms::OPERATIONS];

/// Changes the layout that is argument `position`, and keeps what is wrapped around it.
fn with_layout(
    call: &Call,
    position: usize,
    change: impl FnOnce(&AnyLayout) -> Result<AnyLayout>,
) -> Result<Value> {
    match call.arg(position)? {
        Value::Tensor(tensor) => Ok(tensor.with_layout(change(&tensor.layout)?).into()),
        _ => change(&call.arg(position)?).map(Value::from),
    }
}

/// Applies an operation on plain layouts to the first argument, whatever kind of layout that is.
fn lifted(call: &Call, operation: impl Fn(&Layout) -> ops::Result<Layout>) -> Result<Value> {
    with_layout(call, 0, |layout| Ok(layout.lift(operation)?))
}

//! The built-in functions, one topic a file.

mod algebra;
mod construct;
mod language;
mod modes;
mod queries;
mod swizzles;
mod tuples;

pub(super) use construct::flag;
pub(crate) use queries::flag_warning;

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
    Topic { title: "Integers and tuples", functions: tuples::FUNCTIONS, explained: true },
    Topic { title: "C++", functions: language::FUNCTIONS, explained: false },
];

pub(super) const FAMILIES: &[Family] = &[language::ELEMENT_TYPES];

/// Changes the layout that is argument `position`, and keeps what is wrapped around it.
fn with_layout(
    call: &Call,
    position: usize,
    change: impl FnOnce(&AnyLayout) -> Result<AnyLayout>,
) -> Result<Value> {
    change(&call.arg(position)?).map(Value::from)
}

/// Applies an operation on plain layouts to the first argument, whatever kind of layout that is.
fn lifted(call: &Call, operation: impl Fn(&Layout) -> ops::Result<Layout>) -> Result<Value> {
    with_layout(call, 0, |layout| Ok(layout.lift(operation)?))
}

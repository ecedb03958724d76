//! The values that only the DSL has.

use std::fmt;

use super::copies::CopyRequest;
use super::enums::Member;
use super::storage::Storage;
use crate::library::Value;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Thing {
    /// This and the next only pass to and from Python.
    Bool(bool),
    Text(String),
    Member(Member),
    /// A copy operation, whose width may come only with its atom.
    Copy(CopyRequest),
    Storage(Storage),
}

impl Thing {
    pub fn kind(&self) -> &'static str {
        match self {
            Thing::Bool(_) => "a condition",
            Thing::Text(_) => "a string",
            Thing::Member(_) => "an enumerator",
            Thing::Copy(_) => "a copy operation",
            Thing::Storage(storage) => storage.kind(),
        }
    }

    pub(super) fn of(value: &Value) -> Option<&Thing> {
        if let Value::Dsl(thing) = value { Some(thing) } else { None }
    }
}

impl From<Thing> for Value {
    fn from(thing: Thing) -> Value {
        Value::Dsl(Box::new(thing))
    }
}

pub(super) fn truth(holds: bool) -> Value {
    Thing::Bool(holds).into()
}

impl fmt::Display for Thing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Thing::Bool(holds) => f.write_str(if *holds { "True" } else { "False" }),
            Thing::Text(text) => write!(f, "{text:?}"),
            Thing::Member(member) => member.fmt(f),
            Thing::Copy(request) => request.fmt(f),
            Thing::Storage(storage) => storage.fmt(f),
        }
    }
}

//! What is worth saying about a result that is nevertheless CuTe's.

use serde::Serialize;

use crate::source::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum WarningKind {
    /// The result breaks its operation's law.
    Law,
    /// CuTe does something here that users rarely expect.
    Surprise,
    /// A number does not fit C++'s `int`.
    Overflow,
    StaticAssert,
    /// Part of the input had no effect.
    Unused,
}

#[derive(Clone, Debug)]
pub(crate) struct Warning {
    pub kind: WarningKind,
    pub diagnostic: Diagnostic,
}

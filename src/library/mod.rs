//! Values, the functions on them, and their export as source. Every reader shares these.

mod atom_values;
mod call;
mod convert;
pub(crate) mod dsl;
mod export;
mod functions;
mod marks;
mod members;
pub(crate) mod operators;
pub(crate) mod pointers;
pub(crate) mod registry;
mod remedies;
mod suggest;
mod value;
mod warning;
mod work;

pub(crate) use call::Passed;
pub(crate) use export::{Language, c, to_source};
pub(crate) use functions::flag_warning;
pub(crate) use marks::{Ints, Marks};
pub(crate) use members::member;
pub(crate) use value::Value;
pub(crate) use warning::{Warning, WarningKind};
pub(crate) use work::{MAX_NESTING, Site, Work};

use crate::algebra::AlgebraError;
use crate::analysis::AccessError;
use crate::source::{Diagnostic, ErrorKind, Result};

impl From<AlgebraError> for Diagnostic {
    fn from(error: AlgebraError) -> Diagnostic {
        let diagnostic = Diagnostic::new(error.to_string()).of_kind(ErrorKind::Refused);
        let diagnostic = match error.cute_wording() {
            Some(wording) => diagnostic.note(format!("CuTe reports this as \"{wording}\"")),
            None => diagnostic,
        };
        remedies::remedy(&error).into_iter().fold(diagnostic, Diagnostic::general_help)
    }
}

impl From<AccessError> for Diagnostic {
    fn from(error: AccessError) -> Diagnostic {
        if let AccessError::Atom(error) = error {
            return error.into();
        }
        let kind = if error.is_misalignment() { ErrorKind::Misaligned } else { ErrorKind::Access };
        error
            .help()
            .into_iter()
            .fold(Diagnostic::new(error.to_string()).of_kind(kind), Diagnostic::help)
    }
}

//! From syntax trees to values: scopes, the registry of functions, and warnings.
//!
//! Evaluation is lazy. A declaration is parsed and evaluated when something first needs it, so only
//! what the user asks about has to be understood.

mod assertions;
mod atom_values;
mod call;
mod convert;
mod export;
mod expression;
mod functions;
mod instance;
mod invoke;
mod listing;
mod lookup;
mod marks;
mod members;
mod operators;
mod pointers;
pub(crate) mod registry;
mod resolve;
mod result;
mod scope;
mod session;
mod settings;
mod suggest;
mod value;
mod warning;

pub(crate) use export::{Language, to_source};
pub(crate) use functions::flag_warning;
pub(crate) use marks::Marks;
pub(crate) use session::{Evaluated, Session};
pub(crate) use settings::Settings;
pub(crate) use value::Value;
pub(crate) use warning::{Warning, WarningKind};

use crate::algebra::AlgebraError;
use crate::analysis::AccessError;
use crate::source::{Diagnostic, ErrorKind, Result};

impl From<AlgebraError> for Diagnostic {
    fn from(error: AlgebraError) -> Diagnostic {
        let diagnostic = Diagnostic::new(error.to_string()).of_kind(ErrorKind::Refused);
        match error.cute_wording() {
            Some(wording) => diagnostic.note(format!("CuTe reports this as \"{wording}\"")),
            None => diagnostic,
        }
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

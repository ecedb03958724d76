//! The name of a copy or MMA operation, with its template arguments.

use std::fmt;

use super::{AtomError, Result};
use crate::hardware::ElementType;

/// Which mode of a shared-memory operand is contiguous.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Major {
    K,
    Mn,
}

impl Major {
    pub fn name(self) -> &'static str {
        match self {
            Major::K => "K",
            Major::Mn => "MN",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TemplateArg {
    Type(ElementType),
    Int(i64),
    Major(Major),
    /// An enumerator that changes no layout, such as `ScaleIn::Neg`.
    Setting(String),
}

impl fmt::Display for TemplateArg {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            TemplateArg::Type(element) => element.fmt(f),
            TemplateArg::Int(value) => value.fmt(f),
            TemplateArg::Major(major) => write!(f, "Major::{}", major.name()),
            TemplateArg::Setting(setting) => setting.fmt(f),
        }
    }
}

/// Prints as the C++ type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct OpName {
    /// What C++ needs before the name, inside `cute`: empty, or ending in `::`.
    pub namespace: &'static str,
    pub name: String,
    pub args: Vec<TemplateArg>,
}

impl OpName {
    pub(super) fn new(name: &str, args: &[TemplateArg]) -> OpName {
        OpName { namespace: "", name: name.to_owned(), args: args.to_vec() }
    }

    pub(super) fn wrong_arguments(&self, parameters: &str) -> AtomError {
        match parameters {
            "" => self.refuse("it takes no template arguments"),
            _ => AtomError::TemplateArguments {
                op: self.name.clone(),
                parameters: parameters.to_owned(),
            },
        }
    }

    pub(super) fn refuse(&self, requirement: impl ToString) -> AtomError {
        AtomError::NoSuchVariant { op: self.to_string(), requirement: requirement.to_string() }
    }

    pub(super) fn require(&self, holds: bool, requirement: impl ToString) -> Result<()> {
        if holds { Ok(()) } else { Err(self.refuse(requirement)) }
    }

    pub(super) fn require_no_arguments(&self) -> Result<()> {
        if self.args.is_empty() { Ok(()) } else { Err(self.wrong_arguments("")) }
    }

    /// The types that the arguments start with, the integers after those, and the rest.
    pub fn split_arguments(&self) -> (Vec<ElementType>, Vec<i64>, &[TemplateArg]) {
        let (mut types, mut ints, mut rest) = (Vec::new(), Vec::new(), &self.args[..]);
        while let [TemplateArg::Type(element), later @ ..] = rest {
            types.push(element.clone());
            rest = later;
        }
        while let [TemplateArg::Int(value), later @ ..] = rest {
            ints.push(*value);
            rest = later;
        }
        (types, ints, rest)
    }

    /// The arguments as C++ writes them.
    pub fn spelled_arguments(&self) -> Vec<String> {
        let unit = if self.name.starts_with("SM10") { "UMMA" } else { "GMMA" };
        let spell = |arg: &TemplateArg| match arg {
            TemplateArg::Type(_) | TemplateArg::Int(_) => arg.to_string(),
            TemplateArg::Major(_) | TemplateArg::Setting(_) => format!("{unit}::{arg}"),
        };
        self.args.iter().map(spell).collect()
    }
}

impl fmt::Display for OpName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.namespace, self.name)?;
        if self.args.is_empty() {
            return Ok(());
        }
        write!(f, "<{}>", self.spelled_arguments().join(", "))
    }
}

/// One line of the list of operations.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Listing {
    pub name: String,
    /// The template parameters, with optional ones in brackets.
    pub parameters: String,
    pub instruction: String,
    /// The first architecture that has the instruction, as `-arch` spells it.
    pub architecture: &'static str,
}

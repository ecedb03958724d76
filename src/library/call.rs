//! The arguments of one call of a built-in function.

use std::cell::RefCell;

use super::convert::FromValue;
use super::registry::{Function, Parameter};
use super::{Ints, Result, Value, Warning, WarningKind};
use crate::atoms::Version;
use crate::hardware::Arch;
use crate::source::{Diagnostic, Span};

/// Keywords that the Python libraries spell differently, and the name in the usage line.
const KEYWORD_SYNONYMS: &[(&str, &str)] = &[
    ("bits", "B"),
    ("base", "M"),
    ("shift", "S"),
    ("preoffset", "offset"),
    ("input", "layout"),
    ("target", "layout"),
    ("profile", "target_profile"),
];

/// A value as an argument of a call.
#[derive(Clone, Debug)]
pub(crate) struct Passed {
    pub value: Value,
    pub span: Span,
    pub keyword: Option<String>,
}

impl Passed {
    pub fn new(value: Value, span: &Span) -> Passed {
        Passed { value, span: span.clone(), keyword: None }
    }
}

pub(super) struct Call<'a> {
    /// The name as it was written, with its namespace's prefix.
    pub name: &'a str,
    pub templates: Vec<Passed>,
    pub arguments: Vec<Passed>,
    pub span: &'a Span,
    pub ints: Ints,
    /// Whether the macro for wgmma's extended shapes is defined.
    pub extended_shapes: bool,
    pub version: Version,
    pub arch: Arch,
    pub warnings: RefCell<Vec<Warning>>,
}

impl Call<'_> {
    /// An argument that the usage line requires.
    pub fn arg<T: FromValue>(&self, position: usize) -> Result<T> {
        self.optional(position)?.ok_or_else(|| self.missing("argument", position))
    }

    pub fn optional<T: FromValue>(&self, position: usize) -> Result<Option<T>> {
        self.arguments.get(position).map(convert).transpose()
    }

    /// The arguments from `first` on.
    pub fn rest<T: FromValue>(&self, first: usize) -> Result<Vec<T>> {
        self.arguments.iter().skip(first).map(convert).collect()
    }

    /// The arguments from `first` on as one value: a tuple, unless there is just one.
    pub fn packed<T: FromValue>(&self, first: usize) -> Result<T> {
        if self.arguments.len() == first + 1 {
            self.arg(first)
        } else {
            Value::Tuple(self.rest(first)?).to()
        }
    }

    pub fn template<T: FromValue>(&self, position: usize) -> Result<T> {
        self.optional_template(position)?.ok_or_else(|| self.missing("template argument", position))
    }

    pub fn optional_template<T: FromValue>(&self, position: usize) -> Result<Option<T>> {
        self.templates.get(position).map(convert).transpose()
    }

    /// The template arguments as numbers of modes, as in `size<1,0>`.
    pub fn path(&self) -> Result<Vec<usize>> {
        self.template_list()
    }

    pub fn template_list<T: FromValue>(&self) -> Result<Vec<T>> {
        self.templates.iter().map(convert).collect()
    }

    /// `name` with the template arguments of this call, if it has any.
    pub fn with_templates(&self, name: &str) -> String {
        let templates: Vec<_> = self.templates.iter().map(|it| it.value.to_string()).collect();
        if templates.is_empty() {
            name.to_owned()
        } else {
            format!("{name}<{}>", templates.join(","))
        }
    }

    /// What C++ gives as a plain `int`, such as a `sizeof`.
    pub fn plain_int(&self, value: i64) -> Value {
        self.ints.literal(value).into()
    }

    pub fn warn(&self, kind: WarningKind, diagnostic: Diagnostic) {
        self.warnings.borrow_mut().push(Warning { kind, diagnostic: diagnostic.at(self.span) });
    }

    fn missing(&self, what: &str, position: usize) -> Diagnostic {
        Diagnostic::new(format!("{} lacks {what} {}", self.name, position + 1))
    }

    /// Puts keyword arguments in their places, and checks the counts against the usage line.
    pub fn fit(&mut self, function: &Function) -> Result<()> {
        let usage = |error: Diagnostic| {
            error.help(format!("usage: {}, as in {}", function.usage, function.example))
        };
        let parameters = if function.is_type() {
            self.arguments.splice(..0, self.templates.drain(..));
            function.parameters('<', '>')
        } else {
            // The Python DSL passes by keyword what C++ passes as template arguments.
            let is_template = |argument: &mut Passed| {
                matches!(argument.keyword.as_deref(), Some("mode" | "up_to_rank"))
            };
            for Passed { value, span, .. } in self.arguments.extract_if(.., is_template) {
                let operand = |mode| Passed {
                    value: Value::from_tree(mode),
                    span: span.clone(),
                    keyword: None,
                };
                self.templates.extend(value.to_tree().modes().iter().map(operand));
            }
            check_count(
                self.name,
                "template argument",
                self.templates.len(),
                &function.parameters('<', '>'),
            )
            .map_err(usage)?;
            function.parameters('(', ')')
        };
        self.place_keywords(&parameters).map_err(usage)?;
        check_count(self.name, "argument", self.arguments.len(), &parameters).map_err(usage)
    }

    fn place_keywords(&mut self, parameters: &[Parameter]) -> Result<()> {
        let mut named = Vec::new();
        for argument in self.arguments.extract_if(.., |argument| argument.keyword.is_some()) {
            let keyword = argument.keyword.as_deref().unwrap_or_default();
            let synonym =
                KEYWORD_SYNONYMS.iter().find(|(other, _)| *other == keyword).map(|(_, own)| *own);
            let position = parameters.iter().position(|parameter| {
                parameter.name.eq_ignore_ascii_case(keyword) || Some(parameter.name) == synonym
            });
            match position.filter(|position| named.iter().all(|(taken, _)| taken != position)) {
                Some(position) => named.push((position, argument)),
                None => {
                    return Err(Diagnostic::new(format!(
                        "{} cannot take the keyword `{keyword}` here",
                        self.name
                    ))
                    .at(&argument.span));
                }
            }
        }
        named.sort_by_key(|(position, _)| *position);
        for (position, argument) in named {
            if let Some(skipped) = parameters[..position].get(self.arguments.len()) {
                return Err(Diagnostic::new(format!("{} lacks its `{}`", self.name, skipped.name)));
            }
            self.arguments.insert(position, argument);
        }
        Ok(())
    }
}

fn convert<T: FromValue>(operand: &Passed) -> Result<T> {
    operand.value.to().map_err(|error| error.at(&operand.span))
}

fn check_count(name: &str, what: &str, given: usize, parameters: &[Parameter]) -> Result<()> {
    let least = parameters.iter().filter(|parameter| !parameter.optional).count();
    let most = if parameters.iter().any(|parameter| parameter.repeated) {
        usize::MAX
    } else {
        parameters.len()
    };
    let (bound, count) = match given {
        _ if (least..=most).contains(&given) => return Ok(()),
        _ if least == most => ("", least),
        _ if given < least => ("at least ", least),
        _ => ("at most ", most),
    };
    Err(Diagnostic::new(format!(
        "{name} takes {bound}{count} {what}{}, not {given}",
        if count == 1 { "" } else { "s" }
    )))
}

//! The one table of functions. Evaluation, help, completion, suggestions and the reference page all
//! read it.

use std::sync::LazyLock;

use foldhash::{HashMap, HashMapExt};

use super::call::Call;
use super::functions::{FAMILIES, TOPICS};
use super::{Ints, Result, Value};
use crate::source::{Diagnostic, Source, Span};

pub(crate) struct Function {
    /// The name and the parameters, such as `append<N?>(layout, mode?)`.
    ///
    /// `?` marks an optional parameter and `...` a repeated one; the number of arguments is
    /// checked against them, and a parameter's name is its Python keyword. With no parentheses
    /// this is a type, such as `Swizzle<B, M, S>`, whose arguments may come in either kind of
    /// bracket.
    pub usage: &'static str,
    /// Other names of the same function.
    aliases: &'static [&'static str],
    /// Other functions that the entry describes, as that of `partition_S` does `partition_D`.
    siblings: &'static [(&'static str, Run)],
    pub summary: &'static str,
    pub law: Option<&'static str>,
    /// A program that uses the function. The reference page shows its value.
    pub example: &'static str,
    /// For one of C++'s traits, which go by types alone: what its `::value` is.
    pub answer: Option<Trait>,
    run: Run,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trait {
    Truth,
    /// An `int`.
    Count,
    /// A `size_t`.
    Size,
}

pub(super) type Run = fn(&Call) -> Result<Value>;

/// One parameter of a usage line.
pub(super) struct Parameter {
    pub name: &'static str,
    pub optional: bool,
    pub repeated: bool,
}

impl Function {
    pub(super) const fn new(
        usage: &'static str,
        summary: &'static str,
        example: &'static str,
        run: Run,
    ) -> Function {
        Function {
            usage,
            aliases: &[],
            siblings: &[],
            summary,
            law: None,
            example,
            answer: None,
            run,
        }
    }

    /// A construct that the C++ reader works out itself, since it needs C++'s types.
    pub(super) const fn of_cpp(
        usage: &'static str,
        summary: &'static str,
        example: &'static str,
    ) -> Function {
        Function::new(usage, summary, example, |call| {
            Err(Diagnostic::new(format!("`{}` is C++, and cannot be used like this", call.name)))
        })
    }

    pub(super) const fn law(self, law: &'static str) -> Function {
        Function { law: Some(law), ..self }
    }

    pub(super) const fn answering(self, answer: Trait) -> Function {
        Function { answer: Some(answer), ..self }
    }

    pub(super) const fn aliases(self, aliases: &'static [&'static str]) -> Function {
        Function { aliases, ..self }
    }

    pub(super) const fn siblings(self, siblings: &'static [(&'static str, Run)]) -> Function {
        Function { siblings, ..self }
    }

    /// The usual name and the code of the function that a call of `name` means.
    pub(super) fn meant_by(&self, name: &str) -> (&'static str, Run) {
        let sibling = self.siblings.iter().find(|(own, _)| *own == name);
        sibling.copied().unwrap_or((self.name(), self.run))
    }

    pub fn other_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.aliases.iter().copied().chain(self.siblings.iter().map(|(name, _)| *name))
    }

    pub fn name(&self) -> &'static str {
        let end = self.usage.bytes().position(|byte| matches!(byte, b'<' | b'('));
        &self.usage[..end.unwrap_or(self.usage.len())]
    }

    pub fn is_type(&self) -> bool {
        !self.usage.contains('(')
    }

    /// The parameters between `open` and `close` in the usage line.
    pub(super) fn parameters(&self, open: char, close: char) -> Vec<Parameter> {
        let list = self
            .usage
            .split_once(open)
            .and_then(|(_, rest)| rest.split_once(close))
            .map_or("", |(list, _)| list);
        let parameter = |text: &'static str| Parameter {
            name: text.trim_end_matches(['?', '.']),
            optional: text.ends_with(['?', '.']),
            repeated: text.ends_with('.'),
        };
        list.split(", ").filter(|text| !text.is_empty()).map(parameter).collect()
    }
}

/// A section of the reference page.
pub(crate) struct Topic {
    pub title: &'static str,
    pub functions: &'static [Function],
    /// Whether `explain` shows these calls as steps. Spelling out a value is not a step.
    pub(super) explained: bool,
}

/// Names that follow a rule, such as those of atoms, and are too many to list one by one.
pub(super) struct Family {
    /// The value of a call, if its name belongs to the family.
    pub resolve: fn(&Call) -> Option<Result<Value>>,
    /// The names, for completion and suggestions.
    pub names: fn() -> Vec<String>,
}

pub(crate) fn topics() -> &'static [Topic] {
    TOPICS
}

pub(crate) fn find(name: &str) -> Option<&'static Function> {
    find_with_topic(name).map(|(function, _)| function)
}

pub(super) fn find_with_topic(name: &str) -> Option<(&'static Function, &'static Topic)> {
    static BY_NAME: LazyLock<HashMap<&str, (&Function, &Topic)>> = LazyLock::new(|| {
        let functions =
            TOPICS.iter().flat_map(|topic| topic.functions.iter().map(move |it| (it, topic)));
        let named = |entry: (&'static Function, _)| {
            [entry.0.name()].into_iter().chain(entry.0.other_names()).map(move |name| (name, entry))
        };
        let count = TOPICS.iter().map(|topic| topic.functions.len()).sum();
        let mut by_name = HashMap::with_capacity(count);
        by_name.extend(functions.rev().flat_map(named));
        by_name
    });
    BY_NAME.get(name).copied()
}

/// Every name that is built in.
pub(crate) fn names() -> Vec<String> {
    let functions = TOPICS.iter().flat_map(|topic| topic.functions);
    let listed = functions
        .flat_map(|function| std::iter::once(function.name()).chain(function.other_names()));
    listed.map(str::to_owned).chain(FAMILIES.iter().flat_map(|family| (family.names)())).collect()
}

/// Whether the name is a function's, a type's or an atom's.
pub(crate) fn is_known(name: &str) -> bool {
    let span = Span::whole(Source::new("", ""));
    let (templates, arguments, warnings) = Default::default();
    let call = Call {
        name,
        templates,
        arguments,
        warnings,
        span: &span,
        ints: Ints::Cpp,
        extended_shapes: false,
        version: Default::default(),
        arch: Default::default(),
    };
    find(name).is_some() || FAMILIES.iter().any(|family| (family.resolve)(&call).is_some())
}

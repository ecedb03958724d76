//! The one table of functions. Evaluation, help, completion, suggestions and the reference page all
//! read it.

use super::call::Call;
use super::functions::{FAMILIES, TOPICS};
use super::{Result, Value};

pub(crate) struct Function {
    /// The name and the parameters, such as `append<N?>(layout, mode?)`.
    ///
    /// `?` marks an optional parameter and `...` a repeated one; the number of arguments is
    /// checked against them, and a parameter's name is its Python keyword. With no parentheses
    /// this is a type, such as `Swizzle<B, M, S>`, whose arguments may come in either kind of
    /// bracket.
    pub usage: &'static str,
    pub aliases: &'static [&'static str],
    pub summary: &'static str,
    pub law: Option<&'static str>,
    /// A program that uses the function. The reference page shows its value.
    pub example: &'static str,
    pub(super) run: Run,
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
        Function { usage, aliases: &[], summary, law: None, example, run }
    }

    pub(super) const fn law(self, law: &'static str) -> Function {
        Function { law: Some(law), ..self }
    }

    pub(super) const fn aliases(self, aliases: &'static [&'static str]) -> Function {
        Function { aliases, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.usage.split(['<', '(']).next().unwrap_or_default()
    }

    fn is_named(&self, name: &str) -> bool {
        let is_own = self
            .usage
            .strip_prefix(name)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['<', '(']));
        is_own || self.aliases.contains(&name)
    }

    pub(super) fn is_type(&self) -> bool {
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
    TOPICS.iter().find_map(|topic| {
        Some((topic.functions.iter().find(|function| function.is_named(name))?, topic))
    })
}

/// Every name that is built in.
pub(crate) fn names() -> Vec<String> {
    let functions = TOPICS.iter().flat_map(|topic| topic.functions);
    let listed = functions.flat_map(|function| {
        std::iter::once(function.name()).chain(function.aliases.iter().copied())
    });
    listed.map(str::to_owned).chain(FAMILIES.iter().flat_map(|family| (family.names)())).collect()
}

/// The registry's prefix for the members of a namespace. Most of CuTe's add nothing to a name.
pub(super) fn namespace(prefix: &str, name: &str) -> Option<String> {
    match name {
        "cute" | "cutlass" | "std" | "pycute" | "tensor_layouts" => Some(String::new()),
        "GMMA" | "UMMA" => Some(format!("{name}::")),
        "detail" | "platform" | "gemm" | "collective" | "SM90" | "SM103" | "SM120"
        | "BLOCKSCALED" | "SPARSE" => Some(prefix.to_owned()),
        "Major" | "ScaleIn" | "ScaleOut" | "Saturate" | "SparseSel" if !prefix.is_empty() => {
            Some(format!("{prefix}{name}::"))
        }
        _ => None,
    }
}

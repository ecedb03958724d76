//! What the built-in functions do, with their examples evaluated.

use crate::library::dsl;
use crate::library::registry::{self, Function};
use crate::read::{Session, Settings};
use crate::source::{Result, Source};

pub(crate) fn function(name: &str) -> Option<&'static Function> {
    registry::find(name.trim_start_matches("cute::"))
}

pub(crate) fn function_names() -> impl Iterator<Item = String> {
    registry::names().into_iter().filter(|name| registry::find(name).is_some())
}

fn example_value(function: &Function) -> Result<String> {
    let mut session = Session::new(Settings::default())?;
    let value = session.evaluate(Source::new("<example>", function.example))?.value;
    Ok(session.marks().spell(value).trim_end().to_owned())
}

pub(crate) fn describe(function: &Function) -> Result<String> {
    let mut page = format!("{}\n\n{}\n", function.usage, function.summary);
    page.extend(function.law.map(|law| format!("\nLaw: {law}.\n")));
    let others: Vec<_> = function.other_names().collect();
    if !others.is_empty() {
        page += &format!("\nAlso: {}\n", others.join(", "));
    }
    Ok(page
        + &format!(
            "\nExample:\n  {}\n  = {}\n",
            function.example,
            example_value(function)?.replace('\n', "\n    ")
        ))
}

/// The reference page, in Markdown.
pub(crate) fn page() -> Result<String> {
    let mut page = "# Functions\n\n`cute-viz help functions` writes this page, and `cute-viz help \
                    NAME` one entry. `?` marks an optional\nparameter and `...` a repeated one. \
                    Any function can be called as a method of its first argument.\n"
        .to_owned();
    let cell = |text: &str| text.replace('|', "\\|");
    for topic in registry::topics() {
        page += &format!(
            "\n## {}\n\n| Function | Meaning | Example | Value |\n| --- | --- | --- | --- |\n",
            topic.title
        );
        for function in topic.functions {
            let aliases: String =
                function.other_names().map(|alias| format!(", `{alias}`")).collect();
            let law = function.law.map(|law| format!(" Law: {law}.")).unwrap_or_default();
            // Atoms print as a block, of which the first line says enough.
            let value = example_value(function)?;
            let value = match value.split_once('\n') {
                Some((first, _)) => format!("`{first} ...`"),
                None if value.is_empty() => "nothing".to_owned(),
                None => format!("`{value}`"),
            };
            let (meaning, example) = (
                cell(&(function.summary.to_owned() + &law)),
                cell(&function.example.replace('\n', " ")),
            );
            page += &format!(
                "| `{}`{aliases} | {meaning} | `{example}` | {} |\n",
                function.usage,
                cell(&value)
            );
        }
    }
    Ok(page + &dsl_names())
}

fn dsl_names() -> String {
    let mut table = "\n## The Python DSL\n\nA [Python source](python.md#reading-source) has these, with the DSL's own \
                     parameters.\n\n| In | Names |\n| --- | --- |\n"
        .to_owned();
    for (place, names) in dsl::listing() {
        let names: Vec<_> = names.iter().map(|name| format!("`{name}`")).collect();
        table += &format!("| {place} | {} |\n", names.join(", "));
    }
    table
}

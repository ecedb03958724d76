//! `cute-viz help`: commands from clap, and functions from the registry.

use clap::CommandFactory;

use super::{Cli, Outcome, output};
use crate::eval::registry::{self, Function};
use crate::eval::{Session, Settings};
use crate::source::{Diagnostic, Result, Source, nearest};

#[derive(clap::Args, Default)]
pub(super) struct Args {
    /// A command, a function such as logical_divide, or `functions`
    #[arg(value_name = "NAME")]
    name: Option<String>,
}

pub(super) fn run(args: &Args) -> Outcome {
    let mut cli = Cli::command();
    cli.build();
    let styled = |help: clap::builder::StyledStr| {
        if output::colour() { help.ansi().to_string() } else { help.to_string() }
    };
    let Some(name) = args.name.as_deref() else { return output::text(&styled(cli.render_help())) };
    if let Some(command) = cli.find_subcommand_mut(name) {
        return output::text(&styled(command.render_long_help()));
    }
    match registry::find(name.trim_start_matches("cute::")) {
        Some(function) => output::text(&describe(function)?),
        None if name == "functions" => output::text(&reference()?),
        None => {
            let commands = cli.get_subcommands().map(|command| command.get_name().to_owned());
            let functions =
                registry::names().into_iter().filter(|name| registry::find(name).is_some());
            let help = match nearest(name, commands.chain(functions)) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "`cute-viz help functions` lists the functions, and `cute-viz atoms` the \
                         atoms"
                    .to_owned(),
            };
            Err(Diagnostic::new(format!("there is no command or function `{name}`"))
                .help(help)
                .into())
        }
    }
}

fn example_value(function: &Function) -> Result<String> {
    let mut session = Session::new(Settings::default())?;
    let value = session.evaluate(Source::new("<example>", function.example))?.value;
    Ok(session.marks().spell(value).trim_end().to_owned())
}

fn describe(function: &Function) -> Result<String> {
    let mut page = format!("{}\n\n{}\n", function.usage, function.summary);
    page.extend(function.law.map(|law| format!("\nLaw: {law}.\n")));
    if !function.aliases.is_empty() {
        page += &format!("\nAlso: {}\n", function.aliases.join(", "));
    }
    Ok(page
        + &format!(
            "\nExample:\n  {}\n  = {}\n",
            function.example,
            example_value(function)?.replace('\n', "\n    ")
        ))
}

/// The reference page, in Markdown.
fn reference() -> Result<String> {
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
                function.aliases.iter().map(|alias| format!(", `{alias}`")).collect();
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
    Ok(page)
}

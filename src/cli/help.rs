//! `cute-viz help`: commands from clap, and functions from the registry.

use clap::CommandFactory;

use super::{Cli, Outcome, output};
use crate::query::{Prose, reference};
use crate::source::{Diagnostic, nearest};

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
    match reference::function(name) {
        Some(function) => {
            let page = reference::describe(function)?;
            output::prose(Prose::Description, |out| out.write_all(page.as_bytes()))
        }
        None if name == "functions" => output::text(&reference::page()?),
        None => {
            let commands = cli.get_subcommands().map(|command| command.get_name().to_owned());
            let help = match nearest(name, commands.chain(reference::function_names())) {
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

//! `cute-viz explore`.

use std::io::IsTerminal;

use super::accesses::{ACCESS_HELP, AccessArgs};
use super::audit::{SiteArgs, audited};
use super::input::{InputArgs, names_a_file, source};
use super::{Outcome, Status, output, picture};
use crate::query::explore::Question;
use crate::source::Diagnostic;
use crate::tui::{self, Ending};

#[derive(clap::Args, Default)]
#[command(after_help = format!("{ACCESS_HELP}

Press ? inside for the keys. q prints the final expression, or its error; Ctrl-C prints nothing.

Examples:
  cute-viz explore '(32,32):(32,1)' --dtype f32 --write rows --read columns
  cute-viz explore 'make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{{}})'
  cute-viz explore --audit examples/kernels/transpose.ptx --block 32,8
  cute-viz explore -f examples/kernels/traits.h --in 'Traits<128,64>'"))]
pub(super) struct Args {
    /// Statements, then one expression; `-` reads standard input; with none, a gallery opens
    #[arg(value_name = "EXPR")]
    expression: Option<String>,
    /// Draw a (thread, value) layout over a tile of M rows and N columns
    #[arg(long, value_name = "MxN", value_parser = picture::tile, conflicts_with_all = ["read", "write"])]
    tile: Option<[i64; 2]>,
    #[command(flatten)]
    accesses: AccessArgs,
    #[command(flatten)]
    site: SiteArgs,
    #[command(flatten)]
    input: InputArgs,
}

/// Whether `cute-viz` alone opens the explorer, and not the help.
pub(super) fn is_wanted() -> bool {
    std::io::stdout().is_terminal() && tui::is_available()
}

pub(super) fn run(args: &Args) -> Outcome {
    if !tui::is_available() {
        let error = Diagnostic::new("the explorer needs a terminal");
        return Err(error
            .help("`cute-viz print` and `cute-viz banks` write to pipes and files")
            .into());
    }
    let unusable = |error| Diagnostic::new(format!("cannot use the terminal: {error}"));
    if let Some((request, site)) = args.site.request(&args.input, &args.accesses)? {
        return end(tui::explore_audit(&request, audited(&request)?, site).map_err(unusable)?);
    }
    // A missing -f cannot be put right from inside the explorer.
    if let Some(argument) = args.expression.as_deref().filter(|text| names_a_file(text)) {
        args.input.run(|run| Ok(run.value(Some(argument)).map(|_| Status::Success)?))?;
    }
    let is_piped = args.input.files.is_empty() && !std::io::stdin().is_terminal();
    let argument = args.expression.as_deref().unwrap_or(if is_piped { "-" } else { "" });
    let program = source("<argument>", argument)?.text;
    let question = Question { program, request: args.accesses.0.clone(), tile: args.tile };
    let settings = args.input.settings(|_| Box::new(()))?;
    end(tui::explore(settings, args.input.files.clone(), question).map_err(unusable)?)
}

fn end(ending: Ending) -> Outcome {
    match ending {
        Ending::Quit(expression) if expression.is_empty() => Ok(Status::Success),
        Ending::Quit(expression) => output::text(&format!("{expression}\n")),
        Ending::Broken(error) => Err(error.into()),
        Ending::Interrupted => Ok(Status::Interrupted),
    }
}

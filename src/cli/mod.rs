//! The command line: arguments, and one file for each command.

mod accesses;
mod atoms;
mod audit;
mod banks;
mod convert;
mod early;
mod equal;
mod eval;
mod explain;
#[cfg(feature = "tui")]
mod explore;
mod format;
mod heap;
mod help;
mod info;
mod input;
mod latex;
mod manual;
mod output;
mod picture;
mod print;
mod progress;
mod raw;
mod sectors;
mod solve;
mod svg;
mod terminal;
mod verify;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{ColorChoice, Parser, Subcommand};

use crate::host::stack;
use crate::query::Warning;
use crate::source::{Diagnostic, ErrorKind, Severity};
use early::EarlyFlags;

const EXAMPLES: &str = "\
Examples:
  cute-viz print 'Sw<2,0,2> o (4,4):(4,1)'
  cute-viz eval 'logical_divide((8,6):(1,8), (4,2))'
  cute-viz banks '(64,64):(64,1)' --dtype f16 --write rows:16 --read ldmatrix
  cute-viz solve '(32,32):(32,1)' --dtype f32 --write rows --read columns
  cute-viz audit examples/kernels/transpose.ptx --block 32,8
  cute-viz print -f examples/kernels/traits.h --in 'Traits<128,64>' Smem

Exit status: 0 success, 1 a check failed, 2 bad input or an operation that CuTe refuses, 3 no \
                        usable GPU.";

/// See, compute with, de-conflict and GPU-verify NVIDIA CuTe layouts
#[derive(Parser)]
#[command(name = "cute-viz", version, after_help = EXAMPLES, disable_help_subcommand = true, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// When to use colour; `auto` also obeys NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", display_order = 900)]
    color: ColorChoice,
}

// Building every command's flags would take longer than most commands do. With `defer`, a doc
// comment on a struct of flags would replace the description that its command has here.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Draw a layout, a tensor, a copy or an MMA as a grid of text
    Print(print::Args),
    /// Draw a picture as TikZ, for pdflatex
    Latex(latex::Args),
    /// Draw a picture as SVG
    Svg(svg::Args),
    /// Print a value as cute::print does
    Eval(eval::Args),
    /// Give the facts of a layout, or list what a file declares
    Info(info::Args),
    /// Show a result and each step to it, or to the one that fails
    Explain(explain::Args),
    /// Say whether two layouts are the same function, and where they first differ
    Equal(equal::Args),
    /// Say what it takes to turn one layout of registers into another
    Convert(convert::Args),
    /// List the copy and MMA atoms, with their instructions
    Atoms(atoms::Args),
    /// Count the shared-memory bank conflicts of each access, and draw the worst
    Banks(banks::Args),
    /// Find every bank conflict of whole kernels, by source line, with no GPU
    Audit(audit::Args),
    /// Count the global-memory sectors and lines of each access, against the ideal
    Sectors(sectors::Args),
    /// Find a layout for the tile that removes the bank conflicts of all its accesses
    Solve(solve::Args),
    /// Run a copy through the tile and check every element: simulated, or on a GPU
    Verify(verify::Args),
    /// Edit a layout and look into it, full screen
    #[cfg(feature = "tui")]
    Explore(explore::Args),
    /// Describe a command or a function; `help functions` is the whole reference
    Help(help::Args),
    /// Write a completion script for a shell
    Completions(manual::CompletionsArgs),
    /// Write the man page, in roff
    Man,
}

/// How a command ended, when it did not end in an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    Success,
    /// The verdict is not ok, and the command or `--deny` makes that count.
    CheckFailed,
    /// Ctrl-C, which in the explorer is a key and no signal.
    #[cfg(feature = "tui")]
    Interrupted,
}

impl Status {
    fn of_check(passed: bool) -> Status {
        if passed { Status::Success } else { Status::CheckFailed }
    }
}

#[derive(Debug)]
struct Failure {
    error: Diagnostic,
    /// For the object that `--json` then writes. Nothing, if the command has written its own.
    warnings: Option<Vec<Warning>>,
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Failure {
        Failure { error, warnings: Some(Vec::new()) }
    }
}

type Outcome = Result<Status, Failure>;

/// Runs the `cute-viz` command with the arguments of this process.
pub fn run() -> ExitCode {
    heap::grow_in_large_steps();
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let early = EarlyFlags::of(&arguments);
    early.colour.write_global();
    let cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(error) => return early.end_with(error),
    };
    let outcome = stack::with_room(|| dispatch(cli.command));
    let Failure { error, warnings } = match outcome.unwrap_or_else(|error| Err(error.into())) {
        Ok(Status::Success) => return ExitCode::SUCCESS,
        Ok(Status::CheckFailed) => return ExitCode::from(1),
        #[cfg(feature = "tui")]
        Ok(Status::Interrupted) => return ExitCode::from(130),
        Err(failure) => failure,
    };
    output::complain(Severity::Error, &error);
    if let Some(warnings) = warnings.filter(|_| early.wants_json) {
        output::refusal(&error, &warnings);
    }
    ExitCode::from(match error.kind() {
        ErrorKind::GpuFault => 1,
        ErrorKind::NoGpu => 3,
        _ => 2,
    })
}

fn dispatch(command: Option<Command>) -> Outcome {
    match command {
        Some(Command::Print(args)) => print::run(&args),
        Some(Command::Latex(args)) => latex::run(&args),
        Some(Command::Svg(args)) => svg::run(&args),
        Some(Command::Eval(args)) => eval::run(&args),
        Some(Command::Explain(args)) => explain::run(&args),
        Some(Command::Atoms(args)) => atoms::run(&args),
        Some(Command::Verify(args)) => verify::run(&args),
        Some(Command::Info(args)) => info::run(&args),
        Some(Command::Equal(args)) => equal::run(&args),
        Some(Command::Convert(args)) => convert::run(&args),
        Some(Command::Banks(args)) => banks::run(&args),
        Some(Command::Audit(args)) => audit::run(&args),
        Some(Command::Sectors(args)) => sectors::run(&args),
        Some(Command::Solve(args)) => solve::run(&args),
        #[cfg(feature = "tui")]
        Some(Command::Explore(args)) => explore::run(&args),
        Some(Command::Help(args)) => help::run(&args),
        Some(Command::Completions(args)) => manual::completions(&args),
        Some(Command::Man) => manual::man_page(),
        #[cfg(feature = "tui")]
        None if explore::is_wanted() => explore::run(&explore::Args::default()),
        None => help::run(&help::Args::default()),
    }
}

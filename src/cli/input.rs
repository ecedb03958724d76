//! The input flags that every command shares, and the run that they set up.

use std::any::Any;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::accesses::AccessArgs;
use super::{Failure, Outcome, Status, output};
use crate::host::files;
use crate::host::toolkit::Compilation;
use crate::query::{
    Arch, Evaluated, GivenTile, Input, Ints, Lang, Machine, Report, Settings, Version, Waiting,
    Warning,
};
use crate::source::{Diagnostic, ErrorKind, Result, Source};

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Input")]
pub(super) struct InputArgs {
    /// Load the declarations of a .cute, C++, Python or .ttgir file (repeatable)
    #[arg(short, long = "file", value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Look names up inside a struct or a function: 'Traits<128,64>', 'gemm', 'gemm#2'
    #[arg(long = "in", value_name = "SCOPE")]
    scope: Option<String>,
    /// Define a macro, or give a missing name or a parameter a value (repeatable)
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = definition)]
    defines: Vec<String>,
    /// Also look for headers and Python modules in this folder (repeatable)
    #[arg(short = 'I', value_name = "DIR")]
    pub includes: Vec<PathBuf>,
    /// Ask a compiler for the types of C++ files: g++, clang++, nvcc, or the path of one
    #[arg(long, value_name = "PROGRAM")]
    compiler: Option<PathBuf>,
    /// The language of text whose file name does not say, in place of the guess
    #[arg(long, value_name = "LANGUAGE")]
    lang: Option<Lang>,
    /// The GPU, for its instructions, its shared memory and __CUDA_ARCH__: 80, 90a, sm_100 [default: 90]
    #[arg(long, value_name = "SM")]
    arch: Option<Arch>,
    /// The release of CUTLASS whose CuTe answers, where releases differ: 4.2 to 4.7 [default: 4.2]
    #[arg(long, value_name = "VERSION")]
    cute: Option<Version>,
    /// A value for the next `?` or `int` in pasted text (repeatable)
    #[arg(
        long = "unknown",
        value_name = "N",
        allow_negative_numbers = true,
        value_delimiter = ','
    )]
    unknowns: Vec<i64>,
    /// What a bare integer is, in place of the guess from each source's spelling
    #[arg(long, value_name = "RULE")]
    ints: Option<Ints>,
    /// Which of several layouts in pasted text to use, from 1
    #[arg(long, value_name = "N")]
    pick: Option<usize>,
}

pub(super) fn definition(text: &str) -> std::result::Result<String, String> {
    let name = text.split('=').next().unwrap_or_default();
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
    if is_name { Ok(text.to_owned()) } else { Err("expected NAME or NAME=VALUE".to_owned()) }
}

/// Turns on a terminal's standard error until it is dropped.
fn spinner(message: String) -> Box<dyn Any> {
    let style =
        ProgressStyle::with_template("{spinner} {msg} {elapsed}").expect("a valid template");
    let spinner =
        ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
    spinner.set_message(crate::source::printable(&message));
    spinner.enable_steady_tick(Duration::from_millis(100));
    Box::new(spinner)
}

impl InputArgs {
    pub fn arch(&self) -> Arch {
        self.arch.unwrap_or_default()
    }

    /// For an audit's `.cu` file.
    pub fn compilation(&self) -> Compilation {
        let target = self.arch.map(|arch| arch.to_string());
        Compilation { includes: self.includes.clone(), defines: self.defines.clone(), target }
    }

    /// Reads the files.
    pub fn settings(&self, waiting: Waiting) -> Result<Settings> {
        let machine = Machine::new(self.includes.clone(), self.compiler.clone(), waiting);
        Ok(Settings {
            files: self.files.iter().map(|path| files::read(path)).collect::<Result<_>>()?,
            scope: self.scope.clone(),
            defines: self.defines.clone(),
            arch: self.arch(),
            version: self.cute.unwrap_or_default(),
            unknowns: self.unknowns.clone(),
            ints: self.ints,
            lang: self.lang,
            pick: self.pick,
            host: Some(Arc::new(machine)),
        })
    }

    /// Warnings are reported however the command ends, and errors are spelled like results.
    pub fn run(&self, command: impl FnOnce(&mut Run) -> Outcome) -> Outcome {
        let input = Input::new(self.settings(spinner)?)?;
        let mut run = Run { input, args: self, other_inputs: Vec::new(), may_have_unused: true };
        let outcome = command(&mut run);
        run.may_have_unused &= outcome.is_ok();
        let (late, marks) = (run.warnings(), run.input.marks());
        outcome.map_err(|Failure { error, warnings }| Failure {
            error: error.map_text(|text| marks.spell(text)),
            warnings: warnings.map(|_| late),
        })
    }
}

/// One command, with its files loaded.
pub(super) struct Run<'a> {
    pub input: Input,
    pub args: &'a InputArgs,
    /// The files that the command has read besides those of `-f`.
    pub other_inputs: Vec<PathBuf>,
    /// Whether flags without effect are still to be reported. An error may cut their use short.
    pub may_have_unused: bool,
}

/// A command's EXPR or TILE.
pub(super) struct Expression {
    /// With none, the files' last expression is meant.
    program: Option<Source>,
    names_a_file: bool,
}

/// An argument as a source; `-` is standard input.
pub(super) fn source(name: &str, argument: &str) -> Result<Source> {
    if argument == "-" { files::read_standard_input() } else { Ok(Source::new(name, argument)) }
}

pub(super) fn names_a_file(argument: &str) -> bool {
    argument != "-" && Path::new(argument).is_file()
}

impl Expression {
    fn given(name: &str, argument: &str) -> Result<Expression> {
        Ok(Expression {
            program: Some(source(name, argument)?),
            names_a_file: names_a_file(argument),
        })
    }

    pub fn piped(program: Source) -> Expression {
        Expression { program: Some(program), names_a_file: false }
    }

    pub fn value(self, input: &mut Input) -> Result<Evaluated> {
        self.evaluated(|program| input.value(program))
    }

    /// Nothing if the files end in no expression.
    pub fn optional_value(self, input: &mut Input) -> Result<Option<Evaluated>> {
        self.evaluated(|program| input.subject(program))
    }

    fn evaluated<T>(self, evaluate: impl FnOnce(Option<Source>) -> Result<T>) -> Result<T> {
        let help =
            self.names_a_file.then_some("this is the name of a file; to load it, put -f before it");
        evaluate(self.program).map_err(|error| help.into_iter().fold(error, Diagnostic::help))
    }
}

impl Run<'_> {
    /// The argument, else the files' last expression, else piped input.
    pub fn expression(&self, argument: Option<&str>) -> Result<Expression> {
        match argument {
            Some(argument) => Expression::given("<argument>", argument),
            None if !self.args.files.is_empty() => {
                Ok(Expression { program: None, names_a_file: false })
            }
            None if !std::io::stdin().is_terminal() => {
                files::read_standard_input().map(Expression::piped)
            }
            None => Err(Diagnostic::new("no expression is given")
                .of_kind(ErrorKind::Usage)
                .help("give a layout such as '(4,8):(8,1)', pipe one in, or use -f FILE")),
        }
    }

    pub fn value(&mut self, argument: Option<&str>) -> Result<Evaluated> {
        self.expression(argument)?.value(&mut self.input)
    }

    /// The value of an argument that errors call `name`.
    pub fn evaluate(&mut self, name: &str, argument: &str) -> Result<Evaluated> {
        Expression::given(name, argument)?.value(&mut self.input)
    }

    pub fn tile(&mut self, argument: Option<&str>, accesses: &AccessArgs) -> Result<GivenTile> {
        let value = self.value(argument)?;
        self.input.tile(&value, &accesses.0)
    }

    /// The file that an output goes to, or nothing for standard output.
    pub fn destination<'p>(&self, path: &'p Path) -> Result<Option<&'p Path>> {
        if files::is_input(
            path,
            &[&self.args.files[..], &self.other_inputs, &self.input.headers()].concat(),
        ) && path != Path::new("-")
        {
            let message =
                format!("cannot write {}: it is an input of this command", path.display());
            return Err(Diagnostic::new(message)
                .of_kind(ErrorKind::File)
                .help("choose another name"));
        }
        Ok(Some(path).filter(|path| !files::is_standard_output(path)))
    }

    pub fn show(&mut self, report: &impl Report, json: bool) -> Outcome {
        for warning in report.warnings() {
            self.input.warn(warning.kind, warning.diagnostic.clone());
        }
        output::report(report, json, &self.warnings())
    }

    /// As [`Self::show`], and if `is_strict` the verdict is the exit status.
    pub fn judge(&mut self, report: &impl Report, json: bool, is_strict: bool) -> Outcome {
        self.show(report, json)?;
        Ok(Status::of_check(report.is_ok() || !is_strict))
    }

    /// Reports the warnings so far on standard error, and returns them for JSON.
    fn warnings(&mut self) -> Vec<Warning> {
        if std::mem::take(&mut self.may_have_unused) {
            self.input.warn_of_unused_settings();
        }
        let warnings = self.input.take_warnings();
        output::warn(&warnings);
        warnings
    }
}

//! The input flags that every command shares, and the session that they set up.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use super::{Failure, Outcome, output};
use crate::eval::{Evaluated, Session, Settings, Warning};
use crate::host::files;
use crate::source::{Diagnostic, Result, Severity, Source};
use crate::syntax::Ints;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Input")]
pub(super) struct InputArgs {
    /// Load the declarations of a .cute, C++ or Python file (repeatable)
    #[arg(short, long = "file", value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Look names up inside a struct or a function: 'Traits<128,64>', 'gemm', 'gemm#2'
    #[arg(long = "in", value_name = "SCOPE")]
    scope: Option<String>,
    /// Define a macro, or give a missing name or a parameter a value (repeatable)
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = definition)]
    defines: Vec<String>,
    /// The architecture that __CUDA_ARCH__ gives: 80, 90a, sm_100 [default: 90]
    #[arg(long, value_name = "SM", value_parser = cuda_arch)]
    arch: Option<i64>,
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

fn definition(text: &str) -> std::result::Result<String, String> {
    let name = text.split('=').next().unwrap_or_default();
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
    if is_name { Ok(text.to_owned()) } else { Err("expected NAME or NAME=VALUE".to_owned()) }
}

fn cuda_arch(text: &str) -> std::result::Result<i64, String> {
    match text.trim_start_matches("sm").trim_start_matches('_').trim_end_matches(['a', 'f']).parse()
    {
        Ok(version @ 30..300) => Ok(version * 10),
        Ok(value @ 300..3000) => Ok(value),
        _ => Err("expected a compute capability such as 80, 90a or sm_100".to_owned()),
    }
}

impl InputArgs {
    /// Reads the files.
    pub fn settings(&self) -> Result<Settings> {
        Ok(Settings {
            files: self.files.iter().map(|path| files::read(path)).collect::<Result<_>>()?,
            scope: self.scope.clone(),
            defines: self.defines.clone(),
            cuda_arch: self.arch.unwrap_or(Settings::default().cuda_arch),
            unknowns: self.unknowns.clone(),
            ints: self.ints,
            pick: self.pick,
        })
    }

    /// Runs a command in a session. Warnings are reported however it ends, and errors are spelled
    /// like results.
    pub fn run(&self, command: impl FnOnce(&mut Input) -> Outcome) -> Outcome {
        let mut input = Input {
            session: Session::new(self.settings()?)?,
            has_files: !self.files.is_empty(),
            may_have_unused: true,
        };
        let outcome = command(&mut input);
        input.may_have_unused &= outcome.is_ok();
        input.warnings();
        outcome.map_err(|failure| match failure {
            Failure::Input(error) => Failure::Input(error.map_text(|text| input.spell(text))),
            other => other,
        })
    }
}

pub(super) struct Input {
    pub session: Session,
    has_files: bool,
    /// Whether flags without effect are still to be reported. An error may cut their use short.
    may_have_unused: bool,
}

/// An argument as a source; `-` is standard input.
pub(super) fn source(name: &str, argument: &str) -> Result<Source> {
    if argument == "-" { files::read_standard_input() } else { Ok(Source::new(name, argument)) }
}

pub(super) fn names_a_file(argument: &str) -> bool {
    argument != "-" && Path::new(argument).is_file()
}

impl Input {
    /// The command's EXPR or TILE: the argument, else the files' last expression, else piped input.
    /// Nothing if files were given and end in no expression.
    pub fn optional_value(&mut self, argument: Option<&str>) -> Result<Option<Evaluated>> {
        let argument = match argument {
            Some(argument) => argument,
            None if self.has_files => return self.session.file_value(),
            None if !std::io::stdin().is_terminal() => "-",
            None => {
                return Err(Diagnostic::new("no expression is given")
                    .help("give a layout such as '(4,8):(8,1)', pipe one in, or use -f FILE"));
            }
        };
        self.evaluate("<argument>", argument).map(Some)
    }

    /// The value of an argument, whose bindings stay visible to later ones.
    pub fn evaluate(&mut self, name: &str, argument: &str) -> Result<Evaluated> {
        self.session.evaluate_main(source(name, argument)?).map_err(|error| {
            match names_a_file(argument) {
                true => error.help("this is the name of a file; to load it, put -f before it"),
                false => error,
            }
        })
    }

    /// As [`Self::optional_value`], but with no expression the error lists what the files declare.
    pub fn value(&mut self, argument: Option<&str>) -> Result<Evaluated> {
        self.optional_value(argument)?.ok_or_else(|| {
            let mut error = Diagnostic::new("the file ends in no expression, and none is given");
            let names: Vec<_> =
                self.session.declared_values().into_iter().map(|(name, _)| name).collect();
            self.session.take_warnings();
            if !names.is_empty() {
                error = error.help(format!("name one of its values: {}", names.join(", ")));
            }
            match &self.session.declared_scopes()[..] {
                [] => error,
                scopes => error.help(format!(
                    "look inside one of its scopes with --in: {}",
                    scopes.join(", ")
                )),
            }
        })
    }

    /// A value as it is shown to this user: with static marks only if their input had any.
    pub fn spell(&self, value: impl std::fmt::Display) -> String {
        self.session.marks().spell(value)
    }

    /// Reports the warnings so far on standard error, and returns them for JSON.
    pub fn warnings(&mut self) -> Vec<Warning> {
        if std::mem::take(&mut self.may_have_unused) {
            self.session.warn_of_unused_settings();
        }
        let warnings = self.session.take_warnings();
        warnings.iter().for_each(|warning| output::report(Severity::Warning, &warning.diagnostic));
        warnings
    }
}

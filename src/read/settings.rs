//! What the command line says about all sources, and what the reader needs of the machine.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::atoms::Version;
use crate::hardware::Arch;
use crate::library::Ints;
use crate::source::{Result, Source};

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub files: Vec<Source>,
    pub scope: Option<String>,
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    pub arch: Arch,
    pub version: Version,
    pub unknowns: Vec<i64>,
    pub ints: Option<Ints>,
    /// For the sources whose names do not say.
    pub lang: Option<Lang>,
    /// Which of several pasted layouts is meant, from 1.
    pub pick: Option<usize>,
    /// With none, no `#include` is followed.
    pub host: Option<Arc<dyn Host>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Lang {
    /// CuTe's print notation, in which `//` starts a comment
    Notation,
    /// C++, as in a header
    Cpp,
    /// Python
    Python,
}

pub(crate) trait Host: Debug + Send + Sync {
    /// `beside` is the folder to look in first.
    fn find_header(&self, name: &str, beside: Option<&Path>) -> Option<PathBuf>;

    /// A folder in `inside`, or with none, in one of those that are searched for headers.
    fn find_folder(&self, name: &str, inside: Option<&Path>) -> Option<PathBuf>;

    /// The same for all the paths of one file.
    fn identity(&self, path: &Path) -> PathBuf;

    fn read(&self, path: &Path) -> Result<Source>;

    /// Those that have been read so far, here or by the compiler.
    fn headers(&self) -> Vec<PathBuf>;

    fn has_compiler(&self) -> bool;

    /// The compiler's messages.
    fn compile(&self, probe: &Probe) -> Result<String>;
}

/// A C++ file that fails on purpose, so that the errors spell out types.
pub(crate) struct Probe<'a> {
    /// All that comes before the questions.
    pub head: String,
    /// With the head, it decides the questions.
    pub topic: String,
    /// The questions, given the head as the preprocessor leaves it.
    pub questions: &'a dyn Fn(&str) -> String,
    pub arch: Arch,
}

impl Settings {
    /// The files that `#include` has brought in so far.
    pub fn headers(&self) -> Vec<PathBuf> {
        self.host.as_ref().map(|host| host.headers()).unwrap_or_default()
    }

    pub(super) fn has_compiler(&self) -> bool {
        self.host.as_ref().is_some_and(|host| host.has_compiler())
    }
}

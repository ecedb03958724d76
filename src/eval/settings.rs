//! What the command line says about all sources.

use super::Result;
use crate::hardware::Arch;
use crate::source::Source;
use crate::syntax::{Ints, Macros};

#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub files: Vec<Source>,
    pub scope: Option<String>,
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    pub arch: Arch,
    pub unknowns: Vec<i64>,
    pub ints: Option<Ints>,
    /// Which of several pasted layouts is meant, from 1.
    pub pick: Option<usize>,
}

impl Settings {
    pub(super) fn macros(&self) -> Result<Macros> {
        let mut macros = Macros::default();
        let compiler = ["__CUDACC__".into(), "__cplusplus=201703".into()];
        for define in self.arch.macros().iter().chain(&compiler).chain(&self.defines) {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            macros.define(name, value)?;
        }
        Ok(macros)
    }
}

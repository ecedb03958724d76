//! What the command line says about all sources.

use super::Result;
use crate::source::Source;
use crate::syntax::{Ints, Macros};

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub files: Vec<Source>,
    pub scope: Option<String>,
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// The value of `__CUDA_ARCH__`.
    pub cuda_arch: i64,
    pub unknowns: Vec<i64>,
    pub ints: Option<Ints>,
    /// Which of several pasted layouts is meant, from 1.
    pub pick: Option<usize>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            files: Vec::new(),
            scope: None,
            defines: Vec::new(),
            cuda_arch: 900,
            unknowns: Vec::new(),
            ints: None,
            pick: None,
        }
    }
}

impl Settings {
    pub(super) fn macros(&self) -> Result<Macros> {
        let mut macros = Macros::default();
        let compiler = [
            format!("__CUDA_ARCH__={}", self.cuda_arch),
            "__CUDACC__".into(),
            "__cplusplus=201703".into(),
        ];
        for define in compiler.iter().chain(&self.defines) {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            macros.define(name, value)?;
        }
        Ok(macros)
    }
}

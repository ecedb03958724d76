//! C++, and CuTe's print notation, which a `.cute` file may mix with it.
//!
//! A source is cut into declarations by its brackets alone. An initialiser stays a run of tokens
//! until something needs its value, so a kernel may hold any amount of code that is not understood.
//! What such code could declare or change has no value, and the reason is kept in its place.

mod apply;
mod array;
mod asked;
mod assertions;
mod ast;
mod builtin;
mod compiled;
mod condition;
mod convert;
mod declaration;
mod deduce;
mod expression;
mod function;
mod headers;
mod index;
mod inputs;
mod instance;
mod items;
mod lexer;
mod listing;
mod lookup;
mod macros;
mod notation;
mod number;
mod object;
mod opaque;
mod parser;
mod plain;
mod preprocessor;
mod printed;
mod printed_atom;
mod printed_block;
mod printed_dsl;
mod probe;
mod program;
mod reads;
mod resolve;
mod scan;
mod scope;
mod storage;
mod survey;
mod threads;
mod tokens;
mod variable;

use foldhash::HashMap;

use super::python::Python;
use super::settings::Settings;
use crate::algebra::Swizzle;
use crate::library::{Ints, Work};
use crate::source::{Diagnostic, Result, Span};
pub(crate) use array::CArray;
pub(super) use printed_dsl::element_named;
pub(super) use program::{has_marks, words};
use scope::{Scope, ScopeId};
pub(crate) use threads::{Formula, Thread};

/// What to do about code that is not understood.
const WAYS_ON: &str =
    "give the value with -D NAME=VALUE, or let a compiler work it out with --compiler g++";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    /// What CuTe prints and papers write, with calls and `name = value` lines.
    Notation,
    /// The same with C++'s declarations, comments and integers.
    Mixed,
    Cpp,
}

/// The sources so far, and the values that have been worked out.
#[derive(Clone, Debug)]
pub(super) struct Cpp {
    preprocessor: preprocessor::Preprocessor,
    index: index::Index,
    scopes: Vec<Scope>,
    /// Each struct by its declaration and its arguments.
    instances: HashMap<String, ScopeId>,
    /// Where programs are evaluated: after the files, inside `--in`, and after the main program.
    current: ScopeId,
    /// The scope of each file.
    files: Vec<ScopeId>,
    entered: Option<ScopeId>,
    /// The structs and functions whose assertions are still to be checked.
    used: Vec<ScopeId>,
    /// The `2` of `--in 'name#2'`, until a function takes it.
    overload: Option<usize>,
    /// Whether CuTe has been given an unsigned number, so that what it returns may be one.
    has_given_unsigned: bool,
    asked: asked::Asked,
    /// Only in a survey.
    shared_arrays: Option<survey::Arrays>,
    varying: threads::Varying,
    /// The lowest scope that has been changed since [`Cpp::mark`].
    oldest_changed: usize,
    array: Option<CArray>,
    pub unknowns_seen: Vec<Span>,
    pub has_picked: bool,
    /// The swizzles that were read in the DSL's `S<B,M,S> o 0 o L`, which gives no unit.
    pub unitless: Vec<Swizzle>,
    /// Those that a printed tensor has in its layout.
    kept_in_layouts: Vec<Swizzle>,
}

/// The interpreter.
pub(super) struct Reader<'a> {
    pub cpp: &'a mut Cpp,
    pub work: &'a mut Work,
    pub settings: &'a Settings,
    /// Notation may name what a Python file binds.
    pub python: &'a mut Python,
}

impl Cpp {
    pub fn new(settings: &Settings) -> Cpp {
        let mut preprocessor = preprocessor::Preprocessor::default();
        // As nvcc 12.9 and CUTLASS's own headers define them.
        let toolkit = [
            "__CUDACC__",
            "__NVCC__",
            "__cplusplus=201703",
            "__CUDACC_VER_MAJOR__=12",
            "__CUDACC_VER_MINOR__=9",
        ];
        let supported =
            [90, 100, 101, 103, 120, 121].map(|sm| format!("CUTLASS_ARCH_MMA_SM{sm}_SUPPORTED"));
        let of_arch = settings.arch.macros();
        let defines = of_arch.iter().chain(&supported).chain(&settings.defines).map(String::as_str);
        for define in toolkit.into_iter().chain(defines) {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            preprocessor.give(name, value);
        }
        Cpp {
            preprocessor,
            index: Default::default(),
            scopes: vec![Scope::root()],
            instances: HashMap::default(),
            current: ScopeId::ROOT,
            files: Vec::new(),
            entered: None,
            used: Vec::new(),
            overload: None,
            has_given_unsigned: false,
            asked: Default::default(),
            shared_arrays: None,
            varying: Default::default(),
            oldest_changed: 0,
            array: None,
            unknowns_seen: Vec::new(),
            has_picked: false,
            unitless: Vec::new(),
            kept_in_layouts: Vec::new(),
        }
    }

    /// As `-D` does, for a name that no source mentions.
    pub fn give(&mut self, name: &str, value: &str) {
        self.preprocessor.give(name, value);
    }

    /// Whether any source declares this name, anywhere.
    pub fn declares(&self, name: &str) -> bool {
        !self.index.declarations(name).is_empty() || self.preprocessor.is_defined(name)
    }
}

impl Reader<'_> {
    /// For work whose error is not shown, so that the costly search for advice is left out.
    fn quietly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let wanted = std::mem::replace(&mut self.work.wants_advice, false);
        let result = work(self);
        self.work.wants_advice = wanted;
        result
    }

    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        self.quietly(work).ok()
    }

    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.work.descend()?;
        let result = work(self);
        self.work.ascend();
        result
    }

    fn ints(&self, own: Ints) -> Ints {
        self.settings.ints.unwrap_or(own)
    }
}

/// The refusal of a construct that the reader does not follow.
fn not_followed(construct: impl std::fmt::Display, span: &Span) -> Diagnostic {
    Diagnostic::new(format!("cute-viz does not follow {construct}, at {}", span.place()))
        .at(span)
        .help(WAYS_ON)
}

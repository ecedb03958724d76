//! NVIDIA CuTe's layouts, computed exactly as C++ CuTe 4.2 computes them.
//!
//! This is the library behind the `cute-viz` command. Its public part is the [`algebra`], and
//! three ways to read a value from text.
//!
//! ```
//! use cute_viz::algebra::{OffsetMap, zipped_divide};
//! use cute_viz::{any_layout, evaluate, layout};
//!
//! let tiles = zipped_divide(&layout("(_8,_6):(_1,_8)")?, &layout("_4:_2")?.into())?;
//! assert_eq!(tiles.to_string(), "(_4,(_2,_6)):(_2,(_1,_8))");
//!
//! let swizzled = OffsetMap::new(&any_layout("Sw<3,3,3> o (8,64):(64,1)")?)?;
//! assert_eq!(swizzled.at(1), 72);
//!
//! assert_eq!(evaluate("complement(4:2, 24)")?, "(2,3):(1,8)");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]
// The questions are there for the front ends, so a build without one uses only some.
#![cfg_attr(not(all(feature = "tui", feature = "cuda")), allow(dead_code, unused_imports))]

pub mod algebra;
mod analysis;
mod atoms;
#[cfg(feature = "cli")]
mod cli;
mod gpu;
mod hardware;
mod host;
mod library;
mod ptx;
mod query;
mod read;
mod render;
mod source;
#[cfg(feature = "tui")]
mod tui;

#[cfg(feature = "cli")]
pub use cli::run;
pub use source::Diagnostic;

use algebra::{AnyLayout, Layout};
use library::Marks;
use read::{Evaluated, Session, Settings};

fn evaluate_program(text: &str) -> Result<(Evaluated, Marks), Diagnostic> {
    let evaluation = || {
        let mut session = Session::new(Settings::default())?;
        let evaluated = session.evaluate(source::Source::new("<text>", text));
        let marks = session.marks();
        Ok((evaluated.map_err(|error| error.map_text(|text| marks.spell(text)))?, marks))
    };
    host::stack::with_room(evaluation)
}

/// What `cute-viz eval` prints for `text`, without its warnings.
pub fn evaluate(text: &str) -> Result<String, Diagnostic> {
    evaluate_program(text).map(|(evaluated, marks)| marks.spell(evaluated.value))
}

/// For the fuzzer: everything that a file of this name declares, and its errors, as they would be shown.
#[cfg(fuzzing)]
#[doc(hidden)]
pub fn read_file(name: &str, text: &str) -> String {
    let read = |scope: Option<String>| {
        let files = vec![source::Source::new(name, text)];
        let mut session = Session::new(Settings { files, scope, ..Settings::default() })?;
        let mut values: Vec<_> =
            session.declarations().into_iter().map(|(_, value)| value).collect();
        values.push(session.evaluate(source::Source::new("<text>", "R0")).map(|it| it.value));
        let shown = |value: Result<_, Diagnostic>| {
            value.map_or_else(|it| it.to_string(), |it: library::Value| it.to_string())
        };
        Ok::<_, Diagnostic>((
            values.into_iter().map(shown).collect::<String>(),
            session.declared_scopes().pop(),
        ))
    };
    let both = || read(None).and_then(|(shown, scope)| Ok(shown + &read(scope)?.0));
    host::stack::with_room(both).unwrap_or_else(|error| error.to_string())
}

/// For the fuzzer: the report that `cute-viz audit` gives on some PTX.
#[cfg(fuzzing)]
pub fn audit_text(ptx: &str) -> Result<String, Diagnostic> {
    query::audit::of_text(ptx)
}

/// The plain layout that `text` evaluates to, in any spelling that the command reads.
pub fn layout(text: &str) -> Result<Layout, Diagnostic> {
    let (Evaluated { value, span }, _) = evaluate_program(text)?;
    value.to().map_err(|error| error.at(&span))
}

/// As [`layout`], for a layout that may be swizzled or zipped.
pub fn any_layout(text: &str) -> Result<AnyLayout, Diagnostic> {
    let (Evaluated { value, span }, _) = evaluate_program(text)?;
    value.to().map_err(|error| error.at(&span))
}

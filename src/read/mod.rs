//! From text to a value. A reader gives the value that the language itself would, or refuses.

mod by_thread;
mod cpp;
mod guess;
mod paste;
mod python;
mod session;
mod settings;
pub(crate) mod survey;
pub(crate) mod triton;

pub(crate) use cpp::{CArray, Thread};
pub(crate) use session::{Evaluated, Session};
pub(crate) use settings::{Host, Lang, Probe, Settings};

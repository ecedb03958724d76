//! The tests that need nothing but Rust, in one binary so that they link once.

mod atoms;
mod files;
mod language;
mod laws;
mod limits;
mod naive;
mod pasted;
mod refusals;
mod support;
mod verify;

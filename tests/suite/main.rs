//! The tests that need nothing but Rust, in one binary so that they link once.

mod atoms;
mod figures;
mod files;
mod language;
mod laws;
mod limits;
mod naive;
mod pasted;
mod pictures;
mod refusals;
mod support;
mod verify;

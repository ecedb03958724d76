//! The tests that need nothing but Rust, in one binary so that they link once.

mod atoms;
mod audit;
mod banks;
mod counts;
mod docs;
mod facts;
mod figures;
mod files;
mod imports;
mod language;
mod laws;
mod limits;
mod naive;
mod output;
mod pasted;
mod pictures;
mod printed;
mod readers;
mod refusals;
mod solver;
mod support;
mod tmem;
mod verdicts;
mod verify;

//! The tests that need other programs. All are `#[ignore]`d, and `.ci/run` installs what they need.

#[allow(dead_code)] // This binary uses only part of the shared helpers.
#[path = "../suite/support.rs"]
mod support;

#[path = "../suite/counts.rs"]
mod counts;

mod completion;
mod differential;
mod differential_cases;
mod driver;
mod explorer;
mod figures;
mod ptxas;
mod solutions;
mod toolkit;

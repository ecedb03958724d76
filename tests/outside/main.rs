//! The tests that need other programs. All are `#[ignore]`d, and `.ci/run` installs what they need.

#[allow(dead_code)] // This binary uses only part of the shared helpers.
#[path = "../suite/support.rs"]
mod support;

#[path = "../suite/counts.rs"]
mod counts;
#[allow(dead_code)] // CPython knows every value.
#[path = "../suite/package_cases.rs"]
mod package_cases;

mod c_answers;
mod compiler;
mod completion;
mod differential;
mod differential_cases;
mod differential_tmem;
mod driver;
mod dsl_text;
mod explorer;
mod figures;
mod oracle;
mod packages;
mod pdf;
mod ptxas;
mod reference;
mod solutions;
mod source_audit;
mod tma;
mod toolkit;
mod triton;
mod tuples_and_sparse;

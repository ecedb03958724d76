//! `audit` from source against `audit` of the PTX that nvcc makes of it.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

use crate::support::run;

const KERNEL: &str = "examples/kernels/staging.cu";

/// The line, the instruction, its width and its worst conflict.
fn sites(flags: &[&str]) -> BTreeSet<String> {
    let report = run(&[&["audit", "--json"], flags].concat()).json();
    let facts = |it: &Value| {
        format!(
            "{} {} {} {}",
            it["place"]["line"], it["instruction"], it["width"], it["worst_ways"]
        )
    };
    report["kernels"][0]["sites"].as_array().unwrap().iter().map(facts).collect()
}

#[test]
#[ignore = "needs nvcc on the PATH, and CUTE_ROOT"]
fn source_and_ptx_have_the_same_sites() {
    let folder = tempfile::tempdir().unwrap();
    let ptx = folder.path().join("staging.ptx").to_str().unwrap().to_owned();
    let headers = std::env::var("CUTE_ROOT").unwrap() + "/cutlass_library/source/include";
    let flags = ["-ptx", "-lineinfo", "-arch=sm_80", "--expt-relaxed-constexpr", "-I", &headers];
    assert!(
        Command::new("nvcc").args(flags).args([KERNEL, "-o", &ptx]).status().unwrap().success()
    );
    for (bits, ways) in [(0, 8), (2, 2), (3, 1)] {
        let name = format!("staging<64, {bits}>");
        let from_source = sites(&["-f", KERNEL, "--in", &name]);
        assert_eq!(from_source, sites(&[&ptx, "--block", "128", "--kernel", &name]));
        assert_eq!(from_source.len(), 3);
        assert!(from_source.contains(&format!("34 \"ldmatrix\" 16 {ways}")), "{from_source:?}");
    }
}

//! `audit`, on PTX and on source.

mod inlining;
mod inputs;
mod laws;
mod merging;
mod report;
mod source;
mod source_dsl;
mod unknown;

use serde_json::Value;

use crate::support::{Run, run_with_input};

/// A kernel of one warp, in which `t` is the lane, `a` the address of `s`, and `n` a parameter.
fn kernel(body: &str) -> String {
    format!(
        ".version 8.8\n.target sm_90\n.address_size 64
.extern .func elsewhere();
.entry k(.param .u64 data, .param .u32 number, .param .f32 scale) .reqntid 32 {{
.shared .align 16 .b8 s[4096]; .reg .b32 t, a, n, x, v<8>; .reg .b64 g, d; .reg .pred p;
mov.u32 t, %tid.x; mov.u32 a, s; ld.param.u32 n, [number]; ld.param.u64 g, [data];
{body}
}}\n"
    )
}

/// `flags` are split at spaces.
fn audit(ptx: &str, flags: &str) -> Run {
    let arguments: Vec<_> = ["audit", "-"].into_iter().chain(flags.split_whitespace()).collect();
    run_with_input(&arguments, ptx.as_bytes())
}

#[track_caller]
fn sites(body: &str, flags: &str) -> Vec<Value> {
    let report = audit(&kernel(body), &format!("--json {flags}")).json();
    report["kernels"][0]["sites"].as_array().unwrap_or_else(|| panic!("{report}")).clone()
}

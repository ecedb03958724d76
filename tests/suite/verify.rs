//! `verify` in the simulation: right copies pass, wrong ones fail, and impossible ones are refused.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{Run, run, run_with_input, seeded};

const SWIZZLED: &str = "Sw<3,3,3> o (64,64):(64,1)";

/// `flags` are split at spaces.
fn verify(tile: &str, flags: &str) -> Run {
    run(&[&["verify", tile], &flags.split(' ').collect::<Vec<_>>()[..]].concat())
}

#[track_caller]
fn failure(tile: &str, flags: &str) -> Value {
    let run = verify(tile, &format!("{flags} --json"));
    assert_eq!(run.status, 1, "{run:#?}");
    run.json()
}

#[test]
fn a_right_copy_passes_and_says_that_it_was_simulated() {
    let flags = "--dtype f16 --read ldmatrix --write rows:8";
    assert!(
        verify(SWIZZLED, flags)
            .output()
            .starts_with("ok: all 4096 elements are right in a simulation")
    );
    let report = verify(SWIZZLED, &format!("{flags} --json")).json();
    assert_eq!([&report["backend"], &report["device"]], [&json!("cpu"), &Value::Null]);
    for (access, name) in report["accesses"].as_array().unwrap().iter().zip(["ldmatrix", "st"]) {
        assert_eq!(access["instruction"], name);
        assert_eq!(access["wavefronts"], 64);
        assert_eq!(access["measured_wavefronts"], Value::Null);
    }
}

#[test]
fn the_suite_has_every_instruction_and_passes() {
    let report = run(&["verify", "--suite", "--json"]).json();
    assert_eq!(report["verdict"], "ok");
    let accesses = report["cases"].as_array().unwrap().iter();
    let accesses = accesses.flat_map(|case| case["report"]["accesses"].as_array().unwrap());
    let kinds: std::collections::BTreeSet<_> =
        accesses.map(|access| format!("{} {}", access["instruction"], access["width"])).collect();
    // Five widths each of ld and st, three of cp.async, four matrix instructions, and TMA.
    assert_eq!(kinds.len(), 18, "{kinds:?}");
}

#[test]
fn a_piped_tile_is_verified_in_place_of_the_suite() {
    let tile = b"Sw<3,4,3> o smem_ptr[16b](unset) o (8,64):(64,1)";
    assert!(run_with_input(&["verify"], tile).output().starts_with("ok: all 512 elements"));
}

#[test]
fn a_reader_without_the_swizzle_is_named_and_drawn() {
    let run =
        verify("Sw<1,0,1> o (2,2):(2,1)", "--dtype f32 --read rows --read-layout (2,2):(2,1)");
    assert_eq!(run.status, 1);
    for line in [
        "FAILED: 2 of 4 elements are wrong in a simulation on the CPU",
        "  thread 2, instruction 0, value 0: wanted (1,0) from byte 8, got (1,1)",
        "0  . .",
        "1  X X",
    ] {
        assert!(run.stdout.lines().any(|it| it == line), "{line}\n{}", run.stdout);
    }
}

#[test]
fn elements_that_one_pass_could_not_tell_apart_are_caught() {
    // Elements 256 apart change places, so their low eight bits agree.
    for dtype in ["b1", "i4", "u8"] {
        let flags = format!("--dtype {dtype} --read-layout (256,2,2):(1,512,256)");
        assert_eq!(failure("(256,2,2):(1,256,512)", &flags)["mismatches"], 512);
    }
}

#[test]
fn the_image_shows_a_wrong_tma_mode() {
    let report = failure(SWIZZLED, "--dtype f16 --write tma:64");
    assert_eq!(
        (&report["mismatches"], &report["findings"][0]["kind"]),
        (&json!(2048), &json!("image"))
    );
}

#[test]
fn tma_is_caught_writing_outside_the_tile() {
    let report = failure("(32,2):(1,128)", "--dtype u8 --write tma:32");
    assert_eq!(report["findings"][0]["kind"], "image");
    assert_eq!(report["findings"][0]["count"], 32);
    let report = failure("Sw<1,5,2> o (32,2):(1,128)", "--dtype u8 --write tma:32");
    assert_eq!(report["findings"][1]["kind"], "stray");
}

#[test]
fn every_access_of_several_is_checked() {
    let report = failure(SWIZZLED, "--dtype f16 --write rows:16 --write tma --write tma:32");
    assert_eq!(report["findings"][0]["access"], "write tma:32");
}

#[test]
fn hazards_fail_before_any_launch() {
    for (tile, write, kind, count) in
        [("64:1", "(32,1):(1,0)", "unwritten", 32), ("(8,8):(4,1)", "rows", "race", 56)]
    {
        let report = failure(tile, &format!("--dtype f32 --write {write}"));
        assert_eq!(
            (&report["findings"][0]["kind"], &report["mismatches"]),
            (&json!(kind), &json!(count))
        );
        assert_eq!(report["findings"][0]["count"], count);
    }
    verify("32:1", "--dtype f32 --write ((32,2),1):((1,0),0)").output();
}

#[test]
fn what_cannot_run_is_refused_with_the_cause() {
    for (tile, flags, cause) in [
        ("(8,64):(68,1)", "--write rows:16", "misaligned"),
        ("(8,64):(72,1)", "--write tma", "byte 144"),
        ("(8,8):(64,1)", "--write tma:128", "lines of 128 bytes"),
        ("Sw<3,4,3> o (64,64):(64,1)", "--write tma", "none of its modes"),
        (SWIZZLED, "--read tma", "only as a write"),
        (SWIZZLED, "--read-layout (32,128):(128,1)", "is 32x128, but the tile is 64x64"),
        (SWIZZLED, "--write tma --pitch 64", "a row of 128"),
        (SWIZZLED, "--write tma --pitch 9223372036854775792", "smaller --pitch"),
        (SWIZZLED, "--write rows --pitch 128", "no write reads a global matrix"),
        (SWIZZLED, "--write (2048,2):(1,2048)", "2048 threads"),
        ("(2,2):(1,1000000000000)", "--write rows", "bytes of shared memory"),
    ] {
        let error = verify(tile, &format!("--dtype f16 {flags}")).error();
        assert!(error.contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    /// A reader gets wrong exactly the elements that its layout puts elsewhere.
    #[test]
    fn mismatches_are_where_two_layouts_differ(
        bits in [0..4_u32, 0..4],
        dtype in prop::sample::select(vec![("u8", 4), ("f16", 3)]),
        write in prop::sample::select(vec!["rows:16", "columns:4", "stmatrix.x2", "stmatrix.trans", "tma"]),
        read in prop::sample::select(vec!["columns", "rows:8", "ldmatrix.x1.trans", "ldmatrix"]),
    ) {
        let ((dtype, base), columns) = (dtype, 8 << dtype.1);
        let [tile, other] = bits.map(|bits| format!("Sw<{bits},{base},3> o (16,{columns}):({columns},1)"));
        let run = run(&["verify", &tile, "--dtype", dtype, "--write", write, "--read", read, "--read-layout", &other, "--json"]);
        let differing_rows = (0..16).filter(|row| row % (1 << bits[0]) != row % (1 << bits[1])).count();
        prop_assert_eq!(run.status, i32::from(differing_rows > 0));
        prop_assert_eq!(&run.json()["mismatches"], &json!(differing_rows * columns));
    }
}

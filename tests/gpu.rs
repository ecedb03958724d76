//! The tests that need an NVIDIA card of sm_90: `cargo test --test gpu -- --ignored`.

#[allow(dead_code)] // This binary uses only part of the shared helpers.
#[path = "suite/support.rs"]
mod support;

use std::process::Command;

use serde_json::Value;
use support::run;

const TILE: &str = "tile_to_shape(Sw<3,3,3> o (8,64):(64,1), (128,64))";

/// The report from the card, which must find just what the simulation finds. `flags` are split at
/// spaces.
#[track_caller]
fn on_the_card(tile: &str, flags: &str) -> Value {
    let arguments =
        [&["verify", "--json", tile], &flags.split(' ').collect::<Vec<_>>()[..]].concat();
    let (simulated, real) = (run(&arguments), run(&[&arguments[..], &["--gpu"]].concat()));
    assert_eq!(real.status, simulated.status, "{real:#?}");
    let (simulated, real) = (simulated.json(), real.json());
    assert_eq!(real["backend"], "gpu");
    assert_eq!(real["findings"], simulated["findings"]);
    real
}

#[test]
#[ignore = "needs a GPU"]
fn the_whole_suite_runs_and_passes() {
    let suite = run(&["verify", "--suite", "--gpu", "--json"]).json();
    let cases = suite["cases"].as_array().unwrap();
    for must_fail in [false, true] {
        assert!(cases.iter().any(|case| case["must_fail"] == must_fail), "{suite}");
    }
    for case in cases {
        let verdict = if case["must_fail"] == true { "failed" } else { "ok" };
        assert!(
            case["report"]["verdict"] == verdict && case["report"]["backend"] == "gpu",
            "{case}"
        );
    }
    assert_eq!(suite["verdict"], "ok");
    let maps = &suite["tensor_maps"];
    assert_eq!((&maps["tried"], &maps["disagreements"]), (&200.into(), &Value::Array(vec![])));
}

#[test]
#[ignore = "needs a GPU"]
fn the_clock_sees_what_a_swizzle_saves() {
    for (tile, wavefronts) in [(TILE, 128), ("(128,64):(64,1)", 1024)] {
        let report = on_the_card(tile, "--dtype f16 --write rows:16 --read ldmatrix");
        assert_eq!(report["accesses"][0]["measured_wavefronts"], 128);
        assert_eq!(report["accesses"][1]["measured_wavefronts"], wavefronts);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn wrong_copies_fail_as_in_the_simulation() {
    for (tile, flags, mismatches) in [
        (TILE, "--dtype f16 --read ldmatrix --read-layout (128,64):(64,1)", 7168),
        (TILE, "--dtype f16 --write tma:64", 4096),
        (TILE, "--dtype f16 --write tma:64 --read wgmma", 4096),
        (TILE, "--dtype f16 --read ldmatrix.trans --operand B", 7168),
        (
            "Sw<3,3,3> o ((8,2),64):((64,1024),1)",
            "--dtype f16 --read wgmma --read-layout Sw<3,3,3>\to\t(16,64):(64,1)",
            512,
        ),
        (TILE, "--dtype f16 --read ldmatrix\tvia\t(64,128):(1,64)", 7168),
        ("smem_ptr[16b](0x480) o Sw<3,3,3> o (8,64):(64,1)", "--write tma", 512),
        ("Sw<1,5,2> o (32,2):(1,128)", "--dtype u8 --write tma:32", 32),
        ("(256,2,2):(1,256,512)", "--dtype i4 --read-layout (256,2,2):(1,512,256)", 512),
    ] {
        assert_eq!(on_the_card(tile, flags)["mismatches"], mismatches, "{flags}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_tile_may_fill_shared_memory() {
    let flags = "--dtype f16 --write tma --write stmatrix --read ldmatrix.trans --pitch 4096";
    let report = on_the_card("tile_to_shape(Sw<3,3,3> o (8,64):(64,1), (128,128,7))", flags);
    assert_eq!(report["verdict"], "ok");
}

#[test]
#[ignore = "needs a GPU"]
fn wgmma_takes_its_widest_blocks_and_single_bits() {
    for (tile, flags, instruction) in [
        ("Sw<3,3,3> o (256,64,7):(64,1,16384)", "--dtype f16 --write tma", "wgmma.m64n256k16.f16"),
        (
            "Sw<3,3,3> o (256,64):(64,1)",
            "--dtype f16 --write threads:(48,8):(8,1) --predicated",
            "wgmma.m64n256k16.f16",
        ),
        (
            "Sw<3,3,3> o (256,64):(64,1)",
            "--dtype f16 --write threads:(32,32):(32,1)",
            "wgmma.m64n64k16.f16",
        ),
        ("Sw<3,7,3> o (48,1024):(1024,1)", "--dtype b1 --write tma", "wgmma.m64n48k256.b1"),
    ] {
        let report = on_the_card(tile, &format!("{flags} --read wgmma"));
        assert_eq!(report["verdict"], "ok");
        assert_eq!(report["accesses"][1]["tensor_core"], instruction);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn cp_async_may_hang_over_the_tile_and_is_timed_in_cycles() {
    let copy = "make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>,half_t>{},\
                (_16,_8):(_8,_1),(_1,_8):(_0,_1))";
    let report = on_the_card("(_40,_56):(_64,_1)", &format!("--write {copy} --predicated"));
    assert_eq!(report["verdict"], "ok");
    assert_eq!(report["accesses"][0]["measured_wavefronts"], Value::Null);
    assert!(report["accesses"][0]["measured_cycles"].as_f64().unwrap() > 1.0);
}

#[test]
#[ignore = "needs a GPU and compute-sanitizer"]
fn compute_sanitizer_finds_nothing() {
    // The timing kernels race on purpose, and are slow under a tool, so only memcheck has them.
    for tool in ["memcheck", "initcheck", "synccheck", "racecheck"] {
        let filter =
            if tool == "memcheck" { &[][..] } else { &["--kernel-name-exclude", "kns=time_"] };
        let output = Command::new("compute-sanitizer")
            .args(["--tool", tool, "--error-exitcode", "9"])
            // The suite gives the driver descriptors that it must refuse.
            .args(["--report-api-errors", "no"])
            .args(filter)
            .args([env!("CARGO_BIN_EXE_cute-viz"), "verify", "--suite", "--gpu"])
            .output()
            .expect("compute-sanitizer must be installed");
        assert!(output.status.success(), "{tool}: {}", String::from_utf8_lossy(&output.stdout));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_addresses_of_an_audit_cost_what_is_predicted() {
    let arguments = ["audit", "examples/kernels", "--block", "32,8", "--gpu"];
    let gpu = &run(&[&arguments[..], &["--json"]].concat()).json()["gpu"];
    assert!(gpu["measured"].as_u64().unwrap() > 50, "{gpu}");
    assert_eq!((&gpu["measured"], &gpu["disagreements"]), (&gpu["patterns"], &0.into()));
    assert!(run(&arguments).output().contains("not that the kernel issues them"));
}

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
    for (number, name) in ["ldmatrix", "st"].into_iter().enumerate() {
        let access = &report["accesses"][number];
        assert_eq!(access["instruction"], name);
        assert_eq!(access["wavefronts"], 64);
        assert_eq!(access["measured_wavefronts"], Value::Null);
    }
}

#[test]
fn the_suite_has_every_instruction_and_passes_but_for_its_planted_mistakes() {
    let report = run(&["verify", "--suite", "--json"]).json();
    assert_eq!((&report["verdict"], &report["tensor_maps"]), (&json!("ok"), &Value::Null));
    let cases = report["cases"].as_array().unwrap();
    let accesses = cases.iter().flat_map(|case| case["report"]["accesses"].as_array().unwrap());
    let kinds: std::collections::BTreeSet<_> =
        accesses.map(|access| format!("{} {}", access["instruction"], access["width"])).collect();
    // Five widths each of ld and st, three of cp.async, four matrix instructions, TMA and wgmma.
    assert_eq!(kinds.len(), 19, "{kinds:?}");

    let multiplied = cases.iter().filter(|it| it["group"].as_str().unwrap().contains(" into "));
    let has_product = |case: &Value| case["report"]["accesses"][1]["tensor_core"].is_string();
    assert_eq!(Vec::from_iter(multiplied.map(has_product)), [true; 59]);
    let planted = cases.iter().filter(|it| it["must_fail"] == true);
    assert_eq!(Vec::from_iter(planted.map(|it| it["report"]["verdict"].clone())), ["failed"; 6]);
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
        ("(8,8):(64,1)", "--write tma:128", "does not fill a line"),
        ("Sw<2,3,3> o (64,64):(64,1)", "--write tma", "allows at most 64"),
        ("(64,64):(64,1)", "--read wgmma", "wgmma cannot read the tile"),
        (SWIZZLED, "--read tcgen05", "neither runs nor simulates"),
        (SWIZZLED, "--read wgmma --operand B", "no read that fills registers"),
        ("(8,64):(64,1)", "--read ldmatrix --operand A", "does not divide 8x64"),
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

const MN_MAJOR: &str = "Sw<3,3,3> o (64,64):(1,64)";

fn kinds(report: &Value) -> Vec<&str> {
    report["findings"].as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap()).collect()
}

#[test]
fn only_the_product_tells_whether_trans_is_needed() {
    for (tile, right, wrong) in
        [(SWIZZLED, "ldmatrix", "ldmatrix.trans"), (MN_MAJOR, "ldmatrix.trans", "ldmatrix")]
    {
        let unwitnessed = verify(tile, &format!("--dtype f16 --read {wrong}")).output();
        assert!(unwitnessed.contains("not independent"), "{unwitnessed}");
        for operand in ["A", "B"] {
            let flags = |read| format!("--dtype f16 --operand {operand} --read {read}");
            let passed = verify(tile, &flags(right)).output();
            assert!(passed.contains("a simulated mma.m16n8k16.f16 gives"), "{passed}");
            // Only the diagonal of each 8x8 matrix stays in place.
            let report = failure(tile, &flags(wrong));
            assert_eq!((kinds(&report), &report["mismatches"]), (vec!["product"], &json!(3584)));
        }
    }
}

#[test]
fn a_thread_value_layout_is_held_against_the_fragments_of_the_hardware() {
    let flags = |lanes| format!("--dtype f16 --operand A --read (({lanes}");
    verify("(16,16):(16,1)", &flags("4,8),(2,2,2)):((32,1),(16,8,128))")).output();
    // The same elements, but with lanes that go down the rows first.
    let report = failure("(16,16):(16,1)", &flags("8,4),(2,2,2)):((1,32),(16,8,128))"));
    assert_eq!(kinds(&report), ["product"]);
    assert_eq!(kinds(&failure(SWIZZLED, "--dtype f16 --operand B --read rows:16")), ["product"]);
}

#[test]
fn a_copy_made_for_an_mma_names_its_witness_or_why_it_has_none() {
    let read = |element: &str, atom: &str, flags: &str| {
        let copy = format!(
            "make_tiled_copy_A(Copy_Atom<DefaultCopy,{element}>{{}},make_tiled_mma({atom}{{}}))"
        );
        verify("(_64,_32):(_32,_1)", &format!("--json --read {copy}{flags}"))
    };
    let (half, fp8) = ("SM80_16x8x8_F16F16F16F16_TN", "SM89_16x8x32_F32E4M3E5M2F32_TN");
    let access = read("float_e4m3_t", fp8, "").json()["accesses"][0].clone();
    assert_eq!(access["tensor_core"], "mma.m16n8k32.e4m3");
    for (element, atom, flags, why) in [
        ("float_e4m3_t", fp8, " --arch 80", "sm_80 has no"),
        ("float", half, "", "without a conversion"),
        ("half_t", "SM70_8x8x4_F32F16F16F32_TN", "", "does not run"),
        ("float", "UniversalFMA<float>", "", "does not run"),
        ("uint8_t", "SM120_16x8x32_TN<float_e4m3_t,float_e4m3_t,float>", "", "does not run"),
    ] {
        let access = read(element, atom, flags).json()["accesses"][0].clone();
        assert_eq!(access["tensor_core"], Value::Null);
        assert!(access["not_independent"].as_str().unwrap().contains(why), "{access}");
    }
    assert!(read("half_t", half, " --operand B").stderr.contains("is made for A"));
}

#[test]
fn a_copy_for_an_mma_fails_where_its_tile_is_too_small_for_the_warps() {
    let read = |rows: i64| {
        let mma = format!("SM80_16x8x16_F32F16F16F32_TN{{}},(_2,_1,_1),(_{rows},_8,_16)");
        format!(
            "--read make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N,half_t>{{}},make_tiled_mma({mma}))"
        )
    };
    verify("(_32,_16):(_16,_1)", &read(32)).output();
    // Both warps load the first 16 rows, and the second multiplies them as the last 16.
    let report = failure("(_32,_16):(_16,_1)", &read(16));
    assert_eq!((kinds(&report), &report["mismatches"]), (vec!["product"], &json!(256)));
}

#[test]
fn wgmma_of_integers_takes_only_the_widths_that_it_has() {
    for (dtype, instruction) in [("e4m3", "wgmma.m64n40k32.e4m3"), ("s8", "wgmma.m64n8k32.s8")] {
        let flags = format!("--dtype {dtype} --read wgmma --json");
        let report = verify("Sw<3,4,3> o (40,128):(128,1)", &flags).json();
        assert_eq!(report["accesses"][0]["tensor_core"], instruction);
        assert_eq!((&report["ok"], &report["elements_read"]), (&json!(true), &json!(5120)));
    }
}

#[test]
fn a_tma_atom_fills_the_tile_from_its_own_global_tensor() {
    let stage = "tile_to_shape(GMMA::Layout_K_SW128_Atom<half_t>{},(_64,_64))";
    let flags = |global: &str| {
        let global = format!("make_tensor(make_gmem_ptr<half_t>(nullptr),{global})");
        format!(
            "--dtype f16 --read wgmma --write make_tma_copy(SM90_TMA_LOAD{{}},{global},{stage})"
        )
    };
    verify(stage, &flags("(8192,8192):(8192,_1)")).output();
    for (global, cause) in [
        ("(32,64):(64,_1)", "no element of its own"),
        ("(64,64):(32,_1)", "no element of its own"),
        ("(64,64):(68,_1)", "136 bytes"),
        ("(64,64):(1073741824,_1)", "smaller tensor"),
    ] {
        let error = verify(stage, &flags(global)).error();
        assert!(error.contains(cause), "{error}");
    }
    // The atom keeps its mode, whatever the tile has.
    assert_eq!(
        kinds(&failure(
            "Sw<2,3,3> o (64,64):(64,1)",
            &flags("(64,64):(64,_1)").replace("wgmma", "rows")
        ))[0],
        "image"
    );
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
        // Only the widest mode has such rows.
        let bits = if write.starts_with("tma") { [3, bits[1]] } else { bits };
        let [tile, other] = bits.map(|bits| format!("Sw<{bits},{base},3> o (16,{columns}):({columns},1)"));
        let run = run(&["verify", &tile, "--dtype", dtype, "--write", write, "--read", read, "--read-layout", &other, "--json"]);
        let differing_rows = (0..16).filter(|row| row % (1 << bits[0]) != row % (1 << bits[1])).count();
        prop_assert_eq!(run.status, i32::from(differing_rows > 0));
        prop_assert_eq!(&run.json()["mismatches"], &json!(differing_rows * columns));
    }
}

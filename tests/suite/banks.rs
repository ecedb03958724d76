//! `banks` and `sectors`: the measured rule, and every way to give an access.

use serde_json::{Value, json};

use crate::support::run;

const TILE: &str = "(64,64):(64,1)";

fn copy(atom: &str) -> String {
    format!(
        "make_tiled_copy(Copy_Atom<{atom},half_t>{{}}, Layout<Shape<_16,_8>,Stride<_8,_1>>{{}}, \
         Layout<Shape<_1,_8>>{{}})"
    )
}

fn report(command: &str, args: &[&str]) -> Value {
    run(&[&[command, "--json"], args].concat()).json()
}

/// Wavefronts and conflicts of one raw instruction.
fn raw(instruction: &str, width: &str, address: impl Fn(i64) -> Option<i64>) -> Value {
    let lanes = (0..32).map(|lane| address(lane).map_or("_".into(), |at| at.to_string()));
    let addresses = lanes.collect::<Vec<_>>().join(",");
    let answer = report(
        "banks",
        &["--addresses", &addresses, "--instruction", instruction, "--width", width],
    );
    json!([answer["wavefronts"], answer["conflicts"]])
}

#[test]
fn phases_depend_on_the_width() {
    assert_eq!(raw("ld", "4", |lane| Some(128 * lane)), json!([32, 31]));
    assert_eq!(raw("st", "1", Some), json!([1, 0]));
    assert_eq!(raw("st", "8", |lane| Some(8 * lane)), json!([2, 0]));
    assert_eq!(raw("ld", "16", |lane| Some(16 * lane)), json!([4, 0]));
    assert_eq!(raw("st", "16", |lane| (lane < 8).then_some(16 * lane)), json!([1, 0]));
    assert_eq!(raw("ldmatrix", "16", |lane| Some(128 * lane)), json!([32, 28]));
    assert_eq!(raw("stmatrix.trans", "16", |lane| Some(144 * lane)), json!([4, 0]));
}

#[test]
fn only_loads_pair_and_only_across_the_whole_warp() {
    assert_eq!(raw("ld", "16", |lane| Some(16 * (lane / 2))), json!([2, 0]));
    assert_eq!(raw("ld", "16", |lane| Some(16 * (lane % 2))), json!([2, 0]));
    assert_eq!(raw("ld", "16", |lane| (lane % 2 == 0).then_some(8 * lane)), json!([2, 0]));
    assert_eq!(raw("ld", "8", |lane| Some(16 * (lane / 2))), json!([2, 1]));
    assert_eq!(raw("ld", "16", |lane| Some(16 * (lane % 4))), json!([4, 0]));
    assert_eq!(raw("ld", "16", |lane| Some(16 * (lane / 31))), json!([4, 0]));
    assert_eq!(raw("st", "16", |_| Some(0)), json!([4, 0]));
}

#[test]
fn accesses_are_reported_in_the_order_given() {
    let answer = report(
        "banks",
        &[
            TILE,
            "--dtype",
            "f16",
            "--read",
            "ldmatrix.x2.trans",
            "--write",
            "rows:16",
            "--read",
            "columns",
        ],
    );
    let brief = |it: &Value| {
        json!([it["instruction"], it["width"], it["instructions_per_thread"], it["worst_ways"]])
    };
    let accesses: Vec<_> = answer["accesses"].as_array().unwrap().iter().map(brief).collect();
    assert_eq!(
        json!(accesses),
        json!([["ldmatrix.trans", 16, 32, 8], ["st", 16, 16, 1], ["ld", 2, 128, 32]])
    );
    assert_eq!(answer["conflicts"], 64 * 7 + 128 * 31);
}

#[test]
fn a_swizzle_of_bytes_is_the_same_as_its_form_in_elements() {
    let flagged = format!("Sw<3,4,3> o smem_ptr[16b](unset) o {TILE}");
    let in_bytes = report("banks", &[&flagged, "--read", "ldmatrix"]);
    assert_eq!(in_bytes["conflicts"], 0);
    assert_eq!(
        in_bytes["accesses"],
        report("banks", &[&format!("Sw<3,3,3> o {TILE}"), "--dtype", "f16", "--read", "ldmatrix"])
            ["accesses"]
    );
}

#[test]
fn a_thread_value_layout_takes_the_widest_aligned_vector() {
    let width = |pitch: i64| {
        let tile = format!("(32,8):({pitch},1)");
        report("banks", &[&tile, "--dtype", "f16", "--read", "(32,8):(1,32)"])["accesses"][0]
            ["width"]
            .clone()
    };
    assert_eq!(json!([8, 12, 10, 9].map(width)), json!([16, 8, 4, 2]));
}

#[test]
fn lanes_past_the_tile_are_inactive() {
    let swept = report("banks", &["(5,7):(7,1)", "--dtype", "f32", "--read", "rows"]);
    let last = &swept["accesses"][0]["warp0"][1]["addresses"];
    assert_eq!(json!([last[0], last[2], last[3]]), json!([128, 136, null]));
    // One wavefront for each row, although the copy's 16 rows do not divide 100.
    let copied = report("banks", &["(100,64):(64,1)", "--read", &copy("UniversalCopy<uint128_t>")]);
    assert_eq!(copied["wavefronts"], 100);
}

#[test]
fn stages_nested_modes_and_narrow_types_are_swept_whole() {
    let wavefronts = |tile, dtype, access| {
        report("banks", &[tile, "--dtype", dtype, "--read", access])["wavefronts"].clone()
    };
    assert_eq!(
        wavefronts("Sw<3,3,3> o ((8,2),(64,2),3):((64,512),(1,1024),2048)", "f16", "ldmatrix"),
        96
    );
    assert_eq!(wavefronts("(8,256):(256,1)", "e2m1", "rows:16"), 8);
    assert_eq!(wavefronts("(32,32):(-32,1)", "f32", "rows"), 32);
    assert_eq!(wavefronts("1024:1", "f16", "ldmatrix"), 16);
}

#[test]
fn a_copy_may_have_one_mode() {
    let copy = "make_tiled_copy_impl(Copy_Atom<UniversalCopy<float>,float>{}, \
                Layout<Shape<_64,_1>>{}, _64{})";
    let access = &report("banks", &["256:1", "--read", copy])["accesses"][0];
    assert_eq!(json!([access["instructions_per_thread"], access["wavefronts"]]), json!([4, 8]));
}

#[test]
fn an_auto_vectorizing_copy_says_what_limits_it() {
    let text =
        run(&["banks", "Sw<3,2,3> o (16,64):(64,1)", "--write", &copy("AutoVectorizingCopy")])
            .output();
    assert!(text.contains("st of 8 B") && text.contains("no wider, because the swizzle"), "{text}");
    let text = run(&["banks", "(16,64):(1,16)", "--write", &copy("AutoVectorizingCopy")]).output();
    assert!(text.contains("st of 2 B") && text.contains("the stride 16"), "{text}");
}

#[test]
fn cp_async_says_only_what_is_known() {
    let bypassing = copy("SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>");
    let fetches =
        |tile| report("banks", &[tile, "--write", &bypassing])["accesses"][0]["fetches"].clone();
    // An H100 fetches 16 sectors an instruction into whole rows, and 24 into rows padded by 16 B.
    assert_eq!(
        fetches("Sw<3,3,3> o (16,64):(64,1)"),
        json!({"sectors": 4 * 16, "ideal_sectors": 64})
    );
    assert_eq!(fetches("(16,64):(72,1)"), json!({"sectors": 4 * 24, "ideal_sectors": 64}));
    let cached = copy("SM80_CP_ASYNC_CACHEALWAYS<uint128_t>");
    assert!(run(&["banks", TILE, "--write", &cached]).output().contains("lower bound"));
}

#[test]
fn tma_is_told_its_mode_and_alignment() {
    let text = |tile: &str| run(&["banks", tile, "--dtype", "f16", "--write", "tma"]).output();
    assert!(
        text("Sw<2,3,3> o (64,32):(32,1)")
            .contains("64-byte swizzle mode, and its buffer must start at a multiple of 512")
    );
    assert!(text("Sw<3,4,3> o (64,64):(64,1)").contains("not one that TMA makes"));
    assert!(text("(64,64):(72,1)").contains("a box would start at byte 144"));
}

#[test]
fn deny_fails_on_a_conflict_and_any_instruction_can_be_drawn() {
    let args = ["banks", "--dtype", "f16", "--read", "ldmatrix", "--deny"];
    assert_eq!(run(&[&args[..], &[TILE]].concat()).status, 1);
    let text = run(&[&args[..], &["(64,64):(72,1)", "--step", "3"]].concat()).output();
    assert!(text.starts_with("conflict-free") && text.contains("warp 0, instruction 3"), "{text}");
}

#[test]
fn impossible_accesses_are_refused_with_their_cause() {
    let (wide, from_global) =
        (copy("UniversalCopy<uint128_t>"), copy("SM80_CP_ASYNC_CACHEALWAYS<uint128_t>"));
    let automatic = copy("AutoVectorizingCopy");
    let cases: &[(&[&str], &str)] = &[
        (&["(8,64):(68,1)", "--dtype", "f16", "--read", "ldmatrix"], "byte 136"),
        (&["(16,64):(68,1)", "--read", &wide], "not aligned to 16"),
        (
            &["Sw<3,2,3> o (8,64):(64,1)", "--dtype", "f16", "--read", "rows:16"],
            "does not vectorize",
        ),
        (&["(16,60):(64,1)", "--read", &wide], "ends inside a vector"),
        (&["(16,64):(68,1)", "--read", &automatic], "not aligned to 16"),
        (&["Sw<1,3,3> o Sw<1,4,4> o (16,64):(64,1)", "--read", &wide], "on the pointer"),
        (&[TILE, "--read", "rows"], "--dtype"),
        (&[TILE, "--dtype", "f32", "--read", &wide], "32 bits"),
        (&[TILE, "--read", &from_global], "reads global memory"),
        (&[TILE, "--dtype", "f16", "--write", "ldmatrix"], "--read"),
        (&[TILE, "--dtype", "f16", "--read", "rows:3"], "1, 2, 4, 8 or 16"),
        (&[TILE, "--dtype", "f16", "--read", "colums"], "columns"),
        (&[TILE, "--dtype", "e2m1", "--read", "rows"], "whole bytes"),
        (&[TILE, "--dtype", "f16", "--read", "(32,2):(1,4096)"], "index 4096"),
        (&[TILE, "--dtype", "f16", "--read", "rows", "--warp", "1"], "1 warp"),
        (&["(8,8):(8,1)", "--dtype", "f16", "--read", "ldmatrix"], ".x1"),
        (&["(4096,4096):(4096,1)", "--dtype", "f16"], "4194304"),
        (&["--addresses", "0,6", "--instruction", "ld", "--width", "4"], "byte 6"),
        (&["--addresses", "0,16", "--instruction", "ldmatrix"], "thread 2"),
    ];
    for (args, cause) in cases {
        let error = run(&[&["banks"], *args].concat()).error();
        assert!(error.contains(cause), "{args:?}: {error}");
    }
}

#[test]
fn sectors_count_against_the_ideal() {
    let counts = |tile, access| {
        let answer = report("sectors", &[tile, "--dtype", "f32", "--read", access]);
        json!([answer["sectors"], answer["ideal_sectors"], answer["lines"]])
    };
    assert_eq!(counts("(32,32):(1024,1)", "rows"), json!([128, 128, 32]));
    assert_eq!(counts("(32,32):(1024,1)", "columns"), json!([1024, 128, 1024]));
    assert_eq!(counts("(2,32):(1025,1)", "rows"), json!([9, 8, 3]));
    assert_eq!(counts("(32,1):(0,1)", "columns"), json!([1, 1, 1]));
    assert!(
        run(&["sectors", TILE, "--dtype", "f16", "--read", "ldmatrix"]).error().contains("shared")
    );
}

#[test]
fn deny_fails_a_layout_that_tma_cannot_make() {
    let swizzled = "Sw<3,3,3> o (64,64):(64,1)";
    for (tile, access, status) in
        [("(64,64):(65,1)", "tma", 1), (swizzled, "tma:64", 1), (swizzled, "tma", 0)]
    {
        let args = ["banks", tile, "--dtype", "f16", "--write", access];
        assert_eq!(run(&args).status, 0);
        for flags in [&["--deny"][..], &["--deny", "--json"]] {
            assert_eq!(run(&[&args, flags].concat()).status, status, "{tile} {access}");
        }
    }
}

#[test]
fn a_wrong_access_is_answered_with_the_right_ones() {
    let tile = format!("auto my_lanes = (32,1):(1,0); {TILE}");
    for (access, wanted) in [
        ("cols", "did you mean `columns`?"),
        ("column", "did you mean `columns`?"),
        ("col:16", "did you mean `columns`?"),
        ("Rows", "did you mean `rows`?"),
        ("ldmatix.x4", "did you mean `ldmatrix`?"),
        ("my_lane", "did you mean `my_lanes`?"),
        ("gmma", "did you mean `wgmma`?"),
        ("umma", "did you mean `tcgen05`?"),
        ("diagonal", "rows, columns, ldmatrix, stmatrix, tma, wgmma or tcgen05"),
        ("rows:3", "or 32 in global memory"),
    ] {
        let error = run(&["banks", &tile, "--dtype", "f16", "--read", access]).error();
        assert!(error.contains(wanted) && !error.contains("=VALUE"), "{error}");
    }
}

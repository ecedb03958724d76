//! What ptxas makes of neighbouring accesses. Each expectation is read off its machine code.

use super::{audit, kernel, sites};

/// The widths of the instructions, for words at these distances from `a` plus `offset`.
#[track_caller]
fn widths(offset: &str, accesses: &str) -> Vec<i64> {
    let mut body = format!("{offset} add.s32 a, a, x; ld.global.v4.b32 {{v0, v1, v2, v3}}, [g];\n");
    for (number, access) in accesses.split(' ').enumerate() {
        let (value, bytes) = (number % 4, 4 * access[1..].parse().unwrap_or(0));
        body += &match &access[..1] {
            "l" => format!(
                "ld.shared.b32 v{value}, [a+{bytes}]; st.global.b32 [g+{bytes}], v{value};\n"
            ),
            "s" => format!("st.shared.b32 [a+{bytes}], v{value};\n"),
            _ => "bar.sync 0;\n".to_owned(),
        };
    }
    let mut widths: Vec<_> =
        sites(&body, "").iter().map(|it| it["width"].as_i64().unwrap()).collect();
    widths.sort_unstable();
    widths
}

const ALIGNED: &str = "shl.b32 x, t, 6;";

#[test]
fn neighbours_merge_into_aligned_vectors() {
    assert_eq!(widths(ALIGNED, "l0 l1 l2 l3"), [16]);
    assert_eq!(widths(ALIGNED, "l3 l0 l2"), [16]);
    assert_eq!(widths(ALIGNED, "l1 l2 l3 l4 l0"), [4, 16]);
    assert_eq!(widths(ALIGNED, "l0 l4 l1 l5"), [8, 8]);
    assert_eq!(widths(ALIGNED, "s3 s1 s2 s0"), [16]);
    assert_eq!(widths(ALIGNED, "s0 s2 s1"), [4, 8]);
    assert_eq!(widths("mul.lo.s32 x, t, 24;", "l0 l1 l2 l3"), [8, 8]);
}

#[test]
fn a_barrier_or_another_access_comes_between() {
    assert_eq!(widths(ALIGNED, "l0 | l1"), [4, 4]);
    assert_eq!(widths(ALIGNED, "l0 s8 l1"), [4, 4, 4]);
    assert_eq!(widths(ALIGNED, "s0 s4 s1 s5"), [4, 4, 4, 4]);
    assert_eq!(widths(ALIGNED, "s0 s1 s4 s2 s3"), [4, 8, 8]);
}

#[test]
fn alignment_must_be_proved_and_not_only_true() {
    for offset in [
        "shl.b32 v7, t, 8; shr.u32 x, v7, 2;",
        "shl.b32 v7, t, 6; shl.b32 v6, n, 4; sub.s32 x, v7, v6;",
        "shl.b32 v7, t, 6; add.s32 x, v7, n;",
    ] {
        assert_eq!(widths(offset, "l0 l1"), [4, 4], "{offset}");
    }
}

#[test]
fn a_load_shrinks_to_what_is_used_and_a_verdict_says_when_it_needs_that() {
    let narrowed =
        "mad.lo.s32 a, t, 16, a; ld.shared.v4.b32 {v0, v1, v2, v3}, [a]; st.global.b32 [g], v2;";
    let site = &sites(narrowed, "")[0];
    assert_eq!((&site["width"], &site["worst_ways"]), (&4.into(), &4.into()));

    let merged = "mad.lo.s32 a, t, 8, a; st.shared.b32 [a], t; st.shared.b32 [a+4], n;";
    let verdict = |ptx: &str| audit(ptx, "").output().lines().next().unwrap().to_owned();
    assert_eq!(
        verdict(&kernel(merged)),
        "conflict-free at 1 site: 2 wavefronts, if ptxas merges accesses as predicted"
    );
    for unmerged in [
        kernel(merged).replace("sm_90", "sm_90, debug"),
        kernel(&merged.replace("st.", "st.volatile.")),
    ] {
        assert_eq!(verdict(&unmerged), "conflicts at 1 of 1 site: 4 wavefronts where 2 would do");
    }
}

#[test]
fn a_pause_parts_all_accesses_and_a_release_parts_stores() {
    let count = |[first, second]: [&str; 2], between: &str| {
        sites(&format!("mad.lo.s32 a, t, 8, a; {first}\n{between}\n{second}"), "").len()
    };
    let stores = ["st.shared.b32 [a], t;", "st.shared.b32 [a+4], n;"];
    let loads =
        ["ld.shared.b32 v0, [a];", "ld.shared.b32 v1, [a+4]; st.global.v2.b32 [g], {v0, v1};"];
    for (between, counts) in [
        ("st.global.b32 [g], t;", [1, 1]),
        ("nanosleep.u32 20;", [2, 2]),
        ("griddepcontrol.wait;", [2, 2]),
        ("st.release.gpu.global.b32 [g], t;", [2, 1]),
        ("red.release.gpu.global.add.u32 [g], 1;", [2, 1]),
    ] {
        assert_eq!([stores, loads].map(|it| count(it, between)), counts, "{between}");
    }
}

#[test]
fn a_load_that_feeds_only_a_carry_or_a_vector_register_stays() {
    for sink in [
        "add.cc.u32 v1, v0, n; addc.u32 v2, 0, 0; st.global.b32 [g], v2;",
        ".reg .v2 .b32 q; mov.b32 q.x, v0; st.global.v2.b32 [g], q;",
    ] {
        let body = format!("mad.lo.s32 a, t, 128, a; ld.shared.b32 v0, [a]; {sink}");
        assert_eq!(sites(&body, "")[0]["worst_ways"], 32, "{sink}");
    }
}

#[test]
fn a_load_of_two_words_shrinks_to_the_one_that_is_used() {
    let [word, low, whole] = ["b32 [g], x", "b32 [g], e", "b64 [g], e"];
    for (step, end, width) in [
        ("mov.b64 e, d;", whole, 8),
        ("mov.b64 e, d;", low, 4),
        ("shr.u64 e, d, 8;", low, 8),
        ("shr.s64 e, d, 40;", whole, 4),
        ("shl.b64 e, d, 32;", whole, 4),
        ("and.b64 e, d, 0xff00000000;", whole, 4),
        ("add.s64 e, d, g;", low, 4),
        ("add.s64 f, d, g; shr.u64 e, f, 32;", low, 8),
        ("cvt.u32.u64 x, d;", word, 4),
        ("mov.b64 {v0, x}, d;", word, 4),
        ("setp.lt.s64 p, d, 0; selp.b32 x, 1, 0, p;", word, 4),
        ("setp.eq.s64 p, d, 0; selp.b32 x, 1, 0, p;", word, 8),
    ] {
        let body = format!(
            ".reg .b64 e, f; mad.lo.s32 a, t, 8, a; ld.shared.b64 d, [a]; {step} st.global.{end};"
        );
        let site = &sites(&body, "")[0];
        assert_eq!(
            (&site["width"], &site["conflicts"]),
            (&width.into(), &i64::from(width == 4).into()),
            "{body}"
        );
        assert_eq!(site["rests_on_merge"], false, "{body}");
    }
}

#[test]
fn a_load_that_would_conflict_if_part_of_it_is_unused_is_unknown() {
    for sink in [
        "setp.eq.s32 p, n, n; selp.b32 x, v0, v1, p; st.global.b32 [g], x;",
        ".param .align 8 .b8 pair[8]; st.param.v2.b32 [pair], {v0, v1};",
    ] {
        let body = format!("mad.lo.s32 a, t, 8, a; ld.shared.v2.b32 {{v0, v1}}, [a]; {sink}");
        assert_eq!(sites(&body, "")[0]["verdict"], "unknown", "{sink}");
        // With all lanes on one address, no width conflicts.
        let body = format!("ld.shared.v2.b32 {{v0, v1}}, [a]; {sink}");
        assert_eq!(sites(&body, "")[0]["verdict"], "conflict-free", "{sink}");
    }
    let reused =
        "mad.lo.s32 a, t, 8, a; ld.shared.b64 d, [a]; shr.u64 d, d, 32; st.global.b32 [g], d;";
    assert_eq!(sites(reused, "")[0]["verdict"], "unknown");
    let half_used = ".reg .b128 q; .reg .b64 e; mad.lo.s32 a, t, 16, a; ld.shared.b128 q, [a];
        mov.b128 {d, e}, q; st.global.b64 [g], d;";
    assert_eq!(sites(half_used, "")[0]["verdict"], "unknown");
}

#[test]
fn a_use_that_ptxas_drops_does_not_keep_a_load_wide() {
    let verdict = |rest: &str| {
        let load = "mad.lo.s32 a, t, 8, a; ld.shared.v2.b32 {v0, v1}, [a]; st.global.b32 [g], v0;";
        let body = format!("{load} {}", rest.replace("USE", "st.global.b32 [g+8], v1;"));
        sites(&body, "")[0]["verdict"].clone()
    };
    for dropped in [
        "mov.pred p, 0; @p USE",
        "mov.pred p, -1; @!p USE",
        "setp.ne.s32 p, n, n; @p USE",
        "mov.b32 x, 3; shl.b32 v2, x, 1; setp.gt.s32 p, v2, 5; @p bra end; USE end:",
        "bra end; USE end:",
        "mov.b32 v1, 5; USE",
        "mov.b32 x, v1; mov.b32 x, 5; st.global.b32 [g+8], x;",
        "mov.b32 v2, 0; mul.lo.s32 x, v1, v2; st.global.b32 [g+8], x;",
        ".reg .v2 .b32 q; mov.b32 q.x, v1;",
    ] {
        assert_eq!(verdict(dropped), "unknown", "{dropped}");
    }
    for kept in [
        "mov.pred p, -1; @p USE",
        "mov.pred p, 0; @p bra end; USE end:",
        "setp.ne.s32 p, n, 0; @p USE",
        "setp.ne.s32 p, n, 0; @p mov.b32 v1, 5; USE",
        "setp.ne.s32 p, n, 0; @p bra on; mov.b32 v1, 5; on: USE",
        "add.s32 v1, v1, 5; USE",
    ] {
        assert_eq!(verdict(kept), "conflict-free", "{kept}");
    }
    let into_vector = ".reg .v2 .b32 q; mad.lo.s32 a, t, 8, a; ld.shared.v2.b32 q, [a];
        mov.b32 x, q.x; st.global.b32 [g], x;";
    assert_eq!(sites(into_vector, "")[0]["verdict"], "unknown");
}

#[test]
fn conflicts_that_narrowing_would_change_have_no_count() {
    let body = "mad.lo.s32 a, t, 16, a; ld.shared.v2.b32 {v0, v1}, [a];
        setp.eq.s32 p, n, n; selp.b32 x, v0, v1, p; st.global.b32 [g], x;";
    let site = &sites(body, "")[0];
    assert!(site["verdict"] == "conflicts" && site["conflicts"].is_null(), "{site}");
}

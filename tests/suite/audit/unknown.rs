//! What `audit` cannot know, it says, with the cause.

use super::{audit, kernel, sites};

const LOAD: &str = "add.s32 a, a, x; ld.volatile.shared.b32 x, [a];";

#[test]
fn what_is_not_understood_is_never_conflict_free() {
    let cases = [
        ("mul.lo.s32 x, t, n;", "parameter 1", Some("--param 1=VALUE")),
        ("mov.u32 x, %ctaid.x; mul.lo.s32 x, x, t;", "the grid", Some("--grid")),
        ("mad.wide.u32 d, t, 4, g; ld.global.b32 x, [d];", "data in memory", Some("Nsight")),
        ("cvt.rn.f32.u32 x, t; sin.approx.f32 x, x;", "not computed", None),
        ("add.sat.s32 x, t, t;", "not computed", None),
        ("", "not have been written", None),
        ("shl.b32 x, t, 2; frobnicate.b32 v0, t;", "`frobnicate.b32` is not known", None),
        ("shl.b32 x, t, 2; call elsewhere, ();", "not in this PTX", Some("-rdc")),
        ("shl.b32 x, t, 2; st.shared::cluster.b32 [a], t;", "another block", None),
        ("shl.b32 x, t, 2; st.async.shared.b32 [a], t, [a];", "not been measured", None),
        ("shl.b32 x, t, 2; atom.shared.cas.b32 v0, [a], t, t;", "not been measured", None),
        ("shl.b32 x, t, 2; red.shared.max.u32 [a], t;", "update one word", None),
        ("mul.lo.s32 x, t, 6;", "not a multiple", None),
    ];
    for (start, why, help) in cases {
        let body = format!("{start} {LOAD}");
        let site = &sites(&body, "")[0];
        assert_eq!(
            (&site["verdict"], site["wavefronts"].is_null()),
            (&"unknown".into(), true),
            "{body}"
        );
        assert!(site["why"].as_str().unwrap().contains(why), "{site}");
        assert!(help.is_none_or(|help| site["help"].as_str().unwrap().contains(help)), "{site}");
        let denied = audit(&kernel(&body), "--deny");
        assert!(
            denied.status == 1 && denied.stdout.starts_with("cannot tell at 1 of"),
            "{denied:#?}"
        );
    }
}

#[test]
fn a_conflict_that_only_late_rounds_have_is_not_missed() {
    let body = "mov.u32 v0, 0; top: shr.u32 x, v0, 5; mul.lo.s32 x, x, t; mad.lo.s32 x, x, 128, a;
        ld.volatile.shared.b32 x, [x]; add.s32 v0, v0, 1; setp.lt.s32 p, v0, n; @p bra top;";
    assert_eq!(sites(body, "")[0]["verdict"], "unknown");
    assert_eq!(sites(body, "--param 1=32")[0]["conflicts"], 0);
    assert_eq!(sites(body, "--param 1=34")[0]["conflicts"], 62);
}

#[test]
fn lanes_that_leave_a_loop_in_different_rounds_share_no_term() {
    // The way out that lanes decide one by one opens only after the loop has been widened.
    let body = "mad.wide.u32 d, t, 4, g; ld.global.b32 v1, [d]; shl.b32 x, t, 2; mov.u32 v0, 0;
        top: add.s32 x, x, 4; add.s32 v0, v0, 1; setp.eq.s32 p, v0, n; @p bra other;
        setp.lt.s32 p, v0, 9; @p bra top; setp.lt.s32 p, v0, v1; @p bra top;
        add.s32 a, a, x; ld.volatile.shared.b32 x, [a]; other:";
    assert_eq!(sites(body, "")[0]["verdict"], "unknown");
}

#[test]
fn what_is_done_while_a_barrier_is_not_ready_is_audited_too() {
    let body = "mbarrier.test_wait.parity.shared.b64 p, [a], 0; @p bra ready;
        mad.lo.s32 x, t, 128, a; st.shared.b32 [x], t; ready:\nst.shared.b32 [a+8], t;";
    let found = sites(body, "");
    assert_eq!((&found[0]["worst_ways"], &found[1]["wavefronts"]), (&32.into(), &1.into()));
}

#[test]
fn a_pointer_to_shared_memory_is_followed_through_memory() {
    let read = "ld.global.u64 d, [g]; mad.wide.u32 d, t, 128, d; ld.volatile.b32 x, [d];";
    assert!(sites(read, "").is_empty());
    let left = "cvt.u64.u32 d, a; cvta.shared.u64 d, d; st.global.u64 [g], d;";
    let site = &sites(&format!("{read} {left}"), "")[0];
    assert_eq!((&site["worst_ways"], &site["certain"]), (&32.into(), &false.into()));
}

#[test]
fn a_table_counts_only_if_nothing_else_may_write_it() {
    let table = |more: &str| {
        let body = format!(
            "shl.b32 v0, t, 2; add.s32 v1, a, v0; st.shared.b32 [v1], v0; {more} bar.sync 0;
             ld.shared.b32 x, [v1];\n{LOAD}"
        );
        audit(&kernel(&body), "--deny").status
    };
    assert_eq!(table(""), 0);
    assert_eq!(table("st.volatile.shared.b32 [a+8], 0;"), 1);
    assert_eq!(table("add.s32 v2, a, n; st.volatile.shared.b32 [v2], 0;"), 1);
    assert_eq!(table("cp.async.ca.shared.global [v1], [g], 4;"), 1);
    let over_a_word =
        "st.shared.b32 [a+4], 0; .reg .v2 .b32 q; mov.b32 q.y, n; st.shared.v2.b32 [a], q;";
    let body =
        format!("{over_a_word} bar.sync 0; ld.shared.b32 x, [a+4]; mul.lo.s32 x, x, t;\n{LOAD}");
    assert_eq!(sites(&body, "")[0]["verdict"], "unknown");
}

#[test]
fn counts_are_summed_over_the_grid_and_given_only_where_they_are_decided() {
    let body = "mov.u32 x, %ctaid.x; mad.lo.s32 x, x, 32, t; setp.ge.s32 p, x, n; @p ret;
        mad.lo.s32 a, t, 128, a; st.shared.b32 [a], t;";
    let open = &sites(body, "")[0];
    assert_eq!((&open["worst_ways"], &open["certain"]), (&32.into(), &false.into()));
    assert_eq!(open["help"], "pass --param 1=VALUE --grid X[,Y[,Z]]");
    assert_eq!(sites(body, "--grid 3,2 --param 1=70")[0]["wavefronts"], 2 * 70);
    assert!(sites(body, "--grid 2000000000 --param 1=70")[0]["wavefronts"].is_null());
    assert_eq!(sites("st.shared.b32 [a], t;", "--grid 2000000000")[0]["wavefronts"], 2_000_000_000);
}

#[test]
fn the_shape_of_a_cluster_matters_only_if_it_changes_the_counts() {
    let strided = |how: &str| {
        let body = format!("mov.u32 x, %cluster_ctarank; {how} mul.lo.s32 x, x, t; {LOAD}");
        sites(&body, "--grid 2")[0]["wavefronts"].as_i64()
    };
    assert_eq!(strided("mad.lo.s32 x, x, 8, 4;"), Some(2));
    assert_eq!(strided("mad.lo.s32 x, x, 4, 4;"), None);
    let after_a_wait = "mov.u32 x, %cluster_ctarank; setp.gt.u32 p, x, 7; @p bra end;
        mbarrier.test_wait.parity.shared.b64 p, [a], 0; @p bra on; nanosleep.u32 9;
        on: st.shared.b32 [a+8], t; end:";
    assert_eq!(sites(after_a_wait, "--grid 2")[0]["wavefronts"], 2);
}

#[test]
fn a_misaligned_access_is_a_fault() {
    let report = audit(&kernel("st.shared.b32 [a+2], t;"), "--json").json();
    assert_eq!(report["kernels"][0]["faults"][0]["kind"], "misaligned");
    assert_eq!(report["ok"], false);
}

#[test]
fn loops_that_nest_too_deep_are_not_followed() {
    let nested = |depth: usize| {
        let tops = (0..depth).map(|level| format!("top{level}: add.s32 x, t, 1;\n"));
        let ends = (0..depth).rev().map(|level| format!("@p bra top{level};\n"));
        let loops: String = tops.chain(ends).collect();
        sites(&format!("mov.pred p, 0; st.shared.b32 [a], t; {loops}"), "")[0]["verdict"].clone()
    };
    assert_eq!([nested(64), nested(65)], ["conflict-free", "unknown"]);
}

#[test]
fn a_pointer_is_followed_through_memory_in_pieces() {
    let halves = "mov.b64 {v0, v1}, d; st.global.v2.b32 [g], {v0, v1}; ld.global.u64 d, [g];";
    let bytes = (0..8).map(|it| format!("st.global.u8 [g+{it}], d; shr.u64 d, d, 8;")).chain(
        (0..8).map(|it| format!("ld.global.u8 e, [g+{it}]; bfi.b64 d, e, d, {}, 8;", 8 * it)),
    );
    for trip in [halves.to_owned(), bytes.collect()] {
        let body = format!(
            ".reg .b64 e, f; cvt.u64.u32 d, a; cvta.shared.u64 d, d; {}
             mad.wide.u32 f, t, 128, d; ld.volatile.b32 x, [f];",
            trip.replacen("ld.", "mov.u64 d, 0; ld.", 1)
        );
        let site = &sites(&body, "")[0];
        assert_eq!((&site["worst_ways"], &site["certain"]), (&32.into(), &false.into()), "{body}");
    }
}

#[test]
fn a_verdict_names_the_initialisers_that_it_trusts() {
    let ptx = kernel(&format!("ld.const.u32 x, [pitch]; mul.lo.s32 x, x, t; {LOAD}"))
        .replace(".entry", ".const .u32 pitch = 4; .const .u32 unread = 8;\n.entry");
    let report = audit(&ptx, "--json").json();
    assert_eq!(
        report["verdict"],
        "conflict-free at 1 site: 1 wavefront, if the host does not overwrite `pitch`"
    );
    assert_eq!(report["kernels"][0]["assumed_constants"], serde_json::json!(["pitch"]));
}

#[test]
fn a_pointer_stays_one_through_what_is_not_computed() {
    for step in
        ["add.cc.u32 x, n, n; addc.u64 d, d, 0;", "add.sat.s32 x, n, n; mad.wide.u32 d, x, 4, d;"]
    {
        let body = format!(
            "cvt.u64.u32 d, a; cvta.shared.u64 d, d; {step} mad.wide.u32 d, t, 128, d; st.b32 [d], t;"
        );
        assert_eq!(audit(&kernel(&body), "--deny").status, 1, "{step}");
    }
}

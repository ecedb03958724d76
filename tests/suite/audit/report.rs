//! The report: its counts, lines, fixes and pictures, and its use in a build.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::Value;

use super::{audit, kernel, sites};
use crate::counts;
use crate::support::{command, run};

const TRANSPOSE: [&str; 3] = ["examples/kernels/transpose.ptx", "--block", "32,8"];

#[test]
fn the_examples_have_the_counts_of_nsight_compute() {
    let with_ptx =
        counts::all().filter(|it| it.file.starts_with("examples") && !it.flags.contains("-D"));
    let checked =
        with_ptx.inspect(|it| it.assert_holds_for(&it.file.replace(".cu", ".ptx"))).count();
    assert_eq!(checked, 5);
}

#[test]
fn the_text_goes_from_the_verdict_to_the_worst_heatmap() {
    insta::assert_snapshot!(
        run(&["audit", "examples/kernels/fragments.ptx", "--block", "128"]).output()
    );
}

#[test]
fn a_site_is_named_by_the_users_own_line() {
    let place = |locations: &str| {
        let files = ".file 1 \"/src/mine.cuh\" .file 2 \"/x/include/cute/copy.hpp\" .file 3 \"/src/launch.cu\"
            .file 4 \"/env/triton/language/standard.py\" .file 5 \"/src/caf\\303\\251.py\"";
        let report =
            audit(&(kernel(&format!("{locations}\nst.shared.b32 [a], t;")) + files), "--json")
                .json();
        let site = &report["kernels"][0]["sites"][0];
        (
            format!("{}:{}", site["place"]["file"].as_str().unwrap(), site["place"]["line"]),
            site["frames"].as_array().unwrap().len(),
        )
    };
    let inlined = ".loc 3 7 1\n.loc 1 20 3, function_name f, inlined_at 3 7 1\n.loc 2 59 5, function_name f, inlined_at 1 20 3";
    assert_eq!(place(inlined), ("/src/mine.cuh:20".into(), 3));
    assert_eq!(
        place(".loc 4 191 40 // standard.py:191:40 @[ café.py:30:29 ]"),
        ("/src/café.py:30".into(), 2)
    );
    assert_eq!(place(""), ("<stdin>:9".into(), 0));
    assert!(
        audit(&kernel("st.shared.b32 [a], t;"), "").output().contains("compile with -lineinfo")
    );
}

/// A store of rows and a load of columns of 32x32 words at byte `start`, each through `index`.
fn transposed(start: usize, index: &str) -> String {
    let access = |line: usize, [of_lane, of_round]: [usize; 2], access: &str| {
        let round = |round| {
            format!(
                "mad.lo.s32 x, t, {of_lane}, {}; {index} mad.lo.s32 x, x, 4, a; {access}\n",
                round * of_round
            )
        };
        format!(".loc 1 {} 0\n{}", start + line, (0..32).map(round).collect::<String>())
    };
    access(1, [1, 32], &format!("st.shared.b32 [x+{start}], t;"))
        + &access(2, [32, 1], &format!("ld.volatile.shared.b32 x, [x+{start}];"))
}

fn fixes(ptx: &str) -> Value {
    audit(&format!("{ptx}.file 1 \"k.cu\""), "--json").json()["kernels"][0]["fixes"].clone()
}

#[test]
fn a_fix_leaves_what_it_says() {
    let fix = &fixes(&kernel(&transposed(0, "")))[0]["swizzle"];
    assert_eq!(fix["index"], "i ^ ((i >> 5) & 31)");
    assert_eq!(fix["cute"], "composition(Swizzle<5,0,5>{}, layout)");
    let fixed =
        sites(&transposed(0, "shr.u32 v0, x, 5; and.b32 v0, v0, 31; xor.b32 x, x, v0;"), "");
    for key in ["conflicts", "wavefronts"] {
        assert_eq!(fix[key], fixed.iter().map(|site| site[key].as_i64().unwrap()).sum::<i64>());
    }
    assert_eq!(fix["conflicts"], 0);
}

#[test]
fn each_tile_of_the_dynamic_array_gets_a_fix_of_its_own() {
    let pool = kernel(&(transposed(0, "") + &transposed(4112, ""))).replace("s[4096]", "s[]");
    let fixes = fixes(&pool);
    let parts: Vec<_> =
        fixes.as_array().unwrap().iter().map(|it| [&it["start"], &it["end"]]).collect();
    assert_eq!(parts, [[0, 4096], [4112, 8208]]);
    assert_eq!(fixes[1]["swizzle"]["index"], "i ^ ((i >> 5) & 31)");
}

#[test]
fn a_fix_keeps_a_written_vector_whole_even_if_ptxas_narrows_it() {
    let narrowed =
        "mad.lo.s32 a, t, 128, a; ld.shared.v4.b32 {v0, v1, v2, v3}, [a]; st.global.b32 [g], v2;";
    let fix = &fixes(&kernel(narrowed))[0]["swizzle"];
    assert_eq!((&fix["vector_bytes"], &fix["worst_ways"]), (&16.into(), &4.into()));
}

#[test]
fn a_fix_in_cute_takes_vectors_through_one_swizzle_in_the_layout_at_most() {
    // The three low bits of a lane go to these bits of the address, from 7 up and far apart.
    let fix = |bits: [u32; 3], access: &str| {
        let term = |(from, to): (usize, u32)| {
            format!("bfe.u32 x, t, {from}, 1; mad.lo.s32 a, x, {}, a;", 1 << to)
        };
        let address: String = bits.into_iter().enumerate().map(term).collect();
        let ptx = kernel(&format!("{address} {access}")).replace("s[4096]", "s[16384]");
        fixes(&ptx)[0]["swizzle"].clone()
    };
    let vector = "st.shared.v4.f32 [a], {t, t, t, t};";
    let two = fix([7, 8, 12], vector);
    let form = two["cute"].as_str().unwrap();
    assert!(form.starts_with("make_tensor(make_smem_ptr(buffer, Swizzle<"), "{two}");
    assert_eq!(form.matches("composition").count(), 1);
    assert!(two["alignment"].as_i64().unwrap() >= 512);
    let three = fix([7, 10, 13], vector);
    assert!(three["cute"].is_null() && three["conflicts"] == 0, "{three}");
    let scalar = fix([7, 8, 12], "st.shared.f32 [a], t;");
    assert!(scalar["cute"].as_str().unwrap().starts_with("composition("), "{scalar}");
}

#[test]
fn no_fix_is_offered_for_an_array_that_is_also_used_in_unknown_ways() {
    let cases = [
        ("cp.async.bulk.shared::cluster.global [a], [g], 64, [a+2048];", "TMA"),
        (
            "cvt.u64.u32 d, a; shr.u64 d, d, 4; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {v0, v1, v2, v3}, d, d, 1, 1, 1, 0, 0;",
            "tensor cores",
        ),
        ("mad.lo.s32 x, t, n, a; st.shared.b32 [x], t;", "parameter 1"),
    ];
    for (more, why) in cases {
        let fix = &fixes(&kernel(&(transposed(0, "") + more)))[0];
        assert!(fix["swizzle"].is_null() && fix["why"].as_str().unwrap().contains(why), "{fix}");
    }
    let elsewhere = ".shared .b8 other[64]; cp.async.bulk.global.shared::cta [g], [other], 64;";
    assert!(fixes(&kernel(&(transposed(0, "") + elsewhere)))[0]["why"].is_null());
}

#[test]
fn a_baseline_fails_only_what_became_worse_wherever_its_lines_are() {
    let folder = tempfile::tempdir().unwrap();
    let [source, ptx, saved] = ["k.cu", "k.ptx", "saved.json"].map(|name| folder.path().join(name));
    // Each line of the source is a store with a stride of its own.
    let write = |lines: &[(&str, i64)]| {
        let store = |(line, (_, stride)): (usize, &(&str, i64))| {
            format!(
                ".loc 1 {line} 0\nmad.lo.s32 x, t, {}, a; st.volatile.shared.b32 [x], t;\n",
                4 * stride
            )
        };
        fs::write(&source, lines.iter().map(|line| line.0).collect::<Vec<_>>().join("\n")).unwrap();
        fs::write(
            &ptx,
            kernel(&(1..).zip(lines).map(store).collect::<String>()) + ".file 1 \"k.cu\"",
        )
        .unwrap();
    };
    let [ptx_name, saved_name] = [&ptx, &saved].map(|path| path.to_str().unwrap());
    write(&[("first", 4), ("second", 1)]);
    fs::write(&saved, run(&["audit", ptx_name, "--json"]).output()).unwrap();
    let cases: [(&[(&str, i64)], i32); 7] = [
        (&[("first", 4), ("second", 1)], 0),
        (&[("new", 1), ("second", 1), ("first", 4)], 0),
        (&[("first", 2), ("second", 1)], 0),
        (&[("renamed", 4), ("second", 1)], 0),
        (&[("first", 8), ("second", 1)], 1),
        (&[("first", 1), ("second", 4)], 1),
        (&[("first", 4), ("second", 1), ("new", 2)], 1),
    ];
    for (lines, status) in cases {
        write(lines);
        let held = run(&["audit", ptx_name, "--baseline", saved_name]);
        let start =
            ["no worse than the baseline", "worse than the baseline at 1 site"][status as usize];
        assert!(held.status == status && held.stdout.starts_with(start), "{lines:?}: {held:#?}");
    }
    assert!(
        run(&["audit", ptx_name, "--baseline", ptx_name]).error().contains("not a saved audit")
    );
}

#[test]
fn watching_audits_again_on_each_save_and_outlives_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("k.ptx");
    let save = |body: &str| {
        fs::write(folder.path().join("new"), kernel(body)).unwrap();
        fs::rename(folder.path().join("new"), &path).unwrap();
    };
    save("st.shared.b32 [a], t;");
    let mut watcher = command();
    watcher
        .args(["audit", "--watch", "--json"])
        .arg(&path)
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut watcher = watcher.spawn().unwrap();
    let mut lines = BufReader::new(watcher.stdout.take().unwrap()).lines();
    let mut next = || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap();
    let first = next();
    save("half saved");
    let second = next();
    save("mad.lo.s32 a, t, 8, a; st.shared.b32 [a], t;");
    let third = next();
    watcher.kill().and_then(|()| watcher.wait()).unwrap();
    assert_eq!(
        (&first["ok"], second["error"].is_object(), &third["ok"]),
        (&true.into(), true, &false.into())
    );
}

#[test]
fn a_site_is_drawn_in_each_format_and_no_picture_replaces_its_input() {
    let draw =
        |format: &str, more: &[&str]| run(&[&[format, "--audit"], &TRANSPOSE[..], more].concat());
    for format in ["print", "svg", "latex"] {
        assert!(draw(format, &[]).output().contains("collide"), "{format}");
        assert!(!draw(format, &["--site", "2"]).output().contains("collide"), "{format}");
    }
    assert!(draw("svg", &["--site", "3"]).error().contains("the audit has 2"));
    assert!(run(&["svg", "4:1", "--block", "32"]).error().contains("cannot be used with"));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("k.ptx");
    fs::write(&path, kernel("st.shared.b32 [a], t;")).unwrap();
    let [folder, path] = [folder.path(), &path].map(|it| it.to_str().unwrap());
    assert!(run(&["svg", "--audit", folder, "-o", path]).error().contains("it is an input"));
}

#[test]
fn names_from_the_ptx_stay_text() {
    let body = ".loc 1 1 0\nmad.lo.s32 a, t, 8, a; st.shared.b32 [a], t;";
    let ptx = kernel(body) + ".file 1 \"<a>&\\033[2J\\012b_.cu\"";
    let text = audit(&ptx, "").output();
    assert!(text.contains("<a>&\u{fffd}[2J b_.cu:1: st") && !text.contains('\u{1b}'), "{text}");
    let svg = crate::support::run_with_input(&["svg", "--audit", "-"], ptx.as_bytes()).output();
    assert!(
        svg.contains("&lt;a&gt;&amp;") && svg.contains("b_.cu") && !svg.contains('\u{1b}'),
        "{svg}"
    );
}

#[test]
fn a_baseline_covers_only_its_own_launch_and_what_was_known() {
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("saved.json");
    let looped = |rounds: &str, next: &str| {
        kernel(&format!(
            "mov.u32 v0, 0; mad.lo.s32 x, t, 8, a; top: st.volatile.shared.b32 [x], t; {next}
             add.s32 v0, v0, 1; setp.lt.s32 p, v0, {rounds}; @p bra top;"
        ))
        .replace(".reqntid 32", "")
    };
    let held = |old: &str, new: &str, flags: &str| {
        fs::write(&saved, audit(old, "--block 32 --json").output()).unwrap();
        audit(new, &format!("{flags} --baseline {}", saved.display()))
    };
    let gather = "mad.wide.u32 d, t, 4, g; ld.global.b32 x, [d];";
    let ever_less_known = [looped("2", ""), looped("n", ""), looped("n", gather)];
    for (before, old) in ever_less_known.iter().enumerate() {
        for (after, new) in ever_less_known.iter().enumerate() {
            assert_eq!(
                held(old, new, "--block 32").status,
                i32::from(after > before),
                "{old}{new}"
            );
        }
    }
    for flags in ["--block 8", "--block 32 --grid 2", "--block 32 --param 1=2"] {
        let error = held(&ever_less_known[0], &ever_less_known[0], flags).error();
        assert!(error.contains("with block 32 and no grid, but"), "{error}");
    }
    let certain = looped("n", "");
    let possible = certain.replace("top:", "setp.eq.s32 p, n, 0; @p ret; top:");
    assert_eq!(held(&possible, &certain, "--block 32").status, 1);
    assert_eq!(held(&certain, &possible, "--block 32").status, 0);
    assert!(held(&certain, &certain, "--block 32 --deny").error().contains("cannot be used with"));
}

#[test]
fn a_baseline_accepts_unknown_addresses_until_their_line_is_edited() {
    let folder = tempfile::tempdir().unwrap();
    let [source, ptx, saved] = ["k.cu", "k.ptx", "saved.json"]
        .map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    let body = ".loc 1 1 0\nmad.lo.s32 a, t, n, a; st.shared.b32 [a], t;";
    fs::write(&ptx, kernel(body) + ".file 1 \"k.cu\"").unwrap();
    fs::write(&source, "s[t * n] = t;").unwrap();
    fs::write(&saved, run(&["audit", &ptx, "--json"]).output()).unwrap();
    assert_eq!(run(&["audit", &ptx, "--baseline", &saved]).status, 0);
    fs::write(&source, "s[t * n * 32] = t;").unwrap();
    assert_eq!(run(&["audit", &ptx, "--baseline", &saved]).status, 1);

    fs::write(&saved, run(&["audit", &ptx, "--json", "--param", "1=8"]).output()).unwrap();
    let held = |value: &str| run(&["audit", &ptx, "--baseline", &saved, "--param", value]);
    assert_eq!(held("1=0x8").status, 0);
    assert!(held("1=4").error().contains("--param 1=hex:08000000"));
}

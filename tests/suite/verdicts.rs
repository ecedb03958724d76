//! One verdict, whichever command gives it, and on a tile wherever it lies.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{run, run_with_input, seeded};

/// The flags that the explorer's line of accesses stands for.
fn flags(line: &str) -> Vec<&str> {
    let of_part = |part| match str::split_once(part, ' ') {
        Some(("read", access)) => vec!["--read", access],
        Some(("write", access)) => vec!["--write", access],
        _ if part == "predicated" => vec!["--predicated"],
        _ => vec!["--dtype", part],
    };
    line.split("; ").flat_map(of_part).collect()
}

fn ask(command: &str, tile: &str, line: &str) -> Value {
    run(&[&[command, tile, "--json"], &flags(line)[..]].concat()).json()
}

fn kinds(report: &Value) -> String {
    let faults = report["faults"].as_array().unwrap_or_else(|| panic!("{report}"));
    faults.iter().map(|it| it["kind"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

/// The explorer's tests read the same file.
#[test]
fn text_json_and_status_give_the_verdicts_of_the_table() {
    let rows: Vec<_> = include_str!("../inputs/verdicts.txt").lines().skip(2).collect();
    assert!(rows.len() > 30);
    for row in rows {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let [tile, line, arch, faults, headline] = cells[..] else { panic!("{row}") };
        let with = |command, more: &[&str]| {
            run(&[&[command, tile, "--arch", arch], &flags(line)[..], more].concat())
        };
        let (is_ok, report) =
            (headline.starts_with("conflict-free"), with("banks", &["--json"]).json());
        assert!(with("banks", &[]).output().starts_with(headline), "{row}\n{report}");
        assert_eq!((kinds(&report).as_str(), &report["ok"]), (faults, &json!(is_ok)), "{row}");
        assert_eq!(with("banks", &["--deny"]).status, i32::from(!is_ok), "{row}");
        // A conflict is no wrong copy, but every fault is.
        assert_eq!(
            with("verify", &[]).status == 0,
            faults.is_empty() && !row.contains("(2,64)"),
            "{row}"
        );
    }
}

#[test]
fn sectors_and_solve_deny_what_is_not_ok() {
    for (command, tile, line, status) in [
        ("sectors", "(32,32):(32,1)", "f32; read rows", 0),
        ("sectors", "(32,32):(32,1)", "f32; read columns", 1),
        ("sectors", "(32,32):(32,1)", "f32; read rows:32", 1),
        ("sectors", "(2,64):(32,1)", "f32; write rows", 1),
        ("sectors", "(512,512):(512,1)", "f32; read rows:16", 0),
        ("solve", "(32,32):(32,1)", "f32; write rows; read columns", 0),
        ("solve", "(32,32):(32,1)", "f32; write rows:16; read columns", 1),
        ("solve", "(24,32):(32,1)", "f32; write threads:(16,32):(32,1)", 1),
        ("solve", "static_assert(false); 32:1", "f32; read rows", 1),
    ] {
        let denied = run(&[&[command, tile, "--deny", "--json"], &flags(line)[..]].concat());
        assert_eq!(
            (denied.status, &denied.json()["ok"]),
            (status, &json!(status == 0)),
            "{tile} {line}"
        );
    }
}

#[test]
fn a_pasted_address_moves_the_sectors_and_the_banks() {
    let sectors = |address| {
        ask("sectors", &format!("gmem_ptr[32b]({address}) o (32,32):(32,1)"), "read rows")
    };
    let counts = ["0x7f0000000000", "0x7f0000000004", "0x7f0000000020", "(nil)"].map(sectors);
    let counts = counts.map(|it| json!([it["sectors"], it["lines"], it["assumed_alignment"]]));
    assert_eq!(
        json!(counts),
        json!([[128, 32, null], [160, 64, null], [128, 64, null], [128, 32, 128]])
    );
    // Offsets 0 and 63 are in the words 0 and 31, or two bytes on in 0 and 32.
    let ways = |address| {
        ask("banks", &format!("smem_ptr[16b]({address}) o 2:63"), "read rows")["worst_ways"].clone()
    };
    assert_eq!(json!(["0x400", "0x402"].map(ways)), json!([1, 2]));
    let drawn = run(&["print", "smem_ptr[32b](0x47c) o (1,2):(0,1)", "--show", "bank"]).output();
    assert!(drawn.contains("31  0"), "{drawn}");
}

#[test]
fn what_a_place_misaligns_is_refused_by_every_command() {
    for tile in [
        "smem_ptr[16b](0x7f0000000408) o (8,64):(64,1)",
        "tensor<ptr<f16, smem, align<8>> o (8,64):(64,1)>",
        "!cute.memref<f16, smem, align<2>, \"(8,64):(64,1)\">",
        "recast<float>(make_tensor(make_smem_ptr<half_t>(nullptr) + 1, (_8,_64):(_64,_1)))",
    ] {
        for command in ["banks", "sectors", "solve", "verify"] {
            assert_eq!(
                ask(command, tile, "read rows:16")["error"]["kind"],
                "misaligned",
                "{command} {tile}"
            );
        }
        run(&["svg", tile, "--read", "rows:16"]).error();
    }
}

#[test]
fn an_alignment_limits_vectors_and_may_vouch_for_the_verdict() {
    let tile = |bytes: i64| format!("tensor<ptr<f16, smem, align<{bytes}>> o (32,8):(8,1)>");
    for (bytes, width, assumed) in [(2, 2, json!(4)), (8, 8, json!(null)), (1024, 16, json!(null))]
    {
        let report = ask("banks", &tile(bytes), "read (32,8):(1,32)");
        assert_eq!(
            (&report["accesses"][0]["width"], &report["assumed_alignment"]),
            (&json!(width), &assumed)
        );
        assert_eq!(run(&["info", &tile(bytes), "--json"]).json()["widest_vector"], width / 2);
    }
    let line = run(&["sectors", &tile(16), "--read", "rows:16"]).output();
    assert!(
        line.lines().next().unwrap().ends_with("128-byte alignment, where the pointer promises 16")
    );
}

const HALVES: &str = "auto t = make_tensor(make_smem_ptr<half_t>(nullptr), GMMA::Layout_K_SW128_Atom<half_t>{});
    auto a = local_tile(t, Shape<_4,_64>{}, make_coord(0,0)); auto b = local_tile(t, Shape<_4,_64>{}, make_coord(1,0));";

#[test]
fn equal_and_info_count_a_slices_offset() {
    let compared = |left: &str, right| run(&["equal", left, right, "--json"]).json();
    let halves = compared(&format!("{HALVES} a"), "b");
    assert_eq!(
        (&halves["difference"]["offsets"], &halves["shift"]),
        (&json!([0, 288]), &json!(null))
    );
    assert_eq!(compared(&format!("{HALVES} b"), "Sw<3,3,3> o 256 o (4,64):(64,1)")["equal"], true);
    assert_eq!(compared(&format!("{HALVES} a.layout()"), "b.layout()")["equal"], true);
    assert_eq!(compared("smem_ptr[16b](0x400) o 8:1", "smem_ptr[16b](0x800) o 8:1")["shift"], 512);
    assert_eq!(compared("smem_ptr[16b](0x400) o 8:1", "8:1")["equal"], true);
    run(&["equal", "smem_ptr[16b](0x400) o 8:1", "smem_ptr[32b](0x400) o 8:1"]).error();
    let facts = run(&["info", &format!("{HALVES} b"), "--json"]).json();
    assert_eq!(
        json!([facts["min_offset"], facts["max_offset"], facts["bit_columns"]]),
        json!([256, 511, null])
    );
}

#[test]
fn a_view_lies_at_the_tiles_pointer_unless_it_has_its_own() {
    let setup = "auto k = make_tensor(make_smem_ptr<float>(nullptr), (_32,_32):(_32,_1));
        auto v = make_tensor(k.data() + 1024, k.layout()); v";
    for (view, faults) in [
        ("(_32,_32):(_1,_32)", ""),
        ("make_tensor(v.data(), (_32,_32):(_1,_32))", ""),
        ("make_tensor(k.data(), (_32,_32):(_1,_32))", "view"),
    ] {
        let report = ask("banks", setup, &format!("read columns via {view}"));
        assert_eq!((kinds(&report).as_str(), &report["conflicts"]), (faults, &json!(0)), "{view}");
    }
}

#[test]
fn a_views_own_place_is_used_or_refused() {
    let through =
        |tile, view: &str| ask("banks", tile, &format!("f32; read rows:16 via {view} o 128:1>"));
    assert_eq!(through("128:1", "tensor<ptr<f32, smem, align<4>>")["error"]["kind"], "misaligned");
    assert_eq!(
        through("128:1", "tensor<ptr<f32, smem, align<16>>")["assumed_alignment"],
        json!(null)
    );
    let pasted = |tile| ask("banks", tile, "f32; read rows via smem_ptr[32b](0x404) o 32:1");
    assert!(pasted("128:1")["error"]["message"].as_str().unwrap().contains("the tile has none"));
    assert_eq!(
        pasted("smem_ptr[32b](0x400) o 128:1")["accesses"][0]["warp0"][0]["addresses"][0],
        4
    );
    let both =
        ["verify", "8:1", "--dtype", "f32", "--read", "rows via 8:1", "--read-layout", "8:2"];
    assert!(run(&both).error().contains("--read-layout"));
}

#[test]
fn threads_that_cute_would_misplace_are_refused_and_never_solved_for() {
    for (tile, threads) in [
        ("Sw<3,0,5> o (_32,_24):(_24,_1)", "(_32,_1):(_1,_0)"),
        ("((3,32),_8):((9,36),_1)", "(_2,_8):(_8,_1)"),
    ] {
        let report = ask("banks", tile, &format!("f32; read threads:{threads}"));
        assert!(
            report["error"]["message"]
                .as_str()
                .unwrap()
                .contains("partition of this layout is wrong")
        );
    }
    let solved =
        ask("solve", "(_32,_24):(_24,_1)", "f32; write rows; read threads:(_32,_1):(_1,_0)");
    let forms = solved["source"].as_array().unwrap();
    assert_eq!(json!([solved["ok"], forms.len(), forms[0]["unit"]]), json!([true, 1, "bytes"]));
}

#[test]
fn verify_says_only_what_it_checked() {
    let partial = [
        "verify",
        "(8,8):(8,1)",
        "--dtype",
        "f32",
        "--read",
        "(4,2):(1,4)",
        "--read-layout",
        "(8,8):(8,2)",
    ];
    let outcome = run(&partial);
    assert!(outcome.stderr.contains("threads:"), "{outcome:?}");
    assert!(outcome.output().starts_with("ok: only 8 of 64 elements are read"));
    assert_eq!(run(&[&partial[..], &["--json"]].concat()).json()["elements_read"], 8);
    let pairs = run(&["verify", "(8,64):(64,1)", "--dtype", "e4m3", "--read", "ldmatrix.trans"]);
    assert!(
        pairs.stderr.contains("pairs")
            && pairs.output().lines().next().unwrap().contains("pairs of 8-bit")
    );
}

#[test]
fn verify_fails_a_view_that_lacks_the_swizzle_on_either_side() {
    let tile = "Sw<3,3,3> o (32,64):(64,1)";
    for verb in ["read ldmatrix.trans", "write stmatrix", "write tma"] {
        let wrong = |view| {
            ask("verify", tile, &format!("f16; {verb} via {view}(64,32):(1,64)"))["mismatches"]
                .clone()
        };
        // One row in eight is where it would be with no swizzle.
        assert_eq!(json!(["Sw<3,3,3> o ", ""].map(wrong)), json!([0, 2048 / 8 * 7]), "{verb}");
    }
}

#[test]
fn verify_waits_for_a_piped_tile_however_slowly_it_comes() {
    use std::io::Write;
    let mut command = crate::support::command();
    let piped = std::process::Stdio::piped;
    let mut child = command.arg("verify").stdin(piped()).stdout(piped()).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(1500));
    child.stdin.take().unwrap().write_all(b"smem_ptr[32b](0x400) o (2,4):(3,1)").unwrap();
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(1));
    let suite = run_with_input(&["verify", "--suite"], b"no tile at all");
    assert!(suite.stderr.is_empty() && suite.output().contains("built-in copies pass"));
}

#[test]
fn a_refusal_is_one_json_object_with_its_kind_and_place() {
    for (args, kind, column) in [
        (&["eval", "size(nothing)"][..], "unknown_name", json!(6)),
        (&["explain", "size(nothing)"], "unknown_name", json!(6)),
        (&["eval", "(4,"], "syntax", json!(1)),
        (&["info", "(4,6):(6,1) o 3:6"], "refused", json!(1)),
        (&["banks", "8:2", "--dtype", "f32", "--read", "rows:16"], "access", json!(1)),
        (&["banks", "8:1", "--dtype", "int4"], "input", json!(null)),
        (&["eval", "-f", "no such file"], "file", json!(null)),
        (&["eval", "--no-such-flag"], "usage", json!(null)),
    ] {
        let refused = run(&[args, &["--json"]].concat());
        assert_eq!((refused.status, refused.stdout.lines().count()), (2, 1), "{refused:?}");
        let (said, error) = (refused.stderr.clone(), refused.json()["error"].clone());
        assert_eq!(
            (&error["kind"], &error["place"]["column"]),
            (&json!(kind), &column),
            "{args:?}"
        );
        assert!(said.contains(error["message"].as_str().unwrap()), "{said}");
    }
}

#[test]
fn a_type_with_two_readings_is_refused_and_both_are_named() {
    for (name, narrow, vector) in [("int4", "int4b_t", "b128"), ("uint2", "uint2b_t", "b64")] {
        let error = run(&["info", "8:1", "--dtype", name]).error();
        assert!(error.contains(narrow) && error.contains(vector), "{error}");
        [narrow, vector].iter().for_each(|it| drop(run(&["info", "8:1", "--dtype", it]).output()));
    }
    assert_eq!(run(&["eval", "sizeof(int4)"]).output(), "16\n");
}

#[test]
fn the_solver_says_what_its_fix_needs() {
    let text = |tile, line| run(&[&["solve", tile], &flags(line)[..]].concat()).output();
    let staged = text("Sw<1,3,3> o 4096 o (64,64):(64,1)", "f16; read ldmatrix");
    assert!(
        staged.starts_with("conflict-free with Sw<3,3,3> o 4096 o")
            && staged.contains("whole buffer")
    );
    let padded = staged.lines().find(|line| line.contains("(72,1)")).unwrap();
    assert!(padded.ends_with("(move what follows it)"), "{padded}");
    let gapped = text("(32,16):(32,1)", "f32; read columns");
    assert!(
        gapped.contains("allocate 4096 bytes") && gapped.contains("256 of 512 elements move"),
        "{gapped}"
    );
    assert!(!text("(32,32):(32,1)", "f32; read columns").contains("whole buffer"));
    assert!(
        text("(8,128):(128,1)", "f32; write ((2,128),4):((4,8),1)").contains("(8,128):(132,1)")
    );
    assert!(text("(32,32):(34,1)", "f32; write rows; read columns").contains("(32,32):(33,1)"));
    // All of a block's shared memory leaves no room for a padding.
    let full = run(&[
        "solve",
        "(512,32):(32,1)",
        "--dtype",
        "f32",
        "--read",
        "columns",
        "--arch",
        "75",
        "--json",
    ]);
    assert!(full.json()["solutions"].as_array().unwrap().iter().all(|it| it["bytes"] == 65536));
}

proptest! {
    #![proptest_config(seeded(24))]

    /// Given back to `banks` with its views, an offer has the verdict that `solve` gave it.
    #[test]
    fn every_offer_is_what_banks_says_of_it(
        rows in prop::sample::select(vec![8, 9, 16, 24]),
        columns in prop::sample::select(vec![8, 24, 32]),
        start in prop::sample::select(vec![0, 32, 200, 1024]),
        address in prop::sample::select(vec!["(nil)", "0x400"]),
        write in prop::sample::select(vec!["rows", "rows:16"]),
    ) {
        let tile = format!("(smem_ptr[32b]({address}) + {start}) o ({rows},{columns}):({columns},1)");
        let line = |view: &str| format!("f32; write {write}; read rows via {view}");
        let solved = ask("solve", &tile, &line(&format!("({columns},{rows}):(1,{columns})")));
        let offers = solved["solutions"].as_array().unwrap();
        prop_assert_eq!(&solved["ok"], &offers[0]["ok"]);
        for offer in offers {
            let layout = offer["layout"].as_str().unwrap();
            let again = ask("banks", layout, &line(offer["views"][1].as_str().unwrap()));
            prop_assert_eq!([&again["ok"], &again["conflicts"]], [&offer["ok"], &offer["conflicts"]], "{}", offer);
            prop_assert!(["", "past_cosize"].contains(&kinds(&again).as_str()), "{again}");
            prop_assert!(offer["conflicts"] == 0 || offers[0]["conflicts"] != 0);
            prop_assert!(start == 0 || layout.contains(&start.to_string()), "{layout}");
        }
    }

    #[test]
    fn a_layout_of_threads_touches_what_local_partition_gives(
        threads in prop::sample::select(vec![
            "(4,8):(8,1)", "(8,4):(1,8)", "((2,2),8):((1,16),2)", "(16,4):(4,1)", "32:1", "(4,4):(8,1)",
        ]),
        tile in prop::sample::select(vec!["(32,16):(17,1)", "(32,8,2):(1,40,400)", "((8,4),(4,2)):((4,64),(1,32))"]),
        lane in 0..32_usize,
    ) {
        let report = ask("banks", tile, &format!("f32; read threads:{threads}"));
        let steps = report["accesses"][0]["warp0"].as_array().unwrap().iter();
        let ours: Vec<_> = steps.filter_map(|it| Some(it["addresses"][lane].as_i64()? / 4)).collect();
        let part = format!("local_partition(make_tensor(counting_iterator<int>(0), {tile}), {threads}, {lane})");
        let theirs = run(&["eval", &part, "--values", "--json", "--ints", "static"]).json();
        prop_assert_eq!(json!(ours), theirs["values"].clone());
    }

    #[test]
    fn the_widest_vector_is_the_widest_that_is_whole_and_aligned(
        modes in prop::collection::vec((1..5_i64, prop::sample::select(vec![0, 2, 4, 6, 8, 16, 32, -8])), 1..3),
        run_length in prop::sample::select(vec![2, 4, 8, 12]),
        swizzle in prop::sample::select(vec!["", "Sw<1,0,5> o ", "Sw<2,1,3> o ", "Sw<1,0,9> o ", "Sw<1,1,-3> o ", "Sw<1,2,3> o 2 o "]),
    ) {
        let (extents, strides): (Vec<_>, Vec<_>) = modes.iter().map(|(it, its)| (it.to_string(), its.to_string())).unzip();
        let layout = format!("{swizzle}(({run_length},{})):((1,{}))", extents.join(","), strides.join(","));
        prop_assume!(modes.iter().all(|&(_, stride)| stride != run_length));
        let offsets = crate::naive::offsets(&layout);
        let holds = |length: &usize| {
            run_length % *length as i64 == 0
                && offsets.chunks(*length).all(|it| it[0] % *length as i64 == 0 && it.windows(2).all(|pair| pair[0] + 1 == pair[1]))
        };
        let widest = [8, 4, 2, 1].into_iter().find(holds);
        prop_assert_eq!(&run(&["info", &layout, "--json"]).json()["widest_vector"], &json!(widest), "{}", layout);
    }
}

//! `banks`, `sectors`, `audit` and `explain` lead with the answer, and draw little.

use crate::support::run;

const HALVES: [&str; 3] = ["(64,64):(64,1)", "--dtype", "f16"];

fn banks(tile: &[&str], more: &[&str]) -> String {
    run(&[&["banks"], tile, more].concat()).output()
}

#[track_caller]
fn assert_fits_one_screen(text: &str) {
    let options = || textwrap::Options::new(80).subsequent_indent("     ");
    let rows: usize = text.lines().map(|line| textwrap::wrap(line, options()).len()).sum();
    assert!(rows < 24, "{rows} rows leave none for the prompt:\n{text}");
}

#[test]
fn the_worst_phase_is_drawn_once_on_one_screen() {
    let answers = [
        banks(&HALVES, &["--write", "rows:16", "--read", "ldmatrix", "--read", "rows"]),
        banks(&HALVES, &["--write", "rows:16", "--read", "ldmatrix", "--read", "columns"]),
        banks(&["(32,32):(2,64)", "--dtype", "f32"], &["--read", "columns"]),
        banks(&["float s[32][33]"], &["--read", "s[lane*j%32][lane%3] for j in 0..8"]),
        banks(
            &["Sw<3,4,3> o smem_ptr[16b](unset) o (64,64):(64,1)"],
            &["--write", "tma", "--read", "ldmatrix"],
        ),
        run(&["sectors", "(32,32):(1024,1)", "--dtype", "f32"]).output(),
    ];
    answers.iter().for_each(|answer| assert_fits_one_screen(answer));
    insta::assert_snapshot!(answers.join("\n"));
}

#[test]
fn the_phase_that_is_drawn_has_the_ways_of_the_verdict() {
    // The first access has more conflicts an instruction, and the second the worse phase.
    let reads = ["--read", "s[lane%2][lane/2*4%32]:16", "--read", "s[lane<3 ? lane : 0][0]"];
    let text = banks(&["float s[32][32]"], &reads);
    assert!(
        text.starts_with("3-way")
            && text.contains("access 2, warp 0, instruction 0, phase 0: 3-way"),
        "{text}"
    );
}

#[test]
fn phase_picks_another_and_draws_all_its_lanes() {
    // Lanes 0-7 are conflict-free, 8-15 collide in pairs, and the rest are off.
    let addresses = "0,16,32,48,64,80,96,112,0,128,16,144,32,160,48,176";
    let raw = ["--addresses", addresses, "--instruction", "st", "--width", "16"];
    assert!(banks(&raw, &[]).contains("phase 1: 2-way, unlike the other\n"));
    assert!(banks(&raw, &["--phase", "0"]).contains("phase 0: conflict-free, unlike the other\n"));
    assert!(banks(&raw, &["--phase", "3"]).contains("phase 3: no lane is active"));
    let drawn = run(&[&["print", "--phase", "1"], &raw[..]].concat()).output();
    assert!(drawn.contains("2-way conflict in phase 1") && !drawn.contains(" 112 "), "{drawn}");

    let whole = banks(&HALVES, &["--read", "columns", "--nth", "2", "--phase", "0"]);
    assert_eq!(whole.lines().filter(|line| line.contains(" X . ")).count(), 32, "{whole}");
}

#[test]
fn a_phase_that_does_not_exist_is_refused() {
    for (command, access, message) in [
        ("banks", "ldmatrix", "there is no phase 4: this ldmatrix.x4 has 4 phases"),
        ("print", "ldmatrix", "there is no phase 4"),
        ("banks", "tma", "which has no warps"),
        ("sectors", "rows:16", "--phase is for shared memory"),
    ] {
        let error =
            run(&[&[command, "--read", access, "--phase", "4"], &HALVES[..]].concat()).error();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_sample_of_lines_has_each_kind_of_line() {
    let read = "s[lane][0]:4";
    let text =
        run(&["sectors", "((16,2),1):((32,513),1)", "--dtype", "f32", "--read", read]).output();
    assert!(text.contains(" o X X") && text.contains(" X o X"), "{text}");
    assert!(text.contains("6 of its 32 lines are drawn"), "{text}");
}

#[test]
fn a_warp_that_is_switched_off_is_not_among_the_others() {
    // Of four warps, the first has four rows and the second has one.
    let tile = ["(5,8):(9,1)", "--dtype", "f32", "--read", "threads:(16,8):(8,1)", "--predicated"];
    let sectors = |more: &[&str]| run(&[&["sectors"], &tile[..], more].concat()).output();
    assert!(sectors(&[]).contains("5 sectors (ideal 4), unlike the other\n"));
    assert!(sectors(&["--warp", "3"]).contains("0 sectors (ideal 0)\n"));
    assert!(banks(&tile, &[]).contains("2-way, unlike the other\n"));
}

#[test]
fn an_audit_draws_one_phase_and_names_a_clean_file_briefly() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/kernels/staging.cu");
    let text = run(&["audit", "-f", file, "--in", "staging<64,2>"]).output();
    assert!(text.contains("phase 0: 2-way, like the other 3"), "{text}");
    assert_eq!(text.lines().filter(|line| line.contains("X X X X")).count(), 8, "{text}");
    let clean = run(&["audit", "-f", file, "--in", "staging<64,3>"]).output();
    assert!(clean.contains("Conflict-free: 3 sites, at staging.cu:20, 34, 35\n"), "{clean}");
}

#[test]
fn explain_gives_the_result_first_and_once() {
    let explained = [
        "logical_divide(24:1, 4:2)",
        "raked_product((2,2):(4,1), (2,3):(1,2))",
        "(6,2):(8,2) o (4,3):(3,1)",
        "right_inverse((_4,_2,_3):(_1,_8,32))",
        "left_inverse((4,2):(2,16))",
        "coalesce((2,1,6,3):(1,7,2,5))",
    ]
    .map(|expression| {
        let (text, value) =
            (run(&["explain", expression]).output(), run(&["eval", expression]).output());
        assert!(text.starts_with(&format!("result: {value}")), "{text}");
        assert!(!text.contains(&format!("= {value}")), "{text}");
        text
    });
    insta::assert_snapshot!(explained.join("\n"));
}

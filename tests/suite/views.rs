//! Memory order, accesses on their tile, several values in one picture, and legends.

use insta::assert_snapshot;
use proptest::prelude::*;

use crate::support::{run, seeded};

const COPY: &str = "make_tiled_copy(Copy_Atom<UniversalCopy<uint128_t>, half_t>{}, \
                    Layout<Shape<_16,_8>, Stride<_8,_1>>{}, Layout<Shape<_1,_8>>{})";
const MMA: &str = "make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{})";

fn print(args: &[&str]) -> String {
    run(&[&["print", "--style", "grid"], args].concat()).output()
}

fn svg(args: &[&str]) -> String {
    run(&[&["svg"], args].concat()).output()
}

/// What an SVG writes, apart from its tooltips.
fn texts(svg: &str) -> Vec<&str> {
    svg.lines().filter_map(|line| Some(line.strip_suffix("</text>")?.split_once('>')?.1)).collect()
}

fn width_pt(svg: &str) -> f64 {
    svg.split_once("width=\"").unwrap().1.split_once("pt").unwrap().0.parse().unwrap()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn memory_order_puts_each_coordinate_at_its_address(
        rows in 1..9_i64, columns in 1..20_i64, padding in 0..5_i64, bits in 0..3_i64,
        (dtype, bytes) in prop::sample::select(vec![("i8", 1), ("f16", 2), ("f32", 4), ("f64", 8)]),
    ) {
        let pitch = columns + padding;
        let tile = format!("Sw<{bits},1,2> o ({rows},{columns}):({pitch},1)");
        let text = print(&[&tile, "--dtype", dtype, "--view", "memory"]);
        let mut found = Vec::new();
        for line in text.lines().skip(3).filter(|line| line.contains('│')) {
            let mut words = line.split([' ', '│']).filter(|word| !word.is_empty());
            let start = words.next().unwrap().parse::<i64>().unwrap() / bytes;
            found.extend((start..).zip(words).filter(|it| it.1 != ".").map(|it| (it.0, it.1.to_owned())));
        }
        let mut expected = Vec::new();
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |it| (row, it))) {
            let plain = row * pitch + column;
            expected.push((plain ^ (plain >> 3 & ((1 << bits) - 1)) << 1, format!("{row},{column}")));
        }
        expected.sort();
        prop_assert_eq!(found, expected);
    }

    #[test]
    fn cells_collide_on_the_tile_exactly_when_banks_finds_conflicts(
        pitch in (4..20_i64).prop_map(|it| 8 * it),
        access in prop::sample::select(vec!["ldmatrix", "columns", "columns:8", "rows:16"]),
    ) {
        let args = [&format!("(32,32):({pitch},1)"), "--dtype", "f16", "--read", access];
        let report = run(&[&["banks", "--json"], &args[..]].concat()).json();
        for view in ["tile", "memory"] {
            let drawn = print(&[&args[..], &["--view", view]].concat());
            prop_assert_eq!(drawn.contains("! b"), report["ok"] == false, "{}", drawn);
        }
    }
}

#[test]
fn each_view_as_text() {
    let tile = ["(8,4):(24,1)", "--dtype", "f64", "--read", "columns"];
    let pictures = [
        print(&["(3,(2,2)):(7,(1,0))", "--dtype", "f64", "--view", "memory"]),
        print(&[&tile[..], &["--view", "tile"]].concat()),
        print(&[&tile[..], &["--view", "memory", "--phase", "1", "--cols", "..12"]].concat()),
        print(&["((2,2),(2,3)):((1,12),(2,4))"]),
        print(&["(2,3):(3,1)", "--view", "row"]),
        print(&["(2,2):(1,2)", "(2,2):(2,1)", "SM80_8x8x4_F64F64F64F64_TN{}"]),
        print(&["(4,4):(1,4)", "--highlight", "(1..3,0)", "--highlight", "(..1,2..)"]),
        print(&["SM80_8x8x4_F64F64F64F64_TN{}", "--operand", "b"]),
    ];
    assert_snapshot!(pictures.join("\n"));
}

#[test]
fn a_view_that_cannot_be_drawn_says_why() {
    let error = |args: &[&str]| run(&[&["print"], args].concat()).error();
    assert!(error(&["8:1", "--view", "memory"]).contains("--dtype"));
    assert!(error(&[MMA, "--view", "memory"]).contains("rearranges a layout"));
    assert!(error(&[COPY, "--operand", "A"]).contains("an MMA"));
    assert!(error(&["(4,4):(1,4)", "--highlight", "(2..2,_)"]).contains("is empty"));
    assert!(error(&["(4,4):(1,4)", "--highlight", "(4..6,_)"]).contains("lies outside"));
    let far = ["(2,2):(1,1000000000)", "--dtype", "f32", "--view", "memory"];
    assert!(error(&far).contains("--rows"));
    for view in ["memory", "row"] {
        let sliced = ["(2,2,2):(1,2,4)", "--dtype", "f32", "--slices", "1", "--view", view];
        assert!(error(&sliced).contains("--slices is for --view tile"));
    }
}

#[test]
fn memory_order_shows_any_of_the_elements_that_share_an_address() {
    let with = |more: &[&str]| {
        print(&[&["(8,32):(0,1)", "--dtype", "f32", "--view", "memory"], more].concat())
    };
    assert!(with(&["--read", "rows", "--nth", "3"]).contains("*L31 b31\n"));
    assert!(with(&["--highlight", "(3,_)"]).contains("*0,31+\n"));
}

#[test]
fn an_instruction_says_when_it_is_drawn_on_a_view_or_has_no_lanes() {
    let with = |more: &[&str]| {
        print(&[&["(4,8):(8,1)", "--dtype", "f64", "--view", "tile"], more].concat())
    };
    assert!(with(&["--read", "rows via (8,4):(1,8)"]).contains("those of the view"));
    assert!(with(&["--read", "(8,4):(1,8)", "--phase", "1"]).contains("has no active lane"));
}

#[test]
fn the_label_of_a_group_stands_only_over_its_own_columns() {
    let cut = ["(1,(2,2,2)):(0,(1,2,4))", "--cols", "1.."];
    assert!(!print(&cut).contains("(_,0,0)") && print(&cut).contains("(_,1,0)"));
    let figure = svg(&cut);
    assert!(!texts(&figure).contains(&"(_,0,0)") && texts(&figure).contains(&"(_,0,1)"));
    // Equal offsets under other groups are another panel.
    assert!(!print(&["<(2,2):(1,2), 4:1>"]).contains(" and "));
}

#[test]
fn cells_do_not_shrink_where_only_titles_are_too_wide() {
    assert!(texts(&svg(&["make_layout((2,2,1024))"])).contains(&"4095"));
}

#[test]
fn a_copy_fits_the_page_in_one_panel() {
    let figure = svg(&[COPY]);
    assert!(width_pt(&figure) <= 450.0);
    let written = texts(&figure);
    assert!(written.contains(&"source and destination"));
    assert_eq!(written.iter().filter(|text| text.ends_with(" V0-7")).count(), 128);
    // Where nothing joins, the labels matter more than the page.
    assert!(width_pt(&svg(&["(16,64):(256,2)"])) > 450.0);
}

#[test]
fn every_colouring_has_a_legend() {
    let tile = "Sw<1,0,2> o (4,4):(4,1)";
    for (args, key) in [
        (&[tile][..], "offset bit 0: 0"),
        (&[tile, "--color-by", "offset"], "offset: low"),
        (&[tile, "--dtype", "f32"], "bank: 0-3"),
        (&[tile, "--color-by", "thread"], "thread: 0"),
        (&[tile, "--dtype", "f32", "--view", "memory"], "mode 1: 0-3"),
        (&["make_identity_tensor((2,2))"], "first coordinate mod 8: 0"),
        (&[MMA], "thread mod 8: 0"),
        (&[MMA, "--color-by", "value"], "value: 0"),
        (&[COPY, "--color-by", "warp"], "warp: 0"),
        (&["--operands", "logical_divide(8:1, 2:1)"], "tile: 0"),
    ] {
        assert!(texts(&svg(args)).contains(&key), "{args:?}");
    }
}

#[test]
fn no_legend_explains_what_is_not_drawn() {
    let says = |args: &[&str], words| texts(&svg(args)).iter().any(|text| text.contains(words));
    assert!(says(&["16:1", "--dtype", "f32"], "12-15"));
    assert!(!says(&["16:1", "--dtype", "f32"], "16-19"));
    let shared = ["((2,2),2):((1,0),4)", "--tile", "4x2"];
    assert!(says(&shared, "+ marks") && says(&shared, "held by no thread"));
    for (more, words) in [
        (&["--labels", "none"][..], "+ marks"),
        (&["--no-notes"], "+ marks"),
        (&["--rows", "2.."], "+ marks"),
        (&["--rows", "..2"], "held by no thread"),
    ] {
        assert!(!says(&[&shared[..], more].concat(), words), "{more:?}");
    }
}

#[test]
fn tuples_are_those_that_the_tensor_gives() {
    for tensor in [
        "make_identity_tensor(((2,2),3))",
        "local_tile(make_identity_tensor((8,9)), (2,3), (3,1))",
        "make_zip_tensor(make_identity_tensor((2,3)), make_identity_tensor((2,3)))",
        "make_identity_tensor((1,1))",
    ] {
        let tuples = |text: String| -> Vec<String> {
            let rows = text.lines().skip(1).flat_map(|line| line.split([' ', '│']));
            let tuples = rows.filter(|word| word.starts_with('(') && !word.starts_with("(_,"));
            tuples.map(|word| word.replace('_', "")).collect()
        };
        let listed = tuples(run(&["print", tensor, "--style", "tensor"]).output());
        assert!(!listed.is_empty());
        assert_eq!(tuples(print(&[tensor])), listed, "{tensor}");
    }
}

#[test]
fn latex_draws_nothing_longer_than_a_page_can_be() {
    for (long, most) in [("1024:1", "500:1"), ("(1,1024):(0,1)", "(1,500):(0,1)")] {
        assert!(run(&["latex", most]).output().contains("\\node[fill="));
        assert!(!run(&["latex", long]).output().contains("\\node"));
        assert!(run(&["latex", long, "--style", "cute"]).error().contains("largest page"));
    }
}

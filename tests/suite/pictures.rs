//! `print`: CuTe's formats, and the grids of text.

use insta::assert_snapshot;
use proptest::prelude::*;

use crate::support::{command, run, seeded};

const MMA: &str = "make_tiled_mma(SM80_8x8x4_F64F64F64F64_TN{})";

fn print(args: &[&str]) -> String {
    run(&[&["print"], args].concat()).output()
}

fn refusal(args: &[&str]) -> String {
    run(&[&["print"], args].concat()).error()
}

#[test]
fn a_pipe_gets_the_frame_of_print_layout() {
    let expected = [
        "(_2,_3):(_7,_2)",
        "       0    1    2 ",
        "    +----+----+----+",
        " 0  |  0 |  2 |  4 |",
        "    +----+----+----+",
        " 1  |  7 |  9 | 11 |",
        "    +----+----+----+\n",
    ];
    assert_eq!(print(&["(_2,_3):(_7,_2)"]), expected.join("\n"));
}

#[test]
fn a_flagged_layout_is_drawn_at_its_true_addresses() {
    let flagged = print(&["Sw<3,4,3> o smem_ptr[16b](unset) o (8,64):(64,1)"]);
    assert_eq!(flagged, print(&["Sw<3,3,3> o (8,64):(64,1)"]));
    assert!(flagged.contains(" 1  |  72 |  73 |"), "{flagged}");
}

#[test]
fn a_huge_layout_is_drawn_only_through_a_window() {
    let huge = "(65536,65536):(65536,1)";
    assert!(refusal(&[huge]).contains("--rows"));
    assert_snapshot!(print(&[huge, "--rows", "65534..", "--cols", "..2"]));
    assert!(refusal(&["make_layout((2,2,1000000000))"]).contains("--slices"));
    assert!(
        print(&["make_layout((2,2,1000000000))", "--slices", "999999999"]).contains("3999999999")
    );
}

#[test]
fn print_tensor_separates_slices_by_rank() {
    assert_snapshot!(print(&["make_layout((1,2,2,2))", "--style", "tensor"]));
    let coordinates = print(&["make_identity_tensor(make_shape(2, 2))", "--style", "tensor"]);
    let single_row = print(&["make_identity_tensor(Shape<_1,_2>{})", "--style", "tensor"]);
    assert!(single_row.ends_with(":\n  (0,0)  (0,1)\n"), "{single_row}");
    assert!(coordinates.ends_with(":\n  (0,0)  (0,1)\n  (1,0)  (1,1)\n"), "{coordinates}");
}

#[test]
fn every_kind_of_value_has_a_picture() {
    let values = [
        "(2,3):(3,1)",
        "6:2",
        "(2,2,2,2):(1,2,4,8)",
        "(2,3):(1@1,2@0)",
        "Sw<1,0,2>",
        "<3:2, (2,2):(1,4)>",
        "((2,2,2),(2,3)):((1,4,16),(2,32))",
        "make_tensor(make_smem_ptr<half_t>(nullptr), make_layout(make_shape(4, 2)))(_, 1)",
        "Copy_Atom<UniversalCopy<uint64_t>, half_t>{}",
        "make_tiled_copy(Copy_Atom<DefaultCopy, float>{}, Layout<Shape<_2,_2>>{}, \
         Layout<Shape<_1,_2>>{})",
        MMA,
    ];
    let pictures = values.map(|value| print(&[value, "--style", "grid"]));
    assert_snapshot!(pictures.join("\n"));
}

#[test]
fn highlights_and_shared_elements_read_without_colour() {
    let thread = print(&["((2,2),2):((1,0),2)", "--tile", "2x3", "--thread", "3"]);
    let slice = print(&["((2,2),3):((1,6),2)", "--highlight", "((_,1),2)"]);
    assert_snapshot!([thread, slice].join("\n"));
}

#[test]
fn atoms_along_k_share_their_elements_of_c() {
    let mma = "make_tiled_mma(UniversalFMA<float>{}, Layout<Shape<_2,_1,_2>>{})";
    assert_snapshot!(print(&[mma, "--thread", "3"]));
    assert!(run(&["latex", mma]).stderr.contains("CuTe's drawing of C is wrong"));
}

#[test]
fn threads_that_take_no_part_hold_nothing() {
    let quadpair = "MMA_Atom<SM70_8x8x4_F32F16F16F32_NT>{}";
    assert!(!print(&[quadpair]).contains('+'));
    assert!(refusal(&[quadpair, "--thread", "4"]).contains("not one of the 8 threads"));
}

#[test]
fn banks_before_and_after_a_swizzle() {
    let args = ["Sw<2,0,5> o (4,4):(32,1)", "--dtype", "f32", "--show", "bank", "--before-after"];
    assert_snapshot!(print(&args));
}

#[test]
fn heatmaps_and_sectors_fit_80_columns() {
    let heatmap = print(&["(8,32):(32,1)", "--dtype", "f16", "--read", "ldmatrix.x1"]);
    let sectors = print(&["(2,16):(72,3)", "--dtype", "f16", "--read", "rows", "--sectors"]);
    for picture in [&heatmap, &sectors] {
        assert!(picture.lines().all(|line| line.chars().count() <= 80), "{picture}");
    }
    assert_snapshot!([heatmap, sectors].join("\n"));
}

#[test]
fn any_instruction_of_an_access_can_be_drawn() {
    let access = ["(2,32):(32,1)", "--dtype", "f32", "--read", "rows"];
    assert!(print(&[&access[..], &["--step", "1"]].concat()).contains("   0  128  o . ."));
    assert!(refusal(&[&access[..], &["--step", "2"]].concat()).contains("has 2 instructions"));
}

#[test]
fn colours_alone_leave_a_pipe_with_cutes_bytes() {
    let recoloured = run(&["print", "(2,2):(1,2)", "--color-by", "bank", "--dtype", "f16"]);
    assert!(recoloured.stderr.contains("--color-by has no effect"));
    assert_eq!(recoloured.output(), print(&["(2,2):(1,2)"]));
}

#[test]
fn colour_suits_the_terminal() {
    let coloured = |colorterm: &str| {
        let mut command = command();
        command.args(["print", "(2,2):(1,2)", "--color", "always"]).env("COLORTERM", colorterm);
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    };
    assert!(coloured("truecolor").contains("\x1b[48;2;"));
    assert!(coloured("").contains("\x1b[48;5;") && !coloured("").contains(";2;"));
}

#[test]
fn a_title_cannot_steer_the_terminal() {
    let picture = print(&["(2,2):(1,2)", "--title", "a\x1b[2J\nb"]);
    assert_eq!(picture.lines().next(), Some("a\u{fffd}[2J b"));
}

#[test]
fn refusals_name_the_cause() {
    let tile = "(4,4):(4,1)";
    let cases: &[(&[&str], &str)] = &[
        (&["(4,4)"], "make_layout((4,4))"),
        (&["(4,0):(1,4)"], "no cells"),
        (&[tile, "--rows", "4..8"], "outside 0..4"),
        (&[tile, "--cols", "2..2"], "empty"),
        (&[tile, "--color-by", "bank"], "--dtype"),
        (&[tile, "--tile", "2x2"], "outside the 2x2 tile"),
        (&[tile, "--tile", "4000000000x4000000000"], "more than"),
        (&[tile, "--thread", "1"], "--tile"),
        (&[tile, "--highlight", "(4,_)"], "outside the shape"),
        (&[tile, "--highlight", "(_,_,1)"], "form of the shape"),
        (&[tile, "--before-after"], "no swizzle"),
        (&[tile, "--sectors"], "--read"),
        (&["8:1", "--style", "cute"], "rank 2"),
        (&[MMA, "--color-by", "offset"], "thread, warp or value"),
    ];
    for (args, cause) in cases {
        assert!(refusal(args).contains(cause), "{args:?}: {}", refusal(args));
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn each_style_shows_the_offsets_that_eval_lists(
        [inner, outer, columns] in [1..4_usize, 1..4, 1..6],
        [a, b, c] in [-9..40_i64, -9..40, -9..40],
    ) {
        let layout = format!("(({inner},{outer}),{columns}):(({a},{b}),{c})");
        let listed = run(&["eval", &layout, "--values"]).output();
        let (listed, rows) = (listed.lines().collect::<Vec<_>>(), inner * outer);
        for (style, headings, margin) in [("cute", 2, 1), ("grid", 2, 1), ("tensor", 1, 0)] {
            let picture = print(&[&layout, "--style", style]).replace(['|', '│'], " ");
            let lines = picture.lines().skip(headings).filter(|line| line.contains(char::is_numeric));
            let cells = |line| str::split_whitespace(line).filter(|word| !word.starts_with("(_,"));
            let shown: Vec<Vec<_>> = lines.map(|line| cells(line).skip(margin).collect()).collect();
            let expected: Vec<Vec<_>> =
                (0..rows).map(|row| listed[row..].iter().step_by(rows).copied().collect()).collect();
            prop_assert_eq!(shown, expected, "{}", style);
        }
    }
}

#[test]
fn an_expression_or_a_file_with_no_command_is_pointed_to_print() {
    assert!(run(&["(4,4):(1,4)"]).error().contains("cute-viz print '(4,4):(1,4)'"));
    assert!(run(&["1'024:1"]).error().contains(r"cute-viz print '1'\''024:1'"));
    assert!(run(&["examples/layouts/tiling.cute"]).error().contains("print -f 'examples/"));
    assert!(run(&["bank"]).error().contains("'banks'"));
}

#[test]
fn a_file_given_as_the_expression_is_pointed_to_f() {
    let relative = "examples/layouts/tiling.cute";
    let absolute = format!("{}/{relative}", env!("CARGO_MANIFEST_DIR"));
    for args in [&["print", relative][..], &["info", &absolute], &["equal", "4:1", relative]] {
        assert!(run(args).error().contains("put -f before it"), "{args:?}");
    }
    assert!(!refusal(&["examples/layouts/none.cute"]).contains("put -f"));
}

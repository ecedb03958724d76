//! What the keys do.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::*;

use crate::tui::gallery::EXAMPLES;
use crate::tui::state::{Mode, Pane};

#[test]
fn a_conflicted_transpose_is_mended_in_three_ways() {
    let mut driver = Driver::of(TRANSPOSE[0]);
    driver.press("a Enter").shows("32-way conflict (992 conflicts)");
    driver.press("p").holds("(32,32):(33,1)").shows("conflict-free");
    driver.press("P b").holds("Sw<1,0,5> o (32,32):(32,1)").shows("16-way conflict");
    driver.press("b b b b").shows("conflict-free: 64 wavefronts");
    driver.press("u u u u u").holds(TRANSPOSE[0]);
    driver.press("s Enter").holds("Sw<5,0,5> o (32,32):(32,1)");
    driver.press("v").shows("all 1024 elements are right in a simulation");
}

#[test]
fn the_lab_keeps_bindings_marks_and_the_pointer_s_type() {
    Driver::of("n = 8\n(n,n):(n,1)").press("b").holds("n = 8\nSw<1,0,3> o (8,8):(8,1)");
    Driver::of("auto a = make_layout(make_shape(_8{}, 4));").press("p").shows("= (_8,4):(_1,_9)");
    let python = "import cutlass.cute as cute\na = cute.make_layout((8, 4), stride=(4, 1))";
    Driver::of(python).press("p").shows("= (8,4):(5,1)");
    let mut driver = Driver::new(["GMMA::Layout_K_SW128_Atom<half_t>{}", "read ldmatrix"]);
    driver.press("B").holds("Sw<2,4,3> o smem_ptr[16b](unset) o (8,64):(64,1)").shows("2-way");
    driver.press("B B").holds("(8,64):(64,1)").shows("8-way").press("b b b").shows("conflict-free");
    driver.press("t").holds("Sw<3,4,3> o smem_ptr[32b](unset) o (8,64):(64,1)").shows("2-way");
}

#[test]
fn b_pushes_s_along_and_lets_it_return_and_the_heatmap_turns_to_the_new_conflict() {
    let mut driver = Driver::new(ATTENTION);
    driver
        .press("2")
        .shows("─ write rows:16")
        .press("b")
        .shows("Sw<4,3,4> o")
        .shows("─ read ldmatrix");
    driver.press("B").shows("Sw<3,3,3> o").press("X").shows("Sw<3,3,-3> o");
}

#[test]
fn padding_goes_by_whole_vectors() {
    Driver::new(["(64,64):(64,1)", "f16; read ldmatrix"])
        .press("p")
        .holds("(64,64):(72,1)")
        .shows("conflict-free");
    Driver::of("(4,4):(2,9)").press("p").holds("(4,4):(2,9)").shows("can be padded");
}

#[test]
fn a_swizzle_that_splits_a_vector_gives_no_verdict() {
    let mut driver = Driver::new(ATTENTION);
    driver
        .press("M")
        .shows("no verdict: ")
        .shows("does not vectorize")
        .press("m")
        .shows("conflict-free");
}

/// In the PTX manual, c3 of lane `4 * group + member` is at row `group + 8`, column `2 * member +
/// 1`.
#[test]
fn an_accumulator_s_element_leads_to_its_thread_and_back() {
    let mut driver = Driver::of(MMA);
    driver.enter("g", "9,3").shows("thread 5  value 3");
    driver.enter("g", "t38 v3").shows("coordinate (25,5)");
    // B is drawn as K x N, but CuTe's coordinate is (N, K).
    driver
        .press("[")
        .enter("g", "1,2")
        .shows("coordinate (1,2)  thread 5  value 0")
        .shows("by T37 V0");
    assert_eq!(driver.state.camera.cursor, [2, 1]);
}

#[test]
fn jumps_reach_any_cell_and_refuse_the_rest() {
    let mut driver = Driver::of("((2,4),8,3):((1,16),2,64)");
    driver.enter("g", "((1,2),5,2)").shows("offset 171").shows("(_,_,2)");
    driver.enter("g", "3 1").shows("coordinate ((1,1),1,2)");
    driver.enter("g", "9").shows("coordinate ((1,0),1,0)");
    driver.enter("o", "171").shows("coordinate ((1,2),5,2)");
    driver.enter("g", "8,0").shows("(8,0) is not in the shape ((2,4),8)").press("Esc");
    driver.enter("o", "192").shows("no cell has the offset 192");
    let mut huge = Driver::of("Sw<3,3,3> o (65536,65536):(65536,1)");
    huge.enter("o", "4000000001").shows("offset 4000000001");
}

#[test]
fn the_grid_and_the_heatmap_follow_each_other() {
    let mut driver = Driver::new(TRANSPOSE);
    driver
        .enter("g", "7,3")
        .press("Enter")
        .shows("instruction 3 of 32")
        .shows("lane 7: cell (7,3)");
    driver.press("j l Enter").shows("coordinate (8,4)");
    driver
        .press("n Enter")
        .shows("write rows")
        .shows("instruction 8 of 32")
        .shows("lane 4: cell (8,4)");
}

#[test]
fn the_mouse_selects_cells_panes_and_lanes() {
    let mut driver = Driver::new(TRANSPOSE);
    driver.press("+").click(15, 8).shows("coordinate (3,2)");
    driver.send(mouse(MouseEventKind::ScrollDown, 0, 0)).shows("coordinate (6,2)");
    driver.click(10, 0).click(30, 7).shows("lane 1: cell (1,2)");
    driver.click(5, 1).write(" o 4:1").holds("(32,32):(32,1) o 4:1");
    driver.click(3, 1).write("1").holds("(132,32):(32,1) o 4:1");
}

#[test]
fn the_last_good_picture_outlives_an_error() {
    let mut driver = Driver::of("(4,8):(8,1)");
    driver.press("e Backspace").shows("error:").shows("the last good picture").shows(" 31");
    driver.press("Esc s").shows("the expression is not a tile");
}

#[test]
fn tab_completes_functions_atoms_and_bindings() {
    let mut driver = Driver::of("");
    driver
        .press("e")
        .write("zipped_d")
        .press("Tab")
        .holds("zipped_divide")
        .write("(")
        .shows("zipped_divide(layout");
    driver.press("Ctrl-U").write("logical_").press("Tab").holds("logical_divide");
    driver.press("Tab").holds("logical_product").press("Tab Shift-Tab").holds("logical_product");
    driver
        .press("Ctrl-U")
        .write("cute::SM75_U32x4_L")
        .press("Tab")
        .holds("cute::SM75_U32x4_LDSM_N");
    driver
        .press("Ctrl-U")
        .write("my_tile = 4:2; size(my")
        .press("Tab")
        .holds("my_tile = 4:2; size(my_tile");
}

#[test]
fn an_array_keeps_its_block_and_its_type_through_edits() {
    let mut driver = Driver::new(["float s[32][32]", "read s[lane][0]"]);
    driver.state.question.request.block = Some([64, 1, 1]);
    driver.enter("a", "read s[lane][1]").shows("32-way conflict (62 conflicts)");
    driver.press("p").shows("conflict-free: 2 wavefronts");
    driver.press("u s Enter").shows("conflict-free: 2 wavefronts");
}

#[test]
fn tab_completes_accesses_too() {
    let mut driver = Driver::of("pairs = (32,2):(2,1); 64:1");
    driver.press("a Ctrl-U").write("f32; wr").press("Tab").write(" pai").press("Tab Enter");
    driver.shows("write pairs T0 V0");
}

#[test]
fn a_value_without_a_picture_or_a_verdict_says_why() {
    Driver::of("size(8:2)").shows("= 8").shows("no picture: expected a layout");
    Driver::new([MMA, "read rows"]).shows("no verdict: expected a tile for the accesses");
}

#[test]
fn history_goes_back_and_returns_to_the_draft() {
    let mut driver = Driver::of("");
    driver.enter("e", "4:1").enter("e", "8:2").press("e").holds("8:2").press("↑").holds("4:1");
    driver.press("Ctrl-U").write("16").press("↑").holds("8:2").press("↑ ↑").holds("4:1");
    driver.press("↓ ↓").holds("16");
}

#[test]
fn a_paste_of_several_lines_is_one_program() {
    let mut driver = Driver::of("4:1");
    driver.send(Event::Paste("a = (2,3):(3,1)\r\tb = 2:3\r\x1b[1ma o b\x1b[0m\r".into()));
    driver.holds("a = (2,3):(3,1)\n b = 2:3\na o b").press("e ↑ Backspace").write("c");
    driver.holds("a = (2,3):(3,1)\n b =c2:3\na o b").press("Esc u u").holds("4:1");
}

#[test]
fn keys_work_while_an_answer_or_a_task_is_awaited() {
    let mut driver = Driver::new(TRANSPOSE);
    driver.is_slow = true;
    driver.press("s j").shows("solving…").shows("coordinate (1,0)").press("b b").catch_up();
    // The solutions were for the layout before the swizzle, so they are not offered.
    assert!(matches!(driver.state.mode, Mode::Browsing));
    driver.holds("Sw<2,0,5> o (32,32):(32,1)").shows("8-way");
}

#[test]
fn export_writes_what_is_shown_and_never_overwrites() {
    let folder = tempfile::tempdir().unwrap();
    let mut driver = Driver::new(TRANSPOSE);
    for (pane, name, expected) in [
        ("1", "a.svg", ">1023<"),
        ("1", "a.tex", "tikzpicture"),
        ("1", "a.png", "PNG\r\n"),
        ("1", "a.pdf", "%PDF-"),
        ("2", "a.txt", "collide in bank 0"),
    ] {
        let path = folder.path().join(name);
        driver.press(pane).enter("w", path.to_str().unwrap()).shows("wrote");
        assert!(
            String::from_utf8_lossy(&std::fs::read(&path).unwrap()).contains(expected),
            "{name}"
        );
        driver.enter("w", path.to_str().unwrap()).shows("exists already").press("Esc");
    }
    driver.enter("w", folder.path().join("missing/a.svg").to_str().unwrap()).shows("cannot write");
}

#[test]
fn the_gallery_holds_every_example_and_each_opens_with_a_verdict() {
    let folder =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/layouts")).unwrap();
    let files: BTreeSet<_> = folder.map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(files, EXAMPLES.iter().map(|example| example.name.into()).collect());
    let mut driver = Driver::of("");
    for example in EXAMPLES {
        driver.press("4 Enter");
        let answer = driver.state.current_answer().unwrap();
        assert!(answer.picture.as_ref().is_some_and(|it| it.misfit.is_none()), "{}", example.name);
        assert_eq!(driver.state.traffic().is_some(), example.text.contains("cute-viz banks"));
        assert_eq!(driver.state.pane, Pane::Grid);
        driver.press("4 j");
    }
}

#[test]
fn any_instruction_alone_is_what_the_whole_access_issues() {
    let overhanging =
        "read make_tiled_copy(Copy_Atom<UniversalCopy<float>, float>{}, Layout<Shape<_8,_8>>{})";
    for given in [
        ATTENTION,
        ["(12,20):(20,1)", overhanging],
        ["(8,16):(16,1)", "f16; read ldmatrix.x2"],
        ["(5,7):(7,1)", "f32; read rows"],
    ] {
        let driver = Driver::new(given);
        let access = driver.state.traffic().unwrap().indexed.access(0);
        let (lanes, tile) = (access.lanes().unwrap(), &access.tile);
        assert!(lanes.steps > 0);
        lanes.issued(tile).for_each(|it| assert_eq!(lanes.issued_at(tile, it.warp, it.step), it));
    }
}

#[test]
fn every_key_of_the_table_exists_and_none_hides_another() {
    for opener in ["1", "2", "3", "e", "g"] {
        let (contexts, mut seen) =
            (Driver::of("4:1").press(opener).state.contexts(), HashSet::default());
        for (name, action) in keys::within(contexts).flat_map(|binding| binding.keys) {
            let Event::Key(event) = key(name) else { unreachable!() };
            assert_eq!(keys::action(contexts, event), Some(*action), "{name}");
            assert!(seen.insert(name), "{name} is bound twice");
        }
    }
}

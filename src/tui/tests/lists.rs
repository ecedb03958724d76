//! Previews, completions, the clipboard, and the keys that move through lists and changes.

use super::*;

fn with_header() -> Driver {
    let text = "using A = Layout<Shape<_4,_8>>;\nusing B = Layout<Shape<_2,_3>, Stride<_700,_1>>;";
    Driver::with_files(["", ""], vec![Source::new("tile.h", text)])
}

#[test]
fn each_list_previews_its_selected_line_and_changes_nothing() {
    with_header().shows("Preview: 4x8").press("j").shows("Preview: 2x3").shows("702").holds("");
    let mut driver = Driver::of("");
    driver
        .shows("Preview: 8x6")
        .press("j")
        .shows("Preview: 64x64")
        .shows("8-way conflict")
        .holds("");
    driver.press("Enter").shows("8-way conflict").press("b b b").shows("conflict-free");
    // The banks of row 1, under the swizzle and then with padding.
    let mut driver = Driver::new(TRANSPOSE);
    driver
        .press("s")
        .shows(" 1   1  0  3  2")
        .press("j")
        .shows(" 1   1  2  3  4")
        .holds(TRANSPOSE[0]);
}

#[test]
fn the_mouse_finds_the_lines_under_a_line_of_columns() {
    with_header().click_on("B  ").shows("Preview: 2x3").click_on("B  ").holds("B");
    let mut driver = Driver::new(TRANSPOSE);
    driver.press("s").click_on("(32,32):(33,1)").click_on("(32,32):(33,1)").holds("(32,32):(33,1)");
}

#[test]
fn y_copies_what_is_selected_in_the_form_that_is_chosen() {
    let copied = |driver: &mut Driver, keys| driver.press(keys).clipboard.clone();
    let driver = &mut Driver::of("coalesce((4,8):(1,4))");
    assert_eq!(copied(driver, "y Esc y j"), "");
    assert_eq!(copied(driver, "y y"), "32:1");
    assert_eq!(copied(driver, "y p"), "cute.make_layout(32, stride=1)");
    let driver = &mut Driver::new(TRANSPOSE);
    assert_eq!(copied(driver, "y i"), "r * 32 + c");
    assert_eq!(copied(driver, "s j y y"), "(32,32):(33,1)");
    assert!(copied(driver, "k y c").contains("Swizzle<5,0,5>"));
    assert_eq!(copied(&mut with_header(), "j y Enter"), "(_2,_3):(_700,_1)");
    assert_eq!(copied(&mut Driver::of("logical_divide(24:1, 4:2)"), "3 g j j y y"), "(2,3):(1,8)");
    Driver::of("(").press("y").shows("there is no value to copy");
}

#[test]
fn the_list_of_completions_narrows_and_takes_arrows_and_clicks() {
    let mut driver = Driver::of("");
    driver.press("e").write("zipped").shows("zipped_divide").shows("zipped_product");
    driver.write("_p").hides("zipped_divide").press("Backspace Tab ↓").holds("zipped_product");
    driver.press("Ctrl-U").write("raked").click_on("raked_product").holds("raked_product");
    driver.hides("Tab completes");
    Driver::of("a = 4:1; a").press("e").hides("Tab completes");
}

#[test]
fn redo_takes_back_undo_until_something_else_changes() {
    let mut driver = Driver::new(TRANSPOSE);
    driver.press("p p u u Ctrl-R").holds("(32,32):(33,1)").press("e Esc U").holds("(32,32):(34,1)");
    driver.press("U").shows("nothing to redo").press("u u").holds(TRANSPOSE[0]);
    driver.press("b U").shows("nothing to redo").press("u e 0 Esc U").shows("nothing to redo");
}

#[test]
fn g_and_the_half_screens_move_in_every_pane() {
    let mut driver = Driver::new(TRANSPOSE);
    driver.press("Ctrl-D").shows("coordinate (7,0)").press("Ctrl-U").shows("coordinate (0,0)");
    driver.press("j G").shows("coordinate (31,0)");
    driver.press("2 Ctrl-U").shows("lane 24:").press("G").shows("lane 31:");
    driver.press("4 G").shows("9 of 9").press("g").shows("1 of 9").press("Ctrl-D").hides("1 of 9");
}

//! What the grid, the heatmap and the steps keep in sight, and what they say of it.

use super::*;

#[test]
fn the_inspector_keeps_a_pointers_offset_apart_from_the_swizzle() {
    let inspects = |program, text| _ = Driver::of(program).press("j").shows(text);
    inspects(
        "(smem_ptr[32b](align<16>) + 1024) o Sw<5,0,5> o (32,32):(32,1)",
        "after 33  0000100001  then +1024",
    );
    inspects("Sw<3,4,3>_smem_ptr[16b](0x480) o (8,64):(64,1)", "before the swizzle 64+64=128");
    let both = "Sw<3,4,3>_smem_ptr[16b](0x480) o Sw<1,0,6> o (8,64):(64,1)";
    inspects(both, "before the swizzle 64  1000000  after 65");
    inspects(both, "before the swizzle 65+64=129  010000001  after 145");
}

#[test]
fn the_whole_of_the_selected_phase_is_on_a_small_screen() {
    for (accesses, length) in [("f16; read ldmatrix", 8), ("f16; read columns:2; read rows:8", 16)]
    {
        let mut driver =
            Driver::new(["tile_to_shape(Sw<2,3,3> o (8,64):(64,1), (64,64))", accesses]);
        driver.press(if length == 16 { "2 n" } else { "2" });
        for _ in 0..4 {
            let first = driver.press("f").state.focus.lane;
            (first..first + length).for_each(|lane| _ = driver.shows(&format!("\n{lane:>4} ")));
        }
    }
    let screen = Driver::new([ATTENTION[0], "f16; read ldmatrix"]).press("2 f 1").screen();
    assert!(screen.contains("\n  8 ") && screen.contains("\n 15 "), "{screen}");
}

#[test]
fn a_b_and_c_stand_together_where_they_fit_and_share_the_cursors_thread() {
    let mut driver = Driver::of("make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{})");
    driver.hides("A (M x K)").send(Event::Resize(200, 60)).enter("g", "9,3");
    // Thread 5 has 8 values of A, 4 of B, and 3 of C besides the cursor's.
    assert_eq!(driver.shows("A (M x K)").shows("B (K x N)").screen().matches("~T5 V").count(), 15);
    driver.click_on("T31 V7").shows("coordinate (15,15)  thread 31  value 7");
}

#[test]
fn the_lab_says_when_there_is_no_swizzle() {
    let mut driver = Driver::new(TRANSPOSE);
    driver
        .shows("bmx no swizzle")
        .press("m")
        .shows("M = 1 and S = 5")
        .press("b")
        .shows("bmx Sw<1,1,5>");
}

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

#[test]
fn a_wide_tile_starts_with_whole_rows_of_vectors_that_the_cursor_and_the_mouse_move_by() {
    let mut driver = Driver::new(ATTENTION);
    driver.shows(" 64-71").shows(" 112-119\n").hides("columns 0-");
    driver.press("j l").shows("cell (1,8)").shows("offset 64").shows(">64-71");
    driver
        .enter("g", "3,9")
        .press("l")
        .shows("cell (3,17)")
        .press("l l l l l l")
        .shows("cell (3,57)");
    driver.click_on("360-367").shows("cell (5,0)").shows("offset 360");
    driver.press("G").shows(">8184-91").hides("columns 0-");
    driver.press("+").shows(">8184*8185").shows("columns 0-").press("-").shows(">8184-91");
    Driver::new(ATTENTION).send(Event::Resize(420, 24)).hides("64-71");
}

#[test]
fn a_vector_is_marked_whole_only_if_all_of_it_is_in_the_phase() {
    Driver::new(TRANSPOSE).shows(":32-35").shows("partly in the phase").press("n").shows("*4-7");
}

#[test]
fn memory_order_keeps_the_cursors_element_and_shows_the_gaps() {
    let mut driver = Driver::new(["Sw<3,3,3> o (8,64):(64,1)", "f16; read ldmatrix"]);
    driver
        .enter("g", "1,8")
        .press("d")
        .shows("memory order")
        .shows(">1,8-15   1,0-7")
        .shows("offset 64");
    driver.press("l").shows("coordinate (1,0)").press("B B B").shows(">1,0-7  1,8-15");
    driver
        .press("p")
        .shows("coordinate (1,0)")
        .press("h")
        .shows("no element of the tile lies here");
    Driver::new(ATTENTION).press("d G").shows("127,56- ").hides("columns 0-");
    Driver::of("(4,4):(4,1)").press("d").shows("and a type: press a");
}

#[test]
fn an_instruction_is_drawn_on_its_tile_and_follows_the_focus() {
    let mut driver =
        Driver::new(["Sw<2,3,3> o (64,64):(64,1)", "f16; write rows:16; read ldmatrix"]);
    driver.press("d d").shows("lanes of read ldmatrix: 2-way").shows("*L7!").hides("L8!");
    driver
        .press("f")
        .shows(">L8!")
        .hides("L7!")
        .press(".")
        .shows("instruction 1, lane 8")
        .shows(">L8!");
    driver.press("n").shows("lanes of write rows:16: conflict-free").hides("!");
    // The view's first row is the tile's first column.
    let mut driver = Driver::new(["(32,32):(32,1)", "f32; read rows via (32,32):(1,32)"]);
    driver.press("d d j").shows("coordinate (1,0)").shows(">L1!");
}

#[test]
fn a_view_that_lacks_the_swizzle_is_drawn_on_what_it_really_reads() {
    let given = ["Sw<5,0,5> o (32,32):(32,1)", "f32; read rows via (32,32):(1,32)"];
    // Lane 1 looks at offset 32, where the swizzle has put (1,1).
    Driver::new(given).press("2 j").shows("lane 1: cell (1,1), bank 0");
    Driver::new(given).press("d d j l").shows("coordinate (1,1)").shows(">L1!");
}

#[test]
fn the_heading_names_the_colouring_and_c_always_changes_it() {
    Driver::of("(4,4):(4,1)").shows("colour: offset").press("c").shows("colour: thread");
    Driver::of(MMA).shows("colour: thread").press("c").shows("colour: value");
}

#[test]
fn a_tile_has_one_colour_in_a_steps_operand_and_its_result() {
    let mut driver = Driver::of("zipped_divide((4,6):(6,1), (2,2))");
    driver.state.colors = Colors::True;
    let (screen, frame) = (driver.press("3").screen(), driver.frame());
    let fills = |label: &str| -> Vec<_> {
        let lines = screen.lines().enumerate().skip_while(|(_, it)| !it.contains("result"));
        let places = lines.flat_map(|(y, line)| {
            line.match_indices(label).map(move |(at, _)| (line[..at].chars().count(), y))
        });
        places.map(|(x, y)| frame[(x as u16, y as u16)].bg).collect()
    };
    assert_eq!(fills("16").len(), 2, "{screen}");
    assert!([fills("16"), fills("23")].concat().iter().all(|&it| it == fills("16")[0]));
    assert_ne!(fills("16")[0], fills("14")[0]);
}

#[test]
fn w_writes_the_step_or_the_preview_that_is_shown() {
    let folder = tempfile::tempdir().unwrap();
    let written = |keys: &str| {
        let path = folder.path().join(format!("{keys}.txt"));
        Driver::of("logical_divide(24:1, 4:2)").press(keys).enter("w", path.to_str().unwrap());
        std::fs::read_to_string(path).unwrap()
    };
    let step = written("3 g j j");
    assert!(step.starts_with("complement(4:2, 24)") && !step.contains("(4,(2,3))"), "{step}");
    assert!(written("4 j").starts_with("(64,64):(64,1)"));
}

//! The explorer gives the commands' verdicts, and its keys keep what those rest on.

use super::Driver;
use crate::query::explore::Evaluator;
use crate::query::{Report, Settings};
use crossterm::event::Event;

/// The command line's tests read the same file.
#[test]
fn the_status_and_the_report_give_the_verdicts_of_the_table() {
    let rows: Vec<_> = include_str!("../../../tests/inputs/verdicts.txt").lines().skip(2).collect();
    assert!(rows.len() > 30);
    for row in rows {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let [tile, line, arch, _, headline] = cells[..] else { panic!("{row}") };
        let mut driver = Driver::of(tile);
        let settings = Settings { arch: arch.parse().unwrap(), ..Settings::default() };
        driver.evaluator = Evaluator::new(settings, Vec::new());
        driver.send(Event::Resize(139, 40)).enter("a", line).shows(&format!("\n{headline}"));
        let is_ok = driver.state.traffic().unwrap().report.is_ok();
        assert_eq!(is_ok, headline.starts_with("conflict-free"), "{row}");
        let page = driver.press("r").screen();
        assert!(page.split_once("Banks and faults").unwrap().1.contains(headline), "{page}");
    }
}

#[test]
fn with_no_access_the_report_is_the_survey() {
    Driver::new(["(32,32):(32,1)", "f32"]).press("r").shows("rows: conflict-free; columns: 32-way");
}

#[test]
fn the_solver_mends_a_tile_that_breaks_an_access_and_gives_the_source() {
    let mut driver = Driver::new(["(64,64):(68,1)", "f16; read ldmatrix"]);
    driver.shows("no verdict").press("s").shows("the tile's gaps are closed");
    driver.press("PgDn PgDn PgDn").shows("cute.recast_ptr");
    driver.press("Enter").holds("Sw<3,3,3> o (64,64):(64,1)").shows("conflict-free");
}

#[test]
fn views_follow_a_solution_and_the_lab() {
    let given = ["(32,32):(32,1)", "f32; write rows; read rows via (32,32):(1,32)"];
    for (keys, view) in [
        ("s Enter", "Sw<5,0,5> o (32,32):(1,32)"),
        ("s j Enter", "(32,32):(1,33)"),
        ("b b b b b", "Sw<5,0,5> o (32,32):(1,32)"),
        ("p", "(32,32):(1,33)"),
    ] {
        let mut driver = Driver::new(given);
        driver.shows("32-way").press(keys).shows("conflict-free");
        assert_eq!(driver.state.question.request.accesses[1].1, format!("rows via {view}"));
    }
    // Lane 1 of the view's first row is the tile's next row.
    Driver::new(given).press("2 j").shows("lane 1: cell (1,0), bank 0");
}

#[test]
fn the_lab_and_the_solver_keep_the_tiles_place() {
    let pasted = ["smem_ptr[32b](0x404) o (32,32):(32,1)", "read columns"];
    let mut driver = Driver::new(pasted);
    driver.shows("byte 4  bank 1").press("p").holds("smem_ptr[32b](0x404) o (32,32):(33,1)");
    Driver::new(pasted).press("s Enter").holds("smem_ptr[32b](0x404) o Sw<5,0,5> o (32,32):(32,1)");
    let sliced = ["(smem_ptr[32b](align<16>) + 1024) o (32,32):(32,1)", "read columns"];
    Driver::new(sliced)
        .press("b")
        .holds("(smem_ptr[32b](align<16>) + 1024) o Sw<1,0,5> o (32,32):(32,1)");
}

#[test]
fn the_lab_cannot_mend_a_failed_assertion() {
    Driver::new(["static_assert(1 == 2); (32,32):(32,1)", "f32; read columns"])
        .press("p")
        .shows("not ok");
}

#[test]
fn a_swizzle_of_the_dsl_is_shown_on_bytes_beside_the_verdict_on_elements() {
    let mut driver = Driver::new(["S<3,4,3> o 0 o (64,64):(64,1)", "f16; read ldmatrix"]);
    driver.send(Event::Resize(139, 40)).shows("as one of elements, 2-way conflict");
    driver.press("B").holds("Sw<2,4,3> o smem_ptr[16b](unset) o (64,64):(64,1)");
}

//! Following the files, and leaving.

use std::fs;

use super::*;
use crate::host::files;
use crate::tui::Ending;

fn header(bits: i64) -> String {
    format!(
        "using A = decltype(composition(Swizzle<{bits},3,3>{{}}, Layout<Shape<_64,_64>,Stride<_64,_1>>{{}}));"
    )
}

fn watching(program: &str, path: &std::path::Path) -> Driver {
    let files = vec![files::read(path).unwrap()];
    let mut driver = Driver::with_files([program, "f16; read ldmatrix"], files.clone());
    driver.evaluator = Evaluator::new(Settings { files, ..Settings::default() }, vec![path.into()]);
    notice_change(&mut driver).press("1");
    driver
}

fn notice_change(driver: &mut Driver) -> &mut Driver {
    driver.pending.extend(update(&mut driver.state, Message::FilesChanged));
    driver.catch_up();
    driver
}

#[test]
fn a_view_that_has_left_its_file_says_so() {
    let file = tempfile::Builder::new().suffix(".h").tempfile().unwrap();
    for (program, keys) in [("A", "b"), ("A", "s Enter"), ("auto x = A{}; x", "b")] {
        fs::write(&file, header(2)).unwrap();
        let mut driver = watching(program, file.path());
        driver.shows("2-way").hides("not the file's").press(keys).shows("not the file's:");
        fs::write(&file, header(1)).unwrap();
        notice_change(&mut driver).shows("reloaded, but the layout shown is not the file's");
        driver.press("u").shows("4-way").hides("not the file's");
        notice_change(&mut driver).shows("reloaded\n");
    }
}

#[test]
fn a_deleted_file_gives_no_verdict_until_it_is_back() {
    let file = tempfile::Builder::new().suffix(".h").tempfile().unwrap();
    fs::write(&file, header(3)).unwrap();
    let mut driver = watching("A", file.path());
    fs::remove_file(&file).unwrap();
    notice_change(&mut driver).shows("cannot read").shows("last good: ").hides("reloaded");
    fs::write(&file, header(1)).unwrap();
    notice_change(&mut driver).shows("4-way").hides("cannot read");
}

#[test]
fn only_an_expression_with_a_value_is_printed() {
    let mut driver = Driver::of("size(8:1)");
    assert!(matches!(driver.state.ending(), Ending::Quit(text) if text == "size(8:1)"));
    assert!(matches!(driver.press("e ( Enter").state.ending(), Ending::Broken(_)));
}

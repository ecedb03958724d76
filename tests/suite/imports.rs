//! Each folder of `src` imports just what the table in `docs/architecture.md` says.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// From a folder to the names in its row's last column.
fn table() -> BTreeMap<String, Vec<String>> {
    let page = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| Folder")).skip(2);
    let names =
        |cell: &str| cell.split('`').skip(1).step_by(2).map(String::from).collect::<Vec<_>>();
    let row = |line: &str| {
        let cells: Vec<_> = line.split('|').collect();
        (names(cells[1]).remove(0), names(cells[3]))
    };
    rows.take_while(|line| line.starts_with('|')).map(row).collect()
}

/// All but the tests, which may call anything.
fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.file_stem().unwrap() != "tests");
    paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

/// Without an inline module of tests, which ends at the first brace in the margin.
fn without_tests(text: &str) -> String {
    let Some((before, rest)) = text.split_once("#[cfg(test)]\nmod tests {") else {
        return text.to_owned();
    };
    before.to_owned() + rest.split_once("\n}").unwrap().1
}

/// The word after each `crate::`, and after each run of `super::` that reaches the crate's root.
/// The module that holds `text` is `depth` below that root. A group or a glob there gives an empty
/// word, which no row has.
fn imports(text: &str, depth: usize) -> Vec<String> {
    let (text, climb) = (without_tests(text), "super::".repeat(depth));
    let rests = text.split("crate::").skip(1).chain(text.split(&climb).skip(1));
    rests.map(|rest| rest.chars().take_while(|c| c.is_alphanumeric()).collect()).collect()
}

#[test]
fn every_module_has_a_row() {
    let entries = fs::read_dir(root().join("src")).unwrap();
    let found = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let listed = table().into_keys().chain(["lib.rs", "main.rs"].map(String::from));
    assert_eq!(BTreeSet::from_iter(found), BTreeSet::from_iter(listed));
}

#[test]
fn imports_follow_the_table() {
    let src = root().join("src");
    let mut used = BTreeSet::new();
    for (name, allowed) in table() {
        for path in sources(&src.join(&name)) {
            let parts = path.strip_prefix(&src).unwrap().components().count();
            let text = fs::read_to_string(&path).unwrap();
            for other in imports(&text, parts - usize::from(path.ends_with("mod.rs"))) {
                assert!(
                    other == name || allowed.contains(&other),
                    "{} imports `{other}`",
                    path.display()
                );
                used.insert((name.clone(), other));
            }
        }
        // A scan that finds nothing fails here, and so does a row that allows too much.
        for other in allowed {
            assert!(
                used.contains(&(name.clone(), other.clone())),
                "`{name}` never imports `{other}`"
            );
        }
    }
    assert!(!used.is_empty());
}

#[test]
fn no_folder_imports_one_that_imports_it() {
    let mut left = table();
    assert!(left.len() > 10);
    while let Some(name) =
        left.iter().find(|(_, uses)| uses.iter().all(|it| !left.contains_key(it)))
    {
        left.remove(&name.0.clone());
    }
    assert!(left.is_empty(), "{left:?}");
}

#[test]
fn every_way_to_name_another_folder_is_seen() {
    let text = "use crate::gpu::Card; super::sibling(); super::super::tui::x(); use crate::{cli};";
    assert_eq!(imports(text, 2), ["gpu", "", "tui"]);
    let text = "#[cfg(test)]\nmod tests {\n    use crate::read;\n}\nuse crate::host;";
    assert_eq!(imports(text, 2), ["host"]);
}

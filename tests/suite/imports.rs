//! Each folder of `src` imports only what the table in `docs/architecture.md` allows it.

use std::collections::BTreeMap;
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

/// The word after each `crate::`, and after each run of `super::` that reaches the crate's root.
/// The module that holds `text` is `depth` below that root.
fn imports(text: &str, depth: usize) -> Vec<&str> {
    let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let climb = "super::".repeat(depth);
    let rests: Vec<_> = text.split("crate::").skip(1).chain(text.split(&climb).skip(1)).collect();
    rests
        .into_iter()
        .map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next().unwrap())
        .collect()
}

#[test]
fn imports_follow_the_table() {
    let (table, src) = (table(), root().join("src"));
    let folders = fs::read_dir(&src).unwrap().map(|entry| entry.unwrap().path());
    let mut folders: Vec<_> = folders.filter(|path| path.is_dir()).collect();
    folders.sort();
    assert_eq!(folders, table.keys().map(|name| src.join(name)).collect::<Vec<_>>());
    for (name, allowed) in &table {
        for path in sources(&src.join(name)) {
            let parts = path.strip_prefix(&src).unwrap().components().count();
            let text = fs::read_to_string(&path).unwrap();
            for used in imports(&text, parts - usize::from(path.ends_with("mod.rs"))) {
                let is_allowed = used == name || allowed.iter().any(|it| it == used);
                assert!(is_allowed, "{} imports `{used}`", path.display());
            }
        }
    }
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
}

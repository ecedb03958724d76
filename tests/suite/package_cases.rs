//! The programs of `tests/inputs/packages.txt`, for cute-viz and for CPython.

pub struct Case {
    pub title: &'static str,
    /// Each `-- name`, with its text. `main.py` binds `R`.
    pub files: Vec<(&'static str, &'static str)>,
    /// CPython's, after `=>`; or after `!!`, if cute-viz cannot know it.
    pub value: &'static str,
    pub is_known: bool,
}

pub fn cases() -> Vec<Case> {
    let case = |text: &'static str| {
        let (text, wanted) = text.trim_end().rsplit_once('\n').unwrap();
        let mut parts = text.split("\n-- ");
        let title = parts.next().unwrap();
        let files = parts.map(|file| file.split_once('\n').unwrap_or((file, ""))).collect();
        Case { title, files, value: &wanted[3..], is_known: wanted.starts_with("=>") }
    };
    include_str!("../inputs/packages.txt").split("\n\n== ").map(case).collect()
}

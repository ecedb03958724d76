//! The commands of `--help` and of the manual's `sh` blocks work in a fresh clone.
#![cfg(unix)]

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::docs::{commands, pages, shell};
use crate::support::run;

/// A folder with a copy of `examples`, in which commands may write.
fn scratch_copy() -> TempDir {
    let scratch = tempfile::tempdir().unwrap();
    assert!(shell("cp -R examples \"$TO\"").env("TO", scratch.path()).status().unwrap().success());
    scratch
}

/// Whether it needs a GPU, a terminal or a compiler.
fn needs_more(words: &[&str]) -> bool {
    let asks = |word: &&str| ["--gpu", "explore", "--watch", "--compiler"].contains(word);
    let compiles = words.iter().any(|word| word.ends_with(".cu")) && !words.contains(&"-f");
    words.iter().any(asks) || compiles
}

fn names_an_input(word: &str) -> bool {
    let extension = Path::new(word).extension().unwrap_or_default();
    ["cu", "cute", "h", "hpp", "ptx", "py", "so", "ttgir", "txt"].iter().any(|it| extension == *it)
}

/// Runs each line of `script` that starts cute-viz, and returns how many those were. Of one that
/// needs more than the program, only the flags and the files are checked.
fn run_lines(script: &str, scratch: &Path) -> usize {
    let script = script.replace("\\\n", " ").replace("cargo run --release --", "cute-viz");
    let (mut variables, mut count) = (String::new(), 0);
    for line in script.lines().map(|line| line.split(" # ").next().unwrap().trim()) {
        let words: Vec<_> = line.split_whitespace().collect();
        if !words.contains(&"cute-viz") {
            if words.first().is_some_and(|first| first.contains("='")) {
                variables += &format!("{line}\n");
            }
            continue;
        }
        let before_output = words.iter().take_while(|word| !["-o", ">"].contains(word));
        for input in before_output.filter(|word| names_an_input(word)) {
            assert!(scratch.join(input).exists(), "{line}\nneeds {input}, which a clone lacks");
        }
        let only_flags = if needs_more(&words) { " --help" } else { "" };
        let ran = shell(&format!("{variables}{line}{only_flags}")).current_dir(scratch).output();
        let ran = ran.unwrap();
        // An example may show a check or a step that fails. Bad input has no report.
        let reported = matches!(ran.status.code(), Some(1 | 2)) && !ran.stdout.is_empty();
        let errors = String::from_utf8_lossy(&ran.stderr);
        assert!(ran.status.success() || reported, "{line}\n{errors}");
        count += usize::from(only_flags.is_empty());
    }
    count
}

#[test]
fn the_examples_of_help_run() {
    let scratch = scratch_copy();
    let helps = commands().into_iter().map(|(command, _)| run(&[&command, "--help"]).output());
    let mut count = 0;
    for help in helps.chain([run(&["--help"]).output()]) {
        for section in help.split("\n\n").filter(|section| section.starts_with("Example")) {
            let whole = section.lines().skip(1).all(|line| line.starts_with("  cute-viz "));
            assert!(whole, "an example is wrapped, so it cannot be pasted:\n{section}");
            count += run_lines(section, scratch.path());
        }
    }
    assert!(count > 35, "only {count} examples were run");
}

#[test]
fn the_commands_of_the_manual_run() {
    let scratch = scratch_copy();
    let mut count = 0;
    for page in pages() {
        for block in fs::read_to_string(page).unwrap().split("```sh\n").skip(1) {
            count += run_lines(block.split("\n```").next().unwrap(), scratch.path());
        }
    }
    assert!(count > 12, "only {count} commands were run");
}

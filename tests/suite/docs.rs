//! The examples in the manual are run, and must print what the manual shows.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::run;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

pub fn pages() -> Vec<PathBuf> {
    [files_in(".", "md"), files_in("docs", "md")].concat()
}

/// Each command's name, with its line in the overview.
pub fn commands() -> Vec<(String, String)> {
    let overview = run(&["--help"]).output();
    let rows = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let rows = rows.map_while(|line| line.trim().split_once(' '));
    let commands: Vec<_> = rows.map(|(name, line)| (name.into(), line.trim().into())).collect();
    assert!(commands.len() > 10, "{overview}");
    commands
}

/// A shell in the repository's root, with `cute-viz` on its path.
#[cfg(unix)]
pub fn shell(script: &str) -> std::process::Command {
    let binaries = Path::new(env!("CARGO_BIN_EXE_cute-viz")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script]).current_dir(root()).env("PATH", path).env("NO_COLOR", "1");
    shell
}

/// Each `$ command` of the `console` blocks, with the lines shown after it.
#[cfg(unix)]
fn examples(page: &str) -> Vec<(String, Vec<&str>)> {
    let mut examples: Vec<(String, Vec<&str>)> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.split("\n```").next().unwrap().lines() {
            match (line.strip_prefix("$ "), examples.last_mut()) {
                (Some(command), _) => examples.push((command.to_owned(), Vec::new())),
                (None, Some((command, _))) if command.ends_with('\\') => {
                    *command += &format!("\n{line}")
                }
                (None, Some((_, shown))) => shown.push(line.trim_end()),
                (None, None) => panic!("output with no command: {line}"),
            }
        }
    }
    examples
}

/// A line `...` stands for any lines.
#[cfg(unix)]
fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.iter().all(|line| line.is_empty()),
        Some((&"...", rest)) => {
            (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..]))
        }
        Some((first, rest)) => {
            printed.first().unwrap_or(&"") == first
                && matches(rest, printed.get(1..).unwrap_or_default())
        }
    }
}

#[test]
#[cfg(unix)]
fn console_examples_print_what_they_show() {
    let mut count = 0;
    for page in pages() {
        for (command, shown) in examples(&fs::read_to_string(&page).unwrap()) {
            let printed = shell(&format!("exec 2>&1\n{command}")).output().unwrap().stdout;
            let printed = String::from_utf8(printed).unwrap();
            let lines: Vec<_> = printed.lines().map(str::trim_end).collect();
            assert!(matches(&shown, &lines), "{}: {command}\nprints\n{printed}", page.display());
            count += 1;
        }
    }
    assert!(count > 20, "only {count} examples were found");
}

fn outside<'a>(text: &'a str, quote: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(quote).step_by(2)
}

/// The anchor that GitHub gives each heading.
fn anchors(page: &str) -> Vec<String> {
    let prose = outside(page, "```").flat_map(str::lines);
    let headings = prose.filter_map(|line| line.strip_prefix('#')?.split_once(' '));
    let kept = |character: char| character.is_alphanumeric() || " -_".contains(character);
    let anchor = |title: &str| title.to_lowercase().replace(|it| !kept(it), "").replace(' ', "-");
    headings.map(|(_, title)| anchor(title)).collect()
}

#[test]
fn links_lead_to_files_and_headings_that_exist() {
    let mut anchored = 0;
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let without = |text: String, quote| outside(&text, quote).collect();
        let prose = ["```", "``", "`"].into_iter().fold(text, without);
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{} links to {link}", page.display());
            if !anchor.is_empty() {
                let anchors = anchors(&fs::read_to_string(target).unwrap());
                assert!(anchors.iter().any(|it| it == anchor), "{}: {link}", page.display());
                anchored += 1;
            }
        }
    }
    assert!(anchored > 40, "only {anchored} links to headings were found");
}

/// Writing the page evaluates the example of every function.
#[test]
fn the_reference_page_is_the_registry() {
    let page = fs::read_to_string(root().join("docs/functions.md")).unwrap();
    assert!(
        run(&["help", "functions"]).output() == page,
        "run: cargo run -- help functions > docs/functions.md"
    );
}

#[test]
fn each_commands_help_opens_with_its_line_in_the_overview() {
    for (command, summary) in commands() {
        assert_eq!(run(&[&command, "--help"]).output().lines().next(), Some(summary.as_str()));
    }
}

#[test]
fn help_describes_functions_and_commands() {
    let help = run(&["help", "complement"]).output();
    assert!(
        help.contains("Law:") && help.ends_with("complement(4:2, 24)\n  = (2,3):(1,8)\n"),
        "{help}"
    );
    assert!(run(&["help", "banks"]).output().contains("--addresses"));
    assert!(run(&["help", "complment"]).error().contains("did you mean `complement`"));
    assert!(run(&["man"]).output().contains(".SH \"CUTE-VIZ SOLVE\""));
    assert!(run(&["completions", "zsh"]).output().contains("--read-layout"));
}

//! Whole programs from seeded generators, read by cute-viz and run by g++ or CPython. Each answer
//! must be theirs, or a refusal. `CUTE_VIZ_CASES` and `CUTE_VIZ_SEED` pick the programs.

mod cpp;
mod dsl;
mod dsl_programs;
mod python;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::differential::setting;
use crate::differential_cases::Generator;
use crate::support::run;

const DEFAULT_PROGRAMS: u64 = 300;
const PROGRAMS_PER_RUN: u64 = 250;
/// Each program binds `R0` up to this.
const RESULTS: usize = 3;

/// The text with each `$rule` replaced by one of the rule's forms. The deeper it is, the more
/// likely is one of the first two, which end soon.
fn expand(dice: &mut Generator, text: &str, grammar: Grammar, depth: usize) -> String {
    let mut pieces = text.split('$');
    let mut expanded = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (rule, rest) =
            piece.split_at(piece.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(piece.len()));
        let (_, forms) = grammar.iter().find(|(name, _)| *name == rule).expect(rule);
        let is_recursive = forms.iter().any(|form| form.contains(&format!("${rule}")));
        let count = if is_recursive && dice.below(5) < depth { 2 } else { forms.len() };
        let form = dice.pick(&forms[..count]);
        let indent =
            expanded.rsplit('\n').next().unwrap().chars().take_while(|c| *c == ' ').count();
        expanded += &expand(dice, form, grammar, depth + usize::from(is_recursive))
            .replace('\n', &format!("\n{:indent$}", ""));
        expanded += rest;
    }
    expanded
}

type Grammar = &'static [(&'static str, &'static [&'static str])];

/// From a program's number to its results. One that does not compile, or raises, is left out.
type Truths = BTreeMap<u64, Vec<String>>;

fn compare(grammar: Grammar, file: &str, truths: fn(&BTreeMap<u64, String>, &TempDir) -> Truths) {
    let (wanted, seed) = (setting("CUTE_VIZ_CASES", DEFAULT_PROGRAMS), setting("CUTE_VIZ_SEED", 1));
    let (folder, mut dice) = (TempDir::new().unwrap(), Generator(seed));
    let path = folder.path().join(file);
    let (mut tried, mut valid, mut refused, mut wrong) = (0, 0, 0, Vec::new());
    while valid < wanted {
        assert!(tried < 20 * wanted.max(PROGRAMS_PER_RUN), "hardly any program is valid");
        let generate = |number: u64| {
            (number, expand(&mut dice, "$program", grammar, 0).replace("§", &number.to_string()))
        };
        let programs: BTreeMap<_, _> = (tried..tried + PROGRAMS_PER_RUN).map(generate).collect();
        tried += PROGRAMS_PER_RUN;
        for (number, results) in
            truths(&programs, &folder).into_iter().take((wanted - valid) as usize)
        {
            valid += 1;
            fs::write(&path, &programs[&number]).unwrap();
            let eval = |text: &str| run(&["eval", "-f", path.to_str().unwrap(), text]);
            // One run will do if all are right.
            if eval("(R0, R1, R2)").stdout.trim_end() == format!("({})", results.join(",")) {
                continue;
            }
            for (position, truth) in results.iter().enumerate() {
                let answer = eval(&format!("R{position}"));
                match answer.status {
                    0 if answer.stdout.trim_end() == truth => {}
                    2 => refused += 1,
                    _ => wrong
                        .push(format!("{}\nR{position} is {truth}: {answer:?}", programs[&number])),
                }
            }
        }
    }
    let answers = valid as usize * RESULTS;
    println!(
        "{file}: {valid} programs of seed {seed}, {answers} answers, {} wrong, {refused} refused ({:.1}%)",
        wrong.len(),
        100.0 * refused as f64 / answers as f64
    );
    wrong.sort_by_key(String::len);
    assert!(wrong.is_empty(), "{}", wrong[..wrong.len().min(3)].join("\n\n"));
    assert!(refused < answers / 2, "a reader that refuses this much passes too easily");
}

/// Lines of a number and that program's results.
fn printed(command: &mut Command) -> Truths {
    let output = command.output().expect("the program is installed");
    assert!(output.status.success(), "{output:?}");
    let line = |line: &str| {
        let mut words = line.split(' ').map(str::to_owned);
        (words.next().unwrap().parse().unwrap(), words.collect())
    };
    String::from_utf8(output.stdout).unwrap().lines().map(line).collect()
}

fn compiled(programs: &BTreeMap<u64, String>, folder: &TempDir) -> Truths {
    let (source, binary) = (folder.path().join("all.cpp"), folder.path().join("all"));
    let mut left: BTreeSet<_> = programs.keys().copied().collect();
    loop {
        let texts: String =
            left.iter().map(|n| format!("#line 1 \"program {n}\"\n{}\n", programs[n])).collect();
        let show = |n| {
            format!(
                "#line 1 \"program {n}\"\nstd::printf(\"{n} %lld %lld %lld\\n\", p{n}::R0, p{n}::R1, p{n}::R2);\n"
            )
        };
        let shown: String = left.iter().map(show).collect();
        fs::write(&source, format!("#include <cstdint>\n#include <cstdio>\n#include <type_traits>\n{texts}int main() {{\n{shown}}}\n")).unwrap();
        let flags = [
            "-std=c++17",
            "-pedantic-errors",
            "-fno-diagnostics-show-caret",
            "-fconstexpr-depth=64",
            "-o",
        ];
        let output = Command::new("g++")
            .args(flags)
            .args([&binary, &source])
            .output()
            .expect("g++ is installed");
        if output.status.success() {
            return printed(&mut Command::new(&binary));
        }
        let (messages, before) = (String::from_utf8_lossy(&output.stderr), left.len());
        for line in messages.lines().filter(|line| line.contains("error")) {
            line.strip_prefix("program ")
                .and_then(|rest| rest.split(':').next()?.parse().ok())
                .map(|n| left.remove(&n));
        }
        assert!(left.len() < before, "{messages}");
    }
}

fn interpreted(programs: &BTreeMap<u64, String>, folder: &TempDir) -> Truths {
    const DRIVER: &str = "
import json, sys
def spelled(x):
    if isinstance(x, int): return str(int(x))
    if isinstance(x, (tuple, list)): return '(' + ','.join(map(spelled, x)) + ')'
    return '_' if x is None else 'other'
sys.setrecursionlimit(60)
for number, text in json.load(open(sys.argv[1])).items():
    try:
        names = {}
        exec(text, names)
        print(number, *[spelled(names[name]) for name in ('R0', 'R1', 'R2')])
    except Exception: pass
";
    let path = folder.path().join("all.json");
    fs::write(&path, serde_json::to_string(programs).unwrap()).unwrap();
    printed(Command::new("python3").args(["-W", "ignore", "-c", DRIVER]).arg(path))
}

#[test]
#[ignore = "needs g++"]
fn cpp_is_read_as_gcc_compiles_it_or_refused() {
    compare(cpp::GRAMMAR, "program.h", compiled);
}

#[test]
#[ignore = "needs python3"]
fn python_is_read_as_cpython_runs_it_or_refused() {
    compare(python::GRAMMAR, "program.py", interpreted);
}

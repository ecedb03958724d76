//! Answers in C, compiled, against the offsets of their layouts.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::differential::setting;
use crate::differential_cases::Generator;

fn json(args: &[&str]) -> Value {
    let output =
        Command::new(env!("CARGO_BIN_EXE_cute-viz")).args(args).arg("--json").output().unwrap();
    assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// C that prints `offset` at every coordinate, in the layout's 1-D order.
struct Answer {
    layout: String,
    declaration: String,
    offset: String,
    extents: Vec<usize>,
}

impl Answer {
    fn block(&self) -> String {
        let names = match self.extents.len() {
            1 => &["i"][..],
            2 => &["r", "c"],
            _ => &["i0", "i1", "i2"],
        };
        let loop_of =
            |(name, extent)| format!("for (int {name} = 0; {name} < {extent}; ++{name}) ");
        let loops: String = names.iter().zip(&self.extents).rev().map(loop_of).collect();
        format!(
            "{{ {} {loops}printf(\"%ld \", (long)({})); puts(\"\"); }}\n",
            self.declaration, self.offset
        )
    }
}

/// Subscripts are checked against their declaration too.
fn assert_true_to_their_layouts(answers: &[Answer]) {
    assert!(!answers.is_empty());
    let folder = tempfile::tempdir().unwrap();
    let blocks: String = answers.iter().map(Answer::block).collect();
    fs::write(
        folder.path().join("a.c"),
        format!("#include <stdio.h>\nint main(void) {{\n{blocks}}}\n"),
    )
    .unwrap();
    let flags = [
        "-Wall",
        "-Werror",
        "-fsanitize=bounds-strict",
        "-fsanitize-undefined-trap-on-error",
        "a.c",
    ];
    assert!(Command::new("gcc").args(flags).current_dir(&folder).status().unwrap().success());
    let output = Command::new(folder.path().join("a.out")).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(printed.lines().count(), answers.len(), "{}", output.status);
    for (answer, line) in answers.iter().zip(printed.lines()) {
        let offsets: Vec<Value> = line.split_whitespace().map(|it| it.parse().unwrap()).collect();
        let wanted = &json(&["eval", "--values", &answer.layout])["values"];
        assert!(wanted.as_array() == Some(&offsets), "{} is not {}", answer.offset, answer.layout);
    }
}

#[test]
#[ignore = "needs gcc"]
fn random_layouts_have_the_offsets_of_their_expressions() {
    let random = &mut Generator(setting("CUTE_VIZ_SEED", 1));
    let mut answer = |_| {
        let rank = 1 + random.below(3);
        let leaves: Vec<usize> =
            (0..2 * rank).map(|_| random.pick(&[1, 2, 2, 4, 4, 8, 3])).collect();
        let (mut strides, mut next, first) = (vec![0; 2 * rank], 1, random.below(2 * rank));
        for at in (0..2 * rank).map(|at| (first + at) % (2 * rank)) {
            strides[at] = next;
            next = next * leaves[at] + random.pick(&[0, 0, 0, 0, 0, 0, 0, 1]);
        }
        let paired = |all: &[usize]| {
            all.chunks(2).map(|it| format!("({},{})", it[0], it[1])).collect::<Vec<_>>().join(",")
        };
        let swizzles: String = (0..random.pick(&[0, 1, 1, 1, 2]))
            .map(|_| {
                format!(
                    "Sw<{},{},{}> o ",
                    1 + random.below(2),
                    random.below(3),
                    random.pick(&[2, 3, -2])
                )
            })
            .collect();
        let start = if swizzles.is_empty() { "" } else { random.pick(&["", "", "", "24 o "]) };
        let layout = format!("{swizzles}{start}({}):({})", paired(&leaves), paired(&strides));
        let offset = json(&["eval", "--as", "c", &layout])["text"].as_str().unwrap().to_owned();
        let extents = leaves.chunks(2).map(|it| it[0] * it[1]).collect();
        Answer { layout, declaration: String::new(), offset, extents }
    };
    assert_true_to_their_layouts(
        &(0..setting("CUTE_VIZ_CASES", 300)).map(&mut answer).collect::<Vec<_>>(),
    );
}

#[test]
#[ignore = "needs gcc"]
fn solved_arrays_have_the_offsets_of_their_layouts() {
    let mut answers = Vec::new();
    for (element, extents, read) in [
        ("float", &[32, 32][..], "s[lane][j] for j in 0..32"),
        ("short", &[64, 64], "s[lane][8 * j]:16 for j in 0..8"),
        ("double", &[48, 24], "s[lane][0]"),
        ("float", &[8, 128], "s[lane % 2 * 4][lane / 2]"),
        ("int", &[1024], "s[lane * 32]"),
        ("int", &[3, 32, 16], "s[1][lane][0]"),
        ("float", &[32, 40], "s[lane][0]"),
    ] {
        let tile = format!(
            "{element} s{}",
            extents.iter().map(|it| format!("[{it}]")).collect::<String>()
        );
        let solved = json(&["solve", &tile, "--read", read]);
        for solution in solved["solutions"].as_array().unwrap() {
            let text = |value: &Value| value.as_str().unwrap().to_owned();
            answers.push(Answer {
                layout: text(&solution["layout"]),
                declaration: format!("static {}", text(&solution["c"]["declaration"])),
                offset: format!("&{} - ({element} *)s", text(&solution["c"]["element"])),
                extents: extents.to_vec(),
            });
        }
    }
    assert!(answers.len() > 10);
    assert_true_to_their_layouts(&answers);
}

//! Programs of the Python DSL, read by cute-viz and traced by the real one.

use std::collections::BTreeMap;
use std::fs;

use tempfile::TempDir;

use super::dsl_programs::{FAMILIES, GRAMMAR, PRELUDE};
use super::expand;
use crate::differential::{dsl_python, setting};
use crate::differential_cases::Generator;
use crate::support::run;

/// Of each family.
const DEFAULT_PROGRAMS: u64 = 40;

/// The result of each program that the DSL accepts.
fn traced(programs: &[String], arch: &str, folder: &TempDir) -> BTreeMap<usize, String> {
    let list = folder.path().join("programs.json");
    fs::write(&list, serde_json::to_string(programs).unwrap()).unwrap();
    let output = dsl_python()
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/outside/fixtures/dsl_results.py"))
        .arg(list)
        .env("CUTE_DSL_ARCH", arch)
        .current_dir(folder.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let line = |line: &str| {
        let (number, result) = line.split_once(' ')?;
        Some((number.parse().ok()?, result.to_owned()))
    };
    String::from_utf8(output.stdout).unwrap().lines().filter_map(line).collect()
}

/// Without what the DSL does not have: addresses, and the flag of a swizzle that is meant for bytes.
fn as_the_dsl_knows(answer: &str) -> String {
    let (mut known, mut rest) = (String::new(), answer.trim_end());
    while let Some((before, after)) = rest.split_once("b](") {
        let (address, later) = after.split_once(") o ").unwrap();
        if address == "unset" {
            known += before.rsplit_once("smem_ptr").unwrap().0;
            known += if later.starts_with("Sw<0,4,3> o ") { "" } else { "0 o " };
            rest = later.strip_prefix("Sw<0,4,3> o ").unwrap_or(later);
        } else {
            known +=
                &format!("{}b] o ", before.replace("subptr", "ptr").replace("tmem_[", "tmem_ptr["));
            rest = later;
        }
    }
    (known + rest).replace("GMMA::", "").replace("UMMA::", "")
}

fn compare(arch: &str) {
    let (count, seed) = (setting("CUTE_VIZ_CASES", DEFAULT_PROGRAMS), setting("CUTE_VIZ_SEED", 1));
    let (folder, mut dice) = (TempDir::new().unwrap(), Generator(seed));
    let families = FAMILIES.iter().filter(|(_, own)| *own == arch).map(|(family, _)| *family);
    let families: Vec<_> =
        families.flat_map(|it| std::iter::repeat_n(it, count as usize)).collect();
    let generate =
        |family| format!("{PRELUDE}{}\n", expand(&mut dice, &format!("${family}"), GRAMMAR, 0));
    let programs: Vec<_> = families.iter().map(generate).collect();
    let (truths, path) = (traced(&programs, arch, &folder), folder.path().join("program.py"));

    // For each family: the equal results, the refusals of both, and those of cute-viz alone.
    let (mut counts, mut wrong) = (BTreeMap::<_, [u64; 3]>::new(), Vec::new());
    for (number, (program, family)) in programs.iter().zip(families).enumerate() {
        fs::write(&path, program).unwrap();
        let answer = run(&["eval", "-f", path.to_str().unwrap(), "--arch", arch, "R"]);
        let (counts, shown) = (counts.entry(family).or_default(), &program[PRELUDE.len()..]);
        match (truths.get(&number), answer.status) {
            (Some(truth), 0) if *truth == as_the_dsl_knows(&answer.stdout) => counts[0] += 1,
            (None, 2) => counts[1] += 1,
            (Some(truth), 2) => {
                counts[2] += 1;
                println!(
                    "{shown}is {truth}, and refused: {}\n",
                    answer.stderr.lines().find(|it| it.starts_with("error")).unwrap()
                );
            }
            (truth, _) => wrong.push(format!("{shown}is {truth:?}, not {}", answer.stdout)),
        }
    }
    println!(
        "{arch}, seed {seed}: {} wrong; equal, refused by both, refused by cute-viz: {counts:?}",
        wrong.len()
    );
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(!counts.is_empty(), "no program is for {arch}");
    for (family, [equal, _, refused]) in counts {
        assert!(
            equal >= count.div_ceil(3) && refused <= count / 5,
            "too little of {family} is compared"
        );
    }
}

#[test]
#[ignore = "needs the Python DSL"]
fn dsl_source_is_read_as_the_dsl_traces_it_for_hopper() {
    compare("sm_90a");
}

#[test]
#[ignore = "needs the Python DSL"]
fn dsl_source_is_read_as_the_dsl_traces_it_for_blackwell() {
    compare("sm_100a");
}

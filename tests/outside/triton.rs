//! The real Triton's layouts, and the PTX that it makes of them.

use std::collections::BTreeMap;

use serde_json::Value;

use super::differential::{dsl_python, setting};
use super::support::run;

/// The lines that a script prints.
fn from_triton(script: &str, arguments: &[&str]) -> Vec<Value> {
    let cache = tempfile::tempdir().unwrap();
    let output = dsl_python()
        .arg(format!("{}/tests/outside/fixtures/{script}", env!("CARGO_MANIFEST_DIR")))
        .args(arguments)
        .env("TRITON_CACHE_DIR", cache.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn random_cases(kind: &str) -> Vec<Value> {
    let (seed, count) = (setting("CUTE_VIZ_SEED", 1), setting("CUTE_VIZ_CASES", 300));
    from_triton("triton_cases.py", &[kind, &seed.to_string(), &count.to_string()])
}

fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value[field].as_str().unwrap_or_else(|| panic!("no {field} in {value}"))
}

fn list<'a>(value: &'a Value, field: &str) -> &'a [Value] {
    value[field].as_array().unwrap_or_else(|| panic!("no {field} in {value}"))
}

/// The one layout among the random ones that Triton takes and cute-viz does not.
fn is_transposed_batch(report: &Value) -> bool {
    report["error"]["message"].as_str().is_some_and(|it| it.contains("only for a matrix"))
}

#[test]
#[ignore = "needs Triton: CUTE_DSL_PYTHON"]
fn random_types_are_tritons_linear_layouts() {
    let (cases, mut compared) = (random_cases("layouts"), 0);
    for case in &cases {
        let report = run(&["eval", "--json", "--values", text(case, "type")]).json();
        if is_transposed_batch(&report) {
            continue;
        }
        let mut wanted = vec![0];
        for step in list(case, "steps") {
            wanted.extend(wanted.clone().iter().map(|it| it ^ step.as_u64().unwrap()));
        }
        let values: Vec<_> =
            list(&report, "values").iter().map(|it| it.as_u64().unwrap()).collect();
        assert_eq!(values.len(), wanted.len(), "{case}");
        // Triton gives a memdesc's index at each offset, and cute-viz the offset of each index.
        let agrees = if case["is_shared"] == true {
            (0..).zip(&wanted).all(|(offset, &index)| values[index as usize] == offset)
        } else {
            values == wanted
        };
        assert!(agrees, "{case}");
        compared += 1;
    }
    assert!(compared > 0 && 10 * compared > 9 * cases.len());
}

/// The wavefronts and the conflicts of each instruction and width.
type Totals = BTreeMap<String, [i64; 2]>;

fn totals<'a>(accesses: impl IntoIterator<Item = &'a Value>) -> Totals {
    let mut totals = Totals::new();
    for access in accesses {
        let kind = format!("{} of {}", text(access, "instruction"), access["width"]);
        for (total, field) in
            totals.entry(kind).or_default().iter_mut().zip(["wavefronts", "conflicts"])
        {
            *total += access[field].as_i64().unwrap_or_else(|| panic!("{access}"));
        }
    }
    totals
}

/// The report of a command on a case's `ttgir` or `ptx`, which follows `command` as a file.
fn report_on(case: &Value, kind: &str, command: &[&str]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(format!("kernel.{kind}"));
    std::fs::write(&path, text(case, kind)).unwrap();
    run(&[command, &[path.to_str().unwrap(), "--json"]].concat()).json()
}

fn audited(case: &Value) -> Value {
    report_on(case, "ptx", &["audit"])["kernels"][0].take()
}

fn banks(case: &Value, tile: &str, written: &str, read: &str) -> Value {
    report_on(case, "ttgir", &["banks", tile, "--write", written, "--read", read, "-f"])
}

#[test]
#[ignore = "needs Triton: CUTE_DSL_PYTHON"]
fn random_accesses_cost_what_tritons_ptx_does() {
    let (cases, mut compared) = (random_cases("accesses"), 0);
    for case in &cases {
        let (report, kernel) =
            (banks(case, "%tile", text(case, "written"), "%read"), audited(case));
        let (source, is_faulty) = (text(case, "ttgir"), !list(&kernel, "faults").is_empty());
        if report["error"].is_null() {
            assert!(!is_faulty, "{source}");
            assert_eq!(
                totals(list(&report, "accesses")),
                totals(list(&kernel, "sites")),
                "{source}"
            );
            compared += 1;
        } else if report["error"]["kind"] == "misaligned" {
            assert!(is_faulty, "{source}");
        } else {
            let is_open = text(&report["error"], "message").contains("cannot know");
            assert!(is_open || is_transposed_batch(&report), "{source}\n{report}");
        }
    }
    assert!(compared > 0 && 4 * compared > 3 * cases.len(), "{compared} of {}", cases.len());
}

#[test]
#[ignore = "needs Triton: CUTE_DSL_PYTHON"]
fn banks_on_a_kernels_types_agrees_with_audit_on_its_ptx() {
    let kernels = from_triton("triton_kernels.py", &[]);
    let agreed = |case: &Value| {
        // Each as the result and the operand of one operation.
        let operations = |name: &'static str| {
            let lines = text(case, "ttgir").lines().map(|it| Vec::from_iter(it.split_whitespace()));
            lines.filter(move |words| words.get(2) == Some(&name)).map(|words| (words[0], words[3]))
        };
        let reports = operations("ttg.local_alloc").map(|(tile, written)| {
            let (read, _) = operations("ttg.local_load").find(|(_, it)| *it == tile).unwrap();
            banks(case, tile, written, read)
        });
        let (reports, kernel) = (Vec::from_iter(reports), audited(case));
        let is_typed =
            |site: &&Value| !list(case, "converting_lines").contains(&site["frames"][0]["line"]);
        let found = totals(reports.iter().flat_map(|it| list(it, "accesses")));
        assert_eq!(found, totals(list(&kernel, "sites").iter().filter(is_typed)));
        format!("{found:?}")
    };
    assert_eq!(
        Vec::from_iter(kernels.iter().map(agreed)),
        [
            r#"{"ldmatrix of 16": [128, 0], "ldmatrix.trans of 16": [64, 0], "st of 16": [96, 0]}"#,
            r#"{"ld of 4": [32, 0], "st of 4": [32, 0]}"#,
            r#"{"ld of 4": [1024, 992], "st of 4": [32, 0]}"#,
        ]
    );
    assert_eq!(text(&kernels[2], "ttgir"), include_str!("../../examples/kernels/transpose.ttgir"));
}

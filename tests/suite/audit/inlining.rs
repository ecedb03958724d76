//! The lines of sites in inlined functions, whose chains nvcc writes only once.

use super::{audit, kernel};

/// A call from `line` of the kernel, by way of a library's `copy`, of a function that stores.
fn call(line: usize, function: &str) -> String {
    format!(
        ".loc 1 {line} 3\n.loc 2 50 3, function_name copy, inlined_at 1 {line} 3\n{}",
        again(function)
    )
}

fn again(function: &str) -> String {
    format!(".loc 2 9 5, function_name {function}, inlined_at 2 50 3\n{STORE}")
}

const STORE: &str = "st.volatile.shared.b32 [a], t;\n";
const ELSEWHERE: &str = ".loc 1 90 3\nbar.sync 0;\n";

fn ptx(parts: &[&str]) -> String {
    kernel(&parts.concat()) + ".file 1 \"k.cu\" .file 2 \"/include/cute/copy.hpp\""
}

/// For each site, the lines that it may be at, and how many stores it has.
fn lines(parts: &[&str]) -> Vec<(Vec<u64>, u64)> {
    let report = audit(&ptx(parts), "--json").json();
    let sites = report["kernels"][0]["sites"].as_array().unwrap().iter().map(|site| {
        let candidates = site["candidates"].as_array().unwrap();
        let places = if candidates.is_empty() { &vec![site["place"].clone()] } else { candidates };
        let lines = places.iter().map(|it| it["line"].as_u64().unwrap()).collect();
        (lines, site["wavefronts"].as_u64().unwrap())
    });
    let mut sites: Vec<_> = sites.collect();
    sites.sort();
    sites
}

#[test]
fn the_name_of_the_function_tells_calls_from_one_position_apart() {
    let found = lines(&[&call(10, "f"), &call(20, "g"), ELSEWHERE, &again("f")]);
    assert_eq!(found, [(vec![10], 2), (vec![20], 1)]);
}

#[test]
fn a_call_goes_on_until_the_code_leaves_it() {
    let (first, second, more) = (call(10, "f"), call(20, "f"), again("f"));
    assert_eq!(lines(&[&first, &more, &second, &more]), [(vec![10], 2), (vec![20], 2)]);
    for between in [ELSEWHERE, "round:\n"] {
        let found = lines(&[&first, &second, between, &more]);
        assert_eq!(found, [(vec![10], 1), (vec![10, 20], 1), (vec![20], 1)]);
    }
}

#[test]
fn the_later_rounds_of_an_unrolled_loop_are_not_put_down_to_its_last_call() {
    let parts = [&call(10, "f"), &call(20, "f"), STORE, STORE];
    assert_eq!(lines(&parts), [(vec![10], 1), (vec![10, 20], 3)]);
    let strided = [&["mad.lo.s32 a, t, 8, a;\n"], &parts[..]].concat();
    let text = audit(&ptx(&strided), "").stdout;
    assert!(text.contains("k.cu:10 or 20: st of 4 B"), "{text}");
}

//! C arrays as tiles, index expressions as accesses, and fitted layouts.

use std::collections::{HashMap, HashSet};

use proptest::prelude::*;
use serde_json::json;

use crate::support::{Run, run, seeded};

const WRITE: &str = "s[threadIdx.y + 8 * j][threadIdx.x] for j in 0..4";
const READ: &str = "s[threadIdx.x][threadIdx.y + 8 * j] for j in 0..4";

fn transpose(command: &str, tile: &str, flags: &[&str]) -> Run {
    run(&[&[command, tile, "--block", "32,8", "--write", WRITE, "--read", READ], flags].concat())
}

fn with_file(text: &str, args: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kernel.cu");
    std::fs::write(&path, text).unwrap();
    run(&[args, &["-f", path.to_str().unwrap()]].concat())
}

#[test]
fn solve_answers_an_array_in_c() {
    let answer = transpose("solve", "__shared__ float s[32][32];", &["--json"]).json();
    let in_c = |declaration, element| json!({"declaration": declaration, "element": element, "replaces": "s[r][c]"});
    assert_eq!(
        answer["solutions"][0]["c"],
        in_c("__shared__ float s[32][32];", "s[r][c ^ (r & 31)]")
    );
    assert_eq!(answer["solutions"][1]["c"], in_c("__shared__ float s[32][33];", "s[r][c]"));
}

#[test]
fn verify_lets_padding_go_unwritten_and_not_what_is_read() {
    assert_eq!(transpose("verify", "float s[32][33]", &["--json"]).json()["elements_read"], 1024);
    let halves = ["--write", "s[tid]", "--write", "s[tid + 32]"];
    let reading = |read| run(&[&["verify", "float s[96]", "--read", read], &halves[..]].concat());
    assert_eq!(reading("s[2 * tid]").status, 0);
    assert!(reading("s[3 * tid]").stdout.contains("no thread writes"));
}

#[test]
fn a_kernels_own_variables_follow_the_thread() {
    let kernel = "constexpr int kRows = 32;
        __device__ int column() { return threadIdx.x / 32; }
        __global__ void k() { __shared__ int tile[kRows][64]; const int tid = threadIdx.x % kRows; int row = tid; }";
    let read = "tile[row][column() + 2 * j] for j in 0..kRows / 16";
    let answer = with_file(
        kernel,
        &["banks", "--in", "k", "tile", "--block", "64", "--read", read, "--json"],
    )
    .json();
    assert_eq!((&answer["wavefronts"], &answer["worst_ways"]), (&json!(128), &json!(32)));
    let changed = kernel.replace("int row = tid;", "int row = tid; row += step();");
    let refusal = with_file(&changed, &["banks", "--in", "k", "tile", "--read", read]).error();
    assert!(refusal.contains("`row` may be changed"), "{refusal}");
}

#[test]
fn a_bad_access_names_its_cause() {
    for (access, cause) in [
        ("s[lane][0]:16", "thread 1's ld of 16 B"),
        ("s[lane][j] for j in 30..34", "thread 0 (threadIdx 0,0) with j = 33 reaches 33"),
        ("s[threadIdx.x - 1][0]", "reaches 4294967295"),
        ("s[0][32]:8", "reaches 33"),
        ("s[lane][4 / warp]", "by zero"),
        ("s[tid]", "2 in all"),
        ("t[lane][0]", "the tile is `s`"),
        ("s[lane][0]:3", "1, 2, 4, 8 or 16"),
        ("s[lane][j] for j in 0..=3", "B is left out"),
        ("s[lane][j] for j in 4..4", "no rounds"),
        ("s[i][j] for i in 0..4 for j in 0..i", "cannot depend on `i`"),
        ("s[lane][0] for j in 0..100000", "262144"),
        ("s[lane][blockIdx.x]", "blockIdx.x"),
        ("s[lane][0", "not closed"),
    ] {
        let error = run(&["banks", "float s[32][33]", "--block", "16,4", "--read", access]).error();
        assert!(error.contains(cause), "{access}: {error}");
    }
}

#[test]
fn predicated_threads_sit_a_round_out() {
    let args = ["banks", "float s[64]", "--read", "s[32 * tid]", "--predicated", "--json"];
    assert_eq!(run(&args).json()["wavefronts"], 2);
}

#[test]
fn neighbours_that_ptxas_could_merge_are_pointed_out() {
    let warnings = |tile, reads: &[&str]| {
        let reads = reads.iter().flat_map(|read| ["--read", read]);
        run(&["banks", tile].into_iter().chain(reads).collect::<Vec<_>>()).stderr
    };
    assert!(warnings("float s[32][32]", &["s[tid][j] for j in 0..4"]).contains("with :16"));
    assert!(warnings("float s[64]", &["s[2 * tid]", "s[2 * tid + 1]"]).contains("with :8"));
    assert_eq!(warnings("float s[32][33]", &["s[tid][j] for j in 0..4"]), "");
}

#[test]
fn a_function_is_fitted_or_its_first_stray_is_named() {
    let fitted = |body: &str, shape: &str| {
        let call = format!("fit_layout({shape}, at)");
        with_file(&format!("int at(int r, int c) {{ return {body}; }}"), &["eval", &call])
    };
    let found = fitted("r * 64 + (c ^ (r % 8 * 8))", "(16,64)").output();
    assert_eq!(found.replace('_', ""), "Sw<3,3,3> o 0 o (16,64):(64,1)\n");
    let stray = fitted("r == 2 && c == 1 ? 1000 : r + 3 * c", "(3,5)").error();
    assert!(stray.contains("is 1000, at (2,1)"), "{stray}");
    assert!(fitted("r", "(1024,1024)").error().contains("65536"));
}

proptest! {
    #![proptest_config(seeded(32))]

    /// Words that a warp asks of one bank take turns.
    #[test]
    fn subscripts_cost_what_their_addresses_do(
        [a, b, c] in [0..9_i64, 0..9, 0..5],
        pitch in 32..36_i64,
        [x, y] in prop::sample::select(vec![[32_i64, 2], [16, 3], [5, 9]]),
    ) {
        let access = format!("s[(threadIdx.x * {a} + j) % 32][(threadIdx.y * {b} ^ lane * {c}) % 32] for j in 1..3");
        let (tile, block) = (format!("unsigned s[32][{pitch}]"), format!("{x},{y}"));
        let answer = run(&["banks", &tile, "--block", &block, "--write", &access, "--json"]).json();
        let mut words: HashMap<_, HashSet<i64>> = HashMap::new();
        for (tid, j) in (0..x * y).flat_map(|tid| [(tid, 1), (tid, 2)]) {
            let word = (tid % x * a + j) % 32 * pitch + ((tid / x * b) ^ (tid % 32 * c)) % 32;
            words.entry((tid / 32, j, word % 32)).or_default().insert(word);
        }
        let mut ways = HashMap::new();
        for ((warp, j, _), words) in words {
            let most: &mut usize = ways.entry((warp, j)).or_default();
            *most = words.len().max(*most);
        }
        prop_assert_eq!(&answer["wavefronts"], ways.values().sum::<usize>());
    }

    #[test]
    fn the_offsets_of_a_layout_are_fitted_by_an_equal_one(
        extents in [1..5_i64, 1..5, 1..7],
        strides in [0..40_i64, 0..40, 0..40],
        swizzles in prop::sample::select(vec!["", "Sw<2,0,2> o ", "Sw<1,2,-2> o 5 o ", "Sw<1,0,3> o Sw<1,1,1> o "]),
    ) {
        let ([a, b, c], [d, e, f]) = (extents, strides);
        let layout = format!("{swizzles}(({a},{b}),{c}):(({d},{e}),{f})");
        let offsets = run(&["eval", "--values", &layout]).output();
        let table = offsets.split_whitespace().collect::<Vec<_>>().join(",");
        let fitted = format!("fit_layout(({},{c}), ({table}))", a * b);
        prop_assert_eq!(run(&["eval", "--values", &fitted]).output(), offsets);
    }
}

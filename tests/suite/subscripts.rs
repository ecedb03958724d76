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
    crate::readers::with_file("kernel.cu", text, args)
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
    assert!(refusal.contains("`row` changes"), "{refusal}");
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
        ("s[0][j] for j in tid..32", "cannot depend on the thread"),
        ("s[0][0] for 3 in 0..2", "a loop is"),
        ("s[lane][0].x", "no member"),
        ("*(float4*)&s[lane][4]", "s[lane][4]:16"),
        ("reinterpret_cast<float4*>(&s[lane][4])[0]", "s[lane][4]:16"),
    ] {
        let error = run(&["banks", "float s[32][33]", "--block", "16,4", "--read", access]).error();
        assert!(error.contains(cause), "{access}: {error}");
    }
}

#[test]
fn an_access_is_read_as_it_is_pasted() {
    for (access, wavefronts) in [
        ("s[tid<16 ? tid : 0][0]", 16),
        ("s[j<1 ? lane : 0][0] for j in 0..2", 33),
        ("s[(uint)tid /* row ] */][0]; // a column", 32),
        ("s[j][0] for j in 0..blockDim.x / 8", 4),
    ] {
        let answer = run(&["banks", "float s[32][32]", "--read", access, "--json"]).json();
        assert_eq!(answer["wavefronts"], wavefronts, "{access}");
    }
}

#[test]
fn what_only_looks_like_subscripts_is_a_value() {
    let read = |access| run(&["banks", "float s[32][32]", "-D", "S=((32,4),2)", "--read", access]);
    assert!(read("S[0]:(1,32)").stdout.contains("32 threads"));
    assert!(!read("S[2]").error().contains("a subscript for each mode"));
}

#[test]
fn a_local_is_found_in_any_block_if_it_has_one_meaning() {
    let kernel = "#define N 4
    __device__ int twice() { int i = 1; i *= 2; return i; }
    __global__ void k(int n) {
        __shared__ float s[1024];
        int late = threadIdx.x * 32, hidden = 0, once, moved = 0;
        s[late] = 0; late = 0; once = threadIdx.x * 4; moved += n; int before = moved;
        for (uint i = 0; i < 4; i++) { int row = threadIdx.x << i; int hidden = row; s[row] = 0; }
        if (n > 0) { int lane = threadIdx.x * 2; s[lane] = 0; }
    }";
    let read = |access, flags: &[&str]| {
        with_file(
            kernel,
            &[&["banks", "--in", "k", "s", "--json", "--read", access], flags].concat(),
        )
    };
    for (access, wavefronts) in [("s[row] for i in 0..4", 15), ("s[lane]", 2), ("s[once]", 4)] {
        assert_eq!(read(access, &[]).json()["wavefronts"], wavefronts, "{access}");
    }
    let given = read("s[moved]", &["-D", "moved=threadIdx.x * 8"]);
    assert_eq!(given.stderr, "");
    assert_eq!(given.json()["wavefronts"], 8);
    for (access, flags, cause) in [
        ("s[late]", &[][..], "`late` has several values"),
        ("s[hidden]", &[], "`hidden` has several values"),
        ("s[row]", &[], "add `for i in A..B`"),
        ("s[before] for moved in 0..2", &[], "`moved` may be changed"),
        ("s[twice()] for i in 0..2", &[], "`i` may be changed"),
        ("s[N] for N in 0..2", &[], "is a macro"),
        ("s[tid]", &["-D", "blockDim.x=64"], "--block"),
    ] {
        let refusal = read(access, flags);
        assert!(refusal.status == 2 && refusal.stderr.contains(cause), "{}", refusal.stderr);
    }
}

#[test]
fn a_loop_that_starts_at_the_thread_is_not_the_same_for_all() {
    let kernel = "__global__ void k() {
        __shared__ float s[32][32];
        const int first = threadIdx.x;
        for (int i = first; i < 1024; i += blockDim.x) { int r = i / 32, c = i % 32; s[c][r] = 0; }
    }";
    let banks = |access: &str, flags: &[&str]| {
        with_file(kernel, &[&["banks", "--in", "k", "s", "--write", access], flags].concat())
    };
    for refused in [banks("s[c][r] for i in 0..1024", &[]), banks("s[c][r]", &["-D", "i=0"])] {
        assert!(refused.error().contains("differs from thread to thread"));
    }
    assert!(banks("s[c][r]", &["-D", "i=threadIdx.x"]).output().starts_with("32-way"));
}

#[test]
fn a_new_declaration_keeps_all_of_the_old() {
    let file = "typedef float Row[32]; using Square = float[32][32];
    struct Storage { float first[3]; float t[32][32]; };
    __global__ void other() { float a[4]; }
    __global__ void k() {
        __shared__ float a[32][32], b[32][32] __attribute__((aligned(16)));
        __shared__ Row rows[32]; Square __shared__ square; __shared__ Storage all;
    }";
    for (array, declaration) in [
        ("a", "__shared__ float a[32][33];"),
        ("b", "__attribute__((aligned(16))) __shared__ float b[32][33];"),
        ("rows", "__shared__ float rows[32][33];"),
        ("square", "float __shared__ square[32][33];"),
        ("all.t", "float t[32][33];"),
    ] {
        let read = format!("{array}[tid][0]");
        let answer = with_file(file, &["solve", "--in", "k", array, "--read", &read]).output();
        assert!(answer.contains(&format!("or: {declaration}")), "{answer}");
    }
    let flat = ["--write", "s[tid] via 1024:1", "--read", "s[tid][0]"];
    let flat = run(&[&["solve", "float s[32][32]"], &flat[..]].concat()).output();
    assert!(flat.contains("access 1 takes the flat index i % 32 + i / 32 * 33"), "{flat}");
    let single = run(&["solve", "float s[1][32][32]", "--read", "s[0][tid][0]"]).output();
    assert!(single.contains("or: float s[1][32][33];"), "{single}");
    let tma =
        run(&["solve", "half s[64][64]", "--write", "tma", "--read", "s[tid][0]:16"]).output();
    assert!(tma.contains("in C: alignas(1024) half s[64][64];"), "{tma}");
}

#[test]
fn the_subscripts_for_a_member_hold_at_its_offset() {
    for first in [1, 3, 16, 32, 96] {
        let file = format!("struct S {{ float first[{first}]; float t[64][32]; }}; S all;");
        let read = "all.t[tid / 2 * 3 + 1][tid % 2]";
        let answer = with_file(&file, &["solve", "all.t", "--read", read, "--json"]).json();
        let offers = answer["solutions"].as_array().unwrap().iter();
        let offers: Vec<_> = offers.filter(|it| it["c"].is_object()).collect();
        assert!(!offers.is_empty());
        for offer in offers {
            let [declaration, element] =
                ["declaration", "element"].map(|it| offer["c"][it].as_str().unwrap());
            let file = format!(
                "struct S {{ float first[{first}]; {declaration} }}; S all;
                void k() {{ int r = threadIdx.x / 2 * 3 + 1, c = threadIdx.x % 2; }}"
            );
            let args = ["banks", "--in", "k", "all.t", "--read", element, "--json"];
            assert_eq!(with_file(&file, &args).json()["conflicts"], offer["conflicts"], "{offer}");
        }
    }
}

#[test]
fn a_tile_is_the_array_that_it_seems() {
    let read = |tile| run(&["banks", tile, "--read", "s[tid][0]"]);
    assert!(read("float s[32][32], t[32][33];").error().contains("the tile is `t`"));
    assert!(read("float s[N][32]").error().contains("unknown name `N`"));
    for (tile, width) in
        [("__nv_bfloat162 s[32][8]", 4), ("uchar2 s[32][8]", 2), ("double2 s[32][8]", 16)]
    {
        assert!(read(tile).stdout.contains(&format!("ld of {width} B")), "{tile}");
    }
}

#[test]
fn verify_checks_every_statement_against_every_read() {
    let verify = |flags: &[&str]| run(&[&["verify", "float s[2][32]", "--json"], flags].concat());
    let [first, second] = ["s[0][tid]", "s[1][tid]"];
    let crossed = verify(&["--write", first, "--write", second, "--read", second, "--read", first]);
    assert_eq!(crossed.json()["elements_read"], 64);
    let race = verify(&["--write", "s[0][tid / 2]"]);
    assert!(race.status == 1 && race.stdout.contains("threads 0 and 1 both write"));
    assert_eq!(verify(&["--write", "s[0][tid ^ j] for j in 0..2"]).status, 0);
    assert!(verify(&["--write", "s[2][tid]", "--predicated"]).stderr.contains("nothing to judge"));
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
    let of_macro =
        with_file("#define AT(r, c) ((r) * 33 + (c))", &["eval", "fit_layout((4,8), AT)"]);
    assert_eq!(of_macro.output().replace('_', ""), "(4,8):(33,1)\n");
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

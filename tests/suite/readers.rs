//! C++ and Python files give the language's own value, or a refusal that says where and why.

use std::fs;

use tempfile::TempDir;

use crate::support::{Run, run};

/// A folder with these files.
pub fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// `%` in an argument stands for the folder.
pub fn run_in(folder: &TempDir, args: &[&str]) -> Run {
    let args: Vec<_> =
        args.iter().map(|arg| arg.replace('%', folder.path().to_str().unwrap())).collect();
    run(&args.iter().map(String::as_str).collect::<Vec<_>>())
}

/// Runs with `-f` and a file of this name.
pub fn with_file(name: &str, text: impl AsRef<[u8]>, args: &[&str]) -> Run {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, text).unwrap();
    run(&[args, &["-f", path.to_str().unwrap()]].concat())
}

/// Each case is `== title`, a text, and then `=> value` or `!! part of the error`.
pub fn cases_in(cases: &str) -> impl Iterator<Item = (&str, Result<&str, &str>)> {
    cases.split("\n\n== ").map(|case| {
        let (text, wanted) = case.trim_end().split_once('\n').unwrap().1.rsplit_once('\n').unwrap();
        (text, wanted.strip_prefix("=> ").ok_or_else(|| wanted.strip_prefix("!! ").expect(case)))
    })
}

/// The text of each case is a file that binds `R0`.
fn check_cases(name: &str, cases: &str) {
    for (text, wanted) in cases_in(cases) {
        let answer = with_file(name, text, &["eval", "R0"]);
        let holds = match wanted {
            Ok(value) => answer.status == 0 && answer.stdout.trim_end() == value,
            Err(part) => {
                answer.status == 2
                    && answer.stderr.contains(part)
                    && answer.stderr.contains(&format!("{name}:"))
            }
        };
        assert!(holds, "{text}\nwanted {wanted:?}\n{}{}", answer.stdout, answer.stderr);
    }
}

#[test]
fn cpp_is_exact_or_refused() {
    check_cases("case.h", include_str!("../inputs/cpp.txt"));
}

#[test]
fn python_is_exact_or_refused() {
    check_cases("case.py", include_str!("../inputs/python.txt"));
}

#[test]
fn the_dsl_has_its_own_forms_and_refusals() {
    check_cases("case.py", include_str!("../inputs/dsl.txt"));
}

#[test]
fn headers_are_found_beside_the_file_and_in_given_folders() {
    let files = folder(&[
        (
            "k.cu",
            "#include <cute/tensor.hpp>\n#include \"a.h\"\n#include \"a.h\"\n#include <lib/b.h>\nusing L = Layout<Shape<Int<kRows>, Int<COLS>>>;",
        ),
        ("a.h", "#pragma once\nconstexpr int kRows = 4;"),
        ("include/lib/b.h", "#ifndef B_H\n#define B_H\n#include \"b.h\"\n#define COLS 8\n#endif"),
        ("include/cute/tensor.hpp", "#error never read ("),
        ("loop.h", "#include \"loop.h\""),
    ]);
    assert_eq!(
        run_in(&files, &["eval", "-f", "%/k.cu", "-I", "%/include", "L"]).output(),
        "(_4,_8):(_1,_4)\n"
    );
    let error = run_in(&files, &["eval", "-f", "%/k.cu", "L"]).error();
    assert!(error.contains("`#include <lib/b.h>`, at") && error.contains("-I DIR"), "{error}");
    assert_eq!(run_in(&files, &["eval", "-f", "%/k.cu", "kRows"]).output(), "4\n");
    assert!(run_in(&files, &["info", "-f", "%/loop.h"]).error().contains("includes itself"));
    let overwrite = run_in(&files, &["print", "-f", "%/k.cu", "4:1", "-o", "%/a.h"]);
    assert!(overwrite.error().contains("it is an input"));
}

#[test]
fn a_folder_is_no_library_by_its_name_alone() {
    let files = folder(&[
        ("k.h", "#include \"cuda/rows.h\"\n#include <cute/columns.h>\n#include <cutlass/array.h>"),
        ("cuda/rows.h", "#define ROWS 4"),
        ("own/cute/columns.h", "#define COLUMNS 8"),
        ("real/cutlass/cutlass.h", ""),
        ("real/cutlass/array.h", "never read ("),
    ]);
    let args = ["eval", "-f", "%/k.h", "-I", "%/own", "-I", "%/real", "ROWS * COLUMNS"];
    assert_eq!(run_in(&files, &args).output(), "_32\n");
}

#[test]
fn a_header_that_may_be_included_casts_doubt_on_what_it_holds() {
    let files = folder(&[
        (
            "k.h",
            "#define ROWS 4\ntemplate <int> constexpr int pad = 0;
            #ifdef __GNUC__\n#include \"wide.h\"\n#endif\n#include \"common.h\"
            #ifndef DEPTH\n#define DEPTH 2\n#endif
            int rows = ROWS, padding = pad<1>, depth = twice(DEPTH);",
        ),
        (
            "wide.h",
            "#include \"common.h\"\n#undef ROWS\n#define ROWS 8\ntemplate <> constexpr int pad<1> = 8;",
        ),
        ("common.h", "#ifndef COMMON\n#define COMMON\nint twice(int n) { return 2 * n; }\n#endif"),
    ]);
    let eval = |name| run_in(&files, &["eval", "-f", "%/k.h", name]);
    for name in ["rows", "padding"] {
        assert!(eval(name).error().contains("cannot decide `#ifdef __GNUC__`"), "{name}");
    }
    assert_eq!(eval("depth").output(), "4\n");
}

#[test]
fn headers_whose_guards_are_undecided_may_include_each_other() {
    let guarded = |own: &str, other: &str| {
        format!("#if !defined(_{own})\n#define _{own} 1\n#include \"{other}.h\"\n#endif")
    };
    let (a, b) = (guarded("A", "B"), guarded("B", "A"));
    let files = folder(&[("k.h", "#include \"A.h\"\nint N = 1;"), ("A.h", &a), ("B.h", &b)]);
    assert_eq!(run_in(&files, &["eval", "-f", "%/k.h", "N"]).output(), "1\n");
}

#[test]
fn a_definition_means_what_its_text_would() {
    let text = "template <int M, int N = 0> constexpr int second = N;
        constexpr int kWide = 1;
        namespace SPACE { constexpr int kWide = 8, kRows = ROWS; }
        int listed = second<TILE>, negated = -ROWS, cast = (bool) ROWS;";
    let eval =
        |define, name| with_file("k.h", text, &["eval", "-D", "SPACE=k", "-D", define, name]);
    assert_eq!(eval("TILE=4,8", "listed").output(), "8\n");
    assert_eq!(eval("ROWS=4", "k::kRows").output(), "4\n");
    assert!(eval("ROWS=kWide", "k::kRows").error().contains("`kWide`, in -D ROWS, may be"));
    for name in ["negated", "cast"] {
        assert!(eval("ROWS=2+2", name).error().contains("would not be one operand"), "{name}");
    }
}

#[test]
fn a_definition_may_name_the_files_types_and_is_no_loose_macro() {
    let text = "template <int N> struct Traits { using Tile = Layout<Int<N>>; };
        template <class T> void kernel() { typename T::Tile tile; }
        constexpr int kTriple = WIDTH * 3;";
    let files = folder(&[("k.h", text), ("k.py", "L = cute.make_layout(N)")]);
    let eval = |args: &[&str]| run_in(&files, &[&["eval", "-f", "%/k.h"], args].concat());
    assert_eq!(eval(&["--in", "kernel", "-D", "T=Traits<4>", "tile"]).output(), "_4:_1\n");
    assert_eq!(eval(&["-D", "WIDTH=(2+2)", "kTriple"]).output(), "12\n");
    assert!(eval(&["-D", "WIDTH=2+2", "kTriple"]).error().contains("-D 'WIDTH=(2+2)'"));
    assert_eq!(run_in(&files, &["eval", "-f", "%/k.py", "-D", "N=64//4", "L"]).output(), "16:1\n");
}

#[test]
fn code_that_is_not_seen_may_change_any_variable() {
    let read = |statement: &str| {
        let text = format!("void k() {{ int n = 4;\n{statement}\nauto m = n; }}");
        run_in(&folder(&[("k.cu", &text)]), &["eval", "-f", "%/k.cu", "--in", "k", "m"])
    };
    for statement in ["GROW;", "GROW(2);", "#include \"absent.inc\""] {
        assert!(read(statement).error().contains("`n` may be changed"), "{statement}");
    }
    assert_eq!(read("CUTE_STATIC_ASSERT(true);").output(), "4\n");
}

#[test]
fn a_thread_index_is_unsigned() {
    let files = folder(&[("k.cu", "void k() { auto lane = (threadIdx.x - 1) % 32; }")]);
    let lane =
        run_in(&files, &["eval", "-f", "%/k.cu", "--in", "k", "-D", "threadIdx.x=0", "lane"]);
    assert_eq!(lane.output(), "31\n");
}

#[test]
fn an_address_is_kept_however_it_is_spelled() {
    let banks = |pointer: &str| {
        let text = format!(
            "void k() {{ extern __shared__ char raw[];
            auto t = make_tensor(make_smem_ptr({pointer}), Layout<Shape<_8,_64>, Stride<Int<72>,_1>>{{}}); }}"
        );
        let read = ["banks", "-f", "%/k.cu", "--in", "k", "t", "--read", "ldmatrix.x1"];
        run_in(&folder(&[("k.cu", &text)]), &read)
    };
    for pointer in ["(half_t*)(8 + raw)", "(half_t*)(raw + 8)", "(half_t*)0x408"] {
        assert!(banks(pointer).error().contains("misaligned"), "{pointer}");
    }
    assert!(banks("(half_t*)(16 + raw)").output().starts_with("conflict-free"));
    let typed = "make_tensor(make_smem_ptr((half_t*)0x408), (8,64):(72,1))";
    assert!(run(&["banks", typed, "--read", "ldmatrix.x1"]).error().contains("misaligned"));
    let pasted = run(&["eval", "gmem_ptr[32b](0xffff800000000004) o 32:1"]);
    assert!(pasted.error().contains("no memory of a program"));
}

#[test]
fn a_stored_script_may_be_looser_than_cpp() {
    for (text, value) in [
        ("Shape s = make_shape(4,8);\ns", "(4,8)\n"),
        ("Swizzle s = Swizzle<3,3,3>{};\ns", "Sw<3,3,3>\n"),
        ("const size_t n = 4;\nmake_layout(make_shape(n,2),make_stride(-1,4))", "(4,2):(-1,4)\n"),
        ("struct T { int n = 4; };\nT::n", "4\n"),
        ("template<class N> using L = Layout<N>;\nL<4>", "4:_1\n"),
    ] {
        let answer = run_in(&folder(&[("a.cute", text)]), &["eval", "-f", "%/a.cute"]);
        assert_eq!(answer.output(), value, "{text}");
    }
    let text = "#include \"absent.h\"\n#ifndef N\n#define N 4\n#endif\nLayout<Int<N>>";
    let answer = run_in(&folder(&[("a.cute", text)]), &["eval", "-f", "%/a.cute"]);
    assert!(answer.error().contains("cannot decide `#ifndef N`"));
}

#[test]
fn a_member_that_is_misaligned_is_refused() {
    let kernel = |before: &str| {
        let text = format!(
            "struct Storage {{ {before} half_t tile[512]; }};
            __global__ void k() {{ extern __shared__ char raw[]; Storage& s = *reinterpret_cast<Storage*>(raw);
            Tensor sA = make_tensor(make_smem_ptr(s.tile), Layout<Shape<_64,_8>>{{}}); }}"
        );
        run_in(
            &folder(&[("k.cu", &text)]),
            &["banks", "-f", "%/k.cu", "--in", "k", "sA", "--read", "columns:16"],
        )
    };
    assert!(kernel("float scale;").error().contains("misaligned"));
    assert!(kernel("float scale[4];").output().starts_with("conflict-free"));
}

#[test]
fn a_listing_survives_any_statement_and_reports_a_copy_that_would_not_compile() {
    let kernel = "void k() { auto a = make_tensor<half_t>(Layout<_8,_2>{}); auto b = make_tensor<half_t>(Layout<_8>{});
        copy(Copy_Atom<UniversalCopy<uint128_t>, half_t>{}, a, b); }
        using L = Layout<_4>; template void run<90>(Params&);";
    let files = folder(&[
        ("k.cu", kernel),
        ("k.py", "import torch\nL = cute.make_layout(4)\ntorch.cuda.synchronize()"),
    ]);
    for file in ["%/k.cu", "%/k.py"] {
        assert!(run_in(&files, &["info", "-f", file]).output().starts_with("L  layout"));
    }
    let listing = run_in(&files, &["info", "-f", "%/k.cu", "--in", "k"]);
    assert!(
        listing.status == 0
            && listing.stderr.contains("would not compile")
            && listing.stderr.contains("k.cu:2"),
        "{listing:?}"
    );
}

#[test]
fn notation_names_what_python_binds_and_only_that_is_explained_or_warned_of() {
    let script = "bad = cute.composition(cute.make_layout((3, 5), stride=(5, 60)), cute.make_layout((2, 2), stride=(2, 1)))
L = cute.coalesce(cute.make_layout((2, 4)))
class Gemm:
    def tile(self, m, n=2):
        self.a = cute.make_layout((self.rows, n))
        if m:
            b = cute.make_layout(n)
";
    let files = folder(&[("k.py", script)]);
    let ask = |args: &[&str]| run_in(&files, &[args, &["-f", "%/k.py"]].concat());
    let quiet = ask(&["explain", "L o 2:2"]);
    assert!(
        quiet.stderr.is_empty()
            && quiet.stdout.contains("coalesce((2,4):(1,2))")
            && !quiet.stdout.contains("60"),
        "{quiet:?}"
    );
    assert!(ask(&["eval", "bad"]).stderr.contains("breaks its law"));
    assert_eq!(
        ask(&["eval", "--in", "Gemm.tile", "-D", "self.rows=4", "-D", "n=3", "self.a"]).output(),
        "(4,3):(1,4)\n"
    );
    assert_eq!(ask(&["eval", "--in", "Gemm.tile", "b"]).output(), "2:1\n");
}

#[test]
fn the_language_can_be_named() {
    for (lang, text, wanted) in [
        ("python", "64 // 8", "8\n"),
        ("notation", "64 // 8", "64\n"),
        ("cpp", "make_shape((8), 010)", "(8,8)\n"),
    ] {
        assert_eq!(run(&["eval", "--lang", lang, text]).output(), wanted);
    }
}

#[test]
fn a_compiler_that_is_missing_is_a_plain_error() {
    let files = folder(&[("k.h", "using L = Layout<_4>;")]);
    for command in [&["eval", "L"][..], &["info"]] {
        let error =
            run_in(&files, &[command, &["-f", "%/k.h", "--compiler", "%/no-g++"]].concat()).error();
        assert!(error.contains("cannot run") && error.contains("no-g++"), "{error}");
    }
}

#[test]
fn many_unknown_branches_cost_no_more_than_their_length() {
    let branches: String =
        (0..2000).map(|n| format!("if (flag{n}) {{ int m{n} = {n}; }}\n")).collect();
    let text = format!("void k() {{ {branches} auto L = make_layout(N); }}");
    let error = with_file("k.h", text, &["eval", "--in", "k", "L"]).error();
    assert!(error.contains("unknown name `N`"), "{error}");
}

#[test]
fn saved_files_of_version_1_keep_their_meaning() {
    for (text, wanted) in [
        ("rows = 8 // per warp\nL = (rows,4):(4,1) // (M,K)\nL = L o (8):(1)\nL", "(8):(4)"),
        (
            "namespace demo { constexpr int k = 4; using T = Layout<Int<k>>; }\nint n = 3;\nT{}(n)",
            "3",
        ),
        (
            "using T = Layout<Shape<_4,_8>>;\nauto L = T{};\nint n = 5;\nauto at = L(n);\nmake_shape(n, at, (8))",
            "(5,5,(8))",
        ),
        ("using S = decltype(make_layout(make_shape(4, 8)));\nS", "(4,8):(_1,4)"),
        ("broken = no_such(1)\nn = 65536 * 65536\nn / 1024", "4194304"),
        ("sA: smem_ptr[16b](0x7f00) o (_4,_2):(_2,_1)", "smem_ptr[16b](0x7f00) o (_4,_2):(_2,_1)"),
        (
            "import cutlass.cute as cute\nn = 64 // 8\na = cute.make_layout(n)\na o (2,2):(1,4)",
            "(2,2):(1,4)",
        ),
        ("import cutlass\nn = 64 // 8\nn:1", "8:1"),
        ("    self.n = 64 // 8\n    cute.make_layout(self.n)", "8:1"),
        (
            "#define ROWS 4\nTensor t = make_tensor<float>(Shape<Int<ROWS>>{});\nclear(t);\nt.layout()",
            "(_4):(_1)",
        ),
    ] {
        assert_eq!(
            run_in(&folder(&[("v1.cute", text)]), &["eval", "-f", "%/v1.cute"]).output().trim_end(),
            wanted,
            "{text}"
        );
    }
}

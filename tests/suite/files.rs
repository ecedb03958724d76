//! C++ and Python files, and files as people save them.

use crate::readers::with_file;
use crate::support::{Run, run};

pub const HEADER: &str = include_str!("../inputs/tiles.h");

fn in_header(args: &[&str]) -> Run {
    with_file("tiles.h", HEADER.as_bytes(), &[&["eval"], args].concat())
}

#[test]
fn templates_macros_and_specialisations_are_followed() {
    for (args, wanted) in [
        (&["--in", "Traits<16>", "Tile"][..], "(_16,_16):(_24,_1)"),
        (&["--in", "demo::tiles::Traits<16, Order::Columns>", "Tile{}"], "(_16,_16):(_1,_16)"),
        (&["Traits<16>::Vector"], "(_8,_2):(_1,_8)"),
        (&["Traits<16>::Vector", "--arch", "75", "-D", "STAGES=3"], "(_1,_3):(_0,_1)"),
        (&["--in", "Traits<8, Order::Rows, Base<8, float>>", "kVector"], "4"),
        (&["Traits<32>::Page"], "(_32,_32):(_1,_32)"),
        (&["Traits<64>::Page"], "Sw<3,3,3> o _0 o (_64,_64):(_1,_64)"),
        (&["--in", "kernel", "-D", "rows=5", "tile"], "(5,_8):(_1,5)"),
        (&["--in", "kernel", "inner"], "_4:_1"),
        (&["--in", "launch#2", "tile"], "_3:_1"),
    ] {
        assert_eq!(in_header(args).output().trim_end(), wanted, "{args:?}");
    }
}

#[test]
fn what_is_not_understood_fails_only_when_needed_and_says_where() {
    for (args, wanted) in [
        (&["Traits<16>::Needy"][..], &["a lambda", "tiles.h:41"][..]),
        (&["--in", "kernel", "tile"], &["`rows` has no value", "-D rows="]),
        (&["--in", "kernel", "late"], &["`pitch`", "may be changed", "tiles.h:51"]),
        (&["--in", "launch", "tile"], &["2 overloads", "launch#2 is at", "int m, int n"]),
        (&["Page"], &["--in 'Traits<...>'"]),
        (&["Hidden"], &["`#ifdef WIDE` leaves out", "-D"]),
        (&["--in", "Traits<16>"], &["Tile, Vector, Page"]),
        (&[], &["Traits<kSide, O, Parent>", "kernel"]),
    ] {
        let error = in_header(args).error();
        assert!(wanted.iter().all(|part| error.contains(part)), "{args:?}: {error}");
    }
}

#[test]
fn a_listing_names_what_it_could_not_evaluate() {
    let header = b"template <int N> struct T { using A = Layout<Int<N>>; using B = Layout<_2>; };";
    let listing = with_file("t.h", header, &["info", "--in", "T"]).output();
    assert!(listing.starts_with("B  layout") && listing.ends_with("`N` has no value here: A\n"));
    let listing = with_file("t.h", header, &["info", "--in", "T", "--json"]).json();
    assert_eq!(listing["skipped"][0]["name"], "A");
}

#[test]
fn a_typed_pointer_keeps_its_address() {
    let header = b"void k(half_t* base) { half_t* next = base + 1; half_t* lost = f();
        auto at_next = make_tensor(make_smem_ptr(next), Layout<Shape<_64,_8>>{});
        auto at_lost = make_tensor(make_smem_ptr(lost), Layout<Shape<_64,_8>>{}); }";
    let banks =
        |tile| with_file("k.h", header, &["banks", "--in", "k", tile, "--read", "columns:16"]);
    assert!(banks("at_next").error().contains("misaligned"));
    assert!(banks("at_lost").output().starts_with("conflict-free"));
}

#[test]
fn long_chains_of_branches_and_bases_load() {
    let arms: String = (0..300).map(|n| format!("if (n == {n}) {{ g({n}); }} else ")).collect();
    let diamonds: String = (1..40)
        .map(|n| format!("struct S{n} : A{0}, A{0} {{}}; using A{n} = S{n};\n", n - 1))
        .collect();
    let header = format!(
        "void f(int n) {{ {arms} g(0); }} struct A0 {{ using L = Layout<_4>; }}; {diamonds}"
    );
    let eval = |name| with_file("long.h", header.as_bytes(), &["eval", "--in", "A39", name]);
    assert_eq!(eval("L").output(), "_4:_1\n");
    assert!(eval("M").error().contains("unknown name"));
    let namespaces = format!("namespace {}a {{", "a::".repeat(100)).repeat(100) + &"}".repeat(100);
    assert!(with_file("deep.h", namespaces.as_bytes(), &["info"]).error().contains("128 deep"));
}

#[test]
fn a_failed_static_assert_is_reported() {
    let run = in_header(&["--in", "Traits<12>", "Tile"]);
    assert!(
        run.stderr.contains("would not compile") && run.stderr.contains("whole vectors"),
        "{run:#?}"
    );
    assert_eq!(in_header(&["--in", "Traits<16>", "Tile"]).stderr, "");
}

#[test]
fn a_python_file_is_read_without_being_run() {
    let script = br#""""A docstring with (an unbalanced bracket."""
import os
import cutlass.cute as cute
os.remove("nothing")
ROWS: int = 128 // 8
class Gemm:
    @cute.jit
    def __call__(self, columns):
        self.atom = cute.make_layout((8, columns), stride=(columns, 1))
        tile = cute.tile_to_shape(self.atom, (ROWS, columns),
                                  order=(0, 1))
"#;
    let run =
        with_file("gemm.py", script, &["eval", "--in", "Gemm.__call__", "-D", "columns=4", "tile"]);
    assert_eq!(run.output(), "((8,2),(4,1)):((4,32),(1,0))\n");
}

#[test]
fn a_file_gives_the_same_value_however_it_was_saved() {
    let clean = "// café\nrows = 8\n\nSw<1,0,2> o (rows, 4):(4, 1)\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}").encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    for bytes in [
        clean.into(),
        clean.trim_end().into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        format!("\u{feff}{clean}").into(),
        clean.replace(' ', "\t").into(),
        clean.replace(' ', "\u{a0}").into(),
        clean.replace("rows", "\u{1b}[01;31m\u{1b}[Krows\u{1b}[m").into(),
        clean.chars().map(|c| c as u8).collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(
            with_file("tile.cute", &bytes, &["eval"]).output(),
            "Sw<1,0,2> o 0 o (8,4):(4,1)\n",
            "{bytes:?}"
        );
    }
}

#[test]
fn a_default_that_may_be_set_by_name_is_refused_and_a_stored_comment_stays_one() {
    let class = "class K:\n n = 4\n def __init__(self, **kw): self.__dict__.update(kw)\n def f(self): R = self.n";
    let files = crate::readers::folder(&[("k.py", class), ("k.cute", "n = 64 // rows\nn:1")]);
    let path = |name: &str| files.path().join(name).to_str().unwrap().to_owned();
    let error = run(&["eval", "-f", &path("k.py"), "--in", "K.f", "R"]).error();
    assert!(error.contains("-D self.n=VALUE"), "{error}");
    assert_eq!(run(&["eval", "-f", &path("k.cute")]).output(), "64:1\n");
}

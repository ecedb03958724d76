//! The notation, static marks, and C++ and Python expressions.

use cute_viz::evaluate;

use crate::support::run;

#[track_caller]
pub fn assert_values(cases: &[(&str, &str)]) {
    for (text, wanted) in cases {
        assert_eq!(
            evaluate(text).unwrap_or_else(|error| panic!("{text}\n{error}")),
            *wanted,
            "{text}"
        );
    }
}

#[track_caller]
pub fn assert_errors(cases: &[(&str, &str)]) {
    for (text, wanted) in cases {
        let error = evaluate(text).expect_err(text).to_string();
        assert!(error.contains(wanted), "{text}\n{error}");
    }
}

#[test]
fn marks_decide_the_form_of_a_result() {
    assert_values(&[
        ("coalesce((2,3):(1,2))", "6:1"),
        ("coalesce((_2,_3):(_1,_2))", "_6:_1"),
        ("coalesce((_2,3):(_1,_2))", "(_2,3):(_1,_2)"),
        ("coalesce(make_layout(make_shape(2,3)))", "(2,3):(_1,2)"),
        ("_0 * 7", "_0"),
        ("7 % _1", "_0"),
        ("constexpr int n = size(Layout<_8>{}); n", "8"),
        ("_m4 + _-4 + 8_c", "_0"),
    ]);
    assert_eq!(run(&["eval", "--ints", "cpp", "coalesce((2,3):(1,2))"]).output(), "(2,3):(1,2)\n");
    assert_eq!(run(&["eval", "--ints", "static", "coalesce((_2,3):(1,2))"]).output(), "_6:_1\n");
}

#[test]
fn ambiguous_symbols_are_read_by_their_place() {
    assert_values(&[
        ("(8):(1)", "(8):(1)"),
        ("(8)*2:(1)+1", "16:2"),
        ("(8:1)", "8:1"),
        ("<4:2, <2:1, 3>>", "(4:2,(2:1,3))"),
        ("Shape < _1, Shape<_2,_4>>", "(_1,(_2,_4))"),
        ("constexpr int k = 8; Int<(k > 4 ? k >> 1 : 1 << 4)>{}", "_4"),
        ("constexpr int k = 8; std::conditional_t<k < 4, _1, _2>{}", "_2"),
        ("constexpr int k = 8; std::conditional_t<k >= 8, _1, no_such_name>{}", "_1"),
        ("2 + 3 * 4 - 6 / 4 % 3", "13"),
        ("0 && 1 / 0", "0"),
        ("(2,2):(1@1@0,2@1)", "(2,2):(1@1@0,2@1)"),
        ("E<0,1>{}", "1@1@0"),
        ("(12,4):(4,1) o 12:2 o 3:2", "3:16"),
    ]);
}

#[test]
fn statements_bind_and_rebind() {
    assert_values(&[
        ("n = 4 # rows\nL = (n,8):(8,1)\nL = coalesce(L)\nsize(L)", "32"),
        ("A = Sw<1,0,2>\n  o (4,2):\n  (2,1)\nA", "Sw<1,0,2> o 0 o (4,2):(2,1)"),
        (
            "auto [part, start] = slice_and_offset(make_coord(_, 2), Layout<Shape<_4,_4>>{}); \
             start",
            "8",
        ),
        ("size = 3; size<0>((size,8):(8,1))", "3"),
    ]);
}

#[test]
fn swizzles_chain_and_keep_their_printed_form() {
    assert_values(&[
        ("Sw<0,4,3> o 8:1", "8:1"),
        ("Sw<0,4,3> o 0 o 8:1", "Sw<0,4,3> o 0 o 8:1"),
        ("coalesce(upcast<4>(Sw<1,0,2> o 16:1))", "Sw<0,0,2> o 0 o 4:1"),
        ("(Sw<1,0,1> o Sw<1,1,1> o 8:1)(4)", "7"),
        ("(Sw<1,0,1> o Sw<1,1,1> o (4,2):(1,4))(_,1)", "Sw<1,0,1> o 0 o Sw<1,1,1> o 4 o (4):(1)"),
        ("Sw<1,0,3> o Sw<1,1,3>", "Sw<2,0,3>"),
        ("left_inverse(Sw<1,2,-2>)", "Sw<1,2,-2>"),
        ("left_inverse(5)", "-5"),
    ]);
}

#[test]
fn python_follows_its_own_rules() {
    assert_values(&[
        ("cute.make_layout((64 // 8, 2 ** 3), stride=((8), 1))", "(8,8):(8,1)"),
        ("import cutlass.cute as c\nc.size(c.make_layout((4, (2, 3))), mode=[1, 1])", "3"),
        (
            "from pycute import *\nm, n = 4, -7 // 2\n(m if not m < 2 else 0, n, -7 % 2, -2 ** 2)",
            "(4,-4,1,-4)",
        ),
        (
            "L = cute.make_layout((4, 8))\ncute.slice_(L, (None, 1)).shape + (L.stride[-1],)",
            "(4,4)",
        ),
        ("cute.make_layout((8,) * 2 + 1 * (3,))", "(8,8,3):(1,8,64)"),
        ("import cutlass\n(0 or 4, 4 or 1 // 0, 4 and 8, 0 and 8)", "(4,4,8,0)"),
        ("import cutlass\n(6 & 3 == 2, 1 < 5 < 3, 1 < 2 < 3 == 3, 2 < 1 < 1 // 0)", "(1,0,1,0)"),
        ("n = 0\nLayout((n or 4,) * 2)", "(4,4):(1,4)"),
        ("n = 0\nLayout(n or 4)", "4:1"),
        ("import cutlass\ndef f(a=1 < 2, b=4): return b\ny, z = 1 < 2, f()\nz", "4"),
        ("cute.make_layout(tuple([4, 8]))", "(4,8):(1,4)"),
        ("a, b = 2, 4\na, b = b, a\ncute.make_layout((a, b))", "(4,2):(1,4)"),
        ("import cutlass\n(a, b), [c] = (4, 8), [16]\nd = a = a + 1\n(a, b, c, d)", "(5,8,16,5)"),
        (
            "import cutlass.cute as cute\nL: cute.Layout = cute.make_layout(4)\ncute.append(L, L)",
            "(4,4):(1,1)",
        ),
        (
            "cute.make_layout_tv(cute.make_layout((2, 3), stride=(3, 1)), cute.make_layout((2, 2), stride=(2, 1)))",
            "((4,6),((3,2),(2,2)):((8,2),(4,1)))",
        ),
        ("cute.recast_layout(32, 16, cute.make_layout((8, 4)))", "(4,4):(1,4)"),
        (
            "def tile(n, pad=1):\n    if n > 8:\n        return cute.make_layout(n)\n    return \
             cute.make_layout((n, n), stride=(n + pad, 1))\ntile(4)",
            "(4,4):(5,1)",
        ),
    ]);
}

#[test]
fn a_comment_that_could_divide_is_refused_and_others_are_comments() {
    for rest in ["V", "8  # threads", "(2 * V)", "size((2,2))", "8; n", "2 + 1", "V.x", "V, 1)"] {
        assert_errors(&[(&format!("V = 8\nn = 64 // {rest}\nn"), "comment or Python's division")]);
    }
    for rest in ["rows", "8 rows", "(V,V)", "V-major", "V x V", "8, as V", "rows (V)", "", "V +"] {
        assert_values(&[(&format!("V = 8\nn = 64 // {rest}\nn"), "64")]);
    }
    assert_errors(&[("n = 8\nn //= 2\nn", "comment or Python's division")]);
    assert!(run(&["eval", "-D", "V=8", "64 // V"]).error().contains("Python's division"));
}

#[test]
fn a_variable_that_may_have_changed_has_no_value() {
    let cpp = |code| format!("constexpr int k = 1; int m = 0; int n = 8; {code} make_shape(n)");
    for code in [
        "n <<= 1;",
        "n >>= 1;",
        "int j = n++;",
        "int j = --n;",
        "m = n = 4;",
        "switch (k) { case 1: n = 4; }",
        "std::swap(m, n);",
        "if (k) scanf(\"%d\", &n);",
        "while (n-- > 0) {}",
        "for (n = 0; n < 4;) {}",
    ] {
        assert_errors(&[(&cpp(code), "-D n=VALUE")]);
        assert_eq!(run(&["eval", "-D", "n=2", &cpp(code)]).output(), "(2)\n", "{code}");
    }
    for code in ["for (int n = 0; n < 4; ++n) {}", "if (k) { int n = 1; n++; }", "m = n >= k & n;"]
    {
        assert_values(&[(&cpp(code), "(8)")]);
    }
    let python = |code| format!("import cutlass\nself.n = n = [4, 8]\n{code}\n(self.n, n)");
    for code in [
        "n.sort()",
        "m = n.index(8)",
        "del n[0]",
        "n[:1] = [2]",
        "for m, n in pairs: pass",
        "with open(m) as n: pass",
    ] {
        assert_errors(&[(&python(code), "cute-viz does not run")]);
    }
    assert_errors(&[("auto s = make_shape(8, 4); get<0>(s) = 2; s", "`s` may be changed at")]);
    assert_values(&[
        ("int n = 8; auto s = make_shape(n); scanf(\"%d\", &n); s", "(8)"),
        ("auto n = 8; n = 4; n", "4"),
        ("auto n = 8; int f() { int n(4); return n; } f()", "4"),
        ("auto t = make_tensor<float>(Shape<_4>{}); t(0) = 1; t[1] += 1; t.layout()", "(_4):(_1)"),
    ]);
}

#[test]
fn cpp_follows_its_own_rules() {
    let with_mark = |arms| format!("coalesce(make_layout(make_shape(true ? {arms}, _2{{}})))");
    assert_values(&[
        (&with_mark("_4{} : _8{}"), "(4,_2):(_1,4)"),
        (&with_mark("_4{} : _4{}"), "_8:_1"),
        ("Swizzle<3,2>{}", "Sw<3,2,3>"),
        ("make_shape(0 or 4)", "(1)"),
        ("#define B\n#ifdef A\n_1\n#elifndef B\n_2\n#elifdef B\n_3\n#else\n_4\n#endif", "_3"),
        ("product_like(((_2,4),(_3,(_5,_7))), (1,(1,1)))", "(8,(_3,_35))"),
        (
            "tuple_cat(reverse((_2,(3,4))), insert<1>((5), _6), remove<0>((7,8)))",
            "((3,4),_2,5,_6,8)",
        ),
    ]);
    assert_errors(&[("Sw<3,2>", "lacks argument 3"), ("insert<3>((2,3), 8)", "no mode 3")]);
}

#[test]
fn mistakes_are_named_and_never_read_as_something_else() {
    assert_errors(&[
        ("(4,8):(8,1", "`(` is never closed"),
        ("(4,8):(8,1):(1,1)", "a layout has one colon"),
        ("(4,8):(8)", "do not have matching modes"),
        ("(4,8):(8,1.5)", "must be integers"),
        ("(4,-8):(8,1)", "negative extent -8"),
        ("Sw<3,3,3> (8,64):(64,1)", "a swizzle is not defined for the tuple"),
        ("n = 64 // 8\nn:1", "comment or Python's division"),
        ("colaesce(4:1)", "did you mean `coalesce`"),
        ("coalesce(4:1, 1, 1)", "takes at most 2 arguments, not 3"),
        ("cute.make_layout((4, 8), strides=(8, 1))", "keyword `strides`"),
        ("cute.make_layout(7 / 2)", "use `//`"),
        ("cute.make_layout((8,) + 1)", "expected an integer"),
        ("cute.make_layout((8,) * 2 ** 40)", "65536 nodes"),
        ("size((4,8):(8,1)", "never closed"),
        ("9223372036854775807 + 1", "overflow"),
        ("x = 4\nif (x) { x = 8; }\nx:1", "`x` may be changed at"),
        ("zipped_divide((8,8), 2)", "make_layout((8,8))"),
    ]);
}

#[test]
fn surprises_are_pointed_out() {
    for (expression, kind) in [
        ("(Sw<3,4,3> o smem_ptr[16b](unset) o (8,64):(64,1))(1,0)", "surprise"),
        ("make_layout(Sw<2,1,2>)", "surprise"),
        ("(65536,65536):(65536,1)", "overflow"),
        ("static_assert(1 + 1 == 3, \"sums\"); 4", "static_assert"),
        ("a = 4:1\nb = 8:1", "unused"),
    ] {
        assert_eq!(
            run(&["eval", "--json", expression]).json()["warnings"][0]["kind"],
            kind,
            "{expression}"
        );
    }
}

#[test]
fn values_are_listed_by_index() {
    assert_eq!(run(&["eval", "--values", "(2,2):(2,1)"]).output(), "0\n2\n1\n3\n");
    assert_eq!(run(&["eval", "--values=2", "(65536,65536):(3,1)"]).output(), "0\n3\n");
    assert_eq!(run(&["eval", "--values=3", "Sw<1,0,1>"]).output(), "0\n1\n3\n");
    assert_eq!(run(&["eval", "--values", "(2,1):(1@1,1@0)"]).output(), "[0,0]\n[0,1]\n");
    assert!(run(&["eval", "--values", "(65536,65536):(3,1)"]).error().contains("--values=N"));
}

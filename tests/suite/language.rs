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
        ("cute.recast_layout(32, 16, cute.make_layout((8, 4)))", "(4,4):(1,4)"),
        (
            "def tile(n, pad=1):\n    if n > 8:\n        return cute.make_layout(n)\n    return \
             cute.make_layout((n, n), stride=(n + pad, 1))\ntile(4)",
            "(4,4):(5,1)",
        ),
    ]);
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
        ("size((4,8):(8,1)", "never closed"),
        ("9223372036854775807 + 1", "overflow"),
        ("x = 4\nif (x) { x = 8; }\nx:1", "inside a branch or a loop"),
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

//! Tuple functions, and the checks of `gemm` and of the copies.

use proptest::prelude::*;

use crate::support::{Run, run, seeded};

fn eval(text: &str) -> Run {
    run(&["eval", "--ints", "cpp", text])
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_orders_are_those_of_the_leaves(a in [0..3, 0..3, 0..3], b in [0..3, 0..3, 0..3]) {
        let [left, right] = [a, b].map(|[x, y, z]| format!("(({x},{y}),{z})"));
        let names = ["lex_less", "lex_geq", "colex_less", "colex_leq", "elem_less", "elem_gtr"];
        let calls = names.map(|name| format!("{name}({left}, {right})")).join(", ");
        let all = |holds: fn(&i32, &i32) -> bool| a.iter().zip(&b).all(|(a, b)| holds(a, b));
        let from_last = a.iter().rev().cmp(b.iter().rev());
        let expected = [a < b, a >= b, from_last.is_lt(), from_last.is_le(), all(i32::lt), all(i32::gt)];
        let expected = expected.map(|truth| u8::from(truth).to_string()).join(",");
        prop_assert_eq!(eval(&format!("make_tuple({calls})")).output(), format!("({expected})\n"));
    }
}

#[test]
fn one_static_comparison_can_decide() {
    assert_eq!(eval("elem_less((2,_9), (5,_4))").output(), "_0\n");
    assert_eq!(eval("elem_less((2,_1), (5,_4))").output(), "1\n");
    assert_eq!(eval("lex_less((_1,7), (_2,3))").output(), "_1\n");
}

#[test]
fn a_power_of_two_stays_unsigned_in_cpp() {
    assert_eq!(run(&["eval", "--lang", "cpp", "bit_floor(9u) - 9 > 0"]).output(), "1\n");
}

#[test]
fn gemm_counts_atoms_and_names_what_does_not_fit() {
    let gemm = |a: &str| {
        eval(&format!(
            "gemm(MMA_Atom<SM80_16x8x8_F32F16F16F32_TN>{{}}, {a}, make_tensor<half_t>((_2,_4,_3)), \
             make_tensor<float>((_4,_2,_4)))"
        ))
    };
    let fitting = gemm("make_tensor<half_t>((_4,_2,_3))");
    assert_eq!(
        (&*fitting.stdout, &*fitting.stderr),
        ("2 x 4 x 3 of SM80_16x8x8_F32F16F16F32_TN\n", "")
    );
    assert!(gemm("make_tensor<bfloat16_t>((_4,_2,_3))").stderr.contains("A holds bfloat16_t"));
    for (a, cause) in [
        ("make_tensor<half_t>((_4,_2,_5))", "along K, but A has _5 and B has _3"),
        ("make_tensor<half_t>((_8,_2,_3))", "takes _4 of half_t for A"),
        ("make_tensor<half_t>((_4,_2))", "no form for the ranks"),
        ("make_tensor(make_gmem_ptr<half_t>(nullptr), (_4,_2,_3))", "from registers"),
    ] {
        let error = gemm(a).error();
        assert!(error.contains(cause) && error.contains("help:"), "{error}");
    }
}

#[test]
fn an_instruction_keeps_its_width_over_too_few_values() {
    for (from, to, short) in [("_4", "_2", "destination"), ("_3", "_4", "source")] {
        let copy = eval(&format!(
            "copy(Copy_Atom<UniversalCopy<uint128_t>, float>{{}}, make_tensor<float>(({from},_3)), \
             make_tensor<float>(({to},_3)))"
        ));
        assert!(
            copy.stderr.contains(&format!("moves 16 bytes at once, but the {short}")),
            "{copy:?}"
        );
        assert!(copy.output().starts_with("3 x 16 bytes"));
    }
}

#[test]
fn a_tma_load_needs_its_barrier_and_the_descriptors_coordinates() {
    let copy = |atom: &str, global: &str| {
        eval(&format!(
            "auto m = make_tensor(make_gmem_ptr<float>(nullptr), make_shape(64, 64)); \
             auto s = make_tensor(make_smem_ptr<float>(nullptr), Shape<_32,_8>{{}}); \
             auto tma = make_tma_copy(SM90_TMA_LOAD{{}}, m, s.layout()); auto me = tma.get_slice(0); \
             copy({atom}, me.partition_S(local_tile({global}, shape(s), 0)), me.partition_D(s))"
        ))
    };
    let coordinates = "tma.get_tma_tensor(shape(m))";
    assert!(copy("tma.with(0)", coordinates).output().starts_with("1 x 1024 bytes"));
    assert!(copy("tma", coordinates).error().contains("tma.with(barrier)"));
    assert!(copy("tma.with(0)", "m").error().contains("get_tma_tensor"));
}

#[test]
fn the_chain_that_is_offered_applies_both_swizzles() {
    let error = eval("composition(Sw<1,0,1>, Sw<1,1,2>)").error();
    let chain = error.rsplit_once("in turn: ").unwrap().1.trim().replace("LAYOUT", "_16:_1");
    // 8 becomes 10 by the right one, and 11 by the left.
    assert_eq!(eval(&format!("({chain})(8)")).output(), "11\n");
}

#[test]
fn a_step_and_a_warning_name_the_function_that_was_called() {
    let steps = run(&["explain", "elem_geq((1,2), (3,4))"]).output();
    assert!(steps.contains("elem_geq((1,2), (3,4))") && !steps.contains("elem_less"), "{steps}");
    let mma = "make_tiled_mma(SM80_16x8x8_F32F16F16F32_TN{})";
    let warning = eval(&format!("{mma}.thrfrg_C(((3,16),_8):((_16,_1),_48))")).stderr;
    assert!(warning.contains("CuTe's thrfrg_C breaks its law"), "{warning}");
}

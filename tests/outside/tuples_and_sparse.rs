//! Tuple functions, traits, selectors, sparse tensors and `gemm`, against the real CuTe.

use crate::differential::{Case, Cute, eval, setting};
use crate::differential_cases::Generator;

/// SM100's selectors share a header with device code, which only nvcc takes as it is.
pub const WITH_SELECTORS: &str = "#include <cute/tensor.hpp>
extern const uint3 threadIdx, blockIdx; extern const dim3 blockDim, gridDim; void __syncthreads();
#include <cutlass/gemm/collective/builders/sm90_common.inl>
#include <cutlass/gemm/collective/builders/sm100_common.inl>
#include <cutlass/gemm/collective/builders/sm120_common.inl>
cudaError_t cudaMemsetAsync(void*, int, size_t, cudaStream_t) { abort(); }
cudaError_t cudaGetLastError() { abort(); }
using namespace cute;
using namespace cutlass::gemm::collective::detail;
";

/// C++ statements that end in an expression, whose value CuTe prints.
fn printed(input: String) -> Case {
    let (before, last) = input.rsplit_once("; ").unwrap_or(("", &input));
    let cpp = format!("[] {{ {before}; return {last}; }}()");
    Case { printed: eval(&input, &[]).ok(), cpp, input }
}

/// The same ending in a call that cannot run on a host, and only has to compile.
fn compiled(input: String) -> Case {
    let cpp = format!("[] {{ if (false) {{ {input}; }} return \"\"; }}()");
    Case { printed: eval(&input, &[]).ok().map(|_| String::new()), cpp, input }
}

fn assert_agree(cute: &Cute, cases: &[Case]) {
    let disagreements = cute.disagreements(cases);
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    let refusals = cases.iter().filter(|case| case.printed.is_none()).count();
    assert!(3 * refusals < cases.len(), "{refusals} of {} cases are refusals", cases.len());
    eprintln!("compared {} cases, {refusals} of them refusals", cases.len());
}

struct Tuples(Generator);

impl Tuples {
    /// A tuple with `#` for each leaf.
    fn form(&mut self) -> String {
        let forms =
            ["(#)", "(#,#)", "(#,#)", "(#,#,#)", "((#,#),#)", "(#,(#,#))", "((#,#),(#,#),#)"];
        self.0.pick(&forms).replace('(', "make_tuple(")
    }

    /// Few values, so that ties are common.
    fn fill(&mut self, form: &str) -> String {
        let leaves = ["_1{}", "_2{}", "_2{}", "_3{}", "_4{}", "1", "2", "3"];
        let mut put =
            |c: char| if c == '#' { self.0.pick(&leaves).to_owned() } else { c.to_string() };
        form.chars().map(&mut put).collect()
    }

    /// In a template, `A` and `B` nest alike, `C` may not, and `N` is an integer.
    fn instance(&mut self, template: &str) -> String {
        let (form, other) = (self.form(), self.form());
        let parts = [("$A", &*form), ("$B", &*form), ("$C", &*other), ("$N", "#")];
        parts
            .into_iter()
            .fold(template.to_owned(), |text, (name, form)| text.replace(name, &self.fill(form)))
    }
}

const TUPLE_TEMPLATES: &[&str] = &[
    "make_tuple(front($A), back($A), wrap($N), wrap($A), unwrap(make_tuple($A)), flatten_to_tuple($A))",
    "make_tuple(replace_front($A, $C), replace_back($A, $C), replace_back($N, $C), tuple_repeat<2>($A))",
    "make_tuple(elem_less($A, $B), elem_leq($A, $B), elem_gtr($A, $B), elem_geq($A, $B))",
    "make_tuple(lex_less($A, $B), lex_leq($A, $B), lex_gtr($A, $B), lex_geq($A, $B))",
    "make_tuple(colex_less($A, $B), colex_leq($A, $B), colex_gtr($A, $B), colex_geq($A, $B))",
    "auto a = flatten($A); auto c = flatten($C); make_tuple(elem_less(a, c), lex_less(a, c), colex_less(a, c))",
    "make_tuple(inner_product($A, $B), elem_scale($A, $B), elem_scale($N, $C), round_up($A, $B))",
    "inner_product($A, make_basis_like($A))",
    "make_tuple(compact_major<LayoutRight>($A), compact_major<LayoutLeft>($A, $N), compact_row_major($A, $B))",
    "make_tuple(compact_col_major($A, E<1>{}), compact_order($A, $B))",
    "make_tuple(make_basis_like($A), coprofile(make_identity_layout($A)), coprofile(make_layout($A)))",
    "make_tuple(crd2crd($A, $B, $B), crd2crd($N, $A, $C), crd2crd($A, $B, $N))",
    "make_tuple(as_arithmetic_tuple($A) + as_arithmetic_tuple($B), as_arithmetic_tuple($A) - $B)",
    "make_tuple(as_arithmetic_tuple($N * E<1,2>{}), basis_value($N * E<1>{}), basis_get(E<0>{}, $A), basis_get($N, $A))",
    "make_tuple(signum($N - _2{}), has_single_bit($N))",
    "zip2_by($A, make_tuple(_1{}))",
    "find($A, _2{})",
    "using A = decltype($A); using C = decltype($C); make_tuple(is_congruent<A, C>::value, \
     is_weakly_congruent<A, C>::value, is_flat<A>::value, has_int1<A>::value, depth_v<A>, tuple_size<A>::value, \
     is_constant<2, tuple_element_t<0, A>>::value, cute::is_integral<tuple_element_t<0, A>>::value)",
];

#[test]
#[ignore = "needs g++ and CuTe's headers in CUTE_ROOT"]
fn tuple_functions_print_as_in_cute() {
    let mut tuples = Tuples(Generator(setting("CUTE_VIZ_SEED", 1)));
    let templates = TUPLE_TEMPLATES.iter().cycle().take(setting("CUTE_VIZ_CASES", 150) as usize);
    let mut cases: Vec<_> = templates.map(|template| printed(tuples.instance(template))).collect();
    let bits = "make_tuple(popcount(#), bit_width(#), bit_ceil(#), bit_floor(#), countr_one(#))";
    cases.extend(["0u", "1u", "23u", "64u"].map(|number| printed(bits.replace('#', number))));
    assert_agree(&Cute::new(), &cases);
}

fn selectors() -> Vec<String> {
    let mut inputs = Vec::new();
    for (major, element, extent) in [
        ("K", "half_t", 96),
        ("K", "int8_t", 16),
        ("MN", "tfloat32_t", 16),
        ("MN", "tfloat32_t", 64),
    ] {
        for (name, unit) in [("ss", "GMMA"), ("sm100", "UMMA")] {
            let block = format!("{unit}::Major::{major}, {element}, Int<{extent}>, Int<{extent}>");
            inputs.push(format!("{name}_smem_selector<{block}>()"));
            inputs.push(format!("{name}_smem_selector_sparse<{block}, _2>()"));
        }
    }
    for element in ["float_e2m1_t", "float_e3m2_t", "uint8_t", "half_t"] {
        inputs.push(format!("sm120_rr_smem_selector<{element}, _128>()"));
        inputs.push(format!("sm120_rr_smem_selector_sparse<{element}, _128, _4>()"));
        let op = format!("decltype(sm120_rr_smem_copy_selector_B<uint8_t, {element}, true>())");
        inputs.push(format!("Copy_Traits<{op}>::SrcLayout{{}}"));
    }
    inputs
}

fn sparse_tensors() -> Vec<String> {
    let mut inputs = Vec::new();
    for (atom, major, element) in [
        ("K_SW64", "K", "half_t"),
        ("MN_SW128", "MN", "bfloat16_t"),
        ("K_INTER", "K", "int8_t"),
        ("K_SW32", "K", "tfloat32_t"),
    ] {
        let sum = if element == "int8_t" { "int32_t" } else { "float" };
        let setup = format!(
            "using T = {element}; using S = sparse_elem<2, T>; \
             auto l = tile_to_shape(GMMA::Layout_{atom}_SpAtom<T, 2>{{}}, Shape<_128,_128>{{}}); \
             auto s = make_tensor(make_smem_ptr<S>(nullptr), l); \
             auto ss = make_tiled_mma(GMMA::ss_op_selector_sparse<T, T, {sum}, Shape<_64,_64,_64>, GMMA::Major::{major}>()); \
             auto rs = make_tiled_mma(GMMA::rs_op_selector_sparse<T, T, {sum}, Shape<_64,_64,_64>>())"
        );
        let questions = [
            "make_tuple(s.layout(), s(3,_).data(), recast<uint128_t>(s).layout(), recast<S>(recast<T>(s)).layout())",
            "as_position_independent_swizzle_tensor(s).layout()",
            "make_tuple(ss.get_slice(0).partition_fragment_A(s).layout(), rs.get_slice(37).partition_fragment_A(s).layout())",
            "recast<uint32_t>(rs.get_slice(37).partition_fragment_A(s)).layout()",
            "using M = decltype(rs); make_tuple(M::ELayout{}, sizeof_bits_v<M::ValTypeA>, sizeof_bits_v<M::ValTypeE>)",
            "Copy_Atom<SM75_U32x4_LDSM_N, S>{}",
        ];
        inputs.extend(questions.map(|question| format!("{setup}; {question}")));
    }
    for (op, k) in [
        ("TF32_SS_SPARSE<tfloat32_t, tfloat32_t, float, 128", 16),
        ("F16BF16_2x1SM_SS_SPARSE<half_t, half_t, float, 256", 32),
        ("F8F6F4_SS_SPARSE<float_e2m1_t, float_e4m3_t, float, 128", 64),
    ] {
        let setup = format!(
            "using M = MMA_Atom<SM100_MMA_{op}, 128, UMMA::Major::K, UMMA::Major::K>>; \
             auto e = make_tensor<M::FrgTypeE>(Shape<Shape<_128, Int<{k}>>, _2, _4>{{}})"
        );
        inputs.push(format!(
            "{setup}; make_tuple(e.layout(), e(_,1,2).data(), recast<uint8_t>(e).layout())"
        ));
    }
    inputs.push(
        "make_tensor<UMMA::tmem_e_frg<float_e2m1_t>>(Shape<Shape<_128,_128>,_1,_2>{}).layout()"
            .into(),
    );
    let narrow = [
        "SPARSE::SM120_SPARSE_16x8x64_TN<float_e2m1_t, float_e4m3_t, float>",
        "BLOCKSCALED::SPARSE::SM120_SPARSE_16x8x128_TN_VS<float_e2m1_t, float_e2m1_t, float, cutlass::float_ue8m0_t, 64>",
    ];
    inputs.extend(narrow.map(|op| {
        format!("using M = MMA_Atom<SM120::{op}>; make_tuple(M::ELayout{{}}, sizeof_bits_v<M::ValTypeA>, sizeof_bits_v<M::ValTypeE>)")
    }));
    inputs.extend([
        "Copy_Atom<UniversalCopy<uint32_t>, sparse_elem<16, uint8_t>>{}",
        "recast<uint32_t>(make_tensor<sparse_elem<16, uint8_t>>(Shape<_128,_2>{})).layout()",
        "recast_layout<uint8_t, sparse_elem<8, uint8_t>>(Layout<Shape<_4,_2>>{})",
        "make_tensor<sparse_elem<4, uint8_t>>(Shape<_6>{}).layout()",
        "recast<sparse_elem<4, uint8_t>>(make_tensor<sparse_elem<2, half_t>>(Shape<_8>{})).layout()",
        "make_sparse_ptr<2>((sparse_elem<2, half_t>*) nullptr) + 8",
        "make_smem_ptr<sparse_elem<16, uint8_t>>(nullptr) + 64",
        "make_tuple(sizeof(ArrayEngine<sparse_elem<8, uint8_t>, 1024>), sizeof(sparse_elem<2, half_t>))",
        "make_sparse_ptr<4>((sparse_elem<2, half_t>*) nullptr)",
        "recast_ptr<float>(make_gmem_ptr<sparse_elem<2, half_t>>(nullptr) + 32)",
    ].map(String::from));
    inputs
}

fn gemms() -> Vec<String> {
    let registers =
        |element: &str, shape: &str| format!("make_tensor<{element}>(Shape<{shape}>{{}})");
    let mma = "MMA_Atom<SM80_16x8x16_F32F16F16F32_TN>{}";
    let shapes = [
        ["_8,_2,_3", "_4,_4,_3", "_4,_2,_4"],
        ["_8,_2", "_4,_4", "_4,_2,_4"],
        ["_8", "_4", "_4"],
        ["_8,_2,_3", "_4,_4,_2", "_4,_2,_4"],
        ["_4,_2,_3", "_4,_4,_3", "_4,_2,_4"],
        ["_8,_2,_3", "_4,_4", "_4,_2,_4"],
    ];
    let mut inputs = Vec::from(shapes.map(|[a, b, c]| {
        format!(
            "gemm({mma}, {}, {}, {})",
            registers("half_t", a),
            registers("half_t", b),
            registers("float", c)
        )
    }));
    let (b, c) = (registers("half_t", "_4,_1,_1"), registers("float", "_4,_1,_1"));
    let shared = |shape| format!("make_tensor(make_smem_ptr<half_t>(nullptr), Shape<{shape}>{{}})");
    let (x, keep) = (registers("float", "_4,_2"), registers("bool", "_2"));
    inputs.extend([
        format!("gemm({mma}, {}, {}, {c})", shared("_8,_1,_1"), shared("_4,_1,_1")),
        format!("gemm({mma}, {}, {b}, {c})", shared("_8,_1,_1")),
        format!("gemm({mma}, {}, {b}, {c})", registers("float", "_4,_1,_1")),
        format!("gemm({}, {}, {x})", registers("float", "_4"), registers("float", "_2")),
        format!("copy_if(Copy_Atom<UniversalCopy<uint128_t>, float>{{}}, {keep}, {x}, {x})"),
        format!("prefetch({x})"),
        format!("axpby(2, {x}, 0, {x})"),
    ]);
    inputs
}

#[test]
#[ignore = "needs g++ and CuTe's headers in CUTE_ROOT"]
fn selectors_sparse_tensors_and_gemm_are_as_in_cute() {
    let values = [selectors(), sparse_tensors()].concat().into_iter().map(printed);
    assert_agree(
        &Cute::with_header(WITH_SELECTORS, &["-fpermissive"]),
        &values.chain(gemms().into_iter().map(compiled)).collect::<Vec<_>>(),
    );
}

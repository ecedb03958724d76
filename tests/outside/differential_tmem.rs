//! Tensor memory against the real CuTe: random expressions, and every atom.

use super::differential::{assert_all_agree, setting};
use super::differential_cases::Generator;
use super::support::run;

const HEADER: &str = "#include <cute/tensor.hpp>
#include <cutlass/detail/blockwise_scale_layout.hpp>
#include <cutlass/detail/sm100_blockscaled_layout.hpp>
using namespace cute;
";
const MAJORS: &str = "UMMA::Major::K, UMMA::Major::K";
const SHAPES: [&str; 5] = ["32dp32b", "16dp32b", "16dp64b", "16dp128b", "16dp256b"];

/// A tiled MMA, and the size of its instruction.
struct Mma {
    text: String,
    m: i64,
    n: i64,
}

impl Generator {
    /// With `form` `SS` or `TS`.
    fn umma(&mut self, form: &str) -> Mma {
        let (kind, input, sum) = self.pick(&[
            ("F16BF16", "half_t", "float"),
            ("F16BF16", "half_t", "half_t"),
            ("TF32", "tfloat32_t", "float"),
            ("S8", "int8_t", "int32_t"),
        ]);
        let (blocks, pair) = self.pick(&[(1, ""), (2, "_2x1SM")]);
        let (m, n) = (blocks * self.pick(&[64, 128]), self.pick(&[32, 64, 96, 128, 192, 256]));
        let op =
            format!("SM100_MMA_{kind}{pair}_{form}<{input}, {input}, {sum}, {m}, {n}, {MAJORS}>");
        Mma { text: format!("make_tiled_mma({op}{{}})"), m, n }
    }

    fn accumulator(&mut self, stages: i64) -> String {
        let form = self.pick(&["SS", "SS", "TS"]);
        let Mma { text, m, n } = self.umma(form);
        let tile = format!("`(_{},_{n})`", m * self.pick(&[1, 1, 1, 2]));
        let shape = format!("partition_shape_C({text}, {tile})");
        let staged = if stages == 1 { shape } else { format!("append({shape}, `_{stages}`)") };
        format!("{text}.make_fragment_C({staged})")
    }

    fn tmem_copy_query(&mut self) -> String {
        let (verb, memory, registers) = self.pick(&[("LOAD", 'S', 'D'), ("STORE", 'D', 'S')]);
        let whole = self.accumulator(1);
        let is_packed = whole.contains("half_t, half_t, half_t") != self.one_in(10);
        let op = format!(
            "SM100_TMEM_{verb}_{}{}x{}",
            self.pick(&SHAPES),
            self.pick(&[1, 2, 4, 8, 16]),
            if is_packed { "_16b" } else { "" }
        );
        let tensor = if self.one_in(2) { whole } else { format!("tensor<0>({whole})") };
        let copy = format!("make_tmem_copy({op}{{}}, {tensor})");
        let part = format!("{copy}.get_slice({})", self.below(128));
        match self.below(3) {
            0 => copy,
            1 => format!("{part}.partition_{memory}({tensor})"),
            _ => format!("{part}.partition_{registers}(make_identity_tensor(shape({tensor})))"),
        }
    }

    fn scale_query(&mut self) -> String {
        let (blocks, pair) = self.pick(&[(1, ""), (2, "_2x1SM")]);
        let (m, n) = (128 * blocks, self.pick(&[64, 128, 192, 256]));
        let (vector, op) = match self.pick(&[0, 16, 32]) {
            0 => (32, format!("MXF8F6F4{pair}_SS<float_e4m3_t, float_e4m3_t, float, SF, {m}, {n}")),
            vector => (
                vector,
                format!("MXF4{pair}_SS<float_e2m1_t, float_e2m1_t, float, SF, {m}, {n}, {vector}"),
            ),
        };
        let op = op.replace("SF", "cutlass::float_ue8m0_t");
        let mma = format!("make_tiled_mma(SM100_MMA_{op}, {MAJORS}>{{}})");
        let config = format!("cutlass::detail::Sm1xxBlockScaledConfig<{vector}>");
        let (operand, k) = (self.pick(&['A', 'B']), self.pick(&[128, 256, 512]));
        let shared = format!("{config}::deduce_smem_layoutSF{operand}({mma}, `(_{m},_{n},_{k})`)");
        let held = format!("make_tensor<decltype({mma})::FrgTypeSF{operand}>(shape({shared}))");
        let distinct = format!("make_tensor({held}.data(), filter_zeros({held}.layout()))");
        let op = format!("SM100_UTCCP_4x32dp128bit_{blocks}cta");
        let copy = format!("make_utccp_copy({op}{{}}, {distinct})");
        let problem = self.pick(&["(1000,_512,320,2)", "(_256,_128,_512)", "(130,70,64)"]);
        let major = self.pick(&["K", "MN"]);
        let blockwise =
            format!("cutlass::detail::Sm100BlockwiseScaleConfig<1, 64, 128, UMMA::Major::{major}>");
        match self.below(8) {
            0 => format!("{config}::tile_atom_to_shape_SF{operand}(`{problem}`)"),
            1 => format!("{blockwise}::tile_atom_to_shape_SF{operand}(`{problem}`)"),
            2 => format!("{blockwise}::smem_atom_layoutSF{operand}(`(_{m},_{n},_{k})`)"),
            3 => shared,
            4 => held,
            5 => copy,
            6 => format!("{copy}.get_slice(0).partition_D({distinct})"),
            // Only its type, since CuTe cannot take a shared address on the host.
            _ => format!(
                "decltype(make_layout(get_utccp_smem_desc_tensor<{op}>({copy}.get_slice(0).partition_S(make_tensor(\
                 make_smem_ptr<uint8_t>(nullptr), \
                 filter_zeros({shared})))).layout())){{}}"
            ),
        }
    }

    fn tmem_query(&mut self) -> String {
        let element = self.pick(&["uint4_t", "uint8_t", "half_t", "float", "double"]);
        let offsets = [0, 1, 3, 9, 64, 65536, 3 << 17, -1];
        match self.below(12) {
            0 => format!(
                "recast_ptr<{}>(make_tmem_ptr<{element}>(64) + {}) + {}",
                self.pick(&["uint8_t", "half_t", "float"]),
                self.pick(&offsets),
                self.pick(&offsets)
            ),
            1 => format!("recast<{element}>({})", self.accumulator(1)),
            2 | 3 => {
                let stages = self.pick(&[1, 2, 3, 4]);
                self.accumulator(stages)
            }
            4 => {
                let (Mma { text, m, .. }, k) = (self.umma("TS"), self.pick(&[32, 64, 128]));
                format!("{text}.make_fragment_A(partition_shape_A({text}, `(_{m},_{k})`))")
            }
            5 => format!(
                "make_tensor<UMMA::tmem_frg_{}<{}>>(`((_{},_{}),_{},_1)`)",
                self.pick(&["1sm", "2sm", "ws_1sm"]),
                self.pick(&["float", "half_t", "half_t, half_t"]),
                self.pick(&[32, 64, 128]),
                self.pick(&[16, 64, 128]),
                self.pick(&[1, 2])
            ),
            6..=8 => self.scale_query(),
            _ => self.tmem_copy_query(),
        }
    }
}

#[test]
#[ignore = "needs g++ and CuTe's headers in CUTE_ROOT"]
fn every_tensor_memory_atom_is_cutes() {
    let listed = run(&["atoms", "copy", "tcgen05", "--json"]).json();
    let names = listed["atoms"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap());
    let both =
        |op| [format!("Copy_Atom<{op}, uint1_t>{{}}"), format!("Copy_Traits<{op}>::ValID{{}}")];
    let expressions: Vec<_> = names.flat_map(both).collect();
    assert_eq!(expressions.len(), 2 * (74 + 74 + 12));
    assert_all_agree(HEADER, &expressions);
}

#[test]
#[ignore = "needs g++ and CuTe's headers in CUTE_ROOT"]
fn random_tensor_memory_prints_as_in_cute() {
    let mut generator = Generator(setting("CUTE_VIZ_SEED", 1));
    let count = setting("CUTE_VIZ_CASES", 300) / 6;
    assert_all_agree(HEADER, &(0..count).map(|_| generator.tmem_query()).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs g++ and CuTe's headers in CUTE_ROOT"]
fn every_load_of_an_epilogue_is_cutlasss() {
    // The builder's header needs nvcc, so the selector is compiled out of it.
    let builders = "cutlass_library/source/include/cutlass/epilogue/collective/builders";
    let root = std::env::var("CUTE_ROOT").unwrap();
    let text = std::fs::read_to_string(format!("{root}/{builders}/sm100_builder.inl")).unwrap();
    let name = text.find("\nsm100_get_tmem_load_op()").unwrap();
    let (start, length) =
        (text[..name].rfind("template").unwrap(), text[name..].find("\n}").unwrap());
    let selector = &text[start..name + length];
    let header = format!("{HEADER}#include <cutlass/detail/layout.hpp>\n{selector}\n}}\n");
    let mut expressions = Vec::new();
    let narrow = ["float, float_e2m3_t", "float, float_e2m1_t"];
    let wide = ["float, float", "float, half_t", "int, int8_t", "half_t, half_t", "double, double"];
    let all = wide.iter().chain(&narrow).map(|types| (types, 32));
    for (types, lanes) in all.chain(wide.iter().map(|types| (types, 16))) {
        for stride in ["Stride<_1,_64>", "Stride<_64,_1>"] {
            for columns in [24, 256] {
                let op = format!(
                    "sm100_get_tmem_load_op<{stride}, {types}, Shape<_{lanes},_{columns}>, false>()"
                );
                let traits = format!("Copy_Traits<decltype({op})>");
                expressions
                    .push(format!("make_layout({traits}::DstLayout{{}}, {traits}::ValID{{}})"));
            }
        }
    }
    assert_all_agree(&header, &expressions);
}

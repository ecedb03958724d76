//! The C++ that `solve` writes compiles, and the real CuTe partitions it as `banks` says.

use std::fs;
use std::process::Command;

use super::differential::Cute;
use super::support::run;

const FILL: &str = "make_tiled_copy(Copy_Atom<UniversalCopy<uint128_t>,half_t>{}, \
                    Layout<Shape<_16,_8>,Stride<_8,_1>>{}, Layout<Shape<_1,_8>>{})";
const OPERAND: &str = "make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N,half_t>{}, \
                       make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2,_1>>{}))";
/// Two copies of single elements, whose lanes take scattered bits of the index.
const SCALARS: [&str; 2] = [
    "make_tiled_copy_impl(Copy_Atom<UniversalCopy<half_t>,half_t>{}, \
     Layout<Shape<Shape<_2,_4,_2,_2>,Shape<_2,_4,_2,_2>>,Stride<Stride<_2,_16,_128,_512>,\
     Stride<_1,_4,_64,_256>>>{}, Shape<_32,_32>{})",
    "make_tiled_copy_impl(Copy_Atom<UniversalCopy<half_t>,half_t>{}, \
     Layout<Shape<Shape<_2,_16>,Shape<_4,_8>>,Stride<Stride<_4,_64>,Stride<_1,_8>>>{}, \
     Shape<_32,_32>{})",
];

/// Prints where each vector of warp 0 starts, and copies once so that the atom checks its operands.
const PROGRAM: &str = r#"
alignas(1024) static half_t buffer[1 << 16];
template <class Smem, class Copy> void show(Smem given, Copy tiled, int bytes) {
  auto tile = [&] {
    if constexpr (is_tensor<Smem>::value) return given;
    else return make_tensor(make_smem_ptr(buffer + 0), given);
  }();
  for (int thread = 0; thread < 32; ++thread) {
    auto part = tiled.get_slice(thread).partition_S(tile);
    auto registers = make_tensor<half_t>(shape(tiled.get_slice(thread).partition_D(tile)));
    if (thread < 0) copy(tiled, part, registers);
    for (int value = 0; value < size(part); value += bytes / 2) printf("%d ", 2 * int(&part(value) - buffer));
  }
  printf("\n");
}
"#;

#[test]
#[ignore = "needs g++ and CuTe's headers"]
fn solutions_partition_in_the_real_cute() {
    let mut calls = String::new();
    let (mut expected, mut kinds) = (Vec::new(), Vec::new());
    let cases = [
        ("(_64,_64):(_64,_1)", [FILL, OPERAND]),
        ("((_8,_8),(_16,_4)):((_16,_128),(_1,_1024))", [FILL, OPERAND]),
        (
            "((_8,_8),(_16,_4)):((_16,_128),(_1,_1024))",
            [&FILL.replace("UniversalCopy<uint128_t>", "AutoVectorizingCopy"), OPERAND],
        ),
        ("(_32,_32):(_1,_32)", SCALARS),
        ("Sw<1,3,3> o _4096 o (_64,_64):(_64,_1)", [FILL, OPERAND]),
        ("(smem_ptr[16b]((nil)) + 192) o (_64,_64):(_64,_1)", [FILL, OPERAND]),
    ];
    for (tile, copies) in cases {
        let flags = ["--json", "--read", copies[0], "--read", copies[1]];
        let solved = run(&[&["solve", tile], &flags[..]].concat()).json();
        kinds.push(solved["solutions"][0]["kind"].clone());
        for form in solved["source"].as_array().unwrap() {
            let judged =
                run(&[&["banks", form["layout"].as_str().unwrap()], &flags[..]].concat()).json();
            assert_eq!(judged["conflicts"], 0);
            for (copy, access) in copies.iter().zip(judged["accesses"].as_array().unwrap()) {
                calls += &format!(
                    "show({}, {copy}, {});\n",
                    form["cpp"].as_str().unwrap(),
                    access["width"]
                );
                let steps = access["warp0"].as_array().unwrap();
                let of_lane = |lane: usize| {
                    steps.iter().map(move |step| format!("{} ", step["addresses"][lane]))
                };
                expected.push((0..32).flat_map(of_lane).collect::<String>());
            }
        }
    }
    assert_eq!(kinds, ["swizzle", "chain", "chain", "chain", "swizzle", "swizzle"]);
    let cute = Cute::new();
    fs::write(cute.path().join("show.cpp"), format!("{PROGRAM}int main() {{\n{calls}}}\n"))
        .unwrap();
    let compiled = cute.compile(&["-include", "cute.hpp", "show.cpp", "-o", "show"]);
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
    let printed = Command::new(cute.path().join("show")).output().unwrap().stdout;
    assert_eq!(String::from_utf8(printed).unwrap().lines().collect::<Vec<_>>(), expected);
}

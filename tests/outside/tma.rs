//! Random TMA atoms and matrix descriptors, against the real CuTe.

use std::process::Command;

use crate::differential::{Case, Cute, eval, setting};
use crate::differential_cases::Generator;

/// The driver's encoder prints its arguments, and a failed `assert` ends the case.
const HEAD: &str = r#"#undef NDEBUG
#include <cutlass/arch/wmma.h>
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 9
#define CUTLASS_ENABLE_DIRECT_CUDA_DRIVER_CALL
#include <unistd.h>
#include <cute/tensor.hpp>
using namespace cute;
extern "C" void __assert_fail(const char*, const char*, unsigned, const char*) noexcept { _exit(7); }
extern "C" CUresult cuTensorMapEncodeTiled(CUtensorMap*, CUtensorMapDataType, cuuint32_t rank, void*,
    const cuuint64_t* dims, const cuuint64_t* strides, const cuuint32_t* box, const cuuint32_t*,
    CUtensorMapInterleave, CUtensorMapSwizzle swizzle, CUtensorMapL2promotion, CUtensorMapFloatOOBfill) {
  for (unsigned i = 0; i < rank; ++i) printf("%lu ", dims[i]);
  for (unsigned i = 1; i < rank; ++i) printf("%lu ", strides[i - 1]);
  for (unsigned i = 0; i < rank; ++i) printf("%u ", box[i]);
  printf("%d\n", swizzle ? 16 << std::min(int(swizzle), 3) : 0);
  return CUDA_SUCCESS;
}
"#;
const FAILED_ASSERT: &str = "exit status: 7";
/// Each takes over a second to compile.
const CASES_PER_ATOM: u64 = 6;

struct Atoms(Generator);

impl Atoms {
    /// Run-time three times in four.
    fn int(&mut self, value: i64) -> String {
        if self.0.below(4) == 0 { format!("Int<{value}>{{}}") } else { value.to_string() }
    }

    /// `m`, of up to six modes, whose first two are a multiple of `tile`.
    fn global(&mut self, tile: [i64; 2], major: usize) -> String {
        let mut extents = tile.map(|extent| extent * self.0.pick(&[1, 2, 5])).to_vec();
        extents.extend((0..self.0.pick(&[0, 0, 1, 2, 4])).map(|_| self.0.pick(&[1, 2, 3])));
        let (mut strides, mut next) = (vec!["_1{}".to_owned(); extents.len()], extents[major]);
        for mode in (0..extents.len()).filter(|&mode| mode != major) {
            next += self.0.pick(&[0, 0, 0, 0, 0, 32, 64, 3]);
            let is_broadcast = mode > 1 && self.0.below(8) == 0;
            strides[mode] = self.int(if is_broadcast { 0 } else { next });
            next *= extents[mode];
        }
        let shape: Vec<_> = extents.iter().map(|&extent| self.int(extent)).collect();
        let (shape, strides) = (shape.join(", "), strides.join(", "));
        format!(
            "auto m = make_tensor(make_gmem_ptr<T>(nullptr), make_shape({shape}), make_stride({strides})); "
        )
    }

    fn shared(&mut self, [rows, columns]: [i64; 2], major: usize) -> String {
        let shape = format!("Shape<Int<{rows}>,Int<{columns}>>");
        let pitch = [rows, columns][major] + self.0.pick(&[0, 0, 16]);
        match self.0.pick(&["", "", "INTER", "SW32", "SW64", "SW128"]) {
            "" if major == 0 => format!("Layout<{shape}, Stride<_1,Int<{pitch}>>>{{}}"),
            "" => format!("Layout<{shape}, Stride<Int<{pitch}>,_1>>{{}}"),
            name => {
                let (major, order) = (["MN", "K"][major], self.0.pick(&["_1,_2", "_2,_1"]));
                format!(
                    "tile_to_shape(GMMA::Layout_{major}_{name}_Atom<T>{{}}, {shape}{{}}, Step<{order}>{{}})"
                )
            }
        }
    }

    /// Statements that make `tma`, and something to print of it.
    fn atom(&mut self) -> (String, String) {
        let element = self.0.pick(&["half_t", "half_t", "float", "uint8_t", "double"]);
        let tile = [self.0.pick(&[8, 64, 128, 192]), self.0.pick(&[16, 64, 128])];
        let (major, blocks) = (self.0.below(2), self.0.pick(&[1, 1, 2, 4]));
        let mismatch = usize::from(self.0.below(16) == 0);
        let (global, shared) = (self.global(tile, major), self.shared(tile, major ^ mismatch));
        let internal = self.0.pick(&["", "", "", "<uint64_t>", "<uint8_t>"]);
        let op = if blocks == 1 { self.0.pick(&["LOAD", "STORE"]) } else { "LOAD_MULTICAST" };
        let maker = self.0.pick(&["copy", "atom"]);
        let made = format!(
            "using T = {element}; {global}auto s = {shared}; auto t = Shape<Int<{}>,Int<{}>>{{}}; \
             auto tma = make_tma_{maker}{internal}(SM90_TMA_{op}{{}}, m, s, t, _{blocks}{{}}); ",
            tile[0], tile[1]
        );
        let (block, whole) = (self.0.below(blocks), "tma.get_tma_tensor(shape(m))");
        let tiles = format!("flat_divide({whole}, t)");
        let partition = match maker {
            "copy" => format!("tma.get_slice({block}).partition_S({tiles})"),
            _ => format!(
                "get<0>(tma_partition(tma, {block}, Layout<_{blocks}>{{}}, group_modes<0,2>(make_tensor(\
                 make_smem_ptr<T>(nullptr), s)), group_modes<0,2>({tiles})))"
            ),
        };
        (made, self.0.pick(&["tma", whole, &partition, &partition]).to_owned())
    }

    /// Statements, and a descriptor of an operand.
    fn descriptor(&mut self) -> (String, String) {
        let (major, name) =
            (self.0.pick(&["K", "MN"]), self.0.pick(&["INTER", "SW32", "SW64", "SW128"]));
        let (n, order) = (self.0.pick(&[16, 64, 128]), self.0.pick(&["_1,_2", "_2,_1"]));
        let op = match self.0.below(2) {
            0 => format!("SM90_64x{n}x16_F32F16F16_SS<GMMA::Major::K, GMMA::Major::{major}>"),
            _ => format!(
                "SM100_MMA_F16BF16_SS<half_t, half_t, float, 64, {n}, UMMA::Major::K, UMMA::Major::{major}>"
            ),
        };
        let stored = if self.0.below(8) == 0 { self.0.pick(&["K", "MN"]) } else { major };
        let made = format!(
            "auto s = make_tensor(make_smem_ptr<half_t>(nullptr), tile_to_shape(GMMA::Layout_{stored}_{name}\
             _Atom<half_t>{{}}, Shape<_256,_64>{{}}, Step<{order}>{{}})); auto mma = make_tiled_mma({op}{{}}); "
        );
        (made, format!("mma.get_slice(0).partition_fragment_B(s)({})", self.0.below(8)))
    }
}

/// The descriptor's numbers, as the stand-in for the driver prints them.
fn numbers(made: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cute-viz"));
    let output = command.args(["info", "--json", "--ints", "cpp", &format!("{made}tma")]).output();
    let answer: serde_json::Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let lists = ["dims", "strides", "box"].map(|key| answer["descriptor"][key].as_array().unwrap());
    let all = lists.into_iter().flatten().chain([&answer["descriptor"]["swizzle"]]);
    all.map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

fn case_of_atom((made, last): (String, String)) -> Case {
    let input = format!("{made}{last}");
    let printed = match eval(&input, &[]) {
        Ok(text) => Some(format!("{}\n{text}", numbers(&made))),
        Err(error) => error.contains("when the host runs").then(|| FAILED_ASSERT.to_owned()),
    };
    // Whether the rest would compile is not known once the atom is refused.
    let last = if printed.as_deref() == Some(FAILED_ASSERT) { "0" } else { &last };
    Case { cpp: format!("[] {{ {made}return {last}; }}()"), input, printed }
}

fn case_of_descriptor((made, last): (String, String)) -> Case {
    let input = format!("{made}{last}");
    let bits = |text: String| text.split_whitespace().nth(1).unwrap().to_owned();
    let cpp = format!("[] {{ {made}printf(\"0x%016lx\", uint64_t({last})); return \"\"; }}()");
    Case { printed: eval(&input, &[]).ok().map(bits), cpp, input }
}

#[test]
#[ignore = "needs g++ and CuTe's headers in CUTE_ROOT"]
fn random_atoms_and_descriptors_are_cutes() {
    let (cute, mut atoms) =
        (Cute::with_header(HEAD, &[]), Atoms(Generator(setting("CUTE_VIZ_SEED", 1))));
    let count = setting("CUTE_VIZ_CASES", 300) / CASES_PER_ATOM;
    let mut cases: Vec<Case> = (0..count).map(|_| case_of_atom(atoms.atom())).collect();
    cases.extend((0..count / 3).map(|_| case_of_descriptor(atoms.descriptor())));
    let disagreements: Vec<_> =
        cases.chunks(70).flat_map(|some| cute.disagreements(some)).collect();
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    let is_refused = |case: &&Case| case.printed.as_deref().is_none_or(|it| it == FAILED_ASSERT);
    let refusals = cases.iter().filter(is_refused).count();
    assert!(2 * refusals < cases.len(), "{refusals} of {} cases are refusals", cases.len());
    eprintln!("compared {} cases, {refusals} of them refusals", cases.len());
}

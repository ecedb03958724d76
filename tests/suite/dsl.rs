//! Kernels of the Python DSL, read from their source: imports, classes and warnings.

use crate::readers::{folder, run_in};

#[test]
fn imports_are_found_beside_the_file_its_package_and_in_given_folders() {
    let main = "import near\nfrom . import sizes\nfrom pack.sizes import ROWS\nimport far.deep.tiles as tiles\n\
                from circle import *\nR = (near.N, sizes.ROWS, ROWS, tiles.double(3), LAST)";
    let files = folder(&[
        ("pack/__init__.py", "raise ImportError"),
        ("pack/main.py", main),
        ("pack/sizes.py", "ROWS = 4\nif __name__ == '__main__': ROWS = 5"),
        ("pack/near.py", "N = 2"),
        ("pack/circle.py", "FIRST = 7\nimport back\nLAST = back.SEEN + 1"),
        ("pack/back.py", "import circle\nSEEN = circle.FIRST"),
        ("site-packages/far/__init__.py", "N = 0"),
        (
            "site-packages/far/deep/tiles.py",
            "import cutlass, far\ndef double(n): return n + n + far.N",
        ),
        ("site/far/deep/tiles.py", "def double(n): return 2 * n"),
    ]);
    let eval = |args: &[&str]| run_in(&files, &[&["eval", "-f", "%/pack/main.py"], args].concat());
    assert_eq!(eval(&["-I", "%/site", "R"]).output(), "(2,4,4,6,8)\n");
    let installed = eval(&["-I", "%/site-packages", "R"]).error();
    assert!(installed.contains("__init__.py, an installed module"), "{installed}");
    assert!(eval(&["R"]).error().contains("`far.deep.tiles`, whose file it has not found"));
}

#[test]
fn code_that_is_not_run_may_change_another_module() {
    let files = folder(&[
        ("sizes.py", "ROWS = 4\nCOLS = 8\nSHAPE = [2]\ndef rows(): return ROWS"),
        ("set.py", "import sizes, os\nif os.environ: sizes.ROWS = 5"),
        ("later.py", "import sizes, hooks\ndef change(): sizes.ROWS = 5\nhooks.add(change)"),
        ("list.py", "import sizes, hooks\nhooks.add(lambda: sizes.SHAPE.append(1))"),
    ]);
    for (file, changed) in
        [("set", "sizes.rows()"), ("later", "sizes.rows()"), ("list", "sizes.SHAPE")]
    {
        let eval = |text| run_in(&files, &["eval", "-f", &format!("%/{file}.py"), text]);
        eval(changed).error();
        assert_eq!(eval("sizes.COLS").output(), "8\n");
    }
}

const GEMM: &str = "
class Base:
    def __init__(self, rows, stages=2):
        self.rows, self.stages, self.depth = rows, stages, 1
    def setup(self):
        self.depth = 256 // self.dtype.width
        self.tile = cute.make_layout((self.rows, self.depth, self.stages))
    def unused(self):
        rows, depth = self.rows, self.depth
class Gemm(Base):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
    def __call__(self, a: cute.Tensor):
        self.dtype = a.element_type
        self.setup()
        self.kernel(cute.slice_(self.tile, (None, None, 0))).launch()
    @cute.kernel
    def kernel(self, a):
        depth = self.depth
";

#[test]
fn a_method_is_entered_as_its_class_calls_it() {
    let files = folder(&[("k.py", GEMM)]);
    let eval = |scope: &str, args: &[&str]| {
        run_in(&files, &[&["eval", "-f", "%/k.py", "--in", scope, "-D", "rows=8"], args].concat())
    };
    let tensor = "a=cute.runtime.make_fake_compact_tensor(cutlass.Float16, (64, 64))";
    assert_eq!(eval("Gemm.kernel", &["-D", tensor, "(a, depth)"]).output(), "((8,16):(1,8),16)\n");
    let typed = ["-D", "a.element_type=cutlass.Float32", "-D", "self.stages=3", "self.tile"];
    assert_eq!(eval("Gemm.setup", &typed).output(), "(8,8,3):(1,8,64)\n");
    assert!(eval("Gemm.kernel", &["depth"]).error().contains("-D 'a=cute.runtime.make_fake"));
    // Nothing says whether `setup` has run before this one.
    assert_eq!(eval("Gemm.unused", &["-D", tensor, "rows"]).output(), "8\n");
    assert!(eval("Gemm.unused", &["-D", tensor, "depth"]).error().contains("-D self.depth=VALUE"));
}

#[test]
fn a_swizzle_acts_on_bytes_or_on_elements_by_where_it_ends_up() {
    let text = "from cutlass import utils, Float16
tile = cute.slice_(utils.sm90.make_smem_layout_a(utils.LayoutEnum.ROW_MAJOR, (64, 8, 64), Float16, 2), (None, None, 1))
split = utils.SmemAllocator().allocate_tensor(Float16, tile.outer, 1024, tile.inner)
whole = utils.SmemAllocator().allocate_tensor(Float16, tile, 1024)";
    let files = folder(&[("k.py", text)]);
    for (name, ways) in [("tile", 1), ("split", 1), ("whole", 2)] {
        let run = run_in(&files, &["banks", "-f", "%/k.py", name, "--read", "ldmatrix", "--json"]);
        let is_warned = format!("{}{}", run.stdout, run.stderr).contains("is meant for bytes");
        assert_eq!((run.json()["worst_ways"].as_i64(), is_warned), (Some(ways), name == "whole"));
    }
}

#[test]
fn a_printed_mma_has_the_methods_and_the_forms_of_the_dsl() {
    let mma = "mma=!cute.tiled_mma<!cute_nvgpu.sm90.mma<64x8x16, ab_major = (k, k), elem_type = (f16, f16, f32), frag_kind = ss>, \
               atom_layout_MNK = <\"(1,1,1):(0,0,0)\">, permutation_MNK = <\"[_;_;_]\">>";
    let files = folder(&[("k.py", "import cutlass\nR = mma.partition_shape_C((64, 16))")]);
    assert_eq!(run_in(&files, &["eval", "-f", "%/k.py", "-D", mma, "R"]).output(), "((2,2),1,2)\n");
}

#[test]
fn a_copy_with_no_width_takes_the_widest_aligned_vector() {
    let text = "atom = cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), cutlass.Float16)
copy = cute.make_tiled_copy_tv(atom, cute.make_layout((4, 8), stride=(8, 1)), cute.make_layout((1, 8)))
tile = cutlass.utils.SmemAllocator().allocate_tensor(cutlass.Float16, cute.make_layout((4, 64), stride=(PITCH, 1)), 16)";
    let files = folder(&[("k.py", text)]);
    for (pitch, bytes) in [(64, 16), (68, 8), (66, 4), (65, 2)] {
        let pitch = format!("PITCH={pitch}");
        let args = ["banks", "-f", "%/k.py", "-D", &pitch, "tile", "--write", "copy", "--json"];
        assert_eq!(run_in(&files, &args).json()["accesses"][0]["width"], bytes, "{pitch}");
    }
}

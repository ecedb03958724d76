//! Kernels of the Python DSL, read from their source: imports, classes and warnings.

use crate::readers::{folder, run_in};
use crate::support::run;

#[test]
fn imports_are_found_beside_the_file_its_package_and_in_given_folders() {
    let main = "import near\nfrom . import sizes\nfrom pack.sizes import ROWS\nimport far.deep.tiles as tiles\n\
                from circle import *\nR = (near.N, sizes.ROWS, ROWS, tiles.double(3), LAST)";
    let files = folder(&[
        ("pack/__init__.py", "import numpy"),
        ("pack/main.py", main),
        ("pack/sizes.py", "ROWS = 4\nif __name__ == '__main__': ROWS = 5"),
        ("pack/near.py", "N = 2"),
        ("pack/circle.py", "FIRST = 7\nimport back\nLAST = back.SEEN + 1"),
        ("pack/back.py", "import circle\nSEEN = circle.FIRST"),
        ("site-packages/far/__init__.py", "N = 0"),
        ("site-packages/other/__init__.py", "N = 0"),
        (
            "site-packages/far/deep/tiles.py",
            "import cutlass, far\ndef double(n): return n + n + far.N",
        ),
        ("site/far/deep/tiles.py", "def double(n): return 2 * n"),
    ]);
    let eval = |args: &[&str]| run_in(&files, &[&["eval", "-f", "%/pack/main.py"], args].concat());
    assert_eq!(eval(&["-I", "%/site", "R"]).output(), "(2,4,4,6,8)\n");
    assert_eq!(eval(&["-I", "%/site-packages", "R"]).output(), "(2,4,4,6,8)\n");
    let installed = eval(&["-I", "%/site-packages", "import other; other.N"]).error();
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
fn a_layout_that_the_source_composes_says_that_it_swizzles_elements() {
    let text = "rows = cute.make_layout((64, 64), stride=(64, 1))
tile = cute.make_composed_layout(cute.make_swizzle(3, 4, 3), 0, rows)";
    let args = ["banks", "-f", "%/k.py", "tile", "--dtype", "f16", "--read", "ldmatrix"];
    let run = run_in(&folder(&[("k.py", text)]), &args);
    assert!(run.stdout.starts_with("2-way") && run.stderr.contains("give the tensor"), "{run:?}");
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

#[test]
fn a_cute_file_has_the_functions_of_the_notation_under_any_name() {
    for (text, value) in [
        ("cute.make_layout((4, 8), (8, 1))", "(4,8):(8,1)"),
        ("from cutlass.cute import *\nmake_layout((4, 8), (8, 1))", "(4,8):(8,1)"),
        ("cute.make_layout((4, 8), stride=(2@0, 1@1))", "(4,8):(2@0,1@1)"),
        ("cute.dice((1, None), (4, 5))", "(4)"),
        ("cute.composition(cute.make_layout((4, 8)), (1, 4))", "(1,4):(1,4)"),
        ("L = cute.make_layout((4, 8))\nmake_layout(size(L) / 4)", "8:1"),
    ] {
        let files = folder(&[("k.cute", text)]);
        assert_eq!(run_in(&files, &["eval", "-f", "%/k.cute"]).output().trim_end(), value);
    }
    let files = folder(&[
        ("dsl.cute", "cute.nvgpu.CopyUniversalOp()"),
        ("tile.cute", "S<3,4,3> o 0 o (64,64):(64,1)"),
    ]);
    assert!(run_in(&files, &["eval", "-f", "%/dsl.cute"]).error().contains("name the file .py"));
    let banks = ["banks", "-f", "%/tile.cute", "--dtype", "f16", "--read", "ldmatrix"];
    let run = run_in(&files, &banks);
    assert!(run.stdout.starts_with("2-way") && run.stderr.contains("mean bytes"), "{}", run.stderr);
}

#[test]
fn a_printed_tensor_settles_its_swizzle_and_its_alignment() {
    let banks = |args: &[&str]| run(&[&["banks", "--read", "ldmatrix"], args].concat());
    let kept = "x=tensor<ptr<f16, smem, align<1024>> o S<3,4,3> o 0 o (64,64):(64,1)>";
    assert!(banks(&["-D", kept, "x.layout()", "--dtype", "f16"]).output().starts_with("2-way"));
    assert!(banks(&["tensor<ptr<f16, smem> o (64,64):(72,1)>"]).error().contains("promises 2"));
}

#[test]
fn a_method_that_is_not_reached_has_nothing_that_its_caller_could_change() {
    let text = "import os, functools, dataclasses
ROWS, COLS, SHAPE = 4, 5, [4]
class Gemm:
    def __init__(self): self.rows = 3
    def __call__(self):
        global ROWS
        if os.environ:
            ROWS = SHAPE[0] = 8
            self.kernel(1)
    def kernel(self, stages=2):
        rows, cols, first, own = ROWS, COLS, SHAPE[0], self.rows
        for _ in os.environ: last = 1
        else: last = 2
class Cached:
    rows = 4
    @functools.cache
    def __init__(self): self.rows = 8
    def kernel(self): rows = self.rows
@dataclasses.dataclass
class Fields:
    rows: int = 4
    def kernel(self): rows = self.rows
";
    let files = folder(&[("k.py", text)]);
    let eval = |scope: &str, args: &[&str]| {
        run_in(&files, &[&["eval", "-f", "%/k.py", "--in", scope], args].concat())
    };
    for name in ["rows", "first", "stages", "last"] {
        eval("Gemm.kernel", &[name]).error();
    }
    let known = eval("Gemm.kernel", &["-D", "stages=1", "(cols, own, stages)"]);
    assert_eq!(known.output(), "(5,3,1)\n");
    for scope in ["Cached.kernel", "Fields.kernel"] {
        eval(scope, &["rows"]).error();
        assert_eq!(eval(scope, &["-D", "self.rows=6", "rows"]).output(), "6\n");
    }
}

#[test]
fn an_import_gives_the_module_that_python_would() {
    let files = folder(&[
        ("sizes.py", "N = 8\ndef grow():\n    global N\n    N = 16"),
        ("pack/__init__.py", "from . import sizes\nsizes.N += 1"),
        ("pack/sizes.py", "N = 4"),
        ("pack/user.py", "import sizes\nN = sizes.N"),
        ("tuning.py", "import sizes\nsizes.N = 2"),
        ("optional.py", "import sizes\ntry:\n    import tuning\nexcept: pass\nN = sizes.N"),
        ("absolute.py", "from pack.user import N"),
        ("configured.py", "from pack.sizes import N"),
        ("moved.py", "import sys\nsys.path.insert(0, 'pack')\nfrom sizes import N"),
        (
            "tried.py",
            "try:\n    import sizes as s\n    s.grow()\nexcept: pass\nfrom sizes import N",
        ),
    ]);
    let eval = |file: &str| run_in(&files, &["eval", "-f", &format!("%/{file}.py"), "N"]);
    assert_eq!(eval("absolute").output(), "8\n");
    assert_eq!(eval("configured").output(), "5\n");
    assert!(eval("moved").error().contains("changes `sys.path`"));
    assert!(eval("optional").error().contains("a `try`"));
    assert!(eval("tried").error().contains("a `try`"));
}

#[test]
fn what_only_the_dsl_has_is_not_written_as_cpp() {
    let cpp = |text: &str| {
        let prelude = "from cutlass import Float16, Float32, Float8E4M3FN as F8\nfrom cutlass.cute.nvgpu import warp";
        run(&["eval", "--as", "cpp", &format!("{prelude}\n{text}")])
    };
    let load = "cute.make_copy_atom(warp.LdMatrix8x8x16bOp(True, 4), Float16)";
    assert_eq!(cpp(load).output(), "Copy_Atom<SM75_U16x8_LDSM_T, half_t>{}\n");
    for text in [
        "cute.make_copy_atom(warp.LdMatrix16x16x8bOp(True, 1), F8)",
        "cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), Float16)",
        "cute.make_tiled_mma(warp.MmaFP8Op(F8, Float32, (16, 8, 16)))",
        &load.replace("Float16", "Float32"),
        &format!("cute.make_tiled_copy_tv({load}, cute.make_layout(32), cute.make_layout(2))"),
    ] {
        assert!(cpp(text).error().contains("cannot be written in C++"), "{text}");
    }
}

#[test]
fn an_integer_that_a_kernel_is_passed_is_dynamic() {
    let eval = |parameter: &str, value: &str, stride: &str| {
        let text = format!(
            "@cute.kernel\ndef kernel({parameter}):
    R = cute.make_layout_like(cute.make_layout((2, 4), stride=({stride}, 16))).stride"
        );
        let args = ["eval", "-f", "%/k.py", "--in", "kernel", &format!("-Dn={value}"), "R"];
        run_in(&folder(&[("k.py", &text)]), &args)
    };
    let (dynamic, fixed) = ("(4,1)\n", "(1,2)\n");
    for (parameter, value, stride, wanted) in [
        ("n", "2", "n", dynamic),
        ("n: cutlass.Int32 | None", "2", "n", dynamic),
        ("n: Tuple[int, int]", "(2,3)", "n[0]", dynamic),
        ("n: bool", "True", "2 if n else 3", dynamic),
        ("n: cutlass.Constexpr[int]", "2", "n", fixed),
        ("n: Optional[cute.Shape]", "(2,3)", "n[0]", fixed),
    ] {
        assert_eq!(eval(parameter, value, stride).output(), wanted, "{parameter}");
    }
    for (parameter, value, stride) in [("n: cutlass.Uint32", "2", "n"), ("n", "[2,3]", "n[0]")] {
        assert!(eval(parameter, value, stride).error().contains("the integers of `n`"));
    }
}

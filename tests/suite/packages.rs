//! Python's packages: what runs when, and which name an import binds.

use crate::package_cases::cases;
use crate::readers::{folder, run_in};

#[test]
fn a_value_is_pythons_or_else_unknown() {
    for case in cases() {
        let answer = run_in(&folder(&case.files), &["eval", "-f", "%/main.py", "R"]);
        let wanted = if case.is_known { (0, case.value) } else { (2, "") };
        assert_eq!((answer.status, answer.stdout.trim_end()), wanted, "{}: {answer:?}", case.title);
    }
}

#[test]
fn a_file_with_relative_imports_runs_after_its_packages() {
    let files = folder(&[
        ("lib/sizes.py", "N = 1"),
        ("p/__init__.py", "import sizes\nsizes.N += 1"),
        ("p/q/__init__.py", "import sizes\nsizes.N *= 3"),
        ("p/q/c.py", ""),
        ("p/q/main.py", "import sizes\nR = sizes.N\nfrom . import c"),
    ]);
    assert_eq!(
        run_in(&files, &["eval", "-I", "%/lib", "-f", "%/p/q/main.py", "R"]).output(),
        "6\n"
    );
}

#[test]
fn a_package_that_patches_cute_is_put_off_with_a_warning() {
    let files = folder(&[
        ("p/__init__.py", "from . import sugar\nROWS = 2"),
        ("p/sugar.py", "import cutlass.cute as cute\ncute.Tensor.clone = lambda it: it"),
        ("p/c.py", "import cutlass.cute as cute\ndef tile(n): return cute.make_layout(n)"),
        ("main.py", "import p.c"),
    ]);
    let eval = |text| run_in(&files, &["eval", "-f", "%/main.py", text]);
    let read = eval("p.c.tile(4)");
    assert!(read.stderr.contains("__init__.py is not run") && read.stdout == "4:1\n", "{read:?}");
    assert!(eval("p.c.tile(p.ROWS)").error().contains("setting `clone`"));
}

#[test]
fn a_package_that_also_changes_a_module_is_not_put_off() {
    let files = folder(&[
        ("p/__init__.py", "from . import sugar"),
        (
            "p/sugar.py",
            "import cutlass.cute as cute\nfrom . import c\nc.N = 8\ncute.Tensor.clone = 0",
        ),
        ("p/c.py", "N = 4"),
        ("main.py", "from p.c import N"),
    ]);
    assert_eq!(run_in(&files, &["eval", "-f", "%/main.py", "N"]).output(), "8\n");
}

#[test]
fn a_package_that_hands_reflection_to_other_code_is_put_off() {
    let hooks = "import torch\nfrom . import c\n@torch.compile\ndef run(it): setattr(it, 'x', c)\nrun.size = c.N";
    let files = folder(&[
        ("p/__init__.py", "from .hooks import run"),
        ("p/hooks.py", hooks),
        ("p/c.py", "N = 4"),
        ("main.py", "from p.c import N"),
    ]);
    let read = run_in(&files, &["eval", "-f", "%/main.py", "N"]);
    assert!(read.stderr.contains("__init__.py is not run") && read.stdout == "4\n", "{read:?}");
}

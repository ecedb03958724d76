//! `--compiler`, its cache, and what real compilers say of a bad copy.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::differential::Cute;
use crate::support::{Run, command, run, run_with_input};

const COMPILERS: [&str; 2] = ["g++", "clang++"];

struct Project(TempDir);

impl Project {
    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn run(&self, args: &[&str]) -> Run {
        let output = command()
            .args(args)
            .current_dir(&self.0)
            .env("XDG_CACHE_HOME", self.0.path().join("cache"))
            .output()
            .unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Run { status: output.status.code().unwrap(), stdout, stderr }
    }
}

#[test]
#[ignore = "needs g++"]
#[cfg(unix)]
fn the_compiler_runs_again_exactly_when_what_it_reads_may_have_changed() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project(TempDir::new().unwrap());
    project.write("counted", "#!/bin/sh\n[ \"$1\" = --version ] || echo >>runs\nexec g++ \"$@\"\n");
    fs::set_permissions(project.0.path().join("counted"), fs::Permissions::from_mode(0o755))
        .unwrap();
    project.write("k.h", "#include <rows.h>\nconstexpr int sum() { int n = 0; for (int i = 0; i < ROWS; ++i) n += i; return n; }\nconstexpr int R = sum(), S = 2 * R;");
    project.write("late/rows.h", "#ifndef ROWS\n#define ROWS 4\n#endif");
    let ask = |more: &[&str]| {
        project.write("runs", "");
        let answer = project.run(
            &[&["eval", "-f", "k.h", "-I", "early", "-I", "late", "--compiler", "./counted"], more]
                .concat(),
        );
        (
            answer.output().trim_end().to_owned(),
            !fs::read(project.0.path().join("runs")).unwrap().is_empty(),
        )
    };
    assert!(
        project.run(&["eval", "-f", "k.h", "-I", "late", "R"]).error().contains("may be changed")
    );
    assert_eq!(ask(&["R"]), ("6".into(), true));
    assert_eq!(ask(&["S + R"]), ("18".into(), false));
    assert_eq!(ask(&["R", "-D", "ROWS=3"]), ("3".into(), true));
    project.write("late/rows.h", "#ifndef ROWS\n#define ROWS 5\n#endif");
    assert_eq!(ask(&["R"]), ("10".into(), true));
    project.write("unrelated.h", "");
    assert_eq!(ask(&["R"]), ("10".into(), false));
    project.write("early/rows.h", "#define ROWS 6");
    assert_eq!(ask(&["R"]), ("15".into(), true));
}

#[test]
#[ignore = "needs g++ and clang++"]
fn a_compiler_that_fails_shows_its_messages() {
    let project = Project(TempDir::new().unwrap());
    project.write("lost.h", "#include \"nowhere.h\"\nconstexpr int R = 1;");
    project.write("k.h", "template <int N> struct T { static_assert(N > 4, \"too small\"); static constexpr int v = N; };");
    for compiler in COMPILERS {
        let ask =
            |args: &[&str]| project.run(&[&["eval", "--compiler", compiler, "-f"], args].concat());
        assert!(ask(&["lost.h", "R"]).error().contains("nowhere.h"));
        assert!(ask(&["k.h", "T<8>::w"]).error().contains("member"));
        assert!(ask(&["k.h", "--in", "Missing<8>", "v"]).error().contains("Missing"));
        let small = ask(&["k.h", "T<2>::v"]);
        assert!(
            small.stderr.contains("would not compile") && small.stderr.contains("too small"),
            "{small:?}"
        );
    }
}

#[test]
#[ignore = "needs g++, clang++ and CUTE_ROOT"]
fn compilers_tell_what_the_reader_refuses() {
    let project = Project(TempDir::new().unwrap());
    project.write(
        "k.h",
        "#include <cute/layout.hpp>
        using namespace cute;
        template <int... Extents> class Tiles { using Tile = Layout<Shape<Int<Extents>...>>; public: using Public = Tile; };
        using Chosen = Tiles<4, 8>;
        void kernel() { auto view = select<1, 0>(typename Chosen::Public{}); }",
    );
    assert!(
        project
            .run(&["eval", "-f", "k.h", "--in", "Chosen", "Tile"])
            .error()
            .contains("--compiler")
    );
    let includes = Cute::includes();
    for compiler in COMPILERS {
        let flags = [
            vec!["-f", "k.h", "--compiler", compiler],
            includes.iter().map(String::as_str).collect(),
        ]
        .concat();
        let ask = |args: &[&str]| project.run(&[args, &flags].concat()).output();
        assert_eq!(ask(&["eval", "--in", "Chosen", "coalesce(Tile) o _4:_2"]), "_4:_2\n");
        assert!(ask(&["info", "--in", "Chosen"]).contains("Tile    layout      (_4,_8):(_1,_4)"));
        assert_eq!(ask(&["eval", "--in", "kernel", "view"]), "(_8,_4):(_4,_1)\n");
    }
}

#[test]
#[ignore = "needs g++, clang++ and CUTE_ROOT"]
fn a_compilers_error_about_a_copy_gives_the_diagnosis_of_its_source() {
    let project = Project(TempDir::new().unwrap());
    let tensor = |stride| {
        format!(
            "make_tensor(make_smem_ptr<half_t>(nullptr), Layout<Shape<_8,_2>, Stride<{stride}>>{{}})"
        )
    };
    let wide = "Copy_Atom<UniversalCopy<uint128_t>, half_t>{}";
    let mma = "make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{})";
    let dynamic = "make_tensor(make_gmem_ptr<half_t>(nullptr), \
                   make_layout(Shape<_8,_2>{}, make_stride(1, 8)))";
    for source in [
        format!("make_tiled_copy_B(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{{}}, {mma})"),
        format!("copy({wide}, {}, {})", tensor("_2,_1"), tensor("_1,_8")),
        format!("copy({wide}, {dynamic}, {})", tensor("_1,_8")),
    ] {
        project.write(
            "bad.cpp",
            &format!("#include <cute/tensor.hpp>\nusing namespace cute;\nvoid f() {{ {source}; }}"),
        );
        let first_line = |run: Run| run.error().lines().next().unwrap().to_owned();
        for compiler in COMPILERS {
            let mut compile = Command::new(compiler);
            compile
                .args(["-std=c++17", "-w", "-fsyntax-only", "bad.cpp"])
                .args(Cute::includes())
                .current_dir(&project.0);
            let messages = compile.output().unwrap().stderr;
            let explained = first_line(run_with_input(&["explain"], &messages));
            assert_eq!(
                explained,
                first_line(run(&["explain", &source])),
                "{}",
                String::from_utf8_lossy(&messages)
            );
        }
    }
}

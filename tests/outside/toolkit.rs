//! `audit` through nvcc and cuobjdump, which `scripts/fetch-toolkit.sh` supplies.

use std::fs;
use std::process::Command;

use crate::counts;
use crate::support::run;

#[test]
#[ignore = "needs nvcc 13.0 on the PATH"]
fn sources_have_the_counts_of_nsight_compute() {
    assert!(counts::all().inspect(|it| it.assert_holds_for(it.file)).count() > 15);
}

#[test]
#[ignore = "needs nvcc on the PATH"]
fn flags_and_odd_names_reach_nvcc_as_they_are() {
    let folder = tempfile::Builder::new().prefix("a b;c&é").tempdir().unwrap();
    let [headers, source] = ["x,y z", "-k's (1).cu"].map(|name| folder.path().join(name));
    fs::create_dir(&headers).unwrap();
    fs::write(
        headers.join("pitch.h"),
        "template <int A, int B> constexpr int pitch = A * B + __CUDA_ARCH__ % 100;",
    )
    .unwrap();
    let kernel = "#include <pitch.h>\n__global__ void k() { __shared__ volatile int s[4096];\ns[threadIdx.x * PITCH] = 1; }";
    fs::write(&source, kernel).unwrap();
    let [headers, source] = [&headers, &source].map(|path| path.to_str().unwrap());
    let audit =
        |more: &[&str]| run(&[&["audit", source, "--block", "32", "-I", headers], more].concat());
    for (arch, ways) in [("90", "32-way"), ("86", "4-way")] {
        let text = audit(&["-D", "PITCH=pitch<4, 8>", "--arch", arch]).output();
        assert!(text.contains(&format!("-k's (1).cu:3: st of 4 B in `s`: {ways}")), "{text}");
        assert!(text.contains("s[threadIdx.x * PITCH] = 1;"), "{text}");
    }
    assert!(audit(&[]).error().contains("identifier \"PITCH\" is undefined"));
}

#[test]
#[ignore = "needs nvcc and cuobjdump on the PATH"]
fn objects_and_archives_give_their_ptx() {
    let folder = tempfile::tempdir().unwrap();
    let [with, without, archive] = ["with.o", "without.o", "all.a"]
        .map(|it| folder.path().join(it).to_str().unwrap().to_owned());
    let make = |program: &str, arguments: &[&str]| {
        assert!(Command::new(program).args(arguments).status().unwrap().success())
    };
    let compile = |more: &[&str]| {
        make("nvcc", &[&["-c", "-lineinfo", "examples/kernels/transpose.cu"], more].concat())
    };
    compile(&[
        "-gencode=arch=compute_80,code=compute_80",
        "-gencode=arch=compute_90,code=compute_90",
        "-o",
        &with,
    ]);
    compile(&["-gencode=arch=compute_90,code=sm_90", "-o", &without]);
    make("ar", &["rc", &archive, &with, &without]);
    for binary in [&with, &archive] {
        let audit = |more: &[&str]| run(&[&["audit", binary, "--block", "32,8"], more].concat());
        assert!(audit(&[]).output().starts_with("conflicts at 2 of 4 sites in 2 kernels"));
        let one = audit(&["--arch", "80"]).output();
        assert!(
            one.contains("(sm_80") && one.contains("transpose.cu:18: ld") && !one.contains("sm_90"),
            "{one}"
        );
        assert!(audit(&["--arch", "100"]).error().contains("there is transpose (sm_90)"));
    }
    assert!(run(&["audit", &without]).error().contains("holds no PTX"));
    assert!(run(&["audit", "LICENSE"]).error().contains("cuobjdump failed on LICENSE"));
}

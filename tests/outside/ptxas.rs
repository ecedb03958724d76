//! Every kind of kernel that `verify` writes, through NVIDIA's assembler in `CUTE_ROOT`.

use std::collections::BTreeSet;
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use crate::support::run;

#[test]
#[ignore = "needs ptxas in CUTE_ROOT"]
fn the_kernels_of_the_suite_assemble_for_the_oldest_card_that_they_name() {
    let root = env::var("CUTE_ROOT").expect("CUTE_ROOT must name the folder that holds CuTe");
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("kernels.ptx");
    let mut targets = BTreeSet::new();
    for case in run(&["verify", "--json"]).json()["cases"].as_array().unwrap() {
        let mut arguments = vec!["verify", "--emit-ptx", file.to_str().unwrap()];
        arguments
            .extend(case["arguments"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()));
        run(&arguments).output();
        let ptx = fs::read_to_string(&file).unwrap();
        let target = ptx.lines().find_map(|line| line.strip_prefix(".target ")).unwrap();
        let assembled = Command::new(format!("{root}/nvidia/cuda_nvcc/bin/ptxas"))
            .args(["--warning-as-error", "--gpu-name", target, "--output-file"])
            .args([&folder.path().join("kernels.cubin"), &file])
            .output()
            .expect("CUTE_ROOT must hold nvidia-cuda-nvcc-cu12");
        let complaint = String::from_utf8_lossy(&assembled.stderr);
        assert!(assembled.status.success(), "{arguments:?}\n{complaint}");
        targets.insert(target.to_owned());
    }
    assert_eq!(Vec::from_iter(targets), ["sm_50", "sm_75", "sm_80", "sm_90"]);
}

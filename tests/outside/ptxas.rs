//! Every kind of kernel that `verify` writes, through NVIDIA's assembler in `CUTE_ROOT`.

use std::collections::BTreeSet;
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use crate::support::run;

/// The kernels of a copy, and the target that they name.
fn kernels(arguments: &[&str]) -> (String, String) {
    let ptx = run(&[&["verify", "--emit-ptx", "-"], arguments].concat()).stdout;
    let target = ptx.lines().find_map(|line| line.strip_prefix(".target ")).unwrap().to_owned();
    (ptx, target)
}

#[track_caller]
fn assemble(ptx: &str, target: &str) -> Vec<u8> {
    let root = env::var("CUTE_ROOT").expect("CUTE_ROOT must name the folder that holds CuTe");
    let folder = TempDir::new().unwrap();
    let [source, cubin] = ["kernels.ptx", "kernels.cubin"].map(|name| folder.path().join(name));
    fs::write(&source, ptx).unwrap();
    let assembled = Command::new(format!("{root}/nvidia/cuda_nvcc/bin/ptxas"))
        .args(["--warning-as-error", "--gpu-name", target, "--output-file"])
        .args([&cubin, &source])
        .output()
        .expect("CUTE_ROOT must hold nvidia-cuda-nvcc-cu12");
    assert!(assembled.status.success(), "{ptx}\n{}", String::from_utf8_lossy(&assembled.stderr));
    fs::read(cubin).unwrap()
}

#[test]
#[ignore = "needs ptxas in CUTE_ROOT"]
fn the_kernels_of_the_suite_assemble_for_the_oldest_card_that_they_name() {
    let mut targets = BTreeSet::new();
    for case in run(&["verify", "--json"]).json()["cases"].as_array().unwrap() {
        let arguments = case["arguments"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        let (ptx, target) = kernels(&arguments.collect::<Vec<_>>());
        assemble(&ptx, &target);
        targets.insert(target);
    }
    assert_eq!(Vec::from_iter(targets), ["sm_50", "sm_75", "sm_80", "sm_89", "sm_90", "sm_90a"]);
}

#[test]
#[ignore = "needs ptxas in CUTE_ROOT"]
fn tma_for_sm_120_makes_no_call_into_the_driver() {
    for (arch, has_call) in [("90", true), ("120", false)] {
        let tile = "Sw<3,3,3> o (64,64):(64,1)";
        let (ptx, _) = kernels(&[tile, "--dtype", "f16", "--write", "tma", "--arch", arch]);
        let cubin = assemble(&ptx, "sm_120");
        assert_eq!(String::from_utf8_lossy(&cubin).contains("__cuda_syscall"), has_call);
    }
}

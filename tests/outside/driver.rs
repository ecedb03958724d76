//! What `verify --gpu` says when the driver or the card will not do, against a stand-in driver.

use std::process::Command;

use tempfile::TempDir;

use crate::support::command;

#[test]
#[ignore = "needs cc, on Linux"]
fn an_unfit_driver_or_card_gets_a_plain_message_and_its_own_status() {
    let folder = TempDir::new().unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/outside/fixtures/libcuda.c");
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", source, "-o"]).arg(folder.path().join("libcuda.so"));
    assert!(compiler.status().expect("cc must be installed").success());

    for (version, cards, arguments, status, message) in [
        ("11080", "1", "(8,64):(64,1)", 3, "supports CUDA 11.8, and 12.0"),
        ("12040", "0", "(8,64):(64,1)", 3, "sees no GPU"),
        ("12040", "2", "(8,64):(64,1) --device 2", 3, "there is no GPU 2: the driver sees 2"),
        (
            "12040",
            "1",
            "(8,64):(64,1) --write stmatrix",
            3,
            "needs sm_90, and the Fake T4 is sm_75",
        ),
        ("12040", "1", "(8,64):(64,1) --write tma", 3, "TMA needs sm_90"),
        ("12040", "1", "(256,256):(256,1)", 2, "131072 bytes of shared memory"),
    ] {
        let output = command()
            .args(["verify", "--gpu", "--dtype", "f16"])
            .args(arguments.split(' '))
            .env("LD_LIBRARY_PATH", folder.path())
            .envs([("FAKE_VERSION", version), ("FAKE_CARDS", cards)])
            .output()
            .unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{error}");
        assert!(error.starts_with("error") && error.contains(message), "{error}");
        assert!(output.stdout.is_empty(), "nothing may stand in for the run");
    }
}

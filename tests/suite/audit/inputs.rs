//! Files, flags and what is wrong with them.

use std::fs;

use super::{audit, kernel, sites};
use crate::support::{command, run, run_with_input};

const TRANSPOSE: &str = include_str!("../../../examples/kernels/transpose.ptx");
const VERDICT: &str = "conflicts at 1 of 2 sites: 1056 wavefronts where 64 would do\n";

#[test]
fn each_way_to_an_address_is_followed() {
    let report = run(&["audit", "tests/inputs/features.ptx", "--block", "32", "--json"]).json();
    let kernels = report["kernels"].as_array().unwrap();
    assert_eq!(kernels.len(), 9);
    for kernel in kernels {
        let conflicting =
            kernel["sites"].as_array().unwrap().iter().filter(|it| it["conflicts"] != 0);
        let wavefronts: Option<i64> = conflicting.map(|site| site["wavefronts"].as_i64()).sum();
        assert_eq!(wavefronts, Some(32), "{kernel}");
    }
}

#[test]
fn ptx_as_tools_save_it_gives_the_same_report() {
    let banner = "\nFatbin elf code:\n================\narch = sm_90\n\nFatbin ptx code:\n================\narch = sm_90\ncompressed\n\n";
    let wide = "\u{feff}".chars().chain(TRANSPOSE.chars()).flat_map(|it| (it as u16).to_le_bytes());
    let saved = [
        TRANSPOSE.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{TRANSPOSE}").into_bytes(),
        format!("{TRANSPOSE}\0").into_bytes(),
        format!("{banner}{TRANSPOSE}\nFatbin elf code:\narch = sm_80\n").into_bytes(),
        wide.collect(),
    ];
    for bytes in saved {
        assert!(
            run_with_input(&["audit", "-", "--block", "32,8"], &bytes)
                .output()
                .starts_with(VERDICT)
        );
    }
    let twice = audit(&format!("{banner}{TRANSPOSE}{banner}{TRANSPOSE}"), "--block 32,8").output();
    assert!(twice.starts_with("conflicts at 2 of 4 sites in 2 kernels"), "{twice}");
}

#[test]
fn malformed_ptx_is_refused_at_its_line() {
    let deep = format!("mov.b32 x, {}1{};", "(".repeat(100), ")".repeat(100));
    let cases = [
        ("add.s32 x, t, y;", "`y` is not declared"),
        ("add.s32 x, t, v8;", "`v8` is not declared"),
        ("add.s32 x, t;", "needs at least 3 operands"),
        ("add.s32 x, t t;", "expected `;`"),
        ("ld.shared.b32 x, a;", "needs an address"),
        ("bra nowhere;", "no label `nowhere`"),
        ("{ inner: } bra inner;", "no label `inner`"),
        ("twice: twice:", "stands twice"),
        (".shared .b8 huge[99999999999999];", "larger than any memory"),
        (".unheard .b32 y;", "expected a declaration"),
        ("mov.b32 x, 1/0;", "has no value"),
        (&deep, "nested more than 64 deep"),
    ];
    for (body, message) in cases {
        let error = &audit(&kernel(body), "--json").json()["error"];
        assert!(error["message"].as_str().unwrap().contains(message), "{error}");
        assert_eq!(
            (&error["kind"], &error["place"]["line"]),
            (&"syntax".into(), &8.into()),
            "{error}"
        );
    }
    let cut = &TRANSPOSE[..TRANSPOSE.find("ret;").unwrap()];
    assert!(audit(cut, "--block 32").error().contains("cut short"));
    assert!(audit("", "").error().contains("PTX starts with `.version`"));
    assert!(audit(".version 8.0\n.target sm_90", "--deny").error().contains("holds no kernel"));
}

#[test]
fn the_block_size_is_asked_for_and_never_guessed() {
    assert!(audit(TRANSPOSE, "").error().contains("--block X[,Y[,Z]]"));
    let limited = kernel("st.shared.b32 [a], t;").replace(".reqntid 32", ".maxntid 16, 16");
    for flags in ["", "--block 512"] {
        assert!(audit(&limited, flags).error().contains("of at most 256 threads"));
    }
    let overruled = audit(&kernel("st.shared.b32 [a], t;"), "--block 64");
    assert!(
        overruled.stderr.contains("requires a block of 32")
            && overruled.stdout.contains("1 wavefront\n")
    );
    assert!(audit(TRANSPOSE, "--block 33,32").error().contains("at most 1024 threads"));
}

#[test]
fn parameters_are_integers_floats_or_bytes_that_fit() {
    let body =
        "ld.param.f32 x, [scale]; cvt.rzi.s32.f32 x, x; mul.lo.s32 x, x, n; mul.lo.s32 x, x, t;
        add.s32 a, a, x; st.shared.b32 [a+2048], t;";
    for flags in ["1=8 --param 2=2", "1=-16 --param 2=1.5", "1=0x10 --param 2=hex:0000803f"] {
        assert_eq!(sites(body, &format!("--param {flags}"))[0]["wavefronts"], 4, "{flags}");
    }
    assert_eq!(sites(body, "--param 1=hex:10 --param 2=1")[0]["verdict"], "unknown");
    for (flag, message) in [
        ("3=1", "has 3 parameters"),
        ("1=4294967296", "has 4 bytes"),
        ("1=hex:1", "expected"),
        ("1=4 --param 1=8", "given twice"),
    ] {
        assert!(
            audit(&kernel(body), &format!("--param {flag}")).error().contains(message),
            "{flag}"
        );
    }
}

#[test]
fn a_folder_gives_all_its_kernels_and_a_name_picks_some() {
    let names = |kernel: &str| {
        let report =
            run(&["audit", "examples/kernels", "--block", "64", "--json", "--kernel", kernel])
                .json();
        let kernels = report["kernels"].as_array().unwrap().iter();
        let mut names: Vec<_> = kernels.map(|it| it["name"].as_str().unwrap().to_owned()).collect();
        names.sort();
        names
    };
    assert_eq!(names("ed"), ["aligned", "shifted"]);
    assert_eq!(names("_Z4scanPKiPi"), ["scan"]);
    let missing = run(&["audit", "examples/kernels", "--kernel", "gemm"]).error();
    assert!(
        missing.contains("no kernel matches `gemm`") && missing.contains("there is scan"),
        "{missing}"
    );
    assert!(run(&["audit", "docs", "--deny"]).error().contains("docs holds no PTX"));
}

#[test]
fn other_files_name_the_program_that_they_need() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("k.cu", "needs nvcc"),
        ("k.so", "needs cuobjdump"),
        ("k.py", "Triton's cache"),
        ("k.cuh", "not a .cu file"),
        ("$(k).cu", "would let a shell interpret"),
    ];
    for (name, message) in cases {
        let path = folder.path().join(name);
        fs::write(&path, "").unwrap();
        let output = command().arg("audit").arg(path).env("PATH", folder.path()).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(2) && error.contains(message), "{error}");
    }
    let huge = folder.path().join("huge.ptx");
    fs::File::create(&huge).unwrap().set_len(1 << 30).unwrap();
    assert!(run(&["audit", huge.to_str().unwrap()]).error().contains("larger than 512 MiB"));
}

#[test]
fn a_kernel_that_ends_before_its_body_is_refused() {
    let cut = kernel("") + ".entry second(.param .u32 number)";
    assert!(audit(&cut, "").error().contains("the PTX ends here"));
    assert_eq!(audit(&(cut + ";"), "").status, 0);
}

#[cfg(unix)]
#[test]
fn a_linked_folder_is_read_once() {
    let [given, other] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let [given, other] = [given.path(), other.path()];
    fs::write(other.join("transpose.ptx"), TRANSPOSE).unwrap();
    let link = |to, name| std::os::unix::fs::symlink(to, given.join(name)).unwrap();
    let gone = other.join("gone");
    for (to, name) in [(other, "once"), (other, "twice"), (given, "round"), (&gone, "lock")] {
        link(to, name);
    }
    let audited = || run(&["audit", given.to_str().unwrap(), "--block", "32,8"]);
    assert!(audited().output().starts_with(VERDICT));
    link(&gone, "lost.ptx");
    assert!(audited().error().contains("lost.ptx"));
}

#[test]
fn a_block_that_lacks_an_axis_that_is_read_gets_a_warning() {
    let fixed = kernel("mov.u32 x, %tid.y; mad.lo.s32 a, x, 4, a; st.shared.b32 [a], t;");
    let free = fixed.replace(".reqntid 32", "");
    assert!(audit(&free, "--block 64").stderr.contains("reads threadIdx.y"));
    assert_eq!([audit(&free, "--block 32,2").stderr, audit(&fixed, "").stderr], ["", ""]);
}

//! The real Python DSL runs what cute-viz exports, and cute-viz reads what the DSL then prints.

use std::io::Write;
use std::process::{Output, Stdio};

use serde_json::{Value, json};

use super::differential::dsl_python;
use super::support::{run, run_with_input};

fn python(script: &str, arch: &str, argument: &str, input: &Value) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let mut child = dsl_python()
        .args([
            &format!("{}/tests/outside/fixtures/{script}", env!("CARGO_MANIFEST_DIR")),
            argument,
        ])
        .env("CUTE_DSL_ARCH", arch)
        .current_dir(folder.path())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input.to_string().as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

/// What each source is in the DSL.
fn in_dsl(arch: &str, sources: &[String]) -> Vec<Value> {
    let output = python("run_in_dsl.py", arch, "", &json!(sources));
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success() && stderr.is_empty(), "{stderr}");
    let answers: Vec<Value> = serde_json::from_str(stdout.lines().last().unwrap()).unwrap();
    assert_eq!(answers.len(), sources.len());
    answers
}

fn exported(expression: &str) -> String {
    run(&["eval", "--as", "python", expression]).output()
}

/// The true offsets of a layout or a tensor of 16-bit elements.
fn offsets(tile: &str) -> Value {
    let tile = if tile.contains("(unset)") && !tile.contains("(nil)") {
        &format!("smem_ptr[16b]((nil)) o {tile}")
    } else {
        tile
    };
    let values = run(&["eval", "--json", "--values", tile]).json()["values"].clone();
    assert!(values.is_array(), "{tile}");
    values
}

#[test]
#[ignore = "needs the CuTe Python DSL"]
fn exported_layouts_have_the_same_offsets_in_the_dsl() {
    let layouts = [
        "((2,3),(4)):((1,-8),(2))",
        "Sw<2,1,3> o (8,8):(8,1)",
        "Sw<2,0,-2> o 5 o (4,4):(4,1)",
        "(4,8):(8,1) o 2 o (2,4):(1,4)",
        "Sw<1,2,3> o 0 o Sw<2,0,2> o 0 o (8,8):(8,1)",
        "Sw<1,0,-4> o 3 o Sw<1,2,3> o 8 o Sw<2,0,2> o 1 o (4,8):(8,1)",
        "Sw<3,4,3> o smem_ptr[16b](unset) o (8,16):(64,1)",
        "Sw<0,4,3> o smem_ptr[16b](unset) o (8,8):(8,1)",
        "Sw<1,4,3> o smem_ptr[16b](unset) o Sw<1,0,3> o (8,16):(16,1)",
        "(Sw<3,4,3>_smem_ptr[16b]((nil)) + 192) o (4,16):(64,1)",
        "(smem_ptr[16b]((nil)) + 24) o Sw<1,0,3> o (4,8):(8,1)",
        "counting_iter(7) o (2,3):(3,1)",
        "local_tile(make_identity_tensor((4,(2,3))), (2,2), (1,2))",
    ];
    for (layout, answer) in layouts.iter().zip(in_dsl("sm_90a", &layouts.map(exported))) {
        assert_eq!(answer["values"], offsets(layout), "{layout}");
    }
}

#[test]
#[ignore = "needs the CuTe Python DSL"]
fn every_form_of_a_solution_has_its_offsets_in_the_dsl() {
    let cases = [
        ("(16,64):(64,1)", ["rows:16", "ldmatrix"]),
        ("Sw<1,3,3> o 4096 o (8,64):(64,1)", ["rows:16", "ldmatrix.x1"]),
        ("(16,48):(48,1)", ["rows:16", "columns:16"]),
        ("(32,6):(6,1)", ["rows", "columns:4"]),
        ("((8,2),(16,4)):((16,128),(1,256))", ["((8,4),(8,4)):((128,1),(16,4))", "ldmatrix"]),
        ("(32,32):(1,32)", ["((2,4,2,2),1):((2,16,128,512),0)", "((2,16),1):((4,64),0)"]),
        ("(32,24):(64,1)", ["columns:16", "columns:16"]),
    ];
    let (mut forms, mut kinds) = (Vec::new(), Vec::new());
    for (tile, [write, read]) in cases {
        let solved =
            run(&["solve", tile, "--json", "--dtype", "f16", "--write", write, "--read", read])
                .json();
        for form in solved["source"].as_array().unwrap_or_else(|| panic!("{solved}")) {
            kinds.push(json!([solved["solutions"][0]["kind"], form["unit"]]));
            forms.push(["layout", "python"].map(|key| form[key].as_str().unwrap().to_owned()));
        }
        // The runners-up are written by `eval`.
        for offer in solved["solutions"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["kind"] == "padding")
            .take(1)
        {
            let layout = offer["layout"].as_str().unwrap();
            kinds.push(json!(["padding", "elements"]));
            forms.push([layout.to_owned(), exported(layout)]);
        }
    }
    for kind in ["swizzle", "chain"] {
        assert!(
            ["bytes", "elements"].iter().all(|unit| kinds.contains(&json!([kind, unit]))),
            "{kinds:?}"
        );
    }
    assert!(kinds.contains(&json!(["padding", "elements"])), "{kinds:?}");
    let sources: Vec<_> = forms.iter().map(|[_, python]| python.clone()).collect();
    for ([layout, python], answer) in forms.iter().zip(in_dsl("sm_90a", &sources)) {
        assert_eq!(answer["values"], offsets(layout), "{layout}\n{python}");
    }
}

fn copies() -> Vec<String> {
    let ops = [
        "UniversalCopy<uint64_t>",
        "AutoVectorizingCopy",
        "SM80_CP_ASYNC_CACHEALWAYS<uint32_t>",
        "SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>",
        "SM75_U32x1_LDSM_N",
        "SM75_U16x8_LDSM_T",
        "SM90_U32x4_STSM_N",
        "SM90_U16x4_STSM_T",
    ];
    let tiled = |op| {
        format!("make_tiled_copy(Copy_Atom<{op},bfloat16_t>{{}}, (_8,_4):(_4,_1), (_1,_8):(_0,_1))")
    };
    let of_one_mode = "make_tiled_copy(Copy_Atom<UniversalCopy<float>,float>{}, _32:_1, _2:_1)";
    ops.map(tiled).into_iter().chain([of_one_mode.to_owned()]).collect()
}

fn tensor_memory_copies() -> Vec<String> {
    let ops = [
        ("LOAD_32dp32b8x", "float"),
        ("LOAD_16dp32b4x_16b", "half_t"),
        ("STORE_16dp256b1x", "float"),
        ("STORE_16dp64b2x_16b", "half_t"),
    ];
    let tiled = |(op, element)| {
        let atom = format!("Copy_Atom<SM100_TMEM_{op},{element}>{{}}");
        format!("make_tiled_copy_impl({atom}, (_32,_256):(_256,_1), (_128,_64))")
    };
    ops.map(tiled).to_vec()
}

fn mmas(arch: &str) -> Vec<String> {
    let (k, mn) = ("UMMA::Major::K", "UMMA::Major::MN");
    let atoms = match arch {
        "sm_90a" => [
            "UniversalFMA<double>",
            "SM80_16x8x8_F16F16F16F16_TN",
            "SM80_16x8x16_F32BF16BF16F32_TN",
            "SM80_16x8x4_F32TF32TF32F32_TN",
            "SM89_16x8x32_F32E5M2E5M2F32_TN",
            "SM90_64x32x16_F32F16F16_SS<GMMA::Major::MN,GMMA::Major::K>",
            "SM90_64x16x16_F32BF16BF16_RS<GMMA::Major::K,GMMA::Major::MN>",
            "SM90_64x64x32_F16E4M3E5M2_RS_TN",
            "SM90_64x32x32_S32U8S8_SS_TN",
        ]
        .map(str::to_owned)
        .to_vec(),
        _ => vec![
            format!("SM100_MMA_F16BF16_SS<half_t,half_t,float,64,32,{mn},{k}>"),
            format!("SM100_MMA_F16BF16_2x1SM_TS<bfloat16_t,bfloat16_t,float,256,64,{k},{mn}>"),
            format!("SM100_MMA_TF32_SS<tfloat32_t,tfloat32_t,float,128,16,{k},{k}>"),
            format!("SM100_MMA_S8_2x1SM_SS<uint8_t,uint8_t,int32_t,128,64,{k},{k}>"),
            format!("SM100_MMA_F8F6F4_SS<float_e4m3_t,float_e5m2_t,float,128,32,{k},{k}>"),
        ],
    };
    let tiling =
        if arch == "sm_90a" { ", (_2,_2,_1):(_2,_1,_0), make_tile(_, _128, _)" } else { "" };
    atoms.iter().map(|atom| format!("make_tiled_mma({atom}{{}}{tiling})")).collect()
}

/// The DSL's type names the instruction, so it must export as the original does.
#[test]
#[ignore = "needs the CuTe Python DSL"]
fn exported_copies_and_mmas_come_back_from_what_the_dsl_prints() {
    for (arch, objects, sides) in [
        ("sm_90a", copies(), &["S", "D"][..]),
        ("sm_100a", tensor_memory_copies(), &["S", "D"]),
        ("sm_90a", mmas("sm_90a"), &["A", "B", "C"]),
        ("sm_100a", mmas("sm_100a"), &["A", "B", "C"]),
    ] {
        let sources: Vec<_> = objects.iter().map(|object| exported(object)).collect();
        for (object, answer) in objects.iter().zip(in_dsl(arch, &sources)) {
            let [text, spelled] = ["text", "type"].map(|key| answer[key].as_str().unwrap());
            let instruction =
                |text| exported(text).split(", cute.make_layout").next().unwrap().to_owned();
            assert_eq!(instruction(spelled), instruction(object), "{spelled}");
            for side in sides {
                let tile = "make_tensor(counting_iterator<int>(0), (_256,_128):(_128,_1))";
                let part = format!("x.get_slice(size(x) - 1).partition_{side}({tile})");
                let values =
                    |x| run(&["eval", "--values", "-D", &format!("x={x}"), &part]).output();
                assert!(
                    [text, spelled].map(values) == [values(object), values(object)],
                    "{side} of {object}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs the CuTe Python DSL"]
fn the_errors_of_the_real_dsl_are_explained() {
    let copy =
        |source, pred| format!("cute.copy(atom, {source}, tensor('smem', ((8,1),2,3), 16){pred})");
    let layout = "cute.make_layout((2,5), stride=(5,1))";
    for (body, explanation) in [
        (format!("cute.zipped_divide({layout}, cute.make_layout(5))"), "Shape Divisibility"),
        (
            format!("cute.composition({layout}, cute.make_layout(3, stride=3))"),
            "Stride Divisibility",
        ),
        (copy("tensor('gmem', ((8,1),2,3), 4)", ""), "its source is known to be aligned to only 4"),
        (
            copy(
                "tensor('gmem', ((8,1),2,3), 16)",
                ", pred=cute.make_rmem_tensor((1,3), cutlass.Boolean)",
            ),
            "has the shape (1,3), where its tensors need (1,2,3)",
        ),
    ] {
        let failed = python("fail_in_dsl.py", "sm_90a", &body, &Value::Null);
        assert!(!failed.status.success(), "{body}");
        let said = run_with_input(&["explain", "-"], &failed.stderr).error();
        assert!(said.contains(explanation), "{body}\n{said}");
    }
}

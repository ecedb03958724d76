//! Printed copies and MMAs, rebuilt; and the two readings of a swizzle that the Python DSL prints.

use cute_viz::evaluate;
use serde_json::{Value, json};

use crate::support::{run, run_with_input};

pub const DSL_COPY: &str = "\
Tiled Copy
  Tiler MN:        (8:1,32:1)
  TV Layout tiled: ((4,8),8):((64,1),8)
Copy Atom
  ThrID:           1:0
  TV Layout Src:   (1,8):(0,1)
  TV Layout Dst:   (1,8):(0,1)
  Value type:      bf16";

pub const CPP_MMA: &str = "\
ThrMMA
  Thr VMNK: (5,1,0,0)
TiledMMA
  ThrLayoutVMNK:  (_32,_2,_1,_1):(_1,_32,_0,_0)
  PermutationMNK: (_,_16,_)
MMA_Atom
  ThrID:      _32:_1
  Shape_MNK:  (_16,_8,_4)
  LayoutA_TV: ((_4,_8),_2):((_16,_1),_8)
  LayoutB_TV: ((_4,_8),_1):((_8,_1),_0)
  LayoutC_TV: ((_4,_8),(_2,_2)):((_32,_1),(_16,_8))";

const TILE: &str = "(_64,_64):(_64,_1)";

fn copy_of(op: &str) -> String {
    format!("make_tiled_copy(Copy_Atom<{op},half_t>{{}}, (_8,_4):(_4,_1), (_1,_8):(_0,_1))")
}

/// The value of `expression`, in which `x` is the object that `text` gives.
fn with(text: &str, expression: &str) -> String {
    run(&["eval", "--ints", "cpp", "-D", &format!("x={text}"), expression]).output()
}

#[test]
fn every_printed_copy_prints_and_partitions_as_its_original() {
    let ops = [
        "UniversalCopy<half_t>",
        "UniversalCopy<uint64_t>",
        "DefaultCopy",
        "SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>",
        "SM75_U32x1_LDSM_N",
        "SM75_U16x8_LDSM_T",
        "SM90_U32x2_STSM_N",
        "SM90_U16x2_STSM_T",
        "SM50_Shuffle_U32_2x2Trans_XOR4",
    ];
    for copy in ops.map(copy_of) {
        for object in [format!("{copy}.get_slice(21)"), copy.clone()] {
            let printed = evaluate(&object).unwrap();
            assert_eq!(evaluate(&printed).unwrap(), printed, "{object}");
        }
        for side in ["S", "D"] {
            let part = format!("x.get_slice(21).partition_{side}(make_identity_tensor((_32,_64)))");
            assert_eq!(with(&evaluate(&copy).unwrap(), &part), with(&copy, &part), "{copy}");
        }
    }
}

#[test]
fn every_printed_mma_prints_and_partitions_as_its_original() {
    let atoms = [
        "UniversalFMA<float>",
        "SM70_8x8x4_F32F16F16F32_NT",
        "SM80_16x8x16_F32F16F16F32_TN",
        "SM90_64x16x16_F32F16F16_RS<GMMA::Major::K,GMMA::Major::MN>",
    ];
    let layouts = ["(_2,_2):(_2,_1)", "(_4,_2,_1):(_1,_4,_0)", "((_2,_2),_1,_2):((_4,_1),_0,_2)"];
    for (atom, layout) in atoms.into_iter().flat_map(|atom| layouts.map(|layout| (atom, layout))) {
        let slice = format!("make_tiled_mma({atom}{{}}, {layout}).get_slice(3)");
        let printed = evaluate(&slice).unwrap();
        assert_eq!(evaluate(&printed).unwrap(), printed, "{slice}");
        for operand in ["A", "B", "C"] {
            let part = format!("x.partition_{operand}(make_identity_tensor((_256,_64)))");
            assert_eq!(with(&printed, &part), with(&slice, &part), "{slice}");
        }
    }
}

#[test]
fn a_block_is_an_access_only_where_it_decides_the_instruction() {
    let judged = |flag, copy: &str| run(&["banks", TILE, "--json", flag, copy]).json();
    let counts = |report: Value| {
        let access = &report["accesses"][0];
        json!([access["instruction"], access["width"], access["warp0"], report["conflicts"]])
    };
    for (flag, op) in [
        ("--read", "UniversalCopy<uint128_t>"),
        ("--write", "UniversalCopy<half_t>"),
        ("--read", "SM75_U32x4_LDSM_N"),
        ("--write", "SM90_U32x4_STSM_N"),
    ] {
        let mma = "make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{})";
        let copy = if op.starts_with("SM") {
            format!("make_tiled_copy_A(Copy_Atom<{op},half_t>{{}}, {mma})")
        } else {
            copy_of(op)
        };
        let wanted = counts(judged(flag, &copy));
        assert!(wanted[3].is_i64(), "{op}");
        assert_eq!(counts(judged(flag, &evaluate(&copy).unwrap())), wanted, "{op}");
    }
    for (flag, op, lack) in [
        ("--write", "UniversalCopy<uint128_t>", "cp.async print alike"),
        ("--write", "SM80_CP_ASYNC_CACHEALWAYS<uint32_t>", "cp.async print alike"),
        ("--read", "AutoVectorizingCopy", "how wide"),
    ] {
        let error = run(&["banks", TILE, flag, &evaluate(&copy_of(op)).unwrap()]).error();
        assert!(error.contains(lack) && error.contains("copy.type"), "{error}");
    }
    // As that error advises.
    let named = "make_tiled_copy_D(Copy_Atom<UniversalCopy<uint128_t>, half_t>{}, copy)";
    let report =
        run(&["banks", TILE, "--json", "-D", &format!("copy={DSL_COPY}"), "--write", named]);
    assert_eq!(
        counts(report.json()),
        counts(judged("--write", &copy_of("UniversalCopy<uint128_t>")))
    );
}

#[test]
fn what_a_block_does_not_give_is_refused() {
    let define = |text| format!("x={text}");
    for (text, expression) in [
        (CPP_MMA, "partition_fragment_C(x, (_32,_16))"),
        (CPP_MMA, "x.partition_fragment_A(make_tensor<float>((_32,_4):(_4,_1)))"),
        (DSL_COPY, "copy(x, make_tensor<half_t>(_8:_1), make_tensor<half_t>(_8:_1))"),
    ] {
        assert!(run(&["eval", "-D", &define(text), expression]).error().contains("the printed"));
        assert!(run(&["eval", "--as", "cpp", text]).error().contains("the printed"));
    }
    let damaged = CPP_MMA.replace("(_1,_32,_0,_0)", "(_1,_48,_0,_0)");
    assert!(run(&["eval", &damaged]).error().contains("does not agree"));
}

#[test]
fn a_block_is_found_in_a_log_and_its_layouts_can_be_picked() {
    let eval = |text: &str, flags: &[&str]| {
        run_with_input(&[&["eval", "-"], flags].concat(), text.as_bytes())
    };
    let whole = eval(DSL_COPY, &[]).output();
    let prefixed: String = DSL_COPY.lines().map(|line| format!("[rank0]: {line}\n")).collect();
    for log in [format!("compiling\ntiled_copy = {DSL_COPY}\ndone in 3 ms\n"), prefixed] {
        assert_eq!(eval(&log, &[]).output(), whole, "{log}");
    }
    assert_eq!(eval(DSL_COPY, &["--pick", "2"]).output(), "((4,8),8):((64,1),8)\n");
    let several = format!("sA: (8,32):(32,1)\n{DSL_COPY}");
    assert!(eval(&several, &[]).error().contains("6: Tiled Copy"));
    assert_eq!(eval(&several, &["--pick", "6"]).output(), whole);
    // A pick that the tile has used does not take the access apart.
    let tiles = b"sA: (8,32):(32,1)\nsB: (8,32):(40,1)";
    let report =
        run_with_input(&["banks", "-", "--json", "--pick", "2", "--read", DSL_COPY], tiles);
    assert_eq!(report.json()["accesses"][0]["width"], 16);
}

#[test]
fn a_bare_swizzle_of_the_dsl_is_read_on_bytes_and_the_other_verdict_is_given() {
    let ask = |command, tile: &str, dtype, read| {
        run(&[command, tile, "--json", "--dtype", dtype, "--read", read]).json()
    };
    let plain = "(64,64):(64,1)";
    let (bare, bytes) =
        (format!("S<3,4,3> o 0 o {plain}"), format!("Sw<3,4,3> o smem_ptr[16b](unset) o {plain}"));
    for command in ["banks", "solve", "verify"] {
        for tile in [bare.clone(), format!("x = {bare}; coalesce(x, (1,1))")] {
            let mut report = ask(command, &tile, "f16", "ldmatrix");
            let warnings = std::mem::replace(&mut report["warnings"], json!([]));
            assert_eq!(report, ask(command, &bytes, "f16", "ldmatrix"), "{command} {tile}");
            let message = warnings[0]["message"].as_str().unwrap();
            assert!(message.contains("of bytes; as one of elements, 2-way conflict"), "{message}");
        }
    }
    let banks = |tile: &str| run(&["print", tile, "--dtype", "f16", "--show", "bank"]).output();
    assert_eq!(banks(&bare), banks(&bytes));
    let view = "ldmatrix.trans via S<3,4,3> o 0 o (64,64):(1,64)";
    assert_eq!(ask("verify", &bytes, "f16", view)["mismatches"], 0);
    // These have one reading.
    for (tile, dtype) in [
        (bare.clone(), "e4m3"),
        (format!("S<3,3,3> o 0 o {plain}"), "f16"),
        (format!("S<3,4,3> o _0 o {TILE}"), "f16"),
        (format!("tensor<ptr<f16, smem, align<1024>> o {bare}>"), "f16"),
    ] {
        let report = ask("banks", &tile, dtype, "ldmatrix");
        let in_elements = ask("banks", &tile.replace("S<", "Sw<"), dtype, "ldmatrix");
        assert!(report["conflicts"].is_i64() && report["warnings"] == json!([]), "{tile}");
        assert_eq!(report, in_elements, "{tile}");
    }
}

#[test]
fn the_type_of_a_tma_atom_holds_the_tile_to_its_box() {
    let atom = "!cute_nvgpu.atom.non_exec_tiled_tma_load<sm_90, bf16, copy_bits = 32768, \
                tma_gbasis = <\"(64,32):(1@1,1@0)\">, tma_format = BF16_RN>";
    for (tile, is_ok) in [
        ("S<3,4,3> o 0 o (32,64,3):(64,1,2048)", true),
        ("S<3,4,3> o 0 o ((32,64),3):((64,1),2048)", true),
        ("S<3,4,3> o 0 o (32,(64,2)):(64,(1,2048))", true),
        ("S<2,4,3> o 0 o (32,(32,2)):(32,(1,1024))", false),
        ("S<3,4,3> o 0 o ((8,4),(64,2)):((64,1024),(1,512))", false),
    ] {
        let report = run(&["banks", tile, "--json", "--write", atom]).json();
        assert_eq!(report["ok"], is_ok, "{tile}: {report}");
        assert_eq!(report["accesses"][0]["access"], "write tma");
        assert!(report["warnings"].to_string().contains("not its swizzle mode"));
    }
    assert!(run(&["banks", "(32,64):(64,1)", "--read", atom]).error().contains("--write"));
}

#[test]
fn a_copy_that_does_not_fill_its_atom_is_rebuilt_with_a_warning() {
    let unfilled = DSL_COPY.replace("((4,8),8):((64,1),8)", "((8,8),4):((32,1),8)");
    let rebuilt = run(&["eval", &unfilled]);
    assert!(rebuilt.stderr.contains("4 values, which is not a multiple of the 8"), "{rebuilt:?}");
    assert!(rebuilt.output().contains("((8,8),4):((32,1),8)"));
}

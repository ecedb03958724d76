//! `--cute`. Each expectation is what that release's headers print.

use crate::support::run;

const STAGES: &str = "tile_to_shape(GMMA::Layout_K_SW32_Atom<half_t>{}, Shape<_8,_16,_2>{})";

/// An expression, the last release with the old answer and the first with the new, and both answers.
const CHANGES: &[(&str, [&str; 2], [&str; 2])] = &[
    (
        "Sm1xxBlockScaledConfig<32>::tile_atom_to_shape_SFB(Shape<_64,_128,_128>{})",
        ["4.3", "4.4.0"],
        [
            "(((_32,_4),_1),((_32,_4),_1),(_1,1)):(((_16,_4),_0),((_0,_1),_0),(_0,_512))",
            "(((_32,_4),_1),((_32,_4),_1)):(((_16,_4),_0),((_0,_1),_0))",
        ],
    ),
    (
        "MMA_Traits<SM80_16x8x32_S32U4S4S32_TN>::BLayout{}",
        ["4.4", "4.5.0"],
        ["((_4,_8),(_8)):((_32,_1),(_8))", "((_4,_8),(_8)):((_64,_1),(_8))"],
    ),
    (
        "$(_,_,_0{})",
        ["4.5", "v4.6.0"],
        [
            "((_8,_1),(_16,_1)):((_16,_0),(_1,_0))",
            "Sw<1,4,3> o smem_ptr[16b](unset) o ((_8,_1),(_16,_1)):((_16,_0),(_1,_0))",
        ],
    ),
];

fn eval(version: &str, text: &str) -> crate::support::Run {
    run(&["eval", "--ints", "cpp", "--cute", version, &text.replace('$', STAGES)])
}

#[test]
fn each_change_starts_at_its_release() {
    for (text, [before, since], [old, new]) in CHANGES {
        for (version, answer) in [("4.2.0.0", old), (before, old), (since, new), ("4.7", new)] {
            assert_eq!(eval(version, text).output().trim_end(), *answer, "{text} in {version}");
        }
    }
}

#[test]
fn a_later_slice_at_another_offset_keeps_the_swizzle_and_loses_the_flag() {
    let slice = eval("4.6", "$(_,_,1)").output();
    assert_eq!(slice, "Sw<1,4,3> o 128 o ((_8,_1),(_16,_1)):((_16,_0),(_1,_0))\n");
}

#[test]
fn the_last_choice_of_the_selector_goes_by_the_whole_extent() {
    let text = "ss_smem_selector<GMMA::Major::MN, int8_t, Shape<_8,_2>, _32>()";
    eval("4.5", text).error();
    assert_eq!(eval("4.6", text).output(), "Sw<0,4,3> o smem_ptr[8b](unset) o (_16,_8):(_1,_16)\n");
}

#[test]
fn a_corrected_table_no_longer_warns() {
    let warns = |version| eval(version, CHANGES[1].0).stderr.contains("warning");
    assert_eq!(["4.4", "4.5"].map(warns), [true, false]);
}

#[test]
fn an_atom_is_spelled_as_the_release_needs() {
    let atom = "SM100_MMA_F8F6F4_SS<float_e4m3_t, float_e4m3_t, float, 128, 64, UMMA::Major::K, UMMA::Major::K>";
    let spelled =
        |version, text: &str| run(&["eval", "--as", "cpp", "--cute", version, text]).output();
    let old = spelled("4.5.0", atom);
    assert!(old.starts_with("MMA_Atom<MMA_Traits<SM100_MMA_F8F6F4_SS, float_e4m3_t,"), "{old}");
    assert_eq!(spelled("4.5", atom), format!("MMA_Atom<{atom}>{{}}\n"));
    assert!(spelled("4.5.1", &old).starts_with("MMA_Atom<SM100_MMA_F8F6F4_SS<float_e4m3_t,"));
}

#[test]
fn later_atoms_are_always_known() {
    for (op, shape) in [
        ("SM75_16x8x8_F16F16F16F16_TN", "(_16,_8,_8)"),
        (
            "SM100_MMA_TF32_2x1SM_TS_SCALED<tfloat32_t, tfloat32_t, float, 256, 64, UMMA::Major::K, UMMA::Major::K, 1>",
            "(_256,_64,_8)",
        ),
        (
            "SM100_MMA_TF32_TS_INTERLEAVED_CF32CTF32CTF32CF32_TN<128, 32, UMMA::Major::K, UMMA::Major::K>",
            "(_128,_32,_4)",
        ),
        (
            "SM100_MMA_F16BF16_SS_SCALED<complex<bfloat16_t>, complex<bfloat16_t>, float, 64, 8, UMMA::Major::K, UMMA::Major::K, 1>",
            "(_64,_8,_8)",
        ),
    ] {
        assert_eq!(
            eval("4.2", &format!("MMA_Traits<{op}>::Shape_MNK{{}}")).output().trim_end(),
            shape
        );
    }
    let reducing =
        eval("4.2", "Copy_Traits<SM100_TMEM_LOAD_STAT_32dp32b32x>::DstLayout{}").output();
    assert_eq!(reducing, "(_32,_1024):(_1024,_1)\n");
}

#[test]
fn other_releases_are_refused() {
    for version in ["4.1", "4.8", "3.9", "4", "latest", "4.5.x"] {
        assert!(eval(version, "_1").error().contains("from 4.2 to 4.7"), "{version}");
    }
}

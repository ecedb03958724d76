//! AMD's atoms: their layouts, their waves, and the questions that are not answered for them.

use crate::support::run;

const MFMA: &str = "CDNA_32x32x8_F32F16F16_MFMA";

#[test]
fn a_lane_holds_the_element_that_amds_calculator_names() {
    // The atom, the operand, its rows, a lane and a value; then the row and the column.
    for (atom, operand, rows, [lane, value], [row, column]) in [
        ("CDNA3_16x16x32_F32F8BF8_MFMA", 'A', 16, [35, 5], [3, 21]),
        ("CDNA_32x32x4_F32F16F16_MFMA", 'C', 32, [33, 22], [14, 33]),
        ("CDNA_16x16x1_F32F32F32_MFMA", 'B', 64, [50, 0], [50, 0]),
        ("CDNA3_16x16x4_F64F64F64_MFMA", 'C', 16, [18, 3], [13, 2]),
        ("RDNA3_16x16x16_I32I4I4_WMMA", 'C', 16, [21, 2], [5, 5]),
        ("RDNA4_16x16x16_F32F16F16_WMMA", 'A', 16, [17, 5], [1, 13]),
        ("RDNA4_16x16x32_I32I4I4_WMMA", 'A', 16, [17, 5], [1, 21]),
    ] {
        let program = format!("MMA_Traits<{atom}>::{operand}Layout{{}}({lane}, {value})");
        assert_eq!(
            run(&["eval", &program]).output().trim(),
            (row + rows * column).to_string(),
            "{program}"
        );
    }
}

#[test]
fn a_warp_is_a_whole_wave() {
    let tiled = format!("make_tiled_mma({MFMA}{{}}, Layout<Shape<_2,_1>>{{}})");
    let load = format!("make_tiled_copy_A(Copy_Atom<DefaultCopy, half_t>{{}}, {tiled})");
    let layout = format!("{tiled}.get_layoutA_TV()");
    // Two waves have two colours, as have two of NVIDIA's warps.
    let colours = |words: &[&str]| {
        let text = run(&[&["print", "--color=always", "--color-by=warp"], words].concat()).output();
        let styles = text.split('\u{1b}').filter_map(|it| Some(it.split_once('m')?.0.to_owned()));
        styles.collect::<std::collections::HashSet<_>>().len()
    };
    let (two, four) = (colours(&["(64,2):(1,64)"]), colours(&["(128,2):(1,128)"]));
    assert!(two < four);
    assert_eq!(colours(&[&layout]), two);
    let two = colours(&["(64,2):(1,64)", "--tile=64x2"]);
    for words in [&[tiled.as_str()][..], &[&load], &[&layout, "--tile=64x8"]] {
        assert_eq!(colours(words), two, "{words:?}");
    }
    let found = run(&["convert", MFMA, MFMA, "--json"]).json();
    assert_eq!((&found["kind"], &found["group"]), (&"shuffle".into(), &64.into()));
    let across = run(&["convert", &tiled, &tiled, "--transpose", "--json"]).json();
    assert!(across["shared"].is_null() && across["obstacle"].as_str().unwrap().contains("AMD"));
    assert!(
        run(&["convert", MFMA, "SM80_16x8x16_F32F16F16F32_TN"]).error().contains("warps of 64")
    );
}

#[test]
fn memory_is_not_judged_for_anything_made_from_them() {
    let load = format!(
        "make_tiled_copy_A(Copy_Atom<DefaultCopy, half_t>{{}}, make_tiled_mma({MFMA}{{}}))"
    );
    let remade = format!("make_tiled_copy_D(Copy_Atom<DefaultCopy, half_t>{{}}, {load})");
    let computed = format!("coalesce(MMA_Traits<{MFMA}>::ALayout{{}}, (1,1))");
    for command in ["banks", "solve", "verify", "sectors", "print"] {
        for access in [&load, &remade, &computed] {
            let error = run(&[command, "(32,8):(8,1)", "--dtype=f16", "--read", access]).error();
            assert!(error.contains("AMD's GPUs") && error.contains("not been measured"), "{error}");
        }
    }
}

#[test]
fn names_without_a_known_layout_are_refused() {
    let doubled = run(&["eval", "RDNA4_16x16x32_F32F16F16_WMMA"]).error();
    assert!(doubled.contains("there is RDNA4_16x16x16_F32F16F16_WMMA"), "{doubled}");
    assert!(run(&["eval", "CDNA3_32x32x64_F32F4F4_MFMA"]).error().contains("atoms CDNA3_"));
    // The second has the M and the types of a warp's MMA.
    for atom in [MFMA, "CDNA_16x16x16_F32F16F16_MFMA", &format!("make_tuple(1, {MFMA}{{}})")] {
        for language in ["cpp", "python"] {
            let error = run(&["eval", "--as", language, atom]).error();
            assert!(error.contains("which is AMD's"), "{error}");
        }
    }
}

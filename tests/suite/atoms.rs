//! Atoms, tensors, tilings and copies, from the command line.

use crate::support::{Run, run};

fn eval(program: &str) -> Run {
    run(&["eval", "--ints", "cpp", program])
}

#[track_caller]
fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

/// Thread 0's copy of 8 halves from global memory into `tile`.
fn copy_into(tile: &str, op: &str) -> Run {
    eval(&format!(
        "auto tc = make_tiled_copy(Copy_Atom<{op}, half_t>{{}}, (_16,_8):(_8,_1), \
         (_1,_8):(_0,_1));
         auto from = make_tensor(make_gmem_ptr<half_t>(nullptr), (_64,_64):(4096,_1));
         auto to = make_tensor(make_smem_ptr<half_t>(nullptr), {tile});
         copy(tc, tc.get_slice(0).partition_S(from), tc.get_slice(0).partition_D(to))"
    ))
}

const CP_ASYNC: &str = "SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>";

#[test]
fn a_sound_copy_names_its_instruction_and_does_not_warn() {
    for tile in [
        "(_64,_64):(_72,_1)",
        "Sw<3,3,3> o (_64,_64):(_64,_1)",
        "tile_to_shape(GMMA::Layout_K_SW128_Atom<half_t>{}, (_64,_64))",
    ] {
        let run = copy_into(tile, CP_ASYNC);
        assert_eq!(run.stderr, "");
        assert_mentions(&run.output(), &["4 x 16 bytes", "cp.async.cg"]);
    }
}

#[test]
fn a_copy_that_cannot_vectorize_says_why() {
    for (tile, cause) in [
        ("(_64,_64):(_64,1)", "the stride 1 is a run-time value"),
        ("(_64,_64):(_1,_64)", "the stride 64"),
        ("Sw<3,2,3> o (_64,_64):(_64,_1)", "Sw<3,2,3> keeps only runs of 4"),
    ] {
        assert_mentions(&copy_into(tile, CP_ASYNC).error(), &[cause, "dst failed to vectorize"]);
    }
}

#[test]
fn a_copy_that_compiles_but_goes_wrong_warns() {
    for (tile, hazard) in [
        ("(_64,_64):(_68,_1)", "multiples of only 8 bytes"),
        ("(_64,_64):(_65,_1)", "multiples of only 2 bytes"),
        ("Sw<1,0,1> o (_64,_64):(_64,_1)", "scrambled"),
    ] {
        let run = copy_into(tile, CP_ASYNC);
        assert_eq!(run.status, 0);
        assert_mentions(&run.stderr, &[hazard]);
    }
}

#[test]
fn the_layouts_decide_an_automatic_copys_width() {
    for (tile, op, report) in [
        ("(_64,_64):(_64,_1)", "AutoVectorizingCopy", ["4 x 16 bytes", "ld, st\n"]),
        ("(_64,_64):(_64,_1)", "DefaultCopy", ["32 x 2 bytes", "assumes 8-bit"]),
        ("(_64,_64):(_1,_64)", "AutoVectorizingCopy", ["32 x 2 bytes", "stride 64"]),
        ("Sw<3,2,3> o (_64,_64):(_64,_1)", "AutoVectorizingCopy", ["8 x 8 bytes", "Sw<3,2,3>"]),
    ] {
        assert_mentions(&copy_into(tile, op).output(), &report);
    }
}

#[test]
fn a_partition_that_overhangs_its_tensor_warns() {
    let copy = "make_tiled_copy(Copy_Atom<DefaultCopy, float>{}, (_4,_8):(_8,_1)).get_slice(0)";
    let mma = "make_tiled_mma(SM80_16x8x8_F16F16F16F16_TN{}).get_slice(0)";
    for partition in [format!("{copy}.partition_S"), format!("{mma}.partition_C")] {
        assert_eq!(eval(&format!("{partition}((_16,16):(_1,_16))")).stderr, "");
        assert_mentions(
            &eval(&format!("{partition}((_16,12):(_1,_16))")).stderr,
            &["past its edge"],
        );
    }
}

#[test]
fn a_swizzled_pointer_gives_true_offsets() {
    let tensor = "make_tensor(make_smem_ptr<half_t>(nullptr), GMMA::Layout_K_SW128_Atom<half_t>{})";
    let values =
        |program: &str| run(&["eval", "--values", "--json", program]).json()["values"].clone();
    assert_eq!(values(tensor), values("Sw<3,3,3> o (8,64):(64,1)"));
    assert_eq!(
        values(&format!("{tensor}(_, 8)")),
        serde_json::json!([8, 64, 152, 208, 296, 352, 440, 496])
    );
    assert_eq!(eval(&format!("{tensor}.layout()")).output(), "(_8,_64):(_64,_1)\n");
}

#[test]
fn registers_for_a_shape_are_column_major() {
    assert_eq!(eval("make_fragment_like<float>((_4,_8)).layout()").output(), "(_4,_8):(_1,_4)\n");
}

#[test]
fn wgmma_takes_descriptors_of_canonical_tiles_only() {
    let fragment = |atom: &str| {
        eval(&format!(
            "auto mma = make_tiled_mma(SM90_64x64x16_F32F16F16_SS<GMMA::Major::K, \
             GMMA::Major::K>{{}});
             auto tile = tile_to_shape({atom}, (_128,_64));
             mma.get_slice(0).partition_fragment_A(make_tensor(make_smem_ptr<half_t>(nullptr), \
             tile))"
        ))
    };
    let descriptors = fragment("GMMA::Layout_K_SW128_Atom<half_t>{}").output();
    assert_eq!(descriptors, "GMMA::DescriptorIterator o (_1,_2,_4):(_0,_512,_2)\n");
    assert_mentions(&fragment("(_8,_64):(_64,_1)").error(), &["Not a canonical GMMA_K Layout"]);
}

#[test]
fn the_selector_uses_extended_shapes_only_when_they_are_defined() {
    let shape = "GMMA::ss_op_selector<half_t, half_t, float, Shape<_64,_80,_64>>().Shape_MNK";
    let standard = eval(shape);
    assert_mentions(&standard.stderr, &["N = 80"]);
    assert_eq!(standard.output(), "(_64,_16,_16)\n");
    let extended = run(&["eval", "-D", "CUTE_SM90_EXTENDED_MMA_SHAPES_ENABLED", shape]);
    assert_eq!((&*extended.stdout, &*extended.stderr), ("(_64,_80,_16)\n", ""));
}

#[test]
fn what_cute_lacks_is_refused() {
    for (program, message) in [
        ("SM80_16x8x16_F32F16F16F32_NT{}", "did you mean `SM80_16x8x16_F32F16F16F32_TN`"),
        ("SM90_64x40x32_S32S8S8_SS_TN{}", "unknown name"),
        ("SM90_64x64x16_F32F16F16_SS{}", "<MajorA, MajorB"),
        ("SM80_CP_ASYNC_CACHEGLOBAL<uint64_t>{}", "16 bytes"),
        (
            "SM100_MMA_TF32_TS<tfloat32_t, tfloat32_t, float, 128, 24, UMMA::Major::K, \
             UMMA::Major::K>{}",
            "multiple of 16",
        ),
        (
            "SM100_MMA_MXF4_SS<e2m1, e2m1, float, ue8m0, 128, 128, 0, UMMA::Major::K, \
             UMMA::Major::K>{}",
            "VectorSize must be 16 or 32",
        ),
        (
            "make_tiled_copy(Copy_Atom<Copy_Traits<SM90_TMA_LOAD, _0, AuxTmaParams<tuple<E<0>>, \
             Layout<Shape<_8>, Stride<E<0>>>, Swizzle<0,4,3>>>, float>{}, _1:_0)",
            "no threads or no values",
        ),
        ("SM90_TMA_LOAD_IM2COL{}", "no atom"),
        ("Copy_Atom<SM90_TMA_LOAD, float>{}", "make_tma_copy"),
        ("make_tiled_copy(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, _16:_1, _8:_1)", "too few thrs"),
        ("make_tiled_copy(Copy_Atom<DefaultCopy, half_t>{}, _0:_1)", "no threads"),
        (
            "make_tensor(make_smem_ptr<float>(nullptr), GMMA::Layout_K_SW32_Atom<half_t>{})",
            "16 bits",
        ),
    ] {
        assert_mentions(&eval(program).error(), &[message]);
    }
}

#[test]
fn the_overlapping_four_bit_layout_is_cutes_and_warns() {
    let run = eval("MMA_Traits<SM80_16x8x32_S32S4S4S32_TN>::BLayout{}");
    assert_mentions(&run.stderr, &["warning", "two threads"]);
    assert_eq!(run.output(), "((_4,_8),(_8)):((_32,_1),(_8))\n");
}

#[test]
fn the_list_filters_by_every_word() {
    let found = run(&["atoms", "--json", "LDMATRIX", "sm_75", "x4.trans"]).json();
    assert_eq!(found["atoms"].as_array().unwrap().len(), 1);
    assert_eq!(found["atoms"][0]["name"], "SM75_U16x8_LDSM_T");
    assert_mentions(&run(&["atoms", "F32BF16BF16_SS"]).output(), &["SM90_64xNx16", "m64nNk16"]);
    assert_mentions(&run(&["atoms", "SM75_U32x4_LDSM_X"]).error(), &["SM75_U32x4_LDSM_N"]);
}

#[test]
fn cpp_source_reads_back_as_the_same_value() {
    for program in [
        "(_4,(3,_2)):(_1,(_48,-7))",
        "(_4,8):(_2@1@0,3@1)",
        "Sw<3,0,3> o Sw<1,2,1> o _16:_1",
        "Sw<3,4,3> o smem_sparse<2>_ptr[16b](unset) o (_8,_64):(_64,_1)",
        "slice_and_offset((_,1), Sw<1,0,1> o (_4,_2):(_1,_4))",
        "slice_and_offset((_,1), Sw<2,0,2> o (_8,_2):(_1,_8))",
        "ZipLayout(_4:_1, _4:2)",
        "make_tile(_, _4:_2, 3)",
        "make_identity_tensor((_4,8))(2,_)",
        "make_tensor(make_smem_ptr<half_t>(nullptr), GMMA::Layout_K_SW64_Atom<half_t>{})(2,_)",
        "make_tiled_copy(Copy_Atom<UniversalCopy<uint64_t>, float>{}, (_4,_2):(_2,_1), \
         _2:_1).get_slice(3)",
        "make_tiled_mma(SM90_64x8x8_F32TF32TF32_RS_TN<>{}, _2:_1, make_tile(_, _16))",
        "MMA_Atom<SM100_MMA_F8F6F4_SS<e4m3, e4m3, float, 128, 8, UMMA::Major::K, \
         UMMA::Major::K>>{}",
        "MMA_Atom<SM120_16x8x64_TN_VS<e2m1, e2m1, float, ue8m0, 32>>{}",
    ] {
        let source = run(&["eval", "--ints", "cpp", "--as", "cpp", program]).output();
        assert_eq!(eval(&source).output(), eval(program).output(), "{source}");
    }
}

#[test]
fn python_source_keeps_a_swizzle_of_bytes_on_the_pointer() {
    let source = run(&["eval", "--as", "python", "GMMA::Layout_K_SW128_Atom<half_t>{}"]).output();
    let pointer = "cute.recast_ptr(ptr, cute.make_swizzle(3, 4, 3))";
    assert_eq!(
        source,
        format!("cute.make_tensor({pointer}, cute.make_layout((8, 64), stride=(64, 1)))\n")
    );
}

#[test]
fn the_example_tiles_have_no_conflicts_and_their_plain_forms_do() {
    let status = |file: &str, arguments: &str| {
        let path = format!("examples/layouts/{file}.cute");
        let arguments: Vec<_> = arguments.split(' ').collect();
        run(&[&["banks", "--deny", "-f", &path], &arguments[..]].concat()).status
    };
    for (file, arguments, expected) in [
        ("gemm_tile", "--write fill --read read_a --read read_b", 0),
        ("gemm_tile", "--read read_a plain", 1),
        ("attention_tile", "--write fill --read read_k", 0),
        ("attention_tile", "--read read_v transposed", 0),
        ("transpose", "--write by_rows --read by_columns", 0),
        ("transpose", "--write by_rows --read by_columns padded", 0),
        ("transpose", "--read by_columns plain", 1),
        ("hopper_tile", "--write write_c --read drain", 0),
    ] {
        assert_eq!(status(file, arguments), expected, "{file} {arguments}");
    }
}

#[test]
fn an_enumerator_is_exported_in_a_namespace_that_has_it() {
    for name in ["GMMA::SparseSel::One", "UMMA::Saturate::True", "UMMA::TmemAllocMode::Duplicated"]
    {
        assert_eq!(run(&["eval", "--as", "cpp", name]).output().trim(), name);
    }
    for name in ["UMMA::Major::MN", "GMMA::ScaleIn::Neg", "UMMA::ScaleOut::Zero"] {
        assert!(run(&["eval", "--as", "cpp", name]).error().contains("each have one"), "{name}");
    }
    let error = run(&["eval", "--as", "cpp", "SM100_MMA_F8F6F4_SS"]).error();
    assert!(error.contains("without its arguments"), "{error}");
}

#[test]
fn an_exported_pointer_keeps_its_place_among_the_banks() {
    let source = run(&["eval", "--as", "cpp", "smem_ptr[32b](0x7f0000000444) o _8:_1"]).output();
    assert!(source.contains("(nullptr) + 17,"), "{source}");
}

#[test]
fn a_fragment_that_is_no_whole_blocks_of_the_copy_is_not_retiled() {
    let retiled = |tile: &str, fragment: &str| {
        let text = format!(
            "auto mma = make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{{}}, (_4,_1):(_1,_4), {tile});
             auto copy = make_tiled_copy_A(Copy_Atom<DefaultCopy, half_t>{{}}, mma);
             copy.get_slice(0).retile_D(make_tensor<half_t>({fragment})).layout()"
        );
        run(&["eval", "--json", &text])
    };
    assert!(retiled("(_64,_8,_32)", "(_8,_2,_4)").output().contains("((_1,(_8,_2)),_2,_2)"));
    // Four warps need 64 rows, and 16 values are no multiple of 3.
    for (tile, fragment) in [("(_32,_8,_32)", "(_8,_2,_4)"), ("(_64,_8,_32)", "(_3,_2,_4)")] {
        let refusal = retiled(tile, fragment);
        assert!(refusal.stderr.contains("in whole blocks"), "{refusal:?}");
        assert_eq!(refusal.json()["error"]["kind"], "input", "CuTe may well compile it");
    }
}

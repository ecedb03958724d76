//! The built-in copies that end in a tensor core, and the mistakes that it must show.

use super::Operand;
use super::cases::Case;

const MMA_SYNC: &str = "registers into mma.sync";
const MISTAKES: &str = "planted mistakes";

const K_MAJOR: &str = "Sw<3,3,3> o (64,64):(64,1)";
const MN_MAJOR: &str = "Sw<3,3,3> o (64,64):(1,64)";

pub(super) fn cases() -> Vec<Case> {
    [from_registers(), through_descriptors(), mistakes()].concat()
}

fn operand_copy(operand: Operand, load: &str, element: &str, mma: &str) -> String {
    format!("make_tiled_copy_{operand}(Copy_Atom<{load}, {element}>{{}}, make_tiled_mma({mma}))")
}

fn from_registers() -> Vec<Case> {
    let mut cases = Vec::new();
    for (atom, element, load, row) in [
        ("SM75_16x8x8_F32F16F16F32_TN", "half_t", "SM75_U32x1_LDSM_N", 32),
        ("SM75_8x8x16_S32S8S8S32_TN", "int8_t", "SM75_U32x1_LDSM_N", 64),
        ("SM80_16x8x16_F32BF16BF16F32_TN", "bfloat16_t", "SM75_U32x2_LDSM_N", 32),
        ("SM80_16x8x4_F32TF32TF32F32_TN", "tfloat32_t", "DefaultCopy", 16),
        ("SM80_16x8x8_F32TF32TF32F32_TN", "tfloat32_t", "SM75_U32x2_LDSM_N", 16),
        ("SM80_8x8x4_F64F64F64F64_TN", "double", "DefaultCopy", 8),
        ("SM80_16x8x32_S32U8U8S32_TN", "uint8_t", "SM75_U32x2_LDSM_N", 64),
        ("SM80_16x8x64_S32S4S4S32_TN", "int4b_t", "SM75_U32x2_LDSM_N", 128),
        ("SM89_16x8x32_F32E4M3E4M3F32_TN", "float_e4m3_t", "SM75_U32x2_LDSM_N", 64),
        ("SM90_16x8x16_F64F64F64F64_TN", "double", "DefaultCopy", 16),
    ] {
        for operand in [Operand::A, Operand::B] {
            let read = operand_copy(operand, load, element, &format!("{atom}{{}}, (_2,_2)"));
            let tile = format!("(_32,_{row}):(_{row},_1)");
            cases.push(Case::new(MMA_SYNC, &tile, element, "rows:16", &read));
        }
    }
    // Atoms along all three axes, and a permutation of N.
    let permuted = "SM80_16x8x16_F16F16F16F16_TN{}, (_2,_2,_2), (_32,(_8,_2,_2):(_1,_16,_8),_32)";
    for operand in [Operand::A, Operand::B] {
        for (tile, load, shorthand) in [
            (K_MAJOR, "SM75_U32x4_LDSM_N", "ldmatrix"),
            (MN_MAJOR, "SM75_U16x8_LDSM_T", "ldmatrix.trans"),
        ] {
            let case = |read: &str| Case::new(MMA_SYNC, tile, "f16", "rows:16", read);
            cases.push(case(&operand_copy(operand, load, "half_t", permuted)));
            cases.push(case(shorthand).with_operand(operand));
        }
    }
    for (atom, element, row) in [
        ("SM90_64x8x16_F32F16F16_RS<GMMA::Major::K, GMMA::Major::K>", "half_t", 32),
        ("SM90_64x8x8_F32TF32TF32_RS_TN<>", "tfloat32_t", 16),
        ("SM90_64x8x32_F32E5M2E5M2_RS_TN<>", "float_e5m2_t", 64),
        ("SM90_64x8x32_S32S8S8_RS_TN", "int8_t", 64),
    ] {
        let mma = format!("{atom}{{}}, (_2,_1)");
        let read = operand_copy(Operand::A, "SM75_U32x4_LDSM_N", element, &mma);
        let tile = format!("(_128,_{row}):(_{row},_1)");
        cases.push(Case::new("registers into wgmma", &tile, element, "rows:16", &read));
    }
    cases
}

fn through_descriptors() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut add = |tile: &str, element, write: &str| {
        cases.push(Case::new("TMA into wgmma", tile, element, write, "wgmma"));
    };
    let tiled = |atom: &str, element: &str, shape: &str| {
        format!("tile_to_shape(GMMA::Layout_{atom}_Atom<{element}>{{}}, {shape})")
    };
    for (mode, byte) in [
        ("INTER", "int8_t"),
        ("SW32", "uint8_t"),
        ("SW64", "float_e5m2_t"),
        ("SW128", "float_e4m3_t"),
    ] {
        let [along_k, along_mn] = ["K", "MN"].map(|major| format!("{major}_{mode}"));
        // Each has several atoms both ways, in either order, so that both offsets count.
        add(&tiled(&along_k, "half_t", "(_32,_128)"), "half_t", "tma");
        add(&tiled(&along_k, "bfloat16_t", "(_16,_128,_2), (_2,_1,_3)"), "bfloat16_t", "tma");
        add(&tiled(&along_mn, "half_t", "(_128,_32)"), "half_t", "tma");
        add(&tiled(&along_mn, "bfloat16_t", "(_128,_32), (_2,_1)"), "bfloat16_t", "tma");
        add(&tiled(&along_k, "tfloat32_t", "(_24,_64)"), "tfloat32_t", "tma");
        add(&tiled(&along_k, byte, "(_16,_256)"), byte, "tma");
    }
    add(&tiled("K_SW128", "uint1b_t", "(_8,_1024)"), "uint1b_t", "tma");
    let [stage, stages] = ["(_64,_64)", "(_64,_64,_2)"].map(|it| tiled("K_SW128", "half_t", it));
    let global = "make_tensor(make_gmem_ptr<half_t>(nullptr), (256,512):(520,_1))";
    for (op, blocks) in [("LOAD", 1), ("LOAD_MULTICAST", 2)] {
        let atom = format!("make_tma_copy(SM90_TMA_{op}{{}}, {global}, {stage}, _{blocks})");
        add(&stages, "half_t", &atom);
    }
    cases
}

fn mistakes() -> Vec<Case> {
    let case = |tile, write, read| Case::new(MISTAKES, tile, "f16", write, read);
    let narrow_lines = "Sw<2,3,3> o (64,32):(32,1)";
    let mistakes = [
        case(MN_MAJOR, "rows:16", "ldmatrix").with_operand(Operand::B),
        case(K_MAJOR, "rows:16", "ldmatrix.trans").with_operand(Operand::A),
        // The swizzle mode: first of the tensor core, then of TMA.
        case("Sw<3,3,3> o (64,32):(32,1)", "rows:16", "wgmma").read_through(narrow_lines),
        case(narrow_lines, "tma via (64,32):(32,1)", "wgmma"),
        // The stride offset, then the leading one.
        case("Sw<3,3,3> o ((8,8),64):((64,1024),1)", "tma", "wgmma").read_through(K_MAJOR),
        case("(8,(8,2)):(8,(1,128))", "tma", "wgmma").read_through("(8,(8,2)):(8,(1,64))"),
    ];
    mistakes.map(Case::planted).into()
}

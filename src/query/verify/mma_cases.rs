//! The built-in copies that end in a tensor core, and the mistakes that it must show.

use super::Operand;
use super::cases::Case;

const MMA_SYNC: &str = "registers into mma.sync";
const MISTAKES: &str = "planted mistakes";

const K_MAJOR: &str = "Sw<3,3,3> o (64,64):(64,1)";
const MN_MAJOR: &str = "Sw<3,3,3> o (64,64):(1,64)";

pub(super) fn cases() -> Vec<Case> {
    [from_registers(), mistakes()].concat()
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

fn mistakes() -> Vec<Case> {
    let case = |tile, read| Case::new(MISTAKES, tile, "f16", "rows:16", read);
    let mistakes = [
        case(MN_MAJOR, "ldmatrix").with_operand(Operand::B),
        case(K_MAJOR, "ldmatrix.trans").with_operand(Operand::A),
    ];
    mistakes.map(Case::planted).into()
}

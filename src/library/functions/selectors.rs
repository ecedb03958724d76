//! CUTLASS's rules for choosing a shared-memory atom, and the copy that reads it.

use crate::algebra::{Layout, Mode, Shape};
use crate::atoms::{Change, CopyOp, Major, SmemRequest, SmemSelector};
use crate::hardware::ElementType;
use crate::library::call::Call;
use crate::library::registry::Function;
use crate::library::{Result, Value};
use crate::source::Diagnostic;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "ss_smem_selector<major, type, mn, k>()",
        "The atom with the widest swizzle that divides a block, for an operand that wgmma reads.",
        "ss_smem_selector<GMMA::Major::K, half_t, _128, _32>()",
        |call| {
            let by_whole_extent = call.version.has(Change::NestedInterleave);
            for_block(call, SmemSelector::Descriptor { by_whole_extent }, None)
        },
    ),
    Function::new(
        "rs_smem_selector<major, type, mn, k, transposed_b?>()",
        "The same for an operand that goes through registers.",
        "rs_smem_selector<GMMA::Major::MN, tfloat32_t, _128, _32>()",
        |call| match call.optional_template(4)? {
            Some(true) => for_block(call, SmemSelector::Transposed, None),
            _ => for_block(call, SmemSelector::Registers, None),
        },
    ),
    Function::new(
        "sm100_smem_selector<major, type, mn, k>()",
        "The same for tcgen05.",
        "sm100_smem_selector<UMMA::Major::MN, tfloat32_t, _128, _32>()",
        |call| for_block(call, SmemSelector::Sm100, None),
    ),
    Function::new(
        "ss_smem_selector_sparse<major, type, mn, k, sparsity>()",
        "For a sparse A of wgmma. `type` is what is stored, and `k` counts logical elements.",
        "ss_smem_selector_sparse<GMMA::Major::K, half_t, _128, _64, _2>()",
        |call| {
            let selector = SmemSelector::Descriptor { by_whole_extent: false };
            for_block(call, selector, Some(call.template(4)?))
        },
    ),
    Function::new(
        "sm100_smem_selector_sparse<major, type, mn, k, sparsity>()",
        "The same for tcgen05.",
        "sm100_smem_selector_sparse<UMMA::Major::K, half_t, _128, _64, _2>()",
        |call| for_block(call, SmemSelector::Sm100, Some(call.template(4)?)),
    ),
    Function::new(
        "sm120_rr_smem_selector<type, k, sparsity?>()",
        "The K-major atom for SM120's narrow types. The sparse form takes the sparsity.",
        "sm120_rr_smem_selector<float_e4m3_t, _64>()",
        |call| {
            let (k, sparsity) = (call.template(1)?, call.optional_template(2)?);
            let (mn, element) = (Shape::fixed(&[8]), call.template(0)?);
            select(SmemSelector::Sm120, SmemRequest { major: Major::K, element, mn, k, sparsity })
        },
    )
    .aliases(&["sm120_rr_smem_selector_sparse"]),
    Function::new(
        "sm120_rr_smem_copy_selector_A<A, B, unpacks>()",
        "The `ldmatrix` for A. With `unpacks`, it widens elements of 4 or 6 bits to bytes.",
        "Copy_Traits<decltype(sm120_rr_smem_copy_selector_A<float_e2m1_t, float_e4m3_t, true>())>::SrcLayout{}",
        |call| matrix_load(&call.template(0)?, call.template(2)?, WIDE_TILE),
    ),
    Function::new(
        "sm120_rr_smem_copy_selector_B<A, B, unpacks, n?>()",
        "The same for B. A tile whose N is below 32 gets fewer matrices.",
        "Copy_Traits<decltype(sm120_rr_smem_copy_selector_B<float_e2m1_t, float_e4m3_t, true>())>::SrcLayout{}",
        |call| {
            let n = call.optional_template(3)?.unwrap_or(WIDE_TILE);
            matrix_load(&call.template(1)?, call.template(2)?, n)
        },
    ),
    Function::new(
        "sm120_tile_n_permute_selector<vector_size, n?>()",
        "The permutation of N that gives one warp all the columns of a scale factor.",
        "sm120_tile_n_permute_selector<16>()",
        |call| {
            let n = call.optional_template(1)?.unwrap_or(WIDE_TILE);
            let modes: &[_] = match (call.template::<i64>(0)?, n) {
                (16 | 32, WIDE_TILE..) => &[(8, 1), (2, 16), (2, 8)],
                (16 | 32, 16) => &[(8, 1), (2, 8)],
                (16 | 32, 8) => &[(8, 1)],
                _ => {
                    return Err(Diagnostic::new("SM120 has no permutation for these sizes")
                        .help("the vector size is 16 or 32, and N is 8, 16, or at least 32"));
                }
            };
            Ok(Layout::flat(modes.iter().map(|&(extent, step)| Mode::fixed(extent, step))).into())
        },
    ),
];

/// From this N on, SM120's choices are the same.
const WIDE_TILE: i64 = 32;

fn for_block(call: &Call, selector: SmemSelector, sparsity: Option<i64>) -> Result<Value> {
    let (major, element) = (call.template(0)?, call.template(1)?);
    let (mn, k) = (call.template(2)?, call.template(3)?);
    select(selector, SmemRequest { major, element, mn, k, sparsity })
}

fn select(selector: SmemSelector, request: SmemRequest) -> Result<Value> {
    super::flag(request.element.bits(), request.sparsity)?;
    Ok(selector.select(&request)?.into())
}

fn matrix_load(element: &ElementType, unpacks: bool, n: i64) -> Result<Value> {
    let matrices = match n {
        ..16 => 1,
        16..WIDE_TILE => 2,
        _ => 4,
    };
    let name = match (unpacks, element.bits()) {
        (true, 6) => "SM100_SU6_DU8x16_x4_LDSM_N".to_owned(),
        (true, 4) => format!("SM100_SU4_DU8x16_x{matrices}_LDSM_N"),
        _ => format!("SM75_U32x{matrices}_LDSM_N"),
    };
    Ok(CopyOp::named(&name, &[]).expect("each of these is an operation")?.into())
}

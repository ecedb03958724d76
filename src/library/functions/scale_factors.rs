//! CUTLASS's configurations of scale factors.

use super::queries::shape_of;
use crate::algebra::Int;
use crate::atoms::{Major, Operand, ScaleConfig};
use crate::library::call::Call;
use crate::library::convert::from_value;
use crate::library::registry::Function;
use crate::library::{Ints, Result, Value};
use crate::source::Diagnostic;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "Sm1xxBlockScaledConfig<vector, major?>",
        "The tensor core's scale factors, one for each `vector` elements. `SfAtom` is one block of \
         512 bytes.",
        "cutlass::detail::Sm1xxBlockScaledConfig<16>::SfAtom{}",
        |call| {
            let major = call.optional(1)?.unwrap_or(Major::K);
            Ok(Value::ScaleConfig(ScaleConfig::BlockScaled { vector: vector(call, 0)?, major }))
        },
    )
    .aliases(&["Sm1xxBlockScaledOutputConfig", "Sm1xxBlockScaledBasicChunk"]),
    Function::new(
        "Sm1xxBlockwiseScaleConfig<m, n, k, major_a?, major_b?>",
        "Scale factors that software applies, one for each block of these sizes.",
        "Sm100BlockwiseScaleConfig<1, 128, 128>::tile_atom_to_shape_SFA((256, 256, 512))",
        |call| {
            let major = |position| call.optional(position).map(|it| it.unwrap_or(Major::Mn));
            Ok(Value::ScaleConfig(ScaleConfig::Blockwise {
                vectors: [vector(call, 0)?, vector(call, 1)?, vector(call, 2)?],
                majors: [major(3)?, major(4)?],
            }))
        },
    )
    .aliases(&[
        "Sm90BlockwiseScaleConfig",
        "Sm100BlockwiseScaleConfig",
        "Sm120BlockwiseScaleConfig",
    ]),
    Function::new(
        "tile_atom_to_shape_SFA(config, problem_mnkl)",
        "A's factors in global memory, by the coordinates of A.",
        "Sm1xxBlockScaledConfig<32>::tile_atom_to_shape_SFA((256, 256, 512))",
        |call| in_global(call, Operand::A),
    ),
    Function::new(
        "tile_atom_to_shape_SFB(config, problem_mnkl)",
        "B's.",
        "Sm1xxBlockScaledConfig<32>::tile_atom_to_shape_SFB((256, 128, 512))",
        |call| in_global(call, Operand::B),
    ),
    Function::new(
        "tile_atom_to_shape_SFD(config, problem_mnkl)",
        "The output's.",
        "Sm1xxBlockScaledOutputConfig<32>::tile_atom_to_shape_SFD((256, 128, 512))",
        |call| in_global(call, Operand::C),
    ),
    Function::new(
        "deduce_smem_layoutSFA(config, mma, tile_mnk)",
        "One stage of A's factors in shared memory, partitioned for the MMA.",
        "Sm1xxBlockScaledConfig<32>::deduce_smem_layoutSFA(make_tiled_mma(SM100_MMA_MXF8F6F4_SS<\
         float_e4m3_t, float_e4m3_t, float, cutlass::float_ue8m0_t, 128, 128, UMMA::Major::K, \
         UMMA::Major::K>{}), (_128,_128,_128))",
        |call| in_shared(call, Operand::A),
    ),
    Function::new(
        "deduce_smem_layoutSFB(config, mma, tile_mnk)",
        "B's, with N rounded up to 128.",
        "Sm1xxBlockScaledConfig<32>::deduce_smem_layoutSFB(make_tiled_mma(SM100_MMA_MXF8F6F4_SS<\
         float_e4m3_t, float_e4m3_t, float, cutlass::float_ue8m0_t, 128, 192, UMMA::Major::K, \
         UMMA::Major::K>{}), (_128,_192,_128))",
        |call| in_shared(call, Operand::B),
    ),
    Function::new(
        "smem_atom_layoutSFA(config, tile_mnk)",
        "A's blockwise factors for one tile.",
        "Sm100BlockwiseScaleConfig<1, 128, 128>::smem_atom_layoutSFA((_128,_256,_128))",
        |call| Ok(call.arg::<ScaleConfig>(0)?.of_tile(Operand::A, &call.arg(1)?)?.into()),
    ),
    Function::new(
        "smem_atom_layoutSFB(config, tile_mnk)",
        "B's.",
        "Sm100BlockwiseScaleConfig<1, 128, 128>::smem_atom_layoutSFB((_128,_256,_128))",
        |call| Ok(call.arg::<ScaleConfig>(0)?.of_tile(Operand::B, &call.arg(1)?)?.into()),
    ),
];

from_value!(ScaleConfig, "a configuration such as Sm1xxBlockScaledConfig<32>", |value| {
    match value {
        Value::ScaleConfig(config) => Some(*config),
        _ => None,
    }
});

fn vector(call: &Call, position: usize) -> Result<i64> {
    match call.arg(position)? {
        size @ 1.. => Ok(size),
        size => Err(Diagnostic::new(format!("a factor scales at least 1 element, not {size}"))),
    }
}

fn in_global(call: &Call, operand: Operand) -> Result<Value> {
    Ok(call.arg::<ScaleConfig>(0)?.in_global(operand, &shape_of(call, 1)?, call.version)?.into())
}

fn in_shared(call: &Call, operand: Operand) -> Result<Value> {
    Ok(call.arg::<ScaleConfig>(0)?.in_shared(operand, &call.arg(1)?, &call.arg(2)?)?.into())
}

pub(in crate::library) fn member(config: ScaleConfig, name: &str, ints: Ints) -> Option<Value> {
    let ScaleConfig::BlockScaled { vector, .. } = config else { return None };
    let [rows, factors] = ScaleConfig::BLOCK.map(Int::fixed);
    Some(match name {
        "SfAtom" => config.atom()?.into(),
        "SFVecSize" => ints.literal(vector).into(),
        "Blk_MN" => rows.into(),
        "Blk_SF" => factors.into(),
        _ => return None,
    })
}

//! What to do about each kind of refusal, for when trying nearby inputs finds nothing better.

use crate::algebra::AlgebraError;

pub(super) fn remedy(error: &AlgebraError) -> Option<String> {
    use AlgebraError::*;
    let text = match error {
        SwizzleShifts { left, right } => {
            return Some(format!(
                "chain them, so that they apply in turn: {left} o _0 o {right} o _0 o LAYOUT"
            ));
        }
        SwizzleBitCounts { .. } | SwizzleBitRuns { .. } => {
            "keep the swizzle apart, in a chain: make_composed_layout(A, _0{}, B)"
        }
        StrideDivisibility { .. } | ShapeDivisibility { .. } => {
            "no one layout has these offsets, but make_composed_layout(A, _0{}, B) applies B and \
             then A, in turn"
        }
        NonzeroOffset { .. } => "do this before the slice or the operation that adds the offset",
        SliceBits { .. } => {
            "use static powers of two under the swizzle, or put the swizzle on the pointer, where \
             any slice works"
        }
        RuntimeComplement { .. } | RuntimeInverse { .. } | NotStatic { .. } => {
            "make it static: _8 in notation, Int<8>{} in C++"
        }
        OverlappingModes { .. } | InverseDivisibility { .. } => {
            "sorted by stride, each mode must start at a multiple of where the one before ends"
        }
        BlockRank { .. } => "give the target more modes, or group the block's",
        BlockDivisibility { .. } => "round the target up with round_up, or use a smaller block",
        InexactDivision { .. } | ShapeDivision { .. } => "ceil_div rounds up instead",
        UpcastDivisibility { .. } => "pad by whole groups, or group fewer elements",
        NoUnitStride { .. } => "give the contiguous mode the static stride _1",
        CastFactor { .. } => "cast the layout under the swizzle: get_nonswizzle_portion(layout)",
        SparseCast => "make the tensor first, and recast that",
        OverlappingSwizzle { bits, .. } => {
            return Some(format!("S must be at least {bits}, or at most -{bits}"));
        }
        WideSwizzle { .. } => "B + M + |S| may be 32 at most",
        TooManyModes { .. } => "drop the modes that are too many, or pad the layout with append",
        NoSuchMode { .. } | BadRange { .. } => "modes count from 0, and a range excludes its end",
        ZipRanks { .. } => "pad the shorter with append, or group the longer one's modes",
        _ => return None,
    };
    Some(text.to_owned())
}

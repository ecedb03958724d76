//! What someone who names an MMA should be told.

use thiserror::Error;

/// The macro without which CuTe has a wgmma only for the usual values of N.
pub(crate) const EXTENDED_SHAPES_MACRO: &str = "CUTE_SM90_EXTENDED_MMA_SHAPES_ENABLED";

#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub(crate) enum Caveat {
    #[error("CuTe has a wgmma of this N only when {EXTENDED_SHAPES_MACRO} is defined")]
    ExtendedShape,
    #[error(
        "CuTe's B layout for the four-bit 16x8x32 MMA gives some elements to two threads and \
         others to none. The PTX manual's is ((_4,_8),_8):((_64,_1),_8), as is CuTe's with \
         --cute 4.5"
    )]
    OverlappingB,
    #[error(
        "CuTe's A layout for the one-bit 16x8x128 MMA has a shape and a stride of different \
         forms, so this is the PTX manual's"
    )]
    MalformedA,
    #[error(
        "this MFMA computes several blocks, which stand side by side along N here, so the lanes \
         of every block must be given the same A"
    )]
    SharedA,
}

//! Why CuTe makes no TMA atom, or no descriptor for it.

use thiserror::Error;

use crate::algebra::{Int, Swizzle};
use crate::hardware::{Breach, ElementType};

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub(crate) enum TmaError {
    #[error("the tile has {tile} elements, and its layout in shared memory {shared}")]
    Sizes { tile: Int, shared: Int },
    #[error("no run of shared addresses from 0 walks a mode of the global tensor from its start")]
    NoRun,
    #[error("TMA has no swizzle {0}")]
    Swizzle(Swizzle),
    #[error("TMA has no format for {0}")]
    Format(ElementType),
    #[error("the mode that is contiguous in shared memory has the stride {0} in global memory")]
    Major(Int),
    #[error("the global tensor starts {0} bytes past a multiple of 16")]
    Address(i64),
    #[error("a box of {extents} cannot be shared out among {blocks} blocks")]
    Multicast { extents: String, blocks: i64 },
    #[error(transparent)]
    Breach(#[from] Breach),
    #[error("{0} is no TMA atom")]
    NotTma(String),
    #[error("{op} has no size until a descriptor is made for it")]
    Bare { op: String },
    #[error("the type of a TMA atom holds no global tensor")]
    OnlyType,
}

impl TmaError {
    pub fn cute_wording(&self) -> Option<&'static str> {
        Some(match self {
            TmaError::Sizes { .. } => {
                "TMA requires CTA_Tile and SLayout top-level size equivalence"
            }
            TmaError::NoRun => "Could not find a common tile-gmem vectorization",
            TmaError::Swizzle(_) => "Unsupported layout swizzle",
            TmaError::Format(_) => "Unknown TMA Format",
            TmaError::Major(_) => "Majorness of smem doesn't match majorness of gmem",
            _ => return None,
        })
    }

    /// Whether CuTe passes it on to the driver, which refuses it.
    pub fn escapes_cute(&self) -> bool {
        match self {
            TmaError::Breach(Breach::Stride { bytes, unit }) => *unit > 16 && bytes % 32 == 16,
            TmaError::Breach(breach) => matches!(
                breach,
                Breach::BoxBytes(_)
                    | Breach::RaggedRow { .. }
                    | Breach::WideRow { .. }
                    | Breach::Narrow { .. }
            ),
            _ => false,
        }
    }

    pub fn help(&self) -> Option<&'static str> {
        Some(match self {
            TmaError::Sizes { .. } => "give one stage of the shared layout, as in layout(_,_,0)",
            TmaError::NoRun => "give the shared layout a static stride of 1",
            TmaError::Swizzle(_) => {
                "CuTe reads the numbers as a swizzle of bytes, Sw<1,4,3> to Sw<3,4,3> or Sw<2,5,2>; \
                 `cute-viz solve --write tma` gives a layout in that form"
            }
            TmaError::Format(_) => "name an internal type, as in make_tma_copy<uint16_t>(...)",
            TmaError::Major(_) => {
                "TMA does not transpose: make the same mode contiguous in both memories"
            }
            TmaError::Breach(Breach::Stride { .. }) => "pad the rows of the global tensor",
            TmaError::Breach(Breach::BoxExtent(_) | Breach::BoxBytes(_)) => {
                "use a smaller tile, or a shared layout that stores it in several pieces"
            }
            TmaError::Breach(Breach::WideRow { .. }) => {
                "tile a swizzle atom over the shape, and keep the global strides run-time values so \
                 that CuTe does not join rows"
            }
            TmaError::OnlyType => "`cute-viz info` gives what the type does hold",
            TmaError::Bare { .. } | TmaError::NotTma(_) => {
                "make_tma_copy and make_tma_atom make one, from a global tensor and a shared layout"
            }
            _ => return None,
        })
    }
}

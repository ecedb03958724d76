//! A TMA descriptor as `cuTensorMapEncodeTiled` takes it, and the rules that `cuda.h` sets for one.

use thiserror::Error;

use super::{ElementType, SwizzleMode};

pub(crate) const MAX_DIMENSIONS: usize = 5;
pub(crate) const MAX_BOX_EXTENT: i64 = 256;
/// `cuda.h` does not state this. An H100's driver refuses more than a multiprocessor holds.
pub(crate) const MAX_BOX_BYTES: i64 = 228 << 10;
const MAX_EXTENT: i64 = 1 << 32;
const STRIDE_LIMIT: i64 = 1 << 40;
/// The only row of a box that the padded formats have, in elements.
const PADDED_ROW: i64 = 128;

/// What the engine needs to know of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    pub bits: i64,
    /// Whether 16 narrow elements are spread over 16 bytes of shared memory.
    pub is_padded: bool,
}

impl Format {
    /// The one that CuTe picks for a type.
    pub fn of(element: &ElementType) -> Option<Format> {
        let is_padded = match element.name() {
            "int8_t" | "uint8_t" | "float_e4m3_t" | "float_e5m2_t" | "float_ue8m0_t" => false,
            "uint16_t" | "half_t" | "bfloat16_t" | "float_e2m1_t" => false,
            "int32_t" | "uint32_t" | "float" | "tfloat32_t" => false,
            "int64_t" | "uint64_t" | "double" => false,
            "float_e2m3_t" | "float_e3m2_t" => true,
            name if name.ends_with("_unpacksmem_t") => true,
            _ => return None,
        };
        Some(Format { bits: element.bits(), is_padded })
    }

    /// What an element takes in shared memory.
    pub fn shared_bits(self) -> i64 {
        if self.is_padded { 8 } else { self.bits }
    }

    /// Of the global address and of the strides.
    pub fn alignment_bytes(self) -> i64 {
        if self.is_padded { 32 } else { 16 }
    }
}

/// Dimensions are listed from the contiguous one on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TensorMap {
    pub format: Format,
    pub extents: Vec<i64>,
    /// Of every dimension but the first.
    pub strides_bytes: Vec<i64>,
    /// What one instruction moves. In shared memory it is packed.
    pub box_extents: Vec<i64>,
    pub mode: SwizzleMode,
}

/// A rule that a descriptor breaks.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub(crate) enum Breach {
    #[error("it has {0} dimensions, and TMA takes 1 to {MAX_DIMENSIONS}")]
    Rank(usize),
    #[error("the global tensor has an extent of {0}, and TMA takes 1 to 2^32")]
    Extent(i64),
    #[error(
        "a global stride is {bytes} bytes, which is not a multiple of {unit} from 0 up to 2^40"
    )]
    Stride { bytes: i64, unit: i64 },
    #[error("a box would have an extent of {0}, and TMA takes 1 to {MAX_BOX_EXTENT}")]
    BoxExtent(i64),
    #[error("a box would have {0} bytes, and the driver takes at most {MAX_BOX_BYTES}")]
    BoxBytes(i64),
    #[error("a row of a box has {} bytes, which is not a multiple of 16", *bits as f64 / 8.0)]
    RaggedRow { bits: i64 },
    #[error("a row of a box has {bytes} bytes, and the {mode} allows at most {}", mode.line_bytes)]
    WideRow { bytes: i64, mode: SwizzleMode },
    #[error("elements of {bits} bits need {rule}")]
    Narrow { bits: i64, rule: &'static str },
}

impl TensorMap {
    /// The first reason for which the driver refuses it.
    pub fn breach(&self) -> Option<Breach> {
        let (rank, unit) = (self.extents.len(), self.format.alignment_bytes());
        if !(1..=MAX_DIMENSIONS).contains(&rank) {
            return Some(Breach::Rank(rank));
        }
        let beyond = |extents: &[i64], most| {
            extents.iter().copied().find(|extent| !(1..=most).contains(extent))
        };
        let is_bad = |bytes: &i64| bytes % unit != 0 || !(0..STRIDE_LIMIT).contains(bytes);
        let stride = self.strides_bytes.iter().copied().find(is_bad);
        (beyond(&self.extents, MAX_EXTENT).map(Breach::Extent))
            .or(stride.map(|bytes| Breach::Stride { bytes, unit }))
            .or(beyond(&self.box_extents, MAX_BOX_EXTENT).map(Breach::BoxExtent))
            .or_else(|| self.row_breach())
            .or_else(|| {
                Some(self.box_bytes()).filter(|&it| it > MAX_BOX_BYTES).map(Breach::BoxBytes)
            })
    }

    fn row_breach(&self) -> Option<Breach> {
        let (Format { bits, is_padded }, mode) = (self.format, self.mode);
        let narrow = |rule| Some(Breach::Narrow { bits, rule });
        match self.row_bits() {
            _ if is_padded && self.box_extents[0] != PADDED_ROW => narrow("boxes 128 wide"),
            _ if is_padded && self.extents[0] % PADDED_ROW != 0 => {
                narrow("a contiguous extent that is a multiple of 128")
            }
            _ if bits == 4 && self.extents[0] % 2 != 0 => narrow("an even contiguous extent"),
            bits if bits % 128 != 0 => Some(Breach::RaggedRow { bits }),
            bits if mode != SwizzleMode::NONE && bits > 8 * mode.line_bytes => {
                Some(Breach::WideRow { bytes: bits / 8, mode })
            }
            _ => None,
        }
    }

    /// Of one row of a box, in shared memory.
    pub fn row_bits(&self) -> i64 {
        self.box_extents[0] * self.format.shared_bits()
    }

    pub fn box_bytes(&self) -> i64 {
        self.box_bits() / 8
    }

    /// Of a whole box, in shared memory.
    pub fn box_bits(&self) -> i64 {
        self.box_extents.iter().product::<i64>() * self.format.shared_bits()
    }
}

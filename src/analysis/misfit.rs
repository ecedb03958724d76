//! Why the copy engine cannot make a layout, or a tensor core cannot read it.

use thiserror::Error;

use super::Tile;
use crate::algebra::{AlgebraError, Stage};
use crate::atoms::{AtomError, Irregularity, Major, Place, TmaError};
use crate::hardware::{BOX_ALIGNMENT_BYTES, ElementType, Format, SwizzleMode};

pub(crate) type Fit<T> = Result<T, Misfit>;

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub(crate) enum Misfit {
    #[error("its swizzle of bytes is none of Sw<1,4,3>, Sw<2,4,3>, Sw<3,4,3> and Sw<2,5,2>")]
    Swizzle,
    #[error("it is in the {own} mode, not the {wanted} one")]
    OtherMode { own: SwizzleMode, wanted: SwizzleMode },
    #[error("{0}")]
    Refused(Box<AtomError>),
    #[error("no mode of it has the stride 1")]
    NoRun,
    #[error("its elements overlap")]
    Overlap,
    #[error("a row of a box has {bytes} bytes, which does not fill a line of the {mode}")]
    ShortRow { bytes: i64, mode: SwizzleMode },
    #[error(
        "a box would start at byte {bytes}, which is misaligned: each must start at a multiple of \
         {BOX_ALIGNMENT_BYTES}"
    )]
    BoxStart { bytes: i64 },
    #[error("the atom is made for {made_for}, which has other boxes")]
    OtherBoxes { made_for: String },
    #[error("the atom moves {atom} elements of {bits} bits, which do not make up the tile")]
    OtherTile { atom: i64, bits: i64 },
    #[error("the atom moves a tile of another shape, {atom}")]
    OtherShape { atom: String },
    #[error("the atom is made for a tile that is contiguous along mode {0}")]
    OtherMajor(usize),
    #[error("its mode 0 is a whole stage")]
    Grouped,
    #[error("its {0} is packed, and in shared memory each such element takes a byte")]
    Packed(ElementType),
    #[error("it is misaligned: it starts {bytes} bytes past a multiple of {unit}")]
    Start { bytes: i64, unit: i64 },
    #[error("its pointer promises an alignment of {bytes} bytes, and {unit} are needed")]
    Promise { bytes: i64, unit: i64 },
    #[error(
        "it is misaligned: its swizzle counts from {bytes} bytes past a multiple of {period}, and \
         the hardware's counts from such a multiple"
    )]
    Phase { bytes: i64, period: i64 },
    #[error("it has no operands of {0}")]
    Type(ElementType),
    #[error("it is contiguous along M or N, and {0} must be along K, which is mode 1")]
    Transposed(ElementType),
    #[error("{}-major operands of {element} have no {mode} mode", major.name())]
    Mode { major: Major, element: ElementType, mode: SwizzleMode },
    #[error("a matrix of {} x {} is not made of blocks of 8 x {k}", extents[0], extents[1])]
    Blocks { extents: [i64; 2], k: i64 },
    #[error(transparent)]
    Irregular(#[from] Irregularity),
    #[error("its blocks lie where a descriptor's 14 bits of 16-byte units do not reach")]
    Reach,
}

impl From<AtomError> for Misfit {
    fn from(error: AtomError) -> Misfit {
        Misfit::Refused(Box::new(error))
    }
}

impl From<AlgebraError> for Misfit {
    fn from(error: AlgebraError) -> Misfit {
        AtomError::from(error).into()
    }
}

impl From<TmaError> for Misfit {
    fn from(error: TmaError) -> Misfit {
        AtomError::from(error).into()
    }
}

impl Misfit {
    /// What to do, where no other layout would help.
    pub fn remedy(&self) -> Option<&'static str> {
        Some(match self {
            Misfit::Start { .. } | Misfit::Promise { .. } => {
                "start the tile at a multiple of 1024 bytes"
            }
            Misfit::Type(_) => "give the operand's type with --dtype",
            Misfit::Transposed(_) => "store the operand K-major, or transpose it through registers",
            Misfit::Blocks { .. } => "give the operand as (M or N, K), in whole instructions",
            Misfit::OtherTile { .. } | Misfit::OtherShape { .. } | Misfit::OtherMajor(_) => {
                "give the layout and the type that the atom is made for"
            }
            Misfit::Packed(_) => "lay the tile out for uint8_t, as CUTLASS does",
            _ => return None,
        })
    }
}

impl Tile {
    /// The hardware's mode that the tile's swizzle is, whatever the layout under it and its place.
    pub fn swizzle_mode(&self) -> Option<SwizzleMode> {
        let has_second_layout = self.map.stages().iter().any(|it| matches!(it, Stage::Layout(_)));
        SwizzleMode::of_chain(&self.map.swizzles(), self.element.bits())
            .filter(|_| !has_second_layout)
    }

    /// Where the first element would lie with no swizzle, after a multiple of 1,024 bytes.
    pub(super) fn start_bits(&self) -> i64 {
        self.tensor.origin_bits() + self.start() * self.element.bits()
    }

    pub(super) fn require_unpadded(&self) -> Fit<()> {
        let is_padded = Format::of(&self.element).is_some_and(|format| format.is_padded);
        if is_padded { Err(Misfit::Packed(self.element.clone())) } else { Ok(()) }
    }

    pub fn starts_at_multiple_of(&self, unit: i64) -> Fit<()> {
        match (bytes_past(self.start_bits(), unit), self.pointer().place) {
            (bytes @ 1.., _) => Err(Misfit::Start { bytes, unit }),
            (_, Place::Aligned(bytes)) if bytes < unit => Err(Misfit::Promise { bytes, unit }),
            _ => Ok(()),
        }
    }

    /// The hardware swizzles addresses, where a layout swizzles offsets from wherever the tile lies.
    pub(super) fn is_in_phase_with(&self, mode: SwizzleMode) -> Fit<()> {
        let period = mode.alignment_bytes();
        match bytes_past(self.shift_bits(), period) {
            bytes @ 1.. if mode != SwizzleMode::NONE => Err(Misfit::Phase { bytes, period }),
            _ => Ok(()),
        }
    }
}

fn bytes_past(bits: i64, unit_bytes: i64) -> i64 {
    (bits.rem_euclid(8 * unit_bytes) + 7) / 8
}

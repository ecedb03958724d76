//! What a tensor's offsets are added to: a count, a coordinate or a pointer to no data.

use std::fmt;

use super::{MatrixDescriptor, Result, SparsePointer};
use crate::algebra::{AlgebraError, AnyLayout, Int, Point, Swizzle, Tree};
use crate::hardware::{ElementType, TensorCore};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    /// An untagged pointer, as that of a tensor which owns its registers.
    Generic,
    Global,
    Shared,
    Register,
    /// Tensor memory, where the offset is the address.
    Tmem,
}

/// What the input says of where an allocation lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Unknown,
    /// At a multiple of this many bytes.
    Aligned(i64),
    /// At this byte address.
    At(i64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pointer {
    pub space: Space,
    pub element: ElementType,
    pub place: Place,
    /// Counted from the place.
    pub offset_bits: i64,
    /// Acts on byte addresses. A place that is known lies where its pattern starts.
    pub swizzle: Option<Swizzle>,
}

/// The banks, the lines of global memory and TMA's swizzles all repeat within this many bytes.
const REPEAT_BYTES: i64 = 1024;

impl Pointer {
    pub fn new(space: Space, element: ElementType) -> Pointer {
        Pointer { space, element, place: Place::Unknown, offset_bits: 0, swizzle: None }
    }

    /// As in CuTe, a swizzle of no bits is dropped.
    pub fn swizzled(mut self, swizzle: Swizzle) -> Pointer {
        self.swizzle = (swizzle.bits() > 0).then_some(swizzle);
        if let (Place::At(address), Some(_)) = (self.place, self.swizzle) {
            // A thread's part of a tile starts inside the pattern, which moves its elements.
            self = self.counted_from(address - address % (1 << swizzle.span_bits()));
        }
        self
    }

    /// The same pointer, with its offset counted from another address if its own is known.
    pub fn counted_from(mut self, address: i64) -> Pointer {
        if let Place::At(own) = self.place {
            self.offset_bits = self.offset_bits.saturating_add((own - address).saturating_mul(8));
        }
        Pointer { place: Place::At(address), ..self }
    }

    /// A place that is not known counts as address 0.
    pub fn address_bits(&self) -> i64 {
        let address = if let Place::At(address) = self.place { address } else { 0 };
        address.wrapping_mul(8).wrapping_add(self.offset_bits)
    }

    /// Where offset 0 lies after a multiple of 1,024 bytes. A place that is not known counts as one.
    pub fn origin_bits(&self) -> i64 {
        let address = if let Place::At(address) = self.place { address } else { 0 };
        8 * (address % REPEAT_BYTES) + self.offset_bits.rem_euclid(self.element.bits())
    }

    /// Text that evaluates to `layout` behind this pointer, less the pointer's own swizzle.
    pub fn spelled_before(&self, layout: &AnyLayout) -> String {
        let bits = self.element.bits();
        let (elements, rest) =
            (self.offset_bits.div_euclid(bits), self.offset_bits.rem_euclid(bits));
        let space = if layout.pointer_flag().is_some() { Space::Shared } else { self.space };
        let start = match self.place {
            Place::Aligned(bytes) if rest == 0 => format!("smem_ptr[{bits}b](align<{bytes}>)"),
            _ => Pointer { space, offset_bits: rest, swizzle: None, ..self.clone() }.to_string(),
        };
        match (self.place, self.offset_bits) {
            _ if self.space == Space::Tmem => format!("{self} o {layout}"),
            (Place::Unknown, 0) => layout.to_string(),
            _ if elements == 0 => format!("{start} o {layout}"),
            _ => format!("({start} + {elements}) o {layout}"),
        }
    }
}

impl Pointer {
    /// The swizzle and the space, as they start a printed pointer.
    pub(super) fn write_tags(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(swizzle) = self.swizzle {
            write!(f, "{swizzle}_")?;
        }
        f.write_str(match self.space {
            Space::Generic | Space::Tmem => "",
            Space::Global => "gmem_",
            Space::Shared => "smem_",
            Space::Register => "rmem_",
        })
    }

    pub(super) fn printed_address(&self) -> String {
        let start = if let Place::At(address) = self.place { address } else { 0 };
        match start.wrapping_add(self.offset_bits.div_euclid(8)) {
            0 => "(nil)".to_owned(),
            bytes => format!("{bytes:#x}"),
        }
    }
}

pub(super) fn write_tmem_pointer(
    f: &mut fmt::Formatter,
    bits: impl fmt::Display,
    address: u32,
) -> fmt::Result {
    let (lane, column) = (address >> 16, address & 0xffff);
    write!(f, "tmem_[{bits}b](0x{lane:04x}.{column:04x})")
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(address) = self.tmem_address() {
            return write_tmem_pointer(f, self.element.bits(), address);
        }
        self.write_tags(f)?;
        let address = self.printed_address();
        match self.element.bits() {
            bits @ ..8 => {
                write!(f, "subptr[{bits}b]({address}.{})", self.offset_bits.rem_euclid(8))
            }
            bits => write!(f, "ptr[{bits}b]({address})"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Engine {
    /// Each element is its own offset plus this.
    Counting(i64),
    /// Each element is its own coordinate plus this.
    Coordinates(Point),
    Pointer(Pointer),
    Sparse(SparsePointer),
    /// Steps through shared memory 16 bytes at a time. Printed text does not give its fields.
    Descriptor(TensorCore, Option<MatrixDescriptor>),
    Zip(Vec<Engine>),
}

impl Engine {
    /// The pointer, if its elements are dense.
    pub fn as_pointer(&self) -> Option<&Pointer> {
        match self {
            Engine::Pointer(pointer) => Some(pointer),
            _ => None,
        }
    }

    pub fn advanced(&self, offset: &Point) -> Result<Engine> {
        let moved = |start: i64, scale: i64| {
            let step = (offset.require_int("moving a pointer")? * Int::runtime(scale))?;
            (Int::runtime(start) + step).map(Int::value)
        };
        Ok(match self {
            Engine::Counting(start) => Engine::Counting(moved(*start, 1)?),
            Engine::Coordinates(start) => Engine::Coordinates(start.plus(offset)?),
            Engine::Pointer(pointer)
                if let Some(moved) = pointer.advanced_in_tmem(moved(0, 1)?) =>
            {
                Engine::Pointer(moved)
            }
            Engine::Pointer(pointer) => Engine::Pointer(Pointer {
                offset_bits: moved(pointer.offset_bits, pointer.element.bits())?,
                ..pointer.clone()
            }),
            Engine::Descriptor(_, None) => self.clone(),
            Engine::Descriptor(core, Some(first)) => {
                let start = moved(first.start, 1)?;
                Engine::Descriptor(*core, Some(MatrixDescriptor { start, ..*first }))
            }
            Engine::Sparse(pointer) => {
                Engine::Sparse(pointer.advanced(offset.require_int("moving a pointer")?)?)
            }
            Engine::Zip(engines) if engines.len() == offset.rank() => {
                let pairs = engines.iter().zip(offset.modes());
                Engine::Zip(pairs.map(|(engine, by)| engine.advanced(by)).collect::<Result<_>>()?)
            }
            Engine::Zip(_) => return Err(AlgebraError::mismatched(self, offset).into()),
        })
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Engine::Counting(start) => write!(f, "counting_iter({start})"),
            Engine::Coordinates(start) => write!(f, "ArithTuple{}", start.expanded()),
            Engine::Pointer(pointer) => pointer.fmt(f),
            Engine::Descriptor(core, _) => write!(f, "{}::DescriptorIterator", core.namespace()),
            Engine::Sparse(pointer) => pointer.fmt(f),
            Engine::Zip(engines) => write!(f, "ZipIterator{}", Tree::flat(engines)),
        }
    }
}

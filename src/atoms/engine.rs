//! What a tensor's offsets are added to: a count, a coordinate or a pointer to no data.

use std::fmt;

use super::Result;
use crate::algebra::{AlgebraError, Int, Point, Swizzle, Tree};
use crate::hardware::ElementType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    /// An untagged pointer, as that of a tensor which owns its registers.
    Generic,
    Global,
    Shared,
    Register,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pointer {
    pub space: Space,
    pub element: ElementType,
    /// Counted from the start of the allocation.
    pub offset_bits: i64,
    /// Acts on byte addresses.
    pub swizzle: Option<Swizzle>,
}

impl Pointer {
    pub fn new(space: Space, element: ElementType) -> Pointer {
        Pointer { space, element, offset_bits: 0, swizzle: None }
    }

    /// As in CuTe, a swizzle of no bits is dropped.
    pub fn swizzled(self, swizzle: Swizzle) -> Pointer {
        Pointer { swizzle: (swizzle.bits() > 0).then_some(swizzle), ..self }
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(swizzle) = self.swizzle {
            write!(f, "{swizzle}_")?;
        }
        f.write_str(match self.space {
            Space::Generic => "",
            Space::Global => "gmem_",
            Space::Shared => "smem_",
            Space::Register => "rmem_",
        })?;
        let address = match self.offset_bits.div_euclid(8) {
            0 => "(nil)".to_owned(),
            bytes => format!("{bytes:#x}"),
        };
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
    /// Steps through shared memory 16 bytes at a time, for the unit of this name.
    Descriptor(&'static str),
    Zip(Vec<Engine>),
}

impl Engine {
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
            Engine::Pointer(pointer) => Engine::Pointer(Pointer {
                offset_bits: moved(pointer.offset_bits, pointer.element.bits())?,
                ..pointer.clone()
            }),
            Engine::Descriptor(_) => self.clone(),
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
            Engine::Coordinates(start) => write!(f, "ArithTuple{}", start.coordinates()),
            Engine::Pointer(pointer) => pointer.fmt(f),
            Engine::Descriptor(unit) => write!(f, "{unit}::DescriptorIterator"),
            Engine::Zip(engines) => write!(f, "ZipIterator{}", Tree::flat(engines)),
        }
    }
}

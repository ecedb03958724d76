//! Pointers to tensor memory.
//!
//! An address is `lane << 16 | column`. CuTe keeps the place inside a column in the address's top
//! five bits, so turning an address five bits to the left gives a count of bits.

use super::{TMEM_COLUMN_BITS, TMEM_LANE_BITS, TmemError};
use crate::algebra::{AnyLayout, Cast};
use crate::atoms::{Pointer, Result, Space, Tensor};
use crate::hardware::ElementType;

const PLACE_BITS: u32 = TMEM_COLUMN_BITS.ilog2();

/// What one step of a pointer covers: a width that is no power of two is rounded down.
fn step_bits(element: &ElementType) -> i64 {
    1 << element.bits().ilog2()
}

/// `TMEM::DP<T>`: from one lane to the next, in elements.
pub(crate) fn lane_stride(element: &ElementType) -> i64 {
    TMEM_LANE_BITS / step_bits(element)
}

/// From the first column that `layout` reaches to its last, whatever the lane.
pub(crate) fn columns_spanned(layout: &AnyLayout, element_bits: i64) -> Result<i64> {
    let words = layout.recast(element_bits, TMEM_COLUMN_BITS)?.domain()?.cosize()?;
    Ok(words.value() & 0xffff)
}

impl Pointer {
    /// `make_tmem_ptr<T>(address)`.
    pub fn in_tmem(element: ElementType, address: u32) -> Pointer {
        let offset_bits = address.rotate_left(PLACE_BITS).into();
        Pointer { offset_bits, ..Pointer::new(Space::Tmem, element) }
    }

    /// `None` in any other memory.
    pub fn tmem_address(&self) -> Option<u32> {
        (self.space == Space::Tmem).then(|| (self.offset_bits as u32).rotate_right(PLACE_BITS))
    }

    /// `pointer + elements` in tensor memory. As in CuTe, two parts of a column that add up to a
    /// whole one carry out of the address, and not into the next column.
    pub(in crate::atoms) fn advanced_in_tmem(&self, elements: i64) -> Option<Pointer> {
        let step = (elements as u32).rotate_left(step_bits(&self.element).ilog2());
        let address = self.tmem_address()?.wrapping_add(step.rotate_right(PLACE_BITS));
        Some(Pointer::in_tmem(self.element.clone(), address))
    }
}

impl Tensor {
    pub fn is_in_tmem(&self) -> bool {
        self.engine.stored().is_some_and(|pointer| pointer.space == Space::Tmem)
    }

    /// The address, as one of what is stored there.
    pub fn require_tmem(&self, operation: &'static str) -> Result<&Pointer> {
        let elsewhere = || TmemError::NotInTmem { operation, pointer: self.engine.to_string() };
        Ok(self.engine.stored().filter(|_| self.is_in_tmem()).ok_or_else(elsewhere)?)
    }
}

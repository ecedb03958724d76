//! Pointers to sparse elements, and tensors behind them.
//!
//! A layout counts logical elements and the pointer divides: over `sparse_elem<2, half_t>`, the
//! offsets 6 and 7 are both the stored half 3.

use std::fmt;

use super::engine::write_tmem_pointer;
use super::{AtomError, Engine, Pointer, Result, Space, Tensor};
use crate::algebra::{AnyLayout, Int, Layout, Mode, Offset, Point};
use crate::hardware::ValueType;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct SparsePointer {
    /// The same address, as one of the stored type.
    pub stored: Pointer,
    pub sparsity: i64,
    /// False for a bare `sparse_elem<S, T>*`, which steps over stored elements.
    pub divides: bool,
}

impl SparsePointer {
    pub fn value_type(&self) -> ValueType {
        ValueType { stored: self.stored.element.clone(), sparsity: self.sparsity }
    }

    pub(super) fn advanced(&self, offset: Int) -> Result<SparsePointer> {
        let per_step = if self.divides { self.sparsity } else { 1 };
        if offset.value() % per_step != 0 {
            return Err(AtomError::SparseOffset { offset: offset.value(), sparsity: per_step });
        }
        let steps = Point::from_int(Int::runtime(offset.value() / per_step));
        let moved = Engine::Pointer(self.stored.clone()).advanced(&steps)?;
        let stored = moved.as_pointer().expect("a pointer stays one").clone();
        Ok(SparsePointer { stored, ..*self })
    }
}

impl fmt::Display for SparsePointer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = self.value_type().printed_width();
        if let Some(address) = self.stored.tmem_address() {
            return write_tmem_pointer(f, width, address);
        }
        self.stored.write_tags(f)?;
        if self.divides {
            write!(f, "sparse<{}>_", self.sparsity)?;
        }
        write!(f, "ptr[{width}b]({})", self.stored.printed_address())
    }
}

impl Engine {
    /// The iterator over `value_type` at an address: CuTe's `recast_ptr`.
    pub fn over(value_type: ValueType, address: &Pointer) -> Result<Engine> {
        let ValueType { stored: element, sparsity } = value_type;
        let stored = Pointer { element, ..address.clone() };
        match sparsity {
            1 => Ok(Engine::Pointer(stored)),
            // CuTe would step a byte for each, and yet recast as if they were packed.
            _ if stored.element.bits() % 8 != 0 => Err(AtomError::Unmodelled {
                what: "pointers to sparse elements that are stored in less than a byte",
            }),
            _ => Ok(Engine::Sparse(SparsePointer { stored, sparsity, divides: true })),
        }
    }

    /// The address of a dense or a sparse pointer, as one of what is stored there.
    pub fn stored(&self) -> Option<&Pointer> {
        match self {
            Engine::Sparse(sparse) => Some(&sparse.stored),
            _ => self.as_pointer(),
        }
    }

    /// The same kind of iterator at another address, in another space or behind a swizzle.
    pub fn with_stored(&self, stored: Pointer) -> Engine {
        match self {
            Engine::Sparse(sparse) => Engine::Sparse(SparsePointer { stored, ..*sparse }),
            _ => Engine::Pointer(stored),
        }
    }

    /// Logical elements for each stored one, if there are several.
    pub fn sparsity(&self) -> Option<i64> {
        match self {
            Engine::Sparse(sparse) => Some(sparse.sparsity),
            _ => None,
        }
    }
}

impl Tensor {
    /// `make_tensor<T>(layout)`, where `T` may be sparse.
    pub fn owning_any(value_type: ValueType, layout: AnyLayout) -> Result<Tensor> {
        let (dense, sparsity) =
            (Tensor::owning(value_type.stored.clone(), layout)?, value_type.sparsity);
        if sparsity == 1 {
            return Ok(dense);
        }
        let cosize = dense.layout.domain()?.cosize()?.value();
        if cosize % sparsity != 0 {
            return Err(AtomError::SparseStorage { cosize, sparsity });
        }
        let start = Pointer::new(Space::Generic, value_type.stored.clone());
        Tensor::new(Engine::over(value_type, &start)?, dense.layout)
    }

    /// The type of the elements, dense or sparse, where they have one.
    pub fn value_type(&self) -> Option<ValueType> {
        match &self.engine {
            Engine::Sparse(sparse) => Some(sparse.value_type()),
            _ => self.element().map(ValueType::from),
        }
    }

    /// A dense tensor of the same shape, in which each element is the stored one that stands for it.
    pub(super) fn as_stored(&self, pointer: &SparsePointer) -> Result<Tensor> {
        let sparsity = Int::fixed(pointer.sparsity);
        let count = self.layout.domain()?.cosize()?.ceil_div(sparsity)?.value().max(1);
        // (within a stored element, which stored element)
        let divide = Layout::flat([Mode::fixed(pointer.sparsity, 0), Mode::fixed(count, 1)]);
        let layout = AnyLayout::composed(divide, Offset::ZERO, self.layout.clone());
        Tensor::new(Engine::Pointer(pointer.stored.clone()), layout)
    }
}

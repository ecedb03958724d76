//! What an MMA is handed for an operand: registers, or descriptors of shared memory.

use crate::algebra::{AnyLayout, Layout, Shape, Swizzle, make_fragment_like, make_layout};
use crate::atoms::tensor::require_shared;
use crate::atoms::{
    AtomError, Engine, Major, MatrixDescriptor, MmaAtom, Operand, Result, Storage, Tensor, element,
    mode_size, require_rank,
};
use crate::hardware::TensorCore;

impl MmaAtom {
    /// `make_fragment_A`, `_B` or `_C`, for a tensor that the MMA has partitioned.
    pub fn fragment(&self, operand: Operand, partition: &Tensor) -> Result<Tensor> {
        self.require_stated()?;
        self.require_partitioned(operand, &partition.layout)?;
        let (own, layout) = (self.operand(operand), partition.layout.domain()?);
        match own.storage {
            _ if operand == Operand::C => self.accumulators(&layout.shape()),
            Storage::Registers => {
                Tensor::owning_any(self.fragment_type(operand), make_fragment_like(layout)?.into())
            }
            Storage::GmmaDescriptor(major) => {
                self.descriptors(operand, partition, TensorCore::Wgmma, major)
            }
            Storage::UmmaDescriptor(major) => {
                self.descriptors(operand, partition, TensorCore::Tcgen05, major)
            }
            Storage::TensorMemory => self.shaped(operand, &make_fragment_like(layout)?.shape()),
        }
    }

    /// A fragment of C with the given shape.
    pub fn accumulators(&self, shape: &Shape) -> Result<Tensor> {
        self.shaped(Operand::C, shape)
    }

    /// A fragment with the given shape, in tensor memory if the operand is there.
    pub fn shaped(&self, operand: Operand, shape: &Shape) -> Result<Tensor> {
        self.require_stated()?;
        let (own, layout) = (self.operand(operand), make_layout(shape)?);
        let Some(fragment) = self.tmem_fragment(operand) else {
            return Tensor::owning(own.element.clone(), layout.into());
        };
        self.require_partitioned(operand, &layout.into())?;
        fragment.tensor(shape)
    }

    fn require_partitioned(&self, operand: Operand, layout: &AnyLayout) -> Result<()> {
        require_rank(layout, 3, "a fragment of a partitioned tensor")?;
        let layout = layout.domain()?;
        let (found, wanted) = (mode_size(layout, 0)?, mode_size(&self.operand(operand).values, 1)?);
        if found == wanted {
            return Ok(());
        }
        Err(AtomError::FragmentSize { operand, layout: layout.to_string(), found, wanted })
    }

    /// One descriptor for each instruction.
    fn descriptors(
        &self,
        operand: Operand,
        partition: &Tensor,
        core: TensorCore,
        major: Major,
    ) -> Result<Tensor> {
        let pointer = require_shared(&partition.engine, "an MMA's descriptor")?;
        self.require_readable(operand, partition, core == TensorCore::Tcgen05)?;
        let chunks = partition.recast(&element("uint128_t"))?.layout;
        let chunks =
            chunks.require_plain("a descriptor, which needs the swizzle in the pointer,")?;
        let swizzle = pointer.swizzle.unwrap_or(Swizzle::NONE);
        let layout = partition.layout.domain()?.get(&[0])?.to_string();
        let first = MatrixDescriptor::of_block(core, major, swizzle, &chunks.get(&[0])?)
            .map_err(|reason| AtomError::NotCanonical { core, major, layout, reason })?;
        let first = MatrixDescriptor { start: pointer.address_bits().div_euclid(128), ..first };
        let each = Layout(chunks.0.replace(0, Layout::unit().0)?);
        Tensor::new(Engine::Descriptor(core, Some(first)), each.into())
    }
}

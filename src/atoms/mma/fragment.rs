//! What an MMA is handed for an operand: registers, or descriptors of shared memory.

use crate::algebra::{
    Int, Layout, Shape, Swizzle, Tiler, logical_divide, make_fragment_like, make_layout,
};
use crate::atoms::tensor::require_shared;
use crate::atoms::{
    AtomError, Engine, Major, MmaAtom, Operand, Result, Storage, Tensor, element, mode_size,
    require_rank,
};

impl MmaAtom {
    /// `make_fragment_A`, `_B` or `_C`, for a tensor that the MMA has partitioned.
    pub fn fragment(&self, operand: Operand, partition: &Tensor) -> Result<Tensor> {
        require_rank(&partition.layout, 3, "a fragment of a partitioned tensor")?;
        let (own, layout) = (self.operand(operand), partition.layout.domain()?);
        let (found, wanted) = (mode_size(layout, 0)?, mode_size(&own.values, 1)?);
        if found != wanted {
            let layout = layout.to_string();
            return Err(AtomError::FragmentSize { operand, layout, found, wanted });
        }
        match own.storage {
            _ if operand == Operand::C => self.accumulators(&layout.shape()),
            Storage::Registers => {
                Tensor::owning_any(self.fragment_type(operand), make_fragment_like(layout)?.into())
            }
            Storage::GmmaDescriptor(major) => self.descriptors(operand, partition, Some(major)),
            Storage::UmmaDescriptor => self.descriptors(operand, partition, None),
            Storage::TensorMemory => Err(IN_TENSOR_MEMORY),
        }
    }

    /// A fragment of C with the given shape.
    pub fn accumulators(&self, shape: &Shape) -> Result<Tensor> {
        let sums = self.operand(Operand::C);
        match sums.storage {
            Storage::TensorMemory => Err(IN_TENSOR_MEMORY),
            _ => Tensor::owning(sums.element.clone(), make_layout(shape)?.into()),
        }
    }

    /// One descriptor for each instruction. `gmma_major` is given for wgmma alone.
    fn descriptors(
        &self,
        operand: Operand,
        partition: &Tensor,
        gmma_major: Option<Major>,
    ) -> Result<Tensor> {
        let pointer = require_shared(&partition.engine, "an MMA's descriptor")?;
        self.require_readable(operand, partition, gmma_major.is_none())?;
        let chunks = partition.recast(&element("uint128_t"))?.layout;
        let chunks =
            chunks.require_plain("a descriptor, which needs the swizzle in the pointer,")?;
        if let Some(major) = gmma_major {
            let swizzle = pointer.swizzle.unwrap_or(Swizzle::NONE);
            if let Some(reason) = why_not_canonical(&chunks.get(&[0])?, swizzle, major)? {
                let layout = partition.layout.domain()?.get(&[0])?.to_string();
                return Err(AtomError::NotCanonical { major: major.name(), layout, reason });
            }
        }
        let unit = if gmma_major.is_some() { "GMMA" } else { "UMMA" };
        Tensor::new(Engine::Descriptor(unit), Layout(chunks.0.replace(0, Layout::unit().0)?).into())
    }
}

const IN_TENSOR_MEMORY: AtomError = AtomError::Unmodelled { what: "fragments in tensor memory" };

/// A descriptor can state only groups of 8 lines, each as long as the swizzle is wide. `block` is
/// one instruction's operand, in chunks of 16 bytes.
fn why_not_canonical(block: &Layout, swizzle: Swizzle, major: Major) -> Result<Option<String>> {
    if (swizzle.base(), swizzle.shift()) != (4, 3) {
        return Ok(Some(format!("its swizzle of bytes is {swizzle}, not Sw<B,4,3>")));
    }
    let line_chunks = 1 << swizzle.bits();
    let (group, along, across) = match major {
        Major::K => ([8, 2], 1, 0),
        Major::Mn => ([line_chunks, 8], 0, 1),
    };
    if major == Major::K && ![2, 4].contains(&mode_size(block, 1)?.value()) {
        return Ok(Some("it is not contiguous along K".into()));
    }
    let groups =
        logical_divide(block, &Tiler::by_mode(group.map(|count| Layout::fixed(count, 1).into())))?;
    if groups.flat_modes().len() != 4 {
        return Ok(Some("its groups of 8 lines are not evenly spaced".into()));
    }
    let steps = |mode: usize, chunks| -> Result<bool> {
        Ok(groups.get(&[mode, 0])?.flat_modes()[0].stride == Int::fixed(chunks).into())
    };
    let regular = steps(across, line_chunks)? && (line_chunks == 1 || steps(along, 1)?);
    Ok((!regular)
        .then(|| format!("it is not made of adjacent lines of {} bytes", 16 * line_chunks)))
}

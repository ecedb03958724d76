//! The shared-memory layouts that wgmma, tcgen05 and TMA understand.

use crate::algebra::{
    AnyLayout, Cast, Layout, Mode, Offset, Order, PointerFlag, Shape, Swizzle, Tiler, Tree,
    blocked_product, make_layout, tile_to_shape, tiled_divide,
};
use crate::atoms::{AtomError, Major, Result};
use crate::hardware::ElementType;

/// Lines of contiguous bytes, whose chunks are XORed with the line's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SmemAtom {
    /// As in `Layout_K_SW128_Atom`.
    pub name: &'static str,
    line_bytes: i64,
    chunk_bytes: i64,
}

impl SmemAtom {
    /// From the narrowest line to the widest.
    pub const USUAL: [SmemAtom; 4] = [
        SmemAtom { name: "INTER", line_bytes: 16, chunk_bytes: 16 },
        SmemAtom { name: "SW32", line_bytes: 32, chunk_bytes: 16 },
        SmemAtom { name: "SW64", line_bytes: 64, chunk_bytes: 16 },
        SmemAtom { name: "SW128", line_bytes: 128, chunk_bytes: 16 },
    ];
    /// SM100's atom for MN-major operands of 32 bits.
    pub const WIDE_CHUNKS: SmemAtom =
        SmemAtom { name: "SW128_32B", line_bytes: 128, chunk_bytes: 32 };

    /// The flagged layout for elements of `element_bits`.
    pub fn layout(self, major: Major, element_bits: i64) -> Result<AnyLayout> {
        let lines = 128 / self.chunk_bytes;
        let [bits, base, shift] = [self.line_bytes / self.chunk_bytes, self.chunk_bytes, lines]
            .map(|count| i64::from(count.ilog2()));
        let line_bits = 8 * self.line_bytes;
        let (along, across) = (Mode::fixed(line_bits, 1), Mode::fixed(lines, line_bits));
        let modes = if major == Major::K { [across, along] } else { [along, across] };
        let flag = Offset::Flag(PointerFlag { element_bits: 1, sparsity: None });
        let in_bits =
            AnyLayout::composed(Swizzle::new(bits, base, shift)?, flag, Layout::flat(modes));
        Ok(in_bits.upcast(element_bits)?)
    }

    /// The same with `sparsity` logical elements along K for each stored one: `Layout_*_SpAtom`.
    pub fn sparse_layout(
        self,
        major: Major,
        element_bits: i64,
        sparsity: i64,
    ) -> Result<AnyLayout> {
        let dense = self.layout(major, element_bits)?;
        let logical =
            blocked_product(&make_layout(&Shape::fixed(&[1, sparsity]))?, dense.domain()?)?;
        let swizzle = dense.as_swizzled().map_or(Swizzle::NONE, |(swizzle, ..)| swizzle);
        let flag = Offset::Flag(PointerFlag { element_bits, sparsity: Some(sparsity) });
        Ok(AnyLayout::composed(swizzle, flag, logical))
    }
}

/// CUTLASS's rules for choosing an atom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SmemSelector {
    /// `ss_smem_selector`, for an operand that wgmma reads itself.
    Descriptor,
    /// `rs_smem_selector`, for one that goes through registers.
    Registers,
    /// The same for a B that the kernel transposes in shared memory.
    Transposed,
    /// `sm100_smem_selector`.
    Sm100,
}

impl SmemSelector {
    /// The atom with the widest line that divides a block of `mn` by `k` elements.
    pub fn select(self, major: Major, element: &ElementType, mn: i64, k: i64) -> Result<AnyLayout> {
        let refuse = |dimension, size, step| AtomError::SelectorShape {
            selector: "the shared-memory selector",
            dimension,
            size,
            step,
        };
        let sizes = [("BLK_MN", mn), ("BLK_K", k)];
        if let Some(&(dimension, size)) = sizes.iter().find(|(_, size)| size % 8 != 0) {
            return Err(refuse(dimension, size, 8));
        }
        let bits = element.bits();
        let offered: &[SmemAtom] = match (self, major) {
            (SmemSelector::Transposed, Major::Mn) if bits % 32 == 0 => &SmemAtom::USUAL[1..2],
            (SmemSelector::Transposed, Major::Mn) if bits <= 8 => &SmemAtom::USUAL[3..],
            (SmemSelector::Registers, Major::Mn) if bits % 32 == 0 => &SmemAtom::USUAL[..2],
            (SmemSelector::Sm100, Major::Mn) if bits == 32 => &[SmemAtom::WIDE_CHUNKS],
            _ => &SmemAtom::USUAL,
        };
        let (dimension, size) = sizes[usize::from(major == Major::K)];
        let line = |atom: &SmemAtom| (8 * atom.line_bytes + bits - 1) / bits;
        match offered.iter().rfind(|atom| size % line(atom) == 0) {
            Some(atom) => atom.layout(major, bits),
            None => Err(refuse(dimension, size, line(&offered[0]))),
        }
    }
}

/// Repeats `atom` over `((M,K), m, k, rest...)`, a shape that an MMA has already partitioned.
pub(crate) fn tile_to_mma_shape(
    atom: &AnyLayout,
    shape: &Shape,
    order: &Order,
) -> Result<AnyLayout> {
    let block = shape.mode(0)?;
    let mut modes = Tree::pair(block.clone(), shape.take(1, 3)?).zip()?.modes().to_vec();
    modes.extend_from_slice(&shape.modes()[3..]);
    let (whole, tiler) = (Tree::Tuple(modes), Tiler::from_shape(&block.product_each()?));
    Ok(atom.lift(|atom| tiled_divide(&tile_to_shape(atom, &whole, order)?, &tiler))?)
}

//! The shared-memory layouts that wgmma, tcgen05 and TMA understand.

use crate::algebra::{
    AnyLayout, Cast, Layout, Mode, Offset, Order, PointerFlag, Shape, Swizzle, Tiler, Tree,
    blocked_product, make_layout, tile_to_shape, tiled_divide,
};
use crate::atoms::{AtomError, Major, Result, mode_size};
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

    pub fn line_bits(self) -> i64 {
        8 * self.line_bytes
    }

    /// After how many lines the pattern repeats.
    fn lines(self) -> i64 {
        128 / self.chunk_bytes
    }

    /// Of bytes.
    pub fn swizzle(self) -> Result<Swizzle> {
        let [bits, base, shift] =
            [self.line_bytes / self.chunk_bytes, self.chunk_bytes, self.lines()]
                .map(|count| i64::from(count.ilog2()));
        Ok(Swizzle::new(bits, base, shift)?)
    }

    /// The flagged layout for elements of `element_bits`.
    pub fn layout(self, major: Major, element_bits: i64) -> Result<AnyLayout> {
        let line_bits = self.line_bits();
        let (along, across) = (Mode::fixed(line_bits, 1), Mode::fixed(self.lines(), line_bits));
        let modes = if major == Major::K { [across, along] } else { [along, across] };
        let flag = Offset::Flag(PointerFlag { element_bits: 1, sparsity: None });
        let in_bits = AnyLayout::composed(self.swizzle()?, flag, Layout::flat(modes));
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

        let flag = Offset::Flag(PointerFlag { element_bits, sparsity: Some(sparsity) });
        Ok(AnyLayout::composed(self.swizzle()?, flag, logical))
    }
}

/// CUTLASS's rules for choosing an atom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SmemSelector {
    /// `ss_smem_selector`, for an operand that wgmma reads itself. Its last MN-major choice may
    /// go by the whole extent, where the others go by its first mode.
    Descriptor { by_whole_extent: bool },
    /// `rs_smem_selector`, for one that goes through registers.
    Registers,
    /// The same for a B that the kernel transposes in shared memory.
    Transposed,
    /// `sm100_smem_selector`.
    Sm100,
    /// `sm120_rr_smem_selector`.
    Sm120,
}

/// A block of `mn` by `k` logical elements.
pub(crate) struct SmemRequest {
    pub major: Major,
    /// As stored.
    pub element: ElementType,
    pub mn: Shape,
    pub k: Shape,
    pub sparsity: Option<i64>,
}

impl SmemSelector {
    /// The atom with the widest line that divides the block.
    pub fn select(self, request: &SmemRequest) -> Result<AnyLayout> {
        let selector = "the shared-memory selector";
        let refuse =
            |dimension, size, step| AtomError::SelectorShape { selector, dimension, size, step };
        let first = |extent: &Shape| extent.mode(0)?.size()?.require_static(selector);
        let sizes = [("BLK_MN", first(&request.mn)?), ("BLK_K", first(&request.k)?)];
        if let Some(&(dimension, size)) = sizes.iter().find(|(_, size)| size % 8 != 0) {
            return Err(refuse(dimension, size, 8));
        }
        let SmemRequest { major, sparsity, .. } = *request;
        let layout = |atom: SmemAtom| match sparsity {
            Some(sparsity) => atom.sparse_layout(major, request.element.bits(), sparsity),
            None => atom.layout(major, request.element.bits()),
        };
        let (axis, mut refusal) = (usize::from(major == Major::K), None);
        let (dimension, size) = sizes[axis];
        for atom in self.offered(request)?.into_iter().rev() {
            let by_whole = (self, major, atom.line_bytes)
                == (SmemSelector::Descriptor { by_whole_extent: true }, Major::Mn, 16);
            let size = if by_whole { request.mn.size()?.value() } else { size };
            let layout = layout(atom)?;
            let line = mode_size(layout.domain()?, axis)?.value();
            if size % line == 0 {
                return Ok(layout);
            }
            refusal = Some(refuse(dimension, size, line));
        }
        Err(refusal.expect("every selector offers an atom"))
    }

    /// From the last choice to the first.
    fn offered(self, request: &SmemRequest) -> Result<Vec<SmemAtom>> {
        let (bits, usual) = (request.element.bits(), &SmemAtom::USUAL);
        Ok(match (self, request.major) {
            (SmemSelector::Sm120, _) if bits > 8 => {
                let op = format!("SM120 shared-memory atom for {}", request.element);
                let requirement = "elements have 8 bits at most".into();
                return Err(AtomError::NoSuchVariant { op, requirement });
            }
            (SmemSelector::Transposed, Major::Mn) if bits % 32 == 0 => usual[1..2].to_vec(),
            (SmemSelector::Transposed, Major::Mn) if bits <= 8 => usual[3..].to_vec(),
            (SmemSelector::Registers, Major::Mn) if bits % 32 == 0 => usual[..2].to_vec(),
            (SmemSelector::Sm100, Major::Mn) if bits == 32 => {
                let others = if request.sparsity.is_some() { &usual[..] } else { &[] };
                [others, &[SmemAtom::WIDE_CHUNKS]].concat()
            }
            _ => usual.to_vec(),
        })
    }
}

/// Repeats `atom` over `((M,K), m, k, rest...)`, a shape that an MMA has already partitioned.
pub(crate) fn tile_to_mma_shape(
    atom: &AnyLayout,
    shape: &Shape,
    order: &Order,
) -> Result<AnyLayout> {
    let block = shape.mode(0)?;
    // ((M, m), (K, k), rest...), the tile that the atom fills
    let mut modes = Tree::pair(block.clone(), shape.take(1, 3)?).zip()?.modes().to_vec();
    modes.extend_from_slice(&shape.modes()[3..]);
    let (whole, tiler) = (Tree::Tuple(modes), Tiler::from_shape(&block.product_each()?));
    Ok(atom.lift(|atom| tiled_divide(&tile_to_shape(atom, &whole, order)?, &tiler))?)
}

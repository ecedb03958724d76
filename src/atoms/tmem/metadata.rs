//! Where a sparse `tcgen05.mma` keeps the metadata of its A: `FrgTypeE`.

use super::{TMEM_COLUMN_BITS, TMEM_COLUMNS, TMEM_LANE_BITS, TMEM_LANES, TmemError};
use crate::algebra::{Layout, Mode, Shape, make_layout, tiled_product};
use crate::atoms::{
    Allocation, Engine, MmaAtom, Operand, Pointer, Result, Tensor, TmemFragment, element,
};
use crate::hardware::{ElementType, ValueType};

impl TmemFragment {
    /// `UMMA::tmem_e_frg<of>`, where `of` is the type of A.
    pub fn of_metadata(of: ElementType) -> TmemFragment {
        TmemFragment { slot_bits: of.bits(), element: of, allocation: Allocation::Metadata }
    }

    /// For a static shape `((128, K), repeats...)`.
    pub(super) fn metadata(&self, shape: &Shape) -> Result<Tensor> {
        let k = 512 / self.slot_bits;
        let is_whole = [16, 32, 64, 128].contains(&k)
            && shape.mode(0)?.product_each()? == Shape::fixed(&[TMEM_LANES, k]);
        if !is_whole {
            let requirement = "metadata has 128 rows, and the K of one sparse instruction";
            return Err(TmemError::FragmentShape { shape: shape.to_string(), requirement }.into());
        }
        // With a short K, a lane holds half of K for two rows that are 8 apart.
        let block = match k {
            ..64 => {
                let rows =
                    [Mode::fixed(8, 1), Mode::fixed(2, TMEM_LANES * k / 2), Mode::fixed(8, 16)];
                let columns = [Mode::fixed(k / 2, TMEM_LANES), Mode::fixed(2, 8)];
                Layout::from_modes([Layout::flat(rows), Layout::flat(columns)])
            }
            _ => Layout::flat([Mode::fixed(TMEM_LANES, 1), Mode::fixed(k, TMEM_LANES)]),
        };
        // ((rows, K), repeats...) to `lane + 128 * logical element`, and from there to an offset.
        let places = tiled_product(&block, &make_layout(&shape.take(1, shape.rank())?)?.into())?;
        let held = ValueType::of_metadata(k);
        let logical = |bits: i64| bits / held.stored.bits() * held.sparsity;
        let offsets = Layout::flat([
            Mode::fixed(TMEM_LANES, logical(TMEM_LANE_BITS)),
            Mode::fixed(logical(TMEM_COLUMNS * TMEM_COLUMN_BITS), 1),
        ]);
        let start = Pointer::in_tmem(held.stored.clone(), 0);
        Tensor::new(Engine::over(held, &start)?, offsets.compose(&places)?.into())
    }
}

impl MmaAtom {
    /// `FrgTypeE`, if the metadata is in tensor memory.
    pub fn metadata_fragment(&self) -> Option<TmemFragment> {
        self.tmem_fragment(Operand::C).filter(|_| self.is_sparse())?;
        // A narrow A counts as bytes, unless it is packed.
        Some(TmemFragment::of_metadata(element(&format!("u{}", 512 / self.shape_mnk[2]))))
    }
}

//! Where `tcgen05.mma` keeps its accumulator, its A and its scale factors.
//!
//! The places are first numbered down the lanes, `lane + 128 * slot`, where a slot is the room of
//! one element. Repeating an instruction's block then fills idle lanes before further columns.

use super::{TMEM_COLUMN_BITS, TMEM_COLUMNS, TMEM_LANES, TmemError, WARP_LANES, lane_stride};
use crate::algebra::{Int, Layout, Mode, Shape, make_layout, tiled_product};
use crate::atoms::{Engine, MmaAtom, Operand, Pointer, Result, Storage, Tensor};
use crate::hardware::ElementType;

/// How an instruction's block lies over the 128 lanes when it has fewer rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Allocation {
    /// One thread block, whose 64 rows take 16 lanes of every 32. If `interleaved`, the next block
    /// takes the other 16.
    Single { interleaved: bool },
    /// A pair of thread blocks. N is cut into parts, which lie one below the other.
    Pair,
    /// The A of a pair, whose rows are repeated.
    Duplicated,
    /// `tcgen05.mma.ws`, which cuts N as a pair does.
    WeightStationary,
    /// Each 32 lanes hold all the factors, or if `halved` those of half the rows.
    ScaleFactors { halved: bool },
    /// Which elements a sparse A keeps. The fragment's element is then that of A.
    Metadata,
}

/// An MMA's `FrgTypeC` and its like: a rule from a shape to a tensor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TmemFragment {
    pub element: ElementType,
    /// The room of one element.
    pub slot_bits: i64,
    pub allocation: Allocation,
}

/// What a block-scaled MMA multiplies its inputs by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ScaleFactors {
    pub element: ElementType,
    /// The elements along K that share one factor: `SFVecSize`.
    pub vector: i64,
}

impl TmemFragment {
    /// `make_tensor<FrgType>(shape)`, for a shape `((rows, columns), repeats...)`.
    pub fn tensor(&self, shape: &Shape) -> Result<Tensor> {
        let refuse =
            |requirement| TmemError::FragmentShape { shape: shape.to_string(), requirement };
        shape.try_map(|extent| extent.require_static("a fragment in tensor memory"))?;
        if shape.leaves().iter().any(|extent| extent.value() < 1) {
            return Err(refuse("each extent must be at least 1").into());
        }
        if shape.rank() < 2 || shape.mode(0)?.rank() != 2 {
            return Err(refuse("it must be partitioned, as ((M,N), repeats...)").into());
        }
        if self.allocation == Allocation::Metadata {
            return self.metadata(shape);
        }
        if self.slot_bits < self.element.bits() {
            return Err(refuse("its storage is narrower than its elements").into());
        }
        let bits = (shape.size()? * Int::fixed(self.slot_bits))?.value();
        let is_scales = matches!(self.allocation, Allocation::ScaleFactors { .. });
        if !is_scales && bits > TMEM_LANES * TMEM_COLUMNS * TMEM_COLUMN_BITS {
            return Err(TmemError::Capacity { shape: shape.to_string(), bytes: bits / 8 }.into());
        }
        let size =
            |path: &[usize]| Ok::<_, crate::atoms::AtomError>(shape.get(path)?.size()?.value());
        let rows = size(&[0, 0])?;
        let block = match self.allocation {
            Allocation::ScaleFactors { .. }
                if shape.rank() < 3 || shape.get(&[0, 1])?.rank() != 2 =>
            {
                Err("scale factors have the shape ((rows, (vector, factors)), repeats, repeats...)")
            }
            Allocation::ScaleFactors { halved } => {
                scale_block(rows, size(&[0, 1, 0])?, size(&[0, 1, 1])?, halved)
            }
            _ => self.operand_block(rows, size(&[0, 1])?),
        };
        let mut repeats = make_layout(&shape.take(1, shape.rank())?)?;
        if rows == 64 && self.allocation == (Allocation::Single { interleaved: false }) {
            // Every second place for a block is the idle half of the lanes.
            repeats = repeats.scaled(Int::fixed(2))?;
        }
        // ((rows, columns), repeats...) to `lane + 128 * slot`, and from there to an offset.
        let places = tiled_product(&block.map_err(refuse)?, &repeats.into())?;
        let offsets = Layout::flat([
            Mode::fixed(TMEM_LANES, lane_stride(&self.element)),
            Mode::fixed(TMEM_COLUMNS * TMEM_COLUMN_BITS, self.slot_bits / self.element.bits()),
        ]);
        let start = Engine::Pointer(Pointer::in_tmem(self.element.clone(), 0));
        Tensor::new(start, offsets.compose(&places)?.into())
    }

    /// One instruction's (rows, columns), or what the sizes must be.
    fn operand_block(&self, rows: i64, columns: i64) -> std::result::Result<Layout, &'static str> {
        let along = |count| Layout::fixed(count, TMEM_LANES);
        let parts = TMEM_LANES / rows.max(1);
        let (down, across) = match (self.allocation, rows) {
            (Allocation::WeightStationary, _) if ![64, 128, 256].contains(&columns) => {
                return Err("N must be 64, 128 or 256");
            }
            (_, 128) | (Allocation::Duplicated, 64) => {
                (Layout::fixed(TMEM_LANES, 1), along(columns))
            }
            (Allocation::Single { .. }, 64) => {
                (Layout::flat([Mode::fixed(16, 1), Mode::fixed(4, WARP_LANES)]), along(columns))
            }
            (Allocation::Pair | Allocation::WeightStationary, 32 | 64) if columns >= parts => {
                let cut = [along(columns / parts), Layout::fixed(parts, rows)];
                (Layout::fixed(rows, 1), Layout::from_modes(cut))
            }
            (Allocation::Single { .. } | Allocation::Duplicated, _) => {
                return Err("a thread block has 64 or 128 rows");
            }
            _ => {
                return Err("a thread block has 32, 64 or 128 rows, and columns to fill its lanes");
            }
        };
        Ok(Layout::from_modes([down, across]))
    }
}

/// One instruction's ((rows, copies), (vector, factors)). A column holds a row's four factors.
fn scale_block(
    rows: i64,
    vector: i64,
    factors: i64,
    halved: bool,
) -> std::result::Result<Layout, &'static str> {
    let columns = rows / (WARP_LANES << i64::from(halved));
    if columns == 0 {
        return Err("it has too few rows for a warp's 32 lanes");
    }
    let held = Layout::flat([Mode::fixed(WARP_LANES, 1), Mode::fixed(columns, 4 * TMEM_LANES)]);
    let down = if halved {
        Layout::from_modes([held, Layout::fixed(2, 2 * WARP_LANES), Layout::fixed(2, WARP_LANES)])
    } else {
        Layout::from_modes([held, Layout::fixed(4, WARP_LANES)])
    };
    let across = Layout::flat([Mode::fixed(vector, 0), Mode::fixed(factors, TMEM_LANES)]);
    Ok(Layout::from_modes([down, across]))
}

impl MmaAtom {
    fn is_for_a_pair(&self) -> bool {
        self.threads.size().is_ok_and(|blocks| blocks.is(2))
    }

    /// `FrgTypeA` or `FrgTypeC`, if that operand is in tensor memory.
    pub fn tmem_fragment(&self, operand: Operand) -> Option<TmemFragment> {
        let in_tmem = |operand| self.operand(operand).storage == Storage::TensorMemory;
        let element = in_tmem(operand).then(|| self.operand(operand).element.clone())?;
        let allocation = match (self.is_for_a_pair(), operand) {
            (true, Operand::C) => Allocation::Pair,
            (true, _) => Allocation::Duplicated,
            // An A in tensor memory must lie in the same lanes as the sums.
            (false, _) => Allocation::Single { interleaved: !in_tmem(Operand::A) },
        };
        let slot_bits = if operand == Operand::C { TMEM_COLUMN_BITS } else { element.bits() };
        Some(TmemFragment { element, slot_bits, allocation })
    }

    /// `FrgTypeSFA` or `FrgTypeSFB`.
    pub fn scale_fragment(&self, operand: Operand) -> Option<TmemFragment> {
        let element = self.scale_factors.as_ref()?.element.clone();
        // With 64 rows a thread block, each half of N has its own half of the lanes.
        let halved = operand == Operand::B && self.is_for_a_pair() && self.shape_mnk[0] == 128;
        let allocation = Allocation::ScaleFactors { halved };
        Some(TmemFragment { slot_bits: element.bits(), element, allocation })
    }
}

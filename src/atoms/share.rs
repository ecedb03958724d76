//! How an MMA or a copy shares out a tile among threads.

use crate::algebra::{AnyLayout, Int, Layout, Origin, Shape, logical_divide, make_layout};
use crate::atoms::{
    AtomError, CopyInstruction, MmaAtom, Operand, Result, Side, Storage, TiledCopy, TiledMma,
};
use crate::hardware::{ElementType, WARP_LANES};

/// What a thread-value layout is the layout of.
#[derive(Clone, Debug)]
pub(crate) enum Share {
    Operand(Box<TiledMma>, Operand),
    Side(Box<TiledCopy>, Side),
}

impl Share {
    /// Nothing for a layout that is written out, or computed from others.
    pub fn of(layout: &AnyLayout) -> Option<&Share> {
        layout.1.get()
    }

    /// `layout`, in which [`Self::of`] finds this.
    pub fn carried_by(self, layout: Layout) -> AnyLayout {
        AnyLayout(AnyLayout::from(layout).0, Origin::new(self))
    }

    /// CuTe's `get_layoutC_TV` and its like.
    pub fn layout_tv(self) -> Result<AnyLayout> {
        let layout = match &self {
            Share::Operand(mma, operand) => mma.layout_tv(*operand)?,
            Share::Side(copy, side) => copy.layout_tv(*side)?,
        };
        Ok(self.carried_by(layout))
    }

    /// The size of each mode of its tile.
    pub fn extents(&self) -> Result<Vec<i64>> {
        let shape = match self {
            Share::Operand(mma, operand) => mma.tile_shape(*operand)?,
            Share::Side(copy, _) if copy.tiler.0.depth() == 0 => {
                logical_divide(&Layout::unit(), &copy.tiler)?.size().map(Shape::Leaf)?
            }
            // A tiler with strides leaves gaps, which dividing a single element brings in.
            Share::Side(copy, _) => {
                let element = make_layout(&Shape::fixed(&vec![1; copy.tiler.0.rank()]))?;
                logical_divide(&element, &copy.tiler)?.shape().product_each()?
            }
        };
        Ok(shape.leaves().into_iter().copied().map(Int::value).collect())
    }

    /// From (thread, value) to the offset in `tile`, with the values in the order of a partition.
    pub fn over(&self, tile: &Layout) -> Result<Layout> {
        match self {
            Share::Operand(mma, operand) => mma.layout_tv_over(*operand, tile),
            Share::Side(copy, side) => {
                let fragments = copy.thread_fragments(*side, &tile.clone().into())?;
                Ok(Layout(fragments.domain()?.0.group(1, 3)?))
            }
        }
    }

    /// The MMA whose operand this is, or is loaded for.
    pub fn operand(&self) -> Option<(&TiledMma, Operand)> {
        match self {
            Share::Operand(mma, operand) => Some((mma, *operand)),
            Share::Side(copy, _) => copy.made_for.operand.as_deref().map(|(mma, it)| (mma, *it)),
        }
    }

    pub fn warp_lanes(&self) -> i64 {
        self.operand().map_or(WARP_LANES as i64, |(mma, _)| mma.atom.warp_lanes())
    }

    pub fn element(&self) -> ElementType {
        match self {
            Share::Operand(mma, operand) => mma.atom.operand(*operand).element.clone(),
            Share::Side(copy, _) => copy.atom.value_type.stored.clone(),
        }
    }

    /// Refuses unless each (thread, value) is one whole element in that thread's registers.
    pub fn require_registers(&self) -> Result<()> {
        let why = match self {
            Share::Operand(mma, operand) => {
                mma.atom.require_stated()?;
                let storage = mma.atom.operand(*operand).storage;
                if storage != Storage::Registers {
                    format!("the MMA takes it {}, not from registers", storage.phrase())
                } else if *operand == Operand::A && mma.atom.is_sparse() {
                    "half of its elements are not stored".into()
                } else if *operand == Operand::C && !mma.threads.get(&[3])?.size()?.is(1) {
                    "the atoms along K each hold a partial sum".into()
                } else if mma.threads.cosize()?.value() != mma.threads.size()?.value() {
                    "some of the warp's lanes take no part in the MMA".into()
                } else {
                    return Ok(());
                }
            }
            Share::Side(copy, side) => {
                copy.atom.require_element("a conversion")?;
                TiledCopy::new(copy.atom.clone(), copy.thread_values.clone(), copy.tiler.clone())?;
                if copy.atom.op.has_registers_on(*side) {
                    return Ok(());
                }
                "it is in memory".into()
            }
        };
        Err(AtomError::NotConvertible { what: self.name(), why })
    }

    pub fn name(&self) -> String {
        match self {
            Share::Operand(mma, operand) => format!("{operand} of {}", mma.atom.name),
            Share::Side(copy, side) => format!("the {side} of {}", copy.atom.op),
        }
    }
}

impl MmaAtom {
    /// `ALayout`, `BLayout` or `CLayout`.
    pub fn layout_tv(&self, operand: Operand) -> Result<AnyLayout> {
        let share = Share::Operand(Box::new(TiledMma::single(self.clone())?), operand);
        Ok(share.carried_by(self.operand(operand).values.clone()))
    }
}

impl TiledCopy {
    /// `TiledLayout_TV`.
    pub fn reference_tv(&self) -> AnyLayout {
        let share = Share::Side(Box::new(self.clone()), self.atom.op.reference);
        share.carried_by(self.thread_values.clone())
    }
}

impl super::CopyOp {
    pub fn has_registers_on(&self, side: Side) -> bool {
        use CopyInstruction::*;
        match self.instruction {
            Plain { .. } | AutoVectorizing { .. } | RegisterOnly => true,
            Matrix { memory, .. } | ByteMatrix { memory, .. } | Global256 { memory } => {
                side != memory
            }
            Tmem(copy) => matches!(copy, super::TmemCopy::Transfer(_)) && side != copy.memory(),
            Unstated { plain_bits } => plain_bits.is_some() || side == self.reference,
            CpAsync { .. } | Tma(_) => false,
        }
    }
}

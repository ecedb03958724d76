//! Tiling a copy over a tensor in tensor memory, and checking one thread's part of it.

use super::{TMEM_LANES, TmemError, TmemTransfer, Utccp, WARP_LANES, lane_stride};
use crate::algebra::{Cast, Layout, Mode, coalesce, trace};
use crate::atoms::{
    AtomError, CopyAtom, CopyInstruction, CopyOp, Engine, Result, Side, Space, Tensor, TiledCopy,
};

/// An instruction that reads or writes tensor memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TmemCopy {
    Transfer(TmemTransfer),
    FromShared(Utccp),
}

impl TmemCopy {
    pub fn all() -> impl Iterator<Item = TmemCopy> {
        TmemTransfer::all().map(TmemCopy::Transfer).chain(Utccp::all().map(TmemCopy::FromShared))
    }

    pub fn named(name: &str) -> Option<TmemCopy> {
        name.starts_with("SM100_").then(|| TmemCopy::all().find(|copy| copy.name() == name))?
    }

    fn name(self) -> String {
        match self {
            TmemCopy::Transfer(transfer) => transfer.name(),
            TmemCopy::FromShared(utccp) => utccp.name(),
        }
    }

    pub fn op(self) -> CopyOp {
        match self {
            TmemCopy::Transfer(transfer) => transfer.op(),
            TmemCopy::FromShared(utccp) => utccp.op(),
        }
    }

    /// The side that is tensor memory.
    pub fn memory(self) -> Side {
        match self {
            TmemCopy::Transfer(transfer) => transfer.memory,
            TmemCopy::FromShared(_) => Side::Destination,
        }
    }

    /// `ValID`: from a bit of the data to its offset in tensor memory.
    pub fn cells(self) -> Layout {
        match self {
            TmemCopy::Transfer(transfer) => transfer.cells(),
            TmemCopy::FromShared(utccp) => utccp.cells(),
        }
    }

    fn cells_of(self, element_bits: i64) -> Result<Layout> {
        Ok(coalesce(&self.cells().upcast(element_bits)?)?)
    }

    /// Checks the memory of one instruction's operand on `side`, and in tensor memory its cells.
    pub(in crate::atoms) fn check_operand(self, side: Side, values: &Tensor) -> Result<()> {
        let refuse = |wanted| {
            let (op, pointer) = (self.name(), values.engine.to_string());
            Err(TmemError::WrongPartner { op, wanted, pointer }.into())
        };
        match (self, &values.engine) {
            (TmemCopy::Transfer(_), _) if side == self.memory() => {
                let bits = values.require_tmem("this copy")?.element.bits();
                let found = coalesce(values.layout.require_plain("a copy in tensor memory")?)?;
                let wanted = self.cells_of(bits)?;
                if found == wanted {
                    return Ok(());
                }
                let (wanted, found) = (wanted.to_string(), found.to_string());
                Err(TmemError::WrongCells { op: self.name(), wanted, found }.into())
            }
            _ if side == self.memory() => values.require_tmem("this copy").map(drop),
            (TmemCopy::FromShared(_), Engine::Descriptor(..)) => Ok(()),
            (TmemCopy::FromShared(_), _) => refuse("descriptors from get_utccp_smem_desc_tensor"),
            (_, Engine::Pointer(it)) if matches!(it.space, Space::Generic | Space::Register) => {
                Ok(())
            }
            _ => refuse("registers on its other side"),
        }
    }
}

impl CopyOp {
    pub fn as_tmem(&self) -> Option<TmemCopy> {
        match self.instruction {
            CopyInstruction::Tmem(copy) => Some(copy),
            _ => None,
        }
    }
}

impl TiledCopy {
    /// `make_tmem_copy`: four warps, each on its own 32 lanes.
    pub fn for_tmem(atom: CopyAtom, tensor: &Tensor) -> Result<TiledCopy> {
        let copy = atom.op.as_tmem();
        TiledCopy::by_warps(atom, tensor).map_err(|mut error| {
            if let AtomError::Tmem(TmemError::Outside { fitting, .. }) = &mut error
                && let Some(TmemCopy::Transfer(given)) = copy
            {
                *fitting = trace::unrecorded(|| nearest_fit(given, tensor)).map(TmemTransfer::name);
            }
            error
        })
    }

    fn by_warps(atom: CopyAtom, tensor: &Tensor) -> Result<TiledCopy> {
        let next_warp = WARP_LANES * lane_stride(&tensor.require_tmem("make_tmem_copy")?.element);
        // (thread in a warp, warp): a warp's threads all name one address.
        let threads = [Mode::fixed(32, 0), Mode::fixed(TMEM_LANES / WARP_LANES, next_warp)];
        TiledCopy::over_cells(atom, Layout::flat(threads), tensor)
    }

    /// `make_utccp_copy`: one instruction, which its thread blocks share.
    pub fn for_utccp(atom: CopyAtom, tensor: &Tensor) -> Result<TiledCopy> {
        tensor.require_tmem("make_utccp_copy")?;
        let blocks = Layout::fixed(atom.op.threads().size()?.value(), 0);
        TiledCopy::over_cells(atom, blocks, tensor)
    }

    /// `threads` gives the address at which each thread's instruction starts.
    fn over_cells(atom: CopyAtom, threads: Layout, tensor: &Tensor) -> Result<TiledCopy> {
        let (op, bits) = (atom.op.to_string(), tensor.require_element("a copy")?.bits());
        let Some(copy) = atom.op.as_tmem() else {
            return Err(TmemError::WrongOperation { op, wanted: "copy of tensor memory" }.into());
        };
        let own = atom.require_element("a copy in tensor memory")?.bits();
        if own != bits {
            return Err(TmemError::AtomWidth { atom: own, tensor: bits }.into());
        }
        let data = tensor.layout.require_plain("a copy in tensor memory")?;
        let wanted = Layout::from_modes([threads, copy.cells_of(bits)?]);
        let mut tiled = TiledCopy::cotiled(atom, &wanted, data).map_err(|error| match error {
            AtomError::NotCotiled { data, .. } => {
                TmemError::Outside { op, layout: data, fitting: None }.into()
            }
            other => other,
        })?;
        tiled.made_for.tensor = Some(Box::new(tensor.clone()));
        Ok(tiled)
    }
}

/// The transfer most like `given` that stays inside the tensor.
fn nearest_fit(given: TmemTransfer, tensor: &Tensor) -> Option<TmemTransfer> {
    let mut others: Vec<_> = TmemTransfer::all().filter(|it| it.memory == given.memory).collect();
    others.sort_by_key(|other| {
        (other.shape != given.shape, other.repeats.ilog2().abs_diff(given.repeats.ilog2()))
    });
    let element = tensor.element()?;
    others.into_iter().find(|other| {
        CopyAtom::new(other.op(), element.clone())
            .and_then(|atom| TiledCopy::by_warps(atom, tensor))
            .is_ok()
    })
}

//! What one partition costs. Equal ones are judged once, since kernels and sweeps repeat them.

use std::sync::{Arc, Mutex, OnceLock};

use super::patterns;
use crate::analysis::{Access, AccessError, AccessedTile, Conflicts, GivenAccess, Issued, Tile};
use crate::atoms::{Side, Tensor};
use crate::hardware::Memory;
use crate::hardware::banks::Cost;
use crate::read::survey::Mover;
use crate::source::{Diagnostic, ErrorKind, Result};

/// How many verdicts are remembered, each with the offsets of its tile.
const MAX_KNOWN: usize = 256;

pub(super) struct Judged {
    pub access: Access,
    pub cost: Cost,
    pub worst: Option<Issued>,
    /// Whether it has conflicts that the compiler may remove.
    pub may_be_merged: bool,
    pub assumed_alignment: Option<i64>,
}

type Key = (Mover, Side, Tensor);

type Slot = Arc<OnceLock<Result<Arc<Judged>>>>;

/// The threads of a sweep share one.
#[derive(Default)]
pub(super) struct Judge {
    known: Mutex<Vec<(Key, Slot)>>,
}

impl Judge {
    /// `tensor` is as the kernel gives it to the partition.
    pub fn of(&self, mover: &Mover, side: Side, tensor: Tensor) -> Result<Arc<Judged>> {
        self.slot(mover, side, &tensor)
            .get_or_init(|| judged(mover, side, &tensor).map(Arc::new))
            .clone()
    }

    fn slot(&self, mover: &Mover, side: Side, tensor: &Tensor) -> Slot {
        let Ok(mut known) = self.known.lock() else { return Slot::default() };
        let is_same = |(key, _): &&(Key, _)| (key.1, &key.2, &key.0) == (side, tensor, mover);
        if let Some((_, verdict)) = known.iter().find(is_same) {
            return verdict.clone();
        } else if known.len() == MAX_KNOWN {
            known.clear();
        }
        let verdict = Slot::default();
        known.push(((mover.clone(), side, tensor.clone()), verdict.clone()));
        verdict
    }
}

fn judged(mover: &Mover, side: Side, tensor: &Tensor) -> Result<Judged> {
    let tile = Arc::new(Tile::of_tensor(patterns::tile_of(mover, tensor)?).map_err(|error| {
        // A tensor that is not analysed may well compile.
        Diagnostic::new(error.to_string())
    })?);
    let (pattern, side) = patterns::pattern_of(mover, side, tensor)?;
    let given = GivenAccess { name: "the partition".to_owned(), side, pattern, via: None };
    let access = given.on(&tile, Memory::Shared).map_err(|error| {
        use AccessError::{NoPartition, Scattered, VectorsOfChain};
        let is_refused =
            matches!(error, NoPartition { .. } | Scattered { .. } | VectorsOfChain { .. });
        let error = Diagnostic::from(error);
        if is_refused {
            Diagnostic::new(error.message()).of_kind(ErrorKind::Refused)
        } else {
            error
        }
    })?;
    if access.misfit().is_none() {
        patterns::require_fragment(mover, tensor)?;
    }
    let conflicts = Conflicts::of(&access);
    let accessed = AccessedTile { tile, accesses: vec![access.clone()] };
    Ok(Judged {
        may_be_merged: conflicts.cost.conflicts > 0 && patterns::may_be_merged(&access),
        access,
        cost: conflicts.cost,
        worst: conflicts.worst().cloned(),
        assumed_alignment: accessed.assumed_alignment(Memory::Shared),
    })
}

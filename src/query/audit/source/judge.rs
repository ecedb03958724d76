//! What one partition costs. Equal ones are judged once, since kernels and sweeps repeat them.

use std::rc::Rc;
use std::sync::Arc;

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

#[derive(Default)]
pub(super) struct Judge {
    known: Vec<(Key, Result<Rc<Judged>>)>,
}

impl Judge {
    /// `tensor` is as the kernel gives it to the partition.
    pub fn of(&mut self, mover: &Mover, side: Side, tensor: Tensor) -> Result<Rc<Judged>> {
        let is_same = |(key, _): &&(Key, _)| (key.1, &key.2, &key.0) == (side, &tensor, mover);
        if let Some((_, known)) = self.known.iter().find(is_same) {
            return known.clone();
        }
        let judged = judged(mover, side, &tensor).map(Rc::new);
        if self.known.len() == MAX_KNOWN {
            self.known.clear();
        }
        self.known.push(((mover.clone(), side, tensor), judged.clone()));
        judged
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

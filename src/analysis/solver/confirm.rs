//! Making a candidate into a real tile, and every access again on that.

use std::sync::Arc;

use thiserror::Error;

use super::{Candidate, Kind, Search, Solution};
use crate::algebra::Swizzle;
use crate::analysis::faults::FaultKind;
use crate::analysis::{Access, AccessedTile, BulkRequest, Conflicts, Misfit, Tile, engines};
use crate::hardware::{Arch, Memory, SwizzleMode};

/// Why a layout is not offered.
#[derive(Clone, Debug, Error)]
pub(crate) enum Rejection {
    #[error("{inability} it: {misfit}")]
    Misfit { inability: String, misfit: Misfit },
    #[error("TMA has its mode only from {0}")]
    TooNew(Arch),
    #[error("an access would not keep its width on it")]
    Width,
    #[error("no layout can be its view for {0}")]
    View(String),
    #[error("{0}")]
    TooLarge(String),
}

impl Search<'_> {
    /// In the form that the tile has, of elements or of bytes, or else in the other.
    pub(super) fn confirmed(&self, candidate: &Candidate) -> Result<Solution, Rejection> {
        let (Candidate { kind, swizzles, layout, .. }, given) = (candidate, &self.given.tile);
        let in_form = |is_on_pointer: bool| {
            let tile = given.relaid(swizzles, is_on_pointer, given.start(), layout.clone());
            self.judged(*kind, swizzles, tile.map_err(|_| Rejection::Width)?)
        };
        // The outer of one or two may go on the pointer, which is CuTe's only way to copy vectors
        // through two.
        if !matches!(swizzles.len(), 1 | 2) {
            return in_form(false);
        }
        // Only in the form of elements does a layout show its offset.
        let own =
            self.has_descriptors() || (given.pointer().swizzle.is_some() && given.start() == 0);
        in_form(own).or_else(|rejection| in_form(!own).map_err(|_| rejection))
    }

    /// Whether TMA or a tensor core uses the tile. CuTe makes theirs only from a swizzle of bytes.
    pub(super) fn has_descriptors(&self) -> bool {
        self.given.accesses.iter().any(|access| access.lanes().is_none())
    }

    /// Blackwell's own mode is offered only where something says that the card is one.
    pub(super) fn has_mode(&self, mode: SwizzleMode) -> bool {
        let AccessedTile { tile, accesses } = self.given;
        let known =
            accesses.iter().map(Access::oldest_arch).chain([self.conditions.arch, Arch::TMA]);
        tile.swizzle_mode() == Some(mode)
            || known.map(|it| it.sm).max() >= Some(mode.oldest_arch().sm)
    }

    pub(super) fn judged(
        &self,
        kind: Kind,
        swizzles: &[Swizzle],
        tile: Tile,
    ) -> Result<Solution, Rejection> {
        let accessed = kept(&self.given.accesses, tile)?;
        let (tile, faults) = (&accessed.tile, self.conditions.faults_of(&accessed, Memory::Shared));
        let fitted = self.conditions.exceeds(self.given.tile.bytes()).is_none();
        if let Some(fault) = faults.iter().find(|it| fitted && it.kind == FaultKind::SharedLimit) {
            return Err(Rejection::TooLarge(fault.message.clone()));
        }
        let is_bulk = |access: &&Access| access.boxes().is_some();
        if let Some(bulk) = accessed.accesses.iter().find(is_bulk)
            && !tile.swizzle_mode().is_some_and(|mode| self.has_mode(mode))
        {
            return Err(Rejection::TooNew(bulk.oldest_arch()));
        }
        let of_access = accessed.accesses.iter().find_map(Access::boxes).cloned();
        let boxes = of_access.or_else(|| tile.boxes(&BulkRequest::default()).ok());
        let conflicts: Vec<Conflicts> = accessed.accesses.iter().map(Conflicts::of).collect();
        let cosize = tile.domain().cosize().map_or(0, |cosize| cosize.value());
        Ok(Solution {
            kind,
            swizzles: swizzles.to_vec(),
            cost: conflicts.iter().map(|conflicts| conflicts.cost).sum(),
            conflicts,
            faults,
            bytes: tile.bytes().max((cosize * tile.element.bits() + 7) / 8),
            boxes: boxes.filter(|boxes| self.has_mode(boxes.map.mode)),
            spills: tile.offsets().iter().max() > tile.unswizzled().iter().max(),
            pages: None,
            pads_rows: false,
            accessed,
        })
    }
}

/// The accesses on another layout of their tile, if each has the same instruction there.
pub(crate) fn kept(accesses: &[Access], tile: Tile) -> Result<AccessedTile, Rejection> {
    let tile = Arc::new(tile);
    let again = |access: &Access| {
        let given = access.given.following(&tile).ok_or_else(|| Rejection::View(access.title()))?;
        let again = given.on(&tile, Memory::Shared).map_err(|_| Rejection::Width)?;
        if let Some(misfit) = again.misfit().cloned() {
            return Err(Rejection::Misfit { inability: engines::inability(&again.kind), misfit });
        }
        let instruction = |it: &Access| it.lanes().map(|lanes| lanes.instruction);
        if instruction(&again) == instruction(access) { Ok(again) } else { Err(Rejection::Width) }
    };
    Ok(AccessedTile { accesses: accesses.iter().map(again).collect::<Result<_, _>>()?, tile })
}

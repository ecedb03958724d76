//! Making a candidate into a real tile, and every access again on that.

use std::sync::Arc;

use thiserror::Error;

use super::{Candidate, Kind, Search, Solution};
use crate::algebra::Swizzle;
use crate::analysis::faults::FaultKind;
use crate::analysis::tma::Misfit;
use crate::analysis::{Access, AccessedTile, Conflicts, Tile};
use crate::hardware::Memory;

/// Why a layout is not offered.
#[derive(Clone, Debug, Error)]
pub(crate) enum Rejection {
    #[error("TMA cannot make it: {0}")]
    Tma(Misfit),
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
        let own = given.pointer().swizzle.is_some() && given.start() == 0;
        in_form(own).or_else(|rejection| in_form(!own).map_err(|_| rejection))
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
        let conflicts: Vec<Conflicts> = accessed.accesses.iter().map(Conflicts::of).collect();
        let cosize = tile.domain().cosize().map_or(0, |cosize| cosize.value());
        Ok(Solution {
            kind,
            swizzles: swizzles.to_vec(),
            cost: conflicts.iter().map(|conflicts| conflicts.cost).sum(),
            conflicts,
            faults,
            bytes: tile.bytes().max((cosize * tile.element.bits() + 7) / 8),
            tma: tile.tma_mode().ok(),
            spills: tile.offsets().iter().max() > tile.unswizzled().iter().max(),
            page_bytes: None,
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
        again.tma_mode().transpose().map_err(Rejection::Tma)?;
        let instruction = |it: &Access| it.lanes().map(|lanes| lanes.instruction);
        if instruction(&again) == instruction(access) { Ok(again) } else { Err(Rejection::Width) }
    };
    Ok(AccessedTile { accesses: accesses.iter().map(again).collect::<Result<_, _>>()?, tile })
}

//! Which instruction of a tile's accesses is drawn.

use crate::analysis::{Access, Issued, verdict};
use crate::source::{Diagnostic, Result};

/// What is left out falls on the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Turn {
    /// From 1.
    pub access: Option<u32>,
    pub warp: Option<u32>,
    /// Among the instructions of one warp.
    pub nth: Option<u32>,
    /// `render::chosen_phase` checks it, or finds the worst.
    pub phase: Option<u32>,
}

impl Turn {
    /// The instruction of `access` that is asked for, if one is. `owner` names it in errors.
    pub(super) fn issued(self, access: &Access, owner: &str) -> Result<Option<Issued>> {
        if self.warp.or(self.nth).is_none() && (self.phase.is_none() || access.lanes().is_some()) {
            return Ok(None);
        }
        let lanes = access.lanes().ok_or_else(|| {
            Diagnostic::new(format!("{owner} is {}'s, which has no warps", access.instruction()))
        })?;
        let [warp, nth] = [self.warp, self.nth].map(|given| i64::from(given.unwrap_or(0)));
        for (noun, number, count) in
            [("warp", warp, lanes.warps()), ("instruction", nth, lanes.steps)]
        {
            if number >= count {
                let count = verdict::count(count, noun);
                return Err(Diagnostic::new(format!(
                    "there is no {noun} {number}: {owner} has {count}, numbered from 0"
                )));
            }
        }
        Ok(Some(lanes.issued_at(&access.tile, warp, nth)))
    }

    /// The instruction that is asked for, after its access's place and a heading for its picture.
    /// `worst` holds each access's worst instruction, and how bad it is.
    pub(super) fn pick<Badness: Copy + Ord>(
        self,
        accesses: &[Access],
        worst: &[Option<(Badness, &Issued)>],
    ) -> Result<Option<(usize, String, Issued)>> {
        let badness = |at: &usize| worst[*at].map(|(badness, _)| badness);
        let asked = self.access.map(|number| number as usize - 1);
        let Some(at) = asked.or((0..worst.len()).rev().max_by_key(badness)) else {
            return Ok(None);
        };
        let Some(access) = accesses.get(at) else {
            let message =
                format!("there is no --access {}: they count from 1 to {}", at + 1, worst.len());
            return Err(Diagnostic::new(message));
        };
        let owner = format!("access {}", at + 1);
        let issued =
            self.issued(access, &owner)?.or_else(|| worst[at].map(|(_, issued)| issued.clone()));
        Ok(issued.map(|issued| {
            (at, format!("{owner}, warp {}, instruction {}", issued.warp, issued.step), issued)
        }))
    }
}

//! What is known about the instruction and the lane that the explorer looks at.

use foldhash::HashMap;

use super::TileTraffic;
use crate::analysis::indexed::Focus;
use crate::analysis::verdict;
use crate::hardware::banks::{bank_of, phase_cost};
use crate::render::{Cell, Scene, heatmap, lane_cells};

pub(crate) struct Focused {
    pub heatmap: Scene,
    /// The lane's, or 0 if it is inactive.
    pub bank: usize,
    /// Where the instruction comes in its access, and what it costs.
    pub position: String,
    /// What the lane meets in its phase.
    pub lane: String,
}

impl TileTraffic {
    /// An access's instruction and verdict, as in `ldmatrix.x4: conflict-free`. Nothing for TMA.
    pub fn judged(&self, access: usize) -> Option<String> {
        let instruction = self.indexed.lanes(access)?.instruction;
        Some(format!("{instruction}: {}", verdict::ways(self.report.accesses[access].cost)))
    }

    /// What the instruction addresses, with the lane's phase lit: by the tile's indices, also where
    /// the access has a view. The scene has its legend and notes.
    pub fn footprint(&self, focus: Focus) -> Option<(HashMap<i64, Cell>, Scene)> {
        let (access, issued) = (self.indexed.access(focus.access), self.indexed.issued(focus)?);
        let together = issued.lanes.phase_of(focus.lane);
        let phase = together.start / together.len().max(1);
        let (cells, words) = lane_cells(access, &issued, Some(phase as u32)).ok()?;
        let in_tile = |(index, cell)| Some((self.indexed.found(focus.access, index)?, cell));
        Some((cells.into_iter().filter_map(in_tile).collect(), words))
    }

    /// Nothing for TMA, which has no lanes.
    pub fn focused(&self, focus: Focus) -> Option<Focused> {
        let (access, issued) = (self.indexed.access(focus.access), self.indexed.issued(focus)?);
        let (lanes, cost, lane) = (access.lanes()?, issued.lanes.cost(), focus.lane);
        let position = format!(
            "warp {} of {}, instruction {} of {}: {}, ideal {}",
            issued.warp,
            lanes.warps(),
            issued.step,
            lanes.steps,
            verdict::count(cost.wavefronts, "wavefront"),
            cost.ideal_wavefronts()
        );
        let together = issued.lanes.phase_of(lane);
        let ways = verdict::ways(phase_cost(
            issued.lanes.addresses[together.clone()].iter().flatten().copied(),
        ));
        let (number, last) =
            (together.start / together.len().max(1), together.end.saturating_sub(1));
        let phase = format!("phase {number} (lanes {}-{last}): {ways}", together.start);
        let bank = issued.lanes.addresses[lane].map_or(0, bank_of);
        let lane = match self.indexed.addressed(focus) {
            Some(index) => format!(
                "{phase}; lane {lane}: cell {}, bank {bank}",
                self.indexed.accessed.tile.cell(index)
            ),
            None if issued.indices[lane].is_some() => {
                format!("{phase}; lane {lane} is outside the tile")
            }
            None => format!("{phase}; lane {lane} is inactive"),
        };
        Some(Focused { heatmap: heatmap(&issued.lanes), bank, position, lane })
    }
}

//! The bank conflicts of a whole access: every instruction of every warp.

use foldhash::HashMap;

use super::{Access, Issued, Tile};
use crate::hardware::banks::{BANKS, Cost, WORD_BYTES, bank_of};
use crate::hardware::sectors::SECTOR_BYTES;
use crate::hardware::{Operation, WARP_LANES, WarpInstruction};

/// Instructions in which the same lanes share banks and words, wherever those lie.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub first: Issued,
    pub count: i64,
    /// Of each one.
    pub cost: Cost,
}

/// The 32-byte sectors that `cp.async.cg` asks of L2.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Fetches {
    pub sectors: i64,
    /// The distinct sectors of the source.
    pub ideal_sectors: i64,
}

impl Fetches {
    /// One sector is fetched for each distinct pair of a source and a destination sector.
    pub fn of(lanes: &WarpInstruction, source_sector: impl Fn(usize) -> i64) -> Option<Fetches> {
        if lanes.instruction.operation != (Operation::CpAsync { bypasses_l1: true }) {
            return None;
        }
        let pair =
            |(lane, address): (usize, i64)| (source_sector(lane), address.div_euclid(SECTOR_BYTES));
        let mut pairs: Vec<_> = lanes.active().map(pair).collect();
        pairs.sort_unstable();
        pairs.dedup();
        let sources = pairs.chunk_by(|left, right| left.0 == right.0).count();
        Some(Fetches { sectors: pairs.len() as i64, ideal_sectors: sources as i64 })
    }
}

/// Nothing for the copy engine, which has no lanes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Conflicts {
    pub cost: Cost,
    /// Those with the worst phase first, and of those the costliest.
    pub groups: Vec<Group>,
    /// For `cp.async.cg`, from a source that is contiguous along the tile's contiguous mode.
    pub fetches: Option<Fetches>,
}

impl Conflicts {
    pub fn of(access: &Access) -> Conflicts {
        let (Some(lanes), tile) = (access.lanes(), &access.tile) else {
            return Conflicts::default();
        };
        let (mut groups, mut known) = (Vec::new(), HashMap::default());
        let (mut fetches, source_sector) = (None::<Fetches>, source_sectors(tile));
        for issued in lanes.issued(tile) {
            let source = |lane: usize| issued.indices[lane].map_or(0, &source_sector);
            if let Some(more) = Fetches::of(&issued.lanes, source) {
                let total = fetches.get_or_insert_default();
                total.sectors += more.sectors;
                total.ideal_sectors += more.ideal_sectors;
            }
            let group = *known.entry(sharing(&issued.lanes)).or_insert_with(|| {
                groups.push(Group { cost: issued.lanes.cost(), first: issued, count: 0 });
                groups.len() - 1
            });
            groups[group].count += 1;
        }
        groups.sort_by_key(|Group { cost, .. }| {
            (-cost.worst_ways, -cost.conflicts, -cost.wavefronts)
        });
        let cost = groups.iter().map(|group| group.cost.times(group.count)).sum();
        Conflicts { cost, groups, fetches }
    }

    /// The first instruction of the first group.
    pub fn worst(&self) -> Option<&Issued> {
        self.groups.first().map(|group| &group.first)
    }
}

/// Names the sector of each index, in a source whose lines along the contiguous mode are aligned.
fn source_sectors(tile: &Tile) -> impl Fn(i64) -> i64 {
    let mode = tile.contiguous_run().mode;
    let (step, extent) = (tile.size_before(mode), tile.extents.get(mode).copied().unwrap_or(1));
    let per_sector = (8 * SECTOR_BYTES / tile.element.bits()).max(1);
    move |index| index - index / step % extent % per_sector * step
}

/// For each active lane, the first lanes of its phase with the same bank and with the same word.
/// The cost depends on nothing else.
fn sharing(lanes: &WarpInstruction) -> (bool, [Option<(u8, u8)>; WARP_LANES]) {
    let mut firsts = [None; WARP_LANES];
    let word = |lane: usize| lanes.addresses[lane].map(|address| address.div_euclid(WORD_BYTES));
    for phase in lanes.phase_lanes() {
        let mut first_in_bank = [None; BANKS];
        for lane in phase {
            let Some(address) = lanes.addresses[lane] else { continue };
            let in_bank = *first_in_bank[bank_of(address)].get_or_insert(lane);
            let in_word = (in_bank..lane).find(|&other| word(other) == word(lane)).unwrap_or(lane);
            firsts[lane] = Some((in_bank as u8, in_word as u8));
        }
    }
    (lanes.is_paired(), firsts)
}

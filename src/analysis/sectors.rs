//! Coalescing in global memory: the sectors and lines of a whole access.

use std::collections::BTreeMap;

use super::{Access, Issued};
use crate::hardware::sectors::Traffic;

#[derive(Clone, Debug)]
pub(crate) struct Coalescing {
    pub total: Traffic,
    /// The first of the instructions that waste the most sectors.
    pub worst: Option<Issued>,
    /// How many instructions touch each number of sectors, with each ideal. One whose lanes
    /// are all off is not counted.
    pub instructions: BTreeMap<(i64, i64), i64>,
}

impl Coalescing {
    pub fn of(access: &Access) -> Coalescing {
        let (mut total, mut worst, mut most_wasted) = (Traffic::default(), None, -1);
        let mut instructions = BTreeMap::new();
        for issued in access.lanes().into_iter().flat_map(|lanes| lanes.issued(&access.tile)) {
            let traffic = Traffic::of(&issued.lanes);
            total = total + traffic;
            if traffic.sectors > 0 {
                *instructions.entry((traffic.sectors, traffic.ideal_sectors)).or_default() += 1;
            }
            if traffic.excess_sectors() > most_wasted {
                (worst, most_wasted) = (Some(issued), traffic.excess_sectors());
            }
        }
        Coalescing { total, worst, instructions }
    }
}

//! Coalescing in global memory: the sectors and lines of a whole access.

use super::{Access, Issued};
use crate::hardware::sectors::Traffic;

#[derive(Clone, Debug)]
pub(crate) struct Coalescing {
    pub total: Traffic,
    /// The first of the instructions that waste the most sectors.
    pub worst: Option<Issued>,
}

impl Coalescing {
    pub fn of(access: &Access) -> Coalescing {
        let (mut total, mut worst, mut most_wasted) = (Traffic::default(), None, -1);
        for issued in access.lanes().into_iter().flat_map(|lanes| lanes.issued(&access.tile)) {
            let traffic = Traffic::of(&issued.lanes);
            total = total + traffic;
            if traffic.excess_sectors() > most_wasted {
                (worst, most_wasted) = (Some(issued), traffic.excess_sectors());
            }
        }
        Coalescing { total, worst }
    }
}

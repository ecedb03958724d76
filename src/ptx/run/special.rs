//! Where a warp is in its launch, as the special registers tell it.

use crate::hardware::WARP_LANES;
use crate::ptx::Extents;
use crate::ptx::module::Special;
use crate::ptx::origin::Origin;
use crate::ptx::value::{Lanes, Value, identity};

#[derive(Clone, Copy)]
pub(in crate::ptx) struct Position {
    pub block: Extents,
    pub warp: u32,
    pub grid: Option<Extents>,
    /// Nothing stands for any block of the grid.
    pub block_index: Option<Extents>,
    pub cluster: Option<Extents>,
}

impl Position {
    pub(super) fn lanes(&self) -> Lanes {
        let later = self.block.iter().product::<u32>() - self.warp * WARP_LANES as u32;
        Lanes::MAX >> (WARP_LANES as u32).saturating_sub(later)
    }

    /// `name` is a new one, for what changes between reads.
    pub(super) fn read(&self, special: Special, name: u64) -> Value {
        let Position { block, warp, grid, block_index, cluster } = *self;
        let by_lane = |of: &dyn Fn(u32) -> u32| {
            Value::by_lane(64, Lanes::MAX, |lane| Some(of(lane as u32).into()))
        };
        let in_cluster = |axis: usize| match cluster?[axis] {
            1 => Some(0),
            extent => Some(block_index?[axis] % extent),
        };
        let number = match special {
            Special::Thread(axis) => {
                let below: u32 = block[..axis].iter().product();
                return by_lane(&|lane| (warp * WARP_LANES as u32 + lane) / below % block[axis]);
            }
            Special::Lane => return by_lane(&|lane| lane),
            Special::LaneMask(parts) => {
                return by_lane(&|lane| {
                    let masks = [(1 << lane) - 1, 1 << lane, u32::MAX << lane << 1];
                    masks.into_iter().zip(parts).filter(|it| it.1).map(|it| it.0).sum()
                });
            }
            Special::OfWarp => return Value::common(64, name, Origin::DATA),
            Special::BlockExtent(axis) => Some(block[axis]),
            Special::Block(axis) => block_index.map(|index| index[axis]),
            Special::GridExtent(axis) => grid.map(|grid| grid[axis]),
            Special::BlockInCluster(axis) => in_cluster(axis),
            Special::ClusterExtent(axis) => cluster.map(|cluster| cluster[axis]),
            Special::Cluster(axis) => block_index.zip(cluster).map(|(at, of)| at[axis] / of[axis]),
            Special::Clusters(axis) => grid.zip(cluster).map(|(all, of)| all[axis] / of[axis]),
            Special::RankInCluster => (0..3)
                .rev()
                .try_fold(0, |rank, axis| Some(rank * cluster?[axis] + in_cluster(axis)?)),
            Special::BlocksInCluster => cluster.map(|cluster| cluster.iter().product()),
        };
        let origin = match (grid, block_index) {
            (None, _) => Origin::GRID,
            (_, None) => Origin::LIMIT,
            _ => Origin::CLUSTER,
        };
        let unknown = || Value::common(64, identity(special), origin);
        number.map_or_else(unknown, |number| Value::constant(64, number.into()))
    }
}

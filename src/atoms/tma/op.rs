//! The operations of the copy engine that go through a tiled descriptor.

use std::sync::Arc;

use super::Tma;
use crate::algebra::{Layout, Mode, Tree};
use crate::atoms::{CopyInstruction, CopyOp, OpName, Port, Side};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TmaOp {
    name: &'static str,
    /// The side that is shared memory.
    pub shared: Side,
    pub is_multicast: bool,
    /// 2 where a pair of blocks issues it.
    pub blocks: i64,
    adds: bool,
    /// What the Python DSL's type tells of a descriptor.
    pub printed_box: Option<PrintedBox>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PrintedBox {
    pub row_bits: i64,
    pub rows: i64,
}

impl TmaOp {
    pub const LOAD: TmaOp = TmaOp::load(false, 1);
    pub const STORE: TmaOp = TmaOp { name: "SM90_TMA_STORE", shared: Side::Source, ..TmaOp::LOAD };
    pub const REDUCE_ADD: TmaOp = TmaOp { name: "SM90_TMA_REDUCE_ADD", adds: true, ..TmaOp::STORE };
    pub const ALL: [TmaOp; 6] = [
        TmaOp::LOAD,
        TmaOp::load(true, 1),
        TmaOp::load(false, 2),
        TmaOp::load(true, 2),
        TmaOp::STORE,
        TmaOp::REDUCE_ADD,
    ];

    pub const fn load(is_multicast: bool, blocks: i64) -> TmaOp {
        let name = match (blocks, is_multicast) {
            (1, false) => "SM90_TMA_LOAD",
            (1, true) => "SM90_TMA_LOAD_MULTICAST",
            (_, false) => "SM100_TMA_2SM_LOAD",
            (_, true) => "SM100_TMA_2SM_LOAD_MULTICAST",
        };
        TmaOp {
            name,
            shared: Side::Destination,
            is_multicast,
            blocks,
            adds: false,
            printed_box: None,
        }
    }

    fn ptx(self) -> String {
        let operation = match self.shared {
            Side::Destination => "cp.async.bulk.tensor.shared::cluster.global",
            Side::Source if self.adds => "cp.reduce.async.bulk.tensor.global.shared::cta.add",
            Side::Source => "cp.async.bulk.tensor.global.shared::cta",
        };
        let multicast = if self.is_multicast { ".multicast::cluster" } else { "" };
        format!("{operation}{multicast}{}", if self.blocks == 2 { ".cta_group::2" } else { "" })
    }

    /// The operation as it is named, before a descriptor gives it a size.
    pub fn bare(self) -> CopyOp {
        self.moving(1, None)
    }

    /// `Copy_Traits<op, bits, descriptor>`: each block moves `bits`.
    pub fn moving(self, bits: i64, tma: Option<Arc<Tma>>) -> CopyOp {
        let blocks = Mode::fixed(self.blocks, if self.blocks == 1 { 0 } else { bits });
        let all = Layout(Tree::flat([blocks, Mode::fixed(bits, 1)]));
        let port = Port { bits: all, unit_bits: bits };
        CopyOp {
            name: OpName::new(self.name, &[]),
            instruction: CopyInstruction::Tma(self),
            ptx: self.ptx(),
            architecture: if self.blocks == 2 { "sm_100a" } else { "sm_90" },
            source: port.clone(),
            destination: port,
            reference: Side::Source,
            tma,
        }
    }
}

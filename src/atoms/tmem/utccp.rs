//! `tcgen05.cp`, which copies from shared memory to tensor memory and can repeat rows over lanes.

use super::{TMEM_LANE_BITS, TMEM_LANES, TmemCopy};
use crate::algebra::{Layout, Mode};
use crate::atoms::{CopyInstruction, CopyOp, OpName, Port, Side, thread_values};

#[derive(Debug, PartialEq, Eq)]
struct Form {
    /// As in `SM100_UTCCP_4x32dp128bit_1cta`.
    name: &'static str,
    ptx: &'static str,
    /// The rows that go to adjacent lanes, and their width.
    rows: i64,
    row_bits: i64,
    /// How many lanes further a second group of rows lands.
    second_group: Option<i64>,
    /// How many times each row is written, and how many lanes apart.
    copies: Option<(i64, i64)>,
    /// It moves one row in so many.
    row_step: i64,
}

const fn form(name: &'static str, ptx: &'static str, rows: i64, row_bits: i64) -> Form {
    Form { name, ptx, rows, row_bits, second_group: None, copies: None, row_step: 1 }
}

static FORMS: [Form; 6] = [
    form("128dp256bit", "128x256b", 128, 256),
    form("128dp128bit", "128x128b", 128, 128),
    Form { row_step: 32, ..form("4dp256bit", "4x256b", 128, 256) },
    Form { copies: Some((4, 32)), ..form("4x32dp128bit", "32x128b.warpx4", 32, 128) },
    Form { copies: Some((2, 64)), ..form("2x64dp128bitlw0213", "64x128b.warpx2::02_13", 64, 128) },
    Form {
        second_group: Some(64),
        copies: Some((2, 32)),
        ..form("2x64dp128bitlw0123", "64x128b.warpx2::01_23", 32, 128)
    },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Utccp {
    form: &'static Form,
    /// The thread blocks that share it, which are its "threads".
    blocks: i64,
}

impl Utccp {
    pub fn all() -> impl Iterator<Item = Utccp> {
        FORMS.iter().flat_map(|form| [1, 2].map(|blocks| Utccp { form, blocks }))
    }

    pub(super) fn name(self) -> String {
        format!("SM100_UTCCP_{}_{}cta", self.form.name, self.blocks)
    }

    /// `ValID`. The data is numbered (row, bit, group, copy).
    pub(super) fn cells(self) -> Layout {
        let Form { rows, row_bits, second_group, copies, .. } = *self.form;
        let further = second_group.map(|lanes| (2, lanes)).into_iter().chain(copies);
        let further = further.map(|(count, lanes)| Mode::fixed(count, lanes * TMEM_LANE_BITS));
        let block = [Mode::fixed(rows, TMEM_LANE_BITS), Mode::fixed(row_bits, 1)];
        Layout::flat(block.into_iter().chain(further))
    }

    pub fn op(self) -> CopyOp {
        let Form { rows, row_bits, second_group, copies, row_step, .. } = *self.form;
        let written = match row_step {
            1 => vec![(TMEM_LANES * row_bits, 1)],
            _ => vec![(rows / row_step, row_step), (row_bits, rows)],
        };
        let read = copies.map_or_else(
            || written.clone(),
            |(count, _)| {
                let group = second_group.map(|_| (2, rows * row_bits));
                [(rows, 1), (row_bits, rows)].into_iter().chain(group).chain([(count, 0)]).collect()
            },
        );
        let port =
            |bits: &[_]| Port { bits: thread_values(&[(self.blocks, 0)], bits), unit_bits: 32 };
        CopyOp {
            name: OpName::new(&self.name(), &[]),
            instruction: CopyInstruction::Tmem(TmemCopy::FromShared(self)),
            ptx: format!("tcgen05.cp.cta_group::{}.{}", self.blocks, self.form.ptx),
            architecture: "sm_100a",
            source: port(&read),
            destination: port(&written),
            reference: Side::Destination,
        }
    }
}

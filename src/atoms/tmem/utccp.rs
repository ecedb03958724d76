//! `tcgen05.cp`, which copies from shared memory to tensor memory and can repeat rows over lanes.

use super::{TMEM_LANE_BITS, TMEM_LANES, TmemCopy, TmemError};
use crate::algebra::{Cast, Layout, Mode, Shape, Swizzle, Tiler, composition, make_layout};
use crate::atoms::tensor::require_shared;
use crate::atoms::{
    AtomError, CopyInstruction, CopyOp, Engine, Major, MatrixDescriptor, OpName, Port, Result,
    Side, Tensor, mode_size, thread_values,
};
use crate::hardware::TensorCore;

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
    /// `get_utccp_smem_desc_tensor`: a partition of shared memory, as the descriptors that it takes.
    pub fn descriptors(self, partition: &Tensor) -> Result<Tensor> {
        let pointer = require_shared(&partition.engine, "a copy's descriptor")?;
        let bits = partition.require_element("a copy's descriptor")?.bits();
        let layout = partition.layout.require_plain("a descriptor")?;
        let (op, one) = (self.name(), layout.get(&[0])?);
        if one.rank() != 2 || !mode_size(&one, 1)?.is(1) {
            return Err(TmemError::NotPartitioned { op, layout: layout.to_string() }.into());
        }
        // (row, element) of the first rows that one instruction reads, and then (row, chunk).
        let rows = make_layout(&Shape::fixed(&[self.form.rows, self.form.row_bits / bits]))?;
        let block = Layout(one.get(&[0])?.0.flatten()).compose(&rows)?;
        // A descriptor's lines have two chunks, even where the copy reads one.
        let two_chunks = Tiler::by_mode([Tiler::KEEP, Layout::fixed(2, 1).into()]);
        let chunks = composition(&block.recast(bits, 128)?, &two_chunks)?;
        let (core, major) = (TensorCore::Tcgen05, Major::K);
        let swizzle = pointer.swizzle.unwrap_or(Swizzle::NONE);
        let first =
            MatrixDescriptor::of_block(core, major, swizzle, &chunks).map_err(|reason| {
                AtomError::NotCanonical { core, major, layout: block.to_string(), reason }
            })?;
        let first = MatrixDescriptor { start: pointer.address_bits().div_euclid(128), ..first };
        Tensor::new(Engine::Descriptor(core, Some(first)), layout.recast(bits, 128)?.into())
    }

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
            tma: None,
            source: port(&read),
            destination: port(&written),
            reference: Side::Destination,
        }
    }
}

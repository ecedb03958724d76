//! A writer or a reader of the tile, and how its data lies in global memory.

use super::global::Matrix;
use super::mma::Mma;
use super::product::{Product, Witness};
use super::tma::Bulk;
use crate::analysis::{Access, Lanes, Pattern};
use crate::atoms::Major;

const CACHE_LINE_BYTES: usize = 128;

#[derive(Clone, Debug)]
pub(super) struct Mover<'a> {
    /// Its number among the request's accesses. A stand-in has none.
    pub number: Option<usize>,
    pub access: &'a Access,
    pub transport: Transport<'a>,
    /// Only a read that is given has one.
    pub witness: Option<Witness>,
}

#[derive(Clone, Debug)]
pub(super) enum Transport<'a> {
    Threads(Threads<'a>),
    Bulk(Bulk),
    /// One descriptor for each block of the mover's product.
    Descriptors(Major, Vec<u64>),
}

#[derive(Clone, Debug)]
pub(super) struct Threads<'a> {
    pub access: &'a Access,
    pub lanes: &'a Lanes,
    /// What `cp.async` reads. With none, data lies as registers hold it: see [`Self::place`].
    pub matrix: Option<Matrix>,
}

/// One value in one thread's registers, and the access's own index of what it is meant to be.
#[derive(Clone, Copy, Debug)]
pub(super) struct Held {
    pub thread: i64,
    pub step: i64,
    pub value: i64,
    pub place: usize,
    pub index: i64,
}

impl<'a> Mover<'a> {
    /// Whether it is an index expression, and no copy of the whole tile.
    pub fn is_statement(&self) -> bool {
        matches!(self.access.given.pattern, Pattern::Subscripts(_))
    }

    pub fn threads(&self) -> Option<&Threads<'a>> {
        if let Transport::Threads(threads) = &self.transport { Some(threads) } else { None }
    }

    pub fn bulk(&self) -> Option<&Bulk> {
        if let Transport::Bulk(bulk) = &self.transport { Some(bulk) } else { None }
    }

    /// Whether it reads a global matrix whose pitch can be chosen.
    pub fn has_pitch(&self) -> bool {
        self.threads().is_some_and(|it| it.matrix.is_some())
            || self.bulk().is_some_and(|it| it.is_assumed)
    }

    /// What the host tells the kernel besides the data: TMA's transfers, or wgmma's selectors and
    /// descriptors.
    pub fn table(&self) -> Vec<u8> {
        let Some((mma, _, descriptors)) = self.descriptors() else {
            return self.bulk().map_or(Vec::new(), Bulk::table);
        };
        mma.selectors()
            .into_iter()
            .chain(descriptors.iter().flat_map(|it| it.to_le_bytes()))
            .collect()
    }

    pub fn descriptors(&self) -> Option<(Mma, Major, &[u64])> {
        let Transport::Descriptors(major, descriptors) = &self.transport else { return None };
        Some((self.product()?.mma, *major, descriptors))
    }

    pub fn product(&self) -> Option<&Product> {
        self.witness.as_ref()?.as_ref().ok()
    }

    /// What a writer copies from, padded so that more input can follow it.
    pub fn source_bytes(&self) -> usize {
        let of_threads = || self.threads().map_or(0, Threads::source_bytes);
        self.bulk().map_or_else(of_threads, |bulk| bulk.global_bytes).next_multiple_of(16)
    }

    /// What a reader gives back: its registers, or if it fills none, its products.
    pub fn output_bytes(&self) -> usize {
        let of_product = || self.product().map_or(0, Product::bytes);
        self.threads().map_or_else(of_product, Threads::register_file_bytes)
    }
}

impl Threads<'_> {
    /// What one instruction moves to or from one thread's registers.
    pub fn register_bytes(&self) -> usize {
        let instruction = self.lanes.instruction;
        instruction.matrices().map_or(instruction.width_bytes as usize, |count| 4 * count)
    }

    pub fn register_file_bytes(&self) -> usize {
        self.place(0, self.lanes.steps) * self.register_bytes()
    }

    fn source_bytes(&self) -> usize {
        self.matrix.as_ref().map_or(self.register_file_bytes(), |matrix| matrix.bytes)
    }

    /// From the number of a replica of the source to its first byte. Replicas share no cache line,
    /// and lie side by side as far as the pitch has room. Only the first extent counts.
    pub fn replicas(&self) -> [(i64, i64); 2] {
        let in_lines = |bytes: usize| bytes.next_multiple_of(CACHE_LINE_BYTES) as i64;
        let (room, row_bytes) = self.matrix.as_ref().map_or((1, 0), |matrix| {
            let row_bytes = in_lines(matrix.row_bytes as usize);
            (matrix.pitch_bytes / row_bytes, row_bytes)
        });
        [(1 << room.max(1).ilog2(), row_bytes), (1, in_lines(self.source_bytes()))]
    }

    /// In global memory, the registers of one instruction lie thread after thread, and then come
    /// those of the next. This counts such groups of registers.
    pub fn place(&self, thread: i64, step: i64) -> usize {
        (thread + self.lanes.threads * step) as usize
    }

    /// Where a thread's instruction, whose first element is `index`, takes its data from.
    pub fn source_address(&self, thread: i64, step: i64, index: i64) -> usize {
        match &self.matrix {
            Some(matrix) => (matrix.offset(index) * self.access.tile.element.bits() / 8) as usize,
            None => self.place(thread, step) * self.register_bytes(),
        }
    }

    /// Every active value of every thread, by the access's own thread-value layout.
    pub fn held(&self) -> impl Iterator<Item = Held> {
        let Lanes { threads, steps, .. } = *self.lanes;
        let (held, values) = (self.lanes.held(), self.lanes.values_per_step());
        (0..threads * steps * values).filter_map(move |place| {
            let (value, thread, step) =
                (place % values, place / values % threads, place / values / threads);
            Some(Held {
                thread,
                step,
                value,
                place: place as usize,
                index: held(thread, value, step)?,
            })
        })
    }
}

//! A copy, laid out: who writes the tile, who reads it, and where everything lies.
//!
//! One round poisons shared memory, lets one writer fill the tile, takes the image of shared
//! memory, and lets one reader load its registers. Every access given is in some round.

use super::global::Matrix;
use super::tags::Tags;
use super::tma::Boxes;
use super::{Error, Request, Result};
use crate::analysis::banks::WAVEFRONT_BYTES;
use crate::analysis::{Access, Operation, Pattern, Tile};
use crate::atoms::Side;
use crate::source::Diagnostic;

/// The most that is simulated. Cards have less.
const MAX_SHARED_BYTES: usize = 1 << 20;
const MAX_THREADS: i64 = 1024;
/// Offset 0 of a tile lies at a multiple of this, where every hardware swizzle starts anew.
pub(super) const BASE_ALIGNMENT_BYTES: usize = 1024;
/// The barrier that TMA signals, which lies behind the image.
const BARRIER_BYTES: usize = 8;
const CACHE_LINE_BYTES: usize = 128;

/// How a writer's data lies in global memory.
#[derive(Clone, Debug)]
pub(super) enum Source {
    /// As its registers hold it: see [`Mover::place`].
    Registers,
    Matrix(Matrix),
    Boxes(Matrix, Boxes),
}

/// A writer or a reader.
#[derive(Clone, Debug)]
pub(super) struct Mover<'a> {
    /// Its number among the request's accesses. A plain copy has none.
    pub number: Option<usize>,
    /// Such as `write rows:16`.
    pub label: String,
    pub access: Access,
    /// The layout that it takes its addresses from.
    pub tile: &'a Tile,
    pub source: Source,
}

/// One value in one thread's registers, and the element that it is meant to be.
#[derive(Clone, Copy, Debug)]
pub(super) struct Held {
    pub thread: i64,
    pub step: i64,
    pub value: i64,
    pub place: usize,
    pub index: usize,
}

pub(super) struct Round<'a> {
    pub number: usize,
    pub writer: &'a Mover<'a>,
    pub reader: &'a Mover<'a>,
}

/// What a round gives back, for each pass.
#[derive(Debug, Default)]
pub(super) struct Outcome {
    pub images: Vec<Vec<u8>>,
    pub registers: Vec<Vec<u8>>,
}

#[derive(Debug)]
pub(super) struct Plan<'a> {
    pub request: &'a Request,
    pub writers: Vec<Mover<'a>>,
    pub readers: Vec<Mover<'a>>,
    pub tags: Tags,
    /// Where offset 0 lies in the image. Negative offsets lie before it.
    pub origin_bytes: i64,
    /// The shared memory that is poisoned and inspected.
    pub image_bytes: usize,
}

impl<'a> Plan<'a> {
    pub fn new(request: &'a Request) -> Result<Plan<'a>> {
        let (tile, read_tile) =
            (&request.tile, request.read_tile.as_ref().unwrap_or(&request.tile));
        let bits = tile.element.bits();
        let offsets = tile.offsets().iter().chain(read_tile.offsets());
        let (low, high) = offsets.fold((0, 0), |(low, high), &at| (at.min(low), at.max(high)));
        let in_bytes = |elements: i64| ((elements * bits) as usize).div_ceil(8);
        let origin_bytes = in_bytes(-low).next_multiple_of(BASE_ALIGNMENT_BYTES);
        // Whole lines, since the swizzle of TMA may move an element anywhere in its own.
        let image_bytes =
            (origin_bytes + in_bytes(high + 1)).next_multiple_of(WAVEFRONT_BYTES as usize);
        if image_bytes > MAX_SHARED_BYTES {
            let limit = format!("no card has as many as the {MAX_SHARED_BYTES} that are simulated");
            return Err(too_large(image_bytes, &limit));
        }
        let writers = movers(request, Side::Destination, tile)?;
        if request.pitch_bytes.is_some() && writers.iter().all(|it| it.matrix().is_none()) {
            let error = Diagnostic::new("--pitch is given, but no write reads a global matrix");
            return Err(error.help("it is for cp.async and TMA that copy along rows").into());
        }
        Ok(Plan {
            request,
            writers,
            readers: movers(request, Side::Source, read_tile)?,
            tags: Tags::new(tile.offsets().len(), bits as usize),
            origin_bytes: origin_bytes as i64,
            image_bytes,
        })
    }

    pub fn movers(&self) -> impl Iterator<Item = &Mover<'a>> {
        self.writers.iter().chain(&self.readers)
    }

    /// The side with fewer movers repeats its first.
    pub fn rounds(&self) -> impl Iterator<Item = Round<'_>> {
        (0..self.writers.len().max(self.readers.len())).map(|number| Round {
            number,
            writer: self.writers.get(number).unwrap_or(&self.writers[0]),
            reader: self.readers.get(number).unwrap_or(&self.readers[0]),
        })
    }

    /// The shared memory that a kernel needs.
    pub fn launch_bytes(&self) -> usize {
        let has_barrier = self.writers.iter().any(|writer| writer.boxes().is_some());
        self.image_bytes + if has_barrier { BARRIER_BYTES } else { 0 }
    }

    /// What `writer` copies from, for each pass.
    pub fn sources(&self, writer: &Mover) -> Vec<Vec<u8>> {
        let elements: Vec<_> = match writer.matrix() {
            Some(matrix) => {
                let placed = |index| (matrix.offset(index) as usize, index as usize);
                (0..writer.tile.map.size()).map(placed).collect()
            }
            None => writer.held().map(|held| (held.place, held.index)).collect(),
        };
        self.tags.encode(writer.source_bytes(), &elements)
    }
}

pub(super) fn too_large(bytes: usize, limit: &str) -> Error {
    let message = format!("the tile needs {bytes} bytes of shared memory, and {limit}");
    Diagnostic::new(message).help("verify a part of it, such as one stage").into()
}

/// The accesses on one side, or else a plain copy.
fn movers<'a>(request: &Request, side: Side, tile: &'a Tile) -> Result<Vec<Mover<'a>>> {
    let given = request.accesses.iter().enumerate().filter(|(_, (_, it))| it.side == side);
    let mut accesses: Vec<_> =
        given.map(|(number, (name, access))| (Some(number), &name[..], access.clone())).collect();
    if accesses.is_empty() {
        let width_bytes = (tile.element.bits() < 8).then_some(1);
        let plain = Pattern::Sweep { along_rows: false, width_bytes }.on(side, tile);
        let note = "a side that is not given moves one element, or one byte, at a time";
        let plain = plain.and_then(|access| access.require_shared().map(|()| access));
        accesses.push((
            None,
            "(plain)",
            plain.map_err(|error| Diagnostic::from(error).note(note))?,
        ));
    }
    let mover = |(number, name, access): (_, &str, Access)| {
        let label = format!("{} {name}", access.verb());
        let source = source(&access, tile, request.pitch_bytes)?;
        if access.threads > MAX_THREADS {
            let threads = access.threads;
            let message =
                format!("{label} has {threads} threads, and a block at most {MAX_THREADS}");
            return Err(Diagnostic::new(message).help("give each thread more values").into());
        }
        Ok(Mover { number, label, access, tile, source })
    };
    accesses.into_iter().map(mover).collect()
}

fn source(access: &Access, tile: &Tile, pitch_bytes: Option<i64>) -> Result<Source> {
    access.require_shared().map_err(Diagnostic::from)?;
    Ok(match access.instruction.operation {
        Operation::Tma(_) if access.side == Side::Source => {
            let error =
                Diagnostic::new("TMA fills no registers, so it is verified only as a write");
            return Err(error.help("give it with --write").into());
        }
        Operation::Tma(mode) => {
            let matrix = Matrix::new(tile, pitch_bytes)?;
            let boxes = Boxes::new(tile, mode, &matrix)?;
            Source::Boxes(matrix, boxes)
        }
        Operation::CpAsync { .. } => match Matrix::new(tile, pitch_bytes)? {
            matrix if matrix.serves(access) => Source::Matrix(matrix),
            _ => Source::Registers,
        },
        _ => Source::Registers,
    })
}

impl Mover<'_> {
    pub fn matrix(&self) -> Option<&Matrix> {
        match &self.source {
            Source::Registers => None,
            Source::Matrix(matrix) | Source::Boxes(matrix, _) => Some(matrix),
        }
    }

    pub fn boxes(&self) -> Option<&Boxes> {
        if let Source::Boxes(_, boxes) = &self.source { Some(boxes) } else { None }
    }

    /// What one instruction moves to or from one thread's registers.
    pub fn register_bytes(&self) -> usize {
        let instruction = self.access.instruction;
        instruction.matrices().map_or(instruction.width_bytes as usize, |count| 4 * count)
    }

    pub fn register_file_bytes(&self) -> usize {
        self.place(0, self.access.steps) * self.register_bytes()
    }

    pub fn source_bytes(&self) -> usize {
        self.matrix().map_or(self.register_file_bytes(), |matrix| matrix.bytes)
    }

    /// From the number of a replica of the source to its first byte. Replicas share no cache line,
    /// and lie side by side as far as the pitch has room. Only the first extent counts.
    pub fn replicas(&self) -> [(i64, i64); 2] {
        let in_lines = |bytes: usize| bytes.next_multiple_of(CACHE_LINE_BYTES) as i64;
        let (room, row_bytes) = self.matrix().map_or((1, 0), |matrix| {
            let row_bytes = in_lines(matrix.row_bytes as usize);
            (matrix.pitch_bytes / row_bytes, row_bytes)
        });
        [(1 << room.max(1).ilog2(), row_bytes), (1, in_lines(self.source_bytes()))]
    }

    /// In global memory, the registers of one instruction lie thread after thread, and then come
    /// those of the next. This counts such groups of registers.
    pub fn place(&self, thread: i64, step: i64) -> usize {
        (thread + self.access.threads * step) as usize
    }

    /// Where a thread's instruction, whose first element is `index`, takes its data from.
    pub fn source_address(&self, thread: i64, step: i64, index: i64) -> usize {
        match self.matrix() {
            Some(matrix) => (matrix.offset(index) * self.tile.element.bits() / 8) as usize,
            None => self.place(thread, step) * self.register_bytes(),
        }
    }

    /// Every active value of every thread, by the access's own thread-value layout.
    pub fn held(&self) -> impl Iterator<Item = Held> {
        let Access { threads, steps, .. } = self.access;
        let (held, values) = (self.access.held(), self.access.values_per_step());
        (0..threads * steps * values).filter_map(move |place| {
            let (value, thread, step) =
                (place % values, place / values % threads, place / values / threads);
            let index = held(thread, value, step)? as usize;
            Some(Held { thread, step, value, place: place as usize, index })
        })
    }
}

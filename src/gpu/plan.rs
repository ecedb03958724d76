//! A copy, laid out: who writes the tile, who reads it, and where everything lies.
//!
//! One round poisons shared memory, lets one writer fill the tile, takes the image of shared
//! memory, and lets one reader load its registers. Where a tensor core takes what the reader
//! delivers, the round ends with its products. Every access given is in some round.

use super::Request;
use super::descriptor;
use super::global::Matrix;
use super::mover::{Mover, Threads, Transport};
use super::product::{self, Witness};
use super::tags::Tags;
use super::tma::Bulk;
use crate::analysis::{Access, AccessKind, Tile};
use crate::atoms::Side;
use crate::hardware::banks::WAVEFRONT_BYTES;
use crate::hardware::{MAX_BLOCK_THREADS, Operation};
use crate::source::{Diagnostic, Result};

/// The most that is simulated. Cards have less.
const MAX_SHARED_BYTES: usize = 1 << 20;
/// A tile's addresses count from a multiple of this, where every hardware swizzle starts anew.
pub(super) const BASE_ALIGNMENT_BYTES: usize = 1024;
/// The barrier that TMA signals, which lies behind the image.
const BARRIER_BYTES: usize = 8;

pub(super) struct Round<'a> {
    pub number: usize,
    pub writer: &'a Mover<'a>,
    pub reader: &'a Mover<'a>,
    /// Whether no earlier round has checked the same.
    pub checks_image: bool,
    pub checks_reader: bool,
    pub tags: Tags,
}

/// What a round gives back, for each pass.
#[derive(Debug, Default)]
pub(super) struct Buffers {
    pub images: Vec<Vec<u8>>,
    pub registers: Vec<Vec<u8>>,
    pub products: Vec<Vec<u8>>,
}

#[derive(Debug)]
pub(super) struct Plan<'a> {
    pub tile: &'a Tile,
    pub writers: Vec<Mover<'a>>,
    pub readers: Vec<Mover<'a>>,
    /// The generation of the card that it is for.
    pub sm: u32,
    /// Where address 0 lies in the image. Negative ones lie before it.
    pub origin_bytes: i64,
    /// The shared memory that is poisoned and inspected.
    pub image_bytes: usize,
}

impl<'a> Plan<'a> {
    pub fn new(request: &'a Request, sm: u32) -> Result<Plan<'a>> {
        let (tile, given) = (&*request.accessed.tile, &request.accessed.accesses);
        super::byte_matrix::require_whole_bytes(request)?;
        let views = given.iter().chain(&request.stand_ins).map(|access| &*access.tile);
        let addresses =
            views.chain([tile]).flat_map(|it| (0..it.map.size()).map(|at| it.address_bits(at)));
        let (low, high) = addresses.fold((0, 0), |(low, high), at| (at.min(low), at.max(high)));
        let in_bytes = |bits: i64| (bits as usize).div_ceil(8);
        let origin_bytes = in_bytes(-low).next_multiple_of(BASE_ALIGNMENT_BYTES);
        // Whole lines, since the swizzle of TMA may move an element anywhere in its own.
        let image_bytes = (origin_bytes + in_bytes(high + tile.element.bits()))
            .next_multiple_of(WAVEFRONT_BYTES as usize);
        if image_bytes > MAX_SHARED_BYTES {
            let limit = format!("no card has as many as the {MAX_SHARED_BYTES} that are simulated");
            return Err(too_large(image_bytes, &limit));
        }
        let numbered = given.iter().enumerate().map(|(number, access)| (Some(number), access));
        let movers = numbered.chain(request.stand_ins.iter().map(|access| (None, access)));
        let movers = movers.map(|(number, access)| {
            let (transport, witness) = transport(request, access, origin_bytes as i64)?;
            let witness = match &transport {
                Transport::Threads(reader)
                    if number.is_some() && access.given.side == Side::Source =>
                {
                    Some(product::of_registers(reader, request.operand, sm)?)
                }
                _ => witness,
            };
            Ok(Mover { number, access, transport, witness })
        });
        let (readers, writers): (Vec<_>, Vec<_>) = movers
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .partition(|mover| mover.access.given.side == Side::Source);
        if request.pitch_bytes.is_some() && writers.iter().all(|it| !it.has_pitch()) {
            let error = Diagnostic::new("--pitch is given, but no write reads a global matrix");
            return Err(error.help("it is for `tma`, and for cp.async that copies along rows"));
        }
        if request.operand.is_some()
            && !readers.iter().any(|it| it.number.and(it.threads()).is_some())
        {
            let error = Diagnostic::new("--operand is given, but no read that fills registers");
            return Err(error.help("give one, as in --read ldmatrix"));
        }
        Ok(Plan { tile, writers, readers, sm, origin_bytes: origin_bytes as i64, image_bytes })
    }

    pub fn movers(&self) -> impl Iterator<Item = &Mover<'a>> {
        self.writers.iter().chain(&self.readers)
    }

    /// The side with fewer movers repeats its first. A statement fills only a part of the tile, so
    /// with one among the writers, every reader follows each of them.
    pub fn rounds(&self) -> impl Iterator<Item = Round<'_>> {
        let (elements, bits) = (self.tile.offsets().len(), self.tile.element.bits() as usize);
        let (writers, readers) = (self.writers.len(), self.readers.len());
        let is_crossed = self.writers.iter().any(Mover::is_statement);
        let count = if is_crossed { writers * readers } else { writers.max(readers) };
        (0..count).map(move |number| {
            let (writer, reader) = if is_crossed {
                (&self.writers[number % writers], &self.readers[number / writers])
            } else {
                [&self.writers, &self.readers]
                    .map(|side| side.get(number).unwrap_or(&side[0]))
                    .into()
            };
            let (checks_image, checks_reader) = (number < writers, is_crossed || number < readers);
            let tags = match reader.product() {
                Some(product) => Tags::of_numbers(elements, product.mma.number),
                None => Tags::new(elements, bits),
            };
            Round { number, writer, reader, checks_image, checks_reader, tags }
        })
    }

    /// The shared memory that a kernel needs.
    pub fn launch_bytes(&self) -> usize {
        let has_barrier = self.writers.iter().any(|writer| writer.bulk().is_some());
        self.image_bytes + if has_barrier { BARRIER_BYTES } else { 0 }
    }
}

impl Round<'_> {
    /// What the writer copies from, for each pass. What a view has outside the tile stays poisoned.
    pub fn sources(&self) -> Vec<Vec<u8>> {
        let (writer, access) = (self.writer, self.writer.access);
        let by_index = 0..access.tile.map.size();
        let placed: Vec<(usize, i64)> = match &writer.transport {
            Transport::Bulk(bulk) => bulk.places.iter().copied().zip(by_index).collect(),
            Transport::Threads(Threads { matrix: Some(matrix), .. }) => {
                by_index.map(|at| (matrix.offset(at) as usize, at)).collect()
            }
            Transport::Threads(threads) => threads.held().map(|it| (it.place, it.index)).collect(),
            Transport::Descriptors(..) => unreachable!("wgmma only reads"),
        };
        let elements =
            placed.into_iter().filter_map(|(place, at)| Some((place, access.element(at)?)));
        self.tags.encode(writer.source_bytes(), &elements.collect::<Vec<_>>())
    }
}

pub(super) fn too_large(bytes: usize, limit: &str) -> Diagnostic {
    let message = format!("the tile needs {bytes} bytes of shared memory, and {limit}");
    Diagnostic::new(message).help("verify a part of it, such as one stage")
}

/// A read through descriptors comes with its product.
fn transport<'a>(
    request: &Request,
    access: &'a Access,
    origin_bytes: i64,
) -> Result<(Transport<'a>, Option<Witness>)> {
    let pitch_bytes = request.pitch_bytes;
    let lanes = match &access.kind {
        &AccessKind::Descriptor(core, _) => {
            let writers =
                request.accessed.accesses.iter().filter(|it| it.given.side != Side::Source);
            let threads = writers.filter_map(Access::lanes).map(|it| it.threads).max();
            let (transport, product) =
                descriptor::read(&access.tile, core, threads.unwrap_or(0), origin_bytes)?;
            return Ok((transport, Some(Ok(product))));
        }
        AccessKind::Bulk(..) if access.given.side == Side::Source => {
            let error =
                Diagnostic::new("TMA fills no registers, so it is verified only as a write");
            return Err(error.help("give it with --write"));
        }
        AccessKind::Bulk(asked, _) => {
            return Ok((Transport::Bulk(Bulk::new(&access.tile, asked, pitch_bytes)?), None));
        }
        AccessKind::Lanes(lanes) => lanes,
    };
    if lanes.threads > MAX_BLOCK_THREADS {
        let (title, threads) = (access.title(), lanes.threads);
        let message =
            format!("{title} has {threads} threads, and a block at most {MAX_BLOCK_THREADS}");
        return Err(Diagnostic::new(message).help("give each thread more values"));
    }
    let is_async = matches!(lanes.instruction.operation, Operation::CpAsync { .. });
    let matrix = is_async.then(|| Matrix::new(&access.tile, pitch_bytes)).transpose()?;
    let matrix = matrix.filter(|it| it.serves(lanes));
    Ok((Transport::Threads(Threads { access, lanes, matrix }), None))
}

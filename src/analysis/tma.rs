//! The boxes in which the copy engine moves a tile, by CuTe's own derivation.
//!
//! With no atom of the user's, the global tensor is taken to be a matrix with run-time extents and
//! strides, contiguous along the mode that the tile is.

use std::sync::Arc;

use foldhash::HashMap;

use super::atom_tiles::AtomTiles;
use super::matrix::moving_modes;
use super::properties::{Injectivity, injectivity};
use super::{Fit, Misfit, Tile};
use crate::algebra::{
    AnyLayout, Basis, Coord, Int, Layout, Mode, Offset, OffsetMap, Stride, Tree, coalesce,
    complement, filter_zeros,
};
use crate::atoms::{PrintedBox, Space, Tensor, Tma, TmaError, TmaJob};
use crate::hardware::{BOX_ALIGNMENT_BYTES, ElementType, Format, SwizzleMode, TensorMap};

/// What users say of a copy by TMA.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct BulkRequest {
    /// With none, the one that the layout implies.
    pub mode: Option<SwizzleMode>,
    /// The atom that the kernel uses.
    pub atom: Option<Arc<Tma>>,
    /// Whether the atom would be made again for the layout at hand, as for a solution.
    pub is_remade: bool,
    /// The box and the elements of an atom that is known only by the Python DSL's type.
    pub printed: Option<(PrintedBox, ElementType)>,
    /// The box of an atom that is known only by its C++ type, and the mode that its rows lie along.
    pub typed: Option<(PrintedBox, usize)>,
}

impl BulkRequest {
    /// An atom that is only a type, or made for an empty tensor, tells just its mode and its box.
    pub fn of_atom(atom: Option<Arc<Tma>>) -> BulkRequest {
        match atom {
            Some(atom) if atom.is_placeholder() => {
                let typed = box_of_type(&atom);
                BulkRequest { mode: Some(atom.mode), typed, ..BulkRequest::default() }
            }
            atom => BulkRequest { atom, ..BulkRequest::default() },
        }
    }
}

/// The top-level global mode that a mode of a box lies along.
fn axis(mode: &Mode) -> Option<usize> {
    mode.stride.basis.path().first().copied()
}

/// A type does not tell whether narrow elements are padded in shared memory.
fn box_of_type(atom: &Tma) -> Option<(PrintedBox, usize)> {
    let (modes, size) = (atom.dimensions.flat_modes(), atom.dimensions.size().ok()?.value());
    let (major, element_bits) = (axis(modes.first()?)?, atom.element_bits);
    let along = modes.iter().take_while(|mode| axis(mode) == Some(major));
    let row: i64 = along.map(|mode| mode.extent.value()).product();
    let found =
        PrintedBox { row_bits: row.checked_mul(element_bits)?, rows: size.checked_div(row)? };
    (element_bits >= 8 && size > 0).then_some((found, major))
}

#[derive(Clone, Debug)]
pub(crate) struct Boxes {
    pub tma: Tma,
    /// The driver accepts it.
    pub map: TensorMap,
    /// How many copies of the atom's tile the tile holds.
    pub stages: i64,
    /// Whether those lie along the matrix too, and not only along later modes.
    pub are_parts: bool,
    /// From an index in those copies, one after another, to the offset under any swizzle.
    offsets: OffsetMap,
    /// From the number of a box to that index of its first element.
    firsts: OffsetMap,
    /// From that index to a coordinate of the global tensor. Each stage is another tile of it.
    places: Layout,
}

/// One instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Transfer {
    /// Before the swizzle, after a multiple of 1,024.
    pub shared_bytes: i64,
    /// One for each dimension of the descriptor.
    pub coordinates: Vec<i64>,
}

impl Tile {
    /// The boxes that make this very tile.
    pub fn boxes(&self, request: &BulkRequest) -> Fit<Boxes> {
        let own = self.swizzle_mode().ok_or(Misfit::Swizzle)?;
        let of_atom = request.atom.as_ref().filter(|_| !request.is_remade).map(|atom| atom.mode);
        if let Some(wanted) = request.mode.or(of_atom).filter(|wanted| *wanted != own) {
            return Err(Misfit::OtherMode { own, wanted });
        }
        let overlaps = |map| injectivity(map) != Injectivity::Injective;
        // Only an atom's global tensor can have the same element where the tile has.
        if request.atom.is_none() && overlaps(&self.map) {
            return Err(Misfit::Overlap);
        }
        let boxes = self.boxes_in(own, request, None)?;
        if request.atom.is_some() && overlaps(&boxes.offsets) {
            return Err(Misfit::Overlap);
        }
        self.is_in_phase_with(own).map(|()| boxes)
    }

    /// Boxes that follow the layout under the tile's swizzle, and are swizzled in `mode` whatever
    /// that is. `pitch_bytes` leads from row to row of the matrix that stands in for an atom's.
    pub fn boxes_in(
        &self,
        mode: SwizzleMode,
        request: &BulkRequest,
        pitch_bytes: Option<i64>,
    ) -> Fit<Boxes> {
        self.require_unpadded()?;
        self.starts_at_multiple_of(BOX_ALIGNMENT_BYTES)?;
        if let Some((printed, _)) = request.printed {
            let wanted = Some(printed).filter(|_| !request.is_remade);
            return self.boxes_like(wanted, mode, pitch_bytes);
        }
        if let Some((wanted, major)) = request.typed {
            let wanted = Some(wanted).filter(|_| !request.is_remade);
            let boxes = self.boxes_like(wanted, mode, pitch_bytes)?;
            let is_along = boxes.tma.dimensions.flat_modes().first().and_then(axis) == Some(major);
            return if is_along { Ok(boxes) } else { Err(Misfit::OtherMajor(major)) };
        }
        let Some(atom) = &request.atom else {
            // A lone mode that is not one run can only be a matrix that was grouped.
            let is_lone = moving_modes(self.domain()).len() == 1;
            if is_lone
                && coalesce(&self.fixed_domain())?.rank() > 1
                && let Some(matrix) = self.ungrouped()
            {
                return matrix.boxes_in(mode, request, pitch_bytes);
            }
            let of_rank =
                |rank| self.cut(&self.fixed_domain(), self.assumed_job(rank, mode, pitch_bytes)?);
            // Stages that are too small to be boxes may be a further dimension of one.
            let (matrix, whole) = (self.matrix_rank(), self.extents.len());
            return of_rank(matrix).or_else(|misfit| of_rank(whole).map_err(|_| misfit));
        };
        let job = atom.job.as_ref().ok_or(TmaError::OnlyType)?;
        let padded = atom.map.as_ref().ok().map(|map| map.format).filter(|it| it.is_padded);
        let bits = padded.map_or(job.global.require_element("TMA")?.bits(), Format::shared_bits);
        let tiles = self.atom_tiles(job, bits)?;
        let boxes = self.cut_as(job, &tiles, mode).and_then(|boxes| {
            if request.is_remade || boxes.tma.dimensions == atom.dimensions {
                return Ok(boxes);
            }
            Err(Misfit::OtherBoxes { made_for: job.shared.to_string() })
        });
        let as_made = || self.own_boxes(job, &tiles).filter(|_| !request.is_remade);
        let boxes = boxes.or_else(|misfit| as_made().ok_or(misfit));
        boxes.map_err(|misfit| {
            match (tiles.is_guess, tiles.offsets.get(&[0]).map(|it| it.rank())) {
                (false, _) => misfit,
                (true, Ok(1)) => Misfit::Grouped,
                (true, _) => Misfit::OtherShape { atom: job.tile.shape().to_string() },
            }
        })
    }

    /// The boxes of `job` as it is, if each is packed in this tile, which may allow larger ones.
    fn own_boxes(&self, job: &TmaJob, tiles: &AtomTiles) -> Option<Boxes> {
        let shared = job.shared.lift(|layout| layout.compose(&tiles.indices)).ok()?;
        let job = TmaJob { shared, tile: job.tile.compose(&tiles.indices).ok()?, ..job.clone() };
        let in_order = OffsetMap::new(&job.by_address().ok()?.into()).ok()?;
        let boxes = self.cut(&tiles.offsets, with_last_mode(job).ok()?).ok()?;
        let is_packed = |number| {
            let first = boxes.firsts.at(number);
            let distance = |at| boxes.offsets.at(first + in_order.at(at)) - boxes.offsets.at(first);
            (0..boxes.offsets.size() / boxes.count()).all(|at| distance(at) == at)
        };
        (0..boxes.count()).all(is_packed).then_some(())?;
        Some(Boxes { are_parts: tiles.are_parts, ..boxes })
    }

    /// The boxes of `job`, if it were made for this tile.
    fn cut_as(&self, job: &TmaJob, tiles: &AtomTiles, mode: SwizzleMode) -> Fit<Boxes> {
        let (first, repeats) = (tiles.offsets.get(&[0])?, tiles.offsets.get(&[1])?);
        let offsets = Layout::from_modes([filter_zeros(&first), repeats]);
        let shared = AnyLayout::composed(mode.swizzle(), Offset::ZERO, first);
        let job = TmaJob { shared, tile: job.tile.compose(&tiles.indices)?, ..job.clone() };
        if !job.broadcasts_alike()? {
            return Err(Misfit::Overlap);
        }
        let boxes = self.cut(&offsets, with_last_mode(job.without_broadcast()?)?)?;
        Ok(Boxes { are_parts: tiles.are_parts, ..boxes })
    }

    /// Boxes with the rows of `wanted`, of which its own are a whole part.
    fn boxes_like(
        &self,
        wanted: Option<PrintedBox>,
        mode: SwizzleMode,
        pitch_bytes: Option<i64>,
    ) -> Fit<Boxes> {
        let of = |tile: &Tile| {
            let boxes = tile.boxes_in(mode, &BulkRequest::default(), pitch_bytes)?;
            match wanted {
                Some(PrintedBox { row_bits, rows })
                    if boxes.map.row_bits() != row_bits
                        || boxes.map.box_bits() / row_bits % rows != 0 =>
                {
                    let made_for =
                        format!("a layout with {rows} adjacent rows of {} bytes", row_bits / 8);
                    Err(Misfit::OtherBoxes { made_for })
                }
                _ => Ok(boxes),
            }
        };
        // The DSL's kernels give the tile as `tma_partition` takes it.
        of(self).or_else(|misfit| self.ungrouped().and_then(|tile| of(&tile).ok()).ok_or(misfit))
    }

    fn stage(&self, rank: usize, mode: SwizzleMode) -> Fit<AnyLayout> {
        let first = Layout(self.fixed_domain().0.take(0, rank)?);
        Ok(AnyLayout::composed(mode.swizzle(), Offset::ZERO, first))
    }

    /// With it, the mode that the next stage continues.
    fn assumed_job(
        &self,
        rank: usize,
        mode: SwizzleMode,
        pitch_bytes: Option<i64>,
    ) -> Fit<(TmaJob, Mode)> {
        let (tile, shared, bits) =
            (self.coordinates(rank)?, self.stage(rank, mode)?, self.element.bits());
        // A type that TMA has no name for moves as bytes or words.
        let has_format = bits >= 8 && Format::of(&self.element).is_some();
        let internal = ElementType::unsigned(bits.clamp(8, 64)).filter(|_| !has_format);
        let nowhere =
            Tensor::in_memory(Space::Global, self.element.clone(), Layout::unit().into())?;
        let job = TmaJob { global: nowhere, shared, tile, multicast: 1, internal };
        let first = job.walk()?[0].stride;
        let major =
            *first.basis.path().first().filter(|_| first.scale.value() > 0).ok_or(Misfit::NoRun)?;
        let shape = job.tile.coshape()?;
        let mut extents: Vec<i64> = shape.leaves().iter().map(|it| it.value()).collect();
        extents.resize(extents.len().max(2), 1);
        let staged = (0..extents.len()).rfind(|&axis| axis != major).unwrap_or(1);
        let across = Stride::from(Int::ONE).along(Basis::new(&[staged])?);
        let continued = Mode::new(Int::fixed(extents[staged]), across);
        extents[staged] *= self.map.size() / self.size_before(rank);
        let row_bits = (extents[major] * bits) as u64;
        let closest = row_bits.next_multiple_of(128) as i64;
        let mut stride = pitch_bytes.map_or(closest, |bytes| 8 * bytes) / bits;
        let mut mode = |(axis, &extent): (usize, &i64)| {
            if axis == major {
                return Mode::new(Int::runtime(extent), Int::ONE);
            }
            stride *= extent;
            Mode::new(Int::runtime(extent), Int::runtime(stride / extent))
        };
        let global = Layout::flat(extents.iter().enumerate().map(&mut mode));
        Ok((TmaJob { global: job.global.with_layout(global.into()), ..job }, continued))
    }

    /// `offsets` is the layout under the swizzle, with the tile of `job` first.
    fn cut(&self, offsets: &Layout, (job, continued): (TmaJob, Mode)) -> Fit<Boxes> {
        let (tile, in_order) = (job.tile.clone(), job.by_address()?);
        let tma = job.derive()?;
        let map = tma.valid_map()?.clone();
        if map.mode != SwizzleMode::NONE && map.row_bits() < 8 * map.mode.line_bytes {
            return Err(Misfit::ShortRow { bytes: map.row_bits() / 8, mode: map.mode });
        }
        let offsets = OffsetMap::new(&offsets.clone().into())?;
        let (size, boxed) = (offsets.size(), map.box_bits() / self.element.bits());
        let first_box = in_order.compose(&Layout::fixed(boxed, 1))?;
        let firsts = OffsetMap::new(&complement(&first_box, Int::fixed(size))?.into())?;
        let stages = size / tile.size()?.value();
        let next = Mode::new(Int::fixed(stages), continued.stride.times(continued.extent)?);
        let places = Layout::from_modes([tile, Layout(Tree::Leaf(next))]);
        let boxes = Boxes { tma, map, stages, are_parts: false, offsets, firsts, places };
        if boxes.firsts.size() * boxed != size {
            return Err(Misfit::Overlap);
        }
        let mut starts = (0..boxes.count()).map(|number| boxes.start_bits(self, number));
        match starts.find(|bits| bits % (8 * BOX_ALIGNMENT_BYTES) != 0) {
            Some(bits) => Err(Misfit::BoxStart { bytes: bits / 8 }),
            None => Ok(boxes),
        }
    }
}

/// With the mode of its tile that the next stage continues.
fn with_last_mode(job: TmaJob) -> Fit<(TmaJob, Mode)> {
    let last = job.tile.flat_modes().into_iter().rfind(|mode| !mode.stride.is(0));
    Ok((job, last.ok_or(Misfit::NoRun)?))
}

impl Boxes {
    /// Of all stages, and with multicast of all blocks.
    pub fn count(&self) -> i64 {
        self.firsts.size()
    }

    /// How many instructions one block issues for one stage.
    pub fn instructions(&self) -> i64 {
        self.count() / self.stages / self.tma.job.as_ref().map_or(1, |job| job.multicast)
    }

    fn start_bits(&self, tile: &Tile, number: i64) -> i64 {
        tile.start_bits() + self.offsets.at(self.firsts.at(number)) * tile.element.bits()
    }

    fn global(&self) -> Fit<&Layout> {
        Ok(self.tma.job.as_ref().ok_or(TmaError::OnlyType)?.global.layout.domain()?)
    }

    /// For each index of `tile`, the offset in the global tensor, in elements.
    pub fn global_offsets(&self, tile: &Tile) -> Fit<Vec<i64>> {
        let global = OffsetMap::new(&self.global()?.compose(&self.places)?.into())?;
        let (indices, shared) = (0..tile.map.size(), |index| tile.map.before_stages(index));
        let is_in_order = |index| shared(index) == self.offsets.at(index);
        if self.offsets.size() == tile.map.size() && indices.clone().all(is_in_order) {
            return Ok(indices.map(|index| global.at(index)).collect());
        }
        let pairs = (0..self.offsets.size()).map(|at| (self.offsets.at(at), global.at(at)));
        let by_offset: HashMap<i64, i64> = pairs.collect();
        Ok(indices.map(|index| by_offset[&shared(index)]).collect())
    }

    /// Every instruction that fills `tile`.
    pub fn transfers(&self, tile: &Tile) -> Fit<Vec<Transfer>> {
        let whole = self.tma.coordinates(&self.global()?.shape())?;
        let placed = whole.lift(|layout| layout.compose(&self.places))?;
        let transfer = |number| {
            let point = placed.at(&Coord::at(Int::fixed(self.firsts.at(number))))?.coordinates()?;
            let mut coordinates: Vec<i64> = point.leaves().iter().map(|it| it.value()).collect();
            coordinates.resize(self.map.extents.len(), 0);
            Ok(Transfer { shared_bytes: self.start_bits(tile, number) / 8, coordinates })
        };
        (0..self.count()).map(transfer).collect()
    }
}

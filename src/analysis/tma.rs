//! The boxes in which the copy engine moves a tile, by CuTe's own derivation.
//!
//! With no atom of the user's, the global tensor is taken to be a matrix with run-time extents and
//! strides, contiguous along the mode that the tile is.

use std::sync::Arc;

use super::properties::{Injectivity, injectivity};
use super::{Fit, Misfit, Tile};
use crate::algebra::{
    AnyLayout, Basis, Coord, Int, Layout, Mode, Offset, OffsetMap, Stride, Tree, complement,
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
}

impl BulkRequest {
    /// An atom that is only a type, or made for an empty tensor, tells no more than its mode.
    pub fn of_atom(atom: Option<Arc<Tma>>) -> BulkRequest {
        match atom {
            Some(atom) if atom.is_placeholder() => {
                BulkRequest { mode: Some(atom.mode), ..BulkRequest::default() }
            }
            atom => BulkRequest { atom, ..BulkRequest::default() },
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Boxes {
    pub tma: Tma,
    /// The driver accepts it.
    pub map: TensorMap,
    /// How many copies of the atom's tile the tile holds.
    pub stages: i64,
    /// From the number of a box to the tile's index of its first element.
    firsts: OffsetMap,
    /// From the tile's index to a coordinate of the global tensor. Each stage is another tile of it.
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
        let boxes = self.boxes_in(own, request, None)?;
        if injectivity(&self.map) != Injectivity::Injective {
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
        self.starts_at_multiple_of(BOX_ALIGNMENT_BYTES)?;
        if let Some((printed, _)) = request.printed {
            let wanted = Some(printed).filter(|_| !request.is_remade);
            return self.boxes_like(wanted, mode, pitch_bytes);
        }
        let Some(atom) = &request.atom else {
            let of_rank = |rank| self.cut(self.assumed_job(rank, mode, pitch_bytes)?);
            // Stages that are too small to be boxes may be a further dimension of one.
            let (matrix, whole) = (self.matrix_rank(), self.extents.len());
            return of_rank(matrix).or_else(|misfit| of_rank(whole).map_err(|_| misfit));
        };
        let job = atom.job.as_ref().ok_or(TmaError::OnlyType)?;
        let (size, own_bits) =
            (job.tile.size()?.value(), job.global.require_element("TMA")?.bits());
        let padded = atom.map.as_ref().ok().map(|map| map.format).filter(|it| it.is_padded);
        let bits = padded.map_or(own_bits, Format::shared_bits);
        let rank = (1..=self.extents.len()).find(|&rank| self.size_before(rank) == size);
        let rank = rank.filter(|_| bits == self.element.bits());
        let shared = self.stage(rank.ok_or(Misfit::OtherTile { atom: size, bits })?, mode)?;
        let last = job.tile.flat_modes().into_iter().rfind(|mode| !mode.stride.is(0));
        let boxes = self.cut((TmaJob { shared, ..job.clone() }, last.ok_or(Misfit::NoRun)?))?;
        if !request.is_remade && boxes.tma.dimensions != atom.dimensions {
            return Err(Misfit::OtherBoxes { made_for: job.shared.to_string() });
        }
        Ok(boxes)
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
        // `tma_partition` takes the tile with a whole stage grouped into mode 0.
        let ungrouped = |layout: &Layout| {
            let modes = layout.modes();
            Ok(Layout::from_modes(
                modes.iter().take(1).flat_map(Layout::modes).chain(modes.iter().skip(1).cloned()),
            ))
        };
        of(self).or_else(|misfit| {
            let tile = self.tensor.lift(ungrouped).ok().and_then(|it| Tile::of_tensor(it).ok());
            tile.and_then(|tile| of(&tile).ok()).ok_or(misfit)
        })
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

    fn cut(&self, (job, continued): (TmaJob, Mode)) -> Fit<Boxes> {
        let (tile, in_order) = (job.tile.clone(), job.by_address()?);
        let tma = job.derive()?;
        let map = tma.valid_map()?.clone();
        if map.mode != SwizzleMode::NONE && map.row_bits() < 8 * map.mode.line_bytes {
            return Err(Misfit::ShortRow { bytes: map.row_bits() / 8, mode: map.mode });
        }
        let (size, boxed) = (self.map.size(), map.box_bits() / self.element.bits());
        let first_box = in_order.compose(&Layout::fixed(boxed, 1))?;
        let firsts = OffsetMap::new(&complement(&first_box, Int::fixed(size))?.into())?;
        let stages = size / tile.size()?.value();
        let next = Mode::new(Int::fixed(stages), continued.stride.times(continued.extent)?);
        let places = Layout::from_modes([tile, Layout(Tree::Leaf(next))]);
        let boxes = Boxes { tma, map, stages, firsts, places };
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
        tile.start_bits() + tile.map.before_stages(self.firsts.at(number)) * tile.element.bits()
    }

    fn global(&self) -> Fit<&Layout> {
        Ok(self.tma.job.as_ref().ok_or(TmaError::OnlyType)?.global.layout.domain()?)
    }

    /// From the tile's index to the offset in the global tensor, in elements.
    pub fn global_offsets(&self) -> Fit<OffsetMap> {
        Ok(OffsetMap::new(&self.global()?.compose(&self.places)?.into())?)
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

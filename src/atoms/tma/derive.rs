//! The box, the descriptor and the coordinates that its instructions take.

use std::sync::Arc;

use super::{TmaError, TmaOp};
use crate::algebra::{
    AnyLayout, Basis, Int, Layout, Mode, Shape, Stride, Swizzle, Tree, coalesce, filter_zeros,
    make_identity_layout, make_layout, nullspace, right_inverse,
};
use crate::atoms::{AtomError, CopyAtom, Place, Result, Tensor, gcd};
use crate::hardware::{
    ElementType, Format, MAX_BOX_EXTENT, MAX_DIMENSIONS, SwizzleMode, TensorMap, ValueType,
};

/// What a TMA atom is made from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TmaJob {
    pub global: Tensor,
    /// One stage.
    pub shared: AnyLayout,
    /// From an index of `shared` to a coordinate of `global`.
    pub tile: Layout,
    /// How many blocks each load a share for all of them.
    pub multicast: i64,
    /// What the descriptor takes the elements for, if not for what they are.
    pub internal: Option<ElementType>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Tma {
    /// A mode for each dimension of the descriptor: the box before multicast, in the internal type,
    /// with strides that name the global modes behind it. CuTe calls it `tma_gbasis`.
    pub dimensions: Layout,
    /// What a step along each global mode adds to an instruction's coordinates.
    pub strides: Tree<Stride>,
    pub mode: SwizzleMode,
    /// Of the internal type.
    pub element_bits: i64,
    /// An atom that is known only by its type has none.
    pub job: Option<TmaJob>,
    /// It may still have a [`TensorMap::breach`].
    pub map: std::result::Result<TensorMap, TmaError>,
}

/// A global mode, and how much of it a box holds.
#[derive(Clone, Copy)]
struct Part {
    boxed: Int,
    axis: Basis,
    /// In the internal type.
    global: Mode,
}

impl Part {
    /// Whether a coordinate along it can change an address.
    fn moves(&self) -> bool {
        !self.global.extent.is(1) && !self.global.stride.is(0)
    }
}

impl TmaJob {
    /// What does not compile is refused. What fails only when the host runs is left in [`Tma::map`].
    pub fn derive(self) -> Result<Tma> {
        let (own, internal) = self.types()?;
        let mode = Tma::mode_of(self.shared.as_swizzled().map_or(Swizzle::NONE, |it| it.0))?;
        let format = Format::of(&internal).ok_or(TmaError::Format(internal.clone()))?;
        let recast = self.global.recast(&internal)?;
        let global = recast.layout.require_plain("TMA's global tensor")?;
        let parts = self.parts(&internal, global)?;
        let map = self.map(&parts, format, mode);
        let bits = own.widths_with(&internal.clone().into());
        let axes = make_identity_layout(&global.shape())?.stride();
        let strides = axes.try_map(|axis| self.step(axis.basis, &parts, bits))?;
        let named = |part: &Part| Mode::new(part.boxed, Stride::from(Int::ONE).along(part.axis));
        let dimensions = parts.iter().map(|parts| Tree::flat_or_leaf(parts.iter().map(named)));
        let (dimensions, element_bits) = (Layout(dimensions.collect()), internal.bits());
        Ok(Tma { dimensions, strides, mode, element_bits, job: Some(self), map })
    }

    /// `make_tma_atom`.
    pub fn atom(self, op: TmaOp) -> Result<CopyAtom> {
        let (own, internal) = self.types()?;
        let tma = self.derive()?;
        let bits = (tma.dimensions.size()? * Int::fixed(internal.bits()))?;
        let bits = bits.require_static("the size of a TMA box")?;
        CopyAtom::new(op.moving(bits, Some(Arc::new(tma))), own)
    }

    /// That of the global tensor, and the internal one.
    fn types(&self) -> Result<(ValueType, ElementType)> {
        let internal =
            self.internal.clone().map_or_else(|| self.global.require_element("TMA"), Ok)?;
        let own = self.global.value_type().filter(|_| self.global.engine.stored().is_some());
        let (operation, pointer) = ("TMA", self.global.engine.to_string());
        Ok((own.ok_or(AtomError::WrongSpace { operation, space: "global", pointer })?, internal))
    }

    /// From a shared offset, before the swizzle, to the tile's index. It ends at the first gap.
    pub fn by_address(&self) -> Result<Layout> {
        by_address(&self.shared)
    }

    /// The job for just one of the elements that share an address, as a scale factor's do. CuTe's
    /// `copy` moves those once.
    pub fn without_broadcast(&self) -> Result<TmaJob> {
        let shared = self.shared.domain()?;
        let (kept, all) = (filter_zeros(shared), make_layout(&shared.shape())?);
        if kept.size()? == shared.size()? {
            return Ok(self.clone());
        }
        let tile = self.tile.compose(&Layout::new(&kept.shape(), &all.stride())?)?;
        Ok(TmaJob { shared: self.shared.lift(|it| Ok(filter_zeros(it)))?, tile, ..self.clone() })
    }

    /// Whether the elements that share an address are one in global memory too.
    pub fn broadcasts_alike(&self) -> Result<bool> {
        let (global, shared) = (self.global.layout.domain()?, self.shared.domain()?);
        let apart = global.compose(&self.tile.compose(&nullspace(shared)?)?)?.flat_modes();
        Ok(apart.iter().all(|mode| mode.extent.value() == 1 || mode.stride.scale.value() == 0))
    }

    /// From a shared offset to a global coordinate.
    pub fn walk(&self) -> Result<Vec<Mode>> {
        Ok(coalesce(&self.tile.compose(&self.by_address()?)?)?.flat_modes())
    }

    /// The global modes behind each dimension of the descriptor.
    fn parts(&self, internal: &ElementType, global: &Layout) -> Result<Vec<Vec<Part>>> {
        let (tile, shared) = (self.tile.size()?, self.shared.size()?);
        if tile != shared || !tile.is_static() {
            tile.require_static("TMA's tile")?;
            shared.require_static("TMA's shared layout")?;
            return Err(TmaError::Sizes { tile, shared }.into());
        }
        let part = |boxed: Int, axis: Basis| -> Result<Part> {
            Ok(Part { boxed, axis, global: global.get(&axis.path())?.flat_modes()[0] })
        };
        let starts_a_mode = |mode: &Mode| mode.stride.scale.is(1);
        let walked = Layout::flat(self.walk()?.into_iter().take_while(starts_a_mode));
        if walked.rank() == 0 {
            return Err(TmaError::NoRun.into());
        }
        let in_global = self.global.lift(|layout| layout.compose(&walked))?.recast(internal)?;
        let mut dimensions: Vec<Vec<Part>> = Vec::new();
        for (own, recast) in walked.flat_modes().iter().zip(in_global.layout.domain()?.flat_modes())
        {
            let next = part(recast.extent, own.stride.basis)?;
            match dimensions.last_mut() {
                _ if next.boxed.is(1) => {}
                Some(last) if continues(last, &next)? => last.push(next),
                _ => dimensions.push(vec![next]),
            }
        }
        if dimensions.is_empty() {
            return Err(TmaError::NoRun.into());
        }
        for axis in make_identity_layout(&global.shape())?.flat_modes() {
            let other = part(Int::ONE, axis.stride.basis)?;
            if other.moves() && dimensions.iter().flatten().all(|it| it.axis != other.axis) {
                dimensions.push(vec![other]);
            }
        }
        if dimensions.len() > MAX_DIMENSIONS {
            let folded = dimensions.split_off(MAX_DIMENSIONS - 1).concat();
            dimensions.push(folded);
        }
        Ok(dimensions)
    }

    fn map(
        &self,
        parts: &[Vec<Part>],
        format: Format,
        mode: SwizzleMode,
    ) -> std::result::Result<TensorMap, TmaError> {
        let (extents, strides): (Vec<_>, Vec<_>) = parts.iter().map(|it| spanned(it)).unzip();
        let known = self.global.engine.stored().filter(|it| matches!(it.place, Place::At(_)));
        if let Some(bytes @ 1..) = known.map(|it| it.address_bits().rem_euclid(128) / 8) {
            return Err(TmaError::Address(bytes));
        }
        if strides[0] != 1 {
            return Err(TmaError::Major(Int::runtime(strides[0])));
        }
        let whole = parts.iter().map(|parts| parts.iter().map(|it| it.boxed.value()).product());
        Ok(TensorMap {
            format,
            extents,
            strides_bytes: strides[1..]
                .iter()
                .map(|it| it.saturating_mul(format.bits) / 8)
                .collect(),
            box_extents: shared_out(whole.collect(), self.multicast)?,
            mode,
        })
    }

    /// What a step along one global mode adds to the coordinates.
    fn step(
        &self,
        axis: Basis,
        parts: &[Vec<Part>],
        (bits, internal): (i64, i64),
    ) -> Result<Stride> {
        let mut placed = (0..).zip(parts).flat_map(|(at, all)| all.iter().map(move |it| (at, it)));
        let Some((at, part)) = placed.find(|(_, part)| part.axis == axis && part.moves()) else {
            return Ok(Int::ZERO.into());
        };
        let scale = if at == 0 {
            // The first coordinate counts internal elements.
            let own = self.global.layout.domain()?.get(&axis.path())?.flat_modes()[0].stride;
            Stride::from(Int::fixed(bits)).over(internal)?.times(own.scale)?
        } else if parts[at].len() == 1 {
            Int::ONE.into()
        } else {
            let unit = spanned(&parts[at]).1.max(1);
            Int::runtime(part.global.stride.scale.value() / unit).into()
        };
        Ok(scale.along(Basis::new(&[at])?))
    }
}

pub(super) fn by_address(shared: &AnyLayout) -> Result<Layout> {
    let plain = shared.as_swizzled().map_or(shared, |(.., inner)| inner);
    Ok(right_inverse(plain.require_plain("TMA's shared layout")?)?)
}

/// Whether the compiler can tell that `next` starts where `dimension` ends, and a box can hold both.
fn continues(dimension: &[Part], next: &Part) -> Result<bool> {
    let boxed = Int::product(dimension.iter().map(|part| part.boxed))?;
    let (end, joined) = (dimension[0].global.stride.times(boxed)?, (boxed * next.boxed)?);
    let is_known = end.scale.is_static() && joined.is_static();
    Ok(is_known && end == next.global.stride && joined.value() <= MAX_BOX_EXTENT)
}

/// The extent and the stride of one dimension that reaches all that these modes do.
fn spanned(parts: &[Part]) -> (i64, i64) {
    let modes =
        || parts.iter().map(|it| (it.global.extent.value(), it.global.stride.scale.value()));
    let unit = modes().fold(0, |unit, (_, stride)| gcd(unit, stride));
    if parts.len() == 1 || unit == 0 {
        return modes().next_back().unwrap_or_default();
    }
    let reach = modes().map(|(extent, stride)| (extent - 1).saturating_mul(stride / unit));
    (reach.fold(1, i64::saturating_add), unit)
}

/// One block's share of a box, which is cut from its last dimension on.
fn shared_out(whole: Vec<i64>, blocks: i64) -> std::result::Result<Vec<i64>, TmaError> {
    let (mut share, mut left) = (whole.clone(), blocks);
    for extent in share.iter_mut().rev() {
        let cuts = left.min(*extent);
        if cuts < 1 || *extent % cuts != 0 || left % cuts != 0 {
            break;
        }
        (*extent, left) = (*extent / cuts, left / cuts);
    }
    if left == 1 {
        return Ok(share);
    }
    let extents: Vec<String> = whole.iter().map(i64::to_string).collect();
    Err(TmaError::Multicast { extents: extents.join(" x "), blocks })
}

impl Tma {
    pub fn of_type(
        dimensions: Layout,
        strides: Tree<Stride>,
        mode: SwizzleMode,
        element_bits: i64,
    ) -> Tma {
        Tma { dimensions, strides, mode, element_bits, job: None, map: Err(TmaError::OnlyType) }
    }

    /// The mode that CuTe asks the driver for. It reads any swizzle as one of bytes.
    pub fn mode_of(swizzle: Swizzle) -> std::result::Result<SwizzleMode, TmaError> {
        match (swizzle.bits(), swizzle.base(), swizzle.shift()) {
            (2, 6, _) => Some(SwizzleMode { line_bytes: 128, chunk_bytes: 64 }),
            (0, base, shift) if (base, shift) != (4, 3) => None,
            _ => SwizzleMode::of(swizzle),
        }
        .ok_or(TmaError::Swizzle(swizzle))
    }

    /// The descriptor, if the driver accepts it.
    pub fn valid_map(&self) -> std::result::Result<&TensorMap, TmaError> {
        let map = self.map.as_ref().map_err(TmaError::clone)?;
        map.breach().map_or(Ok(map), |breach| Err(breach.into()))
    }

    /// Whether its global tensor is empty, as those are that kernels write only to name a type.
    pub fn is_placeholder(&self) -> bool {
        let size = self.job.as_ref().and_then(|job| job.global.layout.size().ok());
        size.is_none_or(|size| size.value() == 0)
    }

    /// `get_tma_tensor`: for each element of a global tensor, the coordinates that TMA takes.
    pub fn coordinates(&self, shape: &Shape) -> Result<Tensor> {
        Tensor::of_coordinates(Layout::new(shape, &self.strides)?.into())
    }

    /// How many instructions one block issues for a tile.
    pub fn instructions(&self) -> Option<i64> {
        let (job, map) = (self.job.as_ref()?, self.map.as_ref().ok()?);
        let (bits, per) = job.global.value_type()?.width();
        let stored = filter_zeros(job.shared.domain().ok()?).size().ok()?;
        let tile_bits = stored.value().checked_mul(bits)? / per;
        Some(tile_bits / self.dimensions.size().ok()?.value().checked_mul(map.format.bits)?)
    }

    /// If the tile's pieces along the box's second dimension were stored one after another: the
    /// top-level global mode of that dimension, and by what factor the box would grow.
    pub fn better_order(&self) -> Option<(usize, i64)> {
        let job = self.job.as_ref()?;
        let walk = job.walk().ok()?;
        let [_, rows, later @ ..] = &walk[..] else { return None };
        let more = later.iter().filter(|mode| mode.stride.basis == rows.stride.basis);
        let factor: i64 = more.map(|mode| mode.extent.value()).product();
        let is_cut_short = later.first().is_some_and(|next| !next.stride.scale.is(1));
        let fits = rows.extent.value() * factor <= MAX_BOX_EXTENT;
        let axis = *rows.stride.basis.path().first()?;
        (rows.stride.scale.is(1) && is_cut_short && fits && factor > 1).then_some((axis, factor))
    }
}

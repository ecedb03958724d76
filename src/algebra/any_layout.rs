//! Every kind of layout under one type, and the one place where operations are lifted over them.

use std::fmt;

use super::{
    AlgebraError, Claim, Coord, Int, Layout, MixedBits, Point, Result, Shape, Swizzle, Tree, claim,
};

/// A stand-in for a shared-memory pointer. It says that the swizzle before it acts on byte
/// addresses, and how wide an element is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PointerFlag {
    pub element_bits: i64,
    /// How many logical elements share a stored one, for a sparse pointer.
    pub sparsity: Option<i64>,
}

/// The middle term of `outer o offset o inner`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Offset {
    Int(Int),
    /// The static 0 that a cast leaves. In C++ it is unsigned, so it no longer matches the overload
    /// that drops a swizzle of no bits.
    CastZero,
    Mixed(MixedBits),
    Flag(PointerFlag),
}

impl Offset {
    pub const ZERO: Offset = Offset::Int(Int::ZERO);

    /// In CuTe's arithmetic a flag is a static 0, and any sum loses it.
    pub fn bits(self) -> MixedBits {
        match self {
            Offset::Int(offset) => offset.into(),
            Offset::Mixed(bits) => bits,
            Offset::CastZero | Offset::Flag(_) => Int::ZERO.into(),
        }
    }

    pub fn to_int(self) -> Int {
        self.bits().to_int()
    }
}

impl From<MixedBits> for Offset {
    fn from(bits: MixedBits) -> Offset {
        if bits.runtime_mask > 0 { Offset::Mixed(bits) } else { Offset::Int(bits.to_int()) }
    }
}

impl fmt::Display for Offset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Offset::Int(_) | Offset::CastZero => self.to_int().fmt(f),
            Offset::Mixed(bits) => bits.fmt(f),
            Offset::Flag(PointerFlag { element_bits, sparsity: None }) => {
                write!(f, "smem_ptr[{element_bits}b](unset)")
            }
            Offset::Flag(PointerFlag { element_bits, sparsity: Some(sparsity) }) => {
                write!(f, "smem_sparse<{sparsity}>_ptr[{element_bits}b](unset)")
            }
        }
    }
}

/// `outer(offset + inner(c))`. The inner layout gives the domain.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Composed {
    pub outer: AnyLayout,
    pub offset: Offset,
    pub inner: AnyLayout,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Plain(Layout),
    Swizzle(Swizzle),
    Composed(Box<Composed>),
    /// Layouts of one rank that are indexed together. Never empty.
    Zip(Vec<AnyLayout>),
}

/// A plain layout, a swizzle, a composed layout such as `Sw<3,3,3> o _0 o (_8,_64):(_64,_1)`, or a
/// `ZipLayout`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AnyLayout(pub(crate) Kind, pub(crate) super::Origin);

impl AnyLayout {
    fn new(kind: Kind) -> AnyLayout {
        AnyLayout(kind, super::Origin::default())
    }

    /// `outer o offset o inner`, exactly as given.
    pub(crate) fn composed(
        outer: impl Into<AnyLayout>,
        offset: Offset,
        inner: impl Into<AnyLayout>,
    ) -> AnyLayout {
        AnyLayout::new(Kind::Composed(Box::new(Composed {
            outer: outer.into(),
            offset,
            inner: inner.into(),
        })))
    }

    /// As CuTe's three-argument `composition`, which drops a swizzle of no bits.
    pub(crate) fn simplified(
        outer: impl Into<AnyLayout>,
        offset: Offset,
        inner: impl Into<AnyLayout>,
    ) -> AnyLayout {
        let (outer, inner) = (outer.into(), inner.into());
        match (&outer.0, &inner.0) {
            (Kind::Swizzle(swizzle), Kind::Plain(_))
                if swizzle.bits() == 0 && offset == Offset::ZERO =>
            {
                inner
            }
            _ => AnyLayout::composed(outer, offset, inner),
        }
    }

    /// As [`Self::composed`], but a swizzle joins the swizzles of `inner` in one outer function.
    /// The text and the offsets are the same, and CuTe can slice only this nesting.
    pub(crate) fn chained(outer: AnyLayout, offset: Offset, inner: AnyLayout) -> AnyLayout {
        match inner.as_composed() {
            Some(under)
                if outer.domain().is_err()
                    && under.outer.domain().is_err()
                    && !matches!(offset, Offset::Flag(_)) =>
            {
                AnyLayout::composed(
                    AnyLayout::composed(outer, offset, under.outer.clone()),
                    under.offset,
                    under.inner.clone(),
                )
            }
            _ => AnyLayout::composed(outer, offset, inner),
        }
    }

    /// `layout`, then each of `swizzles` from the last to the first. The swizzles form one outer
    /// function, the nesting that CuTe can slice.
    pub fn swizzled(swizzles: &[Swizzle], layout: Layout) -> AnyLayout {
        let chain = swizzles.iter().rev().map(|&swizzle| AnyLayout::from(swizzle));
        match chain.reduce(|inner, outer| AnyLayout::composed(outer, Offset::ZERO, inner)) {
            Some(chain) => AnyLayout::simplified(chain, Offset::ZERO, layout),
            None => layout.into(),
        }
    }

    pub(crate) fn zipped(layouts: Vec<AnyLayout>) -> Result<AnyLayout> {
        let ranks = layouts.iter().map(AnyLayout::rank).collect::<Result<Vec<_>>>()?;
        let &first =
            ranks.first().ok_or_else(|| AlgebraError::undefined("ZipLayout", "no layouts"))?;
        match ranks.iter().find(|&&rank| rank != first) {
            Some(&other) => Err(AlgebraError::ZipRanks { first, other }),
            None => Ok(AnyLayout::new(Kind::Zip(layouts))),
        }
    }

    /// The layout, if there is nothing more to it than a shape and a stride.
    pub fn as_plain(&self) -> Option<&Layout> {
        match &self.0 {
            Kind::Plain(layout) => Some(layout),
            _ => None,
        }
    }

    pub(crate) fn as_composed(&self) -> Option<&Composed> {
        match &self.0 {
            Kind::Composed(composed) => Some(composed),
            _ => None,
        }
    }

    pub(crate) fn as_swizzle(&self) -> Option<Swizzle> {
        match self.0 {
            Kind::Swizzle(swizzle) => Some(swizzle),
            _ => None,
        }
    }

    /// The parts of `Sw<..> o offset o inner`.
    pub(crate) fn as_swizzled(&self) -> Option<(Swizzle, Offset, &AnyLayout)> {
        let composed = self.as_composed()?;
        Some((composed.outer.as_swizzle()?, composed.offset, &composed.inner))
    }

    pub(crate) fn require_plain(&self, operation: &'static str) -> Result<&Layout> {
        self.as_plain().ok_or_else(|| {
            AlgebraError::undefined(operation, format!("{self}, which is not a plain layout"))
        })
    }

    /// The pointer flag at any depth of a composition.
    pub(crate) fn pointer_flag(&self) -> Option<PointerFlag> {
        match self.as_composed()? {
            Composed { offset: Offset::Flag(flag), .. } => Some(*flag),
            Composed { outer, inner, .. } => inner.pointer_flag().or_else(|| outer.pointer_flag()),
        }
    }

    /// The plain layout that coordinates go through first. It has the shape of the whole.
    pub fn domain(&self) -> Result<&Layout> {
        match &self.0 {
            Kind::Plain(layout) => Ok(layout),
            Kind::Swizzle(swizzle) => {
                Err(AlgebraError::undefined("a shape", format!("the bare swizzle {swizzle}")))
            }
            Kind::Composed(composed) => composed.inner.domain(),
            Kind::Zip(layouts) => layouts[0].domain(),
        }
    }

    pub(crate) fn shape(&self) -> Result<Shape> {
        self.domain().map(Layout::shape)
    }

    pub(crate) fn size(&self) -> Result<Int> {
        self.domain()?.size()
    }

    pub(crate) fn rank(&self) -> Result<usize> {
        self.domain().map(Layout::rank)
    }

    /// Applies an operation on plain layouts to the domain, and keeps the swizzles around it.
    ///
    /// ```
    /// # use cute_viz::{algebra::coalesce, any_layout};
    /// let flat = any_layout("Sw<1,0,2> o _0 o (_2,_4):(_1,_2)")?.lift(coalesce)?;
    /// assert_eq!(flat.to_string(), "Sw<1,0,2> o _0 o _8:_1");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn lift(&self, operation: impl Fn(&Layout) -> Result<Layout>) -> Result<AnyLayout> {
        self.graft(&|layout| operation(layout).map(AnyLayout::from))
    }

    pub(super) fn graft(
        &self,
        operation: &dyn Fn(&Layout) -> Result<AnyLayout>,
    ) -> Result<AnyLayout> {
        match &self.0 {
            Kind::Plain(_) | Kind::Swizzle(_) => operation(self.domain()?),
            Kind::Composed(composed) => Ok(AnyLayout::simplified(
                composed.outer.clone(),
                composed.offset,
                composed.inner.graft(operation)?,
            )),
            Kind::Zip(layouts) => AnyLayout::zipped(
                layouts.iter().map(|layout| layout.graft(operation)).collect::<Result<_>>()?,
            ),
        }
    }

    /// Where a coordinate lands, as CuTe computes it: a flagged swizzle acts on the element index.
    pub(crate) fn apply(&self, coord: &Coord) -> Result<Point> {
        match &self.0 {
            Kind::Plain(layout) => layout.apply(coord),
            Kind::Swizzle(swizzle) => {
                let index = coord.as_leaf().ok_or_else(|| {
                    AlgebraError::undefined("a swizzle", format!("the tuple {coord}"))
                })?;
                Ok(Point::from_int(swizzle.apply_marked(index.start())))
            }
            Kind::Composed(composed) => {
                let between = Point::from_int(composed.offset.to_int())
                    .plus(&composed.inner.apply(coord)?)?;
                composed.outer.apply(&Coord::from_shape(&between.coordinates()?))
            }
            Kind::Zip(layouts) => layouts.iter().map(|layout| layout.apply(coord)).collect(),
        }
    }

    /// The modes under `_`, and the offset at which they start.
    ///
    /// Law: `offset + slice(c) == self(coord with c in place of the underscores)`.
    pub(crate) fn slice_and_offset(&self, coord: &Coord) -> Result<(AnyLayout, Point)> {
        match &self.0 {
            Kind::Plain(_) | Kind::Swizzle(_) => {
                Ok((self.domain()?.slice(coord)?.into(), self.apply(coord)?))
            }
            Kind::Composed(composed) => {
                if let (Some(swizzle), Some(layout)) =
                    (composed.outer.as_swizzle(), composed.inner.as_plain())
                {
                    let (result, offset) = claim::muted(|| {
                        super::swizzled_slice::slice_and_offset(
                            coord,
                            swizzle,
                            composed.offset,
                            layout,
                        )
                    })?;
                    claim::make(|| Claim::Slice {
                        layout: self.clone(),
                        coord: coord.clone(),
                        result: result.clone(),
                        offset: offset.clone(),
                    });
                    return Ok((result, offset));
                }
                let (inner, start) = composed.inner.slice_and_offset(coord)?;
                Ok((composed.moved_by(&start, inner)?, Point::ZERO))
            }
            Kind::Zip(layouts) => {
                let sliced = layouts.iter().map(|layout| layout.slice_and_offset(coord));
                let (slices, offsets): (Vec<_>, Vec<_>) = sliced.collect::<Result<_>>()?;
                Ok((AnyLayout::zipped(slices)?, Tree::Tuple(offsets)))
            }
        }
    }

    /// The same layout with its origin moved to `coord`, and the offset that is left outside it.
    pub(crate) fn domain_offset(&self, coord: &Coord) -> Result<(AnyLayout, Point)> {
        match self.as_composed() {
            Some(composed) => Ok((
                composed.moved_by(&composed.inner.apply(coord)?, composed.inner.clone())?,
                Point::ZERO,
            )),
            None => Ok((self.clone(), self.apply(coord)?)),
        }
    }

    pub(crate) fn node_count(&self) -> usize {
        match &self.0 {
            Kind::Plain(layout) => layout.0.node_count(),
            Kind::Swizzle(_) => 1,
            Kind::Composed(composed) => {
                1 + composed.outer.node_count() + composed.inner.node_count()
            }
            Kind::Zip(layouts) => 1 + layouts.iter().map(AnyLayout::node_count).sum::<usize>(),
        }
    }

    pub(crate) fn nesting(&self) -> usize {
        match &self.0 {
            Kind::Plain(layout) => layout.depth(),
            Kind::Swizzle(_) => 0,
            Kind::Composed(composed) => 1 + composed.outer.nesting().max(composed.inner.nesting()),
            Kind::Zip(layouts) => 1 + layouts.iter().map(AnyLayout::nesting).max().unwrap_or(0),
        }
    }
}

impl Composed {
    fn moved_by(&self, start: &Point, inner: AnyLayout) -> Result<AnyLayout> {
        let offset = (self.offset.to_int() + start.require_int("a composed layout's offset")?)?;
        Ok(AnyLayout::composed(self.outer.clone(), Offset::Int(offset), inner))
    }
}

impl From<Layout> for AnyLayout {
    fn from(layout: Layout) -> AnyLayout {
        AnyLayout::new(Kind::Plain(layout))
    }
}

impl From<Swizzle> for AnyLayout {
    fn from(swizzle: Swizzle) -> AnyLayout {
        AnyLayout::new(Kind::Swizzle(swizzle))
    }
}

impl fmt::Display for AnyLayout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Kind::Plain(layout) => layout.fmt(f),
            Kind::Swizzle(swizzle) => swizzle.fmt(f),
            Kind::Composed(composed) => {
                write!(f, "{} o {} o {}", composed.outer, composed.offset, composed.inner)
            }
            Kind::Zip(layouts) => write!(f, "ZipLayout{}", Tree::flat(layouts)),
        }
    }
}

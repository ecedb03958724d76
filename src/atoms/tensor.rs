//! A tensor without data: a layout, and what its offsets are added to.

use std::fmt;

use super::{AtomError, Engine, Pointer, Result, Space, SparsePointer};
use crate::algebra::{
    self, AlgebraError, AnyLayout, Cast, Coord, Int, Kind, Layout, Offset, Point, PointerFlag,
    Swizzle, Tiler, Tree, zipped_divide,
};
use crate::hardware::{ElementType, ValueType};

/// What slicing has removed from a tensor's layout. CuTe forgets it, but it explains why one
/// thread's part does not vectorize, and whether the other threads' parts are aligned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct SlicedAway {
    /// The gcd of the strides of the fixed modes; 0 if there are none.
    pub step_bits: i64,
    pub swizzle: Option<Swizzle>,
    /// From the first element to the end of the cosize, before any slice.
    pub range_bits: Option<(i64, i64)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Tensor {
    pub engine: Engine,
    pub layout: AnyLayout,
    pub(super) sliced_away: SlicedAway,
    whole: algebra::Origin,
}

impl Tensor {
    /// CuTe's `make_tensor`, which moves a flagged layout's swizzle into the pointer.
    pub fn new(engine: Engine, layout: AnyLayout) -> Result<Tensor> {
        layout.domain()?;
        if let Engine::Sparse(SparsePointer { divides: false, .. }) = engine {
            return Err(AtomError::BareSparsePointer);
        }
        let Some((swizzle, Offset::Flag(flag), inner)) = layout.as_swizzled() else {
            return Ok(Tensor {
                engine,
                layout,
                sliced_away: SlicedAway::default(),
                whole: Default::default(),
            });
        };
        let pointer = require_shared(&engine, "a layout with a pointer flag")?;
        if flag.sparsity != engine.sparsity() {
            let (user, found) = (layout.to_string(), engine.to_string());
            return Err(AtomError::Sparsity { user, wanted: flag.sparsity, found });
        }
        let (wanted, found) = (flag.element_bits, pointer.element.bits());
        if wanted != found {
            return Err(AtomError::ElementWidth { user: layout.to_string(), wanted, found });
        }
        Tensor::new(engine.with_stored(pointer.clone().swizzled(swizzle)), inner.clone())
    }

    /// A tensor at the start of an allocation.
    pub fn in_memory(space: Space, element: ElementType, layout: AnyLayout) -> Result<Tensor> {
        Tensor::new(Engine::Pointer(Pointer::new(space, element)), layout)
    }

    /// A tensor that owns its registers: `make_tensor<T>(layout)`.
    pub fn owning(element: ElementType, layout: AnyLayout) -> Result<Tensor> {
        if !super::is_static(layout.domain()?) {
            return Err(AtomError::RuntimeFragment { layout: layout.to_string() });
        }
        Tensor::in_memory(Space::Generic, element, layout)
    }

    /// A tensor whose elements are the coordinates that `layout` produces.
    pub fn of_coordinates(layout: AnyLayout) -> Result<Tensor> {
        let mut strides = layout.domain()?.flat_modes().into_iter().map(|mode| mode.stride);
        let profile = strides
            .try_fold(Point::ZERO, |sum, stride| sum.plus(&Tree::Leaf(stride.times(Int::ZERO)?)))?;
        Tensor::new(Engine::Coordinates(profile.expanded().map(|_| Int::ZERO.into())), layout)
    }

    pub fn zipped(tensors: &[Tensor]) -> Result<Tensor> {
        let parts = tensors.iter().map(|tensor| (tensor.engine.clone(), tensor.layout.clone()));
        let (engines, layouts) = parts.unzip();
        Tensor::new(Engine::Zip(engines), AnyLayout::zipped(layouts)?)
    }

    pub fn unzipped(&self) -> Result<Vec<Tensor>> {
        let (Engine::Zip(engines), Kind::Zip(layouts)) = (&self.engine, &self.layout.0) else {
            return Err(AlgebraError::undefined("unzip_tensor", self).into());
        };
        let pairs = engines.iter().cloned().zip(layouts.iter().cloned());
        pairs.map(|(engine, layout)| Tensor::new(engine, layout)).collect()
    }

    /// The same data through another layout.
    pub fn with_layout(&self, layout: AnyLayout) -> Tensor {
        Tensor { layout, ..self.clone() }
    }

    /// The same, remembering that it is one thread's part of `whole`.
    pub fn part_of(self, whole: Tensor) -> Tensor {
        Tensor { whole: algebra::Origin::new(whole), ..self }
    }

    /// What was partitioned on the way to this tensor.
    pub fn whole(&self) -> Option<&Tensor> {
        self.whole.get()
    }

    /// The same layout over other data.
    pub fn with_pointer(&self, pointer: Pointer) -> Tensor {
        Tensor { engine: Engine::Pointer(pointer), ..self.clone() }
    }

    /// Applies an operation on plain layouts, as [`AnyLayout::lift`] does.
    pub fn lift(&self, operation: impl Fn(&Layout) -> algebra::Result<Layout>) -> Result<Tensor> {
        Ok(self.with_layout(self.layout.lift(operation)?))
    }

    /// The type of the elements, where they have a dense one.
    pub fn element(&self) -> Option<ElementType> {
        match &self.engine {
            Engine::Pointer(pointer) => Some(pointer.element.clone()),
            Engine::Counting(_) => ElementType::named("int"),
            _ => None,
        }
    }

    pub fn require_element(&self, operation: &'static str) -> Result<ElementType> {
        if let Engine::Sparse(pointer) = &self.engine {
            return Err(AtomError::NeedsDense { operation, found: pointer.value_type() });
        }
        let untyped = || format!("{self}, whose elements have no width");
        Ok(self.element().ok_or_else(|| AlgebraError::undefined(operation, untyped()))?)
    }

    /// The modes under `_`, starting where the other indices lead.
    pub fn slice(&self, coord: &Coord) -> Result<Tensor> {
        let (layout, offset) = self.layout.slice_and_offset(coord)?;
        let bits = self.element().map_or(0, |element| element.bits());
        let fixed = self.layout.domain()?.dice(coord)?.flat_modes();
        let steps = fixed.iter().filter(|mode| mode.extent.value() > 1);
        let step_bits = steps.fold(self.sliced_away.step_bits, |step, mode| {
            super::gcd(step, mode.stride.scale.value().saturating_mul(bits))
        });
        let swizzle = self.swizzle_of_elements();
        let range_bits = self.sliced_away.range_bits.or_else(|| self.range_bits());
        let sliced_away = SlicedAway { step_bits, swizzle, range_bits };
        Ok(Tensor {
            engine: self.engine.advanced(&offset)?,
            layout,
            sliced_away,
            whole: self.whole.clone(),
        })
    }

    fn range_bits(&self) -> Option<(i64, i64)> {
        let (pointer, cosize) =
            (self.engine.as_pointer()?, self.layout.domain().ok()?.cosize().ok()?);
        let offset = self.layout.as_composed().map_or(0, |it| it.offset.to_int().value());
        let start = pointer.offset_bits.checked_add(offset.checked_mul(pointer.element.bits())?)?;
        Some((start, start.checked_add(cosize.value().checked_mul(pointer.element.bits())?)?))
    }

    /// The memory of the tensor that this is a slice of, by its cosize.
    pub fn range_before_slicing_bits(&self) -> Option<(i64, i64)> {
        self.sliced_away.range_bits
    }

    /// Whether slicing has turned a swizzle into strides.
    pub fn has_lost_swizzle(&self) -> bool {
        self.sliced_away.swizzle.is_some() && self.layout.as_swizzled().is_none()
    }

    /// The swizzle in the layout, or the one that slicing has turned into strides.
    pub(super) fn swizzle_of_elements(&self) -> Option<Swizzle> {
        self.layout.as_swizzled().map(|(swizzle, ..)| swizzle).or(self.sliced_away.swizzle)
    }

    pub fn domain_offset(&self, coord: &Coord) -> Result<Tensor> {
        let (layout, offset) = self.layout.domain_offset(coord)?;
        Ok(Tensor {
            engine: self.engine.advanced(&offset)?,
            layout,
            whole: self.whole.clone(),
            ..*self
        })
    }

    /// The element at `coord`: a count, a coordinate, or for a pointer the true offset in elements.
    pub fn at(&self, coord: &Coord) -> Result<Point> {
        match &self.engine {
            Engine::Coordinates(start) => Ok(start.plus(&self.layout.apply(coord)?)?),
            Engine::Zip(_) => self.unzipped()?.iter().map(|tensor| tensor.at(coord)).collect(),
            _ => Ok(self.offsets()?.apply(coord)?),
        }
    }

    /// A layout that gives each element's true offset from the start of the allocation, which
    /// counts stored elements.
    pub fn offsets(&self) -> Result<AnyLayout> {
        let (swizzle, start) = match &self.engine {
            Engine::Counting(start) => (None, *start),
            Engine::Pointer(Pointer { element, offset_bits, swizzle, .. }) => {
                let swizzle = swizzle.map(|of_bytes| of_bytes.recast(8, element.bits()));
                (swizzle.transpose()?, offset_bits.div_euclid(element.bits()))
            }
            Engine::Sparse(pointer) => return self.as_stored(pointer)?.offsets(),
            Engine::Descriptor(..) => (None, 0),
            Engine::Coordinates(start) => (None, start.require_int("listing offsets")?.value()),
            Engine::Zip(_) => return Err(AlgebraError::undefined("listing offsets", self).into()),
        };
        let start = Offset::Int(Int::runtime(start));
        Ok(AnyLayout::composed(swizzle.unwrap_or(Swizzle::NONE), start, self.layout.clone()))
    }

    /// As [`Self::offsets`], but just the layout where the engine adds nothing to that.
    pub fn placed_layout(&self) -> Result<AnyLayout> {
        let offsets = self.offsets()?;
        match offsets.as_swizzled() {
            _ if self.engine.sparsity().is_some() => Ok(offsets),
            Some((swizzle, start, _)) if start.to_int().value() != 0 => {
                let start = Offset::Int(Int::fixed(start.to_int().value()));
                Ok(AnyLayout::composed(swizzle, start, self.layout.clone()))
            }
            _ => Ok(self.flagged_layout().in_elements()?),
        }
    }

    /// Where offset 0 lies after a multiple of 1,024 bytes.
    pub fn origin_bits(&self) -> i64 {
        self.engine.stored().map_or(0, Pointer::origin_bits)
    }

    /// The layout, with a pointer's swizzle put back in front of it as a flagged one.
    pub fn flagged_layout(&self) -> AnyLayout {
        let Some(Pointer { swizzle: Some(swizzle), element, .. }) = self.engine.stored() else {
            return self.layout.clone();
        };
        let flag = PointerFlag { element_bits: element.bits(), sparsity: self.engine.sparsity() };
        AnyLayout::composed(*swizzle, Offset::Flag(flag), self.layout.clone())
    }

    /// Moves the pointer's swizzle of bytes into the layout, as one of elements.
    pub fn position_independent(&self) -> Result<Tensor> {
        let pointer = require_shared(&self.engine, "as_position_independent_swizzle_tensor")?;
        let engine = self.engine.with_stored(Pointer { swizzle: None, ..pointer.clone() });
        Ok(Tensor {
            engine,
            layout: self.flagged_layout().in_elements()?,
            whole: self.whole.clone(),
            ..*self
        })
    }

    /// The same memory as elements of another type.
    pub fn recast(&self, element: &ElementType) -> Result<Tensor> {
        self.recast_to(&element.clone().into())
    }

    /// The same, for a type that may be sparse.
    pub fn recast_to(&self, new: &ValueType) -> Result<Tensor> {
        let old = match self.value_type() {
            Some(own) if own == *new => return Ok(self.clone()),
            Some(own) if self.engine.stored().is_some() => own,
            _ => return Err(AlgebraError::undefined("recast", &self.engine).into()),
        };
        if old.sparsity > 1 && new.sparsity > 1 {
            return Err(AtomError::NeedsDense {
                operation: "a recast to a sparse type",
                found: old,
            });
        }
        let (old_width, new_width) = old.widths_with(new);
        let layout = self.layout.recast(old_width, new_width)?;
        let (old_bits, new_bits) = (old.stored.bits(), new.stored.bits());
        // Along a negative stride, a wider element starts at the last of those that it joins.
        let mut shift = Int::ZERO;
        if let (Some(old), Some(new)) = (self.layout.as_plain(), layout.as_plain())
            && old_bits.max(8) < new_bits
        {
            for (old, new) in old.flat_modes().into_iter().zip(new.flat_modes()) {
                shift = (shift + ((old.extent - new.extent)? * old.stride.scale)?.min(Int::ZERO))?;
            }
        }
        let moved = self.engine.advanced(&Point::from_int(shift))?;
        let engine = match moved.stored() {
            Some(address) => Engine::over(new.clone(), address)?,
            None => moved,
        };
        Ok(Tensor { engine, layout, whole: self.whole.clone(), ..*self })
    }

    /// Cuts the tensor into tiles, and keeps the tile at `coord`: `local_tile`.
    pub fn inner_partition(&self, tiler: &Tiler, coord: &Coord) -> Result<Tensor> {
        self.divide_and_fix(tiler, 1, coord)
    }

    /// Cuts the tensor into tiles, and keeps the element at `coord` of every tile.
    pub fn outer_partition(&self, tiler: &Tiler, coord: &Coord) -> Result<Tensor> {
        self.divide_and_fix(tiler, 0, coord)
    }

    fn divide_and_fix(&self, tiler: &Tiler, fixed: usize, coord: &Coord) -> Result<Tensor> {
        let tiles = self.lift(|layout| zipped_divide(layout, tiler))?;
        let halves = tiles.layout.domain()?.modes();
        let index = |(position, half): (usize, &Layout)| match coord {
            _ if position != fixed => Ok(Coord::all_of(half.rank())),
            Tree::Leaf(_) => Ok(coord.clone()),
            Tree::Tuple(_) => coord.append(half.rank(), &Coord::ALL),
        };
        tiles.slice(&halves.iter().enumerate().map(index).collect::<algebra::Result<_>>()?)
    }

    /// The elements of one thread, when `threads` is repeated over the tensor.
    pub fn local_partition(&self, threads: &Layout, thread: Int) -> Result<Tensor> {
        let tiler = Tiler::from_shape(&threads.shape().product_each()?);
        self.outer_partition(&tiler, &Coord::from_shape(&threads.flat_coord_of(thread)?))
    }
}

/// The pointer to what is stored, which may be sparse.
pub(super) fn require_shared<'a>(
    engine: &'a Engine,
    operation: &'static str,
) -> Result<&'a Pointer> {
    let pointer = engine.stored().filter(|pointer| pointer.space == Space::Shared);
    pointer.ok_or_else(|| AtomError::WrongSpace {
        operation,
        space: "shared",
        pointer: engine.to_string(),
    })
}

impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} o {}", self.engine, self.layout)
    }
}

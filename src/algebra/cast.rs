//! Viewing the same memory as wider or narrower elements.

use super::{
    AlgebraError, AnyLayout, Int, Kind, Layout, MixedBits, Mode, Offset, PointerFlag, Result,
    Swizzle,
};

pub(crate) trait Cast: Clone {
    /// Treats each `factor` adjacent elements as one.
    fn upcast(&self, factor: i64) -> Result<Self>;

    /// Splits each element into `factor`.
    fn downcast(&self, factor: i64) -> Result<Self>;

    /// Goes from elements of `old_bits` to elements of `new_bits`.
    fn recast(&self, old_bits: i64, new_bits: i64) -> Result<Self> {
        let (old, new) = (Int::fixed(old_bits), Int::fixed(new_bits));
        let common = old.gcd(new);
        let (up, down) = ((new / common)?.value(), (old / common)?.value());
        let grouped = if up == 1 { self.clone() } else { self.upcast(up)? };
        if down == 1 { Ok(grouped) } else { grouped.downcast(down) }
    }
}

impl Cast for Layout {
    fn upcast(&self, factor: i64) -> Result<Layout> {
        let group = Int::fixed(factor);
        let upcast_mode = |&mode: &Mode| {
            if !mode.stride.scale.is_static() {
                return Ok(Mode::new(
                    mode.extent,
                    mode.stride.with_scale(mode.stride.scale.exact_div(group)?),
                ));
            }
            let stride = mode.stride.require_int("upcast")?;
            if stride.is(0) {
                return Ok(mode);
            }
            if !(stride % group)?.is(0) && !(group % stride)?.is(0) {
                return Err(AlgebraError::UpcastDivisibility { factor, stride });
            }
            let (per_group, groups_apart) =
                (group.ceil_div(stride.abs()?)?, stride.abs()?.ceil_div(group)?);
            Ok(Mode::new(mode.extent.ceil_div(per_group)?, (groups_apart * stride.signum())?))
        };
        self.0.try_map(upcast_mode).map(Layout)
    }

    fn downcast(&self, factor: i64) -> Result<Layout> {
        if !self.0.leaves().iter().any(|mode| mode.stride.is(1)) {
            return Err(AlgebraError::NoUnitStride { layout: self.to_string() });
        }
        let parts = Int::fixed(factor);
        let downcast_mode = |&Mode { extent, stride }: &Mode| {
            if stride.is(1) || stride.is(-1) {
                Ok(Mode::new((extent * parts)?, stride))
            } else {
                Ok(Mode::new(extent, stride.times(parts)?))
            }
        };
        self.0.try_map(downcast_mode).map(Layout)
    }
}

fn log2(factor: i64) -> Result<i64> {
    if factor > 0 && factor.count_ones() == 1 {
        Ok(factor.ilog2().into())
    } else {
        Err(AlgebraError::CastFactor { factor })
    }
}

impl Cast for Swizzle {
    /// Swizzled bits that fall inside the wider element are lost.
    fn upcast(&self, factor: i64) -> Result<Swizzle> {
        let base = self.base() - log2(factor)?;
        Swizzle::new((self.bits() + base.min(0)).max(0), base.max(0), self.shift())
    }

    fn downcast(&self, factor: i64) -> Result<Swizzle> {
        Swizzle::new(self.bits(), self.base() + log2(factor)?, self.shift())
    }
}

impl Offset {
    /// Scales an offset by `scale`, and a flag's element width by `widen`.
    fn cast(
        self,
        factor: i64,
        scale: fn(Int, Int) -> Result<Int>,
        widen: fn(Int, Int) -> Result<Int>,
    ) -> Result<Offset> {
        let by = |change: fn(Int, Int) -> Result<Int>, value| {
            change(Int::fixed(value), Int::fixed(factor)).map(Int::value)
        };
        Ok(match self {
            Offset::ZERO | Offset::CastZero => Offset::CastZero,
            Offset::Int(offset) => Offset::Int(scale(offset, Int::fixed(factor))?),
            Offset::Mixed(bits) => {
                log2(factor)?;
                MixedBits {
                    runtime_mask: by(scale, bits.runtime_mask)?,
                    value: by(scale, bits.value)?,
                }
                .into()
            }
            Offset::Flag(PointerFlag { sparsity: Some(_), .. }) => {
                return Err(AlgebraError::SparseCast);
            }
            Offset::Flag(flag) => {
                Offset::Flag(PointerFlag { element_bits: by(widen, flag.element_bits)?, ..flag })
            }
        })
    }
}

impl Cast for Offset {
    fn upcast(&self, factor: i64) -> Result<Offset> {
        self.cast(factor, Int::exact_div, |bits, factor| bits * factor)
    }

    fn downcast(&self, factor: i64) -> Result<Offset> {
        self.cast(factor, |offset, factor| offset * factor, |bits, factor| bits / factor)
    }
}

impl AnyLayout {
    fn cast(&self, factor: i64, up: bool) -> Result<AnyLayout> {
        fn part<T: Cast>(part: &T, factor: i64, up: bool) -> Result<T> {
            if up { part.upcast(factor) } else { part.downcast(factor) }
        }
        match &self.0 {
            Kind::Plain(layout) => part(layout, factor, up).map(AnyLayout::from),
            Kind::Swizzle(swizzle) => part(swizzle, factor, up).map(AnyLayout::from),
            Kind::Composed(composed) => {
                if let Offset::Int(offset) = composed.offset {
                    offset.require_static("the offset of a layout that is cast")?;
                }
                // A flagged swizzle acts on bytes, whatever the element.
                let outer = match composed.offset {
                    Offset::Flag(_) => composed.outer.clone(),
                    _ => composed.outer.cast(factor, up)?,
                };
                Ok(AnyLayout::simplified(
                    outer,
                    part(&composed.offset, factor, up)?,
                    composed.inner.cast(factor, up)?,
                ))
            }
            Kind::Zip(_) => Err(AlgebraError::undefined("a cast", self)),
        }
    }

    /// The layout with its true addresses: a flagged swizzle of bytes becomes one of elements.
    /// This is CuTe's `as_position_independent_swizzle_layout`, and changes no other layout.
    pub fn in_elements(&self) -> Result<AnyLayout> {
        let Some(composed) = self.as_composed().filter(|_| self.pointer_flag().is_some()) else {
            return Ok(self.clone());
        };
        let inner = composed.inner.in_elements()?;
        let Offset::Flag(PointerFlag { element_bits, sparsity }) = composed.offset else {
            return Ok(AnyLayout::composed(composed.outer.in_elements()?, composed.offset, inner));
        };
        let logical_bits_per_byte = (Int::fixed(8) * Int::fixed(sparsity.unwrap_or(1)))?.value();
        Ok(AnyLayout::simplified(
            composed.outer.recast(logical_bits_per_byte, element_bits)?,
            Offset::ZERO,
            inner,
        ))
    }
}

impl Cast for AnyLayout {
    fn upcast(&self, factor: i64) -> Result<AnyLayout> {
        self.cast(factor, true)
    }

    fn downcast(&self, factor: i64) -> Result<AnyLayout> {
        self.cast(factor, false)
    }
}

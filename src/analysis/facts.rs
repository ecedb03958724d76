//! Everything that `info` says about a layout, as data.

use super::properties::{self, Injectivity, Run};
use super::{bits, vectors};
use crate::algebra::{AlgebraError, AnyLayout, Int, Layout, OffsetMap, Result, Shape};
use crate::atoms::{Place, Pointer};

#[derive(Clone, Debug)]
pub(crate) struct Facts {
    /// The plain layout under any swizzle.
    pub domain: Layout,
    pub size: i64,
    /// CuTe's, which ignores swizzles and the signs of strides. A tuple for basis strides.
    pub coshape: Option<Shape>,
    pub injectivity: Injectivity,
    /// Nothing if the layout gives coordinates or tuples.
    pub offsets: Option<OffsetFacts>,
}

/// Each `None` is a question that the structure leaves open, of a layout too large to list.
#[derive(Clone, Debug)]
pub(crate) struct OffsetFacts {
    pub map: OffsetMap,
    pub distinct: Option<i64>,
    /// The least and the greatest.
    pub extremes: Option<(i64, i64)>,
    pub run: Run,
    pub vector_length: Option<i64>,
    /// The offset of each power-of-two index, if the layout is linear over bits.
    pub bit_columns: Option<Vec<i64>>,
}

impl Facts {
    /// Of the true offsets: a flagged swizzle acts on bytes. `pointer` says where offset 0 lies.
    pub fn of(layout: &AnyLayout, pointer: Option<&Pointer>) -> Result<Facts> {
        let domain = layout.domain()?.clone();
        if let Some(mode) = domain.flat_modes().iter().find(|mode| mode.extent.value() <= 0) {
            let (extent, layout) = (mode.extent, layout.to_string());
            return Err(AlgebraError::EmptyExtent { operation: "a listing", extent, layout });
        }
        let has_basis = domain.flat_modes().iter().any(|mode| mode.stride.as_int().is_none());
        let size = domain.size()?.value();
        let map = match OffsetMap::new(layout) {
            Err(error) if !has_basis && layout.as_plain().is_some() => return Err(error),
            map => map.ok(),
        };
        let injectivity = match (&map, layout.as_plain()) {
            (Some(map), _) => properties::injectivity(map),
            (None, Some(plain)) => properties::injectivity_by_basis(plain),
            (None, None) => Injectivity::Undecided,
        };
        let offsets = map.map(|map| OffsetFacts {
            distinct: if injectivity == Injectivity::Injective {
                Some(size)
            } else {
                properties::distinct(&map)
            },
            extremes: properties::extremes(&map),
            run: properties::contiguous_run(&domain),
            vector_length: widest_vector(&domain, &map, pointer),
            bit_columns: bits::columns(&map),
            map,
        });
        Ok(Facts { coshape: domain.coshape().ok(), domain, size, injectivity, offsets })
    }

    pub fn cosize(&self) -> Option<i64> {
        self.coshape.as_ref()?.size().ok().map(Int::value)
    }
}

fn widest_vector(domain: &Layout, map: &OffsetMap, pointer: Option<&Pointer>) -> Option<i64> {
    let Some(pointer) = pointer else { return vectors::widest(domain, map, 0) };
    let in_elements =
        |bytes: i64| (i128::from(bytes) * 8 / i128::from(pointer.element.bits())) as i64;
    match pointer.place {
        _ if pointer.origin_bits() % pointer.element.bits() != 0 => None,
        Place::Unknown => vectors::widest(domain, map, 0),
        Place::At(address) => vectors::widest(domain, map, in_elements(address % (1 << 32))),
        Place::Aligned(bytes) => {
            let promised = 1 << in_elements(bytes.min(1 << 32)).max(1).ilog2();
            Some(vectors::widest(domain, map, 0)?.min(promised))
        }
    }
}

impl OffsetFacts {
    /// How many offsets between the least and the greatest are never reached.
    pub fn gaps(&self) -> Option<i64> {
        let (least, greatest) = self.extremes?;
        Some(greatest - least + 1 - self.distinct?)
    }
}

/// A 1-D index as one index for each top-level mode, such as `(3,16)`.
pub(crate) fn coordinate(layout: &Layout, mut index: i64) -> String {
    let digit = |mode: &Layout| {
        let extent = mode.size().map_or(1, Int::value).max(1);
        let digit = index % extent;
        index /= extent;
        digit.to_string()
    };
    let digits = layout.modes().iter().map(digit).collect::<Vec<_>>().join(",");
    if layout.depth() == 0 { digits } else { format!("({digits})") }
}

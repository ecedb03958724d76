//! The complement: the layout that fills the gaps of another and repeats it up to a size.

use super::coalesce::tidy;
use super::construct::packed_from;
use super::{
    AlgebraError, Claim, Int, Layout, Mode, Result, Shape, claim, filter_zeros, make_layout, shape,
    trace,
};

/// The offsets at which copies of `layout` must start to cover `0..size`.
///
/// Law: the result is increasing, and the copies that it places never overlap.
///
/// ```
/// # use cute_viz::{algebra::{Int, complement}, layout};
/// assert_eq!(complement(&layout("_4:_2")?, Int::fixed(24))?.to_string(), "(_2,_3):(_1,_8)");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn complement(layout: &Layout, size: Int) -> Result<Layout> {
    layout.complement(Some(&Shape::Leaf(size)))
}

impl Layout {
    /// The complement up to a shape, by default the layout's own cosize.
    pub(crate) fn complement(&self, target: Option<&Shape>) -> Result<Layout> {
        let own = || tidy(&filter_zeros(self))?.cosize().map(Shape::Leaf);
        let target = target.map_or_else(own, |target| Ok(target.clone()))?;
        unchecked_complement(self, &target)?.require_extents("the complement", self)
    }
}

/// The complement as CuTe's other operations see it: a negative stride gives extents below 1.
pub(crate) fn unchecked_complement(layout: &Layout, target: &Shape) -> Result<Layout> {
    trace::operation("complement", &[layout, target], || {
        trace::remark(|| format!("find where copies of {layout} must start to cover {target}"));
        let filtered = tidy(&filter_zeros(layout))?;
        if filtered == Layout::unit() {
            return make_layout(&target.coalesce()?);
        }
        let mut gaps = Vec::new();
        let mut span = Int::ONE;
        for (extent, stride) in by_stride(&filtered)? {
            let copies = (stride / span)?;
            if copies.is(0) {
                trace::remark(|| {
                    let span = span.value();
                    format!(
                        "the mode {extent}:{stride} lands inside the {span} offsets that are taken already"
                    )
                });
                return Err(AlgebraError::OverlappingModes {
                    stride,
                    span,
                    layout: filtered.to_string(),
                });
            }
            if !copies.is(1) {
                trace::remark(|| {
                    let (count, apart) = (copies.value(), span.value());
                    format!(
                        "{count} copies {apart} apart fill the gap below the stride {stride}, which gives {copies}:{span}"
                    )
                });
            }
            gaps.push(Mode::new(copies, span));
            span = (stride * extent)?;
        }
        let repeats = shape::ceil_div(target, &Shape::Leaf(span))?.coalesce()?;
        trace::remark(|| {
            let span = span.value();
            format!("one block spans {span} offsets, and it takes {repeats} to cover {target}")
        });
        let result = tidy(&Layout::from_modes([Layout::flat(gaps), packed_from(&repeats, span)?]))?;
        claim::make(|| Claim::Complement { layout: filtered.clone(), result: result.clone() });
        Ok(result)
    })
}

/// Extents and strides, smallest stride first.
fn by_stride(layout: &Layout) -> Result<Vec<(Int, Int)>> {
    let as_pair = |mode: &Mode| Ok((mode.extent, mode.stride.require_int("complement")?));
    let mut modes = layout.flat_modes().iter().map(as_pair).collect::<Result<Vec<_>>>()?;
    if let Some(&(_, stride)) =
        modes.iter().find(|(_, stride)| modes.len() > 1 && !stride.is_static())
    {
        return Err(AlgebraError::RuntimeComplement { stride, layout: layout.to_string() });
    }
    modes.sort_by_key(|(_, stride)| stride.value());
    Ok(modes)
}

/// How many copies of `tile`, in each gap and beyond, cover `target`.
pub(crate) fn ceil_div_by_layout(target: &Shape, tile: &Layout) -> Result<Shape> {
    Ok(unchecked_complement(tile, target)?.shape())
}

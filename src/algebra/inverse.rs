//! From offsets back to indices.

use super::coalesce::tidy;
use super::tree::require_room;
use super::{AlgebraError, Int, Layout, Mode, Result, Tree, make_layout, trace};

/// A coalesced mode, with the distance between the 1-D indices of its elements.
#[derive(Clone, Copy)]
struct Axis {
    extent: Int,
    stride: Int,
    index_step: Int,
}

fn axes(layout: &Layout) -> Result<Vec<Axis>> {
    let mut next_step = Int::ONE;
    let axis = |mode: &Mode| {
        let index_step = next_step;
        next_step = (next_step * mode.extent)?;
        Ok(Axis { extent: mode.extent, stride: mode.stride.require_int("an inverse")?, index_step })
    };
    let modes = tidy(layout)?.flat_modes();
    // Sorting compares every pair.
    require_room(modes.len().pow(2))?;
    modes.iter().map(axis).collect()
}

/// Which of two equal strides comes first decides the result, and CuTe's sort is not stable: each
/// place in turn trades with every later element that is smaller.
fn sort_by_stride(axes: &mut [Axis]) {
    for place in 0..axes.len() {
        for later in place + 1..axes.len() {
            if axes[later].stride.value() < axes[place].stride.value() {
                axes.swap(place, later);
            }
        }
    }
    trace::remark(|| {
        let modes: Vec<_> =
            axes.iter().map(|axis| format!("{}:{}", axis.extent, axis.stride)).collect();
        format!("the modes, merged and sorted by stride, are {}", modes.join(", "))
    });
}

/// Maps offsets back to the indices at which `layout` produces them.
///
/// Law: `layout(result(i)) == i` for every `i < size(result)`.
///
/// The result covers a gap-free run of offsets from 0, so the inverse of `_4:_2` is just `_1:_0`.
/// As in CuTe, a mode with a run-time stride is left out, whatever its value.
///
/// ```
/// # use cute_viz::{algebra::right_inverse, layout};
/// assert_eq!(right_inverse(&layout("(_4,_8):(_8,_1)")?)?.to_string(), "(_8,_4):(_4,_1)");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn right_inverse(layout: &Layout) -> Result<Layout> {
    trace::operation("right_inverse", &[layout], || {
        let mut axes = axes(layout)?;
        trace::remark(|| "find the index of offset 0, 1, 2 and so on, up to the first gap".into());
        for Axis { extent, stride, .. } in axes.extract_if(.., |axis| !axis.stride.is_static()) {
            trace::remark(|| {
                format!("{extent}:{stride} is left out, because its stride is not static")
            });
        }
        sort_by_stride(&mut axes);
        let mut modes = Vec::new();
        let mut covered = Int::ONE;
        for Axis { extent, stride, index_step } in axes {
            if stride == covered {
                modes.push(Mode::new(extent, index_step));
                covered = (extent * stride)?;
                trace::remark(|| {
                    let (last, apart) = (covered.value() - 1, index_step.value());
                    format!(
                        "{extent}:{stride} reaches offset {last}; its indices are {apart} apart, which gives {extent}:{index_step}"
                    )
                });
            } else {
                trace::remark(|| {
                    format!(
                        "{extent}:{stride} is left out: only the static stride {covered} would go on without a gap or an overlap"
                    )
                });
            }
        }
        tidy(&Layout::flat(modes))
    })
}

/// Maps every offset of `layout` back to an index that produces it.
///
/// Law: `layout(result(layout(i))) == layout(i)`; for an injective layout, `result(layout(i)) ==
/// i`.
///
/// CuTe accepts some layouts whose modes overlap, and the law then fails.
pub fn left_inverse(layout: &Layout) -> Result<Layout> {
    trace::operation("left_inverse", &[layout], || {
        let mut axes = axes(layout)?;
        if let Some(axis) = axes.iter().find(|axis| !axis.stride.is_static()) {
            return Err(AlgebraError::RuntimeInverse {
                stride: axis.stride,
                layout: layout.to_string(),
            });
        }
        trace::remark(|| "find the index that gives each offset, passing over any gaps".into());
        sort_by_stride(&mut axes);
        // Each mode of the result reads one digit of the offset: the one below the next stride.
        let mut modes = Vec::new();
        let (mut previous, mut digit_step) = (Int::ONE, Int::ZERO);
        for &Axis { extent, stride, index_step } in axes.iter().filter(|axis| !axis.stride.is(0)) {
            if !(stride % previous)?.is(0) {
                return Err(AlgebraError::InverseDivisibility {
                    stride,
                    previous,
                    layout: layout.to_string(),
                });
            }
            if modes.is_empty() && stride.value() > 1 {
                trace::remark(|| {
                    format!(
                        "no stride is below {stride}, so a remainder is ignored, which gives {stride}:0"
                    )
                });
            }
            modes.push(Mode::new((stride / previous)?, digit_step));
            trace::remark(|| {
                let (offset, index) = (stride.value(), index_step.value());
                format!(
                    "along {extent}:{stride}, adding {offset} to the offset adds {index} to the index"
                )
            });
            (previous, digit_step) = (stride, index_step);
        }
        modes.extend(axes.last().map(|slowest| Mode::new(slowest.extent, digit_step)));
        tidy(&Layout::flat(modes))?.require_extents("the left inverse", layout)
    })
}

/// The indices that the modes of static stride 0 send to offset 0.
pub(crate) fn nullspace(layout: &Layout) -> Result<Layout> {
    let pairs = layout.flat_modes().into_iter().zip(make_layout(&layout.shape())?.flat_modes());
    let broadcast: Vec<_> =
        pairs.filter(|(mode, _)| mode.stride.is(0)).map(|(_, indices)| indices).collect();
    Ok(if broadcast.is_empty() { Layout::unit() } else { Layout(Tree::flat_or_leaf(broadcast)) })
}

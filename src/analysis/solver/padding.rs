//! Layouts of the same order of elements, with no gaps or with one regular gap.

use crate::algebra::{Int, Layout, Mode, Result, Tree};

/// The layout with its gaps closed, if its modes nest one inside another with positive strides.
pub(crate) fn compacted(layout: &Layout) -> Option<Layout> {
    let moving = |mode: &Mode| mode.extent.value() > 1 && mode.stride.scale.value() != 0;
    let mut modes: Vec<Mode> = layout.flat_modes().into_iter().filter(moving).collect();
    modes.sort_by_key(|mode| mode.stride.scale.value());
    let (mut reach, mut size, mut strides) = (0, 1, Vec::new());
    for Mode { extent, stride } in modes {
        let stride = Some(stride.scale.value()).filter(|&stride| stride > reach)?;
        strides.push((stride, size));
        reach += (extent.value() - 1) * stride;
        size *= extent.value();
    }
    let closed =
        |mode: &Mode| match strides.iter().find(|(old, _)| *old == mode.stride.scale.value()) {
            Some(&(_, new)) => with_stride(mode, new),
            None => *mode,
        };
    Some(Layout(layout.0.map(closed)))
}

fn with_stride(mode: &Mode, stride: i64) -> Mode {
    Mode::new(mode.extent, Int::marked(stride, mode.stride.scale.is_static()))
}

/// The lengths of line after which a compact layout can take a gap, and whether that splits a mode.
pub(super) fn pitches(compact: &Layout) -> Vec<(i64, bool)> {
    let of_mode = |mode: Mode| {
        let (extent, stride) = (mode.extent.value(), mode.stride.scale.value());
        let parts = (0..extent.ilog2() + 1).map(|bit| 1 << bit);
        parts
            .filter(move |part| *part < extent && extent % part == 0)
            .map(move |part| (part * stride, part > 1))
    };
    compact.flat_modes().into_iter().flat_map(of_mode).filter(|(pitch, _)| *pitch > 1).collect()
}

/// A compact layout with `gap` unused elements after every `pitch`.
pub(crate) fn padded(compact: &Layout, pitch: i64, gap: i64) -> Result<Layout> {
    let spread = |mode: &Mode| {
        let (extent, stride) = (mode.extent, mode.stride.scale.value());
        Ok(if stride >= pitch {
            Tree::Leaf(with_stride(mode, stride / pitch * (pitch + gap)))
        } else if extent.value() * stride > pitch {
            let inside = Int::marked(pitch / stride, extent.is_static());
            let lines = Mode { extent: (extent / inside)?, ..with_stride(mode, pitch + gap) };
            Tree::flat([Mode { extent: inside, ..*mode }, lines])
        } else {
            Tree::Leaf(*mode)
        })
    };
    // A bare mode that splits must stay one mode.
    let whole =
        if compact.depth() == 0 { Tree::flat(compact.flat_modes()) } else { compact.0.clone() };
    whole.try_graft(&mut { spread }).map(Layout)
}

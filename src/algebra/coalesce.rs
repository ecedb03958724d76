//! Rewriting a layout with fewer modes.

use super::tree::Leaf;
use super::{AlgebraError, Int, Layout, Mode, Result, Tree, trace};

/// Merges neighbouring modes that continue one another, and drops modes of size 1.
///
/// Law: the result has the same size and the same offset at every index, and depth at most 1.
///
/// As in CuTe, only what is static is merged or dropped.
///
/// ```
/// # use cute_viz::{algebra::coalesce, layout};
/// assert_eq!(coalesce(&layout("(_2,(_1,_6)):(_1,(_6,_2))")?)?.to_string(), "_12:_1");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn coalesce(layout: &Layout) -> Result<Layout> {
    merge(layout.flat_modes()).map(|modes| Layout(Tree::flat_or_leaf(modes)))
}

/// The merged modes; never empty.
pub(super) fn merge(modes: Vec<Mode>) -> Result<Vec<Mode>> {
    // The slowest mode goes first: a run-time extent blocks a merge only as the slower of a pair.
    let mut slowest_first: Vec<Mode> = Vec::new();
    for mode in modes.into_iter().rev() {
        let (own, end) = (Tree::Leaf(mode), mode.stride.times(mode.extent));
        match slowest_first.last_mut() {
            _ if mode.extent.is(1) => {
                trace::remark(|| format!("{own} has size 1, so it is dropped"))
            }
            Some(next)
                if next.extent.is_static()
                    && next.stride.scale.is_static()
                    && end == Ok(next.stride) =>
            {
                let slower = Tree::Leaf(*next);
                *next = Mode { extent: (mode.extent * next.extent)?, ..mode };
                trace::remark(|| {
                    format!(
                        "{slower} starts where {own} ends, so they merge into {}",
                        Tree::Leaf(*next)
                    )
                });
            }
            Some(&mut next) => {
                trace::remark(|| {
                    let numbers = [mode.extent, mode.stride.scale, next.extent, next.stride.scale];
                    let why = match end {
                        Ok(end) if numbers.iter().all(|it| it.is_static()) => {
                            format!("the second would need the stride {end}")
                        }
                        _ => "CuTe merges only what is static".to_owned(),
                    };
                    format!("{own} and {} stay apart: {why}", Tree::Leaf(next))
                });
                slowest_first.push(mode);
            }
            None => slowest_first.push(mode),
        }
    }
    if slowest_first.is_empty() {
        slowest_first.push(Mode::fixed(1, 0));
    }
    slowest_first.reverse();
    Ok(slowest_first)
}

/// Coalesces inside another operation, where the merges are not worth telling.
pub(super) fn tidy(layout: &Layout) -> Result<Layout> {
    trace::unrecorded(|| coalesce(layout))
}

/// Shrinks each mode of static stride 0 to size 1.
pub(crate) fn filter_zeros(layout: &Layout) -> Layout {
    Layout(
        layout
            .0
            .map(|&mode| if mode.stride.is(0) { Mode { extent: Int::ONE, ..mode } } else { mode }),
    )
}

/// Drops the modes of static stride 0, then coalesces.
///
/// Law: the result reaches the same set of offsets.
pub fn filter(layout: &Layout) -> Result<Layout> {
    coalesce(&filter_zeros(layout))
}

/// Applies `change` to the part of `layout` under each leaf of `guide`. Modes past the end of a
/// tuple of the guide stay as they are.
pub(crate) fn by_profile<G: Leaf>(
    operation: &'static str,
    layout: &Layout,
    guide: &Tree<G>,
    change: &impl Fn(&Layout, &G) -> Result<Layout>,
) -> Result<Layout> {
    let guides = match guide {
        Tree::Leaf(leaf) => return change(layout, leaf),
        Tree::Tuple(guides) => guides,
    };
    require_modes(operation, layout, guide)?;
    let mut modes = layout.modes();
    for (mode, guide) in modes.iter_mut().zip(guides) {
        *mode = by_profile(operation, mode, guide, change)?;
    }
    Ok(Layout::from_modes(modes))
}

pub(super) fn require_modes<G: Leaf>(
    operation: &'static str,
    layout: &Layout,
    guide: &Tree<G>,
) -> Result<()> {
    let (modes, rank) = (guide.rank(), layout.rank());
    if modes <= rank {
        return Ok(());
    }
    Err(AlgebraError::TooManyModes {
        operation,
        guide: guide.to_string(),
        modes,
        layout: layout.to_string(),
        rank,
    })
}

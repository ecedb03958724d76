//! Composition: reading one layout at the indices that another produces.

use super::coalesce::{merge, require_modes};
use super::tree::require_room;
use super::{AlgebraError, Claim, Int, Layout, Mode, Result, Tiler, TilerMode, Tree, claim, trace};

/// `outer` after `inner`. A tuple tiler composes mode by mode, and drops the modes past its end.
///
/// Law: the result has the size of `inner`, and `result(i) == outer(inner(i))` wherever `inner(i)`
/// lies inside the domain of `outer`.
///
/// CuTe composes each mode of `inner` on its own and checks only static divisibility, so some
/// accepted inputs break the law. They give CuTe's result here too.
///
/// ```
/// # use cute_viz::{algebra::composition, layout};
/// let result = composition(&layout("(_6,_2):(_8,_2)")?, &layout("(_4,_3):(_3,_1)")?.into())?;
/// assert_eq!(result.to_string(), "((_2,_2),_3):((_24,_2),_8)");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn composition(outer: &Layout, inner: &Tiler) -> Result<Layout> {
    trace::operation("composition", &[outer, inner], || match &inner.0 {
        Tree::Leaf(TilerMode::Keep) => Ok(outer.clone()),
        Tree::Leaf(TilerMode::Extent(extent)) => {
            follow_all(outer, &Layout(Tree::Leaf(Mode::new(*extent, Int::ONE))))
        }
        Tree::Leaf(TilerMode::Layout(inner)) => follow_all(outer, inner),
        Tree::Tuple(tilers) => {
            require_modes("composition", outer, &inner.0)?;
            trace::remark(|| "a tuple composes mode by mode".into());
            let pairs = outer.modes().into_iter().zip(tilers);
            let modes = pairs.map(|(mode, tiler)| composition(&mode, &Tiler(tiler.clone())));
            Ok(Layout::from_modes(modes.collect::<Result<Vec<_>>>()?))
        }
    })
}

impl Layout {
    /// [`composition`] with a single layout.
    pub(crate) fn compose(&self, inner: &Layout) -> Result<Layout> {
        composition(self, &inner.clone().into())
    }
}

fn follow_all(outer: &Layout, inner: &Layout) -> Result<Layout> {
    // Strides that cannot be added, such as a number and a basis vector, index nothing.
    inner.0.leaves().iter().try_fold(Tree::ZERO, |sum, mode| {
        mode.stride.whole_scale("the right side of a composition")?;
        sum.plus(&Tree::Leaf(if mode.stride.is(0) { mode.stride } else { mode.stride.unit() }))
    })?;
    let whole = open_ended(outer)?;
    require_room(outer.0.node_count() * inner.0.node_count())?;
    let mut follow_mode = |&mode: &Mode| {
        if mode.stride.is(0) {
            return Ok(Tree::Leaf(mode));
        }
        let result = match mode.stride.as_int() {
            Some(step) => follow(&whole, mode.extent, step)?,
            None => follow(
                &open_ended(&outer.get(&mode.stride.basis.path())?)?,
                mode.extent,
                mode.stride.scale,
            )?,
        };
        if whole.len() > 1 {
            trace::remark(|| format!("so {} becomes {result}", Tree::Leaf(mode)));
        }
        Ok(result)
    };
    let result = Layout(inner.0.try_graft(&mut follow_mode)?);
    claim::make(|| Claim::Composition {
        outer: outer.clone().into(),
        inner: inner.clone().into(),
        result: result.clone().into(),
    });
    Ok(result)
}

/// The coalesced modes. The last one survives even at size 1, since indices past the end run on in
/// it.
fn open_ended(layout: &Layout) -> Result<Vec<Mode>> {
    let mut modes = layout.flat_modes();
    if let Some(last) = modes.last_mut().filter(|last| last.extent.is(1)) {
        last.extent = Int::fixed(2);
    }
    trace::unrecorded(|| merge(modes))
}

/// The modes that `count` indices, `step` apart, trace through `modes`.
fn follow(modes: &[Mode], mut count: Int, mut step: Int) -> Result<Tree<Mode>> {
    let layout = || Tree::flat_or_leaf(modes.iter().copied()).to_string();
    if let [Mode { stride, .. }] = modes {
        trace::remark(|| {
            format!(
                "{} is one mode, so {count} steps of {step} are {count} steps of {step} x {stride}",
                layout()
            )
        });
        return Ok(Tree::Leaf(Mode::new(count, stride.times(step)?)));
    }
    trace::remark(|| format!("take {count} elements, {step} apart, from {}", layout()));
    let mut traced = Vec::new();
    for (position, &Mode { extent, stride }) in modes.iter().enumerate() {
        if position + 1 == modes.len() {
            if traced.is_empty() || !count.is(1) {
                trace::remark(|| {
                    format!(
                        "  the last mode, of stride {stride}, gives {count} at a step of {step}"
                    )
                });
                traced.push(Mode::new(count, stride.times(step)?));
            }
            break;
        }
        if extent.is_static()
            && step.is_static()
            && step.value() >= extent.value()
            && !(step % extent)?.is(0)
        {
            return Err(AlgebraError::StrideDivisibility {
                mode: position,
                extent,
                stride: step,
                layout: layout(),
            });
        }
        let available = extent.ceil_div(step.abs()?)?;
        if !available.is(1) && !count.is(1) {
            let taken = available.min(count);
            if taken.is_static() && !(count % taken)?.is(0) {
                let (mode, stride, wanted) = (position, step, count);
                return Err(AlgebraError::ShapeDivisibility {
                    mode,
                    extent,
                    stride,
                    wanted,
                    available,
                    layout: layout(),
                });
            }
            trace::remark(|| {
                format!("  mode {position}, {extent}:{stride}, gives {taken} at a step of {step}")
            });
            traced.push(Mode::new(taken, stride.times(step)?));
            count = (count / taken)?;
        } else if !count.is(1) {
            trace::remark(|| {
                format!("  a step of {step} jumps over mode {position}, {extent}:{stride}")
            });
        }
        step = (step.abs()?.ceil_div(extent)? * step.signum())?;
    }
    Ok(Tree::flat_or_leaf(traced))
}

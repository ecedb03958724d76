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
            trace::remark(|| "each entry of the tuple picks from its own mode".into());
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
    if whole.len() < outer.0.leaves().len() {
        trace::remark(|| format!("first, {outer} is simplified to {}", spelled(&whole)));
    }
    let mut follow_mode = |&mode: &Mode| {
        if mode.stride.is(0) {
            trace::remark(|| {
                format!("{} picks only index 0, and stays as it is", Tree::Leaf(mode))
            });
            return Ok(Tree::Leaf(mode));
        }
        match mode.stride.as_int() {
            Some(step) => follow(&whole, mode.extent, step),
            None => {
                let along = open_ended(&outer.get(&mode.stride.basis.path())?)?;
                follow(&along, mode.extent, mode.stride.scale)
            }
        }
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

fn spelled(modes: &[Mode]) -> String {
    Tree::flat_or_leaf(modes.iter().copied()).to_string()
}

/// The modes that `count` indices, `step` apart, trace through `modes`.
fn follow(modes: &[Mode], mut count: Int, mut step: Int) -> Result<Tree<Mode>> {
    let layout = || spelled(modes);
    let picker = Tree::Leaf(Mode::new(count, step));
    let (many, apart) = (count.value(), step.value());
    let noun = if many == 1 { "index" } else { "indices" };
    let picks = || format!("{picker} picks {many} {noun} {apart} apart");
    if let [Mode { stride, .. }] = modes {
        let apart = stride.times(step)?;
        let picked = Tree::Leaf(Mode::new(count, apart));
        trace::remark(|| format!("{}, at offsets {apart} apart, which gives {picked}", picks()));
        return Ok(picked);
    }
    trace::remark(|| format!("{} from {}:", picks(), layout()));
    let mut traced = Vec::new();
    for (position, &Mode { extent, stride }) in modes.iter().enumerate() {
        let is_first = traced.is_empty();
        let mut take = |taken: Int| {
            let apart = stride.times(step)?;
            traced.push(Mode::new(taken, apart));
            trace::remark(|| {
                let (taken, place) =
                    (taken.value(), format!("along mode {position}, at offsets {apart} apart"));
                if is_first {
                    format!("  {taken} of them lie {place}")
                } else {
                    format!("  those repeat {taken} times {place}")
                }
            });
            Ok::<_, AlgebraError>(())
        };
        if position + 1 == modes.len() {
            if is_first || !count.is(1) {
                take(count)?;
            }
            break;
        }
        if extent.is_static()
            && step.is_static()
            && step.value() >= extent.value()
            && !(step % extent)?.is(0)
        {
            trace::remark(|| {
                let (step, extent) = (step.value(), extent.value());
                format!(
                    "  they cannot skip mode {position} evenly: {step} is not a multiple of its size, {extent}"
                )
            });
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
                trace::remark(|| {
                    let (count, taken) = (count.value(), taken.value());
                    format!(
                        "  only {taken} fit along mode {position}, and {count} cannot be cut into runs of {taken}"
                    )
                });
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
            take(taken)?;
            count = (count / taken)?;
        } else if !count.is(1) {
            trace::remark(|| {
                format!("  they skip mode {position}, whose size is only {}", extent.value())
            });
        }
        step = (step.abs()?.ceil_div(extent)? * step.signum())?;
    }
    let picked = Tree::flat_or_leaf(traced);
    trace::remark(|| format!("  so {picker} becomes {picked}"));
    Ok(picked)
}

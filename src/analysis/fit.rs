//! The layout behind a table of offsets.
//!
//! A layout has only one form whose modes cannot be merged. So the table is read in order, and each
//! offset either continues the current mode, or starts the next, or belongs to no layout.

use super::solver::{all_swizzles, intricacy};
use crate::algebra::{AnyLayout, Int, Layout, Mode, Offset, Shape, Swizzle, Tree};

/// Past this many bits of offset, pairs of swizzles are too many to try.
const MAX_PAIR_BITS: u32 = 18;
/// The most pairs that are tried in full, of those that pass a sample.
const MAX_PAIRS: usize = 1 << 12;

/// The first index that no layout explains, with those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Unexplained(pub usize);

/// The plain layout of `shape` that gives each 1-D index its distance from `offset(0)`. A mode is
/// cut wherever its stride changes.
pub(crate) fn fit_plain(
    shape: &Shape,
    offset: impl Fn(usize) -> i64,
) -> Result<Layout, Unexplained> {
    let mut modes = strides(&sizes(shape), offset)?.into_iter();
    let Ok(layout) = shape.try_graft(&mut |_| {
        Ok::<_, std::convert::Infallible>(modes.next().unwrap_or(Layout::unit().0))
    });
    // A bare mode that is cut must stay one mode.
    let is_cut = shape.depth() == 0 && layout.depth() > 0;
    Ok(Layout(if is_cut { Tree::Tuple(vec![layout]) } else { layout }))
}

fn sizes(shape: &Shape) -> Vec<usize> {
    shape.leaves().iter().map(|size| size.value() as usize).collect()
}

/// `offsets` has one for each 1-D index of `shape`. At most two swizzles are tried.
pub(crate) fn fit_layout(shape: &Shape, offsets: &[i64]) -> Result<AnyLayout, Unexplained> {
    let under = |swizzles: &[Swizzle]| {
        // A swizzle undoes itself.
        let plain = |index: usize| swizzles.iter().fold(offsets[index], |at, it| it.apply(at));
        fit_plain(shape, plain).map(|layout| placed(swizzles, plain(0), layout))
    };
    let mut furthest = match under(&[]) {
        Ok(layout) => return Ok(layout),
        Err(Unexplained(index)) => index,
    };
    let bits = offsets.iter().max().and_then(|most| most.checked_ilog2()).map_or(0, |top| top + 1);
    let mut singles: Vec<Swizzle> = all_swizzles(0..bits.min(32)).collect();
    singles.sort_by_key(|&swizzle| intricacy(&[swizzle]));
    for &swizzle in &singles {
        match under(&[swizzle]) {
            Ok(layout) => return Ok(layout),
            Err(Unexplained(index)) => furthest = furthest.max(index),
        }
    }
    if bits > MAX_PAIR_BITS {
        return Err(Unexplained(furthest));
    }
    // Pairs are many, and nearly all fail where the single swizzles did.
    let splits = splits(&sizes(shape), furthest);
    let adds_up = |pair: &[Swizzle; 2]| {
        let plain = |index: usize| pair[1].apply(pair[0].apply(offsets[index]));
        splits.iter().all(|&(low, high)| plain(low + high) - plain(high) == plain(low) - plain(0))
    };
    let pairs = singles.iter().flat_map(|&outer| singles.iter().map(move |&inner| [outer, inner]));
    let tried = pairs.filter(adds_up).take(MAX_PAIRS).find_map(|pair| under(&pair).ok());
    tried.ok_or(Unexplained(furthest))
}

/// Pairs of indices whose offsets add up in every layout of these sizes, around `index` and beyond.
fn splits(sizes: &[usize], index: usize) -> Vec<(usize, usize)> {
    let total: usize = sizes.iter().product();
    let spread = (1..48).map(|step| step * 0x9e37 % total);
    let samples: Vec<usize> = [index, total - 1].into_iter().chain(spread).collect();
    let (mut borders, mut border) = (Vec::new(), 1);
    for &size in sizes {
        // A mode whose size is a power of two can be cut at any bit.
        let cuts = if size.is_power_of_two() { size.ilog2() } else { 0 };
        borders.extend((1..cuts).map(|bit| border << bit).chain([border * size]));
        border *= size;
    }
    let cut = |at: usize| borders.iter().map(move |border| (at % border, at - at % border));
    samples.into_iter().flat_map(cut).filter(|&(low, high)| low > 0 && high > 0).collect()
}

/// The modes of each of `sizes`.
fn strides(sizes: &[usize], offset: impl Fn(usize) -> i64) -> Result<Vec<Tree<Mode>>, Unexplained> {
    let at = |index: usize| i128::from(offset(index)) - i128::from(offset(0));
    let (mut all, mut step) = (Vec::new(), 1);
    for &size in sizes {
        let (mut modes, mut left) = (Vec::new(), size);
        while left > 1 {
            let stride = at(step);
            let mut count = 1;
            while count < left && at(count * step) == count as i128 * stride {
                let first = count * step;
                let stray = (1..step).find(|&low| at(first + low) != at(first) + at(low));
                stray.map_or(Ok(()), |low| Err(Unexplained(first + low)))?;
                count += 1;
            }
            if left % count != 0 {
                return Err(Unexplained(count * step));
            }
            modes
                .push(Mode::fixed(count as i64, stride.try_into().map_err(|_| Unexplained(step))?));
            (left, step) = (left / count, step * count);
        }
        all.push(if modes.is_empty() { Layout::unit().0 } else { Tree::flat_or_leaf(modes) });
    }
    Ok(all)
}

fn placed(swizzles: &[Swizzle], start: i64, layout: Layout) -> AnyLayout {
    let whole = AnyLayout::swizzled(swizzles, layout.clone());
    if start == 0 {
        return whole;
    }
    let outer = whole.as_composed().map_or(Swizzle::NONE.into(), |it| it.outer.clone());
    AnyLayout::composed(outer, Offset::Int(Int::fixed(start)), layout)
}

//! A layout reduced to bare numbers, for reading many offsets quickly.

use super::{AlgebraError, AnyLayout, Int, Kind, Layout, Result, Swizzle};

/// Offsets stay this far inside `i64`, so that callers can scale them to bits without checks.
const MAX_OFFSET: i64 = 1 << 54;

/// Offsets are listed in blocks of at most this many. A block is then made while the processor is
/// still storing the one before.
const BLOCK: i64 = 128;

/// One step from the offset of the innermost layout towards the final one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Add(i64),
    Swizzle(Swizzle),
    /// Extents and strides, fastest first.
    Layout(Vec<(i64, i64)>),
}

impl Stage {
    pub fn apply(&self, offset: i64) -> i64 {
        match self {
            Stage::Add(start) => offset + start,
            Stage::Swizzle(swizzle) => swizzle.apply(offset),
            Stage::Layout(modes) => strided(modes, offset),
        }
    }

    /// The kind of stage is decided outside the loop, so that the loop vectorizes.
    fn apply_to_all(&self, offsets: &mut [i64]) {
        match *self {
            Stage::Add(start) => offsets.iter_mut().for_each(|at| *at += start),
            Stage::Swizzle(swizzle) => offsets.iter_mut().for_each(|at| *at = swizzle.apply(*at)),
            Stage::Layout(_) => offsets.iter_mut().for_each(|at| *at = self.apply(*at)),
        }
    }

    /// A bound on the size of the results, for inputs of size up to `bound`.
    fn reach(&self, bound: i128) -> i128 {
        match self {
            Stage::Add(start) => bound + i128::from(*start).abs(),
            Stage::Swizzle(swizzle) => bound + i128::from(swizzle.target_mask()),
            Stage::Layout(modes) => {
                let (mut rest, mut reach) = (bound, 0_i128);
                for (position, &(extent, stride)) in modes.iter().enumerate() {
                    let digit = if position + 1 == modes.len() {
                        rest
                    } else {
                        rest.min(i128::from(extent) - 1)
                    };
                    reach = reach.saturating_add(digit * i128::from(stride).abs());
                    rest /= i128::from(extent);
                }
                reach
            }
        }
    }
}

fn strided(modes: &[(i64, i64)], mut index: i64) -> i64 {
    let Some(((_, last_stride), faster)) = modes.split_last() else { return 0 };
    let mut offset = 0;
    for (extent, stride) in faster {
        offset += index % extent * stride;
        index /= extent;
    }
    offset + index * last_stride
}

/// The function from 1-D indices to offsets, checked once so that no lookup can overflow.
///
/// ```
/// # use cute_viz::{algebra::OffsetMap, any_layout};
/// let map = OffsetMap::new(&any_layout("Sw<1,0,1> o (2,2):(2,1)")?)?;
/// assert_eq!((0..map.size()).map(|index| map.at(index)).collect::<Vec<_>>(), [0, 3, 1, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OffsetMap {
    size: i64,
    reach: i64,
    modes: Vec<(i64, i64)>,
    stages: Vec<Stage>,
}

impl OffsetMap {
    /// The true offsets in elements: a flagged layout's swizzle acts on bytes.
    pub fn new(layout: &AnyLayout) -> Result<OffsetMap> {
        OffsetMap::as_applied(&layout.in_elements()?)
    }

    /// The offsets that CuTe gives when the layout is applied to a coordinate, ignoring any flag.
    pub(crate) fn as_applied(layout: &AnyLayout) -> Result<OffsetMap> {
        OffsetMap::over(layout, layout.size()?.value())
    }

    /// The first `size` offsets as CuTe applies them. The layout need not have a domain of its own.
    pub(crate) fn over(layout: &AnyLayout, size: i64) -> Result<OffsetMap> {
        let mut stages = Vec::new();
        push_stages(layout, &mut stages)?;
        let mut bound = i128::from(size.max(1)) - 1;
        for stage in &stages {
            bound = stage.reach(bound);
            if bound > i128::from(MAX_OFFSET) {
                return Err(AlgebraError::undefined(
                    "listing offsets",
                    format!("{layout}, whose offsets overflow 2^54"),
                ));
            }
        }
        let modes = match stages.first() {
            Some(Stage::Layout(modes)) => modes.clone(),
            _ => vec![(size, 1)],
        };
        let skipped = usize::from(matches!(stages.first(), Some(Stage::Layout(_))));
        Ok(OffsetMap { size, reach: bound as i64, modes, stages: stages.split_off(skipped) })
    }

    /// The number of indices.
    pub fn size(&self) -> i64 {
        self.size
    }

    /// No offset is farther than this from 0.
    pub(crate) fn reach(&self) -> i64 {
        self.reach
    }

    /// The innermost layout's extents and strides, fastest first.
    pub(crate) fn modes(&self) -> &[(i64, i64)] {
        &self.modes
    }

    /// What follows the innermost layout, in order.
    pub(crate) fn stages(&self) -> &[Stage] {
        &self.stages
    }

    /// The swizzles among the stages, as a layout prints them: the last to apply comes first.
    pub(crate) fn swizzles(&self) -> Vec<Swizzle> {
        let swizzle = |stage: &Stage| match stage {
            Stage::Swizzle(swizzle) => Some(*swizzle),
            _ => None,
        };
        self.stages.iter().rev().filter_map(swizzle).collect()
    }

    /// The offset of an index in `0..size`.
    pub fn at(&self, index: i64) -> i64 {
        self.finish(self.before_stages(index))
    }

    /// The innermost layout's offset, before any swizzle.
    pub(crate) fn before_stages(&self, index: i64) -> i64 {
        strided(&self.modes, index)
    }

    /// The same with no swizzle among its stages.
    pub(crate) fn unswizzled(&self) -> OffsetMap {
        let mut plain = self.clone();
        plain.stages.retain(|stage| !matches!(stage, Stage::Swizzle(_)));
        plain
    }

    /// Sends an offset of the innermost layout through the stages.
    pub(crate) fn finish(&self, offset: i64) -> i64 {
        self.stages.iter().fold(offset, |offset, stage| stage.apply(offset))
    }

    /// [`Self::finish`] of each, a stage at a time.
    pub(crate) fn finish_each(&self, offsets: &mut [i64]) {
        self.stages.iter().for_each(|stage| stage.apply_to_all(offsets));
    }

    /// Hands `visit` every offset in order of index, a block at a time. Much faster than
    /// [`Self::at`].
    pub fn for_each_block(&self, mut visit: impl FnMut(&[i64])) {
        let (length, run) = self.block_and_run();
        let pattern = self.first_offsets(length as usize);
        let step = if length < run { self.before_stages(length) } else { 0 };
        // A sum in which nothing carries is an XOR, and a swizzle of an XOR is the XOR of the
        // swizzles. So the usual tile swizzles its first block once, and then only each start.
        let is_linear = self.stages.iter().all(|stage| matches!(stage, Stage::Swizzle(_)));
        let used_bits = pattern.iter().fold(0, |bits, offset| bits | offset);
        let swizzled: Option<Vec<i64>> =
            is_linear.then(|| pattern.iter().map(|&offset| self.finish(offset)).collect());
        let mut block = pattern.clone();
        for first in (0..self.size).step_by(run as usize) {
            let (mut start, mut left) = (self.before_stages(first), run.min(self.size - first));
            while left > 0 {
                let block = &mut block[..length.min(left) as usize];
                if let Some(swizzled) = swizzled.as_ref().filter(|_| start & used_bits == 0) {
                    let start = self.finish(start);
                    fill(block, swizzled, |offset| start ^ offset);
                } else {
                    fill(block, &pattern, |offset| start + offset);
                    self.finish_each(block);
                }
                visit(block);
                (start, left) = (start + step, left - length);
            }
        }
    }

    /// [`Self::before_stages`] of the first `count` indices, with no division.
    fn first_offsets(&self, count: usize) -> Vec<i64> {
        let mut offsets = Vec::with_capacity(count);
        offsets.push(0);
        for (position, &(extent, stride)) in self.modes.iter().enumerate() {
            let (known, is_last) = (offsets.len(), position + 1 == self.modes.len());
            let end =
                if is_last { count } else { count.min(known.saturating_mul(extent as usize)) };
            (known..end).for_each(|index| offsets.push(offsets[index - known] + stride));
        }
        offsets.resize(count, 0);
        offsets
    }

    /// The lengths of a block and of a run of blocks. A block has some modes whole and part of the
    /// next, and a run ends with that mode. So every block is the first one plus a constant, though
    /// the last of a run may be short.
    fn block_and_run(&self) -> (i64, i64) {
        let (mut whole, mut run) = (1, self.size.max(1));
        for &(extent, _) in self.modes.iter().rev().skip(1).rev() {
            if extent > BLOCK / whole {
                run = run.min(whole.saturating_mul(extent));
                break;
            }
            whole *= extent;
        }
        ((BLOCK / whole * whole).min(run), run)
    }
}

fn fill(block: &mut [i64], pattern: &[i64], offset_of: impl Fn(i64) -> i64) {
    block.iter_mut().zip(pattern).for_each(|(slot, &offset)| *slot = offset_of(offset));
}

fn push_stages(layout: &AnyLayout, stages: &mut Vec<Stage>) -> Result<()> {
    match &layout.0 {
        Kind::Plain(layout) => stages.push(Stage::Layout(numbers(layout)?)),
        Kind::Swizzle(swizzle) => {
            stages.extend((swizzle.bits() > 0).then_some(Stage::Swizzle(*swizzle)))
        }
        Kind::Composed(composed) => {
            push_stages(&composed.inner, stages)?;
            stages.extend(
                Some(composed.offset.to_int().value()).filter(|&start| start != 0).map(Stage::Add),
            );
            push_stages(&composed.outer, stages)?;
        }
        Kind::Zip(_) => {
            return Err(AlgebraError::undefined(
                "listing offsets",
                format!("{layout}, which has several for each index"),
            ));
        }
    }
    Ok(())
}

fn numbers(layout: &Layout) -> Result<Vec<(i64, i64)>> {
    let mut modes = Vec::new();
    let flat = layout.flat_modes();
    for (position, mode) in flat.iter().enumerate() {
        let stride = mode.stride.require_int("listing offsets").map(Int::value)?;
        match mode.extent.value() {
            ..=0 => {
                return Err(AlgebraError::EmptyExtent {
                    operation: "a listing",
                    extent: mode.extent,
                    layout: layout.to_string(),
                });
            }
            1 if position + 1 < flat.len() => {}
            extent => modes.push((extent, stride)),
        }
    }
    Ok(modes)
}

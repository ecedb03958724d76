//! Checks an operation's result against its law, and finds a counterexample if there is one.
//!
//! Most lawful results are proved from their structure, whatever their size. The rest are compared
//! at every index, or at a sample when there are too many.

use crate::algebra::{
    AlgebraError, AnyLayout, Claim, Coord, Int, Layout, Mode, OffsetMap, Point, Stride, make_layout,
};

/// Up to this many indices are all compared.
pub(crate) const EXHAUSTIVE_POINTS: i64 = 1 << 16;
const SAMPLED_POINTS: i64 = 1 << 12;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Lawfulness {
    Holds,
    /// No counterexample, but not every index was tried.
    Sampled,
    /// A sentence that gives the counterexample.
    Broken(String),
}

type Checked = Result<Lawfulness, AlgebraError>;

pub(crate) fn check(claim: &Claim) -> Lawfulness {
    let checked = match claim {
        Claim::Composition { outer, inner, result } => composition(outer, inner, result),
        Claim::Complement { layout, result } => Ok(complement(layout, result)),
        Claim::Division { layout, indices } => division(layout, indices),
        Claim::RightInverse { layout, result } => right_inverse(layout, result),
        Claim::LeftInverse { layout, result } => left_inverse(layout, result),
        Claim::Slice { layout, coord, result, offset } => slice(layout, coord, result, offset),
    };
    // Offsets too large to list leave the law untested.
    checked.unwrap_or(Lawfulness::Sampled)
}

/// Tries the indices of `domain` until `counterexample` finds one.
fn search(domain: &Layout, counterexample: impl Fn(i64) -> Option<String>) -> Checked {
    let size = domain.size()?.value();
    if size <= EXHAUSTIVE_POINTS {
        return Ok((0..size)
            .find_map(counterexample)
            .map_or(Lawfulness::Holds, Lawfulness::Broken));
    }
    // Carries show at the ends of modes, so try those before a spread over the whole range.
    let ends = make_layout(&domain.shape())?.flat_modes().into_iter().flat_map(|mode| {
        let (step, last) = (mode.stride.scale.value(), mode.extent.value() - 1);
        [step, step * last, (step * (last + 1) - 1).max(0)]
    });
    const GOLDEN_RATIO_BITS: u128 = 0x9e37_79b9_7f4a_7c15;
    let spread = (0..SAMPLED_POINTS as u128)
        .map(|n| ((((n * GOLDEN_RATIO_BITS) % (1 << 64)) * size as u128) >> 64) as i64);
    let mut indices =
        (0..SAMPLED_POINTS).chain(ends).chain(spread).filter(|index| (0..size).contains(index));
    Ok(indices.find_map(counterexample).map_or(Lawfulness::Sampled, Lawfulness::Broken))
}

/// Of the fractions that one width of element makes of another.
const COMMON_DENOMINATOR: i64 = 3 << 9;

/// Basis strides become unrelated numbers. Equal coordinates stay equal, so no false alarm arises.
fn numeric(layout: &AnyLayout) -> Result<AnyLayout, AlgebraError> {
    let has_basis = layout
        .as_plain()
        .filter(|plain| plain.flat_modes().iter().any(|mode| mode.stride.as_int().is_none()));
    let Some(plain) = has_basis else { return Ok(layout.clone()) };
    let weight = |stride: Stride| {
        stride
            .basis
            .path()
            .iter()
            .fold(1, |weight, &mode| (weight * 7919 + 104_729 * mode as i64) % 1_000_003)
    };
    let weighted = plain.0.try_map(|mode| {
        let whole = mode.stride.times(Int::fixed(weight(mode.stride) * COMMON_DENOMINATOR))?;
        Ok(Mode::new(mode.extent, whole.whole_scale("checking a law")?))
    });
    weighted.map(|modes| Layout(modes).into())
}

fn numbers(layout: &Layout) -> impl Iterator<Item = (i128, i128)> {
    layout
        .flat_modes()
        .into_iter()
        .map(|mode| (mode.extent.value().into(), mode.stride.scale.value().into()))
}

/// Whether `result` is `outer` after `inner` because no sum of steps ever carries between two
/// modes of `outer`, which makes `outer` additive on them.
fn is_carry_free(outer: &Layout, inner: &Layout, result: &Layout) -> Option<()> {
    let mut digits: Vec<(i128, i128, i128)> = Vec::new();
    let mut modes = numbers(outer).peekable();
    while let Some((extent, stride)) = modes.next() {
        match digits.last_mut() {
            _ if extent < 1 => return None,
            _ if extent == 1 && modes.peek().is_some() => {}
            Some((before, step, _)) if before.checked_mul(*step)? == stride => {
                *before = before.checked_mul(extent)?
            }
            _ => digits.push((extent, stride, 0)),
        }
    }
    let last = digits.len().checked_sub(1)?;
    for (part, mode) in result.0.split_like(&inner.0)?.leaves() {
        let part = Layout((*part).clone());
        (part.size().ok()?.value() == mode.extent.value()).then_some(())?;
        let mut step = i128::from(mode.stride.as_int()?.value());
        for (count, claimed) in numbers(&part).filter(|&(count, _)| count != 1) {
            (count > 0 && step >= 0).then_some(())?;
            let (mut rest, mut offset) = (step, 0_i128);
            for (position, (extent, stride, reached)) in digits.iter_mut().enumerate() {
                let digit = if position == last { rest } else { rest % *extent };
                rest /= *extent;
                offset = offset.checked_add(digit.checked_mul(*stride)?)?;
                *reached = reached.checked_add(digit.checked_mul(count - 1)?)?;
                (position == last || *reached < *extent).then_some(())?;
            }
            (offset == claimed).then_some(())?;
            step = step.checked_mul(count)?;
        }
    }
    Some(())
}

fn is_proved(outer: &AnyLayout, inner: &AnyLayout, result: &AnyLayout) -> bool {
    let plain = || is_carry_free(outer.as_plain()?, inner.as_plain()?, result.as_plain()?);
    plain().is_some()
}

fn composition(outer: &AnyLayout, inner: &AnyLayout, result: &AnyLayout) -> Checked {
    let domain = inner.domain().or(outer.domain())?;
    let call = || format!("composing {outer} with {inner} gives {result}");
    let (size, wanted) = (result.size()?.value(), domain.size()?.value());
    if size != wanted {
        return Ok(Lawfulness::Broken(format!(
            "{}, which has {size} elements, not {wanted}",
            call()
        )));
    }
    if let (Some(outer), Some(inner), Some(result)) =
        (outer.as_plain(), inner.as_plain(), result.as_plain())
        && inner.flat_modes().iter().any(|mode| mode.stride.as_int().is_none())
    {
        return composition_by_axis(outer, inner, result);
    }
    let (numeric_outer, numeric_result) = (numeric(outer)?, numeric(result)?);
    if is_proved(&numeric_outer, inner, &numeric_result) {
        return Ok(Lawfulness::Holds);
    }
    let (a, b, r) = (
        OffsetMap::as_applied(&numeric_outer)?,
        OffsetMap::over(inner, size)?,
        OffsetMap::as_applied(&numeric_result)?,
    );
    let at = |layout: &AnyLayout, index| {
        layout
            .apply(&Coord::at(Int::runtime(index)))
            .map(|point| point.map(|part| part.with_scale(Int::runtime(part.scale.value()))))
    };
    search(domain, |index| {
        let between = b.at(index);
        ((0..a.size()).contains(&between) && r.at(index) != a.at(between)).then_some(())?;
        let (got, wanted) = (at(result, index).ok()?, at(outer, between).ok()?);
        Some(format!(
            "{}, but R({index}) is {got} where A(B({index})) = A({between}) is {wanted}",
            call()
        ))
    })
}

/// Basis strides index the modes of `outer` independently, so each axis is a composition of its
/// own.
fn composition_by_axis(outer: &Layout, inner: &Layout, result: &Layout) -> Checked {
    let Some(parts) = result.0.split_like(&inner.0) else { return Ok(Lawfulness::Sampled) };
    let mut parts = parts.leaves();
    parts.retain(|(_, mode)| mode.stride.as_int().is_none());
    parts.sort_by_key(|(_, mode)| mode.stride.basis.path());
    let mut verdict = Lawfulness::Holds;
    for axis in parts.chunk_by(|(_, left), (_, right)| left.stride.basis == right.stride.basis) {
        let inner =
            Layout::flat(axis.iter().map(|(_, mode)| Mode::new(mode.extent, mode.stride.scale)));
        let result = Layout(axis.iter().map(|(part, _)| (*part).clone()).collect());
        match composition(
            &outer.get(&axis[0].1.stride.basis.path())?.into(),
            &inner.into(),
            &result.into(),
        )? {
            Lawfulness::Holds => {}
            Lawfulness::Sampled => verdict = Lawfulness::Sampled,
            broken => return Ok(broken),
        }
    }
    Ok(verdict)
}

/// The modes that move, smallest stride first.
fn by_stride(layouts: [&Layout; 2]) -> Vec<(i128, i128)> {
    let mut modes: Vec<_> = layouts
        .into_iter()
        .flat_map(numbers)
        .filter(|&(extent, stride)| extent != 1 && stride != 0)
        .collect();
    modes.sort_by_key(|&(_, stride)| stride);
    modes
}

/// Copies cannot overlap if each stride clears all that the smaller ones reach.
fn complement(layout: &Layout, result: &Layout) -> Lawfulness {
    let mut reach = 0_i128;
    for (extent, stride) in by_stride([layout, result]) {
        let fault = if extent < 1 {
            format!("a mode of size {extent}")
        } else if stride <= reach {
            format!("copies that overlap: the stride {stride} does not clear the offset {reach}")
        } else {
            reach = reach.saturating_add((extent - 1) * stride);
            continue;
        };
        return Lawfulness::Broken(format!("the complement of {layout} is {result}, with {fault}"));
    }
    Lawfulness::Holds
}

fn division(layout: &Layout, indices: &Layout) -> Checked {
    let mut covered = 1_i128;
    for (extent, stride) in by_stride([indices, &Layout::unit()]) {
        if stride > covered {
            break;
        }
        covered = covered.saturating_add((extent - 1) * stride);
    }
    if covered >= layout.size()?.value().into() {
        return Ok(Lawfulness::Holds);
    }
    Ok(Lawfulness::Broken(format!(
        "dividing {layout} by {} loses elements: no tile holds index {covered}",
        indices.get(&[0])?
    )))
}

fn identity_like(layout: &AnyLayout) -> Result<AnyLayout, AlgebraError> {
    make_layout(&layout.shape()?).map(AnyLayout::from)
}

fn right_inverse(layout: &AnyLayout, result: &AnyLayout) -> Checked {
    // An inverse with an offset has no domain, and undoes each part in turn by construction.
    let Ok(domain) = result.domain() else { return Ok(Lawfulness::Holds) };
    if layout.domain().is_err() || is_proved(layout, result, &identity_like(result)?) {
        return Ok(Lawfulness::Holds);
    }
    let (forward, back) = (OffsetMap::as_applied(layout)?, OffsetMap::as_applied(result)?);
    search(domain, |offset| {
        let index = back.at(offset);
        let fault = match (0..forward.size()).contains(&index).then(|| forward.at(index)) {
            Some(reached) if reached == offset => return None,
            Some(reached) => format!("L({index}) is {reached}"),
            None => format!("L has only {} elements", forward.size()),
        };
        Some(format!(
            "the right inverse of {layout} is {result}, but R({offset}) is {index} and {fault}"
        ))
    })
}

fn left_inverse(layout: &AnyLayout, result: &AnyLayout) -> Checked {
    let Ok(domain) = layout.domain() else { return Ok(Lawfulness::Holds) };
    if is_proved(result, layout, &identity_like(layout)?) {
        return Ok(Lawfulness::Holds);
    }
    let forward = OffsetMap::as_applied(layout)?;
    let back = OffsetMap::over(result, forward.reach() + 1)?;
    search(domain, |index| {
        let offset = forward.at(index);
        let returned = back.at(offset);
        let is_right = (0..forward.size()).contains(&returned) && forward.at(returned) == offset;
        (!is_right).then(|| {
            format!(
                "the left inverse of {layout} is {result}, but L({index}) is {offset} and \
                 R({offset}) is {returned}"
            )
        })
    })
}

fn slice(layout: &AnyLayout, coord: &Coord, result: &AnyLayout, offset: &Point) -> Checked {
    let (indices, first) = identity_like(layout)?.slice_and_offset(coord)?;
    let (first, offset) =
        (first.require_int("slicing")?.value(), offset.require_int("slicing")?.value());
    let call = || format!("slicing {layout} at {coord} gives {result} from offset {offset}");
    let (size, wanted) = (result.size()?.value(), indices.size()?.value());
    if size != wanted {
        return Ok(Lawfulness::Broken(format!(
            "{}, which has {size} elements, not {wanted}",
            call()
        )));
    }
    let (whole, part, index_of) =
        (OffsetMap::new(layout)?, OffsetMap::new(result)?, OffsetMap::new(&indices)?);
    search(indices.domain()?, |position| {
        let index = index_of
            .at(position)
            .checked_add(first)
            .filter(|index| (0..whole.size()).contains(index))?;
        let (got, wanted) = (offset.checked_add(part.at(position))?, whole.at(index));
        (got != wanted).then(|| {
            format!(
                "{}, but its element {position} is at {got} where the layout has it at {wanted}",
                call()
            )
        })
    })
}

//! A layout as C: the offset in elements, from one variable for each top-level mode.

use super::inexpressible;
use crate::algebra::{AnyLayout, Layout, Mode, OffsetMap, Stage, Swizzle};
use crate::library::{Result, Value};

/// The part of a variable that one mode takes: `variable / below % extent`.
#[derive(Clone, Copy)]
struct Digit {
    variable: usize,
    below: i64,
    extent: i64,
    /// Whether nothing of the variable lies above it.
    is_top: bool,
    stride: i64,
}

/// A declaration, and how to find in it what was element `[r][c]`.
pub(crate) struct ArraySource {
    pub declaration: String,
    pub element: String,
}

/// `i`; or `r` and `c`; or `i0`, `i1` and so on.
pub(crate) fn variables(rank: usize) -> Vec<String> {
    match rank {
        1 => vec!["i".into()],
        2 => vec!["r".into(), "c".into()],
        _ => (0..rank).map(|mode| format!("i{mode}")).collect(),
    }
}

pub(super) fn expression(value: &Value) -> Result<String> {
    let layout: AnyLayout = match value {
        Value::Tensor(tensor) => tensor.placed_layout()?,
        Value::Layout(layout) => layout.in_elements()?,
        _ => {
            return Err(
                inexpressible(value.kind(), "C").help("give a layout, a tensor or a swizzle")
            );
        }
    };
    if let Some(swizzle) = layout.as_swizzle() {
        return Ok(swizzled("i", swizzle));
    }
    offset(layout.domain()?, &OffsetMap::new(&layout)?, &variables(layout.rank()?))
}

/// The array `name` of `element`s with this layout. Rows may be padded, or a subscript swizzled.
pub(crate) fn array(
    element: &str,
    name: &str,
    domain: &Layout,
    map: &OffsetMap,
    cosize: i64,
) -> Result<ArraySource> {
    let (digits, stages, names) = (digits(domain)?, stages(map), variables(domain.rank()));
    let bracketed =
        |parts: Vec<String>| parts.iter().map(|it| format!("[{it}]")).collect::<String>();
    let subscripts = match stages[..] {
        [] => Some(names.clone()),
        [Stage::Swizzle(swizzle)] => with_swizzled_variable(&digits, &names, *swizzle),
        _ => None,
    };
    let (extents, subscripts) = match row_major_extents(&digits, domain).zip(subscripts) {
        Some(both) => both,
        None => (vec![cosize], vec![offset(domain, map, &names)?]),
    };
    let subscripts = subscripts.iter().map(|it| unbracketed(it).to_owned()).collect();
    let extents = extents.iter().map(i64::to_string).collect();
    let member = name.rsplit(['.', '>', ':']).next().unwrap_or(name);
    Ok(ArraySource {
        declaration: format!("{element} {member}{};", bracketed(extents)),
        element: format!("{name}{}", bracketed(subscripts)),
    })
}

fn stages(map: &OffsetMap) -> Vec<&Stage> {
    let acts = |stage: &&Stage| match stage {
        Stage::Add(offset) => *offset != 0,
        Stage::Swizzle(swizzle) => swizzle.bits() > 0,
        Stage::Layout(_) => true,
    };
    map.stages().iter().filter(acts).collect()
}

/// `names` has the variable of each mode.
pub(crate) fn offset(domain: &Layout, map: &OffsetMap, names: &[String]) -> Result<String> {
    let (digits, stages) = (digits(domain)?, stages(map));
    if let [Stage::Swizzle(swizzle)] = stages[..]
        && let Some(variables) = with_swizzled_variable(&digits, names, *swizzle)
    {
        return Ok(sum(&digits, &variables, map));
    }
    stages
        .into_iter()
        .try_fold(sum(&digits, names, map), |inner, stage| match stage {
            Stage::Add(offset) => Ok(format!("{inner} + {offset}")),
            Stage::Swizzle(swizzle) => {
                Ok(format!("({})", swizzled(&format!("({})", unbracketed(&inner)), *swizzle)))
            }
            Stage::Layout(_) => Err(inexpressible("a layout that is composed with another", "C")),
        })
        .map(|whole| unbracketed(&whole).to_owned())
}

/// Without a pair of brackets around all of it.
fn unbracketed(text: &str) -> &str {
    let mut depth = 0;
    let first_closed = text.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    });
    if text.starts_with('(') && first_closed == Some(text.len() - 1) {
        &text[1..text.len() - 1]
    } else {
        text
    }
}

fn swizzled(offset: &str, swizzle: Swizzle) -> String {
    let direction = if swizzle.shift() < 0 { "<<" } else { ">>" };
    format!(
        "{offset} ^ (({offset} & {:#x}) {direction} {})",
        swizzle.source_mask(),
        swizzle.shift().abs()
    )
}

/// Neighbours that continue each other are one, and those that add nothing are left out.
fn digits(domain: &Layout) -> Result<Vec<Digit>> {
    let mut digits: Vec<Digit> = Vec::new();
    for (variable, mode) in domain.modes().iter().enumerate() {
        let (mut below, size) = (1, mode.size()?.value());
        for Mode { extent, stride } in mode.flat_modes() {
            let (extent, stride) = (extent.value(), stride.require_int("export to C")?.value());
            let digit = Digit { variable, below, extent, is_top: below * extent == size, stride };
            below *= extent;
            match digits.last_mut() {
                _ if extent == 1 => {}
                Some(last)
                    if last.variable == variable
                        && last.stride.checked_mul(last.extent) == Some(stride) =>
                {
                    *last = Digit { extent: last.extent * extent, is_top: digit.is_top, ..*last };
                }
                _ => digits.push(digit),
            }
        }
    }
    digits.retain(|digit| digit.stride != 0);
    Ok(digits)
}

fn sum(digits: &[Digit], variables: &[String], map: &OffsetMap) -> String {
    let suffix = if map.reach() > i32::MAX.into() { "LL" } else { "" };
    let term = |&Digit { variable, below, extent, is_top, stride }: &Digit| {
        let divided = if below == 1 { String::new() } else { format!(" / {below}") };
        let wrapped = if is_top { String::new() } else { format!(" % {extent}") };
        let scaled = if stride == 1 && suffix.is_empty() {
            String::new()
        } else {
            format!(" * {stride}{suffix}")
        };
        format!("{}{divided}{wrapped}{scaled}", variables[variable])
    };
    let terms: Vec<String> = digits.iter().map(term).collect();
    if terms.is_empty() { "0".into() } else { terms.join(" + ") }
}

/// The variable and its bit that a bit of the offset is, where each digit has bits of its own.
fn bit_of(digits: &[Digit], bit: u32) -> Option<(usize, u32)> {
    let is_power = |number: i64| number > 0 && number.count_ones() == 1;
    let field = |it: &Digit| it.stride.ilog2()..it.stride.ilog2() + (it.extent - 1).ilog2() + 1;
    let is_bits = |it: &Digit| {
        is_power(it.stride) && is_power(it.below) && (it.is_top || is_power(it.extent))
    };
    digits.iter().all(is_bits).then_some(())?;
    let is_apart = |(at, it): (usize, &Digit)| {
        digits[..at].iter().all(|other| !field(it).any(|bit| field(other).contains(&bit)))
    };
    digits.iter().enumerate().all(is_apart).then_some(())?;
    let digit = digits.iter().find(|it| field(it).contains(&bit))?;
    Some((digit.variable, digit.below.ilog2() + bit - digit.stride.ilog2()))
}

/// The variables, if the swizzle XORs adjacent bits of one into adjacent bits of one.
fn with_swizzled_variable(
    digits: &[Digit],
    names: &[String],
    swizzle: Swizzle,
) -> Option<Vec<String>> {
    let field = |mask: i64| {
        let (variable, first) = bit_of(digits, mask.trailing_zeros())?;
        let continues =
            |n| bit_of(digits, mask.trailing_zeros() + n) == Some((variable, first + n));
        (1..mask.count_ones()).all(continues).then_some((variable, first))
    };
    let ((from, low), (to, place)) = (field(swizzle.source_mask())?, field(swizzle.target_mask())?);
    // The changed variable must stay within its mode.
    let top = digits.iter().find(|it| it.variable == to && it.is_top)?;
    (top.below * top.extent % (1 << (i64::from(place) + swizzle.bits())) == 0).then_some(())?;
    let (mut variables, mask) = (names.to_vec(), (1 << swizzle.bits()) - 1);
    let source =
        if low == 0 { variables[from].clone() } else { format!("({} >> {low})", variables[from]) };
    let bits = format!("({source} & {mask})");
    let moved = if place == 0 { bits } else { format!("({bits} << {place})") };
    variables[to] = format!("({} ^ {moved})", variables[to]);
    Some(variables)
}

/// The extents of the C array, perhaps padded, that has these strides.
fn row_major_extents(digits: &[Digit], domain: &Layout) -> Option<Vec<i64>> {
    let is_single: Vec<_> =
        domain.modes().iter().map(|mode| mode.size().is_ok_and(|it| it.value() == 1)).collect();
    let moving = (0..is_single.len()).filter(|&variable| !is_single[variable]);
    (digits.iter().map(|it| it.variable).eq(moving) && digits.last()?.stride == 1).then_some(())?;
    digits.iter().all(|it| it.is_top && it.below == 1).then_some(())?;
    let inner = digits.windows(2).map(|pair| {
        let pitch = pair[0].stride / pair[1].stride;
        (pitch >= pair[1].extent && pitch * pair[1].stride == pair[0].stride).then_some(pitch)
    });
    let mut extents = [Some(digits[0].extent)].into_iter().chain(inner);
    is_single.iter().map(|&is_single| if is_single { Some(1) } else { extents.next()? }).collect()
}

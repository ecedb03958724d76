//! Random layouts, and an evaluator for them that shares no code with the algebra.

use proptest::prelude::*;

/// Extents and strides, fastest first.
pub type Modes = Vec<(i64, i64)>;

/// Reads the numbers out of a printed plain layout.
pub fn modes(layout: impl ToString) -> Modes {
    let text = layout.to_string();
    let numbers = |side: &str| -> Vec<i64> {
        side.split(|c: char| !c.is_ascii_digit() && c != '-')
            .filter_map(|word| word.parse().ok())
            .collect()
    };
    let (shape, stride) = text.split_once(':').unwrap();
    numbers(shape).into_iter().zip(numbers(stride)).collect()
}

/// The offsets of a printed layout by 1-D index, by counting like an odometer. It may be swizzled.
pub fn offsets(layout: impl ToString) -> Vec<i64> {
    let text = layout.to_string();
    let mut parts = text.rsplit(" o ");
    let mut offsets = vec![0];
    for (extent, stride) in modes(parts.next().unwrap()) {
        offsets = (0..extent)
            .flat_map(|step| offsets.iter().map(move |offset| offset + step * stride))
            .collect();
    }
    for part in parts {
        for offset in &mut offsets {
            *offset = match part.strip_prefix("Sw<") {
                Some(numbers) => swizzled(numbers, *offset),
                None => *offset + part.rsplit(['=', '_']).next().unwrap().parse::<i64>().unwrap(),
            };
        }
    }
    offsets
}

/// Flips one bit at a time.
fn swizzled(numbers: &str, offset: i64) -> i64 {
    let numbers: Vec<i64> =
        numbers.trim_end_matches('>').split(',').map(|number| number.parse().unwrap()).collect();
    let [bits, base, shift] = numbers[..] else { panic!("not a swizzle: {numbers:?}") };
    (base..base + bits).fold(offset, |result, low| {
        let (from, to) = if shift >= 0 { (low + shift, low) } else { (low, low - shift) };
        result ^ ((offset >> from & 1) << to)
    })
}

pub fn sorted(mut offsets: Vec<i64>) -> Vec<i64> {
    offsets.sort_unstable();
    offsets
}

pub fn is_injective(offsets: &[i64]) -> bool {
    sorted(offsets.to_vec()).windows(2).all(|pair| pair[0] != pair[1])
}

/// Static print notation, with the first two modes nested if there are three or more.
pub fn spell(modes: &[(i64, i64)]) -> String {
    let side = |pick: fn(&(i64, i64)) -> i64| {
        let numbers: Vec<_> = modes.iter().map(|mode| format!("_{}", pick(mode))).collect();
        match &numbers[..] {
            [first, second, rest @ ..] if !rest.is_empty() => {
                format!("(({first},{second}),{})", rest.join(","))
            }
            _ => format!("({})", numbers.join(",")),
        }
    };
    format!("{}:{}", side(|mode| mode.0), side(|mode| mode.1))
}

/// Any small layout: overlapping, broadcast or backwards.
pub fn any_modes() -> impl Strategy<Value = Modes> {
    prop::collection::vec((1..=5_i64, -4..=12_i64), 1..=4)
}

/// Modes that nest inside one another in a shuffled order, each `gap` times past the one before.
pub fn nested_modes(extents: &'static [i64], gaps: &'static [i64]) -> impl Strategy<Value = Modes> {
    let parts =
        prop::collection::vec((prop::sample::select(extents), prop::sample::select(gaps)), 1..=4);
    let stacked = parts.prop_map(|parts| {
        let mut span = 1;
        let stack = |(extent, gap)| {
            span *= gap * extent;
            (extent, span / extent)
        };
        parts.into_iter().map(stack).collect::<Modes>()
    });
    stacked.prop_shuffle()
}

/// A permutation of `0..size`.
pub fn compact_modes() -> impl Strategy<Value = Modes> {
    nested_modes(&[1, 2, 3, 4, 5], &[1])
}

/// An injective layout that only moves bits, so that any two of them compose.
pub fn bit_modes() -> impl Strategy<Value = Modes> {
    nested_modes(&[1, 2, 4], &[1, 1, 2])
}

pub fn swizzles() -> impl Strategy<Value = String> {
    (1..=3_i64, 0..=2_i64, 0..=2_i64, prop::sample::select(&[1, 1, -1][..])).prop_map(
        |(bits, base, extra, sign)| format!("Sw<{bits},{base},{}>", sign * (bits + extra)),
    )
}

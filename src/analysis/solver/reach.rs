//! How far swizzles take a tile's offsets, found from a few of them.
//!
//! Sorted offsets that lie close share their high bits, and those fix the high bits of their
//! images. So most runs of offsets cannot hold an extreme, and are passed over whole.

use crate::algebra::Swizzle;

pub(super) struct Reach {
    /// Each once.
    sorted: Vec<i64>,
    /// The bits in which any two differ.
    varying: i64,
}

impl Reach {
    /// There is at least one offset.
    pub fn new(offsets: &[i64]) -> Reach {
        let mut sorted = offsets.to_vec();
        sorted.sort_unstable();
        sorted.dedup();
        let varying = sorted.iter().fold(0, |bits, offset| bits | (offset ^ sorted[0]));
        Reach { sorted, varying }
    }

    /// With no swizzle.
    pub fn least(&self) -> i64 {
        self.sorted[0]
    }

    /// Widens `least..=greatest` to hold every offset after `swizzles`, which apply from the last
    /// to the first.
    pub fn widened(&self, swizzles: &[Swizzle], (least, greatest): (i64, i64)) -> (i64, i64) {
        let image = |offset| Swizzle::apply_chain(swizzles, offset);
        let spread = |bits: i64| {
            swizzles.iter().rfold(bits & self.varying, |bits, it| bits | it.moved(bits))
        };
        let (negative, rest) = self.sorted.split_at(self.sorted.partition_point(|&at| at < 0));
        // Inverting every bit reverses the order.
        let inverted = highest([negative, rest], !least, &|offset| !image(offset), &spread);
        (!inverted, highest([negative, rest], greatest, &image, &spread))
    }
}

/// The greatest of `best` and the images of two sorted runs, each of one sign. `spread` gives the
/// bits in which images can differ, from those in which offsets do.
fn highest(
    runs: [&[i64]; 2],
    mut best: i64,
    image: &impl Fn(i64) -> i64,
    spread: &impl Fn(i64) -> i64,
) -> i64 {
    let mut bounded = runs.map(|run| {
        let (&first, &last) = run.first().zip(run.last())?;
        let unshared = ((first ^ last) as u64 + 1).next_power_of_two() as i64 - 1;
        Some((image(first) | spread(unshared), last & !(unshared >> 1), run))
    });
    bounded.sort_by_key(|it| it.map(|(bound, ..)| bound));
    for (bound, middle, run) in bounded.into_iter().rev().flatten() {
        if run.len() == 1 {
            best = best.max(bound);
        } else if bound > best {
            let (low, high) = run.split_at(run.partition_point(|&at| at < middle));
            best = highest([low, high], best, image, spread);
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::super::all_swizzles;
    use super::*;

    fn rows(count: i64, length: i64, [pitch, step]: [i64; 2], start: i64) -> Vec<i64> {
        (0..count * length).map(|at| start + at % count * pitch + at / count * step).collect()
    }

    #[test]
    fn the_reach_is_that_of_all_the_offsets() {
        let singles: Vec<Swizzle> = all_swizzles(0..9).collect();
        let pairs = singles.iter().zip(singles.iter().cycle().step_by(7));
        let chains: Vec<_> = pairs.flat_map(|(&a, &b)| [vec![a], vec![a, b]]).collect();
        for offsets in [
            rows(1, 1, [0, 0], 5),
            rows(13, 23, [23, 1], 0),
            rows(9, 10, [48, 2], 77),
            rows(11, 7, [-30, 1], 100),
            rows(6, 20, [0, 3], -300),
        ] {
            let reach = Reach::new(&offsets);
            for chain in &chains {
                let image = |&at: &i64| Swizzle::apply_chain(chain, at);
                let images = || offsets.iter().map(image);
                assert_eq!(
                    reach.widened(chain, (i64::MAX, i64::MIN)),
                    (images().min().unwrap(), images().max().unwrap()),
                    "{chain:?} of {offsets:?}"
                );
            }
        }
    }

    #[test]
    fn few_offsets_are_looked_at() {
        let offsets: Vec<i64> = (0..723 * 725).collect();
        let looks = Cell::new(0);
        for swizzle in all_swizzles(0..19) {
            let image = |offset| {
                looks.set(looks.get() + 1);
                swizzle.apply(offset)
            };
            highest([&[], &offsets], 0, &image, &|bits| bits | swizzle.moved(bits));
        }
        assert!((1..2 * offsets.len()).contains(&looks.get()), "{}", looks.get());
    }
}

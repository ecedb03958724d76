//! The access that a layout of threads makes: `local_partition`, one element at a time.

use super::pattern::{Modes, layout_of, modes_of, vector_length};
use super::{AccessError, Bound, Lanes, Result, Tile};
use crate::algebra::{Int, Layout};

/// A digit of a slot, and what each of its steps adds to the coordinate in one mode of the tile.
#[derive(Clone, Copy)]
struct Digit {
    extent: i64,
    mode: usize,
    step: i64,
}

impl Lanes {
    pub(super) fn of_threads(self, threads: &Layout, tile: &Tile) -> Result<Lanes> {
        let bits = tile.element.bits();
        vector_length(tile, bits)?;
        let of_threads = thread_digits(threads)?;
        let partition = |thread| tile.tensor.local_partition(threads, thread);
        partition(Int::runtime(0))?;
        let sizes = threads.modes().iter().map(Layout::size).collect::<Vec<_>>();
        let mut of_steps = Vec::new();
        for (mode, &extent) in tile.extents.iter().enumerate() {
            let step = sizes.get(mode).cloned().transpose()?.map_or(1, Int::value);
            of_steps.push(Digit { extent: (extent + step - 1) / step, mode, step });
        }
        let weighted = |digits: &[Digit], weight: &dyn Fn(usize) -> i64| -> Modes {
            digits.iter().map(|digit| (digit.extent, digit.step * weight(digit.mode))).collect()
        };
        let slots = [&of_threads[..], &of_steps].concat();
        let overhanging =
            tile.extents.iter().zip(&of_steps).filter(|(extent, it)| *extent % it.step != 0);
        let bounds = overhanging.map(|(&limit, &Digit { mode, .. })| Bound {
            mode,
            coordinate: layout_of(&weighted(&slots, &|at| i64::from(at == mode))),
            limit,
        });
        let [across, steps] =
            [&of_threads, &of_steps].map(|digits| weighted(digits, &|mode| tile.size_before(mode)));
        let lanes = self.with_width(bits).with_slots(&across, &steps, &Vec::new());
        let lanes = Lanes { bounds: bounds.collect(), ..lanes };
        lanes.check(tile)?;
        lanes.check_partitions(tile, partition).map(|()| lanes)
    }
}

/// The digits of a thread's number, fastest first. Those that the layout skips, as a projected one
/// does, move nothing.
fn thread_digits(threads: &Layout) -> Result<Vec<Digit>> {
    let refusal = || AccessError::NotThreads { layout: threads.to_string() };
    if threads.cosize()?.value().max(threads.size()?.value()) > super::tile::MAX_ELEMENTS {
        return Err(refusal());
    }
    let mut leaves = Vec::new();
    for (mode, part) in threads.modes().iter().enumerate() {
        let mut step = 1;
        for (extent, stride) in modes_of(part)?.into_iter().filter(|&(extent, _)| extent != 1) {
            leaves.push((stride, Digit { extent, mode, step }));
            step *= extent;
        }
    }
    leaves.sort_by_key(|&(stride, _)| stride);
    let (mut digits, mut count) = (Vec::new(), 1);
    for (stride, digit) in leaves {
        if digit.extent < 1 || stride < count || stride % count != 0 {
            return Err(refusal());
        }
        digits.extend([Digit { extent: stride / count, mode: 0, step: 0 }, digit]);
        count = stride * digit.extent;
    }
    Ok(digits)
}

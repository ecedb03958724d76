//! The tile in the order of the hardware's atoms: cut into pages along its contiguous mode.
//!
//! TMA's swizzles spread lines that lie one after another. Where a row is longer than a line, that
//! spreads the parts of one row, and the rows still collide.

use super::{Candidate, Kind, Search, Solution, padding};
use crate::algebra::{Cast, Layout, Mode, Swizzle};
use crate::analysis::Tile;

/// The lines of TMA's swizzles. Of pages that do equally well, wider ones take fewer boxes.
const PAGE_BYTES: [i64; 3] = [128, 64, 32];
/// The rows of an atom, after which its swizzle repeats.
const ATOM_ROWS: i64 = 8;

/// The paged layouts that suit every access, best first. There are none without TMA.
pub(super) fn solutions(search: &Search) -> Vec<Solution> {
    if !search.given.accesses.iter().any(|access| access.lanes().is_none()) {
        return Vec::new();
    }
    let tile = &search.given.tile;
    let in_pages = |bytes: i64| {
        let in_bytes = Swizzle::new((bytes / 16).ilog2().into(), 4, 3).ok()?;
        let swizzle = in_bytes.recast(8, tile.element.bits()).ok()?;
        let layout = paged(tile, 8 * bytes / tile.element.bits())?;
        let solution =
            search.confirmed(&Candidate::new(Kind::Swizzle, vec![swizzle], layout)).ok()?;
        Some(Solution { page_bytes: Some(bytes), ..solution })
    };
    let mut solutions: Vec<Solution> = PAGE_BYTES.into_iter().filter_map(in_pages).collect();
    solutions.sort_by_key(|solution| solution.cost.conflicts);
    solutions
}

/// A page holds `length` elements of every row. Further modes, such as stages, follow all pages.
fn paged(tile: &Tile, length: i64) -> Option<Layout> {
    let (run, extents) = (tile.contiguous_run(), &tile.extents);
    // Elements that share an offset must go on sharing it.
    let is_injective = padding::compacted(tile.domain())?.cosize().ok()?.value() == tile.map.size();
    let mut others: Vec<usize> =
        (0..extents.len()).filter(|&mode| mode != run.mode && extents[mode] > 1).collect();
    others.sort_by_key(|&mode| tile.map.before_stages(tile.size_before(mode)));
    let (&across, further) = others.split_first()?;
    let (rows, columns) = (extents[across], extents[run.mode]);
    if !is_injective || run.length == 1 || rows % ATOM_ROWS != 0 || columns % length != 0 {
        return None;
    }
    let mut modes = vec![Layout::unit(); extents.len()];
    modes[across] = Layout::fixed(rows, length);
    modes[run.mode] =
        Layout::flat([Mode::fixed(length, 1), Mode::fixed(columns / length, rows * length)]);
    let mut size = rows * columns;
    for &mode in further {
        modes[mode] = Layout::fixed(extents[mode], size);
        size *= extents[mode];
    }
    Some(Layout::from_modes(modes))
}

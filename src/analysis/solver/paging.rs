//! The tile in the order of the hardware's atoms: cut into pages along its contiguous mode.
//!
//! TMA's swizzles spread lines that lie one after another. Where a row is longer than a line, that
//! spreads the parts of one row, and the rows still collide.

use super::{Candidate, Kind, Search, Solution, padding};
use crate::algebra::{Cast, Layout, Mode, Tree};
use crate::analysis::Tile;
use crate::hardware::{MAX_BOX_EXTENT, SwizzleMode};

/// Of pages that do equally well, wider ones come first.
const MODES: [SwizzleMode; 5] = [
    SwizzleMode::lines_of(128),
    SwizzleMode::WIDE_CHUNKS,
    SwizzleMode::lines_of(64),
    SwizzleMode::lines_of(32),
    SwizzleMode::NONE,
];
/// The rows of an atom, after which its swizzle repeats.
const ATOM_ROWS: i64 = 8;

/// The paged layouts that suit every access, best first. Only TMA and tensor cores need any.
pub(super) fn solutions(search: &Search) -> Vec<Solution> {
    if !search.has_descriptors() {
        return Vec::new();
    }
    let tile = &search.given.tile;
    let in_pages = |mode: SwizzleMode| {
        let swizzle = mode.swizzle().recast(8, tile.element.bits()).ok()?;
        let swizzles = Vec::from_iter((swizzle.bits() > 0).then_some(swizzle));
        let layout = paged(tile, 8 * mode.line_bytes / tile.element.bits())?;
        let solution =
            search.confirmed(&Candidate::new(Kind::of(&swizzles), swizzles, layout)).ok()?;
        Some(Solution { page_bytes: Some(mode.line_bytes), ..solution })
    };
    let mut solutions: Vec<Solution> = MODES.into_iter().filter_map(in_pages).collect();
    solutions.sort_by_key(Solution::rank);
    solutions
}

/// A page holds `length` elements of every row, or of as many as a box can have. Further
/// modes, such as stages, follow all pages.
fn paged(tile: &Tile, length: i64) -> Option<Layout> {
    let (run, extents) = (tile.contiguous_run(), &tile.extents);
    // Elements that share an offset must go on sharing it.
    let is_injective = padding::compacted(tile.domain())?.cosize().ok()?.value() == tile.map.size();
    let mut others: Vec<usize> =
        (0..extents.len()).filter(|&mode| mode != run.mode && extents[mode] > 1).collect();
    others.sort_by_key(|&mode| tile.map.before_stages(tile.size_before(mode)));
    let (&across, further) = others.split_first()?;
    let (rows, columns) = (extents[across], extents[run.mode]);
    if !is_injective
        || run.length == 1
        || length == 0
        || rows % ATOM_ROWS != 0
        || columns % length != 0
    {
        return None;
    }
    let mut modes = vec![Layout::unit(); extents.len()];
    let high = (1..=MAX_BOX_EXTENT).rfind(|it| it % ATOM_ROWS == 0 && rows % it == 0)?;
    let bands = (high < rows).then(|| Mode::fixed(rows / high, high * columns));
    modes[across] =
        Layout(Tree::flat_or_leaf([Mode::fixed(high, length)].into_iter().chain(bands)));
    modes[run.mode] =
        Layout::flat([Mode::fixed(length, 1), Mode::fixed(columns / length, high * length)]);
    let mut size = rows * columns;
    for &mode in further {
        modes[mode] = Layout::fixed(extents[mode], size);
        size *= extents[mode];
    }
    Some(Layout::from_modes(modes))
}

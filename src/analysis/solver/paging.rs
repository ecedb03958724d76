//! The tile in the order of the hardware's atoms: cut into pages along its contiguous mode.
//!
//! TMA's swizzles spread lines that lie one after another. Where a row is longer than a line, that
//! spreads the parts of one row, and the rows still collide.

use super::{Candidate, Kind, Search, Solution, padding};
use crate::algebra::{Cast, Layout, Mode, Tree, coalesce, make_layout, right_inverse};
use crate::analysis::Tile;
use crate::analysis::matrix::unpartitioned;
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

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pages {
    pub bytes: i64,
    /// Of the matrix.
    pub mode: usize,
}

/// The paged layouts that suit every access, best first. Only TMA and tensor cores need any.
pub(super) fn solutions(search: &Search) -> Vec<Solution> {
    if !search.has_descriptors() {
        return Vec::new();
    }
    let tile = &search.given.tile;
    let Some((matrix, indices)) = as_matrix(tile) else { return Vec::new() };
    let in_pages = |mode: SwizzleMode| {
        let swizzle = mode.swizzle().recast(8, tile.element.bits()).ok()?;
        let swizzles = Vec::from_iter((swizzle.bits() > 0).then_some(swizzle));
        let mut layout = paged(&matrix, 8 * mode.line_bytes / tile.element.bits())?;
        if let Some(indices) = &indices {
            layout = layout.compose(indices).ok()?;
        }
        let solution =
            search.confirmed(&Candidate::new(Kind::of(&swizzles), swizzles, layout)).ok()?;
        let pages = Pages { bytes: mode.line_bytes, mode: matrix.contiguous_run().mode };
        Some(Solution { pages: Some(pages), ..solution })
    };
    let mut solutions: Vec<Solution> = MODES.into_iter().filter_map(in_pages).collect();
    solutions.sort_by_key(Solution::rank);
    solutions
}

/// The tile as (rows, columns, stages...). With an MMA's partition, from its coordinates to the
/// indices of that.
fn as_matrix(tile: &Tile) -> Option<(Tile, Option<Layout>)> {
    if !tile.is_partitioned() {
        return Some((tile.clone(), None));
    }
    let own = tile.fixed_domain();
    let indices = make_layout(&own.shape()).ok()?;
    let indices = right_inverse(&unpartitioned(&indices).ok()?).ok()?.compose(&indices).ok()?;
    let matrix = coalesce_each(&unpartitioned(&own).ok()?)?;
    Some((tile.relaid(&[], false, tile.start(), matrix).ok()?, Some(indices)))
}

fn coalesce_each(layout: &Layout) -> Option<Layout> {
    let modes: Option<Vec<Layout>> = layout.modes().iter().map(|it| coalesce(it).ok()).collect();
    modes.map(Layout::from_modes)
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

//! One step's operands and its result, as grids.

use std::collections::HashSet;

use super::{Cell, Emphasis, Grid, Paint, Subject, View};
use crate::algebra::trace::{Outcome, Step};
use crate::algebra::{AnyLayout, OffsetMap};
use crate::library::Marks;

/// The cells that a larger second operand picks are not lit.
const MAX_PICKED: i64 = 4096;

/// A title, and no grid where a layout cannot be drawn.
pub(crate) type TitledGrid = (String, Option<Grid>);

/// Up to `most` operands, and then the result.
pub(crate) fn of_step(call: &Step, marks: Marks, most: usize) -> Vec<TitledGrid> {
    let panel = |lead, layout| (format!("{lead}{}", marks.spell(layout)), grid_of(layout));
    let mut panels: Vec<_> = call.operands.iter().take(most).map(|it| panel("", it)).collect();
    let composed = match &call.operands[..] {
        [outer, inner] if call.text.starts_with("composition(") => Some((outer, inner)),
        _ => None,
    };
    match (&call.outcome, composed) {
        (Outcome::Done { layout: Some(layout), .. }, _) => panels.push(panel("= ", layout)),
        (Outcome::Failed, Some((outer, inner))) => {
            panels
                .extend(wanted(outer, inner).map(|it| ("offsets asked for".to_owned(), Some(it))));
        }
        _ => {}
    }
    if let (Some((outer, inner)), Some((_, Some(grid)))) = (composed, panels.first_mut())
        && outer.domain().is_ok()
    {
        *grid = with_picked_lit(grid.clone(), inner);
    }
    panels
}

/// The first slice.
fn grid_of(layout: &AnyLayout) -> Option<Grid> {
    let view = View { slices: Some(0..1), ..View::default() };
    Subject::of(&layout.clone().into(), None).ok()?.scene(&view).ok()?.grids.into_iter().next()
}

/// Lights the cells of a composition's first operand that the second picks.
fn with_picked_lit(grid: Grid, inner: &AnyLayout) -> Grid {
    let map = OffsetMap::new(inner).ok().filter(|map| map.size() <= MAX_PICKED);
    let picked: HashSet<i64> =
        map.iter().flat_map(|map| (0..map.size()).map(|at| map.at(at))).collect();
    let rows = grid.rows.extent;
    grid.repainted(move |row, column, cell| {
        if picked.contains(&(row + rows * column)) {
            cell.emphasis = Emphasis::Lit;
        }
    })
}

/// What a composition would have to give at each coordinate.
fn wanted(outer: &AnyLayout, inner: &AnyLayout) -> Option<Grid> {
    let (grid, picks) = (grid_of(inner)?, OffsetMap::new(inner).ok()?);
    let (rows, offsets) = (grid.rows.extent, OffsetMap::over(outer, picks.reach() + 1).ok()?);
    Some(grid.repainted(move |row, column, cell| {
        *cell = match picks.at(row + rows * column) {
            ..0 => Cell::new(".", Paint::Empty),
            index => Cell::new(offsets.at(index), Paint::Conflict),
        };
    }))
}

//! An MMA's A, B and C, or a copy's two sides, all at once where they fit whole.

use ratatui::layout::{Rect, Size};

use crate::render::Grid;
use crate::tui::state::State;
use crate::tui::viewport::{Camera, Viewport, vector_width};

const GAP: u16 = 2;

/// For each slice, a viewport with a free line above it. They stand as in the figures, where a row
/// of A meets a column of B at their product, or else in a row.
pub(super) fn viewports(state: &State, area: Rect) -> Option<Vec<Viewport>> {
    let tiles = &state.sheet.as_ref().filter(|sheet| !sheet.tiles.is_empty())?.tiles;
    let joins = state.camera.joins.map_or(vec![false, true], |joins| vec![joins]);
    joins.into_iter().find_map(|joins| {
        let camera = Camera { zoom: state.camera.zoom, joins: Some(joins), ..Camera::default() };
        arranged(state, tiles, camera, area)
    })
}

fn arranged(state: &State, tiles: &[Grid], camera: Camera, area: Rect) -> Option<Vec<Viewport>> {
    let whole = |tile: &Grid| {
        // Even at the farthest zoom, a line holds only two rows.
        if tile.rows.extent > 2 * i64::from(area.height) {
            return None;
        }
        let width = camera.joins.filter(|&joins| joins).and_then(|_| vector_width(tile, [0, 0]));
        Some(Viewport::fitted(tile, width, area, camera, state.colors)).filter(Viewport::shows_all)
    };
    let mut viewports: Vec<_> = tiles.iter().map(whole).collect::<Option<_>>()?;
    let sizes: Vec<_> = viewports.iter().map(Viewport::size).collect();
    let as_in_figures = tiles.iter().map(|tile| tile.place.unwrap_or_default()).collect();
    let in_a_row = (0..tiles.len()).map(|column| (0, column)).collect();
    let areas =
        [as_in_figures, in_a_row].into_iter().find_map(|places| table(places, &sizes, area))?;
    viewports.iter_mut().zip(areas).for_each(|(viewport, area)| viewport.area = area);
    Some(viewports)
}

/// The areas of things of these sizes at these rows and columns, if `area` holds them.
fn table(places: Vec<(usize, usize)>, sizes: &[Size], area: Rect) -> Option<Vec<Rect>> {
    let each = || places.iter().zip(sizes);
    let width =
        |column| each().filter(|(at, _)| at.1 == column).map(|(_, it)| it.width + GAP).max();
    let height = |row| each().filter(|(at, _)| at.0 == row).map(|(_, it)| it.height + 1).max();
    let last_column = places.iter().map(|at| at.1).max()?;
    let area_of = |(&(row, column), size): (&(usize, usize), &Size)| {
        let x = (0..column).filter_map(width).try_fold(area.x, u16::checked_add)?;
        let y = (0..row).filter_map(height).try_fold(area.y + 1, u16::checked_add)?;
        let room = area.right().checked_sub(x).filter(|&room| room >= size.width)?;
        let width = if column == last_column { room } else { width(column)? - GAP };
        Some(Rect::new(x, y, width, size.height)).filter(|it| it.bottom() <= area.bottom())
    };
    each().map(area_of).collect()
}

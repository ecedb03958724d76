//! One step's operands and its result, with one colour for each tile.

use foldhash::HashSet;

use super::painter::Painter;
use super::{
    Arrangement, Cell, ColorBy, Coloring, Emphasis, Grid, Paint, Scene, Subject, Table, View,
};
use crate::algebra::trace::{Drawable, Outcome, Step};
use crate::algebra::{AnyLayout, Layout, OffsetMap};
use crate::analysis::operations::{self, Operation, Part, Role};
use crate::library::Marks;
use crate::source::Result;

/// The cells that a larger second operand of a failed composition picks are not lit.
const MAX_PICKED: i64 = 4096;

/// With `is_tagged`, each label ends in the number that its colour stands for.
pub(crate) fn scene(operation: &Operation, view: &View, is_tagged: bool) -> Result<Scene> {
    let grids = operation.parts.iter().map(|part| grid(part, operation, view, is_tagged));
    let (noun, count) = operation.groups;
    let key = |label, paint, meaning: &str| (Cell::new(label, paint), meaning.to_owned());
    Ok(Scene {
        colorings: vec![Coloring::tiles(noun, count)],
        legend: vec![
            key("?", Paint::Plain, "read past the end of the operand"),
            key("!", Paint::Conflict, "breaks the operation's law"),
        ],
        label_notes: vec![("#", format!("#1 marks {noun} 1."))],
        ..Scene::of(view.cut(grids.collect::<Result<_>>()?)?)
    })
}

/// Mode 0 runs down, and all the others across.
fn grid(part: &Part, operation: &Operation, view: &View, is_tagged: bool) -> Result<Grid> {
    let values = Table::of_layout(&part.layout)?;
    let mut table = values.clone();
    if let [rows, columns @ ..] = &table.domain.modes()[..]
        && columns.len() > 1
        && view.arrangement != Some(Arrangement::Row)
    {
        table.domain = Layout::from_modes([rows.clone(), Layout::from_modes(columns.to_vec())]);
    }
    let painter = Painter::new(&table, &View { color_by: ColorBy::None, ..view.clone() })?;
    let (role, has_tiles) = (part.role.clone(), operation.has_tiles);
    let cell = move |index| {
        let (mut cell, role) = (painter.cell(&values, index), role(index));
        let (paint, mark) = match role {
            Role::Unused => (Paint::Empty, ""),
            Role::In(group) => (Paint::Tile(group), ""),
            Role::Beyond(_) => (Paint::Plain, "?"),
            Role::Unlawful => (Paint::Conflict, "!"),
        };
        cell.label.push_str(mark);
        if let (Role::In(group) | Role::Beyond(group), true) = (role, is_tagged) {
            cell.label.push_str(&format!("#{group}"));
            // A joined label has room for one tag.
            cell.series = cell.series.map(|(_, number)| (group, number));
        }
        let is_lit = has_tiles && !is_tagged && role == Role::In(0);
        Cell { paint, emphasis: if is_lit { Emphasis::Lit } else { Emphasis::Normal }, ..cell }
    };
    let mut grid = table.grids(view, cell)?.swap_remove(0);
    grid.title = format!("{}: {}", part.name, part.layout);
    Ok(grid)
}

/// The operands of any step that can be drawn, and then its result.
pub(crate) fn of_step(call: &Step, marks: Marks, is_tagged: bool) -> Scene {
    let in_tiles = Operation::of(call).and_then(|it| scene(&it, &View::default(), is_tagged).ok());
    in_tiles.unwrap_or_else(|| Scene::of(plain_grids(call))).spelled(marks)
}

fn plain_grids(call: &Step) -> Vec<Grid> {
    let titled = |mut grid: Grid, title: String| {
        grid.title = format!("{title} {}", grid.title).trim_end().to_owned();
        grid
    };
    let named =
        |lead, layout: &AnyLayout| Some(titled(grid_of(layout)?, format!("{lead}{layout}")));
    let layouts = call.operands.iter().cloned().filter_map(Drawable::layout);
    let mut grids: Vec<_> = layouts.filter_map(|it| named("", &it)).collect();
    if let Outcome::Done { layout: Some(layout), .. } = &call.outcome {
        grids.extend(named("result: ", layout));
    } else if let Some([outer, inner]) = operations::failed_composition(call) {
        if let Some(grid) = named("", outer).filter(|_| outer.domain().is_ok()) {
            grids[0] = with_picked_lit(grid, inner);
        }
        grids.extend(wanted(outer, inner).map(|it| titled(it, "offsets asked for".to_owned())));
    }
    grids
}

/// Lights the cells of a composition's first operand that the second picks.
fn with_picked_lit(grid: Grid, inner: &AnyLayout) -> Grid {
    let map = OffsetMap::new(inner).ok().filter(|map| map.size() <= MAX_PICKED);
    let picked: HashSet<i64> =
        map.iter().flat_map(|map| (0..map.size()).map(|at| map.at(at))).collect();
    let rows = grid.rows.extent;
    grid.repainted(move |row, column, cell| {
        if picked.contains(&(row + rows * column)) {
            (cell.paint, cell.emphasis) = (Paint::Conflict, Emphasis::Lit);
        }
    })
}

/// The first slice.
fn grid_of(layout: &AnyLayout) -> Option<Grid> {
    let view = View { slices: Some(0..1), ..View::default() };
    Subject::of(&layout.clone().into(), None).ok()?.scene(&view).ok()?.grids.into_iter().next()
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

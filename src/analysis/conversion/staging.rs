//! The shared tile through which one side's threads pass their values to the other's.

use std::sync::Arc;

use crate::algebra::{Order, Shape, make_ordered_layout};
use crate::analysis::faults::Conditions;
use crate::analysis::solver::{self, Solution};
use crate::analysis::{Access, AccessedTile, GivenAccess, Result, Tile};
use crate::atoms::{Pointer, Space};
use crate::hardware::{ElementType, Memory};

/// The solver keeps the order of elements, which decides the vectors, so both orders are solved.
pub(crate) fn staged(
    extents: &[i64],
    element: &ElementType,
    accesses: &[GivenAccess],
    conditions: &Conditions,
) -> Result<Solution> {
    let solved = |order: Order| -> Result<Solution> {
        let layout = make_ordered_layout(&Shape::fixed(extents), &order)?;
        let tile =
            Arc::new(Tile::new(Pointer::new(Space::Shared, element.clone()), layout.into())?);
        let made = accesses.iter().map(|access| access.on(&tile, Memory::Shared));
        let accessed = AccessedTile { accesses: made.collect::<Result<_>>()?, tile };
        Ok(solver::solve(&accessed, conditions, &|_, _, _| {})?.solutions.swap_remove(0))
    };
    if extents.len() == 1 {
        return solved(Order::ColumnMajor);
    }
    let rank = |it: &Solution| {
        let widths = it.accessed.accesses.iter().map(Access::width_bytes);
        (it.faults.len(), it.cost.conflicts, it.cost.wavefronts, -widths.sum::<i64>())
    };
    match [Order::RowMajor, Order::ColumnMajor].map(solved) {
        [Ok(rows), Ok(columns)] => Ok(std::cmp::min_by_key(rows, columns, rank)),
        [rows, columns] => rows.or(columns),
    }
}

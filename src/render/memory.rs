//! A tile as it lies in memory: rows of 128 bytes, with the banks across.

use std::ops::Range;
use std::sync::Arc;

use super::owners::require_few;
use super::painter::Painter;
use super::{Axis, Cell, ColorBy, Coloring, Grid, Paint, Scene, Shown, Table, View};
use crate::analysis::facts::coordinate;
use crate::analysis::properties::contiguous_run;
use crate::hardware::banks::{WAVEFRONT_BYTES, bank_of};
use crate::source::{Diagnostic, Result};

const MAX_ELEMENTS: i64 = 1 << 22;
const ROW_BITS: i64 = 8 * WAVEFRONT_BYTES;
/// The widest vector, which is also what swizzles move as one.
const VECTOR_BITS: i64 = 128;

/// A table, turned round.
#[derive(Clone)]
pub(crate) struct MemoryOrder {
    table: Table,
    element_bits: i64,
    /// The address of each element, in elements, with its 1-D index; in rising order.
    elements: Arc<[(i64, i64)]>,
    /// The rows from the first that holds an element to the last.
    rows: Range<i64>,
}

impl MemoryOrder {
    pub fn new(table: &Table, view: &View) -> Result<MemoryOrder> {
        view.require_no_slices()?;
        let (offsets, element_bits) = table.typed_offsets(view)?;
        require_few(offsets.size(), "elements", MAX_ELEMENTS)?;
        if ROW_BITS % element_bits != 0 {
            let message = format!("elements of {element_bits} bits do not fill a row of 128 bytes");
            return Err(Diagnostic::new(message).help("use --show byte in place of --view memory"));
        }
        let address = |index| table.address_bits(offsets.at(index), element_bits);
        let mut elements: Vec<_> =
            (0..offsets.size()).map(|at| (address(at).div_euclid(element_bits), at)).collect();
        elements.sort_unstable();
        let [first, last] =
            [0, elements.len() - 1].map(|at| elements[at].0.div_euclid(ROW_BITS / element_bits));
        let (table, elements) = (table.clone(), elements.into());
        Ok(MemoryOrder { table, element_bits, elements, rows: first..last + 1 })
    }

    fn row_length(&self) -> i64 {
        ROW_BITS / self.element_bits
    }

    /// The 1-D indices of the elements in a cell, in rising order.
    pub fn indices_at(&self, [row, column]: [i64; 2]) -> impl Iterator<Item = i64> {
        let address = (self.rows.start + row) * self.row_length() + column;
        let later = &self.elements[self.elements.partition_point(|it| it.0 < address)..];
        later.iter().take_while(move |it| it.0 == address).map(|it| it.1)
    }

    /// The row and the column of a 1-D index.
    pub fn place(&self, index: i64) -> [i64; 2] {
        let offset = self.table.offsets.as_ref().map_or(0, |offsets| offsets.at(index));
        let bits = self.table.address_bits(offset, self.element_bits);
        [bits.div_euclid(ROW_BITS) - self.rows.start, bits.rem_euclid(ROW_BITS) / self.element_bits]
    }

    /// `cell` gives the cell of a 1-D index. Of those at one address, the first with a paint is drawn.
    pub(super) fn grid(
        &self,
        view: &View,
        cell: impl Fn(i64) -> Cell + Send + Sync + 'static,
    ) -> Result<Grid> {
        let (first_row, bits) = (self.rows.start, self.element_bits);
        let rows = Axis::new("byte", self.rows.end - first_row)
            .with_labels(move |row| ((first_row + row) * WAVEFRONT_BYTES).to_string());
        let columns = Axis::new("bank", self.row_length())
            .with_boundaries(VECTOR_BITS / bits)
            .with_labels(move |column| bank_of(column * bits / 8).to_string());
        let (order, for_light) = (self.clone(), self.clone());
        let grid = Grid::new("", rows, columns, move |row, column| {
            let cells = || order.indices_at([row, column]).map(&cell);
            let painted = cells().find(|cell| cell.paint != Paint::Empty);
            painted.or_else(|| cells().next()).unwrap_or_else(|| Cell::blank(column))
        });
        let indices = move |row, column| Vec::from_iter(for_light.indices_at([row, column]));
        view.lit(grid, &self.table.domain.shape(), indices)
    }

    /// Each element's coordinate. Unless the view asks for colours, which `model` then decides, the
    /// vectors of a line of the tile have one each, so that a stripe is a conflict.
    pub(super) fn scene(&self, view: &View, model: &Table) -> Result<Scene> {
        let (painter, table) = (Painter::new(model, view)?, self.table.clone());
        let (mode, extents) = (contiguous_run(&table.domain).mode, table.extents());
        let (step, extent) = (extents[..mode].iter().product::<i64>(), extents[mode]);
        let vector = (VECTOR_BITS / self.element_bits).max(1);
        let View { color_by, shown, .. } = *view;
        let coloring = if color_by == ColorBy::Auto {
            let period = 8 * vector;
            let repeats = if extent > period { format!(" mod {period}") } else { String::new() };
            let key = |at: i64| {
                let last = extent.min((at + 1) * vector) - 1;
                let end = if last > at * vector { format!("-{last}") } else { String::new() };
                (Paint::Category(at), format!("{}{end}", at * vector))
            };
            Some(Coloring::new(format!("mode {mode}{repeats}"), (0..8).map(key)))
        } else {
            painter.coloring()
        };
        let grid = self.grid(view, move |index| {
            let (mut cell, along) = (painter.cell(&table, index), index / step % extent);
            if color_by == ColorBy::Auto {
                cell.paint = Paint::Category(along / vector % 8);
            }
            if shown == Shown::Offset {
                cell.label = coordinate(&table.domain, index).trim_matches(['(', ')']).to_owned();
                cell.series = Some((index - along * step, along));
            }
            cell
        })?;
        let order = self.clone();
        let grid = grid.repainted(move |row, column, cell| {
            cell.label.extend(order.indices_at([row, column]).nth(1).map(|_| '+'));
        });
        let shared = "+ marks an address that several elements share; the first is named.";
        let of_labels = ("", "A cell gives the coordinate of the element that lies there.");
        let label_notes = [of_labels].into_iter().filter(|_| shown == Shown::Offset);
        let label_notes = label_notes.chain([("+", shared)]);
        Ok(Scene {
            colorings: Vec::from_iter(coloring),
            legend: vec![(Cell::blank(0), "no element".to_owned())],
            label_notes: label_notes.map(|(mark, note)| (mark, note.to_owned())).collect(),
            ..Scene::of(view.cut(vec![grid])?)
        })
    }
}

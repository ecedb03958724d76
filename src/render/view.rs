//! The choices that a user makes about a picture.

use std::ops::Range;

use super::{Axis, Emphasis, Grid};
use crate::algebra::{Coord, Index, Shape, Tree};
use crate::source::{Diagnostic, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum ColorBy {
    /// The thread where there are threads, else the bank with --dtype, else the swizzle, else the
    /// offset
    #[default]
    Auto,
    /// A scale from the lowest offset to the highest
    Offset,
    /// The bits of the offset that the swizzle changes
    Swizzle,
    /// The shared-memory bank; needs the element type
    Bank,
    /// The owning thread, or mode 0 of a layout
    Thread,
    /// The owning warp
    Warp,
    /// The place among the thread's values, or mode 1 of a layout
    Value,
    /// Nothing
    None,
}

/// What is written in the cells of a layout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Shown {
    /// The offset in elements
    #[default]
    Offset,
    /// The offset in bytes; needs the element type
    Byte,
    /// The shared-memory bank; needs the element type
    Bank,
    /// The 1-D index of the coordinate
    Index,
}

/// Where the cells of a layout go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Arrangement {
    /// Mode 0 down and mode 1 across
    Tile,
    /// In one row, by their 1-D index
    Row,
    /// By address: rows of 128 bytes, with the banks across; needs the element type
    Memory,
}

/// A slice whose indices may be ranges: from the indices of the first to those of the last.
pub(crate) type Region = [Coord; 2];

/// The default draws everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct View {
    /// Windows may reach past the end, but must start before it.
    pub rows: Option<Range<i64>>,
    pub columns: Option<Range<i64>>,
    /// Counted through all the modes after the first two.
    pub slices: Option<Range<i64>>,
    pub color_by: ColorBy,
    pub shown: Shown,
    /// In place of the width that a pointer gives.
    pub element_bits: Option<i64>,
    pub thread: Option<i64>,
    pub highlights: Vec<Region>,
    /// With none, a layout is drawn as its tile, and an access as lanes by banks.
    pub arrangement: Option<Arrangement>,
}

impl View {
    /// Cuts the grids down to the window, and drops those that it misses.
    pub fn cut(&self, mut grids: Vec<Grid>) -> Result<Vec<Grid>> {
        let most = |axis: fn(&Grid) -> &Axis| grids.iter().map(|it| axis(it).extent).max();
        let rows = within(&self.rows, most(|grid| &grid.rows).unwrap_or(0), "--rows")?;
        let columns = within(&self.columns, most(|grid| &grid.columns).unwrap_or(0), "--cols")?;
        grids.retain_mut(|grid| {
            grid.rows.show(&rows);
            grid.columns.show(&columns);
            grid.rows.shown() > 0 && grid.columns.shown() > 0
        });
        Ok(grids)
    }

    /// For the arrangements that put all elements in one grid.
    pub(super) fn require_no_slices(&self) -> Result<()> {
        if self.slices.is_none() {
            return Ok(());
        }
        Err(Diagnostic::new("--slices is for --view tile: the other views draw all slices as one")
            .help("mark a slice with --highlight, as in --highlight '(_,_,1)'"))
    }

    /// Lights the highlighted slices in a grid whose cell at (row, column) holds the 1-D
    /// `indices(row, column)` of `shape`.
    pub(super) fn lit<Indices: IntoIterator<Item = i64>>(
        &self,
        grid: Grid,
        shape: &Shape,
        indices: impl Fn(i64, i64) -> Indices + Send + Sync + 'static,
    ) -> Result<Grid> {
        if self.highlights.is_empty() {
            return Ok(grid);
        }
        let regions = self.highlights.iter().map(|region| fixed_digits(region, shape));
        let regions = regions.collect::<Result<Vec<_>>>()?;
        Ok(grid.repainted(move |row, column, cell| {
            let is_lit = |index: i64| {
                let agrees = |it: &Digit| it.values.contains(&(index / it.weight % it.extent));
                regions.iter().any(|digits| digits.iter().all(agrees))
            };
            cell.emphasis = Emphasis::lit_if(indices(row, column).into_iter().any(is_lit));
        }))
    }
}

/// The part of a window that lies in `0..extent`.
pub(super) fn within(window: &Option<Range<i64>>, extent: i64, flag: &str) -> Result<Range<i64>> {
    match window {
        None => Ok(0..extent),
        Some(window) if window.start < extent => Ok(window.start..window.end.min(extent)),
        Some(window) => {
            let start = window.start;
            Err(Diagnostic::new(format!("{flag} starts at {start}, outside 0..{extent}")))
        }
    }
}

/// One digit of a 1-D index, in the mixed radix of a shape.
struct Digit {
    weight: i64,
    extent: i64,
    values: Range<i64>,
}

/// The digits that a region restricts.
fn fixed_digits([first, last]: &Region, shape: &Shape) -> Result<Vec<Digit>> {
    let misfit = |why: &str| {
        Diagnostic::new(format!("the slice {first} {why} the shape {shape}"))
            .help("give an index, a range or `_` for each mode, as in --highlight '(0..4,_)'")
    };
    let parts: Tree<_> =
        shape.split_like(first).ok_or_else(|| misfit("does not have the form of"))?;
    let (mut digits, mut weight) = (Vec::new(), 1);
    for ((part, first), last) in parts.leaves().into_iter().zip(last.leaves()) {
        let (extent, start) = (part.size()?.value(), first.start().value());
        let end = if let Index::At(last) = last { last.value().saturating_add(1) } else { extent };
        if !(0..extent).contains(&start) {
            return Err(misfit("lies outside"));
        } else if end <= start {
            return Err(Diagnostic::new(format!("the range {start}..{end} is empty"))
                .help("A..B runs from A up to B, which is excluded"));
        }
        digits.push(Digit { weight, extent, values: start..end });
        weight *= extent;
    }
    Ok(digits)
}

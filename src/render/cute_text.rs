//! The formats of CuTe's `print_layout` and `print_tensor`, byte for byte.

use std::io::{self, Write};
use std::ops::Range;

use super::view::within;
use super::{Table, View};
use crate::algebra::{Coord, Int, OffsetMap};
use crate::atoms::{Engine, Tensor};
use crate::library::Marks;
use crate::source::{Diagnostic, Result};

/// The columns that `print_tensor` gives an integer.
const TENSOR_CELL_WIDTH: usize = 5;

/// A window of a layout of rank 2, in the frame of `print_layout`.
pub(crate) struct Framed<'a> {
    heading: String,
    offsets: &'a OffsetMap,
    height: i64,
    rows: Range<i64>,
    columns: Range<i64>,
    margin: usize,
    label_width: usize,
}

impl<'a> Framed<'a> {
    /// Nothing, if `print_layout` does not take the table.
    pub fn new(table: &'a Table, view: &View, marks: Marks) -> Result<Option<Framed<'a>>> {
        let (&[height, width], Some(offsets)) = (&table.extents()[..], &table.offsets) else {
            return Ok(None);
        };
        let (rows, columns) =
            (within(&view.rows, height, "--rows")?, within(&view.columns, width, "--cols")?);
        let digits = |number: i64| number.to_string().len();
        // CuTe lets wide numbers break the alignment. A window, which it does not have, keeps it.
        let (mut margin, mut label_width) = (2, digits(table.domain.cosize()?.value()));
        if view.rows.is_some() || view.columns.is_some() {
            margin = margin.max(digits(rows.end - 1));
            label_width = label_width.max(digits(columns.end - 1));
        }
        let heading = marks.spell(table.as_cute_names_it(&table.tensor.layout));
        Ok(Some(Framed { heading, offsets, height, rows, columns, margin, label_width }))
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Framed { margin, label_width, .. } = *self;
        let indent = " ".repeat(margin + 2);
        let count = (self.columns.end - self.columns.start) as usize;
        let rule =
            format!("{indent}{}+\n", format!("+{}", "-".repeat(label_width + 2)).repeat(count));
        write!(out, "{}\n{indent}", self.heading)?;
        self.columns.clone().try_for_each(|column| write!(out, "  {column:label_width$} "))?;
        writeln!(out)?;
        // Under the swizzle, an offset is its row's plus its column's.
        let of_column = |column| self.offsets.before_stages(self.height * column);
        let columns: Vec<i64> = self.columns.clone().map(of_column).collect();
        let blank = format!(" | {:label_width$}", "").repeat(count);
        let (mut cells, mut offsets) = (Vec::new(), Vec::new());
        for row in self.rows.clone() {
            let start = self.offsets.before_stages(row);
            offsets.clear();
            offsets.extend(columns.iter().map(|column| start + column));
            self.offsets.finish_each(&mut offsets);
            cells.clear();
            cells.extend_from_slice(blank.as_bytes());
            let mut rooms = cells.chunks_exact_mut(label_width + 3).zip(&offsets);
            if !rooms.all(|(cell, &offset)| write_digits(&mut cell[3..], offset)) {
                cells.clear();
                offsets.iter().try_for_each(|offset| write!(cells, " | {offset:label_width$}"))?;
            }
            write!(out, "{rule}{row:margin$} ")?;
            cells.extend_from_slice(b" |\n");
            out.write_all(&cells)?;
        }
        out.write_all(rule.as_bytes())
    }
}

/// Writes a number at the end of its room, far quicker than `write!`. False if it is negative or too
/// long.
fn write_digits(room: &mut [u8], number: i64) -> bool {
    let Ok(mut rest) = u64::try_from(number) else { return false };
    for digit in room.iter_mut().rev() {
        (*digit, rest) = (b'0' + (rest % 10) as u8, rest / 10);
        if rest == 0 {
            return true;
        }
    }
    false
}

/// The slices of a tensor, as `print_tensor` lists them. A pointer's elements are their offsets.
pub(crate) struct Listed {
    heading: String,
    /// Each slice after the character of the rule above it.
    slices: Vec<(char, Table)>,
    rows: Range<i64>,
    columns: Range<i64>,
    marks: Marks,
}

impl Listed {
    pub fn new(table: &Table, view: &View, marks: Marks) -> Result<Listed> {
        let extents = table.extents();
        if !(1..=4).contains(&extents.len()) {
            let rank = extents.len();
            return Err(Diagnostic::new(format!(
                "print_tensor lists ranks 1 to 4, and this has rank {rank}"
            ))
            .help("use --style grid, or join modes with group<B,E>(..)"));
        }
        let depth = extents.get(2).copied().unwrap_or(1);
        let slice = |number: i64| {
            // CuTe fixes one mode at a time, from the last, and a swizzle can tell the difference.
            let mut tensor: Tensor = table.tensor.clone();
            for (kept, index) in [(3, number / depth), (2, number % depth)] {
                if kept < extents.len() {
                    tensor = tensor.slice(
                        &Coord::all_of(kept).append(kept + 1, &Coord::at(Int::runtime(index)))?,
                    )?;
                }
            }
            Ok((if number % depth == 0 { '=' } else { '-' }, Table::of_tensor(&tensor)?))
        };
        Ok(Listed {
            heading: marks.spell(&table.tensor),
            slices: table.shown_slices(view)?.map(slice).collect::<Result<_>>()?,
            rows: within(&view.rows, extents[0], "--rows")?,
            columns: within(&view.columns, extents.get(1).copied().unwrap_or(1), "--cols")?,
            marks,
        })
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}:", self.heading)?;
        let rule_length = TENSOR_CELL_WIDTH * (self.columns.end - self.columns.start) as usize;
        for (number, (rule, slice)) in self.slices.iter().enumerate() {
            if number > 0 {
                writeln!(out, "{}", rule.to_string().repeat(rule_length))?;
            }
            let height = slice.extents()[0];
            for row in self.rows.clone() {
                for index in self.columns.clone().map(|column| row + height * column) {
                    match &slice.offsets {
                        Some(offsets) => write!(out, "{:TENSOR_CELL_WIDTH$}", offsets.at(index))?,
                        None => {
                            let tuple = slice.tuple_at(index).map_err(io::Error::other)?;
                            write!(out, "  {}", self.marks.spell(tuple))?;
                        }
                    }
                }
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

impl Table {
    /// `layout` alone where the elements are its offsets, and else after the tensor's iterator.
    pub(super) fn as_cute_names_it(&self, layout: &crate::algebra::AnyLayout) -> String {
        match &self.tensor.engine {
            Engine::Counting(0) => layout.to_string(),
            engine => format!("{engine} o {layout}"),
        }
    }
}

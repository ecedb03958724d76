//! The labels round a grid of a figure: the names of its axes, their indices, and their groups.

use std::io;

use anstyle::RgbColor;
use unicode_width::UnicodeWidthStr;

use super::canvas::{Anchor, Canvas, Rect, Text};
use super::panel::{LEADING, baseline, text_width};
use super::{Axis, Grid};

const SIZE: u8 = 6;
const LINE: f64 = LEADING * SIZE as f64;
/// A line of labels of groups, with their brackets.
const TIER: f64 = LINE + 2.0;
const INK: RgbColor = RgbColor(0x55, 0x55, 0x55);

fn room_of(characters: usize) -> f64 {
    characters as f64 * text_width("0", SIZE)
}

/// From the cells to the end of the indices of the rows, and to that of the columns.
fn inner(grid: &Grid) -> [f64; 2] {
    [room_of(grid.rows.label_width().max(grid.rows.name.width())) + 4.0, LINE + 2.0]
}

/// The room to the left of the cells, and above them.
pub(super) fn room(grid: &Grid) -> [f64; 2] {
    let ([left, top], tier) =
        (inner(grid), |axis: &Axis| axis.groups.as_ref().map_or(0.0, |_| TIER));
    let name = if grid.columns.name.is_empty() { 0.0 } else { LINE };
    [left + tier(&grid.rows), top + tier(&grid.columns) + name]
}

/// `[x, y]` is the top left corner of the cells, and `cell` their size.
pub(super) fn draw(
    canvas: &mut dyn Canvas,
    grid: &Grid,
    [x, y]: [f64; 2],
    cell: [f64; 2],
) -> io::Result<()> {
    let (Grid { rows, columns, .. }, [left, top]) = (grid, inner(grid));
    write(canvas, [x, y - room(grid)[1] + LINE - 1.0], Anchor::Start, &columns.name)?;
    write(canvas, [x - 3.0, y - 3.0], Anchor::End, &rows.name)?;
    for (column, middle) in ticks(columns, cell[0], room_of(columns.label_width()) + 1.5) {
        write(canvas, [x + middle, y - 3.0], Anchor::Middle, &columns.label(column))?;
    }
    for (row, middle) in ticks(rows, cell[1], LINE) {
        write(canvas, [x - 3.0, baseline(y + middle, SIZE)], Anchor::End, &rows.label(row))?;
    }
    for (label, start, width) in brackets(columns, cell[0]) {
        canvas.fill(Rect { x: x + start, y: y - top, width, height: 0.4 }, INK, None)?;
        write(canvas, [x + start + width / 2.0, y - top - 2.5], Anchor::Middle, &label)?;
    }
    for (label, start, height) in brackets(rows, cell[1]) {
        canvas.fill(Rect { x: x - left - 0.4, y: y + start, width: 0.4, height }, INK, None)?;
        write(canvas, [x - left - 3.0, y + start + height / 2.0], Anchor::Upright, &label)?;
    }
    Ok(())
}

fn write(canvas: &mut dyn Canvas, [x, y]: [f64; 2], anchor: Anchor, text: &str) -> io::Result<()> {
    if text.is_empty() {
        return Ok(());
    }
    canvas.text(Text { x, y, size: SIZE, anchor, color: INK, text })
}

/// 1, 2, 4... so that so many lengths hold `room`.
fn thinning(room: f64, length: f64) -> usize {
    ((room / length).ceil() as usize).next_power_of_two()
}

/// Every index, or every second, fourth... so that each has `room`; with the middle of its cell.
fn ticks(axis: &Axis, cell: f64, room: f64) -> impl Iterator<Item = (i64, f64)> {
    let middle = move |index: i64| (index, ((index - axis.window.start) as f64 + 0.5) * cell);
    axis.window.clone().step_by(thinning(room, cell)).map(middle)
}

/// The label, the start and the length of each group, or of as many as have room.
fn brackets(axis: &Axis, cell: f64) -> impl Iterator<Item = (String, f64, f64)> {
    axis.groups.iter().flat_map(move |groups| {
        let room = room_of(groups.label_width(&axis.window)) + 1.5;
        let shown =
            groups.within(&axis.window).step_by(thinning(room, groups.length as f64 * cell));
        shown.map(move |group| {
            let [start, length] = [group.start - axis.window.start, group.end - group.start];
            let gap = (length as f64 * cell / 8.0).min(1.5);
            // The label of a group that the window cuts short would reach over its neighbour.
            let is_cramped = length < groups.length && length as f64 * cell < room;
            let label = if is_cramped { String::new() } else { groups.label(group.start) };
            (label, start as f64 * cell + gap, length as f64 * cell - 2.0 * gap)
        })
    })
}

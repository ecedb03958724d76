//! One grid of a figure: its title, margins, boxes, labels and boundaries.

use std::io;

use anstyle::RgbColor;
use unicode_width::UnicodeWidthStr;

use super::canvas::{Anchor, CHAR_WIDTH, Canvas, Rect, Text};
use super::palette::{self, BLACK, WHITE};
use super::runs::{Joining, Run};
use super::scene::one_line;
use super::{Axis, Boundary, Cell, Emphasis, Grid};

/// Font sizes, in points. Smaller print than the first is not legible on paper.
const SMALLEST_SIZE: u8 = 5;
pub(super) const LABEL_SIZE: u8 = 7;
const MARGIN_SIZE: u8 = 6;
const TITLE_SIZE: u8 = 8;
/// From one baseline to the next, as a share of the font's size.
pub(super) const LEADING: f64 = 1.3;
/// The height of digits and capitals, as a share of the font's size.
const CAP_HEIGHT: f64 = 0.66;
/// Cells smaller than this have no gaps between them, and no labels.
const SMALLEST_BOX: f64 = 3.0;
/// Labels are written only if this share of the boxes has room for them.
const LABELLED_SHARE: f64 = 0.8;
const MARGIN_INK: RgbColor = RgbColor(0x55, 0x55, 0x55);

pub(super) fn text_width(text: &str, size: u8) -> f64 {
    text.width() as f64 * CHAR_WIDTH * f64::from(size)
}

/// The baseline of a line whose middle lies at `middle`.
pub(super) fn baseline(middle: f64, size: u8) -> f64 {
    middle + CAP_HEIGHT * f64::from(size) / 2.0
}

/// The width and height of a cell that holds any label of the grid, a word to a line.
pub(super) fn roomy_cell(grid: &Grid) -> [f64; 2] {
    let (width, lines) = grid.shown_cells().fold((0.0, 1), |(width, lines), cell| {
        let words = || cell.label.split(' ').map(|word| text_width(word, LABEL_SIZE));
        (words().fold(width, f64::max), words().count().max(lines))
    });
    let width = width + 5.0;
    let height = lines as f64 * f64::from(LABEL_SIZE) + 3.0;
    // Squares look best, until labels grow long.
    let side = width.max(height);
    if side <= 22.0 { [side; 2] } else { [width, height.max(16.0)] }
}

/// The room that the labels of a grid's rows take.
pub(super) fn left_margin(grid: &Grid) -> f64 {
    let characters = grid.rows.label_width().max(grid.rows.name.width());
    characters as f64 * text_width("0", MARGIN_SIZE) + 4.0
}

/// How much of its label each box shows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wording {
    /// A word to a line.
    Stacked,
    Whole,
    FirstWord,
    Nothing,
}

pub(super) struct Panel {
    grid: Grid,
    cell: [f64; 2],
    left_margin: f64,
    title: Vec<String>,
    joining: Joining,
    downwards: bool,
    wording: Wording,
    size: u8,
}

impl Panel {
    /// Settles how cells of this size are labelled: one by one, by vectors, or not at all.
    pub fn new(grid: Grid, cell: [f64; 2], has_labels: bool) -> Panel {
        let left_margin = left_margin(&grid);
        let characters =
            (cell[0] * grid.columns.shown() as f64 / text_width("0", TITLE_SIZE)) as usize;
        let title = super::figure::wrapped(&one_line(&grid.title), characters.max(16));
        let (joining, wording, size) = (Joining::None, Wording::Stacked, LABEL_SIZE);
        let mut panel =
            Panel { grid, cell, left_margin, title, joining, downwards: false, wording, size };
        if cell[0].min(cell[1]) < SMALLEST_BOX {
            let downwards = Joining::Colors.runs_downwards(&panel.grid);
            return Panel {
                joining: Joining::Colors,
                downwards,
                wording: Wording::Nothing,
                ..panel
            };
        }
        if !has_labels {
            return Panel { wording: Wording::Nothing, ..panel };
        }
        for size in (SMALLEST_SIZE..=LABEL_SIZE).rev() {
            panel.size = size;
            if panel.labelled_share() == 1.0 {
                return panel;
            }
        }
        (panel.joining, panel.downwards) =
            (Joining::Vectors, Joining::Vectors.runs_downwards(&panel.grid));
        for wording in [Wording::Whole, Wording::FirstWord] {
            panel.wording = wording;
            if panel.labelled_share() >= LABELLED_SHARE {
                return panel;
            }
        }
        Panel { wording: Wording::Nothing, ..panel }
    }

    fn labelled_share(&self) -> f64 {
        let runs = self.joining.runs(&self.grid, self.downwards);
        let count = |(fit, all), run: Run| (fit + u32::from(self.lines(&run).is_some()), all + 1);
        let (fit, all) = runs.fold((0, 0), count);
        f64::from(fit) / f64::from(all)
    }

    /// The lines of a box's label, if they fit.
    fn lines(&self, run: &Run) -> Option<Vec<String>> {
        let label = run.label();
        let lines = match self.wording {
            Wording::Stacked => label.split(' ').map(str::to_owned).collect(),
            Wording::Whole => vec![label],
            Wording::FirstWord => vec![label.split_once(' ')?.0.to_owned()],
            Wording::Nothing => return None,
        };
        let Rect { width, height, .. } = self.area(run, [0.0; 2]);
        let (length, depth) = if self.downwards { (height, width) } else { (width, height) };
        let fits = lines.iter().all(|line| text_width(line, self.size) + 0.5 <= length);
        (fits && lines.len() as f64 * f64::from(self.size) <= depth).then_some(lines)
    }

    fn top_margin(&self) -> f64 {
        let lines = 1.0 + f64::from(u8::from(!self.grid.columns.name.is_empty()));
        LEADING * (self.title.len() as f64 * f64::from(TITLE_SIZE) + lines * f64::from(MARGIN_SIZE))
            + 2.0
    }

    /// The room to the left of the cells, and above them.
    pub fn margins(&self) -> [f64; 2] {
        [self.left_margin, self.top_margin()]
    }

    /// The room from the cells' top left corner to the right, and down.
    pub fn body(&self) -> [f64; 2] {
        let titles = self.title.iter().map(|line| text_width(line, TITLE_SIZE));
        let Rect { width, height, .. } = self.frame([0.0; 2]);
        [titles.fold(width, f64::max), height]
    }

    fn frame(&self, [x, y]: [f64; 2]) -> Rect {
        let [columns, rows] = [&self.grid.columns, &self.grid.rows].map(|axis| axis.shown() as f64);
        Rect { x, y, width: columns * self.cell[0], height: rows * self.cell[1] }
    }

    fn area(&self, run: &Run, [x, y]: [f64; 2]) -> Rect {
        let [width, height] = self.cell;
        Rect {
            x: x + (run.columns.start - self.grid.columns.window.start) as f64 * width,
            y: y + (run.rows.start - self.grid.rows.window.start) as f64 * height,
            width: (run.columns.end - run.columns.start) as f64 * width,
            height: (run.rows.end - run.rows.start) as f64 * height,
        }
    }

    /// `origin` is the top left corner of the cells.
    pub fn draw(&self, canvas: &mut dyn Canvas, origin: [f64; 2]) -> io::Result<()> {
        let gap = (self.cell[0].min(self.cell[1]) / 24.0).min(0.4);
        for run in self.joining.runs(&self.grid, self.downwards) {
            let (area, lines) = (self.area(&run, origin), self.lines(&run));
            if self.joining == Joining::Colors {
                canvas.fill(area, fill_and_ink(&run.first).0, None)?;
                continue;
            }
            let is_whole = lines.is_some() && self.wording != Wording::FirstWord;
            let hint = (!is_whole).then(|| run.label());
            let ink = draw_box(canvas, area.inset(gap), &run.first, hint.as_deref())?;
            self.draw_label(canvas, area, &lines.unwrap_or_default(), ink)?;
        }
        self.draw_rules(canvas, self.frame(origin))?;
        self.draw_margins(canvas, origin)
    }

    fn draw_label(
        &self,
        canvas: &mut dyn Canvas,
        area: Rect,
        lines: &[String],
        color: RgbColor,
    ) -> io::Result<()> {
        let (x, y, size) = (area.x + area.width / 2.0, area.y + area.height / 2.0, self.size);
        // On paper an empty cell needs no dot to keep its place.
        for (number, text) in lines.iter().enumerate().filter(|(_, text)| *text != ".") {
            let shift =
                baseline((number as f64 - (lines.len() - 1) as f64 / 2.0) * f64::from(size), size);
            let (x, y, anchor) = match self.downwards {
                true => (x + shift, y, Anchor::Upright),
                false => (x, y + shift, Anchor::Middle),
            };
            canvas.text(Text { x, y, size, anchor, color, text })?;
        }
        Ok(())
    }

    /// The frame, and the boundaries of nested modes where they are not too dense to tell apart.
    fn draw_rules(&self, canvas: &mut dyn Canvas, frame: Rect) -> io::Result<()> {
        for (side, axis) in [&self.grid.columns, &self.grid.rows].into_iter().enumerate() {
            let mut last = axis.window.start;
            for index in axis.window.start..=axis.window.end {
                let is_edge = index == axis.window.start || index == axis.window.end;
                let thickness = match axis.boundary_before(index) {
                    _ if is_edge => 0.6,
                    None => continue,
                    Some(Boundary::Minor) => 0.6,
                    Some(Boundary::Major) => 1.3,
                };
                let distance =
                    (index - std::mem::replace(&mut last, index)) as f64 * self.cell[side];
                let at = (index - axis.window.start) as f64 * self.cell[side];
                let line = match side {
                    0 => Rect { x: frame.x + at, width: 0.0, ..frame },
                    _ => Rect { y: frame.y + at, height: 0.0, ..frame },
                };
                if is_edge || distance >= 2.0 * SMALLEST_BOX {
                    canvas.fill(line.inset(-thickness / 2.0), BLACK, None)?;
                }
            }
        }
        Ok(())
    }

    fn draw_margins(&self, canvas: &mut dyn Canvas, [x, y]: [f64; 2]) -> io::Result<()> {
        let Grid { rows, columns, .. } = &self.grid;
        for (number, text) in self.title.iter().enumerate() {
            let y = y - self.top_margin() + (number as f64 * LEADING + 1.0) * f64::from(TITLE_SIZE);
            canvas.text(Text {
                x,
                y,
                size: TITLE_SIZE,
                anchor: Anchor::Start,
                color: BLACK,
                text,
            })?;
        }
        let mut write = |x, y, anchor, text: &str| match text {
            "" => Ok(()),
            _ => canvas.text(Text { x, y, size: MARGIN_SIZE, anchor, color: MARGIN_INK, text }),
        };
        let line = LEADING * f64::from(MARGIN_SIZE);
        write(x, y - 3.0 - line, Anchor::Start, &columns.name)?;
        write(x - 3.0, y - 3.0, Anchor::End, &rows.name)?;
        let label_room = columns.label_width() as f64 * text_width("0", MARGIN_SIZE) + 1.5;
        for (column, middle) in ticks(columns, self.cell[0], label_room) {
            write(x + middle, y - 3.0, Anchor::Middle, &columns.label(column))?;
        }
        for (row, middle) in ticks(rows, self.cell[1], line) {
            write(x - 3.0, baseline(y + middle, MARGIN_SIZE), Anchor::End, &rows.label(row))?;
        }
        Ok(())
    }
}

/// Every index, or every second, fourth... so that each has `room`; with the middle of its cell.
fn ticks(axis: &Axis, cell: f64, room: f64) -> impl Iterator<Item = (i64, f64)> {
    let step = ((room / cell).ceil() as usize).next_power_of_two();
    let start = axis.window.start;
    axis.window
        .clone()
        .step_by(step)
        .map(move |index| (index, ((index - start) as f64 + 0.5) * cell))
}

fn fill_and_ink(cell: &Cell) -> (RgbColor, RgbColor) {
    let fill = palette::fill(cell.paint).unwrap_or(RgbColor(0xf5, 0xf5, 0xf5));
    match cell.emphasis {
        Emphasis::Dim => (palette::blend(fill, WHITE, 0.82), palette::GREY),
        _ => (fill, palette::ink(cell.paint)),
    }
}

/// Paints a cell, with an outline if it is lit, and gives the colour of its label.
pub(super) fn draw_box(
    canvas: &mut dyn Canvas,
    mut area: Rect,
    cell: &Cell,
    hint: Option<&str>,
) -> io::Result<RgbColor> {
    let (fill, ink) = fill_and_ink(cell);
    if cell.emphasis == Emphasis::Lit {
        canvas.fill(area, BLACK, None)?;
        area = area.inset(0.6);
    }
    canvas.fill(area, fill, hint)?;
    Ok(ink)
}

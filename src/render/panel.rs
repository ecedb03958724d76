//! One grid of a figure: its title, margins, boxes, labels and boundaries.

use std::io;

use anstyle::RgbColor;
use unicode_width::UnicodeWidthStr;

use super::canvas::{Anchor, CHAR_WIDTH, Canvas, Rect, Text};
use super::palette::{self, BLACK, WHITE};
use super::runs::{Joining, Run};
use super::scene::one_line;
use super::{Boundary, Cell, Emphasis, Grid, margins};

/// Font sizes, in points. Smaller print than the first is not legible on paper.
const SMALLEST_SIZE: u8 = 5;
pub(super) const LABEL_SIZE: u8 = 7;
pub(super) const TITLE_SIZE: u8 = 8;
/// From one baseline to the next, as a share of the font's size.
pub(super) const LEADING: f64 = 1.3;
/// The height of digits and capitals, as a share of the font's size.
const CAP_HEIGHT: f64 = 0.66;
/// Cells smaller than this have no gaps between them, and no labels.
const SMALLEST_BOX: f64 = 3.0;
/// Labels are written only if this share of the boxes has room for them.
const LABELLED_SHARE: f64 = 0.8;

pub(super) fn text_width(text: &str, size: u8) -> f64 {
    text.width() as f64 * CHAR_WIDTH * f64::from(size)
}

/// The baseline of a line whose middle lies at `middle`.
pub(super) fn baseline(middle: f64, size: u8) -> f64 {
    middle + CAP_HEIGHT * f64::from(size) / 2.0
}

/// The room that any label of a grid takes, a word to a line.
#[derive(Clone, Copy)]
pub(super) struct LabelRoom {
    characters: usize,
    lines: usize,
}

impl LabelRoom {
    /// Of the first `most` cells.
    pub fn of(grid: &Grid, most: usize) -> LabelRoom {
        let mut room = LabelRoom { characters: 0, lines: 1 };
        for cell in grid.shown_cells().take(most) {
            // Labels are ASCII.
            for (line, word) in cell.label.as_bytes().split(|&byte| byte == b' ').enumerate() {
                room.characters = room.characters.max(word.len());
                room.lines = room.lines.max(line + 1);
            }
        }
        room
    }

    fn at(self, size: u8) -> [f64; 2] {
        [self.characters as f64 * text_width("0", size), self.lines as f64 * f64::from(size)]
    }

    /// The width and height of a cell with room to spare.
    pub fn roomy_cell(self) -> [f64; 2] {
        let [width, height] = self.at(LABEL_SIZE);
        let (width, height) = (width + 5.0, height + 3.0);
        // Squares look best, until labels grow long.
        let side = width.max(height);
        if side <= 22.0 { [side; 2] } else { [width, height.max(16.0)] }
    }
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
    margins: [f64; 2],
    title: Vec<String>,
    joining: Joining,
    /// The boxes, if vectors are joined. A page holds only so many.
    vectors: Vec<Run>,
    downwards: bool,
    wording: Wording,
    size: u8,
}

impl Panel {
    /// Settles how cells of this size are labelled: one by one, by vectors, or not at all. `labels`
    /// is nothing if none are wanted.
    pub fn new(grid: Grid, cell: [f64; 2], title_width: f64, labels: Option<LabelRoom>) -> Panel {
        let room = title_width.max(cell[0] * grid.columns.shown() as f64);
        let characters = (room / text_width("0", TITLE_SIZE)).round() as usize;
        let mut panel = Panel {
            title: super::figure::wrapped(&one_line(&grid.title), characters),
            margins: margins::room(&grid),
            grid,
            cell,
            joining: Joining::None,
            vectors: Vec::new(),
            downwards: false,
            wording: Wording::Nothing,
            size: SMALLEST_SIZE,
        };
        if cell[0].min(cell[1]) < SMALLEST_BOX {
            let downwards = Joining::Colors.runs_downwards(&panel.grid);
            return Panel { joining: Joining::Colors, downwards, ..panel };
        }
        let Some(labels) = labels else { return panel };
        let sizes = || (SMALLEST_SIZE..=LABEL_SIZE).rev();
        if let Some(size) = sizes().find(|&size| holds(cell, labels.at(size), size)) {
            return Panel { wording: Wording::Stacked, size, ..panel };
        }
        (panel.joining, panel.downwards) =
            (Joining::Vectors, Joining::Vectors.runs_downwards(&panel.grid));
        panel.vectors = panel.joining.runs(&panel.grid, panel.downwards).collect();
        let of_all =
            sizes().flat_map(|size| [Wording::Whole, Wording::Stacked].map(|it| (it, size)));
        for choice in of_all {
            (panel.wording, panel.size) = choice;
            if panel.vectors.iter().all(|run| panel.fits(run)) {
                return panel;
            }
        }
        for wording in [Wording::Whole, Wording::FirstWord] {
            panel.wording = wording;
            let labelled = panel.vectors.iter().filter(|run| panel.fits(run)).count();
            if labelled as f64 >= LABELLED_SHARE * panel.vectors.len() as f64 {
                return panel;
            }
        }
        Panel { wording: Wording::Nothing, ..panel }
    }

    /// Whether every cell's label is there to read.
    pub fn is_labelled(&self) -> bool {
        matches!(self.wording, Wording::Stacked | Wording::Whole)
            && self.vectors.iter().all(|run| self.fits(run))
    }

    /// Whether a label with `mark` in it is written.
    pub fn writes(&self, mark: &str) -> bool {
        let has_mark = |run: &Run| self.fits(run) && self.lines(run).any(|it| it.contains(mark));
        match (self.wording, self.joining) {
            (Wording::Nothing, _) => false,
            (_, Joining::Vectors) => self.vectors.iter().any(has_mark),
            _ => self.grid.shown_cells().any(|cell| cell.label.contains(mark)),
        }
    }

    fn lines<'a>(&self, run: &'a Run) -> impl Iterator<Item = &'a str> + use<'a> {
        let (pieces, kept) = match self.wording {
            Wording::Stacked => (usize::MAX, usize::MAX),
            Wording::Whole => (1, 1),
            Wording::FirstWord => (2, usize::from(run.cell.label.contains(' '))),
            Wording::Nothing => (0, 0),
        };
        run.cell.label.splitn(pieces, ' ').take(kept)
    }

    fn fits(&self, run: &Run) -> bool {
        let measure = |room: LabelRoom, line: &str| LabelRoom {
            characters: room.characters.max(line.len()),
            lines: room.lines + 1,
        };
        let room = self.lines(run).fold(LabelRoom { characters: 0, lines: 0 }, measure);
        let Rect { width, height, .. } = self.area(run, [0.0; 2]);
        let space = if self.downwards { [height, width] } else { [width, height] };
        room.lines > 0 && holds(space, room.at(self.size), self.size)
    }

    /// The room to the left of the cells, and above them.
    pub fn margins(&self) -> [f64; 2] {
        let title = LEADING * self.title.len() as f64 * f64::from(TITLE_SIZE);
        [self.margins[0], self.margins[1] + title]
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
        if self.joining == Joining::Vectors {
            self.vectors.iter().try_for_each(|run| self.draw_run(canvas, run, origin))?;
        } else {
            let mut runs = self.joining.runs(&self.grid, self.downwards);
            runs.try_for_each(|run| self.draw_run(canvas, &run, origin))?;
        }
        self.draw_rules(canvas, self.frame(origin))?;
        let ([x, y], size) = (origin, TITLE_SIZE);
        for (number, text) in self.title.iter().enumerate() {
            let y = y - self.margins()[1] + (number as f64 * LEADING + 1.0) * f64::from(size);
            canvas.text(Text { x, y, size, anchor: Anchor::Start, color: BLACK, text })?;
        }
        margins::draw(canvas, &self.grid, origin, self.cell)
    }

    fn draw_run(&self, canvas: &mut dyn Canvas, run: &Run, origin: [f64; 2]) -> io::Result<()> {
        let area = self.area(run, origin);
        if self.joining == Joining::Colors {
            return canvas.fill(area, fill_and_ink(&run.cell).0, None);
        }
        let (fits, gap) = (self.fits(run), (self.cell[0].min(self.cell[1]) / 24.0).min(0.4));
        let hint = (!fits || self.wording == Wording::FirstWord).then_some(run.cell.label.as_str());
        let color = draw_box(canvas, area.inset(gap), &run.cell, hint)?;
        let count = if fits { self.lines(run).count() } else { 0 };
        let (x, y, size) = (area.x + area.width / 2.0, area.y + area.height / 2.0, self.size);
        // On paper an empty cell needs no dot to keep its place.
        for (number, text) in self.lines(run).take(count).enumerate().filter(|(_, it)| *it != ".") {
            let shift =
                baseline((number as f64 - (count - 1) as f64 / 2.0) * f64::from(size), size);
            let (x, y, anchor) = if self.downwards {
                (x + shift, y, Anchor::Upright)
            } else {
                (x, y + shift, Anchor::Middle)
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
}

/// Whether a box has room for text. Only the smallest print may touch its edges.
fn holds([length, depth]: [f64; 2], [width, height]: [f64; 2], size: u8) -> bool {
    let air = if size == SMALLEST_SIZE { 0.0 } else { 1.5 };
    width + 0.5 + air <= length && height + air <= depth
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

//! Where the grids of a figure stand, and how large their cells are.

use std::collections::BTreeMap;

use super::panel::{self, LabelRoom, Panel, text_width};
use super::{Grid, Scene, margins};

/// Up to this many cells, a figure grows rather than lose a label.
pub(crate) const MAX_ROOMY_CELLS: i64 = 2048;
/// The text block of a letter or A4 page with margins of an inch, in points.
pub(crate) const PAGE_WIDTH: u16 = 450;
const PAGE_HEIGHT: f64 = 620.0;
/// How many pages long or wide a figure grows before its cells shrink.
const MAX_PAGES: f64 = 8.0;
/// Cells this high hold a line of the smallest print, and a line of the usual.
const LEGIBLE_HEIGHT: f64 = 7.0;
const EASY_HEIGHT: f64 = 10.0;
/// More cells than this are too small for labels on those pages, so theirs are not measured.
const MAX_MEASURED_CELLS: usize = 1 << 18;
pub(super) const PADDING: f64 = 4.0;
pub(super) const GAP: f64 = 12.0;
/// A grid this many times as wide as it is high is cut into bands.
const MAX_ASPECT: i64 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Labels {
    /// `fit`, unless that would cost a figure of up to 2,048 cells a label
    #[default]
    Auto,
    /// Label every cell, however large the figure grows
    All,
    /// Fit the page: join vectors into one box, and drop the labels that have no room
    Fit,
    /// Fit the page, with colours alone
    None,
}

/// Which grids stand beside and above which.
pub(super) struct Places {
    /// The column and the row of each.
    of_grids: Vec<[usize; 2]>,
    /// Whether the columns of different rows line up.
    is_table: bool,
}

impl Places {
    /// Across (side 0) or down: where the body of each grid starts, and where the last one ends.
    /// `measure` gives the margin before a grid, and its body.
    pub fn spread(&self, side: usize, measure: impl Fn(usize) -> [f64; 2]) -> (Vec<f64>, f64) {
        // Each line is laid out on its own, and the grids of a track share their start.
        let track = |[column, row]: [usize; 2]| match (side, self.is_table) {
            (0, false) => (row, column),
            (0, true) => (0, column),
            _ => (0, row),
        };
        let mut tracks = BTreeMap::<_, [f64; 2]>::new();
        for (number, &place) in self.of_grids.iter().enumerate() {
            let most = tracks.entry(track(place)).or_default();
            *most = larger(*most, measure(number));
        }
        let (mut starts, mut last_line, mut end, mut length) = (BTreeMap::new(), None, 0.0, 0.0);
        for ((line, number), [margin, body]) in tracks {
            let start =
                margin + if last_line.replace(line) == Some(line) { end + GAP } else { 0.0 };
            starts.insert((line, number), start);
            end = start + body;
            length = end.max(length);
        }
        (self.of_grids.iter().map(|&place| starts[&track(place)]).collect(), length)
    }

    fn table(of_grids: Vec<[usize; 2]>) -> Places {
        Places { of_grids, is_table: true }
    }
}

fn larger(first: [f64; 2], second: [f64; 2]) -> [f64; 2] {
    [first[0].max(second[0]), first[1].max(second[1])]
}

/// The panels of a scene, all with one size of cell so that their rows and columns line up.
pub(super) fn panels(scene: &Scene, labels: Labels, width: f64) -> (Vec<Panel>, Places) {
    let grids = banded(&scene.grids);
    let measured =
        if labels == Labels::All { usize::MAX } else { MAX_MEASURED_CELLS / grids.len() };
    let rooms: Vec<_> = grids.iter().map(|grid| LabelRoom::of(grid, measured.max(1))).collect();
    let roomy = rooms.iter().map(|room| room.roomy_cell()).fold([0.0; 2], larger);
    let page =
        Page { frames: grids.iter().map(|grid| Frame::of(grid, width)).collect(), roomy, width };
    let given = grids.iter().map(|grid| grid.place.map(|(row, column)| [column, row]));
    let places = given.collect::<Option<_>>().map_or_else(|| page.flowed(), Places::table);
    let with_cells = |cell| -> Vec<_> {
        let panel = |at: usize| {
            let room = (labels != Labels::None).then_some(rooms[at]);
            Panel::new(grids[at].clone(), cell, page.frames[at].title, room)
        };
        (0..grids.len()).map(panel).collect()
    };
    let [across, down] = [0, 1].map(|side| page.length(&places, side, roomy[side]));
    let may_grow = labels == Labels::Auto
        && scene.cell_count() <= MAX_ROOMY_CELLS
        && across <= MAX_PAGES * width
        && down <= MAX_PAGES * PAGE_HEIGHT;
    let fitted = (labels != Labels::All).then(|| with_cells(page.fitted_cell(&places)));
    let fitted = fitted.filter(|panels| !may_grow || panels.iter().all(Panel::is_labelled));
    (fitted.unwrap_or_else(|| with_cells(roomy)), places)
}

/// If a grid is long and low, it is cut into bands, and all stand one above the other.
fn banded(grids: &[Grid]) -> Vec<Grid> {
    let is_long = |it: &Grid| it.columns.shown() > 64.max(MAX_ASPECT * it.rows.shown());
    let is_placed = grids.len() > 1 && grids.iter().any(|grid| grid.place.is_some());
    if is_placed || !grids.iter().any(is_long) {
        return grids.to_vec();
    }
    let mut bands = Vec::new();
    for grid in grids {
        let (rows, columns) = (grid.rows.shown(), grid.columns.shown());
        // With their margins, the bands then make about a square.
        let squared = (((rows + 2) * columns).isqrt() as usize).next_power_of_two().max(32);
        let length = if is_long(grid) { squared } else { columns as usize };
        for start in grid.columns.window.clone().step_by(length) {
            let mut band = grid.clone();
            band.place = Some((bands.len(), 0));
            band.columns.window = start..grid.columns.window.end.min(start + length as i64);
            if start > grid.columns.window.start {
                band.title.clear();
            }
            bands.push(band);
        }
    }
    bands
}

/// What a grid needs, across and down.
struct Frame {
    cells: [f64; 2],
    margins: [f64; 2],
    /// The least width of its title, which wraps between words.
    title: f64,
}

impl Frame {
    fn of(grid: &Grid, page_width: f64) -> Frame {
        let (margins, width) = (margins::room(grid), |text| text_width(text, panel::TITLE_SIZE));
        // Short titles stay on one line.
        let words = grid.title.split(' ').map(width);
        let title = words.fold(width(&grid.title).min(page_width / 3.0), f64::max);
        let title = title.min(page_width - margins[0] - 2.0 * PADDING - width("0"));
        Frame { cells: [grid.columns.shown() as f64, grid.rows.shown() as f64], margins, title }
    }

    /// Its margin and its body, across (side 0) or down.
    fn measure(&self, side: usize, cell: f64) -> [f64; 2] {
        [
            self.margins[side],
            (self.cells[side] * cell).max(if side == 0 { self.title } else { 0.0 }),
        ]
    }
}

struct Page {
    frames: Vec<Frame>,
    /// The size of a cell that holds any label.
    roomy: [f64; 2],
    width: f64,
}

impl Page {
    /// The width (side 0) or the height of the figure's grids, with cells of that length.
    fn length(&self, places: &Places, side: usize, cell: f64) -> f64 {
        places.spread(side, |at| self.frames[at].measure(side, cell)).1 + 2.0 * PADDING
    }

    /// Grids of one size fill a table: the one that lets them shrink least, and then the one that
    /// is most of a landscape, with the fewest holes. Others follow each other like words.
    fn flowed(&self) -> Places {
        let (frames, count) = (&self.frames, self.frames.len());
        if frames.iter().any(|frame| frame.cells != frames[0].cells) {
            let room = self.width - 2.0 * PADDING;
            let fitting = frames.iter().map(|it| (room - it.margins[0]).max(1.0) / it.cells[0]);
            let cell = fitting.fold(self.roomy[0], f64::min);
            let widths = frames.iter().map(|it| it.measure(0, cell).iter().sum::<f64>());
            let (mut next, mut used) = ([0, 0], -GAP);
            let place = |width: f64| {
                if used + GAP + width > room && next[0] > 0 {
                    (next, used) = ([0, next[1] + 1], -GAP);
                }
                (next[0], used) = (next[0] + 1, used + GAP + width);
                [next[0] - 1, next[1]]
            };
            return Places { of_grids: widths.map(place).collect(), is_table: false };
        }
        let one = [0, 1].map(|side| frames[0].measure(side, self.roomy[side]).iter().sum::<f64>());
        let misfit = |across: usize| {
            let down = count.div_ceil(across);
            let (width, height) = (across as f64 * (one[0] + GAP), down as f64 * (one[1] + GAP));
            let holes = (across * down - count) as f64 / count as f64;
            let shrinking = (width / self.width).max(height / PAGE_HEIGHT).max(1.0);
            (shrinking, (width / height / 1.5).ln().abs() + 4.0 * holes, across)
        };
        let order =
            |a: &(f64, f64, _), b: &(f64, f64, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1));
        let across = (1..=count).map(misfit).min_by(order).map_or(1, |(.., across)| across);
        Places::table((0..count).map(|at| [at % across, at / across]).collect())
    }

    fn fitted_cell(&self, places: &Places) -> [f64; 2] {
        let [width, height] = self.roomy;
        let cells = |side: usize| {
            let extent =
                |share: f64| places.spread(side, |at| [0.0, share * self.frames[at].cells[side]]).1;
            extent(1.0) - extent(0.0)
        };
        let (columns, rows) = (cells(0), cells(1));
        // However much the margins take, the cells get a quarter of the page.
        let (mut fitted, mut too_wide) = (width.min(self.width / 4.0 / columns), width);
        // Where titles push the figure past the page, the cells may as well fill the room under them.
        let (room, mut tried) = (self.width.max(self.length(places, 0, fitted)), width);
        while too_wide - fitted > fitted / 1000.0 {
            if self.length(places, 0, tried) <= room {
                fitted = tried;
            } else {
                too_wide = tried;
            }
            tried = (fitted + too_wide) / 2.0;
        }
        // Rows shrink with the columns, but stay high enough for labels while the page has room.
        let share = PAGE_HEIGHT / rows;
        let fitted_height = (height * fitted / width).max(EASY_HEIGHT.min(share));
        [fitted, fitted_height.min(LEGIBLE_HEIGHT.max(share)).min(MAX_PAGES * share)]
    }
}

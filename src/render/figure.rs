//! A scene laid out on a page, for the vector formats to draw.

use std::io;

use super::canvas::{Anchor, Canvas, Rect, Text};
use super::palette::BLACK;
use super::panel::{self, LABEL_SIZE, LEADING, Panel, baseline, text_width};
use super::scene::one_line;
use super::{Grid, Scene};

/// Up to this many cells, a figure grows to hold every label. A larger one fits the page.
pub(crate) const MAX_ROOMY_CELLS: i64 = 2048;
/// The text block of a letter or A4 page with margins of an inch, in points.
pub(crate) const PAGE_WIDTH: u16 = 450;
const PAGE_HEIGHT: f64 = 620.0;
/// How many pages long or wide a figure grows before its cells shrink.
const MAX_PAGES: f64 = 8.0;
/// Cells this high hold a line of the smallest print.
const LEGIBLE_HEIGHT: f64 = 7.0;
const PADDING: f64 = 4.0;
const GAP: f64 = 12.0;
const TITLE_SIZE: u8 = 9;
/// Lines of text may be this long, in points, however narrow the grids are.
const NARROWEST_TEXT: f64 = 300.0;
const SWATCH: f64 = 8.0;
/// A lone grid this many times as wide as it is high is cut into bands.
const MAX_ASPECT: i64 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Labels {
    /// `all` up to 2,048 cells, and `fit` above that
    #[default]
    Auto,
    /// Label every cell, however large the figure grows
    All,
    /// Fit the page: join vectors into one box, and drop the labels that have no room
    Fit,
    /// Fit the page, with colours alone
    None,
}

pub(crate) struct Figure {
    pub(super) width: f64,
    pub(super) height: f64,
    /// Each with the top left corner of its cells.
    panels: Vec<(Panel, [f64; 2])>,
    pub(super) title: Vec<String>,
    legend: Vec<(super::Cell, String, [f64; 2])>,
    notes: Vec<String>,
    notes_top: f64,
}

impl Figure {
    /// The scene's windows must not be empty.
    pub fn new(scene: &Scene, labels: Labels, page_width: f64) -> Figure {
        let grids = match &scene.grids[..] {
            [grid] => bands(grid),
            grids => grids.to_vec(),
        };
        let places = places(&grids);
        let is_small = scene.cell_count() <= MAX_ROOMY_CELLS;
        let cell = cell_size(&grids, &places, labels, is_small, page_width);
        let panels: Vec<_> =
            grids.into_iter().map(|grid| Panel::new(grid, cell, labels != Labels::None)).collect();
        let [(lefts, grids_width), (tops, grids_height)] = [0, 1].map(|side| {
            let margins = tracks(&places, side, |number| panels[number].margins()[side]);
            let bodies = tracks(&places, side, |number| panels[number].body()[side]);
            let mut end = -GAP;
            let start = |(margin, body): (&f64, f64)| {
                end += GAP + margin + body;
                end - body
            };
            (margins.iter().zip(bodies).map(start).collect::<Vec<_>>(), end)
        });
        let room = grids_width.max(NARROWEST_TEXT.min(page_width - 2.0 * PADDING));
        let lines =
            |text: &str, size| wrapped(&one_line(text), (room / text_width("0", size)) as usize);
        let title = lines(&scene.title, TITLE_SIZE);
        let notes: Vec<_> = scene.notes.iter().flat_map(|note| lines(note, LABEL_SIZE)).collect();
        let top = PADDING + title.len() as f64 * (LEADING * f64::from(TITLE_SIZE) + 2.0);
        let origins = places.iter().map(|place| [PADDING + lefts[place[0]], top + tops[place[1]]]);

        let (mut x, mut y, mut width) = (room, top + grids_height - GAP / 2.0, grids_width);
        let mut legend = Vec::new();
        for (cell, meaning) in &scene.legend {
            let length = SWATCH + 3.0 + text_width(meaning, LABEL_SIZE);
            if x + length > room {
                (x, y) = (0.0, y + GAP);
            }
            legend.push((cell.clone(), meaning.clone(), [PADDING + x, y]));
            width = width.max(x + length);
            x += length + SWATCH;
        }
        let notes_top = y + GAP - 1.0;
        let widths = (title.iter().map(|line| text_width(line, TITLE_SIZE)))
            .chain(notes.iter().map(|line| text_width(line, LABEL_SIZE)));
        Figure {
            width: widths.fold(width, f64::max) + 2.0 * PADDING,
            height: notes_top
                + notes.len() as f64 * LEADING * f64::from(LABEL_SIZE)
                + PADDING / 2.0,
            panels: panels.into_iter().zip(origins).collect(),
            title,
            legend,
            notes,
            notes_top,
        }
    }

    pub(super) fn draw(&self, canvas: &mut dyn Canvas) -> io::Result<()> {
        let line =
            |x, y, size, text| Text { x, y, size, anchor: Anchor::Start, color: BLACK, text };
        for (lines, top, size) in
            [(&self.title, PADDING, TITLE_SIZE), (&self.notes, self.notes_top, LABEL_SIZE)]
        {
            for (number, text) in lines.iter().enumerate() {
                let y = top + (number as f64 * LEADING + 0.9) * f64::from(size);
                canvas.text(line(PADDING, y, size, text))?;
            }
        }
        self.panels.iter().try_for_each(|(panel, origin)| panel.draw(canvas, *origin))?;
        for &(ref cell, ref meaning, [x, y]) in &self.legend {
            let color =
                panel::draw_box(canvas, Rect { x, y, width: SWATCH, height: SWATCH }, cell, None)?;
            let y = baseline(y + SWATCH / 2.0, LABEL_SIZE);
            if !matches!(cell.label.as_str(), "" | ".") {
                let label = line(x + SWATCH / 2.0, y, LABEL_SIZE, &cell.label);
                canvas.text(Text { anchor: Anchor::Middle, color, ..label })?;
            }
            canvas.text(line(x + SWATCH + 3.0, y, LABEL_SIZE, meaning))?;
        }
        Ok(())
    }
}

/// The lines of a text, of which an empty one has none.
pub(super) fn wrapped(text: &str, characters: usize) -> Vec<String> {
    let lines = textwrap::wrap(text, characters).into_iter().filter(|line| !line.is_empty());
    lines.map(String::from).collect()
}

/// A long, low grid as bands that stand one above the other.
fn bands(grid: &Grid) -> Vec<Grid> {
    let (rows, columns) = (grid.rows.shown(), grid.columns.shown());
    if columns <= 64.max(MAX_ASPECT * rows) {
        return vec![grid.clone()];
    }
    // With their margins, the bands then make about a square.
    let length = (((rows + 2) * columns).isqrt() as usize).next_power_of_two().max(32);
    let band = |(number, start): (usize, i64)| {
        let mut band = grid.clone();
        band.place = Some((number, 0));
        band.columns.window = start..grid.columns.window.end.min(start + length as i64);
        if number > 0 {
            band.title.clear();
        }
        band
    };
    grid.columns.window.clone().step_by(length).enumerate().map(band).collect()
}

/// The column and row of each grid. Those with no place of their own fill a landscape.
fn places(grids: &[Grid]) -> Vec<[usize; 2]> {
    let given = grids.iter().map(|grid| grid.place.map(|(row, column)| [column, row]));
    given.collect::<Option<_>>().unwrap_or_else(|| {
        let aspect = (grids[0].columns.shown() + 2) as f64 / (grids[0].rows.shown() + 2) as f64;
        let misfit = |across: &usize| {
            let down = grids.len().div_ceil(*across);
            let holes = (across * down - grids.len()) as f64 / grids.len() as f64;
            (aspect * *across as f64 / down as f64 / 1.5).ln().abs() + 4.0 * holes
        };
        let across = (1..=grids.len()).min_by(|a, b| misfit(a).total_cmp(&misfit(b))).unwrap_or(1);
        (0..grids.len()).map(|number| [number % across, number / across]).collect()
    })
}

/// For each column of grids (side 0) or each row of them (side 1), the greatest `measure` in it.
fn tracks(places: &[[usize; 2]], side: usize, measure: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut tracks = vec![0.0; places.iter().map(|place| place[side] + 1).max().unwrap_or(0)];
    for (number, place) in places.iter().enumerate() {
        tracks[place[side]] = measure(number).max(tracks[place[side]]);
    }
    tracks
}

/// One size for the cells of all grids, so that their rows and columns line up.
fn cell_size(
    grids: &[Grid],
    places: &[[usize; 2]],
    labels: Labels,
    is_small: bool,
    page_width: f64,
) -> [f64; 2] {
    let larger = |most: [f64; 2], cell: [f64; 2]| [most[0].max(cell[0]), most[1].max(cell[1])];
    let [width, height] = grids.iter().map(panel::roomy_cell).fold([0.0; 2], larger);
    let total = |side, measure: fn(&Grid) -> f64| {
        tracks(places, side, |at| measure(&grids[at])).iter().sum::<f64>()
    };
    let (columns, rows) =
        (total(0, |it| it.columns.shown() as f64), total(1, |it| it.rows.shown() as f64));
    let tallest = MAX_PAGES * PAGE_HEIGHT;
    let is_modest = width * columns <= MAX_PAGES * page_width && height * rows <= tallest;
    if labels == Labels::All || (labels == Labels::Auto && is_small && is_modest) {
        return [width, height];
    }
    let margins = total(0, |grid| panel::left_margin(grid) + GAP) - GAP + 2.0 * PADDING;
    let fitted = width.min((page_width - margins).max(page_width / 4.0) / columns);
    // Rows shrink with the columns, but stay high enough for labels while the page has room.
    let fitted_height = (height * fitted / width).max(LEGIBLE_HEIGHT.min(PAGE_HEIGHT / rows));
    let fitted_height = fitted_height.min(LEGIBLE_HEIGHT.max(PAGE_HEIGHT / rows));
    [fitted, fitted_height.min(tallest / rows)]
}

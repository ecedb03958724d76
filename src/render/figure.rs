//! A scene laid out on a page, for the vector formats to draw.

use std::io;

use super::canvas::{Anchor, Canvas, Rect, Text};
use super::page::{self, GAP, PADDING};
use super::palette::BLACK;
use super::panel::{self, LABEL_SIZE, LEADING, Panel, baseline, text_width};
use super::scene::one_line;
use super::{Labels, Scene};

const TITLE_SIZE: u8 = 9;
/// Lines of text may be this long, in points, however narrow the grids are.
const NARROWEST_TEXT: f64 = 300.0;
const SWATCH: f64 = 8.0;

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
        let (panels, places) = page::panels(scene, labels, page_width);
        let [(lefts, grids_width), (tops, grids_height)] = [0, 1].map(|side| {
            places.spread(side, |at| [panels[at].margins()[side], panels[at].body()[side]])
        });
        let room = grids_width.max(NARROWEST_TEXT.min(page_width - 2.0 * PADDING));
        let lines =
            |text: &str, size| wrapped(&one_line(text), (room / text_width("0", size)) as usize);
        let title = lines(&scene.title, TITLE_SIZE);
        let is_written = |mark: &str| panels.iter().any(|panel| panel.writes(mark));
        let notes = scene.drawn_notes(is_written).into_iter();
        let notes: Vec<_> = notes.flat_map(|note| lines(note, LABEL_SIZE)).collect();
        let top = PADDING + title.len() as f64 * (LEADING * f64::from(TITLE_SIZE) + 2.0);
        let origins = lefts.iter().zip(tops).map(|(x, y)| [PADDING + x, top + y]);

        let (mut x, mut y, mut width) = (room, top + grids_height - GAP / 2.0, grids_width);
        let mut legend = Vec::new();
        for (mut cell, meaning) in scene.drawn_keys() {
            if !cell.label.is_empty() && !is_written(&cell.label) {
                cell.label.clear();
            }
            let length = SWATCH + 3.0 + text_width(&meaning, LABEL_SIZE);
            if x + length > room {
                (x, y) = (0.0, y + GAP);
            }
            legend.push((cell, meaning, [PADDING + x, y]));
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

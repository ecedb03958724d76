//! What the colours and marks of a scene mean.

use super::{Cell, Emphasis, Paint, Scene};

/// What colour stands for, with samples.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Coloring {
    /// Such as `bank` or `thread mod 8`.
    pub name: String,
    keys: Vec<(Paint, String)>,
}

impl Coloring {
    pub fn new(name: impl Into<String>, keys: impl Iterator<Item = (Paint, String)>) -> Coloring {
        Coloring { name: name.into(), keys: keys.collect() }
    }

    /// [`Paint::Category`] of a number below `count`.
    pub fn categories(name: &str, count: i64) -> Coloring {
        Coloring::cyclic(name, count, 8, Paint::Category)
    }

    /// [`Paint::Tile`] of a number below `count`.
    pub fn tiles(name: &str, count: i64) -> Coloring {
        Coloring::cyclic(name, count, super::palette::TILE_COLORS, Paint::Tile)
    }

    fn cyclic(name: &str, count: i64, period: i64, paint: fn(i64) -> Paint) -> Coloring {
        let name = if count > period { format!("{name} mod {period}") } else { name.to_owned() };
        Coloring::new(name, (0..count.min(period)).map(|at| (paint(at), at.to_string())))
    }

    /// [`Paint::Heat`].
    pub fn scale(name: &str) -> Coloring {
        let ends = [(Paint::Heat(0), "low".to_owned()), (Paint::Heat(255), "high".to_owned())];
        Coloring::new(name, ends.into_iter())
    }

    /// The first sample that is kept carries the name.
    fn samples(&self, is_kept: impl Fn(&Cell) -> bool) -> impl Iterator<Item = (Cell, String)> {
        let samples = self.keys.iter().map(|(paint, meaning)| (Cell::new("", *paint), meaning));
        samples.filter(move |(cell, _)| is_kept(cell)).enumerate().map(|(at, (cell, meaning))| {
            (cell, if at == 0 { format!("{}: {meaning}", self.name) } else { meaning.clone() })
        })
    }
}

impl Scene {
    /// The samples of the colours, and then the marks.
    pub fn keys(&self) -> Vec<(Cell, String)> {
        self.keys_where(|_| true)
    }

    /// Those of [`Self::keys`] that explain a cell in the windows.
    pub(crate) fn drawn_keys(&self) -> Vec<(Cell, String)> {
        let is_scale = |key: &Cell| matches!(key.paint, Paint::Heat(_));
        let mut unseen: Vec<_> = self.keys().into_iter().map(|(key, _)| key).collect();
        unseen.retain(|key| !is_scale(key));
        let mut cells = self.grids.iter().flat_map(|grid| grid.shown_cells());
        while !unseen.is_empty()
            && let Some(cell) = cells.next()
        {
            unseen.retain(|key| !explains(key, &cell));
        }
        self.keys_where(|key| !unseen.contains(key))
    }

    fn keys_where(&self, is_kept: impl Fn(&Cell) -> bool) -> Vec<(Cell, String)> {
        let colors = self.colorings.iter().flat_map(|coloring| coloring.samples(&is_kept));
        colors.chain(self.legend.iter().filter(|(key, _)| is_kept(key)).cloned()).collect()
    }

    /// The notes, after those about the marks that `is_written` finds in a label.
    pub(super) fn drawn_notes(&self, is_written: impl Fn(&str) -> bool) -> Vec<&str> {
        let of_labels = self.label_notes.iter().filter(|(mark, _)| is_written(mark));
        of_labels.map(|(_, note)| note).chain(&self.notes).map(String::as_str).collect()
    }
}

/// A faded cell has no colour to speak of, but keeps its mark.
fn explains(key: &Cell, cell: &Cell) -> bool {
    cell.paint.has_hue_of(key.paint)
        && if key.label.is_empty() {
            cell.emphasis != Emphasis::Dim
        } else {
            cell.label.contains(&key.label)
        }
}

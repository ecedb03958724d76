//! The rows or the columns of a grid: their window, their labels, and the nesting of their mode.

use std::ops::Range;
use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use crate::algebra::{Layout, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Boundary {
    Minor,
    Major,
}

#[derive(Clone)]
pub(crate) struct Axis {
    /// What the indices count, such as `bank`. It may be empty.
    pub name: String,
    pub extent: i64,
    /// The indices that are drawn.
    pub window: Range<i64>,
    /// The distances between boundaries: none, one, or a minor and then a major one.
    periods: Vec<i64>,
    labels: Option<Arc<dyn Fn(i64) -> String + Send + Sync>>,
    pub(super) groups: Option<Groups>,
}

impl Axis {
    pub fn new(name: &str, extent: i64) -> Axis {
        let (name, window) = (name.to_owned(), 0..extent);
        Axis { name, extent, window, periods: Vec::new(), labels: None, groups: None }
    }

    /// The indices of a mode whose size fits `i64`, with the boundaries of its outermost parts.
    /// More than two levels of them would hide the cells.
    pub fn of_mode(mode: &Layout) -> Axis {
        fn collect(mode: &Layout, depth: usize, passed: &mut i64, ends: &mut Vec<(usize, i64)>) {
            if mode.depth() == 0 {
                *passed = passed.saturating_mul(mode.size().map_or(1, |size| size.value()));
            } else {
                mode.modes().iter().for_each(|part| collect(part, depth + 1, passed, ends));
            }
            ends.push((depth, *passed));
        }
        let (mut extent, mut ends) = (1, Vec::new());
        collect(mode, 0, &mut extent, &mut ends);
        ends.sort_unstable();
        let periods = ends.into_iter().map(|(_, period)| period);
        let groups = Groups::of(&mode.shape().map(|extent| extent.value()));
        periods.fold(Axis { groups, ..Axis::new("", extent) }, Axis::with_boundaries)
    }

    /// Adds a boundary after every `period` indices, unless there are two kinds already.
    pub fn with_boundaries(mut self, period: i64) -> Axis {
        if (2..self.extent).contains(&period)
            && self.periods.len() < 2
            && !self.periods.contains(&period)
        {
            self.periods.push(period);
            self.periods.sort_unstable();
        }
        self
    }

    /// Writes `label(index)` in the margin in place of the index.
    pub fn with_labels(self, label: impl Fn(i64) -> String + Send + Sync + 'static) -> Axis {
        Axis { labels: Some(Arc::new(label)), ..self }
    }

    /// The axis on which one index stands for `width` of these, under the label of the first.
    pub(super) fn joined(&self, width: i64) -> Axis {
        let (whole, Range { start, end }) = (self.clone(), self.window.clone());
        let axis = Axis {
            window: start / width..end / width,
            ..Axis::new(&self.name, self.extent / width)
        };
        let periods = self.periods.iter().filter(|&period| period % width == 0);
        let axis = periods.map(|period| period / width).fold(axis, Axis::with_boundaries);
        axis.with_labels(move |index| whole.label(index * width))
    }

    pub fn label(&self, index: i64) -> String {
        self.labels.as_ref().map_or_else(|| index.to_string(), |label| label(index))
    }

    /// The width of the widest label in the window.
    pub fn label_width(&self) -> usize {
        let first = if self.labels.is_some() { self.window.start } else { self.window.end - 1 };
        (first..self.window.end).map(|index| self.label(index).width()).max().unwrap_or(0)
    }

    /// The boundary between `index` and the one before it, if both are in the window.
    pub fn boundary_before(&self, index: i64) -> Option<Boundary> {
        let level = self.periods.iter().rposition(|period| index % period == 0)?;
        let boundary = if level == 0 { Boundary::Minor } else { Boundary::Major };
        (self.window.start < index && index < self.window.end).then_some(boundary)
    }

    /// How many indices are drawn.
    pub fn shown(&self) -> i64 {
        self.window.end - self.window.start
    }

    /// Draws only the part of `window` that exists.
    pub fn show(&mut self, window: &Range<i64>) {
        let end = window.end.clamp(0, self.extent);
        self.window = window.start.clamp(0, end)..end;
    }
}

/// The runs of indices that differ only in the first part of a nested mode.
#[derive(Clone, PartialEq)]
pub(super) struct Groups {
    pub length: i64,
    /// The extents of the mode, with nothing for that part.
    extents: Tree<Option<i64>>,
}

impl Groups {
    /// Nothing, unless two parts of the mode have more than one index.
    fn of(mode: &Tree<i64>) -> Option<Groups> {
        let size = |part: &Tree<i64>| part.leaves().into_iter().product::<i64>();
        let Tree::Tuple(parts) = mode else { return None };
        let first = parts.iter().position(|part| size(part) > 1)?;
        let inner = if size(&parts[first]) == size(mode) {
            Groups::of(&parts[first])?
        } else {
            Groups { length: size(&parts[first]), extents: Tree::Leaf(None) }
        };
        let mut extents: Vec<_> = parts.iter().map(|part| part.map(|&it| Some(it))).collect();
        extents[first] = inner.extents;
        Some(Groups { extents: Tree::Tuple(extents), ..inner })
    }

    /// The slice of the mode that holds `index`, such as `(_,3)`.
    pub fn label(&self, index: i64) -> String {
        let mut rest = index / self.length;
        let digit = |extent: &Option<i64>| {
            let Some(extent) = extent else { return "_".to_owned() };
            let digit = rest % extent;
            rest /= extent;
            digit.to_string()
        };
        self.extents.map(digit).to_string()
    }

    /// The part of each group that lies in a window.
    pub fn within(&self, window: &Range<i64>) -> impl Iterator<Item = Range<i64>> {
        let Range { start, end } = *window;
        let numbers = start / self.length..=(end - 1) / self.length;
        numbers.map(move |at| start.max(at * self.length)..end.min((at + 1) * self.length))
    }

    /// The width of the widest label in a window.
    pub fn label_width(&self, window: &Range<i64>) -> usize {
        self.within(window).map(|group| self.label(group.start).len()).max().unwrap_or(0)
    }
}

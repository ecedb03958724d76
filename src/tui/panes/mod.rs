//! One file for each part of the screen, and `cells`, `list` and `style`, which they share.

pub(super) mod audit;
mod cells;
pub(super) mod completions;
pub(super) mod editor;
pub(super) mod footer;
pub(super) mod gallery;
pub(super) mod grid;
pub(super) mod heatmap;
pub(super) mod inspector;
pub(super) mod list;
mod operands;
pub(super) mod page;
mod preview;
pub(super) mod status;
pub(super) mod steps;
mod style;
pub(super) mod tabs;
mod together;
pub(super) mod values;

//! Pictures. A builder turns a value into a [`Scene`], and one translator each writes it as text,
//! SVG or TikZ.

pub(crate) mod facts;
mod instruction;
pub(crate) mod palette;
mod scene;
mod table;
pub(crate) mod text;
mod view;

pub(crate) use instruction::{heatmap, sector_map};
pub(crate) use scene::{Axis, Boundary, Cell, Emphasis, Grid, Paint, Scene};
pub(crate) use table::{Table, before_and_after};
pub(crate) use view::{ColorBy, Shown, View};

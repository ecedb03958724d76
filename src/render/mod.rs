//! Pictures. A builder turns a value into a [`Scene`], and one translator each writes it as text,
//! SVG or TikZ.

pub(crate) mod palette;
mod scene;
pub(crate) mod text;

pub(crate) use scene::{Axis, Boundary, Cell, Emphasis, Grid, Paint, Scene};

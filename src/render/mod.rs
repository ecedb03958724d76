//! Pictures. A value is a [`Subject`], which a [`View`] turns into a [`Scene`]. That is written as
//! text, or laid out as a [`Figure`] and written as SVG or TikZ. CuTe's own formats go straight
//! from the subject.

mod accesses;
mod canvas;
mod cute_latex;
mod cute_text;
pub(crate) mod excerpt;
pub(crate) mod facts;
mod figure;
mod instruction;
pub(crate) mod operands;
mod owners;
pub(crate) mod palette;
mod panel;
mod runs;
mod scene;
mod subject;
pub(crate) mod svg;
mod table;
pub(crate) mod text;
pub(crate) mod tikz;
pub(crate) mod tmem;
mod view;

pub(crate) use accesses::{instructions, no_global_phases, raw_instruction};
pub(crate) use cute_latex::CuteLatex;
pub(crate) use cute_text::{Framed, Listed};
pub(crate) use figure::{Figure, Labels, MAX_ROOMY_CELLS, PAGE_WIDTH};
pub(crate) use instruction::{chosen_phase, heatmap, sector_map};
pub(crate) use owners::OwnedTile;
pub(crate) use scene::{Axis, Boundary, Cell, Emphasis, Grid, Paint, Scene};
pub(crate) use subject::Subject;
pub(crate) use table::{Table, before_and_after};
pub(crate) use view::{ColorBy, Shown, View};

//! Pictures. A value is a [`Subject`], which a [`View`] turns into a [`Scene`]. That is written as
//! text, or laid out as a [`Figure`] and written as SVG, PNG, PDF or TikZ. CuTe's own formats go
//! straight from the subject.

mod accesses;
mod axis;
mod block;
mod canvas;
pub(crate) mod conversion;
mod cute_latex;
mod cute_text;
pub(crate) mod excerpt;
pub(crate) mod facts;
mod figure;
#[cfg(feature = "cli")]
mod font;
mod footprint;
mod instruction;
mod legend;
mod margins;
mod memory;
pub(crate) mod operands;
mod owners;
mod page;
mod painter;
pub(crate) mod palette;
mod panel;
#[cfg(feature = "cli")]
pub(crate) mod pdf;
#[cfg(feature = "cli")]
pub(crate) mod png;
mod runs;
mod scene;
mod subject;
pub(crate) mod svg;
mod table;
pub(crate) mod text;
pub(crate) mod tikz;
pub(crate) mod tmem;
mod tuples;
mod view;

pub(crate) use accesses::{footprints, instructions, no_global_phases, raw_instruction};
pub(crate) use axis::{Axis, Boundary};
pub(crate) use cute_latex::CuteLatex;
pub(crate) use cute_text::{Framed, Listed};
pub(crate) use figure::Figure;
pub(crate) use footprint::lane_cells;
pub(crate) use instruction::{chosen_phase, heatmap, sector_map};
pub(crate) use legend::Coloring;
pub(crate) use memory::MemoryOrder;
pub(crate) use owners::OwnedTile;
pub(crate) use page::{Labels, MAX_ROOMY_CELLS, PAGE_WIDTH};
pub(crate) use scene::{Cell, Emphasis, Grid, Paint, Scene};
pub(crate) use subject::Subject;
pub(crate) use table::{Table, before_and_after};
pub(crate) use view::{Arrangement, ColorBy, Region, Shown, View};

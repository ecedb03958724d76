//! One function and one report for each question. The command line, the explorer and JSON only show
//! what these give, so they cannot disagree.

mod accesses;
pub(crate) mod atoms;
pub(crate) mod audit;
pub(crate) mod banks;
pub(crate) mod convert;
mod descriptors;
pub(crate) mod equal;
pub(crate) mod eval;
pub(crate) mod explain;
pub(crate) mod explore;
pub(crate) mod info;
mod input;
mod machine;
pub(crate) mod picture;
pub(crate) mod raw;
mod reading;
pub(crate) mod reference;
mod report;
pub(crate) mod sectors;
mod shorthand;
pub(crate) mod solve;
mod subscripts;
mod table;
mod tile;
mod turn;
pub(crate) mod verify;

pub(crate) use accesses::AccessRequest;
pub(crate) use input::Input;
pub(crate) use report::{Prose, Report};
pub(crate) use shorthand::SHORTHANDS;
pub(crate) use tile::GivenTile;
pub(crate) use turn::Turn;

// The plain data that requests and reports are made of.
pub(crate) use crate::algebra::AnyLayout;
pub(crate) use crate::algebra::trace::{Outcome as StepOutcome, Step};
pub(crate) use crate::analysis::indexed::{Focus, IndexedAccesses};
pub(crate) use crate::atoms::{Side, Version};
pub(crate) use crate::hardware::{Arch, Memory, WARP_LANES};
pub(crate) use crate::library::Ints;
pub(crate) use crate::library::registry::Function;
pub(crate) use crate::library::{Language, Marks, Warning, WarningKind};
pub(crate) use crate::read::Lang;
pub(crate) use crate::read::{Evaluated, Settings};
pub(crate) use machine::{Machine, Waiting};

//! Questions about layouts and about how threads access them.
//!
//! A [`Pattern`] is an access as users give it. On a [`Tile`] it becomes an [`Access`], which says
//! in the tile's own indices what each thread touches. The tile's layout turns that into
//! [`WarpInstruction`]s of byte addresses, which is all that the hardware sees.

mod access;
pub(crate) mod banks;
pub(crate) mod bits;
pub(crate) mod conflicts;
mod copy_access;
pub(crate) mod equality;
mod error;
pub(crate) mod facts;
mod instruction;
pub(crate) mod laws;
mod pattern;
pub(crate) mod properties;
pub(crate) mod sectors;
pub(crate) mod solver;
mod swizzle_mode;
mod tile;
pub(crate) mod verdict;

pub(crate) use access::{Access, Bound, Issued, numbers};
pub(crate) use conflicts::Conflicts;
pub(crate) use error::AccessError;
pub(crate) use instruction::{Instruction, Operation, WARP_LANES, WarpInstruction};
pub(crate) use pattern::Pattern;
pub(crate) use swizzle_mode::SwizzleMode;
pub(crate) use tile::Tile;

pub(crate) type Result<T> = std::result::Result<T, AccessError>;

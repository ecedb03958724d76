//! Questions about layouts and about how threads access them.
//!
//! A [`Pattern`] is an access as users give it. On a [`Tile`] it becomes an [`Access`]: the copy
//! engine's, a tensor core's, or [`Lanes`] that say in the tile's own indices what each thread
//! touches. The tile's layout and place turn those into byte addresses, which is all that the
//! hardware sees.

mod access;
mod atom_tiles;
pub(crate) mod bits;
pub(crate) mod conflicts;
pub(crate) mod conversion;
mod copy_access;
mod cuts;
pub(crate) mod cycles;
mod descriptors;
mod distributed;
pub(crate) mod engines;
pub(crate) mod equality;
mod error;
pub(crate) mod facts;
pub(crate) mod faults;
pub(crate) mod fit;
pub(crate) mod indexed;
mod lanes;
pub(crate) mod laws;
mod matrix;
mod misfit;
pub(crate) mod operations;
pub(crate) mod other_atoms;
pub(crate) mod owners;
mod partitions;
mod pattern;
pub(crate) mod properties;
mod raw;
pub(crate) mod search;
pub(crate) mod sectors;
pub(crate) mod solver;
pub(crate) mod subscripts;
mod thread_access;
mod tile;
mod tma;
pub(crate) mod tmem;
pub(crate) mod vectors;
pub(crate) mod verdict;
mod via;

pub(crate) use access::{Access, AccessKind, AccessedTile, GivenAccess};
pub(crate) use conflicts::Conflicts;
pub(crate) use descriptors::Descriptors;
pub(crate) use error::AccessError;
pub(crate) use lanes::{Bound, Issued, Lanes, Slots, numbers};
pub(crate) use misfit::{Fit, Misfit};
pub(crate) use pattern::Pattern;
pub(crate) use tile::Tile;
pub(crate) use tma::{Boxes, BulkRequest, Transfer};
pub(crate) use via::Via;

pub(crate) type Result<T> = std::result::Result<T, AccessError>;

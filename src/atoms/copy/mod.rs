//! Copies: the operations, their atoms, their tilings over threads, and what they compile to.

mod atom;
mod check;
mod op;
mod printed;
mod relatives;
mod tiled;
mod vectorize;

pub(crate) use atom::CopyAtom;
pub(crate) use check::CheckedCopy;
pub(crate) use op::{CopyInstruction, CopyOp, Port, Side};
pub(crate) use printed::PrintedCopyAtom;
pub(crate) use tiled::{ThrCopy, TiledCopy};
pub(crate) use vectorize::{Obstacle, VectorWidth};

//! Copy and MMA atoms, their tilings over threads, and the tensors that they partition.
//!
//! An atom is one instruction, with a layout from (thread, value) to the data that it touches. A
//! tiled copy or MMA repeats an atom over more threads and values. Composing a tensor's layout with
//! that and fixing the thread gives the thread's partition.

mod copy;
mod distributed;
mod engine;
mod error;
mod mma;
mod op_name;
mod share;
mod sparse;
mod tensor;
#[cfg(test)]
mod tests;
mod tma;
mod tmem;
mod version;

pub(crate) use copy::*;
pub(crate) use distributed::{Distributed, dimensions, mode_of_bits};
pub(crate) use engine::{Engine, Place, Pointer, Space};
pub(crate) use error::AtomError;
pub(crate) use mma::*;
pub(crate) use op_name::{Listing, Major, OpName, TemplateArg};
pub(crate) use share::Share;
pub(crate) use sparse::SparsePointer;
pub(crate) use tensor::Tensor;
pub(crate) use tma::*;
pub(crate) use tmem::*;
pub(crate) use version::{Change, Version};

use crate::algebra::{self, AnyLayout, Int, Layout, Mode, Tiler, Tree, composition};
use crate::hardware::ElementType;

pub(crate) type Result<T> = std::result::Result<T, AtomError>;

/// A type that this module's own tables name.
fn element(name: &str) -> ElementType {
    ElementType::named(name).expect("the tables of atoms name only known types")
}

/// A static (thread, value) layout, from the extents and strides of each half.
fn thread_values(threads: &[(i64, i64)], values: &[(i64, i64)]) -> Layout {
    let half = |modes: &[(i64, i64)]| {
        Tree::flat_or_leaf(modes.iter().map(|&(extent, stride)| Mode::fixed(extent, stride)))
    };
    Layout(Tree::pair(half(threads), half(values)))
}

fn mode_size(layout: &Layout, mode: usize) -> Result<Int> {
    Ok(layout.get(&[mode])?.size()?)
}

/// Composes mode 0 of a layout of two modes with `inner`.
fn compose_first(layout: &Layout, inner: impl Into<Tiler>) -> algebra::Result<Layout> {
    composition(layout, &Tiler::by_mode([inner.into(), Tiler::KEEP]))
}

fn gcd(left: i64, right: i64) -> i64 {
    Int::fixed(left).gcd(Int::fixed(right)).value().saturating_abs()
}

pub(crate) fn is_static(layout: &Layout) -> bool {
    require_static(layout, "").is_ok()
}

fn require_static(layout: &Layout, operation: &'static str) -> Result<()> {
    for mode in layout.flat_modes() {
        mode.extent.require_static(operation)?;
        mode.stride.scale.require_static(operation)?;
    }
    Ok(())
}

fn require_threads(layout: &Layout) -> Result<()> {
    match layout.flat_modes().iter().find(|mode| mode.extent.value() < 1) {
        Some(mode) => Err(AtomError::NoThreads { layout: layout.to_string(), extent: mode.extent }),
        None => Ok(()),
    }
}

fn require_rank(layout: &AnyLayout, needed: usize, operation: &'static str) -> Result<()> {
    match layout.rank()? {
        rank if rank >= needed => Ok(()),
        rank => {
            Err(AtomError::RankTooSmall { operation, layout: layout.to_string(), rank, needed })
        }
    }
}

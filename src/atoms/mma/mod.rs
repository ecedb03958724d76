//! MMAs: the atoms of each generation, their tilings over threads, and their operands' layouts.

mod amd;
mod atom;
mod caveat;
mod descriptor;
mod fragment;
mod gemm;
mod printed;
mod smem_atom;
mod sparse;
mod tiled;
mod umma;
mod warp;
mod wgmma;

pub(crate) use atom::{MmaAtom, Operand, Storage, TRAITS_TAKE_ARGUMENTS};
pub(crate) use caveat::{Caveat, EXTENDED_SHAPES_MACRO};
pub(crate) use descriptor::{FIELD_LIMIT, Irregularity, MatrixDescriptor};
pub(crate) use gemm::CheckedGemm;
pub(crate) use smem_atom::{SmemAtom, SmemRequest, SmemSelector, tile_to_mma_shape};
pub(crate) use tiled::{ThrMma, TiledMma};
pub(crate) use wgmma::WgmmaRequest;

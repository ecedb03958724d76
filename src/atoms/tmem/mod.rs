//! Blackwell's tensor memory: 128 lanes by 512 columns of 32 bits.
//!
//! A layout over it counts elements as if each lane were 65,536 columns long, so a 128x64
//! accumulator of floats is `(_128,_64):(_65536,_1)`. A warp reaches only its own 32 lanes.

mod address;
mod copy;
mod error;
mod fragment;
mod metadata;
mod scale;
mod transfer;
mod utccp;

pub(crate) use address::{columns_spanned, lane_stride};
pub(crate) use copy::TmemCopy;
pub(crate) use error::TmemError;
pub(crate) use fragment::{Allocation, ScaleFactors, TmemFragment};
pub(crate) use scale::ScaleConfig;
pub(crate) use transfer::*;
pub(crate) use utccp::Utccp;

pub(crate) const TMEM_LANES: i64 = 128;
pub(crate) const TMEM_COLUMNS: i64 = 512;
pub(crate) const TMEM_COLUMN_BITS: i64 = 32;
/// From one lane to the next: `TMEM::DP_b`.
pub(crate) const TMEM_LANE_BITS: i64 = TMEM_COLUMN_BITS << 16;
/// The lanes that one warp reaches.
const WARP_LANES: i64 = 32;

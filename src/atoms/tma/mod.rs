//! TMA: from a global tensor, a tile of it and a shared layout, to a descriptor and an atom.
//!
//! One instruction fills consecutive shared addresses. So the tile is walked in the order of those,
//! for as long as each mode of the walk starts a global mode of its own. What has been walked by
//! then is the box. For `(_8,_64,_2):(_64,_1,_1024)` the walk ends at the gap, with a box of 64 by 8.

mod derive;
mod error;
mod op;
mod partition;

pub(crate) use derive::{Tma, TmaJob};
pub(crate) use error::TmaError;
pub(crate) use op::{PrintedBox, TmaOp};
pub(crate) use partition::{MAX_CLUSTER_BLOCKS, multicast_mask};

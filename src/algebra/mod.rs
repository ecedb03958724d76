//! CuTe's layout algebra, exact to the static mark.
//!
//! A [`Layout`] is a tree of modes, each an extent and a stride. `(_4,_8):(_8,_1)` sends the
//! coordinate `(r,c)` to the offset `8r + c`. Operations are free functions under CuTe's names.
//! They act on plain layouts, and [`AnyLayout::lift`] carries any of them over swizzled and zipped
//! ones. Where CuTe returns a result that breaks the operation's law, so does this module, because
//! that is what a kernel computes.

mod any_layout;
mod cast;
pub(crate) mod claim;
mod coalesce;
mod complement;
mod composition;
mod construct;
mod coord;
mod error;
mod int;
mod inverse;
mod layout;
mod mixed_bits;
mod offset_map;
mod origin;
pub(crate) mod shape;
mod stride;
mod swizzle;
mod swizzled;
mod swizzled_slice;
mod tiler;
mod tiling;
pub(crate) mod trace;
mod tree;
mod vectors;

pub use any_layout::AnyLayout;
pub use coalesce::{coalesce, filter};
pub use complement::complement;
pub use composition::composition;
pub use error::AlgebraError;
pub use int::Int;
pub use inverse::{left_inverse, right_inverse};
pub use layout::Layout;
pub use offset_map::OffsetMap;
pub use swizzle::Swizzle;
pub use tiler::Tiler;
pub use tiling::{
    blocked_product, flat_divide, flat_product, logical_divide, logical_product, raked_product,
    tiled_divide, tiled_product, zipped_divide, zipped_product,
};

pub(crate) use any_layout::{Composed, Kind, Offset, PointerFlag};
pub(crate) use cast::Cast;
pub(crate) use claim::Claim;
pub(crate) use coalesce::{by_profile, filter_zeros};
pub(crate) use complement::{ceil_div_by_layout, unchecked_complement};
pub(crate) use construct::{
    Order, make_fragment_like, make_identity_layout, make_layout, make_layout_like,
    make_ordered_layout,
};
pub(crate) use coord::{Coord, Index};
pub(crate) use inverse::nullspace;
pub(crate) use layout::Mode;
pub(crate) use mixed_bits::MixedBits;
pub(crate) use offset_map::Stage;
pub(crate) use origin::Origin;
pub(crate) use shape::Shape;
pub(crate) use stride::{Basis, Point, Stride};
pub(crate) use swizzled::transfer_swizzle;
pub(crate) use tiler::TilerMode;
pub(crate) use tiling::{domain_distribute, tile_to_shape};
pub(crate) use tree::{Leaf, MAX_NODES, Tree};
pub(crate) use vectors::{max_alignment, max_common_layout, max_common_vector};

pub(crate) type Result<T> = std::result::Result<T, AlgebraError>;

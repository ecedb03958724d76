//! `cutlass.utils.blockscaled_layout`: where the scale factors lie.

use super::Entry;

pub(super) const FUNCTIONS: &[Entry] = &[];

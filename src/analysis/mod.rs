//! Questions about layouts and about how threads access them.

pub(crate) mod laws;

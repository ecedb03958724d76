//! Copy and MMA atoms, their tilings over threads, and the tensors that they partition.

mod element;

pub(crate) use element::ElementType;

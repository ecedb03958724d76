//! What GPUs have, whatever the layout.

mod element;

pub(crate) use element::ElementType;

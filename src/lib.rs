//! CuTe's layouts, computed exactly as C++ CuTe computes them.

pub mod algebra;
mod atoms;

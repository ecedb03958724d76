//! How far SM100's byte forms of `ldmatrix` and `stmatrix` are run: in the simulation alone.

use super::Request;
use crate::hardware::{ByteMatrix, Instruction};
use crate::source::{Diagnostic, Result};

fn instructions(request: &Request) -> impl Iterator<Item = (Instruction, ByteMatrix)> {
    let all = request.accessed.accesses.iter().filter_map(|access| access.lanes());
    all.filter_map(|lanes| Some((lanes.instruction, lanes.instruction.byte_form()?)))
}

/// CuTe's layout gives such an element a byte, but a write of bytes would not put it there.
pub(super) fn require_whole_bytes(request: &Request) -> Result<()> {
    instructions(request).try_for_each(|(instruction, form)| match form {
        ByteMatrix::Unpack { bits } => Err(Diagnostic::new(format!(
            "{instruction} unpacks rows of {bits}-bit elements, and no write that cute-viz runs \
             packs them"
        ))
        .help("`cute-viz banks` checks its addresses")),
        _ => Ok(()),
    })
}

pub(super) fn require_kernels(request: &Request) -> Result<()> {
    instructions(request).try_for_each(|(instruction, _)| {
        Err(Diagnostic::new(format!("cute-viz writes no kernel with {instruction}"))
            .help("`cute-viz verify` simulates it on the CPU"))
    })
}

//! Pointers in pasted text and in C++ types.

use super::{Result, Value};
use crate::algebra::{Offset, PointerFlag, Swizzle};
use crate::syntax::{Diagnostic, PrintedPointer};

pub(super) fn printed(pointer: &PrintedPointer, swizzle: Option<Swizzle>) -> Result<Value> {
    let _ = (swizzle, pointer.space, pointer.is_flag);
    Ok(Offset::Flag(PointerFlag { element_bits: pointer.element_bits, sparsity: pointer.sparsity })
        .into())
}

pub(super) fn pointer_to(_element: &Value) -> Result<Value> {
    Err(Diagnostic::new("pointers need tensors"))
}

/// `pointer o layout`.
pub(super) fn tensor(_pointer: &Value, _layout: &Value) -> Option<Result<Value>> {
    None
}

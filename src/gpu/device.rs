//! What a card is, and what it is asked to run.

use serde::Serialize;

use super::emit::Kernel;
use crate::analysis::{Access, AccessKind};
use crate::hardware::TensorMap;
use crate::source::{Diagnostic, ErrorKind};

/// What a card is and what it can hold.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Card {
    pub name: String,
    /// 90 for sm_90.
    pub sm: u32,
    /// The newest CUDA that the driver supports, such as `13.0`.
    pub cuda: String,
    /// The most that one block can have.
    pub shared_bytes: usize,
}

impl Card {
    pub fn has(&self, access: &Access) -> bool {
        match access.kind {
            AccessKind::Descriptor(core, _) => core.generations().contains(&self.sm),
            _ => self.sm >= access.oldest_arch().sm,
        }
    }
}

pub(super) struct Launch<'a> {
    pub kernel: &'a Kernel,
    pub blocks: usize,
    pub shared_bytes: usize,
    pub input: &'a [u8],
    pub output_bytes: usize,
    pub tensor_map: Option<&'a TensorMap>,
}

pub(super) fn no_gpu(message: impl Into<String>) -> Diagnostic {
    let help = "without --gpu, the same copy runs in a simulation on the CPU";
    Diagnostic::new(message).of_kind(ErrorKind::NoGpu).help(help)
}

//! Threads with room for input that nests as deep as the limits allow.

use std::{panic, thread};

use crate::source::{Diagnostic, Result};

/// The deepest input takes a few MiB in a debug build. Pages that are not touched cost nothing.
const STACK_BYTES: usize = 32 << 20;

pub(crate) fn roomy_thread() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_BYTES)
}

/// Waits for `work` on such a thread, since the caller's own stack may be small.
pub(crate) fn with_room<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    thread::scope(|scope| {
        let worker = roomy_thread().spawn_scoped(scope, work);
        let worker =
            worker.map_err(|error| Diagnostic::new(format!("cannot start a thread: {error}")))?;
        Ok(worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
    })
}

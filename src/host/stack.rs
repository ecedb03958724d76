//! Stacks with room for input that nests as deep as the limits allow.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{iter, panic, thread};

/// The deepest input takes a few MiB in a debug build. Pages that are not touched cost nothing.
const STACK_BYTES: usize = 32 << 20;

pub(crate) fn roomy_thread() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_BYTES)
}

/// Runs `work` on a stack of that size, since the caller's own may be small. Starting a thread for
/// it would add a tenth to the time of a short command.
pub(crate) fn with_room<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}

/// The results of jobs `0..count`, in order. This thread takes jobs with the worker that `own`
/// makes, and a thread for each other core with one that `helper` makes.
pub(crate) fn on_all_cores<T: Send, Own: Fn(usize) -> T, Helper: Fn(usize) -> T>(
    count: usize,
    own: impl FnOnce() -> Own,
    helper: impl Fn() -> Helper + Sync,
) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let work = |worker: &dyn Fn(usize) -> T| {
        let taken = iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        taken.take_while(|&job| job < count).map(|job| (job, worker(job))).collect::<Vec<_>>()
    };
    let helpers = match count {
        0 | 1 => 0,
        _ => thread::available_parallelism().map_or(1, usize::from).min(count) - 1,
    };
    let mut all = thread::scope(|threads| {
        let start = |_| roomy_thread().spawn_scoped(threads, || work(&helper())).ok();
        let helpers: Vec<_> = (0..helpers).filter_map(start).collect();
        let mut all = work(&own());
        for helper in helpers {
            all.extend(helper.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
        }
        all
    });
    all.sort_by_key(|it| it.0);
    all.into_iter().map(|it| it.1).collect()
}

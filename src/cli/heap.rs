//! How the command's heap grows.

/// glibc grows a thread's heap a page or so at a time, with a system call for each, and maps every
/// large block afresh. For an audit of source that is a tenth of the time. Pages that are not
/// touched cost nothing. It also hands freed pages back at once, so that each list of a large
/// tile's offsets would fault them in again.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub(super) fn grow_in_large_steps() {
    const STEP_BYTES: libc::c_int = 16 << 20;
    for (setting, bytes) in [
        (libc::M_TOP_PAD, STEP_BYTES),
        (libc::M_MMAP_THRESHOLD, 2 * STEP_BYTES),
        (libc::M_TRIM_THRESHOLD, 4 * STEP_BYTES),
    ] {
        // SAFETY: the call takes no pointer, and is made before the command starts any thread.
        unsafe { libc::mallopt(setting, bytes) };
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(super) fn grow_in_large_steps() {}

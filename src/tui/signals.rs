//! The signals that end or stop the explorer. One that the parent ignores stays ignored.

use std::ffi::c_int;
use std::sync::mpsc::Sender;
use std::{io, mem, ptr, thread};

use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use super::terminal::{self, Stopped};
use super::update::Message;

fn disposition(signal: c_int) -> libc::sigaction {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action
    }
}

pub(super) fn is_ignored(signal: c_int) -> bool {
    disposition(signal).sa_sigaction == libc::SIG_IGN
}

pub(super) fn listen(sender: Sender<Message>) -> io::Result<()> {
    let wanted = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP];
    let mut signals = Signals::new(wanted.into_iter().filter(|&signal| !is_ignored(signal)))?;
    thread::spawn(move || {
        for signal in signals.forever() {
            if signal == SIGTSTP {
                // This fails only once the explorer has ended.
                let _ = sender.send(Message::Stop);
            } else {
                // With both streams held, no frame can follow onto the restored screen.
                let _streams = (io::stdout().lock(), io::stderr().lock());
                terminal::restore();
                let _ = emulate_default_handler(signal);
            }
        }
    });
    Ok(())
}

/// Returns when the process goes on. signal-hook would send SIGSTOP, which unlike SIGTSTP also
/// stops a process that no shell will ever wake.
pub(super) fn stop(stopped: Stopped) {
    let caught = disposition(SIGTSTP);
    // SAFETY: the only pointer is to the action that the system gave, which is put back as it was.
    unsafe {
        if stopped == Stopped::Job {
            // Its own share comes from `raise`, which unlike `kill` acts before it returns.
            libc::signal(SIGTSTP, libc::SIG_IGN);
            libc::kill(0, SIGTSTP);
        }
        libc::signal(SIGTSTP, libc::SIG_DFL);
        libc::raise(SIGTSTP);
        libc::sigaction(SIGTSTP, &caught, ptr::null_mut());
    }
}

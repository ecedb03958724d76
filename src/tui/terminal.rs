//! Taking the terminal over, and giving it back however the explorer ends.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;

use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;

#[cfg(unix)]
use super::signals;
use super::update::Message;

/// Rust's own exit status after a panic.
const PANIC_STATUS: i32 = 101;
/// What a shell reports after SIGHUP.
const HANGUP_STATUS: i32 = 129;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Standard error stands in when standard output is captured, as in `L=$(cute-viz explore)`.
fn stream() -> Box<dyn Write> {
    if io::stdout().is_terminal() { Box::new(io::stdout()) } else { Box::new(io::stderr()) }
}

/// Whether there is a terminal to draw on.
pub(crate) fn is_available() -> bool {
    let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    !is_dumb && (io::stdout().is_terminal() || io::stderr().is_terminal())
}

pub(super) fn wants_colour() -> bool {
    let choice = if io::stdout().is_terminal() {
        anstream::AutoStream::choice(&io::stdout())
    } else {
        anstream::AutoStream::choice(&io::stderr())
    };
    choice != anstream::ColorChoice::Never
}

/// The whole screen, until this is dropped.
pub(super) struct FullScreen(pub ratatui::Terminal<CrosstermBackend<BufWriter<Box<dyn Write>>>>);

impl FullScreen {
    pub fn take() -> io::Result<FullScreen> {
        // The palette has already decided about colour, and `--color always` outranks NO_COLOR.
        crossterm::style::force_color_output(true);
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, stream()));
        let screen = FullScreen(ratatui::Terminal::new(backend)?);
        terminal::enable_raw_mode()?;
        IS_TAKEN.store(true, Ordering::SeqCst);
        execute!(stream(), EnterAlternateScreen, EnableBracketedPaste, EnableMouseCapture)?;
        Ok(screen)
    }

    /// Gives the screen back while the process is stopped.
    #[cfg(unix)]
    pub fn suspend(self, stopped: Stopped) -> io::Result<FullScreen> {
        // As in `$(...)`, where the shell would wait for ever.
        if signals::is_ignored(libc::SIGTSTP) {
            return Ok(self);
        }
        drop(self);
        signals::stop(stopped);
        FullScreen::take()
    }

    #[cfg(not(unix))]
    pub fn suspend(self, _: Stopped) -> io::Result<FullScreen> {
        Ok(self)
    }

    /// Asks the terminal to fill its clipboard, through OSC 52. No answer says whether it did.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(self.0.backend_mut(), CopyToClipboard::to_clipboard_from(text))
    }
}

/// What a suspension stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stopped {
    Process,
    /// The whole pipeline or script, as the terminal's own Ctrl-Z does. Until then the shell waits.
    Job,
}

impl Drop for FullScreen {
    fn drop(&mut self) {
        restore();
    }
}

pub(super) fn restore() {
    // If these fail the terminal is gone, and nothing is left to restore.
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let mut out = stream();
        let _ = execute!(out, DisableMouseCapture, DisableBracketedPaste);
        let _ = execute!(out, LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

/// From now on a panic in any thread, or a signal that ends the process, restores the terminal
/// first.
pub(super) fn restore_on_every_exit(sender: Sender<Message>) -> io::Result<()> {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        restore();
        report(panic);
        std::process::exit(PANIC_STATUS);
    }));
    #[cfg(unix)]
    signals::listen(sender)?;
    #[cfg(not(unix))]
    drop(sender);
    Ok(())
}

/// Ends the process once its terminal has closed, which no signal tells if SIGHUP is ignored.
pub(super) fn hang_up() -> ! {
    restore();
    std::process::exit(HANGUP_STATUS)
}

#[cfg(test)]
mod tests {
    use super::*;

    const IS_CHILD: &str = "CUTE_VIZ_TEST_PANIC";

    /// The hook ends the process, so the test runs itself again.
    #[test]
    fn a_panic_in_any_thread_gives_the_screen_back_before_it_is_reported() {
        if std::env::var_os(IS_CHILD).is_some() {
            restore_on_every_exit(std::sync::mpsc::channel().0).unwrap();
            IS_TAKEN.store(true, Ordering::SeqCst);
            return drop(std::thread::spawn(|| panic!("on purpose")).join());
        }
        let name = std::thread::current().name().unwrap().to_owned();
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "--nocapture", &name]).env(IS_CHILD, "").env("TERM", "xterm");
        let output = child.output().unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        let (before, _) = errors.split_once("on purpose").expect(&errors);
        assert!(before.contains("\x1b[?1049l") && before.contains("\x1b[?25h"), "{errors:?}");
        assert_eq!(output.status.code(), Some(PANIC_STATUS));
    }
}

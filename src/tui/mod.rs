//! The explorer.
//!
//! A key becomes an action through the table in `keys`; `update` changes the `State` and asks for
//! effects; `view` draws the state. This file is the loop between them. It sleeps until a message
//! comes, and hands everything slow to other threads.

mod audit;
mod background;
mod clipboard;
mod editor;
mod gallery;
mod history;
mod keys;
mod locate;
mod mouse;
mod navigate;
mod panes;
mod preview;
mod request;
mod sheet;
#[cfg(unix)]
mod signals;
mod state;
mod tasks;
mod terminal;
#[cfg(test)]
mod tests;
mod update;
mod view;
mod viewport;

use std::io;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::{Duration, Instant};

pub(crate) use audit::explore_audit;
pub(crate) use terminal::is_available;

use crate::query::Settings;
use crate::query::explore::{Evaluator, Question};
use crate::render::palette::Colors;
use crate::source::Diagnostic;
use background::Worker;
use state::State;
use terminal::FullScreen;
use update::{Effect, update};

/// How long the loop waits for an answer before it goes on without. Most come sooner, and then no
/// frame flickers, and keys that were typed ahead act on the new value.
const PATIENCE: Duration = Duration::from_millis(40);
/// There is nothing to show before the first answer.
const FIRST_PATIENCE: Duration = Duration::from_millis(500);
/// While messages keep coming, a frame is drawn at least this often.
const LONGEST_FRAME: Duration = Duration::from_millis(50);

/// How the user left.
pub(crate) enum Ending {
    /// With the expression to print, which may be empty.
    Quit(String),
    /// From an expression that has no value.
    Broken(Diagnostic),
    Interrupted,
}

/// Runs until the user leaves. `paths` are those of the settings' files.
pub(crate) fn explore(
    settings: Settings,
    paths: Vec<PathBuf>,
    question: Question,
) -> io::Result<Ending> {
    let (sender, messages) = mpsc::channel();
    let mut state =
        State::new(question, !paths.is_empty(), Colors::of_terminal(terminal::wants_colour()));
    let mut history = history::location();
    state.history =
        history.as_deref().and_then(|path| history::load(path).ok()).unwrap_or_default();

    terminal::restore_on_every_exit(sender.clone())?;
    let mut screen = FullScreen::take()?;
    state.size = screen.0.size()?;
    background::read_terminal(sender.clone());
    let watched = settings.clone();
    background::watch(paths.clone(), move || watched.headers(), sender.clone());
    let mut worker = Worker::start(settings.clone(), paths.clone(), sender.clone())?;
    let mut next = worker.ask(state.question.clone(), false, FIRST_PATIENCE);
    let mut drawn_at = Instant::now();
    loop {
        next = next
            .or_else(|| worker.answer_within(Duration::ZERO))
            .or_else(|| messages.try_recv().ok());
        if next.is_none() || drawn_at.elapsed() > LONGEST_FRAME {
            screen.0.draw(|frame| view::view(&state, frame))?;
            drawn_at = Instant::now();
        }
        let message = next.take().map_or_else(|| messages.recv(), Ok).map_err(io::Error::other)?;
        for effect in update(&mut state, message) {
            match effect {
                Effect::Evaluate(question) => next = worker.ask(question, false, PATIENCE),
                Effect::Reload(question) => next = worker.ask(question, true, PATIENCE),
                Effect::Preview(question) => worker.preview(question),
                Effect::Copy(text) => screen.copy(&text)?,
                Effect::Task(task) => background::run(task, sender.clone())?,
                Effect::Remember(entry) => {
                    if let Some(path) = &history
                        && let Err(error) = history::record(path, &entry)
                    {
                        state.complain(format!(
                            "the history is not saved in {}: {error}",
                            path.display()
                        ));
                        history = None;
                    }
                }
                Effect::Suspend(stopped) => {
                    screen = screen.suspend(stopped)?;
                    state.size = screen.0.size()?;
                }
                Effect::Interrupt => return Ok(Ending::Interrupted),
                Effect::Quit => {
                    drop(screen);
                    // What was typed ahead is judged too, but without its accesses, which may be slow.
                    if state.current_answer().is_none() {
                        let mut evaluator = Evaluator::new(settings, paths);
                        evaluator.reload();
                        state.question.request.accesses.clear();
                        state.answer = Some(evaluator.answer(state.question.clone()));
                    }
                    return Ok(state.ending());
                }
            }
        }
    }
}

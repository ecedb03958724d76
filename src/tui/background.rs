//! The threads that send the loop its messages. Each sleeps until there is something to do.

use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use crossterm::event::{self, Event, MouseEventKind};

use super::update::Message;
use crate::host::stack::roomy_thread;
use crate::host::watch::Watch;
use crate::query::Settings;
use crate::query::explore::{Answer, Evaluator, Question};

pub(super) fn read_terminal(sender: Sender<Message>) {
    thread::spawn(move || {
        while let Ok(event) = event::read() {
            let is_idle = matches!(event, Event::Mouse(it) if it.kind == MouseEventKind::Moved);
            if !is_idle && sender.send(Message::Terminal(event)).is_err() {
                break;
            }
        }
        let _ = sender.send(Message::TerminalClosed);
    });
}

pub(super) fn watch(
    mut paths: Vec<PathBuf>,
    headers: impl Fn() -> Vec<PathBuf> + Send + 'static,
    sender: Sender<Message>,
) {
    paths.retain(|path| path.is_file() || path.is_dir());
    if paths.is_empty() {
        return;
    }
    let mut watch = Watch::of(paths);
    thread::spawn(move || {
        loop {
            watch.until_changed_with(&headers);
            let Ok(()) = sender.send(Message::FilesChanged) else { return };
        }
    });
}

pub(super) fn run(
    task: Box<dyn FnOnce() -> Message + Send>,
    sender: Sender<Message>,
) -> io::Result<()> {
    roomy_thread().spawn(move || sender.send(task()).is_ok()).map(drop)
}

/// The evaluator's thread. Of the questions that pile up while it works, it answers only the last.
pub(super) struct Worker {
    /// With whether to read the files again first.
    questions: Sender<(Question, bool)>,
    answers: Receiver<Box<Answer>>,
    /// The last question, until it is answered.
    awaited: Option<Question>,
}

impl Worker {
    pub fn start(
        settings: Settings,
        paths: Vec<PathBuf>,
        waker: Sender<Message>,
    ) -> io::Result<Worker> {
        let ((questions, asked), (answered, answers)) =
            (mpsc::channel::<(Question, bool)>(), mpsc::channel());
        roomy_thread().spawn(move || {
            let mut evaluator = Evaluator::new(settings, paths);
            while let Ok(first) = asked.recv() {
                let (question, is_stale) =
                    asked.try_iter().fold(first, |old, new| (new.0, old.1 || new.1));
                if is_stale {
                    evaluator.reload();
                }
                // These fail only once the explorer has ended, and then so does `recv`.
                let _ = answered.send(Box::new(evaluator.answer(question)));
                let _ = waker.send(Message::Wake);
            }
        })?;
        Ok(Worker { questions, answers, awaited: None })
    }

    /// Waits a little for the answer, unless the worker is still busy with an earlier question.
    pub fn ask(
        &mut self,
        question: Question,
        reloads: bool,
        patience: Duration,
    ) -> Option<Message> {
        let was_busy = self.awaited.replace(question.clone()).is_some();
        self.questions.send((question, reloads)).ok()?;
        self.answer_within(if was_busy { Duration::ZERO } else { patience })
    }

    pub fn answer_within(&mut self, patience: Duration) -> Option<Message> {
        let answer = self.answers.recv_timeout(patience).ok()?;
        self.awaited.take_if(|question| *question == answer.question);
        Some(Message::Answered(answer))
    }
}

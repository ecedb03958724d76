//! The threads that send the loop its messages. Each sleeps until there is something to do.

use std::io;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use crossterm::event::{self, Event, MouseEventKind};

use super::terminal;
use super::update::Message;
use crate::host::stack::roomy_thread;
use crate::host::watch::Watch;
use crate::query::Settings;
use crate::query::explore::{Answer, Evaluator, Question};

/// On a closed terminal crossterm spins until its time is up, so it is given no longer than this.
const LONGEST_READ: Duration = Duration::from_millis(500);

pub(super) fn read_terminal(sender: Sender<Message>) {
    let pass_on = move || -> io::Result<()> {
        while terminal::is_available() {
            if !event::poll(LONGEST_READ)? {
                continue;
            }
            let event = event::read()?;
            if !matches!(event, Event::Mouse(it) if it.kind == MouseEventKind::Moved) {
                // This fails only once the explorer has ended.
                let _ = sender.send(Message::Terminal(event));
            }
        }
        Ok(())
    };
    thread::spawn(move || {
        let _ = pass_on();
        terminal::hang_up()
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

enum Job {
    /// With whether to read the files again first.
    Answer(Question, bool),
    Preview(Question),
}

/// The evaluator's thread. Of the questions that pile up while it works, it answers only the last,
/// and then the last preview.
pub(super) struct Worker {
    jobs: Sender<Job>,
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
        let ((jobs, asked), (answered, answers)) = (mpsc::channel(), mpsc::channel());
        roomy_thread().spawn(move || {
            let mut evaluator = Evaluator::new(settings, paths);
            while let Ok(first) = asked.recv() {
                let (mut question, mut preview, mut is_stale) = (None, None, false);
                for job in [first].into_iter().chain(asked.try_iter()) {
                    match job {
                        Job::Answer(new, reloads) => {
                            (question, is_stale) = (Some(new), is_stale || reloads)
                        }
                        Job::Preview(new) => preview = Some(new),
                    }
                }
                if is_stale {
                    evaluator.reload();
                }
                // These fail only once the explorer has ended, and then so does `recv`.
                if let Some(question) = question {
                    let _ = answered.send(Box::new(evaluator.answer(question)));
                    let _ = waker.send(Message::Wake);
                }
                if let Some(question) = preview {
                    let _ = waker.send(Message::Previewed(Box::new(evaluator.answer(question))));
                }
            }
        })?;
        Ok(Worker { jobs, answers, awaited: None })
    }

    pub fn preview(&self, question: Question) {
        // The thread outlives its `Worker`.
        let _ = self.jobs.send(Job::Preview(question));
    }

    /// Waits a little for the answer, unless the worker is still busy with an earlier question.
    pub fn ask(
        &mut self,
        question: Question,
        reloads: bool,
        patience: Duration,
    ) -> Option<Message> {
        let was_busy = self.awaited.replace(question.clone()).is_some();
        self.jobs.send(Job::Answer(question, reloads)).ok()?;
        self.answer_within(if was_busy { Duration::ZERO } else { patience })
    }

    pub fn answer_within(&mut self, patience: Duration) -> Option<Message> {
        let answer = self.answers.recv_timeout(patience).ok()?;
        self.awaited.take_if(|question| *question == answer.question);
        Some(Message::Answered(answer))
    }
}

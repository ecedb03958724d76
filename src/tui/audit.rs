//! The explorer on an audit: its sites on one side, and the selected one's heatmap on the other.

use std::io;
use std::sync::mpsc;

use crossterm::event::{Event, KeyEventKind};

use super::keys::{self, Action, Context};
use super::panes;
use super::terminal::{self, FullScreen, Stopped};
use super::update::Message;
use super::{Ending, background};
use crate::query::audit::{self, AuditReport, AuditRequest};
use crate::render::palette::Colors;

/// How far a page moves, in sites or in lanes.
const PAGE: i64 = 8;
const LAST_LANE: i64 = 31;

pub(super) struct Audit {
    pub report: AuditReport,
    /// From 0.
    pub selected: usize,
    /// The first one shown, where not all fit.
    pub lane: i64,
    pub colors: Colors,
    /// Why the report is older than the files, if it is.
    pub complaint: Option<String>,
}

impl Audit {
    pub fn act(&mut self, action: Action) {
        let last = self.report.sites().count().saturating_sub(1);
        let selected = match action {
            Action::Down(by) => self.selected.saturating_add_signed(by as isize),
            Action::HalfScreens(by) => {
                self.selected.saturating_add_signed((by * PAGE / 2) as isize)
            }
            Action::First => 0,
            Action::Last => last,
            Action::Phase(by) => {
                return self.lane = (self.lane + by * PAGE).clamp(0, LAST_LANE + 1 - PAGE);
            }
            _ => self.selected,
        };
        if selected != self.selected {
            self.lane = 0;
        }
        self.selected = selected.min(last);
    }
}

/// Runs until the user leaves, and audits again when a file is saved. `site` counts from 1.
pub(crate) fn explore_audit(
    request: &AuditRequest,
    report: AuditReport,
    site: usize,
) -> io::Result<Ending> {
    let (sender, messages) = mpsc::channel();
    let colors = Colors::of_terminal(terminal::wants_colour());
    background::watch(report.inputs.clone(), Vec::new, sender.clone());
    let mut state =
        Audit { report, selected: site.saturating_sub(1), lane: 0, colors, complaint: None };
    terminal::restore_on_every_exit(sender.clone())?;
    let mut screen = FullScreen::take()?;
    background::read_terminal(sender.clone());
    // Only the newest audit counts, however long an older one takes.
    let mut newest = None::<mpsc::Receiver<_>>;
    loop {
        state.act(Action::Accept);
        screen.0.draw(|frame| panes::audit::draw(&state, frame.area(), frame.buffer_mut()))?;
        match messages.recv().map_err(io::Error::other)? {
            Message::Terminal(Event::Key(key)) if key.kind != KeyEventKind::Release => {
                match keys::action(&[Context::Audit, Context::List, Context::Always], key) {
                    Some(Action::Quit | Action::Close) => return Ok(Ending::Quit(String::new())),
                    Some(Action::Interrupt) => return Ok(Ending::Interrupted),
                    Some(Action::Suspend) => screen = screen.suspend(Stopped::Job)?,
                    action => action.into_iter().for_each(|action| state.act(action)),
                }
            }
            Message::Stop => screen = screen.suspend(Stopped::Process)?,
            Message::FilesChanged => {
                let ((done, result), request) = (mpsc::channel(), request.clone());
                (newest, state.complaint) = (Some(result), Some("auditing again...".to_owned()));
                let task = move || {
                    // This fails only if a newer audit has started.
                    let _ = done.send(audit::of_files(&request, &|_, _| {}));
                    Message::Wake
                };
                background::run(Box::new(task), sender.clone())?;
            }
            _ => match newest.as_ref().and_then(|result| result.try_recv().ok()) {
                Some(Ok(report)) => (state.report, state.complaint) = (report, None),
                Some(Err(error)) => {
                    state.complaint = Some(format!("out of date: {}", error.message()))
                }
                None => {}
            },
        }
    }
}

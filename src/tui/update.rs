//! A message changes the state, and may ask for effects. Nothing here is slow or touches the
//! terminal.

use crossterm::event::{Event, KeyEventKind};
use ratatui::layout::Size;

use super::editor::Editor;
use super::keys::{self, Action};
use super::state::{Ask, Mode, Page, Pane, State, Tone};
use super::terminal::Stopped;
use super::{clipboard, history, locate, mouse, navigate, panes, preview, request, tasks};
use crate::query::explore::lab::{Knob, Lab};
use crate::query::explore::{Answer, Question};
use crate::source::{Diagnostic, MAX_INPUT_BYTES, Result};

const MAX_UNDO: usize = 200;
/// A transpose, which is both a usual question and an example of the form.
const SUGGESTED_ACCESSES: &str = "write rows; read columns";

pub(super) enum Message {
    Terminal(Event),
    /// SIGTSTP has come.
    #[cfg_attr(not(unix), expect(dead_code))]
    Stop,
    Answered(Box<Answer>),
    Previewed(Box<Answer>),
    /// The worker has an answer for the loop to collect.
    Wake,
    /// A task has ended, with a page about a question, or with a sentence.
    Found(Question, Result<Page>),
    Notice(Tone, String),
    FilesChanged,
}

pub(super) enum Effect {
    Evaluate(Question),
    /// Read the files again, and then evaluate.
    Reload(Question),
    Preview(Question),
    Copy(String),
    /// Slow work, for another thread.
    Task(Box<dyn FnOnce() -> Message + Send>),
    Remember(String),
    Suspend(Stopped),
    Quit,
    Interrupt,
}

pub(super) fn update(state: &mut State, message: Message) -> Vec<Effect> {
    let (asked, mut effects) = (state.question.clone(), Vec::new());
    let outcome = match message {
        Message::Terminal(event) => on_event(state, event, &mut effects),
        Message::Stop => return vec![Effect::Suspend(Stopped::Process)],
        Message::Previewed(answer) => {
            preview::receive(state, *answer);
            Ok(())
        }
        Message::Wake => return effects,
        Message::Answered(answer) => {
            navigate::receive(state, *answer);
            Ok(())
        }
        Message::Found(question, found) => {
            state.busy = None;
            found.map(|page| show_page(state, page, question == asked))
        }
        Message::Notice(tone, text) => {
            (state.busy, state.notice) = (None, Some((tone, text)));
            Ok(())
        }
        Message::FilesChanged => {
            (state.lab, state.notice) = (None, None);
            effects.push(Effect::Reload(asked.clone()));
            Ok(())
        }
    };
    if let Err(error) = outcome {
        state.complain(error.message());
    }
    if state.editor.text() != state.question.program {
        state.editor.text().clone_into(&mut state.question.program);
        state.redo.clear();
    }
    effects.extend((state.question != asked).then(|| Effect::Evaluate(state.question.clone())));
    let is_outdated = |effect: &Effect| matches!(effect, Effect::Evaluate(_) | Effect::Reload(_));
    if matches!(state.mode, Mode::Page(_)) && effects.iter().any(is_outdated) {
        state.mode = Mode::Browsing;
    }
    navigate::settle(state);
    let is_stale = effects.iter().any(|effect| matches!(effect, Effect::Reload(_)));
    effects.extend(preview::request(state, is_stale));
    effects
}

/// A page never takes the keys from someone who is typing, nor offers layouts for another tile.
fn show_page(state: &mut State, page: Page, is_current: bool) {
    if is_current && !matches!(state.mode, Mode::Editing | Mode::Asking(..)) {
        (state.mode, state.page_line, state.page_scroll) = (Mode::Page(page), 0, 0);
    } else if let Some((tone, line)) = page.lines.first().filter(|_| page.solved.is_none()) {
        let lead = if is_current { "" } else { "before the last change: " };
        state.notice = Some((*tone, format!("{lead}{line}")));
    }
}

fn on_event(state: &mut State, event: Event, effects: &mut Vec<Effect>) -> Result<()> {
    let action = match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => {
            state.notice = None;
            let action = keys::action(state.contexts(), key);
            match (state.copying.take(), action) {
                (None, _) | (_, None | Some(Action::Interrupt)) => action,
                (Some(forms), Some(action)) => {
                    effects.extend(clipboard::choose(state, forms, action));
                    None
                }
            }
        }
        Event::Mouse(_) | Event::Paste(_) if state.copying.take().is_some() => None,
        Event::Mouse(event) => mouse::action(state, event),
        Event::Paste(text) if text.len() + state.editor.text().len() > MAX_INPUT_BYTES => {
            let limit = MAX_INPUT_BYTES >> 20;
            return Err(Diagnostic::new(format!(
                "that is more than {limit} MiB: paste only the layouts"
            )));
        }
        Event::Paste(text) => {
            paste(state, &text);
            None
        }
        Event::Resize(width, height) => {
            state.size = Size::new(width, height);
            None
        }
        _ => None,
    };
    action.map_or(Ok(()), |action| act(state, action, effects))
}

/// Outside the editor, what is pasted becomes the whole expression.
fn paste(state: &mut State, text: &str) {
    match &mut state.mode {
        Mode::Editing => state.editor.paste(text),
        Mode::Asking(_, editor) => editor.paste(&text.replace(['\r', '\n'], " ")),
        _ => {
            let question = Question { program: text.trim().to_owned(), ..state.question.clone() };
            open(state, question);
        }
    }
}

fn keep_for_undo(state: &mut State) {
    if state.undo.last() != Some(&state.question) {
        state.undo.push(state.question.clone());
        state.undo.drain(..state.undo.len().saturating_sub(MAX_UNDO));
    }
}

/// Replaces the question, in a way that `u` takes back.
fn ask(state: &mut State, question: Question) {
    keep_for_undo(state);
    state.redo.clear();
    (state.editor, state.question) = (Editor::new(&question.program), question);
}

/// As [`ask`], for something new to look at.
fn open(state: &mut State, question: Question) {
    ask(state, question);
    (state.mode, state.pane, state.camera.joins) = (Mode::Browsing, Pane::Grid, None);
}

fn remember(state: &mut State, effects: &mut Vec<Effect>) {
    let program = state.question.program.clone();
    if state.history.last() != Some(&program) && !program.trim().is_empty() {
        history::add(&mut state.history, &program);
        effects.push(Effect::Remember(program));
    }
}

fn act(state: &mut State, action: Action, effects: &mut Vec<Effect>) -> Result<()> {
    match (action, &state.mode) {
        (Action::Quit | Action::Interrupt, _) => {
            remember(state, effects);
            effects.push(if action == Action::Quit { Effect::Quit } else { Effect::Interrupt });
        }
        (Action::Suspend, _) => effects.push(Effect::Suspend(Stopped::Job)),
        (Action::Accept | Action::Close, Mode::Editing) => {
            remember(state, effects);
            state.mode = Mode::Browsing;
        }
        (Action::Close, Mode::Browsing) => state.pane = Pane::Grid,
        (Action::Close, _) | (Action::Help, Mode::Help) => state.mode = Mode::Browsing,
        (Action::Accept, _) => accept(state, effects)?,
        (_, Mode::Editing | Mode::Asking(..)) => type_in(state, action),
        (Action::Help, _) => (state.mode, state.page_line) = (Mode::Help, 0),
        (Action::Show(pane), _) if !state.panes().contains(&pane) => {
            return Err(Diagnostic::new(
                "no file is loaded: start with -f FILE to list its values",
            ));
        }
        (Action::Show(pane), _) => (state.mode, state.pane) = (Mode::Browsing, pane),
        (Action::NextPane(step), _) => {
            let pane = navigate::round(&state.panes(), state.pane, step).next();
            (state.mode, state.pane) = (Mode::Browsing, pane.unwrap_or_default());
        }
        (Action::OpenEditor, _) => {
            keep_for_undo(state);
            state.editor.stop_listing();
            state.mode = Mode::Editing;
            if matches!(state.pane, Pane::Values | Pane::Gallery) {
                state.pane = Pane::Grid;
            }
        }
        (Action::Prompt(ask), _) => state.mode = Mode::Asking(ask, Editor::new(&draft(state, ask))),
        (Action::Undo, _) => {
            let earlier = std::iter::from_fn(|| state.undo.pop()).find(|it| *it != state.question);
            let earlier = earlier.ok_or_else(|| Diagnostic::new("there is nothing to undo"))?;
            state.editor = Editor::new(&earlier.program);
            state.redo.push(std::mem::replace(&mut state.question, earlier));
        }
        (Action::Redo, _) => {
            let later =
                state.redo.pop().ok_or_else(|| Diagnostic::new("there is nothing to redo"))?;
            keep_for_undo(state);
            (state.editor, state.question) = (Editor::new(&later.program), later);
        }
        (Action::OfferCopies, _) => state.copying = Some(clipboard::offered(state)?),
        (Action::Turn(knob, step), _) => {
            let (mut lab, mut question) = (lab(state)?, state.question.clone());
            lab.turn(knob, step, &mut question)?;
            if lab.swizzle.bits() == 0 && matches!(knob, Knob::Base | Knob::Shift) {
                let (base, shift) = (lab.swizzle.base(), lab.swizzle.shift());
                let notice =
                    format!("no swizzle yet: b starts one with M = {base} and S = {shift}");
                state.notice = Some((Tone::Plain, notice));
            }
            state.lab = Some((lab, question.clone()));
            ask(state, question);
        }
        (Action::Report, _) => effects.push(tasks::report(state)?),
        (Action::Solve, _) => effects.push(tasks::solve(state)?),
        (Action::Verify { on_gpu }, _) => effects.push(tasks::verify(state, on_gpu)?),
        _ => navigate::act(state, action)?,
    }
    Ok(())
}

fn type_in(state: &mut State, action: Action) {
    let names = state.names();
    let (editor, history) = match &mut state.mode {
        Mode::Asking(_, editor) => (editor, &[][..]),
        _ => (&mut state.editor, &state.history[..]),
    };
    let line = editor.line_around(editor.cursor_byte());
    match action {
        Action::Edit(request) => editor.edit(request),
        Action::First => editor.move_to(line.start),
        Action::Last => editor.move_to(line.end),
        Action::Down(step) if editor.is_choosing() => editor.complete(&names, step),
        Action::Down(step) => editor.step(step > 0, history),
        Action::Complete(step) => editor.complete(&names, step),
        _ => {}
    }
}

fn lab(state: &State) -> Result<Lab> {
    state.lab().ok_or_else(|| match state.current_answer() {
        Some(_) => Diagnostic::new("the lab needs a layout or a tensor with integer strides"),
        None => Diagnostic::new("the expression is still being evaluated"),
    })
}

/// What a prompt starts with.
fn draft(state: &State, ask: Ask) -> String {
    let given = &state.question.request;
    match ask {
        Ask::Accesses if given.accesses.is_empty() => {
            let known = state.picture().and_then(|picture| picture.element.as_ref());
            let dtype = given.dtype.as_deref().or(known.map(|element| element.name()));
            format!("{}; {SUGGESTED_ACCESSES}", dtype.unwrap_or("f32"))
        }
        Ask::Accesses => request::spell(given),
        Ask::Export => tasks::unused_file_name(),
        Ask::Coordinate | Ask::Offset => String::new(),
    }
}

/// Enter. A prompt whose text is refused stays open.
fn accept(state: &mut State, effects: &mut Vec<Effect>) -> Result<()> {
    let mut question = state.question.clone();
    match (&state.mode, state.pane) {
        (Mode::Asking(Ask::Accesses, editor), _) => {
            let block = question.request.block;
            question.request = request::parse(editor.text())?;
            question.request.block = block;
            ask(state, question);
        }
        (Mode::Asking(Ask::Export, editor), _) => {
            let path = editor.text().trim().to_owned();
            effects.push(tasks::export(state, &path)?);
        }
        (Mode::Asking(ask, editor), _) => {
            let sheet =
                state.sheet.as_ref().ok_or_else(|| Diagnostic::new("there is no picture"))?;
            let (slice, place) = match ask {
                Ask::Offset => locate::offset(sheet, editor.text())?,
                _ => locate::coordinate(sheet, state.focus.access, editor.text())?,
            };
            navigate::go_to(state, slice, place);
        }
        (Mode::Page(_), _) => {
            if let Some(offer) = state.offer() {
                lab(state)?.adopt(offer, &mut question);
                ask(state, question);
            }
        }
        (Mode::Browsing, Pane::Values | Pane::Gallery) => {
            preview::selected(state).into_iter().for_each(|question| open(state, question));
        }
        (Mode::Browsing, Pane::Steps) => {
            let result = panes::steps::selected_result(state).zip(state.answer.as_ref());
            let (layout, answer) =
                result.ok_or_else(|| Diagnostic::new("this step gives no layout"))?;
            question.program = answer.marks.spell(layout);
            open(state, question);
        }
        _ => {}
    }
    state.mode = Mode::Browsing;
    Ok(())
}

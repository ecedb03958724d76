//! What Enter would open in a list of solutions, values or examples, evaluated ahead.

use super::gallery::EXAMPLES;
use super::panes::values;
use super::sheet::{Colouring, Look, Sheet, first_slice};
use super::state::{Mode, Pane, State};
use super::update::Effect;
use crate::query::Focus;
use crate::query::explore::{Answer, Question};

#[derive(Default)]
pub(super) struct Preview {
    asked: Option<Question>,
    /// It stays until the next one comes, so that nothing flickers.
    pub shown: Option<Shown>,
}

pub(super) struct Shown {
    pub answer: Answer,
    pub sheet: Option<Sheet>,
}

impl Preview {
    /// Unless a newer one is awaited.
    pub fn current(&self) -> Option<&Shown> {
        self.shown.as_ref().filter(|shown| Some(&shown.answer.question) == self.asked.as_ref())
    }
}

/// The question of the selected line, in a list that has one.
pub(super) fn selected(state: &State) -> Option<Question> {
    let (mut question, line) = (state.question.clone(), state.selected[state.pane as usize]);
    match (&state.mode, state.pane) {
        (Mode::Page(_), _) => state.lab()?.adopt(state.offer()?, &mut question),
        (Mode::Help, _) => return None,
        (_, Pane::Gallery) => question = EXAMPLES[line].question(),
        (_, Pane::Values) => question.program.clone_from(&values::declared(state).get(line)?.0),
        _ => return None,
    }
    Some(question)
}

/// Asks for the selected line's picture, if that is another than before or the files have changed.
pub(super) fn request(state: &mut State, is_stale: bool) -> Option<Effect> {
    let mut wanted = selected(state);
    // Counting a large tile's conflicts would hold up the list. The examples are small.
    if state.offer().is_some() || state.pane != Pane::Gallery {
        wanted.iter_mut().for_each(|question| question.request.accesses.clear());
    }
    if wanted.is_none() {
        state.preview.shown = None;
    }
    let before = std::mem::replace(&mut state.preview.asked, wanted.clone());
    wanted.filter(|it| is_stale || before.as_ref() != Some(it)).map(Effect::Preview)
}

pub(super) fn receive(state: &mut State, answer: Answer) {
    // What tells solutions apart is where the banks fall.
    let colouring = if state.offer().is_some() { Colouring::Bank } else { Colouring::Auto };
    let look = Look { colouring, ..Look::default() };
    let sheet = answer
        .picture
        .as_ref()
        .and_then(|it| Sheet::new(it, first_slice(it), look, Focus::default()));
    state.preview.shown = Some(Shown { answer, sheet });
}

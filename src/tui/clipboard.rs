//! `y`: the layout that is shown, as it prints or as source, for the terminal's clipboard.

use super::keys::Action;
use super::panes::steps;
use super::state::{Mode, Pane, State, Tone};
use super::update::Effect;
use crate::query::explore::forms::{self, Forms};
use crate::source::{Diagnostic, Result};

/// Of the selected solution, step, value or example, and elsewhere of the expression.
pub(super) fn offered(state: &State) -> Result<Forms> {
    let answer = state.current_answer();
    let found = match (state.offer().zip(answer), &state.mode, state.pane) {
        (Some((offer, answer)), ..) => Some(forms::of_offer(offer, answer.marks)?),
        (_, Mode::Browsing, Pane::Steps) => steps::selected_result(state)
            .zip(answer)
            .map(|(it, answer)| forms::of_layout(it, answer.marks)),
        (_, Mode::Browsing, Pane::Values | Pane::Gallery) => {
            state.preview.current().and_then(|shown| forms::of_answer(&shown.answer))
        }
        _ => answer.and_then(forms::of_answer),
    };
    found.ok_or_else(|| Diagnostic::new("there is no value to copy"))
}

/// Any key that names none of the forms only closes them.
pub(super) fn choose(state: &mut State, forms: Forms, action: Action) -> Option<Effect> {
    let (_, text) = forms.into_iter().find(|(language, _)| action == Action::Copy(*language))?;
    state.notice = Some((Tone::Plain, format!("sent to the terminal's clipboard: {text}")));
    Some(Effect::Copy(text))
}

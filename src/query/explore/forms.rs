//! The ways to write a value down, for the clipboard.

use super::Answer;
use crate::algebra::AnyLayout;
use crate::library::{Language, Marks, Value, to_source};
use crate::query::solve::{self, Offer};
use crate::source::Result;

/// The value as it prints, under no language, and then in each language that can spell it.
pub(crate) type Forms = Vec<(Option<Language>, String)>;

fn of_value(value: &Value, marks: Marks) -> Forms {
    let in_language = |language| Some((Some(language), to_source(value, language).ok()?));
    let sources =
        [Language::Cpp, Language::Python, Language::C].into_iter().filter_map(in_language);
    [(None, marks.spell(value).trim_end().to_owned())].into_iter().chain(sources).collect()
}

pub(crate) fn of_answer(answer: &Answer) -> Option<Forms> {
    Some(of_value(answer.result.as_ref()?, answer.marks))
}

pub(crate) fn of_layout(layout: &AnyLayout, marks: Marks) -> Forms {
    of_value(&layout.clone().into(), marks)
}

/// In the first form that works for the accesses, as `solve` gives it.
pub(crate) fn of_offer(offer: &Offer, marks: Marks) -> Result<Forms> {
    let form = solve::forms::working(&offer.solution, marks)?.swap_remove(0);
    Ok(vec![
        (None, form.layout),
        (Some(Language::Cpp), form.cpp),
        (Some(Language::Python), form.python),
    ])
}

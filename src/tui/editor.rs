//! Text that is being typed, with completion and recall of the history.

use std::ops::Range;

use tui_input::{Input, InputRequest};

use crate::query::explore::is_in_name;
use crate::query::{Function, reference};
use crate::source::{Source, printable};

#[derive(Clone, Debug, Default)]
pub(super) struct Editor {
    input: Input,
    /// While Tab goes round the candidates: all of them, and the one that is in the text.
    cycle: Option<(Vec<String>, usize)>,
    /// Whether the last key added to the text or took from it. Only then are completions listed.
    is_typing: bool,
    /// While the history is shown: the entry, and what had been typed.
    recalled: Option<(usize, String)>,
}

/// Text as the evaluator will see it, so that its spans are places in the editor.
fn cleaned(text: &str) -> String {
    printable(&Source::new("", text).text)
}

impl Editor {
    pub fn new(text: &str) -> Editor {
        Editor { input: Input::new(cleaned(text)), ..Editor::default() }
    }

    pub fn text(&self) -> &str {
        self.input.value()
    }

    pub fn cursor_byte(&self) -> usize {
        self.text().char_indices().nth(self.input.cursor()).map_or(self.text().len(), |(at, _)| at)
    }

    pub fn move_to(&mut self, byte: usize) {
        self.edit(InputRequest::SetCursor(self.text()[..byte].chars().count()));
    }

    pub fn edit(&mut self, request: InputRequest) {
        self.cycle = None;
        self.is_typing = self.input.handle(request).is_some_and(|changed| changed.value);
        if self.is_typing {
            self.recalled = None;
        }
    }

    pub fn paste(&mut self, text: &str) {
        self.replace(self.cursor_byte()..self.cursor_byte(), &cleaned(text));
    }

    fn replace(&mut self, range: Range<usize>, with: &str) {
        let (mut text, end) = (self.text().to_owned(), range.start + with.len());
        text.replace_range(range, with);
        *self = Editor { input: Input::new(text), ..Editor::default() };
        self.move_to(end);
    }

    /// The bytes of the line that holds `byte`, without its newline.
    pub fn line_around(&self, byte: usize) -> Range<usize> {
        let (before, after) = self.text().split_at(byte);
        before.rfind('\n').map_or(0, |at| at + 1)..byte + after.find('\n').unwrap_or(after.len())
    }

    /// Moves a line up or down, or where there is none, to an older or a newer entry.
    pub fn step(&mut self, is_down: bool, history: &[String]) {
        let cursor = self.cursor_byte();
        let line = self.line_around(cursor);
        let neighbour = if is_down {
            Some(line.end + 1).filter(|&byte| byte <= self.text().len())
        } else {
            line.start.checked_sub(1)
        };
        match neighbour.filter(|_| self.recalled.is_none()) {
            Some(byte) => {
                let (column, other) =
                    (self.text()[line.start..cursor].chars().count(), self.line_around(byte));
                let place = self.text()[other.clone()].char_indices().nth(column);
                self.move_to(place.map_or(other.end, |(at, _)| other.start + at));
            }
            None => self.recall(is_down, history),
        }
    }

    fn recall(&mut self, is_newer: bool, history: &[String]) {
        let (at, draft) = self.recalled.clone().unwrap_or((history.len(), self.text().to_owned()));
        let differs = |&entry: &usize| history[entry] != draft;
        let next =
            if is_newer { (at + 1..history.len()).find(differs) } else { (0..at).rfind(differs) };
        match next {
            Some(entry) => {
                *self = Editor { recalled: Some((entry, draft)), ..Editor::new(&history[entry]) }
            }
            None if is_newer && self.recalled.is_some() => *self = Editor::new(&draft),
            None => {}
        }
    }

    /// The part of a name before the cursor, with its namespaces other than `cute::`.
    pub fn word(&self) -> &str {
        let before = &self.text()[..self.cursor_byte()];
        let mut rest = before.trim_end_matches(is_in_name);
        while let Some(outer) = rest.strip_suffix("::").filter(|outer| !outer.ends_with("cute")) {
            rest = outer.trim_end_matches(is_in_name);
        }
        &before[rest.len()..]
    }

    /// The names that the word may become, best first, and the one that Tab has chosen.
    fn candidates(&self, names: &[String]) -> (Vec<String>, Option<usize>) {
        if let Some((candidates, chosen)) = &self.cycle {
            return (candidates.clone(), Some(*chosen));
        }
        let word = self.word();
        let lower = word.to_lowercase();
        // A lone `o` is the operator far more often than the start of a name.
        if !word.starts_with(char::is_alphabetic) || word == "o" {
            return (Vec::new(), None);
        }
        let matching = |test: &dyn Fn(&str) -> bool| {
            Some(names.iter().filter(|name| test(name)).cloned().collect::<Vec<_>>())
                .filter(|found| !found.is_empty())
        };
        let found = matching(&|name| name.starts_with(word))
            .or_else(|| matching(&|name| name.to_lowercase().contains(&lower)));
        (found.unwrap_or_default(), None)
    }

    /// The candidates, while they are worth listing.
    pub fn listed(&self, names: &[String]) -> Option<(Vec<String>, Option<usize>)> {
        let (candidates, chosen) = self.is_typing.then(|| self.candidates(names))?;
        (!candidates.is_empty() && candidates != [self.word()]).then_some((candidates, chosen))
    }

    pub fn is_choosing(&self) -> bool {
        self.cycle.as_ref().is_some_and(|(candidates, _)| candidates.len() > 1)
    }

    pub fn stop_listing(&mut self) {
        (self.cycle, self.is_typing) = (None, false);
    }

    /// Adds what all candidates share; if that is nothing, goes round them.
    pub fn complete(&mut self, names: &[String], step: i64) {
        let (candidates, chosen) = self.candidates(names);
        let Some(first) = candidates.first() else { return };
        let word = self.cursor_byte() - self.word().len()..self.cursor_byte();
        let shared = (word.len() + 1..=first.len()).filter_map(|end| first.get(..end));
        let shared = shared.take_while(|start| candidates.iter().all(|it| it.starts_with(start)));
        if let Some(shared) = shared.last().filter(|_| chosen.is_none()) {
            self.replace(word, shared);
            return self.is_typing = true;
        }
        let next = chosen.map_or(step.min(0), |chosen| chosen as i64 + step);
        self.choose(names, next.rem_euclid(candidates.len() as i64) as usize);
    }

    /// Puts a candidate in the place of the word.
    pub fn choose(&mut self, names: &[String], number: usize) {
        let ((candidates, chosen), end) = (self.candidates(names), self.cursor_byte());
        let length = chosen.map_or(self.word().len(), |chosen| candidates[chosen].len());
        self.replace(end - length..end, &candidates[number]);
        (self.cycle, self.is_typing) = (Some((candidates, number)), true);
    }

    /// The innermost built-in function whose arguments the cursor is among.
    pub fn enclosing_call(&self) -> Option<&'static Function> {
        let before = &self.text()[..self.cursor_byte()];
        let mut closed = 0_usize;
        before.rmatch_indices(['(', ')']).find_map(|(at, bracket)| {
            let is_open = bracket == "(" && closed == 0;
            closed = if bracket == ")" { closed + 1 } else { closed.saturating_sub(1) };
            let name = &before[before[..at].trim_end_matches(is_in_name).len()..at];
            (is_open && !name.is_empty()).then(|| reference::function(name))?
        })
    }
}

//! A record of the steps that the real operations take, for `explain`.
//!
//! The record is per thread, so that operations keep plain signatures. When nothing records, a
//! step costs one check and builds no text.

use std::cell::RefCell;
use std::fmt::Display;

use super::{AnyLayout, Layout, Shape, Tiler};

/// More steps than anyone reads. Later ones are dropped.
pub(crate) const MAX_STEPS: usize = 10_000;

#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// How many operations enclose this step.
    pub depth: usize,
    /// A call such as `complement(_4:_2, _24)`, or a sentence about the enclosing call.
    pub text: String,
    /// What is called; empty for a sentence.
    pub name: String,
    /// The operands that can be drawn.
    pub operands: Vec<Drawable>,
    pub outcome: Outcome,
}

#[derive(Clone, Debug)]
pub(crate) enum Drawable {
    Layout(AnyLayout),
    /// Any but a single layout.
    Tiler(Tiler),
}

impl Drawable {
    pub fn layout(self) -> Option<AnyLayout> {
        if let Drawable::Layout(layout) = self { Some(layout) } else { None }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    /// The step is a sentence.
    Remark,
    Done {
        text: String,
        layout: Option<AnyLayout>,
    },
    Failed,
}

#[derive(Default)]
struct Recording {
    steps: Vec<Step>,
    depth: usize,
}

thread_local! {
    static RECORDING: RefCell<Option<Recording>> = const { RefCell::new(None) };
}

/// An operand or a result, as a step shows it.
pub(crate) trait Shown: Display {
    fn drawable(&self) -> Option<Drawable> {
        None
    }
}

impl Shown for Shape {}

impl Shown for Layout {
    fn drawable(&self) -> Option<Drawable> {
        Some(Drawable::Layout(self.clone().into()))
    }
}

impl Shown for AnyLayout {
    fn drawable(&self) -> Option<Drawable> {
        Some(Drawable::Layout(self.clone()))
    }
}

impl Shown for Tiler {
    fn drawable(&self) -> Option<Drawable> {
        self.as_layout().map_or_else(|| Some(Drawable::Tiler(self.clone())), Layout::drawable)
    }
}

/// Runs `work` and returns the steps that it took.
pub(crate) fn record<T>(work: impl FnOnce() -> T) -> (T, Vec<Step>) {
    let outer = RECORDING.replace(Some(Recording::default()));
    let value = work();
    (value, RECORDING.replace(outer).unwrap_or_default().steps)
}

/// Runs `work`, such as a check of a result, without recording its steps.
pub(crate) fn unrecorded<T>(work: impl FnOnce() -> T) -> T {
    let paused = RECORDING.take();
    let value = work();
    RECORDING.set(paused);
    value
}

/// Adds a step if there is a recording with room for it, and returns its position.
fn push(step: impl FnOnce(usize) -> Step) -> Option<usize> {
    let depth = RECORDING.with_borrow(|recording| {
        recording
            .as_ref()
            .filter(|recording| recording.steps.len() < MAX_STEPS)
            .map(|recording| recording.depth)
    })?;
    let step = unrecorded(|| step(depth));
    with_recording(|recording| {
        recording.steps.push(step);
        recording.steps.len() - 1
    })
}

fn with_recording<T>(change: impl FnOnce(&mut Recording) -> T) -> Option<T> {
    RECORDING.with_borrow_mut(|recording| recording.as_mut().map(change))
}

/// Adds steps that were recorded earlier.
pub(crate) fn replay(steps: &[Step]) {
    for step in steps {
        push(|depth| Step { depth: depth + step.depth, ..step.clone() });
    }
}

pub(crate) fn remark(sentence: impl FnOnce() -> String) {
    let (name, operands) = Default::default();
    push(|depth| Step { depth, text: sentence(), name, operands, outcome: Outcome::Remark });
}

/// Records `name(operands)` with its outcome, and whatever `body` records beneath it.
pub(crate) fn operation<T: Shown, E>(
    name: &str,
    operands: &[&dyn Shown],
    body: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    let call = |depth| {
        let listed: Vec<_> = operands.iter().map(ToString::to_string).collect();
        let text = format!("{name}({})", listed.join(", "));
        let operands = operands.iter().filter_map(|operand| operand.drawable()).collect();
        Step { depth, text, name: name.to_owned(), operands, outcome: Outcome::Failed }
    };
    let Some(position) = push(call) else { return body() };
    with_recording(|recording| recording.depth += 1);
    let result = body();
    with_recording(|recording| {
        recording.depth -= 1;
        if let Ok(value) = &result {
            let (text, layout) = (value.to_string(), value.drawable().and_then(Drawable::layout));
            recording.steps[position].outcome = Outcome::Done { text, layout };
        }
        // The evaluator records a call, and the operation behind it may record the same call again.
        let steps = &mut recording.steps;
        if steps.get(position + 1).is_some_and(|first| first.text == steps[position].text) {
            let repeated = steps.remove(position + 1);
            let beneath =
                steps[position + 1..].iter_mut().take_while(|step| step.depth > repeated.depth);
            beneath.for_each(|step| step.depth -= 1);
        }
    });
    result
}

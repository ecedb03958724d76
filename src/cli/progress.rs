//! The progress of work that goes in named steps, on a terminal's standard error.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// `work` tells how many parts of a step are done, of how many, and the step's name. The bar shows
/// once it has run for `delay`.
pub(super) fn shown<T>(delay: Duration, work: impl FnOnce(&dyn Fn(usize, usize, &str)) -> T) -> T {
    let style =
        ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}").expect("a valid template");
    let bar = ProgressBar::no_length().with_style(style);
    let result = work(&|done, count, step| {
        if bar.elapsed() >= delay {
            bar.update(|state| {
                state.set_len(count as u64);
                state.set_pos(done as u64);
            });
            bar.set_message(step.to_owned());
        }
    });
    bar.finish_and_clear();
    result
}

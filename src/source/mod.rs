//! Named text, places in it, and what is wrong there.

mod diagnostic;
mod text;

pub use diagnostic::Diagnostic;
#[cfg(test)]
pub(crate) use diagnostic::NEAREST_SEARCHES;
pub(crate) use diagnostic::{ErrorKind, Severity, between_words, nearest, printable};
pub(crate) use text::{MAX_INPUT_BYTES, Source, Span, check_size, shortened, unescaped};

pub(crate) type Result<T> = std::result::Result<T, Diagnostic>;

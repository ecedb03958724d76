//! Errors and warnings as people read them: a first line that stands alone, the source, and a way
//! out.

use std::fmt;

use annotate_snippets::renderer::DEFAULT_TERM_WIDTH;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Serialize, Serializer};

use super::{Span, shortened};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Severity {
    Error,
    Warning,
}

/// What sort of thing is wrong, for programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ErrorKind {
    /// Any input that no other kind describes.
    Input,
    /// The command's flags.
    Usage,
    /// A file or a stream cannot be read or written.
    File,
    Syntax,
    UnknownName,
    /// CuTe refuses the operation.
    Refused,
    /// The tile does not allow the access.
    Access,
    Misaligned,
    /// nvcc or cuobjdump is missing, or has failed.
    Toolkit,
    /// There is no card, or it lacks what is asked for.
    NoGpu,
    /// The card did not finish a kernel.
    GpuFault,
}

/// What is wrong with some input, and what to do about it.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug)]
struct Parts {
    kind: ErrorKind,
    message: String,
    span: Option<Span>,
    notes: Vec<String>,
    helps: Vec<String>,
    /// Whether the one help is general, and gives way to any other.
    is_help_general: bool,
}

impl Diagnostic {
    pub(crate) fn new(message: impl Into<String>) -> Diagnostic {
        Diagnostic(Box::new(Parts {
            kind: ErrorKind::Input,
            message: message.into(),
            span: None,
            notes: Vec::new(),
            helps: Vec::new(),
            is_help_general: false,
        }))
    }

    /// Points at `span`, unless something more exact is pointed at already.
    pub(crate) fn at(mut self, span: &Span) -> Diagnostic {
        self.0.span.get_or_insert_with(|| span.clone());
        self
    }

    /// Says what sort of error this is, unless that has been said already.
    pub(crate) fn of_kind(mut self, kind: ErrorKind) -> Diagnostic {
        if self.0.kind == ErrorKind::Input {
            self.0.kind = kind;
        }
        self
    }

    pub(crate) fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Diagnostic {
        self.0.notes.push(note.into());
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Diagnostic {
        if std::mem::take(&mut self.0.is_help_general) {
            self.0.helps.clear();
        }
        self.0.helps.push(help.into());
        self
    }

    /// A help for when nothing more exact is found.
    pub(crate) fn general_help(mut self, help: impl Into<String>) -> Diagnostic {
        if self.0.helps.is_empty() {
            (self.0.helps, self.0.is_help_general) = (vec![help.into()], true);
        }
        self
    }

    /// The first line.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub(crate) fn span(&self) -> Option<&Span> {
        self.0.span.as_ref()
    }

    pub(crate) fn has_help(&self) -> bool {
        !self.0.helps.is_empty() && !self.0.is_help_general
    }

    pub(crate) fn helps(&self) -> impl Iterator<Item = &str> {
        self.0.helps.iter().map(String::as_str)
    }

    /// The notes, then the helps.
    pub(crate) fn details(&self) -> impl Iterator<Item = &str> {
        self.0.notes.iter().chain(&self.0.helps).map(String::as_str)
    }

    pub(crate) fn map_text(mut self, change: impl Fn(&str) -> String) -> Diagnostic {
        let Parts { message, notes, helps, .. } = &mut *self.0;
        std::iter::once(message).chain(notes).chain(helps).for_each(|text| *text = change(text));
        self
    }

    /// The whole report, with terminal styles if `styled`. Lines of source are cut to `width`.
    pub(crate) fn render(&self, severity: Severity, styled: bool, width: Option<usize>) -> String {
        let level = if severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(clipped(&self.0.message)));
        if let Some(span) = &self.0.span {
            let (excerpt, marked) = surroundings(span);
            let snippet =
                Snippet::source(excerpt).line_start(span.line()).path(printable(&span.source.name));
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(marked)));
        }
        group = group.elements(self.0.notes.iter().map(|note| Level::NOTE.message(clipped(note))));
        group = group.elements(self.0.helps.iter().map(|help| Level::HELP.message(clipped(help))));
        let renderer = if styled { Renderer::styled() } else { Renderer::plain() };
        renderer.term_width(width.unwrap_or(DEFAULT_TERM_WIDTH)).render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(Severity::Error, false, None))
    }
}

impl std::error::Error for Diagnostic {}

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a> {
            message: &'a str,
            kind: ErrorKind,
            place: Option<&'a Span>,
            details: Vec<&'a str>,
        }
        let (message, details) = (self.message(), self.details().collect());
        Fields { message, kind: self.kind(), place: self.span(), details }.serialize(serializer)
    }
}

/// `text` with nothing in it that a terminal would obey. Newlines stay, and tabs become spaces.
pub(crate) fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let safe = |c: char| match c {
        '\t' => ' ',
        _ if c != '\n' && (c.is_control() || reorders(c)) => '\u{fffd}',
        _ => c,
    };
    text.chars().map(safe).collect()
}

/// Wrapping that cuts no word, since one may be a flag or a layout to be copied.
pub(crate) fn between_words(width: usize) -> textwrap::Options<'static> {
    let options = textwrap::Options::new(width).break_words(false);
    options.word_splitter(textwrap::WordSplitter::NoHyphenation)
}

/// How much of a message, or of the source on either side of a span, is worth showing.
const MAX_SHOWN_CHARS: usize = 1500;

fn first_chars(text: &str) -> &str {
    text.char_indices().nth(MAX_SHOWN_CHARS).map_or(text, |(end, _)| &text[..end])
}

fn clipped(text: &str) -> String {
    printable(&shortened(text, MAX_SHOWN_CHARS))
}

/// The lines around a span, made printable, and the span's place in them.
fn surroundings(span: &Span) -> (String, std::ops::Range<usize>) {
    let (text, range) = (&span.source.text, span.range());
    let before = text[..range.start].rsplit('\n').next().unwrap_or_default();
    let before = before
        .char_indices()
        .nth_back(MAX_SHOWN_CHARS)
        .map_or(before, |(start, _)| &before[start..]);
    let marked = first_chars(span.text());
    let after =
        first_chars(text[range.start + marked.len()..].split('\n').next().unwrap_or_default());
    let [before, marked, after] = [before, marked, after].map(printable);
    let range = before.len()..before.len() + marked.len();
    (before + &marked + &after, range)
}

/// The candidate that `name` is most likely a misspelling of.
pub(crate) fn nearest<S: AsRef<str>>(
    name: &str,
    candidates: impl IntoIterator<Item = S>,
) -> Option<S> {
    const MAX_NAME_BYTES: usize = 100;
    #[cfg(test)]
    NEAREST_SEARCHES.set(NEAREST_SEARCHES.get() + 1);
    let wanted = name.to_lowercase();
    let within_reach = |candidate: S| {
        let length = candidate.as_ref().len();
        let comparable = name.len().max(length) <= MAX_NAME_BYTES
            && name.len().abs_diff(length) <= name.len() / 3;
        let distance = comparable
            .then(|| strsim::osa_distance(&wanted, &candidate.as_ref().to_lowercase()))?;
        (distance <= name.len() / 3).then_some((distance, candidate))
    };
    candidates
        .into_iter()
        .filter_map(within_reach)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
thread_local! {
    /// How often [`nearest`] has run, which costs as much as there are names.
    pub(crate) static NEAREST_SEARCHES: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

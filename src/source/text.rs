//! Named text, and places in it.

use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::{Diagnostic, ErrorKind, Result};

pub(crate) const MAX_INPUT_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Source {
    /// A path, or a description such as `<argument>`.
    pub name: String,
    pub text: String,
}

impl Source {
    /// Line ends become `\n`, and a terminal's colour codes go.
    pub fn new(name: impl Into<String>, text: &str) -> Source {
        let mut text = without_colour(text);
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Source { name: name.into(), text }
    }

    /// UTF-8, or UTF-16 with a byte-order mark. Other bytes are harmless in comments and an error
    /// elsewhere.
    pub fn decoded(name: &str, bytes: &[u8]) -> Result<Source> {
        check_size(name, bytes.len())?;
        Source::of_any_size(name, bytes)
    }

    /// As [`Source::decoded`], for a caller with a limit of its own below 4 GiB.
    pub fn of_any_size(name: &str, bytes: &[u8]) -> Result<Source> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        if text.contains('\0') {
            let error = Diagnostic::new(format!("{name} is not text: it holds NUL bytes"));
            let help = "save it as UTF-8, or as UTF-16 with a byte-order mark";
            return Err(error.of_kind(ErrorKind::File).help(help));
        }
        Ok(Source::new(name, &text))
    }

    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        let own = Path::new(&self.name).extension();
        own.is_some_and(|own| {
            extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension))
        })
    }

    pub fn is_cpp_file(&self) -> bool {
        self.has_extension(&[
            "h", "hh", "hpp", "hxx", "h++", "cuh", "cu", "c", "cc", "cpp", "cxx", "inl", "inc",
            "ipp", "tpp",
        ])
    }
}

pub(crate) fn check_size(name: &str, bytes: usize) -> Result<()> {
    if bytes <= MAX_INPUT_BYTES {
        return Ok(());
    }
    Err(Diagnostic::new(format!("{name} is larger than {} MiB", MAX_INPUT_BYTES >> 20))
        .help("pass only the part that declares the layouts"))
}

/// Drops `ESC [ ... m` and the `ESC [ K` that compilers put after it. Other escapes stay, as
/// errors.
fn without_colour(text: &str) -> String {
    let mut pieces = text.split('\u{1b}');
    let mut clean = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let code = piece.strip_prefix('[').unwrap_or_default();
        match code
            .trim_start_matches(|c: char| c.is_ascii_digit() || c == ';')
            .strip_prefix(['m', 'K'])
        {
            Some(rest) => clean.push_str(rest),
            None => clean.extend(["\u{1b}", piece]),
        }
    }
    clean
}

/// At most so many characters, and dots if there are more.
pub(crate) fn shortened(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// A path as compilers quote it: a backslash stands before another, a quote, or a byte in octal.
pub(crate) fn unescaped(quoted: &str) -> String {
    let (mut rest, mut bytes) = (quoted.as_bytes(), Vec::new());
    loop {
        let (byte, length) = match *rest {
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4)
            }
            [b'\\', byte @ (b'\\' | b'"'), ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// A source that finds its lines once, however many errors ask.
#[derive(Debug)]
pub(crate) struct Lined {
    source: Source,
    newlines: OnceLock<Vec<u32>>,
}

impl Deref for Lined {
    type Target = Source;

    fn deref(&self) -> &Source {
        &self.source
    }
}

/// A range of bytes in a source.
#[derive(Clone, Debug)]
pub(crate) struct Span {
    pub source: Arc<Lined>,
    start: u32,
    end: u32,
}

impl Span {
    pub fn whole(source: Source) -> Span {
        let end = source.text.len() as u32;
        Span { start: 0, end, source: Arc::new(Lined { source, newlines: OnceLock::new() }) }
    }

    /// Another range of the same source.
    pub fn at(&self, range: Range<usize>) -> Span {
        Span { source: self.source.clone(), start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.range()]
    }

    /// From the start of `self` to the end of `last`. A macro can put `last` anywhere, and then it
    /// is left out.
    pub fn to(&self, last: &Span) -> Span {
        let follows = Arc::ptr_eq(&self.source, &last.source) && last.end >= self.end;
        Span { end: if follows { last.end } else { self.end }, ..self.clone() }
    }

    pub fn line(&self) -> usize {
        let find = || self.source.text.match_indices('\n').map(|(at, _)| at as u32).collect();
        1 + self.source.newlines.get_or_init(find).partition_point(|&at| at < self.start)
    }

    /// In characters, from 1.
    pub fn column(&self) -> usize {
        1 + self.source.text[..self.start as usize].chars().rev().take_while(|&c| c != '\n').count()
    }

    /// `file:line`.
    pub fn place(&self) -> String {
        format!("{}:{}", self.source.name, self.line())
    }

    /// The text on one line, cut short if it is long.
    pub fn excerpt(&self) -> String {
        const MAX_CHARS: usize = 100;
        let words = self
            .text()
            .split_whitespace()
            .flat_map(|word| std::iter::once(' ').chain(word.chars()));
        let mut chars = words.skip(1);
        let excerpt: String = chars.by_ref().take(MAX_CHARS).collect();
        if chars.next().is_some() { excerpt + "..." } else { excerpt }
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let mut place = serializer.serialize_struct("Span", 3)?;
        place.serialize_field("file", &self.source.name)?;
        place.serialize_field("line", &self.line())?;
        place.serialize_field("column", &self.column())?;
        place.end()
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Span) -> bool {
        Arc::ptr_eq(&self.source, &other.source) && self.range() == other.range()
    }
}

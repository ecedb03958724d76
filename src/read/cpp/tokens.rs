//! A run of tokens whose brackets are known to match.

use std::ops::Range;
use std::rc::Rc;

use super::Dialect;
use super::lexer::{Possible, Token};
use crate::library::{Ints, MAX_NESTING};
use crate::source::{Diagnostic, Result, Span};

#[derive(Debug)]
struct Stream {
    tokens: Vec<Token>,
    /// For each token, the position after it, or after its partner if it opens a bracket.
    after: Vec<usize>,
    style: Style,
    /// The order of its first token among those of all sources.
    first: usize,
    whole: Span,
    possible: Possible,
}

/// How a source is read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Style {
    pub dialect: Dialect,
    pub ints: Ints,
}

/// A cheap view of part of a source. Positions count from the start of the view.
#[derive(Clone, Debug)]
pub(super) struct Tokens {
    stream: Rc<Stream>,
    range: Range<usize>,
}

impl Tokens {
    pub fn new(tokens: Vec<Token>, style: Style, first: usize, whole: &Span) -> Result<Tokens> {
        Tokens::preprocessed(tokens, Possible::default(), style, first, whole)
    }

    pub fn preprocessed(
        tokens: Vec<Token>,
        possible: Possible,
        style: Style,
        first: usize,
        whole: &Span,
    ) -> Result<Tokens> {
        let mut after: Vec<usize> = (1..=tokens.len()).collect();
        let mut open: Vec<usize> = Vec::new();
        for (position, token) in tokens.iter().enumerate() {
            match token.text() {
                "(" | "[" | "{" if open.len() == MAX_NESTING => return Err(too_deep(&token.span)),
                "(" | "[" | "{" => open.push(position),
                closer @ (")" | "]" | "}") => match open.pop() {
                    Some(opener) if closer_of(&tokens[opener]) == closer => {
                        after[opener] = position + 1
                    }
                    Some(opener) => {
                        return Err(
                            unclosed(&tokens[opener]).note(format!("a `{closer}` comes first"))
                        );
                    }
                    None => {
                        let error = Diagnostic::new(format!("this `{closer}` closes nothing"))
                            .at(&token.span);
                        return Err(error.help(
                            "remove it, or add the opening bracket; the start of the text may be \
                             cut off",
                        ));
                    }
                },
                _ => {}
            }
        }
        if let Some(&opener) = open.last() {
            return Err(unclosed(&tokens[opener]));
        }
        Ok(Tokens {
            range: 0..tokens.len(),
            stream: Rc::new(Stream { tokens, after, style, first, whole: whole.clone(), possible }),
        })
    }

    pub fn all(&self) -> &[Token] {
        &self.stream.tokens[self.range.clone()]
    }

    pub fn style(&self) -> Style {
        self.stream.style
    }

    /// Where the token at `position` comes among those of all sources.
    pub fn order(&self, position: usize) -> usize {
        self.stream.first + self.range.start + position
    }

    /// Whether no space comes before this token, and it is `text`.
    pub fn is_joined(&self, position: usize, text: &str) -> bool {
        self.all().get(position).is_some_and(|token| !token.spaced && token.is(text))
    }

    pub fn len(&self) -> usize {
        self.range.len()
    }

    pub fn is_empty(&self) -> bool {
        self.range.is_empty()
    }

    /// The text of one token, or nothing past the end.
    pub fn text(&self, position: usize) -> &str {
        self.all().get(position).map_or("", Token::text)
    }

    pub fn name(&self, position: usize) -> Option<&str> {
        self.all().get(position)?.name()
    }

    pub fn is_spelled_as(&self, other: &Tokens) -> bool {
        self.all().iter().map(Token::text).eq(other.all().iter().map(Token::text))
    }

    /// Whether `name` occurs anywhere.
    pub fn mentions(&self, name: &str) -> bool {
        self.all().iter().any(|token| token.is(name))
    }

    /// Whether an `#if` that cannot be decided is among them.
    pub fn has_undecided(&self) -> bool {
        self.all().iter().any(Token::is_undecided)
    }

    /// Whether such an `#if` stands in this list, whose length is then not known.
    pub fn has_undecided_items(&self) -> bool {
        self.top_level(0).map(|at| &self.all()[at]).any(|it| it.is_undecided() && !it.from_macro)
    }

    pub fn possible(&self) -> &Possible {
        &self.stream.possible
    }

    /// The position after this token, or after the whole bracket that it opens.
    pub fn after(&self, position: usize) -> usize {
        if position >= self.len() {
            return self.len();
        }
        (self.stream.after[self.range.start + position] - self.range.start).min(self.len())
    }

    /// The positions from `start` on that are outside all brackets.
    pub fn top_level(&self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), |&position| Some(self.after(position)))
            .take_while(|&position| position < self.len())
    }

    pub fn find(&self, start: usize, texts: &[&str]) -> Option<usize> {
        self.top_level(start).find(|&position| texts.contains(&self.text(position)))
    }

    pub fn slice(&self, range: Range<usize>) -> Tokens {
        let end = range.end.min(self.len());
        Tokens {
            stream: self.stream.clone(),
            range: self.range.start + range.start.min(end)..self.range.start + end,
        }
    }

    pub fn from(&self, start: usize) -> Tokens {
        self.slice(start..self.len())
    }

    /// What is between the bracket at `position` and its partner.
    pub fn inside(&self, position: usize) -> Tokens {
        self.slice(position + 1..self.after(position).saturating_sub(1))
    }

    /// The position after the `>` that closes the `<` at `position`.
    pub fn after_angles(&self, position: usize) -> Option<usize> {
        let mut depth = 0;
        let end = self.top_level(position).find(|&at| {
            depth += self.angle_step(at);
            depth <= 0 || depth > MAX_NESTING as i32 || self.text(at) == ";"
        })?;
        (depth == 0).then_some(end + 1)
    }

    /// Only a name takes template arguments, and `<<` is a shift.
    pub fn angle_step(&self, position: usize) -> i32 {
        match self.text(position) {
            "<" if self.is_joined(position + 1, "<") => 0,
            "<" => (position == 0 || self.name(position - 1).is_some()).into(),
            ">" if self.is_joined(position + 1, "=") && self.all()[position].spaced => 0,
            ">" => -1,
            _ => 0,
        }
    }

    /// The items of a comma-separated list. Commas in template arguments do not separate.
    pub fn split_list(&self) -> Vec<Tokens> {
        let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
        for position in self.top_level(0) {
            depth = (depth + self.angle_step(position)).max(0);
            if depth == 0 && self.text(position) == "," {
                items.push(self.slice(start..position));
                start = position + 1;
            }
        }
        items.extend((start < self.len()).then(|| self.from(start)));
        items
    }

    /// For an empty run, the place where its tokens are missing.
    pub fn span(&self) -> Span {
        self.span_of(0..self.len())
    }

    pub fn span_of(&self, range: Range<usize>) -> Span {
        match self.all().get(range.clone()) {
            Some(all @ [first, ..]) => first.span.to(&all[all.len() - 1].span),
            Some([]) => self.slice(range).end_span(),
            None => self.slice(range).span(),
        }
    }

    /// The empty span just after the last token.
    pub fn end_span(&self) -> Span {
        let last = self.stream.tokens[..self.range.end]
            .last()
            .map_or(&self.stream.whole, |token| &token.span);
        last.at(last.range().end..last.range().end)
    }
}

fn closer_of(opener: &Token) -> &'static str {
    match opener.text() {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}

fn unclosed(opener: &Token) -> Diagnostic {
    Diagnostic::new(format!("this `{}` is never closed", opener.text()))
        .at(&opener.span)
        .help(format!("add the `{}`; the end of the text may be cut off", closer_of(opener)))
}

pub(super) fn too_deep(span: &Span) -> Diagnostic {
    Diagnostic::new(format!("the input nests more than {MAX_NESTING} deep"))
        .at(span)
        .help("give the inner parts names of their own")
}

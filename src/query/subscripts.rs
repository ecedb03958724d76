//! From `s[I][J]:BYTES for v in A..B` to the subscripts of every thread.

use std::ops::Range;

use super::{AccessRequest, Input};
use crate::analysis::subscripts::Subscripts;
use crate::hardware::WARP_LANES;
use crate::read::Thread;
use crate::source::{Diagnostic, ErrorKind, Result, Source, Span};

/// The most turns, of all threads together, that one access may have.
const MAX_TURNS: i64 = 1 << 18;
const WIDTHS: [i64; 6] = [1, 2, 4, 8, 16, 32];
const FORM: &str = "write it as s[ROW][COLUMN], then :BYTES if it is a vector, then `for j in 0..4` \
                    for each loop";

/// The parts of an index expression.
pub(super) struct Written {
    pub array: Span,
    subscripts: Vec<Span>,
    /// All that follows the last bracket.
    rest: Span,
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn part(span: &Span, range: Range<usize>) -> Span {
    let (text, base) = (&span.text()[range.clone()], span.range().start + range.start);
    let start = base + text.len() - text.trim_start().len();
    span.at(start..start + text.trim().len())
}

fn after(span: &Span, count: usize) -> Span {
    part(span, count..span.text().len())
}

fn malformed(what: &str, span: &Span) -> Diagnostic {
    Diagnostic::new(what).at(span).of_kind(ErrorKind::Syntax).help(FORM)
}

/// `text` with spaces for its comments, and with no `;` at its end.
pub(super) fn without_comments(flag: &str, text: &str) -> Span {
    let mut bare = text.to_owned();
    while let Some(start) = ["//", "/*"].iter().filter_map(|opener| bare.find(opener)).min() {
        let rest = &bare[start + 2..];
        let length = if bare[start..].starts_with("//") {
            rest.find('\n')
        } else {
            rest.find("*/").map(|at| at + 2)
        };
        let end = length.map_or(bare.len(), |length| start + 2 + length);
        bare.replace_range(start..end, &" ".repeat(end - start));
    }
    Span::whole(Source::new(flag, bare.trim().trim_end_matches(';').trim_end()))
}

/// For an element behind a cast or a `&`, as a kernel writes a vector.
pub(super) fn behind_address(whole: &Span) -> Option<Diagnostic> {
    let mut starts = whole.text().match_indices('&').map(|(at, _)| after(whole, at + 1));
    let is_cast = whole.text().starts_with(['*', '&', '(']) || whole.text().contains("_cast<");
    let written = starts.find_map(|it| Written::of(&it)?.ok()).filter(|_| is_cast)?;
    let subscripts: String =
        written.subscripts.iter().map(|it| format!("[{}]", it.excerpt())).collect();
    let help = format!(
        "give the first element and the vector's bytes, as in {}{subscripts}:16",
        written.array.text()
    );
    Some(
        Diagnostic::new("an access takes no cast and no address")
            .at(whole)
            .of_kind(ErrorKind::Syntax)
            .help(help),
    )
}

impl Written {
    /// Nothing unless the text starts with a name and `[`.
    pub fn of(whole: &Span) -> Option<Result<Written>> {
        let open = whole.text().find('[')?;
        let array = part(whole, 0..open);
        let is_name = array.text().replace("->", ".").chars().all(|c| is_word(c) || c == '.');
        (is_name && array.text().starts_with(|c: char| is_word(c) && !c.is_ascii_digit()))
            .then(|| Written::with_subscripts(array, after(whole, open)))
    }

    fn with_subscripts(array: Span, mut rest: Span) -> Result<Written> {
        let mut subscripts = Vec::new();
        while rest.text().starts_with('[') {
            let mut depth = 0;
            let closes = |c: char| {
                depth += i32::from(c == '[') - i32::from(c == ']');
                depth == 0
            };
            let close = rest
                .text()
                .find(closes)
                .ok_or_else(|| malformed("this `[` is not closed", &rest))?;
            subscripts.push(part(&rest, 1..close));
            rest = after(&rest, close + 1);
        }
        Ok(Written { array, subscripts, rest })
    }

    /// Whether a width or a loop follows, so that it can be nothing else.
    pub fn is_unmistakable(&self) -> bool {
        let width = self.rest.text().strip_prefix(':');
        width.is_some_and(|it| it.trim_start().starts_with(|c: char| c.is_ascii_digit()))
            || self.rest.text().starts_with("for ")
    }

    /// The width, and the text of each loop.
    fn tail(&self) -> Result<(Option<i64>, Vec<Span>)> {
        let text = self.rest.text();
        let is_alone = |&(at, word): &(usize, &str)| {
            !text[..at].ends_with(is_word)
                && text[at + word.len()..].starts_with(char::is_whitespace)
        };
        let mut starts: Vec<usize> =
            text.match_indices("for").filter(is_alone).map(|it| it.0).collect();
        starts.push(text.len());
        let width = part(&self.rest, 0..starts[0]);
        let bytes = match width.text().strip_prefix(':').map(|bytes| bytes.trim().parse()) {
            None if width.text().is_empty() => None,
            None if width.text().starts_with('.') => {
                return Err(Diagnostic::new("an access takes no member of an element")
                    .at(&width)
                    .help("give the members a subscript of their own: 'float s[32][4]' for 'float4 s[32]'"));
            }
            None => {
                return Err(malformed(
                    &format!("`{}` cannot follow the subscripts", width.excerpt()),
                    &width,
                ));
            }
            Some(Ok(bytes)) if WIDTHS.contains(&bytes) => Some(bytes),
            Some(_) => {
                return Err(malformed(
                    "a vector has 1, 2, 4, 8 or 16 bytes, or 32 in global memory",
                    &width,
                ));
            }
        };
        let loops = starts.windows(2).map(|pair| part(&self.rest, pair[0] + "for".len()..pair[1]));
        Ok((bytes, loops.collect()))
    }
}

impl Input {
    pub(super) fn subscripts(
        &mut self,
        written: &Written,
        request: &AccessRequest,
    ) -> Result<Subscripts> {
        let (width_bytes, loops) = written.tail()?;
        let mut all = Subscripts {
            block: request.block.map_or([WARP_LANES as i64, 1, 1], |block| block.map(i64::from)),
            loops: Vec::new(),
            rank: written.subscripts.len(),
            values: Vec::new(),
            width_bytes,
            is_predicated: request.is_predicated,
        };
        self.session.check_block(all.block)?;
        for text in &loops {
            let bounds = self.loop_of(text, &all);
            self.session.become_thread(None);
            let (name, values) = bounds?;
            if (values.end - values.start).saturating_mul(all.threads() * all.rounds()) > MAX_TURNS
            {
                let message =
                    format!("the threads take more than the {MAX_TURNS} turns that are analysed");
                return Err(Diagnostic::new(message)
                    .at(text)
                    .help("give fewer rounds: later ones usually repeat the first"));
            }
            all.loops.push((name, values));
        }
        let values = self.values_of(written, &all);
        self.session.become_thread(None);
        Ok(Subscripts { values: values?, ..all })
    }

    /// `text` is `v in A..B`.
    fn loop_of(&mut self, text: &Span, all: &Subscripts) -> Result<(String, Range<i64>)> {
        let outer = &all.loops;
        let name = part(text, 0..text.text().find(|c| !is_word(c)).unwrap_or(text.text().len()));
        let rest = after(text, name.text().len());
        let range = rest.text().strip_prefix("in").filter(|it| !it.starts_with(is_word));
        let dots = range
            .and_then(|_| rest.text().find(".."))
            .filter(|_| name.text().starts_with(|c: char| !c.is_ascii_digit()));
        let dots = dots.filter(|&at| !rest.text()[at + 2..].starts_with(['=', '.']));
        let dots =
            dots.ok_or_else(|| malformed("a loop is `for v in A..B`, where B is left out", text))?;
        if outer.iter().any(|(other, _)| other == name.text()) {
            return Err(Diagnostic::new(format!("two loops are over `{}`", name.text())).at(&name));
        }
        let mut bound = |span: Span| {
            let words: Vec<_> = span.text().split(|c| !is_word(c)).collect();
            if let Some((other, _)) =
                outer.iter().find(|(other, _)| words.contains(&other.as_str()))
            {
                let error = Diagnostic::new(format!("a loop's bounds cannot depend on `{other}`"));
                return Err(error
                    .at(&span)
                    .help("give each of its values as an access of its own"));
            }
            self.session.become_thread(None);
            let formula = self.session.formula(&span, &[])?;
            let mut of_thread = |number| {
                self.session.become_thread(Some(Thread { number, block: all.block }));
                self.session.integer(&formula, &[])
            };
            let value = of_thread(0)?;
            for number in 1..all.threads() {
                if of_thread(number)? != value {
                    return Err(Diagnostic::new("a loop's bounds cannot depend on the thread")
                        .at(&span)
                        .help("count its rounds from 0, as in s[tid + 32 * j] for j in 0..4"));
                }
            }
            let narrow = i32::try_from(value).map(i64::from);
            narrow.map_err(|_| {
                Diagnostic::new(format!("{value} does not fit a loop's `int`")).at(&span)
            })
        };
        let values = bound(part(&rest, "in".len()..dots))?..bound(after(&rest, dots + 2))?;
        if values.is_empty() {
            let message = format!("{}..{} has no rounds", values.start, values.end);
            return Err(Diagnostic::new(message).at(text).help("the upper bound is left out"));
        }
        Ok((name.text().to_owned(), values))
    }

    fn values_of(&mut self, written: &Written, all: &Subscripts) -> Result<Vec<i128>> {
        let loops: Vec<_> = all.loops.iter().map(|(name, _)| name.as_str()).collect();
        let formulas = written.subscripts.iter().map(|text| self.session.formula(text, &loops));
        let formulas = formulas.collect::<Result<Vec<_>>>()?;
        let rounds: Vec<_> = (0..all.rounds()).map(|round| all.variables(round)).collect();
        let mut values = vec![0; all.rank * rounds.len() * all.threads() as usize];
        for number in 0..all.threads() {
            self.session.become_thread(Some(Thread { number, block: all.block }));
            for (round, variables) in (0..).zip(&rounds) {
                let first = all.rank * (number + all.threads() * round) as usize;
                for (value, formula) in values[first..].iter_mut().zip(&formulas) {
                    let noted = |error: Diagnostic| {
                        match error.kind() {
                        ErrorKind::UnknownName => error.note("an index knows threadIdx, blockDim, tid, lane, warp, its loops and the files' names"),
                        _ => error.note(format!("this is in {}", all.who(number, round))),
                    }
                    };
                    *value = self.session.integer(formula, variables).map_err(noted)?;
                }
            }
        }
        Ok(values)
    }
}

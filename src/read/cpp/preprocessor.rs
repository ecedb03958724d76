//! `#if`, `#define` and `#include`.
//!
//! A condition that depends on a header which was not read cannot be decided. Each arm that may be
//! taken is then read, and their text becomes one token, which no statement accepts.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Dialect;
use super::condition::Missing;
use super::headers::{header_name, is_library, users_header};
use super::lexer::{MAX_TOKENS, Possible, Token, TokenKind, lex};
use super::macros::{Definitions, Expansion, Macro};
use super::parser::parse;
use super::scan::is_macro_name;
use super::tokens::{Style, Tokens, too_deep};
use crate::library::{Ints, MAX_NESTING};
use crate::read::paste::is_word_char;
use crate::read::settings::Host;
use crate::source::{Diagnostic, Result, Source, Span};

#[derive(Clone, Debug, Default)]
pub(super) struct Preprocessor {
    pub definitions: Definitions,
    pushed: HashMap<String, Vec<Option<Rc<Macro>>>>,
    /// Each `#if` that left code out, and that code.
    left_out: Vec<(Span, Span)>,
    /// The files that say `#pragma once`.
    once: HashSet<PathBuf>,
    /// The names of the sources so far, which stand in for headers that are not found.
    loaded: Vec<String>,
    pub missing: Missing,
    pub possible: Possible,
    pub has_pragma_pack: bool,
}

/// One source, with all that it includes.
struct Pass<'a> {
    host: Option<&'a dyn Host>,
    output: Vec<Token>,
    work: usize,
    depth: usize,
    /// How many braces are open after this many tokens of the output.
    braces: (usize, isize),
    /// The outermost open condition that could not be decided.
    doubt: Option<Span>,
    /// The files that are read only once under it: those with `#pragma once`, and those that start
    /// with a condition, as a guard does. Afterwards they may not have been read.
    doubted_once: Vec<PathBuf>,
    /// The undecided groups that have left a brace open, each with its place in the output.
    unclosed: Vec<(usize, Span)>,
}

/// An open `#if`.
struct Group {
    opened_at: Span,
    is_active: bool,
    /// Whether no later arm can be taken.
    is_settled: bool,
    undecided: Option<Undecided>,
}

/// The arms of a group, from the first whose condition could not be decided.
struct Undecided {
    condition: Span,
    /// Where their text starts in the output.
    start: usize,
    /// Whether each so far ends where a statement does.
    is_whole: bool,
    is_outermost: bool,
}

impl Undecided {
    fn end_arm(&mut self, output: &[Token]) {
        let ends_statement = |token: &Token| match token.kind {
            TokenKind::Undecided { is_whole, .. } => is_whole,
            _ => matches!(token.text(), ";" | "{" | "}" | ":"),
        };
        let text = &output[self.start..];
        self.is_whole &= match text.rsplit(ends_statement).next().unwrap_or_default() {
            [] => true,
            // The call of a macro that is not defined needs no semicolon.
            [name, open, .., close] => is_macro_name(name.text()) && open.is("(") && close.is(")"),
            _ => false,
        };
    }
}

/// The error for code that needs the group at `span`.
pub(super) fn undecided(span: &Span) -> Diagnostic {
    let condition = span.at(span.range().start
        ..span.range().start + span.text().find('\n').unwrap_or(span.text().len()));
    let message =
        format!("cute-viz cannot decide `{}`, at {}", condition.excerpt(), condition.place());
    Diagnostic::new(message)
        .at(&condition)
        .note("a header that was not read, or the compiler, may define its macros")
        .help("find the header with -I DIR, define the macro with -D NAME=VALUE, or use --compiler")
}

impl Preprocessor {
    pub fn give(&mut self, name: &str, value: &str) {
        let value = Span::whole(Source::new(format!("<-D {name}>"), value));
        // A list is no value, and can only be meant as text.
        let given = match as_list(&value) {
            Some(body) => Macro::Defined { parameters: None, body },
            None => Macro::Given(value),
        };
        self.definitions.insert(name.to_owned(), Rc::new(given));
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.definitions.get(name).is_some_and(|found| !matches!(**found, Macro::Removed))
    }

    /// For a macro that takes arguments.
    pub fn parameter_count(&self, name: &str) -> Option<usize> {
        match &**self.definitions.get(name)? {
            Macro::Defined { parameters, .. } => parameters.as_ref().map(Vec::len),
            _ => None,
        }
    }

    /// The value that `-D` gave to `name`.
    pub fn given(&self, name: &str) -> Option<&Span> {
        match &**self.definitions.get(name)? {
            Macro::Given(value) => Some(value),
            _ => None,
        }
    }

    /// A `#if` that left out code in which `name` occurs.
    pub fn hiding(&self, name: &str) -> Option<&Span> {
        let mentions =
            |code: &Span| code.text().split(|c| !is_word_char(c)).any(|word| word == name);
        self.left_out.iter().find(|(_, code)| mentions(code)).map(|(condition, _)| condition)
    }

    pub fn run(
        &mut self,
        tokens: &[Token],
        whole: &Span,
        host: Option<&dyn Host>,
    ) -> Result<Vec<Token>> {
        // Headers add to it, and room that is not used costs less than moving it.
        let output = Vec::with_capacity((4 * tokens.len()).min(MAX_TOKENS));
        let mut pass = Pass {
            host,
            output,
            work: 0,
            depth: 0,
            braces: (0, 0),
            doubt: None,
            doubted_once: Vec::new(),
            unclosed: Vec::new(),
        };
        if !self.once.contains(&pass.identity(&whole.source.name)) {
            self.file(tokens, &mut pass)?;
        }
        self.loaded.push(whole.source.name.clone());
        Ok(pass.output)
    }

    fn file(&mut self, mut rest: &[Token], pass: &mut Pass) -> Result<()> {
        let mut groups: Vec<Group> = Vec::new();
        while let Some(first) = rest.first() {
            let is_directive = first.kind == TokenKind::Directive;
            let ends = |token: &Token| {
                if is_directive { token.starts_line } else { token.kind == TokenKind::Directive }
            };
            let run;
            (run, rest) =
                rest.split_at(rest[1..].iter().position(ends).map_or(rest.len(), |end| end + 1));
            if is_directive {
                self.obey(run, rest, &mut groups, pass)?;
            } else if let Some(inactive) = groups.iter().find(|group| !group.is_active) {
                self.left_out
                    .push((inactive.opened_at.clone(), first.span.to(&run[run.len() - 1].span)));
            } else {
                Expansion::new(&self.definitions, Some(&mut self.possible), &mut pass.work)
                    .expand(run, &mut pass.output)?;
            }
        }
        match groups.last() {
            Some(open) => Err(Diagnostic::new("this `#if` has no `#endif`").at(&open.opened_at)),
            None => Ok(()),
        }
    }

    fn obey(
        &mut self,
        line: &[Token],
        rest: &[Token],
        groups: &mut Vec<Group>,
        pass: &mut Pass,
    ) -> Result<()> {
        let [hash, word, operands @ ..] = line else { return Ok(()) };
        let span = hash.span.to(&line[line.len() - 1].span);
        let is_active = groups.last().is_none_or(|group| group.is_active);
        let name = operands.first().map_or("", Token::text);
        let unopened =
            || Diagnostic::new(format!("this `#{}` has no `#if`", word.text())).at(&span);
        if matches!(word.text(), "if" | "ifdef" | "ifndef") {
            if groups.len() == MAX_NESTING {
                return Err(too_deep(&span));
            }
            groups.push(Group {
                opened_at: span.clone(),
                is_active: false,
                is_settled: !is_active,
                undecided: None,
            });
        }
        match word.text() {
            "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" | "else" => {
                let group = groups.last_mut().ok_or_else(unopened)?;
                let holds = match word.text() {
                    _ if group.is_settled => Some(false),
                    "else" => Some(true),
                    "ifdef" | "elifdef" => self.is_surely_defined(name),
                    "ifndef" | "elifndef" => match self.is_surely_defined(name) {
                        // Whichever `#include` is the first, what follows them all has the text.
                        None if is_guard(name, rest) => {
                            Some(pass.doubt.is_none() || !self.is_defined(name))
                        }
                        known => known.map(|is_defined| !is_defined),
                    },
                    _ => self.holds(operands, &span, &mut pass.work)?,
                };
                group.is_active = holds != Some(false);
                group.is_settled |= holds == Some(true);
                if let Some(undecided) = &mut group.undecided {
                    undecided.end_arm(&pass.output);
                } else if holds.is_none() {
                    let (start, is_outermost) = (pass.output.len(), pass.doubt.is_none());
                    if is_outermost {
                        pass.doubt = Some(span.clone());
                        pass.doubted_once.push(pass.identity(&span.source.name));
                    }
                    group.undecided =
                        Some(Undecided { condition: span, start, is_whole: true, is_outermost });
                }
            }
            "endif" => {
                if let Some(undecided) = groups.pop().ok_or_else(unopened)?.undecided {
                    self.close(undecided, &span, pass)?;
                }
            }
            _ if !is_active => {}
            "define" if !operands.is_empty() => self.define(name, Macro::of(&operands[1..]), pass),
            "undef" => self.define(name, Macro::Removed, pass),
            "include" | "include_next" => self.include(&span, pass)?,
            "pragma" => self.pragma(name, operands.get(2), &span, pass),
            _ => {}
        }
        Ok(())
    }

    /// Puts one token in place of the arms' text, if they have any.
    fn close(&mut self, mut arms: Undecided, endif: &Span, pass: &mut Pass) -> Result<()> {
        arms.end_arm(&pass.output);
        pass.unclosed.retain(|it| it.0 < arms.start);
        let open = open_braces(&pass.output[arms.start..]);
        if open > 0 {
            pass.unclosed.push((arms.start, arms.condition.clone()));
        } else if let Some((start, condition)) = pass.unclosed.pop_if(|_| open < 0) {
            // What lies between the two groups may be inside their braces, or not.
            pass.output.extend_from_within(start + 1..arms.start);
            (arms.start, arms.condition, pass.braces) = (start, condition, (0, 0));
        }
        let (text, span) = (pass.output.split_off(arms.start), arms.condition.to(endif));
        if !text.is_empty() {
            pass.output.push(self.possible.add(&text, arms.is_whole, span, &mut pass.work)?);
        }
        if arms.is_outermost {
            pass.doubt = None;
            pass.doubted_once.clear();
        }
        Ok(())
    }

    /// Under a condition that is not decided, the name may also mean what it did.
    fn define(&mut self, name: &str, new: Macro, pass: &Pass) {
        let mut new = Rc::new(new);
        if let Some(condition) = pass.doubt.clone() {
            let meanings = self.definitions.remove(name).into_iter().chain([new]).collect();
            new = Rc::new(Macro::Undecided(condition, meanings));
        }
        self.definitions.insert(name.to_owned(), new);
    }

    fn pragma(&mut self, word: &str, argument: Option<&Token>, span: &Span, pass: &mut Pass) {
        let (name, is_doubted) = (unquoted(argument), pass.doubt.is_some());
        match word {
            "once" if is_doubted => pass.doubted_once.push(pass.identity(&span.source.name)),
            "push_macro" | "pop_macro" if is_doubted => self.define(&name, Macro::Removed, pass),
            "once" => drop(self.once.insert(pass.identity(&span.source.name))),
            "pack" => self.has_pragma_pack = true,
            "push_macro" => {
                let saved = self.definitions.get(&name).cloned();
                self.pushed.entry(name).or_default().push(saved);
            }
            "pop_macro" => match self.pushed.get_mut(&name).and_then(Vec::pop) {
                Some(Some(saved)) => drop(self.definitions.insert(name, saved)),
                Some(None) => drop(self.definitions.remove(&name)),
                None => {}
            },
            _ => {}
        }
    }

    fn include(&mut self, line: &Span, pass: &mut Pass) -> Result<()> {
        let (name, is_quoted) = header_name(line).unwrap_or_default();
        let beside = Path::new(&line.source.name).parent().filter(|_| is_quoted);
        let found = pass.host.and_then(|host| Some((host, users_header(host, name, beside)?)));
        let Some((host, path)) = found else {
            if is_library(name) {
                self.missing.has_library = true;
            } else if name.is_empty()
                || !self.loaded.iter().any(|loaded| Path::new(loaded).ends_with(name))
            {
                self.missing.own.get_or_insert_with(|| line.clone());
                // There it is a part of the enumeration, the struct or the function.
                if pass.doubt.is_some() || pass.is_in_braces() {
                    pass.output.push(self.possible.add(&[], true, line.clone(), &mut pass.work)?);
                }
            }
            return Ok(());
        };
        let identity = host.identity(&path);
        if self.once.contains(&identity) || pass.doubted_once.contains(&identity) {
            return Ok(());
        }
        if pass.depth == MAX_NESTING {
            return Err(too_deep(line).note("a header includes itself, and has no `#pragma once`"));
        }
        let whole = Span::whole(host.read(&path).map_err(|error| error.at(line))?);
        let tokens = lex(&whole, Dialect::Cpp)?;
        // Headers that include one another twice over cost time, even if they leave no token.
        pass.work += 1 + (tokens.len() + whole.text().len() / 64) / 8;
        if pass.work > super::lexer::MAX_TOKENS {
            return Err(super::lexer::too_many_tokens(line));
        }
        let is_guarded = matches!(&tokens[..], [hash, word, ..] if hash.kind == TokenKind::Directive && word.text().starts_with("if"));
        pass.doubted_once.extend((is_guarded && pass.doubt.is_some()).then_some(identity));
        pass.depth += 1;
        self.file(&tokens, pass)?;
        pass.depth -= 1;
        Ok(())
    }
}

impl Pass<'_> {
    fn is_in_braces(&mut self) -> bool {
        let (counted, open) = self.braces;
        self.braces = (self.output.len(), open + open_braces(&self.output[counted..]));
        self.braces.1 > 0
    }

    fn identity(&self, name: &str) -> PathBuf {
        self.host.map_or_else(|| name.into(), |host| host.identity(Path::new(name)))
    }
}

fn open_braces(tokens: &[Token]) -> isize {
    tokens.iter().map(|token| isize::from(token.is("{")) - isize::from(token.is("}"))).sum()
}

fn unquoted(string: Option<&Token>) -> String {
    string.map_or("", |token| token.text().trim_matches('"')).to_owned()
}

/// The tokens of a text that is several C++ expressions, with commas between them.
fn as_list(text: &Span) -> Option<Vec<Token>> {
    let tokens = text.text().contains(',').then(|| lex(text, Dialect::Cpp).ok())??;
    let tokens =
        Tokens::new(tokens, Style { dialect: Dialect::Cpp, ints: Ints::Cpp }, 0, text).ok()?;
    let items = tokens.split_list();
    let is_list = items.len() > 1 && items.iter().all(|it| parse(it, &|_| false).is_ok());
    is_list.then(|| tokens.all().to_vec())
}

/// Whether `#ifndef name` is followed by a `#define name` that gives it no value, and has no other arm.
fn is_guard(name: &str, rest: &[Token]) -> bool {
    let has_no_value = rest.get(3).is_none_or(|next| next.starts_line);
    let mut words =
        rest.windows(2).filter(|it| it[0].kind == TokenKind::Directive).map(|it| it[1].text());
    let mut depth = 0;
    let ends_arm = |word: &&str| {
        depth += i32::from(word.starts_with("if")) - i32::from(*word == "endif");
        depth < 0 || (depth == 0 && word.starts_with("el"))
    };
    has_no_value
        && rest.iter().take(3).map(Token::text).eq(["#", "define", name])
        && words.find(ends_arm) == Some("endif")
}

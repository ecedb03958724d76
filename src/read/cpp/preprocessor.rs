//! `#if`, `#define` and `#include`.
//!
//! A condition that depends on a header which was not read cannot be decided. Its whole group
//! becomes one token, which no statement accepts.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Dialect;
use super::condition::Missing;
use super::lexer::{MAX_TOKENS, Token, TokenKind, lex};
use super::macros::{Definitions, Expansion, Macro};
use super::tokens::too_deep;
use crate::library::MAX_NESTING;
use crate::read::paste::is_word_char;
use crate::read::settings::Host;
use crate::source::{Diagnostic, Result, Source, Span};

/// The folders of CUTLASS and CUDA, which are built in, and of libraries that configure no kernel.
const LIBRARIES: &[&str] = &[
    "cute",
    "cutlass",
    "cuda",
    "cub",
    "thrust",
    "crt",
    "nv",
    "cooperative_groups",
    "ATen",
    "c10",
    "torch",
    "pybind11",
    "sys",
];

const SYSTEM_HEADERS: &[&str] = &[
    "assert",
    "ctype",
    "errno",
    "float",
    "inttypes",
    "limits",
    "math",
    "stdarg",
    "stdbool",
    "stddef",
    "stdint",
    "stdio",
    "stdlib",
    "string",
    "time",
    "unistd",
    "Python",
    "cooperative_groups",
    "mma",
    "vector_types",
    "driver_types",
    "device_launch_parameters",
];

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
}

/// An open `#if`.
struct Group {
    opened_at: Span,
    is_active: bool,
    /// Whether no later arm can be taken.
    is_settled: bool,
    /// The condition that could not be decided, and the macros that are defined or removed since.
    undecided: Option<(Span, Vec<String>)>,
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
        self.definitions.insert(name.to_owned(), Rc::new(Macro::Given(value)));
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
        let mut pass = Pass { host, output, work: 0, depth: 0, braces: (0, 0) };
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
                Expansion::new(&self.definitions, false, &mut pass.work)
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
        let doubted = groups.iter_mut().find_map(|group| group.undecided.as_mut());
        match (word.text(), doubted) {
            ("if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" | "else", _) => {
                let group = groups.last_mut().ok_or_else(unopened)?;
                let holds = match word.text() {
                    _ if group.is_settled => Some(false),
                    "else" => Some(true),
                    "ifndef" if is_guard(name, rest) => Some(!self.is_defined(name)),
                    "ifdef" | "elifdef" => self.is_surely_defined(name),
                    "ifndef" | "elifndef" => {
                        self.is_surely_defined(name).map(|is_defined| !is_defined)
                    }
                    _ => self.holds(operands, &span, &mut pass.work)?,
                };
                group.is_active = holds == Some(true);
                group.is_settled |= holds != Some(false);
                if holds.is_none() {
                    group.undecided = Some((span, Vec::new()));
                }
            }
            ("endif", _) => {
                if let Some((start, macros)) = groups.pop().ok_or_else(unopened)?.undecided {
                    let whole = start.to(&span);
                    for name in macros {
                        self.definitions.insert(name, Rc::new(Macro::Undecided(whole.clone())));
                    }
                    pass.output.push(Token {
                        starts_line: true,
                        ..Token::new(TokenKind::Undecided, whole)
                    });
                }
            }
            ("define" | "undef", Some((_, macros))) => macros.push(name.to_owned()),
            ("pragma", Some((_, macros))) if matches!(name, "push_macro" | "pop_macro") => {
                macros.push(unquoted(operands.get(2)))
            }
            ("pragma", Some(_)) if name == "pack" => self.has_pragma_pack = true,
            ("include", Some(_))
                if header_name(&span).is_none_or(|(name, _)| !is_library(name)) =>
            {
                self.missing.own.get_or_insert(span);
            }
            _ if !is_active => {}
            ("define", _) if !operands.is_empty() => {
                self.definitions.insert(name.to_owned(), Rc::new(Macro::of(&operands[1..])));
            }
            ("undef", _) => drop(self.definitions.insert(name.to_owned(), Rc::new(Macro::Removed))),
            ("include" | "include_next", _) => self.include(&span, pass)?,
            ("pragma", _) => self.pragma(name, operands.get(2), &span, pass),
            _ => {}
        }
        Ok(())
    }

    fn pragma(&mut self, word: &str, argument: Option<&Token>, span: &Span, pass: &Pass) {
        let name = unquoted(argument);
        match word {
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
        let found = pass
            .host
            .filter(|_| !is_library(name))
            .and_then(|host| Some((host, host.find_header(name, beside)?)));
        let Some((host, path)) = found else {
            let is_standard = !name.is_empty() && (!name.contains('.') || is_system_header(name));
            if is_library(name) || is_standard {
                self.missing.has_library = true;
            } else if name.is_empty()
                || !self.loaded.iter().any(|loaded| Path::new(loaded).ends_with(name))
            {
                self.missing.own.get_or_insert_with(|| line.clone());
                // There it is a part of the enumeration, the struct or the function.
                if pass.is_in_braces() {
                    let token = Token::new(TokenKind::Undecided, line.clone());
                    pass.output.push(Token { starts_line: true, ..token });
                }
            }
            return Ok(());
        };
        if self.once.contains(&host.identity(&path)) {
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
        pass.depth += 1;
        self.file(&tokens, pass)?;
        pass.depth -= 1;
        Ok(())
    }
}

impl Pass<'_> {
    fn is_in_braces(&mut self) -> bool {
        let (counted, open) = self.braces;
        let step = |token: &Token| isize::from(token.is("{")) - isize::from(token.is("}"));
        self.braces =
            (self.output.len(), open + self.output[counted..].iter().map(step).sum::<isize>());
        self.braces.1 > 0
    }

    fn identity(&self, name: &str) -> PathBuf {
        self.host.map_or_else(|| name.into(), |host| host.identity(Path::new(name)))
    }
}

fn unquoted(string: Option<&Token>) -> String {
    string.map_or("", |token| token.text().trim_matches('"')).to_owned()
}

/// Whether `#ifndef name` is followed by a `#define name` that gives it no value.
fn is_guard(name: &str, rest: &[Token]) -> bool {
    let has_no_value = rest.get(3).is_none_or(|next| next.starts_line);
    has_no_value && rest.iter().take(3).map(Token::text).eq(["#", "define", name])
}

/// The header that a line includes, and whether it is in quotes.
fn header_name(line: &Span) -> Option<(&str, bool)> {
    let (_, rest) = line.text().split_once(['"', '<'])?;
    rest.strip_suffix('"')
        .map(|name| (name, true))
        .or(rest.strip_suffix('>').map(|name| (name, false)))
}

fn is_library(name: &str) -> bool {
    name.split_once('/').is_some_and(|(folder, _)| LIBRARIES.contains(&folder)) || is_cudas(name)
}

fn is_cudas(name: &str) -> bool {
    let parts =
        ["runtime", "runtime_api", "fp16", "bf16", "fp8", "fp6", "fp4", "pipeline", "profiler_api"];
    let stem = name.strip_suffix(".h").unwrap_or_default();
    stem == "cuda" || stem.strip_prefix("cuda_").is_some_and(|part| parts.contains(&part))
}

fn is_system_header(name: &str) -> bool {
    let stem = name.strip_suffix(".h").unwrap_or_default();
    SYSTEM_HEADERS.contains(&stem)
        || ["cublas", "curand", "cudnn"].iter().any(|it| stem.starts_with(it))
}

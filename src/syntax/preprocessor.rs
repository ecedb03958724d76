//! `#if` and `#define`. Includes are not followed, and `#` and `##` in macros are not supported.

use std::collections::HashMap;
use std::rc::Rc;

use super::lexer::{MAX_TOKENS, Token, TokenKind, lex, too_many_tokens};
use super::tokens::too_deep;
use super::{Condition, Dialect, MAX_NESTING, Tokens};
use crate::source::{Diagnostic, Result, Source, Span};

#[derive(Debug)]
struct Macro {
    parameters: Option<Vec<String>>,
    body: Vec<Token>,
    /// A `-D` name is replaced in conditions only. Elsewhere it stands in for a missing name, so
    /// that it can also give a value to a parameter without destroying its declaration.
    from_command_line: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Macros {
    definitions: HashMap<String, Rc<Macro>>,
    /// Each `#if` that left code out, and that code.
    left_out: Vec<(Span, Span)>,
}

/// An open `#if`.
struct Branch {
    opened_at: Span,
    active: bool,
    /// Whether no later arm can be taken.
    settled: bool,
}

impl Macros {
    pub fn define(&mut self, name: &str, value: &str) -> Result<()> {
        let body = lex(&Span::whole(Source::new(format!("<-D {name}>"), value)), Dialect::Cpp)?;
        self.definitions.insert(
            name.to_owned(),
            Rc::new(Macro { parameters: None, body, from_command_line: true }),
        );
        Ok(())
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.definitions.contains_key(name)
    }

    /// The value that `-D` gave to `name`.
    pub fn given_value(&self, name: &str) -> Option<Result<Tokens>> {
        let given = self.definitions.get(name).filter(|given| given.from_command_line)?;
        Some(Tokens::new(given.body.clone(), Dialect::Notation, &given.body.first()?.span))
    }

    /// A `#if` that left out code in which `name` occurs.
    pub fn hiding(&self, name: &str) -> Option<&Span> {
        let mentions = |code: &Span| {
            code.text().split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
        };
        self.left_out.iter().find(|(_, code)| mentions(code)).map(|(condition, _)| condition)
    }

    pub(super) fn preprocess(
        &mut self,
        tokens: Vec<Token>,
        dialect: Dialect,
        holds: Condition,
    ) -> Result<Vec<Token>> {
        if dialect == Dialect::Python {
            return Ok(tokens);
        }
        let mut expansion = Expansion::default();
        let mut branches: Vec<Branch> = Vec::new();
        let mut rest = &tokens[..];
        while let Some(first) = rest.first() {
            let is_directive = first.kind == TokenKind::Directive;
            let ends = |token: &Token| {
                if is_directive { token.starts_line } else { token.kind == TokenKind::Directive }
            };
            let run;
            (run, rest) =
                rest.split_at(rest[1..].iter().position(ends).map_or(rest.len(), |end| end + 1));
            if is_directive {
                self.obey(run, &mut branches, holds, &mut expansion.work)?;
            } else if let Some(inactive) = branches.iter().find(|branch| !branch.active) {
                self.left_out
                    .push((inactive.opened_at.clone(), first.span.to(&run[run.len() - 1].span)));
            } else {
                expansion.expand(self, run)?;
            }
        }
        match branches.last() {
            Some(open) => Err(Diagnostic::new("this `#if` has no `#endif`").at(&open.opened_at)),
            None => Ok(expansion.output),
        }
    }

    fn obey(
        &mut self,
        line: &[Token],
        branches: &mut Vec<Branch>,
        holds: Condition,
        work: &mut usize,
    ) -> Result<()> {
        let [hash, word, operands @ ..] = line else { return Ok(()) };
        let span = hash.span.to(&line[line.len() - 1].span);
        let active = branches.last().is_none_or(|branch| branch.active);
        let name = operands.first().map_or("", Token::text);
        let unopened =
            || Diagnostic::new(format!("this `#{}` has no `#if`", word.text())).at(&span);
        if matches!(word.text(), "if" | "ifdef" | "ifndef") {
            if branches.len() == MAX_NESTING {
                return Err(too_deep(&span));
            }
            branches.push(Branch { opened_at: span.clone(), active: false, settled: !active });
        }
        match word.text() {
            "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" | "else" => {
                let branch = branches.last_mut().ok_or_else(unopened)?;
                branch.active = !branch.settled
                    && match word.text() {
                        "ifdef" | "elifdef" => self.is_defined(name),
                        "ifndef" | "elifndef" => !self.is_defined(name),
                        "else" => true,
                        _ => holds(&Tokens::new(
                            self.condition(operands, work)?,
                            Dialect::Cpp,
                            &span,
                        )?)?,
                    };
                branch.settled |= branch.active;
            }
            "endif" => drop(branches.pop().ok_or_else(unopened)?),
            "define" if active && !operands.is_empty() => {
                drop(self.definitions.insert(name.to_owned(), Rc::new(definition(&operands[1..]))))
            }
            "undef" if active => drop(self.definitions.remove(name)),
            _ => {}
        }
        Ok(())
    }

    /// Resolves `defined`, expands macros, and makes every other name or call 0, as C++ does.
    fn condition(&self, mut tokens: &[Token], work: &mut usize) -> Result<Vec<Token>> {
        let number = |token: &Token, value: bool| Token {
            kind: TokenKind::Int(value.into()),
            ..token.clone()
        };
        let mut resolved = Vec::new();
        while let Some((first, rest)) = tokens.split_first() {
            let (token, rest) = match rest {
                [open, name, _close, rest @ ..] if first.is("defined") && open.is("(") => {
                    (number(first, self.is_defined(name.text())), rest)
                }
                [name, rest @ ..] if first.is("defined") => {
                    (number(first, self.is_defined(name.text())), rest)
                }
                _ => (first.clone(), rest),
            };
            resolved.push(token);
            tokens = rest;
        }
        let mut expansion = Expansion { in_condition: true, work: *work, ..Expansion::default() };
        expansion.expand(self, &resolved)?;
        *work = expansion.work;
        let (mut numbers, mut rest) = (Vec::new(), &expansion.output[..]);
        while let Some((first, after)) = rest.split_first() {
            let is_name = first.name().is_some_and(|name| !matches!(name, "and" | "or" | "not"));
            numbers.push(if is_name { number(first, first.is("true")) } else { first.clone() });
            rest = call_arguments(after).filter(|_| is_name).map_or(after, |(_, rest)| rest);
        }
        Ok(numbers)
    }
}

fn definition(after_name: &[Token]) -> Macro {
    let call = call_arguments(after_name).filter(|_| !after_name[0].spaced);
    let body = call.as_ref().map_or(after_name, |(_, body)| body).to_vec();
    let name = |parameter: &&[Token]| Some(parameter.first()?.text().replace("...", "__VA_ARGS__"));
    Macro {
        parameters: call.map(|(parameters, _)| parameters.iter().filter_map(name).collect()),
        body,
        from_command_line: false,
    }
}

/// The arguments of the `(...)` that `tokens` start with, and the tokens after it.
fn call_arguments(tokens: &[Token]) -> Option<(Vec<&[Token]>, &[Token])> {
    tokens.first().filter(|open| open.is("("))?;
    let (mut arguments, mut start, mut depth) = (Vec::new(), 1, 0);
    for (position, token) in tokens.iter().enumerate() {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        if depth == 0 || (depth == 1 && token.is(",")) {
            arguments.push(&tokens[start..position]);
            start = position + 1;
        }
        if depth == 0 {
            return Some((arguments, &tokens[start..]));
        } else if depth > MAX_NESTING as i32 {
            break;
        }
    }
    None
}

#[derive(Default)]
struct Expansion {
    output: Vec<Token>,
    /// The macros being expanded, which do not expand again inside themselves.
    open: Vec<String>,
    in_condition: bool,
    /// Tokens handled, including those of macros that expand to nothing.
    work: usize,
}

impl Expansion {
    fn spend(&mut self, tokens: usize, span: &Span) -> Result<()> {
        self.work += tokens;
        if self.work > MAX_TOKENS { Err(too_many_tokens(span)) } else { Ok(()) }
    }

    fn expand(&mut self, macros: &Macros, mut tokens: &[Token]) -> Result<()> {
        while let Some((token, mut rest)) = tokens.split_first() {
            self.spend(1, &token.span)?;
            let found = token.name().and_then(|name| macros.definitions.get(name));
            let found = found.filter(|found| {
                (self.in_condition || !found.from_command_line)
                    && !self.open.iter().any(|name| token.is(name))
            });
            let body = match found.map(|found| (found, found.parameters.as_ref())) {
                Some((found, None)) => Some(found.body.clone()),
                Some((found, Some(parameters))) => match call_arguments(rest) {
                    Some((arguments, after)) => {
                        rest = after;
                        Some(self.substitute(macros, &found.body, parameters, &arguments)?)
                    }
                    None => None,
                },
                None => None,
            };
            match body {
                Some(body) => self.expand_body(macros, token, body)?,
                None => self.output.push(token.clone()),
            }
            tokens = rest;
        }
        Ok(())
    }

    fn expand_body(&mut self, macros: &Macros, name: &Token, mut body: Vec<Token>) -> Result<()> {
        for (position, token) in body.iter_mut().enumerate() {
            token.from_macro = true;
            token.starts_line = position == 0 && name.starts_line;
        }
        self.nested(name.text(), &name.span, |expansion| expansion.expand(macros, &body))
    }

    fn nested(
        &mut self,
        name: &str,
        span: &Span,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        if self.open.len() == MAX_NESTING {
            return Err(too_deep(span));
        }
        self.open.push(name.to_owned());
        work(self)?;
        self.open.pop();
        Ok(())
    }

    /// Arguments are expanded first, so that a macro can take a call of itself.
    fn substitute(
        &mut self,
        macros: &Macros,
        body: &[Token],
        parameters: &[String],
        arguments: &[&[Token]],
    ) -> Result<Vec<Token>> {
        let start = self.output.len();
        for token in body {
            let Some(position) = parameters.iter().position(|parameter| token.is(parameter)) else {
                self.spend(1, &token.span)?;
                self.output.push(token.clone());
                continue;
            };
            let count = if token.is("__VA_ARGS__") { arguments.len() } else { 1 };
            for (index, argument) in arguments.iter().skip(position).take(count).enumerate() {
                self.output.extend(
                    (index > 0).then(|| Token { kind: TokenKind::Symbol(","), ..token.clone() }),
                );
                self.nested("", &token.span, |expansion| expansion.expand(macros, argument))?;
            }
        }
        Ok(self.output.split_off(start))
    }
}

//! Macros and their expansion.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Dialect;
use super::lexer::{MAX_TOKENS, Possible, Token, TokenKind, lex, too_many_tokens};
use super::tokens::too_deep;
use crate::library::MAX_NESTING;
use crate::source::{Result, Source, Span};

#[derive(Debug)]
pub(super) enum Macro {
    Defined {
        parameters: Option<Vec<String>>,
        body: Vec<Token>,
    },
    /// A `-D` name is replaced only in conditions, after `namespace`, or by nothing. Elsewhere it stands in
    /// for a missing name, so that it can also give a value to a parameter without destroying its declaration.
    Given(Span),
    /// This `#if`, which cannot be decided, defines it or removes it. With what it may then mean.
    Undecided(Span, Vec<Rc<Macro>>),
    Removed,
}

pub(super) type Definitions = HashMap<String, Rc<Macro>>;

/// CUDA's and CUTLASS's words that say nothing about a value, and whether they take arguments.
fn annotation(name: &str) -> Option<bool> {
    let own = name.strip_prefix("CUTE_").or(name.strip_prefix("CUTLASS_"));
    match own.unwrap_or(name) {
        "HOST_DEVICE" | "DEVICE" | "HOST" | "GLOBAL" | "HOST_RTC" | "UNROLL" | "NO_UNROLL"
        | "PRAGMA_UNROLL" | "PRAGMA_NO_UNROLL" | "GEMM_LOOP" | "GRID_CONSTANT" => {
            own.map(|_| false)
        }
        "__host__" | "__device__" | "__global__" | "__forceinline__" | "__noinline__"
        | "__inline__" | "__restrict__" | "__restrict" | "__grid_constant__" => Some(false),
        "__launch_bounds__" | "__cluster_dims__" | "__maxnreg__" => Some(true),
        _ => None,
    }
}

/// Their macros that stand for a keyword.
fn keyword(name: &str) -> Option<&'static str> {
    match name {
        "__align__" | "CUTE_ALIGNAS" => Some("alignas"),
        "CUTE_STATIC_ASSERT" | "CUTE_STATIC_ASSERT_V" => Some("static_assert"),
        "CUTE_INLINE_CONSTANT" => Some("constexpr"),
        _ => None,
    }
}

impl Macro {
    /// What follows the name in a `#define`.
    pub fn of(after_name: &[Token]) -> Macro {
        let close = after_name.iter().position(|token| token.is(")"));
        let Some(close) = close.filter(|_| after_name[0].is("(") && !after_name[0].spaced) else {
            return Macro::Defined { parameters: None, body: after_name.to_vec() };
        };
        let name =
            |parameter: &[Token]| Some(parameter.first()?.text().replace("...", "__VA_ARGS__"));
        let parameters =
            after_name[1..close].split(|token| token.is(",")).filter_map(name).collect();
        Macro::Defined { parameters: Some(parameters), body: after_name[close + 1..].to_vec() }
    }
}

enum Pending {
    Token(Token),
    /// The expansion of this macro ends here.
    End(String),
}

/// What is still to be read: the results of macros, from the last on, and then the text.
struct Queue<'t> {
    pending: Vec<Pending>,
    text: std::slice::Iter<'t, Token>,
}

impl Queue<'_> {
    fn ahead(&self) -> impl Iterator<Item = &Token> {
        let pending = self.pending.iter().rev().filter_map(|entry| match entry {
            Pending::Token(token) => Some(token),
            Pending::End(_) => None,
        });
        pending.chain(self.text.clone())
    }
}

pub(super) struct Expansion<'a> {
    definitions: &'a Definitions,
    /// Nothing in a condition, which needs no text for what is undecided.
    possible: Option<&'a mut Possible>,
    /// Tokens handled, including those of macros that expand to nothing.
    work: &'a mut usize,
    /// The macros being expanded, which do not expand again inside themselves.
    open: HashSet<String>,
    depth: usize,
}

impl<'a> Expansion<'a> {
    pub fn new(
        definitions: &'a Definitions,
        possible: Option<&'a mut Possible>,
        work: &'a mut usize,
    ) -> Self {
        Expansion { definitions, possible, work, open: HashSet::default(), depth: 0 }
    }

    fn spend(&mut self, tokens: usize, span: &Span) -> Result<()> {
        *self.work += tokens;
        if *self.work > MAX_TOKENS { Err(too_many_tokens(span)) } else { Ok(()) }
    }

    pub fn expand(&mut self, tokens: &[Token], output: &mut Vec<Token>) -> Result<()> {
        let mut queue = Queue { pending: Vec::new(), text: tokens.iter() };
        let mut starts_line = false;
        while let Some(mut token) = self.next(&mut queue) {
            self.spend(1, &token.span)?;
            starts_line |= token.starts_line;
            token.is_spent |= self.open.contains(token.text());
            let Some(body) = self.replacement(&mut token, &mut queue, output)? else {
                output.push(Token { starts_line: std::mem::take(&mut starts_line), ..token });
                continue;
            };
            self.open.insert(token.text().to_owned());
            queue.pending.push(Pending::End(token.text().to_owned()));
            let marked =
                |token| Pending::Token(Token { from_macro: true, starts_line: false, ..token });
            queue.pending.extend(body.into_iter().rev().map(marked));
        }
        Ok(())
    }

    fn next(&mut self, queue: &mut Queue) -> Option<Token> {
        while let Some(entry) = queue.pending.pop() {
            match entry {
                Pending::Token(token) => return Some(token),
                Pending::End(name) => self.open.remove(&name),
            };
        }
        queue.text.next().cloned()
    }

    fn replacement(
        &mut self,
        token: &mut Token,
        queue: &mut Queue,
        before: &[Token],
    ) -> Result<Option<Vec<Token>>> {
        let Some(name) = token.name().filter(|_| !token.is_spent) else { return Ok(None) };
        Ok(match self.definitions.get(name).map(|found| &**found) {
            Some(Macro::Defined { parameters: None, body }) => {
                Some(self.substitute(body, &[], &[])?)
            }
            Some(Macro::Defined { parameters: Some(parameters), body }) => {
                match self.arguments(queue)? {
                    Some(arguments) => Some(self.substitute(body, parameters, &arguments)?),
                    None => None,
                }
            }
            Some(Macro::Given(value))
                if self.possible.is_none()
                    || value.text().is_empty()
                    || before.last().is_some_and(|it| it.is("namespace")) =>
            {
                Some(lex(value, Dialect::Cpp)?)
            }
            Some(Macro::Undecided(condition, meanings)) => {
                Some(vec![self.undecided(token, condition, meanings)?])
            }
            _ => match annotation(name) {
                Some(true) => self.arguments(queue)?.map(|_| Vec::new()),
                Some(false) => Some(Vec::new()),
                None => {
                    token.kind = keyword(name).map_or(token.kind, TokenKind::Word);
                    None
                }
            },
        })
    }

    /// One token for all that a macro may stand for here, and for its own name.
    fn undecided(
        &mut self,
        name: &Token,
        condition: &Span,
        meanings: &[Rc<Macro>],
    ) -> Result<Token> {
        let (mut pending, mut bodies) = (meanings.iter().collect::<Vec<_>>(), Vec::new());
        while let Some(meaning) = pending.pop().filter(|_| self.possible.is_some()) {
            self.spend(1, &name.span)?;
            match &**meaning {
                Macro::Defined { body, .. } => bodies.extend_from_slice(body),
                Macro::Given(value) => bodies.extend(lex(value, Dialect::Cpp)?),
                Macro::Undecided(_, earlier) => pending.extend(earlier),
                Macro::Removed => {}
            }
        }
        let mut text = Vec::new();
        self.open.insert(name.text().to_owned());
        self.expand_within(&bodies, &mut text, &name.span)?;
        self.open.remove(name.text());
        text.push(name.clone());
        let mut unused = Possible::default();
        self.possible.as_deref_mut().unwrap_or(&mut unused).add(
            &text,
            false,
            condition.clone(),
            self.work,
        )
    }

    fn expand_within(
        &mut self,
        tokens: &[Token],
        output: &mut Vec<Token>,
        at: &Span,
    ) -> Result<()> {
        if self.depth == MAX_NESTING {
            return Err(too_deep(at));
        }
        self.depth += 1;
        self.expand(tokens, output)?;
        self.depth -= 1;
        Ok(())
    }

    /// Takes the `(...)` that comes next, if it does and is whole.
    fn arguments(&mut self, queue: &mut Queue) -> Result<Option<Vec<Vec<Token>>>> {
        let (mut depth, mut count) = (0, 0);
        for token in queue.ahead() {
            self.spend(1, &token.span)?;
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            count += 1;
            if depth <= 0 {
                break;
            }
        }
        if depth != 0 || count < 2 {
            return Ok(None);
        }
        let (mut arguments, mut current) = (Vec::new(), Vec::new());
        for index in 0..count {
            let Some(mut token) = self.next(queue) else { break };
            token.is_spent |= self.open.contains(token.text());
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            if depth == 0 || (depth == 1 && token.is(",")) {
                arguments.push(std::mem::take(&mut current));
            } else if index > 0 {
                current.push(token);
            }
        }
        Ok(Some(arguments))
    }

    /// Arguments are expanded first, unless `#` or `##` takes them as they are written.
    fn substitute(
        &mut self,
        body: &[Token],
        parameters: &[String],
        arguments: &[Vec<Token>],
    ) -> Result<Vec<Token>> {
        let (mut output, mut left_is_empty) = (Vec::<Token>::new(), false);
        for (at, token) in body.iter().enumerate() {
            let before = at.checked_sub(1).map_or("", |before| body[before].text());
            if token.is("##") || token.is("#") {
                continue;
            }
            let mut given = match parameters.iter().position(|parameter| token.is(parameter)) {
                _ if before == "#" => vec![Token { kind: TokenKind::Text, ..token.clone() }],
                // The last parameter takes the rest, which only a variadic macro has.
                Some(position) if position + 1 == parameters.len() => {
                    let comma = Token::new(TokenKind::Symbol(","), token.span.clone());
                    arguments.get(position..).unwrap_or_default().join(&comma)
                }
                Some(position) => arguments.get(position).cloned().unwrap_or_default(),
                None => vec![token.clone()],
            };
            self.spend(1 + given.len(), &token.span)?;
            let is_parameter = parameters.iter().any(|parameter| token.is(parameter));
            if before == "##" {
                if output.last().is_some_and(|last| last.is(",")) {
                    output.truncate(output.len() - usize::from(given.is_empty()));
                } else if !left_is_empty
                    && !given.is_empty()
                    && let Some(left) = output.pop()
                {
                    self.spend(left.text().len(), &token.span)?;
                    output.extend(pasted(&left, &given.remove(0))?);
                }
            } else if is_parameter && body.get(at + 1).is_none_or(|next| !next.is("##")) {
                self.expand_within(&std::mem::take(&mut given), &mut output, &token.span)?;
            }
            left_is_empty = given.is_empty() && (before != "##" || left_is_empty);
            output.extend(given);
        }
        Ok(output)
    }
}

fn pasted(left: &Token, right: &Token) -> Result<Vec<Token>> {
    let text = [left.text(), right.text()].concat();
    lex(&Span::whole(Source::new("<macro>", &text)), Dialect::Cpp)
}

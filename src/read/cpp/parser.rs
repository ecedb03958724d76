//! The parser of expressions and types, for C++ and for print notation. Loosest rule first:
//!
//! ```text
//! expression  = composition [ "?" expression ":" expression | assignment expression ]
//! composition = layout { ("o" | "∘") layout }             not in C++ files
//! layout      = binary [ ":" binary ]                     not in C++ files
//! binary      = unary { operator unary }                  with C++'s precedence
//! unary       = { "-" | "+" | "!" | "~" | "*" | "&" | "++" | "--" | "const" | "(" type ")" } postfix
//! postfix     = primary { "<" list ">" | "(" list ")" | "{" list "}" | "[" expression "]"
//!                       | ("::" | "." | "->") name | "@" integer | "*" | "&" | "const" | "++" }
//! primary     = integer | "_8" | name | "?" | printed form | "(" list ")" | "[" list "]" | "<" list ">"
//! ```

use super::Dialect;
use super::ast::{Argument, Expr, ExprKind};
use super::lexer::{Token, TokenKind};
use super::number::{INTEGER_WORDS, IntType, names_integer};
use super::tokens::{Tokens, too_deep};
use crate::library::MAX_NESTING;
use crate::source::{Diagnostic, ErrorKind, Result, Span};

/// Binary operators, from the loosest to the tightest.
const PRECEDENCE: &[&[&str]] = &[
    &["||", "or"],
    &["&&", "and"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub(super) const ASSIGNMENTS: &[&str] = &["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="];

/// The word, if it can make a type into another.
pub(super) fn decoration(word: &str) -> Option<&'static str> {
    ["*", "&", "&&", "const", "volatile", "..."].into_iter().find(|it| *it == word)
}

/// `is_variable` says which names cannot take template arguments, so that `<` after them compares.
pub(super) fn parse(tokens: &Tokens, is_variable: &dyn Fn(&str) -> bool) -> Result<Expr> {
    let dialect = tokens.style().dialect;
    let mut parser =
        Parser { tokens, dialect, is_variable, position: 0, depth: 0, context: Context::default() };
    let parsed = parser.expression().and_then(|expr| {
        if parser.position < tokens.len() {
            Err(parser.unexpected("the end of the expression"))
        } else {
            Ok(expr)
        }
    });
    parsed.map_err(|error| error.of_kind(ErrorKind::Syntax))
}

/// Symbols that belong to an enclosing construct.
#[derive(Clone, Copy, Default)]
struct Context {
    closing_angle: bool,
    choice_colon: bool,
}

pub(super) struct Parser<'a> {
    pub tokens: &'a Tokens,
    pub dialect: Dialect,
    is_variable: &'a dyn Fn(&str) -> bool,
    pub position: usize,
    depth: usize,
    context: Context,
}

impl<'a> Parser<'a> {
    pub fn token(&self, ahead: usize) -> Option<&'a Token> {
        self.tokens.all().get(self.position + ahead)
    }

    pub fn text(&self, ahead: usize) -> &'a str {
        self.tokens.text(self.position + ahead)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.text(0) == text;
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub fn unexpected(&self, wanted: &str) -> Diagnostic {
        let Some(token) = self.token(0) else {
            let error = Diagnostic::new(format!("expected {wanted}, but the text ends"))
                .at(&self.tokens.end_span());
            return error.help("the end of the text may be cut off");
        };
        if token.is_undecided() {
            return super::preprocessor::undecided(&token.span);
        }
        let found = token.span.excerpt();
        let error = Diagnostic::new(format!("expected {wanted}, found `{}`", found.escape_debug()))
            .at(&token.span);
        match token.kind {
            TokenKind::Other if found.contains(|c: char| c.is_ascii_digit()) => {
                error.help("numbers must be integers that fit in 64 bits")
            }
            _ if self.dialect == Dialect::Cpp => error.help(super::WAYS_ON),
            TokenKind::Symbol(":") => {
                error.help("a layout has one colon: SHAPE:STRIDE, such as (4,8):(8,1)")
            }
            _ => error.help(
                "write a layout as (4,8):(8,1), a swizzled one as Sw<3,3,3> o (8,64):(64,1), or \
                 use CuTe's C++",
            ),
        }
    }

    pub fn span_from(&self, start: usize) -> Span {
        self.tokens.span_of(start..self.position)
    }

    pub fn node(&self, start: usize, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span_from(start) }
    }

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING + 2 {
            Err(too_deep(&self.tokens.slice(self.position..self.position + 1).span()))
        } else {
            Ok(())
        }
    }

    fn within<T>(
        &mut self,
        context: Context,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = (std::mem::replace(&mut self.context, context), self.depth);
        let parsed = self.descend().and_then(|()| parse(self));
        (self.context, self.depth) = outer;
        parsed
    }

    fn expression(&mut self) -> Result<Expr> {
        let start = self.position;
        let first = self.composition()?;
        let kind = if self.eat("?") {
            let chosen =
                self.within(Context { choice_colon: true, ..self.context }, Self::expression)?;
            self.expect(":")?;
            ExprKind::Choice(Box::new([
                first,
                chosen,
                self.within(self.context, Self::expression)?,
            ]))
        } else if let Some(length) = self.assignment() {
            self.position += length;
            let value = Some(Box::new(self.within(self.context, Self::expression)?));
            ExprKind::Change { target: Box::new(first), value }
        } else {
            return Ok(first);
        };
        Ok(self.node(start, kind))
    }

    /// The length in tokens of the assignment operator that comes next.
    fn assignment(&self) -> Option<usize> {
        let joined = |ahead, text| self.tokens.is_joined(self.position + ahead, text);
        match self.text(0) {
            _ if self.context.closing_angle => None,
            "<" => joined(1, "<=").then_some(2),
            ">" => (joined(1, ">") && joined(2, "=")).then_some(3),
            text => ASSIGNMENTS.contains(&text).then_some(1),
        }
    }

    fn composition(&mut self) -> Result<Expr> {
        let start = self.position;
        let first = self.layout()?;
        if self.dialect == Dialect::Cpp || self.text(0) != "o" {
            return Ok(first);
        }
        let mut operands = vec![first];
        while self.eat("o") {
            operands.push(self.layout()?);
        }
        Ok(self.node(start, ExprKind::Composition(operands)))
    }

    /// What comes before a `>` that belongs to the caller.
    pub fn inside_angles(&mut self) -> Result<Expr> {
        self.within(Context { closing_angle: true, choice_colon: false }, Self::expression)
    }

    fn layout(&mut self) -> Result<Expr> {
        let start = self.position;
        let shape = self.binary(0)?;
        if self.dialect == Dialect::Cpp || self.context.choice_colon || !self.eat(":") {
            return Ok(shape);
        }
        let stride = self.binary(0)?;
        Ok(self.node(start, ExprKind::Layout(Box::new([shape, stride]))))
    }

    /// The binary operator that comes next: its spelling, its level and its length in tokens.
    fn operator(&self) -> Option<(&'static str, usize, usize)> {
        let joined = self.token(1).filter(|next| !next.spaced).map_or("", Token::text);
        let (text, length) = match (self.text(0), joined) {
            // Most operands end here.
            ("," | ")" | "", _) => return None,
            _ if self.assignment().is_some() => return None,
            (">", "=") if !self.context.closing_angle || self.token(0)?.spaced => (">=", 2),
            (">", _) if self.context.closing_angle => return None,
            (">", ">") => (">>", 2),
            ("<", "<") => ("<<", 2),
            ("and", _) if self.dialect != Dialect::Notation => ("&&", 1),
            ("or", _) if self.dialect != Dialect::Notation => ("||", 1),
            (text, _) => (text, 1),
        };
        PRECEDENCE.iter().enumerate().find_map(|(level, operators)| {
            Some((*operators.iter().find(|operator| **operator == text)?, level, length))
        })
    }

    fn binary(&mut self, loosest: usize) -> Result<Expr> {
        let start = self.position;
        let first = self.unary()?;
        let mut rest = Vec::new();
        while let Some((operator, level, length)) =
            self.operator().filter(|&(_, level, _)| level >= loosest)
        {
            self.position += length;
            let operand = self.within(self.context, |parser| parser.binary(level + 1))?;
            rest.push((operator, ungrouped(operand)));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            self.node(start, ExprKind::Chain(Box::new(ungrouped(first)), rest))
        })
    }

    fn unary(&mut self) -> Result<Expr> {
        let start = self.position;
        let operator = match self.text(0) {
            "!" if matches!(self.text(1), "cute" | "cute_nvgpu") && self.text(2) == "." => {
                return self.postfix();
            }
            "not" => "!",
            "(" if self.is_cast() => return self.cast(),
            text => match ["-", "+", "!", "~", "*", "&", "++", "--"].iter().find(|it| **it == text)
            {
                Some(operator) => operator,
                None => return self.postfix(),
            },
        };
        self.position += 1;
        let operand = Box::new(ungrouped(self.within(self.context, Self::unary)?));
        Ok(self.node(
            start,
            if operator.len() == 2 {
                ExprKind::Change { target: operand, value: None }
            } else {
                ExprKind::Unary(operator, operand)
            },
        ))
    }

    /// Whether the parentheses that come next hold a type, before an operand.
    fn is_cast(&self) -> bool {
        let (words, after) = (self.tokens.inside(self.position), self.tokens.after(self.position));
        let (Some(last), Some(next)) = (words.all().last(), self.tokens.all().get(after)) else {
            return false;
        };
        let starts_operand =
            matches!(next.kind, TokenKind::Name | TokenKind::Int(..) | TokenKind::Static(_))
                && !matches!(next.text(), "o" | "and" | "or");
        let is_plainly_type = last.is("*") || words.all().iter().all(|it| names_integer(it.text()));
        (is_plainly_type && !matches!(next.text(), "," | ")" | ">" | ":"))
            || (starts_operand && last.name().is_some())
    }

    /// `(T) x` is `static_cast<T>(x)`.
    fn cast(&mut self) -> Result<Expr> {
        let start = self.position;
        let templates = Some(vec![self.group(")")?]);
        let callee = Box::new(self.node(start, ExprKind::Name("static_cast".to_owned())));
        let value = self.within(self.context, Self::unary)?;
        let arguments = Some(vec![Argument { keyword: None, value }]);
        Ok(self.node(start, ExprKind::Apply { callee, templates, arguments }))
    }

    /// A `const` before a type is the same as one after its name, and `typename` and its kin say nothing.
    fn postfix(&mut self) -> Result<Expr> {
        let (start, depth) = (self.position, self.depth);
        let mut qualifiers = Vec::new();
        while let word @ ("const" | "volatile" | "typename" | "template" | "struct" | "class") =
            self.text(0)
        {
            let qualifier = ["const", "volatile"].into_iter().find(|it| *it == word);
            qualifiers.extend(qualifier.filter(|it| !qualifiers.contains(it)));
            self.position += 1;
        }
        let mut expr = self.primary()?;
        loop {
            let decoration = self.decoration();
            let next = self.text(0);
            let goes_on = matches!(next, "<" | "::" | "(");
            let kind = match next {
                _ if !goes_on && !qualifiers.is_empty() => {
                    ExprKind::Decorated(qualifiers.remove(0), Box::new(expr))
                }
                "<" if self.takes_templates(&expr) => {
                    let templates = Some(self.angle_list()?);
                    let arguments =
                        matches!(self.text(0), "(" | "{").then(|| self.arguments()).transpose()?;
                    ExprKind::Apply { callee: Box::new(expr), templates, arguments }
                }
                "(" | "{" => ExprKind::Apply {
                    callee: Box::new(expr),
                    templates: None,
                    arguments: Some(self.arguments()?),
                },
                "[" => ExprKind::Index { of: Box::new(expr), index: Box::new(self.group("]")?) },
                // `cute::_8` is a literal, whatever the namespace is called.
                "::" if self
                    .token(1)
                    .is_some_and(|next| matches!(next.kind, TokenKind::Static(_))) =>
                {
                    self.position += 1;
                    self.primary()?.kind
                }
                "::" | "." | "->" => {
                    self.position += 1 + usize::from(self.text(1) == "template");
                    ExprKind::Member { of: Box::new(expr), name: self.name()? }
                }
                "@" => {
                    self.position += 1;
                    ExprKind::Basis { scale: Box::new(expr), mode: self.integer()? }
                }
                "++" | "--" if self.dialect != Dialect::Notation || self.text(1).is_empty() => {
                    self.position += 1;
                    ExprKind::Change { target: Box::new(expr), value: None }
                }
                word if word.starts_with("_smem_") => self.pointer_after_swizzle(expr)?,
                _ => {
                    let Some(decoration) = decoration else { break };
                    self.position += 1;
                    ExprKind::Decorated(decoration, Box::new(expr))
                }
            };
            expr = self.node(start, kind);
            self.descend()?;
        }
        self.depth = depth;
        Ok(expr)
    }

    /// What comes next, if it makes a type into another and is no binary operator.
    fn decoration(&self) -> Option<&'static str> {
        let word = decoration(self.text(0))?;
        let ends_type = matches!(self.text(1), ">" | "," | ")" | "const" | "...")
            || (self.text(1).is_empty() && self.dialect != Dialect::Notation);
        (word.len() > 2 || ends_type).then_some(word)
    }

    fn takes_templates(&self, callee: &Expr) -> bool {
        let shifts = ["<", "<="].iter().any(|next| self.tokens.is_joined(self.position + 1, next));
        let is_named = !callee.last_name().is_empty();
        is_named && !shifts && !(self.is_variable)(callee.last_name())
    }

    pub fn name(&mut self) -> Result<String> {
        let name = self.token(0).and_then(Token::name).ok_or_else(|| self.unexpected("a name"))?;
        let is_call_operator = name == "operator" && self.text(1) == "(" && self.text(2) == ")";
        self.position += if is_call_operator { 3 } else { 1 };
        Ok(if is_call_operator { "operator()" } else { name }.to_owned())
    }

    pub fn integer(&mut self) -> Result<i64> {
        let value = match self.token(0).map(|token| token.kind) {
            Some(TokenKind::Int(value, _)) => value.try_into().ok(),
            _ => None,
        };
        let value = value.ok_or_else(|| self.unexpected("an integer"))?;
        self.position += 1;
        Ok(value)
    }

    /// The items between the bracket that comes next and `closer`.
    fn list<T>(&mut self, closer: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.position += 1;
        self.within(Context { closing_angle: closer == ">", choice_colon: false }, |parser| {
            let mut items = Vec::new();
            while !parser.eat(closer) {
                items.push(item(parser)?);
                if parser.text(0) != closer && !parser.eat(",") {
                    return Err(parser.unexpected(&format!("`,` or `{closer}`")));
                }
            }
            Ok(items)
        })
    }

    pub fn angle_list(&mut self) -> Result<Vec<Expr>> {
        self.list(">", Self::expression)
    }

    fn arguments(&mut self) -> Result<Vec<Argument>> {
        self.list(if self.text(0) == "(" { ")" } else { "}" }, |parser| {
            let keyword = (parser.text(1) == "=" && parser.dialect != Dialect::Cpp)
                .then(|| parser.name())
                .transpose()?;
            parser.position += usize::from(keyword.is_some());
            Ok(Argument { keyword, value: parser.expression()? })
        })
    }

    /// One expression in brackets.
    fn group(&mut self, closer: &str) -> Result<Expr> {
        self.position += 1;
        let inner = self.within(Context::default(), Self::expression)?;
        self.expect(closer)?;
        Ok(inner)
    }

    pub fn primary(&mut self) -> Result<Expr> {
        let start = self.position;
        if self.dialect != Dialect::Cpp
            && let Some(kind) = self.printed_form()?
        {
            return Ok(self.node(start, kind));
        }
        let token = self.token(0).ok_or_else(|| self.unexpected("a value"))?;
        let is_float = token.kind == TokenKind::Other
            && self.dialect != Dialect::Notation
            && token.text().contains(|c: char| c.is_ascii_digit());
        let single = match token.kind {
            TokenKind::Int(value, ty) => Some(ExprKind::Int(value, ty)),
            TokenKind::Static(value) => Some(ExprKind::Static(value)),
            _ => (is_float || token.kind == TokenKind::Text).then_some(ExprKind::Unusable),
        };
        self.position += usize::from(single.is_some());
        let kind = match (single, token.text()) {
            (Some(kind), _) => kind,
            (_, "(") => return self.parenthesised(token),
            (_, "[") if self.dialect == Dialect::Notation => {
                ExprKind::Tuple(self.list("]", Self::expression)?)
            }
            (_, "[") => {
                let message =
                    format!("cute-viz does not understand a lambda, at {}", token.span.place());
                return Err(Diagnostic::new(message).at(&token.span).help(super::WAYS_ON));
            }
            (_, "<") if self.dialect != Dialect::Cpp => ExprKind::Tuple(self.angle_list()?),
            (_, "{") if self.dialect != Dialect::Cpp => {
                ExprKind::Offset(Box::new(self.group("}")?))
            }
            (_, "::") => {
                self.position += 1;
                ExprKind::Global(self.name()?)
            }
            (_, word) if INTEGER_WORDS.contains(&word) => {
                let words: Vec<_> = (0..)
                    .map(|ahead| self.text(ahead))
                    .take_while(|word| INTEGER_WORDS.contains(word))
                    .collect();
                self.position += words.len();
                ExprKind::IntegerType(IntType::of_words(&words))
            }
            _ if token.name().is_some() => ExprKind::Name(self.name()?),
            _ => return Err(self.unexpected("a value")),
        };
        Ok(self.node(start, kind))
    }

    /// CuTe prints a 1-tuple as `(8)`, so outside C++ files a literal or a tuple in parentheses is
    /// one. A macro's parentheses only protect its value.
    fn parenthesised(&mut self, opener: &Token) -> Result<Expr> {
        if self.dialect == Dialect::Cpp {
            return self.group(")");
        }
        let start = self.position;
        let mut items = self.list(")", Self::expression)?;
        let has_comma = self.tokens.text(self.position - 2) == ",";
        if items.len() == 1 && !has_comma && (opener.from_macro || !is_literal(&items[0])) {
            return Ok(items.remove(0));
        }
        Ok(self.node(start, ExprKind::Tuple(items)))
    }
}

/// As an operand of arithmetic, `(8)` is just 8.
fn ungrouped(mut expr: Expr) -> Expr {
    match &mut expr.kind {
        ExprKind::Tuple(items) if items.len() == 1 => ungrouped(items.remove(0)),
        _ => expr,
    }
}

fn is_literal(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Int(..)
        | ExprKind::Static(_)
        | ExprKind::Unknown { .. }
        | ExprKind::Tuple(_)
        | ExprKind::Basis { .. } => true,
        ExprKind::Name(name) => name == "_",
        ExprKind::Unary("-", operand) => is_literal(operand),
        _ => false,
    }
}

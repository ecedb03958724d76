//! The one expression parser, loosest rule first:
//!
//! ```text
//! expression  = composition [ "?" expression ":" expression | "if" composition "else" expression ]
//! composition = layout { ("o" | "∘") layout }
//! layout      = binary [ ":" binary ]
//! binary      = unary { operator unary }                  C++'s precedence, or Python's
//! unary       = { "-" | "+" | "!" | "~" | "(" type ")" } postfix
//! postfix     = primary { "<" list ">" | "(" list ")" | "{" list "}" | "[" expression "]"
//!                       | ("::" | ".") name | "@" integer | "*" }
//! primary     = integer | "_8" | name | "?" | printed pointer | "(" list ")" | "[" list "]" | "<" list ">"
//! ```

use super::lexer::{Token, TokenKind};
use super::tokens::too_deep;
use super::{Argument, Dialect, Expr, ExprKind, MAX_NESTING, Tokens};
use crate::source::{Diagnostic, Result, Span};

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
    &["*", "/", "%", "//"],
    &["**"],
];

/// In Python all comparisons are one level, which is looser than the operators on bits.
const PYTHON_PRECEDENCE: &[&[&str]] = &[
    &["||", "or"],
    &["&&", "and"],
    COMPARISONS,
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%", "//"],
    &["**"],
];

pub(crate) const COMPARISONS: &[&str] = &["==", "!=", "<", ">", "<=", ">="];

/// Words that say nothing about a value.
const NOISE: &[&str] = &["typename", "template", "const", "volatile", "struct", "class"];

const INTEGER_WORDS: &[&str] = &["unsigned", "signed", "long", "short", "int", "char"];

/// `is_variable` says which names cannot take template arguments, so that `<` after them compares.
pub(crate) fn parse(tokens: &Tokens, is_variable: &dyn Fn(&str) -> bool) -> Result<Expr> {
    let mut parser =
        Parser { tokens, is_variable, position: 0, depth: 0, context: Context::default() };
    let mut items = vec![parser.expression()?];
    // Python's `a = 1, 2` is a tuple.
    while tokens.dialect() == Dialect::Python && parser.eat(",") {
        items.push(parser.expression()?);
    }
    match parser.position < tokens.len() {
        true => Err(parser.unexpected("the end of the expression")),
        false if items.len() == 1 => Ok(items.remove(0)),
        false => Ok(parser.node(0, ExprKind::Tuple(items))),
    }
}

/// Symbols that belong to an enclosing construct.
#[derive(Clone, Copy, Default)]
struct Context {
    closing_angle: bool,
    choice_colon: bool,
}

pub(super) struct Parser<'a> {
    pub tokens: &'a Tokens,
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

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub fn unexpected(&self, wanted: &str) -> Diagnostic {
        let Some(token) = self.token(0) else {
            let error = Diagnostic::new(format!("expected {wanted}, but the text ends"))
                .at(&self.tokens.end_span());
            return error.help("the end of the text may be cut off");
        };
        let found = token.span.excerpt();
        let error = Diagnostic::new(format!("expected {wanted}, found `{}`", found.escape_debug()))
            .at(&token.span);
        match token.kind {
            TokenKind::Other if found.contains(|c: char| c.is_ascii_digit()) => {
                error.help("numbers must be integers that fit in 64 bits")
            }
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
        self.tokens.slice(start..self.position).span()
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
        let parts = if self.eat("?") {
            let chosen =
                self.within(Context { choice_colon: true, ..self.context }, Self::expression)?;
            self.expect(":")?;
            [first, chosen, self.within(self.context, Self::expression)?]
        } else if self.tokens.dialect() == Dialect::Python && self.eat("if") {
            let condition = self.composition()?;
            self.expect("else")?;
            [condition, first, self.within(self.context, Self::expression)?]
        } else {
            return Ok(first);
        };
        Ok(self.node(start, ExprKind::Choice(Box::new(parts))))
    }

    fn composition(&mut self) -> Result<Expr> {
        let start = self.position;
        let mut operands = vec![self.layout()?];
        while self.eat("o") {
            operands.push(self.layout()?);
        }
        Ok(if operands.len() == 1 {
            operands.remove(0)
        } else {
            self.node(start, ExprKind::Composition(operands))
        })
    }

    fn layout(&mut self) -> Result<Expr> {
        let start = self.position;
        let shape = self.binary(0)?;
        if self.context.choice_colon || !self.eat(":") {
            return Ok(shape);
        }
        let stride = self.binary(0)?;
        Ok(self.node(start, ExprKind::Layout(Box::new([shape, stride]))))
    }

    fn precedence(&self) -> &'static [&'static [&'static str]] {
        if self.tokens.dialect() == Dialect::Python { PYTHON_PRECEDENCE } else { PRECEDENCE }
    }

    /// The binary operator that comes next: its spelling, its level and its length in tokens.
    fn operator(&self) -> Option<(&'static str, usize, usize)> {
        let joined = self.token(1).filter(|next| !next.spaced).map_or("", Token::text);
        let (text, length) = match (self.text(0), joined) {
            (">", "=") if !self.context.closing_angle || self.token(0)?.spaced => (">=", 2),
            (">", _) if self.context.closing_angle => return None,
            (">", ">") => (">>", 2),
            ("<", "<") => ("<<", 2),
            ("and", _) if self.tokens.dialect() == Dialect::Cpp => ("&&", 1),
            ("or", _) if self.tokens.dialect() == Dialect::Cpp => ("||", 1),
            (text, _) => (text, 1),
        };
        let mut levels = self.precedence().iter().enumerate();
        levels.find_map(|(level, operators)| {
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
            let tighter = level + usize::from(operator != "**");
            let operand = self.within(self.context, |parser| parser.binary(tighter))?;
            rest.push((operator, self.ungrouped(operand)));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            self.node(start, ExprKind::Chain(Box::new(self.ungrouped(first)), rest))
        })
    }

    fn unary(&mut self) -> Result<Expr> {
        let start = self.position;
        let (operator, length) = match self.text(0) {
            "-" => ("-", 1),
            "+" => ("+", 1),
            "!" | "not" => ("!", 1),
            "~" => ("~", 1),
            "(" if self.is_cast() => return self.cast(),
            _ => return self.postfix(),
        };
        // Python's `not` is looser than a comparison, and its `**` is tighter than a sign.
        let python = self.tokens.dialect() == Dialect::Python;
        let loosest = if python && self.text(0) == "not" { 2 } else { self.precedence().len() - 1 };
        self.position += length;
        let operand = self.within(self.context, |parser| parser.binary(loosest))?;
        Ok(self.node(start, ExprKind::Unary(operator, Box::new(self.ungrouped(operand)))))
    }

    /// As an operand of arithmetic, `(8)` is just 8. Python's `(8,)` stays a tuple.
    fn ungrouped(&self, mut expr: Expr) -> Expr {
        match &mut expr.kind {
            ExprKind::Tuple(items)
                if items.len() == 1 && self.tokens.dialect() != Dialect::Python =>
            {
                self.ungrouped(items.remove(0))
            }
            _ => expr,
        }
    }

    /// Whether the parentheses that come next hold an integer type or a pointer type, before an
    /// operand.
    fn is_cast(&self) -> bool {
        let words = self.tokens.inside(self.position);
        let is_integer = |word: &str| {
            INTEGER_WORDS.contains(&word)
                || matches!(word, "size_t" | "bool" | "int64_t" | "int32_t" | "uint32_t")
        };
        let next = self.tokens.text(self.tokens.after(self.position));
        let is_type = words.all().last().is_some_and(|last| {
            last.is("*") || words.all().iter().all(|word| is_integer(word.text()))
        });
        is_type && !matches!(next, "" | "," | ")" | ">" | ":")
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

    fn postfix(&mut self) -> Result<Expr> {
        let (start, depth) = (self.position, self.depth);
        let mut expr = self.primary()?;
        loop {
            let kind = match self.text(0) {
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
                "*" if matches!(self.text(1), ">" | "," | ")" | "const") => {
                    self.position += 1;
                    ExprKind::PointerTo(Box::new(expr))
                }
                "&" | "&&" | "const"
                    if matches!(self.text(1), ">" | "," | ")" | "*" | "&" | "") =>
                {
                    self.position += 1;
                    continue;
                }
                word if word.starts_with("_smem_") => self.pointer_after_swizzle(expr)?,
                _ => break,
            };
            expr = self.node(start, kind);
            self.descend()?;
        }
        self.depth = depth;
        Ok(expr)
    }

    fn takes_templates(&self, callee: &Expr) -> bool {
        let shifts = self.token(1).is_some_and(|next| next.is("<") && !next.spaced);
        let (ExprKind::Name(name) | ExprKind::Member { name, .. }) = &callee.kind else {
            return false;
        };
        !shifts && self.tokens.dialect() != Dialect::Python && !(self.is_variable)(name)
    }

    fn name(&mut self) -> Result<String> {
        let name = self
            .token(0)
            .and_then(Token::name)
            .ok_or_else(|| self.unexpected("a name"))?
            .to_owned();
        self.position += 1;
        Ok(name)
    }

    pub fn integer(&mut self) -> Result<i64> {
        let Some(&Token { kind: TokenKind::Int(value), .. }) = self.token(0) else {
            return Err(self.unexpected("an integer"));
        };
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
            let keyword = (parser.text(1) == "=").then(|| parser.name()).transpose()?;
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

    fn primary(&mut self) -> Result<Expr> {
        while NOISE.contains(&self.text(0)) || self.text(0) == "::" {
            self.position += 1;
        }
        let start = self.position;
        if let Some(kind) = self.printed_form()? {
            return Ok(self.node(start, kind));
        }
        let token = self.token(0).ok_or_else(|| self.unexpected("a value"))?;
        let single = match token.kind {
            TokenKind::Int(value) => Some(ExprKind::Int(value)),
            TokenKind::Static(value) => Some(ExprKind::Static(value)),
            TokenKind::Text => Some(ExprKind::Text),
            TokenKind::Name if !INTEGER_WORDS.contains(&token.text()) => {
                Some(ExprKind::Name(token.text().to_owned()))
            }
            _ => None,
        };
        self.position += usize::from(single.is_some());
        let kind = match (single, token.text()) {
            (Some(kind), _) => kind,
            (_, "(") => return self.parenthesised(token),
            (_, "[") if self.tokens.dialect() != Dialect::Cpp => {
                ExprKind::Tuple(self.list("]", Self::expression)?)
            }
            (_, "[") => {
                return Err(
                    Diagnostic::new("cute-viz does not understand a lambda").at(&token.span)
                );
            }
            (_, "<") => ExprKind::Tuple(self.angle_list()?),
            (_, "{") => ExprKind::Offset(Box::new(self.group("}")?)),
            _ if token.kind == TokenKind::Name => ExprKind::Name(self.integer_type().to_owned()),
            _ => return Err(self.unexpected("a value")),
        };
        Ok(self.node(start, kind))
    }

    /// `unsigned long long` and its kin, under one name.
    fn integer_type(&mut self) -> &'static str {
        let words: Vec<_> = (0..)
            .map(|ahead| self.text(ahead))
            .take_while(|word| INTEGER_WORDS.contains(word))
            .collect();
        self.position += words.len();
        let widths = [
            ("char", ["int8_t", "uint8_t"]),
            ("short", ["int16_t", "uint16_t"]),
            ("long", ["int64_t", "uint64_t"]),
        ];
        let names = widths
            .iter()
            .find(|(word, _)| words.contains(word))
            .map_or(["int32_t", "uint32_t"], |(_, names)| *names);
        names[usize::from(words.contains(&"unsigned"))]
    }

    /// CuTe prints a 1-tuple as `(8)`, so a literal or a tuple in parentheses is one. Python has
    /// `(8,)` for that, and a macro's parentheses only protect its value.
    fn parenthesised(&mut self, opener: &Token) -> Result<Expr> {
        let start = self.position;
        let mut items = self.list(")", Self::expression)?;
        let only_groups = opener.from_macro || self.tokens.dialect() == Dialect::Python;
        let has_comma = self.tokens.text(self.position - 2) == ",";
        match items.len() == 1 && !has_comma && (only_groups || !is_literal(&items[0])) {
            true => Ok(items.remove(0)),
            false => Ok(self.node(start, ExprKind::Tuple(items))),
        }
    }
}

fn is_literal(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Int(_)
        | ExprKind::Static(_)
        | ExprKind::Unknown { .. }
        | ExprKind::Tuple(_)
        | ExprKind::Basis { .. } => true,
        ExprKind::Name(name) => name == "_",
        ExprKind::Unary("-", operand) => is_literal(operand),
        _ => false,
    }
}

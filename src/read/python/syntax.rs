//! Python's grammar, which is Ruff's parser behind limits of our own.

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{Expr, Operator, Stmt};
use ruff_python_parser::{
    Mode, ParseError, lexer, parse_module, parse_parenthesized_expression_range,
};
use ruff_text_size::{TextRange, TextSize};

use crate::library::MAX_NESTING;
use crate::source::{Diagnostic, ErrorKind, Result, Span};

/// How deep a tree of operators may be. Walking it takes stack.
const MAX_HEIGHT: usize = 2000;

const MAX_TOKENS: usize = 1 << 21;

#[derive(Debug)]
pub(in crate::read) struct Module {
    pub(super) body: Vec<Stmt>,
    pub(super) whole: Span,
}

impl Module {
    /// Where the last statement starts, if it is `name: type` with no value.
    pub fn last_annotation(&self) -> Option<Span> {
        let last = self.body.last()?.as_ann_assign_stmt().filter(|it| it.value.is_none())?;
        Some(self.whole.at(last.range.start().into()..last.range.end().into()))
    }
}

/// The statements of a span. Text that was cut out of a function may be indented as a whole.
pub(in crate::read) fn module(span: &Span) -> Result<Module> {
    let before = &span.source.text[..span.range().start];
    let first = span
        .text()
        .lines()
        .find(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    let is_indented = first.is_some_and(|line| line.starts_with([' ', '\t']));
    // The parser sees blanks for what is outside the span, so that its offsets are the source's.
    let opener = if is_indented { "if 1:\n" } else { "" };
    let blank = "\n".repeat(before.len());
    let text = format!("{opener}{blank}{}", span.text());
    check_limits(&text, span)?;
    let mut body: Vec<Stmt> = parse_module(&text)
        .map_err(|error| refusal(&error, opener.len(), span))?
        .into_suite()
        .into_iter()
        .collect();
    if !is_indented {
        return Ok(Module { body, whole: span.clone() });
    }
    // The opener has moved every offset, so the text is given the same line in front, left empty.
    let shifted = format!("{}{}", " ".repeat(opener.len()), span.source.text);
    let whole =
        Span::whole(crate::source::Source { name: span.source.name.clone(), text: shifted });
    if let Stmt::If(block) = body.remove(0) {
        body.splice(..0, block.body);
    }
    Ok(Module { body, whole })
}

pub(super) fn expression(span: &Span) -> Result<Expr> {
    check_limits(span.text(), span)?;
    let range = TextRange::new(
        TextSize::new(span.range().start as u32),
        TextSize::new(span.range().end as u32),
    );
    Ok(parse_parenthesized_expression_range(&span.source.text, range)
        .map_err(|error| refusal(&error, 0, span))?
        .into_expr())
}

/// Whether the text is arithmetic on numbers, calls and names that `is_known` accepts.
pub(in crate::read) fn is_arithmetic(span: &Span, is_known: &dyn Fn(&str) -> bool) -> bool {
    fn holds(expr: &Expr, is_known: &dyn Fn(&str) -> bool) -> bool {
        match expr {
            Expr::NumberLiteral(_) => true,
            Expr::Name(name) => {
                is_known(&name.id)
                    || name.id.strip_prefix('_').is_some_and(|it| it.parse::<u64>().is_ok())
            }
            Expr::Call(call) => {
                call.arguments.range.start() == ruff_text_size::Ranged::end(&*call.func)
            }
            Expr::Attribute(it) => holds(&it.value, is_known),
            Expr::Subscript(it) => holds(&it.value, is_known),
            Expr::UnaryOp(it) => holds(&it.operand, is_known),
            Expr::BinOp(it) => {
                it.op != Operator::Div && holds(&it.left, is_known) && holds(&it.right, is_known)
            }
            Expr::If(it) => [&it.body, &it.orelse].iter().all(|arm| holds(arm, is_known)),
            _ => false,
        }
    }
    expression(span).is_ok_and(|expr| holds(&expr, is_known))
}

fn refusal(error: &ParseError, shift: usize, span: &Span) -> Diagnostic {
    let text = &span.source.text;
    let [start, end] = [error.location.start(), error.location.end()]
        .map(|at| text.floor_char_boundary(usize::from(at).saturating_sub(shift)));
    Diagnostic::new(format!("this is not Python: {}", error.error))
        .of_kind(ErrorKind::Syntax)
        .at(&span.at(start..end.max(start)))
}

/// The parser itself has no limits.
fn check_limits(text: &str, span: &Span) -> Result<()> {
    let mut lexer = lexer::lex(text, Mode::Module);
    // For each open bracket: the tokens since its last comma, and the most in any of its items.
    let (mut open, mut indents, mut lambdas) = (vec![(0, 0)], 0_usize, 0);
    for _ in 0..MAX_TOKENS {
        match lexer.next_token() {
            TokenKind::EndOfFile => return Ok(()),
            TokenKind::Lpar
            | TokenKind::Lsqb
            | TokenKind::Lbrace
            | TokenKind::FStringStart
            | TokenKind::TStringStart => open.push((0, 0)),
            TokenKind::Rpar
            | TokenKind::Rsqb
            | TokenKind::Rbrace
            | TokenKind::FStringEnd
            | TokenKind::TStringEnd
                if open.len() > 1 =>
            {
                let (run, most) = open.pop().unwrap_or_default();
                open.last_mut().into_iter().for_each(|outer| outer.0 += 1 + most.max(run));
            }
            TokenKind::Newline => (open, lambdas) = (vec![(0, 0)], 0),
            TokenKind::Comma => {
                open.last_mut().into_iter().for_each(|it| *it = (0, it.0.max(it.1)))
            }
            TokenKind::Indent => indents += 1,
            TokenKind::Dedent => indents = indents.saturating_sub(1),
            TokenKind::Lambda => lambdas += 1,
            TokenKind::Name
            | TokenKind::Int
            | TokenKind::String
            | TokenKind::Comment
            | TokenKind::NonLogicalNewline => {}
            _ => open.last_mut().into_iter().for_each(|it| it.0 += 1),
        }
        if open.len().max(indents).max(lambdas) > MAX_NESTING
            || open.iter().map(|it| it.0).sum::<usize>() > MAX_HEIGHT
        {
            let message = format!(
                "{} nests more than {MAX_NESTING} deep, or has more than {MAX_HEIGHT} operators in a row",
                span.source.name
            );
            return Err(Diagnostic::new(message)
                .of_kind(ErrorKind::Syntax)
                .help("give the inner parts names of their own"));
        }
    }
    Err(Diagnostic::new(format!("{} comes to more than {MAX_TOKENS} tokens", span.source.name))
        .help("pass only the part that declares the layouts"))
}

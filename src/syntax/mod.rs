//! From text to syntax trees. One lexer and one parser read CuTe's print notation, C++ and Python.
//!
//! A source is first cut into declarations by its brackets alone. An initialiser stays a run of
//! tokens until something needs its value, so a kernel may hold any amount of code that is not
//! understood here.

mod ast;
mod block;
mod changes;
mod compiler_text;
mod cpp_scan;
mod cpp_statement;
mod dialect;
mod division;
mod dsl_text;
mod lexer;
mod log_text;
mod parser;
mod pasted;
mod preprocessor;
mod printed;
mod python_scan;
mod tokens;

use std::collections::HashSet;

pub(crate) use ast::{Argument, Expr, ExprKind, PrintedPointer};
pub(crate) use block::{Block, Declared, Init, Item, ItemKind, Template};
pub(crate) use dialect::{Dialect, Ints};
pub(crate) use parser::{COMPARISONS, parse};
pub(crate) use preprocessor::Macros;
pub(crate) use tokens::Tokens;

use crate::source::{ErrorKind, Result, Source, Span};

/// How deep brackets, blocks and values may nest.
pub(crate) const MAX_NESTING: usize = 128;

/// A source cut into its declarations and statements.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub block: std::rc::Rc<Block>,
    pub dialect: Dialect,
    /// What the source's own spelling says of its bare integers.
    pub ints: Ints,
    pub span: Span,
}

/// Decides a `#if`. Every name in the condition has been replaced by a number.
pub(crate) type Condition<'a> = &'a mut dyn FnMut(&Tokens) -> Result<bool>;

/// Reads a source, which may be pasted from a log or a compiler. `macros` gains its `#define`s.
/// `variables` are those of earlier sources.
pub(crate) fn read(
    source: Source,
    macros: &mut Macros,
    variables: &HashSet<String>,
    holds: Condition,
) -> Result<Program> {
    scan(source, macros, variables, holds).map_err(|error| error.of_kind(ErrorKind::Syntax))
}

fn scan(
    source: Source,
    macros: &mut Macros,
    variables: &HashSet<String>,
    holds: Condition,
) -> Result<Program> {
    let span = Span::whole(pasted::clean(source)?);
    let dialect = Dialect::of(&span);
    let tokens = lexer::lex(&span, dialect)?;
    if dialect == Dialect::Notation {
        division::check(&tokens, &|name| variables.contains(name) || macros.is_defined(name))?;
    }
    let tokens = macros.preprocess(tokens, dialect, holds)?;
    let ints = Ints::of(&span, dialect, &tokens);
    let tokens = Tokens::new(tokens, dialect, &span)?;
    let block = match dialect {
        Dialect::Python => python_scan::scan(&tokens)?,
        _ => cpp_scan::scan(&tokens, !span.source.is_cpp_file())?,
    };
    Ok(Program { block: block.into(), dialect, ints, span })
}

//! The condition of a `#if`, which holds, fails or cannot be decided.

use super::Dialect;
use super::ast::{Expr, ExprKind};
use super::lexer::{Token, TokenKind};
use super::macros::{Expansion, Macro};
use super::number::{IntType, Number};
use super::parser::parse;
use super::preprocessor::Preprocessor;
use super::tokens::{Style, Tokens};
use crate::library::Ints;
use crate::source::{Result, Span};

/// The headers that were included and not read.
#[derive(Clone, Debug, Default)]
pub(super) struct Missing {
    /// The first `#include` of a header of the user's that is not found. It may define anything.
    pub own: Option<Span>,
    pub has_library: bool,
}

/// Starts of reserved names that nvcc on Linux defines only as `--arch` and `-D` say.
const KNOWN_ABSENT: &[&str] = &[
    "__CUDA_ARCH",
    "__CUDA_NO",
    "__CUDACC_RTC",
    "__CUDACC_DEBUG",
    "__HIP",
    "__AMD",
    "__SYCL",
    "_WIN",
    "_MSC",
    "__APPLE",
    "__clang",
    "__INTELLISENSE",
];

/// Starts of names that CUTLASS's and CUDA's own headers define.
const OF_LIBRARIES: &[&str] =
    &["CUTE_ARCH_", "CUTLASS_ARCH_", "CUTLASS_M", "CUTLASS_VERSION", "CUDA_VERSION", "CUDART_"];

/// Starts of other names that the libraries which are not read define, and the C library.
const OF_HEADERS: &[&str] = &[
    "CUTE_",
    "CUTLASS_",
    "CUDA_ARCH_",
    "CUDA_ARRAY3D_",
    "CUDA_EXTERNAL_",
    "CUDA_IPC_",
    "cuda",
    "CU_",
    "CUB_",
    "CUBLAS",
    "CUDNN",
    "CURAND",
    "CCCL_",
    "THRUST_",
    "NV_",
    "TORCH_",
    "C10_",
    "AT_",
    "PYBIND11_",
    "PY_",
    "Py_",
    "FLT_",
    "DBL_",
    "EXIT_",
    "SEEK_",
    "HUGE_VAL",
    "PRId",
    "PRIu",
    "PRIx",
    "M_PI",
    "M_LN",
    "M_LOG",
    "M_SQRT",
    "M_1_PI",
    "M_2_",
    "FP_",
    "CLOCKS_",
];

const OF_C: &[&str] = &[
    "CHAR_BIT", "BUFSIZ", "EOF", "NULL", "NAN", "INFINITY", "M_E", "assert", "errno", "offsetof",
    "stdin", "stdout", "stderr", "va_start", "va_arg", "va_end", "va_copy",
];

impl Preprocessor {
    pub fn is_surely_defined(&self, name: &str) -> Option<bool> {
        let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let is_reserved = name
            .strip_prefix('_')
            .is_some_and(|rest| rest.starts_with(|c: char| c == '_' || c.is_uppercase()));
        let is_limit = name.ends_with("_MAX") || name.ends_with("_MIN");
        let is_feature =
            name.starts_with("CUDA_") && (name.contains("_ENABLE") || name.ends_with("_ACTIVATED"));
        let is_included = self.missing.has_library
            && (is_limit || is_feature || starts(OF_HEADERS) || OF_C.contains(&name));
        match self.definitions.get(name).map(|found| &**found) {
            Some(Macro::Undecided(..)) => None,
            Some(found) => Some(!matches!(found, Macro::Removed)),
            None if starts(KNOWN_ABSENT) => Some(false),
            None if is_reserved || is_included || starts(OF_LIBRARIES) => None,
            None => self.missing.own.is_none().then_some(false),
        }
    }

    pub fn holds(
        &self,
        mut tokens: &[Token],
        line: &Span,
        work: &mut usize,
    ) -> Result<Option<bool>> {
        let answer = |token: &Token, holds: Option<bool>| Token {
            // A string parses as an operand, and has no value.
            kind: holds
                .map_or(TokenKind::Text, |holds| TokenKind::Int(holds.into(), IntType::LONG)),
            ..token.clone()
        };
        let mut resolved = Vec::new();
        while let Some((first, rest)) = tokens.split_first() {
            let (token, rest) = match rest {
                [open, name, _close, rest @ ..] if first.is("defined") && open.is("(") => {
                    (answer(first, self.is_surely_defined(name.text())), rest)
                }
                [name, rest @ ..] if first.is("defined") => {
                    (answer(first, self.is_surely_defined(name.text())), rest)
                }
                _ => (first.clone(), rest),
            };
            resolved.push(token);
            tokens = rest;
        }
        let mut expanded = Vec::new();
        Expansion::new(&self.definitions, None, work).expand(&resolved, &mut expanded)?;
        for token in &mut expanded {
            *token = match token.name() {
                _ if token.is_undecided() => answer(token, None),
                None | Some("and" | "or" | "not") => continue,
                Some(word @ ("true" | "false")) => answer(token, Some(word == "true")),
                Some(name) => answer(token, self.is_surely_defined(name).map(|_| false)),
            };
        }
        let tokens =
            Tokens::new(expanded, Style { dialect: Dialect::Cpp, ints: Ints::Cpp }, 0, line)?;
        let value = parse(&tokens, &|_| true).ok().and_then(|condition| value(&condition));
        Ok(value.map(|number| number.value != 0))
    }
}

/// All of the preprocessor's arithmetic is in 64 bits.
fn value(expr: &Expr) -> Option<Number> {
    let number = match &expr.kind {
        ExprKind::Int(value, ty) => {
            // With no suffix, `0xffffffff` is unsigned only where an `int` has 32 bits.
            let has_suffix = !ty.is_signed && expr.span.text().contains(['u', 'U']);
            let is_unsigned = has_suffix || i64::try_from(*value).is_err();
            Number::new(*value, if is_unsigned { IntType::SIZE } else { IntType::LONG })
        }
        ExprKind::Unary(operator @ ("-" | "+" | "!" | "~"), operand) => {
            value(operand)?.unary(operator).ok()?
        }
        ExprKind::Chain(first, rest) => {
            rest.iter().fold(value(first), |left, (operator, right)| {
                let (operands, settling) = ([left, value(right)], *operator == "||");
                let settles = |operand: &Number| (operand.value != 0) == settling;
                if matches!(*operator, "&&" | "||") && operands.iter().flatten().any(settles) {
                    return Some(Number::new(settling, IntType::LONG));
                }
                widened(operands[0]?.binary(operator, operands[1]?).ok()?)
            })?
        }
        ExprKind::Choice(parts) => {
            let [condition, first, second] =
                [value(&parts[0])?, value(&parts[1])?, value(&parts[2])?];
            if condition.value != 0 { first } else { second }
                .converted(first.ty.common(second.ty))
                .ok()?
        }
        _ => return None,
    };
    widened(number)
}

fn widened(number: Number) -> Option<Number> {
    number.converted(number.ty.common(IntType::LONG)).ok()
}

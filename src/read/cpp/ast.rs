//! The syntax tree of an expression or of a type.

use super::number::IntType;
use crate::library::Value;
use crate::library::pointers::PrintedPointer;
use crate::source::{Result, Span};

/// Makes a printed object of the values of its parts, of which the parser fixes the number.
pub(super) type Rebuild = fn(&[Value]) -> Result<Value>;

#[derive(Clone, Debug)]
pub(super) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(super) enum ExprKind {
    Int(u64, IntType),
    Static(i64),
    /// `M_0|(16&400)=16`.
    MixedBits {
        value: i64,
        runtime_mask: i64,
    },
    /// The Python DSL's `?`, or `?{div=8}` for a multiple of 8.
    Unknown {
        divisor: i64,
    },
    /// A string or a floating-point number.
    Unusable,
    IntegerType(IntType),
    Name(String),
    /// `::name`.
    Global(String),
    /// `of::name`, `of.name` or `of->name`.
    Member {
        of: Box<Expr>,
        name: String,
    },
    /// `callee<templates>(arguments)`, with either list or both.
    Apply {
        callee: Box<Expr>,
        templates: Option<Vec<Expr>>,
        arguments: Option<Vec<Argument>>,
    },
    Index {
        of: Box<Expr>,
        index: Box<Expr>,
    },
    Tuple(Vec<Expr>),
    /// `shape:stride`.
    Layout(Box<[Expr; 2]>),
    /// `scale@mode`.
    Basis {
        scale: Box<Expr>,
        mode: i64,
    },
    /// `a o b o c`.
    Composition(Vec<Expr>),
    /// `{4}`, an offset between two `o`.
    Offset(Box<Expr>),
    /// With its swizzle.
    Pointer(Box<PrintedPointer>, Option<Box<Expr>>),
    /// Printed text that needs no evaluation, such as the type of one of the DSL's atoms.
    Known(Box<Value>),
    Rebuilt(Rebuild, Vec<Expr>),
    /// A type with `*`, `&`, `&&`, `const`, `volatile` or `...`.
    Decorated(&'static str, Box<Expr>),
    Unary(&'static str, Box<Expr>),
    /// Operators that apply from left to right. The list is flat, so a long sum is not deep.
    Chain(Box<Expr>, Vec<(&'static str, Expr)>),
    /// The condition, then the two values.
    Choice(Box<[Expr; 3]>),
    /// An assignment of any kind, `++` or `--`.
    Change {
        target: Box<Expr>,
        value: Option<Box<Expr>>,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Argument {
    pub keyword: Option<String>,
    pub value: Expr,
}

impl Expr {
    /// The `c` of `a::b::c`, or nothing.
    pub fn last_name(&self) -> &str {
        match &self.kind {
            ExprKind::Name(name) | ExprKind::Global(name) | ExprKind::Member { name, .. } => name,
            _ => "",
        }
    }

    pub fn children(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Member { of: only, .. }
            | ExprKind::Basis { scale: only, .. }
            | ExprKind::Offset(only)
            | ExprKind::Pointer(_, Some(only))
            | ExprKind::Decorated(_, only)
            | ExprKind::Unary(_, only) => vec![only],
            ExprKind::Apply { callee, templates, arguments } => {
                let arguments = arguments.iter().flatten().map(|argument| &argument.value);
                [&**callee].into_iter().chain(templates.iter().flatten()).chain(arguments).collect()
            }
            ExprKind::Index { of, index } => vec![of, index],
            ExprKind::Tuple(items) | ExprKind::Composition(items) | ExprKind::Rebuilt(_, items) => {
                items.iter().collect()
            }
            ExprKind::Layout(parts) => parts.iter().collect(),
            ExprKind::Choice(parts) => parts.iter().collect(),
            ExprKind::Chain(first, rest) => {
                [&**first].into_iter().chain(rest.iter().map(|(_, it)| it)).collect()
            }
            ExprKind::Change { target, value } => {
                [target].into_iter().chain(value).map(|it| &**it).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether it ends in `...`, which the parser gives to the last operand.
    pub fn is_expansion(&self) -> bool {
        match &self.kind {
            ExprKind::Decorated(decoration, _) => *decoration == "...",
            ExprKind::Unary(_, last) => last.is_expansion(),
            ExprKind::Chain(_, rest) => rest.last().is_some_and(|(_, last)| last.is_expansion()),
            ExprKind::Choice(parts) => parts[2].is_expansion(),
            _ => false,
        }
    }

    /// Whether the unqualified `name` occurs anywhere.
    pub fn mentions(&self, name: &str) -> bool {
        matches!(&self.kind, ExprKind::Name(own) if own == name)
            || self.children().iter().any(|child| child.mentions(name))
    }
}

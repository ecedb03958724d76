//! The syntax tree of an expression.

use crate::source::Span;

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    Int(i64),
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
    Text,
    Name(String),
    /// `of::name` or `of.name`.
    Member {
        of: Box<Expr>,
        name: String,
    },
    /// `callee<templates>(arguments)`, with either list or both; braces do for parentheses.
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
    Pointer(Box<PrintedPointer>),
    /// The type `T*`.
    PointerTo(Box<Expr>),
    Unary(&'static str, Box<Expr>),
    /// Operators that apply from left to right. The list is flat, so a long sum is not deep.
    Chain(Box<Expr>, Vec<(&'static str, Expr)>),
    /// The condition, then the two values.
    Choice(Box<[Expr; 3]>),
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    pub keyword: Option<String>,
    pub value: Expr,
}

/// A pointer as CuTe prints it: `Sw<3,4,3>_smem_ptr[16b](0x7f00)`.
#[derive(Clone, Debug)]
pub(crate) struct PrintedPointer {
    /// `gmem`, `smem`, `rmem`, `tmem`, or empty.
    pub space: &'static str,
    pub element_bits: i64,
    pub sparsity: Option<i64>,
    pub swizzle: Option<Expr>,
    pub address: Option<i64>,
    /// The bit of its byte at which a narrow element starts.
    pub bit: i64,
    /// What the DSL prints in place of an address.
    pub alignment: Option<i64>,
    /// `(unset)`: a layout's flag, and not a tensor's pointer.
    pub is_flag: bool,
}

//! What is plain: it can give only numbers and CuTe's own values, which keep no references.

use foldhash::HashMap;

use super::Dialect;
use super::ast::Expr;
use super::index::Index;
use super::items::{Base, Declared, Init, Item, Kind};
use super::number::names_integer;
use super::tokens::Tokens;
use crate::library::registry;

/// Names that are not built in, and are known to change no variable that they are given.
const READING: &[&str] = &[
    "printf",
    "assert",
    "gemm",
    "clear",
    "fill",
    "axpby",
    "copy_if",
    "cute",
    "cutlass",
    "std",
    "get",
    "begin",
    "launch_kernel_on_cluster",
    "with",
    "umma_arrive_multicast",
    "umma_arrive_multicast_2x1SM",
];

/// Through how many names a declaration is followed. A `depth` counts those passed so far.
const MAX_NAMES: usize = 64;

/// The set of all that is plain, worked out as it is asked about.
pub(super) struct Plain<'a> {
    index: &'a Index,
    known: HashMap<String, bool>,
}

impl<'a> Plain<'a> {
    pub fn new(index: &'a Index) -> Self {
        Plain { index, known: HashMap::default() }
    }

    pub fn has_expr(&mut self, expr: &Expr) -> bool {
        (expr.last_name().is_empty() || self.has_name(expr.last_name(), 0))
            && expr.children().into_iter().all(|it| self.has_expr(it))
    }

    pub fn has_name(&mut self, name: &str, depth: usize) -> bool {
        if let Some(&known) = self.known.get(name) {
            return known;
        }
        // A name that is bound anew from itself is as plain as its first value.
        self.known.insert(name.to_owned(), true);
        let all = self.index.declarations(name);
        let is_plain = depth < MAX_NAMES
            && (!all.is_empty() || is_library(name))
            && all.iter().all(|item| self.has_item(item, depth + 1));
        self.known.insert(name.to_owned(), is_plain);
        is_plain
    }

    pub fn has_item(&mut self, item: &Item, depth: usize) -> bool {
        match &item.kind {
            Kind::Variable {
                ty: Declared { base: Base::Auto, .. },
                init: Init::Value(tokens) | Init::Part(tokens, _),
                ..
            }
            | Kind::Assignment(tokens) => self.has_text(tokens, depth),
            Kind::Variable { ty: Declared { base: Base::Auto, .. }, .. } => false,
            Kind::Variable { ty, storage, .. } => {
                storage.is_constexpr && storage.is_parameter || self.has_type(ty, depth)
            }
            Kind::Alias(Some(ty)) => {
                !ty.is_reference()
                    && !matches!(&ty.base, Base::Spelled(it) if it.mentions("&"))
                    && self.has_type(ty, depth)
            }
            Kind::Enumerator(_)
            | Kind::Unscoped(_)
            | Kind::Enumeration { .. }
            | Kind::Namespace { .. } => true,
            Kind::Import(_) => is_library(&item.name),
            _ => false,
        }
    }

    pub fn has_type(&mut self, ty: &Declared, depth: usize) -> bool {
        match &ty.base {
            _ if ty.decorations.contains(&"*") => true,
            Base::Spelled(tokens)
                if tokens.text(0) == "decltype"
                    && (tokens.text(2) == "(" || tokens.text(3) == ")") =>
            {
                false
            }
            Base::Spelled(tokens) => {
                matches!(tokens.text(0), "Tensor" | "Layout") || self.has_text(tokens, depth)
            }
            Base::Auto => true,
            Base::Defined(item) => matches!(item.kind, Kind::Enumeration { .. }),
        }
    }

    fn has_text(&mut self, tokens: &Tokens, depth: usize) -> bool {
        let has_lambda = tokens.style().dialect != Dialect::Notation && tokens.mentions("[");
        let mut names = tokens.all().iter().filter_map(|token| token.name());
        !has_lambda
            && names.all(|name| {
                matches!(name, "o" | "typename" | "const") || self.has_name(name, depth)
            })
    }
}

pub(super) fn is_library(name: &str) -> bool {
    READING.contains(&name) || names_integer(name) || registry::is_known(name)
}

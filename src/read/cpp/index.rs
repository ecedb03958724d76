//! Every declaration by its name alone, for what must be known before any scope is.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::items::{Block, Item, Kind};
use super::lexer::TokenKind;
use super::tokens::Tokens;
use crate::source::Span;

/// An overloaded operator. None is ever called.
#[derive(Clone, Debug)]
struct Operator {
    symbol: String,
    parameters: Vec<Tokens>,
    span: Span,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Index {
    declarations: HashMap<String, Vec<Rc<Item>>>,
    variables: HashSet<String>,
    templates: HashSet<String>,
    /// The names that opaque statements could declare.
    unread: HashSet<String>,
    /// The names that a template may specialise from outside their scope.
    pub specialised: HashMap<String, Rc<Item>>,
    /// The top of each source.
    pub roots: Vec<Rc<Block>>,
    operators: Vec<Operator>,
    /// The functions that are defined as friends, which only their arguments find.
    pub friends: HashSet<String>,
    /// Whether a cast may remove a `const`.
    pub has_const_cast: bool,
    /// Whether a `_Pragma` may pack structs, as `#pragma pack` does.
    pub has_pack_operator: bool,
    pub token_count: usize,
}

impl Index {
    pub fn add(&mut self, block: &Block) {
        for item in &block.items {
            if !item.name.is_empty() {
                self.declarations.entry(item.name.clone()).or_default().push(item.clone());
            }
            match &item.kind {
                Kind::Opaque { declares, .. } => {
                    self.unread.extend(declares.iter().cloned());
                    self.add_unread(&item.tokens);
                }
                Kind::Expression { .. } => self.has_pack_operator |= packs(&item.tokens),
                Kind::Function(_) => self.has_const_cast |= casts_to_reference(&item.tokens),
                _ => {}
            }
            match &item.kind {
                Kind::Opaque { declares, .. } if item.tokens.text(0) == "template" => {
                    let tokens = &item.tokens;
                    let qualified = tokens
                        .top_level(1)
                        .filter(|&at| tokens.text(at - 1) == "::")
                        .filter_map(|at| tokens.name(at));
                    let names = qualified.filter(|name| {
                        declares.binary_search_by(|it| it.as_str().cmp(name)).is_ok()
                    });
                    self.specialised.extend(names.map(|name| (name.to_owned(), item.clone())));
                }
                Kind::Function(it) if it.owner.is_some() && item.template.is_some() => {
                    self.templates.insert(item.name.clone());
                    self.specialised.insert(item.name.clone(), item.clone());
                }
                _ if item.template.is_some() => drop(self.templates.insert(item.name.clone())),
                Kind::Variable { .. } | Kind::Assignment(_) | Kind::Enumerator(_) => {
                    self.variables.insert(item.name.clone());
                }
                _ => {}
            }
            item.blocks().into_iter().for_each(|inner| self.add(inner));
        }
    }

    /// Notes the operator or the friend that an opaque statement declares, and what it packs.
    fn add_unread(&mut self, tokens: &Tokens) {
        self.has_pack_operator |= packs(tokens);
        if let Some(word) = tokens.find(0, &["operator"])
            && let Some(open) = tokens.find(word, &["("])
        {
            let symbol = (word + 1..open).map(|at| tokens.text(at)).collect();
            let span = tokens.slice(word..open).span();
            self.operators.push(Operator {
                symbol,
                parameters: tokens.inside(open).split_list(),
                span,
            });
        } else if tokens.find(0, &["friend"]).is_some() && tokens.find(0, &["{"]).is_some() {
            let called = tokens.top_level(0).filter(|&at| tokens.text(at + 1) == "(");
            self.friends.extend(called.filter_map(|at| tokens.name(at)).map(str::to_owned));
        }
    }

    /// Whether a parameter takes a struct or a stream, and so no number.
    fn takes_object(&self, parameter: &Tokens) -> bool {
        let is_struct = |it: &Rc<Item>| matches!(it.kind, Kind::Struct(_));
        let head = parameter.slice(0..parameter.find(0, &["<"]).unwrap_or(parameter.len()));
        let name = (0..head.len())
            .find_map(|at| head.name(at).filter(|it| *it != "const" && head.text(at + 1) != "::"));
        name.is_some_and(|name| {
            let all = self.declarations(name);
            name.ends_with("stream") || (!all.is_empty() && all.iter().all(is_struct))
        })
    }

    /// An overload of this operator that could take so many enumerators.
    pub fn overload(&self, symbol: &str, count: usize) -> Option<&Span> {
        let applies = |it: &&Operator| {
            let is_derived = matches!(
                (it.symbol.as_str(), symbol),
                ("==", "!=") | ("<=>", "<" | ">" | "<=" | ">=")
            );
            (it.symbol == symbol || is_derived)
                && it.parameters.len() == count
                && !it.parameters.iter().any(|it| self.takes_object(it))
        };
        self.operators.iter().find(applies).map(|it| &it.span)
    }

    /// Whether some operator takes a number by a reference through which it can write.
    pub fn has_writing_operator(&self) -> bool {
        self.operators.iter().flat_map(|it| &it.parameters).any(|it| {
            it.find(0, &["&", "&&"]).is_some()
                && it.find(0, &["const"]).is_none()
                && !self.takes_object(it)
        })
    }

    pub fn declarations(&self, name: &str) -> &[Rc<Item>] {
        self.declarations.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn may_declare(&self, name: &str) -> bool {
        self.declarations.contains_key(name) || self.unread.contains(name)
    }

    /// Whether the name may be that of a namespace of the user's, or stand for one.
    pub fn may_be_namespace(&self, name: &str) -> bool {
        let is_one = |it: &Rc<Item>| matches!(it.kind, Kind::Namespace { .. } | Kind::Import(_));
        self.unread.contains(name) || self.declarations(name).iter().any(is_one)
    }

    /// Whether `<` after the name compares. `is_given` says that it has a value from elsewhere.
    pub fn is_variable(&self, name: &str, is_given: bool) -> bool {
        let is_member = matches!(name, "value" | "x" | "y" | "z" | "kMinComputeCapability");
        (is_given || is_member || self.variables.contains(name))
            && !self.templates.contains(name)
            && crate::library::registry::find(name).is_none()
    }
}

/// Whether a statement starts with `_Pragma("pack(...)")`, perhaps after other pragmas.
fn packs(statement: &Tokens) -> bool {
    let mut pragmas = (0..).step_by(4).take_while(|&at| statement.text(at) == "_Pragma");
    pragmas.any(|at| statement.text(at + 2).contains("pack"))
}

/// Whether a function's body holds `(T&) x` or `(T*) &x`.
fn casts_to_reference(function: &Tokens) -> bool {
    let body = &function.all()[function.find(0, &["{"]).unwrap_or(function.len())..];
    body.array_windows().any(|[last, close, next]| {
        close.kind == TokenKind::Symbol(")")
            && match (last.text(), next.text()) {
                ("&", "(" | "*") | ("*", "&") => true,
                (last, _) => last == "&" && next.name().is_some(),
            }
    })
}

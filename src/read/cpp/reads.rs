//! The ways to only read a variable. Any other mention of it may change it.

use std::cell::OnceCell;
use std::rc::Rc;

use foldhash::HashMap;

use super::Dialect;
use super::ast::{Argument, Expr, ExprKind};
use super::index::Index;
use super::instance::is_pack;
use super::items::{Base, Block, Control, Function, Init, Item, Kind};
use super::lexer::Token;
use super::opaque::spelled_out;
use super::parser::parse;
use super::plain::{Plain, is_library};
use super::scan::is_macro_name;
use super::tokens::Tokens;
use crate::source::Span;

/// The built-in functions that give a reference to part of an argument.
const FORWARDING: &[&str] = &[
    "get",
    "front",
    "back",
    "shape",
    "stride",
    "layout",
    "data",
    "tensor",
    "min",
    "max",
    "layout_a",
    "layout_b",
    "offset",
    "conditional_return",
    "static_cast",
    "reinterpret_cast",
    "flatten",
];

/// Through how many functions a reference is followed.
const MAX_CALLS: usize = 8;

/// The first place from which a variable may have another value.
#[derive(Clone, Debug)]
pub(super) struct Change {
    pub at: usize,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Changes {
    /// Of the variables that the block declares.
    pub own: HashMap<String, Change>,
    /// Of those from outside. A member's name starts with `::`.
    pub free: HashMap<String, Change>,
    /// A `goto`, after which the order of statements says nothing.
    jump: Option<Span>,
    /// Code that is not seen, which may change any variable.
    unseen: Option<Span>,
}

impl Changes {
    /// Where something happens after which no variable's value is known.
    pub fn of_everything(&self) -> Option<&Span> {
        self.jump.as_ref().or(self.unseen.as_ref())
    }
}

pub(super) struct Reads<'a> {
    index: &'a Index,
    plain: Plain<'a>,
    /// Whether a function only reads its argument of this position, given so many template
    /// arguments that may be references.
    readers: HashMap<(String, usize, usize), bool>,
    has_writing_operator: OnceCell<bool>,
    calls: usize,
}

/// What one statement may change, before it is known whose variables those are.
#[derive(Default)]
struct Effects {
    changed: Vec<(String, Change)>,
    jump: Option<Span>,
}

impl Effects {
    /// Every name in code that is not understood may be changed.
    fn add_unread(&mut self, tokens: &Tokens) {
        let all = spelled_out(tokens);
        for (at, token) in all.iter().enumerate() {
            let is_member = at > 0 && matches!(all[at - 1].text(), "." | "->" | "::");
            let name = match token.name() {
                None => continue,
                Some("goto") => {
                    self.jump = Some(token.span.clone());
                    continue;
                }
                Some(name) if is_member => format!("::{name}"),
                Some(name) => name.to_owned(),
            };
            self.changed.push((name, Change { at: tokens.order(0), span: token.span.clone() }));
        }
    }

    /// What a block inside does to the variables around it. With `at`, it is done by then.
    fn add_inner(&mut self, inner: &Changes, at: Option<usize>) {
        let change = |it: &Change| Change { at: at.unwrap_or(it.at), span: it.span.clone() };
        self.changed.extend(inner.free.iter().map(|(name, it)| (name.clone(), change(it))));
        self.jump = inner.jump.clone().or(self.jump.take());
    }
}

impl<'a> Reads<'a> {
    pub fn new(index: &'a Index) -> Self {
        Reads {
            index,
            plain: Plain::new(index),
            readers: HashMap::default(),
            has_writing_operator: OnceCell::new(),
            calls: 0,
        }
    }

    /// `is_local` says that the block's variables are its own, as a function's are.
    pub fn changes(&mut self, block: &Block, is_local: bool) -> Rc<Changes> {
        if let Some(known) = block.changes.get() {
            return known.clone();
        }
        let mut changes = Changes::default();
        for item in &block.items {
            if is_local && let Some(name) = self.outer_name(item) {
                changes.free.entry(name).or_insert(Change { at: item.at, span: item.span.clone() });
            }
            let Effects { changed, jump } = self.of_item(item);
            for (name, change) in changed {
                let is_variable = |it: &Rc<Item>| !matches!(it.kind, Kind::Opaque { .. });
                let is_own = is_local && block.visible(&name, change.at).iter().any(is_variable);
                let first = if is_own { &mut changes.own } else { &mut changes.free }
                    .entry(name)
                    .or_insert(change.clone());
                if change.at < first.at {
                    *first = change;
                }
            }
            changes.jump = jump.or(changes.jump);
            changes.unseen = self.unseen_in(item).or(changes.unseen);
        }
        block.changes.get_or_init(|| Rc::new(changes)).clone()
    }

    /// The places in a statement that may change the variable of this name.
    pub fn mentions_that_change(&mut self, statement: &Item, name: &str) -> Vec<Span> {
        let changed = self.of_item(statement).changed.into_iter();
        changed.filter(|it| it.0 == name).map(|it| it.1.span).collect()
    }

    /// The variable from outside that a declaration may stand for: it is `extern`, or what reads as
    /// its type may be none, as in `a * b;` and `UNROLL b = 8;`.
    fn outer_name(&self, item: &Item) -> Option<String> {
        let Kind::Variable { ty, .. } = &item.kind else { return None };
        if ty.extents.is_empty() && item.tokens.find(0, &["extern"]).is_some() {
            return Some(format!("::{}", item.name));
        }
        let Base::Spelled(base) = &ty.base else { return None };
        let word = base.name(0).filter(|_| base.len() == 1)?;
        let may_be_no_type = match self.index.declarations(word) {
            [] => is_macro_name(word),
            all => all.iter().all(|it| matches!(it.kind, Kind::Variable { .. })),
        };
        may_be_no_type.then(|| item.name.clone())
    }

    /// After [`Self::of_item`], which has visited the item's blocks. A function's body runs only
    /// when it is called.
    fn unseen_in(&self, item: &Item) -> Option<Span> {
        match item.kind {
            Kind::Expression { ends_in_semicolon: true } | Kind::Opaque { .. }
                if self.hides_code(&item.tokens) =>
            {
                Some(item.span.clone())
            }
            Kind::Function(_) => None,
            _ => item.blocks().into_iter().find_map(|inner| inner.changes.get()?.unseen.clone()),
        }
    }

    fn of_item(&mut self, item: &Item) -> Effects {
        let mut found = Effects::default();
        if let Kind::Variable { ty, .. } | Kind::Alias(Some(ty)) = &item.kind {
            ty.extents.iter().for_each(|extent| self.of_tokens(extent, true, &mut found));
        }
        match &item.kind {
            Kind::Variable {
                ty,
                init: Init::Value(tokens) | Init::Arguments(tokens) | Init::Part(tokens, _),
                ..
            } => {
                if ty.is_reference() {
                    found.add_unread(tokens);
                }
                let is_read = self.plain.has_type(ty, 0);
                let is_list = matches!(item.kind, Kind::Variable { init: Init::Arguments(_), .. });
                for tokens in if is_list { tokens.split_list() } else { vec![tokens.clone()] } {
                    self.of_tokens(&tokens, is_read, &mut found);
                }
            }
            Kind::Assignment(tokens) | Kind::Return(tokens) if !tokens.is_empty() => {
                let is_read = item.name.is_empty()
                    || !self.has_writing_operator()
                    || self.plain.has_name(&item.name, 0);
                self.of_tokens(tokens, is_read, &mut found)
            }
            Kind::Expression { ends_in_semicolon: true } if self.hides_code(&item.tokens) => {
                found.add_unread(&item.tokens)
            }
            Kind::Expression { .. } => self.of_tokens(&item.tokens, true, &mut found),
            Kind::Opaque { maybe, .. } => {
                found.add_unread(&item.tokens);
                maybe.iter().for_each(|block| drop(self.changes(block, true)));
            }
            Kind::Branch { control, arms, .. } => {
                if let Control::If(condition) = control {
                    self.of_tokens(condition, true, &mut found);
                }
                for arm in arms {
                    // What a loop changes has changed when its next round starts.
                    let at = matches!(control, Control::Other).then(|| item.tokens.order(0));
                    found.add_inner(&self.changes(arm, true), at);
                }
            }
            Kind::Function(function) => found.changed = self.of_function(function, &item.tokens),
            _ => {
                for inner in item.blocks() {
                    found.add_inner(&self.changes(inner, false), None);
                }
            }
        }
        found
    }

    /// A jump never leaves its function.
    fn of_function(&mut self, function: &Function, whole: &Tokens) -> Vec<(String, Change)> {
        let mut found = Effects::default();
        if let Some(body) = &function.body {
            found.add_inner(&self.changes(body, true), None);
        }
        // It may hand out a reference to anything that it names.
        if function.result.is_reference() || !self.plain.has_type(&function.result, 0) {
            found.add_unread(whole);
        }
        found.changed.retain(|(name, _)| function.parameters.named(name).is_empty());
        found.add_inner(&self.changes(&function.parameters, false), None);
        found.changed
    }

    /// Whether a statement is a header that was not read, or a macro that nothing defines.
    fn hides_code(&self, statement: &Tokens) -> bool {
        let includes = |it: &Token| it.is_undecided() && it.text().contains("include");
        let is_unknown_macro = |name: &str| {
            (statement.len() == 1 || (statement.text(1) == "(" && is_macro_name(name)))
                && !matches!(name, "break" | "continue" | "throw")
                && !["CUTE_", "CUTLASS_"].iter().any(|start| name.starts_with(start))
                && !is_library(name)
                && self.index.declarations(name).is_empty()
        };
        statement.style().dialect == Dialect::Cpp
            && (statement.all().iter().any(includes)
                || statement.name(0).is_some_and(is_unknown_macro))
    }

    fn has_writing_operator(&self) -> bool {
        *self.has_writing_operator.get_or_init(|| self.index.has_writing_operator())
    }

    fn of_tokens(&mut self, tokens: &Tokens, is_read: bool, found: &mut Effects) {
        match parse(tokens, &|name| self.index.is_variable(name, false)) {
            Ok(expr) => self.of_expr(&expr, is_read, tokens, found),
            Err(_) => return found.add_unread(tokens),
        }
        if let Some(at) = (3..tokens.len()).find(|&at| self.is_cast_address(tokens, at)) {
            found.add_unread(&tokens.from(at));
        }
    }

    /// Whether this is the `&` of `(T) &x`, which parses as an operator between two values.
    fn is_cast_address(&self, tokens: &Tokens, at: usize) -> bool {
        let names_type = |name| {
            let all = self.index.declarations(name);
            let is_in_path = |at: &usize| tokens.name(*at).is_some() || tokens.text(*at) == "::";
            (0..at - 1).rfind(|at| !is_in_path(at)).is_some_and(|at| tokens.text(at) == "(")
                && (all.is_empty()
                    || all.iter().any(|it| matches!(it.kind, Kind::Alias(_) | Kind::Import(_))))
        };
        tokens.text(at) == "&"
            && tokens.text(at - 1) == ")"
            && (tokens.text(at - 2) == ">" || tokens.name(at - 2).is_some_and(names_type))
    }

    /// `is_read` says that nothing is done to the result but to copy it.
    fn of_expr(&mut self, expr: &Expr, is_read: bool, whole: &Tokens, found: &mut Effects) {
        let mut note = |name: String| {
            found.changed.push((name, Change { at: whole.order(0), span: expr.span.clone() }))
        };
        let dialect = whole.style().dialect;
        let parts: Vec<(&Expr, bool)> = match &expr.kind {
            ExprKind::Chain(..) | ExprKind::Change { .. } | ExprKind::Index { .. }
                if self.has_writing_operator() && !self.plain.has_expr(expr) =>
            {
                expr.children().into_iter().map(|it| (it, false)).collect()
            }
            ExprKind::Name(name) if !is_read => return note(name.clone()),
            ExprKind::Global(name) if !is_read => return note(format!("::{name}")),
            ExprKind::Member { of, name } => {
                if !is_read {
                    note(format!("::{name}"));
                }
                vec![(of, is_read)]
            }
            ExprKind::Change { target, value } => [(&**target, false)]
                .into_iter()
                .chain(self.library_arguments(target).iter().map(|it| (&it.value, false)))
                .chain(value.iter().map(|it| (&**it, true)))
                .collect(),
            ExprKind::Unary(operator, operand) => vec![(operand, *operator != "&")],
            ExprKind::Index { of, index } => {
                vec![(of, is_read || dialect == Dialect::Cpp), (index, true)]
            }
            // A stream reads into what follows its `>>`.
            ExprKind::Chain(first, rest) => {
                let is_number = matches!(first.kind, ExprKind::Int(..) | ExprKind::Chain(..))
                    || self.plain.has_name(first.last_name(), 0);
                [(&**first, true)]
                    .into_iter()
                    .chain(rest.iter().map(|(operator, it)| (it, *operator != ">>" || is_number)))
                    .collect()
            }
            ExprKind::Apply { callee, templates, arguments } => {
                let name = callee.last_name();
                let has_reference =
                    |it: &Expr| matches!(it.kind, ExprKind::Decorated("&" | "&&", _));
                let takes_copies = !templates.iter().flatten().any(has_reference)
                    && (is_read || !FORWARDING.contains(&name));
                let may_refer = |it: &Expr| it.mentions("decltype") || !self.plain.has_expr(it);
                let explicit = templates
                    .as_deref()
                    .unwrap_or_default()
                    .iter()
                    .rposition(may_refer)
                    .map_or(0, |last| last + 1);
                let mut parts = vec![match &callee.kind {
                    ExprKind::Member { of, .. } => (&**of, takes_copies && is_library(name)),
                    _ => (&**callee, true),
                }];
                // After a pack, an argument's position is not known.
                let pack = arguments.iter().flatten().position(|it| it.value.is_expansion());
                for (position, argument) in arguments.iter().flatten().enumerate() {
                    argument
                        .keyword
                        .iter()
                        .filter(|_| dialect != Dialect::Notation)
                        .for_each(|name| note(name.clone()));
                    let is_reader = if name.is_empty() {
                        self.plain.has_expr(callee)
                    } else {
                        pack.is_none_or(|pack| position <= pack)
                            && self.is_reader(name, position, explicit)
                    };
                    parts.push((&argument.value, takes_copies && is_reader));
                }
                parts
            }
            ExprKind::Choice(_) | ExprKind::Tuple(_) => {
                expr.children().into_iter().map(|it| (it, is_read)).collect()
            }
            _ => expr.children().into_iter().map(|it| (it, true)).collect(),
        };
        parts.into_iter().for_each(|(part, is_read)| self.of_expr(part, is_read, whole, found));
    }

    /// Those of a call of a built-in function. If its result is written, that is a part of one.
    fn library_arguments<'e>(&self, call: &'e Expr) -> &'e [Argument] {
        match &call.kind {
            ExprKind::Apply { callee, arguments: Some(arguments), .. }
                if is_library(callee.last_name())
                    && self.index.declarations(callee.last_name()).is_empty() =>
            {
                arguments
            }
            _ => &[],
        }
    }

    /// The first `explicit` template arguments are not deduced, and so may be references.
    fn is_reader(&mut self, function: &str, position: usize, explicit: usize) -> bool {
        let key = (function.to_owned(), position, explicit);
        if let Some(&known) = self.readers.get(&key) {
            return known;
        }
        // A function that calls itself is taken to change the argument.
        self.readers.insert(key.clone(), false);
        let all = self.index.declarations(function);
        let is_reader = (!all.is_empty() || is_library(function))
            && all.iter().all(|item| self.is_reading_overload(item, position, explicit));
        self.readers.insert(key, is_reader);
        is_reader
    }

    fn is_reading_overload(&mut self, item: &Item, position: usize, explicit: usize) -> bool {
        let Kind::Function(function) = &item.kind else { return self.plain.has_item(item, 0) };
        let parameters = &function.parameters.items;
        let Some(parameter) = parameters.get(position).or(parameters.last()) else { return true };
        let Kind::Variable { ty, .. } = &parameter.kind else { return false };
        if ty.is_reference() {
            let is_const = ty.is_const() && !self.index.has_const_cast;
            return is_const || self.leaves_alone(function, position);
        }
        let is_its_type = |own: &Rc<Item>| match &ty.base {
            Base::Spelled(base) => base.len() == 1 && base.text(0) == own.name,
            _ => false,
        };
        match item.template.iter().flat_map(|own| &own.items).position(is_its_type) {
            Some(own) => own >= explicit || self.leaves_alone(function, position),
            None => self.plain.has_type(ty, 0),
        }
    }

    /// Whether a function's body only reads the parameter of this position.
    fn leaves_alone(&mut self, function: &Function, position: usize) -> bool {
        let (Some(body), Some(parameter)) =
            (&function.body, function.parameters.items.get(position))
        else {
            return false;
        };
        if self.calls == MAX_CALLS
            || function.is_virtual
            || is_pack(parameter)
            || function.result.is_reference()
            || !self.plain.has_type(&function.result, 0)
        {
            return false;
        }
        self.calls += 1;
        let changes = self.changes(body, true);
        self.calls -= 1;
        changes.of_everything().is_none() && !changes.free.contains_key(&parameter.name)
    }
}

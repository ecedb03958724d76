//! What a variable may be made from, where its value cannot be worked out. This goes by its
//! tokens, so it may find more than is true.

use std::cell::LazyCell;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Reader;
use super::index::Index;
use super::items::{Control, Init, Item, Kind};
use super::lexer::{Token, TokenKind};
use super::lookup::Found;
use super::opaque::spelled_out;
use super::parser::ASSIGNMENTS;
use super::reads::Reads;
use super::scope::{Env, Role, ScopeId};
use super::tokens::Tokens;
use crate::read::survey::lists;

/// What a declaration or an assignment gives its variable.
pub(super) fn initialiser(item: &Item) -> Option<&Tokens> {
    match &item.kind {
        Kind::Variable {
            init: Init::Value(it) | Init::Arguments(it) | Init::Part(it, _), ..
        }
        | Kind::Assignment(it) => Some(it),
        _ => None,
    }
}

/// Code that goes into a change of a variable, or decides whether it happens.
#[derive(Clone)]
pub(super) struct Input {
    pub tokens: Tokens,
    pub scope: ScopeId,
}

impl Input {
    pub fn env(&self) -> Env {
        Env::of(&self.tokens, self.scope)
    }

    pub fn names(&self) -> Vec<(String, Env)> {
        let all = spelled_out(&self.tokens);
        all.iter().filter_map(|it| Some((it.name()?.to_owned(), self.env()))).collect()
    }
}

/// What is assigned to the variable named at `at`, or to a part of it. Nothing if it is only read or
/// declared there.
fn assigned(tokens: &Tokens, at: usize) -> Option<Vec<Tokens>> {
    let before = tokens.text(at.wrapping_sub(1));
    // After a type, it is declared; after `*` or `.`, something else is changed.
    let is_other = match tokens.name(at.wrapping_sub(1)) {
        Some(word) => !lists("else do return", word),
        None => lists("> & && * . ->", before),
    };
    let (mut next, mut inputs) = (at + 1, Vec::new());
    while lists("[ .", tokens.text(next)) {
        inputs.extend((tokens.text(next) == "[").then(|| tokens.inside(next)));
        next = if tokens.text(next) == "[" { tokens.after(next) } else { next + 2 };
    }
    let is_shift =
        lists("<<= >>=", &(next..next + 3).map(|it| tokens.text(it)).collect::<String>())
            || [tokens.text(next), tokens.text(next + 1)] == ["<", "<="];
    if !is_other && (ASSIGNMENTS.contains(&tokens.text(next)) || is_shift) {
        let start = (next..tokens.len()).find(|&it| tokens.text(it).ends_with('='))? + 1;
        let end = tokens.find(start, &[";", ")", "}"]).unwrap_or(tokens.len());
        inputs.push(tokens.slice(start..end));
        return Some(inputs);
    }
    (lists("++ --", before) || lists("++ --", tokens.text(next))).then_some(inputs)
}

/// The innermost call around a position: its callee's name, and the callee with the arguments.
fn call_around(tokens: &Tokens, at: usize) -> Option<(&str, Tokens)> {
    let open = (1..at).rfind(|&open| tokens.text(open) == "(" && tokens.after(open) > at)?;
    Some((tokens.name(open - 1)?, tokens.slice(open - 1..tokens.after(open))))
}

pub(super) fn is_code(item: &Item) -> bool {
    matches!(item.kind, Kind::Function(_) | Kind::Struct(_))
}

/// Whether a declaration of this name is a goal, or one that its code names, and so on.
/// `known` keeps the answers for one kind of goal.
pub(super) fn leads_to(
    index: &Index,
    name: &str,
    is_goal: impl Fn(&Item) -> bool,
    known: &mut HashMap<String, bool>,
) -> bool {
    if let Some(&answer) = known.get(name) {
        return answer;
    }
    let (mut pending, mut seen) = (vec![name], HashSet::from_iter([name]));
    let mut is_found = false;
    while let Some(name) = pending.pop().filter(|_| !is_found) {
        for item in index.declarations(name) {
            is_found |= is_goal(item);
            let code = if is_code(item) { item.tokens.all() } else { &[] };
            for word in code.iter().filter_map(Token::name) {
                let answer = known.get(word).copied();
                is_found |= answer == Some(true);
                pending.extend((answer.is_none() && seen.insert(word)).then_some(word));
            }
        }
    }
    let settled: Vec<_> = if is_found { vec![name] } else { seen.into_iter().collect() };
    known.extend(settled.into_iter().map(|it| (it.to_owned(), is_found)));
    is_found
}

impl Reader<'_> {
    /// The inputs of each change of a variable in a scope. With `by_calls`, a call that could take it by
    /// reference counts too. Some are missing if the budget runs out.
    pub(super) fn changes_of(
        &mut self,
        variable: &Item,
        scope: ScopeId,
        by_calls: bool,
    ) -> Vec<Vec<Input>> {
        let (block, mut all) = (self.cpp.block(scope), Vec::new());
        let mentions =
            |it: &&Rc<Item>| spelled_out(&it.tokens).iter().any(|it| it.is(&variable.name));
        if self.work.spend(block.items.len()).is_err() {
            return all;
        }
        for item in block.items.iter().filter(mentions) {
            let input = |tokens| Input { tokens, scope };
            let own = self.changes_in(item, variable, by_calls);
            all.extend(own.into_iter().map(|it| it.into_iter().map(input).collect()));
            let is_alias = matches!(&item.kind, Kind::Variable { ty, .. } if ty.is_reference() && !ty.is_const());
            if is_alias && item.at > variable.at && self.work.descend().is_ok() {
                all.extend(self.changes_of(item, scope, by_calls));
                self.work.ascend();
            }
            let Kind::Branch { control, arms, .. } = &item.kind else { continue };
            for arm in arms {
                let inner = self.cpp.inner(scope, Role::Body, arm);
                // The head of a loop or a `switch` is the statements before its body.
                let head = arm.items.iter().filter(|it| !matches!(it.kind, Kind::Branch { .. }));
                let deciders = match control {
                    Control::If(condition) => vec![input(condition.clone())],
                    Control::Other => {
                        let head = head.map(|it| Input { tokens: it.tokens.clone(), scope: inner });
                        head.chain(self.exits(inner)).collect()
                    }
                    Control::Once => Vec::new(),
                };
                let inside = self.changes_of(variable, inner, by_calls);
                all.extend(inside.into_iter().map(|it| [it, deciders.clone()].concat()));
            }
        }
        all
    }

    /// The conditions in a scope under which a loop or a `switch` may be cut short.
    fn exits(&mut self, scope: ScopeId) -> Vec<Input> {
        let (block, mut all) = (self.cpp.block(scope), Vec::new());
        let jumps = |it: &Token| it.is("break") || it.is("continue");
        for item in &block.items {
            let Kind::Branch { control, arms, .. } = &item.kind else { continue };
            if self.work.spend(1).is_err() || !spelled_out(&item.tokens).iter().any(jumps) {
                continue;
            }
            if let Control::If(condition) = control {
                all.push(Input { tokens: condition.clone(), scope });
            }
            for arm in arms {
                let inner = self.cpp.inner(scope, Role::Body, arm);
                all.extend(self.exits(inner));
            }
        }
        all
    }

    /// Of a branch, only its condition.
    fn changes_in(&self, statement: &Item, variable: &Item, by_calls: bool) -> Vec<Vec<Tokens>> {
        let tokens = match &statement.kind {
            Kind::Branch { control: Control::If(condition), .. } => condition,
            Kind::Branch { .. } => return Vec::new(),
            _ => &statement.tokens,
        };
        if tokens.has_undecided() && spelled_out(tokens).iter().any(|it| it.is(&variable.name)) {
            return vec![vec![tokens.clone()]];
        }
        let lent = LazyCell::new(|| {
            Reads::new(&self.cpp.index).mentions_that_change(statement, &variable.name)
        });
        let is_blank = matches!(&variable.kind, Kind::Variable { init: Init::Missing, storage, .. } if !storage.is_parameter);
        let of_mention = |at: usize| {
            assigned(tokens, at).or_else(|| {
                let is_receiver = tokens.text(at + 1) == "." && tokens.text(at + 3) == "(";
                let inside = if is_receiver { at + 4 } else { at };
                let (callee, call) = call_around(tokens, inside).filter(|_| by_calls)?;
                // An object that is called with a value is taken for a tensor, which only reads it.
                let is_index = self.cpp.index.is_variable(callee, false) && !is_blank;
                let is_lent =
                    !is_index && lent.iter().any(|it| it.range() == tokens.all()[at].span.range());
                is_lent.then(|| vec![call])
            })
        };
        (0..tokens.len())
            .filter(|&at| tokens.name(at) == Some(&variable.name))
            .filter_map(of_mention)
            .collect()
    }

    /// Whether a function or a struct of this name reads the thread's index, itself or through others.
    pub(super) fn reads_thread(&mut self, name: &str) -> bool {
        let is_index = |it: &Token| match it.kind {
            TokenKind::Text => ["%tid", "%laneid"].iter().any(|own| it.text().contains(own)),
            _ => it.is("threadIdx") || it.is("canonical_lane_idx"),
        };
        let reads = |item: &Item| is_code(item) && item.tokens.all().iter().any(is_index);
        let cpp = &mut *self.cpp;
        leads_to(&cpp.index, name, reads, &mut cpp.varying.readers_of_thread)
    }

    /// Whether the thread's index may reach a variable.
    pub(super) fn is_of_thread(&mut self, variable: &Found) -> bool {
        let (mut pending, mut seen) = (vec![variable.clone()], HashSet::default());
        while let Some(Found { scope, item }) = pending.pop() {
            let first = initialiser(&item).map(|it| Input { tokens: it.clone(), scope });
            let inputs = first.into_iter().chain(self.changes_of(&item, scope, false).concat());
            for (name, env) in inputs.flat_map(|it| it.names()) {
                if name == "threadIdx" || self.reads_thread(&name) {
                    return true;
                }
                let found = self.attempt(|it| it.find(&name, env)).flatten();
                pending.extend(found.filter(|it| seen.insert(Rc::as_ptr(&it.item))));
            }
        }
        false
    }
}

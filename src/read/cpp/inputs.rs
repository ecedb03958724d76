//! What a variable may be made from, where its value cannot be worked out. This goes by names
//! alone, so it may find more than is true.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Reader;
use super::index::Index;
use super::items::{Block, Control, Init, Item, Kind};
use super::lexer::{Token, TokenKind};
use super::lookup::Found;
use super::parser::ASSIGNMENTS;
use super::scope::{Env, ScopeId};
use super::tokens::Tokens;
use crate::read::survey::lists;
use crate::source::Span;

pub(super) fn names(tokens: &Tokens) -> impl Iterator<Item = String> {
    tokens.all().iter().filter_map(|it| it.name().map(str::to_owned))
}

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

/// A search for the names that go into each change of a variable.
struct Search<'a> {
    index: &'a Index,
    name: &'a str,
    /// A mention of it that may be a call's output.
    lent: Option<&'a Span>,
}

impl Search<'_> {
    fn in_block(&self, block: &Block) -> Vec<Vec<String>> {
        let mut all = Vec::new();
        for item in block.items.iter().filter(|it| it.tokens.mentions(self.name)) {
            let Kind::Branch { control, arms, .. } = &item.kind else {
                all.extend(self.in_tokens(&item.tokens));
                continue;
            };
            let condition = if let Control::If(tokens) = control { Some(tokens) } else { None };
            all.extend(condition.into_iter().flat_map(|it| self.in_tokens(it)));
            for mut inputs in arms.iter().flat_map(|arm| self.in_block(arm)) {
                inputs.extend(condition.into_iter().flat_map(names));
                all.push(inputs);
            }
        }
        all
    }

    fn in_tokens(&self, tokens: &Tokens) -> Vec<Vec<String>> {
        let mentions = (0..tokens.len()).filter(|&at| tokens.name(at) == Some(self.name));
        mentions.filter_map(|at| self.at_mention(tokens, at)).collect()
    }

    fn at_mention(&self, tokens: &Tokens, at: usize) -> Option<Vec<String>> {
        let [before, after] = [at.wrapping_sub(1), at + 1].map(|it| tokens.text(it));
        // After a type, it is declared; after `*` or `.`, something else is changed.
        let is_other = match tokens.name(at.wrapping_sub(1)) {
            Some(word) => !lists("else do return", word),
            None => lists("> & && * . ->", before),
        };
        if !is_other && ASSIGNMENTS.contains(&after) {
            let end = tokens.find(at, &[";", "}"]).unwrap_or(tokens.len());
            return Some(names(&tokens.slice(at + 1..end)).collect());
        } else if lists("++ --", before) || lists("++ --", after) {
            return Some(Vec::new());
        }
        self.lent.filter(|it| it.range() == tokens.all()[at].span.range())?;
        let open = (0..at).rfind(|&open| tokens.text(open) == "(" && tokens.after(open) > at)?;
        // A tensor that is indexed with it gives it nothing.
        let callee =
            tokens.name(open.wrapping_sub(1)).filter(|it| !self.index.is_variable(it, false));
        Some(names(&tokens.inside(open)).chain(callee.map(str::to_owned)).collect())
    }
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
    /// For each change of a variable in a scope, the names on which its value or its happening
    /// depends. `first` is where it may first be changed, if that is known.
    pub(super) fn changes_of(
        &self,
        name: &str,
        scope: ScopeId,
        first: Option<&Span>,
    ) -> Vec<Vec<String>> {
        Search { index: &self.cpp.index, name, lent: first }.in_block(&self.cpp.scope(scope).block)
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
            let first = initialiser(&item).into_iter().flat_map(names);
            let later = self.changes_of(&item.name, scope, None).into_iter().flatten();
            let env = Env { at: usize::MAX, ..Env::of(&item.tokens, scope) };
            for name in first.chain(later) {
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

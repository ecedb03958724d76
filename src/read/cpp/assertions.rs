//! The `static_assert`s and the calls of `copy` that a compiler would refuse. One that cannot be
//! evaluated is skipped, like any other code that nothing needs.

use super::Reader;
use super::items::{Block, Item, Kind};
use super::lexer::TokenKind;
use super::scope::{Role, ScopeId};
use crate::algebra::trace;
use crate::library::WarningKind;
use crate::source::{Diagnostic, ErrorKind};

impl Reader<'_> {
    /// Warns of each that fails in a scope, its bases, its namespaces and the branches that it takes.
    pub(super) fn check_assertions(&mut self, id: ScopeId) {
        trace::unrecorded(|| {
            self.cpp.with_bases(id).into_iter().for_each(|id| self.check_own_assertions(id))
        });
    }

    /// The same for each struct and function that has been used since. That waits until they have
    /// given their values, because an assertion may name its own struct.
    pub(super) fn check_used_scopes(&mut self) {
        let mut used = std::mem::take(&mut self.cpp.used);
        used.sort_unstable();
        used.dedup();
        self.work.refuel();
        used.into_iter().for_each(|id| self.check_assertions(id));
        self.cpp.used.clear();
    }

    fn check_own_assertions(&mut self, id: ScopeId) {
        let mut namespaces: Vec<_> = self.cpp.scope(id).namespaces.values().copied().collect();
        namespaces.sort_unstable();
        namespaces.into_iter().for_each(|inner| self.check_own_assertions(inner));
        let block = self.cpp.block(id);
        if self.work.spend(1 + block.items.len() / 16).is_err() {
            return;
        }
        for item in &block.items {
            match &item.kind {
                Kind::Assertion(arguments) => {
                    let is_message = |at: &usize| {
                        arguments.text(*at) == ","
                            && arguments
                                .all()
                                .get(at + 1)
                                .is_some_and(|it| it.kind == TokenKind::Text)
                    };
                    let condition = arguments.slice(
                        0..arguments.top_level(0).find(is_message).unwrap_or(arguments.len()),
                    );
                    let value = self.attempt(|it| {
                        it.evaluate(&condition, id).and_then(|value| it.number(&value))
                    });
                    if value.is_some_and(|number| number.value == 0) {
                        let message =
                            format!("this would not compile: {} fails", item.span.excerpt());
                        self.work.warn(
                            WarningKind::StaticAssert,
                            Diagnostic::new(message).at(&item.span),
                        );
                    }
                }
                Kind::Branch { arms, .. } if arms.iter().any(|arm| asserts(arm)) => {
                    // A loop has one arm, which is always compiled.
                    let taken = self
                        .attempt(|it| it.arm_taken(id, item))
                        .and_then(|arm| arms.get(arm.unwrap_or(0)));
                    if let Some(inner) = taken.map(|arm| self.cpp.inner(id, Role::Body, arm)) {
                        self.check_own_assertions(inner);
                    }
                }
                _ => {}
            }
        }
    }

    /// Warns of a statement that is a call of `copy`, if CuTe refuses it.
    pub(super) fn check_copy(&mut self, id: ScopeId, item: &Item) {
        let name = item.tokens.text(if item.tokens.text(0) == "cute" { 2 } else { 0 });
        if matches!(item.kind, Kind::Expression { .. })
            && matches!(name, "copy" | "copy_aligned")
            && let Err(error) = self.quietly(|it| it.evaluate(&item.tokens, id))
            && error.kind() == ErrorKind::Refused
        {
            let warning = Diagnostic::new(format!("this would not compile: {}", error.message()))
                .at(&item.span);
            self.work
                .warn(WarningKind::StaticAssert, error.details().fold(warning, Diagnostic::note));
        }
    }
}

fn asserts(block: &Block) -> bool {
    block.items.iter().any(|item| match &item.kind {
        Kind::Assertion(_) => true,
        Kind::Branch { arms, .. } => arms.iter().any(|arm| asserts(arm)),
        _ => false,
    })
}

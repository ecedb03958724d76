//! The `static_assert`s that a compiler would meet. One that cannot be evaluated is skipped, like
//! any other code that nothing needs.

use super::scope::Env;
use super::session::FUEL;
use super::{Session, Warning, WarningKind};
use crate::algebra::trace;
use crate::source::Diagnostic;
use crate::syntax::{Block, ItemKind};

impl Session {
    /// Warns of each that fails in a scope, its bases, its namespaces and the branches that it takes.
    pub(super) fn check_assertions(&mut self, scope: Env) {
        for scope in [vec![scope], self.scope(scope.scope).bases.clone()].concat() {
            self.check_own_assertions(scope);
        }
    }

    /// The same for each struct and function that has been used since. That waits until they have
    /// given their values, because an assertion may name its own struct.
    pub(super) fn check_used_scopes(&mut self) {
        let mut used = std::mem::take(&mut self.used_scopes);
        used.sort_unstable();
        used.dedup();
        let fuel = std::mem::replace(&mut self.fuel, FUEL);
        trace::unrecorded(|| {
            used.into_iter().for_each(|id| self.check_assertions(self.end_of(id)))
        });
        self.fuel = fuel;
        self.used_scopes.clear();
    }

    /// Those that have failed, until the warnings are taken.
    pub fn failed_assertions(&self) -> impl Iterator<Item = &Diagnostic> {
        let has_failed = |warning: &&Warning| warning.kind == WarningKind::StaticAssert;
        self.warnings.iter().filter(has_failed).map(|warning| &warning.diagnostic)
    }

    fn check_own_assertions(&mut self, scope: Env) {
        let block = self.block(scope);
        for (position, item) in block.items().iter().enumerate() {
            let env = scope.at(position);
            let (arms, taken) = match &item.kind {
                ItemKind::Assertion(arguments) => {
                    if self.attempt(|it| it.assertion_holds(arguments, env)) == Some(false) {
                        let message =
                            format!("this would not compile: {} fails", item.span.excerpt());
                        self.warn(
                            WarningKind::StaticAssert,
                            Diagnostic::new(message).at(&item.span),
                        );
                    }
                    continue;
                }
                ItemKind::Namespace(body) if asserts(body) => (std::slice::from_ref(body), Some(0)),
                ItemKind::Branch { condition, arms } if arms.iter().any(|arm| asserts(arm)) => {
                    let taken = self.attempt(|it| it.arm_taken(condition.as_ref(), env));
                    // A loop or a bare block has one arm, which is always compiled.
                    (&arms[..], taken.map(|arm| arm.unwrap_or(0)))
                }
                _ => continue,
            };
            if let Some((arm, body)) = taken.and_then(|arm| Some((arm, arms.get(arm)?))) {
                let inner = self.child(env, arm, body);
                self.check_own_assertions(inner);
            }
        }
    }
}

fn asserts(block: &Block) -> bool {
    block.items().iter().any(|item| match &item.kind {
        ItemKind::Assertion(_) => true,
        ItemKind::Namespace(body) => asserts(body),
        ItemKind::Branch { arms, .. } => arms.iter().any(|arm| asserts(arm)),
        _ => false,
    })
}

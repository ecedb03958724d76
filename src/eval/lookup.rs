//! Finding the declaration that a name means.

use super::scope::Env;
use super::{Result, Session, registry};
use crate::source::{Diagnostic, ErrorKind, Span, nearest};
use crate::syntax::{Block, Item, ItemKind};

impl Session {
    /// The last declaration of `name` in this one block that `env` can see.
    fn own(&self, env: Env, name: &str) -> Option<Env> {
        let positions = self.scope(env.scope).block.positions_of(name);
        positions[..positions.partition_point(|&position| position < env.position)]
            .last()
            .map(|&position| env.at(position))
    }

    /// A member of a struct, a namespace or a function, its own or inherited.
    pub(super) fn find_member(&self, env: Env, name: &str) -> Option<Env> {
        self.own(env, name).or_else(|| self.inherited(env, name))
    }

    fn inherited(&self, env: Env, name: &str) -> Option<Env> {
        self.scope(env.scope).bases.iter().find_map(|&base| self.own(base, name))
    }

    fn enclosing(&self, env: Env) -> impl Iterator<Item = Env> {
        std::iter::successors(Some(env), |env| self.scope(env.scope).parent)
    }

    /// The declaration that an unqualified name means.
    pub(super) fn find(&self, env: Env, name: &str) -> Option<Env> {
        let in_scope = |env: Env| {
            if self.scope(env.scope).is_template {
                self.own(env, name)
            } else {
                self.find_member(env, name)
            }
        };
        self.enclosing(env)
            .find_map(in_scope)
            .or_else(|| self.enclosing(env).find_map(|env| self.inherited(env, name)))
    }

    /// Where the variable declared at `found` is changed in place before `env`.
    pub(super) fn change_between(&self, found: Env, env: Env, name: &str) -> Option<Span> {
        for env in self.enclosing(env) {
            let is_own = env.scope == found.scope;
            let first = if is_own { found.position + 1 } else { 0 };
            let change = self.scope(env.scope).block.change_of(name, first..=env.position);
            if is_own || change.is_some() {
                return change.cloned();
            }
        }
        None
    }

    /// A declaration inside a namespace or a branch, which stands in for `using namespace` and lets
    /// the command line name a variable in an `if`. It must be the only one.
    pub(super) fn find_nested(&mut self, env: Env, name: &str) -> Result<Option<Env>> {
        let mut found = Vec::new();
        for scope in self.enclosing(env).collect::<Vec<_>>() {
            for child in self.nested_scopes(scope)? {
                found.extend(self.own(child, name));
            }
            if !found.is_empty() {
                break;
            }
        }
        if found.len() <= 1 {
            return Ok(found.pop());
        }
        let places: Vec<_> = found
            .iter()
            .take(8)
            .map(|&found| self.block(found).items()[found.position].span.place())
            .collect();
        let error = Diagnostic::new(format!(
            "`{name}` is declared in several places: {}",
            places.join(", ")
        ));
        Err(error.help("qualify it with its namespace, or paste the declaration that you mean"))
    }

    /// The namespaces and branches before `env`, at any depth. Of an `if` whose condition is known,
    /// only the arm that runs.
    pub(super) fn nested_scopes(&mut self, env: Env) -> Result<Vec<Env>> {
        let mut scopes = Vec::new();
        let block = self.block(env);
        for &position in block.nesting_positions().iter().take_while(|&&at| at < env.position) {
            self.spend(1)?;
            let (arms, taken) = match &block.items()[position].kind {
                ItemKind::Namespace(body) => (std::slice::from_ref(body), None),
                ItemKind::Branch { condition, arms } => {
                    let taken =
                        self.attempt(|it| it.arm_taken(condition.as_ref(), env.at(position)));
                    (&arms[..], taken.flatten())
                }
                _ => continue,
            };
            for (arm, body) in
                arms.iter().enumerate().filter(|(arm, _)| taken.is_none_or(|taken| taken == *arm))
            {
                let child = self.child(env.at(position), arm, body);
                scopes.push(child);
                scopes.extend(self.nested_scopes(child)?);
            }
        }
        Ok(scopes)
    }

    /// The user's names that `env` can see, innermost first.
    pub(super) fn visible_names(&self, env: Env) -> Vec<String> {
        let scopes = self.enclosing(env).flat_map(|env| {
            std::iter::once(env).chain(self.scope(env.scope).bases.iter().copied())
        });
        let items =
            scopes.flat_map(|env| self.scope(env.scope).block.items().iter().take(env.position));
        items.filter(|item| !item.name.is_empty()).map(|item| item.name.clone()).collect()
    }

    pub(super) fn unknown_name(&self, env: Env, name: &str) -> Diagnostic {
        let error =
            Diagnostic::new(format!("unknown name `{name}`")).of_kind(ErrorKind::UnknownName);
        if !self.wants_advice {
            return error;
        }
        self.whereabouts(&error, env, name).unwrap_or_else(|| {
            error.help(format!(
                "declare it, load its file with -f, or give it a value with -D {name}=VALUE"
            ))
        })
    }

    /// Adds what is known of a name that the last program does not see.
    pub fn with_whereabouts(&self, error: Diagnostic, name: &str) -> Diagnostic {
        self.whereabouts(&error, self.current, name).unwrap_or(error)
    }

    /// `error` with where the name is instead, or what it may be a slip for.
    fn whereabouts(&self, error: &Diagnostic, env: Env, name: &str) -> Option<Diagnostic> {
        let error = error.clone();
        if let Some(holder) =
            self.enclosing(env).find_map(|env| holder_of(&self.scope(env.scope).block, name))
        {
            let templated = matches!(holder.kind, ItemKind::Struct { template: Some(_), .. });
            let scope = format!("{}{}", holder.name, if templated { "<...>" } else { "" });
            return Some(
                error.help(format!("{} declares it; look there with --in '{scope}'", holder.name)),
            );
        }
        if let Some(condition) = self.macros.hiding(name) {
            let note = format!(
                "it occurs in code that `{}` leaves out, at {}",
                condition.excerpt(),
                condition.place()
            );
            return Some(
                error.note(note).help("set that condition's macros with -D NAME[=VALUE] or --arch"),
            );
        }
        if let Some(function) = registry::find(name) {
            let usage = function.usage;
            return Some(
                error.help(format!("no variable has this name; the function is used as {usage}")),
            );
        }
        let meant = nearest(name, self.visible_names(env).into_iter().chain(registry::names()))?;
        Some(error.help(format!("did you mean `{meant}`?")))
    }
}

/// A struct or a function in `block` that declares `name`.
fn holder_of<'a>(block: &'a Block, name: &str) -> Option<&'a Item> {
    block.items().iter().find_map(|item| match &item.kind {
        ItemKind::Namespace(body) => holder_of(body, name),
        ItemKind::Struct { body, .. } | ItemKind::Function { body, .. } => {
            (!body.positions_of(name).is_empty()).then_some(item)
        }
        _ => None,
    })
}

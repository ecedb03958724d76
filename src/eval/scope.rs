//! Scopes, and the values of the declarations in them.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Result, Session, Value, pointers};
use crate::algebra::Int;
use crate::source::Diagnostic;
use crate::syntax::{Block, Declared, Init, Ints, Item, Tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ScopeId(usize);

/// A point in a scope. Only the items before it can be seen, which also rules out cycles.
#[derive(Clone, Copy, Debug)]
pub(super) struct Env {
    pub scope: ScopeId,
    pub position: usize,
    pub ints: Ints,
}

impl Env {
    /// The empty scope around all others.
    pub const ROOT: Env = Env { scope: ScopeId(0), position: 0, ints: Ints::Cpp };

    pub fn at(self, position: usize) -> Env {
        Env { position, ..self }
    }
}

/// A block with values for its items. Each instantiation of a template has its own.
#[derive(Clone, Debug)]
pub(super) struct Scope {
    pub block: Rc<Block>,
    pub parent: Option<Env>,
    pub ints: Ints,
    pub values: HashMap<usize, Value>,
    /// The scopes of the namespaces and branches inside, by item and arm.
    children: HashMap<(usize, usize), Env>,
    /// The bases of a struct that could be evaluated, and theirs, each once.
    pub bases: Vec<Env>,
    /// A template does not see its bases' members before outer names.
    pub is_template: bool,
}

impl Scope {
    pub fn new(block: Rc<Block>, parent: Option<Env>, ints: Ints) -> Scope {
        let (values, children, bases) = Default::default();
        Scope { block, parent, ints, values, children, bases, is_template: false }
    }
}

impl Session {
    pub(super) fn scope(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0]
    }

    pub(super) fn scope_mut(&mut self, id: ScopeId) -> &mut Scope {
        &mut self.scopes[id.0]
    }

    pub(super) fn block(&self, env: Env) -> Rc<Block> {
        self.scope(env.scope).block.clone()
    }

    /// The end of a scope, from where all of it is visible.
    pub(super) fn end_of(&self, id: ScopeId) -> Env {
        Env { scope: id, position: usize::MAX, ints: self.scope(id).ints }
    }

    pub(super) fn open(&mut self, block: Rc<Block>, parent: Option<Env>, ints: Ints) -> Env {
        self.scopes.push(Scope::new(block, parent, ints));
        self.end_of(ScopeId(self.scopes.len() - 1))
    }

    /// The scope of one arm of the namespace or branch at `item`.
    pub(super) fn child(&mut self, item: Env, arm: usize, block: &Rc<Block>) -> Env {
        if let Some(&child) = self.scope(item.scope).children.get(&(item.position, arm)) {
            return child;
        }
        let child = self.open(block.clone(), Some(item), item.ints);
        self.scope_mut(item.scope).children.insert((item.position, arm), child);
        child
    }

    /// The value of the binding at `env`, evaluated once.
    pub(super) fn force(
        &mut self,
        env: Env,
        item: &Item,
        declared: Declared,
        init: &Init,
    ) -> Result<Value> {
        if let Some(value) = self.scope(env.scope).values.get(&env.position) {
            return Ok(value.clone());
        }
        let value = self.initial_value(env, item, declared, init)?;
        self.scope_mut(env.scope).values.insert(env.position, value.clone());
        Ok(value)
    }

    pub(super) fn initial_value(
        &mut self,
        env: Env,
        item: &Item,
        declared: Declared,
        init: &Init,
    ) -> Result<Value> {
        let name = &item.name;
        let give_it = format!("give it a value with -D {name}=VALUE");
        let value = match (init, self.macros.given_value(name)) {
            // A variable that is worked out at run time can be given like a parameter.
            (Init::Missing | Init::Unsupported(_), Some(given)) => self.given(&given?, env)?,
            (Init::Missing, None) => {
                return Err(Diagnostic::new(format!("`{name}` has no value here"))
                    .at(&item.span)
                    .help(give_it));
            }
            (Init::Unsupported(construct), None) => {
                let message = format!(
                    "`{name}` comes from {construct} at {}, which cute-viz does not run",
                    item.span.place()
                );
                return Err(Diagnostic::new(message).at(&item.span).help(give_it));
            }
            (Init::Value(tokens), Some(given)) => {
                match self.attempt(|it| it.evaluate_tokens(tokens, env)) {
                    Some(value) => {
                        self.warn_overridden(item);
                        value
                    }
                    None => self.given(&given?, env)?,
                }
            }
            (Init::Value(tokens), None) => self.evaluate_tokens(tokens, env)?,
            (Init::Part { whole, statement, path }, _) => {
                let whole = self.evaluate_tokens(whole, env.at(*statement))?.to_tree();
                let part = whole.get(path).map_err(|error| Diagnostic::from(error).at(&item.span));
                Value::from_tree(part?)
            }
            // An address that cannot be worked out is taken to be aligned, as a parameter's is.
            (Init::Address { elements, address }, _) => {
                let pointer = pointers::pointer_to(&self.evaluate_tokens(elements, env)?)?;
                match self.attempt(|it| it.evaluate_tokens(address, env)) {
                    Some(address) => pointers::cast(&pointer, &address),
                    None => pointer,
                }
            }
            (Init::Counted(base, count), _) => {
                let base =
                    base.as_ref().map(|base| self.evaluate_tokens(base, env)?.to()).transpose()?;
                (base.unwrap_or(Int::ZERO) + Int::fixed(*count))?.into()
            }
        };
        as_declared(value, declared, env).map_err(|error| error.at(&item.span))
    }

    /// The value of a `-D`. It sees only what is built in, and its integers are those of the place
    /// of use.
    pub(super) fn given(&mut self, tokens: &Tokens, env: Env) -> Result<Value> {
        self.evaluate_tokens(tokens, Env { ints: env.ints, ..Env::ROOT })
    }
}

/// What storing a value in a variable of the declared kind leaves of it.
pub(super) fn as_declared(value: Value, declared: Declared, env: Env) -> Result<Value> {
    Ok(match declared {
        Declared::Integer => env.ints.literal(value.to()?).into(),
        Declared::Bool => env.ints.literal(value.to::<bool>()?.into()).into(),
        Declared::Pointer => pointers::pointer_to(&value)?,
        Declared::Auto | Declared::Type | Declared::Assigned => value,
    })
}

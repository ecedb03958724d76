//! What the files declare, for listing and completion.

use std::collections::HashSet;

use super::{Result, Session, Value};
use crate::syntax::{Declared, Item, ItemKind};

impl Session {
    /// The layouts, copies and MMAs that the files or the scope declare, by name.
    pub fn declared_values(&mut self) -> Vec<(String, Value)> {
        let declarations = self.declarations().into_iter();
        declarations.filter_map(|(name, value)| Some((name, value.ok()?))).collect()
    }

    /// The same, with an error for each declaration that may be one but cannot be evaluated.
    pub fn declarations(&mut self) -> Vec<(String, Result<Value>)> {
        let mut scopes = Vec::new();
        for env in self.listed.clone() {
            scopes.extend(self.scope(env.scope).bases.iter().rev().copied().chain([env]));
            scopes.extend(self.nested_scopes(env).unwrap_or_default());
        }
        let mut values = Vec::new();
        for env in scopes {
            let block = self.block(env);
            for (position, item) in block.items().iter().enumerate().filter(|it| may_be_value(it.1))
            {
                match self.without_advice(|it| it.item_value(env.at(position))) {
                    Ok(Some(it)) if it.value.is_drawable() => {
                        values.push((item.name.clone(), Ok(it.value)))
                    }
                    Ok(_) => {}
                    Err(error) => values.push((item.name.clone(), Err(error))),
                }
            }
        }
        // A later declaration of a name hides an earlier one.
        let mut seen = HashSet::new();
        values.reverse();
        values.retain(|(name, _)| seen.insert(name.clone()));
        values.reverse();
        values
    }

    /// The structs and functions that `--in` can name, as it would name them.
    pub fn declared_scopes(&mut self) -> Vec<String> {
        let nested: Vec<_> = self
            .listed
            .clone()
            .into_iter()
            .flat_map(|env| self.nested_scopes(env).unwrap_or_default())
            .collect();
        let items =
            self.listed.iter().chain(&nested).flat_map(|env| self.scope(env.scope).block.items());
        let spelled = |item: &Item| match &item.kind {
            ItemKind::Struct { template: Some(parameters), pattern: None, .. } => {
                let names: Vec<_> =
                    parameters.items().iter().map(|parameter| parameter.name.as_str()).collect();
                Some(format!("{}<{}>", item.name, names.join(", ")))
            }
            ItemKind::Struct { pattern: None, .. } | ItemKind::Function { .. }
                if !item.name.is_empty() =>
            {
                Some(item.name.clone())
            }
            _ => None,
        };
        let mut scopes: Vec<_> = items.filter_map(spelled).collect();
        scopes.dedup();
        scopes
    }

    /// The user's names that a program can use.
    pub fn names(&self) -> Vec<String> {
        self.visible_names(self.current)
    }
}

fn may_be_value(item: &Item) -> bool {
    let is_scalar = |it| matches!(it, Declared::Integer | Declared::Bool | Declared::Pointer);
    !item.name.is_empty()
        && matches!(item.kind, ItemKind::Binding { declared, .. } if !is_scalar(declared))
}

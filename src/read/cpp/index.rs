//! Every declaration by its name alone, for what must be known before any scope is.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::items::{Block, Item, Kind};

#[derive(Clone, Debug, Default)]
pub(super) struct Index {
    declarations: HashMap<String, Vec<Rc<Item>>>,
    variables: HashSet<String>,
    templates: HashSet<String>,
    /// The names that a template may specialise from outside their scope.
    pub specialised: HashMap<String, Rc<Item>>,
    /// The top of each source.
    pub roots: Vec<Rc<Block>>,
    pub has_const_cast: bool,
    pub token_count: usize,
}

impl Index {
    pub fn add(&mut self, block: &Block) {
        for item in &block.items {
            if !item.name.is_empty() {
                self.declarations.entry(item.name.clone()).or_default().push(item.clone());
            }
            match &item.kind {
                Kind::Opaque { declares } if item.tokens.text(0) == "template" => {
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

    pub fn declarations(&self, name: &str) -> &[Rc<Item>] {
        self.declarations.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether `<` after the name compares. `is_given` says that it has a value from elsewhere.
    pub fn is_variable(&self, name: &str, is_given: bool) -> bool {
        let is_member = matches!(name, "value" | "x" | "y" | "z" | "kMinComputeCapability");
        (is_given || is_member || self.variables.contains(name))
            && !self.templates.contains(name)
            && crate::library::registry::find(name).is_none()
    }
}

//! What a scan finds: declarations and statements whose expressions are not parsed yet.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Span, Tokens};

/// The items of a file, a namespace, a struct, a function body or a parameter list, in order.
#[derive(Debug, Default)]
pub(crate) struct Block {
    items: Vec<Item>,
    positions: HashMap<String, Vec<usize>>,
    nesting: Vec<usize>,
}

impl Block {
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// The positions of the items that declare `name`, in order.
    pub fn positions_of(&self, name: &str) -> &[usize] {
        self.positions.get(name).map_or(&[], Vec::as_slice)
    }

    /// The positions of the namespaces and branches, in order.
    pub fn nesting_positions(&self) -> &[usize] {
        &self.nesting
    }

    pub(super) fn push(&mut self, name: &str, span: Span, kind: ItemKind) {
        if matches!(kind, ItemKind::Namespace(_) | ItemKind::Branch { .. }) {
            self.nesting.push(self.items.len());
        }
        if !name.is_empty() {
            self.positions.entry(name.to_owned()).or_default().push(self.items.len());
        }
        self.items.push(Item { name: name.to_owned(), span, kind });
    }

    pub(super) fn push_binding(&mut self, name: &str, span: Span, declared: Declared, init: Init) {
        self.push(name, span, ItemKind::Binding { template: None, declared, init });
    }

    /// Adds an `if`, a loop or a bare block. What it assigns to has no known value afterwards.
    pub(super) fn push_branch(&mut self, span: Span, condition: Option<Tokens>, arms: Vec<Block>) {
        let assigned = arms.iter().flat_map(|arm| &arm.items).filter(|item| item.is_assignment());
        let assigned: Vec<_> =
            assigned.map(|item| (item.name.clone(), item.span.clone())).collect();
        self.push(
            "",
            span,
            ItemKind::Branch { condition, arms: arms.into_iter().map(Rc::new).collect() },
        );
        for (name, span) in assigned {
            self.push_binding(
                &name,
                span,
                Declared::Assigned,
                Init::Unsupported("an assignment inside a branch or a loop"),
            );
        }
    }
}

#[derive(Debug)]
pub(crate) struct Item {
    /// Empty for a statement.
    pub name: String,
    pub span: Span,
    pub kind: ItemKind,
}

impl Item {
    fn is_assignment(&self) -> bool {
        matches!(self.kind, ItemKind::Binding { declared: Declared::Assigned, .. })
    }
}

/// Template parameters, as bindings whose initialisers are the defaults.
pub(crate) type Template = Option<Rc<Block>>;

#[derive(Debug)]
pub(crate) enum ItemKind {
    /// A variable, a type alias or a parameter.
    Binding {
        template: Template,
        declared: Declared,
        init: Init,
    },
    /// `pattern` holds the arguments of a specialisation.
    Struct {
        template: Template,
        pattern: Option<Vec<Tokens>>,
        bases: Vec<Tokens>,
        body: Rc<Block>,
    },
    Function {
        template: Template,
        parameters: Rc<Block>,
        body: Rc<Block>,
    },
    Namespace(Rc<Block>),
    /// With a condition, the arms of an `if`. Without, a loop or a bare block.
    Branch {
        condition: Option<Tokens>,
        arms: Vec<Rc<Block>>,
    },
    Assertion(Tokens),
    Return(Tokens),
    Expression {
        tokens: Tokens,
        ends_in_semicolon: bool,
    },
}

/// What a declaration does to the value of its initialiser.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Declared {
    /// `auto`, or any type that keeps the value as it is.
    Auto,
    /// `using`, `typedef` or a type parameter.
    Type,
    /// `int` and its kin, which drop the static mark.
    Integer,
    Bool,
    /// A pointer or an array. The initialiser is the type of the elements.
    Pointer,
    /// `name = value` with no type.
    Assigned,
}

#[derive(Clone, Debug)]
pub(crate) enum Init {
    Value(Tokens),
    /// One part of a tuple that is taken apart.
    Part(Tokens, usize),
    /// An enumerator: so many after the last one that has a value, or after 0.
    Counted(Option<Tokens>, i64),
    /// A parameter without a default.
    Missing,
    /// Names the construct.
    Unsupported(&'static str),
}

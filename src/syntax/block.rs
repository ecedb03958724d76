//! What a scan finds: declarations and statements whose expressions are not parsed yet.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::{Tokens, changes};
use crate::source::Span;

/// The items of a file, a namespace, a struct, a function body or a parameter list, in order.
#[derive(Debug, Default)]
pub(crate) struct Block {
    items: Vec<Item>,
    positions: HashMap<String, Vec<usize>>,
    nesting: Vec<usize>,
    /// For each variable that is changed in place, the positions from which that shows, and where.
    changes: HashMap<String, Vec<(usize, Span)>>,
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

    /// The first change of `name` that shows at one of these positions.
    pub fn change_of(&self, name: &str, positions: RangeInclusive<usize>) -> Option<&Span> {
        let changes = self.changes.get(name)?;
        let first = changes.partition_point(|(position, _)| position < positions.start());
        changes.get(first).filter(|(at, _)| positions.contains(at)).map(|(_, span)| span)
    }

    /// Notes what a statement changes, except for what the items from `first_item` on bind anew.
    pub(super) fn note_changes(&mut self, statement: &Tokens, first_item: usize) {
        for (name, span) in changes::changed(statement) {
            if self.positions_of(&name).last().is_none_or(|&last| last < first_item) {
                self.note_change(name, span);
            }
        }
    }

    pub(super) fn note_change(&mut self, name: String, span: Span) {
        self.changes.entry(name).or_default().push((self.items.len(), span));
    }

    /// Whether `name` is a variable of this block's own before `position`.
    fn declares(&self, name: &str, position: usize) -> bool {
        let first = self.positions_of(name).first();
        first.is_some_and(|&first| first < position && !self.items[first].is_assignment())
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
        let (mut assigned, mut changed) = (BTreeMap::new(), BTreeMap::new());
        for arm in &arms {
            for (position, item) in arm.items.iter().enumerate() {
                if item.is_assignment() && !arm.declares(&item.name, position) {
                    assigned.entry(item.name.clone()).or_insert_with(|| item.span.clone());
                }
            }
            let firsts = arm.changes.iter().map(|(name, changes)| (name, changes[0].clone()));
            for (name, (_, span)) in firsts.filter(|(name, (at, _))| !arm.declares(name, *at)) {
                changed.entry(name.clone()).or_insert(span);
            }
        }
        self.push(
            "",
            span,
            ItemKind::Branch { condition, arms: arms.into_iter().map(Rc::new).collect() },
        );
        for (name, span) in changed {
            self.note_change(name, span);
        }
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
    /// A pointer or an array. With no address, the initialiser is the type of the elements.
    Pointer,
    /// `name = value` with no type.
    Assigned,
}

#[derive(Clone, Debug)]
pub(crate) enum Init {
    Value(Tokens),
    /// One part of a tuple that is taken apart by the statement at position `statement`.
    Part {
        whole: Tokens,
        statement: usize,
        path: Vec<usize>,
    },
    /// A pointer to elements of a type, with the address that it is given.
    Address {
        elements: Tokens,
        address: Tokens,
    },
    /// An enumerator: so many after the last one that has a value, or after 0.
    Counted(Option<Tokens>, i64),
    /// A parameter without a default.
    Missing,
    /// Names the construct.
    Unsupported(&'static str),
}

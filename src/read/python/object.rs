//! Python's values. Those that can change live in cells, which other values point to.

use std::collections::BTreeMap;
use std::rc::Rc;

use ruff_python_ast::{Parameters, Stmt};

use super::Python;
use super::facts::Facts;
use super::forget::ANY_ATTRIBUTE;
use super::frame::{FrameId, Slot};
use super::libraries::Library;
use crate::library::dsl::Thing;
use crate::library::{Ints, MAX_NESTING, Value, Work};
use crate::source::{Diagnostic, Result, Span};

/// Why something is unknown, and where.
pub(super) type Why = Rc<Diagnostic>;

#[derive(Clone, Debug)]
pub(super) enum Object {
    Unknown(Why),
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Rc<str>),
    Tuple(Rc<Tuple>),
    /// Start, stop and step.
    Range([i64; 3]),
    /// One of CuTe's, with the library whose methods it has.
    Value(Rc<Value>, Library),
    Cell(usize),
    /// A function with its first argument.
    Method(Rc<[Object; 2]>),
    /// A function under `staticmethod`, `classmethod` or `property`.
    Wrapped(Wrapper, Rc<Object>),
    /// A module or a member of one that is known, by its whole path.
    Library(Rc<str>),
}

#[derive(Debug)]
pub(super) struct Tuple {
    pub items: Vec<Object>,
    pub nodes: usize,
    pub nesting: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wrapper {
    Static,
    Class,
    Property,
}

#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub content: Content,
    /// Set once code that is not run can reach it.
    pub escaped: Option<Why>,
    /// Counts its changes.
    pub version: usize,
    /// The frame of the imported module whose run made it.
    maker: Option<FrameId>,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    List(Vec<Object>),
    Dict(Vec<[Object; 2]>),
    /// What `zip` and its kin give: items to be taken once, and the lists that they came from.
    Iterator {
        items: Option<Vec<Object>>,
        sources: Vec<(usize, usize)>,
    },
    Function(Rc<Function>),
    Module(super::modules::Module),
    Class {
        base: Option<usize>,
        attributes: BTreeMap<String, Slot>,
        frame: FrameId,
    },
    /// `is_partial` says that its `__init__` was not run.
    Instance {
        class: usize,
        attributes: BTreeMap<String, Slot>,
        is_partial: bool,
    },
}

#[derive(Debug)]
pub(super) struct Function {
    pub code: Rc<Code>,
    /// By the name of their parameter.
    pub defaults: BTreeMap<String, Object>,
    pub closure: FrameId,
    /// The frame of the class in whose body it stands.
    pub class_frame: Option<FrameId>,
}

/// The text of a function or a class.
#[derive(Debug)]
pub(super) struct Code {
    pub parameters: Parameters,
    pub body: Vec<Stmt>,
    pub facts: Facts,
    pub span: Span,
    /// Set by a decorator of the DSL.
    pub traced: std::cell::Cell<Option<super::traced::Traced>>,
}

impl Cell {
    pub fn attributes(&self) -> Vec<(String, Slot)> {
        let Content::Instance { attributes, .. } = &self.content else { return Vec::new() };
        let known = |slot: &Slot| {
            self.escaped
                .clone()
                .map_or(slot.clone(), |why| Slot { object: Object::Unknown(why), ..*slot })
        };
        attributes.iter().map(|(name, slot)| (name.clone(), known(slot))).collect()
    }
}

impl Object {
    pub fn tuple(items: Vec<Object>) -> Object {
        let inner = || {
            items.iter().map(|item| {
                if let Object::Tuple(it) = item { (it.nodes, it.nesting) } else { (1, 0) }
            })
        };
        let nodes = inner().fold(1_usize, |sum, (nodes, _)| sum.saturating_add(nodes));
        let nesting = 1 + inner().map(|(_, nesting)| nesting).max().unwrap_or(0);
        Object::Tuple(Rc::new(Tuple { items, nodes, nesting }))
    }

    pub fn of_value(value: Value, library: Library, ints: Ints) -> Object {
        match value {
            Value::Int(int) if int == ints.literal(int.value()) => Object::Int(int.value()),
            Value::Tuple(items) => Object::tuple(
                items.into_iter().map(|item| Object::of_value(item, library, ints)).collect(),
            ),
            Value::Underscore => Object::None,
            Value::Dsl(thing) if let Thing::Bool(holds) = *thing => Object::Bool(holds),
            value => Object::Value(Rc::new(value), library),
        }
    }

    /// `True` counts as 1.
    pub fn as_int(&self) -> Option<i64> {
        match self {
            Object::Int(int) => Some(*int),
            Object::Bool(holds) => Some((*holds).into()),
            _ => None,
        }
    }

    /// The same, or the value of an integer that is dynamic in a kernel.
    pub fn as_any_int(&self) -> Option<i64> {
        match self {
            Object::Value(value, Library::Dsl) if let Value::Int(int) = **value => {
                Some(int.value())
            }
            _ => self.as_int(),
        }
    }

    /// A number, if a float holds it exactly.
    pub fn as_float(&self) -> Option<f64> {
        match self {
            Object::Float(float) => Some(*float),
            _ => {
                self.as_any_int().filter(|int| int.unsigned_abs() <= 1 << 53).map(|int| int as f64)
            }
        }
    }

    pub fn why(&self) -> Option<Why> {
        if let Object::Unknown(why) = self { Some(why.clone()) } else { None }
    }
}

impl Python {
    pub(super) fn allocate(&mut self, content: Content) -> Object {
        self.heap.push(Cell { content, escaped: None, version: 0, maker: self.running });
        Object::Cell(self.heap.len() - 1)
    }

    /// Counts a change that is about to be made to what a cell holds.
    pub(super) fn change(&mut self, id: usize) -> &mut Content {
        let cell = &mut self.heap[id];
        cell.version += 1;
        self.changes_modules |= cell.maker != self.running;
        &mut cell.content
    }

    /// What a cell holds, unless code that is not run can change it.
    pub(super) fn content(&self, object: &Object) -> Option<&Content> {
        let Object::Cell(id) = object else { return None };
        let Cell { content, escaped, .. } = &self.heap[*id];
        Some(content).filter(|_| {
            escaped.is_none()
                || matches!(
                    content,
                    Content::Function(_) | Content::Class { .. } | Content::Module(_)
                )
        })
    }

    pub(super) fn function(&self, object: &Object) -> Option<Rc<Function>> {
        match self.content(object)? {
            Content::Function(function) => Some(function.clone()),
            _ => None,
        }
    }

    /// Why a value, or what its cell holds, is unknown.
    pub(super) fn doubt(&self, object: &Object) -> Option<Why> {
        match object {
            Object::Cell(id) if self.content(object).is_none() => self.heap[*id].escaped.clone(),
            Object::Value(..) => self.patched.get(ANY_ATTRIBUTE).cloned(),
            Object::Library(path) => path.split('.').find_map(|it| self.patched.get(it)).cloned(),
            _ => object.why(),
        }
    }

    /// The items of a tuple or a list.
    pub(super) fn items<'a>(&'a self, object: &'a Object) -> Option<&'a [Object]> {
        match (object, self.content(object)) {
            (Object::Tuple(tuple), _) => Some(&tuple.items),
            (_, Some(Content::List(items))) => Some(items),
            _ => None,
        }
    }

    /// The object as CuTe's functions take it.
    pub(super) fn to_value(
        &self,
        object: &Object,
        ints: Ints,
        depth: usize,
        work: &mut Work,
    ) -> Result<Value> {
        if let Some(why) = self.doubt(object) {
            return Err((*why).clone());
        }
        work.admit_size(1, depth.min(MAX_NESTING + 1))?;
        match (object, self.items(object)) {
            (_, Some(items)) => items
                .iter()
                .map(|item| self.to_value(item, ints, depth + 1, work))
                .collect::<Result<_>>()
                .map(Value::Tuple),
            (Object::None, _) => Ok(Value::Underscore),
            (Object::Value(value, _), _) => work.admit(Value::clone(value)),
            (Object::Float(float), _) => {
                Err(Diagnostic::new(format!("{float:?} is a float, and not an integer"))
                    .help("use `//` to divide, or int(...)"))
            }
            _ => {
                let int = object.as_int().ok_or_else(|| Diagnostic::new("expected an integer, a tuple or one of CuTe's values, found another object"))?;
                Ok(ints.literal(int).into())
            }
        }
    }
}

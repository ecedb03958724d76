//! What a scan finds: declarations and statements whose expressions are not parsed yet.

use std::cell::OnceCell;
use std::rc::Rc;

use foldhash::HashMap;

use super::opaque::used_namespaces;
use super::reads::Changes;
use super::tokens::Tokens;
use crate::source::Span;

/// The items of a file, a namespace, a struct, a function's body or a list of parameters.
#[derive(Clone, Debug, Default)]
pub(super) struct Block {
    pub items: Vec<Rc<Item>>,
    /// Each name's declarations in order, with the opaque statements that may be among them.
    names: HashMap<String, Vec<Rc<Item>>>,
    /// The `using namespace`s, read or opaque, and the namespaces that are inline or have no name.
    pub directives: Vec<Rc<Item>>,
    /// The statements such as `T(name) = 8`, which declare the name if `T` is a type.
    pub ambiguous: HashMap<String, Vec<Rc<Item>>>,
    /// Those that are not empty.
    pub branches: Vec<Rc<Item>>,
    pub changes: OnceCell<Rc<Changes>>,
}

impl Block {
    pub fn named(&self, name: &str) -> &[Rc<Item>] {
        self.names.get(name).map_or(&[], Vec::as_slice)
    }

    /// Without what an undecided `#if` only repeats, as when a header is included there and afterwards.
    pub fn distinct(&self, name: &str) -> impl Iterator<Item = &Rc<Item>> {
        let all = self.named(name);
        let is_certain = |own: &Rc<Item>| {
            let mut read = all.iter().filter(|it| !matches!(it.kind, Kind::Opaque { .. }));
            read.any(|it| it.tokens.is_spelled_as(&own.tokens))
        };
        all.iter().filter(move |it| match &it.kind {
            Kind::Opaque { maybe: Some(maybe), .. } => !maybe.named(name).iter().all(is_certain),
            _ => true,
        })
    }

    /// Those that can be seen from the token of order `at`.
    pub fn visible(&self, name: &str, at: usize) -> &[Rc<Item>] {
        let all = self.named(name);
        &all[..all.partition_point(|item| item.at < at)]
    }

    /// All that it declares or may declare.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.names.keys().chain(self.ambiguous.keys())
    }

    /// Makes the members of a struct or a union without a name visible in its holder.
    pub fn adopt(&mut self, inner: &Block) {
        for (name, items) in &inner.names {
            self.names.entry(name.clone()).or_default().extend(items.iter().cloned());
        }
    }

    pub fn push(&mut self, item: impl Into<Rc<Item>>) {
        let item: Rc<Item> = item.into();
        let names = match &item.kind {
            Kind::Opaque { declares, .. } => &declares[..],
            _ => std::slice::from_ref(&item.name),
        };
        for name in names.iter().filter(|name| !name.is_empty()) {
            self.names.entry(name.clone()).or_default().push(item.clone());
        }
        if let (Kind::Expression { .. }, Some(name)) = (&item.kind, item.tokens.name(2))
            && let ["(", ")", "" | "{" | "=" | "(" | "[" | ","] =
                [1, 3, 4].map(|at| item.tokens.text(at))
        {
            self.ambiguous.entry(name.to_owned()).or_default().push(item.clone());
        }
        if matches!(item.kind, Kind::Namespace { is_transparent: true, .. })
            || !used_namespaces(&item).is_empty()
        {
            self.directives.push(item.clone());
        }
        if matches!(&item.kind, Kind::Branch { arms, .. } if arms.iter().any(|arm| !arm.items.is_empty()))
        {
            self.branches.push(item.clone());
        }
        self.items.push(item);
    }
}

#[derive(Debug)]
pub(super) struct Item {
    /// Empty for a statement.
    pub name: String,
    pub span: Span,
    /// The order of the token after which it can be seen.
    pub at: usize,
    /// The whole statement.
    pub tokens: Tokens,
    /// Template parameters, as aliases and variables whose initialisers are the defaults.
    pub template: Option<Rc<Block>>,
    pub kind: Kind,
}

impl Item {
    /// The item that `tokens` are, without a name.
    pub fn statement(tokens: &Tokens, kind: Kind) -> Item {
        Item {
            name: String::new(),
            span: tokens.span(),
            at: tokens.order(0),
            tokens: tokens.clone(),
            template: None,
            kind,
        }
    }

    /// The item that the token at `position` names.
    pub fn named(tokens: &Tokens, position: usize, kind: Kind) -> Item {
        let (name, span) = (
            tokens.name(position).unwrap_or_default().to_owned(),
            tokens.slice(position..position + 1).span(),
        );
        Item { name, span, at: tokens.order(position), ..Item::statement(tokens, kind) }
    }

    /// The same item, hidden until its statement ends.
    pub fn seen_after(self) -> Item {
        Item { at: self.tokens.order(self.tokens.len().saturating_sub(1)), ..self }
    }

    /// The blocks directly inside.
    pub fn blocks(&self) -> Vec<&Rc<Block>> {
        let own = match &self.kind {
            Kind::Struct(it) => it.body.iter().collect(),
            Kind::Function(it) => [&it.parameters].into_iter().chain(&it.body).collect(),
            Kind::Namespace { body, .. } | Kind::Enumeration { body, .. } => vec![body],
            Kind::Branch { arms, .. } => arms.iter().collect(),
            Kind::Opaque { maybe, .. } => maybe.iter().collect(),
            _ => Vec::new(),
        };
        self.template.iter().chain(own).collect()
    }
}

#[derive(Debug)]
pub(super) enum Kind {
    /// Also a parameter.
    Variable {
        ty: Declared,
        init: Init,
        storage: Storage,
    },
    /// `name = value`, in a script or to a variable of the same block.
    Assignment(Tokens),
    /// `using`, `typedef` or a type parameter, which may lack a default.
    Alias(Option<Declared>),
    /// `using a::b`, or `namespace a = b`.
    Import(Tokens),
    /// `using namespace`.
    Directive(Tokens),
    /// Its enumerators are constants.
    Enumeration {
        underlying: Option<Tokens>,
        body: Rc<Block>,
    },
    /// One more than the one before, unless it has a value.
    Enumerator(Option<Tokens>),
    /// An enumerator, in the scope around its enumeration.
    Unscoped(Rc<Item>),
    Struct(Struct),
    Function(Function),
    Namespace {
        body: Rc<Block>,
        is_transparent: bool,
    },
    Branch {
        control: Control,
        arms: Vec<Rc<Block>>,
        returns: bool,
    },
    Assertion(Tokens),
    Return(Tokens),
    Expression {
        ends_in_semicolon: bool,
    },
    /// A statement that is not understood, with the names that it could declare.
    Opaque {
        declares: Vec<String>,
        /// What an `#if` that cannot be decided may hold, outside its namespaces. It is never evaluated.
        maybe: Option<Rc<Block>>,
    },
}

#[derive(Debug)]
pub(super) enum Control {
    If(Tokens),
    /// A bare block, which runs once.
    Once,
    /// A loop, a `switch` or a `try`.
    Other,
}

#[derive(Debug)]
pub(super) struct Struct {
    /// The arguments of a specialisation.
    pub pattern: Option<Vec<Tokens>>,
    pub bases: Vec<Tokens>,
    /// Nothing for a forward declaration.
    pub body: Option<Rc<Block>>,
    pub is_union: bool,
    pub attributes: Vec<Tokens>,
}

#[derive(Debug)]
pub(super) struct Function {
    pub result: Declared,
    pub parameters: Rc<Block>,
    pub body: Option<Rc<Block>>,
    /// The `A::B` of `A::B::name`.
    pub owner: Option<Tokens>,
    pub is_virtual: bool,
}

/// A type as a declaration spells it.
#[derive(Clone, Debug)]
pub(super) struct Declared {
    pub base: Base,
    /// `const`, `volatile`, `*`, `&`, `&&` and `...`, from the base outwards.
    pub decorations: Vec<&'static str>,
    /// Those of an array, outermost first.
    pub extents: Vec<Tokens>,
}

#[derive(Clone, Debug)]
pub(super) enum Base {
    Auto,
    Spelled(Tokens),
    /// A struct or an enumeration that is defined in place.
    Defined(Rc<Item>),
}

impl Declared {
    pub fn spelled(tokens: Tokens) -> Declared {
        Declared { base: Base::Spelled(tokens), decorations: Vec::new(), extents: Vec::new() }
    }

    pub fn is_reference(&self) -> bool {
        self.decorations.iter().any(|it| it.starts_with('&'))
    }

    pub fn is_pack(&self) -> bool {
        self.decorations.contains(&"...")
    }

    /// Whether the variable itself, or what it refers to, is `const`.
    pub fn is_const(&self) -> bool {
        self.decorations.iter().rev().take_while(|it| **it != "*").any(|it| *it == "const")
    }
}

#[derive(Clone, Debug)]
pub(super) enum Init {
    /// `= value`.
    Value(Tokens),
    /// What is in the `(...)` or `{...}`.
    Arguments(Tokens),
    /// One part of a tuple that a structured binding takes apart.
    Part(Tokens, usize),
    Missing,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Storage {
    pub is_constexpr: bool,
    /// `static`, `extern` and their kin: it outlives a call, and takes no room in a struct.
    pub is_static: bool,
    pub is_parameter: bool,
    /// Each `alignas(...)`, `[[...]]` and `__attribute__(...)`.
    pub attributes: Vec<Tokens>,
}

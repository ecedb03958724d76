//! Walks a function for its uses of shared memory.
//!
//! Most of a kernel has no value without its launch, so this follows what each expression is made
//! from, and evaluates only the copies and the tensors of partitions.

mod calls;
mod copies;
mod expression;
mod integers;
mod pointers;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Reader;
use super::ast::Expr;
use super::inputs::{is_code, leads_to};
use super::items::{Block, Control, Init, Item, Kind};
use super::lexer::{Token, TokenKind};
use super::lookup::Found;
use super::object::{Form, Object, Type, anywhere};
use super::opaque::spelled_out;
use super::scope::{Env, Role, ScopeId};
use super::tokens::Tokens;
use crate::atoms::{Pointer, Side};
use crate::library::Value;
use crate::read::by_thread::ByThread;
use crate::read::survey::{
    ASSEMBLY, Motion, Partitioner, SharedArray, Survey, Written, has_shared_instruction,
};
use crate::source::{Diagnostic, ErrorKind, Result, Span};

/// The words by which shared memory enters a function.
const SOURCES: &[&str] = &["__shared__", "make_smem_ptr", "smem_ptr", "__cvta_shared_to_generic"];

/// What an expression is made from.
#[derive(Clone, Debug)]
enum Origin {
    /// Nothing that is known.
    Open,
    /// Anything but shared memory.
    Elsewhere,
    /// Some thread's slice of this copy or MMA, and whether its index keeps the lanes in order.
    Slice(Rc<Result<Value>>, bool),
    /// A thread's part, by the number of its partition.
    Part(usize),
    /// A tensor, a pointer or a struct in shared memory, with its variable.
    Memory(Option<String>),
    /// One element of such memory, or of such a part.
    Element(Box<Origin>),
}

impl Origin {
    fn is_shared(&self) -> bool {
        matches!(self, Origin::Part(_) | Origin::Memory(_) | Origin::Element(_))
    }
}

/// The `__shared__` variables that have been given a place. All that are `extern` are one.
#[derive(Clone, Debug, Default)]
pub(super) struct Arrays(Vec<(Option<*const Item>, SharedArray)>);

struct Walker<'a, 'b> {
    reader: &'a mut Reader<'b>,
    survey: Survey,
    variables: HashMap<(ScopeId, *const Item), Origin>,
    /// The argument for each parameter of the calls that have been followed.
    passed: HashMap<(ScopeId, *const Item), (Expr, Env)>,
    calls_followed: usize,
    /// How the variables met so far depend on the thread, while one expression is traced.
    traced: HashMap<(ScopeId, *const Item, bool), ByThread>,
    /// The names of those that are in shared memory. A statement without one is passed over.
    shared_names: HashSet<String>,
    /// The variables of unknown origin that are seen to be made into shared pointers.
    wrapped: Vec<Rc<Item>>,
    /// For each name, whether what it declares reaches shared memory on its own.
    reaching: HashMap<String, bool>,
    /// The calls that are being followed, outermost first.
    callers: Vec<Span>,
    is_certain: bool,
    decider: Option<String>,
    has_sharing_struct: bool,
    /// What the function that is being followed returns.
    returned: Option<Origin>,
}

fn has_sharing_struct(block: &Block) -> bool {
    block.items.iter().any(|item| match &item.kind {
        Kind::Struct(_) => item.tokens.mentions("__shared__"),
        Kind::Namespace { body, .. } => has_sharing_struct(body),
        _ => false,
    })
}

/// The strings of an `asm` that access shared memory.
fn shared_assembly(tokens: &[Token]) -> impl Iterator<Item = &Token> {
    let is_other = |it: &&Token| !matches!(it.name(), Some("asm" | "__asm" | "__asm__"));
    let strings = tokens.iter().skip_while(is_other).filter(|it| it.kind == TokenKind::Text);
    strings.filter(|it| has_shared_instruction(it.span.text()))
}

fn is_shared_variable(item: &Item) -> bool {
    matches!(item.kind, Kind::Variable { .. }) && item.tokens.find(0, &["__shared__"]).is_some()
}

impl Reader<'_> {
    /// From now on, a `__shared__` variable has an address.
    pub fn place_shared_variables(&mut self) {
        self.cpp.shared_arrays = Some(Arrays::default());
    }

    /// The value of a `__shared__` array or struct, if they are placed.
    pub(super) fn placed(&mut self, item: &Rc<Item>, ty: &Type) -> Option<Object> {
        self.cpp.shared_arrays.as_ref().filter(|_| is_shared_variable(item))?;
        matches!(*ty.form, Form::Array { .. } | Form::Struct(_)).then_some(())?;
        let key = (!item.tokens.mentions("extern")).then_some(Rc::as_ptr(item));
        let bytes = key.and_then(|_| self.attempt(|it| it.size_of(ty))).map(|size| size.bytes);
        let Arrays(arrays) = self.cpp.shared_arrays.as_mut()?;
        let number = arrays.iter().position(|it| it.0 == key).unwrap_or_else(|| {
            arrays.push((
                key,
                SharedArray { name: item.name.clone(), bytes, is_static: bytes.is_some() },
            ));
            arrays.len() - 1
        });
        let place = Survey::place_of_array(number);
        Some(Object::Stored(ty.bare(), Rc::new(Pointer { place, ..(*anywhere()).clone() })))
    }

    /// Of the function that has been entered.
    pub fn survey(&mut self, name: &Span) -> Result<Survey> {
        let Some(body) = self.cpp.entered.filter(|&id| self.cpp.scope(id).role == Role::Body)
        else {
            let error = Diagnostic::new("--in must name the function to audit");
            return Err(error.of_kind(ErrorKind::Usage));
        };
        // What a variable is used for before it is seen to be shared memory counts too.
        let (mut survey, wrapped) = self.walk(body, Vec::new());
        if !wrapped.is_empty() {
            survey = self.walk(body, wrapped).0;
        }
        survey.start.get_or_insert_with(|| name.clone());
        self.check_used_scopes();
        survey.arrays =
            self.cpp.shared_arrays.iter().flat_map(|it| &it.0).map(|it| it.1.clone()).collect();
        Ok(survey)
    }

    fn walk(&mut self, body: ScopeId, wrapped: Vec<Rc<Item>>) -> (Survey, Vec<Rc<Item>>) {
        let mut walker = Walker {
            has_sharing_struct: self.cpp.index.roots.iter().any(|root| has_sharing_struct(root)),
            reader: self,
            survey: Survey::default(),
            variables: HashMap::default(),
            passed: HashMap::default(),
            calls_followed: 0,
            traced: HashMap::default(),
            shared_names: wrapped.iter().map(|it| it.name.clone()).collect(),
            wrapped,
            reaching: HashMap::default(),
            callers: Vec::new(),
            is_certain: true,
            decider: None,
            returned: None,
        };
        walker.enter(body);
        walker.block(body);
        (walker.survey, walker.wrapped)
    }
}

impl Walker<'_, '_> {
    /// A kernel's parameters are not in shared memory. Another function's are if `-D` or their use says so.
    fn enter(&mut self, body: ScopeId) {
        let cpp = &*self.reader.cpp;
        let Some(scope) = cpp.scope(body).parent else { return };
        let (parameters, statements) = (cpp.block(scope), cpp.block(body));
        let is_own = |item: &&Rc<Item>| matches!(&item.kind, Kind::Function(it) if it.body.as_ref().is_some_and(|it| Rc::ptr_eq(it, &statements)));
        let mut around = cpp.enclosing(scope).flat_map(|id| &cpp.scope(id).block.items);
        self.survey.start = around.find(is_own).map(|it| it.span.clone());
        drop(around);
        let is_kernel = self.survey.start.as_ref().is_some_and(is_global);
        for item in &parameters.items {
            let value = self.reader.attempt(|it| {
                let object = it.force(scope, item)?;
                it.value(&object)
            });
            let origin = match value.as_ref().and_then(Survey::is_shared) {
                Some(true) => Origin::Memory(None),
                _ if is_kernel => Origin::Elsewhere,
                _ => Origin::Open,
            };
            self.bind(scope, item, origin);
        }
    }

    fn bind(&mut self, scope: ScopeId, item: &Rc<Item>, origin: Origin) {
        let is_wrapped = self.wrapped.iter().any(|it| Rc::ptr_eq(it, item));
        let origin = if is_wrapped { Origin::Memory(None) } else { origin };
        if origin.is_shared() {
            self.shared_names.insert(item.name.clone());
        }
        let named = Origin::Memory(Some(item.name.clone()));
        let origin = match origin {
            // A parameter keeps the caller's name for it.
            Origin::Memory(Some(_)) if self.reader.cpp.scope(scope).role == Role::Parameters => {
                origin
            }
            Origin::Memory(_) => named,
            Origin::Slice(tiled, true) => {
                Origin::Slice(tiled, self.reader.changes_of(item, scope, false).is_empty())
            }
            other => other,
        };
        self.variables.insert((scope, Rc::as_ptr(item)), origin);
    }

    fn written(&self, span: &Span, origin: &Origin) -> Written {
        Written {
            frames: [span].into_iter().chain(self.callers.iter().rev()).cloned().collect(),
            variable: if let Origin::Memory(name) = origin { name.clone() } else { None },
            home: None,
            is_certain: self.is_certain,
            decider: self.decider.clone(),
        }
    }

    fn unknown(&mut self, span: &Span, origin: &Origin, why: impl Into<String>) {
        self.survey.unknown(self.written(span, origin), "access", Diagnostic::new(why));
    }

    /// Code that is not followed gets hold of it.
    fn handed(&mut self, span: &Span, origin: &Origin, why: &str) {
        match origin {
            Origin::Part(part) => {
                self.survey.moved(*part, Side::Source, Motion::Handed, self.written(span, origin))
            }
            Origin::Element(of) => self.handed(span, of, why),
            Origin::Memory(_) => self.unknown(span, origin, why),
            _ => {}
        }
    }

    /// Whether what has this name reaches shared memory without being given any.
    fn reaches(&mut self, name: &str) -> bool {
        let has_source = |all: &[Token]| {
            shared_assembly(all).next().is_some()
                || all.iter().filter_map(Token::name).any(|word| SOURCES.contains(&word))
        };
        let is_goal =
            |it: &Item| is_shared_variable(it) || (is_code(it) && has_source(it.tokens.all()));
        leads_to(&self.reader.cpp.index, name, is_goal, &mut self.reaching)
    }

    fn is_of_interest(&mut self, word: &str) -> bool {
        self.shared_names.contains(word)
            || SOURCES.contains(&word)
            || Partitioner::named(word).is_some()
            || self.reaches(word)
    }

    fn concerns(&mut self, tokens: &Tokens) -> bool {
        let all = &spelled_out(tokens);
        all.iter().filter_map(|it| it.name()).any(|word| self.is_of_interest(word))
            || shared_assembly(all).next().is_some()
    }

    fn block(&mut self, scope: ScopeId) {
        for item in &self.reader.cpp.block(scope).items {
            if self.callers.is_empty() {
                self.reader.work.refuel();
            }
            self.statement(scope, item);
        }
    }

    fn statement(&mut self, scope: ScopeId, item: &Rc<Item>) {
        let is_inert = matches!(
            item.kind,
            Kind::Alias(_) | Kind::Import(_) | Kind::Directive(_) | Kind::Assertion(_)
        );
        let is_returned = matches!(item.kind, Kind::Return(_)) && !self.callers.is_empty();
        self.construction(scope, item);
        if is_inert || !(is_returned || self.concerns(&item.tokens)) {
            return;
        }
        match &item.kind {
            Kind::Expression { .. } if shared_assembly(item.tokens.all()).next().is_some() => {
                self.unread(&item.tokens, scope)
            }
            Kind::Variable { .. } => drop(self.variable(&Found { scope, item: item.clone() })),
            Kind::Expression { .. } | Kind::Assignment(_) => {
                self.tokens(&item.tokens, scope);
            }
            Kind::Return(tokens) if tokens.is_empty() => {}
            Kind::Return(tokens) => {
                let origin = self.tokens(tokens, scope);
                if self.callers.is_empty() {
                    self.handed(&item.span, &origin, "shared memory is returned to a caller");
                }
                let before = self.returned.take();
                self.returned = Some(self.either(&item.span, before, origin));
            }
            Kind::Branch { control, arms, .. } => {
                if let Control::If(condition) = control
                    && self.concerns(condition)
                {
                    let origin = self.tokens(condition, scope);
                    self.handed(&item.span, &origin, "a condition reads shared memory");
                }
                let (taken, is_sample) =
                    self.sampling(|own| own.reader.quietly(|it| it.arm_taken(scope, item)));
                let before = (self.is_certain, self.decider.clone());
                if let (Err(why), false) = (&taken, is_sample)
                    && let Some(help) = why.helps().next()
                {
                    self.decider = Some(format!("{}: {help}", why.message()));
                }
                // Other threads and other rounds may take the other arm.
                let is_for_all = !is_sample || item.tokens.text(1) == "constexpr";
                let taken = taken.ok().flatten().filter(|_| is_for_all);
                self.is_certain &= taken.is_some();
                for (number, arm) in arms.iter().enumerate() {
                    if taken.is_none_or(|taken| taken == number) {
                        let inner = self.reader.cpp.inner(scope, Role::Body, arm);
                        self.block(inner);
                    }
                }
                (self.is_certain, self.decider) = before;
            }
            _ => self.unread(&item.tokens, scope),
        }
    }

    /// An object's constructor and operators are not followed.
    fn construction(&mut self, scope: ScopeId, item: &Rc<Item>) {
        let Kind::Variable { ty, .. } = &item.kind else { return };
        if self.has_sharing_struct
            && let Some(Some(ty)) = self.reader.attempt(|it| it.declared_type(ty, scope))
            && let Form::Struct(id) = *ty.form
            && self
                .reader
                .cpp
                .scope(id)
                .item
                .as_ref()
                .is_some_and(|it| it.tokens.mentions("__shared__"))
        {
            let why =
                "this object has shared memory of its own, in code that cute-viz does not follow";
            self.unknown(&item.span, &Origin::Open, why);
        }
    }

    fn tokens(&mut self, tokens: &Tokens, scope: ScopeId) -> Origin {
        match self.reader.attempt(|it| it.parse(tokens)) {
            Some(expr) => self.read(&expr, Env::of(tokens, scope)),
            None => {
                self.unread(tokens, scope);
                Origin::Open
            }
        }
    }

    /// Code that is not understood, such as a lambda.
    fn unread(&mut self, tokens: &Tokens, scope: ScopeId) {
        const WHY: &str = "shared memory may be used here, in code that cute-viz does not follow";
        let all = spelled_out(tokens);
        if let Some(text) = shared_assembly(&all).next() {
            self.unknown(&text.span, &Origin::Open, ASSEMBLY);
        }
        for token in all.iter() {
            let Some(word) = token.name().filter(|word| self.is_of_interest(word)) else {
                continue;
            };
            let origin = self.name(word, Env::of(tokens, scope));
            if origin.is_shared() {
                self.handed(&token.span, &origin, WHY);
            } else if SOURCES.contains(&word)
                || Partitioner::named(word).is_some()
                || self.calls_out(word)
            {
                self.survey.unknown(self.written(&token.span, &origin), word, Diagnostic::new(WHY));
            }
        }
    }

    /// Whether a function or a struct of this name reaches shared memory on its own.
    fn calls_out(&mut self, name: &str) -> bool {
        self.reader.cpp.index.declarations(name).iter().any(|it| is_code(it)) && self.reaches(name)
    }

    /// A variable's initialiser is walked once: in its turn, or when it is first needed.
    fn variable(&mut self, Found { scope, item }: &Found) -> Origin {
        let key = (*scope, Rc::as_ptr(item));
        if let Some(known) = self.variables.get(&key) {
            return known.clone();
        }
        let Kind::Variable { ty, init, .. } = &item.kind else { return Origin::Open };
        self.variables.insert(key, Origin::Open);
        let memory = Origin::Memory(Some(item.name.clone()));
        let origin = match init {
            _ if is_shared_variable(item) => match self.reader.attempt(|it| it.force(*scope, item))
            {
                None if ty.extents.is_empty() => Origin::Element(memory.into()),
                _ => memory,
            },
            Init::Value(tokens) if ty.is_reference() => {
                match self.reader.attempt(|it| it.parse(tokens)) {
                    Some(expr) => self.place(&expr, Env::of(tokens, *scope)),
                    None => self.tokens(tokens, *scope),
                }
            }
            Init::Value(tokens) | Init::Part(tokens, _) => {
                let origin = self.tokens(tokens, *scope);
                if matches!(origin, Origin::Memory(_))
                    && let Some(expr) = self.reader.attempt(|it| it.parse(tokens))
                {
                    self.copied_whole(&expr, &origin, Env::of(tokens, *scope));
                }
                origin
            }
            Init::Arguments(list) => {
                for argument in list.split_list() {
                    let origin = self.tokens(&argument, *scope);
                    self.handed(
                        &argument.span(),
                        &origin,
                        "shared memory is given to a constructor",
                    );
                }
                Origin::Open
            }
            Init::Missing => Origin::Open,
        };
        self.bind(*scope, item, origin);
        self.variables[&key].clone()
    }
}

/// The preprocessor drops the word, so it is looked for in the text before the function's name.
fn is_global(name: &Span) -> bool {
    let head = name.source.text[..name.range().start].rsplit([';', '}', '/']).next();
    let is_code = |line: &&str| !line.starts_with('#');
    let lines = head.unwrap_or_default().lines().skip(1).filter(is_code);
    lines.flat_map(str::split_whitespace).any(|it| matches!(it, "__global__" | "CUTLASS_GLOBAL"))
}

//! What a name means: the user's declaration, a `-D`, something built in, or a member of a value.

use super::ast::{Argument, Expr, ExprKind};
use super::items::Kind;
use super::lexer::lex;
use super::lookup::Found;
use super::number::IntType;
use super::object::{Form, Object};
use super::scope::{Env, Role, ScopeId};
use super::tokens::{Style, Tokens};
use super::{Dialect, Reader, not_followed};
use crate::library::{Passed, Value, registry};
use crate::source::{Diagnostic, Result, Span};

/// A member of one of these is a name of its own, which `-D` gives.
const DOTTED_NAMES: &[&str] = &["threadIdx", "blockIdx", "blockDim", "gridDim"];

/// No declaration can hide these.
const KEYWORDS: &[&str] = &[
    "decltype",
    "sizeof",
    "static_cast",
    "reinterpret_cast",
    "true",
    "false",
    "nullptr",
    "void",
    "float",
    "double",
];

/// A use of a name, with what stands in the brackets after it.
#[derive(Clone, Copy)]
pub(super) struct Use<'a> {
    pub templates: Option<&'a [Expr]>,
    pub arguments: Option<&'a [Argument]>,
    pub span: &'a Span,
    pub env: Env,
}

impl<'a> Use<'a> {
    pub fn bare(span: &'a Span, env: Env) -> Use<'a> {
        Use { templates: None, arguments: None, span, env }
    }

    pub fn is_bare(self) -> bool {
        self.templates.is_none() && self.arguments.is_none()
    }

    /// A pack stands for any number of arguments, so none has a known parameter.
    pub fn require_no_pack(self) -> Result<()> {
        let arguments = self.arguments.unwrap_or_default().iter().map(|it| &it.value);
        let pack =
            self.templates.unwrap_or_default().iter().chain(arguments).find(|it| it.is_expansion());
        pack.map_or(Ok(()), |pack| Err(not_followed("a parameter pack", &pack.span)))
    }
}

impl Reader<'_> {
    pub(super) fn resolve(&mut self, callee: &Expr, usage: Use) -> Result<Object> {
        match &callee.kind {
            ExprKind::Name(name) if KEYWORDS.contains(&name.as_str()) => {
                self.built_in("", name, usage)
            }
            ExprKind::Name(name) => self.named(name, usage).map_err(|error| error.at(&callee.span)),
            ExprKind::Global(name) => {
                let is_file =
                    |id: &ScopeId| matches!(self.cpp.scope(*id).role, Role::Global | Role::Script);
                for file in self.cpp.enclosing(usage.env.scope).filter(is_file).collect::<Vec<_>>()
                {
                    if let Some(found) = self.find_member(file, name, usage.env)? {
                        return self.use_item(&found, usage);
                    }
                }
                self.built_in("", name, usage)
            }
            ExprKind::Member { of, name } if DOTTED_NAMES.contains(&of.last_name()) => {
                if let Some(own) = self.of_thread(of.last_name(), name) {
                    return Ok(own);
                }
                let given = self.named(&format!("{}.{name}", of.last_name()), usage);
                if usage.env.is_typed() {
                    return given;
                }
                self.convert(given, &Form::Int(IntType::UNSIGNED).into(), usage.env)
            }
            ExprKind::Member { of, name } => {
                let owner = self.eval_lazily(of, usage.env)?;
                self.member(owner, of, name, usage).or_else(|error| {
                    let owner = self.compilers_owner(of, usage.env).ok_or(error)?;
                    self.member(owner, of, name, usage)
                })
            }
            _ => {
                let object = self.eval(callee, usage.env)?;
                self.apply(object, usage)
            }
        }
    }

    fn named(&mut self, name: &str, usage: Use) -> Result<Object> {
        if let Some(variable) = self.formula_name(name, usage.env) {
            return self.apply(variable?, usage);
        }
        let found = self.find(name, usage.env);
        if let Some(foreign) = self.compilers_name(name, &found, usage)? {
            return Ok(foreign);
        }
        // `size<0>(x)` cannot mean a variable called `size`.
        let is_meant = |it: &Found| {
            let is_variable = matches!(it.item.kind, Kind::Variable { .. } | Kind::Assignment(_))
                && it.item.template.is_none();
            !(is_variable && usage.templates.is_some() && registry::find(name).is_some())
        };
        let why_not = match found {
            Ok(Some(found)) if is_meant(&found) => return self.use_item(&found, usage),
            Ok(_) => None,
            Err(error) => Some(error),
        };
        match (self.given(name, usage.env), why_not) {
            (Some(given), why_not) => {
                if why_not.is_none() && !usage.env.is_typed() {
                    self.require_one_meaning(name, usage.env)?;
                }
                self.apply(given?, usage)
            }
            (_, Some(error)) => Err(error),
            _ if let Some(own) = self.thread_name(name, usage.env) => self.apply(own, usage),
            _ => self.built_in("", name, usage),
        }
    }

    /// The value of a `-D`. It sees the files, and its integers are those of the place of use.
    pub(super) fn given(&mut self, name: &str, env: Env) -> Option<Result<Object>> {
        let text = self.cpp.preprocessor.given(name)?.clone();
        let dialect =
            if env.style.dialect == Dialect::Notation { Dialect::Notation } else { Dialect::Mixed };
        let scope = self.cpp.files.last().copied().unwrap_or(ScopeId::ROOT);
        let tokens = lex(&text, dialect).and_then(|tokens| {
            Tokens::new(tokens, Style { dialect, ..env.style }, usize::MAX / 2, &text)
        });
        Some(tokens.and_then(|tokens| self.evaluate_lazily(&tokens, scope)))
    }

    /// A compiler looks up the names in a `-D` where it is used, and [`Self::given`] after the files.
    fn require_one_meaning(&mut self, given: &str, env: Env) -> Result<()> {
        let (Some(text), Some(&file)) = (self.cpp.preprocessor.given(given), self.cpp.files.last())
        else {
            return Ok(());
        };
        let tokens = lex(text, Dialect::Mixed)?;
        let unqualified = tokens.chunk_by(|before, _| matches!(before.text(), "::" | "."));
        for name in unqualified.filter_map(|it| it[0].name()) {
            let (here, there) = (
                self.find(name, env)?,
                self.find(name, Env { scope: file, at: usize::MAX, ..env })?,
            );
            if let (Some(here), Some(there)) = (here, there)
                && here.scope != there.scope
            {
                let message = format!(
                    "`{name}`, in -D {given}, may be the one at {} or at {}",
                    here.item.span.place(),
                    there.item.span.place()
                );
                return Err(Diagnostic::new(message).help("qualify it, or give its value"));
            }
        }
        Ok(())
    }

    pub(super) fn use_item(&mut self, found: &Found, usage: Use) -> Result<Object> {
        let Found { scope, item } = found;
        let object = match &item.kind {
            Kind::Function(_) => return self.call(found, usage),
            Kind::Import(path) => {
                let (path, inside) = (self.parse(path)?, Env::of(path, *scope));
                return self.deeper(|it| it.imported(&path, inside, usage));
            }
            Kind::Struct(_) => Form::Struct(self.instantiate(found, usage)?).into(),
            Kind::Namespace { .. } => Object::Scope(self.cpp.scope(*scope).namespaces[&item.name]),
            Kind::Enumeration { .. } => Form::Enumeration(self.enumeration(*scope, item)).into(),
            Kind::Unscoped(enumeration) => {
                let inside = self.enumeration(*scope, enumeration);
                let found = self.find_member(inside, &item.name, usage.env)?;
                return self.use_item(
                    &found.ok_or_else(|| self.unknown_name(&item.name, usage.env))?,
                    usage,
                );
            }
            _ if item.template.is_some() => {
                let arguments = self.template_arguments(usage);
                let scope = self.bind_template(item, &arguments, *scope)?;
                self.force(scope, item)?
            }
            _ if usage.templates.is_some() => {
                let error = Diagnostic::new(format!("`{}` is not a template", item.name));
                return Err(error.note(format!("it is declared at {}", item.span.place())));
            }
            _ => self
                .read(found, usage.env)
                .or_else(|error| self.compilers_value(found).ok_or(error))?,
        };
        self.apply(object, usage)
    }

    /// The name that a `using` declaration brings in, with what follows it at its place of use.
    fn imported(&mut self, path: &Expr, inside: Env, usage: Use) -> Result<Object> {
        match &path.kind {
            ExprKind::Member { of, name } => {
                let owner = self.eval_lazily(of, inside)?;
                self.member(owner, of, name, usage)
            }
            ExprKind::Global(_) => self.resolve(path, usage),
            _ => self.eval(path, inside),
        }
    }

    fn member(&mut self, owner: Object, of: &Expr, name: &str, usage: Use) -> Result<Object> {
        let ty = match &owner {
            Object::Library(path) => return self.built_in(path, name, usage),
            Object::Scope(id) => return self.member_of_scope(*id, of, name, usage),
            Object::Foreign(foreign) => return self.compilers_member(foreign, of, name, usage),
            Object::Type(ty) | Object::Stored(ty, _) | Object::Address(ty, _) => ty.clone(),
            _ => return self.member_of_value(&owner, &of.span, name, usage),
        };
        match (&*ty.form, &owner, name) {
            (Form::Struct(id), ..) => {
                self.cpp.used.push(*id);
                match (self.find_member(*id, name, usage.env), &owner, self.cute_base(*id)) {
                    (Ok(Some(found)), Object::Stored(_, at) | Object::Address(_, at), _)
                        if super::storage::is_field(&found.item) =>
                    {
                        let field = self.field(*id, &found, at)?;
                        self.apply(field, usage)
                    }
                    (Ok(Some(found)), ..) => self.use_item(&found, usage),
                    (_, _, Some(base)) if self.own(*id, name, usize::MAX).is_ok() => {
                        self.deeper(|it| it.member(base, of, name, usage))
                    }
                    (found, ..) => {
                        Err(found.err().unwrap_or_else(|| self.no_member(*id, of, name, usage.env)))
                    }
                }
            }
            (Form::Enumeration(id), ..) => self.member_of_scope(*id, of, name, usage),
            (Form::Foreign(foreign), ..) => self.compilers_member(foreign, of, name, usage),
            (Form::Trait(inner @ Object::Type(_)), _, "type")
            | (Form::Trait(inner @ (Object::Number(_) | Object::Value(_))), _, "value") => {
                self.apply(inner.clone(), usage)
            }
            (Form::Array { of, .. }, Object::Stored(_, at), "data" | "begin") => {
                Ok(of.pointer_at(at))
            }
            (Form::Tag(tag), _, "kMinComputeCapability")
                if let Some(Ok(sm)) = tag.strip_prefix("Sm").map(str::parse) =>
            {
                Ok(self.int(sm, usage.env))
            }
            _ => self.member_of_value(&owner, &of.span, name, usage),
        }
    }

    fn member_of_scope(
        &mut self,
        id: ScopeId,
        of: &Expr,
        name: &str,
        usage: Use,
    ) -> Result<Object> {
        let mut found = self.find_member(id, name, usage.env);
        if let Some(foreign) = self.compilers_name(name, &found, usage)? {
            return Ok(foreign);
        }
        let is_library = matches!(of.last_name(), "cute" | "cutlass" | "std");
        if matches!(found, Ok(None)) && !is_library {
            let inside = self.nested_scopes(id, usage.env.at)?;
            found = self
                .find_nested(name, Env { scope: id, ..usage.env })
                .map(|it| it.filter(|it| inside.contains(&it.scope)));
        }
        match (found?, self.library_path(id)) {
            (Some(found), _) => self.use_item(&found, usage),
            (_, Some(path)) => self.built_in(&path, name, usage),
            _ => Err(self.no_member(id, of, name, usage.env)),
        }
    }

    /// The path of a namespace of the user's that adds to a built-in one.
    fn library_path(&self, id: ScopeId) -> Option<String> {
        self.namespace_path(id).filter(|path| {
            ["cute::", "cutlass::", "std::"].iter().any(|root| path.starts_with(root))
        })
    }

    /// `a::b::` for a namespace, and nothing for any other scope.
    pub(super) fn namespace_path(&self, id: ScopeId) -> Option<String> {
        let mut names = Vec::new();
        for scope in self.cpp.enclosing(id).map(|id| self.cpp.scope(id)) {
            match (scope.role, &scope.item) {
                (Role::Namespace, Some(item)) => {
                    names.extend((!item.name.is_empty()).then(|| format!("{}::", item.name)))
                }
                (Role::Global, _) => return Some(names.into_iter().rev().collect()),
                _ => break,
            }
        }
        None
    }

    fn no_member(&self, id: ScopeId, of: &Expr, name: &str, env: Env) -> Diagnostic {
        self.unknown_name(name, Env { scope: id, ..env })
            .note(format!("it is no member of {}", of.span.excerpt()))
    }

    /// A method is the function of that name, with the value first.
    pub(super) fn member_of_value(
        &mut self,
        owner: &Object,
        receiver: &Span,
        name: &str,
        usage: Use,
    ) -> Result<Object> {
        let value = self.value(owner).map_err(|error| error.at(receiver))?;
        if let Some(member) = crate::library::member(&value, name, usage.env.style.ints) {
            return self.apply(Object::of_value(member), usage);
        }
        let kind = value.kind();
        if let (Value::Engine(engine), "get") = (&value, name)
            && let Some(pointer) = engine.as_pointer()
        {
            if let Some(address) = pointer.tmem_address() {
                let address = super::number::Number::new(address, IntType::UNSIGNED);
                return self.numeric(address, usage.env);
            }
            let raw = crate::atoms::Pointer {
                space: crate::atoms::Space::Generic,
                swizzle: None,
                ..pointer.clone()
            };
            return Ok(Object::Value(crate::atoms::Engine::Pointer(raw).into()));
        } else if registry::find(name).is_some_and(|function| !function.is_type()) {
            return self.library_call(name, Some(Passed::new(value, receiver)), usage);
        }
        let error = Diagnostic::new(format!("{kind} has no member `{name}`"));
        let meant = self.work.wants_advice.then(|| crate::source::nearest(name, registry::names()));
        Err(meant
            .flatten()
            .into_iter()
            .fold(error, |error, meant| error.help(format!("did you mean `{meant}`?"))))
    }
}

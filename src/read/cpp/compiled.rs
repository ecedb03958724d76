//! `--compiler`: what the files declare outside their functions is asked of a real compiler, a
//! whole scope at a time.

use std::rc::Rc;

use super::asked::with_errors;
use super::ast::{Expr, ExprKind};
use super::items::Kind;
use super::lookup::Found;
use super::number::{IntType, Number, Typing};
use super::object::{Cute, Form, Object, Runtime};
use super::probe::Answer;
use super::resolve::Use;
use super::scope::{Env, Role, ScopeId};
use super::tokens::{Style, Tokens};
use super::{Dialect, Reader, lexer};
use crate::library::{Ints, Value};
use crate::source::{Diagnostic, Result, Source, Span};

/// Something whose meaning is the compiler's to give.
#[derive(Debug)]
pub(super) struct Foreign {
    /// The struct that it is a member of, as C++.
    owner: Option<String>,
    /// Its name there, or its whole path.
    name: String,
    /// Its declaration, for the run-time values that no type holds.
    own: Option<Found>,
}

impl Foreign {
    fn path(&self) -> String {
        self.owner.as_ref().map_or(self.name.clone(), |owner| format!("{owner}::{}", self.name))
    }
}

fn foreign(owner: Option<&str>, name: &str, own: Option<Found>) -> Object {
    Object::Foreign(Rc::new(Foreign {
        owner: owner.map(str::to_owned),
        name: name.to_owned(),
        own,
    }))
}

impl Reader<'_> {
    /// Notes the scope of `--in`, unless it is a function or a namespace.
    pub(super) fn enter_with_compiler(&mut self, tokens: &Tokens) {
        let Some(expr) = self.parse(tokens).ok().filter(|_| self.can_ask()) else { return };
        let named = if let ExprKind::Apply { callee, .. } = &expr.kind { callee } else { &expr };
        if self
            .cpp
            .index
            .declarations(named.last_name())
            .iter()
            .any(|it| matches!(it.kind, Kind::Function(_) | Kind::Namespace { .. }))
        {
            return;
        }
        let (root, env) = (tokens.text(0), Env::of(tokens, self.cpp.current));
        let found =
            self.attempt(|it| Ok(it.find(root, env)?.or(it.find_nested(root, env)?))).flatten();
        let path = found.and_then(|found| self.cpp_path(found.scope)).unwrap_or_default();
        self.cpp.asked.scope = Some(path + &tokens.span().text().replace('\n', " "));
    }

    fn cpp_path(&self, namespace: ScopeId) -> Option<String> {
        self.namespace_path(namespace).map(|path| format!("::{path}"))
    }

    /// A constant or an alias of a namespace.
    pub(super) fn compilers_value(&self, found: &Found) -> Option<Object> {
        let is_value = matches!(found.item.kind, Kind::Variable { .. } | Kind::Alias(_))
            && found.item.template.is_none();
        let path = (self.can_ask() && is_value).then(|| self.cpp_path(found.scope))??;
        Some(foreign(None, &(path + &found.item.name), Some(found.clone())))
    }

    /// The struct that a file names before `::`, for a member that is refused here.
    pub(super) fn compilers_owner(&mut self, of: &Expr, env: Env) -> Option<Object> {
        let (ExprKind::Name(name), true) = (&of.kind, self.can_ask() && !env.is_typed()) else {
            return None;
        };
        let found = self.find(name, env).ok()??;
        let is_type = matches!(found.item.kind, Kind::Struct(_) | Kind::Alias(_))
            && found.item.template.is_none();
        Some(foreign(None, &(self.cpp_path(found.scope).filter(|_| is_type)? + name), None))
    }

    /// The compiler's meaning of a name that the user has typed.
    pub(super) fn compilers_name(
        &mut self,
        name: &str,
        found: &Result<Option<Found>>,
        usage: Use,
    ) -> Result<Option<Object>> {
        let found = found.as_ref().ok().cloned().flatten();
        let is_own = found.as_ref().is_some_and(|it| {
            matches!(self.cpp.scope(it.scope).role, Role::Script | Role::Body | Role::Parameters)
        });
        if !self.can_ask() || !usage.env.is_typed() || is_own {
            return Ok(None);
        }
        let is_inside = self.cpp.enclosing(usage.env.scope).any(|id| Some(id) == self.cpp.entered)
            && usage.span.text().starts_with(name);
        let object = match (
            self.cpp.asked.scope.clone().filter(|_| is_inside && usage.templates.is_none()),
            found,
            usage.templates,
        ) {
            (Some(scope), found, _) if self.members_of(&scope)?.by_name.contains_key(name) => {
                foreign(
                    Some(&scope),
                    name,
                    found.filter(|it| self.cpp.scope(it.scope).role == Role::Struct),
                )
            }
            (_, Some(found), None) if let Some(object) = self.compilers_value(&found) => object,
            (_, Some(found), templates)
                if matches!(
                    found.item.kind,
                    Kind::Struct(_) | Kind::Alias(_) | Kind::Variable { .. }
                ) && let Some(path) = self.cpp_path(found.scope) =>
            {
                let spelled = templates.map(|list| {
                    list.iter().map(|it| self.spelled(it, usage.env)).collect::<Vec<_>>().join(", ")
                });
                foreign(
                    None,
                    &format!(
                        "{path}{name}{}",
                        spelled.map(|list| format!("<{list}>")).unwrap_or_default()
                    ),
                    None,
                )
            }
            _ => return Ok(None),
        };
        self.apply(object, usage).map(Some)
    }

    /// A template argument as C++ that holds at the end of the files.
    fn spelled(&mut self, argument: &Expr, env: Env) -> String {
        match self.attempt(|it| it.eval_lazily(argument, env)) {
            Some(Object::Foreign(foreign)) => foreign.path(),
            Some(Object::Number(number)) => number.value.to_string(),
            Some(Object::Value(Value::Int(int))) if env.style.ints == Ints::Static => {
                int.value().to_string()
            }
            _ => argument.span.text().replace('\n', " "),
        }
    }

    pub(super) fn compilers_member(
        &mut self,
        owner: &Rc<Foreign>,
        of: &Expr,
        name: &str,
        usage: Use,
    ) -> Result<Object> {
        // A method of one of CuTe's values runs here.
        let is_dotted = usage
            .span
            .text()
            .get(of.span.text().len()..)
            .is_some_and(|rest| rest.trim_start().starts_with('.'));
        if is_dotted
            || usage.templates.is_some()
            || usage.arguments.is_some_and(|list| !list.is_empty())
        {
            let known = self.answer(owner)?;
            return self.member_of_value(&known, &of.span, name, usage);
        }
        self.apply(foreign(Some(&owner.path()), name, None), usage)
    }

    /// What the compiler says, if that is a value or a type that is known here.
    pub(super) fn settled(&mut self, object: Object) -> Object {
        match &object {
            Object::Foreign(foreign) => self.attempt(|it| it.answer(foreign)).unwrap_or(object),
            _ => object,
        }
    }

    pub(super) fn answer(&mut self, foreign: &Foreign) -> Result<Object> {
        let path = foreign.path();
        let of_scope = match (&foreign.owner, &foreign.own) {
            // A member that was not among the candidates is asked for alone.
            (Some(owner), _) => {
                Some(self.members_of(owner)?).filter(|it| it.by_name.contains_key(&foreign.name))
            }
            (_, Some(_)) => Some(self.ask_directly(self.globals())?),
            _ => None,
        };
        let (answers, key) = match of_scope {
            Some(answers) => (answers, &foreign.name),
            None => (self.ask_directly(vec![path.clone()])?, &path),
        };
        let missing = || {
            with_errors(
                Diagnostic::new(format!(
                    "the compiler gives no type for `{}`",
                    path.trim_start_matches(':')
                )),
                &answers.errors,
            )
        };
        let answer = answers.by_name.get(key).ok_or_else(missing)?;
        let is_object = answer.is_object
            || foreign.own.as_ref().is_some_and(|it| matches!(it.item.kind, Kind::Variable { .. }));
        let read = self.read_type(&answer.ty);
        let form = read
            .as_ref()
            .ok()
            .and_then(|it| if let Object::Type(ty) = it { Some(ty.form.clone()) } else { None });
        let unusable = match (form.as_deref(), answer.value) {
            (Some(&Form::Int(ty)), Some(value)) => {
                return Number::new(value, IntType::LONG).converted(ty).map(Object::Number);
            }
            (None, Some(value)) if !answer.ty.contains('<') => {
                return Ok(Object::Number(Number {
                    typing: Typing::Unknown,
                    ..Number::new(value, IntType::LONG)
                }));
            }
            (Some(Form::Int(_)), None) if is_object => {
                Diagnostic::new(format!("`{}` is no constant", foreign.name))
            }
            // After an error a compiler carries on with `int`.
            (Some(Form::Int(_)), None)
                if answer.ty == "int" && self.cpp.asked.has_error_in_files(&answers) =>
            {
                missing()
            }
            (Some(Form::Cute(Cute { runtime: Runtime::Missing(why), .. })), _) => why.clone(),
            (Some(Form::Element(..)), _) if is_object => {
                Diagnostic::new(format!("`{}` is no integer", foreign.name))
            }
            _ => match read {
                Ok(object) => return Ok(object),
                Err(why) => {
                    return Err(
                        why.note(format!("that is the compiler's type for `{}`", foreign.name))
                    );
                }
            },
        };
        let own = foreign.own.as_ref().and_then(|own| {
            self.without_compiler(|it| {
                it.attempt(|it| {
                    it.read(own, Env { at: usize::MAX, ..Env::of(&own.item.tokens, own.scope) })
                })
            })
        });
        own.ok_or(unusable)
    }

    fn read_type(&mut self, spelled: &str) -> Result<Object> {
        let span = Span::whole(Source::new("<compiler>", spelled));
        let tokens = Tokens::new(
            lexer::lex(&span, Dialect::Mixed)?,
            Style { dialect: Dialect::Mixed, ints: Ints::Cpp },
            0,
            &span,
        )?;
        // The names are CuTe's own, whatever the files declare.
        let expr = super::parser::parse(&tokens, &|_| false)?;
        self.without_compiler(|it| it.eval(&expr, Env::of(&tokens, ScopeId::ROOT)))
    }

    /// The path of each constant and alias in the files' namespaces.
    pub(super) fn globals(&self) -> Vec<String> {
        let mut pending: Vec<_> = self.cpp.files.clone();
        let mut paths = std::collections::BTreeSet::new();
        while let Some(id) = pending.pop() {
            pending.extend(self.cpp.scope(id).namespaces.values());
            for item in &self.cpp.scope(id).block.items {
                if let Some(Object::Foreign(foreign)) =
                    self.compilers_value(&Found { scope: id, item: item.clone() })
                {
                    paths.insert(foreign.path());
                }
            }
        }
        paths.into_iter().collect()
    }

    /// The members of the struct of `--in` that can be drawn.
    pub(super) fn compilers_declarations(&mut self) -> Vec<(String, Result<Value>)> {
        let Some(scope) = self.cpp.asked.scope.clone() else { return Vec::new() };
        let Ok(answers) = self.members_of(&scope) else { return Vec::new() };
        let is_cute = |answer: &Answer| {
            ["Layout<", "Copy_Atom<", "MMA_Atom<"].iter().any(|it| answer.ty.contains(it))
                && answer.ty.trim_start_matches("const ").starts_with("cute::")
        };
        let value = |name: &String| {
            self.work.refuel();
            let object = self.quietly(|it| {
                it.answer(&Foreign { owner: Some(scope.clone()), name: name.clone(), own: None })
            });
            Some((
                name.clone(),
                object.map_or_else(|why| Some(Err(why)), |object| self.drawable(&object))?,
            ))
        };
        answers
            .by_name
            .iter()
            .filter(|(_, answer)| is_cute(answer))
            .map(|(name, _)| name)
            .filter_map(value)
            .collect()
    }
}

//! `--compiler`: what the files declare outside their functions is asked of a real compiler, a
//! whole scope at a time.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::rc::Rc;

use super::ast::{Expr, ExprKind};
use super::items::Kind;
use super::lookup::Found;
use super::number::{IntType, Number, Typing};
use super::object::{Cute, Form, Object, Runtime};
use super::probe::{self, Answer};
use super::resolve::Use;
use super::scope::{Env, Role, ScopeId};
use super::tokens::{Style, Tokens};
use super::{Cpp, Dialect, Reader, lexer};
use crate::library::{Ints, Value, WarningKind};
use crate::read::settings::Probe;
use crate::source::{Diagnostic, Result, Source, Span};

/// How many of a compiler's errors are shown.
const SHOWN_ERRORS: usize = 6;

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

#[derive(Debug)]
struct Answers {
    by_name: BTreeMap<String, Answer>,
    errors: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Asked {
    files: Vec<String>,
    /// The struct of `--in`, as C++.
    scope: Option<String>,
    answers: HashMap<String, Result<Rc<Answers>>>,
    is_paused: bool,
}

impl Asked {
    pub fn add_file(&mut self, whole: &Span) {
        self.files.push(whole.source.name.clone());
    }

    pub fn has_scope(&self) -> bool {
        self.scope.is_some()
    }
}

impl Cpp {
    pub fn has_asked_compiler(&self) -> bool {
        !self.asked.answers.is_empty()
    }

    pub fn compiler_failure(&self) -> Option<Diagnostic> {
        self.asked.answers.values().find_map(|answers| answers.as_ref().err().cloned())
    }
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

fn with_errors(error: Diagnostic, errors: &[String]) -> Diagnostic {
    // The errors about what was asked come last, after those about device code.
    let own = errors.iter().position(|error| error.starts_with("probe."));
    let first = own.unwrap_or(errors.len().saturating_sub(SHOWN_ERRORS));
    errors[first..].iter().take(SHOWN_ERRORS).fold(error, Diagnostic::note)
}

impl Reader<'_> {
    fn can_ask(&self) -> bool {
        self.settings.has_compiler()
            && !self.cpp.asked.is_paused
            && !self.cpp.asked.files.is_empty()
    }

    pub(super) fn without_compiler<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_paused = std::mem::replace(&mut self.cpp.asked.is_paused, true);
        let result = work(self);
        self.cpp.asked.is_paused = was_paused;
        result
    }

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
        let mut answers = match (&foreign.owner, &foreign.own) {
            (Some(owner), _) => Some(self.members_of(owner)?),
            (_, Some(_)) => Some(self.ask_directly(self.globals())?),
            _ => None,
        };
        let mut key = &foreign.name;
        if answers
            .as_ref()
            .is_none_or(|it| !it.by_name.contains_key(key) && foreign.owner.is_some())
        {
            (answers, key) = (Some(self.ask_directly(vec![path.clone()])?), &path);
        }
        let answers = answers.ok_or_else(|| Diagnostic::new("the compiler was not asked"))?;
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
                if answer.ty == "int"
                    && answers.errors.iter().any(|error| {
                        self.cpp.asked.files.iter().any(|file| error.contains(file.as_str()))
                    }) =>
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
    fn globals(&self) -> Vec<String> {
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

    fn ask_directly(&mut self, paths: Vec<String>) -> Result<Rc<Answers>> {
        let name =
            |number: i64, answer| Some((paths.get(usize::try_from(number).ok()?)?.clone(), answer));
        self.ask(paths.join("\n"), &|_| probe::direct(&paths), &name)
    }

    fn members_of(&mut self, scope: &str) -> Result<Rc<Answers>> {
        if let Some(known) = self.cpp.asked.answers.get(&format!("members of {scope}")) {
            return known.clone();
        }
        // A member hides a name of the files, so those are asked for too.
        let globals = self.globals();
        let questions = |preprocessed: &str| {
            let mut names = probe::candidates(preprocessed);
            names.extend(globals.iter().filter_map(|path| path.rsplit(':').next()));
            probe::members(scope, &names)
        };
        let name = |number, answer: Answer| {
            let (name, ty) = if number < 0 { ("", "") } else { probe::unwrapped(&answer.ty)? };
            Some((name.to_owned(), Answer { ty: ty.to_owned(), ..answer.clone() }))
        };
        self.ask(format!("members of {scope}"), &questions, &name)
    }

    fn ask(
        &mut self,
        topic: String,
        questions: &dyn Fn(&str) -> String,
        name: &dyn Fn(i64, Answer) -> Option<(String, Answer)>,
    ) -> Result<Rc<Answers>> {
        if let Some(known) = self.cpp.asked.answers.get(&topic) {
            return known.clone();
        }
        let answers = self.messages(&topic, questions).and_then(|messages| {
            let by_name: BTreeMap<_, _> = probe::answers(&messages)
                .into_iter()
                .filter_map(|(number, answer)| name(number, answer))
                .collect();
            // A type that is asked for as a value is an error, and says nothing.
            let is_noise = |error: &&str| {
                [
                    "primary-expression",
                    "expected expression",
                    "type name is not allowed",
                    "expected '('",
                    "template argument 2 is invalid",
                    "errors generated",
                    "errors detected",
                ]
                .iter()
                .any(|it| error.contains(it))
            };
            let errors: Vec<_> = probe::errors(&messages)
                .filter(|error| !is_noise(error))
                .map(str::to_owned)
                .collect();
            for failed in errors.iter().filter(|error| {
                error.contains("static assertion failed") || error.contains("static_assert failed")
            }) {
                self.work.warn(
                    WarningKind::StaticAssert,
                    Diagnostic::new(format!("this would not compile: {failed}")),
                );
            }
            if by_name.keys().all(String::is_empty) && (by_name.is_empty() || !errors.is_empty()) {
                let error = Diagnostic::new(format!(
                    "the compiler gives no answer for {}",
                    topic.lines().next().unwrap_or_default().replace(" ::", " ")
                ));
                return Err(with_errors(error, &errors));
            }
            Ok(Rc::new(Answers { by_name, errors }))
        });
        self.cpp.asked.answers.insert(topic, answers.clone());
        answers
    }

    fn messages(&self, topic: &str, questions: &dyn Fn(&str) -> String) -> Result<String> {
        let host =
            self.settings.host.as_ref().ok_or_else(|| Diagnostic::new("there is no compiler"))?;
        let path = |file: &String| {
            let path = host
                .identity(Path::new(file))
                .to_str()
                .map(str::to_owned)
                .filter(|path| !path.contains(['"', '\n']));
            path.ok_or_else(|| {
                Diagnostic::new(format!("a compiler cannot include {file}"))
                    .help("give it a name without quotes or line breaks")
            })
        };
        let files = self.cpp.asked.files.iter().map(path).collect::<Result<Vec<_>>>()?;
        // A `-D` that gives a parameter its value is no macro.
        let is_macro = |define: &&str| {
            define.split('=').next().is_some_and(|name| {
                !name.contains('.') && self.cpp.index.declarations(name).is_empty()
            })
        };
        let defines: Vec<_> =
            self.settings.defines.iter().map(String::as_str).filter(is_macro).collect();
        let arch = self.settings.arch;
        host.compile(&Probe {
            head: probe::head(&files, &defines, arch),
            topic: topic.to_owned(),
            questions,
            arch,
        })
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

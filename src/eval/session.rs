//! The declarations of one run: its files, its scope and its programs, and the value that they lead to.

use std::collections::HashSet;
use std::fmt::Display;
use std::rc::Rc;

use super::scope::{Env, Scope};
use super::{Result, Value, Warning, WarningKind, registry};
use crate::algebra::{Int, Mode};
use crate::syntax::{
    self, Block, Declared, Diagnostic, Dialect, Ints, Item, ItemKind, Macros, Program, Source, Span,
};

/// The nodes that one question may evaluate. Kernels need a few thousand.
const FUEL: usize = 1 << 22;

/// What the command line says about all sources.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub files: Vec<Source>,
    pub scope: Option<String>,
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// The value of `__CUDA_ARCH__`.
    pub cuda_arch: i64,
    pub unknowns: Vec<i64>,
    pub ints: Option<Ints>,
    /// Which of several pasted layouts is meant, from 1.
    pub pick: Option<usize>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            files: Vec::new(),
            scope: None,
            defines: Vec::new(),
            cuda_arch: 900,
            unknowns: Vec::new(),
            ints: None,
            pick: None,
        }
    }
}

impl Settings {
    fn macros(&self) -> Result<Macros> {
        let mut macros = Macros::default();
        let compiler = [
            format!("__CUDA_ARCH__={}", self.cuda_arch),
            "__CUDACC__".into(),
            "__cplusplus=201703".into(),
        ];
        for define in compiler.iter().chain(&self.defines) {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            macros.define(name, value)?;
        }
        Ok(macros)
    }
}

/// Whether results are printed with their static marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Marks {
    Shown,
    Hidden,
}

impl Marks {
    pub fn spell(self, value: impl Display) -> String {
        let text = value.to_string();
        if self == Marks::Shown {
            return text;
        }
        let is_mark = |at: usize| {
            let starts_word = !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
            starts_word
                && text[at + 1..].trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
        };
        text.char_indices().filter(|&(at, c)| c != '_' || !is_mark(at)).map(|(_, c)| c).collect()
    }
}

/// A value, and the text that it came from.
#[derive(Clone, Debug)]
pub(crate) struct Evaluated {
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Session {
    settings: Rc<Settings>,
    pub(super) macros: Rc<Macros>,
    pub(super) scopes: Vec<Scope>,
    /// Where programs are evaluated: after the files, inside `--in`, and after the main program.
    current: Env,
    /// The scopes whose values are listed: the one of `--in`, or those of the files.
    listed: Vec<Env>,
    marks: Marks,
    variables: HashSet<String>,
    templates: HashSet<String>,
    unknowns_seen: Vec<Span>,
    /// The `2` of `--in 'name#2'`, until a function takes it.
    pub(super) overload: Option<usize>,
    pub(super) dialect: Dialect,
    pub(super) depth: usize,
    pub(super) fuel: usize,
    pub(super) warnings: Vec<Warning>,
    /// Whether some law was checked on a sample only.
    pub laws_sampled: bool,
}

impl Session {
    pub fn new(settings: Settings) -> Result<Session> {
        let settings = Rc::new(settings);
        let mut session = Session {
            settings: settings.clone(),
            macros: Rc::new(settings.macros()?),
            scopes: vec![Scope::new(Rc::default(), None, Ints::Cpp)],
            current: Env::ROOT,
            listed: Vec::new(),
            marks: Marks::Hidden,
            variables: HashSet::new(),
            templates: HashSet::new(),
            unknowns_seen: Vec::new(),
            overload: None,
            dialect: Dialect::Notation,
            depth: 0,
            fuel: FUEL,
            warnings: Vec::new(),
            laws_sampled: false,
        };
        for file in &settings.files {
            session.current = session.load(file.clone())?.1;
            session.listed.push(session.current);
        }
        if let Some(scope) = &settings.scope {
            session.enter(scope)?;
        }
        Ok(session)
    }

    fn load(&mut self, source: Source) -> Result<(Program, Env)> {
        self.fuel = FUEL;
        let mut macros = Macros::clone(&self.macros);
        let program = syntax::read(source, &mut macros, &mut |condition| {
            self.evaluate_tokens(condition, Env::ROOT)?.to()
        })?;
        self.macros = Rc::new(macros);
        self.note_names(&program.block);
        let ints = self.settings.ints.unwrap_or(program.ints);
        if ints == Ints::Cpp || program.ints == Ints::Cpp {
            self.marks = Marks::Shown;
        }
        let env = self.open(program.block.clone(), Some(self.current), ints);
        self.check_assertions(env);
        Ok((program, env))
    }

    fn enter(&mut self, scope: &str) -> Result<()> {
        let numbered = scope
            .rsplit_once('#')
            .and_then(|(name, number)| Some((name, Some(number.trim().parse().ok()?))));
        let name;
        (name, self.overload) = numbered.unwrap_or((scope, None));
        let Evaluated { value, span } = self.evaluate(Source::new("<--in>", name))?;
        let Value::Scope(id) = value else {
            return Err(value.mismatch("a struct, a namespace or a function").at(&span));
        };
        self.current = self.end_of(id);
        self.listed = vec![self.current];
        self.check_assertions(self.current);
        Ok(())
    }

    /// Which names are variables, since `<` after one compares.
    fn note_names(&mut self, block: &Block) {
        for item in block.items() {
            let (template, inner): (_, Vec<&Rc<Block>>) = match &item.kind {
                ItemKind::Binding { template, .. } => (template, Vec::new()),
                ItemKind::Struct { template, body, .. } => (template, vec![body]),
                ItemKind::Function { template, parameters, body } => {
                    (template, vec![parameters, body])
                }
                ItemKind::Namespace(body) => (&None, vec![body]),
                ItemKind::Branch { arms, .. } => (&None, arms.iter().collect()),
                _ => continue,
            };
            match &item.kind {
                ItemKind::Binding { template: None, declared, .. }
                    if *declared != Declared::Type =>
                {
                    self.variables.insert(item.name.clone())
                }
                ItemKind::Binding { template: Some(_), .. }
                | ItemKind::Struct { template: Some(_), .. } => {
                    self.templates.insert(item.name.clone())
                }
                _ => false,
            };
            template.iter().chain(inner).for_each(|block| self.note_names(block));
        }
    }

    pub(super) fn is_variable(&self, name: &str) -> bool {
        let is_declared =
            self.variables.contains(name) || self.macros.is_defined(name) || name == "value";
        is_declared && !self.templates.contains(name) && registry::find(name).is_none()
    }

    /// The value of a program: statements, then one expression.
    pub fn evaluate(&mut self, source: Source) -> Result<Evaluated> {
        let (program, env) = self.load(source)?;
        self.result_of(&program, env)
    }

    /// As [`Self::evaluate`], and the program's bindings stay visible to later ones.
    pub fn evaluate_main(&mut self, source: Source) -> Result<Evaluated> {
        let (program, env) = self.load(source)?;
        self.current = env;
        self.result_of(&program, env)
    }

    fn result_of(&mut self, program: &Program, env: Env) -> Result<Evaluated> {
        let position = self.chosen_item(&program.block, program.dialect)?;
        let nothing = || {
            Diagnostic::new(format!("there is no expression in {}", program.span.source.name))
                .help("give a layout such as '(4,8):(8,1)'")
        };
        let evaluated =
            self.item_value(env.at(position.ok_or_else(nothing)?))?.ok_or_else(nothing)?;
        self.warn_unused_layouts(env, position.unwrap_or(0));
        Ok(evaluated)
    }

    /// The value of the last file's last expression, if it ends in one and no scope was entered.
    pub fn file_value(&mut self) -> Result<Option<Evaluated>> {
        let Some(&env) = self.listed.last().filter(|_| self.settings.scope.is_none()) else {
            return Ok(None);
        };
        let block = self.block(env);
        let Some(Item { kind: ItemKind::Expression { tokens, .. }, .. }) = block.items().last()
        else {
            return Ok(None);
        };
        let position = self.chosen_item(&block, tokens.dialect())?;
        position.map_or(Ok(None), |position| self.item_value(env.at(position)))
    }

    /// The last item, unless the text is a list of expressions, of which the user must pick one.
    fn chosen_item(&self, block: &Block, dialect: Dialect) -> Result<Option<usize>> {
        let is_result = |item: &Item| match item.kind {
            ItemKind::Expression { ends_in_semicolon, .. } => {
                dialect == Dialect::Notation || (dialect == Dialect::Cpp && !ends_in_semicolon)
            }
            _ => false,
        };
        let mut results: Vec<_> =
            block.items().iter().enumerate().filter(|(_, item)| is_result(item)).collect();
        let mut seen = HashSet::new();
        results.reverse();
        results.retain(|(_, item)| {
            seen.insert(item.span.text().replace("cute::", "").replace(' ', ""))
        });
        results.reverse();
        if let ([(only, _)], Dialect::Notation) = (&results[..], dialect) {
            return Ok(Some(*only));
        }
        if results.len() <= 1 {
            return Ok(block
                .items()
                .iter()
                .rposition(|item| !matches!(item.kind, ItemKind::Assertion(_))));
        }
        if let Some((position, _)) =
            self.settings.pick.and_then(|number| results.get(number.checked_sub(1)?))
        {
            return Ok(Some(*position));
        }
        let error = Diagnostic::new(format!(
            "{} holds {} expressions, not one",
            results[0].1.span.source.name,
            results.len()
        ));
        let listed = results.iter().zip(1..).take(20).fold(error, |error, ((_, item), number)| {
            error.note(format!("{number}: {}", item.span.excerpt()))
        });
        Err(listed.help(format!(
            "choose with --pick N, from 1 to {}, or join them with `o` if they are one layout",
            results.len()
        )))
    }

    fn item_value(&mut self, env: Env) -> Result<Option<Evaluated>> {
        self.fuel = FUEL;
        let block = self.block(env);
        let item = &block.items()[env.position];
        let value = match &item.kind {
            ItemKind::Expression { tokens, .. } | ItemKind::Return(tokens) => {
                self.evaluate_tokens(tokens, env)?
            }
            ItemKind::Binding { template: None, declared, init } => {
                self.force(env, item, *declared, init)?
            }
            _ => return Ok(None),
        };
        self.warn_past_int(&value, &item.span);
        Ok(Some(Evaluated { value, span: item.span.clone() }))
    }

    /// The layouts, copies and MMAs that the files or the scope declare, by name.
    pub fn declared_values(&mut self) -> Vec<(String, Value)> {
        let mut scopes = Vec::new();
        for env in self.listed.clone() {
            scopes.extend(self.scope(env.scope).bases.iter().copied().chain([env]));
            scopes.extend(self.nested_scopes(env).unwrap_or_default());
        }
        let mut values: Vec<(String, Value)> = Vec::new();
        for env in scopes {
            for (position, item) in
                self.block(env).items().iter().enumerate().filter(|(_, item)| !item.name.is_empty())
            {
                if let Ok(Some(Evaluated { value, .. })) = self.item_value(env.at(position))
                    && value.is_drawable()
                {
                    values.push((item.name.clone(), value));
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

    pub fn marks(&self) -> Marks {
        self.marks
    }

    /// The warnings so far, each once.
    pub fn take_warnings(&mut self) -> Vec<Warning> {
        let (marks, mut seen) = (self.marks, HashSet::new());
        let fresh = self
            .warnings
            .drain(..)
            .filter(|warning| seen.insert(warning.diagnostic.message().to_owned()));
        fresh
            .map(|warning| Warning {
                diagnostic: warning.diagnostic.map_text(|text| marks.spell(text)),
                ..warning
            })
            .collect()
    }

    pub fn warn(&mut self, kind: WarningKind, diagnostic: Diagnostic) {
        self.warnings.push(Warning { kind, diagnostic });
    }

    pub(super) fn warn_overridden(&mut self, item: &Item) {
        let message = format!(
            "-D {0} is not used: `{0}` has a value of its own at {1}",
            item.name,
            item.span.place()
        );
        self.warn(WarningKind::Unused, Diagnostic::new(message).at(&item.span));
    }

    /// Text that ends in a binding means that binding, which may hide others that were pasted with it.
    fn warn_unused_layouts(&mut self, env: Env, chosen: usize) {
        let block = self.block(env);
        let shown = &block.items()[chosen];
        if shown.name.is_empty() {
            return;
        }
        let warnings = self.warnings.len();
        let unused: Vec<_> = (0..chosen)
            .rev()
            .take(64)
            .filter(|position| !self.scope(env.scope).values.contains_key(position))
            .collect();
        let is_layout = |&position: &usize| matches!(self.item_value(env.at(position)), Ok(Some(other)) if other.value.is_drawable());
        let names: Vec<_> = unused
            .into_iter()
            .rev()
            .filter(is_layout)
            .map(|position| block.items()[position].name.as_str())
            .collect();
        self.warnings.truncate(warnings);
        if let Some(first) = names.first() {
            let message = format!(
                "the text binds several layouts; this is the last, `{}`, and not {}",
                shown.name,
                names.join(" or ")
            );
            self.warn(
                WarningKind::Unused,
                Diagnostic::new(message)
                    .help(format!("to choose, end the text with a name, such as {first}")),
            );
        }
    }

    fn warn_past_int(&mut self, value: &Value, span: &Span) {
        let largest = match value {
            Value::Int(int) => Some(int.value()),
            Value::Layout(layout) => layout.domain().ok().and_then(|domain| {
                let strides =
                    domain.flat_modes().into_iter().map(|Mode { stride, .. }| stride.scale);
                strides.chain(domain.size()).chain(domain.cosize()).map(Int::value).max()
            }),
            _ => None,
        };
        if let Some(largest) = largest.filter(|&largest| i32::try_from(largest).is_err()) {
            let error = Diagnostic::new(format!(
                "{largest} does not fit C++'s 32-bit int, so a kernel would overflow here"
            ))
            .at(span);
            self.warn(WarningKind::Overflow, error.help("make an extent or a stride an int64_t"));
        }
    }

    /// The value that `--unknown` gives to a `?` or an `int`.
    pub(super) fn unknown(&mut self, span: &Span) -> Result<Value> {
        let position = self
            .unknowns_seen
            .iter()
            .position(|seen| seen == span)
            .unwrap_or(self.unknowns_seen.len());
        let Some(&value) = self.settings.unknowns.get(position) else {
            let message = format!(
                "`{}` is a run-time integer whose value the text does not give",
                span.excerpt()
            );
            let help = format!(
                "give each unknown a value, in order, with --unknown N; this is number {}",
                position + 1
            );
            return Err(Diagnostic::new(message).at(span).help(help));
        };
        if position == self.unknowns_seen.len() {
            self.unknowns_seen.push(span.clone());
        }
        Ok(Int::runtime(value).into())
    }

    pub(super) fn spend(&mut self, nodes: usize) -> Result<()> {
        self.fuel = self.fuel.saturating_sub(nodes);
        if self.fuel > 0 {
            return Ok(());
        }
        let error = Diagnostic::new(format!("this takes more than {FUEL} steps to evaluate"));
        Err(error.help("look for a template that never stops recursing, or split the input"))
    }
}
